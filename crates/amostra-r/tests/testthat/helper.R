# The expected values come from survey and from base R, in the same run.
api <- new.env()
utils::data("api", package = "survey", envir = api)
clus1 <- api$apiclus1
clus2 <- api$apiclus2
strat <- api$apistrat
by_type <- data.frame(stype = c("E", "H", "M"), Freq = c(4421, 755, 1018))
by_target <- data.frame(sch.wide = c("No", "Yes"), Freq = c(1072, 5122))
clusters <- survey::svydesign(~dnum, weights = ~pw, fpc = ~fpc, data = clus1)

expect_agrees <- function(ours, theirs) {
  testthat::expect_equal(unname(coef(ours)), as.vector(coef(theirs)), tolerance = 1e-8)
  testthat::expect_equal(ours$std_error, as.vector(unlist(survey::SE(theirs))), tolerance = 1e-7)
}

expect_reproduced <- function(design) {
  ours <- am_survey(design)
  expect_agrees(am_mean(ours, ~api00), survey::svymean(~api00, design))
  expect_agrees(am_total(ours, ~api.stu), survey::svytotal(~api.stu, design))
}

with_options <- function(values, code) {
  before <- options(values)
  on.exit(options(before))
  code
}

saved_and_read <- function(object) {
  path <- tempfile()
  on.exit(unlink(path))
  saveRDS(object, path)
  readRDS(path)
}
