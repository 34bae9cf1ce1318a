use survey_core::Design;

use super::variables::estimate_variables;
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
    const READS_IN_TURN: bool = true;

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        estimate_variables(sample, &self.y, ["Mean of", "Shares of"], Design::mean, Design::shares)
    }
}
