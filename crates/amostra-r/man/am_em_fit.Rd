% `cargo xtask generate` writes this file from the library's settings.
\name{am_em_fit}
\alias{am_em_fit}
\title{Fit a latent model or a mixture}
\description{Fit a latent model or a mixture.}
\usage{
am_em_fit(
  data, model, y, ..., group = NULL, components = NULL, counts = NULL,
  posterior = NULL, trace = NULL, start = NULL, starts = NULL, plain = FALSE,
  tolerance = 1e-8, max_iterations = 10000, by = NULL, totals = FALSE, level = 0.95,
  seed = NULL, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{model}{Counts or yes-or-no answers around each unit's own rate, or a mixture of several laws. Choose from \verb{"poisson-exponential"}, \verb{"bernoulli-beta"}, \verb{"poisson-mixture"}, \verb{"gaussian-mixture"}.}
\item{y}{The observations; a Gaussian mixture may have several columns. A formula such as \verb{~x}, or text.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{group}{The unit of each observation, in a latent model. A formula such as \verb{~x}, or text.}
\item{components}{A mixture's number of components, or a range from which BIC picks.}
\item{counts}{How many observations each row of a mixture stands for. A formula such as \verb{~x}, or text.}
\item{posterior}{Save each unit's posterior, or each row's probability of each component.}
\item{trace}{Save the log-likelihood at each step.}
\item{start}{Where to start: θ, by default 1; or in place of a search, each component's means in turn.}
\item{starts}{Starts for each number of components; by default 18, and up to 180 while they disagree.}
\item{plain}{Take plain EM steps, without SQUAREM's jumps.}
\item{tolerance}{Relative distance from the limit at which to stop.}
\item{max_iterations}{The most EM steps.}
\item{by}{One result for each combination of these columns. A formula such as \verb{~x}, or text.}
\item{totals}{Add the rows over all values of each of those columns, under the key \verb{Total}.}
\item{level}{Level of the confidence intervals.}
\item{seed}{Seed of the random draws; without it, R's generator draws one.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
