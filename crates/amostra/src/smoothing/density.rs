use smooth::{Bandwidth, Bins, Kernel, Rule, Sample};
use stat_types::Significant;

use super::histogram::bars;
use super::view::View;
use super::{Comparison, Curves, Variable, convention, fault, read, weighted_by};
use crate::figure::{Axis, Figure, Layer, Panel};
use crate::message::setting;
use crate::report::{Part, by_group};
use crate::settings::Settings;
use crate::{Analysis, Data, Options, Report, Result};

/// More curves than this in one panel cannot be told apart.
const MOST_OVERLAID: usize = 6;

/// Estimate the density of a column with a kernel.
///
/// Rows: `x`, `density`; summary: `bandwidth`. With several bandwidths or kernels there is a curve
/// for each pair, and the rows say which.
#[derive(Debug, Clone, Settings)]
pub struct Density {
    /// The numeric column.
    #[setting(required, kind = Column)]
    pub x: String,
    /// The kernel's standard deviation, or auto, nrd0, nrd, sj, sj-dpi, ucv or bcv; several are compared.
    #[setting(name = "bandwidth", default = vec![Bandwidth::Auto], value = "RULE|H,...")]
    pub bandwidths: Vec<Bandwidth>,
    /// The kernels, and where to estimate.
    #[setting(flatten)]
    pub curves: Curves,
    /// Column of weights.
    #[setting(kind = Column)]
    pub weights: Option<String>,
    /// Limits that the variable cannot pass, such as 0,inf.
    pub bounds: Option<(f64, f64)>,
    /// Use R's version of the bandwidth rule.
    pub r_compatible: bool,
}

/// One group's data, and its curves in the order of the settings.
type Estimated = (Variable, Vec<smooth::Density>);

impl Density {
    /// A gaussian density with the automatic bandwidth.
    pub fn new(x: impl Into<String>) -> Self {
        Self { x: x.into(), ..Self::default() }
    }

    /// Estimates the densities.
    ///
    /// # Errors
    /// A column that is missing or not numeric, a bad weight, a value outside the bounds, or a
    /// rule that finds no bandwidth.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    fn comparison(&self) -> Comparison<'_> {
        Comparison { bandwidths: &self.bandwidths, kernels: &self.curves.kernels }
    }

    fn estimate(
        &self,
        sample: &Sample<'_>,
        settings: &[(Bandwidth, Kernel)],
        part: &mut Part,
        options: &Options,
    ) -> Result<Vec<smooth::Density>, smooth::Error> {
        let mut start = sample.density().convention(convention(self.r_compatible));
        start = start.progress(options.progress_in_group());
        if let Some((lower, upper)) = self.bounds {
            start = start.bounds(lower, upper);
        }
        if let Some(count) = self.curves.points {
            start = start.points(count);
        }
        if !self.curves.at.is_empty() {
            start = start.at(&self.curves.at);
        }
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
            if setting.1 == self.curves.kernels[0] {
                self.remark(setting.0, curve, part);
            }
        }
        if let [_] = self.bandwidths[..] {
            part.summarise("bandwidth", curves[0].bandwidth());
            part.summarise("rule", curves[0].rule().map(Rule::name));
        }
        if let [kernel] = self.curves.kernels[..] {
            part.summarise("kernel", kernel.name());
        }
        part.summarise("n", sample.n());
        Ok(curves)
    }

    fn remark(&self, asked: Bandwidth, curve: &smooth::Density, part: &mut Part) {
        if asked == Bandwidth::Auto && curve.rule() == Some(Rule::Nrd0) {
            part.note("tied values drive Sheather and Jones's bandwidth towards zero, so Silverman's (nrd0) is used");
        }
        if let (Some(_), [first, second, ..]) = (self.curves.points, curve.x())
            && second - first > 2.0 * curve.bandwidth()
        {
            part.note(format!(
                "the points lie {} bandwidths apart and may miss peaks; without {} the grid adapts",
                Significant((second - first) / curve.bandwidth(), 2),
                setting("points")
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
        let line = |curve: &smooth::Density| match self.curves.at.is_empty() {
            false => Layer::points(curve.x(), curve.values()),
            true => Layer::line(view.mask(curve.x()), curve.values()),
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

impl Analysis for Density {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "density"
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let (weights, settings) = (self.weights.as_deref(), self.comparison().settings()?);
        let frame = read(data, &[&self.x], weights, options)?;
        let (mut report, groups) = by_group(&frame, &options.by, |group, part| {
            let variable = Variable::read(group, &self.x, weights)?;
            let curves = variable
                .sample()
                .and_then(|sample| self.estimate(&sample, &settings, part, options));
            Ok((variable, curves.map_err(|error| fault(group, &self.x, error))?))
        })?;
        let title = format!("Density of {}{}", self.x, weighted_by(weights));
        report.figure =
            options.figure.then(|| self.figure(&groups, &settings, options).title(&title));
        report.heading.push(title);
        Ok(report)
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
