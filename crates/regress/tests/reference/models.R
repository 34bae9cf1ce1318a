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
# The default intervals, from the whole hat matrix.
adjusted <- function(model, units) {
  w <- if (inherits(model, "glm")) weights(model, "working") else if (is.null(weights(model))) rep(1, 200) else weights(model)
  x <- model.matrix(model)
  a <- x %*% solve(crossprod(x, w * x))
  hat <- outer(w, w) * tcrossprod(a, x)
  score <- estfun(model)[, 1] * if (inherits(model, "glm")) summary(model)$dispersion else 1
  total <- function(values) ave(values, units, FUN = sum)
  leverage <- total(rowSums(hat * outer(units, units, "=="))) / total(w)
  gain <- ifelse(leverage < 1 - 1e-8, 1 / sqrt(abs(1 - leverage)), 0)
  parts <- rowsum(a * (score + w * total(score) / total(w) * (gain - 1)), units)
  shares <- prop.table(rowsum(w * a^2, units), 2)
  list(se = sqrt((1 - 1 / nrow(parts)) * colSums(parts^2 / (1 - shares))), df = 1 / colSums(shares^2) - 1)
}
for (name in c("linear", "weighted", "weighted_logit", "poisson")) {
  found <- adjusted(models[[name]], schools$cnum)
  put(paste(name, "adjusted by county"), found$se)
  put(paste(name, "effective df by county"), found$df)
}
found <- adjusted(lm(api00 ~ enroll + ell, schools, weights = api_stu), 1:200)
put("adjusted by row", found$se)
put("effective df by row", found$df)
put("aic", sapply(models[c("linear", "logit", "poisson")], AIC))
put("linear F", unlist(anova(update(models$linear, . ~ . - stype), models$linear)[2, c("F", "Pr(>F)")]))
put("linear prediction", predict(models$linear, schools[1, ], interval = "confidence"))
put("logit prediction", unlist(predict(models$logit, schools[1, ], "response", se.fit = TRUE)[1:2]))
put("logit residuals", residuals(models$logit))
for (lambda in c(0.5, 40)) {
  put(paste("ridge", lambda), coef(MASS::lm.ridge(mpg ~ hp + wt + disp, cars, lambda = lambda)))
}
