use smooth::{Bandwidth, Bins, Convention, Kernel, Rule, Sample};
use stat_types::Significant;

use super::histogram::bars;
use super::view::View;
use super::{Comparison, Places, Variable, fault, read, weighted_by};
use crate::figure::{Axis, Figure, Layer, Panel};
use crate::report::{Part, by_group};
use crate::{Data, Options, Report, Result};

/// More curves than this in one panel cannot be told apart.
const MOST_OVERLAID: usize = 6;

/// Kernel densities of one column. Rows: `x`, `density`; summary: `bandwidth`.
///
/// With several bandwidths or kernels there is a curve for each pair, and the rows say which.
#[derive(Debug, Clone)]
pub struct Density {
    /// The column.
    pub x: String,
    /// The bandwidths, or how to find them.
    pub bandwidths: Vec<Bandwidth>,
    /// The kernels.
    pub kernels: Vec<Kernel>,
    /// A column of weights.
    pub weights: Option<String>,
    /// The limits at which mass is reflected; either may be infinite.
    pub bounds: [f64; 2],
    /// Where to estimate.
    pub places: Places,
    /// Whether rules give the accurate bandwidths or R's.
    pub convention: Convention,
}

/// One group's data, and its curves in the order of the settings.
type Estimated = (Variable, Vec<smooth::Density>);

impl Density {
    /// A gaussian density with the automatic bandwidth.
    pub fn new(x: impl Into<String>) -> Self {
        Self {
            x: x.into(),
            bandwidths: vec![Bandwidth::Auto],
            kernels: vec![Kernel::Gaussian],
            weights: None,
            bounds: [f64::NEG_INFINITY, f64::INFINITY],
            places: Places::Adaptive,
            convention: Convention::Accurate,
        }
    }

    /// Estimates the densities.
    ///
    /// # Errors
    /// A column that is missing or not numeric, a bad weight, a value outside the bounds, or a
    /// rule that finds no bandwidth.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        let (weights, settings) = (self.weights.as_deref(), self.comparison().settings()?);
        let frame = read(data, &[&self.x], weights, options)?;
        let (mut report, groups) = by_group(&frame, &options.by, |group, part| {
            let variable = Variable::read(group, &self.x, weights)?;
            let curves =
                variable.sample().and_then(|sample| self.estimate(&sample, &settings, part));
            Ok((variable, curves.map_err(|error| fault(group, &self.x, error))?))
        })?;
        let title = format!("Density of {}{}", self.x, weighted_by(weights));
        report.figure =
            options.figure.then(|| self.figure(&groups, &settings, options).title(&title));
        report.heading.push(title);
        Ok(report)
    }

    fn comparison(&self) -> Comparison<'_> {
        Comparison { bandwidths: &self.bandwidths, kernels: &self.kernels }
    }

    fn estimate(
        &self,
        sample: &Sample<'_>,
        settings: &[(Bandwidth, Kernel)],
        part: &mut Part,
    ) -> Result<Vec<smooth::Density>, smooth::Error> {
        let start =
            sample.density().convention(self.convention).bounds(self.bounds[0], self.bounds[1]);
        let start = match &self.places {
            Places::Adaptive => start,
            Places::Even(count) => start.points(*count),
            Places::At(places) => start.at(places),
        };
        let estimate = |&(bandwidth, kernel): &(Bandwidth, Kernel)| {
            start.clone().bandwidth(bandwidth).kernel(kernel).estimate()
        };
        let curves: Vec<smooth::Density> =
            settings.iter().map(estimate).collect::<Result<_, _>>()?;
        for (&setting, curve) in settings.iter().zip(&curves) {
            for (&x, &density) in curve.x().iter().zip(curve.values()) {
                let mut row = part.row();
                self.comparison().identify(&mut row, setting, curve.bandwidth());
                row.set("x", x).set("density", density);
            }
            if setting.1 == self.kernels[0] {
                self.remark(setting.0, curve, part);
            }
        }
        if let [_] = self.bandwidths[..] {
            part.summarise("bandwidth", curves[0].bandwidth());
            part.summarise("rule", curves[0].rule().map(Rule::name));
        }
        if let [kernel] = self.kernels[..] {
            part.summarise("kernel", kernel.name());
        }
        part.summarise("n", sample.n());
        Ok(curves)
    }

    fn remark(&self, asked: Bandwidth, curve: &smooth::Density, part: &mut Part) {
        if asked == Bandwidth::Auto && curve.rule() == Some(Rule::Nrd0) {
            part.note("tied values drive Sheather and Jones's bandwidth towards zero, so Silverman's (nrd0) is used");
        }
        if let (Places::Even(_), [first, second, ..]) = (&self.places, curve.x())
            && second - first > 2.0 * curve.bandwidth()
        {
            part.note(format!(
                "the points lie {} bandwidths apart and may miss peaks; without --points the grid adapts",
                Significant((second - first) / curve.bandwidth(), 2)
            ));
        }
    }

    fn figure(
        &self,
        groups: &[(String, Estimated)],
        settings: &[(Bandwidth, Kernel)],
        options: &Options,
    ) -> Figure {
        let comparison = self.comparison();
        let view = View::of(groups.iter().map(|(_, (variable, _))| &variable.x[..]));
        let found = |curve: &smooth::Density| (groups.len() == 1).then(|| curve.bandwidth());
        let line = |curve: &smooth::Density| match self.places {
            Places::At(_) => Layer::points(curve.x(), curve.values()),
            _ => Layer::line(view.mask(curve.x()), curve.values()),
        };
        let caption = comparison.caption(found(&groups[0].1.1[0])) + &view.caption();
        let figure = Figure::new(self.x.as_str(), Axis::new("density").with_zero())
            .caption(caption.trim_end());
        if comparison.is_single() && (2..=MOST_OVERLAID).contains(&groups.len()) {
            let lines = groups.iter().map(|(label, (_, curves))| line(&curves[0]).series(label));
            return figure.legend(options.by.join(", ")).layers(lines);
        }
        figure.panels(groups.iter().map(|(label, (variable, curves))| {
            let named =
                |(&setting, curve)| line(curve).series(comparison.name(setting, found(curve)));
            Panel::new(label)
                .layers(backdrop(variable, view))
                .layers(settings.iter().zip(curves).map(named))
        }))
    }
}

/// A histogram of the values in view, on the scale of the density of all.
fn backdrop(variable: &Variable, view: View) -> Option<Layer> {
    let all = variable.sample().ok()?;
    let weight = |row: usize| variable.weights.as_ref().map_or(1.0, |weights| weights[row]);
    let in_view = |(row, &x): (usize, &f64)| if view.shows(x) { weight(row) } else { 0.0 };
    let weights: Vec<f64> = variable.x.iter().enumerate().map(in_view).collect();
    // Rice's rule, which shows more detail in a large sample than Sturges's.
    let bins = Bins::Count((2.0 * all.effective_size().cbrt()).min(60.0) as usize);
    let histogram = Sample::weighted(&variable.x, &weights).ok()?.histogram(bins).ok()?;
    let total: f64 = (0..variable.x.len()).map(weight).sum();
    Some(bars(&histogram, |bar| bar.count / total / (bar.high - bar.low)).muted())
}
