use survey_core::Design;

use super::variables::estimate_variables;
use super::{Estimand, Estimated, Term};
use crate::Result;
use crate::settings::Settings;
use crate::survey::Sample;

/// Totals, or the population of each level of a category.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Total {
    /// Variables; without any, the population is counted.
    #[setting(kind = Column)]
    pub y: Vec<String>,
}

impl Estimand for Total {
    const COMMAND: &'static str = "survey total";
    const HAS_DEFF: bool = true;
    const READS_IN_TURN: bool = true;

    fn is_total(&self) -> bool {
        true
    }

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        if self.y.is_empty() {
            let estimates = sample.estimate([sample.design().population()])?;
            return Ok(Estimated::new(
                "Population".into(),
                vec![Term::named("population")],
                estimates,
            ));
        }
        let leads = ["Total of", "Population by"];
        estimate_variables(sample, &self.y, leads, Design::total, Design::counts)
    }
}
