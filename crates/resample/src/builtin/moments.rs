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
use crate::scheme::{Draw, Kind, Plan, RunningSums, block_variance};

/// The most columns there can be: a correlation's five and a count, on two sides.
const MAX_COLUMNS: usize = 12;

type Sums = [f64; MAX_COLUMNS];

pub(super) struct Moments {
    statistic: Statistic,
    /// The units of x and y on each side.
    sides: Vec<[Units; 2]>,
    /// The terms to sum, side after side. Rows of the other side hold zero.
    columns: Vec<Vec<f64>>,
    /// The number of rows in every resample. Where it varies, each side ends with a column of ones.
    fixed_rows: Option<f64>,
}

/// A change of units under which sums of squares neither cancel nor overflow.
#[derive(Clone, Copy)]
struct Units {
    centre: f64,
    /// A power of two, so that scaling is exact.
    scale: f64,
}

impl Units {
    fn new(values: &[f64], statistic: Statistic) -> Self {
        // A median, since a mean would follow an outlier away from the resamples that lack it.
        let mut few: Vec<f64> =
            values.iter().copied().step_by(values.len().div_ceil(255)).collect();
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
fn terms(statistic: Statistic, x: &[f64], y: &[f64], units: [Units; 2]) -> Vec<Vec<f64>> {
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
fn from_sums(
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

impl Moments {
    pub fn new(statistic: Statistic, x: &[f64], y: &[f64], plan: &Plan) -> Self {
        let units_of = |x: &[f64], y: &[f64]| {
            let x_units = Units::new(x, statistic);
            [x_units, if statistic.columns() == 2 { Units::new(y, statistic) } else { x_units }]
        };
        let fixed_rows = (!plan.is_clustered() && plan.sides.is_none()).then_some(x.len() as f64);
        let mut moments = Self { statistic, sides: vec![], columns: vec![], fixed_rows };
        let Some(sides) = &plan.sides else {
            moments.sides.push(units_of(x, y));
            moments.columns = terms(statistic, x, y, moments.sides[0]);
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
            moments.sides.push(units);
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

    /// The value from the sums of all columns, and its derivatives by them.
    #[inline]
    fn evaluate(&self, sums: &[f64]) -> (f64, Sums) {
        let mut slopes = [0.0; MAX_COLUMNS];
        if let Some(rows) = self.fixed_rows {
            return (from_sums(self.statistic, self.sides[0], sums, rows, &mut slopes), slopes);
        }
        let width = self.columns.len() / self.sides.len();
        let mut value = 0.0;
        for (side, &units) in self.sides.iter().enumerate() {
            let (sums, slopes) =
                (&sums[side * width..][..width], &mut slopes[side * width..][..width]);
            let rows = sums[width - 1];
            value += SIGNS[side] * from_sums(self.statistic, units, sums, rows, slopes);
            // Counting every row twice changes nothing, which gives the slope by the count.
            slopes[width - 1] = -slopes.iter().zip(sums).map(|(a, b)| a * b).sum::<f64>() / rows;
            slopes.iter_mut().for_each(|slope| *slope *= SIGNS[side]);
        }
        (value, slopes)
    }

    fn on_sample(&self) -> (f64, Sums) {
        self.evaluate(&self.columns.iter().map(|column| vector::sum(column)).collect::<Vec<_>>())
    }

    fn by_unit(&self, plan: &Plan) -> Cow<'_, [Vec<f64>]> {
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
        runner.run(plan.units(), 1, || {
            let mut draws: [Draw; BATCH] = std::array::from_fn(|_| Draw::new(plan));
            let mut totals = vec![0.0; BATCH * width];
            let mut slopes = [[0.0; MAX_COLUMNS]; BATCH];
            move |generator: &mut Generator, results: &mut [Replicate]| {
                for results in results.chunks_mut(BATCH) {
                    draws.iter_mut().for_each(|draw| draw.redraw(generator));
                    let batch = draws.each_ref().map(|draw| draw.units.as_slice());
                    column_sums(batch, columns, &mut totals);
                    for ((result, slopes), sums) in
                        results.iter_mut().zip(&mut slopes).zip(totals.chunks(width))
                    {
                        (result.value, *slopes) = self.evaluate(sums);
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
        runner.run(plan.rows, 1, || {
            let (mut draw, mut influence) = (Draw::new(plan), vec![0.0; plan.rows]);
            let mut sums = vec![0.0; self.columns.len()];
            move |generator: &mut Generator, results: &mut [Replicate]| {
                for result in results {
                    draw.redraw(generator);
                    column_sums([draw.count_rows()], &self.columns, &mut sums);
                    let slopes;
                    (result.value, slopes) = self.evaluate(&sums);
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
        let blocks = plan.rows / plan.block_length().unwrap_or(1);
        runner.run(4 * blocks, 1, || {
            let (mut draw, mut influence) = (Draw::new(plan), vec![]);
            let mut by_block = vec![vec![]; running.len()];
            move |generator: &mut Generator, results: &mut [Replicate]| {
                for result in results {
                    draw.redraw(generator);
                    let mut sums = [0.0; MAX_COLUMNS];
                    for ((column, running), sum) in by_block.iter_mut().zip(running).zip(&mut sums)
                    {
                        column.clear();
                        column.extend(draw.blocks.iter().map(|block| running.of(block)));
                        *sum = vector::sum(column);
                    }
                    let slopes;
                    (result.value, slopes) = self.evaluate(&sums);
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

impl Estimator for Moments {
    fn offset(&self) -> f64 {
        match self.statistic {
            Statistic::Mean => {
                self.sides.iter().zip(SIGNS).map(|(side, sign)| sign * side[0].centre).sum()
            }
            _ => 0.0,
        }
    }

    fn value(&self) -> f64 {
        self.on_sample().0
    }

    fn influence(&self) -> Vec<f64> {
        let mut influence = vec![0.0; self.columns[0].len()];
        combine(&self.columns, &self.on_sample().1, &mut influence);
        influence
    }

    fn without_each(&self, plan: &Plan, _: Need, _: &Progress) -> Result<Vec<f64>, Cancelled> {
        let columns = self.by_unit(plan);
        let fixed_rows = self.fixed_rows.map(|rows| rows - 1.0);
        let fewer = Self {
            fixed_rows,
            columns: vec![vec![]; columns.len()],
            sides: self.sides.clone(),
            ..*self
        };
        let mut values = Vec::with_capacity(plan.units());
        leave_out(&columns, 0..plan.units(), [0.0; MAX_COLUMNS], &mut |sums| {
            values.push(fewer.evaluate(sums).0)
        });
        Ok(values)
    }

    fn replicates(
        &self,
        plan: &Plan,
        runner: &Runner,
        studentise: bool,
    ) -> Result<Vec<Replicate>, Cancelled> {
        match plan.kind {
            Kind::Independent | Kind::Bootknife => self.resample_units(plan, runner, studentise),
            Kind::TwoStage => self.resample_two_stages(plan, runner, studentise),
            Kind::Blocks(..) => self.resample_blocks(plan, runner, studentise),
        }
    }
}

/// Visits the columns' sums without each of `units` in turn, given the sums `outside` them.
///
/// It only adds, by halves: subtracting an outlier from a total would leave its rounding error.
fn leave_out(
    columns: &[Vec<f64>],
    units: std::ops::Range<usize>,
    outside: Sums,
    visit: &mut impl FnMut(&Sums),
) {
    const LEAF: usize = 64;
    if units.len() > LEAF {
        let middle = units.start + units.len() / 2;
        let halves = [units.start..middle, middle..units.end];
        for (half, other) in halves.iter().zip(halves.iter().rev()) {
            let mut outside = outside;
            for (sum, column) in outside.iter_mut().zip(columns) {
                *sum += vector::sum(&column[other.clone()]);
            }
            leave_out(columns, half.clone(), outside, visit);
        }
        return;
    }
    let mut without = [outside; LEAF];
    for (k, column) in columns.iter().enumerate() {
        let (values, mut before, mut after) = (&column[units.clone()], 0.0, 0.0);
        for (first, last) in (0..values.len()).zip((0..values.len()).rev()) {
            without[first][k] += before;
            without[last][k] += after;
            before += values[first];
            after += values[last];
        }
    }
    without[..units.len()].iter().for_each(visit);
}
