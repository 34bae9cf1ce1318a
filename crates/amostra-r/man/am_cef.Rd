% `cargo xtask generate` writes this file from the library's settings.
\name{am_cef}
\alias{am_cef}
\title{Average a column in bins or categories of others: its conditional expectation}
\description{Average a column in bins or categories of others: its conditional expectation.}
\usage{
am_cef(
  data, x, y, ..., width = NULL, bins = NULL, weights = NULL, interval = "adjusted",
  draw = NULL, by = NULL, totals = FALSE, level = 0.95, derive = NULL, where = NULL,
  join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A design from \code{\link{am_survey}}, or anything that it takes.}
\item{x}{A numeric column to cut into bins, or columns whose combinations are the cells. A formula such as \verb{~x}, or text.}
\item{y}{The column to average. A formula such as \verb{~x}, or text.}
\item{...}{Arguments of \code{\link{am_survey}}, if \code{data} is not a design yet.}
\item{width}{Bins of this width, with edges on its multiples.}
\item{bins}{This many bins of equal counts; by default up to 20, or one for each of a few whole numbers.}
\item{weights}{Column of weights. A formula such as \verb{~x}, or text.}
\item{interval}{Kind of interval: adjusted for leverage and skewness, or the textbook's. Choose from \verb{"adjusted"}, \verb{"t"}, \verb{"normal"}.}
\item{draw}{What the plot shows beside the means; by default all three for bins, but no points past 10,000 rows. Choose from \verb{"means"}, \verb{"points"}, \verb{"join"}, \verb{"line"}.}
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
