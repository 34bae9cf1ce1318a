//! Partial dependence: the mean prediction if every row had each value of some columns.

use mlsample::TreeModel;
use stat_formula::{Column, FittedFormula, Numbers};
use stat_math::parallel::Job;

use super::predict::from_trees;
use super::{Fitted, Model, Predict};
use crate::figure::{Axis, Figure, Layer, Panel};
use crate::learning::predictors;
use crate::message::setting;
use crate::regression::inputs::trace;
use crate::regression::margins::moved::{Moved, Scale};
use crate::report::keyed_batch;
use crate::{Data, Error, Frame, Options, Report, Result};

const MOST_POINTS: usize = 10_000;

/// Every combination of the values of the columns that move.
struct Grid {
    moved: Vec<Moved>,
    /// For each, its value at every point.
    values: Vec<Column>,
    points: usize,
}

/// The mean of each column of predictions at every point, and the rows behind them.
struct Means {
    columns: Vec<Vec<f64>>,
    rows: Vec<usize>,
}

/// The partial dependence of a model on the rows of `data`, which has its `columns`.
pub(super) fn report(
    settings: &Predict,
    model: &Model,
    (data, columns): (&Data, &[String]),
    options: &Options,
) -> Result<Report> {
    let terms = model.formula().terms();
    let moved =
        settings.partial.iter().map(|own| Moved::new(data, terms, &own.column, &own.values));
    let moved: Vec<Moved> = moved.collect::<Result<_>>()?;
    let inputs = moved.iter().flat_map(Moved::inputs).chain(settings.design_columns());
    let frame = data.read(&columns.iter().cloned().chain(inputs).collect::<Vec<_>>())?;
    let weights = settings.weights.as_ref().map(|name| frame.weights(name)).transpose()?;
    let grid = Grid::new(moved, &frame, model)?;

    let names = model.number_columns();
    let walked = match &model.fitted {
        Fitted::Trees(formula, trees) => {
            grid.by_walking(model, formula, trees, &frame, weights.as_deref(), options)?
        }
        Fitted::Regression(_) => None,
    };
    let means = match walked {
        Some(means) => means,
        None => grid.by_predicting(model, &names, &frame, weights.as_deref(), options)?,
    };

    let mut results: Vec<Column> = names
        .iter()
        .zip(&means.columns)
        .map(|(name, own)| Column::of_numbers(name, own.clone()))
        .collect();
    // As in the predictions of a logistic model, that is the probability of the outcome.
    if let (Fitted::Regression(_), [_, outcome]) = (&model.fitted, &results[..]) {
        results.insert(0, outcome.clone().renamed("prediction"));
    }
    results.push(Column::of_wholes("n", means.rows.iter().map(|&rows| rows as i64)));
    let mut report = Report::on(frame.data(), keyed_batch(grid.values.iter().cloned(), results)?);
    if means.rows.iter().any(|&rows| rows < frame.len()) {
        report.note("rows that have no prediction, for a missing value or a new level, are left out of the means");
    }
    let on: Vec<&str> = grid.moved.iter().map(|own| &*own.name).collect();
    let title = format!("Partial dependence on {}: {}", on.join(" and "), terms.text());
    report.figure = options.figure.then(|| grid.draw(model, &means).title(&title));
    report.heading.push(title);
    report.heading.extend(settings.weights.iter().map(|name| format!("Weights: {name}")));
    Ok(report)
}

impl Grid {
    fn new(mut moved: Vec<Moved>, frame: &Frame, model: &Model) -> Result<Self> {
        let mut lists = Vec::new();
        for at in 0..moved.len() {
            if moved[..at].iter().any(|earlier| earlier.name == moved[at].name) {
                let name = &moved[at].name;
                return Err(Error::usage(format!("`{name}` is twice in {}", setting("partial"))));
            }
            let own = &mut moved[at];
            if own.asked.is_empty() {
                frame.complete(&[&own.name])?;
            }
            own.settle(frame, model.formula().terms(), false)?;
            // Both values of a 0/1 column are wanted, even if these rows have only one.
            if own.scale == Scale::Binary && frame.column(&own.name)?.kind() != crate::Kind::Boolean
            {
                own.scale = Scale::Number(vec![0.0, 1.0]);
            }
            let (values, _, chosen) = own.points(frame)?;
            lists.push(
                values
                    .take(&chosen.iter().map(|&at| at as u32).collect::<Vec<_>>())
                    .renamed(&own.name),
            );
        }
        let points = lists.iter().fold(1_usize, |points, list| points.saturating_mul(list.len()));
        if !(1..=MOST_POINTS).contains(&points) {
            return Err(Error::usage(format!(
                "{} takes from 1 to {MOST_POINTS} values or combinations, and there are {points}",
                setting("partial")
            )));
        }
        // The last column changes fastest.
        let mut stride = points;
        let spread = |list: &Column| {
            stride /= list.len();
            list.take(
                &(0..points).map(|point| (point / stride % list.len()) as u32).collect::<Vec<_>>(),
            )
        };
        Ok(Self { values: lists.iter().map(spread).collect(), moved, points })
    }

    /// The frame in which each row stands at its own of these points.
    fn place(&self, frame: &Frame, points: &[u32]) -> Result<Frame> {
        let mut placed = frame.clone();
        for (moved, values) in self.moved.iter().zip(&self.values) {
            placed = moved.to(&placed, values.take(points))?;
        }
        Ok(placed)
    }

    /// Predicts every row at every point, which suits any model.
    fn by_predicting(
        &self,
        model: &Model,
        names: &[String],
        frame: &Frame,
        weights: Option<&[f64]>,
        options: &Options,
    ) -> Result<Means> {
        let used = model.fitted.used();
        let job = Job::new(&options.progress, self.points * frame.len()).named("predicting");
        let at_point = |point: usize| {
            let frame = self.place(frame, &vec![point as u32; frame.len()])?;
            let (formula, trees) = match &model.fitted {
                Fitted::Trees(formula, trees) => (formula, trees),
                Fitted::Regression(regression) => {
                    let (mean, rows) = mean_of_known(&regression.means(&frame)?, weights);
                    // Of two classes, the second is the one that is modelled.
                    return Ok([(1.0 - mean, rows), (mean, rows)][2 - names.len()..].to_vec());
                }
            };
            let report = from_trees(formula, trees, &used, &frame, options)?;
            let mean = |name: &String| Ok(mean_of_known(&report.numbers(name)?, weights));
            names.iter().map(mean).collect::<Result<Vec<_>>>()
        };
        let all = job.try_map(self.points, at_point)?;
        Ok(Means {
            columns: (0..names.len()).map(|at| all.iter().map(|own| own[at].0).collect()).collect(),
            rows: all.iter().map(|own| own[0].1).collect(),
        })
    }

    /// Sends the rows down each tree once. `None` if a predictor mixes a moving column with
    /// another, so that it has no one value at a point.
    fn by_walking(
        &self,
        model: &Model,
        formula: &FittedFormula,
        trees: &TreeModel,
        frame: &Frame,
        weights: Option<&[f64]>,
        options: &Options,
    ) -> Result<Option<Means>> {
        let names: Vec<&str> = self.moved.iter().flat_map(Moved::moving).collect();
        let moves =
            |column: &String| frame.column(column).is_ok_and(|own| names.contains(&own.name()));
        let variables = formula.terms().variables();
        let moving: Vec<usize> =
            (0..variables.len()).filter(|&at| variables[at].columns().iter().any(moves)).collect();
        if !(self.moved.iter().flat_map(Moved::inputs).all(|column| moves(&column))
            && moving.iter().flat_map(|&at| variables[at].columns()).all(moves))
        {
            return Ok(None);
        }
        let used = model.fitted.used();
        let values_in =
            |frame: &Frame| formula.values_of(frame, &used).map_err(|error| trace(frame, error));
        let points = Vec::from_iter(0..self.points as u32);
        let (of_rows, of_points) = (
            values_in(frame)?,
            values_in(&self.place(&frame.take(&vec![0; self.points]), &points)?)?,
        );
        let (rows, points) = (predictors(formula, &of_rows), predictors(formula, &of_points));
        let means = (trees.partial_dependence(&rows, weights, &points, &moving, &options.progress))
            .map_err(|error| frame.fault("the model", None, error))?;
        let columns = match trees.classes() {
            Some(classes) => {
                (0..classes.len()).filter_map(|class| means.probabilities(class)).collect()
            }
            None => vec![means.values()],
        };
        Ok(Some(Means { columns, rows: vec![frame.len(); self.points] }))
    }

    /// The means against the first column, with a line for each combination of the others and a
    /// panel for each of three or more classes.
    fn draw(&self, model: &Model, means: &Means) -> Figure {
        let (first, factor) = (&self.values[0], self.values[0].factor());
        let numbers =
            first.numbers().ok().filter(|_| matches!(self.moved[0].scale, Scale::Number(_)));
        let axis = match numbers {
            Some(_) => Axis::new(first.name()),
            None => Axis::categories(first.name(), factor.level_names()),
        };
        let is_curve = numbers.is_some();
        let x: Numbers = numbers.unwrap_or_else(|| {
            factor.groups().codes().iter().map(|&code| f64::from(code)).collect()
        });
        let series_of = |point: usize| {
            let value =
                |own: &Column| format!("{} = {}", own.name(), own.text(point).unwrap_or_default());
            self.values[1..].iter().map(value).collect::<Vec<_>>().join(", ")
        };
        let mut lines: Vec<(String, Vec<usize>)> = Vec::new();
        for point in stat_math::order::ascending_rows(&x).into_iter().map(|point| point as usize) {
            let series = series_of(point);
            match lines.iter_mut().find(|(known, _)| *known == series) {
                Some((_, points)) => points.push(point),
                None => lines.push((series, vec![point])),
            }
        }
        let panel = |title: &str, y: &[f64]| {
            let layers = lines.iter().flat_map(|(series, points)| {
                let (x, y) = (points.iter().map(|&at| x[at]), points.iter().map(|&at| y[at]));
                let line = is_curve.then(|| Layer::line(x.clone(), y.clone()));
                line.into_iter().chain([Layer::points(x, y)]).map(move |layer| layer.series(series))
            });
            Panel::new(title).layers(layers)
        };
        match model.classes() {
            None => Figure::new(axis, "mean prediction").panel(panel("", &means.columns[0])),
            Some([_, second]) => {
                Figure::new(axis, Axis::new(format!("mean probability of {second}")))
                    .panel(panel("", &means.columns[1]))
            }
            Some(classes) => Figure::new(axis, "mean probability")
                .panels(classes.iter().zip(&means.columns).map(|(class, y)| panel(class, y))),
        }
    }
}

/// The weighted mean of the values that are not NaN, and their number.
fn mean_of_known(values: &[f64], weights: Option<&[f64]>) -> (f64, usize) {
    let (mut total, mut weight, mut count) = (0.0, 0.0, 0);
    for (row, value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
        let own = weights.map_or(1.0, |weights| weights[row]);
        (total, weight, count) = (total + own * value, weight + own, count + 1);
    }
    (total / weight, count)
}
