% `cargo xtask generate` writes this file from the library's settings.
\name{am_glm}
\alias{am_glm}
\title{Logistic or Poisson regression}
\description{Logistic or Poisson regression.}
\usage{
am_glm(
  data, formula, family, ..., weights = NULL, se = NULL, interval = NULL,
  cluster = NULL, test = NULL, predicted = NULL, effects = NULL, save = NULL,
  by = NULL, totals = FALSE, level = 0.95, derive = NULL, where = NULL, join = NULL,
  on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{formula}{The model, in R's notation. Several are numbered in \verb{model}, and shown side by side.}
\item{family}{Law of the response: least squares; logistic, for 0 or 1, two categories or shares; or log-linear, for counts. Choose from \verb{"gaussian"}, \verb{"binomial"}, \verb{"poisson"}.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{weights}{Column of weights. Rows of weight zero do not count. A formula such as \verb{~x}, or text.}
\item{se}{Standard errors, which then get the textbook's intervals. By default they are hc1 (Stata's \verb{robust}), but classical for a glm without weights or clusters. Choose from \verb{"hc0"}, \verb{"hc1"}, \verb{"hc2"}, \verb{"hc3"}, \verb{"classical"}.}
\item{interval}{Kind of interval: adjusted for leverage and skewness, as by default, or the textbook's. Choose from \verb{"adjusted"}, \verb{"t"}, \verb{"normal"}.}
\item{cluster}{Column within whose groups errors may be correlated, or several whose groups cross. A formula such as \verb{~x}, or text.}
\item{test}{Test that all coefficients of a term are zero; several terms are tested together.}
\item{predicted}{In place of the coefficients, the mean prediction if every row had each level of a column, or each of these values.}
\item{effects}{In place of the coefficients, the average marginal effects of these columns. A formula such as \verb{~x}, or text.}
\item{save}{Save the model for \verb{predict}.}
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
