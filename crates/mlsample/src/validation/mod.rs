//! Splits, cross-validation and tuning.

mod folds;
mod generalised;
mod linear;
mod measure;
mod ranking;
mod results;
mod scorer;

pub use folds::{Folds, Scheme, Splitter};
pub use generalised::Generalised;
pub use linear::{LeastSquares, Ridge};
pub use measure::Measure;
pub use ranking::CalibrationBin;
pub use results::{FoldScore, Tuning, Validation};
use scorer::Scorer;
use stat_math::parallel::Job;
use stat_types::{Intervals, Level, Progress, Seed, check_length};

use crate::error::{check_at_least, check_within};
use crate::{Dataset, Error, Predictions};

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
    /// Says when to stop; a learner that takes long should [`check`](Progress::check) it.
    pub progress: &'a Progress,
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
        let predict = |candidate: &Self| {
            fold.progress.check()?;
            candidate.predict_held_out(data, fold)
        };
        candidates.iter().map(predict).collect()
    }

    /// The same with the probabilities of the classes, for models that have them. By default, the
    /// predicted class counts as certain.
    ///
    /// # Errors
    /// If one cannot be fitted.
    fn forecast_each(
        candidates: &[Self],
        data: &Dataset,
        fold: &Fold,
    ) -> Result<Vec<Predictions>, Error> {
        let each = Self::predict_each(candidates, data, fold)?;
        Ok(each.into_iter().map(|values| Predictions::certain(values, data)).collect())
    }

    /// Each candidate's prediction of each row from all the others, for models that have a formula
    /// for it. Where the formula gives NaN, the model is fitted again without that row.
    ///
    /// # Errors
    /// If one cannot be fitted.
    fn leave_one_out(
        _candidates: &[Self],
        _data: &Dataset,
        _progress: &Progress,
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
    with_training_error: bool,
    level: Level,
    intervals: Intervals,
    seed: Option<Seed>,
    progress: Progress,
}

impl CrossValidation {
    /// Cross-validation that holds rows out by this scheme.
    pub fn new(scheme: Scheme) -> Self {
        Self {
            scheme,
            measure: None,
            with_training_error: false,
            level: Level::default(),
            intervals: Intervals::default(),
            seed: None,
            progress: Progress::default(),
        }
    }

    /// What to measure, in place of [`Measure::usual`].
    pub fn measure(self, measure: Measure) -> Self {
        Self { measure: Some(measure), ..self }
    }

    /// Also measures each candidate on the rows that it is fitted to: all of them, or for a holdout
    /// the first training set. That takes one more fit.
    pub fn with_training_error(self) -> Self {
        Self { with_training_error: true, ..self }
    }

    /// The confidence level of the error's interval.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// How that interval is made; see [`Measure`].
    pub fn intervals(self, intervals: Intervals) -> Self {
        Self { intervals, ..self }
    }

    /// Fixes the folds and the seeds that learners get. Without it, a seed is drawn and reported.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: Some(seed.into()), ..self }
    }

    /// Reports each finished fold, and lets an observer cancel the folds and their learners.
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
        let measure = self.measure.unwrap_or_else(|| Measure::usual(data));
        Ok(self.tune_by(data, candidates, &[measure])?.swap_remove(0))
    }

    /// [`tune`](Self::tune) by each of several measures, from the same fits.
    ///
    /// # Errors
    /// The same, or if there are no measures, or one is given twice.
    pub fn tune_by<L: Learner>(
        &self,
        data: &Dataset,
        candidates: &[L],
        measures: &[Measure],
    ) -> Result<Vec<Tuning>, Error> {
        check_at_least("the number of candidates", candidates.len(), 1)?;
        check_at_least("the number of measures", measures.len(), 1)?;
        for measure in measures {
            measure.check(data)?;
            let times = measures.iter().filter(|other| *other == measure).count();
            check_within("the number of times that a measure is given", times, 1..=1)?;
        }
        let seed = self.seed.unwrap_or_else(Seed::random);
        let folds = Folds::new(&self.scheme, &data.sampling, seed, &self.progress)?;
        let mut scorers: Vec<Scorer> =
            candidates.iter().map(|_| Scorer::new(data, measures, folds.per_repeat())).collect();
        let run = Run { data, candidates, folds: &folds, seed, progress: &self.progress.silent() };
        let single_rows = self.scheme == Scheme::LeaveOneOut && data.sampling.clusters.is_none();
        if single_rows && let Some(predictions) = L::leave_one_out(candidates, data, run.progress)?
        {
            run.score_formula(&predictions, &mut scorers)?;
        } else {
            run.score_folds(&self.progress, &mut scorers)?;
        }
        let rows = match folds.per_repeat() {
            1 => folds.train(0),
            _ => (0..data.rows() as u32).collect(),
        };
        let mut fitted = Vec::new();
        if self.with_training_error {
            let fold = Fold { train: &rows, test: &rows, seed, progress: run.progress };
            fitted = L::forecast_each(candidates, data, &fold)?;
        }
        let mut by_measure = vec![Vec::new(); measures.len()];
        for (index, scorer) in scorers.into_iter().enumerate() {
            let training = fitted.get(index).map(|own| (&rows[..], own));
            let results = scorer.finish(training, (self.intervals, self.level), seed)?;
            by_measure.iter_mut().zip(results).for_each(|(all, own)| all.push(own));
        }
        Ok(by_measure.into_iter().map(Tuning::new).collect())
    }
}

/// One cross-validation under way.
struct Run<'a, L> {
    data: &'a Dataset<'a>,
    candidates: &'a [L],
    folds: &'a Folds,
    seed: Seed,
    /// What the learners get: it stops them, and reports nothing.
    progress: &'a Progress,
}

impl<L: Learner> Run<'_, L> {
    fn with_fold<T>(&self, index: usize, learn: impl FnOnce(&Fold) -> T) -> T {
        learn(&Fold {
            train: &self.folds.train(index),
            test: self.folds.test(index),
            seed: self.seed.child(index as u64),
            progress: self.progress,
        })
    }

    /// Fits every candidate to every fold, and reports each fold to `progress`.
    fn score_folds(&self, progress: &Progress, scorers: &mut [Scorer]) -> Result<(), Error> {
        let Self { data, candidates, folds, .. } = *self;
        let mut score = |index: usize, predictions: Result<Vec<Predictions>, Error>| {
            let predictions = predictions?;
            check_length("lists of predictions", candidates.len(), predictions.len())?;
            let mut each = scorers.iter_mut().zip(predictions);
            each.try_for_each(|(scorer, own)| scorer.add(folds.test(index), own.means()))
        };
        let mut outcome = Ok(());
        let work = folds.count() * data.rows() * candidates.len();
        Job::new(progress, work).named("cross-validating").stream(
            folds.count(),
            || (),
            |(), index| {
                (index, self.with_fold(index, |fold| L::forecast_each(candidates, data, fold)))
            },
            |(index, predictions)| {
                if outcome.is_ok() {
                    outcome = score(index, predictions);
                }
            },
        )?;
        outcome
    }

    /// Scores the `predictions` of [`Learner::leave_one_out`], and fits again where one is NaN.
    fn score_formula(&self, predictions: &[Vec<f64>], scorers: &mut [Scorer]) -> Result<(), Error> {
        check_length("lists of predictions", self.candidates.len(), predictions.len())?;
        for ((scorer, candidate), own) in scorers.iter_mut().zip(self.candidates).zip(predictions) {
            self.progress.check()?;
            check_length("predictions", self.data.rows(), own.len())?;
            for (row, &by_formula) in own.iter().enumerate() {
                let mut values = vec![by_formula];
                if by_formula.is_nan() {
                    self.progress.check()?;
                    values =
                        self.with_fold(row, |fold| candidate.predict_held_out(self.data, fold))?;
                }
                scorer
                    .add(self.folds.test(row), Predictions::certain(values, self.data).means())?;
            }
        }
        Ok(())
    }
}
