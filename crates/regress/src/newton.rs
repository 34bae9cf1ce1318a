//! The one fitting routine: Newton's method, of which least squares takes a single step.

use stat_math::linalg::Cholesky;
use stat_math::vector::{add_scaled, dot};
use stat_types::{Cancelled, Progress};

use crate::basis::{Basis, Revision, median_at, sample_rows};
use crate::cross_products::{Chunk, CrossProducts, cross_products};
use crate::family::weigh;
use crate::kernels::quadratic_form;
use crate::regression::Problem;
use crate::{Error, Family, separation};

const MAX_ITERATIONS: usize = 100;
const MAX_HALVINGS: usize = 60;
/// Each revision of the basis gains up to twelve digits, so a few in a row are plenty.
const MAX_REVISIONS: usize = 6;
/// A fit with a finite optimum has nearly always stopped by then.
const SUSPECT_AFTER: usize = 10;
/// A step of this size seldom overshoots.
const SHORT: f64 = 0.2;
/// The step, in units of the linear predictor, under which the curvature no longer changes.
const SETTLED: f64 = 1e-9;
/// Convergence is quadratic, so after a step this small the coefficients are that exact too.
const NEARLY_SETTLED: f64 = 2e-5;

#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    Cold,
    /// From the coefficients of a like fit, without the columns that it left out. Only the
    /// coefficients of the result are exact, not its curvature.
    Near(&'a [Option<f64>]),
}

#[derive(Debug, Clone)]
pub(crate) struct Optimum<'a> {
    pub basis: Basis<'a>,
    /// The coefficients of the basis.
    pub position: Vec<f64>,
    /// XᵀWX in the basis, factored.
    pub curvature: Cholesky,
    pub iterations: usize,
}

impl Optimum<'_> {
    /// The predictors' coefficients at a position in the basis.
    pub fn coefficients_at(&self, mut position: Vec<f64>) -> Vec<Option<f64>> {
        self.basis.restore(&mut position);
        let kept = |(j, &value): (usize, &f64)| self.curvature.is_kept(j).then_some(value);
        position.iter().enumerate().map(kept).collect()
    }

    /// The coefficients that do not depend on which collinear columns were left out.
    pub fn determined(&self) -> Vec<Option<f64>> {
        let mut values = self.coefficients_at(self.position.clone());
        for &column in self.basis.collinear.iter().flat_map(|collinear| &collinear.with) {
            values[column] = None;
        }
        values
    }
}

pub(crate) fn solve<'a>(
    problem: &Problem<'a>,
    start: Start,
    progress: &Progress,
) -> Result<Optimum<'a>, Error> {
    let mut basis = Basis::new(problem.x, problem.weights);
    let mut position = first_position(problem, &mut basis, start)?;
    let mut has_loss = matches!(start, Start::Cold);
    let mut sums = evaluate_with(problem, &basis, &position, has_loss, progress)?;
    check_sums(problem, &sums)?;
    basis.measure(&sums.gram, sums.weight);
    let rank = Revision::Rank(sums.weight);
    let mut curvature = factor(problem, &mut basis, &mut position, &mut sums, rank, progress)?;
    if problem.family == Family::Gaussian {
        add_scaled(1.0, &curvature.solve(&sums.gradient), &mut position);
        if basis.is_revised() {
            // The way back to such predictors magnifies errors, so refine once.
            let gradient = evaluate(problem, &basis, &position, progress)?.gradient;
            add_scaled(1.0, &curvature.solve(&gradient), &mut position);
        }
        return Ok(Optimum { basis, position, curvature, iterations: 1 });
    }

    // How far a unit of each coefficient moves a typical row's linear predictor.
    let reach: Vec<f64> =
        (0..position.len()).map(|j| (sums.gram[(j, j)] / sums.weight).sqrt()).collect();

    let tolerance = if matches!(start, Start::Cold) { SETTLED } else { NEARLY_SETTLED };
    let mut last_size = f64::INFINITY;
    let mut moving = 0;
    let mut iterations = 0;
    while iterations < MAX_ITERATIONS {
        iterations += 1;
        let mut step = curvature.solve(&sums.gradient);
        // A coefficient that moves its rows by more than 1 is judged relatively.
        let moves = (0..step.len()).map(|j| step[j].abs() / position[j].abs().max(1.0 / reach[j]));
        let (largest, size) =
            moves.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let at_rounding = size < 1e-7 && size > last_size / 2.0;
        let flat = (0..step.len()).find(|&j| !curvature.is_kept(j) && !basis.is_removed(j));
        if flat.is_none() && (size < tolerance || at_rounding) {
            add_scaled(1.0, &step, &mut position);
            return Ok(Optimum { basis, position, curvature, iterations });
        }
        last_size = size;
        moving = flat.unwrap_or(largest);
        if iterations >= SUSPECT_AFTER || flat.is_some() {
            separation::check(problem, &basis, &step)?;
            separation::check(problem, &basis, &position)?;
        }
        let mut next = None;
        if size < SHORT && iterations < SUSPECT_AFTER {
            next = short_step(problem, &basis, &mut position, &step, &sums, progress)?;
        }
        if next.is_none() && !has_loss {
            sums = evaluate(problem, &basis, &position, progress)?;
        }
        has_loss = next.is_none();
        if has_loss {
            next = descend(problem, &basis, &mut position, &mut step, &sums, progress)?;
        }
        let Some(next) = next else { break };
        sums = next;
        curvature =
            factor(problem, &mut basis, &mut position, &mut sums, Revision::Precision, progress)?;
    }
    Err(Error::NoConvergence { term: problem.x.names()[moving].clone(), iterations })
}

fn first_position(problem: &Problem, basis: &mut Basis, start: Start) -> Result<Vec<f64>, Error> {
    let mut position = vec![0.0; basis.columns.count];
    let family = problem.family;
    if let Start::Near(known) = start {
        (0..known.len()).filter(|&j| known[j].is_none()).for_each(|j| basis.remove(j));
        if family != Family::Gaussian {
            position.iter_mut().zip(known).for_each(|(value, known)| *value = known.unwrap_or(0.0));
            basis.centre(&mut position);
            return Ok(position);
        }
    }
    if problem.x.has_intercept() {
        position[0] = match family {
            Family::Gaussian => {
                median_at(problem.y, &sample_rows(problem.y.len(), problem.weights))
            }
            _ => typical_intercept(problem)?,
        };
    }
    Ok(position)
}

/// The intercept of a model without predictors; only roughly so for a logit with an offset.
pub(crate) fn typical_intercept(problem: &Problem) -> Result<f64, Error> {
    let (family, weight) = (problem.family, problem.total_weight());
    let mean = problem.total(problem.y) / weight;
    let linear = family.link(mean);
    if !linear.is_finite() {
        return Err(Error::ConstantResponse { value: mean.round(), family });
    }
    Ok(match (problem.offset, family) {
        (None, _) => linear,
        (Some(offset), Family::Poisson) => {
            let exposures: Vec<f64> = offset.iter().map(|&offset| family.mean(offset)).collect();
            linear - family.link(problem.total(&exposures) / weight)
        }
        (Some(offset), _) => linear - problem.total(offset) / weight,
    })
}

fn evaluate(
    problem: &Problem,
    basis: &Basis,
    position: &[f64],
    progress: &Progress,
) -> Result<CrossProducts, Cancelled> {
    evaluate_with(problem, basis, position, true, progress)
}

fn evaluate_with(
    problem: &Problem,
    basis: &Basis,
    position: &[f64],
    needs_loss: bool,
    progress: &Progress,
) -> Result<CrossProducts, Cancelled> {
    cross_products(&basis.columns, position, progress, |Chunk { rows, linear, weights, scores }| {
        problem.add_offset(rows.clone(), linear);
        problem.copy_weights(rows.clone(), weights);
        weigh(problem.family, needs_loss, &problem.y[rows], linear, weights, scores)
    })
}

/// Any NaN or infinity in a predictor shows in its sum of squares, which spares a scan.
fn check_sums(problem: &Problem, sums: &CrossProducts) -> Result<(), Error> {
    let vanishes = |j: usize| sums.gram[(j, j)] < f64::MIN_POSITIVE && sums.gradient[j] != 0.0;
    if !(sums.weight.is_finite() && sums.loss.is_finite()) {
        problem.x.check_finite()?;
        let what =
            if problem.offset.is_some() { "the response or the offset" } else { "the response" };
        return Err(Error::Magnitude { what: what.into() });
    }
    match (0..sums.gradient.len()).find(|&j| !sums.gram[(j, j)].is_finite() || vanishes(j)) {
        Some(column) => Err(problem.x.fault_in(column)),
        None if sums.weight > 0.0 => Ok(()),
        None => Err(Error::NoRows),
    }
}

/// Factors the cross-products, revising the basis and summing again until they are well
/// conditioned.
fn factor(
    problem: &Problem,
    basis: &mut Basis,
    position: &mut [f64],
    sums: &mut CrossProducts,
    revision: Revision,
    progress: &Progress,
) -> Result<Cholesky, Cancelled> {
    for _ in 0..MAX_REVISIONS {
        if let Some(factor) = basis.factor(&sums.gram, position, revision, progress)? {
            return Ok(factor);
        }
        *sums = evaluate(problem, basis, position, progress)?;
    }
    Cholesky::try_new(&sums.gram, progress)
}

/// Takes the whole step if the likelihood proves nearly quadratic along it, which shows that it has
/// risen without finding its value.
fn short_step(
    problem: &Problem,
    basis: &Basis,
    position: &mut Vec<f64>,
    step: &[f64],
    here: &CrossProducts,
    progress: &Progress,
) -> Result<Option<CrossProducts>, Cancelled> {
    let trial = position.iter().zip(step).map(|(at, step)| at + step).collect::<Vec<_>>();
    let there = evaluate_with(problem, basis, &trial, false, progress)?;
    // Along a Newton step, the first slope is also the first curvature.
    let (slope, curvature) = (dot(&here.gradient, step), quadratic_form(&there.gram, step));
    let is_quadratic = dot(&there.gradient, step) > -0.25 * slope
        && (0.5 * slope..2.0 * slope).contains(&curvature);
    Ok(is_quadratic.then(|| {
        *position = trial;
        there
    }))
}

/// Takes the step, halved until the likelihood does not fall, and returns the sums there.
fn descend(
    problem: &Problem,
    basis: &Basis,
    position: &mut Vec<f64>,
    step: &mut [f64],
    here: &CrossProducts,
    progress: &Progress,
) -> Result<Option<CrossProducts>, Cancelled> {
    let ceiling = here.loss + 1e-11 * (here.loss.abs() + here.weight);
    for _ in 0..MAX_HALVINGS {
        let trial: Vec<f64> = position.iter().zip(&*step).map(|(at, step)| at + step).collect();
        let sums = evaluate(problem, basis, &trial, progress)?;
        if sums.loss <= ceiling {
            *position = trial;
            return Ok(Some(sums));
        }
        step.iter_mut().for_each(|step| *step /= 2.0);
    }
    Ok(None)
}
