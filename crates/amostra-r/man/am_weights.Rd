% `cargo xtask generate` writes this file from the library's settings.
\name{am_weights}
\alias{am_weights}
\title{The data with its calibrated \verb{weight}, and its replicates if any}
\description{The data with its calibrated \verb{weight}, and its replicates if any.}
\usage{
am_weights(
  data, ..., derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A design from \code{\link{am_survey}}, or anything that it takes.}
\item{...}{Arguments of \code{\link{am_survey}}, if \code{data} is not a design yet.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
