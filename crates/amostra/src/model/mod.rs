//! Saved models, and predictions from them.

mod file;
mod predict;
mod version1;

use mlsample::TreeModel;
pub use predict::Predict;
use stat_formula::FittedFormula;

use crate::regression::FittedRegression;
use crate::{Data, Result};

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

impl Model {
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
