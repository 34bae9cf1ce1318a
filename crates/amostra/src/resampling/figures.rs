//! Plots of resampled statistics and of influence values.

use resample::Resampled;
use smooth::{Bins, Sample};
use stat_math::distribution::normal_pdf;
use stat_math::order::{quantile_of_sorted, sorted};

use super::boot::ByTerm;
use super::permute::Tests;
use crate::Level;
use crate::figure::{Axis, Figure, Layer, Panel};

const BINS: usize = 60;

/// The share of replicates at each end that may fall outside the plot, so that a few wild ones do
/// not squeeze the rest into one bar.
const HIDDEN_TAIL: f64 = 0.0005;

/// The name of a group, and of the term if there are several.
pub(super) fn panel_title(group: &str, term: &str, has_several: bool) -> String {
    match (group, has_several) {
        (_, false) => group.to_owned(),
        ("", true) => term.to_owned(),
        _ => format!("{group}: {term}"),
    }
}

/// A panel for each group and term, and an axis that names the term if there is only one.
fn panels<T>(
    results: &[(String, Vec<(String, T)>)],
    draw: impl Fn(&T) -> Vec<Layer>,
) -> (Vec<Panel>, Axis) {
    let mut panels = Vec::new();
    for (group, terms) in results {
        for (term, result) in terms {
            panels.push(Panel::new(panel_title(group, term, terms.len() > 1)).layers(draw(result)));
        }
    }
    match results.first().map(|(_, terms)| terms.as_slice()) {
        Some([(term, _)]) => (panels, Axis::new(term)),
        _ => (panels, Axis::new("value")),
    }
}

/// A histogram of the replicates for each group and term, with the intervals under it.
pub(super) fn distributions(title: &str, results: &[(String, ByTerm)], level: Level) -> Figure {
    let (panels, x) = panels(results, |boot| distribution(boot, level));
    Figure::new(x.free(), Axis::new("resamples").free())
        .title(title)
        .legend(format!("{level} interval"))
        .caption("The dashed line is the estimate from the sample.")
        .panels(panels)
}

/// The studentised replicates of each group and term, under the normal curve.
pub(super) fn studentised(title: &str, results: &[(String, ByTerm)]) -> Figure {
    let draw = |boot: &Resampled| {
        let pivots: Vec<f64> = boot.studentised_replicates().into_iter().flatten().collect();
        let grid = (-80..=80).map(|step| f64::from(step) / 20.0);
        let normal = Layer::line(grid.clone(), grid.map(normal_pdf));
        let bars = (!pivots.is_empty()).then(|| histogram(&pivots, Height::Density).0.muted());
        bars.into_iter().chain([normal]).collect()
    };
    Figure::new(Axis::new("studentised replicate").free(), Axis::new("density").free())
        .title(title)
        .caption("The curve is the standard normal density.")
        .panels(panels(results, draw).0)
}

/// A histogram of the statistic over the arrangements, for each group and term.
pub(super) fn arrangements(title: &str, results: &[(String, Tests)]) -> Figure {
    let (panels, x) = panels(results, |test| {
        let values: Vec<f64> = test.replicates().iter().flatten().copied().collect();
        let bars = (!values.is_empty()).then(|| histogram(&values, Height::Count).0.muted());
        bars.into_iter().chain([Layer::vertical_rule(test.value()).dashed()]).collect()
    });
    Figure::new(x.free(), Axis::new("arrangements").free())
        .title(title)
        .caption("The dashed line is the estimate from the sample.")
        .panels(panels)
}

/// What the height of a bar shows.
enum Height {
    Count,
    Density,
}

/// The layer of some replicates, and its height.
fn histogram(replicates: &[f64], height: Height) -> (Layer, f64) {
    let all = sorted(replicates);
    let range = quantile_of_sorted(&all, HIDDEN_TAIL)..=quantile_of_sorted(&all, 1.0 - HIDDEN_TAIL);
    let shown: Vec<f64> = all.iter().copied().filter(|value| range.contains(value)).collect();
    let Ok(histogram) = Sample::new(&shown).and_then(|sample| sample.histogram(Bins::Count(BINS)))
    else {
        // Replicates that are all alike give no bins.
        let (value, count) = (*range.start(), all.len() as f64);
        return (Layer::segments([value], [0.0], [value], [count]), count);
    };
    let bars = || histogram.bars().iter();
    let heights = bars().map(|bar| match height {
        Height::Count => bar.count,
        Height::Density => bar.count / (bar.high - bar.low) / all.len() as f64,
    });
    let layer = Layer::bars(bars().map(|bar| bar.low), bars().map(|bar| bar.high), heights.clone());
    (layer, heights.fold(0.0, f64::max))
}

fn distribution(boot: &Resampled, level: Level) -> Vec<Layer> {
    let (replicates, tallest) = histogram(&boot.defined().collect::<Vec<_>>(), Height::Count);
    let mut layers = vec![replicates.muted(), Layer::vertical_rule(boot.value()).dashed()];
    for (&method, line) in boot.methods().iter().zip(1..) {
        if let Ok(interval) = boot.interval(method, level) {
            let height = tallest * (1.0 + 0.06 * f64::from(line));
            let layer =
                Layer::intervals([height], [boot.value()], [interval.lower()], [interval.upper()]);
            layers.push(layer.flip().series(method.to_string()));
        }
    }
    layers
}

/// Each unit's influence, in order.
pub(super) fn influences(
    title: &str,
    unit: &str,
    groups: impl Iterator<Item = (String, Vec<f64>)>,
) -> Figure {
    let panel = |(group, influence): (String, Vec<f64>)| {
        let numbers = (1..=influence.len()).map(|number| number as f64);
        Panel::new(group)
            .layer(Layer::horizontal_rule(0.0).muted())
            .layer(Layer::points(numbers, influence))
    };
    Figure::new(Axis::new(format!("{unit}, in order")).free(), "influence")
        .title(title)
        .caption(format!("A {unit} above the line raises the estimate."))
        .panels(groups.map(panel))
}
