design <- am_survey(clus1, weights = ~pw, cluster = ~dnum, fpc = ~fpc)

test_that("columns are text, formulas or R code", {
  both <- survey::svymean(~api00 + api99, clusters)
  expect_agrees(am_mean(design, ~api00 + api99), both)
  expect_agrees(am_mean(design, c(a = "api00", b = "api99"), na.rm = TRUE), both)
  expect_agrees(am_mean(clus1, ~api00 + api99, weights = ~pw, cluster = ~dnum, fpc = ~fpc), both)
  expect_agrees(
    am_mean(design, ~I(api00 - api99), by = ~cut(meals, c(-1, 50, 100))),
    survey::svyby(~I(api00 - api99), ~cut(meals, c(-1, 50, 100)), clusters, survey::svymean)
  )
})

test_that("a condition is R code, a formula or SQL", {
  least <- 50
  theirs <- survey::svymean(~api00, subset(clusters, meals > 50))
  passed_on <- function(condition = ~meals > least) am_mean(design, ~api00, where = condition)
  expect_agrees(am_mean(design, ~api00, where = meals > least), theirs)
  expect_agrees(am_mean(design, ~api00, where = clus1$meals > 50), theirs)
  expect_agrees(am_mean(design, ~api00, where = "meals > 50"), theirs)
  expect_agrees(am_mean(subset(design, meals > least), ~api00), theirs)
  expect_agrees(passed_on(), theirs)
  expect_agrees(am_mean(design, ~api00, derive = "meals = meals * 2", where = meals > 100), theirs)
  expect_identical(am_total(design, where = avg.ed > 2)$n, sum(clus1$avg.ed > 2, na.rm = TRUE))
  expect_output(print(am_mean(design, ~api00, where = meals > 50)), "api00, where meals > 50")
  expect_error(am_mean(design, ~api00, where = meals), "TRUE or FALSE")
  expect_error(am_mean(design, ~api00, where = c(TRUE, FALSE)), "one for each row")
  expect_named(am_convert(mtcars, where = cyl == 4), names(mtcars))
})

test_that("a wrapper's own default is passed on", {
  by_type <- function(by = ~stype) am_mean(design, ~api00, by = by)
  expect_identical(nrow(by_type()), 3L)
})

test_that("columns are derived by R code or by SQL", {
  theirs <- survey::svymean(~I(api00 - api99), clusters)
  expect_agrees(am_mean(design, ~gain, derive = list(gain = ~api00 - api99)), theirs)
  expect_agrees(am_mean(design, ~gain, derive = c(gain = "api00 - api99")), theirs)
  expect_agrees(am_mean(update(design, half = (api00 - api99) / 2, gain = 2 * half), ~gain), theirs)
  expect_equal(am_total(update(design, one = 1), ~one)$estimate, sum(clus1$pw))
})

test_that("named settings take lists, vectors and tables", {
  theirs <- survey::svymean(~api00, survey::postStratify(clusters, ~stype, by_type))
  margins <- list(by_type, list(stype = c(M = 1018, E = 4421, H = 755)), xtabs(Freq ~ stype, by_type))
  for (margin in margins) {
    expect_agrees(am_mean(am_survey(clusters, margin = margin), ~api00), theirs)
  }
  means <- survey::svyby(~api00, ~stype, clusters, survey::svymean, covmat = TRUE)
  gap <- am_mean(design, ~api00, between = list(stype = c("E", "H")))
  expect_agrees(gap, survey::svycontrast(means, c(1, -1, 0)))
})

test_that("R code is refused where it would see one plausible value", {
  scores <- am_survey(data.frame(pv1 = 1:6, pv2 = 6:1, g = 1:2), plausible = c(score = "pv[12]"))
  expect_equal(am_mean(scores, ~score, where = g == 1)$estimate, 3.5)
  expect_error(am_mean(scores, ~g, where = score > 2), "plausible")
})

test_that("errors name R's arguments, and have a class", {
  expect_error(am_survey(clus1, pps = TRUE), "`pps =` needs `fpc =`", class = "amostra_usage_error")
  expect_error(am_survey(data.frame(w = -1:1), weights = ~w), class = "amostra_data_error")
  expect_error(am_mean(design, ~api01), "api00")
  expect_error(am_mean(design), "`y =` must be given")
  expect_error(am_mean(design, ~api00, ~stype), "name the further arguments")
  expect_error(am_mean(design, ~api00, level = NA), "cannot take NA")
  expect_error(am_mean(design, ~api00, colour = 1), "colour")
  expect_error(am_mean(mean, ~x), "not a table")
  expect_error(am_survey(design, strata = ~stype), "built already")
  expect_error(am_lm(design, api00 ~ meals), "design")
})
