//! A table with its final weights.

use stat_formula::Column;

use super::{DesignSpec, Sample};
use crate::pnadc::PERIOD;
use crate::{Data, Options, Report, Result};

/// The data with its adjusted and calibrated `weight`, and with its replicates, if it has any, as
/// `weight_001` and so on. A column that had one of these names is kept as `original_weight…`.
#[derive(Debug, Clone, PartialEq)]
pub struct Weights {
    /// The design.
    pub design: DesignSpec,
}

impl Weights {
    /// The weights of this design.
    pub fn new(design: DesignSpec) -> Self {
        Self { design }
    }

    /// Gives the table as the report's rows. All rows are calibrated; a filter only chooses those
    /// that are kept.
    ///
    /// # Errors
    /// A fault in the data or the design.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        let names = data.names();
        let sample = Sample::load(data, &self.design, None, &names, options)?;
        let design = &sample.design;
        let replicates =
            design.replicate_weights(&options.progress).map_err(|error| sample.explain(error))?;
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
        if self.design.pnadc
            && sample.frame.identifiers(PERIOD).is_ok_and(|periods| periods.count() > 1)
        {
            report.notes.push(format!(
                "`weight` sums to the population in each {PERIOD}; for a total over several, \
                 divide it by their number"
            ));
        }
        let adjusted =
            design.calibration_iterations().is_some() || self.design.nonresponse.is_some();
        match scale {
            Some(scale) => {
                report.summarise("scale", scale);
                let usage =
                    format!("--weights weight --replicates 'weight_[0-9]+' --scale {scale}");
                report.notes.push(format!("analyse the result with {usage}"));
            }
            None if adjusted => report.notes.push(
                "`weight` alone does not carry the adjustment's effect on standard errors; \
                 repeat the design when you estimate, or add --make-replicates"
                    .to_owned(),
            ),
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
