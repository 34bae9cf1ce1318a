use super::variables::Variables;
use super::{Estimand, Estimated};
use crate::Result;
use crate::settings::Settings;
use crate::survey::Sample;

/// Means, or the share of each level of a category.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Mean {
    /// Variables.
    #[setting(required, kind = Column)]
    pub y: Vec<String>,
}

impl Estimand for Mean {
    const COMMAND: &'static str = "survey mean";
    const HAS_DEFF: bool = true;

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        let design = sample.design();
        let variables = Variables::read(&sample.frame, &self.y)?;
        let leads = ["Mean of", "Shares of"];
        variables.estimate(sample, leads, |y| design.mean(y), |levels| design.shares(levels))
    }
}
