use std::fmt;

use stat_types::{
    Estimate, Interval, Intervals, Level, Seed, Significant, check_length, write_table,
};

use crate::routes::first_largest;
use crate::{Dataset, Error, Measure};

/// A model's error on held-out rows, pooled over them.
#[derive(Debug, Clone)]
pub struct Validation {
    measure: Measure,
    estimate: Estimate,
    cases: Option<usize>,
    folds: Vec<FoldScore>,
    per_repeat: usize,
    predictions: Vec<f64>,
    seed: Seed,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Validation {
        measure: Measure,
        estimate: Estimate,
        cases: Option<usize>,
        folds: Vec<FoldScore>,
        per_repeat: usize,
        #[serde(with = "stat_types::wire::floats")]
        predictions: Vec<f64>,
        seed: Seed,
    },
    |all| all.per_repeat > 0
        && all.folds.len().is_multiple_of(all.per_repeat)
        && all.folds.iter().any(|fold| fold.error.is_some())
);

/// The error in one test set.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FoldScore {
    /// The number of rows in it.
    pub rows: usize,
    /// Their mean loss; `None` if they have no weight.
    pub error: Option<f64>,
}

/// The errors of several candidates on the same folds.
#[derive(Debug, Clone)]
pub struct Tuning {
    candidates: Vec<Validation>,
    best: usize,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Tuning { candidates: Vec<Validation>, best: usize },
    |tuning| tuning.best < tuning.candidates.len()
);

/// Gathers one candidate's predictions, fold after fold.
pub(super) struct Scorer<'a> {
    data: &'a Dataset<'a>,
    measure: Measure,
    /// Each row's losses, summed over the repeats.
    losses: Vec<f64>,
    predictions: Vec<f64>,
    folds: Vec<FoldScore>,
}

impl<'a> Scorer<'a> {
    pub fn new(data: &'a Dataset<'a>, measure: Measure) -> Self {
        let untested = vec![f64::NAN; data.rows()];
        Self { data, measure, losses: untested.clone(), predictions: untested, folds: Vec::new() }
    }

    pub fn add(&mut self, rows: &[u32], predictions: &[f64]) -> Result<(), Error> {
        check_length("predictions", rows.len(), predictions.len())?;
        let (mut weight, mut total) = (0.0, 0.0);
        for (row, &predicted) in rows.iter().map(|&row| row as usize).zip(predictions) {
            let loss = self.measure.loss(self.data.response()[row], predicted);
            if !loss.is_finite() {
                return Err(Error::Unpredictable { row });
            }
            if self.predictions[row].is_nan() {
                (self.predictions[row], self.losses[row]) = (predicted, 0.0);
            }
            self.losses[row] += loss;
            weight += self.data.sampling.weight(row);
            total += self.data.sampling.weight(row) * loss;
        }
        self.folds
            .push(FoldScore { rows: rows.len(), error: (weight > 0.0).then(|| total / weight) });
        Ok(())
    }

    pub fn finish(
        self,
        per_repeat: usize,
        intervals: Intervals,
        level: Level,
        seed: Seed,
    ) -> Result<Validation, Error> {
        let Self { data, measure, mut losses, predictions, folds } = self;
        // Repeats test the same rows again, so they are averaged and do not count as more data.
        let repeats = (folds.len() / per_repeat) as f64;
        losses.iter_mut().for_each(|loss| *loss /= repeats);
        Ok(Validation {
            measure,
            estimate: measure.mean(data, &losses, intervals, level)?,
            cases: measure.cases(data, &predictions),
            folds,
            per_repeat,
            predictions,
            seed,
        })
    }
}

impl Validation {
    /// What was measured.
    pub fn measure(&self) -> Measure {
        self.measure
    }

    /// The error with its uncertainty.
    pub fn estimate(&self) -> Estimate {
        self.estimate
    }

    /// The weighted mean loss over all tested rows.
    pub fn value(&self) -> f64 {
        self.estimate.value()
    }

    /// Its standard error; see [`Measure`].
    pub fn std_error(&self) -> Option<f64> {
        self.estimate.std_error()
    }

    /// Its confidence interval.
    pub fn interval(&self) -> Option<Interval> {
        self.estimate.interval()
    }

    /// For an error rate, how many rows were put in a wrong class when first held out.
    pub fn cases(&self) -> Option<usize> {
        self.cases
    }

    /// The error in each test set, repeat after repeat.
    pub fn folds(&self) -> &[FoldScore] {
        &self.folds
    }

    /// The number of test sets in each repeat.
    pub fn folds_per_repeat(&self) -> usize {
        self.per_repeat
    }

    /// The plain mean of the folds' errors, as `caret` and scikit-learn report.
    pub fn fold_mean(&self) -> f64 {
        stat_math::vector::mean(
            &self.folds.iter().filter_map(|fold| fold.error).collect::<Vec<_>>(),
        )
    }

    /// Each row's prediction when it was first held out; NaN if it never was.
    pub fn predictions(&self) -> &[f64] {
        &self.predictions
    }

    /// The seed that gives this result again.
    pub fn seed(&self) -> Seed {
        self.seed
    }
}

impl Tuning {
    pub(super) fn new(candidates: Vec<Validation>) -> Self {
        Self {
            best: first_largest(candidates.iter().map(|candidate| -candidate.value())),
            candidates,
        }
    }

    /// The result of each candidate, in their order.
    pub fn candidates(&self) -> &[Validation] {
        &self.candidates
    }

    /// The position of the first candidate with the least error. Having been chosen for it, that
    /// error is somewhat too low.
    pub fn best(&self) -> usize {
        self.best
    }

    /// The result of that candidate.
    pub fn into_best(mut self) -> Validation {
        self.candidates.swap_remove(self.best)
    }
}

fn shown(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| Significant(value, 6).to_string())
}

impl fmt::Display for Validation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.folds.iter().zip(1..).map(|(fold, number)| {
            vec![number.to_string(), fold.rows.to_string(), shown(fold.error)]
        });
        write_table(f, &["fold", "n", "error"], rows)?;
        write!(f, "pooled error {}", self.estimate)
    }
}

impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.candidates.iter().enumerate().map(|(index, candidate)| {
            let name = format!("{}{}", index + 1, if index == self.best { " (best)" } else { "" });
            vec![name, shown(Some(candidate.value())), shown(candidate.std_error())]
        });
        write_table(f, &["candidate", "error", "std_error"], rows)
    }
}
