//! What a model must keep, apart from its data, in order to say how sure a prediction is.

use stat_math::adjusted::margins;
use stat_math::inference::critical_value;
use stat_math::parallel::Job;
use stat_math::vector::{add_scaled, dot, exp, sum};
use stat_types::{Adjustment, Estimate, Interval, Level, Progress, check_length};

use crate::adjustment::working_weights;
use crate::columns::Source;
use crate::kernels::BLOCK;
use crate::scatter::Scatter;
use crate::{Coefficients, Equation, Error, Family, Fit, Matrix, Predictors};

/// A variance under this share of the terms that cancel in it is their rounding.
const CANCELLED: f64 = 1e-13;
/// With more columns of numbers, each has too small a part in a prediction to need probes.
const MOST_PROBED: usize = 100;

/// The covariance of an [`Equation`]'s coefficients, and how the response scatters around it.
///
/// An adjusted interval rests on the rows of the fit, which are gone. So a prediction is split into
/// a baseline, where numbers are at their means and factors at their reference, and each
/// coefficient's step from there. It takes their adjustments in proportion to their variances. In a
/// model of counts, the largest sway baseline and slopes together, so the blend is corrected by the
/// exact adjustments on either side of the baseline.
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
    /// the baseline. Empty if intervals are not adjusted. A model of counts has two more such lists,
    /// of the predictions at each column's [probe](Self::probe) below the baseline and above it.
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
            && [0, size, 3 * size].contains(&own.parts.len())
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
        let mut probed = Vec::new();
        for dense in problem.x.columns().dense {
            if let (Some(index), Source::Numbers { values, .. }) = (dense.index, dense.source) {
                own.centres[index] = dot(&weights, &values) / total;
                probed.extend((problem.has_counts() && own.parts[index].0 > 0.0).then_some(index));
            }
        }
        let size = own.centres.len();
        // The parts of the predictions that are each a step from the baseline in one column.
        let parts_at = |own: &Uncertainty, steps: &[(usize, f64)]| {
            let column = |j: usize| {
                let value = |&(moved, step): &(usize, f64)| f64::from(moved == j) * step;
                steps.iter().map(|step| own.centres[j] + value(step)).collect::<Vec<_>>()
            };
            let x = (1..size).fold(Predictors::new(steps.len()), |x, j| x.numbers("", column(j)));
            let variances = x.columns().quadratic_forms(&own.covariance, Progress::NONE)?;
            let adjustments = self.adjustments_at(&x, &variances)?;
            Ok::<Vec<_>, Error>(variances.into_iter().zip(adjustments).collect())
        };
        if let [baseline] = parts_at(&own, &[(0, 0.0)])?[..] {
            own.parts[0] = baseline;
        }
        if (1..=MOST_PROBED).contains(&probed.len()) && own.parts[0].0 > 0.0 {
            let steps: Vec<(usize, f64)> =
                probed.iter().flat_map(|&j| [(j, -own.probe(j)), (j, own.probe(j))]).collect();
            let found = parts_at(&own, &steps)?;
            own.parts.resize(3 * size, (0.0, Adjustment::new(0.0, own.df)));
            for (&j, sides) in probed.iter().zip(found.chunks(2)) {
                (own.parts[size + j], own.parts[2 * size + j]) = (sides[0], sides[1]);
            }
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
        let corrections: Vec<_> = (0..columns.count).map(|j| self.correction(j)).collect();
        let estimate = |row: usize| {
            let (mean, variance) = (Estimate::new(family.mean(linear[row])), variances[row]);
            let is_known = variance >= CANCELLED * bounds[row] * bounds[row] && unknown[row] == 0.0;
            if !(is_known && variance.is_finite()) {
                return mean;
            }
            let mut blend = Blend::default();
            if !self.parts.is_empty() {
                columns.for_each_in_row(row, |j, x| {
                    blend.add(x - self.centres[j], self.parts[j], corrections[j].as_ref());
                });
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

    /// The step in a column that brings as much variance as the baseline has.
    fn probe(&self, column: usize) -> f64 {
        (self.parts[0].0 / self.parts[column].0).sqrt()
    }

    /// What the blend misses at the two probes of a column, if it has any.
    fn correction(&self, column: usize) -> Option<Correction> {
        let missed = |side: usize, sign: f64| {
            let (variance, exact) = *self.parts.get(side * self.centres.len() + column)?;
            let mut blend = Blend::default();
            blend.add(1.0, self.parts[0], None);
            blend.add(sign * self.probe(column), self.parts[column], None);
            let blended = blend.relative(Some(self.parts[0]))?;
            let missed = [
                (exact.std_error / variance.sqrt() / blended.std_error).ln(),
                exact.df.max(1.0).recip() - blended.df.recip(),
                exact.skewness - blended.skewness,
            ];
            missed.iter().all(|own| own.is_finite()).then_some(missed)
        };
        let (below, above) = (missed(1, -1.0)?, missed(2, 1.0)?);
        let half = |sign: f64| std::array::from_fn(|k| (above[k] + sign * below[k]) / 2.0);
        Some(Correction { odd: half(-1.0), even: half(1.0) })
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
    /// The steps' corrections: the odd times their standard errors, the even times their variances.
    correction: Correction,
}

/// Additions to the log of an adjusted standard error, to 1/df and to the skewness. In the powers
/// of a baseline b and a step s, the odd part stands for terms in bs, and the even for those in b²s².
#[derive(Default)]
struct Correction {
    odd: [f64; 3],
    even: [f64; 3],
}

impl Blend {
    fn add(
        &mut self,
        step: f64,
        (variance, adjustment): (f64, Adjustment),
        correction: Option<&Correction>,
    ) {
        let own = step * step * variance;
        if own > 0.0 {
            self.variance += own;
            self.adjusted += (step * adjustment.std_error).powi(2);
            self.per_df += own / adjustment.df.max(1.0);
            self.cubes += own * own.sqrt() * step.signum() * adjustment.skewness;
            if let Some(Correction { odd, even }) = correction {
                add_scaled(own.sqrt().copysign(step), odd, &mut self.correction.odd);
                add_scaled(own, even, &mut self.correction.even);
            }
        }
    }

    /// The adjustment of a standard error of 1.
    fn relative(&self, baseline: Option<(f64, Adjustment)>) -> Option<Adjustment> {
        // The baseline b and the steps s share their errors, so (b + s)³ also has a term 3bs². With
        // errors that are skewed alike in all rows, it follows from the baseline's skewness.
        let shared = baseline.map_or(0.0, |(own, adjustment)| {
            3.0 * adjustment.skewness * own.sqrt() * (self.variance - own)
        });
        // Times a step's standard error, this is 1 at its probe.
        let near = baseline.map_or(0.0, |(own, _)| 2.0 * own.sqrt() / self.variance);
        let Correction { odd, even } = &self.correction;
        let [log, per_df, skewness] = std::array::from_fn(|k| near * (odd[k] + near * even[k]));
        let skewness = skewness + (self.cubes + shared) / self.variance / self.variance.sqrt();
        let adjustment = Adjustment {
            std_error: (self.adjusted / self.variance).sqrt() * exp(log),
            df: (self.per_df / self.variance + per_df).max(0.0).recip(),
            skewness: skewness.clamp(-1.0, 1.0),
        };
        (adjustment.std_error.is_finite() && adjustment.skewness.is_finite()).then_some(adjustment)
    }
}

/// Student's critical values, which take too long to find afresh for each row.
struct Critical {
    df: f64,
    plain: f64,
    normal: f64,
    /// Their logs at equal steps of 1/df from 0 to 1, between which they are nearly straight.
    logs: Vec<f64>,
}

impl Critical {
    const STEPS: usize = 200;

    fn new(level: Level, df: f64, is_adjusted: bool) -> Self {
        let log = |step: usize| critical_value(level, Self::STEPS as f64 / step as f64).ln();
        let logs = if is_adjusted { (0..=Self::STEPS).map(log).collect() } else { Vec::new() };
        let [plain, normal] = [df, f64::INFINITY].map(|df| critical_value(level, df));
        Self { df, plain, normal, logs }
    }

    /// The standard errors from an estimate down to its lower limit, and up to its upper one.
    fn margins(&self, adjustment: Option<Adjustment>) -> [f64; 2] {
        let Some(Adjustment { std_error, df, skewness }) = adjustment else {
            return [self.plain; 2];
        };
        let at = Self::STEPS as f64 / df.min(self.df).max(1.0);
        let step = (at as usize).min(Self::STEPS - 1);
        let (low, high) = (self.logs[step], self.logs[step + 1]);
        let t = (low + (at - step as f64) * (high - low)).exp();
        margins(t, self.normal, skewness).map(|margin| std_error * margin)
    }
}
