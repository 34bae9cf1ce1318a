//! How well probabilities rank the rows, and whether they mean what they say.

use stat_math::order::ascending_rows;

use crate::{Dataset, Predictions};

/// A row with weight, its probability of one class, and whether it is of that class.
#[derive(Clone, Copy)]
struct Case {
    /// Its place among the rows that were given.
    at: usize,
    probability: f64,
    weight: f64,
    is_in_class: bool,
}

/// The cases among `rows` by rising probability. `means` are theirs, as in [`Predictions`].
fn cases(data: &Dataset, rows: &[u32], means: &[f64], class: usize) -> Vec<Case> {
    let width = data.width();
    let case = |(at, (&row, means)): (usize, (&u32, &[f64]))| Case {
        at,
        probability: match *means {
            [second] if class == 0 => 1.0 - second,
            [second] => second,
            _ => means[class],
        },
        weight: data.sampling.weight(row as usize),
        is_in_class: data.response()[row as usize] == class as f64,
    };
    let all = rows.iter().zip(means.chunks_exact(width)).enumerate().map(case);
    let all: Vec<Case> =
        all.filter(|case| case.weight > 0.0 && !case.probability.is_nan()).collect();
    let order = ascending_rows(&all.iter().map(|case| case.probability).collect::<Vec<_>>());
    stat_types::gather(&all, &order)
}

/// The weight of the cases outside the class, and of those in it.
fn weights(cases: &[Case]) -> [f64; 2] {
    let mut weights = [0.0; 2];
    cases.iter().for_each(|case| weights[usize::from(case.is_in_class)] += case.weight);
    weights
}

fn ties(cases: &[Case]) -> impl DoubleEndedIterator<Item = &[Case]> {
    cases.chunk_by(|a, b| a.probability == b.probability)
}

/// The area under the ROC curve of `rows`, and the influence of each on it. With more than two
/// classes, it is the mean of each class against the rest. `None` if they are of one class.
pub(super) fn auc(data: &Dataset, rows: &[u32], means: &[f64]) -> Option<(f64, Vec<f64>)> {
    let classes = if data.width() == 1 { 1..2 } else { 0..data.width() };
    let (mut areas, mut influence) = (Vec::new(), vec![0.0; rows.len()]);
    for class in classes {
        let cases = cases(data, rows, means, class);
        let totals = weights(&cases);
        if totals.contains(&0.0) {
            continue;
        }
        // A case's placement is the share of the other side that it is ranked rightly against.
        let (mut placements, mut below, mut area) = (Vec::new(), [0.0; 2], 0.0);
        for tied in ties(&cases) {
            let own = weights(tied);
            let share_below = |side: usize| (below[side] + own[side] / 2.0) / totals[side];
            let of_side = [1.0 - share_below(1), share_below(0)];
            area += own[1] / totals[1] * of_side[1];
            placements.extend(tied.iter().map(|case| of_side[usize::from(case.is_in_class)]));
            below = [below[0] + own[0], below[1] + own[1]];
        }
        for (case, placement) in cases.iter().zip(placements) {
            influence[case.at] +=
                case.weight / totals[usize::from(case.is_in_class)] * (placement - area);
        }
        // Rounding must not turn a perfect ranking into one that has an error.
        areas.push(if area > 1.0 - 1e-13 { 1.0 } else { area });
    }
    influence.iter_mut().for_each(|own| *own /= areas.len() as f64);
    (!areas.is_empty()).then(|| (stat_math::vector::mean(&areas), influence))
}

/// Rows with similar probabilities of a class.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that is in the class.
    pub observed: f64,
}

impl Predictions {
    fn cases(&self, data: &Dataset, class: usize) -> Vec<Case> {
        let is_usable = self.check(data).is_ok() && class < data.width().max(2);
        let rows = Vec::from_iter(0..if is_usable { data.rows() as u32 } else { 0 });
        cases(data, &rows, self.means(), class)
    }

    /// The ROC curve of a class: from (0, 0) to (1, 1), the weighted shares of the other rows and of
    /// its own that lie above each threshold. Empty unless `data` has both, and a prediction a row.
    pub fn roc(&self, data: &Dataset, class: usize) -> Vec<[f64; 2]> {
        let cases = self.cases(data, class);
        let (totals, mut above) = (weights(&cases), [0.0; 2]);
        if totals.contains(&0.0) {
            return Vec::new();
        }
        let step = |tied: &[Case]| {
            let own = weights(tied);
            above = [above[0] + own[0], above[1] + own[1]];
            [above[0] / totals[0], above[1] / totals[1]]
        };
        [[0.0; 2]].into_iter().chain(ties(&cases).rev().map(step)).collect()
    }

    /// Predicted against observed shares of a class, in up to so many bins of about equal weight.
    /// Rows of the same probability stay together.
    pub fn calibration(&self, data: &Dataset, class: usize, bins: usize) -> Vec<CalibrationBin> {
        let cases = self.cases(data, class);
        let total: f64 = weights(&cases).iter().sum();
        let (mut sums, mut below) = (vec![[0.0; 3]; bins.max(1)], 0.0);
        for tied in ties(&cases) {
            let [outside, inside] = weights(tied);
            let weight = outside + inside;
            let bin = ((below + weight / 2.0) / total * bins as f64) as usize;
            let bin = &mut sums[bin.min(bins.max(1) - 1)];
            *bin = [bin[0] + weight, bin[1] + weight * tied[0].probability, bin[2] + inside];
            below += weight;
        }
        let filled = sums.into_iter().filter(|&[weight, ..]| weight > 0.0);
        filled
            .map(|[weight, predicted, observed]| CalibrationBin {
                predicted: predicted / weight,
                observed: observed / weight,
            })
            .collect()
    }
}
