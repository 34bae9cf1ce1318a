//! The error of predicting each row from all the others.

use std::ops::Range;

use stat_math::parallel::Job;
use stat_types::{Cancelled, Progress};

use super::local::{self, Local, Model, Scratch, window_radius};
use crate::Degree;
use crate::lanes::LANES;
use crate::nodes::Nodes;

/// Nodes that one thread takes at a time.
const BLOCK: usize = 1024;

/// A smoother, applied to nodes that have lost one row at a time.
#[derive(Clone, Copy)]
pub(super) struct LeaveOneOut<'a> {
    pub nodes: &'a Nodes<true>,
    pub model: Model,
    /// Where a gaussian is cut, in bandwidths.
    pub tail: f64,
    /// Whether rows with no other in reach are skipped, or predicted by their nearest neighbours.
    pub skips: bool,
    pub progress: &'a Progress,
}

/// The sum of the squared errors, and the number of rows that it leaves out.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Errors {
    pub squares: f64,
    pub skipped: f64,
}

/// What the other rows say of those of one node.
#[derive(Debug, Clone, Copy)]
pub(super) struct Prediction {
    pub value: f64,
    /// An unbiased estimate of the variance of one of its rows.
    pub variance: f64,
}

impl Errors {
    fn add(self, other: Self) -> Self {
        Self { squares: self.squares + other.squares, skipped: self.skipped + other.skipped }
    }
}

impl LeaveOneOut<'_> {
    pub fn errors(&self) -> Result<Errors, Cancelled> {
        self.job().reduce(self.nodes.len(), BLOCK, |rows| self.visit(rows, |_| ()), Errors::add)
    }

    /// The errors, and the prediction at each node.
    pub fn errors_and_predictions(&self) -> Result<(Errors, Vec<Prediction>), Cancelled> {
        let part = |rows: Range<usize>| {
            let mut predictions = Vec::with_capacity(rows.len());
            (self.visit(rows, |prediction| predictions.push(prediction)), predictions)
        };
        self.job().reduce(self.nodes.len(), BLOCK, part, |(errors, mut predictions), later| {
            predictions.extend(later.1);
            (errors.add(later.0), predictions)
        })
    }

    fn job(&self) -> Job<'_> {
        Job::new(self.progress, self.nodes.len())
    }

    fn visit(&self, rows: Range<usize>, mut keep: impl FnMut(Prediction)) -> Errors {
        let (mut errors, mut scratch) = (Errors::default(), Scratch::default());
        let mut window = rows.start..rows.start;
        let batches = rows.clone().step_by(LANES);
        let fits = batches.flat_map(|first| self.predict(first, &mut window, &mut scratch));
        for (index, found) in rows.zip(fits) {
            let node = self.nodes.get(index);
            let fit = found.unwrap_or_else(|| self.nearest_neighbours(index));
            // Leaving a row out moves the mean of those tied with it the other way.
            let around = if node.mass > 1.0 + 1e-6 { (1.0 + fit.own_weight).powi(2) } else { 1.0 };
            let squares = node.mass * (node.y - fit.value).powi(2) + around * node.scatter;
            let variance = squares / (node.mass * (1.0 + fit.variance));
            keep(Prediction { value: fit.value, variance });
            if found.is_none() && self.skips {
                errors.skipped += node.mass;
            } else {
                errors.squares += squares;
            }
        }
        errors
    }

    /// The fits at the nodes from `first` on, each less one row. `window` is that of the batch
    /// before, and is slid along.
    fn predict(
        &self,
        first: usize,
        window: &mut Range<usize>,
        scratch: &mut Scratch,
    ) -> [Option<Local>; LANES] {
        let x = &self.nodes.x[..];
        let batch: [usize; LANES] = std::array::from_fn(|lane| (first + lane).min(x.len() - 1));
        let nearest =
            batch.map(|i| if self.nodes.mass[i] > 1.0 + 1e-6 { i } else { self.neighbour(i) });
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for (index, nearest) in batch.into_iter().zip(nearest) {
            let radius = window_radius(&self.model.shape, (x[nearest] - x[index]).abs(), self.tail);
            (low, high) = (low.min(x[index] - radius), high.max(x[index] + radius));
        }
        // The window ends on a node past each limit, so that rounding cannot lose one on it.
        let (mut start, mut end) = (window.start, window.end.max(first + 1));
        while x[start] < low {
            start += 1;
        }
        while start > 0 && x[start] >= low {
            start -= 1;
        }
        while x[end - 1] > high {
            end -= 1;
        }
        while end < x.len() && x[end - 1] <= high {
            end += 1;
        }
        *window = start..end;
        local::fit_without(self.nodes, &self.model, batch, start..end, nearest, scratch)
    }

    fn gaps(&self, index: usize) -> [f64; 2] {
        let x = &self.nodes.x;
        let gap =
            |other: usize| x.get(other).map_or(f64::INFINITY, |other| (other - x[index]).abs());
        [gap(index.wrapping_sub(1)), gap(index + 1)]
    }

    fn neighbour(&self, index: usize) -> usize {
        let [before, after] = self.gaps(index);
        if before <= after { index - 1 } else { index + 1 }
    }

    /// The limit of a gaussian fit as its bandwidth shrinks: the mean of the nearest rows.
    fn nearest_neighbours(&self, index: usize) -> Local {
        let [before, after] = self.gaps(index);
        let first = self.nodes.get(self.neighbour(index));
        let second = if before == after { self.nodes.get(index + 1) } else { Default::default() };
        let mass = first.mass + second.mass;
        let value = (first.mass * first.y + second.mass * second.y) / mass;
        Local { value, variance: mass.recip(), own_weight: 0.0, degree: Degree::Constant }
    }
}
