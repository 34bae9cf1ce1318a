//! One fit per group, with its posterior and trace.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use em_sim::{Acceleration, Em, Family, LatentModel, Mixture, Step};
use stat_formula::Column;

use super::{latent, mixture};
use crate::figure::Panel;
use crate::message::setting;
use crate::report::{Part, by_group, keyed_batch, size};
use crate::settings::{self, Settings, choices};
use crate::{Analysis, Data, Error, Frame, Options, Report, Result};

/// What EM can fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Model {
    /// Y ~ Poisson(b), with each unit's b exponential of rate θ.
    PoissonExponential,
    /// Y ~ Bernoulli(b), with each unit's b ~ Beta(θ, 1).
    BernoulliBeta,
    /// Counts from several Poisson laws.
    PoissonMixture,
    /// Points from several normal laws, each with its own covariance.
    GaussianMixture,
}

choices!(Model {
    "poisson-exponential" => PoissonExponential,
    "bernoulli-beta" => BernoulliBeta,
    "poisson-mixture" => PoissonMixture,
    "gaussian-mixture" => GaussianMixture,
});

/// Fit a latent model or a mixture.
#[derive(Debug, Clone, Settings)]
pub struct Fit {
    /// Counts or yes-or-no answers around each unit's own rate, or a mixture of several laws.
    #[setting(required, default = Model::GaussianMixture)]
    pub model: Model,
    /// The observations; a Gaussian mixture may have several columns.
    #[setting(required, kind = Column)]
    pub y: Vec<String>,
    /// The unit of each observation, in a latent model.
    #[setting(kind = Column, excludes = "components counts starts")]
    pub group: Option<String>,
    /// A mixture's number of components, or a range from which BIC picks.
    #[setting(value = "K|LOW-HIGH")]
    pub components: Option<RangeInclusive<usize>>,
    /// How many observations each row of a mixture stands for.
    #[setting(kind = Column)]
    pub counts: Option<String>,
    /// Save each unit's posterior, or each row's probability of each component.
    #[setting(kind = TableOutput)]
    pub posterior: Option<PathBuf>,

    /// Save the log-likelihood at each step.
    #[setting(section = "Iteration", kind = TableOutput)]
    pub trace: Option<PathBuf>,
    /// Where to start: θ, by default 1; or in place of a search, each component's means in turn.
    #[setting(excludes = "starts")]
    pub start: Vec<f64>,
    /// Starts for each number of components; by default 18, and up to 180 while they disagree.
    pub starts: Option<usize>,
    /// Take plain EM steps, without SQUAREM's jumps.
    pub plain: bool,
    /// Relative distance from the limit at which to stop.
    #[setting(default = 1e-8)]
    pub tolerance: f64,
    /// The most EM steps.
    #[setting(default = 10_000)]
    pub max_iterations: usize,
}

/// A model with what it needs.
enum Checked<'a> {
    Latent(LatentModel, &'a String),
    Mixture(Family, RangeInclusive<usize>),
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
    /// A fit of these columns by SQUAREM. A latent model also needs `group`, and a mixture `components`.
    pub fn new(model: Model, y: Vec<String>) -> Self {
        Self { model, y, ..Self::default() }
    }

    /// Runs it.
    ///
    /// # Errors
    /// Values that the model cannot produce, or a mixture that has no fit.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    pub(super) fn driver(&self) -> Em {
        let acceleration = if self.plain { Acceleration::Plain } else { Acceleration::Squarem };
        let em = Em::new().acceleration(acceleration);
        em.tolerance(self.tolerance).max_iterations(self.max_iterations)
    }

    fn checked(&self) -> Result<Checked<'_>> {
        let latent = |model| match (&self.group, self.y.len()) {
            (Some(group), 1) => Ok(Checked::Latent(model, group)),
            (Some(_), _) => Err(format!("this model takes one column in {}", setting("y"))),
            (None, _) => Err(format!(
                "this model needs {}, the column that tells the units apart",
                setting("group")
            )),
        };
        let mixture = |family| match &self.components {
            Some(components) => Ok(Checked::Mixture(family, components.clone())),
            None => Err(format!(
                "a mixture needs {}: a number, or a range such as 1-4",
                setting("components")
            )),
        };
        let checked = match self.model {
            Model::PoissonExponential => latent(LatentModel::PoissonExponential),
            Model::BernoulliBeta => latent(LatentModel::BernoulliBeta),
            Model::PoissonMixture => mixture(Family::Poisson),
            Model::GaussianMixture => mixture(Family::Gaussian),
        };
        checked.map_err(Error::usage)
    }

    fn fit(
        &self,
        model: &Checked,
        frame: &Frame,
        part: &mut Part,
        options: &Options,
    ) -> Result<Details> {
        let (family, components) = match model {
            Checked::Latent(model, group) => {
                return latent::fit(self, *model, [&self.y[0], group], frame, part, options);
            }
            Checked::Mixture(family, components) => (*family, components.clone()),
        };
        let counts = self.counts.as_ref().map(|counts| frame.numbers(counts)).transpose()?;
        let mut mixture = Mixture::new(family, components).em(self.driver()).level(options.level);
        mixture =
            mixture.seed(part.seed(options.draw_seed())).progress(options.progress_in_group());
        if let Some(starts) = self.starts {
            mixture = mixture.starts(starts);
        }
        if !self.start.is_empty() {
            mixture = mixture.start_at(&self.start);
        }
        mixture::fit(self, mixture, &self.y, counts.as_deref(), frame, part, options)
    }
}

impl Analysis for Fit {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "em fit"
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let model = self.checked()?;
        let used = settings::columns(self);
        let frame = data.read(&[&used[..], &options.by].concat())?.complete(&used)?;
        if let (Some(_), Some(components)) = (&self.posterior, &self.components) {
            let cells = frame.len() as f64 * *components.end() as f64;
            size::check_cells(cells, &["components", "where"])?;
        }
        let (mut report, groups) =
            by_group(&frame, &options.by, |frame, part| self.fit(&model, frame, part, options))?;

        let y = self.y.join(", ");
        let (heading, keys) = match model {
            Checked::Latent(model, group) => (
                format!("{} model of {y}, by {group}", super::name_of(model)),
                self.group.as_slice(),
            ),
            Checked::Mixture(family, _) => {
                report.summarise("seed", options.draw_seed());
                (format!("{family:?} mixture of {y}"), &self.y[..])
            }
        };
        let (mut posteriors, mut traces, mut panels) = (Vec::new(), Vec::new(), Vec::new());
        for (_, details) in groups {
            posteriors.push(details.posterior);
            traces.push(details.trace);
            panels.extend(details.panels);
        }
        report.figure = options.figure.then(|| super::figures::fit(self, &heading, panels));
        report.heading.push(heading);
        if let Some(path) = &self.posterior {
            Table::stack(data, &[&options.by[..], keys].concat(), posteriors)?.save(path)?;
        }
        if let Some(path) = &self.trace {
            Table::stack(data, &options.by, traces)?.save(path)?;
        }
        Ok(report)
    }
}
