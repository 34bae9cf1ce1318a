//! Saved models, and predictions from them.

mod figure;
mod file;
mod partial;
mod predict;
mod range;
mod reading;
mod saved;
mod scores;
mod version1;
mod version2;

use std::path::Path;
use std::sync::Arc;

use mlsample::{Residuals, Step, TreeModel};
pub use predict::Predict;
use reading::Reading;
pub use saved::Saved;
use stat_formula::{Derivation, FittedFormula};

use crate::message::setting;
use crate::regression::FittedRegression;
use crate::{Data, Error, Options, Report, Result};

/// A fitted regression, tree or forest, with its formula, levels and derived columns, and how its
/// table was read: all that it needs in order to [`Predict`] from a table like the one it was fitted to.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    /// Each as `name = expression`, in order.
    derivations: Vec<String>,
    /// What the response is, if it is a derived column.
    derived_response: Option<Derivation>,
    /// The derivations behind the response, with which predictions can be scored.
    response_derivations: Option<Vec<String>>,
    /// A forest's residuals out of bag.
    residuals: Option<Residuals>,
    reading: Reading,
    fitted: Fitted,
}

#[derive(Debug, Clone, PartialEq)]
enum Fitted {
    Regression(FittedRegression),
    Trees(FittedFormula, TreeModel),
}

/// Whether an analysis must keep its model, for the caller or for a `file` that is made from it.
pub(crate) fn is_wanted(file: Option<&Path>, options: &Options) -> Result<bool> {
    if file.is_some() && !options.by.is_empty() {
        return Err(Error::usage(format!(
            "with {} there are several models, and none to save or predict with; make the groups a predictor",
            setting("by")
        )));
    }
    Ok(file.is_some() || options.model && options.by.is_empty())
}

impl Model {
    /// Saves it if a file is named, and hands it to the report.
    pub(crate) fn deliver(self, file: Option<&Path>, report: &mut Report) -> Result<()> {
        if let Some(path) = file {
            self.save(path)?;
        }
        report.model = Some(Arc::new(self));
        Ok(())
    }

    /// A regression that was fitted to `data`.
    ///
    /// # Errors
    /// If `data` lacks one of its columns.
    pub fn of_regression(data: &Data, regression: FittedRegression) -> Result<Self> {
        Self::new(data, Fitted::Regression(regression))
    }

    pub(crate) fn of_trees(data: &Data, formula: FittedFormula, trees: TreeModel) -> Result<Self> {
        Self::new(data, Fitted::Trees(formula, trees))
    }

    pub(crate) fn with_residuals(self, residuals: Option<Residuals>) -> Self {
        Self { residuals, ..self }
    }

    fn new(data: &Data, fitted: Fitted) -> Result<Self> {
        let terms = fitted.formula().terms();
        let columns = terms.predictor_columns();
        let in_expressions =
            terms.all_variables().flat_map(|variable| match variable.expression() {
                None if data.is_stored(variable.name()) => &[],
                _ => variable.columns(),
            });
        let operands = data.stored_inputs(&in_expressions.collect::<Vec<_>>())?;
        let operands: Vec<String> = operands.into_iter().map(str::to_owned).collect();
        let response = terms.response();
        let mut derived_response = None;
        if response.expression().is_none()
            && let Some(&column) = data.ids(response.columns())?.first()
            && let Some(expr) = data.definition(column)
        {
            derived_response =
                Some(Derivation { name: response.name().to_owned(), expr: expr.clone() });
        }
        Ok(Self {
            derivations: data.derivations_of(&columns)?,
            derived_response,
            response_derivations: Some(data.derivations_of(response.columns())?),
            residuals: None,
            reading: Reading::of(data, &columns, &operands)?,
            fitted,
        })
    }

    /// The formula, with its factors' levels.
    pub fn formula(&self) -> &FittedFormula {
        self.fitted.formula()
    }

    /// The derived columns that its predictors need, each as `name = expression`.
    pub fn derivations(&self) -> &[String] {
        &self.derivations
    }
}

impl Fitted {
    fn formula(&self) -> &FittedFormula {
        match self {
            Self::Regression(regression) => regression.formula(),
            Self::Trees(formula, _) => formula,
        }
    }

    /// For each of the formula's variables, whether any prediction depends on it.
    fn used(&self) -> Vec<bool> {
        let (formula, trees) = match self {
            Self::Regression(regression) => return regression.used(),
            Self::Trees(formula, trees) => (formula, trees),
        };
        let mut used = vec![false; formula.encodings().len()];
        for steps in trees.trees() {
            for step in steps {
                if let Step::Threshold { predictor, .. } | Step::Levels { predictor, .. } = step {
                    used[predictor as usize] = true;
                }
            }
            if !used.contains(&false) {
                break;
            }
        }
        used
    }
}

/// The columns that the `used` variables and any absorbed ones read, each once.
pub(crate) fn columns_of(formula: &FittedFormula, used: &[bool]) -> Vec<String> {
    let variables = formula.terms().variables().iter().zip(used).filter(|(_, used)| **used);
    let mut seen = std::collections::HashSet::new();
    let absorbed = formula.terms().absorbed().iter().flat_map(|term| term.variables());
    let columns = variables
        .map(|(variable, _)| variable)
        .chain(absorbed)
        .flat_map(|variable| variable.columns());
    columns.filter(|name| seen.insert(*name)).cloned().collect()
}
