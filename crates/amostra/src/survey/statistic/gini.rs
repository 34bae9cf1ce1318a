use super::variables::Measures;
use super::{Estimand, Estimated};
use crate::Result;
use crate::settings::Settings;
use crate::survey::Sample;

/// The Gini index of inequality.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Gini {
    /// Variables.
    #[setting(required, kind = Column)]
    pub y: Vec<String>,
}

impl Estimand for Gini {
    const COMMAND: &'static str = "survey gini";
    const HAS_DEFF: bool = false;

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        let incomes = Measures::read(&sample.frame, &self.y)?;
        let title = format!("Gini index of {}", incomes.listed());
        let mut estimated = incomes.estimate(sample, title, |y| sample.design().gini(y))?;
        estimated.notes =
            incomes.negative_notes(sample, "which raises the index and can take it past 1");
        Ok(estimated)
    }
}
