use std::fmt;

use stat_math::adjusted::with_interval;
use stat_math::distribution::f_upper;
use stat_math::inference::{critical_value, p_value, statistic};
use stat_math::linalg::Cholesky;
use stat_math::vector::dot;
use stat_types::{Adjustment, Estimate, Interval, Intervals, Level, Significant, write_table};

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

    /// The t or z statistic against a coefficient being zero. It agrees with the interval, so after
    /// an [`Adjustment`] it is not the estimate over its standard error.
    pub fn statistic(&self, column: usize) -> Option<f64> {
        statistic(self.estimates.get(column)?.as_ref()?, 0.0)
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
    /// With [`Adjustment`]s, the statistic shrinks as the coefficients' own squared statistics do
    /// in sum, and is referred to Hotelling's T² on degrees of freedom that follow from theirs. The
    /// test of one coefficient is then that of its row.
    pub fn wald_test(&self, columns: impl IntoIterator<Item = usize>) -> Option<WaldTest> {
        let known = |j: usize| Some((j, self.estimates.get(j).copied()??));
        let (columns, estimates): (Vec<usize>, Vec<Estimate>) =
            columns.into_iter().filter_map(known).unzip();
        let values: Vec<f64> = estimates.iter().map(Estimate::value).collect();
        let q = columns.len();
        let cell = |i: usize, j: usize| self.covariance(columns[i], columns[j]).unwrap_or(0.0);
        let factor = Cholesky::new(&Matrix::from_fn(q, q, cell));
        if q == 0 || factor.rank() < q {
            return None;
        }
        let ndf = q as f64;
        let (mut statistic, mut ddf) = (dot(&values, &factor.solve(&values)) / ndf, self.df);
        if let Some((shrinkage, df)) = adjusted_jointly(&estimates, self.df) {
            (statistic, ddf) = (statistic * shrinkage, Some(df));
        }
        Some(WaldTest {
            statistic,
            ndf,
            ddf,
            p_value: f_upper(statistic, ndf, ddf.unwrap_or(f64::INFINITY)),
        })
    }

    /// Gives the coefficients, in order, the intervals and tests that these adjustments describe.
    pub fn adjust(&mut self, adjustments: impl IntoIterator<Item = Option<Adjustment>>) {
        for (estimate, adjustment) in self.estimates.iter_mut().zip(adjustments) {
            if let (Some(estimate), Some(_)) = (estimate, adjustment) {
                *estimate = with_interval(*estimate, adjustment, Intervals::Adjusted, self.level);
            }
        }
    }
}

/// What the F of some adjusted estimates is multiplied by, and its denominator's degrees of freedom.
///
/// A Wishart matrix on η degrees of freedom has a total variance of q(q + 1)/η. Each variance adds
/// 2/ν on its own ν, and each covariance is taken to add 1/`df`.
fn adjusted_jointly(estimates: &[Estimate], df: Option<f64>) -> Option<(f64, f64)> {
    let q = estimates.len() as f64;
    let (mut plain, mut adjusted) = (0.0, 0.0);
    let mut noise = df.map_or(0.0, |df| q * (q - 1.0) / df);
    for estimate in estimates {
        noise += 2.0 / estimate.adjustment()?.df;
        plain += (estimate.value() / estimate.std_error()?).powi(2);
        adjusted += statistic(estimate, 0.0)?.powi(2);
    }
    let ddf = (q * (q + 1.0) / noise - q + 1.0).max(1.0);
    let shrinkage = if plain > 0.0 { adjusted / plain } else { 1.0 };
    Some((shrinkage * ddf / (ddf + q - 1.0), ddf))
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
                show(self.statistic(j), 3),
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
