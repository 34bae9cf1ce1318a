use stat_math::order::ascending_rows;
use stat_types::{Interval, Level};

use crate::{Dataset, Predictions};

/// The most residuals that are kept.
const MOST: usize = 999;

/// How far observations fall from predictions that were made without them, such as those out of
/// bag. Added to a new prediction, its quantiles give the range of a new observation.
///
/// The range is equally wide for every row, so it holds its level on average over rows like the
/// training ones, and not where the noise is greatest.
#[derive(Debug, Clone, PartialEq)]
pub struct Residuals {
    /// Quantiles that part the residuals into equally likely runs.
    quantiles: Vec<f64>,
}

impl Residuals {
    /// Those of the weighted rows of `data` that have a prediction; `None` if it has classes.
    pub fn new(data: &Dataset, predictions: &Predictions) -> Option<Self> {
        (data.classes().is_none() && predictions.check(data).is_ok()).then_some(())?;
        let residual = |(row, (y, predicted)): (usize, (&f64, &f64))| {
            (y - predicted, data.sampling.weight(row))
        };
        let all = data.response().iter().zip(predictions.means()).enumerate().map(residual);
        let (residuals, weights): (Vec<f64>, Vec<f64>) =
            all.filter(|&(residual, weight)| weight > 0.0 && residual.is_finite()).unzip();
        let count = residuals.len().min(MOST);
        let step = stat_math::vector::sum(&weights) / (count + 1) as f64;
        let (mut quantiles, mut below) = (Vec::new(), 0.0);
        for row in ascending_rows(&residuals).into_iter().map(|row| row as usize) {
            below += weights[row];
            quantiles.resize(((below / step) as usize).min(count), residuals[row]);
        }
        Some(Self { quantiles })
    }

    /// All that it holds, in ascending order.
    pub fn quantiles(&self) -> &[f64] {
        &self.quantiles
    }

    /// Rebuilds it from its [`quantiles`](Self::quantiles); `None` unless they are finite and ascending.
    pub fn from_quantiles(quantiles: Vec<f64>) -> Option<Self> {
        (quantiles.is_sorted() && quantiles.iter().all(|own| own.is_finite()))
            .then_some(Self { quantiles })
    }

    /// What to add to a prediction for the ends of its range; `None` if the residuals are too few
    /// for this level.
    pub fn range(&self, level: Level) -> Option<Interval> {
        let count = self.quantiles.len();
        let rank = ((count + 1) as f64 * level.tail() + 1e-9) as usize;
        let low = *self.quantiles.get(rank.checked_sub(1)?)?;
        Some(Interval::new(low, self.quantiles[count - rank]))
    }
}
