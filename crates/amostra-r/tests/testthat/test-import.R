two_stages <- survey::svydesign(~dnum + snum, fpc = ~fpc1 + fpc2, data = clus2)
strata <- survey::svydesign(~1, strata = ~stype, weights = ~pw, fpc = ~fpc, data = strat)

test_that("stages, strata and population counts carry over", {
  expect_reproduced(clusters)
  expect_reproduced(two_stages)
  expect_reproduced(strata)
  expect_reproduced(survey::svydesign(~dnum + snum, weights = ~pw, data = clus2))
  expect_reproduced(survey::svydesign(~1, strata = ~stype, fpc = ~I(1 / pw), data = strat))
  with_options(list(survey.ultimate.cluster = TRUE), expect_reproduced(two_stages))
  expect_agrees(am_mean(clusters, ~api00), survey::svymean(~api00, clusters))
})

test_that("a subset keeps the units that it lost", {
  set.seed(1)
  three <- expand.grid(c = 1:3, b = 1:3, a = 1:4, h = 1:3)
  three <- transform(three, api00 = rnorm(108), api.stu = rexp(108), na = 9, nb = 5, nc = 7)
  three <- survey::svydesign(~a + b + c, strata = ~h, fpc = ~na + nb + nc, data = three, nest = TRUE)
  for (design in list(clusters, two_stages, strata, three)) {
    for (share in c(0.15, 0.5, 0.9)) expect_reproduced(design[runif(nrow(design)) < share, ])
  }
  high <- subset(clusters, stype == "H")
  expect_identical(am_total(high, by = ~awards)$n, as.vector(table(high$variables$awards)))
  expect_agrees(
    am_mean(high, ~api00, where = api99 > mean(api99)),
    survey::svymean(~api00, subset(high, api99 > mean(api99)))
  )
  expect_equal(
    am_mean(high, ~api00)$conf_low,
    am_mean(clusters, ~api00, where = stype == "H")$conf_low
  )
})

test_that("survey's option for lonely PSUs is followed", {
  lonely <- transform(strat, h = replace(as.character(stype), 1:2, c("a", "b")))
  lonely <- survey::svydesign(~1, strata = ~h, weights = ~pw, data = lonely)
  expect_error(am_survey(lonely), "lonely =")
  for (rule in c("adjust", "average", "certainty", "remove")) {
    with_options(list(survey.lonely.psu = rule), {
      expect_reproduced(lonely)
      expect_reproduced(subset(lonely, stype != "M" & api00 > 500))
    })
  }
})

test_that("replicates keep their scales and their centre", {
  set.seed(1)
  pairs <- survey::svydesign(~1, strata = ~I(seq_len(20) %% 10), weights = ~pw, data = strat[1:20, ])
  for (mse in c(TRUE, FALSE)) {
    made <- list(
      survey::as.svrepdesign(clusters, mse = mse),
      survey::as.svrepdesign(strata, mse = mse),
      survey::as.svrepdesign(clusters, type = "bootstrap", mse = mse, compress = FALSE),
      survey::as.svrepdesign(pairs, type = "Fay", fay.rho = 0.3, mse = mse)
    )
    for (design in made) {
      expect_reproduced(design)
      expect_reproduced(subset(design, api00 > 550))
    }
    expect_reproduced(survey::postStratify(made[[1]], ~stype, by_type))
  }
})

test_that("replicates in the data, as PNADcIBGE has them, carry over", {
  set.seed(1)
  data <- cbind(clus1, w = clus1$pw * matrix(rexp(183 * 20), 183))
  design <- function(...) {
    survey::svrepdesign(data = data, weights = ~pw, repweights = "^w[.][0-9]+", ...)
  }
  expect_reproduced(design(type = "bootstrap", mse = TRUE))
  expect_reproduced(design(type = "other", scale = 0.1, rscales = 0:19))
  data$w.1[[1]] <- -3
  expect_reproduced(design(type = "ACS", mse = TRUE))
})

test_that("calibration carries over, before and after a subset", {
  totals <- c(6194, 755, 1018, 3914069)
  calibrated <- function(...) survey::calibrate(clusters, ~stype + api99, totals, ...)
  designs <- list(
    survey::postStratify(clusters, ~stype, by_type),
    survey::postStratify(two_stages, ~stype, by_type),
    survey::postStratify(subset(clusters, api00 > 700), ~stype, by_type),
    calibrated(), calibrated(calfun = "raking"), calibrated(bounds = c(0.6, 1.6)),
    calibrated(calfun = "raking", bounds = c(0.6, 1.6)),
    survey::calibrate(subset(clusters, api00 > 500), ~stype + api99, totals),
    survey::calibrate(clusters, ~stype, totals[1:3], calfun = "raking", aggregate.stage = 1)
  )
  for (design in designs) {
    expect_reproduced(design)
    expect_reproduced(subset(design, meals > 20))
  }
})

test_that("`rake` keeps its estimates, with the errors of the same raking by `calibrate`", {
  for (design in list(clusters, two_stages, subset(strata, meals > 10))) {
    raked <- survey::rake(design, list(~stype, ~sch.wide), list(by_type, by_target))
    reached <- colSums(model.matrix(~stype + sch.wide, raked$variables) * weights(raked))
    calibrated <- survey::calibrate(design, ~stype + sch.wide, reached, calfun = "raking", epsilon = 1e-12)
    expect_message(ours <- am_mean(subset(raked, ell > 5), ~api00), "calibrate")
    expect_equal(ours$estimate, as.vector(coef(survey::svymean(~api00, subset(raked, ell > 5)))))
    expect_agrees(ours, survey::svymean(~api00, subset(calibrated, ell > 5)))
  }
})

test_that("code after a subset sees only its rows", {
  path <- tempfile(fileext = ".csv")
  write.csv(clus1[c("dnum", "pw", "fpc", "api00", "meals", "stype")], path, row.names = FALSE)
  theirs <- subset(clusters, meals > 40)
  subsets <- list(
    subset(am_survey(clusters), meals > 40), am_survey(theirs), subset(am_survey(clusters), "meals > 40"),
    am_survey(path, weights = ~pw, cluster = ~dnum, fpc = ~fpc, where = meals > 40)
  )
  for (ours in subsets) {
    term <- ~as.numeric(api00 > median(api00))
    expect_agrees(am_mean(ours, term), survey::svymean(term, theirs))
    expect_agrees(
      am_total(update(ours, gap = api00 - max(api00)), ~gap, where = meals > mean(meals)),
      survey::svytotal(~gap, subset(update(theirs, gap = api00 - max(api00)), meals > mean(meals)))
    )
    model <- api00 ~ scale(meals) + cut(meals, 2)
    expect_agrees(am_glm(ours, model), survey::svyglm(model, theirs))
  }
  expect_error(am_mean(subsets[[1]], ~I(clus1$api00)), "rows in the subset")
  expect_equal(am_lm(mtcars, mpg ~ scale(wt), where = cyl > 4)$estimate,
               unname(coef(lm(mpg ~ scale(wt), mtcars, cyl > 4))))
})

test_that("a result names the design's own variables, and rows of weight zero are no subset", {
  data <- transform(strat, pw = replace(pw, 1:5, 0))
  design <- survey::svydesign(~dnum, strata = ~stype, weights = ~pw, data = data, nest = TRUE)
  expect_reproduced(design)
  heading <- summary(am_mean(design, ~api00))$heading
  expect_identical(heading[c(1, 3)], c("Mean of api00", "Weights: .pw"))
  expect_match(heading[[2]], "[.]dnum.*[.]stype")
})

test_that("srvyr's designs carry over", {
  design <- srvyr::as_survey_design(strat, strata = stype, weights = pw)
  expect_reproduced(srvyr::filter(design, meals > 50))
  expect_reproduced(srvyr::as_survey_rep(design, type = "JKn"))
  expect_agrees(
    am_mean(srvyr::group_by(design, awards), ~api00), survey::svyby(~api00, ~awards, design, survey::svymean)
  )
})

test_that("what would be approximated is refused by name", {
  refused <- function(design, name) expect_error(am_survey(design), name, class = "amostra_error")
  post <- survey::postStratify(clusters, ~stype, by_type)
  totals <- c(6194, 755, 1018, 3914069)
  trimmed <- survey::trimWeights(two_stages, upper = 100)
  refused(survey::rake(trimmed, list(~stype, ~sch.wide), list(by_type, by_target)), "before `rake`")
  refused(survey::postStratify(post, ~sch.wide, by_target), "one calibration after another")
  refused(survey::trimWeights(post, upper = 40), "trimmed")
  refused(survey::calibrate(clusters, ~api99 - 1, totals[[4]], variance = 1), "variance")
  refused(
    survey::calibrate(clusters, ~stype + api99, totals, calfun = "logit", bounds = c(0.5, 2)),
    "calfun"
  )
  refused(survey::svydesign(~1, fpc = ~I(1 / pw), data = strat, pps = "brewer"), "Brewer")
  refused(survey::twophase(list(~1, ~1), subset = ~I(meals > 50), data = strat), "two-phase")
  within <- transform(clus2, all = 1, fpc2 = 100)
  refused(
    survey::svydesign(~dnum + snum, strata = ~all + stype, fpc = ~fpc1 + fpc2, data = within),
    "strata within clusters"
  )
  expect_error(am_survey(clusters, weights = ~pw), "`weights =` cannot")
})
