//! Drawing a sample from a frame.

mod clusters;
mod frame;
mod pareto;
mod rotation;
mod sample;
mod stratum;

use rand::Rng;
use rand::seq::index;
use stat_types::{Groups, check_length};

use crate::plan::{Allocation, Allocator, PlanError, check_setting};
use frame::{Frame, Units};
pub use rotation::Rotation;
use sample::Hit;
pub use sample::Sample;
use stratum::Stratum;

/// With replacement nothing else bounds the rows of a sample, and with them the memory.
const MAX_ROWS: usize = 10_000_000;

/// How the units of a stratum are selected.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Selection {
    /// Simple random sampling without replacement.
    #[default]
    Simple,
    /// Simple random sampling with replacement: a unit appears once for each time it is drawn.
    WithReplacement,
    /// Every (N/n)-th unit in the frame's order, from a random start.
    Systematic,
    /// Systematic in the frame's order, with probability proportional to size.
    Pps,
    /// Rosén's Pareto sampling, with probability proportional to size. It does not depend on the
    /// frame's order, and permanent random numbers make its samples overlap over time.
    Pareto,
}

impl Selection {
    fn uses_sizes(self) -> bool {
        matches!(self, Self::Pps | Self::Pareto)
    }
}

/// The description of a sample to be drawn; see [`Sampler::builder`].
#[derive(Debug, Clone, Copy)]
pub struct SamplerBuilder<'a> {
    rows: usize,
    n: usize,
    selection: Selection,
    strata: Option<&'a Groups>,
    allocation: Allocation<'a>,
    min: usize,
    clusters: Option<&'a Groups>,
    take: Option<usize>,
    sizes: Option<&'a [f64]>,
    permanent_numbers: Option<&'a [f64]>,
    rotation: Option<Rotation>,
}

impl<'a> SamplerBuilder<'a> {
    /// How units are selected within a stratum.
    #[must_use]
    pub fn selection(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// The stratum of each row.
    #[must_use]
    pub fn strata(self, strata: &'a Groups) -> Self {
        Self { strata: Some(strata), ..self }
    }

    /// How the sample is shared among the strata. A stratum's population is its rows, or its PSUs
    /// where those have equal probabilities.
    #[must_use]
    pub fn allocation(self, allocation: Allocation<'a>) -> Self {
        Self { allocation, ..self }
    }

    /// The fewest units that a stratum gets; 2 by default, and at least 1.
    #[must_use]
    pub fn min_per_stratum(self, min: usize) -> Self {
        Self { min, ..self }
    }

    /// The PSU of each row. The units drawn, which the sample size counts, are then PSUs.
    #[must_use]
    pub fn clusters(self, clusters: &'a Groups) -> Self {
        Self { clusters: Some(clusters), ..self }
    }

    /// A simple random sample of so many rows in each PSU drawn, or all where there are fewer.
    #[must_use]
    pub fn take(self, take: usize) -> Self {
        Self { take: Some(take), ..self }
    }

    /// The size of each row. A unit of size 0 is never drawn.
    ///
    /// A PSU's size is the sum over its rows, unless every PSU repeats one value, which is then
    /// its size. Without sizes it is the number of its rows.
    #[must_use]
    pub fn sizes(self, sizes: &'a [f64]) -> Self {
        Self { sizes: Some(sizes), ..self }
    }

    /// Each row's permanent random number, uniform from 0 to 1, for [`Selection::Pareto`].
    /// The rows of a PSU share one.
    #[must_use]
    pub fn permanent_numbers(self, numbers: &'a [f64]) -> Self {
        Self { permanent_numbers: Some(numbers), ..self }
    }

    /// Deals the units drawn into rotation groups.
    #[must_use]
    pub fn rotation(self, rotation: Rotation) -> Self {
        Self { rotation: Some(rotation), ..self }
    }

    /// Checks the frame, allocates the sample and works out the probabilities.
    ///
    /// # Errors
    /// [`PlanError::TooLarge`], [`PlanError::TooSmall`], [`PlanError::PsuInTwoStrata`],
    /// [`PlanError::Value`] for a size or permanent number that is missing or out of range, and
    /// those of settings that are out of range or do not go together.
    pub fn build(self) -> Result<Sampler, PlanError> {
        self.check()?;
        let frame = Frame::new(&self)?;
        let strata = || (0..frame.stratum_count()).map(|stratum| frame.stratum(stratum));
        let drawable: Vec<usize> = strata()
            .map(|units| match (self.selection, units.drawable()) {
                (Selection::WithReplacement, 1..) => MAX_ROWS.max(self.rows),
                (_, count) => count,
            })
            .collect();
        let populations: Vec<usize> = strata()
            .map(|units| if self.selection.uses_sizes() { units.rows() } else { units.len() })
            .collect();
        let allocator = Allocator::new(&populations).method(self.allocation);
        let min = if frame.stratum_count() == 1 { 1 } else { self.min };
        let sizes = allocator.min(min).allocate_within(self.n, &drawable)?;
        let expected_rows = |(units, &n): (Units, &usize)| {
            let taken = |at| frame.rows_in(units.unit(at)).min(self.take.unwrap_or(usize::MAX));
            n as f64 * (0..units.len()).map(taken).sum::<usize>() as f64 / units.len().max(1) as f64
        };
        if self.selection == Selection::WithReplacement {
            self.check_rows_drawn(strata().zip(&sizes).map(expected_rows).sum())?;
        }
        let plans = strata().zip(sizes).map(|(units, n)| Stratum::new(&units, n, self.selection));
        Ok(Sampler { strata: plans.collect(), frame, take: self.take, rotation: self.rotation })
    }

    fn check_rows_drawn(&self, rows: f64) -> Result<(), PlanError> {
        let most = MAX_ROWS.max(self.rows) as f64;
        let expected = "at most 10 million, or the rows of a larger frame";
        check_setting("the number of rows to draw", rows.round(), 0.0..=most, expected)
    }

    fn check(&self) -> Result<(), PlanError> {
        let lengths = [
            ("strata", self.strata.map(Groups::len)),
            ("clusters", self.clusters.map(Groups::len)),
            ("sizes", self.sizes.map(<[f64]>::len)),
            ("permanent random numbers", self.permanent_numbers.map(<[f64]>::len)),
        ];
        for (what, found) in lengths {
            check_length(what, self.rows, found.unwrap_or(self.rows))?;
        }
        let (rows, most) = (self.rows as f64, f64::from(u32::MAX));
        check_setting("the number of rows", rows, 0.0..=most, "below 2³²")?;
        check_setting("the minimum per stratum", self.min as f64, 1.0..=f64::MAX, "at least 1")?;
        check_setting("the take", self.take.unwrap_or(1) as f64, 1.0..=f64::MAX, "at least 1")?;
        if self.selection == Selection::WithReplacement {
            self.check_rows_drawn(self.n as f64)?;
        }
        let (has_sizes, has_numbers) = (self.sizes.is_some(), self.permanent_numbers.is_some());
        let conflict = match self.selection {
            _ if self.take.is_some() && self.clusters.is_none() => "a take needs clusters",
            Selection::Pps if !has_sizes && self.clusters.is_none() => "PPS needs sizes",
            other if has_sizes && !other.uses_sizes() => "only PPS and Pareto sampling use sizes",
            other if has_numbers && other != Selection::Pareto => {
                "only Pareto sampling uses permanent random numbers"
            }
            _ => return Ok(()),
        };
        Err(PlanError::Conflict(conflict))
    }
}

/// A frame made ready for drawing, once or many times.
///
/// ```
/// use survey_core::{Groups, Sampler, Selection, stream};
///
/// // IBGE's design: PSUs by their number of households, then 14 households in each.
/// let psu = Groups::of(&(0..6_000).map(|home| (home + 400_u32).isqrt()).collect::<Vec<_>>());
/// let sampler = Sampler::builder(6_000, 10).selection(Selection::Pps).clusters(&psu).take(14);
/// let sample = sampler.build()?.draw(&mut stream(1.into(), 0));
///
/// assert_eq!(sample.rows().len(), 140);
/// assert!(sample.weights().iter().all(|weight| (weight - 6_000.0 / 140.0).abs() < 1e-9));
/// let design = sample.design()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Sampler {
    frame: Frame,
    strata: Vec<Stratum>,
    take: Option<usize>,
    rotation: Option<Rotation>,
}

impl Sampler {
    /// Begins to describe a sample of `n` units from a frame of so many `rows`.
    pub fn builder<'a>(rows: usize, n: usize) -> SamplerBuilder<'a> {
        SamplerBuilder {
            rows,
            n,
            selection: Selection::default(),
            strata: None,
            allocation: Allocation::default(),
            min: 2,
            clusters: None,
            take: None,
            sizes: None,
            permanent_numbers: None,
            rotation: None,
        }
    }

    /// The number of units that each stratum gets.
    pub fn allocation(&self) -> Vec<usize> {
        self.strata.iter().map(Stratum::n).collect()
    }

    /// The units of size 0, for which no sample speaks.
    pub fn excluded(&self) -> usize {
        let strata = (0..self.strata.len()).map(|stratum| self.frame.stratum(stratum));
        strata.map(|units| units.len() - units.drawable()).sum()
    }

    /// Whether the PSUs' sizes are sums of the given sizes of their rows.
    pub fn sums_sizes(&self) -> bool {
        self.frame.sums_sizes
    }

    /// Draws a sample.
    pub fn draw(&self, rng: &mut impl Rng) -> Sample {
        let mut hits = Vec::new();
        for (code, stratum) in self.strata.iter().enumerate() {
            let units = self.frame.stratum(code);
            hits.extend(stratum.select(&units, rng).into_iter().map(|position| Hit {
                stratum: code as u32,
                unit: units.unit(position),
                probability: stratum.probability(units.size(position)),
                population: self.frame.rows_in(units.unit(position)),
                rows: 0..0,
            }));
        }
        let members = self.frame.members(hits.iter().map(|hit| hit.unit));
        let mut rows = Vec::new();
        for hit in &mut hits {
            let (start, unit) = (rows.len(), [hit.unit]);
            let all = members.as_ref().map_or(&unit[..], |members| members.of(hit.unit));
            match self.take.filter(|&take| take < all.len()) {
                Some(take) => {
                    rows.extend(index::sample(rng, all.len(), take).iter().map(|i| all[i]))
                }
                None => rows.extend(all),
            }
            hit.rows = start..rows.len();
        }
        let groups = self.rotation.map(|rotation| rotation.deal(hits.len(), rng));
        Sample::new(&hits, &rows, &self.strata, groups)
    }
}
