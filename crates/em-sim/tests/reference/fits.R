# Prints the expected values of tests/it/{latent,mixture}.rs. Run it from the repository's root.
# Nothing here uses EM: the likelihoods are maximised and differentiated numerically.
library(numDeriv)
options(digits = 12)
maximise <- function(ll, p) {
  for (i in 1:20) p <- p - solve(hessian(ll, p, method.args = list(d = 0.01)), grad(ll, p))
  information <- -hessian(ll, p, method.args = list(d = 0.01))
  print(list(estimate = p, std_error = sqrt(diag(solve(information))), log_likelihood = ll(p)))
  p
}

latent <- function(units, observe, prior, upper, start) {
  integral <- function(y, theta, f = function(b) 1) {
    joint <- Vectorize(function(b) f(b) * prod(observe(y, b)) * prior(b, theta))
    integrate(joint, 0, upper, rel.tol = 1e-13, abs.tol = 0)$value
  }
  theta <- maximise(function(theta) sum(log(sapply(units, integral, theta))), start)
  moment <- function(f) integral(units[[2]], theta, f) / integral(units[[2]], theta)
  print(c(mean = moment(identity), mean_log = moment(log)))
}
latent(list(3, c(0, 1, 0), c(2, 5, 4, 1), c(0, 0)), dpois, dexp, 60, 0.6)
latent(list(1, c(0, 1, 0), c(1, 1, 0, 1), c(1, 1)), function(y, b) dbinom(y, 1, b),
       function(b, theta) dbeta(b, theta, 1), 1, 2)

notices <- read.csv("fixtures/hasselblad.csv")
p <- maximise(function(p) {
  with(notices, sum(days * log(p[1] * dpois(deaths, p[2]) + (1 - p[1]) * dpois(deaths, p[3]))))
}, c(0.36, 1.256, 2.663))
p <- maximise(function(p) {
  others <- p[2] * dpois(notices$deaths, p[3]) + (1 - p[1] - p[2]) * dpois(notices$deaths, p[4])
  sum(notices$days * log(p[1] * (notices$deaths == 0) + others))
}, c(0.0067, 0.39, 1.355, 2.698))

x <- as.matrix(read.csv("fixtures/faithful.csv"))
normal <- function(p) mclust::dmvnorm(x, p[1:2], matrix(p[c(3, 4, 4, 5)], 2))
p <- maximise(function(p) sum(log(p[1] * normal(p[2:6]) + (1 - p[1]) * normal(p[7:11]))),
              c(0.356, 2.04, 54.5, 0.069, 0.435, 33.7, 4.29, 80, 0.17, 0.94, 36))
