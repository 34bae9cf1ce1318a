//! Where EM begins: the best of several short runs from scattered centres.

use rand::Rng;
use rand_distr::Distribution;
use rand_distr::weighted::WeightedIndex;
use stat_math::{blocks, random, vector};
use stat_types::Seed;

use super::data::Data;
use super::points::Points;
use super::{Family, lower_triangle};
use crate::{Em, EmFit};

/// Starts are tried on a sample of at least this many points.
const SAMPLE: usize = 4096;
/// The steps that every start gets, and those that the few best get afterwards.
const SHORT_RUN: usize = 15;
const LONG_RUN: usize = 300;
const FINALISTS: usize = 3;
/// A short run that ends within this many tolerances of a maximum is on its way there.
const APPROACH: f64 = 20.0;
/// Below this many points × parameters, the starts are not worth a thread.
const THREADED_WORK: usize = 20_000;
/// Unless their number is given, starts come in rounds of this many.
const ROUND: usize = 18;
const MOST_ROUNDS: usize = 10;
/// No round begins once this many steps × points × parameters are spent: a fraction of a second.
const MOST_WORK: usize = 1_000_000_000;

/// How many starts a mixture was fitted from, and how many of them found its maximum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Starts {
    /// The starts that were tried.
    pub tried: usize,
    /// Those that came within 0.1 of the log-likelihood, or 0.1 for each 4,096 observations. Where
    /// some are not run to their end, as on large data, those plainly on their way there count too.
    pub at_maximum: usize,
}

impl Starts {
    /// One component has one maximum, which needs no search.
    pub(super) const SINGLE: Self = Self { tried: 1, at_maximum: 1 };

    /// Whether most of the starts found the maximum. If not, the likelihood has many peaks, and
    /// another seed may well find a higher one.
    pub fn agree(self) -> bool {
        2 * self.at_maximum > self.tried
    }
}

/// The search for the highest maximum with one number of components.
pub(super) struct Search<'a> {
    /// All the points, or a sample of them.
    points: &'a Points,
    is_sample: bool,
    /// The parameters of the one-component fit.
    whole: &'a [f64],
    components: usize,
    em: &'a Em,
    seed: Seed,
    tried: usize,
    /// Steps × points × parameters so far.
    work: usize,
    /// The starts that have had their short run, best first.
    waiting: Vec<EmFit>,
    /// The log-likelihoods of those that have had their long one.
    reached: Vec<f64>,
}

/// A fit to all the points, and the log-likelihood in the search of the start that led to it.
struct Leader {
    fit: EmFit,
    height: f64,
}

impl Search<'_> {
    /// The best fit that `finish`, which takes starting values to their limit, accepts.
    ///
    /// The few best of the short runs give a first fit. If it `is_contender`, the other starts run
    /// on too, and more follow while they disagree, unless their number is `given`.
    pub fn run(
        data: &Data,
        components: usize,
        given: Option<usize>,
        em: &Em,
        seed: Seed,
        finish: impl Fn(&[f64]) -> Option<EmFit>,
        is_contender: impl Fn(&EmFit) -> bool,
    ) -> Option<(EmFit, Starts)> {
        let Data { points, whole, .. } = data;
        let size = SAMPLE.max(20 * components * points.width());
        let sample = (points.len > 2 * size).then(|| {
            let mean = &whole[1..=points.dimension];
            points.sample(size, mean, &mut random::fast_stream(seed, u64::MAX))
        });
        let mut search = Search {
            points: sample.as_ref().unwrap_or(points),
            is_sample: sample.is_some(),
            whole,
            components,
            em,
            seed,
            tried: 0,
            work: 0,
            waiting: Vec::new(),
            reached: Vec::new(),
        };
        search.begin(given.unwrap_or(ROUND));
        let mut leader = loop {
            let finalists = search.run_on(FINALISTS);
            match finalists.into_iter().find_map(|run| search.finished(run, &finish)) {
                Some(leader) => break leader,
                None if search.waiting.is_empty() => return None,
                None => {}
            }
        };
        if !is_contender(&leader.fit) || (search.is_sample && search.starts(&leader).agree()) {
            let starts = search.starts(&leader);
            return Some((leader.fit, starts));
        }
        loop {
            let higher = leader.height + search.tolerance();
            let rivals = search.run_on(usize::MAX).into_iter();
            let rival = (rivals.take_while(|run| run.log_likelihood() > higher))
                .find_map(|run| search.finished(run, &finish));
            if let Some(rival) = rival
                && rival.fit.log_likelihood() > leader.fit.log_likelihood()
            {
                leader = rival;
            }
            let starts = search.starts(&leader);
            let is_spent = search.tried >= MOST_ROUNDS * ROUND || search.work >= MOST_WORK;
            if starts.agree() || given.is_some() || is_spent {
                return Some((leader.fit, starts));
            }
            search.begin(ROUND);
        }
    }

    /// Gives `count` new starts their short run.
    fn begin(&mut self, count: usize) {
        let first = self.tried;
        self.waiting =
            self.ranked(count, |index| self.climb(&self.scatter(first + index)?, SHORT_RUN));
        self.tried += count;
    }

    /// The long runs of the best `count` waiting starts.
    fn run_on(&mut self, count: usize) -> Vec<EmFit> {
        let short: Vec<EmFit> = self.waiting.drain(..count.min(self.waiting.len())).collect();
        let long = self.ranked(short.len(), |index| {
            let later = self.climb(short[index].parameters(), LONG_RUN)?;
            Some(short[index].clone().followed_by(later))
        });
        // A run that collapsed is charged in full.
        let steps = long.iter().map(EmFit::iterations).sum::<usize>();
        self.work += (steps + (short.len() - long.len()) * LONG_RUN) * self.work_per_step();
        self.reached.extend(long.iter().map(EmFit::log_likelihood));
        long
    }

    fn climb(&self, start: &[f64], steps: usize) -> Option<EmFit> {
        let fit =
            self.em.clone().tolerance(1e-4).max_iterations(steps).fit(self.points, start).ok()?;
        self.points.is_sound(&fit).then_some(fit)
    }

    fn finished(&self, run: EmFit, finish: impl Fn(&[f64]) -> Option<EmFit>) -> Option<Leader> {
        let height = run.log_likelihood();
        let last = finish(run.parameters())?;
        // The steps on a sample climbed another likelihood.
        Some(Leader { fit: if self.is_sample { last } else { run.followed_by(last) }, height })
    }

    /// The difference in log-likelihood within which two runs have found the same maximum.
    fn tolerance(&self) -> f64 {
        0.1 * (self.points.total / SAMPLE as f64).max(1.0)
    }

    fn starts(&self, leader: &Leader) -> Starts {
        let gap = |height: f64| (height - leader.height).abs() / self.tolerance();
        let there = self.reached.iter().filter(|&&height| gap(height) <= 1.0);
        let near = self.waiting.iter().filter(|run| gap(run.log_likelihood()) <= APPROACH);
        Starts { tried: self.tried, at_maximum: there.count() + near.count() }
    }

    fn work_per_step(&self) -> usize {
        self.points.len * self.components * self.points.width()
    }

    /// The runs that did not collapse, by falling likelihood.
    fn ranked(&self, count: usize, run: impl Fn(usize) -> Option<EmFit> + Sync) -> Vec<EmFit> {
        let mut fits = blocks::reduce(
            count,
            if self.work_per_step() < THREADED_WORK { count } else { 1 },
            |indices| indices.filter_map(&run).collect::<Vec<_>>(),
            |mut fits, later| {
                fits.extend(later);
                fits
            },
        );
        fits.sort_by(|a, b| b.log_likelihood().total_cmp(&a.log_likelihood()));
        fits
    }

    /// Start `index`: components of equal share and spread around chosen points.
    ///
    /// Two starts in three use k-means++. It is drawn to outliers, on which components collapse,
    /// so the third takes any distinct points. Every other start shapes its components like the
    /// whole data, which finds groups that lie side by side along a strong correlation.
    fn scatter(&self, index: usize) -> Option<Vec<f64>> {
        let points = self.points;
        points.progress.check().ok()?;
        let rng = &mut random::fast_stream(self.seed, index as u64);
        let (centres, spread) = centres(points, self.components, index % 3 != 2, rng)?;
        let dimension = points.dimension;
        let mut parameters = Vec::new();
        for centre in centres {
            parameters.push(1.0 / self.components as f64);
            if points.family == Family::Poisson {
                // A mean of 0 could never leave it.
                parameters.push(centre[0].max(0.2));
                continue;
            }
            parameters.extend(centre);
            if index.is_multiple_of(2) {
                let variance = spread / dimension as f64;
                parameters
                    .extend(lower_triangle(dimension).map(|(i, j)| variance * f64::from(i == j)));
            } else {
                let covariance = &self.whole[dimension + 1..];
                parameters.extend(covariance.iter().map(|entry| entry / self.components as f64));
            }
        }
        Some(parameters)
    }
}

/// Distinct points, and the mean squared distance to the nearest of them. With `by_distance`,
/// each is the better of two drawn in proportion to their squared distance from those before.
fn centres(
    points: &Points,
    count: usize,
    by_distance: bool,
    rng: &mut impl Rng,
) -> Option<(Vec<Vec<f64>>, f64)> {
    let weights = points.weights();
    let mut nearest = vec![f64::INFINITY; weights.len()];
    let (mut centres, mut spread) = (Vec::new(), 0.0);
    for _ in 0..count {
        let is_weighted = by_distance && !centres.is_empty();
        let chances = weights.iter().zip(&nearest).map(|(weight, &distance)| {
            weight * if is_weighted { distance } else { f64::from(distance > 0.0) }
        });
        let rows = WeightedIndex::new(chances).ok()?;
        let candidates = (0..if is_weighted { 2 } else { 1 }).map(|_| {
            let centre: Vec<f64> = points.row(rows.sample(rng)).collect();
            let mut distances = points.squared_distances(&centre);
            distances.iter_mut().zip(&nearest).for_each(|(new, old)| *new = new.min(*old));
            (vector::dot(&weights, &distances) / points.total, centre, distances)
        });
        let best = candidates.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (spread, nearest) = (best.0, best.2);
        centres.push(best.1);
    }
    Some((centres, spread))
}
