means <- am_mean(clusters, ~api00, by = ~stype, r_compatible = TRUE)
theirs <- survey::svyby(~api00, ~stype, clusters, survey::svymean, covmat = TRUE)

test_that("a result answers R's generics", {
  expect_named(coef(means), paste0(c("E", "H", "M"), ":api00"))
  expect_equal(unname(vcov(means)), unname(vcov(theirs)))
  expect_equal(unname(confint(means, "E:api00")), unname(confint(theirs, df = 14)[1, , drop = FALSE]))
  expect_identical(colnames(confint(means)), c("2.5 %", "97.5 %"))
  expect_error(confint(means, level = 0.9), "level = 0.9")
  expect_identical(generics::tidy(means)$std.error, means$std_error)
  expect_identical(summary(means)$record$command, "survey mean")
  expect_identical(capture.output(summary(means)), capture.output(means))
  fit <- am_lm(mtcars, mpg ~ wt)
  expect_equal(generics::glance(fit)$r_squared, summary(lm(mpg ~ wt, mtcars))$r.squared)
})

test_that("a changed result shows and gives only what is still true", {
  expect_output(print(means, title = "Scores"), "Scores")
  expect_equal(unname(vcov(means[c(3, 1), ])), unname(vcov(theirs)[c(3, 1), c(3, 1)]))
  means$estimate <- c(111, 222, 333)
  expect_output(print(means), "222")
  expect_error(vcov(means), "changed")
})

test_that("a saved result keeps its covariance, and none of the data", {
  again <- saved_and_read(means)
  expect_identical(vcov(again), vcov(means))
  expect_identical(capture.output(again), capture.output(means))
  expect_length(grepRaw(clus1$sname[[1]], serialize(means, NULL), fixed = TRUE), 0)
  expect_error(plot(again), "no figure")
})

test_that("a saved design gives the same draws", {
  design <- am_survey(subset(clusters, meals > 10), make_replicates = "bootstrap", reps = 20)
  design <- subset(update(design, gain = api00 - api99), gain > 0)
  expect_identical(am_mean(saved_and_read(design), ~gain)$std_error, am_mean(design, ~gain)$std_error)
})

test_that("tables and plots are saved, and plots are drawn", {
  path <- tempfile(fileext = ".csv")
  am_save(means, path)
  expect_equal(read.csv(path)$estimate, theirs$api00)
  am_save(means[1, ], path)
  expect_identical(nrow(read.csv(path)), 1L)

  path <- tempfile(fileext = ".svg")
  plot(means, path, x_label = "Points")
  expect_match(paste(readLines(path, warn = FALSE), collapse = ""), "Points")
  path <- tempfile(fileext = ".pdf")
  grDevices::pdf(path)
  plot(means)
  grDevices::dev.off()
  expect_length(grepRaw("/Subtype /Image", readBin(path, "raw", 1e7), fixed = TRUE), 1)
})
