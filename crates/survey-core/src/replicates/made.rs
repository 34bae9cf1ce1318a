use std::ops::Range;

use stat_math::parallel::Job;
use stat_types::{Groups, Progress, gather};

use super::scheme::{Resampler, Scheme, Stratum};
use super::{Folded, Terms};
use crate::Error;
use crate::error::check_limit;
use crate::stages::Stages;
use crate::weighting::Weighting;

/// Replicates × the rows or units that each must visit: about a minute's work.
const MAX_STEPS: usize = 50_000_000_000;

/// Replicates made from the design. None is stored: each is a factor per unit, drawn on demand.
#[derive(Debug)]
pub(super) struct Made {
    pub resampler: Resampler,
    base: Vec<f64>,
    /// Rows that every replicate multiplies by one factor: a leaf's part of a weighting cell.
    atoms: Groups,
    leaf_and_cell: Vec<(u32, u32)>,
    atom_weights: Vec<f64>,
    weighting: Option<Weighting>,
}

impl Made {
    pub fn new(
        scheme: Scheme,
        stages: &Stages,
        base: Vec<f64>,
        mut weighting: Option<Weighting>,
    ) -> Result<Self, Error> {
        let (resampler, leaves) = Resampler::new(scheme, stages);
        if let Some(weighting) = &mut weighting {
            weighting.expect_replicates(resampler.count());
        }
        let single = Groups::single(base.len());
        let cells = weighting.as_ref().map_or(&single, Weighting::cells);
        let (atoms, leaf_and_cell) = leaves.cross(cells)?;
        let mut atom_weights = vec![0.0; atoms.count()];
        for (&atom, weight) in atoms.codes().iter().zip(&base) {
            atom_weights[atom as usize] += weight;
        }
        Ok(Self { resampler, base, atoms, leaf_and_cell, atom_weights, weighting })
    }

    /// The leaf of each of `rows`, if it is a jackknife that is not calibrated again.
    pub fn plain_leaves(&self, rows: &[u32]) -> Option<Vec<u32>> {
        let is_plain =
            matches!(self.resampler.scheme, Scheme::Jackknife) && self.weighting.is_none();
        let atoms = self.atoms.codes();
        let leaf = |&row: &u32| self.leaf_and_cell[atoms[row as usize] as usize].0;
        is_plain.then(|| rows.iter().map(leaf).collect())
    }

    /// What a replicate multiplies the base weights of each atom by, calibration included.
    fn atom_factors(&self, replicate: usize, progress: &Progress) -> Result<Vec<f64>, Error> {
        let by_leaf = self.resampler.factors(replicate);
        let mut factors: Vec<f64> =
            self.leaf_and_cell.iter().map(|&(leaf, _)| by_leaf[leaf as usize]).collect();
        if let Some(weighting) = &self.weighting {
            let cells = self.leaf_and_cell.iter().map(|&(_, cell)| cell as usize);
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
        let count = self.resampler.count();
        let visit = |replicate| Ok(visit(&self.atom_factors(replicate, progress)?));
        self.job(count, steps + self.atoms.count(), progress)?.try_map(count, visit)
    }

    /// The job of so many replicates, each of which takes `steps` besides its calibration.
    fn job<'a>(
        &self,
        count: usize,
        steps: usize,
        progress: &'a Progress,
    ) -> Result<Job<'a>, Error> {
        let work =
            count.saturating_mul(steps + self.weighting.as_ref().map_or(0, Weighting::steps));
        check_limit("steps in replicates × rows (use a bootstrap with fewer)", work, MAX_STEPS)?;
        Ok(Job::new(progress, work).named("Replicates"))
    }

    pub fn map_columns<T: Send>(
        &self,
        rows: &[u32],
        progress: &Progress,
        visit: impl Fn(&[f64]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let base = gather(&self.base, rows);
        let atoms = gather(self.atoms.codes(), rows);
        self.map_factors(rows.len(), progress, |factors| {
            let weight = |(&atom, base): (&u32, &f64)| base * factors[atom as usize];
            visit(&atoms.iter().zip(&base).map(weight).collect::<Vec<f64>>())
        })
    }

    pub fn fold(&self, terms: &[Terms], progress: &Progress) -> Result<Folded, Error> {
        let cells: Vec<Vec<Part>> = (terms.iter())
            .flat_map(|terms| (0..terms.cells.count()).map(move |cell| self.parts(terms, cell)))
            .collect();
        if matches!(self.resampler.scheme, Scheme::Jackknife) {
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

    /// A replicate's sums follow from those of the sample, of one stratum and of the unit that it
    /// drops. They are kept by *piece*: a cell's part of a weighting cell.
    fn fold_jackknife(&self, cells: &[Vec<Part>], progress: &Progress) -> Result<Folded, Error> {
        // One more cell holds the base weights, which each replicate calibrates.
        let weights = self.atom_weights.iter().map(|&weight| [weight, 0.0]).enumerate();
        let weights: Vec<Part> = weights.filter(|_| self.weighting.is_some()).collect();
        let (mut pieces, mut entries) = (Vec::new(), Vec::new());
        let mut piece_of = vec![0; self.weighting.as_ref().map_or(1, |w| w.cells().count())];
        for (cell, parts) in cells.iter().chain([&weights]).enumerate() {
            for &(atom, pair) in parts {
                let (leaf, class) = self.leaf_and_cell[atom];
                let (own, piece) = ((cell, class as usize), &mut piece_of[class as usize]);
                if pieces.get(*piece) != Some(&own) {
                    *piece = pieces.len();
                    pieces.push(own);
                }
                entries.push((leaf as usize, (*piece, pair)));
            }
        }
        entries.sort_by_key(|entry| entry.0);
        let sums = |leaves: Range<usize>| {
            let mut sums = vec![[0.0; 2]; pieces.len()];
            let own = &entries[entries.partition_point(|entry| entry.0 < leaves.start)..];
            for &(_, (piece, pair)) in own.iter().take_while(|entry| entry.0 < leaves.end) {
                sums[piece] = add(sums[piece], 1.0, pair);
            }
            sums
        };
        let all = sums(0..self.resampler.leaf_count());
        let dropping = |replicate: usize, (last, stratum): &mut (usize, Vec<[f64; 2]>)| {
            let (index, unit) = self.resampler.dropped[replicate];
            let Stratum { stage, ref units, .. } = self.resampler.strata[index];
            if std::mem::replace(last, index) != index {
                *stratum = sums(self.resampler.leaves(stage, units.clone()));
            }
            let mut own = sums(self.resampler.leaves(stage, unit..unit + 1));
            for ((own, &all), &stratum) in own.iter_mut().zip(&all).zip(&*stratum) {
                let rest = add(all, -1.0, *own);
                *own = match units.len() {
                    1 => add(rest, self.resampler.stand_in(stage), all),
                    m => add(rest, 1.0 / (m - 1) as f64, add(stratum, -1.0, *own)),
                };
            }
            own
        };
        let of_replicate = |stratum: &mut _, replicate: usize| {
            let by_piece = dropping(replicate, stratum);
            let (mut factors, first) =
                (vec![0.0; piece_of.len()], pieces.partition_point(|p| p.0 < cells.len()));
            match &self.weighting {
                Some(weighting) => {
                    (first..pieces.len()).for_each(|at| factors[pieces[at].1] = by_piece[at][0]);
                    factors = weighting.replicate_factors(replicate, &factors, progress)?;
                }
                None => factors.fill(1.0),
            }
            let mut by_cell = vec![[0.0; 2]; cells.len()];
            for (&(cell, class), pair) in pieces[..first].iter().zip(by_piece) {
                by_cell[cell] = add(by_cell[cell], factors[class], pair);
            }
            Ok(by_cell)
        };
        let job = self.job(self.resampler.count(), pieces.len(), progress)?;
        job.map_with(self.resampler.count(), || (usize::MAX, Vec::new()), of_replicate)?
            .into_iter()
            .collect()
    }
}

/// An atom or a cell, and two sums that belong to it.
type Part = (usize, [f64; 2]);

#[inline(always)]
fn add(sum: [f64; 2], factor: f64, pair: [f64; 2]) -> [f64; 2] {
    [sum[0] + factor * pair[0], sum[1] + factor * pair[1]]
}
