% `cargo xtask generate` writes this file from the library's settings.
\name{am_em_simulate}
\alias{am_em_simulate}
\title{Draw one data set from a latent model}
\description{Draw one data set from a latent model.}
\usage{
am_em_simulate(
  model, theta, n, m = 5, seed = NULL
)
}
\arguments{
\item{model}{Y ~ Poisson(b) with b exponential of rate θ, or Y ~ Bernoulli(b) with b ~ Beta(θ, 1). Choose from \verb{"poisson-exponential"}, \verb{"bernoulli-beta"}.}
\item{theta}{The true θ.}
\item{n}{The number of units.}
\item{m}{Observations of each unit.}
\item{seed}{Seed of the random draws; without it, R's generator draws one.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
