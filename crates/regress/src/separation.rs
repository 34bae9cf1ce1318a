//! Proof that a logistic or Poisson likelihood has no maximum.
//!
//! It has none exactly when some direction of the coefficients moves every row's mean towards a
//! response at the edge of the range, or leaves it alone (Albert and Anderson, 1984). Large
//! coefficients or fitted values near 0 prove nothing, so the direction itself is checked.

use crate::Error;
use crate::basis::Basis;
use crate::regression::Problem;

/// A move below this share of the largest counts as none.
const NEGLIGIBLE: f64 = 1e-6;

/// Fails if `direction`, in the coefficients of the basis, is such a direction.
pub(crate) fn check(problem: &Problem, basis: &Basis, direction: &[f64]) -> Result<(), Error> {
    let counted = || (0..problem.y.len()).filter(|&row| problem.weight(row) != 0.0);
    let (least, greatest) = problem.family.range();
    let harm = |row: usize, change: f64| match problem.y[row] {
        y if y == least => change,
        y if y == greatest => -change,
        _ => change.abs(),
    };
    let changes = basis.columns.times(direction);
    let slack = NEGLIGIBLE * counted().map(|row| changes[row].abs()).fold(0.0, f64::max);
    if !slack.is_normal() || counted().any(|row| harm(row, changes[row]) > slack) {
        return Ok(());
    }

    // One far outlier makes every other move look negligible. So drop the terms that hardly move,
    // and judge each row also against the size of its own terms.
    let mut direction = direction.to_vec();
    basis.restore(&mut direction);
    for (part, mean_square) in direction.iter_mut().zip(&basis.mean_squares) {
        if part.abs() * mean_square.sqrt() < slack {
            *part = 0.0;
        }
    }
    let columns = problem.x.columns();
    let changes = columns.times(&direction);
    let sizes = columns.absolute_times(&direction);
    if counted().any(|row| harm(row, changes[row]) > 10.0 * NEGLIGIBLE * sizes[row]) {
        return Ok(());
    }
    let rows = counted().filter(|&row| changes[row].abs() > 10.0 * NEGLIGIBLE * sizes[row]).count();
    if rows == 0 {
        return Ok(());
    }
    Err(Error::Separation { terms: main_terms(problem, basis, &direction), rows })
}

/// The terms that make up most of the direction, the strongest first.
fn main_terms(problem: &Problem, basis: &Basis, direction: &[f64]) -> Vec<String> {
    let first = usize::from(problem.x.has_intercept() && direction[1..].iter().any(|&d| d != 0.0));
    let strength = |j: usize| direction[j].abs() * basis.variances[j].sqrt();
    let mut terms: Vec<usize> = (first..direction.len()).collect();
    terms.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
    let enough = strength(terms[0]) / 10.0;
    terms
        .into_iter()
        .filter(|&j| strength(j) >= enough)
        .map(|j| problem.x.names()[j].clone())
        .collect()
}
