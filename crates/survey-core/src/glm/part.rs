//! The data of one domain's regression.
//!
//! Survey predictors are mostly categories and ages, so many rows are alike. Such rows are merged
//! and fitted once, which leaves one sum over the rows as the whole cost of a replicate.

use std::borrow::Cow;

use regress::{Family, Groups, Predictors, Regression};

use super::Glm;

/// Merging pays from this many rows to a pattern.
pub(super) const ROWS_PER_PATTERN: usize = 3;

/// The distinct rows of the predictors, and which of them each row is.
pub(super) struct Patterns {
    pub distinct: Predictors<'static>,
    pub of_place: Groups,
}

pub(super) enum Part<'a> {
    Rows { x: Cow<'a, Predictors<'a>>, y: Cow<'a, [f64]>, offset: Option<Cow<'a, [f64]>> },
    Merged { distinct: &'a Predictors<'a>, patterns: Vec<u32>, y: Vec<f64> },
}

impl Patterns {
    /// From groups of equal rows, if merging those pays.
    pub fn of(model: &Glm, of_place: Groups) -> Option<Self> {
        model.offset.is_none().then_some(())?;
        (ROWS_PER_PATTERN * of_place.count() <= of_place.len()).then_some(())?;
        (of_place.len() == model.x.rows() && model.x.check_shape().is_ok()).then_some(())?;
        let mut examples = vec![0; of_place.count()];
        for (&pattern, place) in of_place.codes().iter().zip(0..) {
            examples[pattern as usize] = place;
        }
        let distinct = model.x.select(&examples);
        // A pattern with a missing value could not be fitted, even without weight.
        (!distinct.complete().ok()?.contains(&false)).then_some(Self { distinct, of_place })
    }
}

impl Part<'_> {
    pub fn x(&self) -> &Predictors<'_> {
        match self {
            Self::Rows { x, .. } => x,
            Self::Merged { distinct, .. } => distinct,
        }
    }

    /// Writes `value(at, y)` for each of the domain's rows, which is row `at` of [`x`](Self::x).
    #[inline(always)]
    pub fn write(&self, out: &mut [f64], value: impl Fn(usize, f64) -> f64) {
        match self {
            Self::Rows { y, .. } => {
                out.iter_mut()
                    .zip(&**y)
                    .enumerate()
                    .for_each(|(at, (out, &y))| *out = value(at, y));
            }
            Self::Merged { patterns, y, .. } => {
                for ((out, &y), &at) in out.iter_mut().zip(y).zip(patterns) {
                    *out = value(at as usize, y);
                }
            }
        }
    }

    /// The mean of weight·(y − μ)².
    pub fn dispersion(&self, means: &[f64], weights: &[f64]) -> f64 {
        let square =
            |((y, weight), at): ((&f64, &f64), usize)| weight.abs() * (y - means[at]).powi(2);
        let sum: f64 = match self {
            Self::Rows { y, .. } => y.iter().zip(weights).zip(0..).map(square).sum(),
            Self::Merged { patterns, y, .. } => {
                y.iter().zip(weights).zip(patterns.iter().map(|&at| at as usize)).map(square).sum()
            }
        };
        sum / weights.len() as f64
    }

    /// The part under a weight for each of the domain's rows.
    pub fn weighted<'w>(&'w self, weights: &'w [f64]) -> Weighted<'w> {
        match self {
            Self::Rows { x, y, offset } => Weighted {
                x,
                y: y[..].into(),
                weights: weights.into(),
                offset: offset.as_deref(),
                is_merged: false,
            },
            Self::Merged { distinct, patterns, y } => {
                let mut sums = vec![[0.0; 2]; distinct.rows()];
                for ((&pattern, y), weight) in patterns.iter().zip(y).zip(weights) {
                    let [total, weighted] = &mut sums[pattern as usize];
                    (*total, *weighted) = (*total + weight, *weighted + weight * y);
                }
                Weighted::of_sums(distinct, &sums)
            }
        }
    }
}

/// What a regression is fitted to: rows, or patterns with their total weights and mean responses.
pub(super) struct Weighted<'a> {
    x: &'a Predictors<'a>,
    y: Cow<'a, [f64]>,
    pub weights: Cow<'a, [f64]>,
    offset: Option<&'a [f64]>,
    is_merged: bool,
}

impl<'a> Weighted<'a> {
    /// From each pattern's Σw and Σw·y.
    pub fn of_sums(x: &'a Predictors<'a>, sums: &[[f64; 2]]) -> Self {
        let mean = |&[total, sum]: &[f64; 2]| if total == 0.0 { 0.0 } else { sum / total };
        let weights = sums.iter().map(|sums| sums[0]).collect();
        Self { x, y: sums.iter().map(mean).collect(), weights, offset: None, is_merged: true }
    }

    pub fn regression(&self, family: Family) -> Regression<'_> {
        let regression = Regression::new(self.x, &self.y).family(family);
        match self.offset {
            _ if self.is_merged => regression.weights(&self.weights),
            Some(offset) => regression.signed_weights(&self.weights).offset(offset),
            None => regression.signed_weights(&self.weights),
        }
    }
}
