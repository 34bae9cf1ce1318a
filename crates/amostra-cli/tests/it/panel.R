# The reference values of panel.rs, from survey 4.5. Run it from the workspace's root, after
#   amostra convert fixtures/pnadc/panel.parquet --out panel.csv
#   amostra convert fixtures/pnadc/synthetic_0*.zip --docs fixtures/pnadc --out synthetic.csv
library(survey)
options(digits = 12)

follow <- function(all, id) {
  all$state <- ifelse(is.na(all$VD4002), 1 + all$VD4001, all$VD4002)
  second <- all$Trimestre == 2
  later <- match(id[!second], id[second])
  transform(all[!second, ], to = all$state[second][later], found = !is.na(later))
}
job_loss <- function(people, weights) {
  weighted.mean(people$to == 2, weights * (people$state %in% 1 & people$found), na.rm = TRUE)
}
adjust <- function(people, weights) {
  class <- paste(people$state, people$V2009 >= 18 & people$V2009 < 25)
  weights * people$found * ave(weights, class, FUN = sum) / ave(weights * people$found, class, FUN = sum)
}
rake_again <- function(people, weights) {
  for (round in 1:60) {
    weights <- weights * people$V1029 / ave(weights, people$posest, FUN = sum)
    weights <- weights * people$V1033 / ave(weights, people$posest_sxi, FUN = sum)
  }
  weights
}
# The jackknife, and the linearisation from a numerical derivative for each PSU.
show <- function(label, people, estimate) {
  design <- svydesign(~UPA, strata = ~Estrato, weights = ~V1028, data = people)
  jackknife <- withReplicates(as.svrepdesign(design, mse = TRUE), function(w, data) estimate(w))
  psus <- people[!duplicated(people$UPA), ]
  moved <- function(psu, step) estimate(people$V1028 * (1 + step * (people$UPA == psu)))
  psus$z <- sapply(psus$UPA, function(psu) (moved(psu, 1e-4) - moved(psu, -1e-4)) / 2e-4)
  linearised <- svytotal(~z, svydesign(~1, strata = ~Estrato, weights = rep(1, nrow(psus)), data = psus))
  cat(label, coef(jackknife), "jackknife", SE(jackknife), "linearised", SE(linearised), "\n")
}

panel <- read.csv("panel.csv")
people <- follow(panel, panel$id)
show("those found", people, function(w) job_loss(people, w))
show("in classes", people, function(w) job_loss(people, adjust(people, w)))
due <- subset(people, V1016 < 5)
show("due back, raked", due, function(w) job_loss(due, rake_again(due, adjust(due, w))))

synthetic <- read.csv("synthetic.csv")
people <- follow(synthetic, with(synthetic, paste(UPA, V1008, V1014, V2003)))
design <- svrepdesign(data = people, weights = ~V1028, repweights = "V1028[0-9]+", type = "bootstrap", mse = TRUE)
loss <- svymean(~ I(1 * (to == 2)), subset(design, state == 1 & found))
cat("supplied replicates", coef(loss), SE(loss), "\n")
