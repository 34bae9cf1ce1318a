# The way to the Rust library.

session <- new.env(parent = emptyenv())
session$last_id <- 0

new_id <- function() {
  session$last_id <- session$last_id + 1
  session$last_id
}

# A function that Rust may call back, as a list of one that is named by its id. Rust holds only the
# id, so that R's collector can free whatever the function keeps.
new_hook <- function(callback) {
  stats::setNames(list(callback), sprintf("%.0f", new_id()))
}

# Runs an operation of rust/lib.rs. Ctrl-C, or an error in a hook, stops it on the way out.
ask <- function(operation, ..., hooks = NULL) {
  job <- new_id()
  request <- list(
    step = "start", job = job, operation = operation, given = list(...),
    is_serial = any(vapply(hooks, inherits, NA, "statistic"))
  )
  on.exit(.Call(c_send_request, list(step = "stop", job = job)))
  progress <- NULL
  repeat {
    event <- .Call(c_send_request, request)
    request <- list(step = "resume", job = job)
    switch(event$event,
      done = break,
      error = fail(event$message, kind = event$kind),
      call = request$reply <- do.call(hooks[[event$hook]], event$arguments),
      pause = {
        .Call(c_check_interrupt)
        if (is.null(progress)) {
          progress <- new_progress()
          on.exit(progress(NULL), add = TRUE)
        }
        progress(event$task)
      }
    )
  }
  # See rust/memory.rs.
  if (event$collect) gc()
  event$value
}

# A function that shows a long task on one line of the console, and wipes it when given none.
new_progress <- function() {
  began <- Sys.time()
  width <- 0
  function(task) {
    is_shown <- !is.null(task) && interactive() && Sys.time() > began + 1
    line <- if (is_shown) sprintf("%s: %.0f%%", task$name, 100 * task$share) else ""
    if (is_shown || width > 0) cat("\r", strrep(" ", width), "\r", line, sep = "", file = stderr())
    width <<- nchar(line)
  }
}

fail <- function(..., kind = "usage") {
  classes <- c(paste0("amostra_", kind, "_error"), "amostra_error")
  stop(errorCondition(paste0(...), class = classes))
}

# What the library says of a command: see `describe` in rust/arguments.rs.
described <- function(command) {
  if (is.null(session$commands)) {
    session$commands <- lapply(ask("describe"), function(about) {
      about$kinds <- unlist(about$kinds)
      about
    })
  }
  session$commands[[command]]
}

# Holds a list that has handles. saveRDS writes what `save` makes of it, and by default nothing.
box <- function(content, save = forget) {
  .Call(c_box, content, save)
}

forget <- function(content) {
  list()
}

unbox <- function(boxed) {
  .Call(c_unbox, boxed) %||% list()
}

`%||%` <- function(value, otherwise) {
  if (is.null(value)) otherwise else value
}
