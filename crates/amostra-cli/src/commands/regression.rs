//! `amostra lm` and `amostra glm`.

use std::path::PathBuf;

use amostra::Report;
use amostra::regression::{Covariance, Family, Penalty, Regression};
use clap::{Args, Subcommand, ValueEnum};

use super::Context;
use crate::input::{By, Input};

#[derive(Subcommand)]
pub enum Command {
    /// Linear or ridge regression, with robust standard errors
    #[command(override_usage = "amostra lm [OPTIONS] <FILE>... <FORMULA>", long_about = with_formula("Linear or ridge regression"))]
    #[command(after_help = "Examples:
  amostra lm fixtures/mtcars.csv 'log(mpg) ~ wt + factor(cyl)' --test cyl
  amostra lm fixtures/apipop.csv 'api00 ~ meals * stype' --cluster dnum")]
    Lm {
        #[command(flatten)]
        model: Model,
        /// Ridge penalty on the standardised predictors, or `cv` for the best by leave-one-out
        #[arg(long, value_name = "LAMBDA|cv", value_parser = penalty, allow_negative_numbers = true)]
        ridge: Option<Penalty>,
    },
    /// Logistic or Poisson regression
    #[command(override_usage = "amostra glm [OPTIONS] --family <FAMILY> <FILE>... <FORMULA>", long_about = with_formula("Logistic or Poisson regression"))]
    #[command(after_help = "Examples:
  amostra glm fixtures/mtcars.csv 'am ~ hp + wt' --family binomial
  amostra glm fixtures/apistrat.csv 'api_stu ~ stype + offset(log(enroll))' --family poisson")]
    Glm {
        #[command(flatten)]
        model: Model,
        /// Law of the response
        #[arg(long)]
        family: FamilyName,
    },
}

#[derive(Args)]
#[group(skip)]
pub struct Model {
    #[command(flatten)]
    input: Input,
    /// Column of weights
    #[arg(long, value_name = "W")]
    weights: Option<String>,
    /// Standard errors, with their plain t intervals [default: hc1, but classical for a glm without
    /// weights or clusters; with intervals adjusted where they would mislead]
    #[arg(long, ignore_case = true)]
    se: Option<StandardErrors>,
    /// Column within whose groups errors may be correlated
    #[arg(long, value_name = "C")]
    cluster: Option<String>,
    /// Test that all coefficients of a term are zero; repeat it to test several terms together
    #[arg(long, value_name = "TERM")]
    test: Vec<String>,
    /// Save the model for `predict`
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    #[command(flatten)]
    by: By,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FamilyName {
    /// Least squares
    #[value(aliases = ["linear", "normal"])]
    Gaussian,
    /// Logistic, for 0 or 1, two categories, or shares
    #[value(aliases = ["logit", "logistic"])]
    Binomial,
    /// Log-linear, for counts
    Poisson,
}

impl From<FamilyName> for Family {
    fn from(name: FamilyName) -> Self {
        match name {
            FamilyName::Gaussian => Self::Gaussian,
            FamilyName::Binomial => Self::Binomial,
            FamilyName::Poisson => Self::Poisson,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum StandardErrors {
    /// Robust to unequal variances, as Stata's `robust`
    #[value(alias = "robust")]
    Hc1,
    /// Without a correction for the size of the sample
    Hc0,
    /// Corrected for leverage
    Hc2,
    /// Close to the jackknife
    Hc3,
    /// The model's own, as R's `summary` gives them
    Classical,
}

impl From<StandardErrors> for Covariance {
    fn from(name: StandardErrors) -> Self {
        match name {
            StandardErrors::Hc0 => Self::Hc0,
            StandardErrors::Hc1 => Self::Hc1,
            StandardErrors::Hc2 => Self::Hc2,
            StandardErrors::Hc3 => Self::Hc3,
            StandardErrors::Classical => Self::Classical,
        }
    }
}

/// A command's long description, with the notation of formulas.
pub fn with_formula(about: &str) -> String {
    format!(
        "{about}

FORMULA is in R's notation, and in quotes:
  y ~ a + b           terms; a text column is a factor
  y ~ . - a           every other column but a
  y ~ a:b, y ~ a*b    an interaction, without or with a + b
  y ~ a - 1           no intercept
  factor(a, ref=3)    numbers as categories, and the reference level
  log(a), I(a^2)      any expression that --derive takes
  offset(log(t))      a term whose coefficient is 1
  `odd name`          a column with spaces or signs in its name"
    )
}

fn penalty(text: &str) -> Result<Penalty, &'static str> {
    match text {
        "cv" => Ok(Penalty::LeaveOneOut),
        _ => text.parse().map(Penalty::Fixed).map_err(|_| "give a number, or `cv`"),
    }
}

impl Command {
    pub fn run(self, context: &mut Context) -> anyhow::Result<Report> {
        let (model, family, ridge) = match self {
            Self::Lm { model, ridge } => (model, Family::Gaussian, ridge),
            Self::Glm { model, family } => (model, family.into(), None),
        };
        let Model { mut input, weights, se, cluster, test, save, by } = model;
        let formula = input.take_formula()?;
        let regression = Regression {
            formula,
            family,
            weights,
            covariance: se.map(Into::into),
            cluster,
            ridge,
            test,
        };
        let (data, options) = input.open_by(&by, context)?;
        let Some(path) = save else { return Ok(regression.run(&data, &options)?) };
        input.check_target(&path)?;
        let (report, fitted) = regression.fit(&data, &options)?;
        amostra::model::Model::of_regression(&data, fitted)?.save(path)?;
        Ok(report)
    }
}
