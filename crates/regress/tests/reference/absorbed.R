# Writes absorbed.csv. Run from this folder: Rscript absorbed.R
# Made with R 4.5.3, fixest 0.14.2 and sandwich.
library(fixest)
schools <- read.csv("../../../../fixtures/apipop.csv")
# A factor that crosses districts, and weights that vary within them.
schools$band <- schools$ell %/% 5
schools$w <- 1 + schools$snum %% 7
cars <- read.csv("../../../../fixtures/mtcars.csv")

lines <- character()
put <- function(name, values) lines <<- c(lines, paste(c(name, sprintf("%.15g", values)), collapse = ","))
fit <- function(formula, data = schools, ...) feols(formula, data, fixef.tol = 1e-11, notes = FALSE, ...)

models <- list(
  one = fit(api00 ~ meals + api99 | dnum),
  two = fit(api00 ~ meals + api99 | dnum + band, weights = ~w),
  three = fit(api00 ~ meals + api99 | dnum + band + stype),
  nested = fit(api00 ~ meals + api99 | cnum + dnum + stype)
)
errors <- list(classical = "iid", hc1 = "hetero", dnum = ~dnum, cnum = ~cnum, band = ~band,
               `dnum band` = ~ dnum + band, `cnum band snum` = ~ cnum + band + snum)
for (name in names(models)) {
  model <- models[[name]]
  put(paste(name, "estimates"), coef(model))
  put(paste(name, "fit"), c(nobs(model), r2(model, c("r2", "ar2", "wr2"))))
  put(paste(name, "fitted"), head(fitted(model), 5))
  for (kind in names(errors)) put(paste(name, kind), se(model, vcov = errors[[kind]]))
}

put("crossed", se(fit(api00 ~ meals + api99), vcov = ~ dnum + band))
put("crossed logit", se(feglm(I(api00 > 700) ~ meals, schools, "binomial", glm.tol = 1e-12), vcov = ~ cnum + band))
put("repaired", se(fit(mpg ~ wt + hp + qsec, cars), vcov = ~ cyl + gear))

# The adjusted errors are exact for rows under one effect.
put("one hc2", sqrt(diag(sandwich::vcovHC(lm(mpg ~ wt + hp + factor(cyl), cars), "HC2")))[2:3])

doses <- data.frame(dose = 1:5, k = c(4, 11, 19, 28, 35), n = c(40, 41, 39, 40, 40))
grouped <- glm(cbind(k, n - k) ~ dose, binomial, doses, epsilon = 1e-12)
put("trials", c(coef(grouped), sqrt(diag(vcov(grouped))), deviance(grouped), grouped$null.deviance, AIC(grouped)))

new <- data.frame(wt = c(3, 5), hp = c(100, 400))
line <- lm(mpg ~ wt + hp, cars)
put("mean limits", t(predict(line, new, interval = "confidence")))
put("new limits", t(predict(line, new, interval = "prediction")))
logit <- predict(glm(am ~ wt + hp, binomial, cars, epsilon = 1e-14), new, "response", se.fit = TRUE)
put("new logit", rbind(logit$fit, logit$se.fit))
writeLines(lines, "absorbed.csv")
