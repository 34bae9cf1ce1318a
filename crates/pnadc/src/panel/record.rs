use std::ops::RangeInclusive;

use crate::{BadKey, Quarter};

/// How often a dwelling is visited, in successive quarters.
pub const VISITS: u8 = 5;

/// Whether a dwelling that is at this `visit` is to be visited again so many `quarters` later.
pub fn is_due(visit: u8, quarters: i32) -> bool {
    quarters > 0 && i32::from(visit) + quarters <= VISITS.into()
}

/// What one row of the microdata says of who somebody is, and of where and when they were found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record {
    /// `Ano` and `Trimestre`.
    pub quarter: Quarter,
    /// The digits of `UPA`, `V1008` and `V1014`, in a row.
    pub dwelling: u64,
    /// `V2003`: the place in the household's list at this visit.
    pub order: u8,
    /// `V2007`.
    pub sex: u8,
    /// `V2008`: the day of birth.
    pub day: Option<u8>,
    /// `V20081`: the month of birth.
    pub month: Option<u8>,
    /// `V20082`: the year of birth.
    pub year: Option<u16>,
    /// `V2009`: the age, which IBGE presumes where the date of birth is unknown.
    pub age: Option<u8>,
    /// `V2005`: the role in the household.
    pub role: Option<u8>,
    /// `V1016`: which visit this is, from 1.
    pub visit: Option<u8>,
}

impl Record {
    /// The columns that it is made from.
    pub const COLUMNS: [&str; 13] = [
        "Ano",
        "Trimestre",
        "UPA",
        "V1008",
        "V1014",
        "V2003",
        "V2007",
        "V2008",
        "V20081",
        "V20082",
        "V2009",
        "V2005",
        "V1016",
    ];
    /// How many of the [`COLUMNS`](Self::COLUMNS), from the first, a table must have.
    pub const NEEDED: usize = 10;

    /// The record of these values of the [`COLUMNS`](Self::COLUMNS), with NaN for a blank. A day
    /// or month of 99 and a year of 9999 are unknown.
    ///
    /// # Errors
    /// A value that IBGE never gives, or a blank before the date of birth.
    #[inline]
    pub fn new(values: &[f64; 13]) -> Result<Self, BadKey> {
        let whole = |at: usize, range: RangeInclusive<u32>| {
            let code = values[at] as u32;
            match f64::from(code) == values[at] && range.contains(&code) {
                true => Ok(code),
                false => Err(BadKey { column: at, least: *range.start(), most: *range.end() }),
            }
        };
        let optional = |at: usize, range: RangeInclusive<u32>, unknown: Option<f64>| {
            let is_unknown = values[at].is_nan() || Some(values[at]) == unknown;
            if is_unknown { Ok(None) } else { whole(at, range).map(Some) }
        };
        let small = |at, range, unknown| -> Result<Option<u8>, BadKey> {
            Ok(optional(at, range, unknown)?.map(|code| code as u8))
        };
        let psu = u64::from(whole(2, 0..=999_999_999)?);
        Ok(Self {
            quarter: Quarter {
                year: whole(0, 1000..=9999)? as u16,
                number: whole(1, 1..=4)? as u8,
            },
            dwelling: psu * 10_000 + u64::from(whole(3, 0..=99)? * 100 + whole(4, 0..=99)?),
            order: whole(5, 1..=99)? as u8,
            sex: whole(6, 1..=2)? as u8,
            day: small(7, 1..=31, Some(99.0))?,
            month: small(8, 1..=12, Some(99.0))?,
            year: optional(9, 1800..=2200, Some(9999.0))?.map(|year| year as u16),
            age: small(10, 0..=150, Some(999.0))?,
            role: small(11, 1..=99, None)?,
            visit: small(12, 1..=VISITS.into(), None)?,
        })
    }

    /// Sex and the whole date of birth as one number, if the date is known.
    pub(super) fn identity(&self) -> Option<u32> {
        let day_of_year = u32::from(self.month?) << 8 | u32::from(self.day?) << 2;
        Some(u32::from(self.year?) << 16 | day_of_year | u32::from(self.sex))
    }

    /// The likeliest quarter of birth, on the scale of [`Quarter::index`].
    pub(super) fn born(&self) -> Option<i32> {
        match self.year {
            Some(year) => {
                Some(4 * i32::from(year) + self.month.map_or(2, |m| (i32::from(m) - 1) / 3))
            }
            None => Some(self.quarter.index() - 4 * i32::from(self.age?) - 2),
        }
    }
}
