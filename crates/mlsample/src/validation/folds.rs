//! Which rows are held out, and when.

use rand::RngExt;
use rand::seq::SliceRandom;
use stat_math::parallel::Job;
use stat_math::random::{FastStream, fast_stream};
use stat_types::{Groups, Members, Progress, Seed, check_length};

use crate::Error;
use crate::error::{check_at_least, check_within};
use crate::sampling::{Sampling, Units, without_empty};

const MAX_REPEATS: usize = 1000;

/// A way to hold rows out. Where there are clusters, it deals with them in place of rows.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Scheme {
    /// Each row is held out once per repeat, in random folds that share every stratum evenly.
    KFold {
        /// The number of folds.
        folds: usize,
        /// How many times the rows are dealt, up to 1,000.
        repeats: usize,
    },
    /// Each row is a fold.
    LeaveOneOut,
    /// One fold with this share of every stratum. The rest is never tested.
    Holdout(f64),
    /// A holdout that is drawn several times, each on its own.
    Holdouts {
        /// The share of every stratum that is tested.
        share: f64,
        /// How many times it is drawn, up to 1,000.
        repeats: usize,
    },
    /// Each group is a fold.
    Given(Groups),
}

impl Scheme {
    /// So many random folds, dealt once.
    pub fn k_fold(folds: usize) -> Self {
        Self::KFold { folds, repeats: 1 }
    }
}

/// Divides rows into training and test sets.
///
/// ```
/// use mlsample::{Groups, Scheme, Splitter};
///
/// // A fifth of 200 men and of 800 women.
/// let sex = Groups::of(&[vec!["man"; 200], vec!["woman"; 800]].concat());
/// let split = Splitter::new(1000, Scheme::Holdout(0.2)).strata(&sex).seed(1).split()?;
/// assert_eq!(sex.select(split.test(0)).sizes(), [40, 160]);
/// assert_eq!(split.train(0).len(), 800);
/// # Ok::<(), mlsample::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Splitter {
    scheme: Scheme,
    sampling: Sampling,
    seed: Option<Seed>,
}

impl Splitter {
    /// A division of so many rows.
    pub fn new(rows: usize, scheme: Scheme) -> Self {
        Self { scheme, sampling: Sampling { rows, ..Sampling::default() }, seed: None }
    }

    /// Divides each stratum in the same proportions.
    pub fn strata(mut self, strata: &Groups) -> Self {
        self.sampling.strata = Some(strata.clone());
        self
    }

    /// Keeps the rows of each cluster together.
    pub fn clusters(mut self, clusters: &Groups) -> Self {
        self.sampling.clusters = Some(clusters.clone());
        self
    }

    /// Fixes the random draws. Without it, a seed is drawn and reported.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: Some(seed.into()), ..self }
    }

    /// Makes the folds.
    ///
    /// # Errors
    /// If lengths differ, a fold or its training set would be empty, or given folds divide a cluster.
    pub fn split(self) -> Result<Folds, Error> {
        let seed = self.seed.unwrap_or_else(Seed::random);
        Folds::new(&self.scheme, &self.sampling.checked()?, seed, Progress::NONE)
    }
}

/// Test sets, numbered from 0 through all repeats. Each is trained for on all other rows.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "wire::Folds", into = "wire::Folds"))]
pub struct Folds {
    repeats: Vec<(Groups, Members)>,
    per_repeat: usize,
    seed: Option<Seed>,
}

impl Folds {
    pub(crate) fn new(
        scheme: &Scheme,
        sampling: &Sampling,
        seed: Seed,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let units = sampling.units();
        let of_rows = |of_units: Vec<u32>, count: usize| {
            let keys = units.of_row.codes().iter().map(|&unit| of_units[unit as usize].into());
            Groups::from_bounded_keys(keys, count as u64).0
        };
        let found = units.of_row.count();
        let (repeats, seed): (Vec<Groups>, _) = match *scheme {
            Scheme::KFold { folds, repeats } => {
                check_at_least("the number of folds", folds, 2)?;
                check_within("the number of repeats", repeats, 1..=MAX_REPEATS)?;
                if folds > found {
                    return Err(Error::TooManyFolds { folds, units: units.name, found });
                }
                let repeat = |index| {
                    of_rows(
                        deal(&units, &mut fast_stream(seed, index), |place| (place % folds) as u32),
                        folds,
                    )
                };
                let job = Job::new(progress, repeats * sampling.rows);
                (job.map(repeats, |index| repeat(index as u64))?, Some(seed))
            }
            Scheme::Holdout(share) => {
                return Self::new(
                    &Scheme::Holdouts { share, repeats: 1 },
                    sampling,
                    seed,
                    progress,
                );
            }
            Scheme::Holdouts { share, repeats } => {
                check_within("the number of repeats", repeats, 1..=MAX_REPEATS)?;
                let repeat = |index: usize| {
                    let rng = &mut fast_stream(seed, index as u64);
                    Ok::<_, Error>(of_rows(hold_out(&units, share, rng)?, 2))
                };
                (Job::new(progress, repeats * sampling.rows).try_map(repeats, repeat)?, Some(seed))
            }
            Scheme::LeaveOneOut => (vec![units.of_row.clone()], None),
            Scheme::Given(ref folds) => (vec![given(folds, &units)?], None),
        };
        check_at_least("the number of folds", repeats[0].count(), 2)?;
        let per_repeat =
            if matches!(scheme, Scheme::Holdouts { .. }) { 1 } else { repeats[0].count() };
        Ok(Self::of(repeats, per_repeat, seed))
    }

    fn of(repeats: Vec<Groups>, per_repeat: usize, seed: Option<Seed>) -> Self {
        let with_members = |folds: Groups| {
            let members = folds.members();
            (folds, members)
        };
        Self { repeats: repeats.into_iter().map(with_members).collect(), per_repeat, seed }
    }

    /// The number of test sets in all.
    pub fn count(&self) -> usize {
        self.repeats.len() * self.per_repeat
    }

    /// The number of test sets in each repeat.
    pub fn per_repeat(&self) -> usize {
        self.per_repeat
    }

    /// The rows of a test set, ascending.
    ///
    /// # Panics
    /// If there is no such fold.
    pub fn test(&self, fold: usize) -> &[u32] {
        self.repeats[fold / self.per_repeat].1.of(fold % self.per_repeat)
    }

    /// The rows outside a test set, ascending.
    ///
    /// # Panics
    /// If there is no such fold.
    pub fn train(&self, fold: usize) -> Vec<u32> {
        let rows = (0..).zip(self.repeats[fold / self.per_repeat].0.codes());
        rows.filter(|&(_, &code)| code as usize != fold % self.per_repeat)
            .map(|(row, _)| row)
            .collect()
    }

    /// The seed that makes these folds again, if they are random.
    pub fn seed(&self) -> Option<Seed> {
        self.seed
    }
}

/// Lines the units up, stratum by stratum and otherwise at random, and gives each the fold of its
/// place. Counting on across strata spreads their remainders evenly.
fn deal(units: &Units, rng: &mut FastStream, fold_at: impl Fn(usize) -> u32) -> Vec<u32> {
    let mut strata: Vec<&[u32]> = units.strata.iter().collect();
    strata.shuffle(rng);
    let mut line = Vec::with_capacity(units.of_row.count());
    for stratum in strata {
        let start = line.len();
        line.extend_from_slice(stratum);
        line[start..].shuffle(rng);
    }
    let mut folds = vec![0; line.len()];
    line.iter().enumerate().for_each(|(place, &unit)| folds[unit as usize] = fold_at(place));
    folds
}

/// 0 for the units of a systematic sample along the line, and 1 for the rest.
fn hold_out(units: &Units, share: f64, rng: &mut FastStream) -> Result<Vec<u32>, Error> {
    let all = units.of_row.count();
    let tested = (share * all as f64).round() as usize;
    if !(1..all).contains(&tested) {
        let expected =
            format!("between 0 and 1, and leave some of the {all} {} on each side", units.name);
        return Err(Error::Setting { name: "the share held out", value: share, expected });
    }
    let start = rng.random_range(0..all as u32) as usize;
    Ok(deal(units, rng, |place| u32::from((start + place * tested) % all >= tested)))
}

fn given(folds: &Groups, units: &Units) -> Result<Groups, Error> {
    check_length("codes of folds", units.of_row.len(), folds.len())?;
    let mut fold_of = vec![None; units.of_row.count()];
    for (row, (&unit, &fold)) in units.of_row.codes().iter().zip(folds.codes()).enumerate() {
        if *fold_of[unit as usize].get_or_insert(fold) != fold {
            return Err(Error::DividedCluster { cluster: units.of_row.label(unit as usize), row });
        }
    }
    Ok(without_empty(folds))
}

#[cfg(feature = "serde")]
mod wire {
    use stat_types::{Groups, Seed};

    /// The fold of each row, for each repeat.
    #[derive(serde::Serialize, serde::Deserialize)]
    pub(super) struct Folds {
        repeats: Vec<Groups>,
        per_repeat: usize,
        seed: Option<Seed>,
    }

    impl From<super::Folds> for Folds {
        fn from(super::Folds { repeats, per_repeat, seed }: super::Folds) -> Self {
            Self {
                repeats: repeats.into_iter().map(|(folds, _)| folds).collect(),
                per_repeat,
                seed,
            }
        }
    }

    impl TryFrom<Folds> for super::Folds {
        type Error = &'static str;

        fn try_from(Folds { repeats, per_repeat, seed }: Folds) -> Result<Self, Self::Error> {
            let fits = |folds: &Groups| {
                folds.len() == repeats[0].len()
                    && (per_repeat.max(2)..=folds.len()).contains(&folds.count())
            };
            if repeats.is_empty() || per_repeat == 0 || !repeats.iter().all(fits) {
                return Err("these fields make no valid `Folds`");
            }
            Ok(Self::of(repeats, per_repeat, seed))
        }
    }
}
