% `cargo xtask generate` writes this file from the library's settings.
\name{am_permute}
\alias{am_permute}
\title{Test by permutation: two groups, pairs, or the association of two columns}
\description{Test by permutation: two groups, pairs, or the association of two columns.}
\usage{
am_permute(
  data, y = NULL, ..., stat = NULL, between = NULL, paired = FALSE,
  alternative = "two-sided", plain = FALSE, weights = NULL, reps = 9999,
  save_replicates = NULL, strata = NULL, cluster = NULL, by = NULL, totals = FALSE,
  seed = NULL, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{y}{The column; or two, whose association is tested unless they are \verb{paired}. A formula such as \verb{~x}, or text.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{stat}{As in boot; by default mean, or cor for two columns. Or a function that takes a vector for each column.}
\item{between}{Compare two levels of a column: L1 less L2. A named list, or text of the form \verb{G=L1,L2}.}
\item{paired}{Turn the signs of paired differences: one column, or the first of two less the second.}
\item{alternative}{The side on which to look. Choose from \verb{"two-sided"}, \verb{"greater"}, \verb{"less"}.}
\item{plain}{Compare differences of means as they are, without dividing each by its standard error.}
\item{weights}{Weights of the rows in the statistic. A formula such as \verb{~x}, or text.}
\item{reps}{Most arrangements to try.}
\item{save_replicates}{Save the statistic of every arrangement.}
\item{strata}{Rearrange only within the levels of this column. A formula such as \verb{~x}, or text.}
\item{cluster}{Move the levels of this column whole. A formula such as \verb{~x}, or text.}
\item{by}{One result for each combination of these columns. A formula such as \verb{~x}, or text.}
\item{totals}{Add the rows over all values of each of those columns, under the key \verb{Total}.}
\item{seed}{Seed of the random draws; without it, R's generator draws one.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
