use smooth::{Convention, Rule};

use super::{Variable, fault, read, weighted_by};
use crate::report::by_group;
use crate::{Data, Options, Report, Result};

/// The bandwidths that rules give for the density of one column. Rows: `rule`, `bandwidth`.
#[derive(Debug, Clone)]
pub struct Bandwidths {
    /// The column.
    pub x: String,
    /// The rules. One that has no solution gives null, with a note.
    pub rules: Vec<Rule>,
    /// A column of weights.
    pub weights: Option<String>,
    /// Whether to give the accurate values or R's.
    pub convention: Convention,
}

impl Bandwidths {
    /// Every rule.
    pub fn new(x: impl Into<String>) -> Self {
        Self {
            x: x.into(),
            rules: Rule::ALL.to_vec(),
            weights: None,
            convention: Convention::Accurate,
        }
    }

    /// Applies the rules.
    ///
    /// # Errors
    /// A column that is missing, not numeric or constant, or a bad weight.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        let weights = self.weights.as_deref();
        let frame = read(data, &[&self.x], weights, options)?;
        let (mut report, _) = by_group(&frame, &options.by, |group, part| {
            let fault = |error| fault(group, &self.x, error);
            let variable = Variable::read(group, &self.x, weights)?;
            let sample = variable.sample().map_err(fault)?;
            let rule_of_thumb = sample.bandwidth(Rule::Nrd0).map_err(fault)?;
            for &rule in &self.rules {
                let found = sample.bandwidth_as(rule, self.convention).ok();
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
        let like_r = if self.convention == Convention::R { ", as R computes them" } else { "" };
        let (x, weights) = (&self.x, weighted_by(weights));
        report.heading.push(format!("Bandwidths for the density of {x}{weights}{like_r}"));
        Ok(report)
    }
}
