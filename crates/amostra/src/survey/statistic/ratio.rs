use super::variables::Measures;
use super::{Estimand, Estimated};
use crate::Result;
use crate::settings::Settings;
use crate::survey::Sample;

/// The ratio of two totals.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Ratio {
    /// Numerators.
    #[setting(required, kind = Column)]
    pub y: Vec<String>,
    /// Denominator.
    #[setting(required, kind = Column)]
    pub x: String,
}

impl Estimand for Ratio {
    const COMMAND: &'static str = "survey ratio";
    const HAS_DEFF: bool = true;

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        let mut numerators = Measures::read(&sample.frame, &self.y)?;
        let x = sample.frame.numbers(&self.x)?;
        for name in &mut numerators.names {
            *name = format!("{name}/{}", sample.frame.column(&self.x)?.name());
        }
        let title = format!("Ratio {}", numerators.listed());
        numerators.estimate(sample, title, |y| sample.design().ratio(y, &x))
    }
}
