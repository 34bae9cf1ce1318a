//! A survey's design, described by column names.

use std::path::{Path, PathBuf};

use survey_core::{Centre, Distance, LonelyPsu, ReplicateKind};

use super::Plausible;
use crate::message::{set_to, setting};
use crate::settings::{self, Given, Kind, Settings, Value, choices};
use crate::{Data, Error, Result};

/// Which columns make the design. The default is a simple random sample with weights of 1.
#[derive(Debug, Clone, Settings)]
pub struct DesignSpec {
    /// Use IBGE's own design for these PNAD Contínua files.
    #[setting(section = "Design")]
    pub pnadc: bool,
    /// Use the selected resident's weight and replicates, on the people who have them.
    #[setting(needs = "pnadc")]
    pub selected: bool,
    /// Sampling weights; by default they follow from `fpc`, or are equal.
    #[setting(kind = Column)]
    pub weights: Option<String>,
    /// Strata; several columns are crossed.
    #[setting(kind = Column)]
    pub strata: Vec<String>,
    /// Cluster ids at each stage, from the primary sampling units (PSUs) down.
    #[setting(name = "cluster", kind = Column, value = "PSU[,SSU]")]
    pub clusters: Vec<String>,
    /// Population counts at each stage, for sampling without replacement.
    #[setting(kind = Column, value = "N1[,N2]")]
    pub fpc: Vec<String>,
    /// The PSUs have unequal probabilities, which the first `fpc` column holds.
    #[setting(needs = "fpc")]
    pub pps: bool,
    /// What to do with a stratum that has one PSU; by default, fail.
    pub lonely: Option<LonelyPsu>,

    /// Known population counts by COL, in a column or a table of level and count; several rake.
    #[setting(section = "Weighting", name = "margin", repeated, value = "COL=TOTALS")]
    pub margins: Vec<MarginSpec>,
    /// The known total of a number in the population, which the weights must give.
    #[setting(name = "known_total", repeated, value = "COL=VALUE", excludes = "calibrate_within")]
    pub known_totals: Vec<KnownTotal>,
    /// How several margins and totals are met.
    pub calibration: Distance,
    /// Least and greatest factor that calibration may apply to a weight.
    pub bounds: Option<(f64, f64)>,
    /// Give one weight to the rows that share these columns, such as a household's.
    #[setting(kind = Column)]
    pub equal_within: Vec<String>,
    /// Calibrate each combination of these columns, such as a period, to its own totals.
    #[setting(kind = Column, needs = "margin")]
    pub calibrate_within: Vec<String>,
    /// Column that is 1 for respondents, who take over the weight of the others.
    #[setting(kind = Column)]
    pub responded: Option<String>,
    /// Classes within which respondents stand for non-respondents.
    #[setting(kind = Column, needs = "responded")]
    pub response_classes: Vec<String>,

    /// Columns of replicate weights, by a regular expression for their whole names.
    #[setting(
        section = "Replicates",
        value = "REGEX",
        needs = "weights",
        excludes = "make_replicates"
    )]
    pub replicates: Option<String>,
    /// How those replicates were made.
    #[setting(needs = "replicates")]
    pub replicate_type: Option<ReplicateType>,
    /// Fay's coefficient.
    #[setting(value = "RHO", needs = "replicates")]
    pub fay: Option<f64>,
    /// What their sum of squares is multiplied by; by default, that of their type. A list gives
    /// each its own.
    #[setting(needs = "replicates")]
    pub scale: Vec<f64>,
    /// Make replicates from the design, each calibrated again.
    pub make_replicates: Option<MakeReplicates>,
    /// Number of bootstrap replicates to make.
    ///
    /// With the default, a standard error is itself good to about 3%.
    #[setting(default = 500, needs = "make_replicates")]
    pub reps: usize,
    /// What the replicates' estimates are compared with.
    #[setting(name = "center", alias = "centre")]
    pub centre: Centre,
    /// Degrees of freedom of the replicates; by default, their number less one.
    pub df: Option<f64>,

    /// A variable whose plausible values are the columns that REGEX matches.
    #[setting(section = "Imputation", repeated, value = "NAME=REGEX")]
    pub plausible: Vec<Plausible>,
    /// Column that numbers the imputed copies of the rows.
    #[setting(kind = Column, excludes = "plausible")]
    pub imputations: Option<String>,
}

choices!(LonelyPsu { "fail" => Fail, "adjust" => Adjust, "average" => Average, "certainty" => Certainty });
choices!(Distance { "raking" => Raking, "linear" => Linear });
choices!(Centre { "estimate" => Estimate, "mean" => Mean });

/// How supplied replicate weights were made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplicateType {
    /// By a bootstrap.
    Bootstrap,
    /// By balanced repeated replication.
    Brr,
    /// By Fay's variant of it.
    Fay,
    /// By an unstratified jackknife.
    Jk1,
    /// By successive differences.
    Sdr,
}

choices!(ReplicateType { "bootstrap" => Bootstrap, "brr" => Brr, "fay" => Fay, "jk1" => Jk1, "sdr" => Sdr });

/// How to make replicates from the design.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum MakeReplicates {
    /// Rao and Wu's bootstrap.
    Bootstrap,
    /// One for each PSU, which it drops.
    Jackknife,
}

choices!(MakeReplicates { "bootstrap" => Bootstrap, "jackknife" => Jackknife });

/// Known counts of the population by some columns.
#[derive(Debug, Clone)]
pub struct MarginSpec {
    /// The columns whose combinations are the levels.
    pub columns: Vec<String>,
    /// Where the counts are.
    pub totals: Totals,
}

/// Where a margin's counts are.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Totals {
    /// In a column of the data, which repeats each level's count on its rows.
    Column(String),
    /// In a file that has a column per key, and then the counts.
    File(PathBuf),
    /// In such a table that is open already.
    Table(Data),
}

impl Value for MarginSpec {
    const KIND: Kind = Kind::Named;

    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String> {
        let margin = |levels: &str, totals| Self {
            columns: levels.split(',').map(|name| name.trim().to_owned()).collect(),
            totals,
        };
        if let Given::Named(levels, value) = given
            && let Given::Table(table) = &**value
        {
            return Ok(margin(levels, Totals::Table(table.clone())));
        }
        let text = given.text()?;
        let (levels, totals) = text
            .split_once('=')
            .ok_or("write it as COL=TOTALS, where TOTALS is a column or a file")?;
        let totals = totals.trim();
        // A name that is neither is reported as what it looks like.
        let is_file = data.is_none_or(|data| data.resolve(totals).is_err())
            && (Path::new(totals).exists() || totals.contains(['.', '/', '\\']));
        Ok(margin(
            levels,
            if is_file { Totals::File(totals.into()) } else { Totals::Column(totals.into()) },
        ))
    }

    fn show(&self) -> serde_json::Value {
        let totals = match &self.totals {
            Totals::Column(name) => name.clone(),
            Totals::File(path) => path.display().to_string(),
            Totals::Table(_) => "(a table)".to_owned(),
        };
        format!("{}={totals}", self.columns.join(",")).into()
    }

    fn files(&self) -> Vec<&Path> {
        if let Totals::File(path) = &self.totals { vec![path] } else { Vec::new() }
    }
}

/// The total of a column in the population.
#[derive(Debug, Clone, PartialEq)]
pub struct KnownTotal {
    /// The column of numbers.
    pub column: String,
    /// Its total.
    pub total: f64,
}

impl Value for KnownTotal {
    const KIND: Kind = Kind::Named;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        let text = given.text()?;
        let known = text.rsplit_once('=').and_then(|(column, total)| {
            Some(Self { column: column.trim().to_owned(), total: total.trim().parse().ok()? })
        });
        known.ok_or_else(|| "write it as COL=VALUE, where VALUE is a number".to_owned())
    }

    fn show(&self) -> serde_json::Value {
        format!("{}={}", self.column, self.total).into()
    }
}

impl DesignSpec {
    /// IBGE's own design for files of PNAD Contínua. It is chosen from the columns, the weights
    /// and the periods that a question spans, and named in a note. Open the files with
    /// [`crate::pnadc`], which tells their periods apart.
    pub fn pnadc() -> Self {
        Self { pnadc: true, ..Self::default() }
    }

    /// The columns that the design needs in memory: all but the replicates.
    pub fn columns(&self) -> Vec<String> {
        let mut names: Vec<&String> = self.weights.iter().collect();
        names.extend([&self.strata, &self.clusters, &self.fpc].into_iter().flatten());
        names.extend(self.equal_within.iter().chain(&self.calibrate_within));
        names.extend(self.response_classes.iter().chain(&self.responded));
        names.extend(self.known_totals.iter().map(|known| &known.column).chain(&self.imputations));
        for MarginSpec { columns, totals } in &self.margins {
            names.extend(columns);
            if let Totals::Column(name) = totals {
                names.push(name);
            }
        }
        names.into_iter().cloned().collect()
    }

    pub(super) fn is_calibrated(&self) -> bool {
        !self.margins.is_empty() || !self.known_totals.is_empty()
    }

    /// Refuses settings that contradict each other, or that would do nothing.
    pub(crate) fn check(&self) -> Result<()> {
        settings::check(self)?;
        self.replicate_kind()?;
        let changed: Vec<&str> = settings::changed(self).iter().map(|own| own.name).collect();
        let is_made_by_ibge = |name: &&&str| {
            !["pnadc", "selected", "lonely", "make_replicates", "reps", "center", "df", "plausible"]
                .contains(name)
        };
        let of_replicates = changed.iter().find(|name| ["center", "df"].contains(name));
        let of_calibration =
            changed.iter().find(|name| ["calibration", "bounds", "equal_within"].contains(name));
        let is_replicated =
            self.pnadc || self.replicates.is_some() || self.make_replicates.is_some();
        let [fpc, cluster] = ["fpc", "cluster"].map(setting);
        let problem = if let Some(name) =
            changed.iter().find(is_made_by_ibge).filter(|_| self.pnadc)
        {
            format!(
                "{} sets the weights, strata, clusters and calibration; leave out {}",
                setting("pnadc"),
                setting(name)
            )
        } else if let Some(name) = of_calibration.filter(|_| !self.is_calibrated()) {
            format!("{} needs {} or {}", setting(name), setting("margin"), setting("known_total"))
        } else if let Some(name) = of_replicates.filter(|_| !is_replicated) {
            let [supplied, made] = ["replicates", "make_replicates"].map(setting);
            format!("{} applies only to {supplied} or {made}", setting(name))
        } else if self.make_replicates == Some(MakeReplicates::Jackknife)
            && changed.contains(&"reps")
        {
            format!("the jackknife has one replicate for each PSU; leave out {}", setting("reps"))
        } else if self.replicates.is_some() && !self.fpc.is_empty() {
            let scale = setting("scale");
            format!("{fpc} has no effect on supplied replicates; put the correction in {scale}")
        } else if self.fpc.len() > self.clusters.len() + 1 {
            format!("{fpc} names more stages than {cluster} and the rows make")
        } else if self.weights.is_none() && (1..self.clusters.len()).contains(&self.fpc.len()) {
            let weights = setting("weights");
            format!(
                "without {weights}, {fpc} needs a population count for every stage of {cluster}"
            )
        } else {
            return Ok(());
        };
        Err(Error::usage(problem))
    }

    /// How the supplied replicates were made, if there are any.
    pub(super) fn replicate_kind(&self) -> Result<Option<ReplicateKind>> {
        use ReplicateType::{Bootstrap, Brr, Fay, Jk1, Sdr};
        if self.replicates.is_none() {
            return Ok(None);
        }
        let fay = setting("fay");
        let kind = match (self.replicate_type, self.fay) {
            (None | Some(Fay | Brr), Some(rho)) => Ok(ReplicateKind::Fay(rho)),
            (Some(_), Some(_)) => {
                Err(format!("{fay} goes with {}", set_to("replicate_type", "fay")))
            }
            (Some(Bootstrap), None) => Ok(ReplicateKind::Bootstrap),
            (Some(Brr), None) => Ok(ReplicateKind::Brr),
            (Some(Jk1), None) => Ok(ReplicateKind::Jk1),
            (Some(Sdr), None) => Ok(ReplicateKind::Sdr),
            (_, None) if !self.scale.is_empty() => Ok(ReplicateKind::Bootstrap),
            (Some(Fay), None) => {
                Err(format!("Fay's replicates need their coefficient; give {fay}"))
            }
            (None, None) => Err(format!(
                "say how the replicates were made, with {} or {}",
                setting("replicate_type"),
                setting("scale")
            )),
        };
        kind.map(Some).map_err(Error::usage)
    }
}
