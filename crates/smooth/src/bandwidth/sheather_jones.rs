//! Sheather and Jones (1991), "A reliable data-based bandwidth selection method for kernel
//! density estimation", JRSS B 53, 683–690.

use std::cell::RefCell;
use std::f64::consts::PI;

use foldhash::HashMap;
use stat_math::solve;

use super::pairs::{PairSums, Selector, Term};

/// Pair sums this close to that of the ties alone no longer change as the bandwidth falls.
const ONLY_TIES: f64 = 2e-4;
/// Steps are at least this long, or they would never pass the root.
const LEAST_STEP: f64 = 0.93;

/// The equation h = [`optimal`](Self::optimal)(pilot(h)), whose constants come from the data.
pub(super) struct Equation {
    n: f64,
    scale: f64,
    /// The estimate of ∫f‴², in units of `scale`.
    third: f64,
}

impl Equation {
    /// `sum` gives the pair sum of a term at a bandwidth. `None` if the data is too sparse.
    pub fn new(n: f64, scale: f64, sum: impl Fn(Term, f64) -> f64) -> Option<Self> {
        let b = 1.23 * n.powf(-1.0 / 9.0);
        let third = sum(Term::Sixth, b * scale) / (n * (n - 1.0) * b.powi(7));
        (third > 0.0).then_some(Self { n, scale, third })
    }

    /// The estimate of ∫f″², in units of `scale`, from the pair sum at the bandwidth `pilot`.
    fn second(&self, pair_sum: f64, pilot: f64) -> f64 {
        pair_sum / (self.n * (self.n - 1.0) * (pilot / self.scale).powi(5))
    }

    /// The bandwidth that is best if the pair sum at `pilot` tells the truth.
    pub fn optimal(&self, pair_sum: f64, pilot: f64) -> f64 {
        self.scale * (2.0 * PI.sqrt() * self.n * self.second(pair_sum, pilot)).powf(-0.2)
    }

    pub fn direct_plug_in(&self, sum: impl Fn(Term, f64) -> f64) -> f64 {
        let pilot = self.scale * (2.394 / (self.n * self.third)).powf(1.0 / 7.0);
        self.optimal(sum(Term::Fourth, pilot), pilot)
    }

    /// The pilot bandwidth as a function of the final one.
    pub fn pilot(&self, sum: impl Fn(Term, f64) -> f64) -> impl Fn(f64) -> f64 {
        let (scale, a) = (self.scale, 1.24 * self.scale * self.n.powf(-1.0 / 7.0));
        let factor = 1.357 * (self.second(sum(Term::Fourth, a), a) / self.third).powf(1.0 / 7.0);
        move |h: f64| scale * factor * (h / scale).powf(5.0 / 7.0)
    }
}

pub(super) fn direct_plug_in(selector: Selector<'_>, scale: f64) -> Option<f64> {
    let sum = |term, pilot| selector.sums(pilot).sum(term, pilot);
    Some(Equation::new(selector.sample.effective_size(), scale, sum)?.direct_plug_in(sum))
}

/// `function`, computed only once at each argument.
fn remembered(function: impl Fn(f64) -> f64) -> impl Fn(f64) -> f64 {
    let known = RefCell::new(HashMap::default());
    move |at| *known.borrow_mut().entry(at.to_bits()).or_insert_with(|| function(at))
}

/// The largest root, or `None` if it is ties that push it below `floor`.
///
/// The right side of the equation grows with h, so stepping from h to it approaches the largest
/// root from above and never passes one.
pub(super) fn largest_root(selector: Selector<'_>, scale: f64, floor: f64) -> Option<f64> {
    let sample = selector.sample;
    let n = sample.effective_size();
    let sum = |term, pilot| selector.sums(pilot).sum(term, pilot);
    let equation = Equation::new(n, scale, sum)?;
    let pilot = equation.pilot(sum);
    let rough_sum = remembered(|h| selector.rough_sums(pilot(h)).sum(Term::Fourth, pilot(h)));
    let optimal = |h| equation.optimal(rough_sum(h), pilot(h));

    let mut above = 4.0 * scale * n.powf(-0.2);
    while above.is_normal() && optimal(above) >= above {
        above *= 2.0;
    }

    let mut h = optimal(above).min(LEAST_STEP * above);
    let mut steps_on_ties = 0;
    while h.is_normal() {
        selector.progress.check().ok()?;
        let pair_sum = rough_sum(h);
        let next = Some(equation.optimal(pair_sum, pilot(h))).filter(|next| !next.is_nan())?;
        let share = |tied_pairs: f64| tied_pairs * Term::Fourth.at_zero() / pair_sum;
        // A share far above 1 means that the pilot still smooths over the ties.
        let on_heaps =
            || sample.is_heaped() && (0.5..4.0).contains(&share(sample.rough_tied_pairs()));
        if next < floor && on_heaps() {
            return None;
        }
        if next >= h {
            let rough = selector.rough_sums(pilot(h));
            let gap = |sums: &PairSums, h| {
                equation.optimal(sums.sum(Term::Fourth, pilot(h)), pilot(h)) - h
            };
            // One resolution for the whole bracket can move the root just out of it.
            let rough_gap = remembered(|at| if at == h { next - h } else { gap(&rough, at) });
            let root = solve::root(&rough_gap, h, above / LEAST_STEP, rough.tolerance * h);
            let (root, step) = (root.unwrap_or(next), 1e-2 * h);
            // A step of Newton's carries the root over to the finer sums.
            let slope = (rough_gap(root + step) - rough_gap(root)) / step;
            let correction = -gap(&selector.sums(pilot(root)), root) / slope;
            return Some(if correction.abs() < 5.0 * step { root + correction } else { root });
        }
        let only_ties = on_heaps() && (share(sample.tied_pairs()) - 1.0).abs() < ONLY_TIES;
        steps_on_ties = if only_ties { steps_on_ties + 1 } else { 0 };
        if steps_on_ties == 2 {
            // With a constant pair sum the right side is c·h^(5/7).
            return Some(h * (next / h).powf(3.5)).filter(|&root| root >= floor);
        }
        (above, h) = (h, next.min(LEAST_STEP * h));
    }
    None
}
