//! Saved models, and predictions from them.

mod file;
mod predict;
mod saved;
mod version1;

use std::path::Path;
use std::sync::Arc;

use mlsample::TreeModel;
pub use predict::Predict;
pub use saved::Saved;
use stat_formula::FittedFormula;

use crate::message::setting;
use crate::regression::FittedRegression;
use crate::{Data, Error, Options, Report, Result};

/// A fitted regression, tree or forest, with its formula, levels and derived columns: all that it
/// needs in order to [`Predict`] from a table like the one it was fitted to.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    /// Each as `name = expression`, in order.
    derivations: Vec<String>,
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

    fn new(data: &Data, fitted: Fitted) -> Result<Self> {
        let mut model = Self { derivations: Vec::new(), fitted };
        model.derivations = data.derivations_of(&model.formula().terms().predictor_columns())?;
        Ok(model)
    }

    /// The formula, with its factors' levels.
    pub fn formula(&self) -> &FittedFormula {
        match &self.fitted {
            Fitted::Regression(regression) => regression.formula(),
            Fitted::Trees(formula, _) => formula,
        }
    }

    /// The derived columns that its predictors need, each as `name = expression`.
    pub fn derivations(&self) -> &[String] {
        &self.derivations
    }
}
