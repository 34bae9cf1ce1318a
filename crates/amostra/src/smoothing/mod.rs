//! Histograms, densities, kernel regression and conditional means.
//!
//! ```
//! use amostra::smoothing::Smooth;
//! use amostra::{Data, Options};
//!
//! let data = Data::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/mcycle.csv"))?;
//! let report = Smooth::new("times", "accel").run(&data, &Options::default())?;
//! assert!((report.summary_number("bandwidth").unwrap() - 1.4758).abs() < 1e-4);
//! # Ok::<(), amostra::Error>(())
//! ```

mod bandwidths;
mod cef;
mod cef_figure;
mod density;
mod histogram;
mod regression;
mod under_design;

pub use bandwidths::Bandwidths;
pub use cef::Cef;
pub use cef_figure::Drawn;
pub use density::Density;
pub use histogram::Histogram;
pub use regression::{Candidates, Smooth};
pub use smooth::{Bandwidth, Bins, Degree, Kernel, Rule};
use smooth::{Convention, DEFAULT_POINTS, Sample};
use stat_formula::Numbers;
use stat_types::Significant;
pub use under_design::UnderDesign;

use crate::report::{Part, Row};
use crate::settings::{Settings, choices, parsed};
use crate::{Data, Error, Frame, Options, Result};

parsed!(Bandwidth, Kernel, Rule);
choices!(Degree { "0" => Constant, "1" => Linear, "2" => Quadratic });

/// The kernel of a curve, and where it is estimated.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Curves {
    /// gaussian, epanechnikov, rectangular, triangular, biweight or cosine; several are compared.
    #[setting(name = "kernel", default = vec![Kernel::Gaussian], value = "K,...")]
    pub kernels: Vec<Kernel>,
    /// Exactly this many evenly spaced points; by default 512, or more if the bandwidth is narrow.
    pub points: Option<usize>,
    /// Estimate at these values only.
    #[setting(excludes = "points")]
    pub at: Vec<f64>,
}

/// The rows of a curve that a screen shows, unless the points were chosen.
const CURVE_ROWS: usize = 25;

impl Curves {
    /// Refuses so many curves in each group if their points would be too many.
    fn check_rows(&self, curves: usize, part: &Part) -> Result<()> {
        match self.at.len() {
            0 => part
                .check_rows(curves as f64 * self.points.unwrap_or(DEFAULT_POINTS) as f64, "points"),
            given => part.check_rows(curves as f64 * given as f64, "at"),
        }
    }

    fn thin(&self, report: &mut crate::Report) {
        if self.points.is_none() && self.at.is_empty() {
            report.view = Some(amostra_render::Table::thinned(report.rows.clone(), CURVE_ROWS));
        }
    }
}

fn convention(r_compatible: bool) -> Convention {
    if r_compatible { Convention::R } else { Convention::Accurate }
}

/// The rows that have a value in each of `variables`, with their weights and keys.
fn read(
    data: &Data,
    variables: &[&str],
    weights: Option<&str>,
    options: &Options,
) -> Result<Frame> {
    let by = options.by.iter().map(String::as_str);
    let names: Vec<&str> = variables.iter().copied().chain(weights).chain(by).collect();
    data.read(&names)?.complete(variables)
}

/// A method's error on the rows of `frame`, while it worked on `column`.
fn fault(frame: &Frame, column: &str, error: smooth::Error) -> Error {
    use smooth::Error::{Bounds, Count, KernelNotInR, NotPositive, OutOfBounds, Point, Value};
    if let Value { what: "x", .. } = error
        && let Err(named) = frame.numbers(column)
    {
        return named;
    }
    match error {
        Bounds { .. } | Count { .. } | KernelNotInR | NotPositive { .. } | Point { .. } => {
            Error::usage(error.to_string())
        }
        OutOfBounds { row, lower, upper, .. } => {
            frame.bad_value(column, row, &format!("that is outside the bounds {lower} and {upper}"))
        }
        _ => frame.fault(&format!("column `{column}`"), error.row(), error),
    }
}

/// One column of one group, with its weights.
struct Variable {
    x: Numbers,
    weights: Option<Numbers>,
}

impl Variable {
    fn read(frame: &Frame, x: &str, weights: Option<&str>) -> Result<Self> {
        // `Sample` looks for infinite values itself, and on every core.
        let x = frame.column(x)?.numbers().map_err(|error| frame.trace(error))?;
        Ok(Self { x, weights: weights.map(|name| frame.weights(name)).transpose()? })
    }

    fn sample(&self) -> Result<Sample<'_>, smooth::Error> {
        match &self.weights {
            Some(weights) => Sample::weighted(&self.x, weights),
            None => Sample::new(&self.x),
        }
    }
}

/// The words that end a heading where there are weights.
fn weighted_by(weights: Option<&str>) -> String {
    weights.map(|name| format!(", weighted by {name}")).unwrap_or_default()
}

/// The bandwidths and kernels that one call compares: each with each.
#[derive(Clone, Copy)]
struct Variants<'a> {
    bandwidths: &'a [Bandwidth],
    kernels: &'a [Kernel],
}

impl Variants<'_> {
    fn settings(self) -> Result<Vec<(Bandwidth, Kernel)>> {
        let mut settings = Vec::new();
        for &kernel in self.kernels {
            for &bandwidth in self.bandwidths {
                if !settings.contains(&(bandwidth, kernel)) {
                    settings.push((bandwidth, kernel));
                }
            }
        }
        if settings.is_empty() {
            return Err(Error::usage("give at least one bandwidth and one kernel"));
        }
        Ok(settings)
    }

    fn is_single(self) -> bool {
        self.bandwidths.len() == 1 && self.kernels.len() == 1
    }

    /// Starts a row with the fields that tell the curves apart, given the bandwidth `h` found.
    fn identify(self, row: &mut Row<'_>, (asked, kernel): (Bandwidth, Kernel), h: f64) {
        let is_rule = |bandwidth: &Bandwidth| !matches!(bandwidth, Bandwidth::Fixed(_));
        if self.kernels.len() > 1 {
            row.set("kernel", kernel.name());
        }
        if self.bandwidths.len() > 1 && self.bandwidths.iter().any(is_rule) {
            row.set("rule", is_rule(&asked).then(|| asked.to_string()));
        }
        if !self.is_single() {
            row.set("bandwidth", h);
        }
    }

    /// A curve's name in a legend, which is the same in every group. It has the bandwidth `h`
    /// that was found only if that is given.
    fn name(self, (asked, kernel): (Bandwidth, Kernel), h: Option<f64>) -> String {
        let bandwidth = match (asked, h) {
            (Bandwidth::Fixed(h), _) => format!("h = {}", Significant(h, 6)),
            (rule, Some(h)) => format!("h = {} ({rule})", Significant(h, 3)),
            (rule, None) => rule.to_string(),
        };
        match (self.bandwidths.len(), self.kernels.len()) {
            (1, 1) => String::new(),
            (1, _) => kernel.to_string(),
            (_, 1) => bandwidth,
            _ => format!("{kernel}, {bandwidth}"),
        }
    }

    /// What all curves share, as a sentence, given the bandwidth `h` if they share that too.
    fn caption(self, h: Option<f64>) -> String {
        let kernel = match self.kernels {
            [kernel] => format!("Kernel: {kernel}. "),
            _ => String::new(),
        };
        let bandwidth = match (self.bandwidths, h) {
            ([Bandwidth::Fixed(h)], _) => format!("Bandwidth: {}. ", Significant(*h, 6)),
            ([rule], Some(h)) => format!("Bandwidth: {} ({rule}). ", Significant(h, 3)),
            ([rule], None) => format!("Bandwidth: {rule}, for each curve. "),
            _ => String::new(),
        };
        kernel + &bandwidth
    }
}
