use std::sync::atomic::{AtomicUsize, Ordering};

use regress::{Family, Predictors, Regression};
use stat_types::{Groups, Members, Progress, gather};

use super::linear::{training_weights, without_own};
use crate::{Dataset, Error, Fold, Learner, Predictions};

/// A logistic or Poisson regression, as [`LeastSquares`](crate::LeastSquares) is least squares. A
/// response of two classes is whether a row is in the second.
///
/// A training set may be separated although the whole sample is not, as when a rare level loses its
/// only case. Its responses are then moved a millionth inwards, which keeps the coefficients finite
/// and gives those rows a probability of about that.
#[derive(Debug)]
pub struct Generalised<'a> {
    x: &'a Predictors<'a>,
    family: Family,
    offset: Option<&'a [f64]>,
    separated: AtomicUsize,
}

impl<'a> Generalised<'a> {
    /// The regression on these columns.
    pub fn new(x: &'a Predictors<'a>, family: Family) -> Self {
        Self { x, family, offset: None, separated: AtomicUsize::new(0) }
    }

    /// Adds a term with a coefficient of 1, such as the logarithm of an exposure.
    #[must_use]
    pub fn offset(self, offset: &'a [f64]) -> Self {
        Self { offset: Some(offset), ..self }
    }

    /// How many of its fits so far were to separated rows.
    pub fn separated_fits(&self) -> usize {
        self.separated.load(Ordering::Relaxed)
    }

    fn regression<'r>(&'r self, y: &'r [f64], progress: &Progress) -> Regression<'r> {
        let regression = Regression::new(self.x, y).family(self.family).progress(progress.clone());
        match self.offset {
            Some(offset) => regression.offset(offset),
            None => regression,
        }
    }

    fn check(&self, data: &Dataset) -> Result<(), Error> {
        match (data.classes().map(<[_]>::len), self.family) {
            (None, _) | (Some(2), Family::Binomial) => Ok(()),
            (_, Family::Binomial) => {
                Err(Error::ResponseKind { what: "a logistic model", needs: "two classes" })
            }
            _ => Err(Error::ResponseKind { what: "this regression", needs: "numbers" }),
        }
    }

    /// The mean response of each test row.
    fn means(&self, data: &Dataset, fold: &Fold) -> Result<Vec<f64>, Error> {
        const INWARDS: f64 = 1e-6;
        self.check(data)?;
        let weights = training_weights(data, fold);
        let fit = |y: &[f64]| {
            let solution = self.regression(y, fold.progress).weights(&weights).solve()?;
            Ok(gather(&solution.fitted(), fold.test))
        };
        let means = match fit(data.response()) {
            Err(regress::Error::Separation { .. }) => {
                self.separated.fetch_add(1, Ordering::Relaxed);
                let most = if self.family == Family::Binomial { 1.0 - INWARDS } else { f64::MAX };
                fit(&data.response().iter().map(|y| y.clamp(INWARDS, most)).collect::<Vec<_>>())
            }
            other => other,
        };
        Ok(means?)
    }
}

impl Learner for Generalised<'_> {
    fn predict_held_out(&self, data: &Dataset, fold: &Fold) -> Result<Vec<f64>, Error> {
        Ok(Predictions::new(self.means(data, fold)?, data.classes().map(<[_]>::len)).values())
    }

    fn forecast_each(
        candidates: &[Self],
        data: &Dataset,
        fold: &Fold,
    ) -> Result<Vec<Predictions>, Error> {
        let classes = data.classes().map(<[_]>::len);
        candidates.iter().map(|own| Ok(Predictions::new(own.means(data, fold)?, classes))).collect()
    }

    fn leave_one_out(
        candidates: &[Self],
        data: &Dataset,
        progress: &Progress,
    ) -> Result<Option<Vec<Vec<f64>>>, Error> {
        Self::leave_clusters_out(
            candidates,
            data,
            &Groups::each_row(data.rows()).members(),
            progress,
        )
    }

    fn leave_clusters_out(
        candidates: &[Self],
        data: &Dataset,
        clusters: &Members,
        progress: &Progress,
    ) -> Result<Option<Vec<Vec<f64>>>, Error> {
        let weights: Vec<f64> = (0..data.rows()).map(|row| data.fit_weight(row)).collect();
        let each = |model: &Self| {
            model.check(data)?;
            // The folds themselves meet any failure, and know what to do about separation.
            let solution = model.regression(data.response(), progress).weights(&weights).solve();
            solution.map_or(Ok(None), |solution| without_own(&solution, clusters, progress))
        };
        candidates.iter().map(each).collect()
    }
}
