# Writes glm.csv: regressions under the designs of estimates.R, which it runs first.
source("estimates.R")
exact <- glm.control(epsilon = 1e-14, maxit = 100)
rows <- NULL
for (name in names(designs)) {
  design <- designs[[name]]
  fits <- list(
    linear = svyglm(api00 ~ meals + stype, design),
    logit = svyglm(awards ~ meals + api99, design, family = quasibinomial, control = exact),
    poisson = svyglm(api_stu ~ stype + offset(log(enroll)), design, family = quasipoisson, control = exact),
    domain = svyglm(api00 ~ meals, subset(design, awards == "Yes"))
  )
  add <- function(model, value, error) {
    rows <<- rbind(rows, data.frame(design = name, model, value = unname(value), error = unname(error)))
  }
  for (model in names(fits)) add(model, coef(fits[[model]]), SE(fits[[model]]))
  test <- regTermTest(fits$linear, ~stype)
  add("test", c(test$Ftest), test$ddf)
}
rows[3:4] <- lapply(rows[3:4], function(column) sprintf("%.10g", column))
write.csv(rows, "glm.csv", row.names = FALSE, quote = FALSE)
