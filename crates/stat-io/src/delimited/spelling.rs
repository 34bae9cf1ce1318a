//! Numbers that are ids or codes, and must keep every digit that tells them apart.

use foldhash::HashMap;

use crate::options::Decimal;
use crate::text::number::{self, Number};

/// Codes such as `12.1000` have no longer fractions.
const MOST_DECIMALS: usize = 4;

/// Whether a number can only be a measurement, so that its column need not be watched.
pub(super) fn is_measurement(cell: &[u8]) -> bool {
    let decimals = cell.iter().rev().position(|byte| b".,".contains(byte));
    cell.starts_with(b"-") || decimals.is_some_and(|decimals| decimals > MOST_DECIMALS)
}

/// A low bit for the number of decimals in a cell, and a high one for each smaller number that would
/// spell it too.
#[inline]
pub(super) fn shape(cell: &[u8], mark: u8) -> u8 {
    let from_end = |at: usize| cell.len().checked_sub(at + 1).map(|at| cell[at]);
    let bit = |decimals: usize| u8::from(from_end(decimals) == Some(mark)) << (decimals - 1);
    let written = (1..=MOST_DECIMALS).fold(0, |bits, decimals| bits | bit(decimals));
    if from_end(0) != Some(b'0') {
        return written;
    }
    let zeros = (0..MOST_DECIMALS).take_while(|&at| from_end(at) == Some(b'0')).count();
    // `1.2340` is how 1.234 is written where its point must not pass for a mark of thousands.
    if zeros == 1 && bit(MOST_DECIMALS) != 0 {
        return written;
    }
    written | (1..=zeros).fold(0, |shorter, dropped| shorter | written >> dropped) << MOST_DECIMALS
}

/// Whether cells whose [`shape`]s add up to `shapes` may spell one number in two ways.
pub(super) fn may_have_twins(shapes: u8) -> bool {
    shapes & shapes >> MOST_DECIMALS != 0
}

/// Two `cells` such as `1.1` and `1.10`, if there are any. `numbers` are their values.
pub(super) fn twins<'a>(
    cells: impl Iterator<Item = &'a [u8]>,
    numbers: &[Number],
    mark: Decimal,
) -> Option<[&'a [u8]; 2]> {
    let shape = |cell| shape(cell, mark.byte());
    let mut seen = HashMap::default();
    cells.zip(numbers).filter(|&(cell, _)| shape(cell) != 0).find_map(|(cell, number)| {
        let other = *seen.entry(number.value().to_bits()).or_insert(cell);
        may_have_twins(shape(other) | shape(cell)).then_some([other, cell])
    })
}

/// Whether a column is of codes such as `01.1`, or of telephone numbers such as `+5511999`.
pub(super) fn are_codes<'a>(cells: impl Iterator<Item = &'a [u8]> + Clone) -> bool {
    let is_dialled =
        |cell: &[u8]| matches!(cell, [b'+', rest @ ..] if rest.iter().all(u8::is_ascii_digit));
    cells.clone().any(number::is_dotted_code)
        || cells.clone().next().is_some() && cells.clone().all(is_dialled)
}

/// Makes integers of all the `numbers` if some are too long for floats, and says whether they now
/// have all the digits of their `cells`.
pub(super) fn keep_digits<'a>(
    cells: impl Iterator<Item = &'a [u8]>,
    numbers: &mut [Number],
    mark: Decimal,
) -> bool {
    let (mut any_long, mut any_inexact) = (false, false);
    for (cell, number) in cells.zip(&mut *numbers) {
        if !number::is_long(number.value()) {
            continue;
        }
        let bare = String::from_utf8_lossy(&number::respell(cell, mark)).into_owned();
        let (whole, fraction) = bare.split_once('.').unwrap_or((&bare, ""));
        if let Ok(whole) = whole.parse::<i128>()
            && fraction.bytes().all(|digit| digit == b'0')
        {
            any_long = true;
            any_inexact |= whole as f64 as i128 != whole;
            *number = whole.try_into().map_or(*number, Number::Whole);
        }
    }
    let as_whole = |&number: &Number| match number {
        Number::Real(real) if !real.is_nan() => {
            (real.fract() == 0.0 && !number::is_long(real)).then_some(Number::Whole(real as i64))
        }
        other => Some(other),
    };
    if any_long && let Some(wholes) = numbers.iter().map(as_whole).collect::<Option<Vec<_>>>() {
        numbers.copy_from_slice(&wholes);
        return true;
    }
    !any_inexact
}
