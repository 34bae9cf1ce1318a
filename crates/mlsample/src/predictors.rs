use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use stat_types::{Groups, check_length, gather};

use crate::Error;

/// Named columns of numbers or categories, any of which may have missing values.
///
/// ```
/// use mlsample::{Groups, Predictors};
///
/// let age = [31.0, f64::NAN, 58.0];
/// let x = Predictors::new()
///     .numbers("age", &age)
///     .categories("home", &Groups::of(&["rent", "own", "own"]))
///     .codes("job", [Some(1), Some(0), None], ["fixed", "freelance"]);
/// assert_eq!((x.rows(), x.variables().len()), (3, 3));
/// ```
#[derive(Debug, Clone, Default)]
pub struct Predictors<'a> {
    variables: Arc<Vec<Variable>>,
    columns: Vec<Cow<'a, [f64]>>,
    rows: usize,
}

/// The name of a predictor or response, and its levels if it has categories.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Its levels in code order; `None` for numbers.
    pub levels: Option<Vec<String>>,
}

impl Variable {
    /// A variable of numbers, or of categories with these levels.
    pub fn new(name: impl Into<String>, levels: Option<Vec<String>>) -> Self {
        Self { name: name.into(), levels }
    }

    pub(crate) fn kind(&self) -> &'static str {
        if self.levels.is_some() { "categories" } else { "numbers" }
    }
}

impl<'a> Predictors<'a> {
    /// No predictors yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column of numbers, borrowed or owned. NaN is a missing value.
    #[must_use]
    pub fn numbers(self, name: impl Into<String>, values: impl Into<Cow<'a, [f64]>>) -> Self {
        self.with(Variable { name: name.into(), levels: None }, values.into())
    }

    /// Adds a column of categories.
    #[must_use]
    pub fn categories(self, name: impl Into<String>, groups: &Groups) -> Self {
        let levels = (0..groups.count()).map(|code| groups.label(code));
        self.codes(name, groups.codes().iter().copied().map(Some), levels)
    }

    /// Adds a column of categories as positions in `levels`. `None` is a missing value.
    #[must_use]
    pub fn codes(
        self,
        name: impl Into<String>,
        codes: impl IntoIterator<Item = Option<u32>>,
        levels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let levels = Some(levels.into_iter().map(Into::into).collect());
        let values = codes.into_iter().map(|code| code.map_or(f64::NAN, f64::from)).collect();
        self.with(Variable { name: name.into(), levels }, Cow::Owned(values))
    }

    fn with(mut self, variable: Variable, values: Cow<'a, [f64]>) -> Self {
        if self.columns.is_empty() {
            self.rows = values.len();
        }
        Arc::make_mut(&mut self.variables).push(variable);
        self.columns.push(values);
        self
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The predictors' names and levels.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The values of each predictor: numbers, or the codes of categories, with NaN where missing.
    pub fn columns(&self) -> Vec<&[f64]> {
        self.columns.iter().map(AsRef::as_ref).collect()
    }

    /// A copy of the given rows, with every level and code kept.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn select(&self, rows: &[u32]) -> Predictors<'static> {
        let columns = self.columns.iter().map(|column| gather(column, rows).into()).collect();
        Predictors { variables: Arc::clone(&self.variables), columns, rows: rows.len() }
    }

    pub(crate) fn checked(mut self, rows: usize) -> Result<Self, Error> {
        self.rows = rows;
        self.check().map(|()| self)
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let mut names = HashSet::with_capacity(self.variables.len());
        for (Variable { name, levels }, column) in self.variables.iter().zip(&self.columns) {
            if !names.insert(name) {
                return Err(Error::DuplicateName(name.clone()));
            }
            check_length(format_args!("values of `{name}`"), self.rows, column.len())?;
            if let Some(levels) = levels.as_ref().map(Vec::len)
                && let Some(row) = column.iter().position(|&code| code >= levels as f64)
            {
                return Err(Error::Code { name: name.clone(), row, levels });
            }
        }
        Ok(())
    }
}
