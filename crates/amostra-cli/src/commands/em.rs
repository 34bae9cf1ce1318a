//! `amostra em`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use amostra::em::{self, Acceleration, Em, Family, LatentModel, Model, Scenario};
use amostra::{Error, Report};
use clap::{Args, Subcommand, ValueEnum};

use super::Context;
use crate::input::{By, Input};

#[derive(Subcommand)]
pub enum Command {
    /// Fit latent-variable models and mixtures by EM, and study the estimator by simulation
    #[command(
        subcommand,
        after_help = "Example:\n  amostra em study --model bernoulli-beta --seed 1"
    )]
    Em(Task),
}

#[derive(Subcommand)]
pub enum Task {
    /// Fit a latent model or a mixture
    #[command(after_help = "Examples:
  amostra em fit fixtures/faithful.csv --model gaussian-mixture \\
      -y eruptions,waiting --components 1-4
  amostra em fit fixtures/hasselblad.csv --model poisson-mixture \\
      -y deaths --counts days --components 2
  amostra em fit visits.csv --model poisson-exponential -y y --group id --posterior rates.csv")]
    Fit(Box<Fit>),
    /// Draw one data set from a latent model
    #[command(
        after_help = "Example:\n  amostra em simulate --model poisson-exponential --theta 2 --n 50 --out visits.csv"
    )]
    Simulate(Simulate),
    /// Measure the bias, MSE and coverage of the estimate of θ
    #[command(
        after_help = "Example:\n  amostra em study --model bernoulli-beta --theta 1,5 --n 20,50,100 --plot study.png"
    )]
    Study(Study),
}

#[derive(Clone, Copy, ValueEnum)]
enum Latent {
    /// Y ~ Poisson(b), with b exponential of rate θ
    PoissonExponential,
    /// Y ~ Bernoulli(b), with b ~ Beta(θ, 1)
    BernoulliBeta,
}

impl From<Latent> for LatentModel {
    fn from(model: Latent) -> Self {
        match model {
            Latent::PoissonExponential => Self::PoissonExponential,
            Latent::BernoulliBeta => Self::BernoulliBeta,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum AnyModel {
    /// Y ~ Poisson(b), with each unit's b exponential of rate θ
    PoissonExponential,
    /// Y ~ Bernoulli(b), with each unit's b ~ Beta(θ, 1)
    BernoulliBeta,
    /// Counts from several Poisson laws
    PoissonMixture,
    /// Points from several normal laws, each with its own covariance
    GaussianMixture,
}

#[derive(Args)]
pub struct Fit {
    #[command(flatten)]
    input: Input,

    /// The model
    #[arg(long)]
    model: AnyModel,

    /// The observations; a Gaussian mixture may have several columns
    #[arg(short, required = true, value_name = "A,B", value_delimiter = ',')]
    y: Vec<String>,

    /// The unit of each observation, in a latent model
    #[arg(long, value_name = "ID", conflicts_with_all = ["components", "counts", "starts"])]
    group: Option<String>,

    /// A mixture's number of components, or a range from which BIC picks
    #[arg(long, value_name = "K|LOW-HIGH", value_parser = components)]
    components: Option<RangeInclusive<usize>>,

    /// How many observations each row of a mixture stands for
    #[arg(long, value_name = "COL")]
    counts: Option<String>,

    #[command(flatten)]
    by: By,

    /// Save each unit's posterior, or each row's probability of each component
    #[arg(long, value_name = "FILE")]
    posterior: Option<PathBuf>,

    /// Save the log-likelihood at each step
    #[arg(long, value_name = "FILE", help_heading = "Iteration")]
    trace: Option<PathBuf>,

    /// Starts for each number of components [default: 18]
    #[arg(long, value_name = "N", help_heading = "Iteration")]
    starts: Option<usize>,

    /// Take plain EM steps, without SQUAREM's jumps
    #[arg(long, help_heading = "Iteration")]
    plain: bool,

    /// Relative distance from the limit at which to stop
    #[arg(long, default_value = "1e-8", help_heading = "Iteration")]
    tolerance: f64,

    /// The most EM steps
    #[arg(long, value_name = "N", default_value_t = 10_000, help_heading = "Iteration")]
    max_iterations: usize,
}

fn components(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    let number =
        |text: &str| text.trim().parse().map_err(|_| "give a number, or a range such as 1-4");
    Ok(number(low)?..=number(high)?)
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Simulate {
    /// The model
    #[arg(long)]
    model: Latent,

    /// The true θ
    #[arg(long)]
    theta: f64,

    /// The number of units
    #[arg(long)]
    n: usize,

    /// Observations of each unit
    #[arg(long, default_value_t = 5)]
    m: usize,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Study {
    /// The model
    #[arg(long)]
    model: Latent,

    /// The true values of θ [default: 1,5,10,20]
    #[arg(long, value_delimiter = ',')]
    theta: Option<Vec<f64>>,

    /// The numbers of units [default: 20,50,100]
    #[arg(long, value_delimiter = ',')]
    n: Option<Vec<usize>>,

    /// Observations of each unit
    #[arg(long, default_value_t = 5)]
    m: usize,

    /// Replicates of each scenario
    #[arg(long, value_name = "N", default_value_t = 1_000)]
    reps: usize,

    /// Also measure the bias and MSE of the predicted b
    #[arg(long)]
    predictions: bool,

    /// Run only this replicate, from 1, and show its estimates; give the study's --seed
    #[arg(long, value_name = "I", conflicts_with = "predictions")]
    replicate: Option<usize>,
}

impl Command {
    pub fn run(self, context: &mut Context) -> anyhow::Result<Report> {
        let Self::Em(task) = self;
        Ok(match task {
            Task::Fit(fit) => fit.run(context)?,
            Task::Simulate(Simulate { model, theta, n, m }) => {
                em::Simulate { model: model.into(), scenario: Scenario { theta, n, m } }
                    .run(&context.options)?
            }
            Task::Study(study) => em::Study {
                model: study.model.into(),
                thetas: study.theta,
                sizes: study.n,
                m: study.m,
                replicates: study.reps,
                predictions: study.predictions,
                only: study.replicate,
            }
            .run(&context.options)?,
        })
    }
}

impl Fit {
    fn run(mut self, context: &Context) -> amostra::Result<Report> {
        for path in self.posterior.iter().chain(&self.trace) {
            self.input.check_table_target(path)?;
        }
        let acceleration = if self.plain { Acceleration::Plain } else { Acceleration::Squarem };
        let em = Em::new()
            .acceleration(acceleration)
            .tolerance(self.tolerance)
            .max_iterations(self.max_iterations);
        let (data, options) = self.input.open_by(&self.by, context)?;
        self.y = data.rejoin(&self.y);
        let fit = em::Fit { model: self.model()?, em, posterior: self.posterior.is_some() };
        let fitted = fit.run_in_full(&data, &options)?;
        if let Some((path, posterior)) = self.posterior.zip(fitted.posterior) {
            posterior.save(path)?;
        }
        if let Some(path) = self.trace {
            fitted.trace.save(path)?;
        }
        Ok(fitted.report)
    }

    fn model(&self) -> amostra::Result<Model> {
        let usage = |message: &str| Error::Usage(message.to_owned());
        let latent = |model| match (&self.y[..], &self.group) {
            ([y], Some(group)) => Ok(Model::Latent { model, y: y.clone(), group: group.clone() }),
            (_, Some(_)) => Err(usage("this model takes one column in -y")),
            (_, None) => {
                Err(usage("this model needs --group, the column that tells the units apart"))
            }
        };
        let mixture = |family| {
            let missing =
                || usage("a mixture needs --components: a number, or a range such as 1-4");
            let components = self.components.clone().ok_or_else(missing)?;
            Ok(Model::Mixture {
                family,
                y: self.y.clone(),
                components,
                counts: self.counts.clone(),
                starts: self.starts,
            })
        };
        match self.model {
            AnyModel::PoissonExponential => latent(LatentModel::PoissonExponential),
            AnyModel::BernoulliBeta => latent(LatentModel::BernoulliBeta),
            AnyModel::PoissonMixture => mixture(Family::Poisson),
            AnyModel::GaussianMixture => mixture(Family::Gaussian),
        }
    }
}
