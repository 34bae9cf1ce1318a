use stat_math::adjusted::{ShareSample, Stratum, Tally, Unit};
use stat_math::inference::critical_value;
use stat_types::{Estimate, Groups, Interval, Intervals, Level, check_length};

use crate::{Dataset, Error};

/// What is averaged over the rows to judge predictions.
///
/// The mean is weighted, and its standard error is that of a survey mean with the data's weights and
/// clusters. It shows how much the figure depends on which rows were tested; it takes the fitted
/// models as given. An error rate has the interval of a share, by default Korn and Graubard's, and
/// the others one that is symmetric in the logarithm.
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
        self.estimate_as(data, predicted, Intervals::default(), level)
    }

    /// [`estimate`](Self::estimate) with a chosen kind of interval.
    ///
    /// # Errors
    /// The same.
    pub fn estimate_as(
        self,
        data: &Dataset,
        predicted: &[f64],
        intervals: Intervals,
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
        self.mean(data, &losses, intervals, level)
    }

    /// For an error rate, how many rows of positive weight are put in a wrong class.
    pub(crate) fn cases(self, data: &Dataset, predicted: &[f64]) -> Option<usize> {
        let is_wrong = |&row: &usize| {
            self.loss(data.response()[row], predicted[row]) * data.sampling.weight(row) > 0.0
        };
        (self == Self::ErrorRate).then(|| (0..data.rows()).filter(is_wrong).count())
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
        intervals: Intervals,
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
        if self == Self::ErrorRate {
            let rows = rows.map(|(row, own, loss)| (row, own / weight, loss));
            return Ok(error_rate(data, mean, rows, intervals, level));
        }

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

        // Losses are skewed and positive, so the interval is made on the log scale.
        let margin = critical_value(level, intervals.df(units - 1.0)) * relative_error;
        let interval = Interval::new(mean * (-margin).exp(), mean * margin.exp());
        Ok(Estimate::new(mean)
            .with_std_error(mean * relative_error)
            .with_df(units - 1.0)
            .with_interval(interval))
    }
}

/// The `rate` with the interval of a share, given each row with its share of the weight and its loss.
fn error_rate(
    data: &Dataset,
    rate: f64,
    rows: impl Iterator<Item = (usize, f64, f64)>,
    intervals: Intervals,
    level: Level,
) -> Estimate {
    let clusters = data.sampling.clusters.as_ref();
    let empty = Unit { deviation: 0.0, share: 0.0, variances: [0.0; 3] };
    let mut units = vec![empty; clusters.map_or(data.rows(), Groups::count)];
    let (mut count, mut if_independent) = (0, 0.0);
    for (row, share, loss) in rows {
        let unit = &mut units[clusters.map_or(row, |clusters| clusters.codes()[row] as usize)];
        unit.deviation += share * (loss - rate);
        unit.share += share;
        unit.variances = [unit.share, unit.variances[1] + share * share, unit.share * unit.share];
        if_independent += (share * (loss - rate)).powi(2);
        count += 1;
    }
    units.retain(|unit| unit.share > 0.0);
    if units.len() < 2 {
        return Estimate::new(rate);
    }
    let mut tally = Tally::default();
    tally.add(Stratum { units: &units, size: units.len(), correction: 1.0, residual: 0.0 });
    // Clusters with equal rates say nothing of the spread, and their rows then stand in for them.
    let variance =
        if tally.variance() > 1e-20 * if_independent { tally.variance() } else { if_independent };
    let sample = ShareSample {
        rows: count,
        kish_size: units.iter().map(|unit| unit.variances[1]).sum::<f64>().recip(),
        df: tally.df(if_independent / variance),
    };
    let estimate = Estimate::new(rate).with_std_error(variance.sqrt());
    sample.with_interval(estimate.with_df((units.len() - 1) as f64), intervals, level)
}
