% `cargo xtask generate` writes this file from the library's settings.
\name{am_allocate}
\alias{am_allocate}
\title{Share a sample among strata}
\description{Share a sample among strata.}
\usage{
am_allocate(
  data, strata, ..., n = NULL, budget = NULL, method = "proportional", y = NULL,
  sd = NULL, cost = NULL, min = 2, max = NULL, counts = NULL, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{strata}{The columns whose combinations are the strata. A formula such as \verb{~x}, or text.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{n}{The size of the whole sample.}
\item{budget}{The money to spend, in place of \verb{n}.}
\item{method}{What a stratum's part is proportional to: its population, nothing, population × standard deviation, or that over the root of the cost. Choose from \verb{"proportional"}, \verb{"equal"}, \verb{"neyman"}, \verb{"optimal"}.}
\item{y}{The column whose standard deviation in each stratum guides \verb{neyman} or \verb{optimal} allocation. A formula such as \verb{~x}, or text.}
\item{sd}{A column that holds each stratum's standard deviation. A formula such as \verb{~x}, or text.}
\item{cost}{A column that holds the cost of a unit in each stratum, for \verb{optimal} allocation. A formula such as \verb{~x}, or text.}
\item{min}{The least that a stratum gets, if it has as many.}
\item{max}{The most that a stratum gets.}
\item{counts}{How many units each row stands for. A formula such as \verb{~x}, or text.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
