//! The stages of sampling: strata, units and population counts.

mod runs;
mod slots;
mod tally;
mod unequal;
mod weighed;

use std::ops::Range;
use std::sync::Arc;

use stat_types::{Groups, check_length};

pub(crate) use runs::Runs;
pub(crate) use slots::{Coefficients, Norm};
pub(crate) use tally::{Leverage, UnitTotals};
pub(crate) use weighed::Weighed;

use crate::{Error, LonelyPsu};

/// Strata, units and population counts, checked.
#[derive(Debug)]
pub(crate) struct Stages {
    pub stages: Vec<Stage>,
    /// The rows in the order of their units, unless they are in that order already.
    pub order: Option<Vec<u32>>,
    /// Where each smallest unit begins in that order, and where the last ends; empty if each row is
    /// the unit of its own number.
    starts: Vec<u32>,
    /// The first row of each such unit, if its rows are neighbours.
    first_rows: Vec<Option<u32>>,
    pub coefficients: Arc<Coefficients>,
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
        let mut coefficients = Coefficients::default();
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
        let (order, starts) = stages[stages.len() - 1].rows_by_unit();
        let row_at = |place: u32| order.as_ref().map_or(place, |order| order[place as usize]);
        let first_row = |span: &[u32]| {
            let (first, last) = (row_at(span[0]), row_at(span[1] - 1));
            (last - first + 1 == span[1] - span[0]).then_some(first)
        };
        let first_rows = starts.windows(2).map(first_row).collect();
        Ok(Self { stages, order, starts, first_rows, coefficients: Arc::new(coefficients) })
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

    /// The places of a smallest unit's rows, in the order of the units.
    #[inline]
    pub fn places_of(&self, unit: usize) -> Range<usize> {
        self.starts[unit] as usize..self.starts[unit + 1] as usize
    }

    /// Its rows, if they are neighbours.
    #[inline]
    pub fn rows_of(&self, unit: usize) -> Option<Range<usize>> {
        let first = self.first_rows[unit]? as usize;
        Some(first..first + self.places_of(unit).len())
    }

    /// The first smallest unit that begins at or after a place, or else their number.
    pub fn first_unit_from(&self, place: usize) -> usize {
        self.starts[..self.starts.len() - 1].partition_point(|&start| (start as usize) < place)
    }

    /// Where the units begin and end among `rows`, which are given in the order of the units.
    pub fn runs(&self, rows: &[u32]) -> Runs {
        let (Stage { units, is_by_row, .. }, rows) = (self.last(), rows.iter().copied());
        let codes = units.codes();
        match is_by_row {
            true => Runs::new(&self.stages, rows),
            false => Runs::new(&self.stages, rows.map(|row| codes[row as usize])),
        }
    }
}

impl Stage {
    /// Numbers the pairs of parent and id. Without ids every row is a unit.
    fn nest(rows: usize, parents: Option<&Groups>, ids: Option<&Groups>) -> Result<Self, Error> {
        let (units, sizes): (Groups, Vec<usize>) = match (parents, ids) {
            (None, None) => (Groups::each_row(rows), vec![rows]),
            (_, Some(ids)) => {
                let (units, pairs) = parents.unwrap_or(&Groups::single(rows)).cross(ids)?;
                (units, pairs.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).collect())
            }
            (Some(parents), None) => {
                let members = parents.members();
                let mut codes = vec![0; rows];
                members.rows().iter().zip(0..).for_each(|(&row, unit)| codes[row as usize] = unit);
                (Groups::from_codes(codes, rows)?, members.iter().map(<[_]>::len).collect())
            }
        };
        let mut strata: Vec<Stratum> = Vec::new();
        let mut stratum_of_unit = vec![0; units.count()];
        for size in sizes.into_iter().filter(|&size| size > 0) {
            let start = strata.last().map_or(0, |stratum| stratum.units.end);
            if start > 0 {
                stratum_of_unit[start..start + size].fill(strata.len() as u32);
            }
            let units = start..start + size;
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

    /// [`Stages::order`] and [`Stages::starts`]. A unit's rows are mostly neighbours, so they are
    /// sorted run by run.
    fn rows_by_unit(&self) -> (Option<Vec<u32>>, Vec<u32>) {
        if self.is_by_row {
            return (None, Vec::new());
        }
        let runs = self.units.codes().chunk_by(|a, b| a == b);
        let mut starts = vec![0; self.units.count() + 1];
        runs.clone().for_each(|run| starts[run[0] as usize + 1] += run.len() as u32);
        (1..starts.len()).for_each(|unit| starts[unit] += starts[unit - 1]);
        if self.units.codes().is_sorted() {
            return (None, starts);
        }
        let (mut order, mut next, mut first) = (vec![0; self.units.len()], starts.clone(), 0);
        for run in runs {
            let next = &mut next[run[0] as usize];
            let places = order[*next as usize..][..run.len()].iter_mut();
            places.zip(first..).for_each(|(place, row)| *place = row);
            *next += run.len() as u32;
            first += run.len() as u32;
        }
        (Some(order), starts)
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
}
