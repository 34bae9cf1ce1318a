//! From a [`DesignSpec`] and its columns to a [`Design`], and its description in words.

use stat_types::{Groups, Significant};
use survey_core::{Design, Distance, LonelyPsu, ReplicateKind, Replicates};

use super::margins::calibration;
use super::{DesignSpec, MakeReplicates, NonResponse};
use crate::{Error, Frame, Options, Result};

impl DesignSpec {
    /// Refuses settings that contradict each other, or that would do nothing.
    pub(super) fn check(&self) -> Result<()> {
        let calibrates = self.calibration.is_some()
            || self.bounds.is_some()
            || !(self.equal_within.is_empty() && self.calibrate_within.is_empty());
        let replicated = self.replicates.is_some() || self.make_replicates.is_some();
        let faults = [
            (
                calibrates && self.margins.is_empty(),
                "calibration needs known totals; give them with --margin",
            ),
            (
                self.replicates.is_some() && self.make_replicates.is_some(),
                "--replicates and --make-replicates exclude each other",
            ),
            (
                self.replicates.is_some() && self.weights.is_none(),
                "replicate weights need the main weight; name it with --weights",
            ),
            (
                self.replicates.is_some() && !self.fpc.is_empty(),
                "--fpc has no effect on supplied replicates; put the correction in --scale",
            ),
            (
                !replicated && (self.df.is_some() || self.centre != Default::default()),
                "--df and --center apply only to --replicates or --make-replicates",
            ),
            (
                self.fpc.len() > self.clusters.len() + 1,
                "--fpc names more stages than --cluster and the rows make",
            ),
            (
                self.weights.is_none() && (1..self.clusters.len()).contains(&self.fpc.len()),
                "without --weights, --fpc needs a population count for every stage of --cluster",
            ),
        ];
        match faults.iter().find(|(found, _)| *found) {
            Some((_, message)) => Err(Error::Usage((*message).to_owned())),
            None => Ok(()),
        }
    }

    pub(super) fn build(
        &self,
        frame: &Frame,
        replicates: Option<Replicates>,
        options: &Options,
    ) -> Result<Design> {
        let weights = self.weights.as_ref().map(|name| frame.weights(name)).transpose()?;
        let strata = complete_keys(frame, &self.strata)?.named_groups();
        // Messages name a cluster only at a later stage, and there is none without counts.
        let cluster = |name: &String| match self.fpc.is_empty() {
            true => frame.identifiers(name),
            false => Ok(complete_keys(frame, std::slice::from_ref(name))?.named_groups()),
        };
        let clusters: Vec<Groups> = self.clusters.iter().map(cluster).collect::<Result<_>>()?;
        let counts = |name: &String| frame.column(name)?.numbers().map_err(|e| frame.trace(e));
        let populations: Vec<_> = self.fpc.iter().map(counts).collect::<Result<_>>()?;
        let response = self.nonresponse.as_ref().map(|spec| spec.read(frame)).transpose()?;

        let mut builder = match &weights {
            Some(weights) => Design::builder(weights),
            None => Design::unweighted(frame.len()),
        };
        builder = builder.lonely_psu(self.lonely.unwrap_or_default());
        if !self.strata.is_empty() {
            builder = builder.strata(&strata);
        }
        builder = clusters.iter().fold(builder, |builder, ids| builder.clusters(ids));
        builder = populations.iter().fold(builder, |builder, counts| builder.fpc(counts));
        if self.pps {
            builder = builder.pps();
        }
        if let Some((classes, responded)) = &response {
            builder = builder.nonresponse(classes, responded);
        }
        if let Some(mut replicates) = replicates {
            if let Some(df) = self.df {
                replicates = replicates.df(df);
            }
            builder = builder.replicates(replicates.centre(self.centre));
        }
        let has_weight = |row: usize| {
            weights.as_ref().is_none_or(|weights| weights[row] > 0.0)
                && response.as_ref().is_none_or(|(_, responded)| responded[row])
        };
        builder = builder
            .calibrate(calibration(self, frame, &has_weight)?)
            .progress(options.progress.clone());
        builder.build().map_err(|error| self.explain(frame, error))
    }

    /// An error of `survey-core` in terms of the files and the settings.
    pub(super) fn explain(&self, frame: &Frame, error: survey_core::Error) -> Error {
        use survey_core::Error as Core;
        match &error {
            Core::LonelyPsu { .. } if frame.len() == 1 => {
                Error::Data("the table has one row, which gives no standard error".to_owned())
            }
            Core::LonelyPsu { .. } if self.lonely == Some(LonelyPsu::Average) => {
                Error::Data(format!(
                    "{error}, and --lonely average has no other to go by; merge them, or choose adjust"
                ))
            }
            Core::LonelyPsu { .. } => Error::Data(format!(
                "{error}; merge it with another, or choose --lonely adjust, average or certainty"
            )),
            Core::Population { row, stage: 0, population, .. }
                if (0.0..1.0).contains(population) =>
            {
                let problem = format!("{error}, or add --pps if these are the PSUs' probabilities");
                frame.bad_value(&self.fpc[0], *row, &problem)
            }
            Core::Population { row, stage, .. } | Core::PopulationVaries { row, stage, .. } => {
                frame.bad_value(&self.fpc[*stage], *row, &error.to_string())
            }
            Core::Setting { .. } => Error::Usage(error.to_string()),
            _ if error.row().is_some() => frame.fault("", error.row(), error),
            _ => Error::Data(error.to_string()),
        }
    }

    /// The design in a few lines.
    pub(super) fn describe(&self, design: &Design) -> Vec<String> {
        let mut sample = format!("Sample: {} rows", design.rows());
        if let Some(psu) = self.clusters.first() {
            sample += &format!(", {} PSUs ({psu})", design.psus());
        }
        if !self.strata.is_empty() {
            sample += &format!(", {} strata ({})", design.strata(), self.strata.join(", "));
        }
        if !self.fpc.is_empty() {
            sample += &format!(", without replacement ({})", self.fpc.join(", "));
        }
        vec![
            sample,
            format!("Weights: {}", self.describe_weights()),
            format!("Variance: {}", self.describe_variance(design)),
        ]
    }

    fn describe_weights(&self) -> String {
        let mut steps = vec![match &self.weights {
            Some(name) => name.clone(),
            None if self.fpc.is_empty() => "equal".to_owned(),
            None => "from the population counts".to_owned(),
        }];
        steps.extend(self.nonresponse.as_ref().map(|_| "adjusted for non-response".to_owned()));
        let margins: Vec<String> = self.margins.iter().map(|m| m.columns.join(" × ")).collect();
        let method = match self.calibration.unwrap_or_default() {
            _ if margins.len() == 1 && self.equal_within.is_empty() => "post-stratified by",
            Distance::Raking => "raked to",
            Distance::Linear => "calibrated linearly to",
            _ => "calibrated to",
        };
        let listed = |lead: &str, names: &[String], joint: &str| {
            (!names.is_empty()).then(|| format!("{lead} {}", names.join(joint)))
        };
        steps.extend(listed(method, &margins, " and "));
        steps.extend(listed("within each", &self.calibrate_within, " × "));
        steps.extend(listed("equal within", &self.equal_within, " × "));
        steps.extend(self.bounds.map(|(low, high)| format!("factors from {low} to {high}")));
        steps.join(", ")
    }

    fn describe_variance(&self, design: &Design) -> String {
        let count = design.replicates().unwrap_or_default();
        let method = match (&self.replicates, self.make_replicates) {
            (Some(spec), _) => {
                return match (spec.scale, spec.kind) {
                    (Some(scale), _) => {
                        format!("{count} replicates, scale {}", Significant(scale, 6))
                    }
                    (_, ReplicateKind::Bootstrap) => format!("{count} bootstrap replicates"),
                    (_, ReplicateKind::Fay(rho)) => format!("{count} Fay replicates, ρ = {rho}"),
                    (_, kind) => {
                        format!("{count} {} replicates", format!("{kind:?}").to_uppercase())
                    }
                };
            }
            (_, Some(MakeReplicates::Bootstrap(_))) => {
                format!("{count} Rao–Wu bootstrap replicates")
            }
            (_, Some(MakeReplicates::Jackknife)) => format!("{count} jackknife replicates"),
            (None, None) => "linearised".to_owned(),
        };
        match (design.lonely_strata(), self.lonely.unwrap_or_default()) {
            (0, _) | (_, LonelyPsu::Fail) => method,
            (alone, rule) => {
                format!(
                    "{method}; strata with one PSU: {alone} ({})",
                    format!("{rule:?}").to_lowercase()
                )
            }
        }
    }
}

impl NonResponse {
    fn read(&self, frame: &Frame) -> Result<(Groups, Vec<bool>)> {
        let name = &self.responded;
        let marks = frame.column(name)?.numbers().map_err(|error| frame.trace(error))?;
        if let Some(row) = marks.iter().position(|&mark| mark != 0.0 && mark != 1.0) {
            return Err(frame.bad_value(
                name,
                row,
                "mark respondents with 1 and the others with 0",
            ));
        }
        let classes = complete_keys(frame, &self.classes)?.named_groups();
        Ok((classes, marks.iter().map(|&mark| mark == 1.0).collect()))
    }
}

/// The combinations of columns that must have a value in every row.
pub(super) fn complete_keys(frame: &Frame, names: &[String]) -> Result<crate::Keys> {
    for name in names {
        if frame.column(name)?.present().is_some() {
            frame.identifiers(name)?;
        }
    }
    frame.keys(names)
}
