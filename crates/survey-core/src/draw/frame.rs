//! The frame as units, rows or PSUs, within strata.

use std::ops::Range;

use stat_math::blocks;
use stat_types::{Groups, Members};

use super::SamplerBuilder;
use crate::plan::PlanError;

#[derive(Debug, Clone)]
pub(super) struct Frame {
    units: usize,
    /// The units of each stratum; `None` for a single one.
    strata: Option<Members>,
    clusters: Option<Clusters>,
    /// By unit; `None` if all are equal.
    sizes: Option<Vec<f64>>,
    numbers: Option<Vec<f64>>,
    pub sums_sizes: bool,
}

#[derive(Debug, Clone)]
struct Clusters {
    of_row: Groups,
    rows: Vec<u32>,
    first_row: Vec<u32>,
}

impl Frame {
    pub fn new(spec: &SamplerBuilder<'_>) -> Result<Self, PlanError> {
        if let Some(sizes) = spec.sizes {
            PlanError::check_values("size", sizes, 0.0..=1e150, "a number, 0 or more")?;
        }
        if let Some(numbers) = spec.permanent_numbers {
            PlanError::check_values(NUMBER, numbers, 0.0..=1.0, "from 0 to 1")?;
        }
        match spec.clusters {
            Some(psus) => Self::of_clusters(spec, psus),
            None => Ok(Self {
                units: spec.rows,
                strata: spec.strata.map(Groups::members),
                clusters: None,
                sizes: spec.sizes.map(<[f64]>::to_vec),
                numbers: spec.permanent_numbers.map(<[f64]>::to_vec),
                sums_sizes: false,
            }),
        }
    }

    fn of_clusters(spec: &SamplerBuilder<'_>, psus: &Groups) -> Result<Self, PlanError> {
        // A code without rows is no PSU.
        let mut clusters = Clusters::new(psus.clone());
        if clusters.rows.contains(&0) {
            clusters = Clusters::new(psus.select(&(0..spec.rows as u32).collect::<Vec<_>>()));
        }
        let psus = &clusters.of_row;
        let strata = spec.strata.map(|strata| match clusters.constant(strata.codes()) {
            Ok(codes) => Ok(Groups::from_codes(codes, strata.count()).expect("its own codes")),
            Err(row) => {
                let psu = psus.codes()[row] as usize;
                let stratum = |row: usize| strata.label(strata.codes()[row] as usize);
                let first_row = clusters.first_row[psu] as usize;
                let (first, second) = (stratum(first_row), stratum(row));
                Err(PlanError::PsuInTwoStrata {
                    row,
                    first_row,
                    psu: psus.label(psu),
                    first,
                    second,
                })
            }
        });
        let numbers = spec.permanent_numbers.map(|numbers| {
            let expected = "the same throughout a PSU";
            let fault = |row| PlanError::Value { what: NUMBER, row, value: numbers[row], expected };
            clusters.constant(numbers).map_err(fault)
        });
        let mut sums_sizes = false;
        let sizes = spec.selection.uses_sizes().then(|| match spec.sizes {
            None => clusters.rows.iter().map(|&rows| f64::from(rows)).collect(),
            Some(sizes) => clusters.constant(sizes).unwrap_or_else(|_| {
                sums_sizes = true;
                let mut sums = vec![0.0; psus.count()];
                psus.codes().iter().zip(sizes).for_each(|(&psu, size)| sums[psu as usize] += size);
                sums
            }),
        });
        Ok(Self {
            units: psus.count(),
            strata: strata.transpose()?.as_ref().map(Groups::members),
            numbers: numbers.transpose()?,
            clusters: Some(clusters),
            sizes,
            sums_sizes,
        })
    }

    pub fn stratum_count(&self) -> usize {
        self.strata.as_ref().map_or(1, Members::count)
    }

    pub fn stratum(&self, code: usize) -> Units<'_> {
        Units { frame: self, members: self.strata.as_ref().map(|strata| strata.of(code)) }
    }

    pub fn rows_in(&self, unit: u32) -> usize {
        self.clusters.as_ref().map_or(1, |clusters| clusters.rows[unit as usize] as usize)
    }

    /// The rows of the `wanted` PSUs, found in one pass; `None` where the units are rows.
    pub fn members(&self, wanted: impl Iterator<Item = u32>) -> Option<ChosenRows> {
        let clusters = self.clusters.as_ref()?;
        let (mut slots, mut rows) = (vec![u32::MAX; self.units], Vec::new());
        for psu in wanted {
            slots[psu as usize] = rows.len() as u32;
            rows.push(Vec::with_capacity(self.rows_in(psu)));
        }
        let codes = clusters.of_row.codes();
        let is_wanted = |&row: &usize| slots[codes[row] as usize] != u32::MAX;
        let find = |block: Range<usize>| vec![block.filter(is_wanted).collect::<Vec<_>>()];
        let blocks = blocks::reduce(codes.len(), BLOCK, find, |mut earlier, later| {
            earlier.extend(later);
            earlier
        });
        for row in blocks.into_iter().flatten() {
            rows[slots[codes[row] as usize] as usize].push(row as u32);
        }
        Some(ChosenRows { slots, rows })
    }
}

/// The rows that a thread scans at a time.
const BLOCK: usize = 1 << 18;

const NUMBER: &str = "permanent random number";

/// Each stretch of rows with one code. Frames are mostly sorted by PSU, so these are few.
fn runs(groups: &Groups) -> impl Iterator<Item = (usize, Range<u32>)> {
    groups.codes().chunk_by(u32::eq).scan(0, |end, run| {
        let start = std::mem::replace(end, *end + run.len() as u32);
        Some((run[0] as usize, start..*end))
    })
}

impl Clusters {
    fn new(of_row: Groups) -> Self {
        let (mut rows, mut first_row) = (vec![0; of_row.count()], vec![u32::MAX; of_row.count()]);
        for (psu, run) in runs(&of_row) {
            first_row[psu] = first_row[psu].min(run.start);
            rows[psu] += run.end - run.start;
        }
        Self { of_row, rows, first_row }
    }

    /// Each PSU's value, or the first row that differs from the rest of its PSU.
    fn constant<T: Copy + PartialEq + Sync>(&self, values: &[T]) -> Result<Vec<T>, usize> {
        let firsts: Vec<T> = self.first_row.iter().map(|&row| values[row as usize]).collect();
        let codes = self.of_row.codes();
        let find =
            |mut block: Range<usize>| block.find(|&row| values[row] != firsts[codes[row] as usize]);
        blocks::reduce(codes.len(), BLOCK, find, Option::or).map_or(Ok(firsts), Err)
    }
}

/// The rows of some PSUs.
pub(super) struct ChosenRows {
    slots: Vec<u32>,
    rows: Vec<Vec<u32>>,
}

impl ChosenRows {
    pub fn of(&self, psu: u32) -> &[u32] {
        &self.rows[self.slots[psu as usize] as usize]
    }
}

/// The units of one stratum, by their position in it.
pub(super) struct Units<'a> {
    frame: &'a Frame,
    members: Option<&'a [u32]>,
}

impl Units<'_> {
    pub fn len(&self) -> usize {
        self.members.map_or(self.frame.units, <[u32]>::len)
    }

    pub fn unit(&self, position: usize) -> u32 {
        self.members.map_or(position as u32, |members| members[position])
    }

    pub fn size(&self, position: usize) -> f64 {
        self.frame.sizes.as_ref().map_or(1.0, |sizes| sizes[self.unit(position) as usize])
    }

    pub fn sizes(&self) -> impl Iterator<Item = f64> {
        (0..self.len()).map(|position| self.size(position))
    }

    pub fn permanent_number(&self, position: usize) -> Option<f64> {
        self.frame.numbers.as_ref().map(|numbers| numbers[self.unit(position) as usize])
    }

    /// The units that have a chance.
    pub fn drawable(&self) -> usize {
        match self.frame.sizes {
            Some(_) => self.sizes().filter(|&size| size > 0.0).count(),
            None => self.len(),
        }
    }

    pub fn rows(&self) -> usize {
        (0..self.len()).map(|position| self.frame.rows_in(self.unit(position))).sum()
    }
}
