//! The stages of sampling, and the variance of a total that follows from them.
//!
//! A stratum of m units with totals zᵢ adds s·(Σzᵢ² − (Σzᵢ)²/m). With one *slot* for each zᵢ and
//! one for their sum, every variance is Σ coefficient · value² over the slots, and every
//! covariance the matching product. A domain fills only the slots that it touches.

mod runs;
mod tally;
mod unequal;

use std::ops::Range;
use std::sync::Arc;

use stat_types::{Groups, check_length};

pub(crate) use runs::Runs;
pub(crate) use tally::{Leverage, UnitTotals};

use crate::sparse::Sparse;
use crate::{Error, LonelyPsu};

/// Strata, units and population counts, checked.
#[derive(Debug)]
pub(crate) struct Stages {
    pub stages: Vec<Stage>,
    /// The rows in the order of their units, unless they are in that order already.
    pub order: Option<Vec<u32>>,
    /// The coefficient of each slot.
    pub coefficients: Arc<Vec<f64>>,
}

#[derive(Debug)]
pub(crate) struct Stage {
    /// The unit of each row. The units of a stratum have consecutive codes.
    pub units: Groups,
    /// Whether each row is the unit of its own number, which spares looking that up.
    is_by_row: bool,
    pub stratum_of_unit: Vec<u32>,
    /// At later stages, the units of the stage before.
    pub strata: Vec<Stratum>,
    /// What [`LonelyPsu::Average`] multiplies the variance by.
    pub inflation: f64,
    /// Each unit's probability, where they differ within a stratum.
    chances: Option<Vec<f64>>,
    first_slot: usize,
    /// The sum of the scales of the strata under [`LonelyPsu::Adjust`].
    adjusted_scale: f64,
}

#[derive(Debug, Clone)]
pub(crate) struct Stratum {
    pub units: Range<usize>,
    /// The share of its population that was sampled; with unequal probabilities, the least.
    pub fraction: f64,
    /// The product of the fractions of the earlier stages.
    pub reach: f64,
    /// What its sum of squares is multiplied by; zero if it adds no variance.
    pub scale: f64,
}

impl Stratum {
    /// Whether it is drawn at random while all above it is certain.
    pub fn is_first_left_to_chance(&self) -> bool {
        self.reach == 1.0 && self.scale > 0.0
    }

    /// The finite population correction.
    pub fn correction(&self) -> f64 {
        1.0 - self.fraction
    }

    fn is_lonely(&self) -> bool {
        self.units.len() == 1 && self.fraction < 1.0 && self.reach > 0.0
    }
}

/// How the caller described the stages.
#[derive(Debug, Clone, Default)]
pub(crate) struct Description<'a> {
    pub strata: Option<&'a Groups>,
    pub clusters: Vec<&'a Groups>,
    pub populations: Vec<&'a [f64]>,
    /// Whether the first of `populations` holds probabilities.
    pub is_pps: bool,
}

impl Description<'_> {
    /// The number of stages that bear on the variance. Below a stage that is drawn with
    /// replacement, none does.
    fn depth(&self) -> usize {
        let counted = self.populations.len();
        counted.max((counted + 1).min(self.clusters.len())).max(1)
    }

    /// Names the stratum of a row at a stage.
    fn place(&self, stage: usize, row: usize) -> String {
        let label = |groups: &Groups| groups.label(groups.codes()[row] as usize);
        let stratum = self.strata.map(|strata| format!("stratum {}", label(strata)));
        let clusters = self.clusters[..stage].iter().rev();
        let names: Vec<String> =
            clusters.map(|ids| format!("cluster {}", label(ids))).chain(stratum).collect();
        if names.is_empty() { "the sample".into() } else { names.join(" of ") }
    }
}

impl Stages {
    pub fn new(rows: usize, description: &Description, lonely: LonelyPsu) -> Result<Self, Error> {
        let Description { strata, clusters, populations, .. } = description;
        for groups in strata.iter().chain(clusters) {
            check_length("strata or cluster ids", rows, groups.len())?;
        }
        for counts in populations {
            check_length("population counts", rows, counts.len())?;
        }
        if populations.len() > clusters.len() + 1 {
            check_length("stages of population counts", clusters.len() + 1, populations.len())?;
        }

        let parted = description.certain_apart()?;
        let mut stages: Vec<Stage> = Vec::new();
        let mut coefficients = Vec::new();
        for index in 0..description.depth() {
            let above = stages.last();
            let parents = above.map(|stage| &stage.units).or(parted.as_ref()).or(*strata);
            let mut stage = Stage::nest(rows, parents, clusters.get(index).copied())?;
            if let Some(above) = above {
                for (parent, stratum) in stage.strata.iter_mut().enumerate() {
                    stratum.reach = above.probability(parent);
                }
            }
            match description.probabilities().filter(|_| index == 0) {
                Some(probabilities) => stage.set_chances(probabilities)?,
                None => stage.set_fractions(description, index)?,
            }
            stage.set_scales(description, index, lonely)?;
            stage.add_slots(&mut coefficients);
            stages.push(stage);
        }
        let finest = &stages[stages.len() - 1].units;
        let order = (!finest.codes().is_sorted()).then(|| finest.members().rows().to_vec());
        Ok(Self { stages, order, coefficients: Arc::new(coefficients) })
    }

    /// The stage of the primary sampling units.
    pub fn first(&self) -> &Stage {
        &self.stages[0]
    }

    /// The stage of the smallest units.
    pub fn last(&self) -> &Stage {
        &self.stages[self.stages.len() - 1]
    }

    /// Every row, in the order of the units.
    pub fn ordered_rows(&self) -> impl Iterator<Item = usize> {
        let order = self.order.as_deref();
        (0..self.first().units.len()).map(move |at| order.map_or(at, |order| order[at] as usize))
    }

    /// The inverse of each row's chance of selection, as the population counts imply it.
    pub fn implied_weights(&self) -> Vec<f64> {
        let last = self.last();
        last.units.codes().iter().map(|&unit| 1.0 / last.probability(unit as usize)).collect()
    }

    /// Where the units begin and end among `rows`, which are given in the order of the units.
    pub fn runs(&self, rows: &[u32]) -> Runs {
        Runs::new(&self.stages, rows)
    }

    /// The slots of a sum with these [unit totals](Runs::totals).
    pub fn slots(&self, totals: &[Sparse]) -> Sparse {
        let mut slots = Sparse::default();
        for (stage, totals) in self.stages.iter().zip(totals) {
            stage.fill_slots(totals, &mut slots);
        }
        slots
    }
}

impl Stage {
    /// Numbers the pairs of parent and id. Without ids every row is a unit.
    fn nest(rows: usize, parents: Option<&Groups>, ids: Option<&Groups>) -> Result<Self, Error> {
        let single = Groups::single(rows);
        let parents = parents.unwrap_or(&single);
        let (units, parent_of_unit): (Groups, Vec<u32>) = match ids {
            Some(ids) => {
                let (units, pairs) = parents.cross(ids)?;
                (units, pairs.iter().map(|pair| pair.0).collect())
            }
            None if parents.codes().is_sorted() => {
                (Groups::each_row(rows), parents.codes().to_vec())
            }
            None => {
                let members = parents.members();
                let mut codes = vec![0; rows];
                members.rows().iter().zip(0..).for_each(|(&row, unit)| codes[row as usize] = unit);
                let parent = |&row: &u32| parents.codes()[row as usize];
                (Groups::from_codes(codes, rows)?, members.rows().iter().map(parent).collect())
            }
        };
        let mut strata = Vec::new();
        let mut stratum_of_unit = Vec::with_capacity(parent_of_unit.len());
        for run in parent_of_unit.chunk_by(|a, b| a == b) {
            let units = stratum_of_unit.len()..stratum_of_unit.len() + run.len();
            stratum_of_unit.resize(units.end, strata.len() as u32);
            strata.push(Stratum { units, fraction: 0.0, reach: 1.0, scale: 0.0 });
        }
        Ok(Self {
            is_by_row: units.count() == rows && units.codes().is_sorted(),
            units,
            stratum_of_unit,
            strata,
            inflation: 1.0,
            chances: None,
            first_slot: 0,
            adjusted_scale: 0.0,
        })
    }

    #[inline]
    pub fn unit_of_row(&self, row: u32) -> u32 {
        if self.is_by_row { row } else { self.units.codes()[row as usize] }
    }

    /// Each stratum that some ascending `units` touch, and the places of its own among them.
    pub fn by_stratum(&self, units: &[u32]) -> impl Iterator<Item = (usize, Range<usize>)> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let (start, code) = (end, self.stratum_of_unit[*units.get(end)? as usize] as usize);
            let own = &self.strata[code].units;
            let near = &units[start..units.len().min(start + own.len())];
            end += near.partition_point(|&unit| (unit as usize) < own.end);
            Some((code, start..end))
        })
    }

    pub fn stratum_of_row(&self, row: usize) -> usize {
        self.stratum_of_unit[self.units.codes()[row] as usize] as usize
    }

    fn set_fractions(&mut self, description: &Description, stage: usize) -> Result<(), Error> {
        let Some(counts) = description.populations.get(stage) else { return Ok(()) };
        let mut known = vec![None; self.strata.len()];
        for (row, &population) in counts.iter().enumerate() {
            let index = self.stratum_of_row(row);
            let sampled = self.strata[index].units.len();
            let place = || description.place(stage, row);
            match known[index] {
                Some(first) if first == population => {}
                Some(first) => {
                    return Err(Error::PopulationVaries {
                        row,
                        place: place(),
                        stage,
                        first,
                        second: population,
                    });
                }
                None if population >= sampled as f64 => {
                    known[index] = Some(population);
                    self.strata[index].fraction = sampled as f64 / population;
                }
                None => {
                    let place = place();
                    return Err(Error::Population { row, place, stage, population, sampled });
                }
            }
        }
        Ok(())
    }

    fn set_scales(
        &mut self,
        description: &Description,
        stage: usize,
        lonely: LonelyPsu,
    ) -> Result<(), Error> {
        let alone = self.strata.iter().filter(|stratum| stratum.is_lonely()).count();
        let refused = match lonely {
            LonelyPsu::Fail => alone > 0,
            LonelyPsu::Average => alone == self.strata.len(),
            LonelyPsu::Adjust | LonelyPsu::Certainty => false,
        };
        let is_lonely = |&row: &usize| self.strata[self.stratum_of_row(row)].is_lonely();
        if refused && let Some(row) = (0..self.units.len()).find(is_lonely) {
            let place = description.place(stage, row);
            return Err(Error::LonelyPsu { place, stage, others: alone - 1 });
        }
        if lonely == LonelyPsu::Average {
            self.inflation = self.strata.len() as f64 / (self.strata.len() - alone) as f64;
        }
        for stratum in &mut self.strata {
            let units = stratum.units.len() as f64;
            let correction = stratum.reach * stratum.correction();
            if units > 1.0 {
                stratum.scale = self.inflation * correction * units / (units - 1.0);
            } else if lonely == LonelyPsu::Adjust {
                stratum.scale = correction;
                self.adjusted_scale += correction;
            }
        }
        Ok(())
    }

    /// Each stratum has a slot per unit and one for their sum. Two more centre the lonely units on
    /// the mean g of all: with S = Σs and L = Σsz, Σs(z − g)² = Σsz² − L²/S + S(g − L/S)².
    fn add_slots(&mut self, coefficients: &mut Vec<f64>) {
        self.first_slot = coefficients.len();
        for Stratum { units, scale, .. } in &self.strata {
            coefficients.extend(units.clone().map(|unit| scale * self.hajek_factor(unit)));
            coefficients.push(-scale / self.total_hajek_factor(units));
        }
        if self.adjusted_scale > 0.0 {
            coefficients.extend([-1.0 / self.adjusted_scale, self.adjusted_scale]);
        }
    }

    fn fill_slots(&self, totals: &Sparse, slots: &mut Sparse) {
        let mut grand_total = 0.0;
        let mut lonely_total = 0.0;
        for (index, run) in self.by_stratum(&totals.indices) {
            let Stratum { units, scale, .. } = &self.strata[index];
            let sum: f64 = totals.values[run.clone()].iter().sum();
            grand_total += sum;
            if *scale == 0.0 {
                continue;
            }
            let slot = |unit: usize| self.first_slot + index + unit;
            // Centring a full stratum changes no variance and saves the digits that the
            // difference of squares would lose. In one with gaps, little cancels.
            let centred = units.len() > 1 && run.len() == units.len();
            let weighted =
                |at: usize| self.hajek_factor(totals.indices[at] as usize) * totals.values[at];
            let sum = if self.chances.is_some() { run.clone().map(weighted).sum() } else { sum };
            let centre = if centred { sum / self.total_hajek_factor(units) } else { 0.0 };
            for at in run {
                slots.push(slot(totals.indices[at] as usize), totals.values[at] - centre);
            }
            if units.len() == 1 {
                lonely_total += scale * sum;
            } else if !centred {
                slots.push(slot(units.end), sum);
            }
        }
        if self.adjusted_scale > 0.0 {
            let slot = self.first_slot + self.strata.len() + self.units.count();
            let mean = grand_total / self.units.count() as f64;
            slots.push(slot, lonely_total);
            slots.push(slot + 1, mean - lonely_total / self.adjusted_scale);
        }
    }
}
