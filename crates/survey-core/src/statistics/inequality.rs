//! Indices of inequality and the Lorenz curve.

use std::sync::Arc;

use stat_math::arithmetic::Arithmetic;
use stat_math::vector::{add_scaled, dot, exp, ln, sum};
use stat_types::gather;

use super::gini::GiniFit;
use super::index::{Index, Input, lorenz_share};
use super::quantile::TIE;
use super::sorted::Sorted;
use super::{Custom, is_rounding};
use crate::error::{check_setting, check_values};
use crate::{Design, Error, Estimator, Fit, Note, Query};

impl Design {
    /// Some indices of inequality. The query fails with [`Error::Incomes`] if one of them needs the
    /// logarithm or a root of an income that has none.
    pub fn inequality<'a>(&'a self, y: &'a [f64], indices: &[Index]) -> Query<'a> {
        let terms = indices.iter().map(|index| (index.to_string(), index.formula()));
        let fault = indices.iter().find_map(|index| index.check().err());
        let estimator = Inequality::new(self, y, terms, fault);
        Query::new(self, Custom { bounds: Some((0.0, f64::INFINITY)), ..Custom::new(estimator) })
    }

    /// For each of `probs`, the share of the total that so much of the population holds, from the
    /// bottom. With q the quantile at p, that is Σ w[(y − q)·1(y ≤ q) + pq] / Σ wy, which splits
    /// the rows that are tied at q.
    pub fn lorenz<'a>(&'a self, y: &'a [f64], probs: &[f64]) -> Query<'a> {
        let terms = probs.iter().map(|&p| (format!("lorenz {p}"), lorenz_share(p)));
        let check = |&p: &f64| {
            check_setting("a probability", p, p > 0.0 && p < 1.0, "above 0 and below 1").err()
        };
        let estimator = Inequality::new(self, y, terms, probs.iter().find_map(check));
        Query::new(self, Custom { bounds: Some((0.0, 1.0)), ..Custom::new(estimator) })
    }
}

struct Inequality<'a> {
    y: &'a [f64],
    weights: &'a [f64],
    /// Each term's name, and its formula over places in `inputs`.
    terms: Vec<(String, Arithmetic<usize>)>,
    inputs: Vec<Input>,
    fault: Option<Error>,
}

impl<'a> Inequality<'a> {
    fn new(
        design: &'a Design,
        y: &'a [f64],
        terms: impl Iterator<Item = (String, Arithmetic<Input>)>,
        fault: Option<Error>,
    ) -> Self {
        let mut inputs = Vec::new();
        let mut place = |input: &Input| {
            inputs.iter().position(|known| known == input).unwrap_or_else(|| {
                inputs.push(*input);
                inputs.len() - 1
            })
        };
        let terms = terms.map(|(name, formula)| (name, formula.map(&mut place))).collect();
        Self { y, weights: design.weights(), terms, inputs, fault }
    }
}

impl Estimator for Inequality<'_> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        self.fault.clone().map_or_else(|| check_values(self.y, rows), Err)
    }

    fn check_used(&self, rows: &[u32]) -> Result<(), Error> {
        let rows = rows.iter().map(|&row| row as usize);
        let low: Vec<usize> =
            rows.filter(|&row| self.y[row] <= 0.0 && self.weights[row] > 0.0).collect();
        for (name, formula) in &self.terms {
            let admits = |y: f64| formula.inputs().iter().all(|&at| self.inputs[at].admits(y));
            let refused = low.iter().filter(|&&row| !admits(self.y[row]));
            if let Some(&row) = refused.clone().min() {
                let (index, count) = (name.clone(), refused.count());
                return Err(Error::Incomes { index, count, row, admits_zero: admits(0.0) });
            }
        }
        Ok(())
    }

    fn terms(&self) -> Vec<String> {
        self.terms.iter().map(|(name, _)| name.clone()).collect()
    }

    fn uses(&self, row: usize) -> bool {
        !self.y[row].is_nan()
    }

    fn fit(&self, rows: &[u32], weights: Vec<f64>) -> Result<Box<dyn Fit + '_>, Note> {
        let mut relative = gather(self.y, rows);
        let mean = dot(&weights, &relative) / sum(&weights);
        if !mean.is_finite() {
            return Err(Note::Overflow);
        } else if mean <= 0.0 {
            return Err(Note::Other("the total is not positive".into()));
        }
        relative.iter_mut().for_each(|y| *y /= mean);

        let needs_order = |input: &Input| matches!(input, Input::Gini | Input::Lowest(_));
        let is_ordered = self.inputs.iter().any(needs_order);
        let sorted = Arc::new(Sorted::new(if is_ordered { &relative } else { &[] }));
        let gini = || GiniFit::new(Arc::clone(&sorted), weights.clone());
        let gini = self.inputs.contains(&Input::Gini).then(gini).transpose()?;
        let terms = self.inputs.iter().map(|&input| row_terms(input, &relative)).collect();
        let mut fit = InequalityFit {
            estimator: self,
            relative,
            sorted,
            gini,
            terms,
            inputs: Vec::new(),
            quantiles: Vec::new(),
            values: Vec::new(),
        };
        (fit.inputs, fit.quantiles) = fit.inputs_under(&weights);
        fit.values = fit.values_at(&fit.inputs);
        Ok(Box::new(fit))
    }
}

/// What each row adds to an input that sums logarithms or powers; nothing for the others. An income
/// of zero adds nothing, and a negative one has no weight.
fn row_terms(input: Input, relative: &[f64]) -> Vec<f64> {
    fn of_positive(relative: &[f64], term: impl Fn(f64) -> f64) -> Vec<f64> {
        relative.iter().map(|&r| if r > 0.0 { term(r) } else { 0.0 }).collect()
    }
    match input {
        Input::Logs => of_positive(relative, ln),
        Input::Entropy => of_positive(relative, |r| r * ln(r)),
        Input::Powers(power) => of_positive(relative, |r| exp(power * ln(r))),
        _ => Vec::new(),
    }
}

struct InequalityFit<'a> {
    estimator: &'a Inequality<'a>,
    /// Each income over the mean.
    relative: Vec<f64>,
    /// Empty unless an input needs it.
    sorted: Arc<Sorted>,
    gini: Option<GiniFit>,
    /// The [`row_terms`] of each input.
    terms: Vec<Vec<f64>>,
    inputs: Vec<f64>,
    /// For each input that sums the lowest incomes, the one at which it ends.
    quantiles: Vec<f64>,
    values: Vec<f64>,
}

impl InequalityFit<'_> {
    /// The inputs, and their quantiles.
    fn inputs_under(&self, weights: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (inputs, weight) = (&self.estimator.inputs, sum(weights));
        let mut lowest = Vec::new();
        let value = |(at, input): (usize, &Input)| match *input {
            Input::Gini => {
                self.gini.as_ref().and_then(|gini| gini.under(weights)).unwrap_or(f64::NAN)
            }
            Input::Weight => weight,
            Input::Total => dot(weights, &self.relative),
            Input::Lowest(p) => {
                lowest.push((p * weight, at));
                f64::NAN
            }
            _ => dot(weights, &self.terms[at]),
        };
        let mut values: Vec<f64> = inputs.iter().enumerate().map(value).collect();

        let mut quantiles = vec![f64::NAN; inputs.len()];
        lowest.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut reached, mut total) = (0.0, 0.0);
        for (place, income) in self.sorted.iter() {
            if lowest.is_empty() {
                break;
            }
            let own = weights[place];
            while let Some((target, at)) =
                lowest.pop_if(|next| next.0 * (1.0 - TIE) <= reached + own)
            {
                values[at] = total + (target - reached) * income;
                quantiles[at] = income;
            }
            reached += own;
            total += own * income;
        }
        (values, quantiles)
    }

    fn values_at(&self, inputs: &[f64]) -> Vec<f64> {
        let formulas = self.estimator.terms.iter().map(|(_, formula)| formula);
        formulas.map(|formula| self.value(formula, inputs).unwrap_or(f64::NAN)).collect()
    }

    fn value(&self, formula: &Arithmetic<usize>, inputs: &[f64]) -> Result<f64, Note> {
        if self.tails(formula).is_some_and(|[_, bottom]| inputs[bottom] < 0.0) {
            return Err(Note::Other("the poorest hold less than nothing".into()));
        }
        Ok(formula.value(&own(formula, inputs))?)
    }

    /// If a formula is what the top holds over what the bottom does, the inputs that bound them.
    fn tails(&self, formula: &Arithmetic<usize>) -> Option<[usize; 2]> {
        let is_cut = |at: &usize| matches!(self.estimator.inputs[*at], Input::Lowest(_));
        let mut cuts = formula.inputs().iter().copied().filter(is_cut);
        Some([cuts.next()?, cuts.next()?])
    }
}

/// A formula's own inputs, among those of all.
fn own(formula: &Arithmetic<usize>, all: &[f64]) -> Vec<f64> {
    formula.inputs().iter().map(|&at| all[at]).collect()
}

impl Fit for InequalityFit<'_> {
    fn values(&self) -> &[f64] {
        &self.values
    }

    fn influence(&self, term: usize, out: &mut [f64]) {
        let formula = &self.estimator.terms[term].1;
        let mut slopes = vec![0.0; self.inputs.len()];
        let gradient = formula.gradient(&own(formula, &self.inputs)).unwrap_or_default();
        formula.inputs().iter().zip(gradient).for_each(|(&at, slope)| slopes[at] += slope);

        out.fill(0.0);
        for (at, &slope) in slopes.iter().enumerate().filter(|(_, slope)| **slope != 0.0) {
            match self.estimator.inputs[at] {
                // It is never combined with another input.
                Input::Gini => self.gini.iter().for_each(|gini| gini.influence(0, out)),
                Input::Weight => out.iter_mut().for_each(|out| *out += slope),
                Input::Total => add_scaled(slope, &self.relative, out),
                Input::Lowest(p) => {
                    let q = self.quantiles[at];
                    for (out, r) in out.iter_mut().zip(&self.relative) {
                        *out += slope * ((r - q).min(0.0) + p * q);
                    }
                }
                _ => add_scaled(slope, &self.terms[at], out),
            }
        }
    }

    fn refit(&self, weights: &[f64]) -> Option<Vec<f64>> {
        Some(self.values_at(&self.inputs_under(weights).0))
    }

    fn objection(&self, term: usize, variance: f64) -> Option<Note> {
        let formula = &self.estimator.terms[term].1;
        let value = match self.value(formula, &self.inputs) {
            Ok(value) => value,
            Err(note) => return Some(note),
        };
        let [top, bottom] = self.tails(formula)?.map(|at| self.quantiles[at]);
        let are_ends = || self.relative.iter().all(|r| (bottom..=top).contains(r));
        (is_rounding(variance, value) && bottom < top && are_ends()).then(|| {
            Note::Other("no standard error: the top and the bottom have one income each".into())
        })
    }
}
