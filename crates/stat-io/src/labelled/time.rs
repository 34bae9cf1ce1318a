//! Numbers that a display format makes dates.

use std::sync::Arc;

use arrow_array::{ArrayRef, Date32Array, TimestampMicrosecondArray};

use crate::column::write_codes;
use crate::dictionary::{Dictionary, NO_CODE, recode};
use crate::error::Result;

/// Days before 1970 of the day from which Stata and SAS count, 1 January 1960.
const DAYS_FROM_1960: f64 = 3653.0;
/// The same for SPSS's 14 October 1582.
const DAYS_FROM_1582: f64 = 141_428.0;
const DAY: f64 = 86_400.0;

/// The months that began just after a leap second, as year × 100 + month.
const LEAP_SECONDS: [i64; 27] = [
    197207, 197301, 197401, 197501, 197601, 197701, 197801, 197901, 198001, 198107, 198207, 198307,
    198507, 198801, 199001, 199101, 199207, 199307, 199407, 199601, 199707, 199901, 200601, 200901,
    201207, 201507, 201701,
];

/// What a number counts: from 1960, unless it is SPSS's.
#[derive(Clone, Copy)]
pub(super) enum Time {
    Days,
    /// Stata's weeks, of which every year has 52.
    Weeks,
    /// Periods of so many months.
    Months(i64),
    Seconds,
    Milliseconds,
    /// Milliseconds, among which are those of leap seconds.
    LeapMilliseconds,
    /// Seconds, of which only the day is shown.
    SpssDays,
    SpssSeconds,
}

impl Time {
    /// The values as ISO 8601 text. A week, month or quarter is its first day.
    pub fn spell(self, values: &[f64], file: &str) -> Result<ArrayRef> {
        // Each distinct value is spelt once.
        let mut positions = foldhash::HashMap::default();
        let mut distinct = Vec::new();
        let position = |value: &f64| {
            if value.is_nan() {
                return NO_CODE;
            }
            *positions.entry(value.to_bits()).or_insert_with(|| {
                distinct.push(*value);
                distinct.len() as i32 - 1
            })
        };
        let mut codes: Vec<i32> = values.iter().map(position).collect();
        let (mut texts, mut new_codes) = (Dictionary::default(), vec![0; distinct.len()]);
        write_codes(&self.in_arrow(&distinct), &mut texts, &mut new_codes);
        recode(&mut codes, &new_codes);
        texts.into_array(codes, file)
    }

    fn in_arrow(self, values: &[f64]) -> ArrayRef {
        let dates = |days: &dyn Fn(f64) -> f64| -> ArrayRef {
            Arc::new(Date32Array::from_iter_values(values.iter().map(|&x| days(x).floor() as i32)))
        };
        let moments = |micros: &dyn Fn(f64) -> f64| -> ArrayRef {
            let micros = values.iter().map(|&x| micros(x).round() as i64);
            Arc::new(TimestampMicrosecondArray::from_iter_values(micros))
        };
        let of_milliseconds = |value: f64| (value.round() - DAYS_FROM_1960 * DAY * 1e3) * 1e3;
        let period = |value: f64| i64::from(value.floor() as i32);
        match self {
            Self::Days => dates(&|days| days - DAYS_FROM_1960),
            Self::Weeks => dates(&|weeks| {
                let (year, week) = (period(weeks).div_euclid(52), period(weeks).rem_euclid(52));
                (first_day(12 * (1960 + year)) + 7 * week) as f64
            }),
            Self::Months(step) => dates(&|x| first_day(12 * 1960 + step * period(x)) as f64),
            Self::Seconds => moments(&|seconds| (seconds - DAYS_FROM_1960 * DAY) * 1e6),
            Self::Milliseconds => moments(&of_milliseconds),
            Self::LeapMilliseconds => moments(&|x| without_leap_seconds(of_milliseconds(x))),
            Self::SpssDays => dates(&|seconds| seconds / DAY - DAYS_FROM_1582),
            // So far from 1582, a double no longer holds microseconds.
            Self::SpssSeconds => moments(&|x| ((x - DAYS_FROM_1582 * DAY) * 1e3).round() * 1e3),
        }
    }
}

/// The days from 1970 to the start of a month, which is counted from January of the year 0.
fn first_day(month: i64) -> i64 {
    // In years that start in March, a leap day comes last, and five months have 153 days.
    let (year, month) = ((month - 2).div_euclid(12), (month - 2).rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * month + 2) / 5 - 719_468
}

fn without_leap_seconds(mut microseconds: f64) -> f64 {
    for month in LEAP_SECONDS {
        if microseconds >= first_day(month / 100 * 12 + month % 100 - 1) as f64 * DAY * 1e6 {
            microseconds -= 1e6;
        }
    }
    microseconds
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::column::texts_of;

    /// One moment in Stata's two clocks, which 23 leap seconds had parted by then.
    #[test]
    fn leap_seconds_are_taken_out() {
        let clocks = [(Time::Milliseconds, 1479596200e3), (Time::LeapMilliseconds, 1479596223e3)];
        for (time, value) in clocks {
            let column = time.spell(&[value], "").unwrap();
            assert!(texts_of(&column).eq(["2006-11-19T22:56:40"]));
        }
    }
}
