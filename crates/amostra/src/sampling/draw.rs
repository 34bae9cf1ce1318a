//! Draws rows from a frame.

use stat_types::Groups;
use survey_core::{PlanError, Rotation, Sampler, Selection};

use super::{Rule, strata_of, unplaced};
use crate::{Data, Error, Frame, Keys, Options, Report, Result};

/// From this many rows, grouping them is most of a draw's work.
const THREADED_ROWS: usize = 100_000;

/// Draws a sample, and returns its rows with their probabilities and weights.
#[derive(Debug, Clone)]
pub struct Draw {
    /// The units to draw: rows, or PSUs where there are clusters.
    pub n: usize,
    /// How they are selected. Without one: Pareto given permanent numbers, else PPS given a size
    /// or a take, else simple random.
    pub selection: Option<Selection>,
    /// The columns whose combinations are the strata.
    pub strata: Vec<String>,
    /// How the sample is shared among them.
    pub rule: Rule,
    /// The fewest units that a stratum gets.
    pub min: usize,
    /// The PSU of each row.
    pub cluster: Option<String>,
    /// The rows to take from each PSU; all of them by default.
    pub take: Option<usize>,
    /// The size of each row; see [`SamplerBuilder::sizes`](survey_core::SamplerBuilder::sizes).
    pub size: Option<String>,
    /// Permanent random numbers, for Pareto sampling.
    pub permanent_numbers: Option<String>,
    /// The number of rotation groups.
    pub rotation_groups: Option<u32>,
}

impl Draw {
    /// A simple random sample of `n` rows.
    pub fn new(n: usize) -> Self {
        Self {
            n,
            selection: None,
            strata: Vec::new(),
            rule: Rule::default(),
            min: 2,
            cluster: None,
            take: None,
            size: None,
            permanent_numbers: None,
            rotation_groups: None,
        }
    }

    pub(super) fn selection(&self) -> Selection {
        self.selection.unwrap_or(match self {
            Self { permanent_numbers: Some(_), .. } => Selection::Pareto,
            Self { size: Some(_), .. } | Self { take: Some(_), .. } => Selection::Pps,
            _ => Selection::Simple,
        })
    }

    /// The rows drawn, with all their columns, `prob`, `weight` and what else the variance needs.
    /// The summary's `analyse_with` has the options that describe the design.
    ///
    /// # Errors
    /// A sample too large for the frame or too small for its strata, a PSU in two strata, or a
    /// size that is negative or missing.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        let rotation = self.rotation_groups.map(Rotation::new).transpose().map_err(unplaced)?;
        let frame = data.read(&data.names())?;
        let strata = || strata_of(&frame, &self.strata);
        let psus = || self.cluster.as_ref().map(|name| frame.identifiers(name)).transpose();
        let (strata, psus) = if frame.len() < THREADED_ROWS {
            (strata(), psus())
        } else {
            rayon::join(strata, psus)
        };
        let (strata, psus) = (strata?, psus?);
        let seed = options.draw_seed();
        let sampler = self.sampler(&frame, &strata, psus.as_ref(), rotation)?;
        let sample = sampler.draw(&mut stat_math::random::fast_stream(seed, 0));

        let mut report = self.report(&frame, &sampler, &sample, rotation)?;
        report.summarise("seed", seed);
        Ok(report)
    }

    fn sampler(
        &self,
        frame: &Frame,
        strata: &Keys,
        psus: Option<&Groups>,
        rotation: Option<Rotation>,
    ) -> Result<Sampler> {
        let numbers =
            |name: &Option<String>| name.as_ref().map(|name| frame.numbers(name)).transpose();
        let (sizes, permanent_numbers) = (numbers(&self.size)?, numbers(&self.permanent_numbers)?);
        let claims = self.rule.claims(frame, strata, None)?;
        let mut builder = (Sampler::builder(frame.len(), self.n).selection(self.selection()))
            .allocation(claims.allocation())
            .min_per_stratum(self.min);
        if !self.strata.is_empty() {
            builder = builder.strata(strata.groups());
        }
        builder = psus.map_or(builder, |psus| builder.clusters(psus));
        builder = self.take.map_or(builder, |take| builder.take(take));
        builder = sizes.as_ref().map_or(builder, |sizes| builder.sizes(sizes));
        builder = permanent_numbers
            .as_ref()
            .map_or(builder, |numbers| builder.permanent_numbers(numbers));
        builder = rotation.map_or(builder, |rotation| builder.rotation(rotation));
        builder.build().map_err(|error| self.fault(frame, strata, error))
    }

    fn fault(&self, frame: &Frame, strata: &Keys, error: PlanError) -> Error {
        let bad = |column: &Option<String>, row, problem: String| {
            frame.bad_value(column.as_deref().unwrap_or_default(), row, &problem)
        };
        match error {
            PlanError::Value { what, row, expected, .. } => {
                let column = if what == "size" { &self.size } else { &self.permanent_numbers };
                bad(column, row, format!("a {what} must be {expected}"))
            }
            PlanError::PsuInTwoStrata { row, first_row, .. } => {
                let stratum = |row: usize| strata.label(strata.groups().codes()[row] as usize);
                let problem = format!(
                    "this PSU is in stratum {} here and in stratum {} at {}; give each PSU one stratum and an id of its own",
                    stratum(row),
                    stratum(first_row),
                    frame.locate(first_row),
                );
                bad(&self.cluster, row, problem)
            }
            other => unplaced(other),
        }
    }
}
