# What the functions return: a data frame, with the library's report in the box of its state.

# A larger result is saved as a plain data frame, with its model and summary.
most_rows_saved <- 1000

new_result <- function(report, recompute) {
  state <- new.env(parent = emptyenv())
  state$box <- box(report, saved_report)
  state$recompute <- recompute
  structure(list2DF(report$rows), state = state, class = c("am_result", "data.frame"))
}

is_result <- function(value) {
  inherits(value, "am_result")
}

report_of <- function(result) {
  unbox(attr(result, "state")$box)
}

# All but the figure, which would take the data along.
saved_report <- function(report) {
  saved <- list(about = about_report(report))
  if (!is.null(report$model)) saved$bytes <- ask("model_bytes", model = report$model)
  if (nrow(list2DF(report$rows)) <= most_rows_saved) {
    saved$rows <- report$rows
    saved$text <- ask("text", report = report$handle, rows = formals(print.am_result)$n)
    saved$covariance <- tryCatch(covariance_of(report), amostra_error = function(error) NULL)
  }
  saved
}

about_report <- function(report) {
  if (is.null(report$handle)) report$about else ask("about", report = report$handle)
}

covariance_of <- function(report) {
  if (is.null(report$handle)) return(report$covariance)
  ask("covariance", report = report$handle, hooks = report$hooks)
}

model_of <- function(result) {
  report <- report_of(result)
  if (is.null(report$model) && !is.null(report$bytes)) {
    state <- attr(result, "state")
    report$model <- ask("model", bytes = report$bytes)
    state$box <- box(report, function(report) report[names(report) != "model"])
  }
  report$model %||% fail("this result has no model; a regression, tree or forest without `by =` has one")
}

# Whether its rows are still those that the library gave.
is_intact <- function(result) {
  identical(lapply(unclass(result), identity), report_of(result)$rows)
}

estimate_column <- function(rows) {
  name <- intersect(c("estimate", "fit"), names(rows))
  if (length(name) == 0) fail("these rows are not estimates")
  name[[1]]
}

# The keys and the term of each row.
row_labels <- function(rows) {
  keys <- unclass(rows)[seq_len(match(estimate_column(rows), names(rows)) - 1)]
  if (length(keys) > 0) do.call(paste, c(unname(keys), sep = ":"))
}

as.data.frame.am_result <- function(x, ...) {
  structure(x, state = NULL, class = "data.frame")
}

print.am_result <- function(x, n = 60, ...) {
  report <- report_of(x)
  if (!is_intact(x) || is.null(report$handle) && nargs() > 1) {
    print(as.data.frame(x), max = n * max(ncol(x), 1), digits = list(...)[["digits"]])
  } else if (is.null(report$handle)) {
    cat(report$text)
  } else {
    cat(ask("text", report = report$handle, rows = min(n, nrow(x) + 1000), settings = style(...)))
  }
  invisible(x)
}

style <- function(...) {
  if (sum(nzchar(names(list(...)))) < ...length()) fail("name the arguments of the style")
  plain_settings(list(...))
}

summary.am_result <- function(object, ...) {
  about <- about_report(report_of(object))
  if (is.null(about)) NextMethod() else structure(about, result = object, class = "am_summary")
}

print.am_summary <- function(x, ...) {
  print(attr(x, "result"), ...)
  invisible(x)
}

coef.am_result <- function(object, ...) {
  stats::setNames(object[[estimate_column(object)]], row_labels(object))
}

vcov.am_result <- function(object, ...) {
  report <- report_of(object)
  values <- covariance_of(report) %||% fail("these rows have no known covariance")
  all <- coef.am_result(report$rows)
  own <- coef(object)
  at <- if (identical(own, all)) seq_along(all) else match(names(own), names(all))
  if (!identical(own, all[at])) fail("the estimates have been changed, so their covariance is unknown")
  matrix(values, length(all), dimnames = list(names(all), names(all)))[at, at, drop = FALSE]
}

confint.am_result <- function(object, parm, level = NULL, ...) {
  own <- level_of(object, level)
  if (is.null(object[["conf_low"]])) fail("these rows have no intervals")
  limits <- cbind(object[["conf_low"]], object[["conf_high"]])
  tails <- if (!is.null(own)) paste(signif(50 + c(-50, 50) * own, 6), "%")
  dimnames(limits) <- list(row_labels(object), tails)
  if (missing(parm)) limits else limits[parm, , drop = FALSE]
}

# An adjusted or bootstrap interval cannot be rescaled to another level.
level_of <- function(result, wanted) {
  own <- about_report(report_of(result))$record$level
  if (!is.null(wanted) && !isTRUE(all.equal(wanted, own))) {
    fail("give `level = ", wanted, "` to the function that made this result")
  }
  own
}

tidy_result <- function(x, ...) {
  level_of(x, list(...)[["conf.level"]])
  rows <- as.data.frame(x)
  is_brooms <- names(rows) %in% c("std_error", "conf_low", "conf_high", "p_value")
  names(rows)[is_brooms] <- chartr("_", ".", names(rows)[is_brooms])
  if (isTRUE(list(...)[["exponentiate"]])) {
    scaled <- names(rows) %in% c("estimate", "conf.low", "conf.high")
    rows[scaled] <- exp(rows[scaled])
  }
  rows
}

glance_result <- function(x, ...) {
  figures <- as.list(about_report(report_of(x))$figures)
  is_single <- function(figure) is.atomic(figure) && length(figure) == 1
  of_group <- function(own) Filter(is_single, c(own, figures))
  groups <- lapply(figures[["groups"]] %||% list(NULL), of_group)
  column <- function(name) unlist(lapply(groups, function(own) own[[name]] %||% NA))
  list2DF(sapply(unique(unlist(lapply(groups, names))), column, simplify = FALSE))
}

fitted.am_result <- function(object, ...) {
  fail("a model does not keep its data; use `predict(model, data)`")
}

residuals.am_result <- fitted.am_result

predict.am_result <- function(object, newdata, ...) {
  if (missing(newdata)) fail("`newdata =` must be given, since a model does not keep its data")
  call <- match.call(am_predict, as.call(c(am_predict, eval(substitute(alist(...))))))
  call[c("model", "data")] <- list(quote(.model), quote(.data))
  eval(call, list(.model = object, .data = newdata), parent.frame())
}

plot.am_result <- function(x, file = NULL, ...) {
  report <- report_of(x)
  if (is.null(report$handle) || !is_intact(x)) {
    fail("a result that was saved or changed has no figure; run the analysis again")
  }
  image <- ask("draw", report = report$handle, path = if (!is.null(file)) path.expand(file),
               settings = style(...), hooks = report$hooks)
  if (is.null(file)) {
    before <- graphics::par(mar = c(0, 0, 0, 0))
    on.exit(graphics::par(before))
    size <- image$size
    graphics::plot.new()
    graphics::plot.window(c(0, size[[2]]), c(0, size[[1]]), xaxs = "i", yaxs = "i", asp = 1)
    pixels <- structure(image$pixels, dim = size, class = "nativeRaster", channels = 4L)
    graphics::rasterImage(pixels, 0, 0, size[[2]], size[[1]])
  }
  invisible(x)
}

save_result <- function(frame) {
  given <- supplied(frame)
  result <- given[["x"]]
  if (!is.data.frame(result) || is.null(given[["path"]])) fail("give a result and a path")
  report <- report_of(result)
  if (is.null(report$handle) || !is_intact(result)) {
    report <- report_of(run("convert", as_table(result), list()))
  }
  settings <- plain_settings(given[!names(given) %in% c("x", "path")])
  ask("save", report = report$handle, path = path.expand(given[["path"]]), settings = settings)
  invisible(result)
}
