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
put("aic", sapply(models[c("linear", "logit", "poisson")], AIC))
put("linear F", unlist(anova(update(models$linear, . ~ . - stype), models$linear)[2, c("F", "Pr(>F)")]))
put("linear prediction", predict(models$linear, schools[1, ], interval = "confidence"))
put("logit prediction", unlist(predict(models$logit, schools[1, ], "response", se.fit = TRUE)[1:2]))
put("logit residuals", residuals(models$logit))
for (lambda in c(0.5, 40)) {
  put(paste("ridge", lambda), coef(MASS::lm.ridge(mpg ~ hp + wt + disp, cars, lambda = lambda)))
}
