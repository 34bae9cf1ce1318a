//! Replicate weights: supplied with the data, or made from the design.

mod deletions;
mod made;
mod multipliers;
mod scheme;
mod source;
mod supplied;

use std::fmt;
use std::sync::Arc;

use stat_types::{Progress, Seed, check_length};

pub(crate) use deletions::JackknifeStratum;
use made::Made;
use scheme::Scheme;
pub use source::{Band, ReplicateSource, SourceError};
use supplied::Supplied;

use crate::engine::{Cells, Metric};
use crate::error::{check_limit, check_setting};
use crate::stages::Stages;
use crate::weighting::Weighting;
use crate::{Design, Error};

const MAX_REPLICATES: usize = 1_000_000;
/// Each takes 24 bytes.
const MAX_REPLICATED_ESTIMATES: usize = 100_000_000;
const MAX_WEIGHTS_IN_MEMORY: usize = 500_000_000;

/// Replicates for a [`Design`], whose variances are then scale · Σ (θᵣ − θ̂)².
/// R's `svrepdesign` and `as.svrepdesign`, both with `mse = TRUE`.
///
/// ```
/// use survey_core::{Design, ReplicateKind, Replicates};
///
/// let columns = vec![vec![2.0, 0.0], vec![0.0, 2.0]];
/// let replicates = Replicates::supplied(columns, ReplicateKind::Brr);
/// let design = Design::builder(&[1.0, 1.0]).replicates(replicates).build()?;
/// assert_eq!(design.mean(&[3.0, 7.0]).estimate()?.std_error(), Some(2.0));
/// # Ok::<(), survey_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Replicates {
    origin: Origin,
    /// None, one for all replicates, or one for each.
    scales: Vec<f64>,
    centre: Centre,
    df: Option<f64>,
}

#[derive(Clone)]
enum Origin {
    Supplied(Arc<dyn ReplicateSource>, ReplicateKind),
    Made(Scheme),
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Supplied(source, kind) => write!(f, "{} × {kind:?}", source.count()),
            Self::Made(scheme) => scheme.fmt(f),
        }
    }
}

/// How supplied replicates were made, which sets the scale of the variance for R of them.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum ReplicateKind {
    /// The bootstrap: 1/(R − 1).
    Bootstrap,
    /// Balanced repeated replication: 1/R.
    Brr,
    /// Fay's variant of it, with coefficient ρ: 1/(R(1 − ρ)²).
    Fay(f64),
    /// The jackknife without strata: (R − 1)/R.
    Jk1,
    /// Successive differences: 4/R. These alone may be negative, as the US Census Bureau's are.
    Sdr,
}

impl ReplicateKind {
    fn scale(self, count: f64) -> Result<f64, Error> {
        Ok(match self {
            Self::Bootstrap => 1.0 / (count - 1.0),
            Self::Brr => 1.0 / count,
            Self::Fay(rho) => {
                let valid = (0.0..1.0).contains(&rho);
                check_setting("Fay's coefficient", rho, valid, "at least 0 and below 1")?;
                1.0 / (count * (1.0 - rho).powi(2))
            }
            Self::Jk1 => (count - 1.0) / count,
            Self::Sdr => 4.0 / count,
        })
    }
}

/// What the replicates' estimates are compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Centre {
    /// The estimate under the main weights.
    #[default]
    Estimate,
    /// Their own mean.
    Mean,
}

impl Replicates {
    /// Replicate weights that come with the data. They are whole weights: a query refuses
    /// multipliers of the main weight with [`Error::ReplicateMultipliers`].
    pub fn supplied(source: impl ReplicateSource + 'static, kind: ReplicateKind) -> Self {
        Self::of(Origin::Supplied(Arc::new(source), kind))
    }

    /// Rao and Wu's bootstrap: each replicate draws m − 1 of a stratum's m PSUs and rescales
    /// them, allowing for the finite population. Where that leaves part of the variance to later
    /// stages, their units are resampled too.
    pub fn bootstrap(count: usize, seed: impl Into<Seed>) -> Self {
        Self::of(Origin::Made(Scheme::Bootstrap { count, seed: seed.into() }))
    }

    /// The stratified jackknife: each replicate drops one PSU, or one unit of a later stage that
    /// adds variance.
    pub fn jackknife() -> Self {
        Self::of(Origin::Made(Scheme::Jackknife))
    }

    fn of(origin: Origin) -> Self {
        Self { origin, scales: Vec::new(), centre: Centre::default(), df: None }
    }

    /// Replaces the scale that their kind gives supplied replicates.
    pub fn scale(self, scale: f64) -> Self {
        self.scales(&[scale])
    }

    /// Gives each supplied replicate a scale of its own, as a stratified jackknife needs:
    /// (m − 1)/m for one that drops a PSU of m. R's `rscales`.
    pub fn scales(self, scales: &[f64]) -> Self {
        Self { scales: scales.to_vec(), ..self }
    }

    /// What the replicates' estimates are compared with.
    pub fn centre(self, centre: Centre) -> Self {
        Self { centre, ..self }
    }

    /// Replaces the R − 1 degrees of freedom. A domain whose PSUs are known never gets more than
    /// its own.
    pub fn df(self, df: f64) -> Self {
        Self { df: Some(df), ..self }
    }

    pub(crate) fn are_supplied(&self) -> bool {
        matches!(self.origin, Origin::Supplied(..))
    }

    pub(crate) fn bind(
        self,
        stages: &Stages,
        base: Vec<f64>,
        weighting: Option<Weighting>,
        psus_known: bool,
    ) -> Result<Replication, Error> {
        let check_count = |count: usize| {
            check_setting("the number of replicates", count as f64, count >= 2, "at least 2")?;
            check_limit("replicates", count, MAX_REPLICATES)
        };
        let (source, coefficients) = match self.origin {
            Origin::Supplied(source, kind) => {
                let count = source.count();
                check_count(count)?;
                let scales = match self.scales[..] {
                    [] => vec![kind.scale(count as f64)?; count],
                    [scale] => vec![scale; count],
                    _ => self.scales,
                };
                check_length("scales of replicates", count, scales.len())?;
                // A stratum that was taken whole gives its replicates a scale of zero.
                let any_counts = scales.iter().any(|&scale| scale > 0.0);
                for &scale in &scales {
                    let valid = scale >= 0.0 && scale.is_finite() && any_counts;
                    check_setting("the scale of the replicates", scale, valid, "positive")?;
                }
                let supplied = Supplied::new(source, kind, base, weighting);
                (Source::Supplied(supplied), scales)
            }
            Origin::Made(scheme) => {
                if let Scheme::Bootstrap { count, .. } = scheme {
                    check_count(count)?;
                }
                let made = Made::new(scheme, stages, base, weighting)?;
                let coefficients = made.resampler.coefficients();
                check_limit("replicates", coefficients.len(), MAX_REPLICATES)?;
                (Source::Made(made), coefficients)
            }
        };
        let df = self.df.unwrap_or((coefficients.len() as f64 - 1.0).max(1.0));
        check_setting("the number of degrees of freedom", df, df >= 1.0, "at least 1")?;
        let metric = Metric { coefficients: Arc::new(coefficients.into()), centre: self.centre };
        Ok(Replication { source, metric, df, psus_known })
    }
}

/// Replicate weights in memory, to be stored beside the data; see [`Design::replicate_weights`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ReplicateWeights {
    /// The weights of each replicate.
    pub columns: Vec<Vec<f64>>,
    /// The one scale that serves them all. Where a jackknife's strata would each need their own,
    /// the replicates are drawn towards the main weights instead, which changes no total's variance.
    pub scale: f64,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    ReplicateWeights {
        columns: Vec<Vec<f64>>,
        scale: f64,
    },
    |stored| {
        stored.scale >= 0.0 && stored.columns.iter().all(|column| column.len() == stored.columns[0].len())
    }
);

/// Two numbers for each row of some cells, to be summed by cell under every replicate's weights.
pub(crate) struct Terms<'a> {
    pub cells: &'a Cells,
    /// In the order of the cells' rows.
    pub pairs: Vec<[f64; 2]>,
}

/// For each replicate, the sums of each cell of each [`Terms`] in turn.
pub(crate) type Folded = Vec<Vec<[f64; 2]>>;

/// [`Replicates`] bound to their design.
#[derive(Debug)]
pub(crate) struct Replication {
    source: Source,
    pub metric: Metric,
    df: f64,
    pub psus_known: bool,
}

#[derive(Debug)]
enum Source {
    Supplied(Supplied),
    Made(Made),
}

impl Replication {
    pub fn count(&self) -> usize {
        self.metric.coefficients.len()
    }

    /// The degrees of freedom of a domain whose PSUs less its strata are `own`.
    pub fn df(&self, own: f64) -> f64 {
        if self.psus_known { self.df.min(own) } else { self.df }
    }

    pub fn supplied(&self) -> Option<&Supplied> {
        if let Source::Supplied(supplied) = &self.source { Some(supplied) } else { None }
    }

    /// The strata that hold some of `rows`, if it is a jackknife that is not calibrated again.
    pub fn jackknife_strata(&self, rows: &[u32]) -> Option<Vec<JackknifeStratum>> {
        match &self.source {
            Source::Supplied(_) => None,
            Source::Made(made) => {
                Some(deletions::strata(&made.resampler, &made.plain_leaves(rows)?))
            }
        }
    }

    pub fn check_size(&self, estimates: usize) -> Result<(), Error> {
        let found = estimates.saturating_mul(self.count());
        check_limit("estimates × replicates", found, MAX_REPLICATED_ESTIMATES)
    }

    pub fn fold(&self, terms: &[Terms], progress: &Progress) -> Result<Folded, Error> {
        match &self.source {
            Source::Supplied(supplied) => supplied.fold(terms, progress),
            Source::Made(made) => made.fold(terms, progress),
        }
    }

    /// `visit` of each replicate's weights for `rows`, in the order of the replicates.
    pub fn map_columns<T: Send>(
        &self,
        rows: &[u32],
        progress: &Progress,
        visit: impl Fn(&[f64]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        match &self.source {
            Source::Supplied(supplied) => supplied.map_columns(rows, progress, visit),
            Source::Made(made) => made.map_columns(rows, progress, visit),
        }
    }

    pub fn weights(&self, design: &Design, progress: &Progress) -> Result<ReplicateWeights, Error> {
        let found = design.rows().saturating_mul(self.count());
        check_limit("rows × replicates", found, MAX_WEIGHTS_IN_MEMORY)?;
        let rows: Vec<u32> = (0..design.rows() as u32).collect();
        let mut columns = self.map_columns(&rows, progress, <[f64]>::to_vec)?;
        let scale = self.metric.coefficients.iter().copied().fold(0.0, f64::max);
        for (column, coefficient) in columns.iter_mut().zip(self.metric.coefficients.iter()) {
            let shrinkage = (coefficient / scale).sqrt();
            if shrinkage < 1.0 {
                let pairs = column.iter_mut().zip(&design.weights);
                pairs.for_each(|(weight, main)| *weight = main + shrinkage * (*weight - main));
            }
        }
        Ok(ReplicateWeights { columns, scale })
    }
}
