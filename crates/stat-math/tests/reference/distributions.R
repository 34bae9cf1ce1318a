# Writes distributions.csv: Rscript distributions.R > distributions.csv
line <- function(name, value, x, a = 0, b = 0) cat(sprintf("%s,%.17g,%.17g,%.17g,%.17g\n", name, x, a, b, value), sep = "")
cat("# function,x,a,b,value from", R.version.string, "\n")
p <- c(1e-12, 0.025, 0.4, 0.975)
line("qnorm", qnorm(p), p)
line("pnorm", pnorm(c(-30, -1, 2)), c(-30, -1, 2))
for (df in c(1, 2.5, 14, 999, 1000, 14514, 1e7, 2e7)) {
  line("qt", qt(p, df), p, df)
  line("pt", pt(c(-20, -1.96, 0.1), df), c(-20, -1.96, 0.1), df)
  line("pf", pf(c(0.9, 5), 3.5, df, lower.tail = FALSE), c(0.9, 5), 3.5, df)
}
for (shape in list(c(0.5, 0.5), c(1, 200), c(30, 1), c(5e4, 5e4), c(3, 1e6)))
  line("qbeta", qbeta(p, shape[1], shape[2]), p, shape[1], shape[2])
for (df in c(1, 7, 500)) line("pchisq", pchisq(df * c(0.8, 2), df, lower.tail = FALSE), df * c(0.8, 2), df)
x <- c(0.01, 1, 7.5, 1e4)
line("digamma", digamma(x), x)
line("trigamma", trigamma(x), x)
