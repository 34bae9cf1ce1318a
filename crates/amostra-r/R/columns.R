# R's vectors to and from the library's columns.

# What must be known of a column before it is read.
heading_of <- function(x) {
  if (is.null(attributes(x))) return(NULL)
  description <- attr(x, "label", exact = TRUE)
  labels <- if (inherits(x, "haven_labelled")) attr(x, "labels", exact = TRUE)
  labels <- labels[!is.na(labels) & !is.na(names(labels))]
  list(
    levels = if (is.factor(x)) levels(x),
    description = if (is.character(description)) description,
    codes = labels,
    labels = names(labels)
  )
}

# Rust sees no attributes, so plain numbers are handed over as they lie.
as_column <- function(x, name) {
  if (inherits(x, c("Date", "POSIXt"))) return(dates_as_column(x))
  if (!is.atomic(x) || is.complex(x) || is.raw(x) || length(x) != NROW(x)) {
    fail("`", name, "` is of class ", class(x)[[1]], ", and a column must be a plain vector")
  }
  if (inherits(x, "haven_labelled_spss")) x <- without_declared_missing(x)
  list(values = x, levels = if (is.factor(x)) levels(x), is_integer64 = inherits(x, "integer64"))
}

# The library's dates are text. A time reads as the clock of its own zone shows it.
dates_as_column <- function(x) {
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  distinct <- unique(x)
  texts <- if (inherits(x, "Date")) {
    format(distinct, "%Y-%m-%d")
  } else {
    sub("[.]?0*$", "", format(distinct, "%Y-%m-%d %H:%M:%OS6"))
  }
  list(values = match(unclass(x), unclass(distinct)), levels = texts)
}

without_declared_missing <- function(x) {
  values <- as.vector(unclass(x))
  range <- attr(x, "na_range")
  if (!is.null(range)) values[which(values >= range[[1]] & values <= range[[2]])] <- NA
  replace(values, values %in% attr(x, "na_values"), NA)
}

as_vector <- function(parts) {
  if (!is.list(parts)) return(parts)
  if (is.null(parts$factor)) return(structure(parts$integer64, class = "integer64"))
  structure(parts$factor, levels = parts$levels, class = "factor")
}

# A file's labelled column, for R's code: a factor that compares by code too, as it does in SQL.
as_coded <- function(parts) {
  values <- as_vector(parts$values)
  if (is.null(parts$codes)) return(values)
  structure(values, codes = as_vector(parts$codes), class = c("am_coded", "factor"))
}

# What `x` is beside `other`: its labels, or its codes.
comparable <- function(x, other) {
  if (!inherits(x, "am_coded")) return(x)
  codes <- attr(x, "codes")
  is_text <- is.character(other) || is.factor(other)
  if (is_text && (any(other %in% levels(x)) || !any(other %in% codes))) {
    return(factor(as.character(x), levels(x), ordered = TRUE))
  }
  if (is.null(codes)) fail("a part of a labelled column compares only by its labels")
  if (is_text) codes else as.numeric(codes)
}

Ops.am_coded <- function(e1, e2) {
  if (!.Generic %in% c("==", "!=", "<", "<=", ">", ">=")) { # nolint: object_usage_linter.
    fail("labelled codes are no numbers; derive some with SQL's `cast(x as int)`")
  }
  match.fun(.Generic)(comparable(e1, e2), comparable(e2, e1)) # nolint: object_usage_linter.
}

is_among <- function(x, table) {
  comparable(x, table) %in% table
}
