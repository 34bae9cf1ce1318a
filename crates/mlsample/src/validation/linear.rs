//! Linear models as learners. Held-out rows get weight 0, so no columns are copied.

use regress::{Predictors, Regression, RidgePath, Solution};
use stat_math::parallel::Job;
use stat_types::{Members, Progress, gather};

use crate::{Dataset, Error, Fold, Learner};

/// Least squares of a [`Dataset`]'s response on a model matrix with the same rows. The dataset's
/// own predictors play no part, and may be empty.
///
/// A column that the training rows cannot estimate, such as a level seen only in the test rows,
/// adds nothing to the prediction. Leave-one-out takes one fit: eᵢ/(1 − hᵢᵢ).
#[derive(Debug, Clone, Copy)]
pub struct LeastSquares<'a> {
    x: &'a Predictors<'a>,
}

/// Ridge regression, as [`LeastSquares`] is least squares. Candidates on the same model matrix
/// share one decomposition per fold.
#[derive(Debug, Clone, Copy)]
pub struct Ridge<'a> {
    x: &'a Predictors<'a>,
    penalty: f64,
}

impl<'a> LeastSquares<'a> {
    /// The regression on these columns.
    pub fn new(x: &'a Predictors<'a>) -> Self {
        Self { x }
    }

    fn solve<T>(
        &self,
        data: &Dataset,
        weights: Option<&[f64]>,
        progress: &Progress,
        read: impl Fn(&Solution) -> T,
    ) -> Result<T, Error> {
        let mut regression = Regression::new(self.x, numbers(data)?).progress(progress.clone());
        if let Some(weights) = weights {
            regression = regression.weights(weights);
        }
        Ok(read(&regression.solve()?))
    }
}

impl Learner for LeastSquares<'_> {
    fn predict_held_out(&self, data: &Dataset, fold: &Fold) -> Result<Vec<f64>, Error> {
        self.solve(data, Some(&training_weights(data, fold)), fold.progress, |solution| {
            gather(solution.linear_predictor(), fold.test)
        })
    }

    fn leave_one_out(
        candidates: &[Self],
        data: &Dataset,
        progress: &Progress,
    ) -> Result<Option<Vec<Vec<f64>>>, Error> {
        let each = |model: &Self| {
            model.solve(data, data.weights(), progress, |solution| {
                less_errors(data, solution.leave_one_out())
            })
        };
        candidates.iter().map(each).collect::<Result<_, _>>().map(Some)
    }

    fn leave_clusters_out(
        candidates: &[Self],
        data: &Dataset,
        clusters: &Members,
        progress: &Progress,
    ) -> Result<Option<Vec<Vec<f64>>>, Error> {
        let each = |model: &Self| {
            model
                .solve(data, data.weights(), progress, |own| without_own(own, clusters, progress))?
        };
        candidates.iter().map(each).collect()
    }
}

impl<'a> Ridge<'a> {
    /// The regression on these columns with penalty λ.
    pub fn new(x: &'a Predictors<'a>, penalty: f64) -> Self {
        Self { x, penalty }
    }

    /// `count` candidates, from one that hardly shrinks to one that leaves almost nothing.
    ///
    /// # Errors
    /// If the regression cannot be fitted.
    pub fn grid(x: &'a Predictors<'a>, data: &Dataset, count: usize) -> Result<Vec<Self>, Error> {
        let penalties = path(x, data, data.weights(), Progress::NONE)?.penalties(count);
        Ok(penalties.into_iter().map(|penalty| Self { x, penalty }).collect())
    }

    /// The penalty λ.
    pub fn penalty(&self) -> f64 {
        self.penalty
    }

    /// Reads the predictions of each run of candidates that share a model matrix.
    fn on_paths(
        candidates: &[Self],
        data: &Dataset,
        weights: Option<&[f64]>,
        progress: &Progress,
        read: impl Fn(&RidgePath, &[Self]) -> Result<Vec<Vec<f64>>, regress::Error>,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let mut all = Vec::new();
        for alike in candidates.chunk_by(|a, b| std::ptr::eq(a.x, b.x)) {
            all.extend(read(&path(alike[0].x, data, weights, progress)?, alike)?);
        }
        Ok(all)
    }
}

impl Learner for Ridge<'_> {
    fn predict_held_out(&self, data: &Dataset, fold: &Fold) -> Result<Vec<f64>, Error> {
        Ok(Self::predict_each(&[*self], data, fold)?.concat())
    }

    fn predict_each(
        candidates: &[Self],
        data: &Dataset,
        fold: &Fold,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let weights = training_weights(data, fold);
        Self::on_paths(candidates, data, Some(&weights), fold.progress, |path, alike| {
            let x = alike[0].x.select(fold.test);
            let predict = |ridge: &Self| {
                fold.progress.check()?;
                path.at(ridge.penalty)?.equation().predict(&x)
            };
            alike.iter().map(predict).collect()
        })
    }

    fn leave_one_out(
        candidates: &[Self],
        data: &Dataset,
        progress: &Progress,
    ) -> Result<Option<Vec<Vec<f64>>>, Error> {
        let read = |path: &RidgePath, alike: &[Self]| {
            let predict = |ridge: &Self| {
                progress.check()?;
                Ok(less_errors(data, path.leave_one_out(ridge.penalty)?))
            };
            alike.iter().map(predict).collect()
        };
        Self::on_paths(candidates, data, data.weights(), progress, read).map(Some)
    }

    fn leave_clusters_out(
        candidates: &[Self],
        data: &Dataset,
        clusters: &Members,
        progress: &Progress,
    ) -> Result<Option<Vec<Vec<f64>>>, Error> {
        let read = |path: &RidgePath, alike: &[Self]| {
            let penalties: Vec<f64> = alike.iter().map(Self::penalty).collect();
            let mut all = path.leave_clusters_out(&penalties, clusters)?;
            for errors in &mut all {
                errors.iter_mut().zip(data.response()).for_each(|(error, y)| *error = y - *error);
            }
            Ok(all)
        };
        Self::on_paths(candidates, data, data.weights(), progress, read).map(Some)
    }
}

fn path<'a>(
    x: &'a Predictors<'a>,
    data: &'a Dataset,
    weights: Option<&'a [f64]>,
    progress: &Progress,
) -> Result<RidgePath<'a>, Error> {
    let mut ridge = regress::Ridge::new(x, numbers(data)?).progress(progress.clone());
    if let Some(weights) = weights {
        ridge = ridge.weights(weights);
    }
    Ok(ridge.path()?)
}

fn numbers<'a>(data: &'a Dataset) -> Result<&'a [f64], Error> {
    match data.classes() {
        None => Ok(data.response()),
        Some(_) => Err(Error::ResponseKind { what: "a linear model", needs: "numbers" }),
    }
}

/// Each row's prediction by the fit without its own unit; NaN where that must be fitted again.
pub(super) fn without_own(
    solution: &Solution,
    units: &Members,
    progress: &Progress,
) -> Result<Option<Vec<f64>>, Error> {
    let Some(deletions) = solution.deletions(progress)? else { return Ok(None) };
    let predict = |unit: usize| {
        let (rows, fit) = (units.of(unit), deletions.without(units.of(unit)));
        let mean = |&row: &u32| fit.as_ref().map_or(f64::NAN, |fit| fit.predict(row as usize));
        rows.iter().map(mean).collect::<Vec<f64>>()
    };
    let by_unit = Job::new(progress, units.rows().len()).map(units.count(), predict)?;
    let mut means = vec![0.0; units.rows().len()];
    for (&row, mean) in units.rows().iter().zip(by_unit.into_iter().flatten()) {
        means[row as usize] = mean;
    }
    Ok(Some(means))
}

pub(super) fn training_weights(data: &Dataset, fold: &Fold) -> Vec<f64> {
    let mut weights = vec![0.0; data.rows()];
    fold.train.iter().for_each(|&row| weights[row as usize] = data.fit_weight(row as usize));
    weights
}

fn less_errors(data: &Dataset, errors: Vec<Option<f64>>) -> Vec<f64> {
    data.response().iter().zip(errors).map(|(y, error)| y - error.unwrap_or(f64::NAN)).collect()
}
