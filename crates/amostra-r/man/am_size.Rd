% `cargo xtask generate` writes this file from the library's settings.
\name{am_size}
\alias{am_size}
\title{The sample size for a margin of error, or the margin that a size buys}
\description{The sample size for a margin of error, or the margin that a size buys.}
\usage{
am_size(
  margin_of_error = NULL, cv = NULL, n = NULL, proportion = NULL, sd = NULL,
  mean = NULL, population = NULL, deff = 1, response_rate = 1, level = 0.95
)
}
\arguments{
\item{margin_of_error}{Half the width of the interval, in the estimate's units: 0.03 for 3 points.}
\item{cv}{The standard error over the estimate: 0.05 for 5\%.}
\item{n}{The units to contact, to see what precision they buy.}
\item{proportion}{The proportion expected; 0.5 if nothing is known.}
\item{sd}{The standard deviation of the variable whose mean is wanted.}
\item{mean}{The mean expected, for a CV.}
\item{population}{The number of units in the population; by default it is infinite.}
\item{deff}{The design effect.}
\item{response_rate}{The share of those contacted who will answer.}
\item{level}{Level of the confidence intervals.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
