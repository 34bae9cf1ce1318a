% `cargo xtask generate` writes this file from the library's settings.
\name{am_em_study}
\alias{am_em_study}
\title{Measure the bias, MSE and coverage of the estimate of θ}
\description{Measure the bias, MSE and coverage of the estimate of θ.}
\usage{
am_em_study(
  model, theta = c(1, 5, 10, 20), n = c(20, 50, 100), m = 5, reps = 1000,
  predictions = FALSE, replicate = NULL, save_replicates = NULL, em = NULL,
  start = NULL, level = 0.95, seed = NULL
)
}
\arguments{
\item{model}{Y ~ Poisson(b) with b exponential of rate θ, or Y ~ Bernoulli(b) with b ~ Beta(θ, 1). Choose from \verb{"poisson-exponential"}, \verb{"bernoulli-beta"}.}
\item{theta}{The true values of θ.}
\item{n}{The numbers of units.}
\item{m}{Observations of each unit.}
\item{reps}{Replicates of each scenario.}
\item{predictions}{Also measure the bias and MSE of the predicted b.}
\item{replicate}{Run only this replicate, from 1, and show its estimates; give the study's \verb{seed}.}
\item{save_replicates}{Save the estimate of every replicate.}
\item{em}{Run EM itself, by plain steps or with SQUAREM's jumps, and report its \verb{iterations}. Choose from \verb{"plain"}, \verb{"squarem"}.}
\item{start}{The θ at which that starts; by default 1.}
\item{level}{Level of the confidence intervals.}
\item{seed}{Seed of the random draws; without it, R's generator draws one.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
