% `cargo xtask generate` writes this file from the library's settings.
\name{am_link}
\alias{am_link}
\title{Follow PNAD Contínua's households and people from visit to visit}
\description{Follow PNAD Contínua's households and people from visit to visit.}
\usage{
am_link(
  data, ..., columns = NULL, out = NULL, derive = NULL, where = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{columns}{The columns to keep beside the new ones; by default, all. A formula such as \verb{~x}, or text.}
\item{out}{The file to write, a piece at a time; without one, the rows are those of the result.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
