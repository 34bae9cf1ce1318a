//! The order of dates that end in their year, such as `29/02/2024`, which is not that of their
//! characters.

use super::Column;
use crate::{Error, Numbers};

/// Which number comes first in a date that ends in its year.
#[derive(Clone, Copy)]
enum First {
    Day,
    Month,
}

const READINGS: [First; 2] = [First::Day, First::Month];

/// For each row of each column, a number that rises with its date; `None` unless some date ends in
/// its year. The columns are read together, so that one may settle where the other has its day.
pub(crate) fn date_order(columns: &[&Column]) -> Result<Option<Vec<Numbers>>, Error> {
    let has_dates = |column: &&Column| {
        column.dictionary().is_some_and(|(_, words)| words.iter().flatten().any(ends_in_year))
    };
    let Some(dated) = columns.iter().copied().find(has_dates) else { return Ok(None) };
    let factors: Vec<_> = columns.iter().map(|column| column.factor()).collect();
    let levels: Vec<Vec<_>> = (factors.iter().map(|factor| factor.levels()))
        .map(|levels| (0..levels.len()).filter_map(|level| levels.text(level)).collect())
        .collect();
    let words: Vec<&str> = levels.iter().flatten().map(|word| &**word).collect();
    let mut moments = moments(&words)
        .map_err(|problem| Error::Dates { column: dated.name().to_owned(), problem })?
        .into_iter();
    let by_row = factors.iter().zip(&levels).map(|(factor, levels)| {
        // The missing level is the last, and has no moment.
        let own: Vec<f64> = moments.by_ref().take(levels.len()).collect();
        let moment = |&level: &u32| own.get(level as usize).copied().unwrap_or(f64::NAN);
        factor.groups().codes().iter().map(moment).collect()
    });
    Ok(Some(by_row.collect()))
}

/// A number for each word that rises with its date, or why the words have no such order.
pub(super) fn moments(words: &[&str]) -> Result<Vec<f64>, String> {
    let read = |first| words.iter().map(|word| moment(word, first)).collect::<Option<Vec<f64>>>();
    let problem = match READINGS.map(read) {
        [Some(only), None] | [None, Some(only)] => return Ok(only),
        [Some(by_day), Some(by_month)] => {
            let mut pairs: Vec<_> = by_day.iter().zip(&by_month).collect();
            pairs.sort_by(|a, b| a.0.total_cmp(b.0));
            let agree = |pair: &[(&f64, &f64)]| {
                pair[0].0.total_cmp(pair[1].0) == pair[0].1.total_cmp(pair[1].1)
            };
            if pairs.windows(2).all(agree) {
                return Ok(by_day);
            }
            "nothing shows whether the day or the month comes first"
        }
        [None, None] => {
            let is_stray = |word: &&&str| READINGS.iter().all(|&f| moment(word, f).is_none());
            if let Some(stray) = words.iter().find(is_stray) {
                return Err(format!("`{stray}` is not a date with a year of four digits"));
            }
            "some start with the day and others with the month"
        }
    };
    Err(problem.to_owned())
}

/// The numbers of the date as they are written, and the time after them.
fn fields(word: &str) -> Option<([&str; 3], &str)> {
    let (date, time) = word.split_once([' ', 'T']).unwrap_or((word, ""));
    let mut parts = date.split(['/', '-', '.']);
    let fields = match (parts.next()?, parts.next()?, parts.next(), parts.next()) {
        (a, b, Some(c), None) => [a, b, c],
        (month, year, None, _) if date.contains('/') && year.len() == 4 => [year, month, "1"],
        _ => return None,
    };
    let is_number = |field: &&str| {
        matches!(field.len(), 1 | 2 | 4) && field.bytes().all(|byte| byte.is_ascii_digit())
    };
    fields.iter().all(is_number).then_some((fields, time))
}

/// Years of two digits count too, so that they are refused rather than ordered as text.
fn ends_in_year(word: &str) -> bool {
    word.bytes().take(3).any(|byte| !byte.is_ascii_digit())
        && fields(word).is_some_and(|([.., last], _)| last.len() == 4 || word.contains('/'))
}

fn moment(word: &str, first: First) -> Option<f64> {
    let ([a, b, c], time) = fields(word)?;
    let [year, month, day] = match (a.len(), c.len(), first) {
        (4, ..) => [a, b, c],
        (_, 4, First::Day) => [c, b, a],
        (_, 4, First::Month) => [c, a, b],
        _ => return None,
    };
    let within = |text: &str, most: f64| text.parse().ok().filter(|n| (1.0..=most).contains(n));
    let days = (within(year, 9999.0)? * 12.0 + within(month, 12.0)?) * 31.0 + within(day, 31.0)?;
    Some(days * 86_400.0 + seconds(time)?)
}

/// The seconds since midnight of `8:05`, `20:05:30` or `8:05 PM`.
fn seconds(time: &str) -> Option<f64> {
    if time.is_empty() {
        return Some(0.0);
    }
    let (clock, half) = time.split_once(' ').unwrap_or((time, ""));
    let mut seconds = 0.0;
    for (part, unit) in clock.splitn(3, ':').zip([3600.0, 60.0, 1.0]) {
        seconds += unit * part.parse().ok().filter(|n: &f64| (0.0..60.0).contains(n))?;
    }
    match half {
        "" => Some(seconds),
        "AM" | "am" => Some(seconds % 43_200.0),
        "PM" | "pm" => Some(seconds % 43_200.0 + 43_200.0),
        _ => None,
    }
}
