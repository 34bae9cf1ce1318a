//! Splits, cross-validation and tuning.

mod folds;
mod generalised;
mod linear;
mod measure;
mod ranking;
mod results;
mod scorer;

use std::collections::HashMap;

pub use folds::{Folds, Scheme, Splitter};
pub use generalised::Generalised;
pub use linear::{LeastSquares, Ridge};
pub use measure::Measure;
pub use ranking::CalibrationBin;
pub use results::{FoldScore, Tuning, Validation};
use scorer::Scorer;
use stat_math::parallel::Job;
use stat_types::{Intervals, Level, Members, Progress, Seed, check_length, gather};

use crate::error::{check_at_least, check_within};
use crate::{Dataset, Error, Predictions};

/// So many clusters are left out by fitting again, even where there is a formula.
const FEW_CLUSTERS: usize = 100;
/// Rows × fits in leaving one out: ten minutes' work for the quickest model, and days for a forest.
const MAX_REFITTED_ROWS: usize = 50_000_000_000;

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
    /// for it. For two classes it may be the probability of the second. Where the formula gives NaN,
    /// the model is fitted again without that row.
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

    /// [`leave_one_out`](Self::leave_one_out) for rows that leave with their clusters. It is asked
    /// only where the clusters are over a hundred.
    ///
    /// # Errors
    /// If one cannot be fitted.
    fn leave_clusters_out(
        _candidates: &[Self],
        _data: &Dataset,
        _clusters: &Members,
        _progress: &Progress,
    ) -> Result<Option<Vec<Vec<f64>>>, Error> {
        Ok(None)
    }
}

/// A tree or a forest, which has probabilities and fits each candidate on its own.
pub trait Forecaster: Sync {
    fn forecast(&self, data: &Dataset, fold: &Fold) -> Result<Predictions, Error>;
}

impl<T: Forecaster> Learner for T {
    fn predict_held_out(&self, data: &Dataset, fold: &Fold) -> Result<Vec<f64>, Error> {
        Ok(self.forecast(data, fold)?.values())
    }

    fn forecast_each(
        candidates: &[Self],
        data: &Dataset,
        fold: &Fold,
    ) -> Result<Vec<Predictions>, Error> {
        candidates.iter().map(|own| own.forecast(data, fold)).collect()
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
        let by_formula = match &data.sampling.clusters {
            _ if self.scheme != Scheme::LeaveOneOut => None,
            None => L::leave_one_out(candidates, data, run.progress)?,
            Some(clusters) if clusters.count() <= FEW_CLUSTERS => None,
            Some(all) => L::leave_clusters_out(candidates, data, &all.members(), run.progress)?,
        };
        match by_formula {
            Some(predictions) => run.score_formula(&predictions, &self.progress, &mut scorers)?,
            None => {
                let all = Vec::from_iter(0..folds.count());
                run.fit_folds(&all, &self.progress, |fold, predictions| {
                    let mut each = scorers.iter_mut().zip(predictions);
                    each.try_for_each(|(scorer, own)| scorer.add(folds.test(fold), own.means()))
                })?;
            }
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

    /// Fits every candidate to each of these folds, and hands their predictions to `take` in order.
    fn fit_folds(
        &self,
        folds: &[usize],
        progress: &Progress,
        mut take: impl FnMut(usize, Vec<Predictions>) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let Self { data, candidates, .. } = *self;
        let rows = data.rows();
        if folds.len().saturating_mul(rows) > MAX_REFITTED_ROWS {
            return Err(Error::TooManyFits { fits: folds.len(), rows, limit: MAX_REFITTED_ROWS });
        }
        let mut check_and_take = |fold: usize, predictions: Result<Vec<Predictions>, Error>| {
            let predictions = predictions?;
            check_length("lists of predictions", candidates.len(), predictions.len())?;
            take(fold, predictions)
        };
        let mut outcome = Ok(());
        Job::new(progress, folds.len() * rows * candidates.len())
            .named("cross-validating")
            .stream(
                folds.len(),
                || (),
                |(), at| {
                    (
                        folds[at],
                        self.with_fold(folds[at], |own| L::forecast_each(candidates, data, own)),
                    )
                },
                |(fold, predictions)| {
                    if outcome.is_ok() {
                        outcome = check_and_take(fold, predictions);
                    }
                },
            )?;
        outcome
    }

    /// Scores the `predictions` of a formula, and fits again the folds where one is NaN.
    fn score_formula(
        &self,
        predictions: &[Vec<f64>],
        progress: &Progress,
        scorers: &mut [Scorer],
    ) -> Result<(), Error> {
        let Self { data, folds, .. } = *self;
        check_length("lists of predictions", self.candidates.len(), predictions.len())?;
        predictions
            .iter()
            .try_for_each(|own| check_length("predictions", data.rows(), own.len()))?;
        let lacks =
            |own: &[f64], fold| folds.test(fold).iter().any(|&row| own[row as usize].is_nan());
        let lacking = |&fold: &usize| predictions.iter().any(|own| lacks(own, fold));
        let mut refits = HashMap::new();
        self.fit_folds(
            &Vec::from_iter((0..folds.count()).filter(lacking)),
            progress,
            |fold, all| {
                refits.insert(fold, all);
                Ok(())
            },
        )?;
        for (at, (scorer, own)) in scorers.iter_mut().zip(predictions).enumerate() {
            self.progress.check()?;
            for fold in 0..folds.count() {
                let rows = folds.test(fold);
                if lacks(own, fold) {
                    scorer.add(rows, refits[&fold][at].means())?;
                } else {
                    scorer.add(rows, Predictions::certain(gather(own, rows), data).means())?;
                }
            }
        }
        Ok(())
    }
}
