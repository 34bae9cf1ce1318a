use mlsample::{
    CrossValidation, Dataset, LeastSquares, Measure, Predictors, Ridge, Scheme, Tuning,
};
use stat_formula::Terms;

use super::grid::{self, Grid};
use super::growth::{ForestGrowth, Sizes, TreeGrowth, count_or};
use super::inputs::{Sampling, TreeInputs, fault, with_response};
use crate::figure::{Axis, Figure, Layer};
use crate::message::{set_to, setting};
use crate::regression::inputs::{Inputs, complete, trace};
use crate::report::{Cell, Part, by_group};
use crate::settings::{self, Given, Kind, Settings, Value, choices};
use crate::{Analysis, Data, Error, Frame, Intervals, Options, Report, Result};

/// How many penalties ridge tries unless it is given some.
const PENALTIES: usize = 25;

/// Measure a model's error on held-out rows, or tune its settings.
///
/// A row for each fold or, when tuning, for each candidate. The summary has `mse`, `mae` or `error`,
/// pooled over the rows, with its `std_error` and the `fold_mean`; when tuning, those of the best
/// candidate, and its settings.
#[derive(Debug, Clone, Settings)]
pub struct Cv {
    /// The response and the predictors, in R's notation.
    #[setting(required, kind = Formula)]
    pub formula: String,
    /// The model. Unless `lambda` is tuned, ridge tries a range of penalties.
    #[setting(required, default = Learner::Lm)]
    pub model: Learner,
    /// Number of random folds, or `loo` to leave out one row or cluster at a time.
    #[setting(default = Folds::Random(10), value = "K|loo")]
    pub folds: Folds,
    /// Take each row's fold from this column.
    #[setting(kind = Column, excludes = "folds holdout")]
    pub fold_column: Option<String>,
    /// Test once, on this share of the rows or clusters.
    #[setting(value = "SHARE", excludes = "folds")]
    pub holdout: Option<f64>,
    /// Deal the random folds so many times.
    #[setting(default = 1)]
    pub repeats: usize,
    /// Compare values of lambda, mtry, trees, leaves, min_gain, min_split, min_leaf or max_depth, in
    /// every combination.
    #[setting(repeated, value = "NAME=A,B")]
    pub tune: Vec<Grid>,
    /// What to measure; by default error for classes, and mse for numbers.
    pub measure: Option<Measure>,
    /// Kind of interval of the error: adjusted, or the textbook's.
    pub interval: Intervals,
    /// How the rows were sampled.
    #[setting(flatten)]
    pub sampling: Sampling,
    /// Limits on the size of a tree.
    #[setting(flatten)]
    pub sizes: Sizes,
    /// How a single tree is grown.
    #[setting(flatten)]
    pub tree: TreeGrowth,
    /// How a forest is grown.
    #[setting(flatten)]
    pub forest: ForestGrowth,
}

/// A model to cross-validate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Learner {
    /// Least squares.
    Lm,
    /// Ridge regression.
    Ridge,
    /// A single tree.
    Tree,
    /// A random forest.
    Forest,
}

choices!(Learner { "lm" => Lm, "ridge" => Ridge, "tree" => Tree, "forest" => Forest });
choices!(Measure { "mse" => SquaredError, "mae" => AbsoluteError, "error" => ErrorRate });

/// How many folds there are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Folds {
    /// So many, dealt at random.
    Random(usize),
    /// One for each row or cluster.
    LeaveOneOut,
}

impl Value for Folds {
    const KIND: Kind = Kind::Text;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        Ok(count_or("loo", given)?.map_or(Self::LeaveOneOut, Self::Random))
    }

    fn show(&self) -> serde_json::Value {
        if let Self::Random(folds) = self { folds.show() } else { "loo".into() }
    }
}

/// One group's result.
struct Tuned {
    grids: Vec<Grid>,
    combinations: Vec<Vec<f64>>,
    tuning: Tuning,
}

impl Analysis for Cv {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "cv"
    }

    fn check(&self) -> Result<()> {
        if self.model != Learner::Tree {
            settings::refuse_any(&self.tree, &set_to("model", "tree"))?;
        }
        if self.model != Learner::Forest {
            settings::refuse_any(&self.forest, &set_to("model", "forest"))?;
        }
        if self.is_linear() {
            settings::refuse_any(&self.sizes, &format!("{} or forest", set_to("model", "tree")))?;
        }
        if self.repeats != 1 && (self.holdout.is_some() || !self.draws_folds()) {
            let (repeats, folds) = (setting("repeats"), set_to("folds", 10));
            return Err(Error::usage(format!("{repeats} needs random folds, such as {folds}")));
        }
        Ok(())
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let column = self.fold_column.as_ref();
        let (terms, read) = self.sampling.read(data, &self.formula, column, options)?;
        let frame =
            if self.is_linear() { complete(&read, &terms)? } else { with_response(&read, &terms)? };
        let seed = options.draw_seed();
        let (mut report, results) = by_group(&frame, &options.by, |frame, part| {
            let (scheme, labels) = self.scheme(frame)?;
            let mut validation =
                CrossValidation::new(scheme).intervals(self.interval).level(options.level);
            validation = validation.seed(part.seed(seed)).progress(options.progress_in_group());
            if let Some(measure) = self.measure {
                validation = validation.measure(measure);
            }
            let tuned = self.tune(frame, &terms, &validation)?;
            tuned.tabulate(&labels, part);
            part.summarise("n", frame.len());
            Ok(tuned)
        })?;

        let model = match self.model {
            Learner::Lm => "least squares",
            Learner::Ridge => "ridge regression",
            Learner::Tree => "a tree",
            Learner::Forest => "a random forest",
        };
        let title = format!("Cross-validation of {model}: {}", terms.text());
        report.figure = options.figure.then(|| draw(&results).title(&title));
        report.heading.extend([title].into_iter().chain(self.sampling.describe()));
        report.summarise("dropped", read.len() - frame.len());
        if !self.is_linear() || self.draws_folds() {
            report.summarise("seed", seed);
        }
        let lifted: Vec<String> = (self.lifted_limits().iter())
            .map(|grid| set_to(&grid.setting, grid.values[0]))
            .collect();
        if !lifted.is_empty() {
            report.note(format!(
                "to reach the sizes tuned, trees grow with {}; give the same to grow the best again",
                lifted.join(" and ")
            ));
        }
        super::abridge(&mut report);
        Ok(report)
    }
}

impl Cv {
    /// Ten-fold cross-validation.
    pub fn new(formula: impl Into<String>, model: Learner) -> Self {
        Self { formula: formula.into(), model, ..Self::default() }
    }

    /// Runs it.
    ///
    /// # Errors
    /// A fault in the formula or the data, more folds than rows or clusters, or an unknown setting.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    fn is_linear(&self) -> bool {
        matches!(self.model, Learner::Lm | Learner::Ridge)
    }

    /// The limits of a tree whose defaults would stop it short of the sizes being tuned, each with
    /// the one value that does not. A number of leaves sees to that itself.
    fn lifted_limits(&self) -> Vec<Grid> {
        let is_tuned = |name: &str| self.tune.iter().any(|grid| grid.setting == name);
        let any_size = ["max_depth", "min_leaf", "min_split"].into_iter().any(is_tuned);
        let limits = [
            ("min_gain", 0.0, any_size && self.tree.min_gain.is_none()),
            ("min_split", 2.0, is_tuned("min_leaf") && self.sizes.min_split.is_none()),
            ("min_leaf", 1.0, is_tuned("min_split") && self.sizes.min_leaf.is_none()),
        ];
        (limits.into_iter())
            .filter(|&(name, _, caps)| self.model == Learner::Tree && caps && !is_tuned(name))
            .map(|(name, value, _)| Grid { setting: name.into(), values: vec![value] })
            .collect()
    }

    fn draws_folds(&self) -> bool {
        self.fold_column.is_none() && self.folds != Folds::LeaveOneOut
    }

    /// The scheme, with the folds' names if a column gives them.
    fn scheme(&self, frame: &Frame) -> Result<(Scheme, Vec<Cell>)> {
        if let Some(name) = &self.fold_column {
            let (folds, factor) = (frame.identifiers(name)?, frame.factor(name)?);
            let labels = (0..folds.count()).map(|fold| Cell::of(factor.levels(), fold)).collect();
            return Ok((Scheme::Given(folds), labels));
        }
        let scheme = match (self.holdout, self.folds) {
            (Some(share), _) => Scheme::Holdout(share),
            (None, Folds::Random(folds)) => Scheme::KFold { folds, repeats: self.repeats },
            (None, Folds::LeaveOneOut) => Scheme::LeaveOneOut,
        };
        Ok((scheme, Vec::new()))
    }

    fn tune(&self, frame: &Frame, terms: &Terms, validation: &CrossValidation) -> Result<Tuned> {
        let fault = |error| fault(frame, terms.text(), error);
        let mut grids = self.tune.clone();
        let tuning = match self.model {
            Learner::Tree => {
                let all = [&self.lifted_limits(), &grids[..]].concat();
                let trees = grid::candidates(&self.tree.tree(&self.sizes), &all, grid::set_tree)?;
                let inputs = TreeInputs::new(frame, terms)?;
                validation.tune(&inputs.dataset(frame, &self.sampling)?, &trees)
            }
            Learner::Forest => {
                let forest = self.forest.forest(&self.sizes)?;
                let forests = grid::candidates(&forest, &grids, grid::set_forest)?;
                let inputs = TreeInputs::new(frame, terms)?;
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
            return Err(Error::data(format!(
                "the response `{}` holds categories; use {} or forest",
                terms.response().name(),
                set_to("model", "tree")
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
        super::summarise_error(part, name, Some(best.estimate()), best.cases());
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
