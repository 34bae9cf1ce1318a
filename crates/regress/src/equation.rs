use stat_types::check_length;

use crate::error::check_finite;
use crate::{Error, Family, Predictors};

/// All that a fitted model needs in order to predict: its family and coefficients.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Equation {
    family: Family,
    coefficients: Vec<Option<f64>>,
}

impl Equation {
    /// An equation with a coefficient for each column; `None` leaves the column out.
    pub fn new(family: Family, coefficients: Vec<Option<f64>>) -> Self {
        Self { family, coefficients }
    }

    /// The law of the response.
    pub fn family(&self) -> Family {
        self.family
    }

    /// The coefficient of each column; `None` for a collinear one.
    pub fn coefficients(&self) -> &[Option<f64>] {
        &self.coefficients
    }

    /// The mean response of each row of `x`, which has the columns that the model was fitted to.
    /// For a logistic model that is a probability.
    ///
    /// # Errors
    /// If the number of columns differs, or a value is not finite.
    pub fn predict(&self, x: &Predictors) -> Result<Vec<f64>, Error> {
        Ok(self.means(self.linear_predictor(x)?))
    }

    /// [`predict`](Self::predict) for a model that was fitted with an offset.
    ///
    /// # Errors
    /// The same, also for the offset.
    pub fn predict_with_offset(&self, x: &Predictors, offset: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(self.means(self.linear_with(x, Some(offset))?))
    }

    pub(crate) fn linear_with(
        &self,
        x: &Predictors,
        offset: Option<&[f64]>,
    ) -> Result<Vec<f64>, Error> {
        let mut linear = self.linear_predictor(x)?;
        if let Some(offset) = offset {
            check_length("offsets", x.rows(), offset.len())?;
            check_finite("the offset", offset)?;
            linear.iter_mut().zip(offset).for_each(|(linear, offset)| *linear += offset);
        }
        Ok(linear)
    }

    /// The columns of `x` times the coefficients.
    ///
    /// # Errors
    /// If the number of columns differs, or a value is not finite.
    pub fn linear_predictor(&self, x: &Predictors) -> Result<Vec<f64>, Error> {
        check_length("columns of predictors", self.coefficients.len(), x.names().len())?;
        x.check_shape()?;
        let known: Vec<f64> = self.coefficients.iter().map(|value| value.unwrap_or(0.0)).collect();
        let linear = x.columns().times(&known);
        if let Err(error) = check_finite("the prediction", &linear) {
            // A predictor that is at fault is the better one to name.
            x.check_finite()?;
            return Err(error);
        }
        Ok(linear)
    }

    fn means(&self, mut linear: Vec<f64>) -> Vec<f64> {
        linear.iter_mut().for_each(|value| *value = self.family.mean(*value));
        linear
    }
}
