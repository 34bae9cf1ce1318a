//! Gathers one candidate's predictions, fold after fold, and measures them.

use stat_types::{Intervals, Level, Seed, check_length};

use super::ranking::auc;
use super::{FoldScore, Validation};
use crate::{Dataset, Error, Measure, Predictions};

pub(super) struct Scorer<'a> {
    data: &'a Dataset<'a>,
    per_repeat: usize,
    tallies: Vec<Tally>,
    /// How often each row has been tested.
    tests: Vec<u32>,
    /// Each row's means when it was first held out.
    first: Vec<f64>,
    /// For the AUC, the rows of the repeat under way and their means.
    repeat: (Vec<u32>, Vec<f64>),
}

/// One measure so far.
struct Tally {
    measure: Measure,
    /// Each row's losses, or its influences on the AUC, summed over the repeats.
    sums: Vec<f64>,
    /// The AUC of each repeat that has one.
    areas: Vec<f64>,
    folds: Vec<FoldScore>,
}

impl<'a> Scorer<'a> {
    pub fn new(data: &'a Dataset<'a>, measures: &[Measure], per_repeat: usize) -> Self {
        let tally = |&measure| Tally {
            measure,
            sums: vec![0.0; data.rows()],
            areas: vec![],
            folds: vec![],
        };
        Self {
            data,
            per_repeat,
            tallies: measures.iter().map(tally).collect(),
            tests: vec![0; data.rows()],
            first: vec![f64::NAN; data.rows() * data.width()],
            repeat: Default::default(),
        }
    }

    /// Adds a fold, with the means of its rows as [`Predictions`] hold them.
    pub fn add(&mut self, rows: &[u32], means: &[f64]) -> Result<(), Error> {
        let (data, width) = (self.data, self.data.width());
        check_length("predictions", rows.len() * width, means.len())?;
        let each = || rows.iter().map(|&row| row as usize).zip(means.chunks_exact(width));
        for (row, means) in each() {
            if !means.iter().all(|mean| (mean * mean).is_finite()) {
                return Err(Error::Unpredictable { row });
            }
            if self.tests[row] == 0 {
                self.first[row * width..][..width].copy_from_slice(means);
            }
            self.tests[row] += 1;
        }
        for Tally { measure, sums, areas, folds } in &mut self.tallies {
            if *measure != Measure::Auc {
                each().for_each(|(row, means)| {
                    sums[row] += measure.loss(data.response()[row], means)
                });
            }
            folds.push(FoldScore { rows: rows.len(), error: measure.of_rows(data, rows, means) });
            if *measure == Measure::Auc {
                self.repeat.0.extend(rows);
                self.repeat.1.extend(means);
                // Each repeat ranks its own rows: a row must not be ranked against itself.
                if folds.len().is_multiple_of(self.per_repeat)
                    && let (rows, means) = std::mem::take(&mut self.repeat)
                    && let Some((area, influence)) = auc(data, &rows, &means)
                {
                    areas.push(area);
                    rows.iter().zip(influence).for_each(|(&row, own)| sums[row as usize] += own);
                }
            }
        }
        Ok(())
    }

    /// The result by each measure. `training` has some rows, and a fit's predictions of them.
    pub fn finish(
        self,
        training: Option<(&[u32], &Predictions)>,
        (intervals, level): (Intervals, Level),
        seed: Seed,
    ) -> Result<Vec<Validation>, Error> {
        let Self { data, per_repeat, tallies, tests, first, .. } = self;
        let held_out = Predictions::new(first, data.classes().map(<[_]>::len));
        let finish = |Tally { measure, mut sums, areas, folds }: Tally| {
            // Repeats test the same rows again, so they are averaged and do not count as more data.
            for (sum, &tests) in sums.iter_mut().zip(&tests) {
                let is_auc = measure == Measure::Auc && tests > 0;
                *sum /= if is_auc { areas.len() as f64 } else { f64::from(tests) };
            }
            let (estimate, influence) = match (measure, &areas[..]) {
                (Measure::Auc, []) => return Err(Error::OneClassTested),
                (Measure::Auc, _) => {
                    let area = stat_math::vector::mean(&areas);
                    (super::measure::area_estimate(data, area, &sums, intervals, level), sums)
                }
                _ => {
                    let estimate = measure.mean(data, &sums, intervals, level)?;
                    (estimate, super::measure::influence_on_mean(data, estimate.value(), sums))
                }
            };
            Ok(Validation {
                measure,
                estimate,
                cases: measure.cases(data, &held_out),
                training: training.and_then(|(rows, own)| measure.of_rows(data, rows, own.means())),
                folds,
                per_repeat,
                held_out: held_out.clone(),
                influence,
                seed,
            })
        };
        tallies.into_iter().map(finish).collect()
    }
}
