use std::sync::OnceLock;

use stat_math::vector::{dot, sum};

use super::runs::StageRuns;
use super::{Runs, Stages};

type Merged = (Vec<f64>, Vec<f64>);

/// What the design says of some rows, whatever is estimated from them.
#[derive(Clone)]
pub(crate) struct Weighed {
    pub weights: Vec<f64>,
    pub runs: Runs,
    /// Σw², where a place stands for all rows of a smallest unit.
    squares: Option<Vec<f64>>,
    /// The [sizes](Self::sizes) at each stage whose units have several places.
    sizes: OnceLock<Vec<Option<Merged>>>,
}

impl Weighed {
    pub fn new(weights: Vec<f64>, runs: Runs) -> Self {
        Self { weights, runs, squares: None, sizes: OnceLock::new() }
    }

    /// Of rows that are known only by their smallest `units`, and by Σw and Σw² in each.
    pub fn of_units(stages: &Stages, units: &[u32], weights: Vec<f64>, squares: Vec<f64>) -> Self {
        let runs = Runs::new(&stages.stages, units.iter().copied());
        Self { weights, runs, squares: Some(squares), sizes: OnceLock::new() }
    }

    /// Σw² over all rows.
    pub fn squares(&self) -> f64 {
        self.squares.as_deref().map_or_else(|| dot(&self.weights, &self.weights), sum)
    }

    /// Σw in each unit of a stage; and Σw², unless each is one row.
    pub(super) fn sizes(&self, stage: usize) -> (&[f64], Option<&[f64]>) {
        let (weights, squares) = (&self.weights[..], self.squares.as_deref());
        let square = |at: usize| squares.map_or(weights[at] * weights[at], |squares| squares[at]);
        let add = |sums: (f64, f64), at: usize| (sums.0 + weights[at], sums.1 + square(at));
        let of_stage =
            |runs: &StageRuns| Some(runs.spans()?.map(|span| span.fold((0.0, 0.0), add)).unzip());
        match &self.sizes.get_or_init(|| self.runs.0.iter().map(of_stage).collect())[stage] {
            Some((weights, squares)) => (weights, Some(squares)),
            None => (weights, squares),
        }
    }
}
