//! Kernel density estimates.

use std::fmt;
use std::sync::Arc;

use stat_math::{parallel, vectorised};
use stat_types::{Cancelled, Progress, Significant, write_table};

use crate::grid::Grid;
use crate::kernel::Shape;
use crate::lanes::{LANES, lanes, load, total};
use crate::nodes::{Nodes, bin};
use crate::{Bandwidth, Convention, Error, Kernel, Rule, Sample};

/// Up to this many rows, the sums run over the rows themselves.
const EXACT_ROWS: usize = 4096;
/// Few nodes are in reach of a place, so only thousands of places are worth threads.
const WORK_PER_PLACE: usize = 16;

/// A density at a list of places: f(t) = Σ wᵢ·K((t − xᵢ)/h) / (h·Σw); R's `density`.
///
/// It is exact up to 4,096 rows, and beyond that within 1e-4 of the exact curve's peak.
#[derive(Debug, Clone, PartialEq)]
pub struct Density {
    x: Vec<f64>,
    values: Vec<f64>,
    bandwidth: f64,
    rule: Option<Rule>,
    kernel: Kernel,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Density { x: Vec<f64>, values: Vec<f64>, bandwidth: f64, rule: Option<Rule>, kernel: Kernel },
    |density| density.x.len() == density.values.len()
        && density.bandwidth > 0.0
        && density.values.iter().all(|&value| value >= 0.0)
);

impl Density {
    /// The places.
    pub fn x(&self) -> &[f64] {
        &self.x
    }

    /// The density at each place.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The kernel's standard deviation.
    pub fn bandwidth(&self) -> f64 {
        self.bandwidth
    }

    /// The rule that gave the bandwidth. Under [`Bandwidth::Auto`], [`Rule::Nrd0`] means that
    /// the data is too heaped for Sheather and Jones's.
    pub fn rule(&self) -> Option<Rule> {
        self.rule
    }

    /// The kernel.
    pub fn kernel(&self) -> Kernel {
        self.kernel
    }
}

impl fmt::Display for Density {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} kernel, bandwidth {}", self.kernel, Significant(self.bandwidth, 6))?;
        let row = |(&x, &value)| [x, value].map(|v| Significant(v, 6).to_string()).to_vec();
        write_table(f, &["x", "density"], self.x.iter().zip(&self.values).map(row))
    }
}

/// The settings of a [`Density`]; see [`Sample::density`].
#[derive(Debug, Clone)]
#[must_use]
pub struct DensityBuilder<'a> {
    sample: &'a Sample<'a>,
    bandwidth: Bandwidth,
    kernel: Kernel,
    convention: Convention,
    bounds: [f64; 2],
    grid: Grid<'a>,
    progress: Progress,
}

impl Sample<'_> {
    /// Starts a kernel density estimate.
    ///
    /// ```
    /// use smooth::{Kernel, Sample};
    ///
    /// let sample = Sample::new(&[0.0, 1.0, 5.0, 6.0])?;
    /// let density = sample.density().kernel(Kernel::Rectangular).bandwidth(1.0).at(&[0.5]);
    /// // Half the rows lie within the radius √3.
    /// assert!((density.estimate()?.values()[0] - 0.5 / (2.0 * 3_f64.sqrt())).abs() < 1e-12);
    /// # Ok::<(), smooth::Error>(())
    /// ```
    pub fn density(&self) -> DensityBuilder<'_> {
        DensityBuilder {
            sample: self,
            bandwidth: Bandwidth::Auto,
            kernel: Kernel::Gaussian,
            convention: Convention::Accurate,
            bounds: [f64::NEG_INFINITY, f64::INFINITY],
            grid: Grid::Adaptive,
            progress: Progress::default(),
        }
    }
}

impl<'a> DensityBuilder<'a> {
    /// A number, a [`Rule`] or a [`Bandwidth`]; [`Bandwidth::Auto`] by default.
    pub fn bandwidth(self, bandwidth: impl Into<Bandwidth>) -> Self {
        Self { bandwidth: bandwidth.into(), ..self }
    }

    /// The kernel; gaussian by default.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// Whose version of a bandwidth rule to use.
    pub fn convention(self, convention: Convention) -> Self {
        Self { convention, ..self }
    }

    /// Limits that the variable cannot pass; either may be infinite. The mass that would cross
    /// one is reflected back, so the density still integrates to 1.
    pub fn bounds(self, lower: f64, upper: f64) -> Self {
        Self { bounds: [lower, upper], ..self }
    }

    /// Estimates at exactly this many evenly spaced places, to three bandwidths past the data.
    ///
    /// The default is 512, but where those would lie over a bandwidth apart they give way to
    /// closer ones around the data.
    pub fn points(self, count: usize) -> Self {
        Self { grid: Grid::Even(count), ..self }
    }

    /// Estimates at these places.
    pub fn at(self, places: &'a [f64]) -> Self {
        Self { grid: Grid::At(places), ..self }
    }

    /// Lets an observer cancel the search for a bandwidth and the sums.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Computes the density.
    ///
    /// # Errors
    /// If a setting is out of range, a value lies outside the bounds, or the rule finds no
    /// bandwidth, as for constant data.
    pub fn estimate(self) -> Result<Density, Error> {
        let (sample, [lower, upper]) = (self.sample, self.bounds);
        self.check_bounds()?;
        let (h, rule) = sample.resolve(self.bandwidth, self.convention, &self.progress)?;
        if h > 10.0 * (upper - lower) {
            return Err(Error::WiderThanBounds { bandwidth: h });
        }
        let ends = [lower.max(sample.extent.min - 3.0 * h), upper.min(sample.extent.max + 3.0 * h)];
        let x = self.grid.places(ends, h, h, || sample.outline(2.0 * h))?;

        let shape = self.kernel.scaled(h);
        // A gaussian underflows at 38 bandwidths, and is lost beside the error of the nodes at 9.
        let reach = shape.radius.min(if sample.n() <= EXACT_ROWS { 38.0 } else { 9.0 } * h);
        let centres = || x.iter().flat_map(|&x| self.images(x, reach)).collect::<Vec<_>>();
        let nodes = if sample.n() <= EXACT_ROWS {
            sample.nodes(0.0)
        } else if self.kernel == Kernel::Gaussian {
            sample.nodes_near(&centres(), reach, h / 3.0)
        } else {
            Arc::new(bin(sample.rows(), h / 8.0, &shape.corners(&centres())))
        };
        let at = |&x: &f64| {
            self.progress.check()?;
            let sums = self.images(x, reach).map(|image| kernel_sum(&nodes, shape, image, reach));
            Ok::<_, Cancelled>(sums.fold(0.0, |a, b| a + b) / sample.total_weight / shape.area())
        };
        let values = parallel::map(x.len(), x.len() * WORK_PER_PLACE, |place| at(&x[place]));
        let values = values.into_iter().collect::<Result<_, _>>()?;
        Ok(Density { x, values, bandwidth: h, rule, kernel: self.kernel })
    }

    fn check_bounds(&self) -> Result<(), Error> {
        let (Sample { given, extent, .. }, [lower, upper]) = (self.sample, self.bounds);
        if lower.is_nan() || upper.is_nan() || lower >= upper {
            return Err(Error::Bounds { lower, upper });
        }
        let outside = |[x, weight]: [f64; 2]| weight > 0.0 && (x < lower || x > upper);
        if (extent.min < lower || extent.max > upper)
            && let Some(row) = given.pairs(0..given.len()).position(outside)
        {
            return Err(Error::OutOfBounds { row, value: given.x[row], lower, upper });
        }
        Ok(())
    }

    /// A place and those of its mirror images in the bounds that lie within `reach` of them.
    /// A place outside the bounds has none.
    fn images(&self, place: f64, reach: f64) -> impl Iterator<Item = f64> {
        let [lower, upper] = self.bounds;
        let inside = (lower..=upper).contains(&place);
        // Between two mirrors the images go on, at distances that alternate.
        let beyond = move |bound: f64, direction: f64, near: f64, far: f64| {
            let distance = move |k: usize| match k {
                0 => near,
                _ => k as f64 * (upper - lower) + if k.is_multiple_of(2) { near } else { far },
            };
            let distances = (0..).map(distance).take_while(move |&d| inside && d <= reach);
            distances.map(move |d| bound + direction * d)
        };
        let (above_lower, below_upper) = (place - lower, upper - place);
        (inside.then_some(place).into_iter())
            .chain(beyond(lower, -1.0, above_lower, below_upper))
            .chain(beyond(upper, 1.0, below_upper, above_lower))
    }
}

vectorised! {
    fn kernel_sum(nodes: &Nodes, shape: Shape, centre: f64, reach: f64) -> f64 {
        let mut sums = [0.0; LANES];
        for start in nodes.within(centre, reach).step_by(LANES) {
            let (x, mass) = (load(&nodes.x, start), load(&nodes.mass, start));
            let heights = shape.heights(lanes(|i| x[i] - centre), [0.0; LANES]);
            sums = lanes(|i| sums[i] + mass[i] * heights[i]);
        }
        total(sums)
    }
}
