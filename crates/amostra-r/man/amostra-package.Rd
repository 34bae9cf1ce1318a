\name{amostra-package}
\alias{amostra}
\alias{amostra-package}
\docType{package}
\title{Estimates from samples, with honest uncertainty}
\description{
Every command of amostra is a function whose name begins with \code{am_}. It takes a data frame, a
vector, paths or a design from \code{\link{am_survey}}, and gives an \code{\link{am_result}}.
\code{vignette("from-survey")} sets a \pkg{survey} script beside ours, and
\code{vignette("do-survey")} does so in Portuguese.
}
\section{Columns, models and conditions}{
Columns are named as text, \code{c("a", "b")}, or by a formula, \code{~a + b}. A term that is not a
name, such as \code{I(a > 0)}, is R code. Missing values are left out and counted.

A model is an R formula. Arithmetic, comparisons, \code{log}, \code{factor} and \code{relevel} stay in
the model, so its file needs no R. R computes any other term, and does so again in \code{predict}.

\code{where} is R code, a formula, or SQL as text. Inside your own function pass it as a formula, which
remembers where its variables are. R code sees the rows that an earlier \code{subset} leaves.
}
\section{Draws, errors and long jobs}{
\code{\link{set.seed}} governs the draws. Errors have the class \code{amostra_error}, and
\code{amostra_usage_error} or \code{amostra_data_error}. A job uses every core, or as many as the
environment variable \env{RAYON_NUM_THREADS} says, and Ctrl-C stops it.
}
\examples{
am_lm(mtcars, log(mpg) ~ wt + factor(cyl), where = hp < 300)

set.seed(1)
am_boot(precip, stat = function(x) sd(x) / mean(x), reps = 999)
}
