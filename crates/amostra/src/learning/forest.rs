use std::path::PathBuf;

use amostra_render::Table;
use mlsample::{Confusion, Dataset, ForestFit, Importance, TreeModel};
use serde_json::{Map, Value};
use stat_formula::FittedFormula;

use super::growth::{ForestGrowth, Sizes};
use super::inputs::{
    Sampling, TreeInputs, fault, prediction_columns, response_column, with_response,
};
use crate::figure::{Axis, Figure, Layer, Panel};
use crate::model::{self, Model};
use crate::report::{Part, Rows, by_group};
use crate::settings::{Settings, choices};
use crate::{Analysis, Column, Data, Frame, Intervals, Options, Report, Result};

/// Grow a random forest, with its out-of-bag error and the importance of its predictors.
///
/// A row for each `term` with its `importance`, the most important first. The summary has
/// `oob_error` and the `confusion` matrix, or `oob_mse`. The trees are kept only if they are wanted.
#[derive(Debug, Clone, Settings)]
pub struct Forest {
    /// `response ~ predictors`. A response of text, conditions or `factor(…)` is classes.
    #[setting(required, kind = Formula)]
    pub formula: String,
    /// How to measure importance: the fall in impurity, or the rise in error when shuffled.
    #[setting(default = Importance::Impurity)]
    pub importance: Importance,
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
    kept: Option<(FittedFormula, TreeModel, Vec<Column>)>,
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
    /// What the importance measures, in words.
    fn measure(&self) -> &'static str {
        match self.importance {
            Importance::Permutation => "rise in out-of-bag error when shuffled",
            _ => "fall in impurity",
        }
    }
}

impl Analysis for Forest {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "forest"
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let keep = model::is_wanted(self.save.as_deref().or(self.predictions.as_deref()), options)?;
        let settings = self.growth.forest(&self.sizes)?.importance(self.importance);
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
            let grown = if keep {
                let (trees, fit) = settings.fit(&dataset).map_err(fault)?;
                Grown {
                    kept: Some((inputs.formula.clone(), trees, out_of_bag(frame, &dataset, &fit))),
                    fit,
                }
            } else {
                Grown { fit: settings.assess(&dataset).map_err(fault)?, kept: None }
            };
            tabulate(&grown.fit, frame.len(), part);
            Ok(grown)
        })?;

        let title = format!("Random forest: {}", terms.text());
        report.figure = options.figure.then(|| draw(&forests, self.measure()).title(&title));
        report.footer.push(format!("Importance: {}", self.measure()));
        report.heading.extend([title].into_iter().chain(self.sampling.describe()));
        report.summarise("dropped", read.len() - frame.len()).summarise("seed", seed);
        if options.by.is_empty() {
            super::abridge(&mut report);
            if let Some(confusion) = forests[0].1.fit.out_of_bag().confusion() {
                add_confusion(confusion, &mut report)?;
            }
        }
        if let Some((formula, trees, out_of_bag)) = forests.swap_remove(0).1.kept {
            if let Some(path) = &self.predictions {
                Report::new(Column::into_batch(out_of_bag)?).save(path)?;
            }
            Model::of_trees(data, formula, trees)?.deliver(self.save.as_deref(), &mut report)?;
        }
        Ok(report)
    }
}

fn tabulate(fit: &ForestFit, rows: usize, part: &mut Part) {
    for (term, importance) in fit.ranking() {
        part.row().set("term", term).set("importance", importance);
    }
    let out_of_bag = fit.out_of_bag();
    let name = if out_of_bag.confusion().is_some() { "oob_error" } else { "oob_mse" };
    super::summarise_error(part, name, out_of_bag.error(), out_of_bag.cases());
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
fn draw(forests: &[(String, Grown)], measure: &str) -> Figure {
    const MOST_TERMS: usize = 20;
    let first = &forests[0].1.fit;
    let terms: Vec<&str> =
        first.ranking().into_iter().take(MOST_TERMS).map(|(term, _)| term).collect();
    let error =
        if first.out_of_bag().confusion().is_some() { "error rate" } else { "mean squared error" };
    let mut importance = Panel::new("Importance")
        .x(Axis::new(measure).with_zero())
        .y(Axis::categories("", terms.iter().copied()));
    let mut trace = Panel::new("Out-of-bag error").x("trees").y(Axis::new(error).with_zero());
    for (label, Grown { fit, .. }) in forests {
        let ranking = fit.ranking();
        let of_term = |term: &&str| {
            ranking.iter().find(|(name, _)| name == term).map_or(f64::NAN, |&(_, value)| value)
        };
        let bars = Layer::columns((0..terms.len()).map(|at| at as f64), terms.iter().map(of_term));
        importance = importance.layer(bars.flip().series(label));
        let points = fit.out_of_bag().by_trees().iter();
        trace = trace.layer(
            Layer::line(
                points.clone().map(|&(trees, _)| trees as f64),
                points.map(|&(_, error)| error),
            )
            .series(label),
        );
    }
    Figure::new("", "").panels([importance, trace])
}
