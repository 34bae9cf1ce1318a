# Writes values.csv. Run from this directory; made with the version of R named in its first line.
read <- function(name) read.csv(file.path("../../../../fixtures", paste0(name, ".csv")))
rows <- list()
add <- function(data, x, what, value) rows[[length(rows) + 1]] <<- sprintf("%s,%s,%s,%.15g", data, x, what, value)

for (column in list(c("mtcars", "mpg"), c("mtcars", "hp"), c("faithful", "eruptions"), c("faithful", "waiting"),
                    c("mcycle", "accel"), c("apipop", "api00"), c("apipop", "api_stu"))) {
  x <- read(column[1])[[column[2]]]
  put <- function(what, value) add(column[1], column[2], what, value)
  put("nrd0", bw.nrd0(x))
  put("nrd", bw.nrd(x))
  put("sj", bw.SJ(x))
  put("sj-dpi", bw.SJ(x, method = "dpi"))
  put("ucv", suppressWarnings(bw.ucv(x)))
  put("bcv", suppressWarnings(bw.bcv(x)))
  put("sturges", nclass.Sturges(x))
  put("scott", nclass.scott(x))
  put("fd", nclass.FD(x))
}

cars <- read("mtcars")
for (kernel in c("normal", "box")) for (h in c(10, 20, 50)) for (at in c(60, 105, 150, 240))
  add("mtcars", "hp", paste("ksmooth", kernel, h, at), ksmooth(cars$hp, cars$mpg, kernel, h, x.points = at)$y)
for (degree in 0:2) for (at in c(60, 150, 300)) {
  design <- outer(cars$hp - at, 0:degree, "^")
  add("mtcars", "hp", paste("local", degree, at), lm.wfit(design, cars$mpg, dnorm(cars$hp, at, 30))$coefficients[1])
}
line <- lm(mpg ~ hp, cars, weights = carb)
add("mtcars", "hp", c("intercept", "slope"), coef(line))
add("mtcars", "hp", "line mse", weighted.mean(resid(line)^2, cars$carb))
add("mtcars", "cyl", paste("mean", c(4, 6, 8)), tapply(cars$mpg, cars$cyl, mean))
add("mtcars", "cyl", paste("lower", c(4, 6, 8)), tapply(cars$mpg, cars$cyl, function(y) t.test(y)$conf.int[1]))
add("mtcars", "cyl", "mse", mean(resid(lm(mpg ~ factor(cyl), cars))^2))
suppressMessages(library(survey))
add("mtcars", "cyl", "weighted se 8", SE(svymean(~mpg, svydesign(~1, weights = ~carb, data = subset(cars, cyl == 8)))))

writeLines(c(paste0("# ", R.version.string, ", survey ", packageVersion("survey")), unlist(rows)), "values.csv")
