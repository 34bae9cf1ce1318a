use stat_math::adjusted::Tally;
use stat_math::vector::sum_of;
use stat_types::Adjustment;

use super::{Metric, Quantity};
use crate::Design;
use crate::design::Variance;
use crate::stages::UnitTotals;

/// What an estimate's sampling units say of its interval.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Evidence {
    pub tally: Tally,
    /// Under replication, the variance that the tally's units would give.
    linearised: Option<f64>,
}

/// Σ (weight × influence)²: the variance of an estimate if its rows were independent.
pub(super) fn row_variance(weights: &[f64], influence: &[f64]) -> f64 {
    sum_of(weights, influence, |weight, value| (weight * value) * (weight * value))
}

impl Design {
    /// For an estimate whose contributions are yet to be divided by `denominator`. A linearised
    /// `quantity` brings the slopes of its calibration.
    pub(super) fn evidence(
        &self,
        totals: &UnitTotals,
        denominator: f64,
        quantity: Option<&Quantity>,
    ) -> Evidence {
        // As shares of their size, no power of the contributions overflows.
        let sizes = totals.contributions.iter().map(|all| sum_of(all, all, |z, _| z.abs()));
        let scale = (f64::MIN_POSITIVE + sizes.sum::<f64>()).copysign(denominator);
        let tally = match (&self.variance, quantity.and_then(Quantity::slopes)) {
            (Variance::Linearised(Some(residuals)), Some(slopes)) => {
                self.stages.tally(totals, scale, Some(&residuals.fitted(slopes)))
            }
            _ => self.stages.tally(totals, scale, None),
        };
        let linearised =
            self.replication().map(|_| tally.variance() * (scale / denominator).powi(2));
        Evidence { tally, linearised }
    }
}

impl Evidence {
    /// The adjustment of `quantity`, which has this [`row_variance`].
    pub fn adjustment(
        &self,
        quantity: &Quantity,
        row_variance: f64,
        metric: &Metric,
    ) -> Adjustment {
        let variance = metric.variance(quantity);
        let adjustment = self.tally.adjustment(variance.sqrt(), row_variance / variance);
        let Some(linearised) = self.linearised else { return adjustment };
        // Replicates estimate again, and so have felt the leverage already. They show no residuals,
        // so the skewness shrinks with the variance that their calibration has removed.
        let kept = (variance / linearised).min(1.0);
        Adjustment {
            std_error: variance.sqrt(),
            skewness: adjustment.skewness * kept,
            ..adjustment
        }
    }
}
