use std::ops::Range;

use rand::RngExt;
use stat_math::parallel::Job;
use stat_math::random::fast_stream;
use stat_types::{Groups, Progress, Seed, gather};

use super::{Folded, Terms};
use crate::Error;
use crate::error::check_limit;
use crate::stages::Stages;
use crate::weighting::Weighting;

/// Replicates × the rows or units that each must visit: about a minute's work.
const MAX_STEPS: usize = 50_000_000_000;

#[derive(Debug, Clone, Copy)]
pub(super) enum Scheme {
    Bootstrap { count: usize, seed: Seed },
    Jackknife,
}

/// Replicates made from the design. None is stored: each is a factor per unit, drawn on demand.
#[derive(Debug)]
pub(super) struct Made {
    scheme: Scheme,
    strata: Vec<Resampled>,
    /// The stratum and the unit that each replicate of the jackknife drops.
    dropped: Vec<(usize, usize)>,
    units: usize,
    psus: usize,
    inflation: f64,
    base: Vec<f64>,
    /// Rows that every replicate multiplies by one factor: a unit's part of a weighting cell.
    atoms: Groups,
    unit_and_cell: Vec<(u32, u32)>,
    atom_weights: Vec<f64>,
    weighting: Option<Weighting>,
}

/// A stratum whose units are resampled. One with a single unit is there to be adjusted.
#[derive(Debug)]
struct Resampled {
    units: Range<usize>,
    /// One less the sampling fraction.
    correction: f64,
}

impl Made {
    pub fn new(
        scheme: Scheme,
        stages: &Stages,
        base: Vec<f64>,
        weighting: Option<Weighting>,
    ) -> Result<Self, Error> {
        let (units, strata) = random_units(stages)?;
        let single = Groups::single(base.len());
        let cells = weighting.as_ref().map_or(&single, Weighting::cells);
        let (atoms, unit_and_cell) = units.cross(cells)?;
        let mut atom_weights = vec![0.0; atoms.count()];
        for (&atom, weight) in atoms.codes().iter().zip(&base) {
            atom_weights[atom as usize] += weight;
        }
        let dropped = (strata.iter().enumerate())
            .flat_map(|(index, stratum)| stratum.units.clone().map(move |unit| (index, unit)))
            .collect();
        let first = stages.first();
        let mut made = Self {
            scheme,
            strata,
            dropped,
            units: units.count(),
            psus: first.units.count(),
            inflation: first.inflation,
            base,
            atoms,
            unit_and_cell,
            atom_weights,
            weighting,
        };
        let count = made.count();
        if let Some(weighting) = &mut made.weighting {
            weighting.expect_replicates(count);
        }
        Ok(made)
    }

    fn count(&self) -> usize {
        match self.scheme {
            Scheme::Bootstrap { count, .. } => count,
            Scheme::Jackknife => self.dropped.len(),
        }
    }

    pub fn coefficients(&self) -> Vec<f64> {
        let jackknife = |&(stratum, _): &(usize, usize)| {
            let Resampled { units, correction } = &self.strata[stratum];
            let units = units.len() as f64;
            self.inflation * correction * (units - 1.0).max(1.0) / units
        };
        match self.scheme {
            Scheme::Bootstrap { count, .. } => vec![self.inflation / (count as f64 - 1.0); count],
            Scheme::Jackknife => self.dropped.iter().map(jackknife).collect(),
        }
    }

    /// What a replicate multiplies the weights of each unit by.
    fn unit_factors(&self, replicate: usize) -> Vec<f64> {
        let mut factors = vec![1.0; self.units];
        let Scheme::Bootstrap { seed, .. } = self.scheme else {
            let (stratum, unit) = self.dropped[replicate];
            let units = self.strata[stratum].units.clone();
            if units.len() == 1 {
                // The mean of all PSUs stands in for a lonely one.
                let share = 1.0 / self.psus as f64;
                factors.fill(1.0 + share);
                factors[unit] = share;
            } else {
                factors[units.clone()].fill(units.len() as f64 / (units.len() - 1) as f64);
                factors[unit] = 0.0;
            }
            return factors;
        };

        let mut rng = fast_stream(seed, replicate as u64);
        let mut lonely_shift = 0.0;
        for Resampled { units, correction } in &self.strata {
            let (factors, spread) = (&mut factors[units.clone()], correction.sqrt());
            let size = factors.len() as u32;
            if size == 1 {
                let shift = if rng.random() { spread } else { -spread };
                factors[0] += shift;
                lonely_shift += shift;
                continue;
            }
            factors.fill(1.0 - spread);
            let draw = spread * f64::from(size) / f64::from(size - 1);
            (1..size).for_each(|_| factors[rng.random_range(0..size) as usize] += draw);
        }
        if lonely_shift != 0.0 {
            let kept = (1.0 - lonely_shift / self.psus as f64).max(0.0);
            factors.iter_mut().for_each(|factor| *factor *= kept);
        }
        factors
    }

    /// What a replicate multiplies the base weights of each atom by, calibration included.
    fn atom_factors(&self, replicate: usize, progress: &Progress) -> Result<Vec<f64>, Error> {
        let by_unit = self.unit_factors(replicate);
        let mut factors: Vec<f64> =
            self.unit_and_cell.iter().map(|&(unit, _)| by_unit[unit as usize]).collect();
        if let Some(weighting) = &self.weighting {
            let cells = self.unit_and_cell.iter().map(|&(_, cell)| cell as usize);
            let mut weights = vec![0.0; weighting.cells().count()];
            for ((cell, factor), weight) in cells.clone().zip(&factors).zip(&self.atom_weights) {
                weights[cell] += factor * weight;
            }
            let by_cell = weighting.replicate_factors(replicate, &weights, progress)?;
            cells.zip(&mut factors).for_each(|(cell, factor)| *factor *= by_cell[cell]);
        }
        Ok(factors)
    }

    /// `visit` of each replicate's factors by atom, where a visit takes `steps`.
    fn map_factors<T: Send>(
        &self,
        steps: usize,
        progress: &Progress,
        visit: impl Fn(&[f64]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let work = self.count().saturating_mul(steps + self.atoms.count());
        check_limit("steps in replicates × rows (use a bootstrap with fewer)", work, MAX_STEPS)?;
        let visit = |replicate| Ok(visit(&self.atom_factors(replicate, progress)?));
        Job::new(progress, work).named("Replicates").try_map(self.count(), visit)
    }

    pub fn map_columns<T: Send>(
        &self,
        rows: &[u32],
        progress: &Progress,
        visit: impl Fn(&[f64]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let base = gather(&self.base, rows);
        let atoms: Vec<u32> = rows.iter().map(|&row| self.atoms.codes()[row as usize]).collect();
        self.map_factors(rows.len(), progress, |factors| {
            let weight = |(&atom, base): (&u32, &f64)| base * factors[atom as usize];
            visit(&atoms.iter().zip(&base).map(weight).collect::<Vec<f64>>())
        })
    }

    pub fn fold(&self, terms: &[Terms], progress: &Progress) -> Result<Folded, Error> {
        let cells: Vec<Vec<Part>> = (terms.iter())
            .flat_map(|terms| (0..terms.cells.count()).map(move |cell| self.parts(terms, cell)))
            .collect();
        if matches!(self.scheme, Scheme::Jackknife) && self.weighting.is_none() {
            return self.fold_jackknife(&cells, progress);
        }
        self.map_factors(cells.iter().map(Vec::len).sum(), progress, |factors| {
            let sum = |parts: &Vec<Part>| {
                parts.iter().fold([0.0; 2], |sum, &(atom, pair)| add(sum, factors[atom], pair))
            };
            cells.iter().map(sum).collect()
        })
    }

    /// The terms of a cell under the base weights, with neighbours in one atom summed.
    fn parts(&self, terms: &Terms, cell: usize) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        for (&row, &pair) in terms.cells.of(cell).iter().zip(&terms.pairs[terms.cells.span(cell)]) {
            let (atom, weight) =
                (self.atoms.codes()[row as usize] as usize, self.base[row as usize]);
            match parts.last_mut() {
                Some((last, sum)) if *last == atom => *sum = add(*sum, weight, pair),
                _ => parts.push((atom, add([0.0; 2], weight, pair))),
            }
        }
        parts
    }

    /// Without calibration, a replicate's sums follow from those of the sample, of one stratum and
    /// of the unit that it drops.
    fn fold_jackknife(&self, cells: &[Vec<Part>], progress: &Progress) -> Result<Folded, Error> {
        let mut by_unit: Vec<Vec<Part>> = vec![Vec::new(); self.units];
        for (cell, parts) in cells.iter().enumerate() {
            for &(atom, pair) in parts {
                by_unit[self.unit_and_cell[atom].0 as usize].push((cell, pair));
            }
        }
        let sums = |units: Range<usize>| {
            let mut sums = vec![[0.0; 2]; cells.len()];
            for &(cell, pair) in by_unit[units].iter().flatten() {
                sums[cell] = add(sums[cell], 1.0, pair);
            }
            sums
        };
        let all = sums(0..self.units);
        let mut folded = Vec::with_capacity(self.count());
        for Resampled { units, .. } in &self.strata {
            progress.check()?;
            let stratum = sums(units.clone());
            folded.extend(units.clone().map(|unit| {
                let own = sums(unit..unit + 1);
                let replicate = |cell: usize| {
                    let rest = add(all[cell], -1.0, own[cell]);
                    match units.len() {
                        1 => add(rest, 1.0 / self.psus as f64, all[cell]),
                        m => add(rest, 1.0 / (m - 1) as f64, add(stratum[cell], -1.0, own[cell])),
                    }
                };
                (0..cells.len()).map(replicate).collect()
            }));
        }
        Ok(folded)
    }
}

/// An atom or a cell, and two sums that belong to it.
type Part = (usize, [f64; 2]);

#[inline(always)]
fn add(sum: [f64; 2], factor: f64, pair: [f64; 2]) -> [f64; 2] {
    [sum[0] + factor * pair[0], sum[1] + factor * pair[1]]
}

/// Each row's unit at the first stage that is left to chance, and the strata of those units:
/// the PSUs, except that a PSU taken for certain is a stratum of the next stage.
fn random_units(stages: &Stages) -> Result<(Groups, Vec<Resampled>), Error> {
    let mut codes = stages.first().units.codes().to_vec();
    let (mut strata, mut count) = (Vec::new(), 0);
    for (depth, stage) in stages.stages.iter().enumerate() {
        if stage.strata.iter().all(|stratum| stratum.reach < 1.0) {
            break;
        }
        for (row, code) in codes.iter_mut().enumerate().filter(|_| depth > 0) {
            if stage.strata[stage.stratum_of_row(row)].reach == 1.0 {
                *code = count as u32 + stage.units.codes()[row];
            }
        }
        let random = stage.strata.iter().filter(|stratum| stratum.is_first_left_to_chance());
        strata.extend(random.map(|stratum| Resampled {
            units: count + stratum.units.start..count + stratum.units.end,
            correction: stratum.correction(),
        }));
        count += stage.units.count();
    }
    Ok((Groups::from_codes(codes, count)?, strata))
}
