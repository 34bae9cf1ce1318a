% `cargo xtask generate` writes this file from the library's settings.
\name{am_smooth}
\alias{am_smooth}
\title{Fit a smooth curve of one column on another, with standard errors}
\description{Fit a smooth curve of one column on another, with standard errors.}
\usage{
am_smooth(
  data, x, y, ..., degree = NULL, bandwidth = "cv", candidates = NULL,
  kernel = "gaussian", points = NULL, at = NULL, error_curve = FALSE, interval = NULL,
  r_compatible = FALSE, by = NULL, totals = FALSE, level = 0.95, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A design from \code{\link{am_survey}}, or anything that it takes.}
\item{x}{The predictor. A formula such as \verb{~x}, or text.}
\item{y}{The response. A formula such as \verb{~x}, or text.}
\item{...}{Arguments of \code{\link{am_survey}}, if \code{data} is not a design yet.}
\item{degree}{0 for a local mean (Nadaraya–Watson), 1 for a line, as by default, or 2 for a parabola. Choose from \verb{"0"}, \verb{"1"}, \verb{"2"}.}
\item{bandwidth}{The kernel's standard deviation, cv (leave-one-out), or a rule such as nrd0; several are compared.}
\item{candidates}{Let cross-validation choose among these bandwidths only.}
\item{kernel}{gaussian, epanechnikov, rectangular, triangular, biweight or cosine; several are compared.}
\item{points}{Exactly this many evenly spaced points; by default 512, or more if the bandwidth is narrow.}
\item{at}{Estimate at these values only.}
\item{error_curve}{Report the leave-one-out error of each bandwidth tried, in place of the fit.}
\item{interval}{Kind of interval: adjusted for skewness, as by default, or the textbook's. Choose from \verb{"adjusted"}, \verb{"t"}, \verb{"normal"}.}
\item{r_compatible}{Follow R's ksmooth: its scale of bandwidths, its cut-off, and degree 0 by default.}
\item{by}{One result for each combination of these columns. A formula such as \verb{~x}, or text.}
\item{totals}{Add the rows over all values of each of those columns, under the key \verb{Total}.}
\item{level}{Level of the confidence intervals.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
