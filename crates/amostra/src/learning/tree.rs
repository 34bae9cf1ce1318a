use mlsample::{DecisionTree, TreeNode};
use stat_formula::FittedFormula;
use stat_types::Significant;

use super::inputs::{Sampling, TreeInputs, fault, with_response};
use crate::figure::{self, Figure};
use crate::model::Model;
use crate::report::{Cell, Part, Rows, by_group};
use crate::{Data, Error, Options, Report, Result};

/// A classification or regression tree: a row for each node, in reading order.
#[derive(Debug, Clone)]
pub struct Tree {
    /// `response ~ predictors`. A response of text, conditions or `factor(…)` is classes.
    pub formula: String,
    /// The weights, and the strata and clusters that pruning's folds follow.
    pub sampling: Sampling,
    /// How to grow and prune it. The seed comes from the [`Options`].
    pub settings: DecisionTree,
}

impl Tree {
    /// An unpruned tree with the usual limits.
    pub fn new(formula: impl Into<String>) -> Self {
        Self {
            formula: formula.into(),
            sampling: Sampling::default(),
            settings: DecisionTree::new(),
        }
    }

    /// Grows the tree. The summary has `leaves`, `deviance` and, for classes, `errors`.
    ///
    /// # Errors
    /// A fault in the formula or the data, a single class, or a setting out of range.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        Ok(self.analyse(data, options)?.0)
    }

    /// The report of [`run`](Self::run), and the model to predict with or to save.
    ///
    /// # Errors
    /// The same, and groups, since there would be several models.
    pub fn fit(&self, data: &Data, options: &Options) -> Result<(Report, Model)> {
        super::refuse_groups(options)?;
        let (report, (formula, tree)) = self.analyse(data, options)?;
        Ok((report, Model::of_trees(data, formula, tree.model().clone())?))
    }

    fn analyse(
        &self,
        data: &Data,
        options: &Options,
    ) -> Result<(Report, (FittedFormula, mlsample::Tree))> {
        if options.figure && !options.by.is_empty() {
            return Err(Error::Usage(
                "a plot shows one tree; choose a group with --where in place of --by".into(),
            ));
        }
        let (terms, read) = self.sampling.read(data, &self.formula, None, options)?;
        let (frame, seed) = (with_response(&read, &terms)?, options.draw_seed());
        let (mut report, mut trees) = by_group(&frame, &options.by, |frame, part| {
            let inputs = TreeInputs::new(frame, &terms)?;
            let settings =
                self.settings.clone().seed(part.seed(seed)).progress(options.progress.clone());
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
        report.summarise("dropped", read.len() - frame.len());
        if first.seed().is_some() {
            report.summarise("seed", seed);
        }
        let outlines = trees.iter().map(|(label, (_, tree))| {
            let group = if options.by.is_empty() {
                String::new()
            } else {
                format!("{}: {label}\n", options.by.join(", "))
            };
            Ok(group + &outline(tree)?)
        });
        report.body = Some(outlines.collect::<Result<Vec<_>>>()?.join("\n"));
        if options.by.is_empty() && !first.subtrees().is_empty() {
            add_subtrees(first, &mut report)?;
        }
        Ok((report, trees.swap_remove(0).1))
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

/// The nodes as an indented table, with leaves starred.
fn outline(tree: &mlsample::Tree) -> Result<String> {
    let mut rows = Rows::default();
    for node in tree.nodes() {
        let mut row = rows.push(0);
        row.set("node", node.outline())
            .set("n", node.rows)
            .set("deviance", node.deviance)
            .set("prediction", prediction(tree, &node));
        if let Some(&share) = node.shares.get(node.prediction as usize) {
            row.set("share", (share * 1e3).round() / 1e3);
        }
    }
    Ok(Report::new(rows.finish(None)?).to_string())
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
    report.footer.push(format!("{:.30}", Report::new(rows.finish(None)?)));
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
