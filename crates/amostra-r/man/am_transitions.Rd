% `cargo xtask generate` writes this file from the library's settings.
\name{am_transitions}
\alias{am_transitions}
\title{Flows between states from one period to another, in a table with a row per person and period}
\description{Flows between states from one period to another, in a table with a row per person and period.}
\usage{
am_transitions(
  data, y = NULL, ..., person = NULL, periods = NULL, attrition_classes = NULL,
  shares = "row", between = NULL, contrast = "diff", interval = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, level = 0.95, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A design from \code{\link{am_survey}}, or anything that it takes.}
\item{y}{Column of states; in PNAD Contínua, by default employed, unemployed or inactive. A formula such as \verb{~x}, or text.}
\item{...}{Arguments of \code{\link{am_survey}}, if \code{data} is not a design yet.}
\item{person}{Columns that identify a person in both periods; PNAD Contínua is linked without them. A formula such as \verb{~x}, or text.}
\item{periods}{The column of periods, and the two to go from and to. A named list, or text of the form \verb{COL=A,B}.}
\item{attrition_classes}{Classes within which those found again stand for those lost; PNAD Contínua has its own. A formula such as \verb{~x}, or text.}
\item{shares}{What adds up to one: each row (\verb{from}), each column (\verb{to}) or the whole table. Choose from \verb{"joint"}, \verb{"row"}, \verb{"column"}.}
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
