//! Predicted margins and average marginal effects under a design.

use std::borrow::Cow;
use std::ops::Range;

use regress::{Average, Contribution, Equation, Family, Margins};
use stat_math::vector::sum;
use stat_types::{Cancelled, Progress};

use super::estimator::{GlmEstimator, GlmFit, Refit};
use super::part::{Part, Patterns};
use super::{Glm, jackknife};
use crate::engine::{Classes, NeedsRows, Shortcuts, TermSums};
use crate::replicates::JackknifeStratum;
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
        let (profiles, by_profile) = margins.by_profile().unzip();
        let patterns = || Patterns::of(&model, profiles?.clone());
        let regression = GlmEstimator::new(self, model, patterns);
        let estimator = MarginsEstimator { regression, margins, by_profile };
        Query::new(self, Custom { bounds, ..Custom::new(estimator) })
    }
}

struct MarginsEstimator<'a> {
    regression: GlmEstimator<'a>,
    margins: &'a Margins<'a>,
    /// The regression merges its rows only if the margins have profiles, and then by those.
    by_profile: Option<Margins<'a>>,
}

impl MarginsEstimator<'_> {
    /// The margins of these rows of the design.
    fn of_rows(&self, rows: &[u32]) -> Cow<'_, Margins<'_>> {
        let places = self.regression.places_of(rows);
        if places.len() == self.regression.model.x.rows() && places.is_sorted() {
            return Cow::Borrowed(self.margins);
        }
        Cow::Owned(self.margins.select(&places))
    }
}

impl Estimator for MarginsEstimator<'_> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        self.regression.check(rows)?;
        Ok(self.margins.check(self.regression.model.x)?)
    }

    fn terms(&self) -> Vec<String> {
        self.margins.names()
    }

    #[inline]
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
        let regression = self.regression.fit_rows(rows, &weights, progress)?;
        let (margins, own_weights) = match (&regression.part, &self.by_profile) {
            (Part::Merged { .. }, Some(margins)) => (Cow::Borrowed(margins), &regression.weights),
            _ => (self.of_rows(rows), &weights),
        };
        let equation = Equation::new(self.regression.model.family, regression.coefficients.clone());
        let averages = margins.averages(&equation, own_weights, progress);
        let averages = averages.map_err(|error| Note::Other(error.to_string()))?;
        let value = |average: &Average| {
            let working = || regression.working_weights();
            let is_known =
                average.is_estimable(&equation, regression.x(), &regression.bread, working);
            if is_known { average.value } else { f64::NAN }
        };
        let values = averages.iter().map(value).collect();
        let per_weight = sum(own_weights).recip();
        Ok(Box::new(MarginsFit {
            estimator: self,
            regression,
            margins,
            averages,
            values,
            per_weight,
        }))
    }
}

struct MarginsFit<'a> {
    estimator: &'a MarginsEstimator<'a>,
    regression: GlmFit<'a>,
    /// With a row for each of the regression's, whether those are patterns or not.
    margins: Cow<'a, Margins<'a>>,
    averages: Vec<Average>,
    values: Vec<f64>,
    per_weight: f64,
}

impl MarginsFit<'_> {
    /// (XᵀWX)⁻¹g for the term's gradient g, and gᵀ(XᵀWX)⁻¹g.
    fn direction(&self, term: usize) -> (Vec<f64>, f64) {
        let average = &self.averages[term];
        let direction = average.direction(&self.regression.bread);
        let unscaled = stat_math::vector::dot(&direction, &average.gradient);
        (direction, unscaled)
    }

    /// The influence that a row of the regression has on a term through its predictors alone.
    #[inline]
    fn of_predictors(&self, term: usize, at: usize) -> f64 {
        let Average { value, own, .. } = &self.averages[term];
        (own[self.margins.profile(at)] - value) * self.per_weight
    }

    fn equation(&self, coefficients: Vec<Option<f64>>) -> Equation {
        Equation::new(self.regression.family(), coefficients)
    }

    fn values_at(&self, (coefficients, weights): Refit) -> Option<Vec<f64>> {
        // A replicate that loses a column has fitted another model.
        let mut pairs = coefficients.iter().zip(&self.regression.coefficients);
        pairs.all(|(now, before)| now.is_some() == before.is_some()).then_some(())?;
        self.margins.values(&self.equation(coefficients), &weights, &self.regression.progress).ok()
    }
}

impl Shortcuts for MarginsFit<'_> {
    fn unit_sums(
        &self,
        terms: Range<usize>,
        weights: &[f64],
        units: &[Range<usize>],
    ) -> Result<Vec<TermSums>, Cancelled> {
        let directions: Vec<_> = terms.clone().map(|term| self.direction(term)).collect();
        let shift = |place: usize, at: usize| self.of_predictors(terms.start + place, at);
        self.regression.sums_along(&directions, shift, weights, units)
    }

    fn steps_per_row(&self) -> usize {
        let is_merged = self.classes().is_some();
        self.regression.steps_per_row() + if is_merged { 0 } else { 8 * self.values.len() }
    }

    fn classes(&self) -> Option<Classes<'_>> {
        self.regression.classes()
    }

    fn refit_classes(&self, sums: &[[f64; 2]]) -> Result<Option<Vec<f64>>, NeedsRows> {
        Ok(self.regression.coefficients_from(sums)?.and_then(|refit| self.values_at(refit)))
    }

    fn deletions(&self, weights: &[f64], strata: &[JackknifeStratum]) -> Vec<Option<Vec<f64>>> {
        let GlmFit { rows, coefficients, progress, .. } = &self.regression;
        let (margins, equation) =
            (self.estimator.of_rows(rows), self.equation(coefficients.clone()));
        let Ok(expansion) = margins.expansion(&equation, weights, progress) else {
            return vec![None; strata.iter().map(|stratum| stratum.units.len()).sum()];
        };
        let start = |rows: &[u32]| expansion.contribution(rows);
        let finish = |change: Vec<f64>, stratum: &Contribution, gain: f64, unit: &[u32]| {
            expansion.moves(&change, &[(gain, stratum), (-1.0 - gain, &start(unit))])
        };
        self.regression.with_deletions(weights, |deletions| {
            jackknife::each_unit(deletions, strata, progress, start, finish)
        })
    }
}

impl Fit for MarginsFit<'_> {
    fn values(&self) -> &[f64] {
        &self.values
    }

    fn influence(&self, term: usize, out: &mut [f64]) {
        let of_predictors = |at: usize| self.of_predictors(term, at);
        self.regression.influence_along(&self.direction(term).0, of_predictors, out);
    }

    fn refit(&self, weights: &[f64]) -> Option<Vec<f64>> {
        self.values_at(self.regression.coefficients_under(weights)?)
    }

    fn shortcuts(&self) -> Option<&dyn Shortcuts> {
        Some(self)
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
