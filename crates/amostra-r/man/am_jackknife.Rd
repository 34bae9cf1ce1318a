% `cargo xtask generate` writes this file from the library's settings.
\name{am_jackknife}
\alias{am_jackknife}
\title{Jackknife a statistic: standard error, bias and influence values}
\description{Jackknife a statistic: standard error, bias and influence values.}
\usage{
am_jackknife(
  data, y = NULL, ..., stat = "mean", weights = NULL, formula = NULL, cluster = NULL,
  interval = "adjusted", save_influence = NULL, by = NULL, totals = FALSE,
  level = 0.95, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{y}{The column, or two for cor, spearman and ratio. A formula such as \verb{~x}, or text.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{stat}{Any of mean, var, sd, geomean, trimmed:P, cor, spearman and ratio, or 'NAME = EXPR' as in survey estimate. Or a function that takes a vector for each column.}
\item{weights}{Weights of the rows in the statistic. A formula such as \verb{~x}, or text.}
\item{formula}{Jackknife the least-squares coefficients of this model instead.}
\item{cluster}{Leave out the levels of this column whole. A formula such as \verb{~x}, or text.}
\item{interval}{Kind of interval: adjusted for leverage and skewness, or the textbook's. Choose from \verb{"adjusted"}, \verb{"t"}, \verb{"normal"}.}
\item{save_influence}{Save the influence of each row or cluster, and the statistic without it.}
\item{by}{One result for each combination of these columns. A formula such as \verb{~x}, or text.}
\item{totals}{Add the rows over all values of each of those columns, under the key \verb{Total}.}
\item{level}{Level of the confidence intervals.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
