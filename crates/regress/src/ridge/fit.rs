use std::fmt;

use stat_types::{Significant, write_table};

use crate::Equation;

/// The ridge fit at one penalty. Its coefficients are biased by design, so they come without
/// standard errors.
#[derive(Debug, Clone, PartialEq)]
pub struct RidgeFit {
    pub(super) names: Vec<String>,
    pub(super) equation: Equation,
    pub(super) penalty: f64,
    pub(super) effective_df: f64,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    RidgeFit {
        names: Vec<String>,
        equation: Equation,
        penalty: f64,
        effective_df: f64,
    },
    |fit| fit.names.len() == fit.values().len() && fit.penalty >= 0.0 && fit.effective_df >= 0.0
);

impl RidgeFit {
    /// The name of each coefficient.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The coefficient of each column; `None` for one that is constant.
    pub fn values(&self) -> &[Option<f64>] {
        self.equation.coefficients()
    }

    /// The coefficients, to predict with or to save.
    pub fn equation(&self) -> &Equation {
        &self.equation
    }

    /// The penalty λ.
    pub fn penalty(&self) -> f64 {
        self.penalty
    }

    /// The trace of the hat matrix: how many coefficients the fit is worth.
    pub fn effective_df(&self) -> f64 {
        self.effective_df
    }
}

impl fmt::Display for RidgeFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.names.iter().zip(self.values()).map(|(name, value)| {
            vec![name.clone(), value.map_or("-".into(), |value| Significant(value, 6).to_string())]
        });
        write_table(f, &["term", "estimate"], rows)?;
        write!(
            f,
            "λ = {}, effective df = {}",
            Significant(self.penalty, 4),
            Significant(self.effective_df, 4)
        )
    }
}
