use smooth::{Bar, Bins};

use super::{Variable, fault, read, weighted_by};
use crate::figure::{Figure, Layer, Panel};
use crate::report::by_group;
use crate::{Data, Options, Report, Result};

/// A histogram of one column. Rows: `low`, `high`, `count`, `density`.
#[derive(Debug, Clone)]
pub struct Histogram {
    /// The column.
    pub x: String,
    /// How to cut it. Each group gets bins of its own, which [`Bins::Width`] lines up.
    pub bins: Bins,
    /// A column of weights, which the counts then sum.
    pub weights: Option<String>,
}

impl Histogram {
    /// A histogram with Sturges's bins.
    pub fn new(x: impl Into<String>) -> Self {
        Self { x: x.into(), bins: Bins::Sturges, weights: None }
    }

    /// Counts the rows.
    ///
    /// # Errors
    /// A column that is missing or not numeric, a bad weight, or over a million bins.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        let weights = self.weights.as_deref();
        let frame = read(data, &[&self.x], weights, options)?;
        let (mut report, histograms) = by_group(&frame, &options.by, |group, part| {
            let variable = Variable::read(group, &self.x, weights)?;
            let histogram = variable.sample().and_then(|sample| sample.histogram(self.bins));
            let histogram = histogram.map_err(|error| fault(group, &self.x, error))?;
            for bar in histogram.bars() {
                let mut row = part.row();
                row.set("low", bar.low).set("high", bar.high);
                match weights {
                    Some(_) => row.set("count", bar.count),
                    None => row.set("count", bar.count as usize),
                };
                row.set("density", bar.density);
            }
            part.summarise("bins", histogram.bars().len()).summarise("n", group.len());
            Ok(histogram)
        })?;
        let title = format!("Histogram of {}{}", self.x, weighted_by(weights));
        report.heading.push(format!("{title}; {}, closed on the right", self.bins));
        report.figure = options.figure.then(|| {
            // Groups differ in size and in the width of their bins, so only densities compare.
            let (axis, height): (_, fn(&Bar) -> f64) = match histograms.len() {
                1 => ("count", |bar| bar.count),
                _ => ("density", |bar| bar.density),
            };
            let panel = |(label, histogram): &(String, smooth::Histogram)| {
                Panel::new(label).layer(bars(histogram, height))
            };
            Figure::new(self.x.as_str(), axis).title(title).panels(histograms.iter().map(panel))
        });
        Ok(report)
    }
}

pub(super) fn bars(histogram: &smooth::Histogram, height: impl Fn(&Bar) -> f64) -> Layer {
    let bars = || histogram.bars().iter();
    Layer::bars(bars().map(|bar| bar.low), bars().map(|bar| bar.high), bars().map(height))
}
