//! Plots of a cross-validation.

use mlsample::Validation;

use super::super::grid::Grid;
use super::super::measures::{Curves, names};
use super::models::{Compared, Tuned};
use crate::figure::{Axis, Figure, Layer};

/// The measure against a tuned setting; or else the curves of any probabilities; or else the measure
/// of each model, or of each fold.
pub(super) fn draw(mut results: Vec<(String, Compared)>) -> Figure {
    let mut curves = Curves::default();
    results.iter_mut().for_each(|(_, own)| curves.append(std::mem::take(&mut own.curves)));
    let panels = curves.panels();
    let models = &results[0].1.models;
    let measure = names(models[0].best().measure()).1;
    let only = || results.iter().map(|(group, own)| (group, &own.models[0]));
    match &models[..] {
        [first] if first.has_choice() => {
            let Grid { setting, values } = &first.grids[0];
            let on_log_scale = setting == "lambda" && values.iter().all(|&value| value > 0.0);
            Figure::new(if on_log_scale { Axis::log(setting) } else { Axis::new(setting) }, measure)
                .caption("Solid: on held-out rows, within one standard error. Dashed: on the training rows.")
                .layers(only().flat_map(|(group, tuned)| against_setting(tuned, group)))
        }
        _ if !panels.is_empty() => Figure::new("", "").panels(panels),
        [_] => Figure::new("fold", Axis::new(measure).with_zero())
            .caption("The dashed line is the error pooled over all rows.")
            .layers(only().flat_map(|(group, tuned)| by_fold(tuned.best(), group))),
        several => {
            Figure::new(Axis::categories("", several.iter().map(|own| own.model.name())), measure)
                .caption("Bars span one standard error on each side.")
                .layers(results.iter().map(|(group, own)| by_model(&own.models).series(group)))
        }
    }
}

/// The measure, moved by so many standard errors.
fn shifted(result: &Validation, errors: f64) -> f64 {
    result.value()
        + if errors == 0.0 { 0.0 } else { errors * result.std_error().unwrap_or(f64::NAN) }
}

fn by_model(models: &[Tuned]) -> Layer {
    let at = |errors| models.iter().map(move |own| shifted(own.best(), errors));
    Layer::intervals((0..models.len()).map(|at| at as f64), at(0.0), at(-1.0), at(1.0))
}

fn by_fold(result: &Validation, group: &str) -> [Layer; 2] {
    let (folds, per_repeat) = (result.folds(), result.folds_per_repeat());
    // Each repeat of a holdout is one fold.
    let cycle = if per_repeat == 1 { folds.len() } else { per_repeat };
    let numbers = (0..folds.len()).map(|index| (index % cycle + 1) as f64);
    let points = Layer::points(numbers, folds.iter().map(|fold| fold.error.unwrap_or(f64::NAN)));
    [points, Layer::horizontal_rule(result.value()).dashed()].map(|layer| layer.series(group))
}

/// The measure against the first setting, with lines for each combination of the others.
fn against_setting(tuned: &Tuned, group: &str) -> Vec<Layer> {
    let (all, candidates) = (tuned.combinations.len(), tuned.tunings[0].candidates());
    let lines = all / tuned.grids[0].values.len();
    let curve = |first: usize| {
        let others = (tuned.settings(first).skip(1))
            .map(|(setting, value)| format!("{setting} = {}", serde_json::Value::from(value)));
        let series: Vec<String> =
            (!group.is_empty()).then(|| group.to_owned()).into_iter().chain(others).collect();
        let mut points: Vec<(f64, &Validation)> = (first..all)
            .step_by(lines)
            .map(|at| (tuned.combinations[at][0], &candidates[at]))
            .collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let x = || points.iter().map(|point| point.0);
        let y = |errors: f64| points.iter().map(move |point| shifted(point.1, errors));
        let training = points.iter().map(|point| point.1.training_value().unwrap_or(f64::NAN));
        [
            Layer::band(x(), y(-1.0), y(1.0)),
            Layer::line(x(), y(0.0)),
            Layer::points(x(), y(0.0)),
            Layer::line(x(), training).dashed(),
        ]
        .map(|layer| layer.series(series.join(", ")))
    };
    (0..lines).flat_map(curve).collect()
}
