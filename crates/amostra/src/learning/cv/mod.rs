mod figure;
mod models;
mod table;

use mlsample::{CrossValidation, Measure, Scheme};
use regress::Family;

use super::grid::{self, Grid};
use super::growth::{ForestGrowth, Sizes, TreeGrowth, count_or};
use super::inputs::{Sampling, with_response};
use super::measures::{check_distinct, names};
use crate::message::{set_to, setting};
use crate::regression::inputs::complete;
use crate::report::{Cell, by_group};
use crate::settings::{self, Given, Kind, Settings, Value, choices};
use crate::{Analysis, Data, Error, Frame, Intervals, Options, Report, Result};
use models::Trial;

/// Measure a model's error on held-out rows, compare models, or tune their settings.
///
/// A row for each model; or of a single one, for each candidate or else each fold. The summary has
/// each measure, pooled over the rows, with its standard error. With several models or candidates,
/// it is that of the best.
#[derive(Debug, Clone, Settings)]
pub struct Cv {
    /// The response and the predictors, in R's notation.
    #[setting(required, kind = Formula)]
    pub formula: String,
    /// The models, which get the same rows and folds. Unless `lambda` is tuned, ridge tries a range of
    /// penalties.
    #[setting(required, default = vec![Learner::Lm])]
    pub model: Vec<Learner>,
    /// The family of glm; by default binomial, if the response has two values.
    pub family: Option<Family>,
    /// Number of random folds, or `loo` to leave out one row or cluster at a time.
    #[setting(default = Folds::Random(10), value = "K|loo")]
    pub folds: Folds,
    /// Take each row's fold from this column.
    #[setting(kind = Column, excludes = "folds holdout")]
    pub fold_column: Option<String>,
    /// Test on this share of the rows or clusters.
    #[setting(value = "SHARE", excludes = "folds")]
    pub holdout: Option<f64>,
    /// Deal the random folds, or draw the holdout, so many times.
    #[setting(default = 1)]
    pub repeats: usize,
    /// Compare values of lambda, mtry, trees, leaves, min_gain, min_split, min_leaf or max_depth, in
    /// every combination.
    #[setting(repeated, value = "NAME=A,B")]
    pub tune: Vec<Grid>,
    /// What to measure; by default error for classes, and mse for numbers. The first chooses the best.
    pub measure: Vec<Measure>,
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
    /// Logistic or Poisson regression.
    Glm,
    /// Ridge regression.
    Ridge,
    /// A single tree.
    Tree,
    /// A random forest.
    Forest,
}

choices!(Learner { "lm" => Lm, "glm" => Glm, "ridge" => Ridge, "tree" => Tree, "forest" => Forest });

impl Learner {
    fn name(self) -> &'static str {
        Self::choices()[self as usize]
    }

    fn in_words(self) -> &'static str {
        match self {
            Self::Lm => "least squares",
            Self::Glm => "a generalised linear model",
            Self::Ridge => "ridge regression",
            Self::Tree => "a tree",
            Self::Forest => "a random forest",
        }
    }

    fn has_trees(self) -> bool {
        matches!(self, Self::Tree | Self::Forest)
    }

    /// The settings that can be tuned.
    fn settings(self) -> &'static [&'static str] {
        match self {
            Self::Lm | Self::Glm => &[],
            Self::Ridge => &["lambda"],
            Self::Tree => &["leaves", "min_gain", "min_split", "min_leaf", "max_depth"],
            Self::Forest => &["mtry", "trees", "min_split", "min_leaf", "max_depth"],
        }
    }
}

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

impl Analysis for Cv {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "cv"
    }

    fn check(&self) -> Result<()> {
        if let Some(at) =
            (1..self.model.len()).find(|&at| self.model[..at].contains(&self.model[at]))
        {
            return Err(Error::usage(format!(
                "the model {} is given twice",
                self.model[at].name()
            )));
        }
        check_distinct(&self.measure)?;
        if !self.model.contains(&Learner::Tree) {
            settings::refuse_any(&self.tree, &set_to("model", "tree"))?;
        }
        if !self.model.contains(&Learner::Forest) {
            settings::refuse_any(&self.forest, &set_to("model", "forest"))?;
        }
        if !self.has_trees() {
            settings::refuse_any(&self.sizes, &format!("{} or forest", set_to("model", "tree")))?;
        }
        if self.family.is_some() && !self.model.contains(&Learner::Glm) {
            return Err(Error::usage(format!(
                "{} needs {}",
                setting("family"),
                set_to("model", "glm")
            )));
        }
        let is_known = |name: &str| self.model.iter().any(|model| model.settings().contains(&name));
        if let Some(Grid { setting, .. }) = self.tune.iter().find(|grid| !is_known(&grid.setting)) {
            let known = |model: &Learner| match model.settings() {
                [] => format!("{} has no settings", model.in_words()),
                [only] => format!("{} has only {only}", model.name()),
                [first @ .., last] => {
                    format!("{} has {} and {last}", model.in_words(), first.join(", "))
                }
            };
            return Err(grid::unknown(
                setting,
                &self.model.iter().map(known).collect::<Vec<_>>().join("; "),
            ));
        }
        if self.repeats != 1 && !self.draws_folds() {
            let (repeats, folds) = (setting("repeats"), set_to("folds", 10));
            return Err(Error::usage(format!("{repeats} needs random folds, such as {folds}")));
        }
        Ok(())
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let column = self.fold_column.as_ref();
        let (terms, read) = self.sampling.read(data, &self.formula, column, options)?;
        let usable = if self.has_trees() { with_response(&read, &terms)? } else { read.clone() };
        let has_linear = !self.model.iter().all(|model| model.has_trees());
        let frame = if has_linear { complete(&usable, &terms)? } else { usable.clone() };
        let seed = options.draw_seed();
        let (mut report, results) = by_group(&frame, &options.by, |frame, part| {
            let (scheme, labels) = self.scheme(frame)?;
            let mut validation =
                CrossValidation::new(scheme).intervals(self.interval).level(options.level);
            validation = validation.seed(part.seed(seed)).progress(options.progress_in_group());
            let validation = validation.with_training_error();
            let trial = Trial { settings: self, frame, terms: &terms, validation };
            let compared = trial.compare(options.level, options.figure.then(|| part.label()))?;
            compared.tabulate(&labels, part);
            part.summarise("n", frame.len());
            Ok(compared)
        })?;

        let models = match &self.model[..] {
            [only] => only.in_words().to_owned(),
            several => {
                let measure = names(results[0].1.models[0].best().measure()).0;
                report.footer.push(format!("difference: {measure} less that of the best model"));
                several.iter().map(|model| model.name()).collect::<Vec<_>>().join(", ")
            }
        };
        let title = format!("Cross-validation of {models}: {}", terms.text());
        report.figure = options.figure.then(|| figure::draw(results).title(&title));
        report.heading.extend([title].into_iter().chain(self.sampling.describe()));
        if self.has_trees() && frame.len() < usable.len() {
            report.note(format!(
                "trees could use {} more rows, which lack a predictor; every model gets the same ones",
                usable.len() - frame.len()
            ));
        }
        if self.has_trees() || self.draws_folds() {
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
        Self { formula: formula.into(), model: vec![model], ..Self::default() }
    }

    /// Runs it.
    ///
    /// # Errors
    /// A fault in the formula or the data, more folds than rows or clusters, or an unknown setting.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    fn has_trees(&self) -> bool {
        self.model.iter().any(|model| model.has_trees())
    }

    /// Those of the grids that tune a setting of this model.
    fn grids_of(&self, model: Learner) -> Vec<Grid> {
        self.tune
            .iter()
            .filter(|grid| model.settings().contains(&&*grid.setting))
            .cloned()
            .collect()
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
            .filter(|&(name, _, caps)| {
                self.model.contains(&Learner::Tree) && caps && !is_tuned(name)
            })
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
            (Some(share), _) => Scheme::Holdouts { share, repeats: self.repeats },
            (None, Folds::Random(folds)) => Scheme::KFold { folds, repeats: self.repeats },
            (None, Folds::LeaveOneOut) => Scheme::LeaveOneOut,
        };
        Ok((scheme, Vec::new()))
    }
}
