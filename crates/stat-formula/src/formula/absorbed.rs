//! The factors after a formula's `|`, which have an effect for each level but no columns.

use foldhash::HashMap;
use stat_math::parallel;
use stat_types::Groups;

use super::fitted::{checked_factor, levels_of, matched};
use super::{FormulaError, Level, MISSING_CODE, Values, Variable};
use crate::Scope;

/// A variable, or the combinations of several, whose effects are absorbed.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(transparent))]
pub struct AbsorbedTerm {
    pub(super) variables: Vec<Variable>,
}

/// The levels that an [`AbsorbedTerm`] had in a table, by which another table's rows find theirs.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct AbsorbedLevels {
    /// Those of each variable.
    levels: Vec<Vec<Level>>,
    /// For each variable past the first, the combinations of the earlier ones with its levels.
    pairs: Vec<Vec<(u32, u32)>>,
}

impl AbsorbedTerm {
    /// Its name, such as `state:year`.
    pub fn name(&self) -> String {
        self.variables.iter().map(Variable::name).collect::<Vec<_>>().join(":")
    }

    /// Its variables, each of which is read as categories.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The level of each row, for each of some terms.
    ///
    /// # Errors
    /// An unknown column, or codes that may have merged.
    pub fn groups_of(terms: &[Self], scope: &dyn Scope) -> Result<Vec<Groups>, FormulaError> {
        let mut columns = Vec::new();
        for variable in terms.iter().flat_map(Self::variables) {
            columns.push(variable.evaluate(scope)?);
            columns[columns.len() - 1].check_as_key()?;
        }
        let mut groups =
            parallel::map(columns.len(), scope.rows(), |at| columns[at].groups()).into_iter();
        let crossed = |term: &Self| Ok(cross(groups.by_ref().take(term.variables.len()))?.0);
        terms.iter().map(crossed).collect()
    }

    /// Its levels, in the order of the codes that [`groups_of`](Self::groups_of) gives.
    ///
    /// # Errors
    /// The same.
    pub fn levels(&self, scope: &dyn Scope) -> Result<AbsorbedLevels, FormulaError> {
        let factor = |variable: &Variable| checked_factor(variable, &variable.unchecked(scope)?);
        let factors = self.variables.iter().map(factor).collect::<Result<Vec<_>, _>>()?;
        let (_, pairs) = cross(factors.iter().map(|factor| factor.groups().clone()))?;
        Ok(AbsorbedLevels { levels: factors.iter().map(levels_of).collect(), pairs })
    }

    /// The position of each row's level among the `known` ones, or else [`MISSING_CODE`].
    ///
    /// # Errors
    /// The same, and levels of another term.
    pub fn codes(
        &self,
        known: &AbsorbedLevels,
        scope: &dyn Scope,
    ) -> Result<Vec<u32>, FormulaError> {
        if [known.levels.len(), known.pairs.len() + 1] != [self.variables.len(); 2] {
            return Err(FormulaError::Mismatch);
        }
        let mut all = Vec::new();
        for (at, (variable, levels)) in self.variables.iter().zip(&known.levels).enumerate() {
            let factor = checked_factor(variable, &variable.unchecked(scope)?)?;
            let Values::Codes { codes, .. } = matched(&factor, levels) else {
                return Err(FormulaError::Mismatch);
            };
            if at == 0 {
                all = codes.to_vec();
                continue;
            }
            let positions: HashMap<_, u32> = known.pairs[at - 1].iter().zip(0..).collect();
            for (outer, &inner) in all.iter_mut().zip(&*codes) {
                *outer = positions.get(&(*outer, inner)).copied().unwrap_or(MISSING_CODE);
            }
        }
        Ok(all)
    }
}

type Crossed = (Groups, Vec<Vec<(u32, u32)>>);

fn cross(mut factors: impl Iterator<Item = Groups>) -> Result<Crossed, FormulaError> {
    let (mut all, mut pairs) = (factors.next().ok_or(FormulaError::Mismatch)?, Vec::new());
    for inner in factors {
        let (crossed, own) = all.cross(&inner).map_err(|_| FormulaError::Mismatch)?;
        all = crossed;
        pairs.push(own);
    }
    Ok((all, pairs))
}
