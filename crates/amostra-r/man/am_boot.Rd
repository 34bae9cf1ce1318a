% `cargo xtask generate` writes this file from the library's settings.
\name{am_boot}
\alias{am_boot}
\title{Bootstrap a statistic or a regression: standard error, bias and intervals}
\description{Bootstrap a statistic or a regression: standard error, bias and intervals.}
\usage{
am_boot(
  data, y = NULL, ..., stat = "mean", weights = NULL, formula = NULL, scheme = "pairs",
  reps = 9999, interval = NULL, between = NULL, contrast = "diff", studentised = FALSE,
  save_replicates = NULL, strata = NULL, cluster = NULL, two_stage = FALSE,
  block = NULL, block_length = NULL, by = NULL, totals = FALSE, level = 0.95,
  seed = NULL, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{y}{The column, or two for cor, spearman and ratio. A formula such as \verb{~x}, or text.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{stat}{Any of mean, median, var, sd, geomean, quantile:P, trimmed:P, cor, spearman and ratio, or 'NAME = EXPR' as in survey estimate. Or a function that takes a vector for each column.}
\item{weights}{Weights of the rows in the statistic; the rows are still drawn with equal chances. A formula such as \verb{~x}, or text.}
\item{formula}{Bootstrap the least-squares coefficients of this model instead.}
\item{scheme}{What a regression resamples. Choose from \verb{"pairs"}, \verb{"residual"}, \verb{"wild"}.}
\item{reps}{Number of resamples.}
\item{interval}{Any of t, bca, percentile, basic and normal; by default t for mean, var, sd, cor, ratio, functions of sums and formulas, and else bca.}
\item{between}{Compare two levels of a column: L1 less L2, or over it. A named list, or text of the form \verb{G=L1,L2}.}
\item{contrast}{How \verb{between} compares them. Choose from \verb{"diff"}, \verb{"ratio"}.}
\item{studentised}{Give the t interval, and plot and save the studentised replicates behind it.}
\item{save_replicates}{Save the statistic of every resample.}
\item{strata}{Resample within the levels of this column. A formula such as \verb{~x}, or text.}
\item{cluster}{Draw the levels of this column whole. A formula such as \verb{~x}, or text.}
\item{two_stage}{Also resample the rows within each drawn cluster.}
\item{block}{Draw runs of rows from a time series, which must be in order. Choose from \verb{"moving"}, \verb{"circular"}, \verb{"stationary"}.}
\item{block_length}{Length, or mean length, of the blocks; by default it is chosen from the data.}
\item{by}{One result for each combination of these columns. A formula such as \verb{~x}, or text.}
\item{totals}{Add the rows over all values of each of those columns, under the key \verb{Total}.}
\item{level}{Level of the confidence intervals.}
\item{seed}{Seed of the random draws; without it, R's generator draws one.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
