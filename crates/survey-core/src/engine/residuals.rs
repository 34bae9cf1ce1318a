//! What calibration and the adjustment for non-response do to a linearised variance.
//!
//! Both replace the totals z of weight × influence by residuals z − X·B, where X has a column per
//! level of a margin and per class. Forming them would take time in domains × PSUs, so the
//! covariance is expanded instead: it needs only Cov(X), found once, and Cov(X, z).

use stat_math::parallel::Job;
use stat_types::{Cancelled, Groups, Progress};

use super::Scores;
use crate::sparse::{Accumulator, Sparse, SparseRows};
use crate::stages::Stages;
use crate::weighting::{Adjusted, Regression};

/// A slot that touches more columns than this would make Cov(X) dense, so its residual is formed.
const WIDE: usize = 256;

#[derive(Debug)]
pub(crate) struct Residuals {
    regression: Option<Regression>,
    classes: Option<Classes>,
    columns: usize,
    /// X, by slot.
    by_slot: SparseRows,
    /// The coefficient of each slot, but zero for a wide one.
    narrow: Vec<f64>,
    /// Cov(X) over the narrow slots.
    covariance: SparseRows,
    wide_slots: Vec<usize>,
    /// By column, X at each of the wide slots.
    wide: SparseRows,
}

/// The non-response classes, whose columns follow those of the margins.
#[derive(Debug)]
struct Classes {
    classes: Groups,
    first_column: usize,
    /// Each row's final weight, over the weight of its class before calibration.
    shares: Vec<f64>,
    /// For each column of the margins, its sum under those shares in each class.
    margins: SparseRows,
}

impl Residuals {
    pub fn new(
        stages: &Stages,
        adjusted: &Adjusted,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let regression = adjusted.regression(progress)?;
        let first_column = regression.as_ref().map_or(0, Regression::columns);
        let classes = (adjusted.weighting.classes())
            .map(|classes| Classes::new(classes, adjusted, regression.as_ref()));

        // Rows of one unit merge as they come, so a column is as long as its units are many.
        let units = stages.stages[stages.stages.len() - 1].units.codes();
        let count = first_column + classes.as_ref().map_or(0, |classes| classes.classes.count());
        let mut columns = vec![Sparse::default(); count];
        for row in stages.ordered_rows() {
            let mut add = |column: usize, term: f64| {
                let Sparse { indices, values } = &mut columns[column];
                match indices.last().zip(values.last_mut()) {
                    Some((&last, sum)) if units[last as usize] == units[row] => *sum += term,
                    _ => columns[column].push(row, term),
                }
            };
            if let Some(regression) = &regression {
                regression.row(row).for_each(|(column, x)| add(column, adjusted.weights[row] * x));
            }
            if let Some(Classes { classes, .. }) = &classes {
                let gained = adjusted.entering[row] - adjusted.base[row];
                add(first_column + classes.codes()[row] as usize, gained);
            }
        }
        let slots = |column: usize| {
            let Sparse { indices, values } = &columns[column];
            let runs = stages.runs(indices);
            stages.slots(&runs, &runs.totals(|at| values[at])).0
        };
        let job = Job::new(progress, units.len());
        let columns = job.map(count, slots)?;

        let mut narrow = stages.coefficients.to_vec();
        let entries: usize = columns.iter().map(Sparse::len).sum();
        let by_slot = match count <= WIDE && 4 * entries >= count * narrow.len() {
            true => SparseRows::full(&columns, narrow.len()),
            false => SparseRows::from_columns(columns.iter(), narrow.len()),
        };
        let wide_slots: Vec<usize> =
            (0..narrow.len()).filter(|&slot| by_slot.row(slot).len() > WIDE).collect();
        wide_slots.iter().for_each(|&slot| narrow[slot] = 0.0);
        let wide: Vec<Sparse> =
            wide_slots.iter().map(|&slot| by_slot.row(slot).collect()).collect();
        let wide = SparseRows::from_columns(wide.iter(), count);

        let of_column = |sums: &mut Accumulator, column: usize| {
            by_slot.add_rows(1.0, scaled(&columns[column], &narrow), sums);
            sums.take()
        };
        let mut covariance = SparseRows::new();
        for row in job.map_with(count, || Accumulator::new(count), of_column)? {
            covariance.push(row.iter());
        }
        Ok(Self {
            regression,
            classes,
            columns: count,
            by_slot,
            narrow,
            covariance,
            wide_slots,
            wide,
        })
    }

    /// X·B at any slot, for these slopes B.
    pub(super) fn fitted(&self, slopes: &Sparse) -> impl Fn(usize) -> f64 {
        let mut dense = vec![0.0; self.columns];
        slopes.iter().for_each(|(column, slope)| dense[column] = slope);
        move |slot| self.by_slot.dot(slot, &dense)
    }

    /// The scores of an estimate that has these `slots`, from its `influence` on `rows`.
    pub(super) fn scores(&self, mut slots: Sparse, rows: &[u32], influence: &[f64]) -> Scores {
        let mut sums = Accumulator::new(self.columns);
        let regress = |regression: &Regression| regression.slopes(rows, influence, &mut sums);
        let mut slopes = self.regression.as_ref().map(regress).unwrap_or_default();
        if let Some(Classes { classes, first_column, shares, margins }) = &self.classes {
            for (&row, influence) in rows.iter().zip(influence) {
                sums.add(classes.codes()[row as usize] as usize, shares[row as usize] * influence);
            }
            margins.add_rows(-1.0, slopes.iter(), &mut sums);
            sums.drain().for_each(|(class, mean)| slopes.push(first_column + class, mean));
        }

        self.covariance.add_rows(0.5, slopes.iter(), &mut sums);
        self.by_slot.add_rows(-1.0, scaled(&slots, &self.narrow), &mut sums);
        if !self.wide_slots.is_empty() {
            let mut fitted = Accumulator::new(self.wide_slots.len());
            self.wide.add_rows(1.0, slopes.iter(), &mut fitted);
            let fitted = fitted.drain().map(|(at, x)| (self.wide_slots[at], x)).collect();
            slots = slots.plus(-1.0, &fitted);
        }
        Scores { slots, slopes, duals: sums.take() }
    }
}

fn scaled(slots: &Sparse, coefficients: &[f64]) -> impl Iterator<Item = (usize, f64)> {
    slots.iter().map(|(slot, total)| (slot, coefficients[slot] * total))
}

impl Classes {
    fn new(classes: &Groups, adjusted: &Adjusted, regression: Option<&Regression>) -> Self {
        let first_column = regression.map_or(0, Regression::columns);
        let mut shares = vec![0.0; classes.len()];
        let mut sums = Accumulator::new(first_column);
        let mut by_class = Vec::new();
        for rows in classes.members().iter() {
            let rows = rows.iter().map(|&row| row as usize);
            let weight: f64 = rows.clone().map(|row| adjusted.entering[row]).sum();
            for row in rows.filter(|_| weight > 0.0) {
                shares[row] = adjusted.weights[row] / weight;
                let columns = regression.iter().flat_map(|regression| regression.row(row));
                columns.for_each(|(column, x)| sums.add(column, shares[row] * x));
            }
            by_class.push(sums.take());
        }
        let margins = SparseRows::from_columns(by_class.iter(), first_column);
        Self { classes: classes.clone(), first_column, shares, margins }
    }
}
