//! `amostra survey …`

mod design;
mod glm;
mod sampling;

use amostra::Report;
use amostra::survey::{Intervals, QuantileInterval, Statistic, Survey};
use clap::{Args, Subcommand};

use super::Context;
use crate::input::By;
use design::{BetweenArgs, SurveyInput};

#[derive(Subcommand)]
pub enum Command {
    /// Estimate from a complex survey, weight it, or plan and draw one
    #[command(
        subcommand,
        after_help = "Example:
  amostra survey mean fixtures/apistrat.csv -y api00 --weights pw --strata stype --fpc fpc"
    )]
    Survey(Box<SurveyCommand>),
}

#[derive(Subcommand)]
pub enum SurveyCommand {
    /// Totals, or the population of each level of a text column
    #[command(after_help = "Example:
  amostra survey total fixtures/apiclus1.csv -y enroll --by stype \\
      --weights pw --cluster dnum --fpc fpc")]
    Total {
        /// Variables; without any, the population is counted
        #[arg(short, value_name = "A,B", value_delimiter = ',')]
        y: Vec<String>,
        #[command(flatten)]
        deff: Deff,
        #[command(flatten)]
        analysis: Analysis,
    },
    /// Means, or the share of each level of a text column
    #[command(after_help = "Example:
  amostra survey mean fixtures/apistrat.csv -y api00,enroll --weights pw --strata stype --fpc fpc")]
    Mean {
        #[command(flatten)]
        variables: Variables,
        #[command(flatten)]
        deff: Deff,
        #[command(flatten)]
        analysis: Analysis,
    },
    /// The ratio of two totals
    #[command(after_help = "Example:
  amostra survey ratio fixtures/apistrat.csv -y api_stu -x enroll \\
      --weights pw --strata stype --fpc fpc")]
    Ratio {
        #[command(flatten)]
        variables: Variables,
        /// Denominator
        #[arg(short, value_name = "DEN")]
        x: String,
        #[command(flatten)]
        deff: Deff,
        #[command(flatten)]
        analysis: Analysis,
    },
    /// Medians and other quantiles
    #[command(after_help = "Example:
  amostra survey quantile fixtures/apistrat.csv -y api00 --probs 0.1,0.5,0.9 \\
      --weights pw --strata stype")]
    Quantile {
        #[command(flatten)]
        variables: Variables,
        /// Probabilities
        #[arg(long, value_name = "P,Q", value_delimiter = ',', default_value = "0.5")]
        probs: Vec<f64>,
        #[command(flatten)]
        analysis: Analysis,
    },
    /// The Gini index of inequality
    #[command(after_help = "Example:
  amostra survey gini fixtures/apistrat.csv -y enroll --weights pw --strata stype --fpc fpc")]
    Gini {
        #[command(flatten)]
        variables: Variables,
        #[command(flatten)]
        analysis: Analysis,
    },
    /// The share below a poverty line, the poverty gap or its severity
    #[command(after_help = "Example:
  amostra survey poverty fixtures/apistrat.csv -y api00 --line 600 --alpha 1 \\
      --weights pw --strata stype")]
    Poverty {
        #[command(flatten)]
        variables: Variables,
        /// Poverty line; those strictly below it are poor
        #[arg(long, value_name = "Z", allow_negative_numbers = true)]
        line: f64,
        /// 0 for the share of the poor, 1 for the gap, 2 for its severity
        #[arg(long, value_name = "A", default_value = "0", allow_negative_numbers = true)]
        alpha: f64,
        #[command(flatten)]
        deff: Deff,
        #[command(flatten)]
        analysis: Analysis,
    },
    /// Shares of a two-way table, with the Rao-Scott test of independence
    #[command(after_help = "Example:
  amostra survey table fixtures/apiclus1.csv --rows sch_wide --cols stype \\
      --weights pw --cluster dnum")]
    Table {
        /// Column that gives the table's rows
        #[arg(long, value_name = "A")]
        rows: String,
        /// Column that gives its columns
        #[arg(long, value_name = "B")]
        cols: String,
        #[command(flatten)]
        deff: Deff,
        #[command(flatten)]
        analysis: Analysis,
    },
    /// Linear, logistic or Poisson regression, with joint tests
    #[command(override_usage = "amostra survey glm [OPTIONS] <FILE>... <FORMULA>")]
    #[command(long_about = super::regression::with_formula("Regression under a survey design"))]
    #[command(after_help = "Example:
  amostra survey glm fixtures/apistrat.csv 'api00 ~ meals + stype' --test stype \\
      --weights pw --strata stype")]
    Glm(glm::Glm),
    /// Write the data with its calibrated `weight`, and its replicates if any
    #[command(after_help = "Example:
  amostra survey weights fixtures/apistrat.csv --margin stype=fpc --out weighted.csv")]
    Weights(SurveyInput),
    #[command(flatten)]
    Sampling(sampling::Command),
}

#[derive(Args)]
#[group(skip)]
pub struct Variables {
    /// Variables
    #[arg(short, required = true, value_name = "A,B", value_delimiter = ',')]
    y: Vec<String>,
}

#[derive(Args)]
#[group(skip)]
pub struct Deff {
    /// Add the design effect: the variance over that of a simple random sample
    #[arg(long, conflicts_with = "between")]
    deff: bool,
}

/// What every estimate takes.
#[derive(Args)]
#[group(skip)]
pub struct Analysis {
    #[command(flatten)]
    by: By,
    #[command(flatten)]
    between: BetweenArgs,
    /// Give R's intervals, which are too short where a few units sway an estimate, and for
    /// quantiles of tied values
    #[arg(long)]
    r_compatible: bool,
    #[command(flatten)]
    input: SurveyInput,
}

impl Analysis {
    fn intervals(&self) -> Intervals {
        if self.r_compatible { Intervals::Plain } else { Intervals::Adjusted }
    }

    fn run(
        self,
        mut statistic: Statistic,
        deff: Option<Deff>,
        context: &Context,
    ) -> amostra::Result<Report> {
        let intervals = self.intervals();
        let (data, design) = self.input.open(context)?;
        if let Statistic::Total { y }
        | Statistic::Mean { y }
        | Statistic::Ratio { y, .. }
        | Statistic::Quantile { y, .. }
        | Statistic::Gini { y }
        | Statistic::Poverty { y, .. } = &mut statistic
        {
            *y = data.rejoin(y);
        }
        let (between, deff) = (self.between.between(), deff.is_some_and(|option| option.deff));
        Survey { design, statistic, between, deff, intervals }
            .run(&data, &self.by.options(&data, context))
    }
}

impl Command {
    pub fn run(self, context: &mut Context) -> anyhow::Result<Report> {
        use SurveyCommand::*;
        let Self::Survey(command) = self;
        Ok(match *command {
            Total { y, deff, analysis } => {
                analysis.run(Statistic::Total { y }, Some(deff), context)
            }
            Mean { variables: Variables { y }, deff, analysis } => {
                analysis.run(Statistic::Mean { y }, Some(deff), context)
            }
            Ratio { variables: Variables { y }, x, deff, analysis } => {
                analysis.run(Statistic::Ratio { y, x }, Some(deff), context)
            }
            Quantile { variables: Variables { y }, probs, analysis } => {
                let interval = if analysis.r_compatible {
                    QuantileInterval::RCompatible
                } else {
                    QuantileInterval::default()
                };
                analysis.run(Statistic::Quantile { y, probs, interval }, None, context)
            }
            Gini { variables: Variables { y }, analysis } => {
                analysis.run(Statistic::Gini { y }, None, context)
            }
            Poverty { variables: Variables { y }, line, alpha, deff, analysis } => {
                analysis.run(Statistic::Poverty { y, line, alpha }, Some(deff), context)
            }
            Table { rows, cols, deff, analysis } => {
                analysis.run(Statistic::Table { rows, columns: cols }, Some(deff), context)
            }
            Glm(glm) => glm.run(context),
            Sampling(command) => command.run(context),
            Weights(input) => {
                let (data, design) = input.open(context)?;
                amostra::survey::Weights::new(design).run(&data, &context.options)
            }
        }?)
    }
}
