use std::sync::Arc;

use foldhash::HashMap;
use stat_math::parallel;

use super::{FormulaError, Terms, Variable};
use crate::column::number_key;
use crate::{Column, Factor, Kind, Numbers, Scope};

/// The code of a row whose level is missing, or new to the formula.
pub const MISSING_CODE: u32 = u32::MAX;

/// [`Terms`] that have seen data, and so know which variables are factors and with what levels.
/// They build the same columns again on any other table.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Stored", into = "Stored"))]
pub struct FittedFormula {
    pub(super) terms: Terms,
    pub(super) encodings: Vec<Encoding>,
}

/// How a variable enters a model.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Encoding {
    /// As it is; a condition is 0 or 1, unless it needs a column for each of the two.
    Number,
    /// As categories.
    Factor {
        /// The levels that occurred, in sorted order.
        levels: Vec<Level>,
        /// The position of the one that the others are compared with.
        reference: usize,
    },
}

/// One level of a factor.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Level {
    /// Its value in the data, as text.
    pub code: String,
    /// Its label, or else the code.
    pub name: String,
}

/// One variable's value in each row.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Values {
    /// Finite numbers.
    Numbers {
        /// NaN where missing.
        numbers: Numbers,
        /// Whether none is.
        complete: bool,
    },
    /// Positions among the levels of the variable's [`Encoding`].
    Codes {
        /// [`MISSING_CODE`] where the level is missing or unseen.
        codes: Arc<[u32]>,
        /// The codes in the data that the formula was not fitted to, each with its first row.
        unseen: Vec<(String, usize)>,
    },
}

impl Terms {
    /// Learns the variables' kinds and levels from a table, and gives their values in it.
    ///
    /// # Errors
    /// A stray word among numbers, a value that is undefined or infinite, or a `ref` level that
    /// does not occur.
    pub fn fit(&self, scope: &dyn Scope) -> Result<(FittedFormula, Vec<Values>), FormulaError> {
        let columns = self.variables.iter().map(|variable| variable.unchecked(scope));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let terms = self.with_bases(&columns)?;
        let learn = |at: usize, column: &Column| {
            let variable = &terms.variables[at];
            let needs_numbers = variable.is_basis() || self.offsets.contains(&at);
            if !(variable.is_factor || (column.is_categorical()? && !needs_numbers)) {
                return Ok((Encoding::Number, numbers(variable, column.numbers()?)?));
            }
            let factor = checked_factor(variable, column)?;
            let levels = levels_of(&factor);
            let reference = variable.reference().map(|name| factor.find(name)).transpose()?;
            let reference = reference.filter(|&level| level < levels.len()).unwrap_or(0);
            let values = codes(&factor, (0..levels.len() as u32).collect(), Vec::new());
            Ok((Encoding::Factor { levels, reference }, values))
        };
        let learnt = for_each_variable(columns.len(), scope, |at| learn(at, &columns[at]))?;
        let (encodings, mut values): (Vec<_>, Vec<_>) = learnt.into_iter().unzip();

        let is_condition = |at: &usize| {
            columns[*at].kind() == Kind::Boolean
                && encodings[*at] == Encoding::Number
                && !self.offsets.contains(at)
                && !self.variables[*at].is_basis()
        };
        let conditions: Vec<usize> = (0..columns.len()).filter(is_condition).collect();
        let mut fitted = FittedFormula { terms, encodings };
        fitted.code_conditions(&conditions);
        for at in conditions {
            if let Encoding::Factor { levels, .. } = &fitted.encodings[at] {
                values[at] = matched(&columns[at].factor(), levels);
            }
        }
        Ok((fitted, values))
    }

    /// The same, with the splines and polynomials that suit the variables' `columns`.
    fn with_bases(&self, columns: &[Column]) -> Result<Self, FormulaError> {
        let mut terms = self.clone();
        for (at, variable) in self.variables.iter().enumerate() {
            let Some(basis) = variable.basis.as_ref().filter(|basis| basis.column == 0) else {
                continue;
            };
            let numbers = columns[at].numbers()?;
            variable.check_finite(&numbers)?;
            let shape =
                basis.learn(&numbers).map_err(|why| variable.without_basis(basis.width, why))?;
            for own in terms.variables[at..].iter_mut().take(basis.width).flat_map(|v| &mut v.basis)
            {
                own.shape = shape.clone();
            }
        }
        Ok(terms)
    }
}

/// The error is the first variable's, on any number of threads.
fn for_each_variable<T: Send>(
    count: usize,
    scope: &dyn Scope,
    work: impl Fn(usize) -> Result<T, FormulaError> + Sync,
) -> Result<Vec<T>, FormulaError> {
    parallel::map(count, scope.rows() * count, work).into_iter().collect()
}

impl FittedFormula {
    /// The response, variables and terms.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// How each of the [`Terms::variables`] enters.
    pub fn encodings(&self) -> &[Encoding] {
        &self.encodings
    }

    /// The variables' values in another table. Levels are matched by code, or else by the number
    /// that the code spells, or else by label.
    ///
    /// # Errors
    /// An unknown column, a word where the fit had numbers, or an undefined or infinite value.
    pub fn values(&self, scope: &dyn Scope) -> Result<Vec<Values>, FormulaError> {
        self.values_of(scope, &vec![true; self.encodings.len()])
    }

    /// [`values`](Self::values) of only the variables that are `used`. The table need not have the
    /// others, which get 0 or their reference level in every row.
    ///
    /// # Errors
    /// The same, and [`FormulaError::Mismatch`] unless `used` has an entry for each variable.
    pub fn values_of(&self, scope: &dyn Scope, used: &[bool]) -> Result<Vec<Values>, FormulaError> {
        let (variables, rows) = (&self.terms.variables, scope.rows());
        if used.len() != variables.len() {
            return Err(FormulaError::Mismatch);
        }
        let mut columns = Vec::new();
        for (variable, &is_used) in variables.iter().zip(used) {
            columns.push(if is_used { Some(variable.unchecked(scope)?) } else { None });
        }
        let zeros: Numbers = vec![0.0; if used.contains(&false) { rows } else { 0 }].into();
        for_each_variable(variables.len(), scope, |at| match (&self.encodings[at], &columns[at]) {
            // Labels in this table do not change what the column was to the fit.
            (Encoding::Number, Some(column)) => numbers(&variables[at], column.codes()?),
            (Encoding::Number, None) => {
                Ok(Values::Numbers { numbers: zeros.clone(), complete: true })
            }
            (Encoding::Factor { levels, .. }, Some(column)) => {
                Ok(matched(&checked_factor(&variables[at], column)?, levels))
            }
            (Encoding::Factor { levels, reference }, None) => {
                let code = if levels.is_empty() { MISSING_CODE } else { *reference as u32 };
                Ok(Values::Codes { codes: vec![code; rows].into(), unseen: Vec::new() })
            }
        })
    }
}

impl Encoding {
    /// The levels of a factor; none for numbers.
    pub fn levels(&self) -> &[Level] {
        match self {
            Self::Number => &[],
            Self::Factor { levels, .. } => levels,
        }
    }

    /// The reference level of a factor.
    pub fn reference(&self) -> Option<&Level> {
        match self {
            Self::Number => None,
            Self::Factor { levels, reference } => levels.get(*reference),
        }
    }
}

fn numbers(variable: &Variable, numbers: Numbers) -> Result<Values, FormulaError> {
    let numbers = match &variable.basis {
        Some(basis) => {
            variable.check_finite(&numbers)?;
            basis.evaluate(&numbers).into()
        }
        None => numbers,
    };
    // One scan settles the usual case; a sum is finite only if all of its parts are.
    let complete = stat_math::vector::sum(&numbers).is_finite() || {
        variable.check_finite(&numbers)?;
        !numbers.iter().any(|number| number.is_nan())
    };
    Ok(Values::Numbers { numbers, complete })
}

pub(super) fn checked_factor(variable: &Variable, column: &Column) -> Result<Factor, FormulaError> {
    if column.kind() == Kind::Number {
        variable.check_finite(&column.codes()?)?;
    }
    column.check_as_key()?;
    Ok(column.factor())
}

pub(super) fn levels_of(factor: &Factor) -> Vec<Level> {
    let level = |(at, name)| Some(Level { code: factor.levels().text(at)?.into_owned(), name });
    factor.level_names().into_iter().enumerate().map_while(level).collect()
}

/// The codes of a factor whose own levels have these positions.
fn codes(factor: &Factor, mut positions: Vec<u32>, unseen: Vec<(String, usize)>) -> Values {
    positions.push(MISSING_CODE);
    let codes = factor.groups().codes().iter().map(|&own| positions[own as usize]).collect();
    Values::Codes { codes, unseen }
}

pub(super) fn matched(factor: &Factor, known: &[Level]) -> Values {
    let number = |level: &Level| match &*level.code {
        "false" => number_key("0"),
        "true" => number_key("1"),
        code => number_key(code),
    };
    let by_code: HashMap<&str, u32> = known.iter().map(|level| &*level.code).zip(0..).collect();
    let by_name: HashMap<&str, u32> = known.iter().map(|level| &*level.name).zip(0..).collect();
    let by_number: HashMap<_, u32> = known.iter().map(number).zip(0..).collect();
    let own = levels_of(factor);
    // A number in single precision may be known by all the digits of its value.
    let values =
        (factor.levels().kind() == Kind::Number).then(|| factor.levels().numbers_or(f64::NAN));
    let position = |(at, level): (usize, &Level)| {
        let found = (by_code.get(&*level.code))
            .or_else(|| by_number.get(&Some(number(level)?)))
            .or_else(|| by_name.get(&*level.name))
            .or_else(|| by_code.get(&*values.as_ref()?[at].to_string()));
        found.copied().unwrap_or(MISSING_CODE)
    };
    let positions: Vec<u32> = own.iter().enumerate().map(position).collect();

    let mut unseen = Vec::new();
    if positions.contains(&MISSING_CODE) {
        let mut is_new: Vec<bool> =
            positions.iter().map(|&position| position == MISSING_CODE).collect();
        for (row, &code) in factor.groups().codes().iter().enumerate() {
            if is_new.get_mut(code as usize).is_some_and(std::mem::take) {
                unseen.push((own[code as usize].code.clone(), row));
            }
        }
    }
    codes(factor, positions, unseen)
}

/// The saved form. Models on disk hold it, so fields may be added only with a default.
#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
struct Stored {
    text: String,
    response: Variable,
    variables: Vec<(Variable, Encoding)>,
    terms: Vec<Vec<usize>>,
    offsets: Vec<usize>,
    intercept: bool,
    #[serde(default)]
    absorbed: Vec<super::AbsorbedTerm>,
    #[serde(default)]
    counts: Option<[Variable; 2]>,
}

#[cfg(feature = "serde")]
impl From<FittedFormula> for Stored {
    fn from(FittedFormula { terms, encodings }: FittedFormula) -> Self {
        let Terms { text, response, variables, terms, offsets, intercept, absorbed, counts } =
            terms;
        Self {
            text,
            response,
            variables: variables.into_iter().zip(encodings).collect(),
            terms,
            offsets,
            intercept,
            absorbed,
            counts,
        }
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Stored> for FittedFormula {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        let Stored { text, response, variables, terms, offsets, intercept, absorbed, counts } =
            stored;
        let (variables, encodings): (Vec<_>, Vec<_>) = variables.into_iter().unzip();
        let is_term = |term: &Vec<usize>| {
            term.is_sorted_by(|a, b| a < b)
                && term.last().is_some_and(|&last| last < variables.len())
        };
        let has_distinct_levels = |encoding: &Encoding| {
            let mut seen = foldhash::HashSet::default();
            encoding.levels().iter().all(|level| seen.insert(&level.code))
        };
        if !encodings.iter().all(has_distinct_levels) {
            return Err("a factor has the same level twice");
        }
        let is_sound = terms.iter().all(is_term)
            && variables.iter().flat_map(|variable| &variable.basis).all(|basis| basis.is_sound())
            && offsets.iter().all(|&at| encodings.get(at) == Some(&Encoding::Number))
            && encodings
                .iter()
                .all(|encoding| encoding.levels().is_empty() || encoding.reference().is_some());
        if !is_sound {
            return Err("the formula refers to a variable or level that it does not have");
        }
        Ok(Self {
            terms: Terms { text, response, variables, terms, offsets, intercept, absorbed, counts },
            encodings,
        })
    }
}
