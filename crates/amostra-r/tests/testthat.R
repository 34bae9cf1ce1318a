library(testthat)
library(amostra)

test_check("amostra")
