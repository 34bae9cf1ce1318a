% `cargo xtask generate` writes this file from the library's settings.
\name{am_save}
\alias{am_save}
\title{Save a result as data, or as a table for readers}
\description{Save a result as data, or as a table for readers.}
\usage{
am_save(
  x, path, title = NULL, locale = "en", percent = FALSE, wide = NULL, digits = NULL,
  codes = FALSE, x_label = NULL, y_label = NULL, x_limits = NULL, y_limits = NULL,
  x_scale = NULL, y_scale = NULL, sort = FALSE, bars = FALSE, plot_size = NULL
)
}
\arguments{
\item{x}{A data frame of class \code{\link{am_result}}.}
\item{path}{A name that ends in .csv, .tsv, .json, .parquet, .xlsx, .md, .html or .tex.}
\item{title}{The title of the table and the plot.}
\item{locale}{The language of headings, and the marks in numbers. Choose from \verb{"en"}, \verb{"pt-BR"}.}
\item{percent}{Show estimates as percentages.}
\item{wide}{Give each value of these keys a column of estimates, with their standard errors.}
\item{digits}{Decimals of the estimates that a table shows.}
\item{codes}{Show the codes beside their labels.}
\item{x_label}{The name of a plot's horizontal axis.}
\item{y_label}{The name of its vertical axis.}
\item{x_limits}{The ends of its horizontal axis; -inf or inf reaches the data. Two numbers.}
\item{y_limits}{The ends of its vertical axis. Two numbers.}
\item{x_scale}{The scale of its horizontal axis. Choose from \verb{"linear"}, \verb{"log"}, \verb{"percent"}.}
\item{y_scale}{The scale of its vertical axis. Choose from \verb{"linear"}, \verb{"log"}, \verb{"percent"}.}
\item{sort}{Put a plot's categories in order of their estimates, the largest first.}
\item{bars}{Draw the estimates of categories as bars.}
\item{plot_size}{The size of the plot, in centimetres. Two numbers.}
}
\value{\code{x}, invisibly.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
