# Writes functions.csv: statistics that R's survey lacks, each written from its definition as a
# function of the weights. Replicates evaluate it again; a linearised design takes the total of its
# numerical derivatives. Run from this folder. The committed file comes from R 4.5.3 with survey 4.5.
source("designs.R")

statistics <- function(w, d) {
  average <- function(y, keep = TRUE) { keep <- keep & !is.na(y); sum((w * y)[keep]) / sum(w[keep]) }
  covariance <- function(y, x) average((y - average(y)) * (x - average(x))) * nrow(d) / (nrow(d) - 1)
  y <- d$api_stu; r <- y / average(y); won <- d$awards == "Yes"
  gini <- sum(outer(w, w) * abs(outer(r, r, "-"))) / (2 * sum(w)^2)
  o <- order(y)
  lorenz <- function(p) sum(y[o] * pmin(w[o], pmax(p * sum(w) - cumsum(w[o]) + w[o], 0))) / sum(w * y)

  columns <- function(meals, won) cbind(1, meals, won, meals * won)
  b <- glm.fit(columns(d$meals, won), y > 350, w, family = quasibinomial(), control = list(epsilon = 1e-14))$coefficients
  p <- function(meals, won) plogis(drop(columns(meals, won) %*% b))
  own <- p(d$meals, won)
  local <- function(at) lm.wfit(cbind(1, d$meals - at), d$api00, w * dnorm(d$meals, at, 15))$coefficients[[1]]
  c(
    gap = 1 - average(d$api00, !won) / average(d$api00, won),
    missing = log(sum(w * y)) - sqrt(average(d$enroll)),
    variance = covariance(d$api00, d$api00),
    cv = sqrt(covariance(y, y)) / average(y),
    slope = covariance(d$api00, d$meals) / covariance(d$meals, d$meals),
    correlation = covariance(d$api00, d$meals) / sqrt(covariance(d$meals, d$meals) * covariance(d$api00, d$api00)),
    welfare = average(y) * (1 - gini),
    gini = gini, theil = average(r * log(r)), mld = -average(log(r)),
    `atkinson:0.5` = 1 - average(sqrt(r))^2, `atkinson:1` = 1 - exp(average(log(r))), `atkinson:2` = 1 - 1 / average(1 / r),
    s80s20 = (1 - lorenz(0.8)) / lorenz(0.2), palma = (1 - lorenz(0.9)) / lorenz(0.4), lorenz = lorenz(0.333),
    own_line = average(pmax(1 - d$api00 / (d$api99 + 30), 0)),
    predicted = average(p(d$meals, 1)), difference = average(p(d$meals, 1) - p(d$meals, 0)),
    effect = average(own * (1 - own) * (b[2] + b[4] * won)),
    curve = local(40)
  )
}

rows <- NULL
for (name in names(designs)) {
  design <- designs[[name]]
  d <- design$variables
  if (inherits(design, "svyrep.design")) {
    fit <- withReplicates(design, function(w, data) statistics(w, d))
    value <- coef(fit)
  } else {
    w <- weights(design)
    value <- statistics(w, d)
    moved <- function(i, step) statistics(replace(w, i, w[i] + step), d)
    influence <- t(sapply(seq_along(w), function(i) (moved(i, 1e-3) - moved(i, -1e-3)) / 2e-3))
    fit <- svytotal(influence, design)
  }
  own <- data.frame(design = name, statistic = names(value), value = unname(value), error = as.vector(SE(fit)))
  # Round weights can put a quantile exactly between two rows, where there is no derivative.
  reached <- cumsum(weights(design, "sampling")[order(d$api_stu)]) / sum(weights(design, "sampling"))
  is_kink <- function(...) min(abs(outer(reached, c(...), "-"))) < 1e-6
  rows <- rbind(rows, own[!own$statistic %in% c("s80s20"[is_kink(0.2, 0.8)], "palma"[is_kink(0.4, 0.9)]), ])
}
rows[3:4] <- lapply(rows[3:4], function(column) sprintf("%.9g", column))
write.csv(rows, "functions.csv", row.names = FALSE, quote = FALSE)
