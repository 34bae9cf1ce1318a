//! An estimator's fits under every replicate.
//!
//! Any [`Fit`] can see each replicate whole. A regression has [shortcuts](super::Shortcuts) that spare it that.

use std::ops::Range;

use stat_math::linalg::Matrix;
use stat_math::parallel::Job;
use stat_math::vector::add_scaled;
use stat_types::{Cancelled, Progress};

use super::{Cells, NeedsRows, Shortcuts, first_order};
use crate::error::check_limit;
use crate::replicates::{JackknifeStratum, Replication};
use crate::statistics::Scope;
use crate::{Design, Error, Fit, Note};

/// Up to so many replicates × rows, a jackknife is over too soon to need a shortcut.
const SMALL_JACKKNIFE: usize = 1 << 21;
/// The same for a fit without shortcuts, whose first order is less exact and whose refits are quick.
const SMALL_PLAIN_JACKKNIFE: usize = 1 << 27;
/// Plain sums over a row that the refits of made replicates may come to: some minutes' work.
const MOST_STEPS: usize = 1_000_000_000_000;
/// Replicates × classes that may be held: 32 MB.
const MOST_CLASS_SUMS: usize = 1 << 21;

pub(super) struct Refits<'a> {
    design: &'a Design,
    replication: &'a Replication,
    fits: Vec<Option<&'a dyn Fit>>,
    width: usize,
    cells: &'a Cells,
    progress: &'a Progress,
}

/// For each replicate, the values in each cell that has any.
type ByReplicate = Vec<Vec<Option<Vec<f64>>>>;

impl<'a> Refits<'a> {
    pub fn new(
        design: &'a Design,
        replication: &'a Replication,
        fits: &'a [Result<Box<dyn Fit + '_>, Note>],
        width: usize,
        scope: &'a Scope,
    ) -> Self {
        let fits = fits.iter().map(|fit| fit.as_deref().ok().map(|fit| fit as &dyn Fit)).collect();
        Self { design, replication, fits, width, cells: &scope.cells, progress: &scope.progress }
    }

    /// For each cell, how far each replicate lies from the estimate, by term; NaN if it has none.
    pub fn deviations(&self) -> Result<Vec<Matrix>, Error> {
        let count = self.replication.count();
        let has_shortcuts = self.fits.iter().flatten().all(|fit| fit.shortcuts().is_some());
        let small = if has_shortcuts { SMALL_JACKKNIFE } else { SMALL_PLAIN_JACKKNIFE };
        if count * self.cells.rows().len() > small
            && self.replication.jackknife_strata(&[]).is_some()
        {
            return self.by_deletions();
        }
        let refits = match self.by_classes()? {
            Some(refits) => refits,
            None => self.by_rows()?,
        };
        let of_cell = |(cell, fit): (usize, &Option<&dyn Fit>)| {
            let values = fit.map_or(&[][..], Fit::values);
            Matrix::from_fn(values.len(), count, |term, replicate| {
                refits[replicate][cell].as_ref().map_or(f64::NAN, |own| own[term] - values[term])
            })
        };
        Ok(self.fits.iter().enumerate().map(of_cell).collect())
    }

    /// Refuses a job whose refits, so many in each cell, would take too long.
    fn check_steps(&self, refits: impl Fn(usize) -> usize) -> Result<(), Error> {
        let steps = |(cell, fit): (usize, &Option<&dyn Fit>)| {
            let per_row = (*fit)?.shortcuts().map_or(4 * self.width, Shortcuts::steps_per_row);
            Some(refits(cell).saturating_mul(self.cells.span(cell).len() * per_row))
        };
        let steps = self.fits.iter().enumerate().filter_map(steps).fold(0, usize::saturating_add);
        check_limit(
            "steps in fitting each replicate (use a bootstrap with fewer)",
            steps,
            MOST_STEPS,
        )
    }

    fn by_rows(&self) -> Result<ByReplicate, Error> {
        if self.replication.supplied().is_none() {
            self.check_steps(|_| self.replication.count())?;
        }
        self.replication.map_columns(self.cells.rows(), self.progress, |weights| {
            let refit = |(cell, fit): (usize, &Option<&dyn Fit>)| {
                refit((*fit)?, &weights[self.cells.span(cell)])
            };
            self.fits.iter().enumerate().map(refit).collect()
        })
    }

    /// Sums supplied weights by class as they stream past, if every fit has classes.
    fn by_classes(&self) -> Result<Option<ByReplicate>, Error> {
        let classes = self.fits.iter().map(|fit| match fit {
            Some(fit) => fit.shortcuts()?.classes().map(Some),
            None => Some(None),
        });
        let Some(classes) = classes.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let parts = classes.iter().flatten().map(|own| own.count).max().unwrap_or(0);
        let (count, sums) = (self.replication.count(), parts * self.cells.count());
        let fits_in_memory = (1..=MOST_CLASS_SUMS).contains(&(count * sums));
        let Some(supplied) = self.replication.supplied().filter(|_| fits_in_memory) else {
            return Ok(None);
        };
        let (mut of_row, mut y) =
            (vec![sums as u32; self.design.rows()], vec![0.0; self.design.rows()]);
        for (cell, classes) in classes.iter().enumerate() {
            let Some(classes) = classes else { continue };
            for ((&row, &class), &own) in
                self.cells.of(cell).iter().zip(classes.codes).zip(classes.y)
            {
                (of_row[row as usize], y[row as usize]) = ((cell * parts) as u32 + class, own);
            }
        }
        let Some(folded) = supplied.fold_classes(of_row, &y, sums, self.progress)? else {
            return Ok(None);
        };
        let refit = |replicate: usize| {
            let of_cell = |(fit, sums): (&Option<&dyn Fit>, &[[f64; 2]])| {
                fit.and_then(Fit::shortcuts).map_or(Ok(None), |fit| fit.refit_classes(sums))
            };
            self.fits.iter().zip(folded[replicate].chunks(parts)).map(of_cell).collect()
        };
        let refits: Vec<Result<_, NeedsRows>> =
            Job::new(self.progress, 8 * count * sums).map(count, refit)?;
        Ok(refits.into_iter().collect::<Result<_, _>>().ok())
    }

    /// A jackknife in which a replicate takes time in the rows of its own unit, but for the few
    /// that sway a fit.
    fn by_deletions(&self) -> Result<Vec<Matrix>, Error> {
        let job = Job::new(self.progress, self.cells.rows().len());
        let delete = |cell: usize| {
            let strata = self.replication.jackknife_strata(self.cells.of(cell));
            let Some((fit, strata)) = self.fits[cell].zip(strata) else {
                return Default::default();
            };
            let weights = &self.cells.weighed(self.design, cell).weights;
            match fit.shortcuts() {
                Some(fit) => (fit.deletions(weights, &strata), strata),
                None => (first_order::deletions(fit, weights, &strata), strata),
            }
        };
        let found: Vec<(Vec<_>, Vec<_>)> = job.map(self.cells.count(), delete)?;
        self.progress.check()?;
        self.check_steps(|cell| found[cell].0.iter().filter(|own| own.is_none()).count())?;
        Ok(job.try_map(self.cells.count(), |cell| {
            let (deletions, strata) = &found[cell];
            self.completed(cell, deletions, strata)
        })?)
    }

    /// The deviations of a cell, with a refit for each of the `deletions` that is absent.
    fn completed(
        &self,
        cell: usize,
        deletions: &[Option<Vec<f64>>],
        strata: &[JackknifeStratum],
    ) -> Result<Matrix, Cancelled> {
        let Some(fit) = self.fits[cell] else { return Ok(Matrix::zeros(0, 0)) };
        let weights = &self.cells.weighed(self.design, cell).weights;
        let units: Vec<(&JackknifeStratum, &Range<usize>)> =
            strata.iter().flat_map(|own| own.units.iter().map(move |unit| (own, unit))).collect();
        let absent = Vec::from_iter((0..units.len()).filter(|&at| deletions[at].is_none()));
        let deviation = |at: usize| {
            let (stratum, unit) = units[absent[at]];
            let values = refit(fit, &stratum.weights_without(unit, weights));
            let mut values = values.unwrap_or_else(|| vec![f64::NAN; self.width]);
            add_scaled(-1.0, fit.values(), &mut values);
            values
        };
        let job = Job::new(self.progress, absent.len() * weights.len());
        let refits = job.map(absent.len(), deviation)?;
        let mut refits = refits.iter();
        let all: Vec<&Vec<f64>> =
            deletions.iter().filter_map(|own| own.as_ref().or_else(|| refits.next())).collect();

        let (mut deviations, mut first) = (Matrix::zeros(self.width, self.replication.count()), 0);
        for stratum in strata {
            for (replicate, &unit) in stratum.replicates.clone().zip(&stratum.unit_of_replicate) {
                for (term, &deviation) in all[first + unit as usize].iter().enumerate() {
                    deviations[(term, replicate)] = deviation;
                }
            }
            first += stratum.units.len();
        }
        Ok(deviations)
    }
}

fn refit(fit: &dyn Fit, weights: &[f64]) -> Option<Vec<f64>> {
    weights.iter().any(|&weight| weight != 0.0).then(|| fit.refit(weights))?
}
