use mlsample::{
    CrossValidation, Dataset, DecisionTree, LeastSquares, Measure, Predictors, RandomForest, Ridge,
    Scheme, Tuning,
};
use stat_formula::Terms;

use super::grid::{self, Grid};
use super::inputs::{Sampling, TreeInputs, fault, with_response};
use crate::figure::{Axis, Figure, Layer};
use crate::regression::inputs::{Inputs, complete, trace};
use crate::report::{Cell, Part, by_group};
use crate::{Data, Error, Frame, Options, Report, Result};

/// How many penalties ridge tries unless it is given some.
const PENALTIES: usize = 25;

/// Cross-validation: a row for each fold or, when tuning, for each candidate.
#[derive(Debug, Clone)]
pub struct Cv {
    /// `response ~ predictors`.
    pub formula: String,
    /// The model.
    pub learner: Learner,
    /// Which rows are held out.
    pub folds: Folds,
    /// The strata and clusters that folds follow, and the weights.
    pub sampling: Sampling,
    /// Settings to try, in every combination.
    pub tune: Vec<Grid>,
    /// What to measure; by default the error rate or the mean squared error.
    pub measure: Option<Measure>,
}

/// A model to cross-validate.
#[derive(Debug, Clone)]
pub enum Learner {
    /// Least squares.
    Lm,
    /// Ridge regression. Unless `lambda` is tuned, a range of penalties is tried.
    Ridge,
    /// A single tree.
    Tree(DecisionTree),
    /// A random forest.
    Forest(RandomForest),
}

/// Where folds come from.
#[derive(Debug, Clone, PartialEq)]
pub enum Folds {
    /// A scheme.
    Scheme(Scheme),
    /// A column that gives each row's fold.
    Column(String),
}

/// One group's result.
struct Tuned {
    grids: Vec<Grid>,
    combinations: Vec<Vec<f64>>,
    tuning: Tuning,
}

impl Cv {
    /// Ten-fold cross-validation.
    pub fn new(formula: impl Into<String>, learner: Learner) -> Self {
        let (folds, sampling) = (Folds::Scheme(Scheme::k_fold(10)), Sampling::default());
        Self { formula: formula.into(), learner, folds, sampling, tune: Vec::new(), measure: None }
    }

    /// Runs it. The summary has `mse`, `mae` or `error`, pooled over the rows, with its `std_error`
    /// and the `fold_mean`; when tuning, those of the best candidate, and its settings.
    ///
    /// # Errors
    /// A fault in the formula or the data, more folds than rows or clusters, or an unknown setting.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        let column = if let Folds::Column(name) = &self.folds { Some(name) } else { None };
        let (terms, read) = self.sampling.read(data, &self.formula, column, options)?;
        let is_linear = matches!(self.learner, Learner::Lm | Learner::Ridge);
        let frame =
            if is_linear { complete(&read, &terms)? } else { with_response(&read, &terms)? };
        let seed = options.draw_seed();
        let (mut report, results) = by_group(&frame, &options.by, |frame, part| {
            let (scheme, labels) = self.scheme(frame)?;
            let validation =
                CrossValidation::new(scheme).level(options.level).seed(part.seed(seed));
            let validation = self.measure.into_iter().fold(validation, CrossValidation::measure);
            let validation = if options.by.is_empty() {
                validation.progress(options.progress.clone())
            } else {
                validation
            };
            let tuned = self.tune(frame, &terms, &validation)?;
            tuned.tabulate(&labels, part);
            part.summarise("n", frame.len());
            Ok(tuned)
        })?;

        let (model, is_random) = match self.learner {
            Learner::Lm => ("least squares", false),
            Learner::Ridge => ("ridge regression", false),
            Learner::Tree(_) => ("a tree", true),
            Learner::Forest(_) => ("a random forest", true),
        };
        let title = format!("Cross-validation of {model}: {}", terms.text());
        report.figure = options.figure.then(|| draw(&results).title(&title));
        report.heading.extend([title].into_iter().chain(self.sampling.describe()));
        report.summarise("dropped", read.len() - frame.len());
        if is_random
            || matches!(self.folds, Folds::Scheme(Scheme::KFold { .. } | Scheme::Holdout(_)))
        {
            report.summarise("seed", seed);
        }
        super::abridge(&mut report);
        Ok(report)
    }

    /// The scheme, with the folds' names if a column gives them.
    fn scheme(&self, frame: &Frame) -> Result<(Scheme, Vec<Cell>)> {
        match &self.folds {
            Folds::Scheme(scheme) => Ok((scheme.clone(), Vec::new())),
            Folds::Column(name) => {
                let (folds, factor) = (frame.identifiers(name)?, frame.column(name)?.factor());
                let labels =
                    (0..folds.count()).map(|fold| Cell::of(factor.levels(), fold)).collect();
                Ok((Scheme::Given(folds), labels))
            }
        }
    }

    fn tune(&self, frame: &Frame, terms: &Terms, validation: &CrossValidation) -> Result<Tuned> {
        let fault = |error| fault(frame, terms.text(), error);
        let mut grids = self.tune.clone();
        let tuning = match &self.learner {
            Learner::Tree(tree) => {
                let (trees, inputs) = (
                    grid::candidates(tree, &grids, grid::set_tree)?,
                    TreeInputs::new(frame, terms)?,
                );
                validation.tune(&inputs.dataset(frame, &self.sampling)?, &trees)
            }
            Learner::Forest(forest) => {
                let (forests, inputs) = (
                    grid::candidates(forest, &grids, grid::set_forest)?,
                    TreeInputs::new(frame, terms)?,
                );
                validation.tune(&inputs.dataset(frame, &self.sampling)?, &forests)
            }
            Learner::Lm => self.with_linear(frame, terms, |data, x| match grids.first() {
                Some(Grid { setting, .. }) => {
                    Err(grid::unknown(setting, "least squares has no settings"))
                }
                None => Ok(validation.tune(data, &[LeastSquares::new(x)])),
            })?,
            Learner::Ridge => self.with_linear(frame, terms, |data, x| {
                if grids.is_empty() {
                    let values = Ridge::grid(x, data, PENALTIES)
                        .map_err(fault)?
                        .iter()
                        .map(Ridge::penalty)
                        .collect();
                    grids.push(Grid { setting: "lambda".into(), values });
                }
                let penalties = grid::candidates(&0.0, &grids, grid::set_ridge)?;
                Ok(validation.tune(
                    data,
                    &penalties.iter().map(|&penalty| Ridge::new(x, penalty)).collect::<Vec<_>>(),
                ))
            })?,
        };
        Ok(Tuned {
            tuning: tuning.map_err(fault)?,
            combinations: grid::combinations(&grids)?,
            grids,
        })
    }

    /// Hands `run` the response, less any offset, and the model matrix.
    fn with_linear<T>(
        &self,
        frame: &Frame,
        terms: &Terms,
        run: impl FnOnce(&Dataset, &regress::Predictors) -> Result<T>,
    ) -> Result<T> {
        let column = terms.response().evaluate(frame).map_err(|error| trace(frame, error))?;
        let has_words = column.is_categorical().map_err(|error| frame.trace(error))?
            && column.numbers().is_err();
        if terms.response().is_factor() || has_words {
            return Err(Error::Data(format!(
                "the response `{}` holds categories; use --model tree or forest",
                terms.response().name()
            )));
        }
        let inputs = Inputs::new(frame, terms)?;
        let response = inputs.response_less_offset();
        run(
            &self.sampling.dataset(frame, terms, Predictors::new(), (&response[..]).into())?,
            &inputs.predictors(),
        )
    }
}

/// A measure's name in results, and on an axis.
fn names(measure: Measure) -> (&'static str, &'static str) {
    match measure {
        Measure::ErrorRate => ("error", "error rate"),
        Measure::AbsoluteError => ("mae", "mean absolute error"),
        _ => ("mse", "mean squared error"),
    }
}

impl Tuned {
    fn best(&self) -> &mlsample::Validation {
        &self.tuning.candidates()[self.tuning.best()]
    }

    fn settings(&self, candidate: usize) -> impl Iterator<Item = (&str, Cell)> {
        self.grids.iter().zip(&self.combinations[candidate]).map(
            |(Grid { setting, .. }, &value)| {
                (
                    setting.as_str(),
                    if matches!(setting.as_str(), "lambda" | "min_gain") {
                        value.into()
                    } else {
                        (value as u64).into()
                    },
                )
            },
        )
    }

    fn tabulate(&self, labels: &[Cell], part: &mut Part) {
        let (best, name) = (self.best(), names(self.best().measure()).0);
        let per_repeat = best.folds_per_repeat();
        if self.combinations.len() > 1 {
            for (index, candidate) in self.tuning.candidates().iter().enumerate() {
                let mut row = part.row();
                for (setting, value) in self.settings(index) {
                    row.set(setting, value);
                }
                row.set(name, candidate.value()).set("std_error", candidate.std_error());
                row.set("fold_mean", candidate.fold_mean())
                    .set("best", index == self.tuning.best());
            }
            part.note("the best candidate was chosen on these folds, so its error is somewhat too low; confirm it on a test set");
        } else {
            for (index, fold) in best.folds().iter().enumerate() {
                let mut row = part.row();
                if best.folds().len() > per_repeat {
                    row.set("repeat", index / per_repeat + 1);
                }
                row.set(
                    "fold",
                    labels.get(index).cloned().unwrap_or_else(|| (index % per_repeat + 1).into()),
                );
                row.set("n", fold.rows)
                    .set(name, fold.error)
                    .note(fold.error.is_none().then_some("its rows have no weight"));
            }
        }
        for (setting, value) in self.settings(self.tuning.best()) {
            part.summarise(setting, value);
        }
        super::summarise_error(part, name, Some(best.estimate()));
        part.summarise("fold_mean", best.fold_mean()).summarise("folds", per_repeat);
    }

    /// The error against the first setting, with a line for each combination of the others.
    fn curves(&self, group: &str) -> Vec<Layer> {
        let (steps, all) = (self.grids[0].values.len(), self.combinations.len());
        let curve = |first: usize| {
            let others = self
                .settings(first)
                .skip(1)
                .map(|(setting, value)| format!("{setting} = {}", serde_json::Value::from(value)));
            let series: Vec<String> =
                (!group.is_empty()).then(|| group.to_owned()).into_iter().chain(others).collect();
            let mut points: Vec<[f64; 3]> = (first..all)
                .step_by(all / steps)
                .map(|index| {
                    let candidate = &self.tuning.candidates()[index];
                    [
                        self.combinations[index][0],
                        candidate.value(),
                        candidate.std_error().unwrap_or(f64::NAN),
                    ]
                })
                .collect();
            points.sort_by(|a, b| a[0].total_cmp(&b[0]));
            let x = || points.iter().map(|point| point[0]);
            let y = |errors: f64| points.iter().map(move |point| point[1] + errors * point[2]);
            let errors = || points.iter().map(|point| point[1]);
            [
                Layer::band(x(), y(-1.0), y(1.0)),
                Layer::line(x(), errors()),
                Layer::points(x(), errors()),
            ]
            .map(|layer| layer.series(series.join(", ")))
        };
        (0..all / steps).flat_map(curve).collect()
    }
}

fn draw(results: &[(String, Tuned)]) -> Figure {
    let first = &results[0].1;
    let error = names(first.best().measure()).1;
    if first.combinations.len() > 1 {
        let Grid { setting, values } = &first.grids[0];
        let on_log_scale = setting == "lambda" && values.iter().all(|&value| value > 0.0);
        let figure =
            Figure::new(if on_log_scale { Axis::log(setting) } else { Axis::new(setting) }, error);
        return figure
            .caption("The band is one standard error.")
            .layers(results.iter().flat_map(|(group, tuned)| tuned.curves(group)));
    }
    let layers = results.iter().flat_map(|(group, tuned)| {
        let (folds, per_repeat) = (tuned.best().folds(), tuned.best().folds_per_repeat());
        let numbers = (0..folds.len()).map(|index| (index % per_repeat + 1) as f64);
        let points =
            Layer::points(numbers, folds.iter().map(|fold| fold.error.unwrap_or(f64::NAN)));
        [points, Layer::horizontal_rule(tuned.best().value()).dashed()]
            .map(|layer| layer.series(group))
    });
    Figure::new("fold", Axis::new(error).with_zero())
        .caption("The dashed line is the error pooled over all rows.")
        .layers(layers)
}
