use smooth::{Bar, Bins};

use super::{Variable, fault, read, weighted_by};
use crate::figure::{Figure, Layer, Panel};
use crate::report::by_group;
use crate::settings::{Given, Kind, Settings, Value};
use crate::{Analysis, Data, Options, Report, Result};

/// Count the values of a column in bins.
///
/// Rows: `low`, `high`, `count`, `density`. Each group gets bins of its own, which `width` lines up.
#[derive(Debug, Clone, Settings)]
pub struct Histogram {
    /// The numeric column.
    #[setting(required, kind = Column)]
    pub x: String,
    /// sturges, scott, fd (Freedman–Diaconis), or a number of equal bins.
    #[setting(default = Bins::Sturges, value = "RULE|N")]
    pub bins: Bins,
    /// Bins of this width, with edges on its multiples.
    #[setting(excludes = "bins")]
    pub width: Option<f64>,
    /// Column of weights, which the counts then sum.
    #[setting(kind = Column)]
    pub weights: Option<String>,
}

impl Value for Bins {
    const KIND: Kind = Kind::Text;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        given.text()?.parse::<Self>().map_err(|error| error.to_string())
    }

    fn show(&self) -> serde_json::Value {
        match *self {
            Self::Sturges => "sturges".into(),
            Self::Scott => "scott".into(),
            Self::FreedmanDiaconis => "fd".into(),
            Self::Count(count) => count.into(),
            other => other.to_string().into(),
        }
    }
}

impl Histogram {
    /// A histogram with Sturges's bins.
    pub fn new(x: impl Into<String>) -> Self {
        Self { x: x.into(), ..Self::default() }
    }

    /// Counts the rows.
    ///
    /// # Errors
    /// A column that is missing or not numeric, a bad weight, or over a million bins.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }
}

impl Analysis for Histogram {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "histogram"
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let weights = self.weights.as_deref();
        let bins = self.width.map_or(self.bins, Bins::Width);
        let frame = read(data, &[&self.x], weights, options)?;
        let (mut report, histograms) = by_group(&frame, &options.by, |group, part| {
            let variable = Variable::read(group, &self.x, weights)?;
            let histogram = variable.sample().and_then(|sample| sample.histogram(bins));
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
        report.heading.push(format!("{title}; {bins}, closed on the right"));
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
