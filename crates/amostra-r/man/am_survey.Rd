% `cargo xtask generate` writes this file from the library's settings.
\name{am_survey}
\alias{am_survey}
\title{Describe a survey's design once, for any number of questions}
\description{Describe a survey's design once, for any number of questions.}
\usage{
am_survey(
  data, ..., pnadc = FALSE, selected = FALSE, weights = NULL, strata = NULL,
  cluster = NULL, fpc = NULL, pps = FALSE, lonely = NULL, margin = NULL,
  known_total = NULL, calibration = "raking", bounds = NULL, equal_within = NULL,
  calibrate_within = NULL, responded = NULL, response_classes = NULL,
  replicates = NULL, replicate_type = NULL, fay = NULL, scale = NULL,
  make_replicates = NULL, reps = 500, center = "estimate", df = NULL, plausible = NULL,
  imputations = NULL, derive = NULL, where = NULL, join = NULL, on = NULL,
  levels = NULL, seed = NULL
)
}
\arguments{
\item{data}{A design of \pkg{survey}, \pkg{srvyr} or \pkg{PNADcIBGE} (see \link{am_data}), or anything that \code{\link{am_read}} takes.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{pnadc}{Use IBGE's own design for these PNAD Contínua files.}
\item{selected}{Use the selected resident's weight and replicates, on the people who have them.}
\item{weights}{Sampling weights; by default they follow from \verb{fpc}, or are equal. A formula such as \verb{~x}, or text.}
\item{strata}{Strata; several columns are crossed. A formula such as \verb{~x}, or text.}
\item{cluster}{Cluster ids at each stage, from the primary sampling units (PSUs) down. A formula such as \verb{~x}, or text.}
\item{fpc}{Population counts at each stage, for sampling without replacement. A formula such as \verb{~x}, or text.}
\item{pps}{The PSUs have unequal probabilities, which the first \verb{fpc} column holds.}
\item{lonely}{What to do with a stratum that has one PSU; by default, fail. Choose from \verb{"fail"}, \verb{"adjust"}, \verb{"average"}, \verb{"certainty"}.}
\item{margin}{Known population counts by COL, in a column or a table of level and count; several rake. A named list, or text of the form \verb{COL=TOTALS}.}
\item{known_total}{The known total of a number in the population, which the weights must give. A named list, or text of the form \verb{COL=VALUE}.}
\item{calibration}{How several margins and totals are met. Choose from \verb{"raking"}, \verb{"linear"}.}
\item{bounds}{Least and greatest factor that calibration may apply to a weight. Two numbers.}
\item{equal_within}{Give one weight to the rows that share these columns, such as a household's. A formula such as \verb{~x}, or text.}
\item{calibrate_within}{Calibrate each combination of these columns, such as a period, to its own totals. A formula such as \verb{~x}, or text.}
\item{responded}{Column that is 1 for respondents, who take over the weight of the others. A formula such as \verb{~x}, or text.}
\item{response_classes}{Classes within which respondents stand for non-respondents. A formula such as \verb{~x}, or text.}
\item{replicates}{Columns of replicate weights, by a regular expression for their whole names.}
\item{replicate_type}{How those replicates were made. Choose from \verb{"bootstrap"}, \verb{"brr"}, \verb{"fay"}, \verb{"jk1"}, \verb{"sdr"}.}
\item{fay}{Fay's coefficient.}
\item{scale}{What their sum of squares is multiplied by; by default, that of their type. A list gives each its own.}
\item{make_replicates}{Make replicates from the design, each calibrated again. Choose from \verb{"bootstrap"}, \verb{"jackknife"}.}
\item{reps}{Number of bootstrap replicates to make.}
\item{center}{What the replicates' estimates are compared with. Choose from \verb{"estimate"}, \verb{"mean"}.}
\item{df}{Degrees of freedom of the replicates; by default, their number less one.}
\item{plausible}{A variable whose plausible values are the columns that REGEX matches. A named list, or text of the form \verb{NAME=REGEX}.}
\item{imputations}{Column that numbers the imputed copies of the rows. A formula such as \verb{~x}, or text.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
\item{seed}{Seed of the random draws; without it, R's generator draws one.}
}
\value{A design, checked and calibrated: an \code{\link{am_data}} of class \code{am_survey}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
