//! What a statistic of one's own is made of.

use stat_math::arithmetic::Arithmetic;
use stat_types::{check_length, first_invalid};

use crate::{Error, Method, Statistic};

/// One value from many rows. [`Arithmetic`] over aggregates is a statistic of one's own, which
/// keeps the fast paths of the built-in ones.
///
/// NaN is a missing value, and each aggregate leaves out its own.
///
/// ```
/// use resample::{Aggregate, Arithmetic, Bootstrap, Method, Statistic};
///
/// let x = [3.0, 5.0, 7.0, 18.0, 43.0, 85.0, 91.0, 98.0, 100.0, 130.0, 230.0, 487.0];
/// let of = |statistic| Arithmetic::of(Aggregate::new(statistic, &[&x]));
/// let variation = of(Statistic::StdDev) / of(Statistic::Mean);
/// let boot = Bootstrap::new(999).seed(1).run_function(&variation)?;
/// assert!((boot.value() - 1.260_436).abs() < 1e-4);
/// assert_eq!(boot.methods(), [Method::T]);
/// # Ok::<(), resample::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Aggregate<'a> {
    pub(crate) measure: Measure,
    pub(crate) columns: Vec<&'a [f64]>,
    pub(crate) weights: Option<&'a [f64]>,
    filter: Option<&'a [bool]>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Measure {
    Named(Statistic),
    Total,
    Covariance,
    Gini,
}

impl<'a> Aggregate<'a> {
    /// A built-in statistic of as many columns as it takes.
    pub fn new(statistic: Statistic, columns: &[&'a [f64]]) -> Self {
        Self::of(Measure::Named(statistic), columns)
    }

    /// The sum.
    pub fn total(y: &'a [f64]) -> Self {
        Self::of(Measure::Total, &[y])
    }

    /// The covariance, with divisor n − 1.
    pub fn covariance(x: &'a [f64], y: &'a [f64]) -> Self {
        Self::of(Measure::Covariance, &[x, y])
    }

    /// The Gini index, Σᵢ Σⱼ wᵢwⱼ |yᵢ − yⱼ| / (2 · Σw · Σwy).
    pub fn gini(y: &'a [f64]) -> Self {
        Self::of(Measure::Gini, &[y])
    }

    fn of(measure: Measure, columns: &[&'a [f64]]) -> Self {
        Self { measure, columns: columns.to_vec(), weights: None, filter: None }
    }

    /// Weights the rows, which are still drawn with equal chances. A variance is then
    /// n/(n − 1) · Σw(y − ȳ)²/Σw, and a quantile the smallest value whose cumulated weight reaches
    /// its share, both as in R's `survey`.
    pub fn weights(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// The same in only the rows that are marked. The others are resampled too, so the number of
    /// marked ones varies.
    pub fn filter(self, rows: &'a [bool]) -> Self {
        Self { filter: Some(rows), ..self }
    }

    /// Whether a row enters it.
    pub fn uses(&self, row: usize) -> bool {
        self.columns.iter().all(|column| !column[row].is_nan())
            && self.filter.is_none_or(|marks| marks[row])
            && self.weights.is_none_or(|weights| weights[row] > 0.0)
    }

    /// The fewest rows that can show its uncertainty.
    pub(crate) fn least_rows(&self) -> usize {
        match self.measure {
            Measure::Total => 0,
            Measure::Named(statistic) => statistic.least_rows(),
            _ => 2,
        }
    }

    fn check(&self, rows: usize) -> Result<(), Error> {
        if let Measure::Named(statistic) = self.measure {
            statistic.check_shape(self.columns.len())?;
            if self.weights.is_some()
                && matches!(statistic, Statistic::Trimmed(_) | Statistic::Spearman)
            {
                return Err(Error::Settings("trimmed means and spearman take no weights"));
            }
        }
        if let Some(marks) = self.filter {
            check_length("marks", rows, marks.len())?;
        }
        if let Some(weights) = self.weights {
            check_length("weights", rows, weights.len())?;
            let is_weight = |weight: f64| (0.0..f64::INFINITY).contains(&weight);
            if let Some((row, value)) = first_invalid(weights, is_weight) {
                return Err(Error::Weight { row, value });
            }
        }
        for values in &self.columns {
            check_length("values", rows, values.len())?;
        }
        for (column, values) in self.columns.iter().enumerate() {
            let first = |is_faulty: fn(f64) -> bool| {
                (0..rows).find(|&row| is_faulty(values[row]) && self.uses(row))
            };
            if let Some(row) = first(f64::is_infinite) {
                return Err(Error::NotFinite { column, row, value: values[row] });
            }
            if self.measure == Measure::Named(Statistic::GeometricMean)
                && let Some(row) = first(|value| value <= 0.0)
            {
                return Err(Error::NotPositive { row, value: values[row] });
            }
        }
        Ok(())
    }
}

impl Measure {
    /// Whether it needs the order of the values, and not only sums.
    pub fn is_ranked(self) -> bool {
        use Statistic::{Median, Quantile, Spearman, Trimmed};
        matches!(self, Self::Gini | Self::Named(Median | Quantile(_) | Trimmed(_) | Spearman))
    }

    pub fn statistic(self) -> Option<Statistic> {
        if let Self::Named(statistic) = self { Some(statistic) } else { None }
    }
}

/// Checks the aggregates of some functions, and returns their number of rows.
pub(crate) fn check(functions: &[Arithmetic<Aggregate>]) -> Result<usize, Error> {
    if functions.is_empty() || functions.iter().any(|function| function.inputs().is_empty()) {
        return Err(Error::Settings("a statistic needs at least one aggregate"));
    }
    let rows = functions[0].inputs()[0].columns.first().map_or(0, |column| column.len());
    functions.iter().flat_map(Arithmetic::inputs).try_for_each(|each| each.check(rows))?;
    Ok(rows)
}

/// The built-in statistic that a function is, if it is nothing more.
pub(crate) fn as_statistic(function: &Arithmetic<Aggregate>) -> Option<Statistic> {
    function.lone_input()?.measure.statistic()
}

/// t for a function of sums, and BCa for one that needs ranks.
pub(crate) fn default_interval(function: &Arithmetic<Aggregate>) -> Method {
    match as_statistic(function) {
        Some(statistic) => statistic.default_interval(),
        None if function.inputs().iter().any(|each| each.measure.is_ranked()) => Method::Bca,
        None => Method::T,
    }
}
