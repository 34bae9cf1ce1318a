use super::variables::Measures;
use super::{Estimand, Estimated};
use crate::settings::Settings;
use crate::survey::Sample;
use crate::{Column, Result};

/// The Lorenz curve: the share of the total that the poorest part of the population holds.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Lorenz {
    /// Incomes.
    #[setting(required, kind = Column)]
    pub y: Vec<String>,
    /// Shares of the population, from the bottom.
    #[setting(default = (1..10).map(|tenths| f64::from(tenths) / 10.0).collect(), value = "P,Q")]
    pub probs: Vec<f64>,
}

impl Estimand for Lorenz {
    const COMMAND: &'static str = "survey lorenz";
    const HAS_DEFF: bool = false;
    const CUMULATED_ALONG: Option<&'static str> = Some("prob");

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        let incomes = Measures::read(&sample.frame, &self.y)?;
        let title = format!("Lorenz curve of {}", incomes.listed());
        let mut estimated =
            incomes.estimate(sample, title, |y| sample.design().lorenz(y, &self.probs))?;
        for term in &mut estimated.terms {
            term.labels.push(Column::of_numbers("prob", self.probs.clone()));
        }
        estimated.notes = incomes.negative_notes(sample, "which lowers the curve");
        Ok(estimated)
    }
}
