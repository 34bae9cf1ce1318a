# A calibrated design of survey's is calibrated again: from the weights that entered, to the totals
# that it reached. Each kind is checked to lead to the very weights that the design has.

# The `entering` weights, with the `columns` and `settings` that calibrate them. `weights` are
# the final ones, which are zero outside a subset.
calibration_parts <- function(design, weights) {
  steps <- design$postStrata
  if (length(steps) == 0) return(NULL)
  instead <- "give `margin =` or `known_total =` to am_survey, with the design as it was before"
  if (length(steps) > 1) refuse("one calibration after another", instead)
  step <- steps[[1]]
  parts <- if (inherits(step, "greg_calibration")) {
    regression_parts(step, design_weights(design), instead)
  } else if (inherits(step, "raking")) {
    raking_parts(step, design_weights(design), instead)
  } else {
    post_strata_parts(step)
  }
  inside <- weights != 0
  if (length(parts$final) != length(weights) || !are_close(parts$final[inside], weights[inside])) {
    refuse("weights that were trimmed, or calibrated with `variance =`", instead)
  }
  parts
}

are_close <- function(a, b) {
  isTRUE(all(abs(a - b) <= 1e-9 * abs(b)))
}

post_strata_parts <- function(index) {
  final <- as.vector(attr(index, "weights"))
  entering <- as.vector(attr(index, "oldweights"))
  if (is.null(entering) || anyNA(index)) refuse("this post-stratification")
  margin_parts(list(index), entering, final)
}

# `rake` leaves a post-stratification for each margin. Its variance fits the margins without the
# weights, in ten steps; ours is that of the same raking by `calibrate`.
raking_parts <- function(margins, entering, instead) {
  final <- as.vector(attr(margins[[length(margins)]], "weights"))
  if (length(final) != length(entering) || any(vapply(margins, anyNA, NA))) refuse("this raking", instead)
  # Raking multiplies each weight by one factor for each margin.
  levels <- lapply(margins, function(index) numbered(as.vector(index)[entering > 0]))
  logs <- log(final / entering)[entering > 0]
  cell <- Reduce(crossed, levels)
  first <- !duplicated(cell)
  marks <- do.call(cbind, lapply(levels, function(level) outer(level[first], seq_len(max(level)), "==")))
  if (!all(is.finite(logs)) || !are_close(exp(qr.fitted(qr(marks + 0), logs[first]))[cell], exp(logs))) {
    refuse("weights that were trimmed before `rake`", instead)
  }
  message("Standard errors will be those of `calibrate(calfun = \"raking\")`, and not of `rake`.")
  margin_parts(margins, entering, final)
}

# Each margin's levels, and the totals that the `final` weights give them.
margin_parts <- function(margins, entering, final) {
  columns <- list()
  for (at in seq_along(margins)) {
    level <- numbered(as.vector(margins[[at]]))
    # Text, so that the rows which stand for lost units have no level.
    columns[[paste0(".margin", at)]] <- structure(level, levels = paste(1:max(level)), class = "factor")
    columns[[paste0(".total", at)]] <- as.vector(rowsum(final, level))[level]
  }
  list(entering = entering, final = final, columns = columns,
       settings = list(margin = sprintf(".margin%1$d=.total%1$d", seq_along(margins))))
}

# With entering weights d, factors g and variables X, `qr` decomposes X * sqrt(d) and `w` is
# g * sqrt(d).
regression_parts <- function(step, entering, instead) {
  if (step$stage != 0) refuse("calibration within clusters (`stage =`)")
  if (!is.qr(step$qr)) refuse("calibration with `sparse = TRUE`", instead)
  factors <- as.vector(step$w) / sqrt(entering)
  if (!all(is.finite(factors))) refuse("the calibration of rows without a weight", instead)
  if (any(factors < 0)) refuse("negative calibrated weights", "calibrate with `bounds =`")
  x <- qr.X(step$qr) / sqrt(entering)
  settings <- distance_of(step, x, factors)
  if (is.null(settings)) refuse("this `calfun =`, which is neither linear nor raking,", instead)
  final <- factors * entering
  columns <- lapply(seq_len(ncol(x)), function(at) without_noise(unname(x[, at])))
  names(columns) <- paste0(".known", seq_along(columns))
  settings$known_total <- vapply(columns, function(column) sum(final * column), 0)
  list(entering = entering, final = final, columns = columns, settings = settings)
}

# The settings under which the factors are a function of X, or NULL if there are none.
distance_of <- function(step, x, factors) {
  multipliers <- attr(step$w, "eta")
  if (is.null(multipliers)) return(if (!inherits(step, "gen_raking")) list(calibration = "linear"))
  u <- drop(x %*% multipliers)
  limits <- range(factors)
  for (distance in c("raking", "linear")) {
    free <- if (distance == "raking") exp(u) else 1 + u
    if (are_close(pmin(pmax(free, limits[[1]]), limits[[2]]), factors)) {
      is_met <- c(min(free) < limits[[1]] - 1e-8, max(free) > limits[[2]] + 1e-8)
      bounds <- if (any(is_met)) ifelse(is_met, limits, c(0, Inf))
      return(c(list(calibration = distance), if (any(is_met)) list(bounds = bounds)))
    }
  }
  NULL
}

# Undoing the decomposition leaves noise where there were zeros and ones. Without it, the rows that
# are alike can be calibrated as one.
without_noise <- function(x) {
  whole <- round(x)
  ifelse(abs(x - whole) < 1e-10 * max(abs(x)), whole, x)
}
