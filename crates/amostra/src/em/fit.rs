//! One fit per group, with its posterior and trace.

use std::ops::RangeInclusive;

use em_sim::{Em, Family, LatentModel, Step};
use stat_formula::Column;

use super::{latent, mixture};
use crate::figure::Panel;
use crate::report::{by_group, keyed_batch};
use crate::{Data, Options, Report, Result};

/// A model, with the columns that it describes.
#[derive(Debug, Clone)]
pub enum Model {
    /// Repeated observations of units that each have a latent value.
    Latent {
        /// Which of the two models.
        model: LatentModel,
        /// The observations.
        y: String,
        /// The unit of each.
        group: String,
    },
    /// A finite mixture.
    Mixture {
        /// The law of the components.
        family: Family,
        /// The observations.
        y: Vec<String>,
        /// The numbers of components among which BIC chooses.
        components: RangeInclusive<usize>,
        /// How many observations each row stands for.
        counts: Option<String>,
        /// The number of starts, if not the usual one.
        starts: Option<usize>,
    },
}

impl Model {
    /// A mixture in which each row is one observation.
    pub fn mixture(family: Family, y: Vec<String>, components: RangeInclusive<usize>) -> Self {
        Self::Mixture { family, y, components, counts: None, starts: None }
    }
}

/// Fits a model by EM.
#[derive(Debug, Clone)]
pub struct Fit {
    /// The model.
    pub model: Model,
    /// The driver.
    pub em: Em,
    /// Whether [`run_in_full`](Self::run_in_full) makes the posterior table.
    pub posterior: bool,
}

/// All the tables of a fit.
#[derive(Debug, Clone)]
pub struct Fitted {
    /// The estimates.
    pub report: Report,
    /// If asked for: each unit's posterior, or each row's probability of each component.
    pub posterior: Option<Report>,
    /// The log-likelihood, and θ in a latent model, at each point that the iteration accepted.
    pub trace: Report,
}

/// What a group's fit leaves besides its rows.
#[derive(Default)]
pub(super) struct Details {
    pub posterior: Table,
    pub trace: Table,
    pub panels: Vec<Panel>,
}

/// Columns of numbers about some rows of the data.
#[derive(Default)]
pub(super) struct Table {
    /// The place in the files of the row that each line is about.
    pub origins: Vec<u32>,
    pub columns: Vec<(String, Vec<f64>)>,
}

impl Table {
    pub fn of_trace(origin: usize, trace: &[Step]) -> Self {
        let iterations = trace.iter().map(|step| step.iteration as f64).collect();
        let log_likelihoods = trace.iter().map(|step| step.log_likelihood).collect();
        Self {
            origins: vec![origin as u32; trace.len()],
            columns: vec![
                ("iteration".into(), iterations),
                ("log_likelihood".into(), log_likelihoods),
            ],
        }
    }

    /// One table after another, led by the `keys` of their rows. A column that one lacks is null.
    fn stack(data: &Data, keys: &[String], tables: Vec<Self>) -> Result<Report> {
        let mut all = Self::default();
        for table in tables {
            for (name, values) in table.columns {
                let known = all.columns.iter().position(|(known, _)| *known == name);
                let position = known.unwrap_or_else(|| {
                    all.columns.push((name, Vec::new()));
                    all.columns.len() - 1
                });
                all.columns[position].1.resize(all.origins.len(), f64::NAN);
                all.columns[position].1.extend(values);
            }
            all.origins.extend(table.origins);
        }
        let keys = data.read_all(keys)?.take(&all.origins);
        let results = all.columns.into_iter().map(|(name, mut values)| {
            values.resize(all.origins.len(), f64::NAN);
            Column::of_numbers(&name, values)
        });
        Ok(Report::new(keyed_batch(keys.columns().iter().cloned(), results.collect())?))
    }
}

impl Fit {
    /// A fit by SQUAREM.
    pub fn new(model: Model) -> Self {
        Self { model, em: Em::new(), posterior: false }
    }

    /// The estimates.
    ///
    /// # Errors
    /// Values that the model cannot produce, or a mixture that has no fit.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        Ok(self.run_in_full(data, options)?.report)
    }

    /// The estimates, the trace and, if asked for, the posterior.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_in_full(&self, data: &Data, options: &Options) -> Result<Fitted> {
        let (used, keys) = match &self.model {
            Model::Latent { y, group, .. } => (vec![y.clone(), group.clone()], vec![group.clone()]),
            Model::Mixture { y, counts, .. } => {
                (y.iter().chain(counts).cloned().collect(), y.clone())
            }
        };
        let frame = data.read(&[&used[..], &options.by].concat())?.complete(&used)?;
        let seed = options.draw_seed();
        let (mut report, groups) =
            by_group(&frame, &options.by, |frame, part| match &self.model {
                Model::Latent { model, y, group } => {
                    latent::fit(self, *model, [y, group], frame, part, options)
                }
                Model::Mixture { family, y, components, counts, starts } => {
                    let counts = counts.as_ref().map(|counts| frame.numbers(counts)).transpose()?;
                    let mut mixture = em_sim::Mixture::new(*family, components.clone());
                    mixture = mixture.em(self.em).level(options.level).seed(part.seed(seed));
                    if options.by.is_empty() {
                        mixture = mixture.progress(options.progress.clone());
                    }
                    if let Some(starts) = *starts {
                        mixture = mixture.starts(starts);
                    }
                    mixture::fit(self, mixture, y, counts.as_deref(), frame, part, options)
                }
            })?;

        let heading = match &self.model {
            Model::Latent { model, y, group } => {
                format!("{} model of {y}, by {group}", super::name_of(*model))
            }
            Model::Mixture { family, y, .. } => {
                report.summarise("seed", seed);
                format!("{family:?} mixture of {}", y.join(", "))
            }
        };
        let (mut posteriors, mut traces, mut panels) = (Vec::new(), Vec::new(), Vec::new());
        for (_, details) in groups {
            posteriors.push(details.posterior);
            traces.push(details.trace);
            panels.extend(details.panels);
        }
        report.figure = options.figure.then(|| super::figures::fit(&self.model, &heading, panels));
        report.heading.push(heading);
        let keys = [&options.by[..], &keys].concat();
        Ok(Fitted {
            report,
            posterior: self.posterior.then(|| Table::stack(data, &keys, posteriors)).transpose()?,
            trace: Table::stack(data, &options.by, traces)?,
        })
    }
}
