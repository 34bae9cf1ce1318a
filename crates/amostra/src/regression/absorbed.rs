//! The effects after a formula's `|`: the rows that they leave, and what a saved model keeps.

use regress::{Absorbed, Equation, LevelEffects, without_singletons};
use serde::{Deserialize, Serialize};
use stat_formula::{AbsorbedLevels, AbsorbedTerm, MISSING_CODE, Terms};
use stat_types::{Groups, Progress};

use super::inputs::trace;
use crate::report::Part;
use crate::{Error, Frame, Result};

/// The rows of a model, with their levels in each absorbed term.
pub(crate) struct Panel {
    pub frame: Frame,
    pub factors: Vec<Groups>,
    singletons: usize,
}

impl Panel {
    /// Leaves out the rows that are alone in a level.
    pub fn new(frame: &Frame, terms: &Terms) -> Result<Self> {
        let factors_in = |frame: &Frame| {
            AbsorbedTerm::groups_of(terms.absorbed(), frame).map_err(|error| trace(frame, error))
        };
        let factors = factors_in(frame)?;
        let kept = without_singletons(&factors).map_err(|error| fault(terms, error))?;
        let Some(kept) = kept else {
            return Ok(Self { frame: frame.clone(), factors, singletons: 0 });
        };
        let (singletons, frame) = (frame.len() - kept.len(), frame.take(&kept));
        Ok(Self { factors: factors_in(&frame)?, frame, singletons })
    }

    /// The groups of a column of clusters, which is often absorbed too.
    pub fn clusters(&self, terms: &Terms, name: &str) -> Result<Groups> {
        let own = self.frame.data().resolve(name)?;
        let is_own = |term: &AbsorbedTerm| matches!(term.variables(), [only] if only.expression().is_none() && only.name() == own);
        match terms.absorbed().iter().position(is_own) {
            Some(at) => Ok(self.factors[at].clone()),
            None => self.frame.identifiers(name),
        }
    }

    /// Counts the levels of each term, and the singletons.
    pub fn summarise(&self, terms: &Terms, part: &mut Part) {
        for (term, factor) in terms.absorbed().iter().zip(&self.factors) {
            part.summarise(&format!("{}_levels", term.name()), factor.count());
        }
        if !self.factors.is_empty() {
            part.summarise("singletons", self.singletons);
        }
    }
}

fn fault(terms: &Terms, error: regress::Error) -> Error {
    Error::method(format!("`{}`", terms.text()), error)
}

/// The absorbed effects of a fitted model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedEffects {
    levels: Vec<AbsorbedLevels>,
    effects: LevelEffects,
}

impl SavedEffects {
    pub fn new(
        frame: &Frame,
        terms: &Terms,
        absorbed: &Absorbed,
        equation: &Equation,
        progress: &Progress,
    ) -> Result<Self> {
        let levels = terms.absorbed().iter().map(|term| term.levels(frame));
        Ok(Self {
            levels: levels.collect::<Result<_, _>>().map_err(|error| trace(frame, error))?,
            effects: absorbed
                .level_effects(equation, progress)
                .map_err(|error| fault(terms, error))?,
        })
    }

    /// Whether it has the effects of each of these terms.
    pub fn suits(&self, terms: &Terms) -> bool {
        [self.levels.len(), self.effects.counts().len()] == [terms.absorbed().len(); 2]
    }

    /// The sum of each row's effects. Where there is none, the error is the position of the first
    /// term whose level is missing or new, or the number of terms if the fit did not connect them.
    pub fn of_rows(&self, frame: &Frame, terms: &Terms) -> Result<Vec<Result<f64, usize>>> {
        let codes =
            terms.absorbed().iter().zip(&self.levels).map(|(term, own)| term.codes(own, frame));
        let codes = codes.collect::<Result<Vec<_>, _>>().map_err(|error| trace(frame, error))?;
        let sum = |row: usize| {
            let own = || codes.iter().map(|codes| codes[row]);
            let cause = || own().position(|code| code == MISSING_CODE).unwrap_or(codes.len());
            self.effects.sum(own()).ok_or_else(cause)
        };
        Ok((0..frame.len()).map(sum).collect())
    }
}
