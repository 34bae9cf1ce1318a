use std::path::PathBuf;

use amostra::Report;
use amostra::resampling::{Blocks, Boot, Jackknife, Method, RegressionScheme, Statistic, Target};
use amostra::survey::Between;
use clap::{Args, Subcommand, ValueEnum};

use super::Context;
use crate::input::{By, Input};

#[derive(Subcommand)]
pub enum Command {
    /// Bootstrap a statistic or a regression: standard error, bias and intervals
    #[command(after_help = "\
Examples:
  amostra boot fixtures/chicks.csv -y gain --stat median
  amostra boot fixtures/law.csv -y LSAT,GPA --stat cor --interval t,bca,percentile
  amostra boot fixtures/apiclus1.csv -y api00 --stat mean --cluster dnum
  amostra boot fixtures/mtcars.csv --formula 'mpg ~ wt + hp' --scheme wild")]
    Boot(BootArgs),
    /// Jackknife a statistic: standard error, bias and influence values
    #[command(after_help = "\
Example:
  amostra jackknife fixtures/law.csv -y LSAT,GPA --stat cor")]
    Jackknife(JackknifeArgs),
}

#[derive(Args)]
pub struct BootArgs {
    /// The column, or two for cor, spearman and ratio
    #[arg(short, value_name = "A[,B]", value_delimiter = ',', required_unless_present = "formula")]
    y: Vec<String>,

    /// mean, median, var, sd, geomean, quantile:P, trimmed:P, cor, spearman or ratio
    #[arg(long, default_value = "mean")]
    stat: Statistic,

    /// Bootstrap the least-squares coefficients of this model instead
    #[arg(long, conflicts_with_all = ["y", "stat", "between"])]
    formula: Option<String>,

    /// What a regression resamples
    #[arg(long, default_value = "pairs", requires = "formula", conflicts_with = "y")]
    scheme: SchemeArg,

    /// Number of resamples
    #[arg(long, value_name = "N", default_value = "9999")]
    reps: usize,

    /// Any of t, bca, percentile, basic and normal [default: t for mean, var, sd, cor, ratio and
    /// formulas, else bca]
    #[arg(long, value_name = "METHODS", value_delimiter = ',')]
    interval: Vec<Method>,

    /// Take the difference of two levels of a column: L1 less L2
    #[arg(long, value_name = "G=L1,L2")]
    between: Option<Between>,

    /// Save the statistic of every resample
    #[arg(long, value_name = "FILE")]
    save_replicates: Option<PathBuf>,

    #[command(flatten)]
    by: By,

    /// Resample within the levels of this column
    #[arg(long, value_name = "S", help_heading = "Dependent rows")]
    strata: Option<String>,

    /// Draw the levels of this column whole
    #[arg(long, value_name = "C", help_heading = "Dependent rows")]
    cluster: Option<String>,

    /// Also resample the rows within each drawn cluster
    #[arg(long, requires = "cluster", help_heading = "Dependent rows")]
    two_stage: bool,

    /// Draw runs of rows from a time series, which must be in order
    #[arg(long, value_name = "KIND", conflicts_with_all = ["strata", "cluster"], help_heading = "Dependent rows")]
    block: Option<BlockArg>,

    /// Length, or mean length, of the blocks [default: chosen from the data]
    #[arg(long, value_name = "L", requires = "block", help_heading = "Dependent rows")]
    block_length: Option<usize>,

    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, ValueEnum)]
enum SchemeArg {
    Pairs,
    Residual,
    Wild,
}

#[derive(Clone, Copy, ValueEnum)]
enum BlockArg {
    Moving,
    Circular,
    Stationary,
}

#[derive(Args)]
pub struct JackknifeArgs {
    /// The column, or two for cor, spearman and ratio
    #[arg(short, value_name = "A[,B]", value_delimiter = ',', required = true)]
    y: Vec<String>,

    /// mean, var, sd, geomean, trimmed:P, cor, spearman or ratio
    #[arg(long, default_value = "mean")]
    stat: Statistic,

    /// Leave out the levels of this column whole
    #[arg(long, value_name = "C")]
    cluster: Option<String>,

    /// Save the influence of each row or cluster, and the statistic without it
    #[arg(long, value_name = "FILE")]
    save_influence: Option<PathBuf>,

    #[command(flatten)]
    by: By,

    #[command(flatten)]
    input: Input,
}

impl Command {
    pub fn run(self, context: &mut Context) -> anyhow::Result<Report> {
        Ok(match self {
            Self::Boot(args) => args.run(context)?,
            Self::Jackknife(JackknifeArgs { y, stat, cluster, save_influence, by, input }) => {
                save_influence.iter().try_for_each(|path| input.check_table_target(path))?;
                let (data, options) = input.open_by(&by, context)?;
                let y = data.rejoin(&y);
                Jackknife { statistic: stat, y, cluster, save_influence }.run(&data, &options)?
            }
        })
    }
}

impl BootArgs {
    fn run(self, context: &Context) -> amostra::Result<Report> {
        let scheme = match self.scheme {
            SchemeArg::Pairs => RegressionScheme::Pairs,
            SchemeArg::Residual => RegressionScheme::Residual,
            SchemeArg::Wild => RegressionScheme::Wild,
        };
        self.save_replicates.iter().try_for_each(|path| self.input.check_table_target(path))?;
        let (data, options) = self.input.open_by(&self.by, context)?;
        let boot = Boot {
            target: match self.formula {
                Some(formula) => Target::Regression(formula, scheme),
                None => Target::Statistic(self.stat, data.rejoin(&self.y)),
            },
            reps: self.reps,
            intervals: self.interval,
            strata: self.strata,
            cluster: self.cluster,
            two_stage: self.two_stage,
            between: self.between,
            block: self.block.map(|block| match block {
                BlockArg::Moving => Blocks::Moving,
                BlockArg::Circular => Blocks::Circular,
                BlockArg::Stationary => Blocks::Stationary,
            }),
            block_length: self.block_length,
            save_replicates: self.save_replicates,
        };
        boot.run(&data, &options)
    }
}
