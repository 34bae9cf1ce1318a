use std::path::PathBuf;

use amostra_render::Table;
use mlsample::TreeNode;
use stat_types::Significant;

use super::growth::{Sizes, TreeGrowth};
use super::inputs::{Sampling, TreeInputs, fault, with_response};
use crate::figure::{self, Figure};
use crate::message::setting;
use crate::model::{self, Model};
use crate::report::{Cell, Part, Rows, by_group};
use crate::settings::Settings;
use crate::{Analysis, Data, Error, Options, Report, Result};

/// Grow a classification or regression tree.
///
/// A row for each node, in reading order. The summary has `leaves`, `deviance` and, for classes,
/// `errors`.
#[derive(Debug, Clone, Settings)]
pub struct Tree {
    /// `response ~ predictors`. A response of text, conditions or `factor(…)` is classes.
    #[setting(required, kind = Formula)]
    pub formula: String,
    /// Save the model for `predict`.
    #[setting(kind = Output, value = "MODEL")]
    pub save: Option<PathBuf>,
    /// How the rows were sampled.
    #[setting(flatten)]
    pub sampling: Sampling,
    /// Limits on the size of a tree.
    #[setting(flatten)]
    pub sizes: Sizes,
    /// How it is grown and pruned.
    #[setting(flatten)]
    pub growth: TreeGrowth,
}

impl Tree {
    /// An unpruned tree with the usual limits.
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

impl Analysis for Tree {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "tree"
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let keeps_model = model::is_wanted(self.save.as_deref(), options)?;
        if options.figure && !options.by.is_empty() {
            let [filter, by] = ["where", "by"].map(setting);
            return Err(Error::usage(format!(
                "a plot shows one tree; choose a group with {filter} in place of {by}"
            )));
        }
        let (terms, read) = self.sampling.read(data, &self.formula, None, options)?;
        let (frame, seed) = (with_response(&read, &terms)?, options.draw_seed());
        let (mut report, mut trees) = by_group(&frame, &options.by, |frame, part| {
            let inputs = TreeInputs::new(frame, &terms)?;
            let settings = self
                .growth
                .tree(&self.sizes)
                .seed(part.seed(seed))
                .progress(options.progress_in_group());
            let tree = settings
                .fit(&inputs.dataset(frame, &self.sampling)?)
                .map_err(|error| fault(frame, terms.text(), error))?;
            tabulate(&tree, part);
            Ok((inputs.formula, tree))
        })?;

        let first = &trees[0].1.1;
        let kind = if first.model().classes().is_some() { "Classification" } else { "Regression" };
        let title = format!("{kind} tree: {}", terms.text());
        report.figure = options.figure.then(|| draw(first).title(&title));
        report.heading.extend([title].into_iter().chain(self.sampling.describe()));
        if first.seed().is_some() {
            report.summarise("seed", seed);
        }
        let mut outline = Rows::default();
        for (label, (_, tree)) in &trees {
            add_outline(tree, (&options.by.join(", "), label), &mut outline);
        }
        report.view = Some(Table::new(outline.finish(None)?));
        if options.by.is_empty() && !first.subtrees().is_empty() {
            add_subtrees(first, &mut report)?;
        }
        if keeps_model {
            let (_, (formula, tree)) = trees.swap_remove(0);
            let model = Model::of_trees(data, formula, tree.model().clone())?;
            model.deliver(self.save.as_deref(), &mut report)?;
        }
        Ok(report)
    }
}

fn prediction(tree: &mlsample::Tree, node: &TreeNode) -> Cell {
    tree.model()
        .classes()
        .map_or(node.prediction.into(), |classes| (&classes[node.prediction as usize]).into())
}

fn tabulate(tree: &mlsample::Tree, part: &mut Part) {
    let nodes = tree.nodes();
    for (index, node) in nodes.iter().enumerate() {
        let condition = node.condition.as_ref();
        let mut row = part.row();
        row.set("node", index + 1)
            .set("parent", node.parent.map(|parent| parent + 1))
            .set("depth", node.depth);
        row.set("condition", condition.map(|condition| condition.describe(usize::MAX)))
            .set("term", condition.map(|condition| condition.predictor()));
        row.set("threshold", condition.and_then(|condition| condition.threshold()))
            .set("leaf", node.is_leaf);
        row.set("n", node.rows)
            .set("deviance", node.deviance)
            .set("prediction", prediction(tree, node));
        for (class, &share) in tree.model().classes().unwrap_or_default().iter().zip(&node.shares) {
            row.set(&format!("p_{class}"), share);
        }
    }
    part.summarise("leaves", tree.leaves()).summarise("deviance", tree.deviance());
    match tree.errors() {
        Some(errors) if errors.fract() == 0.0 => part.summarise("errors", errors as u64),
        Some(errors) => part.summarise("errors", errors),
        None => part,
    };
    part.summarise("n", nodes[0].rows);
    if let Some(chosen) = tree.subtrees().iter().find(|subtree| subtree.leaves == tree.leaves()) {
        part.summarise(error_name(tree), chosen.error);
    }
}

fn error_name(tree: &mlsample::Tree) -> &'static str {
    if tree.model().classes().is_some() { "cv_error" } else { "cv_mse" }
}

/// Adds the nodes as indented rows with leaves starred, led by the keys' names and the group's label.
fn add_outline(tree: &mlsample::Tree, (keys, label): (&str, &str), rows: &mut Rows) {
    for node in tree.nodes() {
        let mut row = rows.push(0);
        if !keys.is_empty() {
            row.set(&format!("by {keys}"), label);
        }
        row.set("node", node.outline())
            .set("n", node.rows)
            .set("deviance", node.deviance)
            .set("prediction", prediction(tree, &node));
        if let Some(&share) = node.shares.get(node.prediction as usize) {
            row.set("share", (share * 1e3).round() / 1e3);
        }
    }
}

fn add_subtrees(tree: &mlsample::Tree, report: &mut Report) -> Result<()> {
    let (mut rows, name) = (Rows::default(), error_name(tree));
    let mut listed = Vec::new();
    for subtree in tree.subtrees().iter().rev() {
        rows.push(0)
            .set("leaves", subtree.leaves)
            .set("penalty", subtree.penalty)
            .set(name, subtree.error);
        listed.push(serde_json::json!({"leaves": subtree.leaves, "penalty": subtree.penalty, name: subtree.error}));
    }
    report.summary.insert("subtrees".into(), listed.into());
    report.annexes.push(Table::abridged(rows.finish(None)?, 30));
    Ok(())
}

fn draw(tree: &mlsample::Tree) -> Figure {
    let drawn = |node: &TreeNode| {
        let class = tree.model().classes().map(|classes| classes[node.prediction as usize].clone());
        let value = match &class {
            Some(class) => format!("{class} {:.0}%", 100.0 * node.shares[node.prediction as usize]),
            None => Significant(node.prediction, 4).to_string(),
        };
        figure::TreeNode {
            parent: node.parent,
            edge: node.condition.as_ref().map(ToString::to_string).unwrap_or_default(),
            lines: vec![value, format!("n = {}", node.rows)],
            series: class.unwrap_or_default(),
        }
    };
    Figure::tree(&tree.nodes().iter().map(drawn).collect::<Vec<_>>())
}
