//! Plots of a fit: its curve if it has one predictor, its coefficients, or its ridge path.

use std::collections::HashMap;

use regress::{Family, Fit, RidgeFit, RidgePath};
use stat_formula::{Column, Encoding, Numbers, Terms};
use stat_types::{Estimate, Interval, Level};

use super::Group;
use super::inputs::predictors;
use crate::figure::{Axis, Figure, Layer, Panel};
use crate::view::View;
use crate::{Options, Report, Result};

const CURVE_POINTS: usize = 200;
const PATH_POINTS: usize = 60;
/// More lines than this cannot be told apart by colour.
const MOST_NAMED: usize = 10;
const MOST_LINES: usize = 100;
const MOST_COEFFICIENTS: usize = 60;

/// What one group adds to the plot.
pub(super) enum Sketch {
    Curve { x: Numbers, y: Numbers, grid: Vec<f64>, means: Vec<Estimate> },
    Residuals { fitted: Vec<f64>, residuals: Vec<f64> },
    Path { penalties: Vec<f64>, errors: Vec<f64>, chosen: f64, lines: Vec<(String, Vec<f64>)> },
}

impl Sketch {
    pub fn of_fit(fit: &Fit, group: &Group) -> Self {
        Self::curve(fit, group).unwrap_or_else(|| {
            let solution = fit.solution();
            let residuals = match fit.family() {
                Family::Gaussian => solution.residuals().to_vec(),
                _ => solution.deviance_residuals(),
            };
            let fitted = match group.panel.factors[..] {
                [] => solution.fitted(),
                _ => group.inputs.response.iter().zip(&residuals).map(|(y, e)| y - e).collect(),
            };
            Self::Residuals { fitted, residuals }
        })
    }

    /// The fitted curve, if every term is a function of one column of numbers.
    fn curve(fit: &Fit, group: &Group) -> Option<Self> {
        let formula = &group.inputs.formula;
        let [name] = &formula.terms().predictor_columns()[..] else { return None };
        if formula.terms().has_offset()
            || !group.panel.factors.is_empty()
            || formula.encodings().iter().any(|encoding| *encoding != Encoding::Number)
        {
            return None;
        }
        let x = group.frame.numbers(name).ok()?;
        let (low, high) =
            (x.iter().copied().reduce(f64::min)?, x.iter().copied().reduce(f64::max)?);
        let grid: Vec<f64> = (0..CURVE_POINTS)
            .map(|at| low + (high - low) * at as f64 / (CURVE_POINTS - 1) as f64)
            .collect();
        let table = Column::into_batch([Column::of_numbers(name, grid.clone())]).ok()?;
        let matrix = formula.matrix(&formula.values(&table).ok()?).ok()?;
        let means = fit.predict(&predictors(&matrix, CURVE_POINTS)).ok()?;
        Some(Self::Curve { x, y: group.inputs.response.clone(), grid, means })
    }

    /// The standardised coefficients that are largest at the chosen penalty, along the path.
    pub fn of_path(path: &RidgePath, fit: &RidgeFit) -> Result<Self, regress::Error> {
        let (penalties, deviations) = (path.penalties(PATH_POINTS), path.deviations());
        let standardised =
            |fit: &RidgeFit, j: usize| fit.values()[j].unwrap_or(0.0) * deviations[j];
        let mut shown: Vec<usize> =
            (0..deviations.len()).filter(|&j| deviations[j] > 0.0).collect();
        shown.sort_by(|&a, &b| standardised(fit, b).abs().total_cmp(&standardised(fit, a).abs()));
        let mut lines: Vec<(String, Vec<f64>)> =
            shown.iter().take(MOST_LINES).map(|&j| (fit.names()[j].clone(), Vec::new())).collect();
        for &penalty in &penalties {
            let fit = path.at(penalty)?;
            lines
                .iter_mut()
                .zip(&shown)
                .for_each(|((_, line), &j)| line.push(standardised(&fit, j)));
        }
        let errors =
            path.leave_one_out_mse(&penalties)?.iter().map(|mse| mse.unwrap_or(f64::NAN)).collect();
        Ok(Self::Path { penalties, errors, chosen: fit.penalty(), lines })
    }
}

pub(super) fn figure(
    report: &Report,
    terms: &Terms,
    sketches: Vec<(&str, Sketch)>,
    options: &Options,
) -> Result<Figure> {
    let level = options.level;
    let are_curves = sketches.iter().all(|(_, sketch)| matches!(sketch, Sketch::Curve { .. }));
    let mut figure = match sketches.first() {
        Some((_, Sketch::Path { .. })) => Figure::new(Axis::log("penalty λ"), "")
            .caption("The dashed line is the chosen penalty."),
        _ if are_curves => {
            let curves = sketches.iter().filter_map(|(_, sketch)| match sketch {
                Sketch::Curve { x, y, .. } => Some((&x[..], &y[..])),
                _ => None,
            });
            let (x, y): (Vec<_>, Vec<_>) = curves.unzip();
            let x = View::of(x).axis(terms.predictor_columns().concat());
            Figure::new(x, View::of(y).axis(terms.response().name()))
                .caption(format!("The band is the {level} confidence interval of the mean."))
                .legend(options.by.join(", "))
        }
        _ => coefficient_figure(report, options.by.len(), 0.0, level)?,
    };
    for (label, sketch) in sketches {
        figure = match sketch {
            Sketch::Curve { x, y, grid, means } if are_curves => {
                let limit = |side: fn(Interval) -> f64| {
                    means.iter().map(move |mean| mean.interval().map_or(f64::NAN, side))
                };
                let points = Layer::points(x.iter(), y.iter());
                figure
                    .layer(if label.is_empty() { points.muted() } else { points.series(label) })
                    .layer(
                        Layer::band(&grid, limit(Interval::lower), limit(Interval::upper))
                            .series(label),
                    )
                    .layer(Layer::line(&grid, means.iter().map(Estimate::value)).series(label))
            }
            Sketch::Residuals { fitted, residuals } if options.by.is_empty() => {
                let panel = Panel::new("Residuals")
                    .x("fitted")
                    .y(View::of([&residuals[..]]).axis("residual"));
                figure.panel(
                    panel
                        .layer(Layer::horizontal_rule(0.0))
                        .layer(Layer::points(fitted, residuals)),
                )
            }
            Sketch::Path { penalties, errors, chosen, lines } => {
                let rule = || (chosen > 0.0).then(|| Layer::vertical_rule(chosen).dashed());
                let lines = lines.into_iter().enumerate().map(|(rank, (name, line))| {
                    let line = Layer::line(&penalties, line);
                    if rank < MOST_NAMED { line.series(name) } else { line.muted() }
                });
                figure
                    .panel(
                        Panel::new(label)
                            .y("standardised coefficient")
                            .layers(lines)
                            .layers(rule()),
                    )
                    .panel(
                        Panel::new(label)
                            .y("leave-one-out MSE")
                            .layer(Layer::line(&penalties, errors))
                            .layers(rule()),
                    )
            }
            _ => figure,
        };
    }
    Ok(figure.title(report.title().unwrap_or_default()))
}

/// Each coefficient with its interval, in a colour for each combination of the report's first
/// `keys` columns. `null` is the value that they are tested against.
pub(crate) fn coefficient_figure(
    report: &Report,
    keys: usize,
    null: f64,
    level: Level,
) -> Result<Figure> {
    let columns = Column::all_of(&report.rows)?;
    let is_several = |column: &&Column| column.name() == "contrast" && column.groups().count() > 1;
    let keys: Vec<&Column> =
        columns[..keys].iter().chain(columns[keys..].iter().find(is_several)).collect();
    let term = report.column("term")?;
    let numbers =
        [report.numbers("estimate")?, report.numbers("conf_low")?, report.numbers("conf_high")?];
    // An intercept would dwarf the others, so it is shown only when it is alone.
    let is_slope = |row: &usize| term.text(*row).is_some_and(|name| name != "(Intercept)");
    let mut rows: Vec<usize> = (0..term.len()).filter(is_slope).collect();
    if rows.is_empty() {
        rows = (0..term.len()).collect();
    }

    let (mut names, mut left_out) = (Vec::<String>::new(), false);
    let mut series: Vec<(String, Vec<(f64, usize)>)> = Vec::new();
    for row in rows {
        let Some(name) = term.text(row) else { continue };
        let place = names.iter().position(|known| *known == name).unwrap_or(names.len());
        if place == MOST_COEFFICIENTS {
            left_out = true;
            continue;
        }
        names.extend((place == names.len()).then(|| name.into_owned()));
        let label = keys.iter().map(|key| key.text(row).unwrap_or("(missing)".into()));
        let label = label.collect::<Vec<_>>().join(", ");
        match series.last_mut() {
            Some((known, points)) if *known == label => points.push((place as f64, row)),
            _ => series.push((label, vec![(place as f64, row)])),
        }
    }
    // How far each term reaches from the null value. The levels of a factor share their unit.
    let variable = |place: usize| names[place].split('[').next().unwrap_or_default();
    let mut reaches: HashMap<&str, f64> = HashMap::new();
    for &(place, row) in series.iter().flat_map(|(_, points)| points) {
        let own = numbers.iter().map(|all| (all[row] - null).abs()).fold(0.0, f64::max);
        let reach = reaches.entry(variable(place as usize)).or_default();
        *reach = reach.max(own);
    }
    let scales = by_scale(&(0..names.len()).map(|at| reaches[variable(at)]).collect::<Vec<_>>());
    let panel = |places: &Vec<usize>| {
        let layer = |(label, points): &(String, Vec<(f64, usize)>)| {
            let own = |&(place, row): &(f64, usize)| {
                Some((places.binary_search(&(place as usize)).ok()? as f64, row))
            };
            let (at, rows): (Vec<f64>, Vec<usize>) = points.iter().filter_map(own).unzip();
            let [estimate, low, high] =
                numbers.each_ref().map(|all| rows.iter().map(|&row| all[row]));
            Layer::intervals(at, estimate, low, high).flip().series(label)
        };
        let names = places.iter().map(|&place| report.meaning(&names[place]));
        let panel = Panel::new("Coefficients").x("estimate").y(Axis::categories("", names));
        panel.layer(Layer::vertical_rule(null)).layers(series.iter().map(layer))
    };
    let mut caption = format!("Whiskers are {level} confidence intervals.");
    if scales.len() > 1 {
        caption += " Each panel has its own scale.";
    }
    if left_out {
        caption += &format!(" Only the first {MOST_COEFFICIENTS} terms are shown.");
    }
    let legend = keys.iter().map(|key| key.name()).collect::<Vec<_>>().join(", ");
    Ok(Figure::default()
        .panels(scales.iter().map(panel))
        .title(report.title().unwrap_or_default())
        .caption(caption)
        .legend(legend))
}

/// The positions of some sizes, in sets within which none is dwarfed by the largest.
fn by_scale(sizes: &[f64]) -> Vec<Vec<usize>> {
    const WIDEST_RATIO: f64 = 12.0;
    const MOST_SETS: usize = 5;
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let mut sets: Vec<Vec<usize>> = Vec::new();
    for at in order {
        let is_last = sets.len() == MOST_SETS || sizes[at] == 0.0;
        match sets.last_mut() {
            Some(set) if is_last || sizes[set[0]] <= WIDEST_RATIO * sizes[at] => set.push(at),
            _ => sets.push(vec![at]),
        }
    }
    sets.iter_mut().for_each(|set| set.sort_unstable());
    sets
}
