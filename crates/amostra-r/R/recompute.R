# The columns that R computes for a model, and computes again on new data. That is sound only if a
# row alone gets the value that it has among the others, which `x - mean(x)` does not.

# Adds the column that `code` makes, and keeps its formula with a way to find that out.
add_recomputed <- function(scope, name, code, env) {
  seen <- seen_by(code, scope$table)
  values <- eval(code, seen$columns, env)
  scope$table <- extend(scope$table, name, in_all_rows(values, seen$places, name), code)
  again <- if (is.call(code)) stats::makepredictcall(values, code) else code
  scope$recompute[[name]] <- structure(
    eval(call("~", again), env),
    inputs = names(Filter(Negate(is.function), seen$columns)),
    probe = function() is_by_row(again, seen$columns, values, env)
  )
}

# Tries each half of the rows, and alone the rows that a statistic of the others would change: those
# with an extreme or missing input or value.
is_by_row <- function(code, columns, values, env) {
  count <- NROW(values)
  telling <- function(x) {
    if (!is.atomic(x) || length(x) != count) return(NULL)
    ranks <- if (is.character(x)) numbered(x) else as.vector(unclass(x))
    c(which.min(ranks), which.max(ranks), which.max(is.na(x)))
  }
  is_own <- function(rows) {
    part <- lapply(columns, rows_of, rows)
    found <- tryCatch(suppressWarnings(eval(code, part, env)), error = function(error) NULL)
    found <- as.vector(found)
    known <- as.vector(values[rows])
    is_same <- function() identical(found, known) || isTRUE(all.equal(found, known, tolerance = 1e-12))
    # A missing value has no type of its own.
    length(found) == length(known) && (all(is.na(found) & is.na(known)) || is_same())
  }
  alone <- unique(c(1, count, unlist(lapply(c(columns, list(values)), telling))))
  halves <- split(seq_len(count), seq_len(count) > count / 2)
  all(vapply(c(as.list(alone), halves), is_own, NA))
}

# The formula as a model keeps it: probed, and with only what it uses of its environment, which may
# well hold the data.
self_contained <- function(formula, columns) {
  env <- environment(formula)
  own <- new.env(parent = topenv(env))
  for (name in setdiff(all.names(formula), columns)) {
    value <- get0(name, env)
    if (!identical(value, get0(name, own))) own[[name]] <- value
  }
  environment(formula) <- own
  structure(formula, is_by_row = attr(formula, "probe")(), probe = NULL)
}

# Makes a model's columns again on new data. The library names any that it then lacks.
recompute <- function(scope, formulas) {
  for (name in names(formulas)) {
    code <- formulas[[name]]
    inputs <- attr(code, "inputs")
    known <- live(scope$table)$names
    if (!all(inputs %in% known) && !name %in% inputs) next
    if (attr(code, "is_by_row")) {
      add_recomputed(scope, name, code[[2]], environment(code))
      # The rows of the fit may not have shown it, as when none had a missing value to fill in.
      if (attr(scope$recompute[[name]], "probe")()) next
    } else if (name %in% known && !name %in% inputs) {
      next
    }
    fail("`", name, "` depends on the other rows, so new rows cannot make it again; ",
         "add it to both tables as a column")
  }
}
