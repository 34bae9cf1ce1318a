//! Numbers that are ids or codes, and must keep every digit that tells them apart.

use foldhash::HashMap;

use crate::options::Decimal;
use crate::text::number::{self, Number};

/// Codes such as `12.100` have no longer fractions.
const MOST_DECIMALS: usize = 3;
const ENDS_IN_ZERO: u8 = 1;

/// Whether a number can only be a measurement, so that its column need not be watched.
pub(super) fn is_measurement(cell: &[u8]) -> bool {
    let decimals = cell.iter().rev().position(|byte| b".,".contains(byte));
    cell.starts_with(b"-") || decimals.is_some_and(|decimals| decimals > MOST_DECIMALS + 1)
}

/// A bit for the number of decimals in a cell, and one for a needless zero after them.
#[inline]
pub(super) fn shape(cell: &[u8], mark: u8) -> u8 {
    let has = |decimals: usize| cell.len() > decimals && cell[cell.len() - 1 - decimals] == mark;
    let (one, two, three) = (has(1), has(2), has(MOST_DECIMALS));
    let ends_in_zero = (two | three) & (cell.last() == Some(&b'0'));
    u8::from(ends_in_zero) | u8::from(one) << 1 | u8::from(two) << 2 | u8::from(three) << 3
}

/// Whether cells whose [`shape`]s add up to `shapes` may spell one number in two ways.
pub(super) fn may_have_twins(shapes: u8) -> bool {
    shapes & ENDS_IN_ZERO != 0 && (shapes >> 1).count_ones() > 1
}

/// Two `cells` such as `1.1` and `1.10`, if there are any. `numbers` are their values.
pub(super) fn twins<'a>(
    cells: impl Iterator<Item = &'a [u8]>,
    numbers: &[Number],
    mark: Decimal,
) -> Option<[&'a [u8]; 2]> {
    let decimals = |cell| shape(cell, mark.byte()) >> 1;
    let mut seen = HashMap::default();
    cells.zip(numbers).filter(|&(cell, _)| decimals(cell) != 0).find_map(|(cell, number)| {
        let other = *seen.entry(number.value().to_bits()).or_insert(cell);
        (decimals(other) != decimals(cell)).then_some([other, cell])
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
