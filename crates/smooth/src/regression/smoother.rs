//! A kernel and a degree on one data set, at any bandwidth.

use std::sync::Arc;

use stat_math::parallel::Job;
use stat_types::{Cancelled, Intervals, Level, Progress};

use super::band::Band;
use super::leave_one_out::{Errors, LeaveOneOut};
use super::local::{self, Local, Model, REACH, Scratch, nearest, window_radius};
use super::{Curve, Pairs, Score};
use crate::kernel::Shape;
use crate::nodes::Nodes;
use crate::{Convention, Degree, Kernel};

/// `ksmooth` puts the quartiles of its kernel at ± a quarter of its bandwidth.
const KSMOOTH_SD: f64 = 0.370_650_6;
/// Up to this many rows, the final fit runs over the rows themselves.
const EXACT_ROWS: usize = 4096;
/// The same for its leave-one-out error, whose cost is quadratic.
const EXACT_ERROR_ROWS: usize = 1024;
/// Up to this many rows, a fit keeps its degree however noisy it is.
const UNGUARDED_ROWS: usize = 400;
/// Up to this many distinct values of x, an exact error costs next to nothing.
const FEW_VALUES: usize = 100;
/// Few nodes are in reach of a place, so only a thousand places are worth threads.
const WORK_PER_PLACE: usize = 32;

/// How closely the nodes follow the rows.
#[derive(Debug, Clone, Copy)]
pub(super) enum Accuracy {
    /// Enough to find the dips of the error curve.
    Coarse,
    /// Enough to place a minimum within 0.5%.
    Fine,
}

pub(super) struct Smoother<'a> {
    pub pairs: &'a Pairs<'a>,
    pub kernel: Kernel,
    pub degree: Degree,
    pub convention: Convention,
    /// [`Pairs::isolation`] at this degree.
    pub isolation: f64,
    pub progress: &'a Progress,
}

impl Smoother<'_> {
    fn shape(&self, bandwidth: f64) -> Shape {
        let shape = self.kernel.scaled(bandwidth * self.sd_per_unit());
        match (self.convention, self.kernel) {
            (Convention::Accurate, _) => shape,
            (Convention::R, Kernel::Gaussian) => Shape { radius: 4.0 * shape.sd, ..shape },
            (Convention::R, _) => Shape { radius: bandwidth / 2.0, ..shape },
        }
    }

    /// The kernel's standard deviation at a bandwidth of 1.
    pub fn sd_per_unit(&self) -> f64 {
        match (self.convention, self.kernel) {
            (Convention::Accurate, _) => 1.0,
            (Convention::R, Kernel::Gaussian) => KSMOOTH_SD,
            (Convention::R, _) => 12_f64.sqrt().recip(),
        }
    }

    /// Whether the error changes smoothly with the bandwidth, as no row ever enters a window.
    pub fn has_smooth_error(&self) -> bool {
        self.kernel == Kernel::Gaussian && self.convention == Convention::Accurate
    }

    /// Whether the sample is small, yet has enough values to make each exact error dear, and an
    /// error curve that a few points can trace.
    pub fn is_scanned_sparingly(&self) -> bool {
        self.pairs.is_small() && self.pairs.distinct() > FEW_VALUES && self.has_smooth_error()
    }

    /// Whether the kernel is also so wide that a few cells can tell that its error is far too high.
    pub fn is_scanned_on_cells(&self, bandwidth: f64) -> bool {
        self.is_scanned_sparingly()
            && bandwidth > self.isolation.max(self.pairs.extent.range() / 16.0)
    }

    /// A large sample has a long tail, where a few wild extrapolations would outweigh all other
    /// rows in the leave-one-out error. In a small one, only a fit to rounding errors is refused.
    fn model(&self, bandwidth: f64) -> Model {
        let most_variance = if self.pairs.n() <= UNGUARDED_ROWS { 1e16 } else { 4.0 };
        Model { shape: self.shape(bandwidth), degree: self.degree, most_variance }
    }

    pub fn nodes(&self, bandwidth: f64, accuracy: Accuracy) -> Arc<Nodes<true>> {
        let sd = bandwidth * self.sd_per_unit();
        let by_degree = f64::from(self.degree as u8);
        if matches!(accuracy, Accuracy::Coarse) && self.is_scanned_on_cells(bandwidth) {
            return self.pairs.cells(sd / 2.0 / by_degree.max(1.0));
        }
        let by_accuracy = match accuracy {
            Accuracy::Coarse => 1.0,
            // The errors of few cells do not average out.
            Accuracy::Fine if self.pairs.nodes(sd).len() < 250 => 6.0,
            Accuracy::Fine => 4.0,
        };
        // Corners in the kernel, and the small bias of a parabola, call for narrower cells.
        let by_kernel: f64 = match self.kernel {
            Kernel::Gaussian => 1.0,
            Kernel::Biweight | Kernel::Cosine => 2.0,
            Kernel::Epanechnikov | Kernel::Triangular => 4.0,
            Kernel::Rectangular => 8.0,
        };
        let cells_per_sd = by_accuracy * by_kernel.max(by_degree);
        self.pairs.nodes(sd / cells_per_sd)
    }

    fn leave_one_out<'n>(
        &'n self,
        nodes: &'n Nodes<true>,
        bandwidth: f64,
        accuracy: Accuracy,
    ) -> LeaveOneOut<'n> {
        let model = self.model(bandwidth);
        let tail = match accuracy {
            // The rows that count are those beside the last neighbour that a fit needs.
            _ if self.pairs.is_small() => (self.isolation / model.shape.sd).hypot(7.0).min(12.0),
            Accuracy::Coarse => 5.0,
            Accuracy::Fine => 6.0,
        };
        LeaveOneOut {
            nodes,
            model,
            tail,
            skips: self.convention == Convention::R,
            progress: self.progress,
        }
    }

    /// The error at `bandwidth`, on the nodes that suit the bandwidth `around`. Errors on the
    /// same nodes form a smooth curve. Once cancelled it is infinite, so searches soon end.
    pub fn score(&self, bandwidth: f64, around: f64, accuracy: Accuracy) -> Score {
        let errors = self.progress.check().and_then(|()| {
            let nodes = self.nodes(around, accuracy);
            self.leave_one_out(&nodes, bandwidth, accuracy).errors()
        });
        let mse = errors.map_or(f64::INFINITY, |errors| self.mean(errors, bandwidth).mse);
        Score { bandwidth, mse: mse.max(self.negligible_error()) }
    }

    /// Fits within a millionth of the range of y count as equally good, and the widest wins.
    pub fn negligible_error(&self) -> f64 {
        (1e-6 * self.pairs.y_range).powi(2)
    }

    fn mean(&self, errors: Errors, bandwidth: f64) -> Score {
        let counted = self.pairs.n() as f64 - errors.skipped;
        Score {
            bandwidth,
            mse: if counted > 0.5 { errors.squares / counted } else { f64::INFINITY },
        }
    }

    /// The fit at each of `x`, with the error at this bandwidth alone.
    pub fn curve(
        &self,
        bandwidth: f64,
        x: Vec<f64>,
        intervals: Intervals,
        level: Level,
    ) -> Result<Curve, Cancelled> {
        let (pairs, model) = (self.pairs, self.model(bandwidth));
        let shape = model.shape;
        let noise_nodes = if pairs.n() <= EXACT_ERROR_ROWS {
            pairs.nodes(0.0)
        } else {
            self.nodes(bandwidth, Accuracy::Fine)
        };
        let (errors, predictions) =
            self.leave_one_out(&noise_nodes, bandwidth, Accuracy::Fine).errors_and_predictions()?;
        let band = Band::new(pairs, &noise_nodes, &predictions, shape, intervals, level);
        let nodes = if pairs.n() <= EXACT_ROWS || pairs.is_small() {
            pairs.nodes(0.0)
        } else if shape.radius.is_infinite() {
            pairs.nodes(shape.sd / 8.0)
        } else {
            let width = shape.sd.min(pairs.extent.range() / 16.0) / 16.0;
            Arc::new(pairs.cut(width, &shape.corners(&x)))
        };

        let estimate = |scratch: &mut Scratch, index: usize| {
            let fit = fit_at(&nodes, &model, x[index], scratch)?;
            Some((band.estimate(fit, x[index]), fit.degree))
        };
        let job = Job::new(self.progress, x.len() * WORK_PER_PLACE);
        let fits = job.map_with(x.len(), Scratch::default, estimate)?;
        let (fits, degrees) = fits.into_iter().map(Option::unzip).unzip();
        Ok(Curve {
            x,
            fits,
            kernel: self.kernel,
            score: self.mean(errors, bandwidth),
            scores: Vec::new(),
            skipped: errors.skipped.round() as usize,
            degree: self.degree,
            degrees,
            cases: pairs.cases,
            is_global: false,
        })
    }
}

fn fit_at(nodes: &Nodes<true>, model: &Model, centre: f64, scratch: &mut Scratch) -> Option<Local> {
    let (shape, (nearest, distance)) = (&model.shape, nearest(nodes, centre));
    if distance > shape.radius.min(REACH * shape.sd) {
        return None;
    }
    let window = nodes.within(centre, window_radius(shape, distance, 12.0));
    local::fit(nodes, model, centre, window, nearest, scratch)
}
