% `cargo xtask generate` writes this file from the library's settings.
\name{am_columns}
\alias{am_columns}
\title{List the columns of a table, with their types, labels and a few values}
\description{List the columns of a table, with their types, labels and a few values.}
\usage{
am_columns(
  data, ..., match = NULL, derive = NULL, where = NULL, join = NULL, on = NULL,
  levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{match}{Only the columns with this text in their name or label, in any letter case.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
