use stat_math::inference::critical_value;
use stat_types::{Estimate, Interval, Level, check_length};

use crate::{Dataset, Error};

/// What is averaged over the rows to judge predictions.
///
/// The mean is weighted, and its standard error is that of a survey mean with the data's weights and
/// clusters. It shows how much the figure depends on which rows were tested; it takes the fitted
/// models as given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Measure {
    /// The mean squared error.
    SquaredError,
    /// The mean absolute error.
    AbsoluteError,
    /// The share of rows put in a wrong class.
    ErrorRate,
}

impl Measure {
    /// The error rate for classes, and the mean squared error for numbers.
    pub fn usual(data: &Dataset) -> Self {
        if data.classes().is_some() { Self::ErrorRate } else { Self::SquaredError }
    }

    /// The measure of one prediction per row of `data`. Rows whose prediction is NaN are left out.
    ///
    /// # Errors
    /// If the measure does not suit the response, the lengths differ, or no weight is left.
    pub fn estimate(
        self,
        data: &Dataset,
        predicted: &[f64],
        level: Level,
    ) -> Result<Estimate, Error> {
        self.check(data)?;
        check_length("predictions", data.rows(), predicted.len())?;
        let losses: Vec<f64> = data
            .response()
            .iter()
            .zip(predicted)
            .map(|(&y, &predicted)| self.loss(y, predicted))
            .collect();
        self.mean(data, &losses, level)
    }

    pub(crate) fn check(self, data: &Dataset) -> Result<(), Error> {
        match (self == Self::ErrorRate, data.classes().is_some()) {
            (true, false) => Err(Error::ResponseKind { what: "an error rate", needs: "classes" }),
            (false, true) => {
                Err(Error::ResponseKind { what: "a squared or absolute error", needs: "numbers" })
            }
            _ => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn loss(self, observed: f64, predicted: f64) -> f64 {
        let error = (observed - predicted).abs();
        match self {
            Self::SquaredError => error * error,
            Self::AbsoluteError => error,
            Self::ErrorRate if error.is_nan() => error,
            Self::ErrorRate => f64::from(error > 0.0),
        }
    }

    /// The weighted mean of the losses that are not NaN.
    pub(crate) fn mean(
        self,
        data: &Dataset,
        losses: &[f64],
        level: Level,
    ) -> Result<Estimate, Error> {
        let all =
            losses.iter().enumerate().map(|(row, &loss)| (row, data.sampling.weight(row), loss));
        let rows = all.filter(|&(_, weight, loss)| weight > 0.0 && !loss.is_nan());
        let (weight, total) = rows
            .clone()
            .fold((0.0, 0.0), |(weight, total), (_, own, loss)| (weight + own, total + own * loss));
        if weight == 0.0 {
            return Err(Error::ZeroWeights);
        }
        let mean = total / weight;

        // Influences are relative to the mean, so that squaring them cannot overflow.
        let influences = rows.map(|(row, own, loss)| (row, own * (loss / mean - 1.0) / weight));
        let add_square =
            |(units, sum): (f64, f64), influence: f64| (units + 1.0, sum + influence * influence);
        let (units, squares) = match &data.sampling.clusters {
            None => influences.map(|(_, influence)| influence).fold((0.0, 0.0), add_square),
            Some(clusters) => {
                let mut sums = vec![None; clusters.count()];
                influences.for_each(|(row, influence)| {
                    *sums[clusters.codes()[row] as usize].get_or_insert(0.0) += influence
                });
                sums.into_iter().flatten().fold((0.0, 0.0), add_square)
            }
        };
        let relative_error = (squares * units / (units - 1.0)).sqrt();
        // Equal losses, or a single unit, say nothing about the spread.
        if !(units > 1.0 && relative_error > 1e-14) {
            return Ok(Estimate::new(mean));
        }

        // Losses are skewed and bounded, so the interval is made on the log or logit scale.
        let margin = critical_value(level, units - 1.0) * relative_error;
        let limit = |margin: f64| match self {
            Self::ErrorRate => 1.0 / (1.0 + (1.0 - mean) / mean * (-margin / (1.0 - mean)).exp()),
            _ => mean * margin.exp(),
        };
        let interval = Interval::new(limit(-margin), limit(margin));
        Ok(Estimate::new(mean)
            .with_std_error(mean * relative_error)
            .with_df(units - 1.0)
            .with_interval(interval))
    }
}
