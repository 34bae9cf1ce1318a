# Times amostra beside its counterparts in R, and prints the table of docs/r.md.
# Usage: Rscript timings.R [ROWS]. It needs survey, boot, KernSmooth, rpart and ranger.
suppressMessages({
  library(amostra)
  library(survey)
})

sample_of <- function(rows) {
  set.seed(1)
  psu <- sort(sample.int(max(rows / 40, 20), rows, TRUE))
  data <- data.frame(psu, stratum = psu %% max(rows / 1000, 2), w = runif(rows, 1, 3),
                     x = rnorm(rows), z = runif(rows), g = factor(sample(letters[1:10], rows, TRUE)))
  data$y <- data$x + sin(6 * data$z) + rnorm(rows)
  data
}

# Milliseconds a call: the best of up to three rounds, each of at least a twentieth of a second.
time_of <- function(code, env) {
  best <- Inf
  for (round in 1:3) {
    began <- Sys.time()
    calls <- 0
    repeat {
      eval(code, env)
      calls <- calls + 1
      spent <- as.numeric(Sys.time() - began, units = "secs")
      if (spent > 0.05) break
    }
    best <- min(best, 1000 * spent / calls)
    if (spent > 0.5) break
  }
  best
}

pairs <- list(
  svydesign = alist(
    am_survey(d, weights = ~w, strata = ~stratum, cluster = ~psu),
    svydesign(~psu, strata = ~stratum, weights = ~w, data = d)
  ),
  svymean = alist(am_mean(ours, ~y), svymean(~y, theirs)),
  "svymean, subset" = alist(am_mean(ours, ~y, where = x > 0), svymean(~y, subset(theirs, x > 0))),
  svyby = alist(am_mean(ours, ~y, by = ~g), svyby(~y, ~g, theirs, svymean)),
  svyquantile = alist(am_quantile(ours, ~y), svyquantile(~y, theirs, 0.5)),
  svyglm = alist(am_glm(ours, y ~ x + g), svyglm(y ~ x + g, theirs)),
  "summary(lm)" = alist(am_lm(d, y ~ x + z + g), summary(lm(y ~ x + z + g, d))),
  "summary(glm)" = alist(
    am_glm(d, I(y > 0) ~ x + z + g, binomial), summary(glm(I(y > 0) ~ x + z + g, binomial, d))
  ),
  "predict.lm, intervals" = alist(
    predict(our_fit, d), predict(their_fit, d, interval = "confidence")
  ),
  "boot, median" = alist(
    am_boot(d$y, stat = "median", reps = 199, interval = "percentile"),
    boot::boot(d$y, function(y, i) median(y[i]), 199)
  ),
  "boot, R function" = alist(
    am_boot(d$y, stat = function(y) sd(y), reps = 199, interval = "percentile"),
    boot::boot(d$y, function(y, i) sd(y[i]), 199)
  ),
  "density, SJ" = alist(am_density(d$y), density(d$y, bw = "SJ")),
  "dpill, locpoly" = alist(
    am_smooth(d, ~z, ~y), KernSmooth::locpoly(d$z, d$y, bandwidth = KernSmooth::dpill(d$z, d$y))
  ),
  rpart = alist(am_tree(d, y ~ x + z + g), rpart::rpart(y ~ x + z + g, d, xval = 0)),
  "ranger, 10 trees" = alist(
    am_forest(d, y ~ x + z + g, trees = 10),
    ranger::ranger(y ~ x + z + g, d, num.trees = 10, verbose = FALSE)
  )
)

cells <- lapply(c(200, as.numeric(c(commandArgs(TRUE), 2e5)[[1]])), function(rows) {
  env <- list2env(list(d = sample_of(rows)))
  env$ours <- eval(pairs$svydesign[[1]], env)
  env$theirs <- eval(pairs$svydesign[[2]], env)
  env$our_fit <- am_lm(env$d, y ~ x + z + g)
  env$their_fit <- lm(y ~ x + z + g, env$d)
  vapply(pairs, function(pair) {
    times <- vapply(pair, time_of, 0, env)
    paste(c(signif(times, 2), paste0(signif(times[[2]] / times[[1]], 2), "\u00d7")), collapse = " | ")
  }, "")
})
cat(sprintf("| %s | %s | %s |\n", names(pairs), cells[[1]], cells[[2]]), sep = "")
