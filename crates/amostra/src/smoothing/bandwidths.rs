use smooth::Rule;

use super::{Variable, convention, fault, read, weighted_by};
use crate::report::by_group;
use crate::settings::Settings;
use crate::{Analysis, Data, Options, Report, Result};

/// Compare the bandwidths that rules give for a density.
///
/// Rows: `rule`, `bandwidth`. A rule that has no solution gives null, with a note.
#[derive(Debug, Clone, Settings)]
pub struct Bandwidths {
    /// The numeric column.
    #[setting(required, kind = Column)]
    pub x: String,
    /// The rules to apply.
    #[setting(name = "rule", default = Rule::ALL.to_vec(), value = "RULE,...")]
    pub rules: Vec<Rule>,
    /// Column of weights.
    #[setting(kind = Column)]
    pub weights: Option<String>,
    /// Give R's numbers, which come from 1,000 bins and a search that stops early.
    pub r_compatible: bool,
}

impl Bandwidths {
    /// Every rule.
    pub fn new(x: impl Into<String>) -> Self {
        Self { x: x.into(), ..Self::default() }
    }

    /// Applies the rules.
    ///
    /// # Errors
    /// A column that is missing, not numeric or constant, or a bad weight.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }
}

impl Analysis for Bandwidths {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "bandwidth"
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let weights = self.weights.as_deref();
        let frame = read(data, &[&self.x], weights, options)?;
        let (mut report, _) = by_group(&frame, &options.by, |group, part| {
            let fault = |error| fault(group, &self.x, error);
            let variable = Variable::read(group, &self.x, weights)?;
            let sample = variable.sample().map_err(fault)?;
            let rule_of_thumb = sample.bandwidth(Rule::Nrd0).map_err(fault)?;
            for &rule in &self.rules {
                let convention = convention(self.r_compatible);
                let found =
                    sample.bandwidth_with_progress(rule, convention, &options.progress).ok();
                let note = match found {
                    None if matches!(rule, Rule::Ucv | Rule::Bcv) => {
                        Some("the criterion has no local minimum")
                    }
                    None => Some("the equation has no solution"),
                    Some(h) if h < rule_of_thumb / 10.0 => {
                        Some("under a tenth of nrd0: ties or sharp peaks")
                    }
                    Some(_) => None,
                };
                part.row().set("rule", rule.name()).set("bandwidth", found).note(note);
            }
            part.summarise("n", sample.n());
            Ok(())
        })?;
        let like_r = if self.r_compatible { ", as R computes them" } else { "" };
        let (x, weights) = (&self.x, weighted_by(weights));
        report.heading.push(format!("Bandwidths for the density of {x}{weights}{like_r}"));
        Ok(report)
    }
}
