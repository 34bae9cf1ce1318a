//! Predicted margins and average marginal effects under a design.

use std::borrow::Cow;

use regress::{Average, Equation, Family, Margins};
use stat_math::vector::sum;
use stat_types::Progress;

use super::Glm;
use super::estimator::{GlmEstimator, GlmFit};
use crate::statistics::Custom;
use crate::{Design, Error, Estimator, Fit, Note, Query};

impl Design {
    /// The margins of a [regression](Self::glm), averaged over each domain under that domain's own
    /// fit. Their scenarios follow the rows of the model's columns.
    ///
    /// They are unconditional: the variance allows for the sampling of the predictors as well as
    /// for the coefficients (Graubard and Korn, 1999). A margin that a domain cannot determine,
    /// such as that of a level which it lacks, has a [`Note`].
    pub fn margins<'a>(&'a self, model: Glm<'a>, margins: &'a Margins<'a>) -> Query<'a> {
        let are_predictions = (0..margins.names().len()).all(|term| !margins.is_effect(term));
        let bounds = match model.family {
            Family::Binomial if are_predictions => Some((0.0, 1.0)),
            Family::Poisson if are_predictions => Some((0.0, f64::INFINITY)),
            _ => None,
        };
        let estimator = MarginsEstimator { regression: GlmEstimator::new(self, model), margins };
        Query::new(self, Custom { bounds, ..Custom::new(estimator) })
    }
}

struct MarginsEstimator<'a> {
    regression: GlmEstimator<'a>,
    margins: &'a Margins<'a>,
}

impl Estimator for MarginsEstimator<'_> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        self.regression.check(rows)?;
        Ok(self.margins.check(self.regression.model.x)?)
    }

    fn terms(&self) -> Vec<String> {
        self.margins.names()
    }

    fn uses(&self, row: usize) -> bool {
        self.regression.uses(row)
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
        let Glm { x, family, .. } = self.regression.model;
        let regression = self.regression.fit_rows(rows, &weights, progress)?;
        let places: Vec<u32> = self.regression.places_of(rows).collect();
        let margins = if places.len() == x.rows() && places.is_sorted() {
            Cow::Borrowed(self.margins)
        } else {
            Cow::Owned(self.margins.select(&places))
        };
        let equation = Equation::new(family, regression.coefficients.clone());
        let averages = margins.averages(&equation, &weights, progress);
        let averages = averages.map_err(|error| Note::Other(error.to_string()))?;
        let value = |average: &Average| {
            let working = || regression.working_weights(&weights);
            let is_known =
                average.is_estimable(&equation, regression.x(), &regression.bread, working);
            if is_known { average.value } else { f64::NAN }
        };
        let values = averages.iter().map(value).collect();
        let progress = progress.clone();
        Ok(Box::new(MarginsFit {
            family,
            regression,
            margins,
            averages,
            values,
            weight: sum(&weights),
            progress,
        }))
    }
}

struct MarginsFit<'a> {
    family: Family,
    regression: GlmFit<'a>,
    margins: Cow<'a, Margins<'a>>,
    averages: Vec<Average>,
    values: Vec<f64>,
    weight: f64,
    progress: Progress,
}

impl MarginsFit<'_> {
    /// (XᵀWX)⁻¹g for the term's gradient g, and gᵀ(XᵀWX)⁻¹g.
    fn direction(&self, term: usize) -> (Vec<f64>, f64) {
        let average = &self.averages[term];
        let direction = average.direction(&self.regression.bread);
        let unscaled = stat_math::vector::dot(&direction, &average.gradient);
        (direction, unscaled)
    }
}

impl Fit for MarginsFit<'_> {
    fn values(&self) -> &[f64] {
        &self.values
    }

    fn influence(&self, term: usize, out: &mut [f64]) {
        self.regression.influence_along(&self.direction(term).0, out);
        let (Average { value, own, .. }, per_weight) = (&self.averages[term], self.weight.recip());
        for (row, out) in out.iter_mut().enumerate() {
            *out += (own[self.margins.profile(row)] - value) * per_weight;
        }
    }

    fn refit(&self, weights: &[f64]) -> Option<Vec<f64>> {
        let coefficients = self.regression.coefficients_under(weights)?;
        // A replicate that loses a column has fitted another model.
        let mut pairs = coefficients.iter().zip(&self.regression.coefficients);
        pairs.all(|(now, before)| now.is_some() == before.is_some()).then_some(())?;
        self.margins.values(&Equation::new(self.family, coefficients), weights, &self.progress).ok()
    }

    fn information(&self, term: usize, out: &mut [f64]) -> Option<f64> {
        let (direction, unscaled) = self.direction(term);
        self.regression.information_along(&direction, unscaled, out)
    }

    fn objection(&self, term: usize, variance: f64) -> Option<Note> {
        if self.values[term].is_nan() {
            return Some(Note::Other(
                "these rows do not determine it: a level is absent, or terms are collinear".into(),
            ));
        }
        let (direction, unscaled) = self.direction(term);
        self.regression.objection_along(&direction, unscaled, variance)
    }
}
