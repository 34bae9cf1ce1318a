test_that("set.seed governs every draw, those of the user's function too", {
  noisy <- function(x) mean(x) + runif(1)
  draws <- function(seed) {
    set.seed(seed)
    c(
      am_boot(precip, stat = "median", reps = 99)$std_error,
      am_boot(precip, stat = noisy, reps = 99, seed = 1)$std_error,
      am_mean(clusters, ~api00, make_replicates = "bootstrap", reps = 20)$std_error
    )
  }
  expect_identical(draws(1), draws(1))
  expect_true(all(draws(1) != draws(2)))
})

test_that("a function gets a vector for each column, and may call amostra", {
  left_out <- vapply(1:50, function(row) cor(cars[-row, ])[1, 2], 0)
  expected <- sqrt(49 * mean((left_out - mean(left_out))^2))
  expect_equal(am_jackknife(cars, ~speed + dist, stat = function(x, y) cor(x, y))$std_error, expected)
  nested <- function(x) am_jackknife(x, stat = function(x) mean(x))$estimate
  expect_equal(am_jackknife(1:8, stat = nested)$std_error, sd(1:8) / sqrt(8))
})

test_that("R's own median is guarded as the named one is", {
  expect_error(am_jackknife(precip, stat = median), "jackknife")
  expect_identical(am_boot(precip, stat = mean, seed = 1)$conf_low,
                   am_boot(precip, stat = "mean", seed = 1)$conf_low)
})

test_that("glance has a row for each group, and residuals point to predict", {
  fits <- am_lm(mtcars, mpg ~ wt, by = ~am)
  expected <- vapply(split(mtcars, ~am), function(own) summary(lm(mpg ~ wt, own))$r.squared, 0)
  expect_equal(glance_result(fits)$r_squared, unname(expected))
  expect_error(residuals(fits), "predict")
  expect_error(fitted(fits), "predict")
})

test_that("a function's errors and warnings reach its caller", {
  expect_error(am_boot(precip, stat = function(x) stop("mine")), "mine")
  expect_error(am_boot(precip, stat = range), "one number")
  warned <- tryCatch(am_boot(precip, stat = function(x) warning("mine")), warning = conditionMessage)
  expect_identical(warned, "mine")
  expect_equal(am_mean(precip)$estimate, mean(precip))
})

test_that("Ctrl-C stops a long job", {
  outcome <- tryCatch(interrupt = class, {
    system(sprintf("(sleep 1; kill -INT %d)", Sys.getpid()), wait = FALSE)
    am_boot(rnorm(1e6), stat = "trimmed:0.1", reps = 1e6)
  })
  expect_identical(outcome[[1]], "interrupt")
  expect_equal(am_mean(precip)$estimate, mean(precip))
})

test_that("a design works after a fork", {
  design <- am_survey(clusters)
  results <- parallel::mclapply(c("api00", "api99"), function(y) am_mean(design, y), mc.cores = 2)
  expect_equal(vcov(results[[2]])[[1]], vcov(survey::svymean(~api99, clusters))[[1]])
})

test_that("every function reaches its command", {
  for (name in grep("^am_", getNamespaceExports("amostra"), value = TRUE)) {
    run <- getExportedValue("amostra", name)
    if ("data" %in% names(formals(run))) {
      expect_error(run(data = "no such file.csv"), "no such file.csv", info = name)
    }
  }
  expect_identical(nrow(am_em_simulate("poisson-exponential", 2, 10, m = 3)), 30L)
})
