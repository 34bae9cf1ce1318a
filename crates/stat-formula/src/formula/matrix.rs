use std::ops::Range;
use std::sync::Arc;

use super::coding::{Coding, width};
use super::{Encoding, FittedFormula, FormulaError, MISSING_CODE, Values};
use crate::Numbers;

/// The most levels that a factor may have in a model matrix.
pub const MAX_LEVELS: usize = 2_000;

/// The most columns of a long table's matrix, and of a short one's, which only a penalised fit
/// can use.
const MAX_COLUMNS: usize = 5_000;
const MAX_COLUMNS_OF_FEW_ROWS: usize = 200_000;

/// The columns of a model. Numbers are shared with the table, and a factor stays one code per row.
#[derive(Debug, Clone)]
pub struct ModelMatrix {
    intercept: bool,
    terms: Vec<TermColumns>,
    offset: Option<Numbers>,
}

/// The columns of one term.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TermColumns {
    /// The term's name, such as `age:sex`.
    pub name: String,
    /// Its positions in the matrix, where an intercept is first. A factor of one level has none.
    pub columns: Range<usize>,
    /// Its values.
    pub block: Block,
}

/// The values of a term.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Block {
    /// One column, which has the term's name.
    Numbers(Numbers),
    /// A column for each level that has a name, which is zero outside the rows of that level.
    Levels {
        /// An entry for each level.
        names: Vec<Option<String>>,
        /// The level of each row.
        codes: Arc<[u32]>,
        /// What a row holds in its level's column; 1 by default.
        times: Option<Numbers>,
    },
}

impl ModelMatrix {
    /// Whether the first column is an intercept.
    pub fn has_intercept(&self) -> bool {
        self.intercept
    }

    /// The columns of each of the formula's terms.
    pub fn terms(&self) -> &[TermColumns] {
        &self.terms
    }

    /// The sum of the formula's offsets, if it has any.
    pub fn offset(&self) -> Option<&[f64]> {
        self.offset.as_deref()
    }

    /// The name of each column.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.intercept.then(|| "(Intercept)".to_owned()));
        for term in &self.terms {
            match &term.block {
                Block::Numbers(_) => names.push(term.name.clone()),
                Block::Levels { names: own, .. } => names.extend(own.iter().flatten().cloned()),
            }
        }
        names
    }
}

impl FittedFormula {
    /// The model matrix of `values`, which come from [`values`](Self::values) or
    /// [`Terms::fit`](super::Terms::fit). Factors have treatment contrasts, as in R.
    ///
    /// # Errors
    /// A missing value, an unseen level, a factor past [`MAX_LEVELS`], or more than 5,000 columns
    /// (200,000 for a table of up to 5,000 rows).
    pub fn matrix(&self, values: &[Values]) -> Result<ModelMatrix, FormulaError> {
        let rows = self.check(values)?;
        let codings = self.codings();
        let widths: Vec<usize> = codings.iter().map(|factors| width(factors)).collect();
        self.check_width(&widths, rows)?;

        let mut next = usize::from(self.terms.intercept);
        let mut terms = Vec::new();
        for (term, (factors, width)) in codings.iter().zip(widths).enumerate() {
            let times = combine(&self.terms.terms[term], values, |a, b| a * b);
            let block = match times {
                Some(numbers) if factors.is_empty() => Block::Numbers(numbers),
                _ => self.levels(term, factors, width, values, rows, times),
            };
            terms.push(TermColumns {
                name: self.terms.term_name(term),
                columns: next..next + width,
                block,
            });
            next += width;
        }
        let offset = combine(&self.terms.offsets, values, |a, b| a + b);
        Ok(ModelMatrix { intercept: self.terms.intercept, terms, offset })
    }

    /// Checks that the values are complete and this formula's, and counts their rows.
    fn check(&self, values: &[Values]) -> Result<usize, FormulaError> {
        let mut rows = None;
        for ((variable, encoding), values) in
            self.terms.variables.iter().zip(&self.encodings).zip(values)
        {
            let term = || variable.name.clone();
            let (len, gap) = match (encoding, values) {
                (Encoding::Number, Values::Numbers { numbers, complete: true }) => {
                    (numbers.len(), None)
                }
                (Encoding::Number, Values::Numbers { numbers, .. }) => {
                    (numbers.len(), numbers.iter().position(|number| number.is_nan()))
                }
                (Encoding::Factor { levels, .. }, Values::Codes { codes, unseen }) => {
                    if levels.len() > MAX_LEVELS {
                        return Err(FormulaError::TooManyLevels {
                            term: term(),
                            levels: levels.len(),
                        });
                    }
                    if let Some((level, row)) = unseen.first().cloned() {
                        return Err(FormulaError::UnseenLevel { term: term(), level, row });
                    }
                    match codes.iter().copied().max() {
                        Some(MISSING_CODE) => {
                            (codes.len(), codes.iter().position(|&code| code == MISSING_CODE))
                        }
                        Some(code) if code as usize >= levels.len() => {
                            return Err(FormulaError::Mismatch);
                        }
                        _ => (codes.len(), None),
                    }
                }
                _ => return Err(FormulaError::Mismatch),
            };
            if let Some(row) = gap {
                return Err(FormulaError::Missing { term: term(), row });
            }
            if *rows.get_or_insert(len) != len {
                return Err(FormulaError::Mismatch);
            }
        }
        if values.len() == self.encodings.len() {
            Ok(rows.unwrap_or(0))
        } else {
            Err(FormulaError::Mismatch)
        }
    }

    fn check_width(&self, widths: &[usize], rows: usize) -> Result<(), FormulaError> {
        let columns = widths
            .iter()
            .fold(usize::from(self.terms.intercept), |all, &width| all.saturating_add(width));
        let limit = if rows > MAX_COLUMNS { MAX_COLUMNS } else { MAX_COLUMNS_OF_FEW_ROWS };
        match widths.iter().enumerate().max_by_key(|(_, width)| **width) {
            Some((term, &own)) if columns > limit => {
                Err(FormulaError::TooWide { term: self.terms.term_name(term), own, columns, limit })
            }
            _ => Ok(()),
        }
    }

    fn levels(
        &self,
        term: usize,
        factors: &[Coding],
        width: usize,
        values: &[Values],
        rows: usize,
        times: Option<Numbers>,
    ) -> Block {
        let codes_of = |factor: &Coding| match &values[factor.variable] {
            Values::Codes { codes, .. } => Arc::clone(codes),
            Values::Numbers { .. } => Arc::default(),
        };
        let names = (0..width).map(|column| Some(self.column_name(term, factors, column)));
        let mut names: Vec<Option<String>> = names.collect();
        if let [only] = factors {
            if let Some(reference) = only.left_out {
                names.insert(reference, None);
            }
            return Block::Levels { names, codes: codes_of(only), times };
        }
        // The first factor varies fastest. A row at any left-out level goes past the last column.
        let (none, mut stride) = (width as u32, 1_u32);
        let mut codes = vec![0; rows];
        for factor in factors.iter().filter(|_| width > 0) {
            let left_out = factor.left_out.map_or(MISSING_CODE, |level| level as u32);
            for (code, &level) in codes.iter_mut().zip(&*codes_of(factor)) {
                let step = if level == left_out {
                    none
                } else {
                    (level - u32::from(level > left_out)) * stride
                };
                *code = none.min(*code + step);
            }
            stride *= factor.width as u32;
        }
        names.push(None);
        Block::Levels { names, codes: codes.into(), times }
    }

    fn column_name(&self, term: usize, factors: &[Coding], mut column: usize) -> String {
        let part = |&at: &usize| {
            let name = self.terms.variables[at].name();
            let Some(factor) = factors.iter().find(|factor| factor.variable == at) else {
                return name.to_owned();
            };
            let position = column % factor.width;
            column /= factor.width;
            let level = position
                + usize::from(factor.left_out.is_some_and(|left_out| position >= left_out));
            format!("{name}[{}]", self.encodings[at].levels()[level].name)
        };
        self.terms.terms[term].iter().map(part).collect::<Vec<_>>().join(":")
    }
}

/// The numbers among some variables, joined row by row. A single one is not copied.
fn combine(
    variables: &[usize],
    values: &[Values],
    join: impl Fn(f64, f64) -> f64,
) -> Option<Numbers> {
    let numbers = variables.iter().filter_map(|&at| match &values[at] {
        Values::Numbers { numbers, .. } => Some(numbers.clone()),
        Values::Codes { .. } => None,
    });
    numbers.reduce(|all, next| all.iter().zip(next.iter()).map(|(&a, &b)| join(a, b)).collect())
}
