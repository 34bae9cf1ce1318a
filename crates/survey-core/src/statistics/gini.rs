use std::sync::Arc;

use stat_types::gather;

use super::Custom;
use super::sorted::Sorted;
use crate::error::check_values;
use crate::{Design, Error, Estimator, Fit, Note, Query};

impl Design {
    /// The Gini index, Σᵢ Σⱼ wᵢwⱼ |yᵢ − yⱼ| / (2 · Σw · Σwy).
    pub fn gini<'a>(&'a self, y: &'a [f64]) -> Query<'a> {
        Query::new(self, Custom { bounds: Some((0.0, 1.0)), ..Custom::new(Gini(y)) })
    }
}

struct Gini<'a>(&'a [f64]);

impl Estimator for Gini<'_> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        check_values(self.0, rows)
    }

    fn terms(&self) -> Vec<String> {
        vec!["gini".into()]
    }

    fn uses(&self, row: usize) -> bool {
        !self.0[row].is_nan()
    }

    fn fit(&self, rows: &[u32], weights: Vec<f64>) -> Result<Box<dyn Fit + '_>, Note> {
        Ok(Box::new(GiniFit::new(Sorted::new(&gather(self.0, rows)).into(), weights)?))
    }
}

/// Sums over the rows up to some value.
#[derive(Clone, Copy, Default)]
struct Running {
    weight: f64,
    total: f64,
    /// Σ wᵢ (y − yᵢ), where y is the latest value.
    shortfall: f64,
    /// Σ wᵢwⱼ (yⱼ − yᵢ) over pairs i < j.
    differences: f64,
    latest: f64,
}

impl Running {
    fn of(sorted: &Sorted, weights: &[f64]) -> Self {
        let mut sums = Self::default();
        sorted.iter().for_each(|(at, value)| sums.add(weights[at], value));
        sums
    }

    #[inline(always)]
    fn add(&mut self, weight: f64, value: f64) {
        self.shortfall += self.weight * (value - self.latest);
        self.differences += weight * self.shortfall;
        self.weight += weight;
        self.total += weight * value;
        self.latest = value;
    }

    fn index(self) -> Option<f64> {
        (self.total > 0.0).then(|| self.differences / (self.weight * self.total))
    }
}

pub(super) struct GiniFit {
    index: [f64; 1],
    sums: Running,
    sorted: Arc<Sorted>,
    weights: Vec<f64>,
}

impl GiniFit {
    pub fn new(sorted: Arc<Sorted>, weights: Vec<f64>) -> Result<Self, Note> {
        let sums = Running::of(&sorted, &weights);
        let index = sums.index().ok_or_else(|| Note::Other("the total is not positive".into()))?;
        Ok(Self { index: [index], sums, sorted, weights })
    }

    /// The index under other weights.
    pub fn under(&self, weights: &[f64]) -> Option<f64> {
        Running::of(&self.sorted, weights).index()
    }
}

impl Fit for GiniFit {
    fn values(&self) -> &[f64] {
        &self.index
    }

    /// A row adds its distance to all the others to the differences: from below, then from above.
    fn influence(&self, _: usize, out: &mut [f64]) {
        let Running { weight, total, .. } = self.sums;
        let (mut below, mut above) = (Running::default(), Running::default());
        for (at, value) in self.sorted.iter() {
            below.add(self.weights[at], value);
            out[at] = below.shortfall;
        }
        for (at, value) in self.sorted.iter().rev() {
            above.add(self.weights[at], -value);
            let distance = out[at] + above.shortfall;
            out[at] = distance / (weight * total) - self.index[0] * (1.0 / weight + value / total);
        }
    }

    fn refit(&self, weights: &[f64]) -> Option<Vec<f64>> {
        Some(vec![self.under(weights)?])
    }
}
