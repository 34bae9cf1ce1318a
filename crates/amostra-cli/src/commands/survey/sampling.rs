//! `amostra survey size`, `allocate` and `draw`.

use amostra::sampling::{self, Rule, SampleSize, Selection, Target, Total};
use amostra::{Error, Report, Result};
use clap::{ArgGroup, Args, Subcommand, ValueEnum};

use crate::commands::Context;
use crate::input::Input;

#[derive(Subcommand)]
pub enum Command {
    /// The sample size for a margin of error, or the margin that a size buys
    #[command(after_help = "Examples:
  amostra survey size --proportion 0.5 --margin-of-error 0.03
  amostra survey size --sd 120 --mean 660 --cv 0.01 --population 6194 --deff 2
  amostra survey size --proportion 0.5 --n 2000")]
    Size(Size),
    /// Share a sample among strata
    #[command(after_help = "Example:
  amostra survey allocate fixtures/apipop.csv --strata stype --n 300 --method neyman -y api00")]
    Allocate(Box<Allocate>),
    /// Draw a sample from a frame, with its probabilities and weights
    #[command(after_help = "Examples:
  amostra survey draw fixtures/apipop.csv --n 200 --strata stype --out sample.csv
  amostra survey draw fixtures/apipop.csv --n 40 --cluster dnum --take 14 --rotation-groups 5")]
    Draw(Box<Draw>),
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
#[command(group = ArgGroup::new("target").required(true), group = ArgGroup::new("variable").required(true))]
pub struct Size {
    /// Half the width of the interval, in the estimate's units: 0.03 for 3 points
    #[arg(long, value_name = "E", group = "target")]
    margin_of_error: Option<f64>,

    /// The standard error over the estimate: 0.05 for 5%
    #[arg(long, group = "target")]
    cv: Option<f64>,

    /// The units to contact, to see what precision they buy
    #[arg(long, group = "target")]
    n: Option<usize>,

    /// The proportion expected; 0.5 if nothing is known
    #[arg(long, value_name = "P", group = "variable")]
    proportion: Option<f64>,

    /// The standard deviation of the variable whose mean is wanted
    #[arg(long, value_name = "S", group = "variable")]
    sd: Option<f64>,

    /// The mean expected, for a CV
    #[arg(long, value_name = "M", conflicts_with = "proportion")]
    mean: Option<f64>,

    /// The number of units in the population [default: infinite]
    #[arg(long, value_name = "N")]
    population: Option<usize>,

    /// The design effect
    #[arg(long, value_name = "D", default_value_t = 1.0)]
    deff: f64,

    /// The share of those contacted who will answer
    #[arg(long, value_name = "R", default_value_t = 1.0)]
    response_rate: f64,
}

#[derive(Clone, Copy, ValueEnum)]
enum RuleName {
    /// To the stratum's population
    Proportional,
    /// The same to each stratum
    Equal,
    /// To population × standard deviation; needs -y or --sd
    Neyman,
    /// To population × standard deviation / √cost; needs --cost too
    Optimal,
}

/// What allocation needs, in both commands.
#[derive(Args)]
#[group(skip)]
struct RuleArgs {
    /// The column whose standard deviation in each stratum guides the allocation
    #[arg(short, value_name = "A", conflicts_with = "sd")]
    y: Option<String>,

    /// A column that holds each stratum's standard deviation
    #[arg(long, value_name = "COL")]
    sd: Option<String>,

    /// A column that holds the cost of a unit in each stratum
    #[arg(long, value_name = "COL")]
    cost: Option<String>,

    /// The least that a stratum gets, if it has as many
    #[arg(long, value_name = "N", default_value_t = 2)]
    min: usize,
}

impl RuleArgs {
    fn rule(self, name: RuleName) -> Result<Rule> {
        let is_sd = self.sd.is_some();
        let problem = match (name, self.y.or(self.sd), self.cost) {
            (RuleName::Proportional, None, None) => return Ok(Rule::Proportional),
            (RuleName::Equal, None, None) => return Ok(Rule::Equal),
            (RuleName::Neyman, Some(y), cost @ None)
            | (RuleName::Optimal, Some(y), cost @ Some(_)) => {
                return Ok(Rule::Spread { y, is_sd, cost });
            }
            (RuleName::Neyman, ..) => {
                "`neyman` allocation takes -y or --sd; with --cost, ask for `optimal`"
            }
            (RuleName::Optimal, ..) => "`optimal` allocation needs --cost, and -y or --sd",
            _ => {
                "-y, --sd and --cost are for `neyman` and `optimal` allocation; ask for one of those"
            }
        };
        Err(Error::Usage(problem.to_owned()))
    }
}

#[derive(Args)]
pub struct Allocate {
    #[command(flatten)]
    input: Input,

    /// The columns whose combinations are the strata
    #[arg(long, required = true, value_name = "A,B", value_delimiter = ',')]
    strata: Vec<String>,

    /// The size of the whole sample
    #[arg(long, required_unless_present = "budget")]
    n: Option<usize>,

    /// The money to spend, in place of --n
    #[arg(long, value_name = "AMOUNT", conflicts_with = "n", requires = "cost")]
    budget: Option<f64>,

    /// The rule of allocation
    #[arg(long, default_value = "proportional")]
    method: RuleName,

    #[command(flatten)]
    rule: RuleArgs,

    /// The most that a stratum gets
    #[arg(long, value_name = "N")]
    max: Option<usize>,

    /// How many units each row stands for
    #[arg(long, value_name = "COL")]
    counts: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// Simple random, without replacement
    Srs,
    /// Simple random, with replacement
    Srswr,
    /// At equal steps through the frame
    Systematic,
    /// Systematic, with probability proportional to size
    Pps,
    /// Pareto sampling, with probability proportional to size
    Pareto,
}

#[derive(Args)]
pub struct Draw {
    #[command(flatten)]
    input: Input,

    /// The units to draw: rows, or PSUs with --cluster
    #[arg(long)]
    n: usize,

    /// How units are selected [default: pareto with --prn, pps with --size or --take, else srs]
    #[arg(long)]
    method: Option<Method>,

    /// Each row's size. A PSU has the value that its rows share, or else their sum [default: its rows]
    #[arg(long, value_name = "COL")]
    size: Option<String>,

    /// Permanent random numbers from 0 to 1, which make successive samples overlap
    #[arg(long, value_name = "COL")]
    prn: Option<String>,

    /// Draw these clusters of rows
    #[arg(long, value_name = "PSU")]
    cluster: Option<String>,

    /// Rows to take at random from each PSU [default: all]
    #[arg(long, value_name = "K", requires = "cluster")]
    take: Option<usize>,

    /// Deal the units into rotation groups; 5 or 15 give PNAD Contínua's five visits
    #[arg(long, value_name = "G")]
    rotation_groups: Option<u32>,

    /// The columns whose combinations are the strata
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    strata: Vec<String>,

    /// How the sample is shared among the strata
    #[arg(long, default_value = "proportional", requires = "strata")]
    allocation: RuleName,

    #[command(flatten)]
    rule: RuleArgs,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Size(size) => size.run(context),
            Self::Allocate(allocate) => allocate.run(context),
            Self::Draw(draw) => draw.run(context),
        }
    }
}

impl Size {
    fn run(self, context: &Context) -> Result<Report> {
        // The parser has made sure of one variable and one target.
        let sd = self.sd.unwrap_or_default();
        let plan = match (self.proportion, self.mean) {
            (Some(p), _) => SampleSize::proportion(p),
            (None, Some(mean)) => SampleSize::mean_near(mean, sd),
            (None, None) => SampleSize::mean(sd),
        };
        let plan = self.population.map_or(plan, |population| plan.population(population));
        let target = (self.margin_of_error.map(Target::Margin).or(self.cv.map(Target::Cv)))
            .unwrap_or(Target::Size(self.n.unwrap_or_default()));
        let plan = plan.deff(self.deff).response_rate(self.response_rate);
        sampling::Size { plan, target }.run(&context.options)
    }
}

impl Allocate {
    fn run(self, context: &Context) -> Result<Report> {
        let allocate = sampling::Allocate {
            strata: self.strata,
            total: self.budget.map_or(Total::Units(self.n.unwrap_or_default()), Total::Budget),
            min: self.rule.min,
            max: self.max,
            rule: self.rule.rule(self.method)?,
            counts: self.counts,
        };
        allocate.run(&self.input.open(context)?)
    }
}

impl Draw {
    fn run(self, context: &Context) -> Result<Report> {
        let draw = sampling::Draw {
            n: self.n,
            selection: self.method.map(|method| match method {
                Method::Srs => Selection::Simple,
                Method::Srswr => Selection::WithReplacement,
                Method::Systematic => Selection::Systematic,
                Method::Pps => Selection::Pps,
                Method::Pareto => Selection::Pareto,
            }),
            strata: self.strata,
            min: self.rule.min,
            rule: self.rule.rule(self.allocation)?,
            cluster: self.cluster,
            take: self.take,
            size: self.size,
            permanent_numbers: self.prn,
            rotation_groups: self.rotation_groups,
        };
        draw.run(&self.input.open(context)?, &context.options)
    }
}
