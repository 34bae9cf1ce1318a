% `cargo xtask generate` writes this file from the library's settings.
\name{am_inequality}
\alias{am_inequality}
\title{Indices of inequality: Gini, Theil, the mean log deviation, Atkinson, S80/S20 and Palma}
\description{Indices of inequality: Gini, Theil, the mean log deviation, Atkinson, S80/S20 and Palma.}
\usage{
am_inequality(
  data, y, ..., index = c("gini", "theil", "s80s20", "palma"), between = NULL,
  contrast = "diff", interval = NULL, r_compatible = FALSE, by = NULL, totals = FALSE,
  level = 0.95, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A design from \code{\link{am_survey}}, or anything that it takes.}
\item{y}{Incomes. A formula such as \verb{~x}, or text.}
\item{...}{Arguments of \code{\link{am_survey}}, if \code{data} is not a design yet.}
\item{index}{gini, theil, mld, atkinson:E with the aversion E, s80s20 or palma.}
\item{between}{Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each other level. A named list, or text of the form \verb{G=L1,L2}.}
\item{contrast}{How \verb{between} compares them. Choose from \verb{"diff"}, \verb{"ratio"}.}
\item{interval}{Kind of interval: adjusted for leverage and skewness, as by default, or the textbook's. Choose from \verb{"adjusted"}, \verb{"t"}, \verb{"normal"}.}
\item{r_compatible}{Give the intervals of R's survey, which are often too short.}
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
