cars <- transform(mtcars, gear = factor(gear, c(5, 4, 3)), make = rep(c("a'", "b"), 16))
cars$day <- as.Date("2024-01-01") + 1:32

test_that("a formula means what it does to lm, on new data too", {
  limit <- 3.2
  formulas <- list(
    log(mpg) ~ wt * gear - 1, mpg ~ (wt + hp + qsec)^2, mpg ~ I(-wt^2) + I(1 / (hp - wt)),
    mpg ~ I(make == "a'" & wt > limit), mpg ~ relevel(gear, "3") + as.factor(cyl),
    mpg ~ scale(wt) + cut(hp, c(0, 100, 200, 400)), log1p(mpg) ~ I(cyl %in% c(4, 8)),
    mpg ~ wt + offset(log2(hp)), mpg ~ log(hp, 2), mpg ~ day + I(day > "2024-01-09")
  )
  for (formula in formulas) {
    ours <- am_lm(cars, formula, se = "classical")
    theirs <- lm(formula, cars)
    expect_equal(unname(coef(ours)), unname(coef(theirs)))
    expect_equal(unname(vcov(ours)), unname(vcov(theirs)))
    new <- cars[c(1, 8, 30), -1]
    expect_equal(predict(saved_and_read(ours), new)$prediction, unname(predict(theirs, new)))
  }
})

test_that("a column's name is never read as SQL", {
  expected <- unname(coef(lm(mpg ~ wt + I(wt^2), mtcars)))
  for (name in c("true", "case", "x.1", "net weight", "Sepal.Length")) {
    x <- as.name(name)
    data <- stats::setNames(mtcars[c("mpg", "wt", "hp")], c("y", name, name))
    expect_equal(am_lm(data, eval(bquote(y ~ .(x) + I(.(x)^2))))$estimate, expected)
  }
})

test_that("a saved model has what its terms need, and not the data beside them", {
  fit <- local({
    data <- cbind(mtcars, secret = "confidential")
    limit <- 3
    am_lm(data, mpg ~ pmin(wt, limit))
  })
  expect_length(grepRaw("confidential", serialize(fit, NULL)), 0)
  expected <- unname(fitted(lm(mpg ~ pmin(wt, 3), mtcars)))
  expect_equal(predict(saved_and_read(fit), mtcars)$prediction, expected)
})

test_that("a dot leaves out the response and the filter", {
  ours <- am_lm(mtcars[1:4], log1p(mpg) ~ ., where = hp > 70)
  expect_equal(unname(coef(ours)), unname(coef(lm(log1p(mpg) ~ ., mtcars[1:4], hp > 70))))
  few <- survey::svydesign(~1, weights = ~pw, data = clus1[c("api00", "meals", "pw")])
  expect_named(coef(am_glm(few, api00 ~ . - pw)), c("(Intercept)", "meals"))
})

test_that("a dot leaves out what R made the response from", {
  few <- am_survey(clus1[c("api00", "meals", "pw")], weights = ~pw)
  expect_named(coef(am_glm(update(few, l = log1p(api00)), l ~ .)), c("(Intercept)", "meals"))
  fit <- am_lm(mtcars[c("mpg", "wt")], l ~ ., derive = list(l = ~log1p(mpg), m = ~sqrt(mpg)))
  expect_named(coef(fit), c("(Intercept)", "wt"))
  expect_identical(nrow(predict(fit, data.frame(wt = 3))), 1L)
})

test_that("new rows get R's columns as the fit did, or an error", {
  new <- data.frame(hp = c(250, 300))
  expected <- unname(predict(lm(mpg ~ hp, mtcars), new))
  expect_equal(predict(am_lm(mtcars, mpg ~ z, derive = list(z = ~scale(hp))), new)$prediction, expected)
  centred <- am_lm(mtcars, mpg ~ z, derive = list(z = ~hp - mean(hp)))
  expect_error(predict(centred, new), "depends on the other rows")
  expect_equal(predict(centred, transform(new, z = hp - mean(mtcars$hp)))$prediction, expected)
  expect_error(predict(am_lm(mtcars, mpg ~ I(hp > median(hp))), new), "depends on the other rows")
})

test_that("a term that follows the other rows in only a few is found out", {
  set.seed(1)
  data <- data.frame(x = rnorm(500), y = rnorm(500))
  for (formula in list(y ~ pmin(x, quantile(x, 0.99)), y ~ x + I(x > quantile(x, 0.99)))) {
    expect_error(predict(am_lm(data, formula), data[1, ]), "depends on the other rows")
  }
  filled <- am_lm(data, y ~ ifelse(is.na(x), mean(x, na.rm = TRUE), x))
  expect_error(predict(filled, data.frame(x = c(1, NA, 2))), "depends on the other rows")
  expect_no_error(predict(am_lm(data, y ~ ifelse(x > 0, "up", "down")), data.frame(x = c(1, NA, -2))))
})

test_that("code runs once where no model is kept", {
  calls <- 0
  counted <- function(x) {
    calls <<- calls + 1
    x
  }
  am_mean(mtcars, ~z, derive = list(z = ~counted(mpg)))
  expect_identical(calls, 1)
})

test_that("an effect is refused where R's column cannot move with it", {
  expect_error(am_lm(cars, mpg ~ wt + log1p(wt), effects = ~wt), "cannot follow")
  ours <- am_survey(clusters)
  expect_error(am_glm(update(ours, m2 = meals^2), api00 ~ meals + m2, effects = ~meals), "cannot follow")
  expect_no_error(am_glm(update(ours, meals = meals / 10), api00 ~ meals, effects = ~meals))
  expect_error(predict(am_lm(cars, mpg ~ wt + log1p(wt)), cars, partial = "wt=2,3"), "cannot follow")
  expect_equal(am_lm(cars, mpg ~ wt + log1p(hp), effects = ~wt)$estimate,
               coef(lm(mpg ~ wt + log1p(hp), cars))[["wt"]])
  expect_equal(am_lm(cars, mpg ~ wt, predicted = list(wt = 2:3))$estimate,
               unname(predict(lm(mpg ~ wt, cars), data.frame(wt = 2:3))))
})

test_that("a family is a name or R's own, and a design is followed", {
  expect_equal(unname(coef(am_glm(cars, am ~ wt, binomial))),
               unname(coef(glm(am ~ wt, binomial, cars))), tolerance = 1e-7)
  expect_error(am_glm(cars, am ~ wt, binomial("probit")), "probit")
  expect_agrees(
    am_glm(clusters, awards ~ meals, family = quasibinomial()),
    survey::svyglm(awards ~ meals, clusters, family = quasibinomial(), epsilon = 1e-14)
  )
})

test_that("a forest survives saveRDS twice, and a file", {
  path <- tempfile()
  forest <- am_forest(iris, Species ~ ., trees = 20, save = path)
  expected <- as.data.frame(predict(forest, iris))
  again <- saved_and_read(forest)
  expect_identical(as.data.frame(predict(again, iris)), expected)
  expect_identical(as.data.frame(predict(saved_and_read(again), iris)), expected)
  expect_identical(as.data.frame(am_predict(path, iris)), expected)
  expect_identical(nrow(predict(forest, iris, where = Species == "setosa", keep = ~Species)), 50L)
})
