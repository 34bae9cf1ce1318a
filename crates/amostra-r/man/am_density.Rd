% `cargo xtask generate` writes this file from the library's settings.
\name{am_density}
\alias{am_density}
\title{Estimate the density of a column with a kernel}
\description{Estimate the density of a column with a kernel.}
\usage{
am_density(
  data, x, ..., bandwidth = "auto", kernel = "gaussian", points = NULL, at = NULL,
  weights = NULL, bounds = NULL, r_compatible = FALSE, by = NULL, totals = FALSE,
  derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{x}{The numeric column. A formula such as \verb{~x}, or text.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{bandwidth}{The kernel's standard deviation, or auto, nrd0, nrd, sj, sj-dpi, ucv or bcv; several are compared.}
\item{kernel}{gaussian, epanechnikov, rectangular, triangular, biweight or cosine; several are compared.}
\item{points}{Exactly this many evenly spaced points; by default 512, or more if the bandwidth is narrow.}
\item{at}{Estimate at these values only.}
\item{weights}{Column of weights. A formula such as \verb{~x}, or text.}
\item{bounds}{Limits that the variable cannot pass, such as 0,inf. Two numbers.}
\item{r_compatible}{Use R's version of the bandwidth rule.}
\item{by}{One result for each combination of these columns. A formula such as \verb{~x}, or text.}
\item{totals}{Add the rows over all values of each of those columns, under the key \verb{Total}.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
