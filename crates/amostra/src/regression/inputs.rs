//! From a formula and a table to the inputs of a model. Every command with a formula starts here.

mod effects;
mod leaks;

use std::borrow::Cow;

use regress::{Family, Predictors};
use stat_formula::{
    Block, FittedFormula, Formula, FormulaError, MAX_LEVELS, ModelMatrix, Numbers, Terms, Values,
};
use stat_types::metadata::INDEX;

use crate::{Data, Error, Frame, Result};
pub(crate) use leaks::ResponseLineage;

/// [`expand`] for a model that takes neither absorbed effects nor trials.
pub(crate) fn terms(data: &Data, formula: &str, leave_out: &[impl AsRef<str>]) -> Result<Terms> {
    let terms = expand(data, formula, leave_out)?;
    refuse_absorbed(&terms)?;
    refuse_trials(&terms)?;
    Ok(terms)
}

pub(crate) fn refuse_absorbed(terms: &Terms) -> Result<()> {
    let Some(term) = terms.absorbed().first() else { return Ok(()) };
    Err(Error::usage(format!(
        "this model cannot absorb effects after `|`, as plain `lm` can; write + factor({}), for up \
         to {MAX_LEVELS} levels",
        term.variables()[0].name()
    )))
}

pub(crate) fn refuse_trials(terms: &Terms) -> Result<()> {
    if terms.has_trials() {
        let binomial = crate::message::set_to("family", "binomial");
        return Err(Error::usage(format!(
            "`cbind(successes, failures)` needs plain `glm` with {binomial}"
        )));
    }
    Ok(())
}

/// Expands a formula for a table. `.` leaves out what the response is made from or goes into, an
/// index, and the columns of `leave_out`: those that options such as weights, clusters and groups name.
pub(crate) fn expand(data: &Data, formula: &str, leave_out: &[impl AsRef<str>]) -> Result<Terms> {
    let formula = parse(data, formula)?;
    let expand =
        |dot: &[String]| formula.terms_with(dot, |name| data.resolve(name).map(str::to_owned));
    let left_out =
        leave_out.iter().map(|name| data.resolve(name.as_ref())).collect::<Result<Vec<_>>>()?;
    let mut dot = data.names();
    dot.retain(|name| {
        !left_out.contains(&name.as_str()) && !data.source().has_metadata(name, INDEX)
    });
    let with_all = expand(&dot)?;

    let response = ResponseLineage::new(data, with_all.response())?;
    let mut related = Vec::new();
    for variable in with_all.variables() {
        if variable.expression().is_none() && response.is_related(variable.name())? {
            related.push(variable.name());
        }
    }
    dot.retain(|name| !related.contains(&name.as_str()));
    let terms = if related.is_empty() { with_all.clone() } else { expand(&dot)? };
    related.retain(|name| terms.variables().iter().all(|variable| variable.name() != *name));
    if !related.is_empty() {
        data.note(format!(
            "`.` leaves out what shares its values with the response: `{}`",
            related.join("`, `")
        ));
    }
    for variable in terms.all_variables() {
        response.check(variable)?;
    }
    Ok(terms)
}

/// Only the table can tell that `weight (kg)` is no function.
fn parse(data: &Data, formula: &str) -> Result<Formula> {
    Formula::parse(formula).map_err(|error| {
        let text = formula.to_lowercase();
        let is_bare = |name: &String| {
            let name = name.to_lowercase();
            name.contains('(') && text.contains(&name) && !text.contains(&format!("`{name}`"))
        };
        match data.names().into_iter().find(is_bare) {
            Some(name) => Error::usage(format!(
                "the formula names a column with brackets in its name; write `{name}` with the backticks"
            )),
            None => error.into(),
        }
    })
}

impl From<FormulaError> for Error {
    fn from(error: FormulaError) -> Self {
        match error {
            FormulaError::Column(error) if !error.is_usage() => error.into(),
            _ if error.is_usage() => Self::usage(error.to_string()),
            _ => Self::data(error.to_string()),
        }
    }
}

/// The error of a formula on these rows, with its row traced to the file.
pub(crate) fn trace(frame: &Frame, error: FormulaError) -> Error {
    match error {
        FormulaError::Column(error) if error.row().is_some() => frame.trace(error),
        _ if error.row().is_some() => frame.fault("", error.row(), error),
        _ => error.into(),
    }
}

/// The rows that have the response and every variable; `None` if all do.
pub(crate) fn complete_rows(frame: &Frame, terms: &Terms) -> Result<Option<Vec<u32>>> {
    let complete = terms.complete(frame).map_err(|error| trace(frame, error))?;
    let rows: Option<Vec<u32>> = complete.map(|complete| complete.set_indices_u32().collect());
    if rows.as_ref().map_or(frame.len(), Vec::len) == 0 {
        frame.complete(&terms.columns())?;
        return Err(Error::data(format!(
            "no row has a value for every term of `{}`",
            terms.text()
        )));
    }
    Ok(rows)
}

/// The frame of the [`complete_rows`].
pub(crate) fn complete(frame: &Frame, terms: &Terms) -> Result<Frame> {
    Ok(complete_rows(frame, terms)?.map_or_else(|| frame.clone(), |rows| frame.keep(&rows)))
}

/// A formula's response and columns on complete rows.
#[derive(Debug)]
pub(crate) struct Inputs {
    pub formula: FittedFormula,
    pub matrix: ModelMatrix,
    pub response: Numbers,
    values: Vec<Values>,
}

impl Inputs {
    /// Builds the columns for a response of numbers.
    pub fn new(frame: &Frame, terms: &Terms) -> Result<Self> {
        Self::with_outcome(frame, terms, None)
    }

    /// Builds the columns. With an `outcome`, the response is whether a row has it.
    pub fn with_outcome(frame: &Frame, terms: &Terms, outcome: Option<&Outcome>) -> Result<Self> {
        let build = || {
            let response = match outcome {
                Some(outcome) => outcome.indicator(&terms.response().evaluate(frame)?),
                None => terms.response().numbers(frame)?,
            };
            let (formula, values) = terms.fit(frame)?;
            Ok(Self { matrix: formula.matrix(&values)?, formula, response, values })
        };
        build().map_err(|error| trace(frame, error))
    }

    /// For each term, whether its coefficient is the effect of changing it alone.
    pub fn moves_alone(&self, data: &Data) -> Vec<bool> {
        let is_discrete = |at: usize| match &self.values[at] {
            Values::Numbers { numbers, .. } => numbers.iter().all(|&x| x == 0.0 || x == 1.0),
            _ => true,
        };
        // The columns were read by these names, so they resolve.
        effects::moves_alone(data, &self.formula, is_discrete)
            .unwrap_or_else(|_| vec![false; self.matrix.terms().len()])
    }

    /// What least squares fits, for the methods that take no offset of their own.
    pub fn response_less_offset(&self) -> Cow<'_, [f64]> {
        match self.matrix.offset() {
            Some(offset) => {
                self.response.iter().zip(offset).map(|(y, offset)| y - offset).collect()
            }
            None => Cow::Borrowed(&self.response),
        }
    }

    /// The columns as `regress` takes them, without a copy.
    pub fn predictors(&self) -> Predictors<'_> {
        predictors(&self.matrix, self.response.len())
    }
}

/// A model matrix of so many rows as `regress` takes it, without a copy.
pub(crate) fn predictors(matrix: &ModelMatrix, rows: usize) -> Predictors<'_> {
    let start = if matrix.has_intercept() {
        Predictors::new(rows)
    } else {
        Predictors::without_intercept(rows)
    };
    matrix.terms().iter().fold(start, |x, term| match &term.block {
        Block::Numbers(numbers) => x.numeric(&term.name, &numbers[..]),
        Block::Levels { names, codes, times } => {
            x.indicators(names.iter().cloned(), &codes[..], times.as_deref().map(Cow::from))
        }
        other => unreachable!("a model matrix holds numbers and levels, not {other:?}"),
    })
}

/// The level of a two-level response whose probability a logistic model gives.
#[derive(Debug, Clone)]
pub(crate) struct Outcome {
    code: String,
    /// As it is shown.
    pub name: String,
    /// The other level, as it is shown.
    pub other: String,
}

impl Outcome {
    /// The level that is not the reference, if the response of these complete rows is categories.
    pub fn of(frame: &Frame, terms: &Terms, family: Family) -> Result<Option<Self>> {
        let response = terms.response();
        let name = response.name();
        let column = response.evaluate(frame).map_err(|error| trace(frame, error))?;
        let is_text = column.is_categorical().map_err(|error| frame.trace(error))?;
        if !(response.is_factor() || is_text) {
            return Ok(None);
        }
        if family != Family::Binomial {
            if !response.is_factor() && column.numbers().is_ok() {
                return Ok(None);
            }
            return Err(Error::data(format!(
                "the response `{name}` holds categories, but this model needs numbers; \
                 for two categories, use `glm` with {}",
                crate::message::set_to("family", "binomial")
            )));
        }
        let factor = column.factor();
        let names = factor.level_names();
        if names.len() != 2 {
            let example = factor.levels().text(0).unwrap_or_default();
            return Err(Error::data(format!(
                "a logistic model needs a response with two levels, and `{name}` has {}; \
                 name the outcome, as in I({name} = '{example}')",
                names.len()
            )));
        }
        let reference = response.reference().map_or(Ok(0), |level| factor.find(level))?;
        let code = factor.levels().text(1 - reference).unwrap_or_default().into_owned();
        Ok(Some(Self { code, name: names[1 - reference].clone(), other: names[reference].clone() }))
    }

    /// The line of a heading that says what is modelled.
    pub fn describe(&self, terms: &Terms) -> String {
        format!("Outcome: {} is {}, not {}", terms.response().name(), self.name, self.other)
    }

    fn indicator(&self, column: &stat_formula::Column) -> Numbers {
        let factor = column.factor();
        let is_outcome =
            |level| f64::from(factor.levels().text(level).is_some_and(|code| code == self.code));
        let by_level: Vec<f64> = (0..factor.levels().len()).map(is_outcome).collect();
        factor.groups().codes().iter().map(|&level| by_level[level as usize]).collect()
    }
}
