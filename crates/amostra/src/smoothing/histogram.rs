use smooth::{Bins, Sample};
use stat_types::Significant;

use super::{Variable, fault, read, weighted_by};
use crate::figure::{Figure, Layer, Panel};
use crate::report::by_group;
use crate::settings::{Given, Kind, Settings, Value};
use crate::view::View;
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
    /// Plot densities, whose areas add up to one, in place of counts. Groups always get them.
    pub density: bool,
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
            if let Bins::Count(count) = bins {
                part.check_rows(count as f64, "bins")?;
            }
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
            Ok((variable, histogram))
        })?;
        let title = format!("Histogram of {}{}", self.x, weighted_by(weights));
        report.heading.push(format!("{title}; {bins}, closed on the right"));
        report.figure = options.figure.then(|| self.figure(&histograms).title(title));
        Ok(report)
    }
}

impl Histogram {
    fn figure(&self, groups: &[(String, (Variable, smooth::Histogram))]) -> Figure {
        // Groups differ in size and in the width of their bins, so only densities compare.
        let is_density = self.density || groups.len() > 1;
        let view = View::of(groups.iter().map(|(_, (variable, _))| &variable.x[..]));
        // Sturges's few bins span the far values too, and leave the rest in one bar.
        let is_default = self.width.is_none() && self.bins == Bins::Sturges;
        let finer = |(_, (variable, _)): &(String, (Variable, _))| Some(variable.in_view(view)?.0);
        let finer = groups.first().filter(|_| is_default && !view.is_whole()).and_then(finer);
        let width = finer.map(|finer| finer.bars()[0].high - finer.bars()[0].low);
        let panel = |(label, (variable, own)): &(String, (Variable, smooth::Histogram))| {
            let finer = width.and_then(|width| variable.binned_in_view(view, Bins::Width(width)));
            let total: f64 = own.bars().iter().map(|bar| bar.count).sum();
            Panel::new(label)
                .layer(bars(finer.as_ref().unwrap_or(own), is_density.then_some(total)))
        };
        let mut caption = Vec::new();
        caption.extend(width.map(|width| {
            format!("Bins of width {}, finer than the table's.", Significant(width, 6))
        }));
        // Bins that were asked for are all shown.
        let x = if width.is_some() { view.axis(&self.x) } else { self.x.as_str().into() };
        caption
            .extend(width.map(|_| beyond(view, groups.iter().map(|(_, (variable, _))| variable))));
        Figure::new(x, if is_density { "density" } else { "count" })
            .caption(caption.join(" "))
            .panels(groups.iter().map(panel))
    }
}

impl Variable {
    /// A histogram of the values in view, and the weight of all. It has the bins of Rice's rule,
    /// which shows more detail in a large sample than Sturges's, with round edges.
    pub(super) fn in_view(&self, view: View) -> Option<(smooth::Histogram, f64)> {
        let count = (2.0 * self.sample().ok()?.effective_size().cbrt()).min(60.0);
        let shown = || self.x.iter().copied().filter(|&x| view.shows(x));
        let least = (shown().reduce(f64::max)? - shown().reduce(f64::min)?) / count;
        let power = 10_f64.powf(least.log10().floor());
        let width = [1.0, 2.0, 2.5, 5.0, 10.0]
            .map(|step| step * power)
            .into_iter()
            .find(|&w| w >= least)?;
        let total =
            self.weights.as_ref().map_or(self.x.len() as f64, |weights| weights.iter().sum());
        Some((self.binned_in_view(view, Bins::Width(width))?, total))
    }

    fn binned_in_view(&self, view: View, bins: Bins) -> Option<smooth::Histogram> {
        let weight = |row: usize| self.weights.as_ref().map_or(1.0, |weights| weights[row]);
        let rows = (0..self.x.len()).filter(|&row| view.shows(self.x[row]));
        let (x, weights): (Vec<f64>, Vec<f64>) = rows.map(|row| (self.x[row], weight(row))).unzip();
        Sample::weighted(&x, &weights).ok()?.histogram(bins).ok()
    }
}

/// A sentence on the rows that a view leaves out, if it leaves out any.
pub(super) fn beyond<'a>(view: View, variables: impl Iterator<Item = &'a Variable>) -> String {
    match variables.flat_map(|variable| variable.x.iter()).filter(|&&x| !view.shows(x)).count() {
        0 => String::new(),
        1 => "One far row has no bar.".to_owned(),
        rows => format!("{rows} far rows have no bar."),
    }
}

/// Bars of counts or, given the weight of all rows, of densities.
pub(super) fn bars(histogram: &smooth::Histogram, total: Option<f64>) -> Layer {
    let bars = || histogram.bars().iter();
    let heights = bars().map(|bar| bar.count / total.map_or(1.0, |all| all * (bar.high - bar.low)));
    Layer::bars(bars().map(|bar| bar.low), bars().map(|bar| bar.high), heights)
}
