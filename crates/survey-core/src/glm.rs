//! Regression under a design, and joint tests.

use std::borrow::Cow;
use std::sync::OnceLock;

use regress::{Coefficients, Equation, Family, Matrix, Predictors, Regression, WaldTest};
use stat_types::Level;

use crate::engine::gather;
use crate::error::{check_length, check_setting};
use crate::{Design, Error, Estimates, Estimator, Fit, Note, Query, Row};

const UNUSED: u32 = u32::MAX;

/// A linear, logistic or Poisson model for [`Design::glm`].
#[derive(Debug, Clone, Copy)]
pub struct Glm<'a> {
    x: &'a Predictors<'a>,
    y: &'a [f64],
    offset: Option<&'a [f64]>,
    rows: Option<&'a [u32]>,
    family: Family,
}

impl<'a> Glm<'a> {
    /// Least squares of `y` on `x`, until [`family`](Self::family) says otherwise. A row with a
    /// NaN is missing.
    pub fn new(x: &'a Predictors<'a>, y: &'a [f64]) -> Self {
        Self { x, y, offset: None, rows: None, family: Family::Gaussian }
    }

    /// The law of the response.
    #[must_use]
    pub fn family(self, family: Family) -> Self {
        Self { family, ..self }
    }

    /// A known part of each row's linear predictor.
    #[must_use]
    pub fn offset(self, offset: &'a [f64]) -> Self {
        Self { offset: Some(offset), ..self }
    }

    /// Says that the model's columns hold only these rows of the design, in ascending order. The
    /// others are missing.
    #[must_use]
    pub fn rows(self, rows: &'a [u32]) -> Self {
        Self { rows: Some(rows), ..self }
    }

    /// Each design row's place in the model's columns.
    fn places(&self, design_rows: usize) -> Result<Vec<u32>, Error> {
        let len = self.rows.map_or(design_rows, <[u32]>::len);
        check_length("predictor rows", len, self.x.rows())?;
        check_length("responses", len, self.y.len())?;
        check_length("offsets", len, self.offset.map_or(len, <[f64]>::len))?;
        if let Some(rows @ [.., last]) = self.rows {
            let valid = rows.is_sorted_by(|a, b| a < b) && (*last as usize) < design_rows;
            check_setting(
                "the model's last row",
                f64::from(*last),
                valid,
                "in the design, after the others",
            )?;
        }
        let mut places = vec![UNUSED; design_rows];
        for (place, complete) in self.x.complete()?.into_iter().enumerate() {
            let (row, y) = (self.rows.map_or(place, |rows| rows[place] as usize), self.y[place]);
            if complete && !y.is_nan() && !self.offset.is_some_and(|offset| offset[place].is_nan())
            {
                if !self.family.admits(y) {
                    return Err(
                        regress::Error::Response { row, value: y, family: self.family }.into()
                    );
                }
                places[row] = place as u32;
            }
        }
        Ok(places)
    }
}

impl Design {
    /// The coefficients of a regression; R's `svyglm`. As there, the degrees of freedom are the
    /// domain's, less the number of coefficients past the first.
    ///
    /// A collinear column has no estimate. Nor has a coefficient whose meaning a domain would
    /// change, such as a factor's where the domain lacks the reference level. A domain that cannot
    /// be fitted, as under separation, has rows with a [`Note`].
    ///
    /// ```
    /// use survey_core::{Design, Glm, Groups, Predictors};
    ///
    /// let sex = Groups::of(&["f", "m", "f", "m", "f", "m"]);
    /// let income = [30.0, 42.0, 25.0, 31.0, 12.0, 15.0];
    /// let design = Design::builder(&[10.0, 10.0, 10.0, 10.0, 20.0, 20.0]).build()?;
    /// let x = Predictors::new(6).factor("sex", &sex);
    /// let fit = design.glm(Glm::new(&x, &income)).estimate()?;
    /// assert_eq!(fit.terms(), ["(Intercept)", "sex[m]"]);
    /// assert!((fit.rows()[1].value().unwrap() - 6.0).abs() < 1e-12);
    /// println!("{}", fit.wald_test(0, [1], 0.0).unwrap());
    /// # Ok::<(), survey_core::Error>(())
    /// ```
    pub fn glm<'a>(&'a self, model: Glm<'a>) -> Query<'a> {
        let places = model.places(self.rows());
        self.custom(GlmEstimator { design: self, model, places, overall: OnceLock::new() })
    }
}

impl Estimates {
    /// Tests that some terms of a domain all equal `null`, by F on the domain's degrees of freedom;
    /// R's `regTermTest`. Terms without an estimate are passed over. `None` if no term is left, or
    /// if their covariance is unknown or singular.
    pub fn wald_test(
        &self,
        domain: usize,
        terms: impl IntoIterator<Item = usize>,
        null: f64,
    ) -> Option<WaldTest> {
        let all = self.rows();
        let first = all.partition_point(|row| row.domain() < domain);
        let is_estimated = |&at: &usize| {
            all.get(at).is_some_and(|row| row.domain() == domain && row.value().is_some())
        };
        let rows: Vec<usize> =
            terms.into_iter().map(|term| first + term).filter(is_estimated).collect();
        let df = rows.first().map(|&at| &all[at]).and_then(Row::df)?;

        let size = rows.len();
        let mut covariance = Matrix::zeros(size, size);
        for i in 0..size {
            for j in 0..=i {
                covariance[(i, j)] = self.covariance(rows[i], rows[j])?;
                covariance[(j, i)] = covariance[(i, j)];
            }
        }
        let values: Vec<Option<f64>> =
            rows.iter().map(|&at| Some(all[at].value()? - null)).collect();
        Coefficients::new(vec![String::new(); size], &values, covariance, df, Level::default())
            .wald_test(0..size)
    }
}

struct GlmEstimator<'a> {
    design: &'a Design,
    model: Glm<'a>,
    places: Result<Vec<u32>, Error>,
    /// Whether each column is collinear in the whole sample; found only if a domain has such one.
    overall: OnceLock<Vec<bool>>,
}

/// The model's columns for the rows of one domain.
struct Part<'a> {
    x: Cow<'a, Predictors<'a>>,
    y: Cow<'a, [f64]>,
    offset: Option<Cow<'a, [f64]>>,
    family: Family,
}

impl Part<'_> {
    fn regression<'a>(&'a self, weights: &'a [f64]) -> Regression<'a> {
        let regression =
            Regression::new(&self.x, &self.y).family(self.family).signed_weights(weights);
        self.offset.as_deref().into_iter().fold(regression, Regression::offset)
    }
}

impl<'a> GlmEstimator<'a> {
    fn part(&self, rows: &[u32]) -> Part<'a> {
        let Glm { x, y, offset, family, .. } = self.model;
        let all = self.places.as_deref().unwrap_or_default();
        let places = || rows.iter().map(|&row| all[row as usize]);
        if rows.len() == y.len() && places().is_sorted() {
            return Part {
                x: Cow::Borrowed(x),
                y: y.into(),
                offset: offset.map(Into::into),
                family,
            };
        }
        let places: Vec<u32> = places().collect();
        let pick = |values: &[f64]| Cow::Owned(gather(values, &places));
        Part { x: Cow::Owned(x.select(&places)), y: pick(y), offset: offset.map(pick), family }
    }

    fn is_collinear_overall(&self, column: usize) -> bool {
        if let Some(overall) = self.overall.get() {
            return overall[column];
        }
        // Computed outside the cell, since a thread that waits here may be asked to run it.
        let rows: Vec<u32> =
            (0..self.design.rows() as u32).filter(|&row| self.uses(row as usize)).collect();
        let (part, weights) = (
            Part { family: Family::Gaussian, ..self.part(&rows) },
            gather(&self.design.weights, &rows),
        );
        let solved = part.regression(&weights).solve();
        let is_collinear =
            |j: usize| solved.as_ref().is_ok_and(|solution| solution.values()[j].is_none());
        let overall = (0..self.model.x.names().len()).map(is_collinear).collect();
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
        let part = self.part(rows);
        let solution =
            part.regression(&weights).solve().map_err(|error| Note::Other(error.to_string()))?;
        let mut values = with_nan(solution.values());
        for collinear in solution.collinear().iter().filter(|collinear| !collinear.with.is_empty())
        {
            if !self.is_collinear_overall(collinear.column) {
                collinear.with.iter().for_each(|&column| values[column] = f64::NAN);
            }
        }
        let (coefficients, bread, residuals) = (
            solution.values().to_vec(),
            solution.unscaled_covariance(),
            solution.residuals().to_vec(),
        );
        Ok(Box::new(GlmFit { part, values, coefficients, bread, residuals }))
    }

    fn df(&self, domain_df: f64, fit: &dyn Fit) -> f64 {
        let estimated = fit.values().iter().filter(|value| !value.is_nan()).count();
        domain_df + 1.0 - estimated.max(1) as f64
    }
}

struct GlmFit<'a> {
    part: Part<'a>,
    values: Vec<f64>,
    /// All that were fitted, those that `values` withholds included.
    coefficients: Vec<Option<f64>>,
    bread: Matrix,
    residuals: Vec<f64>,
}

impl Fit for GlmFit<'_> {
    fn values(&self) -> &[f64] {
        &self.values
    }

    /// (XᵀWX)⁻¹·x·(y − μ).
    fn influence(&self, term: usize, out: &mut [f64]) {
        let row = Equation::new(
            Family::Gaussian,
            self.bread.row(term).iter().copied().map(Some).collect(),
        );
        match row.linear_predictor(&self.part.x) {
            Ok(products) => out
                .iter_mut()
                .zip(products)
                .zip(&self.residuals)
                .for_each(|((out, a), b)| *out = a * b),
            Err(_) => out.fill(f64::NAN),
        }
    }

    fn refit(&self, weights: &[f64]) -> Option<Vec<f64>> {
        Some(with_nan(&self.part.regression(weights).solve_near(&self.coefficients).ok()?))
    }
}

fn with_nan(values: &[Option<f64>]) -> Vec<f64> {
    values.iter().map(|value| value.unwrap_or(f64::NAN)).collect()
}
