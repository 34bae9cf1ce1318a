test_that("every plain type comes back as it went in", {
  data <- data.frame(
    number = c(1.5, NA, -Inf), whole = c(1L, NA, -3L), truth = c(TRUE, NA, FALSE),
    text = c("a\u00e7\u00e3o", NA, "NA"), day = as.Date(c("2024-02-29", NA, "1969-12-31")),
    level = factor(c("z", NA, "a"), c("z", "unused", "a"))
  )
  expect_identical(as.data.frame(am_convert(data)), data)
  expect_identical(as.data.frame(am_read(tibble::as_tibble(data))), data)
  expect_identical(am_total(data, by = ~day)$day, sort(data$day, na.last = TRUE))
  nothing <- data.frame(text = NA_character_, level = factor(c(NA, NA)), truth = NA)
  expect_true(all(is.na(am_convert(nothing))))
})

test_that("a factor of decimals stays a factor", {
  data <- data.frame(dose = factor(c(0.5, 1, 2, 0.5, 1, 2)), y = c(1, 9, 4, 3, 7, 2))
  expect_equal(unname(coef(am_lm(data, y ~ dose))), unname(coef(stats::lm(y ~ dose, data))))
})

test_that("integer64 keeps every digit", {
  ids <- bit64::as.integer64(c("9007199254740993", "9007199254740992", NA, "9007199254740993"))
  result <- am_total(data.frame(id = ids), by = ~id)
  expect_identical(as.character(result$id), c("9007199254740992", "9007199254740993", NA))
  expect_identical(result$n, c(1L, 2L, 1L))
})

test_that("a time reads as its own clock shows it", {
  times <- as.POSIXct(c("2024-01-01 23:30:00", "2024-01-02 00:00:10.5"), tz = "Etc/GMT+3")
  expect_identical(am_convert(data.frame(times))$times, c("2024-01-01 23:30:00", "2024-01-02 00:00:10.5"))
})

test_that("one word in three encodings is one group", {
  word <- "S\u00e3o Paulo"
  latin <- iconv(word, "UTF-8", "latin1")
  unmarked <- rawToChar(charToRaw(latin))
  result <- am_total(data.frame(state = c(word, latin, unmarked)), by = ~state)
  expect_identical(as.character(result$state), word)
  expect_identical(result$n, 3L)
})

test_that("haven's labels make categories only where they cover the values", {
  data <- data.frame(y = c(1, 2, 4, 8, 9, 3))
  data$school <- haven::labelled(c(2, 1, 2, 1, 1, 2), c(Primary = 1, Higher = 2))
  data$income <- haven::labelled_spss(c(10, 20, 30, 99, -1, 20), c(Refused = 99),
                                      na_values = 99, na_range = c(-9, -1))
  expect_identical(levels(am_mean(data, ~y, by = ~school)$school), c("Primary", "Higher"))
  expect_equal(am_mean(data, ~income)$estimate, 20)
  expect_identical(as.data.frame(am_read(data))$income, c(10, 20, 30, NA, NA, 20))
  expect_equal(am_mean(data, ~y, where = school == 1)$estimate, 19 / 3)
  fit <- saved_and_read(am_lm(data, y ~ school))
  expect_equal(predict(fit, data)$prediction, ave(data$y, data$school))
})

test_that("R code compares a file's labelled codes by label or by code", {
  path <- tempfile(fileext = ".parquet")
  school <- haven::labelled(c(1, 2, 3, 3), c(Primary = 1, Middle = 2, Higher = 3))
  am_convert(tibble::tibble(school, y = 1:4), out = path)
  count <- function(condition) nrow(am_convert(path, where = condition))
  expect_identical(count(~school == "Higher"), 2L)
  expect_identical(count(~school >= 2), 3L)
  expect_identical(count(~school < "Higher"), 2L)
  expect_identical(count(~school %in% c(1, 3)), 3L)
})

test_that("a data frame is joined, and R code sees its columns", {
  homes <- data.frame(id = c(2, 1), state = c("BA", "SP"))
  people <- data.frame(home = c(1, 1, 2), y = c(1, 3, 8))
  result <- am_mean(people, ~y, join = homes, on = c(home = "id"), where = state == "SP")
  expect_equal(result$estimate, 2)
})

test_that("a column that cannot be analysed does no harm until it is used", {
  data <- tibble::tibble(y = 1:3, nested = list(1, 2, 3), wide = diag(3))
  expect_equal(am_mean(data, ~y, where = lengths(nested) == 1)$estimate, 2)
  expect_error(am_mean(data, ~nested), "`nested` is of class list")
  expect_error(am_mean(data, ~wide), "`wide` is of class matrix")
})

test_that("vectors and matrices need no names", {
  expect_equal(am_jackknife(precip)$std_error, sd(precip) / sqrt(length(precip)))
  expect_equal(am_jackknife(as.matrix(cars), stat = "cor")$estimate, cor(cars)[1, 2])
})

test_that("a design outlives, and does not follow, the numbers that it shares", {
  data <- data.frame(y = as.double(1:5000) + 0)
  design <- am_survey(data)
  expect_equal(am_mean(design, ~y)$estimate, 2500.5)
  data$y[[1]] <- 1e9
  rm(data)
  gc()
  expect_equal(am_mean(design, ~y)$estimate, 2500.5)

  table <- data.table::data.table(w = c(3, 1), y = c(2, 1))
  design <- am_survey(table, weights = ~w)
  data.table::setorderv(table, "y")
  expect_equal(am_total(design, ~y)$estimate, 7)
})

test_that("a file is not replaced by what is made from it", {
  path <- tempfile(fileext = ".csv")
  write.csv(mtcars, path, row.names = FALSE)
  expect_error(am_convert(path, where = cyl == 4, out = path), "is an input")
  joined <- am_read(data.frame(mpg = 33.9), join = path, on = ~mpg)
  expect_error(am_convert(joined, out = path), "is an input")
  expect_error(am_save(am_mean(am_survey(path), ~mpg), path), "is an input")
  expect_equal(am_mean(path, ~mpg, where = cyl == 4)$estimate, mean(mtcars$mpg[mtcars$cyl == 4]))
})
