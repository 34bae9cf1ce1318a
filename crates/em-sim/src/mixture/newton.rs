//! Damped Newton steps, for mixtures whose components overlap.
//!
//! There the likelihood has several nearly flat directions. SQUAREM has one step length for them
//! all, and takes thousands of steps where these take dozens.

use nalgebra::DVector;

use super::Family;
use super::information::{Information, information};
use super::points::Points;
use crate::{Em, EmFit, Model};

/// The Newton steps of one climb.
const STEPS: usize = 25;
/// The information costs the square of the parameters, and beyond this EM is cheaper.
const MAX_PARAMETERS: usize = 400;

pub(super) struct Newton<'a> {
    points: &'a Points,
    /// The share of the missing information that is put back: 0 for Newton's step, 1 for EM's.
    damping: f64,
}

impl<'a> Newton<'a> {
    pub fn new(points: &'a Points) -> Self {
        Self { points, damping: 1e-2 }
    }

    /// Continues `fit` until it stops gaining or has `limit` iterations. Each Newton step is
    /// steadied by one of EM, and kept only if the likelihood has risen.
    pub fn climb(&mut self, mut fit: EmFit, limit: usize) -> EmFit {
        for _ in 0..STEPS.min(limit - fit.iterations()) {
            match self.step(&fit) {
                Some(later) => fit = fit.followed_by(later),
                None => break,
            }
        }
        fit
    }

    fn step(&mut self, fit: &EmFit) -> Option<EmFit> {
        let (points, parameters) = (self.points, fit.parameters());
        if parameters.len() > MAX_PARAMETERS {
            return None;
        }
        let Information { observed, complete } = information(points, parameters)?;
        let (width, complete) = (points.width(), complete * points.total);
        let mut moments = points.e_step(parameters);

        // Second moments are measured from the covariance, and weights from n × share.
        let covariance =
            |index: usize| if index % width > points.dimension { parameters[index] } else { 0.0 };
        let expected = |index: usize| match index % width {
            0 => points.total * parameters[index],
            _ => 0.0,
        };
        let first = |index: usize| index - index % width;
        let score = DVector::from_fn(parameters.len(), |index, _| {
            moments.sums[index] - covariance(index) * moments.sums[first(index)] - expected(index)
        });

        while self.damping < 0.5 {
            if let Some(factor) = (&observed + (&complete - &observed) * self.damping).cholesky() {
                let step = factor.solve(&score);
                if step.dot(&score) < 1e-14 * points.total {
                    return None;
                }
                // The M step turns the moments that the step aims at into parameters.
                let shift = &complete * step;
                for index in 0..parameters.len() {
                    let weight = moments.sums[first(index)];
                    moments.sums[index] =
                        expected(index) + shift[index] + covariance(index) * weight;
                }
                if let Some(later) = self.steadied(&points.m_step(&moments), fit) {
                    self.damping = (self.damping / 4.0).max(1e-12);
                    return Some(later);
                }
            }
            self.damping *= 3.0;
        }
        self.damping = 1e-2;
        None
    }

    fn steadied(&self, target: &[f64], from: &EmFit) -> Option<EmFit> {
        // A Poisson mean that is thrown on to 0 could never leave it.
        let mut pairs = target.iter().zip(from.parameters());
        if self.points.family == Family::Poisson && pairs.any(|(&new, old)| new < 0.01 * old) {
            return None;
        }
        let later = Em::new().max_iterations(1).fit(self.points, target).ok()?;
        (later.iterations() == 1 && later.log_likelihood() > from.log_likelihood()).then_some(later)
    }
}
