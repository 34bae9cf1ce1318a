//! Spearman's correlation under counts.
//!
//! A row's *score* is the number of counted rows below it less the number above. That is twice its
//! mean rank less n + 1, so the scores have mean zero and the correlation of the ranks.

use stat_math::order::ascending_rows;
use stat_math::vector::{dot, sum_of};
use stat_math::vectorised;
use stat_types::{Cancelled, Progress};

use super::Need;
use super::ranked::Counted;
use crate::runner::job;

/// Exact values without each cluster cost a pass over the rows each. With more clusters than
/// this, the changes of single rows add up closely enough for a skewness.
const EXACT_CLUSTERS: usize = 200;

pub(super) struct Spearman {
    x: Levels,
    y: Levels,
}

/// The place of each row's value among the column's distinct values.
struct Levels {
    of_row: Vec<u32>,
    count: usize,
    /// The rows in ascending order.
    order: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Buffers {
    weights: Vec<f64>,
    by_level: Vec<f64>,
    scores: [Vec<f64>; 2],
    pulls: [Vec<f64>; 2],
}

impl Levels {
    fn new(values: &[f64]) -> Self {
        let order = ascending_rows(values);
        let mut of_row = vec![0; values.len()];
        let mut count = 0;
        let mut previous = f64::NAN;
        for &row in &order {
            count += usize::from(values[row as usize] != previous);
            of_row[row as usize] = count as u32 - 1;
            previous = values[row as usize];
        }
        Self { of_row, count, order }
    }

    /// Replaces each row's value by the sum of the values of lower rows less that of higher ones.
    #[inline]
    fn balance(&self, values: &mut [f64], by_level: &mut Vec<f64>) {
        let mut below = -0.5 * stat_math::vector::sum(values);
        let mut pass = |slot: &mut f64| {
            let own = *slot;
            *slot = 2.0 * below + own;
            below += own;
        };
        if self.count == values.len() {
            return self.order.iter().for_each(|&row| pass(&mut values[row as usize]));
        }
        by_level.clear();
        by_level.resize(self.count, 0.0);
        for (&level, value) in self.of_row.iter().zip(&*values) {
            by_level[level as usize] += value;
        }
        by_level.iter_mut().for_each(pass);
        for (&level, value) in self.of_row.iter().zip(values) {
            *value = by_level[level as usize];
        }
    }

    /// How many rows share each row's value, itself included.
    fn ties(&self) -> Vec<u32> {
        let mut sizes = vec![0; self.count];
        self.of_row.iter().for_each(|&level| sizes[level as usize] += 1);
        self.of_row.iter().map(|&level| sizes[level as usize]).collect()
    }
}

vectorised! {
    /// Σ w·x², Σ w·y² and Σ w·x·y, through `weighted`, which is left holding w·y.
    fn products(weights: &[f64], x: &[f64], y: &[f64], weighted: &mut [f64]) -> [f64; 3] {
        weighted.iter_mut().zip(weights.iter().zip(y)).for_each(|(out, (w, y))| *out = w * y);
        let times = |a: f64, b: f64| a * b;
        [sum_of(weights, x, |w, x| w * x * x), sum_of(weighted, y, times), sum_of(weighted, x, times)]
    }
}

fn correlation([xx, yy, xy]: [f64; 3]) -> f64 {
    if xx > 0.0 && yy > 0.0 { (xy / (xx * yy).sqrt()).clamp(-1.0, 1.0) } else { f64::NAN }
}

impl Spearman {
    pub fn new(x: &[f64], y: &[f64]) -> Self {
        Self { x: Levels::new(x), y: Levels::new(y) }
    }

    fn rows(&self) -> usize {
        self.x.of_row.len()
    }

    /// The value without each row. Taking row i away moves every other score by one, towards i.
    fn without_each_row(&self) -> Vec<f64> {
        let n = self.rows();
        let mut by_level = vec![];
        let mut balanced = |levels: &Levels, values: &[f64]| {
            let mut values = values.to_vec();
            levels.balance(&mut values, &mut by_level);
            values
        };
        let (x, y) = (balanced(&self.x, &vec![1.0; n]), balanced(&self.y, &vec![1.0; n]));
        let (x_by_x, y_by_x) = (balanced(&self.x, &x), balanced(&self.x, &y));
        let (x_by_y, y_by_y) = (balanced(&self.y, &x), balanced(&self.y, &y));
        let (xx, yy, xy) = (dot(&x, &x), dot(&y, &y), dot(&x, &y));
        let (x_ties, y_ties, concordance) = (self.x.ties(), self.y.ties(), self.concordance());
        let without = |i: usize| {
            correlation([
                xx - x[i] * x[i] + 2.0 * x_by_x[i] + (n - x_ties[i] as usize) as f64,
                yy - y[i] * y[i] + 2.0 * y_by_y[i] + (n - y_ties[i] as usize) as f64,
                xy - x[i] * y[i] + y_by_x[i] + x_by_y[i] + concordance[i] as f64,
            ])
        };
        (0..n).map(without).collect()
    }

    /// For each row, the rows that agree with it in the order of x and y, less those that disagree.
    fn concordance(&self) -> Vec<i64> {
        let rows: Vec<usize> = (0..self.rows()).collect();
        let mut tied_in_x: Vec<&[usize]> =
            rows.chunk_by(|&a, &b| self.x.of_row[a] == self.x.of_row[b]).collect();
        let mut concordance = vec![0; self.rows()];
        for sign in [1, -1] {
            let (mut seen, mut total) = (Fenwick(vec![0; self.y.count + 1]), 0);
            for &tied in &tied_in_x {
                for &row in tied {
                    let level = self.y.of_row[row] as usize;
                    concordance[row] +=
                        sign * (seen.below(level) - (total - seen.below(level + 1)));
                }
                tied.iter().for_each(|&row| seen.insert(self.y.of_row[row] as usize));
                total += tied.len() as i64;
            }
            tied_in_x.reverse();
        }
        concordance
    }
}

impl Counted for Spearman {
    type Buffers = Buffers;

    fn value(&self, counts: &[u8], buffers: &mut Buffers, influence: Option<&mut [f64]>) -> f64 {
        let Buffers { weights, by_level, scores: [x, y], pulls: [x_pull, y_pull] } = buffers;
        weights.clear();
        weights.extend(counts.iter().map(|&count| f64::from(count)));
        for (levels, scores) in [(&self.x, &mut *x), (&self.y, &mut *y)] {
            scores.clone_from(weights);
            levels.balance(scores, by_level);
        }
        x_pull.resize(counts.len(), 0.0);
        let [xx, yy, xy] = products(weights, x, y, x_pull);
        let value = correlation([xx, yy, xy]);
        if let Some(influence) = influence {
            // A row adds its own products, and shifts the scores of all the others.
            let (by_xy, by_xx, by_yy) = (1.0 / (xx * yy).sqrt(), value / xx, value / yy);
            y_pull.resize(counts.len(), 0.0);
            for row in 0..counts.len() {
                let (along_x, along_y) =
                    (by_xy * y[row] - by_xx * x[row], by_xy * x[row] - by_yy * y[row]);
                influence[row] = 0.5 * (along_x * x[row] + along_y * y[row]);
                (x_pull[row], y_pull[row]) = (weights[row] * along_x, weights[row] * along_y);
            }
            self.x.balance(x_pull, by_level);
            self.y.balance(y_pull, by_level);
            for (influence, (x, y)) in influence.iter_mut().zip(x_pull.iter().zip(&*y_pull)) {
                *influence -= x + y;
            }
        }
        value
    }

    fn without_each(
        &self,
        sets: &[&[u32]],
        need: Need,
        progress: &Progress,
    ) -> Result<Vec<f64>, Cancelled> {
        let fresh = || (vec![1; self.rows()], Buffers::default());
        let exact = |(counts, buffers): &mut (Vec<u8>, Buffers), left_out: &[u32]| {
            left_out.iter().for_each(|&row| counts[row as usize] = 0);
            let value = self.value(counts, buffers, None);
            left_out.iter().for_each(|&row| counts[row as usize] = 1);
            value
        };
        if sets.len() < self.rows() && (need == Need::Exact || sets.len() <= EXACT_CLUSTERS) {
            return job(progress, sets.len(), self.rows()).map_with(
                sets.len(),
                fresh,
                |state, set| exact(state, sets[set]),
            );
        }
        let (whole, by_row) = (exact(&mut fresh(), &[]), self.without_each_row());
        let change = |set: &[u32]| set.iter().map(|&row| by_row[row as usize] - whole).sum::<f64>();
        Ok(sets.iter().map(|set| whole + change(set)).collect())
    }
}

/// Counts of levels, with the count below any level in logarithmic time.
struct Fenwick(Vec<u32>);

impl Fenwick {
    fn insert(&mut self, level: usize) {
        let mut node = level + 1;
        while node < self.0.len() {
            self.0[node] += 1;
            node += node & node.wrapping_neg();
        }
    }

    fn below(&self, level: usize) -> i64 {
        let (mut node, mut count) = (level, 0);
        while node > 0 {
            count += i64::from(self.0[node]);
            node &= node - 1;
        }
        count
    }
}
