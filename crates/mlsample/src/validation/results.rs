use std::fmt;

use stat_math::inference::critical_value;
use stat_types::{Estimate, Interval, Level, Seed, Significant, check_length, write_table};

use super::measure::std_error;
use crate::routes::first_largest;
use crate::{Dataset, Error, Measure, Predictions};

/// A model's error on held-out rows, pooled over them.
#[derive(Debug, Clone)]
pub struct Validation {
    pub(super) measure: Measure,
    pub(super) estimate: Estimate,
    pub(super) cases: Option<usize>,
    pub(super) training: Option<f64>,
    pub(super) folds: Vec<FoldScore>,
    pub(super) per_repeat: usize,
    pub(super) held_out: Predictions,
    /// How much each row moves the estimate; NaN if it was never tested.
    pub(super) influence: Vec<f64>,
    pub(super) seed: Seed,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Validation {
        measure: Measure,
        estimate: Estimate,
        cases: Option<usize>,
        training: Option<f64>,
        folds: Vec<FoldScore>,
        per_repeat: usize,
        held_out: Predictions,
        #[serde(with = "stat_types::wire::floats")]
        influence: Vec<f64>,
        seed: Seed,
    },
    |all| all.per_repeat > 0
        && all.folds.len().is_multiple_of(all.per_repeat)
        && all.folds.iter().any(|fold| fold.error.is_some() || all.measure == Measure::Auc)
);

/// The error in one test set.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FoldScore {
    /// The number of rows in it.
    pub rows: usize,
    /// Their measure; `None` if they have no weight or, for the AUC, are of one class.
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

impl Validation {
    /// What was measured.
    pub fn measure(&self) -> Measure {
        self.measure
    }

    /// The error with its uncertainty.
    pub fn estimate(&self) -> Estimate {
        self.estimate
    }

    /// The measure over all tested rows.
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
    pub fn predictions(&self) -> Vec<f64> {
        self.held_out.values()
    }

    /// The same with the probabilities of the classes.
    pub fn held_out(&self) -> &Predictions {
        &self.held_out
    }

    /// The measure on the rows that the model was fitted to, if
    /// [`with_training_error`](crate::CrossValidation::with_training_error) asked for it.
    pub fn training_value(&self) -> Option<f64> {
        self.training
    }

    /// This measure less that of another model on the same rows of `data` and the same folds.
    ///
    /// The two are paired row by row, so what makes a row hard for both adds nothing to the standard
    /// error. Like that of each, it takes the fitted models as given.
    ///
    /// # Errors
    /// If the two have other numbers of rows than `data`.
    pub fn difference(
        &self,
        other: &Self,
        data: &Dataset,
        level: Level,
    ) -> Result<Estimate, Error> {
        check_length("rows", data.rows(), self.influence.len())?;
        check_length("rows", data.rows(), other.influence.len())?;
        let (value, unit) = (self.value() - other.value(), self.value().max(other.value()));
        let influences = self.influence.iter().zip(&other.influence).map(|(a, b)| (a - b) / unit);
        let Some((error, df)) = std_error(data, influences.enumerate()) else {
            return Ok(Estimate::new(value));
        };
        let margin = critical_value(level, df) * error * unit;
        let interval = Interval::new(value - margin, value + margin);
        Ok(Estimate::new(value).with_std_error(error * unit).with_df(df).with_interval(interval))
    }

    /// The seed that gives this result again.
    pub fn seed(&self) -> Seed {
        self.seed
    }
}

impl Tuning {
    pub(super) fn new(candidates: Vec<Validation>) -> Self {
        Self {
            best: first_largest(candidates.iter().map(|own| own.measure.merit(own.value()))),
            candidates,
        }
    }

    /// The result of each candidate, in their order.
    pub fn candidates(&self) -> &[Validation] {
        &self.candidates
    }

    /// The position of the first candidate with the best measure. Having been chosen for it, that
    /// measure flatters somewhat.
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
