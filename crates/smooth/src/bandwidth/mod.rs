//! Bandwidths chosen from the data.

mod cross_validation;
mod like_r;
mod pairs;
mod sheather_jones;

use std::fmt;
use std::str::FromStr;

use pairs::{Selector, Term};
use stat_types::Progress;

use crate::error::{check_positive, parse_name};
use crate::sample::{Extent, Spread};
use crate::{Error, Sample};

/// A way to choose the bandwidth of a density from the sample.
///
/// Below, s is the lesser of the standard deviation and IQR/1.34, or the standard deviation
/// where the IQR is zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Rule {
    /// Silverman's rule of thumb, 0.9·s·n^(−1/5); R's `bw.nrd0`.
    Nrd0,
    /// Scott's variant, 1.06·s·n^(−1/5); R's `bw.nrd`.
    Nrd,
    /// The largest root of Sheather and Jones's equation; R's `bw.SJ`.
    Sj,
    /// Their direct plug-in; R's `bw.SJ(method = "dpi")`.
    SjDpi,
    /// The largest local minimum of unbiased cross-validation; R's `bw.ucv`.
    Ucv,
    /// The largest local minimum of biased cross-validation; R's `bw.bcv`.
    Bcv,
}

impl Rule {
    /// Every rule.
    pub const ALL: [Self; 6] = [Self::Nrd0, Self::Nrd, Self::Sj, Self::SjDpi, Self::Ucv, Self::Bcv];

    /// Its name in lower case, which [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nrd0 => "nrd0",
            Self::Nrd => "nrd",
            Self::Sj => "sj",
            Self::SjDpi => "sj-dpi",
            Self::Ucv => "ucv",
            Self::Bcv => "bcv",
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let textbook =
            [("silverman", Self::Nrd0), ("scott", Self::Nrd), ("sheather-jones", Self::Sj)];
        parse_name("bandwidth rule", name, &Self::ALL, Self::name, &textbook)
    }
}

/// A bandwidth, or how to find one. It is the kernel's standard deviation, whatever the kernel.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Bandwidth {
    /// For a density, [`Rule::Sj`], unless ties push it below a tenth of [`Rule::Nrd0`]; then
    /// that. For a regression, cross-validation.
    #[default]
    Auto,
    /// The least leave-one-out error of a regression; [`Rule::Ucv`] for a density.
    CrossValidated,
    /// A rule, applied to x.
    Rule(Rule),
    /// This value.
    Fixed(f64),
}

impl From<Rule> for Bandwidth {
    fn from(rule: Rule) -> Self {
        Self::Rule(rule)
    }
}

impl From<f64> for Bandwidth {
    fn from(value: f64) -> Self {
        Self::Fixed(value)
    }
}

impl fmt::Display for Bandwidth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.pad("auto"),
            Self::CrossValidated => f.pad("cv"),
            Self::Rule(rule) => rule.fmt(f),
            Self::Fixed(value) => value.fmt(f),
        }
    }
}

/// Reads `auto`, `cv`, the name of a rule, or a positive number.
impl FromStr for Bandwidth {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if let Ok(value) = text.trim().parse() {
            return check_positive("bandwidth", value).map(Self::Fixed);
        }
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cv" => Ok(Self::CrossValidated),
            name => name.parse().map(Self::Rule).map_err(|_| Error::UnknownName {
                what: "bandwidth",
                name: text.to_owned(),
                choices: format!("a number, auto, cv, {}", Rule::ALL.map(Rule::name).join(", ")),
            }),
        }
    }
}

/// Whose numbers to give where R's differ from the accurate ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Convention {
    /// The value that the definition gives.
    #[default]
    Accurate,
    /// R's: selectors on 1,000 bins that stop early, and in a regression the scale and cut-off
    /// of `ksmooth`.
    R,
}

impl Sample<'_> {
    /// The bandwidth that a rule gives: exact up to 512 rows, and within 0.1% beyond.
    ///
    /// # Errors
    /// [`Error::Constant`] if all values are equal, and [`Error::NoSolution`] if a
    /// cross-validation criterion has no local minimum.
    pub fn bandwidth(&self, rule: Rule) -> Result<f64, Error> {
        self.bandwidth_as(rule, Convention::Accurate)
    }

    /// [`bandwidth`](Self::bandwidth) under either convention.
    ///
    /// # Errors
    /// The same.
    pub fn bandwidth_as(&self, rule: Rule, convention: Convention) -> Result<f64, Error> {
        self.bandwidth_with_progress(rule, convention, Progress::NONE)
    }

    /// [`bandwidth_as`](Self::bandwidth_as) that an observer can cancel.
    ///
    /// # Errors
    /// The same, and [`Error::Cancelled`].
    pub fn bandwidth_with_progress(
        &self,
        rule: Rule,
        convention: Convention,
        progress: &Progress,
    ) -> Result<f64, Error> {
        let selector = Selector { sample: self, progress };
        let is_formula = matches!(rule, Rule::Nrd0 | Rule::Nrd) || convention == Convention::R;
        let spread = if is_formula { self.spread("bandwidth") } else { self.rough_spread() }?;
        let (scale, n) = (spread.robust(1.349), self.effective_size());
        let cross_validated = |term| {
            let (widest, typical) = (oversmoothed(spread.sd, n), oversmoothed(scale, n));
            cross_validation::largest_minimum(selector, term, widest, typical)
        };
        let found = match rule {
            Rule::Nrd0 => Some(silverman(spread, n)),
            Rule::Nrd => Some(1.06 * spread.robust(1.34) * n.powf(-0.2)),
            _ if convention == Convention::R => like_r::bandwidth(selector, spread, rule),
            Rule::Sj => sheather_jones::largest_root(selector, scale, 0.0),
            Rule::SjDpi => sheather_jones::direct_plug_in(selector, scale),
            Rule::Ucv => cross_validated(Term::Unbiased),
            Rule::Bcv => cross_validated(Term::Biased),
        };
        progress.check()?;
        found.filter(|h| h.is_normal()).ok_or(Error::NoSolution { rule })
    }

    /// The bandwidth of a density, with the rule that gave it.
    pub(crate) fn resolve(
        &self,
        bandwidth: Bandwidth,
        convention: Convention,
        progress: &Progress,
    ) -> Result<(f64, Option<Rule>), Error> {
        let bandwidth_by = |rule| self.bandwidth_with_progress(rule, convention, progress);
        let by_rule = |rule| Ok((bandwidth_by(rule)?, Some(rule)));
        match bandwidth {
            Bandwidth::Fixed(value) => Ok((check_bandwidth(value, self.extent)?, None)),
            Bandwidth::Rule(rule) => by_rule(rule),
            Bandwidth::CrossValidated => by_rule(Rule::Ucv),
            Bandwidth::Auto => {
                let spread = self.rough_spread()?;
                let floor = silverman(spread, self.effective_size()) / 10.0;
                let usable = match convention {
                    Convention::Accurate => {
                        let selector = Selector { sample: self, progress };
                        sheather_jones::largest_root(selector, spread.robust(1.349), floor)
                    }
                    Convention::R => bandwidth_by(Rule::Sj).ok().filter(|&h| h >= floor),
                };
                progress.check()?;
                let usable = usable.filter(|h| h.is_normal());
                usable.map_or_else(|| by_rule(Rule::Nrd0), |h| Ok((h, Some(Rule::Sj))))
            }
        }
    }
}

/// Checks that a kernel this wide can be told from a point somewhere in the data.
pub(crate) fn check_bandwidth(bandwidth: f64, extent: Extent) -> Result<f64, Error> {
    let size = extent.min.max(-extent.max).max(0.0);
    if check_positive("bandwidth", bandwidth)? < (f64::EPSILON * size).max(1e-300) {
        return Err(Error::BelowPrecision {
            what: "bandwidth",
            value: bandwidth,
            size: extent.size(),
        });
    }
    Ok(bandwidth)
}

fn silverman(spread: Spread, n: f64) -> f64 {
    0.9 * spread.robust(1.34) * n.powf(-0.2)
}

/// Terrell's bound: no density with this standard deviation is best served by a wider kernel.
fn oversmoothed(sd: f64, n: f64) -> f64 {
    1.144 * sd * n.powf(-0.2)
}
