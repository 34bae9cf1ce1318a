# What the functions of commands.R do. `frame` is that of their call, and `env` their caller's.

run_command <- function(command, frame, env) {
  given <- supplied(frame)
  data <- given[["data"]]
  given[["data"]] <- NULL
  is_design <- inherits(data, "am_survey") || is_foreign_design(data)
  if (is_design && !is.null(described(paste("survey", command)))) command <- paste("survey", command)
  about <- described(command)
  if (about$takes != "Nothing" && is.null(data)) fail("`data =` must be given")
  if (is_foreign_design(data)) {
    of_design <- intersect(names(given), setdiff(names(formals(am_survey)), ls(frame)))
    data <- design_of(data, given[of_design], env)
    given[of_design] <- NULL
  }
  if (is_design && "by" %in% names(about$kinds)) given$by <- given[["by"]] %||% data$groups
  if (is_design && !is.null(given[["family"]])) {
    # Under a design the dispersion plays no part.
    given$family <- sub("^quasi", "", family_name(given$family))
  }
  if (!is.null(about$variable) && is.null(given[[about$variable]])) {
    given[[about$variable]] <- names(bare_columns(data))
  }
  if (is.function(given[["stat"]])) given$stat <- named_statistic(given$stat, substitute(stat, frame))
  is_random <- "seed" %in% names(about$kinds) || about$takes == "Design" && !is_design
  if (is_random) given$seed <- given[["seed"]] %||% draw_seed()

  prepared <- prepare(data, given, command, env)
  run(command, prepared$table, prepared$settings, prepared$recompute)
}

run <- function(command, table, settings, recompute = NULL) {
  state <- if (!is.null(table)) live(table)
  settings <- with_handles(settings)
  hooks <- c(state$hooks, settings$hooks)
  report <- ask("run", command = command, subject = state$handle, settings = settings$values,
                hooks = hooks)
  report$hooks <- hooks
  report$rows <- with_dates(lapply(report$rows, as_vector), table, state$names)
  new_result(report, if (!is.null(report$model)) lapply(recompute, self_contained, state$names))
}

# The library gives dates back as text.
with_dates <- function(columns, table, known) {
  for (name in names(columns)[names(columns) %in% known]) {
    if (!is.numeric(columns[[name]]) && inherits(held_column(table, name), "Date")) {
      dates <- as.Date(as.character(columns[[name]]), "%Y-%m-%d")
      if (identical(is.na(dates), is.na(columns[[name]]))) columns[[name]] <- dates
    }
  }
  columns
}

named_statistic <- function(statistic, code) {
  # These are faster and better guarded by name. `var` of two columns is a covariance, so it stays.
  known <- list(mean = mean, median = stats::median, sd = stats::sd, cor = stats::cor)
  name <- names(Filter(function(own) identical(own, statistic), known))
  if (length(name) > 0) return(name)
  structure(function(...) statistic(...), name = if (is.name(code)) as.character(code))
}

draw_seed <- function() {
  sample.int(999999999L, 1)
}

read_table <- function(frame, env) {
  given <- supplied(frame)
  if (is.null(given[["data"]])) fail("`data =` must be given")
  prepare(given[["data"]], given[names(given) != "data"], "convert", env, is_kept = TRUE)$table
}

make_design <- function(frame, env) {
  given <- supplied(frame)
  if (is.null(given[["data"]])) fail("`data =` must be given")
  design_of(given[["data"]], given[names(given) != "data"], env)
}

design_of <- function(data, given, env) {
  if (is_foreign_design(data)) {
    imported <- import_design(data, given)
    data <- imported$table
    given <- c(given, imported$settings[setdiff(names(imported$settings), names(given))])
  }
  prepared <- prepare(data, given, "survey total", env, is_kept = TRUE)
  settings <- prepared$settings
  if (inherits(data, "am_survey")) {
    if (length(settings) > 0) fail("this design is built already; leave out `", names(settings)[[1]], " =`")
    return(prepared$table)
  }
  settings$seed <- settings[["seed"]] %||% draw_seed()
  new_table("design", prepared$table, settings = settings, is_design = TRUE)
}
