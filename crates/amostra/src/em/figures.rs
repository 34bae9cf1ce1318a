//! Plots of fits and studies.

use std::f64::consts::TAU;

use em_sim::{Cell, Component, LatentFit, LatentTable, Measure, MixtureFit};

use super::{Fit, Model};
use crate::figure::{Axis, Figure, Layer, Panel};

const CURVE_POINTS: usize = 400;

/// The figure around the panels of each group.
pub(super) fn fit(settings: &Fit, title: &str, panels: Vec<Panel>) -> Figure {
    let figure = match (settings.model, &settings.y[..]) {
        (Model::PoissonExponential | Model::BernoulliBeta, _) => Figure::new("EM steps", "θ"),
        (_, [x, y, ..]) => Figure::new(x.as_str(), y.as_str())
            .caption("Points take their likeliest component. Each ellipse holds 95% of one."),
        (Model::PoissonMixture, y) => Figure::new(y[0].as_str(), "probability"),
        (Model::GaussianMixture, y) => Figure::new(y[0].as_str(), "density"),
    };
    figure.title(title).panels(panels)
}

/// θ on its way to the limit.
pub(super) fn path(label: &str, fit: &LatentFit) -> Panel {
    let steps = || fit.trace().iter().map(|step| step.iteration as f64);
    let thetas = || fit.trace().iter().map(|step| step.parameters[0]);
    let limit = fit.theta().map(|theta| Layer::horizontal_rule(theta.value()).dashed().muted());
    Panel::new(label)
        .layers(limit)
        .layer(Layer::line(steps(), thetas()))
        .layer(Layer::points(steps(), thetas()))
}

fn series(index: usize) -> String {
    format!("component {}", index + 1)
}

/// A histogram under the components' densities and their sum.
pub(super) fn density(label: &str, fit: &MixtureFit, x: &[f64], counts: Option<&[f64]>) -> Panel {
    let (low, high) = x.iter().fold((x[0], x[0]), |(low, high), &x| (low.min(x), high.max(x)));
    let is_discrete = fit.components()[0].covariance(0, 0).is_none();
    let (start, width, grid): (f64, f64, Vec<f64>) = if is_discrete {
        let step = ((high - low) / CURVE_POINTS as f64).ceil().max(1.0);
        let grid = (0..).map(|i| low + step * f64::from(i)).take_while(|&x| x <= high);
        (low - 0.5, ((high - low + 1.0) / 60.0).ceil(), grid.collect())
    } else {
        // Each component gets its own points, however narrow it is.
        let around = |component: &Component| {
            let ([mean, _], [sd, ..]) = (centre(component), shape(component));
            (0..=CURVE_POINTS)
                .map(move |i| mean + sd * (7.0 * i as f64 / CURVE_POINTS as f64 - 3.5))
        };
        let mut grid: Vec<f64> = fit.components().iter().flat_map(around).collect();
        grid.sort_by(f64::total_cmp);
        let bins = (1.5 * fit.observations().sqrt()).clamp(5.0, 80.0).round();
        let width = (high - low) / bins * (1.0 + 1e-9);
        // Bins that hold unequal numbers of whole values would show false peaks.
        match x.iter().all(|x| x.fract() == 0.0) {
            true => (low - 0.5, width.ceil(), grid),
            false => (low, width, grid),
        }
    };
    let mut heights = vec![0.0; ((high - start) / width) as usize + 1];
    for (row, x) in x.iter().enumerate() {
        let share = counts.map_or(1.0, |counts| counts[row]) / fit.observations();
        heights[((x - start) / width) as usize] += share / width;
    }
    let edges = |from: usize| (from..from + heights.len()).map(|bin| start + width * bin as f64);
    let curves = fit.components().iter().enumerate().map(|(k, component)| {
        Layer::line(&grid, grid.iter().map(|&x| component.density(0, x))).series(series(k)).dashed()
    });
    let total = grid.iter().map(|&x| fit.components().iter().map(|c| c.density(0, x)).sum::<f64>());
    Panel::new(label)
        .layer(Layer::bars(edges(0), edges(1), &heights).muted())
        .layer(Layer::line(&grid, total).series("mixture"))
        .layers(curves)
}

/// The first two columns, with an ellipse for each component.
pub(super) fn scatter(
    label: &str,
    fit: &MixtureFit,
    [x, y]: [&[f64]; 2],
    memberships: &[Vec<f64>],
) -> Panel {
    let likeliest = MixtureFit::likeliest(memberships);
    let points = (0..memberships.len()).map(|k| {
        let rows = || (0..x.len()).filter(|&row| likeliest[row] == k);
        Layer::points(rows().map(|row| x[row]), rows().map(|row| y[row])).series(series(k))
    });
    let radius = (-2.0 * 0.05_f64.ln()).sqrt();
    let ellipses = fit.components().iter().enumerate().map(|(k, component)| {
        let ([x, y], [xx, yx, yy]) = (centre(component), shape(component));
        let circle = || (0..=120).map(|i| (TAU * f64::from(i) / 120.0).sin_cos());
        let across = circle().map(|(_, cos)| x + radius * xx * cos);
        Layer::line(across, circle().map(|(sin, cos)| y + radius * (yx * cos + yy * sin)))
            .series(series(k))
    });
    Panel::new(label).layers(points).layers(ellipses)
}

/// The first two means; NaN for a column that is not there.
fn centre(component: &Component) -> [f64; 2] {
    [0, 1].map(|i| component.means().get(i).map_or(f64::NAN, |mean| mean.value()))
}

/// The Cholesky factor of the first two columns' covariance, row by row.
fn shape(component: &Component) -> [f64; 3] {
    let entry = |i, j| component.covariance(i, j).map_or(f64::NAN, |entry| entry.value());
    let slant = entry(1, 0) / entry(0, 0).sqrt();
    [entry(0, 0).sqrt(), slant, (entry(1, 1) - slant * slant).sqrt()]
}

/// Bias and MSE against n, one line for each θ.
pub(super) fn study(title: &str, table: &LatentTable) -> Figure {
    let panel = |name: &str, axis: Axis, measure: fn(&Cell) -> Option<Measure>| {
        let lines =
            table.cells().chunk_by(|a, b| a.scenario.theta == b.scenario.theta).flat_map(|cells| {
                let mut cells: Vec<&Cell> = cells.iter().collect();
                cells.sort_by_key(|cell| cell.scenario.n);
                let n = || cells.iter().map(|cell| cell.scenario.n as f64);
                let at = |errors: f64| {
                    let shifted = move |m: Measure| m.value() + errors * m.mcse();
                    let value = move |cell: &&Cell| measure(cell).map_or(f64::NAN, shifted);
                    cells.iter().map(value).map(|value| if value < 0.0 { 0.0 } else { value })
                };
                [Layer::line(n(), at(0.0)), Layer::intervals(n(), at(0.0), at(-2.0), at(2.0))]
                    .map(|layer| layer.series(format!("θ = {}", cells[0].scenario.theta)))
            });
        Panel::new(name).y(axis).layers(lines)
    };
    let has_steps = table.cells().iter().any(|cell| cell.iterations.is_some());
    Figure::new("units (n)", "")
        .title(title)
        .caption("Bars span two Monte Carlo errors on each side.")
        .panel(panel("Absolute relative bias", Axis::new("% of θ").with_zero(), |cell| {
            cell.theta.rel_bias_pct()
        }))
        .panel(panel("Mean squared error", Axis::log("MSE"), |cell| cell.theta.mse()))
        .panels(has_steps.then(|| {
            panel("Steps of EM", Axis::new("mean steps").with_zero(), |cell| cell.iterations)
        }))
}
