//! Draws rows from a frame.

use stat_types::Groups;
use survey_core::{PlanError, Rotation, Sampler, Selection};

use super::{Guides, Rule, unplaced};
use crate::report::size;
use crate::settings::{Settings, choices};
use crate::{Analysis, Data, Error, Frame, Keys, Options, Report, Result};

/// Draw a sample from a frame, with its probabilities and weights.
#[derive(Debug, Clone, Settings)]
pub struct Draw {
    /// The units to draw: rows, or PSUs with `cluster`.
    #[setting(required)]
    pub n: usize,
    /// How units are selected: at random without or with replacement, at equal steps, or with
    /// probability proportional to size. By default pareto with `prn`, pps with `size` or `take`,
    /// and else srs.
    pub method: Option<Selection>,
    /// Each row's size. A PSU has the value that its rows share, or else their sum; by default, its
    /// number of rows.
    #[setting(kind = Column)]
    pub size: Option<String>,
    /// Permanent random numbers from 0 to 1, which make successive samples overlap.
    #[setting(name = "prn", kind = Column)]
    pub permanent_numbers: Option<String>,
    /// Draw these clusters of rows.
    #[setting(kind = Column)]
    pub cluster: Option<String>,
    /// Rows to take at random from each PSU; by default, all.
    #[setting(needs = "cluster")]
    pub take: Option<usize>,
    /// Deal the units into rotation groups; 5 or 15 give PNAD Contínua's five visits.
    pub rotation_groups: Option<u32>,
    /// The columns whose combinations are the strata.
    #[setting(kind = Column)]
    pub strata: Vec<String>,
    /// How the sample is shared among the strata.
    #[setting(needs = "strata")]
    pub allocation: Rule,
    /// What that rule goes by.
    #[setting(flatten)]
    pub guides: Guides,
}

choices!(Selection {
    "srs" => Simple, "srswr" => WithReplacement, "systematic" => Systematic, "pps" => Pps, "pareto" => Pareto,
});

impl Draw {
    /// A simple random sample of `n` rows.
    pub fn new(n: usize) -> Self {
        Self { n, ..Self::default() }
    }

    pub(super) fn selection(&self) -> Selection {
        self.method.unwrap_or(match self {
            Self { permanent_numbers: Some(_), .. } => Selection::Pareto,
            Self { size: Some(_), .. } | Self { take: Some(_), .. } => Selection::Pps,
            _ => Selection::Simple,
        })
    }

    /// The rows drawn, with all their columns, `prob`, `weight` and what else the variance needs.
    /// The summary's `analyse_with` has the settings that describe the design.
    ///
    /// # Errors
    /// A sample too large for the frame or too small for its strata, a PSU in two strata, or a
    /// size that is negative or missing.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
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
        let claims = self.guides.claims(self.allocation, frame, strata, None)?;
        let mut builder = (Sampler::builder(frame.len(), self.n).selection(self.selection()))
            .allocation(claims.allocation())
            .min_per_stratum(self.guides.min);
        if !self.strata.is_empty() {
            builder = builder.strata(strata.groups());
        }
        if let Some(psus) = psus {
            builder = builder.clusters(psus);
        }
        if let Some(take) = self.take {
            builder = builder.take(take);
        }
        if let Some(sizes) = &sizes {
            builder = builder.sizes(sizes);
        }
        if let Some(numbers) = &permanent_numbers {
            builder = builder.permanent_numbers(numbers);
        }
        if let Some(rotation) = rotation {
            builder = builder.rotation(rotation);
        }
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

impl Analysis for Draw {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "survey draw"
    }

    fn estimates(&self) -> bool {
        false
    }

    fn check(&self) -> Result<()> {
        self.guides.check(self.allocation)
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let rotation = self.rotation_groups.map(Rotation::new).transpose().map_err(unplaced)?;
        let frame = data.read(&data.names())?;
        let strata = || frame.complete_keys(&self.strata);
        let psus = || self.cluster.as_ref().map(|name| frame.identifiers(name)).transpose();
        let (strata, psus) = stat_math::parallel::join(frame.len(), strata, psus);
        let (strata, psus) = (strata?, psus?);
        let seed = options.draw_seed();
        let sampler = self.sampler(&frame, &strata, psus.as_ref(), rotation)?;
        let sample = sampler.draw(&mut stat_math::random::fast_stream(seed, 0));
        if sample.rows().len() > frame.len() {
            size::check_cells(sample.rows().len() as f64 * frame.columns().len() as f64, &["n"])?;
        }

        let mut report = self.report(&frame, &sampler, &sample, rotation)?;
        report.summarise("seed", seed);
        Ok(report)
    }
}
