//! A table with its final weights.

use stat_formula::Column;

use super::{Inference, Sample, SurveyDesign};
use crate::message::{set_to, setting};
use crate::pnadc::{PERIOD, usable_names};
use crate::settings::Settings;
use crate::{Analysis, Options, Report, Result};

/// The data with its calibrated `weight`, and its replicates if any.
///
/// The replicates are `weight_001` and so on. A column that had one of these names is kept as
/// `original_weight…`. All rows are calibrated; a filter only chooses those that are kept.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Weights {}

impl Analysis for Weights {
    type Subject = SurveyDesign;

    fn name(&self) -> &'static str {
        "survey weights"
    }

    fn analyse(&self, survey: &SurveyDesign, options: &Options) -> Result<Report> {
        let data = survey.data();
        let names = usable_names(data);
        let sample = Sample::load(survey, &names, false, &Inference::default(), options)?;
        let (design, spec) = (sample.design(), &sample.built.spec);
        let replicates = design
            .replicate_weights(&options.progress)
            .map_err(|error| sample.built.explain(&sample.frame, error))?;
        let scale = replicates.as_ref().map(|replicates| replicates.scale);
        let digits = design.replicates().unwrap_or_default().to_string().len().max(3);
        let replicate = |(at, weights): (usize, Vec<f64>)| {
            Column::of_numbers(&format!("weight_{:0digits$}", at + 1), weights)
        };
        let mut added = vec![Column::of_numbers("weight", design.weights().to_vec())];
        added.extend(
            replicates
                .into_iter()
                .flat_map(|replicates| replicates.columns)
                .enumerate()
                .map(replicate),
        );

        let mut columns = Vec::new();
        for name in &names {
            let mut free = name.clone();
            while is_reserved(&free, scale.is_some()) || free != *name && names.contains(&free) {
                free.insert_str(0, "original_");
            }
            columns.push(sample.frame.column(name)?.clone().renamed(&free));
        }
        columns.extend(added);
        if let Some(selected) = sample.frame.selected() {
            let rows: Vec<u32> =
                (0..selected.len() as u32).filter(|&row| selected[row as usize]).collect();
            columns.iter_mut().for_each(|column| *column = column.take(&rows));
        }

        let mut report = Report::on(data, Column::into_batch(columns)?);
        sample.describe("Final weights", &mut report);
        let spread = design.weight_summary();
        report.summarise("population", spread.sum).summarise("min_weight", spread.least);
        report.summarise("max_weight", spread.greatest).summarise("kish_deff", spread.kish_deff);
        if survey.periods()?.is_some() {
            report.note(format!(
                "`weight` sums to the population in each {PERIOD}; for a total over several, \
                 divide it by their number"
            ));
        }
        let adjusted = design.calibration_iterations().is_some() || spec.responded.is_some();
        match scale {
            Some(scale) => {
                report.summarise("scale", scale);
                // The strata and PSUs give each domain its degrees of freedom.
                let ids = [
                    ("strata", &spec.strata[..]),
                    ("cluster", spec.clusters.get(..1).unwrap_or_default()),
                ];
                let ids = ids.into_iter().filter(|(_, names)| !names.is_empty());
                let mut usage = vec![set_to("weights", "weight")];
                usage.extend(ids.map(|(name, names)| set_to(name, names.join(","))));
                usage.extend([set_to("replicates", "weight_[0-9]+"), set_to("scale", scale)]);
                usage.extend(spec.df.map(|df| set_to("df", df)));
                if spec.centre == super::Centre::Mean {
                    usage.push(set_to("center", "mean"));
                }
                report.note(format!("analyse the result with {}", usage.join(" ")));
            }
            None if adjusted => report.note(format!(
                "`weight` alone does not carry the adjustment's effect on standard errors; \
                 repeat the design when you estimate, or add {}",
                setting("make_replicates")
            )),
            None => {}
        }
        Ok(report)
    }
}

/// Whether a name could be taken for the new weight or one of its replicates.
fn is_reserved(name: &str, replicated: bool) -> bool {
    let number = name.strip_prefix("weight_").filter(|number| !number.is_empty() && replicated);
    name == "weight"
        || number.is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
}
