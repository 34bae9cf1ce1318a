use std::path::PathBuf;

use amostra_render::Table;
use mlsample::{Confusion, Dataset, ForestFit, Importance, Measure, Residuals, TreeModel};
use serde_json::{Map, Value};
use stat_formula::FittedFormula;

use super::growth::{ForestGrowth, Sizes};
use super::inputs::{
    Sampling, TreeInputs, fault, prediction_columns, response_column, with_response,
};
use super::measures::{self, Curves};
use crate::figure::{Axis, Figure, Layer, Panel};
use crate::message::setting;
use crate::model::{self, Model};
use crate::report::{Part, Rows, by_group};
use crate::settings::{Settings, choices};
use crate::{Analysis, Column, Data, Error, Frame, Intervals, Options, Report, Result};

/// Grow a random forest, with its out-of-bag error and the importance of its predictors.
///
/// A row for each `term` with its `importance`, the most important first. The summary has
/// `oob_error` and the `confusion` matrix, or `oob_mse`. The trees are kept only if they are wanted.
#[derive(Debug, Clone, Settings)]
pub struct Forest {
    /// `response ~ predictors`. A response of text, conditions or `factor(…)` is classes.
    #[setting(required, kind = Formula)]
    pub formula: String,
    /// How to measure importance: the fall in impurity, the rise in error when shuffled, or both,
    /// each then in a column of its name.
    #[setting(default = vec![Importance::Impurity])]
    pub importance: Vec<Importance>,
    /// More to measure out of bag. One of probabilities adds ROC and calibration curves to the plot.
    pub measure: Vec<Measure>,
    /// Save the model for `predict`.
    #[setting(kind = Output, value = "MODEL")]
    pub save: Option<PathBuf>,
    /// Save each row's out-of-bag prediction, beside its `row` from 1 and what was `observed`.
    #[setting(kind = TableOutput)]
    pub predictions: Option<PathBuf>,
    /// Kind of interval of the error: adjusted, or the textbook's.
    pub interval: Intervals,
    /// How the rows were sampled.
    #[setting(flatten)]
    pub sampling: Sampling,
    /// Limits on the size of a tree.
    #[setting(flatten)]
    pub sizes: Sizes,
    /// How it is grown.
    #[setting(flatten)]
    pub growth: ForestGrowth,
}

choices!(Importance { "impurity" => Impurity, "permutation" => Permutation });

/// The forest of one group.
struct Grown {
    fit: ForestFit,
    curves: Curves,
    kept: Option<Kept>,
}

/// What saving a forest or its predictions takes.
struct Kept {
    formula: FittedFormula,
    trees: TreeModel,
    residuals: Option<Residuals>,
    out_of_bag: Vec<Column>,
}

impl Forest {
    /// A forest with the default settings.
    pub fn new(formula: impl Into<String>) -> Self {
        Self { formula: formula.into(), ..Self::default() }
    }

    /// Runs it.
    ///
    /// # Errors
    /// A fault in the formula or the data, a single class, or a setting out of range.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }
}

impl Forest {
    /// What each importance measures, in words.
    fn importances_in_words(&self) -> Vec<&'static str> {
        let in_words = |importance: &Importance| match importance {
            Importance::Permutation => "rise in out-of-bag error when shuffled",
            _ => "fall in impurity",
        };
        self.importance.iter().map(in_words).collect()
    }

    /// The values of an importance by predictor, in their order.
    fn values(fit: &ForestFit, importance: Importance) -> &[f64] {
        if importance == Importance::Impurity {
            fit.impurity_importance()
        } else {
            fit.importance()
        }
    }

    /// The positions of the predictors, the most important first.
    fn ranking(&self, fit: &ForestFit) -> Vec<usize> {
        let values = Self::values(fit, self.importance[0]);
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
        order
    }

    fn add_terms(&self, fit: &ForestFit, part: &mut Part) {
        for at in self.ranking(fit) {
            let mut row = part.row();
            row.set("term", &fit.names()[at]);
            for &importance in &self.importance {
                let name = match (self.importance.len(), importance) {
                    (1, _) => "importance",
                    (_, Importance::Impurity) => "impurity",
                    _ => "permutation",
                };
                row.set(name, Self::values(fit, importance)[at]);
            }
            if let Some(strength) = fit.strengths().get(at) {
                row.set("score", strength.score).set("strong_share", strength.strong);
                row.set("group", if is_strong(strength) { "strong" } else { "weak" });
            }
        }
    }

    /// Adds the measures that were asked for beside the usual one, and draws their curves if asked.
    fn assess(
        &self,
        dataset: &Dataset,
        fit: &ForestFit,
        part: &mut Part,
        options: &Options,
    ) -> Result<Curves, mlsample::Error> {
        let predictions = fit.out_of_bag().predictions();
        for &measure in self.measure.iter().filter(|&&own| own != Measure::usual(dataset)) {
            let estimate = match measure.assess(dataset, predictions, self.interval, options.level)
            {
                Err(error @ (mlsample::Error::OneClassTested | mlsample::Error::ZeroWeights)) => {
                    part.note(format!("out of bag, {error}; grow more trees"));
                    None
                }
                other => Some(other?),
            };
            let name = format!("oob_{}", measures::names(measure).0);
            for (name, value) in measures::figures(&name, estimate, false) {
                part.summarise(&name, value);
            }
        }
        let mut curves = Curves::default();
        if options.figure && self.measure.iter().any(|own| own.needs_probabilities()) {
            curves.add(part.label(), dataset, predictions);
        }
        Ok(curves)
    }
}

/// Whether a predictor was strong in most of the trees.
fn is_strong(strength: &mlsample::Strength) -> bool {
    strength.strong > 0.5
}

impl Analysis for Forest {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "forest"
    }

    fn check(&self) -> Result<()> {
        match self.importance[..] {
            [_]
            | [Importance::Impurity, Importance::Permutation]
            | [Importance::Permutation, Importance::Impurity] => {
                measures::check_distinct(&self.measure)
            }
            _ => Err(Error::usage(format!(
                "{} takes impurity, permutation or both",
                setting("importance")
            ))),
        }
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let keep = model::is_wanted(self.save.as_deref().or(self.predictions.as_deref()), options)?;
        let mut settings = self.growth.forest(&self.sizes)?;
        if self.importance.contains(&Importance::Permutation) {
            settings = settings.importance(Importance::Permutation);
        }
        let (terms, read) = self.sampling.read(data, &self.formula, None, options)?;
        let (frame, seed) = (with_response(&read, &terms)?, options.draw_seed());
        let settings = settings
            .intervals(self.interval)
            .level(options.level)
            .progress(options.progress_in_group());
        let settings = if options.figure { settings.trace() } else { settings };
        let (mut report, mut forests) = by_group(&frame, &options.by, |frame, part| {
            let inputs = TreeInputs::new(frame, &terms)?;
            let (dataset, settings) =
                (inputs.dataset(frame, &self.sampling)?, settings.clone().seed(part.seed(seed)));
            let fault = |error| fault(frame, terms.text(), error);
            let (fit, kept) = if keep {
                let (trees, fit) = settings.fit(&dataset).map_err(fault)?;
                let residuals = Residuals::new(&dataset, fit.out_of_bag().predictions());
                let (formula, out_of_bag) =
                    (inputs.formula.clone(), out_of_bag(frame, &dataset, &fit));
                (fit, Some(Kept { formula, trees, residuals, out_of_bag }))
            } else {
                (settings.assess(&dataset).map_err(fault)?, None)
            };
            self.add_terms(&fit, part);
            summarise_error(&fit, part);
            let curves = self.assess(&dataset, &fit, part, options).map_err(fault)?;
            summarise_growth(&fit, frame.len(), part);
            Ok(Grown { fit, curves, kept })
        })?;

        let title = format!("Random forest: {}", terms.text());
        report.figure = options.figure.then(|| draw(self, &mut forests).title(&title));
        report.footer.push(format!("Importance: {}", self.importances_in_words().join("; ")));
        report.heading.extend([title].into_iter().chain(self.sampling.describe()));
        report.summarise("seed", seed);
        if options.by.is_empty() {
            super::abridge(&mut report);
            if let Some(confusion) = forests[0].1.fit.out_of_bag().confusion() {
                add_confusion(confusion, &mut report)?;
            }
        }
        if let Some(Kept { formula, trees, residuals, out_of_bag }) = forests.swap_remove(0).1.kept
        {
            if let Some(path) = &self.predictions {
                Report::new(Column::into_batch(out_of_bag)?).save(path)?;
            }
            Model::of_trees(data, formula, trees)?
                .with_residuals(residuals)
                .deliver(self.save.as_deref(), &mut report)?;
        }
        Ok(report)
    }
}

fn summarise_error(fit: &ForestFit, part: &mut Part) {
    let out_of_bag = fit.out_of_bag();
    let name = if out_of_bag.confusion().is_some() { "oob_error" } else { "oob_mse" };
    super::summarise_error(part, name, out_of_bag.error(), out_of_bag.cases());
}

fn summarise_growth(fit: &ForestFit, rows: usize, part: &mut Part) {
    if !fit.strengths().is_empty() {
        let strong = fit.strengths().iter().filter(|own| is_strong(own)).count();
        part.summarise("strong", strong).summarise("weak", fit.strengths().len() - strong);
    }
    let out_of_bag = fit.out_of_bag();
    part.summarise("trees", fit.trees()).summarise("mtry", fit.mtry()).summarise("n", rows);
    if out_of_bag.never_out() > 0 {
        part.summarise("never_out_of_bag", out_of_bag.never_out()).note(format!(
            "{} of {rows} rows were in every bag, and are left out of the error; grow more trees, \
             or merge strata that have one row or cluster",
            out_of_bag.never_out()
        ));
    }
}

fn out_of_bag(frame: &Frame, dataset: &Dataset, fit: &ForestFit) -> Vec<Column> {
    let rows = Column::of_wholes("row", (0..frame.len()).map(|row| frame.origin(row) as i64 + 1));
    let observed = response_column("observed", dataset.response().to_vec(), dataset.classes());
    [vec![rows, observed], prediction_columns(fit.out_of_bag().predictions(), dataset.classes())]
        .concat()
}

/// In the summary, the matrix is an object of observed classes, each an object of predicted ones.
fn add_confusion(confusion: &Confusion, report: &mut Report) -> Result<()> {
    const MOST_PRINTED: usize = 30;
    let classes = confusion.classes();
    let count =
        |&count: &f64| if count.fract() == 0.0 { Value::from(count as u64) } else { count.into() };
    let by_class = |counts: &[f64]| {
        Value::Object(classes.iter().cloned().zip(counts.iter().map(count)).collect())
    };
    let matrix: Map<String, Value> =
        classes.iter().cloned().zip(confusion.rows().map(by_class)).collect();
    report.summary.insert("confusion".into(), matrix.into());
    if classes.len() > MOST_PRINTED {
        return Ok(());
    }
    let mut rows = Rows::default();
    for ((observed, counts), error) in
        classes.iter().zip(confusion.rows()).zip(confusion.class_errors())
    {
        let mut row = rows.push(0);
        row.set("observed", observed);
        for (predicted, count) in classes.iter().zip(counts) {
            row.set(&format!("as {predicted}"), (count * 10.0).round() / 10.0);
        }
        row.set("error", error.map(|error| (error * 1e4).round() / 1e4));
    }
    report.annexes.push(Table::new(rows.finish(None)?));
    Ok(())
}

/// The most important predictors of the first group, beside the error as trees are added.
fn draw(settings: &Forest, forests: &mut [(String, Grown)]) -> Figure {
    const MOST_TERMS: usize = 20;
    let mut curves = Curves::default();
    forests.iter_mut().for_each(|(_, grown)| curves.append(std::mem::take(&mut grown.curves)));
    let first = &forests[0].1.fit;
    let mut shown = settings.ranking(first);
    shown.truncate(MOST_TERMS);
    let importance = |(&importance, measure): (&Importance, &str)| {
        let bars = forests.iter().map(|(label, Grown { fit, .. })| {
            let values = shown.iter().map(|&at| Forest::values(fit, importance)[at]);
            Layer::columns((0..shown.len()).map(|at| at as f64), values).flip().series(label)
        });
        Panel::new("Importance")
            .x(Axis::new(measure).with_zero())
            .y(Axis::categories("", shown.iter().map(|&at| &first.names()[at])))
            .layers(bars)
    };
    let importances =
        settings.importance.iter().zip(settings.importances_in_words()).map(importance);
    let error =
        if first.out_of_bag().confusion().is_some() { "error rate" } else { "mean squared error" };
    let mut trace = Panel::new("Out-of-bag error").x("trees").y(Axis::new(error).with_zero());
    for (label, Grown { fit, .. }) in &*forests {
        let points = fit.out_of_bag().by_trees().iter();
        trace = trace.layer(
            Layer::line(
                points.clone().map(|&(trees, _)| trees as f64),
                points.map(|&(_, error)| error),
            )
            .series(label),
        );
    }
    Figure::new("", "")
        .panels(importances)
        .panel(trace)
        .panels(scores(first))
        .panels(curves.panels())
}

/// The scores of stratified features from the highest down, in a colour for each group.
fn scores(fit: &ForestFit) -> Option<Panel> {
    let mut strengths = fit.strengths().to_vec();
    strengths.sort_by(|a, b| b.score.total_cmp(&a.score));
    let group = |(name, strong): (&str, bool)| {
        let own = || strengths.iter().zip(1..).filter(move |(own, _)| is_strong(own) == strong);
        Layer::points(own().map(|(_, rank)| f64::from(rank)), own().map(|(own, _)| own.score))
            .series(name)
    };
    let panel = Panel::new("Scores")
        .x("predictors, by score")
        .y(Axis::new("share of the total").with_zero());
    (!strengths.is_empty()).then(|| panel.layers([("strong", true), ("weak", false)].map(group)))
}
