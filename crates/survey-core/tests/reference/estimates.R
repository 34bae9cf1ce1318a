# Writes estimates.csv: every estimator under every design of tests/it/designs.rs.
# Run from this folder. The committed file comes from R 4.5.3 with survey 4.5.
source("designs.R")

rows <- NULL
for (name in names(designs)) {
  design <- designs[[name]]
  add <- function(statistic, value, error) {
    rows <<- rbind(rows, data.frame(design = name, statistic, value = unname(value), error = unname(error)))
  }
  fit <- function(statistic, fit) add(statistic, coef(fit), as.vector(unlist(SE(fit))))
  fit("total", svytotal(~api_stu, design))
  fit("mean", svymean(~api00, design))
  fit("ratio", svyratio(~api00, ~api99, design))
  fit("shares", svymean(~awards, design))
  fit("counts", svytotal(~awards, design))
  fit("poor", svymean(~poor, design))
  fit("gap", svymean(~gap, design))
  fit("with_missing", svymean(~enroll, design, na.rm = TRUE))
  fit("domain_totals", svyby(~api_stu, ~awards, design, svytotal))
  fit("domain_means", svyby(~api00, ~awards, design, svymean))

  # Contrasts as smooth functions of totals, which holds for calibrated designs too.
  design <- update(design, a = (awards == "Yes") * 1, b = (awards == "No") * 1)
  replicated <- inherits(design, "svyrep.design")
  sums <- svytotal(~ a + b + ya + yb, update(design, ya = a * api00, yb = b * api00), return.replicates = replicated)
  fit("difference", svycontrast(sums, quote(ya / a - yb / b)))
  fit("ratio_of_means", svycontrast(sums, quote(ya / a / (yb / b))))

  df <- degf(design)
  if (name == "jackknife_stratified") df <- degf(by_county)
  if (grepl("weights$", name)) df <- 11
  fit("quantiles", svyquantile(~api00, design, c(0.412, 0.503), df = df))
  test <- svychisq(~ awards + stype, design)
  add("rao_scott", test$statistic, test$parameter[1])
}
rows[3:4] <- lapply(rows[3:4], function(column) sprintf("%.12g", column))
write.csv(rows, "estimates.csv", row.names = FALSE, quote = FALSE)
