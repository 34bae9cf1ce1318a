% `cargo xtask generate` writes this file from the library's settings.
\name{am_draw}
\alias{am_draw}
\title{Draw a sample from a frame, with its probabilities and weights}
\description{Draw a sample from a frame, with its probabilities and weights.}
\usage{
am_draw(
  data, n, ..., method = NULL, size = NULL, prn = NULL, cluster = NULL, take = NULL,
  rotation_groups = NULL, strata = NULL, allocation = "proportional", y = NULL,
  sd = NULL, cost = NULL, min = 2, seed = NULL, derive = NULL, where = NULL,
  join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{n}{The units to draw: rows, or PSUs with \verb{cluster}.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{method}{How units are selected: at random without or with replacement, at equal steps, or with probability proportional to size. By default pareto with \verb{prn}, pps with \verb{size} or \verb{take}, and else srs. Choose from \verb{"srs"}, \verb{"srswr"}, \verb{"systematic"}, \verb{"pps"}, \verb{"pareto"}.}
\item{size}{Each row's size. A PSU has the value that its rows share, or else their sum; by default, its number of rows. A formula such as \verb{~x}, or text.}
\item{prn}{Permanent random numbers from 0 to 1, which make successive samples overlap. A formula such as \verb{~x}, or text.}
\item{cluster}{Draw these clusters of rows. A formula such as \verb{~x}, or text.}
\item{take}{Rows to take at random from each PSU; by default, all.}
\item{rotation_groups}{Deal the units into rotation groups; 5 or 15 give PNAD Contínua's five visits.}
\item{strata}{The columns whose combinations are the strata. A formula such as \verb{~x}, or text.}
\item{allocation}{How the sample is shared among the strata. Choose from \verb{"proportional"}, \verb{"equal"}, \verb{"neyman"}, \verb{"optimal"}.}
\item{y}{The column whose standard deviation in each stratum guides \verb{neyman} or \verb{optimal} allocation. A formula such as \verb{~x}, or text.}
\item{sd}{A column that holds each stratum's standard deviation. A formula such as \verb{~x}, or text.}
\item{cost}{A column that holds the cost of a unit in each stratum, for \verb{optimal} allocation. A formula such as \verb{~x}, or text.}
\item{min}{The least that a stratum gets, if it has as many.}
\item{seed}{Seed of the random draws; without it, R's generator draws one.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
