# The designs of tests/it/designs.rs, for the scripts beside this one.
suppressMessages(library(survey))
options(survey.replicates.mse = TRUE)

read <- function(name) {
  data <- read.csv(file.path("../../../../fixtures", paste0(name, ".csv")), stringsAsFactors = TRUE)
  transform(data, poor = as.numeric(api00 < 600), gap = pmax(1 - api00 / 600, 0))
}
srs <- read("apisrs"); strat <- read("apistrat"); one <- read("apiclus1"); two <- read("apiclus2")

stratified <- svydesign(~1, strata = ~stype, weights = ~pw, fpc = ~fpc, data = strat)
clustered <- svydesign(~dnum, weights = ~pw, fpc = ~fpc, data = one)
by_county <- svydesign(~cnum, strata = ~stype, weights = ~pw, nest = TRUE, data = strat)
stype <- data.frame(stype = c("E", "H", "M"), Freq = c(4421, 755, 1018))
totals <- c(6194, 755, 1018, 5122)
rake_to <- function(design, ...) {
  calibrate(design, ~ stype + sch_wide, totals, epsilon = 1e-13, maxit = 200, ...)
}
jackknife <- as.svrepdesign(clustered, type = "JK1")

# A formula stands in for stored replicates, so that the tests can rebuild them.
factors <- outer(seq_len(nrow(one)), 1:12, function(i, r) 0.3 + ((i * r * 7 + r) %% 15) / 10)
supplied <- function(type, ...) {
  svrepdesign(data = one, weights = ~pw, repweights = one$pw * factors, type = type, ...)
}

designs <- list(
  srs = svydesign(~1, fpc = ~fpc, data = srs),
  stratified = stratified,
  clustered = clustered,
  two_stage = svydesign(~ dnum + snum, fpc = ~ fpc1 + fpc2, data = two),
  stratified_clusters = by_county,
  post_stratified = postStratify(clustered, ~stype, stype),
  post_stratified_two_stage =
    postStratify(svydesign(~ dnum + snum, fpc = ~ fpc1 + fpc2, data = two), ~stype, stype),
  linear = rake_to(clustered, calfun = "linear"),
  linear_bounded = rake_to(clustered, calfun = "linear", bounds = c(0.85, 1.7)),
  raked = rake_to(clustered, calfun = "raking"),
  raked_within_households = rake_to(
    svydesign(~dnum, weights = ~pw, data = transform(two, pw = ave(pw, dnum))),
    calfun = "raking", bounds = c(0.5, 2.2), aggregate.stage = 1
  ),
  jackknife = jackknife,
  jackknife_stratified = as.svrepdesign(by_county, type = "JKn"),
  jackknife_raked = rake_to(jackknife, calfun = "raking", compress = FALSE),
  bootstrap_weights = supplied("bootstrap"),
  fay_weights = supplied("Fay", rho = 0.3),
  centred_weights = supplied("BRR", mse = FALSE),
  post_stratified_weights = postStratify(supplied("bootstrap"), ~stype, stype)
)
