//! The selectors with R's 1,000 bins, search range and tolerance.

use std::sync::Arc;

use stat_math::solve;

use super::cross_validation::criterion;
use super::pairs::{Selector, Term};
use super::sheather_jones::Equation;
use super::{Rule, oversmoothed};
use crate::Sample;
use crate::nodes::{Node, Nodes};
use crate::sample::Spread;

const BINS: f64 = 1000.0;
/// How often R widens the range in which it looks for Sheather and Jones's root.
const WIDENINGS: usize = 99;

/// `rule` is one of those that sum over pairs.
pub(super) fn bandwidth(selector: Selector<'_>, spread: Spread, rule: Rule) -> Option<f64> {
    let sums = selector.sums_over(Arc::new(truncated(selector.sample)));
    if let Rule::Ucv | Rule::Bcv = rule {
        let term = if rule == Rule::Ucv { Term::Unbiased } else { Term::Biased };
        let high = oversmoothed(spread.sd, sums.n);
        return Some(
            solve::minimum(|h| criterion(&sums, term, h), 0.1 * high, high, 0.01 * high).0,
        );
    }
    let scale = spread.robust(1.349);
    let sum = |term, pilot| sums.sum(term, pilot);
    let equation = Equation::new(sums.n, scale, sum)?;
    if rule == Rule::SjDpi {
        return Some(equation.direct_plug_in(sum));
    }
    let pilot = equation.pilot(sum);
    let gap = |h| equation.optimal(sum(Term::Fourth, pilot(h)), pilot(h)) - h;
    let mut high = oversmoothed(scale, sums.n);
    let mut low = 0.1 * high;
    for widening in 0..=WIDENINGS {
        if let Some(root) = solve::root(gap, low, high, 0.1 * low) {
            return Some(root);
        }
        if widening % 2 == 0 { high *= 1.2 } else { low /= 1.2 }
    }
    None
}

/// The sample with each value moved towards zero, onto the edge of its bin.
fn truncated(sample: &Sample<'_>) -> Nodes {
    let width = sample.extent.range() * 1.01 / BINS;
    let first = (sample.extent.min / width).trunc();
    let mut masses = vec![0.0; BINS as usize + 2];
    for [x, weight] in sample.rows().pairs(0..sample.n()) {
        masses[(((x / width).trunc() - first) as usize).min(BINS as usize + 1)] += weight;
    }
    let filled = masses.iter().enumerate().filter(|(_, mass)| **mass > 0.0);
    let nodes: Vec<_> =
        filled.map(|(bin, &mass)| Node::weighted(bin as f64 * width, mass)).collect();
    Nodes::condense(nodes.len(), |index| nodes[index], 0.0, &[])
}
