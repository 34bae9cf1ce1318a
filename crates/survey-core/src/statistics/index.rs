//! The indices of inequality, each as arithmetic over a few sums.

use std::fmt;
use std::str::FromStr;

use stat_math::arithmetic::Arithmetic;

use crate::Error;
use crate::error::check_setting;

/// An index of inequality. Below, r is an income over the mean, and L is the
/// [Lorenz share](crate::Design::lorenz).
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Index {
    /// The [Gini index](crate::Design::gini).
    Gini,
    /// The mean of r · ln r, to which an income of zero adds nothing.
    Theil,
    /// The mean of −ln r.
    MeanLogDeviation,
    /// With aversion ε, 1 − (mean of r^(1 − ε))^(1/(1 − ε)); at ε = 1, 1 − the geometric mean of r.
    Atkinson(f64),
    /// S80/S20: what the top fifth holds over what the bottom fifth does, (1 − L(0.8))/L(0.2).
    QuintileRatio,
    /// What the top tenth holds over what the bottom four tenths do, (1 − L(0.9))/L(0.4).
    Palma,
}

const NAMES: [(&str, Index); 5] = [
    ("gini", Index::Gini),
    ("theil", Index::Theil),
    ("mld", Index::MeanLogDeviation),
    ("s80s20", Index::QuintileRatio),
    ("palma", Index::Palma),
];

/// What the indices are made of: the Gini index, and weighted sums over the rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Input {
    Gini,
    Weight,
    /// Of r.
    Total,
    /// Of ln r.
    Logs,
    /// Of r · ln r.
    Entropy,
    /// Of r to this power.
    Powers(f64),
    /// Of r, over this share of the weight from the bottom.
    Lowest(f64),
}

pub(super) fn lorenz_share(p: f64) -> Arithmetic<Input> {
    Arithmetic::of(Input::Lowest(p)) / Arithmetic::of(Input::Total)
}

impl Index {
    pub(super) fn check(self) -> Result<(), Error> {
        let Self::Atkinson(aversion) = self else { return Ok(()) };
        let valid = aversion > 0.0 && aversion.is_finite();
        check_setting("Atkinson's aversion", aversion, valid, "positive")
    }

    pub(super) fn formula(self) -> Arithmetic<Input> {
        let mean_of = |input| Arithmetic::of(input) / Arithmetic::of(Input::Weight);
        let mean = || mean_of(Input::Total);
        match self {
            Self::Gini => Arithmetic::of(Input::Gini),
            Self::Theil => mean_of(Input::Entropy) / mean() - mean().ln(),
            Self::MeanLogDeviation => mean().ln() - mean_of(Input::Logs),
            Self::Atkinson(1.0) => 1.0 - mean_of(Input::Logs).exp() / mean(),
            Self::Atkinson(aversion) => {
                let power = 1.0 - aversion;
                1.0 - mean_of(Input::Powers(power)).pow(power.recip()) / mean()
            }
            Self::QuintileRatio => (1.0 - lorenz_share(0.8)) / lorenz_share(0.2),
            Self::Palma => (1.0 - lorenz_share(0.9)) / lorenz_share(0.4),
        }
    }
}

impl Input {
    /// Whether it can take an income.
    pub fn admits(self, income: f64) -> bool {
        match self {
            Self::Powers(0.0..) | Self::Entropy => income >= 0.0,
            Self::Powers(_) | Self::Logs => income > 0.0,
            _ => true,
        }
    }
}

/// `gini`, `theil`, `mld`, `atkinson:0.5`, `s80s20` or `palma`.
impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Atkinson(aversion) = self {
            return write!(f, "atkinson:{aversion}");
        }
        f.write_str(NAMES.iter().find(|(_, index)| index == self).map_or("", |(name, _)| name))
    }
}

/// Reads what [`Display`](fmt::Display) writes.
impl FromStr for Index {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_lowercase();
        let index = match name.strip_prefix("atkinson:") {
            Some(aversion) => aversion.trim().parse().ok().map(Self::Atkinson),
            None => NAMES.iter().find(|(known, _)| *known == name).map(|&(_, index)| index),
        };
        let index = index.ok_or(Error::UnknownIndex(name))?;
        index.check().map(|()| index)
    }
}
