% `cargo xtask generate` writes this file from the library's settings.
\name{am_predict}
\alias{am_predict}
\title{Apply a model of lm, glm, tree or forest to a table}
\description{Apply a model of lm, glm, tree or forest to a table.}
\usage{
am_predict(
  model, data, ..., keep = NULL, range = FALSE, partial = NULL, weights = NULL,
  cluster = NULL, level = 0.95, derive = NULL, where = NULL, join = NULL, on = NULL,
  levels = NULL
)
}
\arguments{
\item{model}{The model, or the file that it was saved to. A result that has a model will do.}
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{keep}{Columns to put before the predictions, such as an identifier. A formula such as \verb{~x}, or text.}
\item{range}{Add \verb{range_low} and \verb{range_high}, between which a new observation is likely to fall.}
\item{partial}{In place of the rows, the mean prediction if every row had each value of a column, or each of these. Repeat it for every combination.}
\item{weights}{Weights of the rows in the scores, or in the means of \verb{partial}. A formula such as \verb{~x}, or text.}
\item{cluster}{The clusters of the rows, for the standard errors of the scores. A formula such as \verb{~x}, or text.}
\item{level}{Level of the confidence intervals.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
