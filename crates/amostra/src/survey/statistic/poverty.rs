use stat_types::Significant;

use super::variables::Measures;
use super::{Estimand, Estimated};
use crate::Result;
use crate::settings::Settings;
use crate::survey::Sample;

/// The share below a poverty line, the poverty gap or its severity.
///
/// These are the measures of Foster, Greer and Thorbecke.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Poverty {
    /// Incomes.
    #[setting(required, kind = Column)]
    pub y: Vec<String>,
    /// Poverty line; those strictly below it are poor.
    #[setting(required)]
    pub line: f64,
    /// 0 for the share of the poor, 1 for the gap, 2 for its severity.
    pub alpha: f64,
}

impl Estimand for Poverty {
    const COMMAND: &'static str = "survey poverty";
    const HAS_DEFF: bool = true;

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        let incomes = Measures::read(&sample.frame, &self.y)?;
        let (names, line) = (incomes.listed(), Significant(self.line, 10));
        let title = match self.alpha {
            0.0 => format!("Share with {names} below {line}"),
            alpha => format!("Poverty in {names}: FGT({alpha}) with the line at {line}"),
        };
        incomes.estimate(sample, title, |y| sample.design().poverty(y, self.line, self.alpha))
    }
}
