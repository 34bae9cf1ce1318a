use std::ops::Range;
use std::sync::OnceLock;

use stat_math::vector::{dot, sum};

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

    pub(super) fn sizes(&self, stage: usize) -> Sizes<'_> {
        let of_places = match &self.squares {
            Some(squares) => Sizes::Merged(&self.weights, squares),
            None => Sizes::Rows(&self.weights),
        };
        let add = |sums: [f64; 2], own: [f64; 2]| [sums[0] + own[0], sums[1] + own[1]];
        let of_unit = |span: Range<usize>| span.map(|at| of_places.at(at)).fold([0.0; 2], add);
        let all = self.sizes.get_or_init(|| {
            self.runs
                .0
                .iter()
                .map(|runs| Some(runs.spans()?.map(of_unit).map(<(_, _)>::from).unzip()))
                .collect()
        });
        all[stage].as_ref().map_or(of_places, |(weights, squares)| Sizes::Merged(weights, squares))
    }
}

/// Σw and Σw² in each unit of a stage.
#[derive(Clone, Copy)]
pub(super) enum Sizes<'a> {
    Rows(&'a [f64]),
    Merged(&'a [f64], &'a [f64]),
}

impl Sizes<'_> {
    #[inline(always)]
    pub fn at(self, place: usize) -> [f64; 2] {
        match self {
            Self::Rows(weights) => [weights[place], weights[place] * weights[place]],
            Self::Merged(weights, squares) => [weights[place], squares[place]],
        }
    }
}
