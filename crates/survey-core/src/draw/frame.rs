//! The frame as units, rows or PSUs, within strata.

use stat_types::{Groups, Members};

use super::SamplerBuilder;
use super::clusters::{ChosenRows, Clusters};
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
        if clusters.spans.iter().any(|span| span.rows == 0) {
            clusters = Clusters::new(psus.select(&(0..spec.rows as u32).collect::<Vec<_>>()));
        }
        let psus = &clusters.of_row;
        let strata = spec.strata.map(|strata| match clusters.constant(strata.codes()) {
            Ok(codes) => Ok(Groups::from_codes(codes, strata.count()).expect("its own codes")),
            Err(row) => {
                let psu = psus.codes()[row] as usize;
                let stratum = |row: usize| strata.label(strata.codes()[row] as usize);
                let first_row = clusters.spans[psu].first as usize;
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
            None => clusters.spans.iter().map(|span| f64::from(span.rows)).collect(),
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
        self.clusters.as_ref().map_or(1, |clusters| clusters.spans[unit as usize].rows as usize)
    }

    /// The rows of the `wanted` PSUs; `None` where the units are rows.
    pub fn members(&self, wanted: impl Iterator<Item = u32>) -> Option<ChosenRows> {
        self.clusters.as_ref().map(|clusters| clusters.rows_of(wanted))
    }
}

const NUMBER: &str = "permanent random number";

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
