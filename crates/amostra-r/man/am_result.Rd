\name{am_result}
\alias{am_result}
\alias{print.am_result}
\alias{summary.am_result}
\alias{coef.am_result}
\alias{vcov.am_result}
\alias{confint.am_result}
\alias{predict.am_result}
\alias{plot.am_result}
\title{Results}
\description{
A result is a data frame, in which each row starts with its keys. What cannot be estimated is
\code{NA}, and the row's \code{note} says why. It also answers \pkg{broom}'s \code{tidy} and
\code{glance}, and \code{\link{am_save}} writes it to a file.
}
\usage{
\method{print}{am_result}(x, n = 60, ...)
\method{summary}{am_result}(object, ...)
\method{coef}{am_result}(object, ...)
\method{vcov}{am_result}(object, ...)
\method{confint}{am_result}(object, parm, level = NULL, ...)
\method{predict}{am_result}(object, newdata, ...)
\method{plot}{am_result}(x, file = NULL, ...)
}
\arguments{
\item{x, object}{A result.}
\item{n}{The most rows to show.}
\item{parm}{The rows, by position or by the names that \code{coef} gives.}
\item{level}{It must be the result's own, since an adjusted interval cannot be rescaled.}
\item{newdata}{Anything that \code{\link{am_read}} takes.}
\item{file}{A name that ends in .svg, .png or .pdf; by default, the plot goes to R's device.}
\item{...}{For \code{print} and \code{plot}, the style, as in \code{\link{am_save}}. For \code{predict},
  arguments of \code{\link{am_predict}}.}
}
\details{
\code{plot} runs the analysis again with the same seed. A result whose rows were changed prints as a
plain data frame.

\code{saveRDS} keeps the rows, the model and the summary, and for up to 1,000 rows the covariance. It
keeps neither the data nor the figure.
}
\value{
\code{summary} gives a list of the \code{heading}, the \code{figures} on the whole analysis, the
\code{notes} and the \code{record} of how it was made. The others give what they do for \code{lm}, but
\code{predict} gives a result.
}
\examples{
fit <- am_lm(mtcars, mpg ~ wt + hp)
confint(fit)
predict(fit, mtcars[1:3, ])
summary(fit)$figures$r_squared
plot(am_density(faithful, ~waiting), x_label = "Minutes")
}
