\name{am_data}
\alias{am_data}
\alias{subset.am_data}
\alias{update.am_data}
\alias{as.data.frame.am_data}
\title{Tables and designs}
\description{
\code{\link{am_read}} gives a table, and \code{\link{am_survey}} a table with its design. Both read a
column only when it is needed, and then keep it. \code{colnames} and \code{summary} list the columns. \code{saveRDS}
writes their data frame, or the paths of their files.
}
\usage{
\method{subset}{am_data}(x, subset, ...)
\method{update}{am_data}(object, ...)
\method{as.data.frame}{am_data}(x, ...)
}
\arguments{
\item{x, object}{A table or a design.}
\item{subset}{A condition. In a design it picks a domain, and the design stays whole. Later R code sees
only its rows.}
\item{...}{For \code{update}, new columns as \code{name = code}.}
}
\value{A table or a design, which shares the first one's columns; or all of its rows as a data frame.}
\section{The designs of survey, srvyr and PNADcIBGE}{
\code{am_survey} takes their stages, strata, population counts, subsets and replicates; one
\code{postStratify}; one \code{rake}, with the standard errors of raking by \code{calibrate}; one linear or raking \code{calibrate}, with any bounds; and the options
\code{survey.lonely.psu} and \code{survey.ultimate.cluster}. Their parts become columns whose names
begin with a dot.

It refuses by name what it would only approximate: two phases, several frames, databases, \code{pps},
and strata within clusters; and, unless the design has replicates, successive calibrations,
trimming after calibration, and other kinds of \code{calibrate}.
}
\examples{
states <- data.frame(state.x77, region = state.region)
design <- am_survey(states, strata = ~region)
design <- update(design, density = Population / Area)
am_mean(subset(design, Frost > 50), ~density)
}
