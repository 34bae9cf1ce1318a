//! PSUs drawn without replacement with unequal probabilities.
//!
//! Hájek's approximation gives each PSU its own finite population correction, cᵢ = 1 − πᵢ:
//! a stratum adds m/(m − 1) · Σ cᵢ (zᵢ − Σcz/Σc)². The stratum's scale holds the largest cᵢ, and a
//! unit's *Hájek factor* is its own over that.

use std::ops::Range;

use stat_types::Groups;

use super::{Description, Stage};
use crate::Error;

impl Description<'_> {
    pub(super) fn probabilities(&self) -> Option<&[f64]> {
        self.populations.first().copied().filter(|_| self.is_pps)
    }

    /// The strata with their certain PSUs set apart, as those are no part of the random draw.
    pub(super) fn certain_apart(&self) -> Result<Option<Groups>, Error> {
        let Some(probabilities) = self.probabilities() else { return Ok(None) };
        let certain =
            Groups::from_codes(probabilities.iter().map(|&p| u32::from(p == 1.0)).collect(), 2)?;
        Ok(Some(match self.strata {
            Some(strata) => strata.cross(&certain)?.0,
            None => certain,
        }))
    }
}

impl Stage {
    pub(super) fn set_chances(&mut self, probabilities: &[f64]) -> Result<(), Error> {
        let mut chances = vec![None; self.units.count()];
        for (row, (&unit, &value)) in self.units.codes().iter().zip(probabilities).enumerate() {
            if *chances[unit as usize].get_or_insert(value) != value || value <= 0.0 || value > 1.0
            {
                return Err(Error::Probability { row, value });
            }
        }
        let chances: Vec<f64> = chances.into_iter().flatten().collect();
        for stratum in &mut self.strata {
            stratum.fraction = chances[stratum.units.clone()].iter().copied().fold(1.0, f64::min);
        }
        self.chances = Some(chances);
        Ok(())
    }

    /// A unit's probability, over this stage and those before it.
    pub(super) fn probability(&self, unit: usize) -> f64 {
        let stratum = &self.strata[self.stratum_of_unit[unit] as usize];
        stratum.reach * self.chances.as_ref().map_or(stratum.fraction, |chances| chances[unit])
    }

    #[inline]
    pub(super) fn hajek_factor(&self, unit: usize) -> f64 {
        let Some(chances) = &self.chances else { return 1.0 };
        let least = self.strata[self.stratum_of_unit[unit] as usize].fraction;
        if least < 1.0 { (1.0 - chances[unit]) / (1.0 - least) } else { 1.0 }
    }

    pub(super) fn total_hajek_factor(&self, units: &Range<usize>) -> f64 {
        match self.chances {
            Some(_) => units.clone().map(|unit| self.hajek_factor(unit)).sum(),
            None => units.len() as f64,
        }
    }
}
