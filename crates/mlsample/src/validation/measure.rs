use stat_math::adjusted::{ShareSample, Stratum, Tally, Unit};
use stat_math::inference::critical_value;
use stat_types::{Estimate, Groups, Interval, Intervals, Level};

use super::ranking::auc;
use crate::routes::first_largest;
use crate::{Dataset, Error, Predictions};

/// No probability counts as less than this in the log loss, so that it stays finite.
const LEAST_PROBABILITY: f64 = 1e-15;

/// How predictions are judged. Those for classes also take numbers that are all 0 or 1, whose
/// predictions are then probabilities.
///
/// The mean is weighted, and its standard error is that of a survey mean with the data's weights and
/// clusters. It shows how much the figure depends on which rows were tested; it takes the fitted
/// models as given. An error rate has the interval of a share, by default Korn and Graubard's, the
/// AUC one that is symmetric in its logit, and the others one that is symmetric in the logarithm.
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
    /// The area under the ROC curve: the chance that a row of a class has a higher probability of it
    /// than a row outside it, ties counting half. Of three or more classes, the mean over them.
    /// Its standard error is DeLong's, with weights and clusters.
    Auc,
    /// The mean of −ln p, with p the probability that was given to the observed class, or 10⁻¹⁵ if
    /// that is more.
    LogLoss,
    /// The mean squared error of the probability of the second of two classes; of three or more, the
    /// sum of those of all.
    Brier,
}

impl Measure {
    /// The error rate for classes, and the mean squared error for numbers.
    pub fn usual(data: &Dataset) -> Self {
        if data.classes().is_some() { Self::ErrorRate } else { Self::SquaredError }
    }

    /// Whether it needs the probabilities of the classes, and not only the likeliest.
    pub fn needs_probabilities(self) -> bool {
        matches!(self, Self::Auc | Self::LogLoss | Self::Brier)
    }

    /// A number that is higher for a better value of the measure.
    pub fn merit(self, value: f64) -> f64 {
        if self == Self::Auc { value } else { -value }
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
        self.assess(data, &Predictions::certain(predicted.to_vec(), data), intervals, level)
    }

    /// [`estimate_as`](Self::estimate_as) for predictions that may hold probabilities.
    ///
    /// # Errors
    /// The same, and for the AUC [`Error::OneClassTested`].
    pub fn assess(
        self,
        data: &Dataset,
        predictions: &Predictions,
        intervals: Intervals,
        level: Level,
    ) -> Result<Estimate, Error> {
        self.check(data)?;
        predictions.check(data)?;
        if self != Self::Auc {
            return self.mean(data, &self.losses(data, predictions), intervals, level);
        }
        let rows = Vec::from_iter(0..data.rows() as u32);
        let (area, mut influence) =
            auc(data, &rows, predictions.means()).ok_or(Error::OneClassTested)?;
        let firsts = predictions.means().iter().step_by(data.width());
        influence
            .iter_mut()
            .zip(firsts)
            .filter(|(_, p)| p.is_nan())
            .for_each(|(own, _)| *own = f64::NAN);
        Ok(area_estimate(data, area, &influence, intervals, level))
    }

    fn losses(self, data: &Dataset, predictions: &Predictions) -> Vec<f64> {
        let rows = data.response().iter().zip(predictions.means().chunks_exact(data.width()));
        rows.map(|(&y, means)| self.loss(y, means)).collect()
    }

    /// Its value on some rows, whose `means` are as [`Predictions`] hold them.
    pub(super) fn of_rows(self, data: &Dataset, rows: &[u32], means: &[f64]) -> Option<f64> {
        if self == Self::Auc {
            return auc(data, rows, means).map(|(area, _)| area);
        }
        let (mut weight, mut total) = (0.0, 0.0);
        for (row, means) in
            rows.iter().map(|&row| row as usize).zip(means.chunks_exact(data.width()))
        {
            weight += data.sampling.weight(row);
            total += data.sampling.weight(row) * self.loss(data.response()[row], means);
        }
        Some(total / weight).filter(|mean| mean.is_finite())
    }

    /// For an error rate, how many rows of positive weight are put in a wrong class.
    pub(crate) fn cases(self, data: &Dataset, predictions: &Predictions) -> Option<usize> {
        let is_wrong = |&(row, loss): &(usize, f64)| loss * data.sampling.weight(row) > 0.0;
        (self == Self::ErrorRate).then(|| {
            self.losses(data, predictions).into_iter().enumerate().filter(is_wrong).count()
        })
    }

    pub(crate) fn check(self, data: &Dataset) -> Result<(), Error> {
        let is_binary = || data.response().iter().all(|&y| y == 0.0 || y == 1.0);
        let (what, needs) = match (self, data.classes()) {
            (Self::SquaredError | Self::AbsoluteError, None) => return Ok(()),
            (Self::SquaredError | Self::AbsoluteError, _) => {
                ("a squared or absolute error", "numbers")
            }
            (_, classes) if classes.is_some() || is_binary() => return Ok(()),
            (Self::ErrorRate, _) => ("an error rate", "classes"),
            _ => ("a measure of probabilities", "classes"),
        };
        Err(Error::ResponseKind { what, needs })
    }

    /// The loss of one row, which the AUC does not have; NaN if the row has no prediction.
    #[inline]
    pub(super) fn loss(self, observed: f64, means: &[f64]) -> f64 {
        let surprise = |p: f64| 0.0 - stat_math::vector::ln(p.clamp(LEAST_PROBABILITY, 1.0));
        match (self, means) {
            (_, [first, ..]) if first.is_nan() => f64::NAN,
            (Self::AbsoluteError, [mean]) => (observed - mean).abs(),
            (Self::ErrorRate, [second]) => f64::from(f64::from(*second > 0.5) != observed),
            (Self::LogLoss, [second]) => {
                surprise(if observed == 1.0 { *second } else { 1.0 - second })
            }
            (_, [mean]) => (observed - mean).powi(2),
            (Self::ErrorRate, _) => {
                f64::from(first_largest(means.iter().copied()) != observed as usize)
            }
            (Self::LogLoss, _) => surprise(means[observed as usize]),
            _ => {
                let error =
                    |(class, p): (usize, &f64)| (p - f64::from(class == observed as usize)).powi(2);
                means.iter().enumerate().map(error).sum()
            }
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
        let Some((relative_error, df)) = std_error(data, influences) else {
            return Ok(Estimate::new(mean));
        };

        // Losses are skewed and positive, so the interval is made on the log scale.
        let margin = critical_value(level, intervals.df(df)) * relative_error;
        let interval = Interval::new(mean * (-margin).exp(), mean * margin.exp());
        Ok(Estimate::new(mean)
            .with_std_error(mean * relative_error)
            .with_df(df)
            .with_interval(interval))
    }
}

/// The standard error and degrees of freedom of a figure of about 1 on which rows have these
/// influences. Equal ones, or a single row or cluster, say nothing about the spread.
pub(super) fn std_error(
    data: &Dataset,
    influences: impl Iterator<Item = (usize, f64)>,
) -> Option<(f64, f64)> {
    let influences =
        influences.filter(|&(row, own)| data.sampling.weight(row) > 0.0 && !own.is_nan());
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
    let error = (squares * units / (units - 1.0)).sqrt();
    (units > 1.0 && error > 1e-14).then_some((error, units - 1.0))
}

/// Turns the losses, which are NaN in untested rows, into their influences on their `mean`.
pub(super) fn influence_on_mean(data: &Dataset, mean: f64, mut losses: Vec<f64>) -> Vec<f64> {
    let tested = (0..losses.len()).filter(|&row| !losses[row].is_nan());
    let weight: f64 = tested.map(|row| data.sampling.weight(row)).sum();
    for (row, loss) in losses.iter_mut().enumerate() {
        *loss = data.sampling.weight(row) / weight * (*loss - mean);
    }
    losses
}

/// An AUC with its interval, given the influence of each row.
pub(super) fn area_estimate(
    data: &Dataset,
    area: f64,
    influence: &[f64],
    intervals: Intervals,
    level: Level,
) -> Estimate {
    let error = std_error(data, influence.iter().copied().enumerate());
    let Some((error, df)) = error.filter(|_| area > 0.0 && area < 1.0) else {
        return Estimate::new(area);
    };
    let margin = critical_value(level, intervals.df(df)) * error / (area * (1.0 - area));
    let limit = |margin: f64| area / (area + (1.0 - area) * stat_math::vector::exp(-margin));
    let interval = Interval::new(limit(-margin), limit(margin));
    Estimate::new(area).with_std_error(error).with_df(df).with_interval(interval)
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
