//! Totals, means and second moments as [`Fit`]s, for the functions that are made of them.

use stat_math::vector::{dot, sum};

use crate::{Fit, Note};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Moment {
    Total,
    Mean,
    /// Of a variable with itself, its variance.
    Covariance,
    StandardDeviation,
    Correlation,
}

pub(super) struct MomentFit {
    moment: Moment,
    value: [f64; 1],
    weight: f64,
    /// The mean of y, or zero for a total.
    centre: f64,
    /// Both are centred, which keeps their digits under any offset. Only one may be there.
    y: Vec<f64>,
    x: Option<Vec<f64>>,
    /// n/(n − 1), as in R's `svyvar`.
    correction: f64,
    /// Those of y and of x, without the correction; found only for a correlation.
    variances: [f64; 2],
}

impl MomentFit {
    pub fn new(
        moment: Moment,
        mut y: Vec<f64>,
        mut x: Option<Vec<f64>>,
        weights: &[f64],
    ) -> Result<Self, Note> {
        let weight = sum(weights);
        let n = weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
        let centre = if moment == Moment::Total { 0.0 } else { centre(&mut y, weights, weight) };
        if let Some(x) = &mut x {
            self::centre(x, weights, weight);
        }
        let correction = n / (n - 1.0);
        let mut fit =
            Self { moment, value: [0.0], weight, centre, y, x, correction, variances: [0.0; 2] };
        if moment == Moment::Correlation {
            fit.variances = [&fit.y[..], fit.x()].map(|v| covariance(v, v, weights));
        }
        fit.value = match fit.under(weights) {
            value if value.is_finite() => [value],
            _ if n < 2.0 => return Err(Note::Other("one row has no spread".into())),
            _ if fit.variances.contains(&0.0) && moment == Moment::Correlation => {
                return Err(Note::Other("a constant has no correlation".into()));
            }
            _ => return Err(Note::Overflow),
        };
        Ok(fit)
    }

    fn x(&self) -> &[f64] {
        self.x.as_ref().unwrap_or(&self.y)
    }

    fn under(&self, weights: &[f64]) -> f64 {
        let (y, x) = (&self.y[..], self.x());
        match self.moment {
            Moment::Total => dot(weights, y),
            Moment::Mean => self.centre + dot(weights, y) / sum(weights),
            Moment::Covariance => self.correction * covariance(y, x, weights),
            Moment::StandardDeviation => (self.correction * covariance(y, y, weights)).sqrt(),
            Moment::Correlation => {
                let spreads = [y, x].map(|values| covariance(values, values, weights).sqrt());
                covariance(y, x, weights) / spreads[0] / spreads[1]
            }
        }
    }
}

impl Fit for MomentFit {
    fn values(&self) -> &[f64] {
        &self.value
    }

    fn influence(&self, _: usize, out: &mut [f64]) {
        fn fill(out: &mut [f64], y: &[f64], x: &[f64], influence: impl Fn(f64, f64) -> f64) {
            out.iter_mut().zip(y).zip(x).for_each(|((out, &y), &x)| *out = influence(y, x));
        }
        let (y, x, [value], per_weight) = (&self.y[..], self.x(), self.value, self.weight.recip());
        match self.moment {
            Moment::Total => out.copy_from_slice(y),
            Moment::Mean => fill(out, y, x, |y, _| y * per_weight),
            Moment::Covariance => {
                fill(out, y, x, |y, x| (self.correction * y * x - value) * per_weight);
            }
            Moment::StandardDeviation if value == 0.0 => out.fill(0.0),
            Moment::StandardDeviation => {
                let factor = per_weight / (2.0 * value);
                fill(out, y, x, |y, _| (self.correction * y * y - value * value) * factor);
            }
            Moment::Correlation => {
                let scales = self.variances.map(|variance| variance.sqrt().recip());
                fill(out, y, x, |y, x| {
                    let (y, x) = (y * scales[0], x * scales[1]);
                    (y * x - value * (y * y + x * x) / 2.0) * per_weight
                });
            }
        }
    }

    fn refit(&self, weights: &[f64]) -> Option<Vec<f64>> {
        Some(vec![self.under(weights)])
    }
}

/// Takes the mean from the values, and returns it.
fn centre(values: &mut [f64], weights: &[f64], weight: f64) -> f64 {
    let mut mean = 0.0;
    // The second round removes the rounding error of the first: a constant has no variance.
    for _ in 0..2 {
        let step = dot(weights, values) / weight;
        values.iter_mut().for_each(|value| *value -= step);
        mean += step;
    }
    mean
}

/// Of values that are nearly centred.
fn covariance(y: &[f64], x: &[f64], weights: &[f64]) -> f64 {
    let weight = sum(weights);
    let products: f64 = y.iter().zip(x).zip(weights).map(|((y, x), w)| w * y * x).sum();
    (products - dot(weights, y) * dot(weights, x) / weight) / weight
}
