//! A drawn sample, with all that its analysis needs.

use std::ops::Range;

use stat_types::{Groups, gather};

use super::stratum::Stratum;
use crate::{Design, DesignBuilder, Error, LonelyPsu};

/// One selection of a unit: a row, or a PSU with the rows taken from it.
pub(super) struct Hit {
    pub stratum: u32,
    pub unit: u32,
    pub probability: f64,
    /// The rows that the unit has.
    pub population: usize,
    pub rows: Range<usize>,
}

/// The rows drawn by a [`Sampler`](crate::Sampler), in the frame's order.
/// Every slice and [`Groups`] here has one entry for each of them.
#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    rows: Vec<u32>,
    probabilities: Vec<f64>,
    weights: Vec<f64>,
    strata: Groups,
    psus: Groups,
    populations: Vec<Vec<f64>>,
    rotation_groups: Option<Vec<u32>>,
    certain: usize,
    is_pps: bool,
    has_lonely_psu: bool,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Sample {
        rows: Vec<u32>,
        probabilities: Vec<f64>,
        weights: Vec<f64>,
        strata: Groups,
        psus: Groups,
        populations: Vec<Vec<f64>>,
        rotation_groups: Option<Vec<u32>>,
        certain: usize,
        is_pps: bool,
        has_lonely_psu: bool,
    },
    |sample| {
        let lengths = [sample.probabilities.len(), sample.weights.len(), sample.strata.len(), sample.psus.len()];
        let mut lengths = (lengths.into_iter())
            .chain(sample.populations.iter().map(Vec::len))
            .chain(sample.rotation_groups.as_ref().map(Vec::len));
        lengths.all(|length| length == sample.rows.len())
            && sample.probabilities.iter().chain(&sample.weights).all(|&value| value > 0.0)
    }
);

impl Sample {
    pub(super) fn new(
        hits: &[Hit],
        rows: &[u32],
        plans: &[Stratum],
        groups: Option<Vec<u32>>,
    ) -> Self {
        let replaces = plans.iter().any(Stratum::replaces);
        let is_certain = |hit: &Hit| hit.probability == 1.0 && !replaces;

        let mut drawn: Vec<(u32, u32)> = (0..)
            .zip(hits)
            .flat_map(|(index, hit)| rows[hit.rows.clone()].iter().map(move |&row| (row, index)))
            .collect();
        drawn.sort_unstable_by_key(|&(row, index)| u64::from(row) << 32 | u64::from(index));
        let each = || drawn.iter().map(|&(_, index)| &hits[index as usize]);

        // One row from a PSU says nothing of the variance within it, so the PSUs then count as
        // drawn with replacement, which takes that variance in.
        let subsampled = || hits.iter().filter(|hit| hit.rows.len() < hit.population);
        let has_fpc = !replaces && subsampled().all(|hit| hit.rows.len() > 1);
        let mut populations = Vec::new();
        if has_fpc {
            let population = |hit: &Hit| {
                plans[hit.stratum as usize]
                    .population()
                    .map_or(hit.probability, |units| units as f64)
            };
            populations.push(each().map(population).collect());
            if subsampled().next().is_some() {
                populations.push(each().map(|hit| hit.population as f64).collect());
            }
        }
        let share = |hit: &Hit| hit.rows.len() as f64 / hit.population as f64;
        let mut random = vec![0; plans.len()];
        for hit in hits.iter().filter(|hit| !(has_fpc && is_certain(hit))) {
            random[hit.stratum as usize] += 1;
        }
        let strata = each().map(|hit| hit.stratum).collect();
        let psus = drawn.iter().map(|&(_, index)| index).collect();
        let probabilities: Vec<f64> = each().map(|hit| hit.probability * share(hit)).collect();
        Self {
            rows: drawn.iter().map(|&(row, _)| row).collect(),
            weights: probabilities.iter().map(|probability| 1.0 / probability).collect(),
            probabilities,
            strata: Groups::from_codes(strata, plans.len()).expect("each stratum has a plan"),
            psus: Groups::from_codes(psus, hits.len()).expect("each code is the index of a hit"),
            populations,
            rotation_groups: groups
                .map(|groups| drawn.iter().map(|d| groups[d.1 as usize]).collect()),
            certain: hits.iter().filter(|hit| is_certain(hit)).count(),
            is_pps: has_fpc && plans.iter().any(|plan| plan.population().is_none()),
            has_lonely_psu: random.contains(&1),
        }
    }

    /// The rows of the frame, from 0. With replacement, a row may repeat.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// A column of the frame, at the rows drawn.
    ///
    /// # Panics
    /// If the column is shorter than the frame.
    pub fn select<T: Clone>(&self, column: &[T]) -> Vec<T> {
        gather(column, &self.rows)
    }

    /// Each row's probability of inclusion; with replacement, its expected number of draws.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    /// The design weights: one over the probabilities.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The stratum of each row.
    pub fn strata(&self) -> &Groups {
        &self.strata
    }

    /// Whether the first of the [`populations`](Self::populations) holds the units' probabilities,
    /// as [`DesignBuilder::pps`] takes them.
    pub fn is_pps(&self) -> bool {
        self.is_pps
    }

    /// The selection that brought each row. A PSU drawn twice counts as two.
    pub fn psus(&self) -> &Groups {
        &self.psus
    }

    /// The population counts of each stage, for the finite population correction. There are none
    /// with replacement or with one row taken from a PSU, and two where PSUs are subsampled.
    pub fn populations(&self) -> &[Vec<f64>] {
        &self.populations
    }

    /// Each row's rotation group, from 0, if there is a [`Rotation`](crate::Rotation).
    pub fn rotation_groups(&self) -> Option<&[u32]> {
        self.rotation_groups.as_deref()
    }

    /// The number of units, rows or PSUs, that were taken for certain.
    pub fn certain(&self) -> usize {
        self.certain
    }

    /// Whether some stratum has a single unit drawn at random, and so no variance of its own.
    pub fn has_lonely_psu(&self) -> bool {
        self.has_lonely_psu
    }

    /// The design with which to analyse the sample.
    ///
    /// A certain PSU adds only the variance of the rows taken within it. A lonely one is treated by
    /// [`LonelyPsu::Adjust`].
    ///
    /// # Errors
    /// Those of building any [`Design`].
    pub fn design(&self) -> Result<Design, Error> {
        self.design_builder().build()
    }

    /// That design before it is built, to add calibration or replicates.
    pub fn design_builder(&self) -> DesignBuilder<'_> {
        let mut builder = Design::builder(&self.weights).strata(&self.strata);
        if self.psus.count() < self.rows.len() {
            builder = builder.clusters(&self.psus);
        }
        if self.is_pps {
            builder = builder.pps();
        }
        for counts in &self.populations {
            builder = builder.fpc(counts);
        }
        builder.lonely_psu(LonelyPsu::Adjust)
    }
}
