use smooth::{Bandwidth, Kernel, Rule, Sample};
use stat_types::Significant;

use super::histogram::bars;
use super::{Curves, Variable, Variants, convention, fault, read, weighted_by};
use crate::figure::{Axis, Figure, Layer, Panel};
use crate::message::setting;
use crate::report::{Part, by_group};
use crate::settings::Settings;
use crate::view::View;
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

    fn variants(&self) -> Variants<'_> {
        Variants { bandwidths: &self.bandwidths, kernels: &self.curves.kernels }
    }

    fn curves_of(
        &self,
        sample: &Sample<'_>,
        settings: &[(Bandwidth, Kernel)],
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
        settings.iter().map(estimate).collect()
    }

    fn estimate(
        &self,
        sample: &Sample<'_>,
        settings: &[(Bandwidth, Kernel)],
        part: &mut Part,
        options: &Options,
    ) -> Result<Vec<smooth::Density>, smooth::Error> {
        let curves = self.curves_of(sample, settings, options)?;
        for (&setting, curve) in settings.iter().zip(&curves) {
            for (&x, &density) in curve.x().iter().zip(curve.values()) {
                let mut row = part.row();
                self.variants().identify(&mut row, setting, curve.bandwidth());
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

    /// Gives every group the geometric mean of their bandwidths, and returns it. Under bandwidths
    /// of their own, a peak would be higher where the sample is larger.
    fn share_bandwidth(
        &self,
        groups: &mut [(String, Estimated)],
        options: &Options,
    ) -> Option<f64> {
        let (&[Bandwidth::Auto], &[kernel]) = (&self.bandwidths[..], &self.curves.kernels[..])
        else {
            return None;
        };
        if groups.len() < 2 {
            return None;
        }
        let logs = groups.iter().map(|(_, (_, curves))| curves[0].bandwidth().ln());
        let shared = (logs.sum::<f64>() / groups.len() as f64).exp();
        let again = |(_, (variable, _)): &(String, Estimated)| {
            self.curves_of(&variable.sample()?, &[(Bandwidth::Fixed(shared), kernel)], options)
        };
        let curves: Vec<_> = groups.iter().map(again).collect::<Result<_, _>>().ok()?;
        groups.iter_mut().zip(curves).for_each(|((_, (_, own)), curves)| *own = curves);
        Some(shared)
    }

    fn figure(
        &self,
        mut groups: Vec<(String, Estimated)>,
        settings: &[(Bandwidth, Kernel)],
        options: &Options,
    ) -> Figure {
        let shared = self.share_bandwidth(&mut groups, options);
        let variants = self.variants();
        let view = View::of(groups.iter().map(|(_, (variable, _))| &variable.x[..]));
        let found = |curve: &smooth::Density| (groups.len() == 1).then(|| curve.bandwidth());
        let line = |curve: &smooth::Density| match self.curves.at.is_empty() {
            false => Layer::points(curve.x(), curve.values()),
            true => Layer::line(curve.x(), curve.values()),
        };
        let mut caption = match shared {
            Some(h) => format!(
                "Kernel: {}. Bandwidth: {}, the geometric mean of the groups' own. ",
                settings[0].1,
                Significant(h, 3)
            ),
            None => variants.caption(found(&groups[0].1.1[0])),
        };
        if !view.is_whole() {
            caption += "The tail goes on beyond the axis.";
        }
        let figure = Figure::new(view.axis(&self.x), Axis::new("density").with_zero())
            .caption(caption.trim_end());
        if variants.is_single() && (2..=MOST_OVERLAID).contains(&groups.len()) {
            let lines = groups.iter().map(|(label, (_, curves))| line(&curves[0]).series(label));
            return figure.legend(options.by.join(", ")).layers(lines);
        }
        figure.panels(groups.iter().map(|(label, (variable, curves))| {
            let named =
                |(&setting, curve)| line(curve).series(variants.name(setting, found(curve)));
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
        let (weights, settings) = (self.weights.as_deref(), self.variants().settings()?);
        let frame = read(data, &[&self.x], weights, options)?;
        let (mut report, groups) = by_group(&frame, &options.by, |group, part| {
            self.curves.check_rows(settings.len(), part)?;
            let variable = Variable::read(group, &self.x, weights)?;
            let curves = variable
                .sample()
                .and_then(|sample| self.estimate(&sample, &settings, part, options));
            Ok((variable, curves.map_err(|error| fault(group, &self.x, error))?))
        })?;
        let title = format!("Density of {}{}", self.x, weighted_by(weights));
        report.figure =
            options.figure.then(|| self.figure(groups, &settings, options).title(&title));
        report.heading.push(title);
        self.curves.thin(&mut report);
        Ok(report)
    }
}

/// A histogram of the values in view, on the scale of the density of all.
fn backdrop(variable: &Variable, view: View) -> Option<Layer> {
    let (histogram, total) = variable.in_view(view)?;
    Some(bars(&histogram, Some(total)).muted())
}
