use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A calendar quarter, written `2020Q2`. Quarters sort by date, and so do their names.
///
/// ```
/// let quarter: pnadc::Quarter = "2020T2".parse()?;
/// assert_eq!(quarter.to_string(), "2020Q2");
/// # Ok::<(), pnadc::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quarter {
    pub(crate) year: u16,
    pub(crate) number: u8,
}

impl Quarter {
    /// Quarter `number` of a year.
    ///
    /// # Errors
    /// [`Error::Quarter`] unless the year has four digits and the number is 1 to 4.
    pub fn new(year: i64, number: i64) -> Result<Self, Error> {
        match (year, number) {
            (1000..=9999, 1..=4) => Ok(Self { year: year as u16, number: number as u8 }),
            _ => Err(Error::Quarter { text: format!("{year}Q{number}") }),
        }
    }

    /// The year.
    pub fn year(self) -> u16 {
        self.year
    }

    /// Its place in the year, from 1 to 4.
    pub fn number(self) -> u8 {
        self.number
    }

    /// The quarters since the start of year 0, so that a difference counts quarters.
    pub fn index(self) -> i32 {
        4 * i32::from(self.year) + i32::from(self.number) - 1
    }
}

impl fmt::Display for Quarter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}Q{}", self.year, self.number)
    }
}

/// Reads `2020Q2`, and also `2020T2`, `2020-q2`, `2020.2` and `2020/2`.
impl FromStr for Quarter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text.split(['Q', 'q', 'T', 't', '-', '.', '/', ' ']).filter(|p| !p.is_empty());
        match parts.map(str::parse).collect::<Vec<_>>()[..] {
            [Ok(year), Ok(number)] => Self::new(year, number).ok(),
            _ => None,
        }
        .ok_or_else(|| Error::Quarter { text: text.to_owned() })
    }
}
