% `cargo xtask generate` writes this file from the library's settings.
\name{am_read}
\alias{am_read}
\title{Open a table for many calls, each of which reads only the columns that it names}
\description{Open a table for many calls, each of which reads only the columns that it names.}
\usage{
am_read(
  data, derive = NULL, where = NULL, join = NULL, on = NULL, levels = NULL,
  pnadc = FALSE, layout = NULL, catalog = NULL, na = NULL, text = NULL, decimal = NULL,
  separator = NULL, encoding = NULL, header_line = NULL, skip_after_header = 0,
  sheet = NULL, member = NULL, docs = NULL, dictionary = NULL, deflator = NULL,
  prices_of = NULL, pool_visits = FALSE
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
\item{pnadc}{Use IBGE's own design for these PNAD Contínua files.}
\item{layout}{SAS input program that describes fixed-width files.}
\item{catalog}{SAS catalogue with the value labels; by default, the one beside the data set.}
\item{na}{More spellings of a missing value, besides an empty cell and NA.}
\item{text}{Read these columns as text, so that codes such as 1.10 stay as they are written. A formula such as \verb{~x}, or text.}
\item{decimal}{Decimal mark of text files; by default it is detected. Choose from \verb{"point"}, \verb{"comma"}.}
\item{separator}{Separator of text files: one character, or \verb{tab}; by default it is detected.}
\item{encoding}{Encoding of the text in a file, such as utf-8 or latin1; by default it is detected.}
\item{header_line}{Line of the header, from 1; by default it is detected.}
\item{skip_after_header}{Rows under the header that are no data, such as the texts of the questions.}
\item{sheet}{Sheet of an Excel workbook.}
\item{member}{Table to read from a zip or a SAS transport file that holds several.}
\item{docs}{Folder or zip with IBGE's layouts, dictionaries and deflators.}
\item{dictionary}{IBGE's dictionary; its labels are shown, and accepted in place of codes.}
\item{deflator}{IBGE's deflators; adds their factors as columns, such as Habitual and Efetivo.}
\item{prices_of}{Make the deflators give the prices of this quarter, such as 2020Q2.}
\item{pool_visits}{Let \verb{over (partition by …)} gather rows of different quarters.}
}
\value{A table of class \code{\link{am_data}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
