//! A design in words.

use stat_types::Significant;
use survey_core::{Distance, LonelyPsu, ReplicateKind};

use super::MakeReplicates;
use super::build::Built;

impl Built {
    /// The lines of a heading.
    pub fn describe(&self) -> [String; 3] {
        let Self { spec, design, .. } = self;
        let mut sample = format!("Sample: {} rows", design.rows());
        if let Some(psu) = spec.clusters.first() {
            sample += &format!(", {} PSUs ({psu})", design.psus());
        }
        if !spec.strata.is_empty() {
            sample += &format!(", {} strata ({})", design.strata(), spec.strata.join(", "));
        }
        if !spec.fpc.is_empty() {
            sample += &format!(", without replacement ({})", spec.fpc.join(", "));
        }
        let weights = format!("Weights: {}", self.describe_weights());
        [sample, weights, format!("Variance: {}", self.describe_variance())]
    }

    fn describe_weights(&self) -> String {
        let spec = &self.spec;
        let mut steps = vec![match &spec.weights {
            Some(name) => name.clone(),
            None if spec.fpc.is_empty() => "equal".to_owned(),
            None => "from the population counts".to_owned(),
        }];
        steps.extend(spec.responded.as_ref().map(|_| "adjusted for non-response".to_owned()));
        let mut margins: Vec<String> = spec.margins.iter().map(|m| m.columns.join(" × ")).collect();
        margins
            .extend(spec.known_totals.iter().map(|known| format!("the total of {}", known.column)));
        let method = match spec.calibration {
            _ if margins.len() == 1
                && spec.known_totals.is_empty()
                && spec.equal_within.is_empty() =>
            {
                "post-stratified by"
            }
            Distance::Raking => "raked to",
            _ => "calibrated linearly to",
        };
        let listed = |lead: &str, names: &[String], joint: &str| {
            (!names.is_empty()).then(|| format!("{lead} {}", names.join(joint)))
        };
        steps.extend(listed(method, &margins, " and "));
        steps.extend(listed("within each", &spec.calibrate_within, " × "));
        steps.extend(listed("equal within", &spec.equal_within, " × "));
        steps.extend(spec.bounds.map(|(low, high)| format!("factors from {low} to {high}")));
        steps.join(", ")
    }

    pub fn describe_variance(&self) -> String {
        let Self { spec, design, .. } = self;
        let count = design.replicates().unwrap_or_default();
        if let Ok(Some(kind)) = spec.replicate_kind() {
            return match (&spec.scale[..], kind) {
                (&[scale], _) => format!("{count} replicates, scale {}", Significant(scale, 6)),
                ([_, ..], _) => format!("{count} replicates, each with its own scale"),
                (_, ReplicateKind::Bootstrap) => format!("{count} bootstrap replicates"),
                (_, ReplicateKind::Fay(rho)) => format!("{count} Fay replicates, ρ = {rho}"),
                (_, kind) => format!("{count} {} replicates", format!("{kind:?}").to_uppercase()),
            };
        }
        let method = match spec.make_replicates {
            Some(MakeReplicates::Bootstrap) => format!("{count} Rao–Wu bootstrap replicates"),
            Some(MakeReplicates::Jackknife) => format!("{count} jackknife replicates"),
            None => "linearised".to_owned(),
        };
        match (design.lonely_strata(), spec.lonely.unwrap_or_default()) {
            (0, _) | (_, LonelyPsu::Fail) => method,
            (alone, rule) => {
                let rule = format!("{rule:?}").to_lowercase();
                format!("{method}; strata with one PSU: {alone} ({rule})")
            }
        }
    }
}
