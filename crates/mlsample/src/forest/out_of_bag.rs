//! A forest's error on the rows that each of its trees did not see.

use std::fmt;

use stat_types::{Estimate, Intervals, Level, Significant, write_table};

use crate::model::width;
use crate::routes::Routes;
use crate::{Dataset, Measure, Predictions};

/// How a forest does on each row when only the trees that never saw it vote.
#[derive(Debug, Clone)]
pub struct OutOfBag {
    predictions: Predictions,
    error: Option<Estimate>,
    cases: Option<usize>,
    never_out: usize,
    confusion: Option<Confusion>,
    by_trees: Vec<(usize, f64)>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    OutOfBag {
        predictions: Predictions,
        error: Option<Estimate>,
        cases: Option<usize>,
        never_out: usize,
        confusion: Option<Confusion>,
        by_trees: Vec<(usize, f64)>,
    },
    |all| all.predictions.values().iter().filter(|value| value.is_nan()).count() == all.never_out
);

/// Rows by observed and predicted class. With weights, each row counts as its weight over the mean.
#[derive(Debug, Clone, PartialEq)]
pub struct Confusion {
    classes: Vec<String>,
    counts: Vec<f64>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Confusion { classes: Vec<String>, counts: Vec<f64> },
    |table| table.classes.len() >= 2
        && table.counts.len() == table.classes.len().pow(2)
        && table.counts.iter().all(|&count| count >= 0.0)
);

/// The out-of-bag votes so far.
pub(super) struct Votes<'a> {
    data: &'a Dataset<'a>,
    totals: Vec<f64>,
    voters: Vec<u32>,
    trees: usize,
    by_trees: Vec<(usize, f64)>,
}

impl<'a> Votes<'a> {
    pub fn new(data: &'a Dataset<'a>) -> Self {
        let totals = vec![0.0; data.rows() * width(data.classes().map(<[_]>::len))];
        Self { data, totals, voters: vec![0; data.rows()], trees: 0, by_trees: Vec::new() }
    }

    pub fn add(&mut self, tree: &Routes, rows: &[u32], leaves: &[u32]) {
        let width = self.totals.len() / self.voters.len();
        for (&row, &leaf) in rows.iter().zip(leaves) {
            tree.add_leaf(leaf, &mut self.totals[row as usize * width..][..width]);
            self.voters[row as usize] += 1;
        }
        self.trees += 1;
    }

    /// Notes the error so far, if the forest has grown by a tenth since the last time.
    pub fn trace(&mut self) {
        if self.by_trees.last().is_none_or(|&(trees, _)| 10 * self.trees >= 11 * trees) {
            let error = self.error(&self.predictions(), Intervals::Normal, Level::default());
            self.by_trees.extend(error.map(|error| (self.trees, error.value())));
        }
    }

    pub fn predictions(&self) -> Predictions {
        let classes = self.data.classes().map(<[_]>::len);
        let mut means = self.totals.clone();
        for (means, &voters) in means.chunks_exact_mut(width(classes)).zip(&self.voters) {
            means.iter_mut().for_each(|mean| *mean /= f64::from(voters));
        }
        Predictions::new(means, classes)
    }

    fn error(
        &self,
        predicted: &Predictions,
        intervals: Intervals,
        level: Level,
    ) -> Option<Estimate> {
        Measure::usual(self.data).assess(self.data, predicted, intervals, level).ok()
    }

    pub fn finish(mut self, intervals: Intervals, level: Level) -> OutOfBag {
        let predictions = self.predictions();
        let predicted = predictions.values();
        let error = self.error(&predictions, intervals, level);
        if self.by_trees.last().is_some_and(|&(trees, _)| trees < self.trees) {
            self.by_trees.extend(error.map(|error| (self.trees, error.value())));
        }
        OutOfBag {
            cases: Measure::usual(self.data).cases(self.data, &predictions),
            predictions,
            error,
            never_out: self.voters.iter().filter(|&&voters| voters == 0).count(),
            confusion: Confusion::new(self.data, &predicted),
            by_trees: self.by_trees,
        }
    }
}

impl OutOfBag {
    /// The error rate or mean squared error; `None` if no row was ever out of bag.
    pub fn error(&self) -> Option<Estimate> {
        self.error
    }

    /// For classes, how many rows are put in a wrong one.
    pub fn cases(&self) -> Option<usize> {
        self.cases
    }

    /// The prediction of each training row.
    pub fn predictions(&self) -> &Predictions {
        &self.predictions
    }

    /// How many rows were in every bag, and so are left out of the error.
    pub fn never_out(&self) -> usize {
        self.never_out
    }

    /// The confusion matrix, for classes.
    pub fn confusion(&self) -> Option<&Confusion> {
        self.confusion.as_ref()
    }

    /// The error of the first so many trees, if [`trace`](crate::RandomForest::trace) asked for it.
    pub fn by_trees(&self) -> &[(usize, f64)] {
        &self.by_trees
    }
}

impl Confusion {
    /// Tabulates predicted class codes against the classes of `data`, skipping NaN.
    /// `None` if its response is numbers.
    pub fn new(data: &Dataset, predicted: &[f64]) -> Option<Self> {
        let classes = data.classes()?.to_vec();
        let scale = data.rows() as f64 / data.sampling.total_weight().ok()?;
        let mut counts = vec![0.0; classes.len().pow(2)];
        for (row, (&observed, &predicted)) in data.response().iter().zip(predicted).enumerate() {
            if (0.0..classes.len() as f64).contains(&predicted) {
                counts[observed as usize * classes.len() + predicted as usize] +=
                    scale * data.sampling.weight(row);
            }
        }
        Some(Self { classes, counts })
    }

    /// The names of the classes.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// For each observed class, how often each class was predicted.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.counts.chunks_exact(self.classes.len())
    }

    /// For each observed class, the share of it that was predicted wrongly.
    pub fn class_errors(&self) -> impl Iterator<Item = Option<f64>> {
        self.rows().enumerate().map(|(class, row)| {
            let total: f64 = row.iter().sum();
            (total > 0.0).then(|| (total - row[class]) / total)
        })
    }
}

impl fmt::Display for Confusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header: Vec<&str> =
            ["observed"].into_iter().chain(self.classes.iter().map(String::as_str)).collect();
        let rows = self.classes.iter().zip(self.rows()).map(|(class, counts)| {
            [class.clone()]
                .into_iter()
                .chain(counts.iter().map(|&count| Significant(count, 4).to_string()))
                .collect()
        });
        write_table(f, &header, rows)
    }
}
