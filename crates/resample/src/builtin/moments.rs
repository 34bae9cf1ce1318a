//! Statistics that are a function of a few sums.

use std::borrow::Cow;

use stat_math::order::quantile;
use stat_math::vector::{self, exp, ln};
use stat_types::{Cancelled, Progress};

use super::{Estimator, Need, Replicate, SIGNS};
use crate::Statistic;
use crate::draws::Generator;
use crate::kernels::{centred_squares, column_sums, combine};
use crate::runner::{BATCH, Runner};
use crate::scheme::{Draw, Plan, RunningSums, Sampling, block_variance};

/// The most columns there can be: a correlation's five and a count, on two sides.
const MAX_COLUMNS: usize = 12;

/// A statistic that a [`Formula`] gives from the sums of some columns.
pub(super) struct Moments<F> {
    pub formula: F,
    pub columns: Vec<Vec<f64>>,
    /// The number of rows in every resample, if the formula may rely on it.
    pub fixed_rows: Option<f64>,
}

pub(super) trait Formula: Sync {
    /// What [`evaluate`](Self::evaluate) leaves out.
    fn offset(&self) -> f64 {
        0.0
    }

    /// The value from the sums of all columns over so many rows, and if asked its derivatives by
    /// those sums. NaN where it is undefined.
    fn evaluate(&self, sums: &[f64], rows: Option<f64>, slopes: Option<&mut [f64]>) -> f64;
}

/// A built-in statistic, or its difference. The columns are its terms, side after side, and rows of
/// the other side hold zero. Where the number of rows varies, each side ends with a column of ones.
pub(super) struct Named {
    statistic: Statistic,
    /// The units of x and y on each side.
    sides: Vec<[Units; 2]>,
}

/// A change of units under which sums of squares neither cancel nor overflow.
#[derive(Clone, Copy)]
pub(super) struct Units {
    pub centre: f64,
    /// A power of two, so that scaling is exact.
    pub scale: f64,
}

impl Units {
    pub fn new(values: &[f64], statistic: Statistic) -> Self {
        // A median, since a mean would follow an outlier away from the resamples that lack it.
        let mut few: Vec<f64> =
            values.iter().copied().step_by(values.len().div_ceil(255).max(1)).collect();
        let centre = match statistic {
            Statistic::Ratio => 0.0,
            _ => quantile(&mut few, 0.5),
        };
        let reach = values.iter().fold(f64::MIN_POSITIVE, |reach, x| (x - centre).abs().max(reach));
        Self { centre, scale: f64::from_bits(reach.to_bits() & f64::INFINITY.to_bits()) }
    }

    fn apply(self, values: &[f64]) -> Vec<f64> {
        let factor = 1.0 / self.scale;
        values.iter().map(|value| (value - self.centre) * factor).collect()
    }
}

/// The terms whose sums give a statistic.
pub(super) fn terms(
    statistic: Statistic,
    x: &[f64],
    y: &[f64],
    units: [Units; 2],
) -> Vec<Vec<f64>> {
    let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).collect();
    if statistic == Statistic::GeometricMean {
        let log = |value: f64| ln(value.max(f64::MIN_POSITIVE));
        let centre = log(units[0].centre);
        return vec![x.iter().map(|&value| log(value) - centre).collect()];
    }
    let x = units[0].apply(x);
    match statistic {
        Statistic::Variance | Statistic::StdDev => vec![product(&x, &x), x],
        Statistic::Ratio => vec![x, units[1].apply(y)],
        Statistic::Correlation => {
            let y = units[1].apply(y);
            vec![product(&x, &x), product(&y, &y), product(&x, &y), x, y]
        }
        _ => vec![x],
    }
}

/// The statistic from the sums of its [`terms`] over `n` rows. Sets `slopes` to its derivatives
/// by those sums.
#[inline]
pub(super) fn from_sums(
    statistic: Statistic,
    units: [Units; 2],
    sums: &[f64],
    n: f64,
    slopes: &mut [f64],
) -> f64 {
    let [Units { centre, scale }, y_units] = units;
    match statistic {
        Statistic::GeometricMean => {
            let value = centre * exp(sums[0] / n);
            slopes[0] = value / n;
            value
        }
        Statistic::Variance | Statistic::StdDev => {
            let variance = centred_squares(sums[1], sums[0], n) / (n - 1.0);
            let (value, slope) = match statistic {
                Statistic::Variance => (variance * scale * scale, scale * scale),
                _ if variance == 0.0 => (0.0, 0.0),
                _ => (variance.sqrt() * scale, scale / (2.0 * variance.sqrt())),
            };
            slopes[0] = slope / (n - 1.0);
            slopes[1] = -2.0 * sums[1] / n * slopes[0];
            value
        }
        Statistic::Ratio => {
            slopes[0] = scale / y_units.scale / sums[1];
            slopes[1] = -slopes[0] * sums[0] / sums[1];
            slopes[0] * sums[0]
        }
        Statistic::Correlation => {
            let xx = centred_squares(sums[3], sums[0], n);
            let yy = centred_squares(sums[4], sums[1], n);
            let (x_mean, y_mean) = (sums[3] / n, sums[4] / n);
            let per_product = 1.0 / (xx * yy).sqrt();
            let r = (sums[2] - x_mean * sums[4]) * per_product;
            slopes[..3].copy_from_slice(&[-0.5 * r / xx, -0.5 * r / yy, per_product]);
            slopes[3] = -2.0 * x_mean * slopes[0] - y_mean * per_product;
            slopes[4] = -2.0 * y_mean * slopes[1] - x_mean * per_product;
            match r {
                _ if !r.is_finite() => f64::NAN,
                // Points on a line miss ±1 only by rounding.
                _ if r.abs() > 1.0 - 1e-14 => r.signum(),
                _ => r,
            }
        }
        _ => {
            slopes[0] = scale / n;
            sums[0] / n * scale
        }
    }
}

impl Moments<Named> {
    pub fn new(statistic: Statistic, x: &[f64], y: &[f64], plan: &Plan) -> Self {
        let units_of = |x: &[f64], y: &[f64]| {
            let x_units = Units::new(x, statistic);
            [x_units, if statistic.columns() == 2 { Units::new(y, statistic) } else { x_units }]
        };
        let fixed_rows = (!plan.is_clustered() && plan.sides.is_none()).then_some(x.len() as f64);
        let mut moments =
            Self { formula: Named { statistic, sides: vec![] }, columns: vec![], fixed_rows };
        let Some(sides) = &plan.sides else {
            moments.formula.sides.push(units_of(x, y));
            moments.columns = terms(statistic, x, y, moments.formula.sides[0]);
            if fixed_rows.is_none() {
                moments.columns.push(vec![1.0; x.len()]);
            }
            return moments;
        };
        for side in 0..2 {
            let own = |values: &[f64]| -> Vec<f64> {
                values.iter().zip(sides).filter(|(_, of)| **of == side).map(|(x, _)| *x).collect()
            };
            let units = units_of(&own(x), &own(y));
            moments.formula.sides.push(units);
            for mut column in terms(statistic, x, y, units).into_iter().chain([vec![1.0; x.len()]])
            {
                column
                    .iter_mut()
                    .zip(sides)
                    .filter(|(_, of)| **of != side)
                    .for_each(|(x, _)| *x = 0.0);
                moments.columns.push(column);
            }
        }
        moments
    }
}

impl Formula for Named {
    fn offset(&self) -> f64 {
        match self.statistic {
            Statistic::Mean => {
                self.sides.iter().zip(SIGNS).map(|(side, sign)| sign * side[0].centre).sum()
            }
            _ => 0.0,
        }
    }

    #[inline]
    fn evaluate(&self, sums: &[f64], rows: Option<f64>, slopes: Option<&mut [f64]>) -> f64 {
        let mut unwanted = [0.0; MAX_COLUMNS];
        let slopes = slopes.unwrap_or(&mut unwanted);
        if let Some(rows) = rows {
            return from_sums(self.statistic, self.sides[0], sums, rows, slopes);
        }
        let width = sums.len() / self.sides.len();
        let mut value = 0.0;
        for (side, &units) in self.sides.iter().enumerate() {
            let (sums, slopes) =
                (&sums[side * width..][..width], &mut slopes[side * width..][..width]);
            let rows = sums[width - 1];
            value += SIGNS[side] * from_sums(self.statistic, units, sums, rows, slopes);
            // Counting every row twice changes nothing, which gives the slope by the count.
            slopes[width - 1] =
                -slopes[..width - 1].iter().zip(sums).map(|(a, b)| a * b).sum::<f64>() / rows;
            slopes.iter_mut().for_each(|slope| *slope *= SIGNS[side]);
        }
        value
    }
}

impl<F: Formula> Moments<F> {
    #[inline]
    fn evaluate(&self, sums: &[f64], slopes: Option<&mut [f64]>) -> f64 {
        self.formula.evaluate(sums, self.fixed_rows, slopes)
    }

    fn on_sample(&self, slopes: Option<&mut [f64]>) -> f64 {
        let sums: Vec<f64> = self.columns.iter().map(|column| vector::sum(column)).collect();
        self.evaluate(&sums, slopes)
    }

    pub fn by_unit(&self, plan: &Plan) -> Cow<'_, [Vec<f64>]> {
        if !plan.is_clustered() {
            return Cow::Borrowed(&self.columns);
        }
        self.columns.iter().map(|column| plan.unit_sums(column).into_owned()).collect()
    }

    /// A resample of whole units costs one pass over the units' sums.
    fn resample_units(
        &self,
        plan: &Plan,
        runner: &Runner,
        studentise: bool,
    ) -> Result<Vec<Replicate>, Cancelled> {
        let columns = &*self.by_unit(plan);
        let width = columns.len();
        runner.run(plan.cost(), 1, || {
            let mut draws: [Draw; BATCH] = std::array::from_fn(|_| Draw::new(plan));
            let mut totals = vec![0.0; BATCH * width];
            let mut slopes: [_; BATCH] = std::array::from_fn(|_| vec![0.0; width]);
            move |generator: &mut Generator, results: &mut [Replicate]| {
                for results in results.chunks_mut(BATCH) {
                    draws.iter_mut().for_each(|draw| draw.redraw(generator));
                    let batch = draws.each_ref().map(|draw| draw.units.as_slice());
                    column_sums(batch, columns, &mut totals);
                    for ((result, slopes), sums) in
                        results.iter_mut().zip(&mut slopes).zip(totals.chunks(width))
                    {
                        result.value = self.evaluate(sums, studentise.then_some(slopes));
                    }
                    if studentise {
                        let variances = plan.unit_variances(
                            batch,
                            columns,
                            &slopes.each_ref().map(|own| &own[..]),
                        );
                        results
                            .iter_mut()
                            .zip(variances)
                            .for_each(|(result, own)| result.variance = own);
                    }
                }
            }
        })
    }

    fn resample_two_stages(
        &self,
        plan: &Plan,
        runner: &Runner,
        studentise: bool,
    ) -> Result<Vec<Replicate>, Cancelled> {
        runner.run(plan.cost(), 1, || {
            let (mut draw, mut influence) = (Draw::new(plan), vec![0.0; plan.rows]);
            let mut sums = vec![0.0; self.columns.len()];
            let mut slopes = sums.clone();
            move |generator: &mut Generator, results: &mut [Replicate]| {
                for result in results {
                    draw.redraw(generator);
                    column_sums([draw.count_rows()], &self.columns, &mut sums);
                    result.value = self.evaluate(&sums, studentise.then_some(&mut slopes));
                    if studentise {
                        combine(&self.columns, &slopes, &mut influence);
                        result.variance = draw.variance(&influence);
                    }
                }
            }
        })
    }

    /// A resample of blocks costs one step per block.
    fn resample_blocks(
        &self,
        plan: &Plan,
        runner: &Runner,
        studentise: bool,
    ) -> Result<Vec<Replicate>, Cancelled> {
        let running =
            &self.columns.iter().map(|column| RunningSums::new(column)).collect::<Vec<_>>();
        runner.run(plan.cost(), 1, || {
            let (mut draw, mut influence) = (Draw::new(plan), vec![]);
            let mut by_block = vec![vec![]; running.len()];
            let mut sums = vec![0.0; running.len()];
            let mut slopes = sums.clone();
            move |generator: &mut Generator, results: &mut [Replicate]| {
                for result in results {
                    draw.redraw(generator);
                    for ((column, running), sum) in by_block.iter_mut().zip(running).zip(&mut sums)
                    {
                        column.clear();
                        column.extend(draw.blocks.iter().map(|block| running.of(block)));
                        *sum = vector::sum(column);
                    }
                    result.value = self.evaluate(&sums, studentise.then_some(&mut slopes));
                    if studentise {
                        influence.resize(draw.blocks.len(), 0.0);
                        combine(&by_block, &slopes, &mut influence);
                        result.variance =
                            block_variance(draw.blocks.iter().zip(influence.iter().copied()));
                    }
                }
            }
        })
    }
}

impl<F: Formula> Estimator for Moments<F> {
    fn offset(&self) -> f64 {
        self.formula.offset()
    }

    fn value(&self) -> f64 {
        self.on_sample(None)
    }

    fn influence(&self) -> Vec<f64> {
        let mut slopes = vec![0.0; self.columns.len()];
        self.on_sample(Some(&mut slopes));
        let mut influence = vec![0.0; self.columns[0].len()];
        combine(&self.columns, &slopes, &mut influence);
        influence
    }

    fn without_each(&self, plan: &Plan, _: Need, _: &Progress) -> Result<Vec<f64>, Cancelled> {
        let columns = self.by_unit(plan);
        let rows = self.fixed_rows.map(|rows| rows - 1.0);
        let mut values = Vec::with_capacity(plan.units());
        leave_out(&columns, 0..plan.units(), &vec![0.0; columns.len()], &mut |sums| {
            values.push(self.formula.evaluate(sums, rows, None))
        });
        Ok(values)
    }

    fn replicates(
        &self,
        plan: &Plan,
        runner: &Runner,
        studentise: bool,
    ) -> Result<Vec<Replicate>, Cancelled> {
        match plan.sampling {
            Sampling::Independent | Sampling::Bootknife => {
                self.resample_units(plan, runner, studentise)
            }
            Sampling::TwoStage => self.resample_two_stages(plan, runner, studentise),
            Sampling::Blocks(..) => self.resample_blocks(plan, runner, studentise),
        }
    }
}

/// Visits the columns' sums without each of `units` in turn, given the sums `outside` them.
///
/// It only adds, by halves: subtracting an outlier from a total would leave its rounding error.
pub(super) fn leave_out(
    columns: &[Vec<f64>],
    units: std::ops::Range<usize>,
    outside: &[f64],
    visit: &mut impl FnMut(&[f64]),
) {
    const LEAF: usize = 64;
    if units.len() > LEAF {
        let middle = units.start + units.len() / 2;
        let halves = [units.start..middle, middle..units.end];
        for (half, other) in halves.iter().zip(halves.iter().rev()) {
            let mut outside = outside.to_vec();
            for (sum, column) in outside.iter_mut().zip(columns) {
                *sum += vector::sum(&column[other.clone()]);
            }
            leave_out(columns, half.clone(), &outside, visit);
        }
        return;
    }
    let (width, mut without) = (outside.len(), outside.repeat(units.len()));
    for (k, column) in columns.iter().enumerate() {
        let (values, mut before, mut after) = (&column[units.clone()], 0.0, 0.0);
        for (first, last) in (0..values.len()).zip((0..values.len()).rev()) {
            without[first * width + k] += before;
            without[last * width + k] += after;
            before += values[first];
            after += values[last];
        }
    }
    (0..units.len()).for_each(|unit| visit(&without[unit * width..][..width]));
}
