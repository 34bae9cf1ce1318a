use std::str::FromStr;

use stat_formula::Factor;
use survey_core::Contrast;

use crate::{Error, Frame, Result};

/// A comparison of two levels of a column.
#[derive(Debug, Clone, PartialEq)]
pub struct Between {
    /// The column.
    pub column: String,
    /// The two levels, each by its code or label.
    pub levels: [String; 2],
    /// The first less the second, or over it.
    pub contrast: Contrast,
}

impl Between {
    /// The column's levels, and which two of them are compared.
    pub(crate) fn find(&self, frame: &Frame, by: &[String]) -> Result<(Factor, [usize; 2])> {
        let column = frame.column(&self.column)?;
        if by.iter().any(|key| frame.data().resolve(key).is_ok_and(|key| key == column.name())) {
            return Err(Error::Usage(format!(
                "`{}` cannot be both in --by and in --between",
                column.name()
            )));
        }
        let factor = column.factor();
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
            return Err(Error::Usage(format!(
                "--between names the level {} twice",
                names[sides[0]]
            )));
        }
        Ok((factor, sides))
    }
}

/// Reads `COLUMN=LEVEL1,LEVEL2` as a difference.
impl FromStr for Between {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text
            .split_once('=')
            .and_then(|(column, levels)| Some((column, levels.split_once(',')?)));
        let (column, (first, second)) =
            parts.ok_or_else(|| Error::Usage("write it as COLUMN=LEVEL1,LEVEL2".to_owned()))?;
        let levels = [first.to_owned(), second.to_owned()];
        Ok(Self { column: column.trim().to_owned(), levels, contrast: Contrast::Difference })
    }
}
