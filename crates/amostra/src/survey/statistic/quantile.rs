use survey_core::QuantileInterval;

use super::variables::Measures;
use super::{Estimand, Estimated};
use crate::settings::Settings;
use crate::survey::Sample;
use crate::{Column, Result};

/// Medians and other quantiles.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Quantile {
    /// Variables.
    #[setting(required, kind = Column)]
    pub y: Vec<String>,
    /// Probabilities.
    #[setting(default = vec![0.5], value = "P,Q")]
    pub probs: Vec<f64>,
}

impl Estimand for Quantile {
    const COMMAND: &'static str = "survey quantile";
    const HAS_DEFF: bool = false;

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        let interval = match sample.inference.r_compatible {
            true => QuantileInterval::RCompatible,
            false => QuantileInterval::default(),
        };
        let measures = Measures::read(&sample.frame, &self.y)?;
        let title = format!("Quantiles of {}", measures.listed());
        let mut estimated = measures
            .estimate(sample, title, |y| sample.design().quantiles(y, &self.probs, interval))?;
        for term in &mut estimated.terms {
            term.labels.push(Column::of_numbers("prob", self.probs.clone()));
        }
        Ok(estimated)
    }
}
