use std::fmt;

use stat_math::distribution::f_upper;
use stat_math::inference::{adjusted, critical_value, p_value};
use stat_math::linalg::Cholesky;
use stat_math::vector::dot;
use stat_types::{Adjustment, Estimate, Interval, Level, Significant, write_table};

use crate::Matrix;

/// Coefficients with their covariance: the table of a regression, and tests on it.
#[derive(Debug, Clone, PartialEq)]
pub struct Coefficients {
    names: Vec<String>,
    estimates: Vec<Option<Estimate>>,
    covariance: Matrix,
    df: Option<f64>,
    level: Level,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Coefficients {
        names: Vec<String>,
        estimates: Vec<Option<Estimate>>,
        covariance: Matrix,
        df: Option<f64>,
        level: Level,
    },
    |table| {
        let sizes = [table.estimates.len(), table.covariance.rows(), table.covariance.columns()];
        sizes == [table.names.len(); 3]
    }
);

/// A joint test that some coefficients are all zero.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct WaldTest {
    /// F = bᵀV⁻¹b / q, for q coefficients b with covariance V.
    pub statistic: f64,
    /// The numerator's degrees of freedom, q.
    pub ndf: f64,
    /// The denominator's; `None` where q·F is referred to χ².
    pub ddf: Option<f64>,
    /// The probability of a larger statistic if the coefficients are zero.
    pub p_value: f64,
}

impl Coefficients {
    /// Joins coefficients to a covariance from any source, such as a survey design. Intervals use
    /// t with `df` degrees of freedom, or the normal law if that is infinite. A variance of NaN
    /// marks a coefficient whose standard error is unknown.
    ///
    /// # Panics
    /// Unless there are as many names, values, rows and columns.
    pub fn new(
        names: Vec<String>,
        values: &[Option<f64>],
        covariance: Matrix,
        df: f64,
        level: Level,
    ) -> Self {
        let size = names.len();
        assert_eq!([values.len(), covariance.rows(), covariance.columns()], [size; 3]);
        let critical = critical_value(level, df);
        let df = Some(df).filter(|df| df.is_finite());
        let estimates = (0..size).map(|j| Some(wald(values[j]?, covariance[(j, j)], critical, df)));
        Self { names, estimates: estimates.collect(), covariance, df, level }
    }

    /// The name of each coefficient.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each coefficient's estimate; `None` for a collinear column.
    pub fn estimates(&self) -> &[Option<Estimate>] {
        &self.estimates
    }

    /// The estimate of the coefficient with this name.
    pub fn get(&self, name: &str) -> Option<Estimate> {
        self.estimates[self.names.iter().position(|own| own == name)?]
    }

    /// The two-sided p-value against a coefficient being zero. It agrees with the interval.
    pub fn p_value(&self, column: usize) -> Option<f64> {
        p_value(self.estimates.get(column)?.as_ref()?, 0.0)
    }

    /// The covariance of two coefficients, if both have a standard error.
    pub fn covariance(&self, a: usize, b: usize) -> Option<f64> {
        let known = |j: usize| self.estimates.get(j).copied()??.std_error();
        known(a).and(known(b)).map(|_| self.covariance[(a, b)])
    }

    /// The covariances of all coefficients; R's `vcov`. The row and column of a collinear one are
    /// zero, and the variance of one without a standard error is NaN.
    pub fn covariance_matrix(&self) -> &Matrix {
        &self.covariance
    }

    /// The degrees of freedom of the standard errors; `None` where the normal law applies.
    pub fn df(&self) -> Option<f64> {
        self.df
    }

    /// The confidence level of the intervals.
    pub fn level(&self) -> Level {
        self.level
    }

    /// Tests that the coefficients at `columns` are all zero, passing over collinear ones. `None`
    /// if none is left, or if their covariance is unknown or singular, as it is with fewer
    /// clusters than coefficients.
    ///
    /// Where some have an [`Adjustment`], their covariance is scaled to its standard errors, and
    /// the denominator takes the harmonic mean of their degrees of freedom.
    pub fn wald_test(&self, columns: impl IntoIterator<Item = usize>) -> Option<WaldTest> {
        let mut dfs = Vec::new();
        // Shrinking a coefficient is the same as scaling its standard error up.
        let value = |j: usize| {
            let estimate = self.estimates.get(j).copied()??;
            let adjustment = estimate.adjustment();
            dfs.push(adjustment.map(|adjustment| adjustment.df));
            let shrinkage = || Some(estimate.std_error()? / adjustment?.std_error?);
            Some((j, estimate.value() * shrinkage().unwrap_or(1.0)))
        };
        let (columns, values): (Vec<usize>, Vec<f64>) =
            columns.into_iter().filter_map(value).unzip();
        let q = columns.len();
        let cell = |i: usize, j: usize| self.covariance(columns[i], columns[j]).unwrap_or(0.0);
        let factor = Cholesky::new(&Matrix::from_fn(q, q, cell));
        if q == 0 || factor.rank() < q {
            return None;
        }
        let ndf = q as f64;
        let inverse: f64 = dfs.iter().filter_map(|df| df.or(self.df)).map(f64::recip).sum();
        let ddf = if dfs.iter().any(Option::is_some) { Some(ndf / inverse) } else { self.df };
        let statistic = dot(&values, &factor.solve(&values)) / ndf;
        Some(WaldTest {
            statistic,
            ndf,
            ddf,
            p_value: f_upper(statistic, ndf, ddf.unwrap_or(f64::INFINITY)),
        })
    }

    /// Gives the coefficients, in order, the intervals and tests that these adjustments describe.
    pub fn adjust(&mut self, adjustments: Vec<Option<Adjustment>>) {
        for (estimate, adjustment) in self.estimates.iter_mut().zip(adjustments) {
            if let (Some(estimate), Some(adjustment)) = (estimate, adjustment) {
                *estimate =
                    adjusted(*estimate, adjustment, critical_value(self.level, adjustment.df));
            }
        }
    }
}

/// `stat_math::inference::wald` with the critical value found once for many estimates.
pub(crate) fn wald(value: f64, variance: f64, critical: f64, df: Option<f64>) -> Estimate {
    let estimate = Estimate::new(value);
    if !(variance.is_finite() && critical.is_finite()) {
        return estimate;
    }
    let std_error = variance.max(0.0).sqrt();
    let estimate = estimate
        .with_std_error(std_error)
        .with_interval(Interval::around(value, critical * std_error));
    df.map_or(estimate, |df| estimate.with_df(df))
}

impl fmt::Display for Coefficients {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let interval = format!("{} interval", self.level);
        let statistic = if self.df.is_some() { "t" } else { "z" };
        let show = |value: Option<f64>, digits| {
            value.map_or("-".into(), |value| Significant(value, digits).to_string())
        };
        let rows = self.estimates.iter().enumerate().map(|(j, estimate)| {
            let (value, std_error) =
                (estimate.map(|e| e.value()), estimate.and_then(|e| e.std_error()));
            vec![
                self.names[j].clone(),
                show(value, 6),
                show(std_error, 4),
                show(value.zip(std_error).map(|(value, std_error)| value / std_error), 3),
                show(self.p_value(j), 3),
                estimate.and_then(|e| e.interval()).map_or("-".into(), |limits| limits.to_string()),
            ]
        });
        write_table(f, &["term", "estimate", "SE", statistic, "p", &interval], rows)
    }
}

impl fmt::Display for WaldTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ddf {
            Some(ddf) => write!(
                f,
                "F({}, {}) = {}",
                self.ndf,
                Significant(ddf, 6),
                Significant(self.statistic, 4)
            )?,
            None => write!(f, "χ²({}) = {}", self.ndf, Significant(self.ndf * self.statistic, 4))?,
        }
        write!(f, ", p = {}", Significant(self.p_value, 3))
    }
}
