//! Splits, cross-validation and tuning.

mod folds;
mod linear;
mod measure;
mod results;

pub use folds::{Folds, Scheme, Splitter};
pub use linear::{LeastSquares, Ridge};
pub use measure::Measure;
use results::Scorer;
pub use results::{FoldScore, Tuning, Validation};
use stat_types::{Level, Progress, Seed};

use crate::error::{check_at_least, check_length};
use crate::{Dataset, Error, threads};

/// One division of the rows, as a [`Learner`] gets it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Fold<'a> {
    /// The rows to learn from.
    pub train: &'a [u32],
    /// The rows to predict.
    pub test: &'a [u32],
    /// A seed of this fold's own, the same for every candidate.
    pub seed: Seed,
}

/// A model that can be cross-validated. Only the first method is required.
///
/// ```
/// use mlsample::{CrossValidation, Dataset, Error, Fold, Learner, Predictors, Scheme};
///
/// struct Mean;
///
/// impl Learner for Mean {
///     fn predict_held_out(&self, data: &Dataset, fold: &Fold) -> Result<Vec<f64>, Error> {
///         let sum: f64 = data.select(fold.train).response().iter().sum();
///         Ok(vec![sum / fold.train.len() as f64; fold.test.len()])
///     }
/// }
///
/// let y = vec![1.0, 2.0, 6.0];
/// let data = Dataset::new(Predictors::new(), &y)?;
/// let validation = CrossValidation::new(Scheme::LeaveOneOut).run(&data, &Mean)?;
/// assert_eq!(validation.predictions(), [4.0, 3.5, 1.5]);
/// assert_eq!(validation.value(), 10.5);
/// # Ok::<(), Error>(())
/// ```
pub trait Learner: Sized + Sync {
    /// Learns from the fold's training rows, and predicts each of its test rows: a number, or the
    /// code of a class.
    ///
    /// # Errors
    /// If the model cannot be fitted. [`Error::Learner`] carries an error of your own.
    fn predict_held_out(&self, data: &Dataset, fold: &Fold) -> Result<Vec<f64>, Error>;

    /// The same for several candidates, for models whose fits can share work.
    ///
    /// # Errors
    /// If one cannot be fitted.
    fn predict_each(
        candidates: &[Self],
        data: &Dataset,
        fold: &Fold,
    ) -> Result<Vec<Vec<f64>>, Error> {
        candidates.iter().map(|candidate| candidate.predict_held_out(data, fold)).collect()
    }

    /// Each candidate's prediction of each row from all the others, for models that have a formula
    /// for it. Where the formula gives NaN, the model is fitted again without that row.
    ///
    /// # Errors
    /// If one cannot be fitted.
    fn leave_one_out(
        _candidates: &[Self],
        _data: &Dataset,
    ) -> Result<Option<Vec<Vec<f64>>>, Error> {
        Ok(None)
    }
}

/// Measures how well a model predicts rows that it has not seen.
///
/// Folds follow the [`Dataset`]'s strata and clusters, and the error its weights.
#[derive(Debug, Clone)]
#[must_use]
pub struct CrossValidation {
    scheme: Scheme,
    measure: Option<Measure>,
    level: Level,
    seed: Option<Seed>,
    progress: Progress,
}

impl CrossValidation {
    /// Cross-validation that holds rows out by this scheme.
    pub fn new(scheme: Scheme) -> Self {
        Self {
            scheme,
            measure: None,
            level: Level::default(),
            seed: None,
            progress: Progress::default(),
        }
    }

    /// What to measure, in place of [`Measure::usual`].
    pub fn measure(self, measure: Measure) -> Self {
        Self { measure: Some(measure), ..self }
    }

    /// The confidence level of the error's interval.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Fixes the folds and the seeds that learners get. Without it, a seed is drawn and reported.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: Some(seed.into()), ..self }
    }

    /// Reports each finished fold.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Cross-validates one model.
    ///
    /// # Errors
    /// If the folds cannot be made, the measure does not suit the response, or the model fails.
    pub fn run(&self, data: &Dataset, learner: &impl Learner) -> Result<Validation, Error> {
        Ok(self.tune(data, std::slice::from_ref(learner))?.into_best())
    }

    /// Cross-validates each candidate on the same folds.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if there are no candidates.
    pub fn tune<L: Learner>(&self, data: &Dataset, candidates: &[L]) -> Result<Tuning, Error> {
        check_at_least("the number of candidates", candidates.len(), 1)?;
        let measure = self.measure.unwrap_or_else(|| Measure::usual(data));
        measure.check(data)?;
        let seed = self.seed.unwrap_or_else(Seed::random);
        let folds = Folds::new(&self.scheme, &data.sampling, seed)?;
        let predict = |index: usize| {
            let fold = Fold {
                train: &folds.train(index),
                test: folds.test(index),
                seed: seed.child(index as u64),
            };
            let predictions = L::predict_each(candidates, data, &fold)?;
            check_length(
                "the list of candidates' predictions",
                candidates.len(),
                predictions.len(),
            )?;
            Ok(predictions)
        };
        let mut scorers: Vec<Scorer> =
            candidates.iter().map(|_| Scorer::new(data, measure)).collect();
        let mut score = |index: usize, predictions: Result<Vec<Vec<f64>>, Error>| {
            scorers
                .iter_mut()
                .zip(predictions?)
                .try_for_each(|(scorer, own)| scorer.add(folds.test(index), &own))
        };

        let single_rows = self.scheme == Scheme::LeaveOneOut && data.sampling.clusters.is_none();
        if single_rows && let Some(mut predictions) = L::leave_one_out(candidates, data)? {
            check_length(
                "the list of candidates' predictions",
                candidates.len(),
                predictions.len(),
            )?;
            for (scorer, (candidate, own)) in
                scorers.iter_mut().zip(candidates.iter().zip(&mut predictions))
            {
                check_length("the list of predictions", data.rows(), own.len())?;
                for (row, &by_formula) in own.iter().enumerate() {
                    let (test, seed) = (folds.test(row), seed.child(row as u64));
                    if by_formula.is_nan() {
                        scorer.add(
                            test,
                            &candidate.predict_held_out(
                                data,
                                &Fold { train: &folds.train(row), test, seed },
                            )?,
                        )?;
                    } else {
                        scorer.add(test, &[by_formula])?;
                    }
                }
            }
        } else {
            let task = self.progress.start("cross-validating", folds.count() as u64);
            let (mut outcome, work) = (Ok(()), folds.count() * data.rows() * candidates.len());
            threads::stream(
                folds.count(),
                work,
                || (),
                |(), index| (index, predict(index)),
                |(index, predictions)| {
                    if outcome.is_ok() {
                        outcome = score(index, predictions);
                    }
                    task.advance(1);
                },
            );
            outcome?;
        }
        let finish = |scorer: Scorer| scorer.finish(folds.per_repeat(), self.level, seed);
        Ok(Tuning::new(scorers.into_iter().map(finish).collect::<Result<_, _>>()?))
    }
}
