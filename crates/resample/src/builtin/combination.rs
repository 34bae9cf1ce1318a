//! Arithmetic over aggregates, as a function of a few sums and of the values of ranked aggregates.
//! Those numbers are its *readings*: first the ranked values, then the sums.

use stat_math::arithmetic::{Arithmetic, Undefined};

use super::moments::{Formula, Units, from_sums, terms};
use crate::Statistic;
use crate::aggregate::Measure;

/// The most sums of one aggregate, besides its weight and count: those of a correlation.
const MAX_TERMS: usize = 5;

pub(super) struct Combination(pub Arithmetic<Input>);

pub(super) enum Input {
    /// The position of its value among the readings.
    Ranked(usize),
    Summed(Summed),
}

/// An aggregate that follows from sums, with their positions among the readings.
pub(super) struct Summed {
    measure: Measure,
    units: [Units; 2],
    terms: Vec<usize>,
    /// `None` for a sum that is just the number of rows in the sample.
    count: Option<usize>,
    weight: Option<usize>,
}

/// The columns to sum. Aggregates of the same variable share theirs.
pub(super) struct Columns {
    pub all: Vec<Vec<f64>>,
    /// The position of the first among the readings.
    pub first: usize,
    pub rows: usize,
    /// Whether a sample's number of rows is known without summing.
    pub has_fixed_rows: bool,
}

impl Columns {
    /// The position of the column that holds `values` in `rows`, and zero elsewhere.
    fn add(&mut self, rows: &[u32], values: impl IntoIterator<Item = f64>) -> usize {
        let mut column = vec![0.0; self.rows];
        rows.iter().zip(values).for_each(|(&row, value)| column[row as usize] = value);
        let known = self.all.iter().position(|known| *known == column);
        let position = known.unwrap_or(self.all.len());
        if known.is_none() {
            self.all.push(column);
        }
        self.first + position
    }
}

impl Summed {
    /// The aggregate of the values `x` and `y`, which lie in `rows`.
    pub fn new(
        measure: Measure,
        rows: &[u32],
        [x, y]: [&[f64]; 2],
        weights: Option<&[f64]>,
        columns: &mut Columns,
    ) -> Self {
        // A total, like a ratio, is not centred, so that one of zeros is exactly zero.
        let like = match measure {
            Measure::Named(statistic) => statistic,
            Measure::Covariance => Statistic::Correlation,
            _ => Statistic::Ratio,
        };
        let units = [Units::new(x, like), Units::new(y, like)];
        let mut own = terms(like, x, y, units);
        match measure {
            Measure::Covariance => drop(own.drain(..2)),
            Measure::Total => own.truncate(1),
            _ => {}
        }
        let weigh = |(row, term): (usize, f64)| weights.map_or(term, |weights| weights[row] * term);
        let add = |term: Vec<f64>| columns.add(rows, term.into_iter().enumerate().map(weigh));
        let terms = own.into_iter().map(add).collect();
        if measure == Measure::Total {
            return Self { measure, units, terms, count: None, weight: None };
        }
        let is_known = columns.has_fixed_rows && rows.len() == columns.rows;
        let count = (!is_known).then(|| columns.add(rows, std::iter::repeat(1.0)));
        let weight = weights.map(|weights| columns.add(rows, weights.iter().copied())).or(count);
        Self { measure, units, terms, count, weight }
    }

    /// Its value, with its derivatives by its terms and by its weight.
    #[inline]
    fn evaluate(&self, readings: &[f64], rows: f64) -> (f64, [f64; MAX_TERMS], f64) {
        let mut slopes = [0.0; MAX_TERMS];
        let [x_units, y_units] = self.units;
        if self.measure == Measure::Total {
            slopes[0] = x_units.scale;
            return (readings[self.terms[0]] * x_units.scale, slopes, 0.0);
        }
        let n = self.count.map_or(rows, |at| readings[at].round());
        if n < 1.0 {
            return (f64::NAN, slopes, 0.0);
        }
        // With weights scaled to sum to n, the formulas for plain rows hold.
        let weight = self.weight.filter(|_| self.weight != self.count).map_or(n, |at| readings[at]);
        let factor = n / weight;
        let mut sums = [0.0; MAX_TERMS];
        sums.iter_mut().zip(&self.terms).for_each(|(sum, &at)| *sum = readings[at] * factor);
        let value = match self.measure {
            Measure::Named(statistic) => {
                let centre = if statistic == Statistic::Mean { x_units.centre } else { 0.0 };
                centre + from_sums(statistic, self.units, &sums, n, &mut slopes)
            }
            _ => {
                let unit = x_units.scale * y_units.scale / (n - 1.0);
                slopes[..3].copy_from_slice(&[unit, -unit * sums[2] / n, -unit * sums[1] / n]);
                unit * (sums[0] - sums[1] * sums[2] / n)
            }
        };
        // Doubling every weight changes nothing, which gives the slope by their sum.
        let by_weight = -slopes.iter().zip(&sums).map(|(a, b)| a * b).sum::<f64>() / weight;
        (value, slopes.map(|slope| slope * factor), by_weight)
    }
}

impl Input {
    /// Its value. If asked, it adds its derivatives by the readings, times `outer`, to `slopes`.
    #[inline]
    fn evaluate(&self, readings: &[f64], rows: f64, outer: f64, slopes: Option<&mut [f64]>) -> f64 {
        let summed = match self {
            Self::Summed(summed) => summed,
            &Self::Ranked(at) => {
                if let Some(slopes) = slopes {
                    slopes[at] += outer;
                }
                return readings[at];
            }
        };
        let (value, by_terms, by_weight) = summed.evaluate(readings, rows);
        if let Some(slopes) = slopes {
            for (&at, inner) in summed.terms.iter().zip(by_terms) {
                slopes[at] += outer * inner;
            }
            if let Some(at) = summed.weight {
                slopes[at] += outer * by_weight;
            }
        }
        value
    }
}

impl Combination {
    fn inputs(&self, readings: &[f64], rows: f64) -> Vec<f64> {
        self.0.inputs().iter().map(|input| input.evaluate(readings, rows, 0.0, None)).collect()
    }

    /// Why there is no value at these readings.
    pub fn obstacle(&self, readings: &[f64], rows: f64) -> &'static str {
        let inputs = self.inputs(readings, rows);
        match self.0.value(&inputs) {
            _ if inputs.iter().any(|input| !input.is_finite()) => {
                "an aggregate has no value, as with too few rows, a constant column or a total of zero"
            }
            Err(Undefined::ZeroDenominator) => "the denominator is zero",
            Err(Undefined::Logarithm) => "it takes the logarithm of a value that is not positive",
            Err(Undefined::Root) => "it takes a root of a negative value",
            _ => "the values are too large",
        }
    }
}

impl Formula for Combination {
    fn evaluate(&self, readings: &[f64], rows: Option<f64>, mut slopes: Option<&mut [f64]>) -> f64 {
        let rows = rows.unwrap_or(f64::NAN);
        if let Some(slopes) = &mut slopes {
            slopes.fill(0.0);
        }
        // In a small sample, the arithmetic would cost more than the sums.
        if let Some(input) = self.0.lone_input() {
            let value = input.evaluate(readings, rows, 1.0, slopes);
            return if value.is_finite() { value } else { f64::NAN };
        }
        let inputs = self.inputs(readings, rows);
        if let Some(slopes) = slopes {
            let gradient = self.0.gradient(&inputs).unwrap_or_default();
            for (input, outer) in self.0.inputs().iter().zip(gradient) {
                input.evaluate(readings, rows, outer, Some(slopes));
            }
        }
        self.0.value(&inputs).unwrap_or(f64::NAN)
    }
}
