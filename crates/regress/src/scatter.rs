//! How single observations scatter around a model's mean, and so the range of a new one.

use stat_math::distribution::normal_quantile;
use stat_math::inference::critical_value;
use stat_math::order::{ascending_rows, quantile_of_sorted};
use stat_math::parallel;
use stat_types::{Estimate, Interval, Intervals, Level};

use crate::{Family, Fit};

/// Enough for a range at 99.9%.
const MOST_QUANTILES: usize = 1_999;
/// More residuals than this are thinned before they are sorted.
const MOST_SORTED: usize = 200_000;

#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Scatter {
    /// Pearson's, for a row of average weight: σ² of a linear model.
    dispersion: f64,
    /// Of a linear model's m residuals over σ, at the probabilities i/(m + 1). Empty where the
    /// textbook's normal law was asked for.
    quantiles: Vec<f64>,
}

impl Scatter {
    pub fn of(fit: &Fit) -> Option<Self> {
        let (problem, n) = (fit.solution().problem, fit.n() as f64);
        let dispersion = fit.dispersion()? * n / problem.total_weight();
        let quantiles = match fit.family() {
            Family::Binomial => return None,
            Family::Gaussian if fit.intervals() == Intervals::Adjusted => {
                // Residuals are smaller than errors by the share of the rows that the fit has used.
                let scale = (n / fit.residual_df() as f64 / dispersion).sqrt();
                let quantiles = quantiles(fit.solution().residuals(), problem.weights);
                quantiles.into_iter().map(|residual| residual * scale).collect()
            }
            _ => Vec::new(),
        };
        Some(Self { dispersion, quantiles })
    }

    pub fn ranges(
        &self,
        family: Family,
        means: &[Estimate],
        df: f64,
        level: Level,
    ) -> Vec<Option<Interval>> {
        let [below, above] = self.standard_limits(df, level);
        let range = |row: usize| {
            let (mean, error) = (means[row].value(), means[row].std_error()?.powi(2));
            let [low, high] = match family {
                Family::Poisson => {
                    count_limits(mean, self.dispersion.max(1.0) * mean + error, level.tail())
                }
                _ => [below, above].map(|z| mean + z * (self.dispersion + error).sqrt()),
            };
            (low.is_finite() && high.is_finite()).then(|| Interval::new(low, high))
        };
        parallel::map(means.len(), means.len(), range)
    }

    /// A new error is as likely to fall in any of the gaps that the sorted residuals leave. Where
    /// they are too few to reach the tail, Student's limit stands in, but never inside them.
    fn standard_limits(&self, df: f64, level: Level) -> [f64; 2] {
        let (student, count) = (critical_value(level, df), self.quantiles.len() as f64);
        let rank = level.tail() * (count + 1.0);
        match self.quantiles[..] {
            [least, .., most] if rank < 1.0 - 1e-9 => [least.min(-student), most.max(student)],
            [_, _, ..] => {
                let tail = ((rank - 1.0) / (count - 1.0)).max(0.0);
                [tail, 1.0 - tail].map(|p| quantile_of_sorted(&self.quantiles, p))
            }
            _ => [-student, student],
        }
    }
}

fn quantiles(residuals: &[f64], weights: Option<&[f64]>) -> Vec<f64> {
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let mut rows: Vec<usize> = (0..residuals.len()).filter(|&row| weight(row) > 0.0).collect();
    if rows.len() > MOST_SORTED {
        // Multiples of the golden ratio fall in with no period that a panel may have.
        let place = |at: usize| (at as f64 * 0.618_033_988_749_895).fract() * rows.len() as f64;
        rows = (0..MOST_SORTED).map(|at| rows[place(at) as usize]).collect();
    }
    let values: Vec<f64> = rows.iter().map(|&row| residuals[row]).collect();
    let (count, total) =
        (rows.len().min(MOST_QUANTILES), rows.iter().map(|&row| weight(row)).sum::<f64>());
    let (mut quantiles, mut below) = (Vec::with_capacity(count), 0.0);
    for at in ascending_rows(&values) {
        below += weight(rows[at as usize]) / total;
        while quantiles.len() < count && (quantiles.len() + 1) as f64 / (count + 1) as f64 <= below
        {
            quantiles.push(values[at as usize]);
        }
    }
    quantiles
}

/// The limits of the negative binomial law with this mean and variance, which is Poisson's where
/// the two are equal. Where its terms would be many, they are those of the like gamma law, by
/// Wilson and Hilferty's cube root.
fn count_limits(mean: f64, variance: f64, tail: f64) -> [f64; 2] {
    const MOST_TERMS: usize = 100_000;
    let excess = (variance / mean - 1.0).max(1e-12);
    if mean == 0.0 {
        return [0.0; 2];
    }
    if mean <= 500.0 {
        let mut chance = (-mean * excess.ln_1p() / excess).exp();
        let (mut below, mut low) = (0.0, None);
        for count in (0..MOST_TERMS).map(|count| count as f64) {
            below += chance;
            if below > tail {
                let low = *low.get_or_insert(count);
                if below >= 1.0 - tail {
                    return [low, count];
                }
            }
            chance *= (mean + count * excess) / ((count + 1.0) * (1.0 + excess));
        }
    }
    let (ninth, z) = (variance / mean / mean / 9.0, -normal_quantile(tail));
    let limit = |z: f64| mean * (1.0 - ninth + z * ninth.sqrt()).max(0.0).powi(3);
    [limit(-z).floor(), limit(z).max(mean).ceil()]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// R 4.5: `qpois(c(0.025, 0.975), 4)`, and `qnbinom` with `mu = 10, size = 5`.
    #[test]
    fn counts_have_the_limits_of_their_laws() {
        assert_eq!(count_limits(4.0, 4.0, 0.025), [1.0, 8.0]);
        assert_eq!(count_limits(10.0, 30.0, 0.025), [2.0, 23.0]);
        // The normal limits are 10,000 ± 196.
        let [low, high] = count_limits(1e4, 1e4, 0.025);
        assert!((low - 9_804.0).abs() <= 2.0 && (high - 10_196.0).abs() <= 2.0);
    }
}
