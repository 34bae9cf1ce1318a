use amostra::Report;
use amostra::smoothing::{
    Bandwidth, Bandwidths, Bins, Cef, Convention, Degree, Density, Histogram, Kernel, Output,
    Places, Rule, Smooth,
};
use clap::{Args, Subcommand};

use super::Context;
use crate::input::{By, Input};

/// More candidates than the method takes; the limit only keeps a tiny step from filling memory.
const MOST_STEPS: f64 = 1e6;

#[derive(Subcommand)]
pub enum Command {
    /// Count the values of a column in bins
    #[command(
        after_help = "Example:\n  amostra histogram fixtures/faithful.csv -x waiting --bins fd --plot waiting.svg"
    )]
    Histogram(HistogramArgs),
    /// Compare the bandwidths that rules give for a density
    #[command(
        after_help = "Example:\n  amostra bandwidth fixtures/mtcars.csv -x mpg --rule nrd0,sj"
    )]
    Bandwidth(BandwidthArgs),
    /// Estimate the density of a column with a kernel
    #[command(
        after_help = "Example:\n  amostra density fixtures/mtcars.csv -x mpg --bandwidth sj,1.5,4 --plot mpg.svg"
    )]
    Density(DensityArgs),
    /// Fit a smooth curve of one column on another, with standard errors
    #[command(
        after_help = "Example:\n  amostra smooth fixtures/mcycle.csv -x times -y accel --plot crash.svg"
    )]
    Smooth(SmoothArgs),
    /// Average a column in bins or categories of others: its conditional expectation
    #[command(
        after_help = "Example:\n  amostra cef fixtures/apipop.csv -x meals -y api00 --width 10 --by stype --plot scores.svg"
    )]
    Cef(CefArgs),
}

/// The data and the one column of it that is described.
#[derive(Args)]
#[group(skip)]
struct OneColumn {
    #[command(flatten)]
    input: Input,
    /// The numeric column
    #[arg(short, value_name = "COLUMN")]
    x: String,
    /// Column of weights
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    #[command(flatten)]
    by: By,
}

#[derive(Args)]
pub struct HistogramArgs {
    #[command(flatten)]
    column: OneColumn,
    /// sturges, scott, fd (Freedman–Diaconis), or a number of equal bins
    #[arg(long, value_name = "RULE|N", default_value = "sturges")]
    bins: Bins,
    /// Bins of this width, with edges on its multiples
    #[arg(long, value_name = "W", conflicts_with = "bins", allow_negative_numbers = true)]
    width: Option<f64>,
}

#[derive(Args)]
pub struct BandwidthArgs {
    #[command(flatten)]
    column: OneColumn,
    /// The rules to apply
    #[arg(
        long,
        value_name = "RULE,...",
        value_delimiter = ',',
        default_value = "nrd0,nrd,sj,sj-dpi,ucv,bcv"
    )]
    rule: Vec<Rule>,
    /// Give R's numbers, which come from 1,000 bins and a search that stops early
    #[arg(long)]
    r_compatible: bool,
}

/// The kernel of a curve, and where it is estimated.
#[derive(Args)]
#[group(skip)]
struct CurveArgs {
    /// gaussian, epanechnikov, rectangular, triangular, biweight or cosine; several are compared
    #[arg(long, value_name = "K,...", value_delimiter = ',', default_value = "gaussian")]
    kernel: Vec<Kernel>,
    /// Exactly this many evenly spaced points [default: 512, or more if the bandwidth is narrow]
    #[arg(long, value_name = "N")]
    points: Option<usize>,
    /// Estimate at these values only
    #[arg(
        long,
        value_name = "X,...",
        value_delimiter = ',',
        allow_hyphen_values = true,
        conflicts_with = "points"
    )]
    at: Option<Vec<f64>>,
}

impl CurveArgs {
    fn places(&self) -> Places {
        self.at.clone().map(Places::At).or(self.points.map(Places::Even)).unwrap_or_default()
    }
}

#[derive(Args)]
pub struct DensityArgs {
    #[command(flatten)]
    column: OneColumn,
    /// The kernel's standard deviation, or auto, nrd0, nrd, sj, sj-dpi, ucv or bcv; several are compared
    #[arg(
        long,
        value_name = "RULE|H,...",
        value_delimiter = ',',
        default_value = "auto",
        allow_negative_numbers = true
    )]
    bandwidth: Vec<Bandwidth>,
    #[command(flatten)]
    curve: CurveArgs,
    /// Limits that the variable cannot pass, such as 0,inf
    #[arg(long, value_name = "L,U", value_parser = bounds, allow_hyphen_values = true)]
    bounds: Option<[f64; 2]>,
    /// Use R's version of the bandwidth rule
    #[arg(long)]
    r_compatible: bool,
}

#[derive(Args)]
pub struct SmoothArgs {
    #[command(flatten)]
    input: Input,
    /// The predictor
    #[arg(short, value_name = "COLUMN")]
    x: String,
    /// The response
    #[arg(short, value_name = "COLUMN")]
    y: String,
    /// 0 for a local mean (Nadaraya–Watson), 1 for a line, 2 for a parabola [default: 1]
    #[arg(long, value_name = "0|1|2", value_parser = degree)]
    degree: Option<Degree>,
    /// The kernel's standard deviation, cv (leave-one-out), or a rule such as nrd0; several are compared
    #[arg(
        long,
        value_name = "cv|RULE|H,...",
        value_delimiter = ',',
        default_value = "cv",
        allow_negative_numbers = true
    )]
    bandwidth: Vec<Bandwidth>,
    /// Let cross-validation choose among these bandwidths only
    #[arg(long, value_name = "LOW:HIGH:STEP", value_parser = candidates)]
    candidates: Option<Candidates>,
    #[command(flatten)]
    curve: CurveArgs,
    /// Report the leave-one-out error of each bandwidth tried, in place of the fit
    #[arg(long, conflicts_with_all = ["points", "at"])]
    error_curve: bool,
    /// Follow R's ksmooth: its scale of bandwidths, its cut-off, and degree 0 by default
    #[arg(long)]
    r_compatible: bool,
    #[command(flatten)]
    by: By,
}

#[derive(Args)]
pub struct CefArgs {
    #[command(flatten)]
    input: Input,
    /// A numeric column to cut into bins, or columns whose combinations are the cells
    #[arg(short, value_name = "A,B", value_delimiter = ',', required = true)]
    x: Vec<String>,
    /// The column to average
    #[arg(short, value_name = "COLUMN")]
    y: String,
    /// Bins of this width, with edges on its multiples
    #[arg(long, value_name = "W", allow_negative_numbers = true)]
    width: Option<f64>,
    /// This many bins of equal counts [default: up to 20, or one for each of a few whole numbers]
    #[arg(long, value_name = "N", conflicts_with = "width")]
    bins: Option<usize>,
    /// Column of weights
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    #[command(flatten)]
    by: By,
}

fn numbers<const N: usize>(text: &str, separator: char) -> Option<[f64; N]> {
    let numbers: Option<Vec<f64>> =
        text.split(separator).map(|part| part.trim().parse().ok()).collect();
    numbers?.try_into().ok()
}

fn bounds(text: &str) -> Result<[f64; 2], &'static str> {
    numbers(text, ',').ok_or("give two numbers, such as 0,1 or 0,inf")
}

fn degree(text: &str) -> Result<Degree, &'static str> {
    match text {
        "0" => Ok(Degree::Constant),
        "1" => Ok(Degree::Linear),
        "2" => Ok(Degree::Quadratic),
        _ => Err("give 0, 1 or 2"),
    }
}

#[derive(Clone)]
struct Candidates(Vec<f64>);

fn candidates(text: &str) -> Result<Candidates, &'static str> {
    let [low, high, step] = numbers(text, ':').ok_or("give three numbers, such as 0.5:10:0.5")?;
    // The slack keeps HIGH itself when rounding leaves it just past the last step.
    let steps = ((high - low) / step + 1e-9).floor();
    if !(low > 0.0 && step > 0.0 && steps >= 0.0) {
        return Err("LOW and STEP must be positive, and HIGH no less than LOW");
    }
    if steps > MOST_STEPS {
        return Err("that makes over a million candidates; take a larger STEP");
    }
    Ok(Candidates((0..=steps as usize).map(|k| low + k as f64 * step).collect()))
}

fn convention(r_compatible: bool) -> Convention {
    if r_compatible { Convention::R } else { Convention::Accurate }
}

impl Command {
    pub fn run(self, context: &mut Context) -> anyhow::Result<Report> {
        Ok(match self {
            Self::Histogram(HistogramArgs { column, bins, width }) => {
                let OneColumn { input, x, weights, by } = column;
                let histogram = Histogram { x, bins: width.map_or(bins, Bins::Width), weights };
                let (data, options) = input.open_by(&by, context)?;
                histogram.run(&data, &options)?
            }
            Self::Bandwidth(BandwidthArgs { column, rule, r_compatible }) => {
                let OneColumn { input, x, weights, by } = column;
                let bandwidths =
                    Bandwidths { x, rules: rule, weights, convention: convention(r_compatible) };
                let (data, options) = input.open_by(&by, context)?;
                bandwidths.run(&data, &options)?
            }
            Self::Density(args) => {
                let OneColumn { input, x, weights, by } = args.column;
                let defaults = Density::new(x);
                let density = Density {
                    bandwidths: args.bandwidth,
                    places: args.curve.places(),
                    kernels: args.curve.kernel,
                    weights,
                    bounds: args.bounds.unwrap_or(defaults.bounds),
                    convention: convention(args.r_compatible),
                    ..defaults
                };
                let (data, options) = input.open_by(&by, context)?;
                density.run(&data, &options)?
            }
            Self::Smooth(args) => {
                let usual_degree =
                    if args.r_compatible { Degree::Constant } else { Degree::Linear };
                let smooth = Smooth {
                    x: args.x,
                    y: args.y,
                    degree: args.degree.unwrap_or(usual_degree),
                    bandwidths: args.bandwidth,
                    candidates: args.candidates.map(|candidates| candidates.0),
                    places: args.curve.places(),
                    kernels: args.curve.kernel,
                    convention: convention(args.r_compatible),
                    output: if args.error_curve { Output::ErrorCurve } else { Output::Fit },
                };
                let (data, options) = args.input.open_by(&args.by, context)?;
                smooth.run(&data, &options)?
            }
            Self::Cef(CefArgs { input, x, y, width, bins, weights, by }) => {
                let bins = width.map(Bins::Width).or(bins.map(Bins::Quantiles));
                let (data, options) = input.open_by(&by, context)?;
                Cef { x: data.rejoin(&x), y, bins, weights }.run(&data, &options)?
            }
        })
    }
}
