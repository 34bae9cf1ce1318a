# Tables and designs. Each is a step from its `parent`, and keeps what it takes to make that step
# again after readRDS. Its box holds the handle, the names of the columns and the hooks.

new_table <- function(step, parent = NULL, ..., is_design = inherits(parent, "am_survey")) {
  table <- list2env(list(step = step, parent = parent, ...), parent = emptyenv())
  table$padding <- table$padding %||% parent$padding %||% 0
  table$rows <- table$rows %||% parent$rows
  table$groups <- table$groups %||% parent$groups
  table$is_filtered <- any(parent$is_filtered, table$is_filter, !is.null(table$settings[["where"]]))
  class(table) <- c(if (is_design) "am_survey", "am_data")
  live(table)
  table
}

live <- function(table) {
  state <- unbox(table$box)
  if (is.null(state$handle)) {
    state <- take_step(table)
    table$box <- box(state)
  }
  state
}

take_step <- function(table) {
  parent <- if (!is.null(table$parent)) live(table$parent)
  settings <- with_handles(table$settings)
  hooks <- c(parent$hooks, settings$hooks)
  state <- switch(table$step,
    frame = {
      hooks <- new_hook(column_reader(table$columns, table$replicates))
      headings <- c(lapply(table$columns, heading_of), replicate_headings(table$replicates))
      ask("frame", hook = names(hooks), columns = headings, rows = table$rows,
          padding = table$padding)
    },
    extend = ask(
      "extend", subject = parent$handle, name = table$name, inputs = table$inputs,
      column = as_column(table$values, table$name), heading = heading_of(table$values),
      is_filter = table$is_filter, padding = table$padding
    ),
    ask(table$step, subject = parent$handle %||% table$paths, settings = settings$values,
        hooks = hooks)
  )
  c(state, list(hooks = hooks))
}

column_reader <- function(columns, replicates) {
  force(columns)
  replicate_at <- replicate_reader(replicates)
  function(position) {
    if (position > length(columns)) return(list(values = replicate_at(position - length(columns))))
    as_column(columns[[position]], names(columns)[[position]])
  }
}

# `is_kept` says that the table outlives this call.
table_of_frame <- function(data, is_kept = FALSE, ...) {
  # data.table changes columns in place, and a design must not change under its user.
  if (is_kept && inherits(data, "data.table")) data <- data.table::copy(data)
  columns <- lapply(unclass(data), identity)
  if (is.null(names(columns)) || anyNA(names(columns)) || !all(nzchar(names(columns)))) {
    fail("every column needs a name")
  }
  names(columns) <- make.unique(names(columns))
  rows <- if (is.data.frame(data)) nrow(data) else NROW(columns[[1]])
  if (!is.data.frame(data) && any(vapply(columns, NROW, 0) != rows)) {
    fail("the columns differ in length")
  }
  new_table("frame", columns = columns, rows = rows, ...)
}

is_paths <- function(data) {
  is.character(data) && is.null(dim(data)) && !inherits(data, "haven_labelled")
}

# The columns of a vector or a matrix, which need no naming; NULL for anything else.
bare_columns <- function(data) {
  if (!is.atomic(data) || is.null(data) || is_paths(data) || is.table(data)) return(NULL)
  if (!is.matrix(data)) return(list(x = data))
  columns <- lapply(seq_len(ncol(data)), function(position) data[, position])
  stats::setNames(columns, colnames(data) %||% paste0("x", seq_along(columns)))
}

# Any data as a table, under the settings that open one.
as_table <- function(data, settings = list(), is_kept = FALSE) {
  if (is_paths(data)) {
    paths <- normalizePath(data, mustWork = FALSE)
    return(new_table("open", paths = paths, settings = settings, hidden = derived_names(settings)))
  }
  if (is_formula(data)) fail("the data comes first, and then the formula")
  if (!inherits(data, "am_data")) {
    data <- bare_columns(data) %||% if (is.table(data)) as.data.frame(data) else data
    if (!is.data.frame(data) && (!is.list(data) || is.object(data) || length(data) == 0)) {
      fail("this ", class(data)[[1]], " is not a table; give a data frame, a vector or a path")
    }
    data <- table_of_frame(data, is_kept)
  }
  if (length(settings) == 0) return(data)
  new_table("open", data, settings = settings, hidden = derived_names(settings))
}

# The columns that these settings define, which hide any of the same names.
derived_names <- function(settings) {
  name_of <- function(items) names(items) %||% sub("=.*", "", unlist(items))
  gsub("^[ `\"]+|[ `\"]+$", "", c(name_of(settings[["derive"]]), name_of(settings[["plausible"]])))
}

# A column as R holds it, or NULL if only the library has it.
held_column <- function(table, name) {
  while (!is.null(table) && !name %in% table$hidden) {
    if (identical(table$name, name) && !table$is_filter) return(table$values)
    if (table$step == "frame") return(table$columns[[name]])
    table <- table$parent
  }
  NULL
}

# The first step on the way to `table` that has this setting gives its value.
setting_of <- function(table, name) {
  if (!is.null(table)) table$settings[[name]] %||% setting_of(table$parent, name)
}

# The table with a column that `code` has made, or filtered by it.
extend <- function(table, name, values, code = NULL, is_filter = FALSE) {
  if (!is.null(table$rows) && !NROW(values) %in% c(1, table$rows) || is.null(values)) {
    fail("`", name, "` has ", NROW(values), " values, and needs one for each row")
  }
  inputs <- intersect(all.vars(code), live(table)$names)
  is_plain <- function(x) is.null(x) || is.atomic(x) && is.null(dim(x))
  inputs <- Filter(function(input) is_plain(held_column(table, input)), inputs)
  new_table("extend", table, name = name, values = values, inputs = inputs, is_filter = is_filter)
}

with_column <- function(table, name, code, env) {
  seen <- seen_by(code, table)
  extend(table, name, in_all_rows(eval(code, seen$columns, env), seen$places, name), code)
}

# `code` is a condition, or gives one as a formula or as SQL.
with_condition <- function(table, code, env) {
  seen <- if (!is_call(code, "~")) seen_by(code, table)
  value <- eval(code, seen$columns, env)
  if (inherits(value, "formula")) {
    return(with_condition(table, right_side(value, "where"), environment(value)))
  }
  if (is.null(value)) return(table)
  if (is.character(value) && length(seen$columns) == 0) {
    return(as_table(table, list(where = as.list(unname(value)))))
  }
  name <- if (is.language(code)) substr(text_of(code), 1, 200) else "the rows given"
  if (!is.logical(value)) fail("the condition `", name, "` must be TRUE or FALSE in each row")
  extend(table, name, in_all_rows(value, seen$places, name), code, is_filter = TRUE)
}

subset.am_data <- function(x, subset, ...) {
  chkDots(...)
  with_condition(x, substitute(subset), parent.frame())
}

update.am_data <- function(object, ...) {
  codes <- eval(substitute(alist(...)))
  if (sum(nzchar(names(codes))) < length(codes)) fail("every new column needs a name")
  for (at in seq_along(codes)) {
    object <- with_column(object, names(codes)[[at]], codes[[at]], parent.frame())
  }
  object
}

dimnames.am_data <- function(x) {
  list(NULL, live(x)$names)
}

summary.am_data <- function(object, ...) {
  run("columns", as_plain_table(object), list())
}

`[.am_data` <- function(x, ...) {
  fail("this is not a data frame; filter it with `subset`, or read it with `as.data.frame`")
}

as.data.frame.am_data <- function(x, ...) {
  as.data.frame(run("convert", as_plain_table(x), list()))
}

# A design's table, without the design.
as_plain_table <- function(table) {
  if (inherits(table, "am_survey")) new_table("table", table, is_design = FALSE) else table
}

print.am_data <- function(x, ...) {
  names <- live(x)$names
  cat(if (inherits(x, "am_survey")) "A survey design" else "A table", "of", length(names),
      paste0("columns: ", toString(names, width = 60), "\n"))
  for (name in c("pnadc", "weights", "strata", "cluster", "fpc", "replicates", "make_replicates")) {
    value <- setting_of(x, name)
    if (!is.null(value)) cat("  ", name, ": ", toString(unlist(value)), "\n", sep = "")
  }
  invisible(x)
}
