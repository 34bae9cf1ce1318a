//! A survey's design, described by column names.

use std::path::PathBuf;

use survey_core::{Centre, Distance, LonelyPsu, ReplicateKind};

/// Which columns make the design. The default is a simple random sample with weights of 1.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DesignSpec {
    /// Whether the design is IBGE's own for PNAD Contínua; see [`DesignSpec::pnadc`].
    pub pnadc: bool,
    /// The weights. Without them they follow from `fpc`.
    pub weights: Option<String>,
    /// The columns whose combinations are the strata.
    pub strata: Vec<String>,
    /// The ids of the clusters at each stage, from the PSUs down.
    pub clusters: Vec<String>,
    /// The population counts at each stage.
    pub fpc: Vec<String>,
    /// Whether the first of `fpc` holds the PSUs' unequal probabilities instead.
    pub pps: bool,
    /// What to do with a stratum that holds one PSU; to fail, unless set.
    pub lonely: Option<LonelyPsu>,
    /// The adjustment for non-response, made before calibration.
    pub nonresponse: Option<NonResponse>,
    /// Known population counts. One margin post-stratifies.
    pub margins: Vec<MarginSpec>,
    /// How several margins are met; by raking, unless set.
    pub calibration: Option<Distance>,
    /// The least and greatest factor that calibration may apply.
    pub bounds: Option<(f64, f64)>,
    /// The columns that identify a household, whose members get one weight.
    pub equal_within: Vec<String>,
    /// The columns, such as a period, within whose combinations each margin and household lies.
    pub calibrate_within: Vec<String>,
    /// Replicate weights that come with the data.
    pub replicates: Option<ReplicateSpec>,
    /// Replicates to make from the design.
    pub make_replicates: Option<MakeReplicates>,
    /// What the estimates of either kind of replicate are compared with.
    pub centre: Centre,
    /// The degrees of freedom of replicates, in place of their number less one.
    pub df: Option<f64>,
}

/// Who responded, and within which classes they stand for those who did not.
#[derive(Debug, Clone, PartialEq)]
pub struct NonResponse {
    /// A column that is true, or 1, for respondents.
    pub responded: String,
    /// The columns whose combinations are the classes.
    pub classes: Vec<String>,
}

/// Known counts of the population by some columns.
#[derive(Debug, Clone, PartialEq)]
pub struct MarginSpec {
    /// The columns whose combinations are the levels.
    pub columns: Vec<String>,
    /// Where the counts are.
    pub totals: Totals,
}

/// Where a margin's counts are.
#[derive(Debug, Clone, PartialEq)]
pub enum Totals {
    /// In a column of the data, which repeats each level's count on its rows.
    Column(String),
    /// In a table that has a column per key, and then the counts.
    File(PathBuf),
}

/// Columns of replicate weights.
#[derive(Debug, Clone, PartialEq)]
pub struct ReplicateSpec {
    /// A regular expression that matches their whole names. The main weight is never one of them.
    pub pattern: String,
    /// How they were made.
    pub kind: ReplicateKind,
    /// The scale of the variance, in place of that of their kind.
    pub scale: Option<f64>,
}

/// How to make replicates from the design.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MakeReplicates {
    /// So many of Rao and Wu's bootstrap.
    Bootstrap(usize),
    /// One for each PSU, which it drops.
    Jackknife,
}

impl DesignSpec {
    /// IBGE's own design for files of PNAD Contínua. Each analysis chooses it from the columns,
    /// the weights and the periods that it spans, and names it in a note. Open the files with
    /// [`crate::pnadc`], which tells their periods apart.
    pub fn pnadc() -> Self {
        Self { pnadc: true, ..Self::default() }
    }

    /// The columns that the design needs in memory: all but the replicates.
    pub fn columns(&self) -> Vec<String> {
        let mut names: Vec<&String> = self.weights.iter().collect();
        names.extend([&self.strata, &self.clusters, &self.fpc].into_iter().flatten());
        names.extend(self.equal_within.iter().chain(&self.calibrate_within));
        if let Some(NonResponse { responded, classes }) = &self.nonresponse {
            names.extend(classes.iter().chain([responded]));
        }
        for MarginSpec { columns, totals } in &self.margins {
            names.extend(columns);
            if let Totals::Column(name) = totals {
                names.push(name);
            }
        }
        names.into_iter().cloned().collect()
    }
}
