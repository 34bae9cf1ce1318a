% `cargo xtask generate` writes this file from the library's settings.
\name{am_columns}
\alias{am_columns}
\title{List the columns of a table, with their types, labels and a few values}
\description{List the columns of a table, with their types, labels and a few values.}
\usage{
am_columns(
  data, ..., match = NULL, derive = NULL, where = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{match}{Only the columns with this text in their name or label, in any letter case.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
