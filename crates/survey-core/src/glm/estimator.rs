//! A regression as an [`Estimator`].

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use regress::{Deletions, Equation, Family, Predictors};
use stat_math::linalg::Matrix;
use stat_math::parallel;
use stat_math::vector::mean;
use stat_types::{Cancelled, Progress, gather};

use super::part::{Part, Patterns, ROWS_PER_PATTERN, Weighted};
use super::{Glm, UNUSED, jackknife};
use crate::design::Variance;
use crate::engine::{Classes, NeedsRows, Shortcuts, TermSums};
use crate::replicates::JackknifeStratum;
use crate::{Design, Error, Estimator, Fit, Note};

pub(super) struct GlmEstimator<'a> {
    design: &'a Design,
    pub model: Glm<'a>,
    /// Each design row's place in the model's columns, unless that is the row itself.
    places: Result<Option<Vec<u32>>, Error>,
    patterns: Option<Patterns>,
    /// Whether each column is collinear in the whole sample; found only if a domain has such one.
    overall: OnceLock<Vec<bool>>,
}

impl<'a> GlmEstimator<'a> {
    pub fn new(
        design: &'a Design,
        model: Glm<'a>,
        patterns: impl FnOnce() -> Option<Patterns> + Send,
    ) -> Self {
        let rows = design.rows();
        let (places, patterns) = parallel::join(rows, || model.places(rows), patterns);
        Self { design, model, places, patterns, overall: OnceLock::new() }
    }

    pub fn places_of<'r>(&self, rows: &'r [u32]) -> Cow<'r, [u32]> {
        match &self.places {
            Ok(Some(places)) => gather(places, rows).into(),
            _ => rows.into(),
        }
    }

    fn unmerged(&self, rows: &[u32]) -> Part<'a> {
        let (Glm { x, y, offset, .. }, places) = (self.model, self.places_of(rows));
        if places.len() == y.len() && places.is_sorted() {
            return Part::Rows { x: Cow::Borrowed(x), y: y.into(), offset: offset.map(Into::into) };
        }
        let pick = |values: &[f64]| Cow::Owned(gather(values, &places));
        Part::Rows { x: Cow::Owned(x.select(&places)), y: pick(y), offset: offset.map(pick) }
    }

    fn merged(&self, rows: &[u32]) -> Option<Part<'_>> {
        let Patterns { distinct, of_place } = self.patterns.as_ref()?;
        (ROWS_PER_PATTERN * distinct.rows() <= rows.len()).then(|| {
            let places = self.places_of(rows);
            let (patterns, y) = parallel::join(
                rows.len(),
                || gather(of_place.codes(), &places),
                || gather(self.model.y, &places),
            );
            Part::Merged { distinct, patterns, y }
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
        let weighted = part.weighted(weights);
        let solution = weighted.regression(self.model.family).progress(progress.clone()).solve()?;
        let mut values = with_nan(solution.values());
        for collinear in solution.collinear() {
            if !collinear.with.is_empty() && !self.is_collinear_overall(collinear.column) {
                collinear.with.iter().for_each(|&column| values[column] = f64::NAN);
            }
        }
        let means = solution.fitted();
        Ok(GlmFit {
            dispersion: part.dispersion(&means, weights),
            typical_variance: self.model.family.variance(mean(&means)),
            estimator: self,
            progress: progress.clone(),
            rows: rows.to_vec(),
            values,
            coefficients: solution.values().to_vec(),
            bread: solution.unscaled_covariance(),
            weights: weighted.weights.to_vec(),
            means,
            part,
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
        let part = self.unmerged(&rows);
        let overall = match part.weighted(&weights).regression(Family::Gaussian).solve() {
            Ok(solution) => solution.values().iter().map(Option::is_none).collect(),
            Err(_) => vec![false; self.model.x.names().len()],
        };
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

    #[inline]
    fn uses(&self, row: usize) -> bool {
        !matches!(&self.places, Ok(Some(places)) if places[row] == UNUSED)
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
    pub progress: Progress,
    pub rows: Vec<u32>,
    pub part: Part<'a>,
    values: Vec<f64>,
    /// All that were fitted, those that `values` withholds included.
    pub coefficients: Vec<Option<f64>>,
    /// (XᵀWX)⁻¹.
    pub bread: Matrix,
    /// The weight and the fitted mean of each row of the part's predictors.
    pub weights: Vec<f64>,
    pub means: Vec<f64>,
    /// Times the bread, roughly the variances under independent rows.
    dispersion: f64,
    /// The variance function at the mean of the means.
    typical_variance: f64,
}

impl GlmFit<'_> {
    /// The predictors that were fitted: a row for each of the domain's, or for each pattern.
    pub fn x(&self) -> &Predictors<'_> {
        self.part.x()
    }

    pub fn family(&self) -> Family {
        self.estimator.model.family
    }

    /// W, for each row of [`x`](Self::x).
    pub fn working_weights(&self) -> Vec<f64> {
        let family = self.family();
        self.weights.iter().zip(&self.means).map(|(w, &mean)| w * family.variance(mean)).collect()
    }

    /// d·x for each row of [`x`](Self::x). Here and below, the direction d is (XᵀWX)⁻¹ℓ for a
    /// combination ℓ of the coefficients, and `unscaled` is ℓ·d.
    fn products(&self, direction: &[f64]) -> Option<Vec<f64>> {
        let row = direction.iter().copied().map(Some).collect();
        Equation::new(Family::Gaussian, row).linear_predictor(self.part.x()).ok()
    }

    /// d·x·(y − μ), plus `more` of the row of [`x`](Self::x).
    pub fn influence_along(&self, direction: &[f64], more: impl Fn(usize) -> f64, out: &mut [f64]) {
        let Some(products) = self.products(direction) else { return out.fill(f64::NAN) };
        self.part.write(out, |at, y| products[at] * (y - self.means[at]) + more(at));
    }

    pub fn information_along(
        &self,
        direction: &[f64],
        unscaled: f64,
        out: &mut [f64],
    ) -> Option<f64> {
        let variance = |mean: f64| self.family().variance(mean);
        let mut parts = self.products(direction)?;
        parts
            .iter_mut()
            .zip(&self.means)
            .for_each(|(part, &mean)| *part = part.powi(2) * variance(mean));
        self.part.write(out, |at, _| parts[at]);
        Some(self.classical(unscaled))
    }

    /// About the variance that independent rows would give.
    pub fn classical(&self, unscaled: f64) -> f64 {
        self.dispersion / self.typical_variance * unscaled
    }

    /// The fit forces the influence of, say, one PSU's own intercept to cancel within that PSU.
    /// Such a zero is ignorance, unlike that of a census.
    pub fn objection_along(&self, direction: &[f64], unscaled: f64, variance: f64) -> Option<Note> {
        let independent = self.dispersion * unscaled;
        // Calibration can leave a little variance, so any small one is looked into.
        let design = self.estimator.design;
        let small = if matches!(design.variance, Variance::Linearised(None)) { 1e-6 } else { 0.5 };
        (variance < small * independent).then_some(())?;
        let mut influence = vec![0.0; self.rows.len()];
        self.influence_along(direction, |_| 0.0, &mut influence);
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

    /// The coefficients under other weights, and the weight of each row of [`x`](Self::x).
    pub fn coefficients_under<'w>(&'w self, weights: &'w [f64]) -> Option<Refit<'w>> {
        let weighted = self.part.weighted(weights);
        let coefficients = self.solve_near(&weighted).unwrap_or_else(|NeedsRows| {
            self.solve_near(&self.estimator.unmerged(&self.rows).weighted(weights)).ok()?
        });
        Some((coefficients?, weighted.weights))
    }

    /// The same from each pattern's sums.
    pub fn coefficients_from(&self, sums: &[[f64; 2]]) -> Result<Option<Refit<'_>>, NeedsRows> {
        let weighted = Weighted::of_sums(self.x(), sums);
        Ok(self.solve_near(&weighted)?.map(|coefficients| (coefficients, weighted.weights)))
    }

    fn solve_near(&self, weighted: &Weighted) -> Result<Option<Vec<Option<f64>>>, NeedsRows> {
        let regression = weighted.regression(self.family());
        match regression.progress(self.progress.clone()).solve_near(&self.coefficients) {
            Err(regress::Error::NegativeWeight { .. } | regress::Error::Response { .. }) => {
                Err(NeedsRows)
            }
            other => Ok(other.ok()),
        }
    }

    /// Hands `visit` the fit to the domain's own rows, ready to leave some out, if it can be.
    pub fn with_deletions<T>(
        &self,
        weights: &[f64],
        visit: impl FnOnce(Option<&Deletions>) -> T,
    ) -> T {
        let part = self.estimator.unmerged(&self.rows);
        let weighted = part.weighted(weights);
        let regression = weighted.regression(self.family());
        let solution = regression.progress(self.progress.clone()).solve();
        let deletions =
            solution.as_ref().ok().and_then(|own| own.deletions(&self.progress).ok()?);
        visit(deletions.as_ref())
    }
}

/// Coefficients, and the weights that the rows or patterns had.
pub(super) type Refit<'a> = (Vec<Option<f64>>, Cow<'a, [f64]>);

impl Shortcuts for GlmFit<'_> {
    fn unit_sums(
        &self,
        terms: Range<usize>,
        weights: &[f64],
        units: &[Range<usize>],
    ) -> Result<Vec<TermSums>, Cancelled> {
        let direction = |term: usize| (self.bread.row(term).to_vec(), self.bread[(term, term)]);
        self.sums_along(&Vec::from_iter(terms.map(direction)), |_, _| 0.0, weights, units)
    }

    fn steps_per_row(&self) -> usize {
        match self.part {
            Part::Rows { .. } => 8 + self.values.len().min(64).pow(2) / 8,
            Part::Merged { .. } => 2,
        }
    }

    fn classes(&self) -> Option<Classes<'_>> {
        let Part::Merged { distinct, patterns, y } = &self.part else { return None };
        Some(Classes { count: distinct.rows(), codes: patterns, y })
    }

    fn refit_classes(&self, sums: &[[f64; 2]]) -> Result<Option<Vec<f64>>, NeedsRows> {
        Ok(self.coefficients_from(sums)?.map(|(coefficients, _)| with_nan(&coefficients)))
    }

    fn deletions(&self, weights: &[f64], strata: &[JackknifeStratum]) -> Vec<Option<Vec<f64>>> {
        self.with_deletions(weights, |deletions| {
            jackknife::each_unit(
                deletions,
                strata,
                &self.progress,
                |_| (),
                |change, (), _, _| change,
            )
        })
    }
}

impl Fit for GlmFit<'_> {
    fn values(&self) -> &[f64] {
        &self.values
    }

    fn influence(&self, term: usize, out: &mut [f64]) {
        self.influence_along(self.bread.row(term), |_| 0.0, out);
    }

    fn information(&self, term: usize, out: &mut [f64]) -> Option<f64> {
        self.information_along(self.bread.row(term), self.bread[(term, term)], out)
    }

    fn objection(&self, term: usize, variance: f64) -> Option<Note> {
        (!self.values[term].is_nan()).then_some(())?;
        self.objection_along(self.bread.row(term), self.bread[(term, term)], variance)
    }

    fn refit(&self, weights: &[f64]) -> Option<Vec<f64>> {
        Some(with_nan(&self.coefficients_under(weights)?.0))
    }

    fn shortcuts(&self) -> Option<&dyn Shortcuts> {
        Some(self)
    }
}

fn with_nan(values: &[Option<f64>]) -> Vec<f64> {
    values.iter().map(|value| value.unwrap_or(f64::NAN)).collect()
}
