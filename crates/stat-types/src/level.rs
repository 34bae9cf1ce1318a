use std::fmt;

use crate::{Error, Significant};

/// A confidence level, strictly between 0 and 1. The default is 0.95.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "f64", into = "f64"))]
pub struct Level(f64);

impl Level {
    /// Checks a level such as 0.95.
    ///
    /// # Errors
    /// [`Error::Level`] unless `0 < level < 1`.
    pub fn new(level: f64) -> Result<Self, Error> {
        if level > 0.0 && level < 1.0 { Ok(Self(level)) } else { Err(Error::Level(level)) }
    }

    /// The level as a share.
    pub fn get(self) -> f64 {
        self.0
    }

    /// The probability left out on each side: 0.025 at 95%.
    pub fn tail(self) -> f64 {
        (1.0 - self.0) / 2.0
    }
}

impl Default for Level {
    fn default() -> Self {
        Self(0.95)
    }
}

impl TryFrom<f64> for Level {
    type Error = Error;

    fn try_from(level: f64) -> Result<Self, Error> {
        Self::new(level)
    }
}

impl From<Level> for f64 {
    fn from(level: Level) -> Self {
        level.0
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", Significant(100.0 * self.0, 10))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_proper_shares_are_levels() {
        for bad in [0.0, 1.0, 95.0, -0.5, f64::NAN] {
            assert!(Level::new(bad).is_err(), "{bad}");
        }
        assert_eq!(Level::new(0.57).unwrap().to_string(), "57%");
    }
}
