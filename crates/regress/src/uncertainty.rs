//! What a model must keep, apart from its data, in order to say how sure a prediction is.

use stat_math::adjusted::limits;
use stat_math::inference::critical_value;
use stat_math::parallel::Job;
use stat_math::vector::{dot, sum};
use stat_types::{Adjustment, Estimate, Interval, Level, Progress, check_length};

use crate::adjustment::working_weights;
use crate::columns::Source;
use crate::kernels::BLOCK;
use crate::scatter::Scatter;
use crate::{Coefficients, Equation, Error, Family, Fit, Matrix, Predictors};

/// A variance under this share of the terms that cancel in it is their rounding.
const CANCELLED: f64 = 1e-13;

/// The covariance of an [`Equation`]'s coefficients, and how the response scatters around it.
///
/// An adjusted interval rests on the rows of the fit, which are gone. So a prediction is split into
/// a baseline, where numbers are at their means and factors at their reference, and each
/// coefficient's step from there. It takes their adjustments in proportion to their variances.
///
/// ```
/// use regress::{Covariance, Level, Predictors, Progress, Regression};
///
/// let x = Predictors::new(4).numbers("dose", vec![1.0, 2.0, 3.0, 4.0]);
/// let y = [2.0, 4.0, 5.0, 9.0];
/// let fit = Regression::new(&x, &y).covariance(Covariance::Classical).fit()?;
/// let (equation, uncertainty) = (fit.solution().equation(), fit.uncertainty()?);
/// let new = Predictors::new(1).numbers("dose", vec![2.5]);
/// let means = uncertainty.predict(equation, &new, None, Level::default(), Progress::NONE)?;
/// assert!((means[0].std_error().unwrap() - (0.9_f64 / 4.0).sqrt()).abs() < 1e-12);
/// # Ok::<(), regress::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Uncertainty {
    /// With zeros for a coefficient that has no standard error.
    covariance: Matrix,
    /// 1 for such a coefficient, and 0 for the others.
    unknown: Vec<f64>,
    df: f64,
    /// Where each column of numbers is at the baseline.
    centres: Vec<f64>,
    /// For each column, its conventional variance and its adjustment. The intercept has those of
    /// the baseline. Empty if intervals are not adjusted.
    parts: Vec<(f64, Adjustment)>,
    scatter: Option<Scatter>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Uncertainty {
        covariance: Matrix,
        unknown: Vec<f64>,
        df: f64,
        centres: Vec<f64>,
        parts: Vec<(f64, Adjustment)>,
        scatter: Option<Scatter>,
    },
    |own| {
        let size = own.unknown.len();
        [own.covariance.rows(), own.covariance.columns(), own.centres.len()] == [size; 3]
            && [0, size].contains(&own.parts.len())
            && own.df >= 1.0
    }
);

impl Fit<'_> {
    /// What its predictions' intervals need. With absorbed effects, whose own errors are not
    /// estimated, these are of the predictors' part alone.
    ///
    /// # Errors
    /// None in practice: the columns have been checked by the fit.
    pub fn uncertainty(&self) -> Result<Uncertainty, Error> {
        let mut own = Uncertainty::of(self.coefficients());
        own.scatter = Scatter::of(self);
        let problem = self.solution().problem;
        if own.parts.is_empty() || !problem.x.has_intercept() {
            return Ok(own);
        }
        let weights = working_weights(self.solution());
        let total = sum(&weights);
        for dense in problem.x.columns().dense {
            if let (Some(index), Source::Numbers { values, .. }) = (dense.index, dense.source) {
                own.centres[index] = dot(&weights, &values) / total;
            }
        }
        let add = |x: Predictors<'static>, &centre: &f64| x.numbers("", vec![centre]);
        let baseline = own.centres[1..].iter().fold(Predictors::new(1), add);
        let variance = baseline.columns().quadratic_forms(&own.covariance, Progress::NONE)?;
        if let [adjustment] = self.adjustments_at(&baseline, &variance)?[..] {
            own.parts[0] = (variance[0], adjustment);
        }
        Ok(own)
    }
}

impl Uncertainty {
    /// That of coefficients from any source, such as a survey design. It gives no ranges.
    pub fn of(coefficients: &Coefficients) -> Self {
        let estimates = coefficients.estimates();
        let size = estimates.len();
        let lacks_error = |own: &Option<Estimate>| own.is_some_and(|own| own.std_error().is_none());
        let df = coefficients.df().unwrap_or(f64::INFINITY).max(1.0);
        let part = |own: &Option<Estimate>| {
            let std_error = own.and_then(|own| own.std_error()).unwrap_or(0.0);
            let adjustment = own.and_then(|own| own.adjustment());
            (std_error * std_error, adjustment.unwrap_or(Adjustment::new(std_error, df)))
        };
        let is_adjusted = estimates.iter().flatten().any(|own| own.adjustment().is_some());
        Self {
            covariance: Matrix::from_fn(size, size, |i, j| {
                coefficients.covariance(i, j).unwrap_or(0.0)
            }),
            unknown: estimates.iter().map(|own| f64::from(lacks_error(own))).collect(),
            df,
            centres: vec![0.0; size],
            parts: if is_adjusted { estimates.iter().map(part).collect() } else { Vec::new() },
            scatter: None,
        }
    }

    /// The mean response at each row of `x`, with its standard error and interval. The interval is
    /// built on the scale of the link. A row has neither if it needs a coefficient that has none.
    ///
    /// # Errors
    /// Those of [`Equation::predict_with_offset`], or cancellation.
    pub fn predict(
        &self,
        equation: &Equation,
        x: &Predictors,
        offset: Option<&[f64]>,
        level: Level,
        progress: &Progress,
    ) -> Result<Vec<Estimate>, Error> {
        check_length("columns of predictors", self.unknown.len(), x.names().len())?;
        let (family, linear) = (equation.family(), equation.linear_with(x, offset)?);
        let columns = x.columns();
        let variances = columns.quadratic_forms(&self.covariance, progress)?;
        let errors: Vec<f64> = (0..columns.count).map(|j| self.covariance[(j, j)].sqrt()).collect();
        let (bounds, unknown) =
            (columns.absolute_times(&errors), columns.absolute_times(&self.unknown));
        let critical = Critical::new(level, self.df, !self.parts.is_empty());
        let baseline = self.parts.first().copied().filter(|_| x.has_intercept());
        let estimate = |row: usize| {
            let (mean, variance) = (Estimate::new(family.mean(linear[row])), variances[row]);
            let is_known = variance >= CANCELLED * bounds[row] * bounds[row] && unknown[row] == 0.0;
            if !(is_known && variance.is_finite()) {
                return mean;
            }
            let mut blend = Blend::default();
            if !self.parts.is_empty() {
                columns.for_each_in_row(row, |j, x| blend.add(x - self.centres[j], self.parts[j]));
            }
            let [below, above] = critical.margins(blend.relative(baseline));
            let limit = |margin: f64| family.mean(linear[row] + margin * variance.sqrt());
            mean.with_std_error(variance.sqrt() * family.slope(linear[row]))
                .with_interval(Interval::new(limit(-below), limit(above)))
        };
        let mut means = vec![Estimate::new(0.0); x.rows()];
        Job::new(progress, 16 * x.rows()).fill(
            &mut means,
            BLOCK,
            || (),
            |(), block, out| {
                out.iter_mut().zip(block * BLOCK..).for_each(|(out, row)| *out = estimate(row));
            },
        )?;
        Ok(means)
    }

    /// Where a new observation is likely to fall, at each of the `means` that
    /// [`predict`](Self::predict) gave. `None` for a yes-or-no response, or if the fit left no
    /// residuals to learn from.
    pub fn ranges(
        &self,
        family: Family,
        means: &[Estimate],
        level: Level,
    ) -> Option<Vec<Option<Interval>>> {
        Some(self.scatter.as_ref()?.ranges(family, means, self.df, level))
    }
}

/// Sums over the parts of a prediction, each weighted by its variance.
#[derive(Default)]
struct Blend {
    variance: f64,
    adjusted: f64,
    per_df: f64,
    cubes: f64,
}

impl Blend {
    fn add(&mut self, step: f64, (variance, adjustment): (f64, Adjustment)) {
        let own = step * step * variance;
        if own > 0.0 {
            self.variance += own;
            self.adjusted += (step * adjustment.std_error).powi(2);
            self.per_df += own / adjustment.df.max(1.0);
            self.cubes += own * own.sqrt() * step.signum() * adjustment.skewness;
        }
    }

    /// The adjustment of a standard error of 1.
    fn relative(&self, baseline: Option<(f64, Adjustment)>) -> Option<Adjustment> {
        // The baseline b and the steps s share their errors, so (b + s)³ also has a term 3bs². With
        // errors that are skewed alike in all rows, it follows from the baseline's skewness.
        let shared = baseline.map_or(0.0, |(own, adjustment)| {
            3.0 * adjustment.skewness * own.sqrt() * (self.variance - own)
        });
        let adjustment = Adjustment {
            std_error: (self.adjusted / self.variance).sqrt(),
            df: self.variance / self.per_df,
            skewness: ((self.cubes + shared) / self.variance / self.variance.sqrt())
                .clamp(-1.0, 1.0),
        };
        (adjustment.std_error.is_finite() && adjustment.skewness.is_finite()).then_some(adjustment)
    }
}

/// Student's critical values, which take too long to find afresh for each row.
struct Critical {
    level: Level,
    df: f64,
    plain: f64,
    /// Their logs at equal steps of 1/df from 0 to 1, between which they are nearly straight.
    logs: Vec<f64>,
}

impl Critical {
    const STEPS: usize = 200;

    fn new(level: Level, df: f64, is_adjusted: bool) -> Self {
        let log = |step: usize| critical_value(level, Self::STEPS as f64 / step as f64).ln();
        let logs = if is_adjusted { (0..=Self::STEPS).map(log).collect() } else { Vec::new() };
        Self { level, df, plain: critical_value(level, df), logs }
    }

    /// The standard errors from an estimate down to its lower limit, and up to its upper one.
    fn margins(&self, adjustment: Option<Adjustment>) -> [f64; 2] {
        let Some(Adjustment { std_error, df, skewness }) = adjustment else {
            return [self.plain; 2];
        };
        let at = Self::STEPS as f64 / df.min(self.df).max(1.0);
        let step = (at as usize).min(Self::STEPS - 1);
        let (low, high) = (self.logs[step], self.logs[step + 1]);
        let beyond_normal = (low + (at - step as f64) * (high - low)).exp() - self.logs[0].exp();
        let normal =
            limits(0.0, Adjustment { std_error: 1.0, df: f64::INFINITY, skewness }, self.level);
        [-normal.lower(), normal.upper()].map(|margin| std_error * (margin + beyond_normal))
    }
}
