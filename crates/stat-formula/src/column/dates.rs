//! The order of dates, which is not that of their characters if they end in their year, such as
//! `29/02/2024` and `29 Feb 2024`, or if they are not all written alike; and the numbers in them.

use foldhash::HashMap;

use super::Column;
use super::order::{by_row, ranks};
use crate::{Error, Kind, Numbers};

/// Nanoseconds from a fixed day.
type Moment = i128;

const SECOND: Moment = 1_000_000_000;
const DAY: Moment = 86_400 * SECOND;

/// A day of the calendar, and the time since its midnight.
pub(crate) struct Date {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    time: Moment,
}

impl Date {
    pub fn days_since_1970(&self) -> f64 {
        let whole = days(self.year, self.month, self.day) - days(1970, 1, 1);
        whole as f64 + self.time as f64 / DAY as f64
    }
}

/// Which number comes first in a date that ends in its year.
#[derive(Clone, Copy)]
enum First {
    Day,
    Month,
}

const READINGS: [First; 2] = [First::Day, First::Month];

/// For each row of each column, a number that rises with its date; `None` unless they hold dates
/// whose characters would mislead. The columns are read together, so that one may settle where the
/// other has its day.
pub(crate) fn date_order(columns: &[&Column]) -> Result<Option<Vec<Numbers>>, Error> {
    let dated = columns.iter().find(|column| column.words().any(ends_in_year));
    let starts_with_year = |word: &str| fields(word).is_some_and(|([year, ..], _)| year.len() == 4);
    let is_unusual =
        |word: &str| if is_iso(word) { word.contains(':') } else { starts_with_year(word) };
    if dated.is_none() && !columns.iter().any(|column| column.words().any(is_unusual)) {
        return Ok(None);
    }
    let (used, words) = words_in_use(columns);
    let mut moments = match (moments(&words), dated) {
        (Ok(moments), _) => moments.into_iter(),
        // The characters of ISO dates still order them against the likes of '2024-02'.
        (Err(_), None) => return Ok(None),
        (Err(problem), Some(dated)) => {
            return Err(Error::Dates { column: dated.name().to_owned(), problem });
        }
    };
    let moments = used.iter().map(|&used| if used { moments.next() } else { None });
    Ok(Some(by_row(columns, ranks(moments))))
}

/// The `number` of each row's date, and NaN where it has none.
pub(crate) fn of_dates(column: &Column, number: fn(&Date) -> f64) -> Result<Numbers, Error> {
    let fault = |problem| Error::Dates { column: column.name().to_owned(), problem };
    if column.kind() != Kind::Text {
        return Err(fault("it holds numbers".to_owned()));
    }
    let (used, words) = words_in_use(&[column]);
    let read = |word: &str, first| date(word, first).as_ref().map(number);
    let mut numbers = read_all(&words, read, |a, b| a == b).map_err(fault)?.into_iter();
    let of_word = |&used: &bool| used.then(|| numbers.next()).flatten().unwrap_or(f64::NAN);
    Ok(column.by_word(&used.iter().map(of_word).collect::<Vec<_>>()))
}

/// Whether a row has each of the columns' words, and those that one has. The others have no say.
fn words_in_use<'a>(columns: &[&'a Column]) -> (Vec<bool>, Vec<&'a str>) {
    let mut used = Vec::new();
    for (keys, words) in columns.iter().filter_map(|column| column.dictionary()) {
        let start = used.len();
        used.resize(start + words.iter().len(), false);
        for key in keys.iter().flatten() {
            used[start + key as usize] = true;
        }
    }
    let words = columns.iter().flat_map(|column| column.words()).zip(&used);
    let words = words.filter(|(_, used)| **used).map(|(word, _)| word).collect();
    (used, words)
}

/// Whether a word starts as `2024-02-29` does.
pub(crate) fn is_iso(word: &str) -> bool {
    matches!(word.as_bytes(), [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, b'0'..=b'9', ..])
}

/// The places of each word and sought word that name the same moment; none unless all are dates.
pub(crate) fn same_moments(words: &[&str], sought: &[&str]) -> Vec<(usize, usize)> {
    let Ok(moments) = moments(&[words, sought].concat()) else { return Vec::new() };
    let (own, sought) = moments.split_at(words.len());
    let sought: HashMap<Moment, usize> = sought.iter().copied().zip(0..).collect();
    own.iter().enumerate().filter_map(|(at, moment)| Some((at, *sought.get(moment)?))).collect()
}

/// The moment of each word, or why the words have no certain order in time.
pub(super) fn moments(words: &[&str]) -> Result<Vec<Moment>, String> {
    read_all(words, moment, |a, b| ranks(a.iter()) == ranks(b.iter()))
}

/// Reads all words with the day first or all with the month first. If both can be done, the
/// results must `agree`.
fn read_all<T>(
    words: &[&str],
    read_one: impl Fn(&str, First) -> Option<T>,
    agree: impl Fn(&[T], &[T]) -> bool,
) -> Result<Vec<T>, String> {
    let read = |first| words.iter().map(|word| read_one(word, first)).collect::<Option<Vec<_>>>();
    if words.iter().all(|word| is_iso(word))
        && let Some(all) = read(First::Day)
    {
        return Ok(all);
    }
    let problem = match READINGS.map(read) {
        [Some(only), None] | [None, Some(only)] => return Ok(only),
        [Some(by_day), Some(by_month)] => {
            if agree(&by_day, &by_month) {
                return Ok(by_day);
            }
            "nothing shows whether the day or the month comes first"
        }
        [None, None] => {
            let is_stray = |word: &&&str| READINGS.iter().all(|&f| read_one(word, f).is_none());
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
    in_digits(word).or_else(|| with_month_name(word))
}

fn in_digits(word: &str) -> Option<([&str; 3], &str)> {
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

/// The year, month and day of `29 Feb 2024`, `29feb2024`, `February 29, 2024` or `fev/2024`, and
/// the time after them.
fn with_month_name(word: &str) -> Option<([&str; 3], &str)> {
    const MONTHS: [[&str; 3]; 12] = [
        ["1", "january", "janeiro"],
        ["2", "february", "fevereiro"],
        ["3", "march", "março"],
        ["4", "april", "abril"],
        ["5", "may", "maio"],
        ["6", "june", "junho"],
        ["7", "july", "julho"],
        ["8", "august", "agosto"],
        ["9", "september", "setembro"],
        ["10", "october", "outubro"],
        ["11", "november", "novembro"],
        ["12", "december", "dezembro"],
    ];
    let month = |name: &str| {
        let starts =
            |full: &&str| full.get(..name.len()).is_some_and(|own| own.eq_ignore_ascii_case(name));
        let mut months = MONTHS.iter().filter(|_| name.len() >= 3);
        months.find(|[_, names @ ..]| names.iter().any(starts)).map(|[number, ..]| *number)
    };
    let (mut rest, time) = match word.split_once(':') {
        Some((start, _)) => word.split_at(start.rfind(' ')?),
        None => (word, ""),
    };
    rest.bytes().next_back().filter(u8::is_ascii_digit)?;
    let runs = std::iter::from_fn(|| {
        rest = rest.trim_start_matches([' ', '-', '/', '.', ',']);
        let is_digits = rest.bytes().next()?.is_ascii_digit();
        let ends = |own: char| own.is_ascii_digit() != is_digits || " -/.,".contains(own);
        let run;
        (run, rest) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        Some(run)
    });
    let mut runs = runs.filter(|&run| run != "de");
    let [year, month, day] = match [runs.next()?, runs.next()?, runs.next().unwrap_or_default()] {
        _ if runs.next().is_some() => return None,
        [name, year, ""] => [year, month(name)?, "1"],
        [name, day, year] if let Some(month) = month(name) => [year, month, day],
        [day, name, year] => [year, month(name)?, day],
    };
    let is_day = day.len() <= 2 && day.bytes().all(|byte| byte.is_ascii_digit());
    (is_day && matches!(year.len(), 2 | 4)).then_some(([year, month, day], time.trim_start()))
}

/// Years of two digits count too, so that they are refused rather than ordered as text.
fn ends_in_year(word: &str) -> bool {
    word.bytes().take(3).any(|byte| !byte.is_ascii_digit())
        && match in_digits(word) {
            Some(([.., last], _)) => last.len() == 4 || word.contains('/'),
            None => with_month_name(word).is_some(),
        }
}

fn moment(word: &str, first: First) -> Option<Moment> {
    let Date { year, month, day, time } = match word {
        "infinity" => return Some(Moment::MAX),
        "-infinity" => return Some(Moment::MIN),
        _ => date(word, first)?,
    };
    Some(Moment::from(days(year, month, day)) * DAY + time)
}

fn date(word: &str, first: First) -> Option<Date> {
    let ([a, b, c], time) = fields(word)?;
    let [year, month, day] = match (a.len(), c.len(), first) {
        (4, ..) => [a, b, c],
        (_, 4, First::Day) => [c, b, a],
        (_, 4, First::Month) => [c, a, b],
        _ => return None,
    };
    let within = |text: &str, most: i64| text.parse().ok().filter(|n| (1..=most).contains(n));
    Some(Date {
        year: within(year, 9999)?,
        month: within(month, 12)?,
        day: within(day, 31)?,
        time: since_midnight(time)?,
    })
}

/// Days of the Gregorian calendar. Years start in March here, which puts the leap day last.
fn days(year: i64, month: i64, day: i64) -> i64 {
    const BEFORE_MONTH: [i64; 12] = [306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275];
    let year = year - i64::from(month < 3);
    365 * year + year / 4 - year / 100 + year / 400 + BEFORE_MONTH[month as usize - 1] + day
}

/// The time of `8:05`, `20:05:30.25`, `8:05 PM` or `20:05-03:00`; in UTC if it names a zone.
fn since_midnight(time: &str) -> Option<Moment> {
    if time.is_empty() {
        return Some(0);
    }
    let end = time.find([' ', 'Z', '+', '-']).unwrap_or(time.len());
    let own = clock(&time[..end])?;
    let noon = 43_200 * SECOND;
    match time[end..].trim_start() {
        "" | "Z" | "UTC" => Some(own),
        "AM" | "am" => Some(own % noon),
        "PM" | "pm" => Some(own % noon + noon),
        zone => match zone.split_at_checked(1)? {
            ("+", ahead) => Some(own - clock(ahead)?),
            ("-", behind) => Some(own + clock(behind)?),
            _ => None,
        },
    }
}

/// The length of `3`, `3:00` or `3:00:00.5`.
fn clock(text: &str) -> Option<Moment> {
    let mut length = 0;
    for (part, seconds) in text.splitn(3, ':').zip([3600.0, 60.0, 1.0]) {
        let count: f64 = part.parse().ok().filter(|count| (0.0..60.0).contains(count))?;
        length += Moment::from((count * seconds * 1e9).round() as i64);
    }
    Some(length)
}
