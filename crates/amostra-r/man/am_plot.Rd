% `cargo xtask generate` writes this file from the library's settings.
\name{am_plot}
\alias{am_plot}
\title{Draw the raw data as a scatter plot, or as boxes, dots or bars by category}
\description{Draw the raw data as a scatter plot, or as boxes, dots or bars by category.}
\usage{
am_plot(
  data, x = NULL, y, ..., kind = NULL, colour = NULL, log = NULL, by = NULL,
  derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{x}{The column on the horizontal axis; without it, one box. A formula such as \verb{~x}, or text.}
\item{y}{The column on the vertical axis, or several side by side. Boxes and bars of its categories lie flat. A formula such as \verb{~x}, or text.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{kind}{What to draw; by default a scatter plot of two columns of numbers, bars of categories alone, and otherwise boxes. Choose from \verb{"scatter"}, \verb{"box"}, \verb{"points"}, \verb{"bar"}.}
\item{colour}{Give each category of this column a colour. A formula such as \verb{~x}, or text.}
\item{log}{Make these axes logarithmic. Choose from \verb{"x"}, \verb{"y"}.}
\item{by}{One result for each combination of these columns. A formula such as \verb{~x}, or text.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
