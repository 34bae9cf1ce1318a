% `cargo xtask generate` writes this file from the library's settings.
\name{am_tree}
\alias{am_tree}
\title{Grow a classification or regression tree}
\description{Grow a classification or regression tree.}
\usage{
am_tree(
  data, formula, ..., save = NULL, strata = NULL, cluster = NULL, weights = NULL,
  class_weights = NULL, min_split = NULL, min_leaf = NULL, max_depth = NULL,
  min_gain = NULL, prune = NULL, by = NULL, totals = FALSE, seed = NULL, derive = NULL,
  where = NULL, join = NULL, on = NULL, levels = NULL
)
}
\arguments{
\item{data}{A data frame, a vector, paths of files to stack, or a table from \code{\link{am_read}}.}
\item{formula}{\verb{response ~ predictors}. A response of text, conditions or \verb{factor(…)} is classes.}
\item{...}{More arguments of \code{\link{am_read}}, which say how files are read.}
\item{save}{Save the model for \verb{predict}.}
\item{strata}{Draw folds and bags within the groups of this column. A formula such as \verb{~x}, or text.}
\item{cluster}{Keep the rows of each group of this column together in folds and bags. A formula such as \verb{~x}, or text.}
\item{weights}{Sampling weights, for the fit and for its error. A formula such as \verb{~x}, or text.}
\item{class_weights}{What the classes count for in the fit, but not in its error: all the same in total, or so many times as much. A named list, or text of the form \verb{balanced|CLASS=W,...}.}
\item{min_split}{Fewest rows in a node that is split; by default 10 in a tree, and in a forest 2 for classes and 6 for numbers.}
\item{min_leaf}{Fewest rows in a leaf; by default 5 in a tree and 1 in a forest.}
\item{max_depth}{Most splits from the root to a leaf; by default there is no limit.}
\item{min_gain}{Share of the root's deviance that a single tree's split must gain; by default 0.01, or less where pruning or tuning needs a larger tree.}
\item{prune}{Cut a single tree back: by ten-fold cross-validation, or to so many leaves.}
\item{by}{One result for each combination of these columns. A formula such as \verb{~x}, or text.}
\item{totals}{Add the rows over all values of each of those columns, under the key \verb{Total}.}
\item{seed}{Seed of the random draws; without it, R's generator draws one.}
\item{derive}{Add a column, such as 'adult = age >= 18'. A named list of formulas is R code: \verb{list(adult = ~ age >= 18)}.}
\item{where}{Analyse only the rows that meet a condition: R code, or SQL as text. In a survey they are a domain, and the design stays whole.}
\item{join}{Add this table's columns to each row, by key. A path or a data frame, or a list of them.}
\item{on}{The key's columns, with A=OTHER where the names differ: once, or once for each join. A named list, or text of the form \verb{A,B}.}
\item{levels}{The order of a column's categories; the first is the reference. A named list, or text of the form \verb{COL=A,B,...}.}
}
\value{A data frame of class \code{\link{am_result}}.}
\seealso{\link{amostra}, on how to write columns, models and conditions.}
