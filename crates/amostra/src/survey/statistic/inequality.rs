use survey_core::Index;

use super::variables::Measures;
use super::{Estimand, Estimated};
use crate::settings::{Settings, parsed};
use crate::survey::Sample;
use crate::{Column, Result};

/// Indices of inequality: Gini, Theil, the mean log deviation, Atkinson, S80/S20 and Palma.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Inequality {
    /// Incomes.
    #[setting(required, kind = Column)]
    pub y: Vec<String>,
    /// gini, theil, mld, atkinson:E with the aversion E, s80s20 or palma.
    #[setting(default = vec![Index::Gini, Index::Theil, Index::QuintileRatio, Index::Palma], value = "I,...")]
    pub index: Vec<Index>,
}

parsed!(Index);

impl Estimand for Inequality {
    const COMMAND: &'static str = "survey inequality";
    const HAS_DEFF: bool = false;

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        let incomes = Measures::read(&sample.frame, &self.y)?;
        let title = format!("Inequality in {}", incomes.listed());
        let mut estimated =
            incomes.estimate(sample, title, |y| sample.design().inequality(y, &self.index))?;
        for term in &mut estimated.terms {
            let names = self.index.iter().map(|index| Some(index.to_string()));
            term.labels.push(Column::of_texts("index", names));
        }
        estimated.notes = incomes.negative_notes(sample, "which raises inequality");
        Ok(estimated)
    }
}
