# Writes models.csv, the values that the tests expect. Run it from this folder.
library(sandwich)
cars <- read.csv("../../../../fixtures/mtcars.csv")
schools <- read.csv("../../../../fixtures/apistrat.csv")
schools$county <- factor(schools$cnum)
schools$met <- schools$sch_wide == "Yes"
exact <- glm.control(epsilon = 1e-15, maxit = 100)
models <- list(
  linear = lm(api00 ~ meals + ell + stype, schools),
  weighted = lm(api00 ~ meals + ell + stype, schools, weights = pw),
  counties = lm(api00 ~ meals + county, schools, weights = pw),
  origin = lm(api00 ~ 0 + meals + stype, schools),
  logit = glm(met ~ meals + ell + stype, binomial, schools, control = exact),
  weighted_logit = glm(met ~ meals + ell + stype, binomial, schools, weights = api_stu, start = rep(0, 5), control = exact),
  poisson = glm(api_stu ~ meals + ell + stype + offset(log(enroll)), poisson, schools, control = exact)
)

cat(sprintf("# %s, sandwich %s, MASS %s\n", R.version.string, packageVersion("sandwich"), packageVersion("MASS")), file = "models.csv")
put <- function(name, values) {
  cat(name, sprintf("%.13g", head(values, 6)), sep = ",", file = "models.csv", append = TRUE)
  cat("\n", file = "models.csv", append = TRUE)
}
errors <- function(covariance) sqrt(diag(covariance))
for (name in names(models)) {
  model <- models[[name]]
  own <- function(what, values) put(paste(name, what), values)
  own("coefficients", coef(model))
  own("classical", errors(vcov(model)))
  own("leverages", hatvalues(model))
  own("deviance", deviance(model))
  # Some counties have one school, which leaves HC2 and HC3 undefined.
  for (type in paste0("HC", if (name == "counties") 0:1 else 0:3)) {
    own(type, errors(vcovHC(model, type = type)))
    # With weights, working ones included, vcovCL's HC2 and HC3 are other estimators than ours.
    if (type < "HC2" || name %in% c("linear", "origin")) {
      own(paste("clustered", type), errors(vcovCL(model, schools$dnum, type = type)))
    }
  }
  if (inherits(model, "glm")) {
    own("null deviance", model$null.deviance)
  } else {
    own("fit", unlist(summary(model)[c("r.squared", "adj.r.squared", "sigma")]))
  }
}
# CR2, and Bell and McCaffrey's degrees of freedom, from the whole hat matrix.
exact_cr2 <- function(name, model, units) {
  w <- if (inherits(model, "glm")) weights(model, "working") else if (is.null(weights(model))) rep(1, 200) else weights(model)
  x <- sqrt(w) * model.matrix(model)
  a <- x %*% solve(crossprod(x))
  rest <- diag(200) - tcrossprod(a, x)
  for (rows in split(1:200, units)) {
    block <- eigen(rest[rows, rows, drop = FALSE], symmetric = TRUE)
    a[rows, ] <- block$vectors %*% (crossprod(block$vectors, a[rows, , drop = FALSE]) / sqrt(block$values))
  }
  df <- function(column) {
    form <- tcrossprod(rowsum(column * rest, units))
    sum(diag(form))^2 / sum(form^2)
  }
  parts <- rowsum(a * residuals(model, "pearson"), units)
  shape_df <- 2 / pmax(0, colSums(parts^4) / colSums(parts^2)^2 - 1 / nrow(parts) - colSums(parts^3)^2 / colSums(parts^2)^3)
  put(paste(name, "CR2"), sqrt(colSums(parts^2)))
  put(paste(name, "effective df"), pmin(apply(a, 2, df), shape_df))
}
for (name in c("linear", "weighted", "weighted_logit", "poisson")) exact_cr2(name, models[[name]], schools$cnum)
exact_cr2("rows", lm(api00 ~ enroll + ell, schools, weights = api_stu), 1:200)
put("aic", sapply(models[c("linear", "logit", "poisson")], AIC))
put("linear F", unlist(anova(update(models$linear, . ~ . - stype), models$linear)[2, c("F", "Pr(>F)")]))
put("linear prediction", predict(models$linear, schools[1, ], interval = "confidence"))
put("logit prediction", unlist(predict(models$logit, schools[1, ], "response", se.fit = TRUE)[1:2]))
put("logit residuals", residuals(models$logit))
for (lambda in c(0.5, 40)) {
  put(paste("ridge", lambda), coef(MASS::lm.ridge(mpg ~ hp + wt + disp, cars, lambda = lambda)))
}
