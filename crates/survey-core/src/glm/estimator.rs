//! A regression as an [`Estimator`].
//!
//! Survey predictors are mostly categories and ages, so many rows are alike. Such rows are merged
//! and fitted once, which leaves one sum over the rows as the whole cost of a replicate.

use std::borrow::Cow;
use std::sync::OnceLock;

use regress::{Equation, Family, Groups, Predictors, Regression};
use stat_math::linalg::Matrix;
use stat_math::parallel;
use stat_types::{Progress, gather};

use super::{Glm, UNUSED};
use crate::{Design, Error, Estimator, Fit, Note};

/// Merging pays from this many rows to a pattern.
const ROWS_PER_PATTERN: usize = 3;

pub(super) struct GlmEstimator<'a> {
    design: &'a Design,
    pub model: Glm<'a>,
    /// Each design row's place in the model's columns.
    places: Result<Vec<u32>, Error>,
    patterns: Option<Patterns>,
    /// Whether each column is collinear in the whole sample; found only if a domain has such one.
    overall: OnceLock<Vec<bool>>,
}

/// The distinct rows of the predictors, and which of them each row is.
struct Patterns {
    distinct: Predictors<'static>,
    of_place: Groups,
}

/// The data of one domain.
enum Part<'a> {
    Rows { x: Cow<'a, Predictors<'a>>, y: Cow<'a, [f64]>, offset: Option<Cow<'a, [f64]>> },
    Merged { distinct: &'a Predictors<'a>, patterns: Vec<u32>, y: Vec<f64> },
}

impl Patterns {
    fn of(model: &Glm) -> Option<Self> {
        model.offset.is_none().then_some(())?;
        let of_place = model.x.patterns().ok()??;
        (ROWS_PER_PATTERN * of_place.count() <= of_place.len()).then_some(())?;
        let mut examples = vec![0; of_place.count()];
        of_place
            .codes()
            .iter()
            .zip(0..)
            .for_each(|(&pattern, place)| examples[pattern as usize] = place);
        let distinct = model.x.select(&examples);
        // A pattern with a missing value could not be fitted, even without weight.
        (!distinct.complete().ok()?.contains(&false)).then_some(Self { distinct, of_place })
    }
}

impl Part<'_> {
    fn x(&self) -> &Predictors<'_> {
        match self {
            Self::Rows { x, .. } => x,
            Self::Merged { distinct, .. } => distinct,
        }
    }

    /// The mean of weight·(y − μ)².
    fn dispersion(&self, means: &[f64], weights: &[f64]) -> f64 {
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

    /// Hands `solve` the regression under the rows' weights.
    fn with_regression<T>(
        &self,
        family: Family,
        weights: &[f64],
        solve: impl FnOnce(Regression) -> T,
    ) -> T {
        match self {
            Self::Rows { x, y, offset } => {
                let regression = Regression::new(x, y).family(family).signed_weights(weights);
                match offset {
                    Some(offset) => solve(regression.offset(offset)),
                    None => solve(regression),
                }
            }
            Self::Merged { distinct, patterns, y } => {
                let mut sums = vec![[0.0; 2]; distinct.rows()];
                for ((&pattern, y), weight) in patterns.iter().zip(y).zip(weights) {
                    let [total, weighted] = &mut sums[pattern as usize];
                    (*total, *weighted) = (*total + weight, *weighted + weight * y);
                }
                let mean = |&[total, weighted]: &[f64; 2]| {
                    (total, if total == 0.0 { 0.0 } else { weighted / total })
                };
                let (totals, means): (Vec<f64>, Vec<f64>) = sums.iter().map(mean).unzip();
                solve(Regression::new(distinct, &means).family(family).weights(&totals))
            }
        }
    }
}

impl<'a> GlmEstimator<'a> {
    pub fn new(design: &'a Design, model: Glm<'a>) -> Self {
        let (places, patterns) =
            parallel::join(design.rows(), || model.places(design.rows()), || Patterns::of(&model));
        Self { design, model, places, patterns, overall: OnceLock::new() }
    }

    pub fn places_of<'r>(&'r self, rows: &'r [u32]) -> impl Iterator<Item = u32> + 'r {
        let all = self.places.as_deref().unwrap_or_default();
        rows.iter().map(|&row| all[row as usize])
    }

    fn unmerged(&self, rows: &[u32]) -> Part<'a> {
        let Glm { x, y, offset, .. } = self.model;
        if rows.len() == y.len() && self.places_of(rows).is_sorted() {
            return Part::Rows { x: Cow::Borrowed(x), y: y.into(), offset: offset.map(Into::into) };
        }
        let places: Vec<u32> = self.places_of(rows).collect();
        let pick = |values: &[f64]| Cow::Owned(gather(values, &places));
        Part::Rows { x: Cow::Owned(x.select(&places)), y: pick(y), offset: offset.map(pick) }
    }

    fn merged(&self, rows: &[u32]) -> Option<Part<'_>> {
        let Patterns { distinct, of_place } = self.patterns.as_ref()?;
        let codes = of_place.codes();
        (ROWS_PER_PATTERN * distinct.rows() <= rows.len()).then(|| Part::Merged {
            distinct,
            patterns: self.places_of(rows).map(|place| codes[place as usize]).collect(),
            y: self.places_of(rows).map(|place| self.model.y[place as usize]).collect(),
        })
    }

    pub fn fit_rows(
        &self,
        rows: &[u32],
        weights: &[f64],
        progress: &Progress,
    ) -> Result<GlmFit<'_>, Note> {
        // A failure is left to the rows themselves, so that its message counts rows.
        let merged =
            self.merged(rows).and_then(|part| self.fit_part(part, rows, weights, progress).ok());
        let fit =
            merged.map_or_else(|| self.fit_part(self.unmerged(rows), rows, weights, progress), Ok);
        fit.map_err(|error| Note::Other(error.to_string()))
    }

    fn fit_part<'s>(
        &'s self,
        part: Part<'s>,
        rows: &[u32],
        weights: &[f64],
        progress: &Progress,
    ) -> Result<GlmFit<'s>, regress::Error> {
        let (values, coefficients, bread, means) =
            part.with_regression(self.model.family, weights, |regression| {
                let solution = regression.progress(progress.clone()).solve()?;
                let mut values = with_nan(solution.values());
                for collinear in solution.collinear() {
                    if !collinear.with.is_empty() && !self.is_collinear_overall(collinear.column) {
                        collinear.with.iter().for_each(|&column| values[column] = f64::NAN);
                    }
                }
                Ok::<_, regress::Error>((
                    values,
                    solution.values().to_vec(),
                    solution.unscaled_covariance(),
                    solution.fitted(),
                ))
            })?;
        Ok(GlmFit {
            dispersion: part.dispersion(&means, weights),
            estimator: self,
            progress: progress.clone(),
            rows: rows.to_vec(),
            part,
            values,
            coefficients,
            bread,
            means,
        })
    }

    fn is_collinear_overall(&self, column: usize) -> bool {
        if let Some(overall) = self.overall.get() {
            return overall[column];
        }
        // Computed outside the cell, since a thread that waits there may be asked to fill it.
        let rows: Vec<u32> =
            (0..self.design.rows() as u32).filter(|&row| self.uses(row as usize)).collect();
        let weights = gather(&self.design.weights, &rows);
        let overall =
            self.unmerged(&rows).with_regression(Family::Gaussian, &weights, |regression| {
                match regression.solve() {
                    Ok(solution) => solution.values().iter().map(Option::is_none).collect(),
                    Err(_) => vec![false; self.model.x.names().len()],
                }
            });
        self.overall.get_or_init(|| overall)[column]
    }
}

impl Estimator for GlmEstimator<'_> {
    fn check(&self, _rows: usize) -> Result<(), Error> {
        self.places.as_ref().map(drop).map_err(Error::clone)
    }

    fn terms(&self) -> Vec<String> {
        self.model.x.names().to_vec()
    }

    fn uses(&self, row: usize) -> bool {
        self.places.as_ref().is_ok_and(|places| places[row] != UNUSED)
    }

    fn fit(&self, rows: &[u32], weights: Vec<f64>) -> Result<Box<dyn Fit + '_>, Note> {
        self.fit_with_progress(rows, weights, Progress::NONE)
    }

    fn fit_with_progress(
        &self,
        rows: &[u32],
        weights: Vec<f64>,
        progress: &Progress,
    ) -> Result<Box<dyn Fit + '_>, Note> {
        Ok(Box::new(self.fit_rows(rows, &weights, progress)?))
    }

    fn df(&self, domain_df: f64, fit: &dyn Fit) -> f64 {
        let estimated = fit.values().iter().filter(|value| !value.is_nan()).count();
        domain_df + 1.0 - estimated.max(1) as f64
    }
}

pub(super) struct GlmFit<'a> {
    estimator: &'a GlmEstimator<'a>,
    progress: Progress,
    rows: Vec<u32>,
    part: Part<'a>,
    values: Vec<f64>,
    /// All that were fitted, those that `values` withholds included.
    pub coefficients: Vec<Option<f64>>,
    /// (XᵀWX)⁻¹.
    pub bread: Matrix,
    /// The fitted mean of each row of the part's predictors.
    means: Vec<f64>,
    /// Times the bread, roughly the variances under independent rows.
    dispersion: f64,
}

impl GlmFit<'_> {
    /// The predictors that were fitted: a row for each of the domain's, or for each pattern.
    pub fn x(&self) -> &Predictors<'_> {
        self.part.x()
    }

    /// W, for each row of [`x`](Self::x).
    pub fn working_weights(&self, weights: &[f64]) -> Vec<f64> {
        let mut working = weights.to_vec();
        if let Part::Merged { patterns, .. } = &self.part {
            working = vec![0.0; self.means.len()];
            patterns.iter().zip(weights).for_each(|(&at, weight)| working[at as usize] += weight);
        }
        let family = self.estimator.model.family;
        working.iter_mut().zip(&self.means).for_each(|(w, &mean)| *w *= family.variance(mean));
        working
    }

    /// d·x for each row of [`x`](Self::x). Here and below, the direction d is (XᵀWX)⁻¹ℓ for a
    /// combination ℓ of the coefficients, and `unscaled` is ℓ·d.
    fn products(&self, direction: &[f64]) -> Option<Vec<f64>> {
        let row = direction.iter().copied().map(Some).collect();
        Equation::new(Family::Gaussian, row).linear_predictor(self.part.x()).ok()
    }

    /// d·x·(y − μ).
    pub fn influence_along(&self, direction: &[f64], out: &mut [f64]) {
        let Some(products) = self.products(direction) else { return out.fill(f64::NAN) };
        let influence = |at: usize, y: f64| products[at] * (y - self.means[at]);
        match &self.part {
            Part::Rows { y, .. } => {
                out.iter_mut()
                    .zip(&**y)
                    .enumerate()
                    .for_each(|(at, (out, &y))| *out = influence(at, y));
            }
            Part::Merged { patterns, y, .. } => {
                out.iter_mut()
                    .zip(y)
                    .zip(patterns)
                    .for_each(|((out, &y), &at)| *out = influence(at as usize, y));
            }
        }
    }

    pub fn information_along(
        &self,
        direction: &[f64],
        unscaled: f64,
        out: &mut [f64],
    ) -> Option<f64> {
        let variance = |mean: f64| self.estimator.model.family.variance(mean);
        let mut parts = self.products(direction)?;
        parts
            .iter_mut()
            .zip(&self.means)
            .for_each(|(part, &mean)| *part = part.powi(2) * variance(mean));
        match &self.part {
            Part::Rows { .. } => out.copy_from_slice(&parts),
            Part::Merged { patterns, .. } => {
                out.iter_mut().zip(patterns).for_each(|(out, &at)| *out = parts[at as usize]);
            }
        }
        let typical = variance(stat_math::vector::mean(&self.means));
        Some(self.dispersion / typical * unscaled)
    }

    /// The fit forces the influence of, say, one PSU's own intercept to cancel within that PSU.
    /// Such a zero is ignorance, unlike that of a census.
    pub fn objection_along(&self, direction: &[f64], unscaled: f64, variance: f64) -> Option<Note> {
        let independent = self.dispersion * unscaled;
        // Calibration can leave a little variance, so any small one is looked into.
        (variance < independent / 2.0).then_some(())?;
        let design = self.estimator.design;
        let mut influence = vec![0.0; self.rows.len()];
        self.influence_along(direction, &mut influence);
        let (units, mut parts) = (design.stages.last().units.codes(), influence.into_iter());
        let square = |rows: &[u32]| {
            let weighted =
                rows.iter().zip(&mut parts).map(|(&row, part)| design.weights[row as usize] * part);
            weighted.sum::<f64>().powi(2)
        };
        let squares: f64 =
            self.rows.chunk_by(|&a, &b| units[a as usize] == units[b as usize]).map(square).sum();
        (squares < 1e-12 * independent)
            .then(|| Note::Other("no standard error: it rests on single sampling units".into()))
    }

    pub fn coefficients_under(&self, weights: &[f64]) -> Option<Vec<Option<f64>>> {
        let family = self.estimator.model.family;
        let solve = |part: &Part| {
            part.with_regression(family, weights, |regression| {
                regression.progress(self.progress.clone()).solve_near(&self.coefficients)
            })
        };
        let values = match (solve(&self.part), &self.part) {
            // Negative weights can leave a pattern without a proper mean.
            (
                Err(regress::Error::NegativeWeight { .. } | regress::Error::Response { .. }),
                Part::Merged { .. },
            ) => solve(&self.estimator.unmerged(&self.rows)),
            (values, _) => values,
        };
        values.ok()
    }
}

impl Fit for GlmFit<'_> {
    fn values(&self) -> &[f64] {
        &self.values
    }

    fn influence(&self, term: usize, out: &mut [f64]) {
        self.influence_along(self.bread.row(term), out);
    }

    fn information(&self, term: usize, out: &mut [f64]) -> Option<f64> {
        self.information_along(self.bread.row(term), self.bread[(term, term)], out)
    }

    fn objection(&self, term: usize, variance: f64) -> Option<Note> {
        (!self.values[term].is_nan()).then_some(())?;
        self.objection_along(self.bread.row(term), self.bread[(term, term)], variance)
    }

    fn refit(&self, weights: &[f64]) -> Option<Vec<f64>> {
        Some(with_nan(&self.coefficients_under(weights)?))
    }
}

fn with_nan(values: &[Option<f64>]) -> Vec<f64> {
    values.iter().map(|value| value.unwrap_or(f64::NAN)).collect()
}
