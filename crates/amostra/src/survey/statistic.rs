//! The statistics of a survey, and the columns that each takes.

use stat_formula::{Column, Numbers};
use stat_types::{Groups, Significant};
use survey_core::{Design, QuantileInterval, Query};

use crate::{Error, Frame, Result};

/// What a [`Survey`](super::Survey) estimates. Missing values are left out variable by variable.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Statistic {
    /// Totals of numbers, or the population of each level of a category.
    Total {
        /// The variables; without any, the population is counted.
        y: Vec<String>,
    },
    /// Means of numbers, or the share of each level of a category.
    Mean {
        /// The variables.
        y: Vec<String>,
    },
    /// Ratios of totals.
    Ratio {
        /// The numerators.
        y: Vec<String>,
        /// The denominator.
        x: String,
    },
    /// Quantiles.
    Quantile {
        /// The variables.
        y: Vec<String>,
        /// The probabilities.
        probs: Vec<f64>,
        /// The kind of interval.
        interval: QuantileInterval,
    },
    /// The Gini index.
    Gini {
        /// The variables.
        y: Vec<String>,
    },
    /// Foster, Greer and Thorbecke's measure of poverty.
    Poverty {
        /// The incomes.
        y: Vec<String>,
        /// The poverty line.
        line: f64,
        /// 0 for the share of the poor, 1 for the gap and 2 for its severity.
        alpha: f64,
    },
    /// The shares of a two-way table, with Rao and Scott's test of independence.
    Table {
        /// The column that gives the table's rows.
        rows: String,
        /// The column that gives its columns.
        columns: String,
    },
}

/// One query's name in the rows, and its inputs.
pub(super) struct Term {
    pub name: String,
    pub input: Input,
    /// Whether another term has levels, so that this one needs an empty `level`.
    pub beside_category: bool,
}

pub(super) enum Input {
    Population,
    Numbers(Numbers),
    Ratio(Numbers, Numbers),
    Category(Category),
    Table(Category, Category),
}

/// A column as levels, less the missing one.
pub(super) struct Category {
    pub groups: Groups,
    pub levels: Column,
    /// The rows that have a level; of a table's first category, those that have both.
    known: Vec<bool>,
}

impl Statistic {
    /// Every column that it names.
    pub fn variables(&self) -> Vec<String> {
        match self {
            Self::Ratio { y, x } => y.iter().chain([x]).cloned().collect(),
            Self::Table { rows, columns } => vec![rows.clone(), columns.clone()],
            Self::Total { y }
            | Self::Mean { y }
            | Self::Quantile { y, .. }
            | Self::Gini { y }
            | Self::Poverty { y, .. } => y.clone(),
        }
    }

    pub(super) fn terms(&self, frame: &Frame) -> Result<Vec<Term>> {
        let term =
            |name: &str, input| Term { name: name.to_owned(), input, beside_category: false };
        let mut terms = match self {
            Self::Total { y } if y.is_empty() => vec![term("population", Input::Population)],
            Self::Table { rows, columns } => {
                let (mut rows, columns) =
                    (Category::new(frame, rows)?, Category::new(frame, columns)?);
                if rows.levels.name() == columns.levels.name() {
                    return Err(Error::Usage("a table needs two different columns".to_owned()));
                }
                rows.known.iter_mut().zip(&columns.known).for_each(|(both, known)| *both &= known);
                vec![term("share", Input::Table(rows, columns))]
            }
            Self::Ratio { y, x } => {
                let ratio = |y: &String| {
                    let name = format!("{}/{}", frame.column(y)?.name(), frame.column(x)?.name());
                    Ok(term(&name, Input::Ratio(frame.numbers(y)?, frame.numbers(x)?)))
                };
                y.iter().map(ratio).collect::<Result<_>>()?
            }
            _ => {
                let takes_levels = matches!(self, Self::Total { .. } | Self::Mean { .. });
                let variable = |name: &String| {
                    let input = match takes_levels && frame.is_categorical(name)? {
                        true => Input::Category(Category::new(frame, name)?),
                        false => Input::Numbers(frame.numbers(name)?),
                    };
                    Ok(term(frame.column(name)?.name(), input))
                };
                self.variables().iter().map(variable).collect::<Result<_>>()?
            }
        };
        let any_category = terms.iter().any(|term| matches!(term.input, Input::Category(_)));
        terms.iter_mut().for_each(|term| term.beside_category = any_category);
        Ok(terms)
    }

    pub(super) fn query<'a>(&'a self, design: &'a Design, input: &'a Input) -> Query<'a> {
        match (input, self) {
            (Input::Population, _) => design.population(),
            (Input::Ratio(y, x), _) => design.ratio(y, x),
            (Input::Table(rows, columns), _) => {
                design.table(&rows.groups, &columns.groups).known(&rows.known)
            }
            (Input::Category(c), Self::Total { .. }) => design.counts(&c.groups).known(&c.known),
            (Input::Category(c), _) => design.shares(&c.groups).known(&c.known),
            (Input::Numbers(y), Self::Total { .. }) => design.total(y),
            (Input::Numbers(y), Self::Quantile { probs, interval, .. }) => {
                design.quantiles(y, probs, *interval)
            }
            (Input::Numbers(y), Self::Gini { .. }) => design.gini(y),
            (Input::Numbers(y), Self::Poverty { line, alpha, .. }) => {
                design.poverty(y, *line, *alpha)
            }
            (Input::Numbers(y), _) => design.mean(y),
        }
    }

    pub(super) fn title(&self, terms: &[Term]) -> String {
        let names = terms.iter().map(|term| term.name.as_str()).collect::<Vec<_>>().join(", ");
        let only_categories = terms.iter().all(|term| matches!(term.input, Input::Category(_)));
        match self {
            Self::Total { y } if y.is_empty() => "Population".to_owned(),
            Self::Total { .. } if only_categories => format!("Population by {names}"),
            Self::Total { .. } => format!("Total of {names}"),
            Self::Mean { .. } if only_categories => format!("Shares of {names}"),
            Self::Mean { .. } => format!("Mean of {names}"),
            Self::Ratio { .. } => format!("Ratio {names}"),
            Self::Quantile { .. } => format!("Quantiles of {names}"),
            Self::Gini { .. } => format!("Gini index of {names}"),
            Self::Poverty { line, alpha, .. } => {
                let line = Significant(*line, 10);
                match alpha {
                    0.0 => format!("Share with {names} below {line}"),
                    _ => format!("Poverty in {names}: FGT({alpha}) with the line at {line}"),
                }
            }
            Self::Table { rows, columns } => format!("Shares of {rows} by {columns}"),
        }
    }
}

impl Category {
    fn new(frame: &Frame, name: &str) -> Result<Self> {
        let factor = frame.column(name)?.factor();
        let count = factor.missing_level().unwrap_or(factor.groups().count());
        if count == 0 {
            return Err(Error::Data(format!("column `{name}` has no values")));
        }
        let codes = factor.groups().codes();
        let known = codes.iter().map(|&code| (code as usize) < count).collect();
        let groups = Groups::from_codes(
            codes.iter().map(|&code| code.min(count as u32 - 1)).collect(),
            count,
        );
        let groups = groups.map_err(|error| Error::method(name, error))?;
        Ok(Self { groups, levels: factor.levels().labelled(), known })
    }
}
