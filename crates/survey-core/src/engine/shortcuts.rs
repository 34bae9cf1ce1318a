//! What a regression can tell the engine beyond a [`Fit`](crate::Fit).

use std::ops::Range;

use stat_types::Cancelled;

use crate::replicates::JackknifeStratum;

/// The terms that share a pass over the rows.
pub(crate) const BAND: usize = 8;

/// The ways in which a fit can do without a pass over its rows for each term and each replicate.
pub trait Shortcuts: Sync {
    /// The sums of up to [`BAND`] terms over `units`, which divide the rows among them.
    fn unit_sums(
        &self,
        terms: Range<usize>,
        weights: &[f64],
        units: &[Range<usize>],
    ) -> Result<Vec<TermSums>, Cancelled>;

    /// How many plain sums over a row take as long as its part in a refit.
    fn steps_per_row(&self) -> usize;

    /// If the fit needs only Σw and Σw·y in each of some classes of its rows, those.
    fn classes(&self) -> Option<Classes<'_>>;

    /// [`Fit::refit`](crate::Fit::refit) from those sums.
    fn refit_classes(&self, sums: &[[f64; 2]]) -> Result<Option<Vec<f64>>, NeedsRows>;

    /// How far the values move from those under `weights` without each unit of each stratum in
    /// turn, where that can be told from the unit's rows.
    fn deletions(&self, weights: &[f64], strata: &[JackknifeStratum]) -> Vec<Option<Vec<f64>>>;
}

pub struct Classes<'a> {
    pub count: usize,
    pub codes: &'a [u32],
    pub y: &'a [f64],
}

/// Negative weights have left a class without a proper mean.
pub struct NeedsRows;

/// What a term's variance and interval need of the rows. Totals are by stage and unit.
pub struct TermSums {
    pub contributions: Vec<Vec<f64>>,
    /// Σ (weight × influence)².
    pub row_variance: f64,
    /// The totals of its [information](crate::Fit::information), and its classical variance.
    pub information: Option<(Vec<Vec<f64>>, f64)>,
}
