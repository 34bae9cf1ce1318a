use std::sync::atomic::{AtomicUsize, Ordering};

use regress::{Family, Predictors, Regression};
use stat_types::gather;

use super::linear::training_weights;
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

    /// The mean response of each test row.
    fn means(&self, data: &Dataset, fold: &Fold) -> Result<Vec<f64>, Error> {
        const INWARDS: f64 = 1e-6;
        match (data.classes().map(<[_]>::len), self.family) {
            (None, _) | (Some(2), Family::Binomial) => {}
            (_, Family::Binomial) => {
                return Err(Error::ResponseKind { what: "a logistic model", needs: "two classes" });
            }
            _ => return Err(Error::ResponseKind { what: "this regression", needs: "numbers" }),
        }
        let weights = training_weights(data, fold);
        let fit = |y: &[f64]| {
            let mut regression = Regression::new(self.x, y).family(self.family).weights(&weights);
            if let Some(offset) = self.offset {
                regression = regression.offset(offset);
            }
            Ok(gather(&regression.progress(fold.progress.clone()).solve()?.fitted(), fold.test))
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
}
