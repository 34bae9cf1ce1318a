use std::borrow::Cow;

use stat_types::{Groups, check_length, gather};

use crate::Error;
use crate::basis::COLLINEAR;
use crate::columns::{Columns, Factor};
use crate::error::check_finite;
use crate::patterns::Patterns;

/// The right-hand side of a model: named columns, in the order of their coefficients.
///
/// Columns are borrowed, and a factor stays one code per row however many levels it has.
///
/// ```
/// use regress::{Groups, Predictors};
///
/// let age = [31.0, 45.0, 27.0];
/// let region = Groups::of(&["north", "south", "north"]);
/// let x = Predictors::new(3).numbers("age", &age).categories("region", &region);
/// assert_eq!(x.names(), ["(Intercept)", "age", "region[south]"]);
/// ```
#[derive(Debug, Clone)]
pub struct Predictors<'a> {
    rows: usize,
    intercept: bool,
    names: Vec<String>,
    terms: Vec<Term<'a>>,
    /// The squared share of a column under which it counts as collinear.
    pub(crate) collinear: f64,
}

#[derive(Debug, Clone)]
enum Term<'a> {
    Numeric {
        index: usize,
        values: Cow<'a, [f64]>,
    },
    Factor {
        indices: Vec<Option<usize>>,
        codes: Cow<'a, [u32]>,
        values: Option<Cow<'a, [f64]>>,
        /// No code is larger. Found once, since every fit and prediction checks it.
        largest: u32,
    },
}

impl<'a> Predictors<'a> {
    /// An intercept for `rows` rows, to which predictors are added.
    pub fn new(rows: usize) -> Self {
        Self { intercept: true, names: vec!["(Intercept)".into()], ..Self::without_intercept(rows) }
    }

    /// No columns yet, for a model through the origin.
    pub fn without_intercept(rows: usize) -> Self {
        Self { rows, intercept: false, names: Vec::new(), terms: Vec::new(), collinear: COLLINEAR }
    }

    /// Columns of numbers without an intercept, where `None` is zero in every row.
    pub(crate) fn of_columns(rows: usize, names: &[String], all: Vec<Option<Vec<f64>>>) -> Self {
        let term = |(index, values): (usize, Option<Vec<f64>>)| {
            Some(Term::Numeric { index, values: values?.into() })
        };
        let terms = all.into_iter().enumerate().filter_map(term).collect();
        Self { names: names.to_vec(), terms, ..Self::without_intercept(rows) }
    }

    /// An intercept and a column for each group but the first of each factor, and then these
    /// columns without any intercept of their own. Where they are collinear, the factors stay.
    pub fn after<'b>(&'b self, factors: &[&'b Groups]) -> Predictors<'b> {
        let add = |x: Predictors<'b>, factor: &&'b Groups| x.categories("effect", factor);
        let mut all = factors.iter().fold(Predictors::new(self.rows), add);
        let first = usize::from(self.intercept);
        let shift = all.names.len() - first;
        all.names.extend_from_slice(&self.names[first..]);
        all.terms.extend(self.terms.iter().map(|term| match term {
            Term::Numeric { index, values } => {
                Term::Numeric { index: index + shift, values: values[..].into() }
            }
            Term::Factor { indices, codes, values, largest } => Term::Factor {
                indices: indices.iter().map(|index| index.map(|index| index + shift)).collect(),
                codes: codes[..].into(),
                values: values.as_deref().map(Cow::from),
                largest: *largest,
            },
        }));
        all
    }

    /// Adds a column of numbers.
    #[must_use]
    pub fn numbers(mut self, name: impl Into<String>, values: impl Into<Cow<'a, [f64]>>) -> Self {
        self.terms.push(Term::Numeric { index: self.names.len(), values: values.into() });
        self.names.push(name.into());
        self
    }

    /// Adds a column `name[label]` for each group but the first, which is the reference. The first
    /// factor of a model without an intercept has a column for every group.
    #[must_use]
    pub fn categories(self, name: &str, groups: &'a Groups) -> Self {
        let has_reference =
            self.intercept || self.terms.iter().any(|term| matches!(term, Term::Factor { .. }));
        let names = (0..groups.count()).map(|code| {
            (code > 0 || !has_reference).then(|| format!("{name}[{}]", groups.label(code)))
        });
        self.indicators(names, groups.codes(), None)
    }

    /// [`numbers`](Self::numbers) by R's name.
    #[must_use]
    pub fn numeric(self, name: impl Into<String>, values: impl Into<Cow<'a, [f64]>>) -> Self {
        self.numbers(name, values)
    }

    /// [`categories`](Self::categories) by R's name.
    #[must_use]
    pub fn factor(self, name: &str, groups: &'a Groups) -> Self {
        self.categories(name, groups)
    }

    /// Adds a column for each level that has a name; `names` has an entry per level. The column
    /// is 0 outside the rows of its level. Inside it is 1, or the row's entry of `times`, which
    /// gives each level a slope of its own.
    #[must_use]
    pub fn indicators(
        mut self,
        names: impl IntoIterator<Item = Option<String>>,
        codes: impl Into<Cow<'a, [u32]>>,
        times: Option<Cow<'a, [f64]>>,
    ) -> Self {
        let mut add = |name: String| {
            self.names.push(name);
            self.names.len() - 1
        };
        let indices = names.into_iter().map(|name| name.map(&mut add)).collect();
        let codes = codes.into();
        let largest = codes.iter().fold(0, |largest, &code| code.max(largest));
        self.terms.push(Term::Factor { indices, codes, values: times, largest });
        self
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The name of each column, and so of each coefficient.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether the first column is an intercept.
    pub fn has_intercept(&self) -> bool {
        self.intercept
    }

    /// The same columns for the given rows, which may repeat.
    ///
    /// # Panics
    /// If a row is past the end of a column.
    pub fn select(&self, rows: &[u32]) -> Predictors<'static> {
        let terms = self.terms.iter().map(|term| match term {
            Term::Numeric { index, values } => {
                Term::Numeric { index: *index, values: gather(values, rows).into() }
            }
            Term::Factor { indices, codes, values, largest } => Term::Factor {
                largest: *largest,
                indices: indices.clone(),
                codes: gather(codes, rows).into(),
                values: values.as_ref().map(|values| gather(values, rows).into()),
            },
        });
        Predictors {
            rows: rows.len(),
            intercept: self.intercept,
            names: self.names.clone(),
            terms: terms.collect(),
            collinear: self.collinear,
        }
    }

    /// The values of one column.
    ///
    /// # Errors
    /// If the columns differ in length, or a code has no level.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn column(&self, index: usize) -> Result<Vec<f64>, Error> {
        self.check_shape()?;
        Ok(self.values(index).into_owned())
    }

    /// One column, which is copied only if it must be spelt out.
    pub(crate) fn values(&self, column: usize) -> Cow<'_, [f64]> {
        let stored = self.terms.iter().find_map(|term| match term {
            Term::Numeric { index, values } if *index == column => Some(values[..].into()),
            _ => None,
        });
        stored.unwrap_or_else(|| {
            let mut unit = vec![0.0; self.names.len()];
            unit[column] = 1.0;
            self.columns().times(&unit).into()
        })
    }

    /// Whether each row is free of NaN, which a fit does not take.
    ///
    /// # Errors
    /// If the columns differ in length, or a code has no level.
    pub fn complete(&self) -> Result<Vec<bool>, Error> {
        self.check_shape()?;
        let mut complete = vec![true; self.rows];
        for values in self.terms.iter().filter_map(Term::numbers) {
            complete
                .iter_mut()
                .zip(values)
                .for_each(|(complete, value)| *complete &= !value.is_nan());
        }
        Ok(complete)
    }

    /// Groups the rows that are equal in every column, unless numbers of many values make that
    /// pointless. The rows of a group can be fitted as one, with their total weight and their
    /// weighted mean response, to the same coefficients.
    ///
    /// # Errors
    /// If the columns differ in length, or a code has no level.
    pub fn patterns(&self) -> Result<Option<Groups>, Error> {
        self.check_shape()?;
        let mut patterns = Patterns::new(self.rows);
        // Numbers come first, since they give up soonest.
        let numbers = self
            .terms
            .iter()
            .filter_map(Term::numbers)
            .all(|values| patterns.split_by_numbers(values));
        let all = numbers
            && self.terms.iter().all(|term| match term {
                Term::Factor { indices, codes, .. } => patterns.split(codes, indices.len()),
                Term::Numeric { .. } => true,
            });
        Ok(all.then(|| patterns.finish()))
    }

    /// Checks lengths and codes. Values are checked through the sums that they enter.
    ///
    /// # Errors
    /// If the columns differ in length, or a code has no level.
    pub fn check_shape(&self) -> Result<(), Error> {
        for term in &self.terms {
            if let Some(values) = term.numbers() {
                check_length(
                    format_args!("values of {}", self.describe(term)),
                    self.rows,
                    values.len(),
                )?;
            }
            if let Term::Factor { indices, codes, largest, .. } = term {
                check_length(
                    format_args!("values of {}", self.describe(term)),
                    self.rows,
                    codes.len(),
                )?;
                let levels = indices.len();
                if *largest as usize >= levels
                    && let Some(row) = codes.iter().position(|&code| code as usize >= levels)
                {
                    return Err(Error::Code { row, code: codes[row], levels });
                }
            }
        }
        Ok(())
    }

    /// Why sums over a column are not finite.
    pub(crate) fn fault_in(&self, index: usize) -> Error {
        let magnitude = || Error::Magnitude { what: format!("`{}`", self.names[index]) };
        self.check_finite().err().unwrap_or_else(magnitude)
    }

    pub(crate) fn check_finite(&self) -> Result<(), Error> {
        (self.terms.iter()).try_for_each(|term| {
            check_finite(&self.describe(term), term.numbers().unwrap_or_default())
        })
    }

    fn describe(&self, term: &Term) -> String {
        let index = match term {
            Term::Numeric { index, .. } => Some(index),
            Term::Factor { indices, .. } => indices.iter().flatten().next(),
        };
        index.map_or("a factor".into(), |&index| format!("`{}`", self.names[index]))
    }

    pub(crate) fn columns(&self) -> Columns<'_> {
        let mut columns = Columns::new(self.rows, self.names.len(), self.intercept);
        for term in &self.terms {
            match term {
                Term::Numeric { index, values } => columns.push_numbers(*index, values[..].into()),
                Term::Factor { indices, codes, values, .. } => {
                    let (indices, values) = (indices.clone(), values.as_deref());
                    columns.push_factor(Factor { codes, indices, values });
                }
            }
        }
        columns
    }
}

impl Term<'_> {
    fn numbers(&self) -> Option<&[f64]> {
        match self {
            Self::Numeric { values, .. } => Some(values),
            Self::Factor { values, .. } => values.as_deref(),
        }
    }
}
