//! The options that describe a survey's design, and a comparison under it.

use std::path::Path;

use amostra::survey::{
    Between, Centre, Contrast, DesignSpec, Distance, LonelyPsu, MakeReplicates, MarginSpec,
    NonResponse, ReplicateKind, ReplicateSpec, Totals,
};
use amostra::{Data, Error, Result};
use clap::{Args, ValueEnum};

use crate::commands::Context;
use crate::input::Input;

/// The default of `--reps`, with which a standard error is itself good to about 3%.
const REPLICATES: usize = 500;

/// The files and their design.
#[derive(Args)]
#[group(skip)]
pub struct SurveyInput {
    #[command(flatten)]
    pub input: Input,

    /// Use IBGE's own design for these PNAD Contínua files
    #[arg(long, help_heading = "Design")]
    pnadc: bool,

    /// Sampling weights [default: implied by --fpc, or else equal]
    #[arg(long, value_name = "W", help_heading = "Design")]
    weights: Option<String>,

    /// Strata; several columns are crossed
    #[arg(long, value_name = "S", value_delimiter = ',', help_heading = "Design")]
    strata: Vec<String>,

    /// Cluster ids at each stage
    #[arg(long, value_name = "PSU[,SSU]", value_delimiter = ',', help_heading = "Design")]
    cluster: Vec<String>,

    /// Population counts at each stage, for sampling without replacement
    #[arg(long, value_name = "N1[,N2]", value_delimiter = ',', help_heading = "Design")]
    fpc: Vec<String>,

    /// The PSUs have unequal probabilities, which the first --fpc column holds
    #[arg(long, requires = "fpc", help_heading = "Design")]
    pps: bool,

    /// What to do with a stratum that has one PSU [default: fail]
    #[arg(long, value_name = "RULE", help_heading = "Design")]
    lonely: Option<Lonely>,

    /// Known population counts by COL, in a column or a file of level and count; repeat to rake
    #[arg(long, value_name = "COL=TOTALS", value_parser = margin, help_heading = "Weighting")]
    margin: Vec<(String, String)>,

    /// How several margins are met [default: raking]
    #[arg(long, value_name = "METHOD", help_heading = "Weighting")]
    calibration: Option<Calibration>,

    /// Least and greatest factor that calibration may apply to a weight
    #[arg(long, value_name = "L,U", value_parser = bounds, allow_hyphen_values = true, help_heading = "Weighting")]
    bounds: Option<(f64, f64)>,

    /// Give one weight to the rows that share these columns, such as a household's
    #[arg(long, value_name = "COLS", value_delimiter = ',', help_heading = "Weighting")]
    equal_within: Vec<String>,

    /// Calibrate each combination of these columns, such as a period, to its own totals
    #[arg(long, value_name = "COLS", value_delimiter = ',', help_heading = "Weighting")]
    calibrate_within: Vec<String>,

    /// Column that is 1 for respondents, who take over the weight of the others
    #[arg(long, value_name = "COL", help_heading = "Weighting")]
    responded: Option<String>,

    /// Classes within which respondents stand for non-respondents
    #[arg(
        long,
        value_name = "COLS",
        value_delimiter = ',',
        requires = "responded",
        help_heading = "Weighting"
    )]
    response_classes: Vec<String>,

    /// Columns of replicate weights, by a regular expression for their whole names
    #[arg(long, value_name = "REGEX", help_heading = "Replicates")]
    replicates: Option<String>,

    /// How those replicates were made
    #[arg(
        long,
        value_name = "TYPE",
        requires = "replicates",
        ignore_case = true,
        help_heading = "Replicates"
    )]
    replicate_type: Option<ReplicateType>,

    /// Fay's coefficient
    #[arg(long, value_name = "RHO", requires = "replicates", help_heading = "Replicates")]
    fay: Option<f64>,

    /// What the sum of squares is multiplied by [default: that of the type]
    #[arg(long, value_name = "S", requires = "replicates", help_heading = "Replicates")]
    scale: Option<f64>,

    /// Make replicates from the design, each calibrated again
    #[arg(long, value_name = "METHOD", help_heading = "Replicates")]
    make_replicates: Option<Resampling>,

    /// Number of bootstrap replicates to make [default: 500]
    #[arg(long, value_name = "N", requires = "make_replicates", help_heading = "Replicates")]
    reps: Option<usize>,

    /// What the replicates' estimates are compared with
    #[arg(
        long,
        value_name = "ON",
        default_value = "estimate",
        alias = "centre",
        help_heading = "Replicates"
    )]
    center: Center,

    /// Degrees of freedom [default: the replicates less one]
    #[arg(long, value_name = "N", help_heading = "Replicates")]
    df: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Lonely {
    Fail,
    Adjust,
    Average,
    Certainty,
}

#[derive(Clone, Copy, ValueEnum)]
enum Calibration {
    Raking,
    Linear,
}

#[derive(Clone, Copy, ValueEnum)]
enum ReplicateType {
    Bootstrap,
    Brr,
    Fay,
    Jk1,
    Sdr,
}

#[derive(Clone, Copy, ValueEnum)]
enum Resampling {
    Bootstrap,
    Jackknife,
}

#[derive(Clone, Copy, ValueEnum)]
enum Center {
    Estimate,
    Mean,
}

fn margin(text: &str) -> Result<(String, String), &'static str> {
    let parts =
        text.split_once('=').map(|(levels, totals)| (levels.trim().into(), totals.trim().into()));
    parts.ok_or("write it as COL=TOTALS, where TOTALS is a column or a file")
}

fn bounds(text: &str) -> Result<(f64, f64), &'static str> {
    let parse = |(low, high): (&str, &str)| low.trim().parse().ok().zip(high.trim().parse().ok());
    text.split_once(',').and_then(parse).ok_or("give two numbers, such as 0.2,5")
}

impl SurveyInput {
    /// Opens the files, and describes their design.
    pub fn open(self, context: &Context) -> Result<(Data, DesignSpec)> {
        let (replicates, make_replicates) = (self.supplied_replicates()?, self.made_replicates()?);
        let data = self.input.open_as(self.pnadc, context)?;
        let margin = |(levels, totals): (String, String)| {
            // A name that is neither is reported as what it looks like.
            let is_file = data.resolve(&totals).is_err()
                && (Path::new(&totals).exists() || totals.contains(['.', '/', '\\']));
            let totals = if is_file { Totals::File(totals.into()) } else { Totals::Column(totals) };
            MarginSpec {
                columns: levels.split(',').map(|name| name.trim().to_owned()).collect(),
                totals,
            }
        };
        let design = DesignSpec {
            pnadc: self.pnadc,
            weights: self.weights,
            strata: self.strata,
            clusters: self.cluster,
            fpc: self.fpc,
            pps: self.pps,
            lonely: self.lonely.map(|lonely| match lonely {
                Lonely::Fail => LonelyPsu::Fail,
                Lonely::Adjust => LonelyPsu::Adjust,
                Lonely::Average => LonelyPsu::Average,
                Lonely::Certainty => LonelyPsu::Certainty,
            }),
            nonresponse: self
                .responded
                .map(|responded| NonResponse { responded, classes: self.response_classes }),
            margins: self.margin.into_iter().map(margin).collect(),
            calibration: self.calibration.map(|calibration| match calibration {
                Calibration::Raking => Distance::Raking,
                Calibration::Linear => Distance::Linear,
            }),
            bounds: self.bounds,
            equal_within: self.equal_within,
            calibrate_within: self.calibrate_within,
            replicates,
            make_replicates,
            centre: match self.center {
                Center::Estimate => Centre::Estimate,
                Center::Mean => Centre::Mean,
            },
            df: self.df,
        };
        Ok((data, design))
    }

    fn supplied_replicates(&self) -> Result<Option<ReplicateSpec>> {
        let Some(pattern) = self.replicates.clone() else { return Ok(None) };
        let usage = |message: &str| Err(Error::Usage(message.to_owned()));
        let kind = match (self.replicate_type, self.fay) {
            (None | Some(ReplicateType::Fay | ReplicateType::Brr), Some(rho)) => {
                ReplicateKind::Fay(rho)
            }
            (Some(_), Some(_)) => return usage("--fay goes with --replicate-type fay"),
            (Some(ReplicateType::Bootstrap), None) => ReplicateKind::Bootstrap,
            (Some(ReplicateType::Brr), None) => ReplicateKind::Brr,
            (Some(ReplicateType::Jk1), None) => ReplicateKind::Jk1,
            (Some(ReplicateType::Sdr), None) => ReplicateKind::Sdr,
            (_, None) if self.scale.is_some() => ReplicateKind::Bootstrap,
            (Some(ReplicateType::Fay), None) => {
                return usage("Fay's replicates need their coefficient; give --fay RHO");
            }
            (None, None) => {
                return usage("say how the replicates were made, with --replicate-type or --scale");
            }
        };
        Ok(Some(ReplicateSpec { pattern, kind, scale: self.scale }))
    }

    fn made_replicates(&self) -> Result<Option<MakeReplicates>> {
        match (self.make_replicates, self.reps) {
            (None, _) => Ok(None),
            (Some(Resampling::Bootstrap), reps) => {
                Ok(Some(MakeReplicates::Bootstrap(reps.unwrap_or(REPLICATES))))
            }
            (Some(Resampling::Jackknife), None) => Ok(Some(MakeReplicates::Jackknife)),
            (Some(Resampling::Jackknife), Some(_)) => Err(Error::Usage(
                "the jackknife has one replicate for each PSU; leave out --reps".to_owned(),
            )),
        }
    }
}

/// `--between` and `--contrast`.
#[derive(Args)]
#[group(skip)]
pub struct BetweenArgs {
    /// Compare two levels of a column: L1 less L2, with a p-value
    #[arg(long, value_name = "G=L1,L2")]
    between: Option<Between>,

    /// How --between compares them
    #[arg(long, value_name = "HOW", default_value = "diff", requires = "between")]
    contrast: ContrastArg,
}

#[derive(Clone, Copy, ValueEnum)]
enum ContrastArg {
    #[value(alias = "difference")]
    Diff,
    Ratio,
}

impl BetweenArgs {
    pub fn between(self) -> Option<Between> {
        let contrast = match self.contrast {
            ContrastArg::Diff => Contrast::Difference,
            ContrastArg::Ratio => Contrast::Ratio,
        };
        self.between.map(|between| Between { contrast, ..between })
    }
}
