% `cargo xtask generate` writes this file from the library's settings.
\name{am_bandwidth}
\alias{am_bandwidth}
\title{Compare the bandwidths that rules give for a density}
\description{Compare the bandwidths that rules give for a density.}
\usage{
am_bandwidth(
  data, x, ..., rule = c("nrd0", "nrd", "sj", "sj-dpi", "ucv", "bcv"), weights = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, derive = NULL, where = NULL,
  join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{x}{The numeric column. A formula such as \verb{~x}, or text.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{rule}{The rules to apply.}
\item{weights}{Column of weights. A formula such as \verb{~x}, or text.}
\item{r_compatible}{Give R's numbers, which come from 1,000 bins and a search that stops early.}
\item{by}{One result for each combination of these columns. A formula such as \verb{~x}, or text.}
\item{totals}{Add the rows over all values of each of those columns, under the key \verb{Total}.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
