use std::fmt;
use std::str::FromStr;

use stat_formula::Factor;
use survey_core::{Contrast, Intervals};

use crate::message::setting;
use crate::settings::{Given, Kind, Settings, Value, choices};
use crate::{Data, Error, Frame, Result};

/// What every estimate under a design may add: a comparison, and the kind of its intervals.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Inference {
    /// Compare two levels of a column: L1 less L2, with a p-value. An L1 of * is each other level.
    #[setting(value = "G=L1,L2")]
    pub between: Option<Between>,
    /// How `between` compares them.
    #[setting(needs = "between")]
    pub contrast: Contrast,
    /// Kind of interval: adjusted for leverage and skewness, as by default, or the textbook's.
    pub interval: Option<Intervals>,
    /// Give the intervals of R's survey, which are often too short.
    pub r_compatible: bool,
}

choices!(Contrast { "diff" | "difference" => Difference, "ratio" => Ratio });
choices!(Intervals { "adjusted" => Adjusted, "t" => Plain, "normal" => Normal });

impl Inference {
    pub(super) fn intervals(&self) -> Intervals {
        let usual = if self.r_compatible { Intervals::Plain } else { Intervals::Adjusted };
        self.interval.unwrap_or(usual)
    }
}

/// Two levels of a column to compare. It parses from `COLUMN=LEVEL1,LEVEL2`.
#[derive(Debug, Clone, PartialEq)]
pub struct Between {
    /// The column.
    pub column: String,
    /// The two levels, each by its code or label. In a survey the first may be `*`, for every other.
    pub levels: [String; 2],
}

impl Between {
    /// The column's levels, those that are compared, and the reference. A first level of `*`
    /// stands for every other one but the missing.
    pub(crate) fn find_all(
        &self,
        frame: &Frame,
        by: &[String],
    ) -> Result<(Factor, Vec<usize>, usize)> {
        let factor = self.factor(frame, by)?;
        if self.levels[0].trim() != "*" || factor.level_names().iter().any(|name| name == "*") {
            let [first, second] = self.pair(&factor)?;
            return Ok((factor, vec![first], second));
        }
        let reference = factor.find(self.levels[1].trim())?;
        let is_other = |&level: &usize| level != reference && Some(level) != factor.missing_level();
        let others: Vec<usize> = (0..factor.groups().count()).filter(is_other).collect();
        if others.is_empty() {
            return Err(Error::data(format!("`{}` has no other level to compare", self.column)));
        }
        Ok((factor, others, reference))
    }

    /// The column's levels, and which two of them are compared.
    pub(crate) fn find(&self, frame: &Frame, by: &[String]) -> Result<(Factor, [usize; 2])> {
        let factor = self.factor(frame, by)?;
        let sides = self.pair(&factor)?;
        Ok((factor, sides))
    }

    fn factor(&self, frame: &Frame, by: &[String]) -> Result<Factor> {
        let column = frame.column(&self.column)?;
        if by.iter().any(|key| frame.data().resolve(key).is_ok_and(|key| key == column.name())) {
            return Err(Error::usage(format!(
                "`{}` cannot be both in {} and in {}",
                column.name(),
                setting("by"),
                setting("between")
            )));
        }
        frame.factor(&self.column)
    }

    fn pair(&self, factor: &Factor) -> Result<[usize; 2]> {
        let find = |first: &str, second: &str| {
            Ok::<_, Error>([factor.find(first.trim())?, factor.find(second.trim())?])
        };
        // Labels may hold commas, so the two may have been parted at the wrong one.
        let both = self.levels.join(",");
        let parted_elsewhere = |error| {
            let mut commas = both.match_indices(',');
            commas.find_map(|(at, _)| find(&both[..at], &both[at + 1..]).ok()).ok_or(error)
        };
        let sides = find(&self.levels[0], &self.levels[1]).or_else(parted_elsewhere)?;
        let names = factor.level_names();
        if sides[0] == sides[1] {
            return Err(Error::usage(format!(
                "{} names the level {} twice",
                setting("between"),
                names[sides[0]]
            )));
        }
        Ok(sides)
    }
}

impl FromStr for Between {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text
            .split_once('=')
            .and_then(|(column, levels)| Some((column, levels.split_once(',')?)));
        let (column, (first, second)) =
            parts.ok_or_else(|| Error::usage("write it as COLUMN=LEVEL1,LEVEL2"))?;
        let levels = [first.to_owned(), second.to_owned()];
        Ok(Self { column: column.trim().to_owned(), levels })
    }
}

impl fmt::Display for Between {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.column, self.levels.join(","))
    }
}

impl Value for Between {
    const KIND: Kind = Kind::Named;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        given.text()?.parse().map_err(|error: Error| error.to_string())
    }

    fn show(&self) -> serde_json::Value {
        self.to_string().into()
    }
}
