//! Regression under a design, and joint tests.

mod estimator;
mod jackknife;
mod margins;
mod part;
mod unit_sums;

use std::collections::HashSet;

use regress::{Coefficients, Family, Predictors, WaldTest};
use stat_types::{Level, Progress, check_length, first_invalid};

use crate::error::check_setting;
use crate::statistics::Custom;
use crate::{Design, Error, Estimates, Query};
use estimator::GlmEstimator;
use part::Patterns;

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

    /// Each design row's place in the model's columns; `None` if that is the row itself.
    fn places(&self, design_rows: usize) -> Result<Option<Vec<u32>>, Error> {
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
        let (complete, family) = (self.x.complete()?, self.family);
        let is_whole = len == design_rows
            && !complete.contains(&false)
            && first_invalid(self.y, |y| family.admits(y)).is_none()
            && first_invalid(self.offset.unwrap_or_default(), |offset| !offset.is_nan()).is_none();
        if is_whole {
            return Ok(None);
        }
        let mut places = vec![UNUSED; design_rows];
        for (place, complete) in complete.into_iter().enumerate() {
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
        Ok(Some(places))
    }
}

impl Design {
    /// The coefficients of a regression; R's `svyglm`. As there, the degrees of freedom are the
    /// domain's, less the number of coefficients past the first.
    ///
    /// A collinear column has no estimate. Nor has a coefficient whose meaning a domain would
    /// change, such as a factor's where the domain lacks the reference level. A domain that cannot
    /// be fitted, as under separation, has rows with a [`Note`](crate::Note).
    ///
    /// ```
    /// use survey_core::{Design, Glm, Groups, Predictors};
    ///
    /// let sex = Groups::of(&["f", "m", "f", "m", "f", "m"]);
    /// let income = [30.0, 42.0, 25.0, 31.0, 12.0, 15.0];
    /// let design = Design::builder(&[10.0, 10.0, 10.0, 10.0, 20.0, 20.0]).build()?;
    /// let x = Predictors::new(6).categories("sex", &sex);
    /// let fit = design.glm(Glm::new(&x, &income)).estimate()?;
    /// assert_eq!(fit.terms(), ["(Intercept)", "sex[m]"]);
    /// assert!((fit.rows()[1].value().unwrap() - 6.0).abs() < 1e-12);
    /// println!("{}", fit.wald_test(0, [1], 0.0).unwrap());
    /// # Ok::<(), survey_core::Error>(())
    /// ```
    pub fn glm<'a>(&'a self, model: Glm<'a>) -> Query<'a> {
        let patterns = || Patterns::of(&model, model.x.patterns().ok()??);
        let statistic = Custom::new(GlmEstimator::new(self, model, patterns));
        Query::new(self, Custom { is_symmetric: model.family == Family::Binomial, ..statistic })
    }
}

impl Estimates {
    /// Tests that some terms of a domain all equal `null`, as [`Coefficients::wald_test`] does;
    /// under plain intervals, R's `regTermTest`. Terms without an estimate are passed over. `None`
    /// if no term is left, or if their covariance is unknown or singular. Under a contrast, it tests
    /// them in every compared group.
    pub fn wald_test(
        &self,
        domain: usize,
        terms: impl IntoIterator<Item = usize>,
        null: f64,
    ) -> Option<WaldTest> {
        let all = self.rows();
        let first = all.partition_point(|row| row.domain() < domain);
        let end = all.partition_point(|row| row.domain() <= domain);
        let terms: HashSet<usize> = terms.into_iter().collect();
        let is_tested = |&at: &usize| terms.contains(&all[at].term()) && all[at].value().is_some();
        let rows: Vec<usize> = (first..end).filter(is_tested).collect();
        let mut df = f64::INFINITY;
        for row in rows.iter().map(|&at| &all[at]) {
            let estimate = row.estimate().filter(|estimate| estimate.interval().is_some())?;
            // An adjusted test charges for its own terms, so it starts from the domain's df.
            let own = if estimate.adjustment().is_some() { row.domain_df } else { estimate.df() };
            df = df.min(own.unwrap_or(f64::INFINITY));
        }

        let size = Some(rows.len()).filter(|&size| size > 0)?;
        let covariance =
            Self::joint_covariance(rows.iter().map(|&at| (self, at)), Progress::NONE).ok()?;
        let values: Vec<Option<f64>> =
            rows.iter().map(|&at| Some(all[at].value()? - null)).collect();
        let mut table =
            Coefficients::new(vec![String::new(); size], &values, covariance, df, Level::default());
        table.adjust(rows.iter().map(|&at| all[at].estimate()?.adjustment()));
        table.wald_test(0..size)
    }
}
