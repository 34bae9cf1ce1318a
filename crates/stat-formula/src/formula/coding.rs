//! Which levels of a factor get a column in each term.

use foldhash::HashSet;

use super::{Encoding, FittedFormula, Level};

/// A factor within a term.
pub(super) struct Coding {
    pub variable: usize,
    /// The level without a column, if the model already spans it.
    pub left_out: Option<usize>,
    pub width: usize,
}

/// The columns of a term with these factors.
pub(super) fn width(factors: &[Coding]) -> usize {
    factors.iter().fold(1, |all: usize, factor| all.saturating_mul(factor.width))
}

impl FittedFormula {
    /// The number of columns that each term has in the [`matrix`](Self::matrix).
    pub fn widths(&self) -> Vec<usize> {
        self.codings().iter().map(|factors| width(factors)).collect()
    }

    /// The factors of each term.
    pub(super) fn codings(&self) -> Vec<Vec<Coding>> {
        let all: HashSet<&[usize]> = self.terms.terms.iter().map(Vec::as_slice).collect();
        let mut codings = Vec::new();
        for (term, variables) in self.terms.terms.iter().enumerate() {
            let mut factors = Vec::new();
            for &variable in variables {
                if let Encoding::Factor { levels, reference } = &self.encodings[variable] {
                    let is_spanned = self.spans_rest(term, variable, &all);
                    let width = levels.len().saturating_sub(is_spanned.into());
                    factors.push(Coding {
                        variable,
                        left_out: is_spanned.then_some(*reference),
                        width,
                    });
                }
            }
            codings.push(factors);
        }
        codings
    }

    /// A factor loses its reference level where the model already spans the rest of the term:
    /// because that is a term itself, or an earlier term splits it by other factors.
    fn spans_rest(&self, term: usize, factor: usize, all: &HashSet<&[usize]>) -> bool {
        let terms = &self.terms.terms;
        let rest: Vec<usize> = terms[term].iter().copied().filter(|&at| at != factor).collect();
        let splits_rest = |other: &Vec<usize>| {
            rest.iter().all(|at| other.contains(at))
                && other
                    .iter()
                    .all(|at| rest.contains(at) || self.encodings[*at] != Encoding::Number)
        };
        (rest.is_empty() && self.terms.intercept)
            || all.contains(&rest[..])
            || terms[..term].iter().any(splits_rest)
    }

    /// Makes factors of the `conditions`, as R does. One that would have the same columns as a
    /// number of 0 or 1 stays that, with its shorter name.
    pub(super) fn code_conditions(&mut self, conditions: &[usize]) {
        if conditions.is_empty() {
            return;
        }
        let levels =
            ["false", "true"].map(|truth| Level { code: truth.into(), name: truth.into() });
        let factor = Encoding::Factor { levels: levels.into(), reference: 0 };
        let as_numbers = self.widths();
        for &at in conditions {
            self.encodings[at] = factor.clone();
        }
        let as_factors = self.widths();
        for &at in conditions {
            self.encodings[at] = Encoding::Number;
            if as_numbers != as_factors && self.widths() != as_factors {
                self.encodings[at] = factor.clone();
            }
        }
    }
}
