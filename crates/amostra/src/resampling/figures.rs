//! Plots of bootstrap distributions and of influence values.

use resample::Resampled;
use smooth::{Bins, Sample};
use stat_math::order::{quantile_of_sorted, sorted};

use super::boot::ByTerm;
use crate::Level;
use crate::figure::{Axis, Figure, Layer, Panel};

const BINS: usize = 60;

/// The share of replicates at each end that may fall outside the plot, so that a few wild ones do
/// not squeeze the rest into one bar.
const HIDDEN_TAIL: f64 = 0.0005;

/// A histogram of the replicates for each group and term, with the intervals under it.
pub(super) fn distributions(title: &str, results: &[(String, ByTerm)], level: Level) -> Figure {
    let mut panels = Vec::new();
    for (group, terms) in results {
        for (term, boot) in terms {
            let names = [group.as_str(), if terms.len() > 1 { term } else { "" }];
            let names: Vec<&str> = names.into_iter().filter(|name| !name.is_empty()).collect();
            panels.push(Panel::new(names.join(": ")).layers(distribution(boot, level)));
        }
    }
    let x = match results.first().map(|(_, terms)| terms.as_slice()) {
        Some([(term, _)]) => Axis::new(term),
        _ => Axis::new("coefficient"),
    };
    Figure::new(x.free(), Axis::new("resamples").free())
        .title(title)
        .legend(format!("{level} interval"))
        .caption("The dashed line is the estimate from the sample.")
        .panels(panels)
}

/// The layer of the replicates, and its height.
fn histogram(boot: &Resampled) -> (Layer, f64) {
    let all = sorted(&boot.defined().collect::<Vec<_>>());
    let range = quantile_of_sorted(&all, HIDDEN_TAIL)..=quantile_of_sorted(&all, 1.0 - HIDDEN_TAIL);
    let shown: Vec<f64> = all.iter().copied().filter(|value| range.contains(value)).collect();
    let Ok(histogram) = Sample::new(&shown).and_then(|sample| sample.histogram(Bins::Count(BINS)))
    else {
        // Replicates that are all alike give no bins.
        let (value, count) = (*range.start(), all.len() as f64);
        return (Layer::segments([value], [0.0], [value], [count]), count);
    };
    let bars = || histogram.bars().iter();
    let layer = Layer::bars(
        bars().map(|bar| bar.low),
        bars().map(|bar| bar.high),
        bars().map(|bar| bar.count),
    );
    (layer, bars().map(|bar| bar.count).fold(0.0, f64::max))
}

fn distribution(boot: &Resampled, level: Level) -> Vec<Layer> {
    let (replicates, tallest) = histogram(boot);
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
pub(super) fn influences<'a>(
    title: &str,
    unit: &str,
    groups: impl Iterator<Item = (&'a str, Vec<f64>)>,
) -> Figure {
    let panel = |(group, influence): (&str, Vec<f64>)| {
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
