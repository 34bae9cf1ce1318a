//! Numbers as people write them: with either decimal mark, and thousands in groups.

use crate::column::push_float;
use crate::options::Decimal;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Whole(i64),
    /// NaN if the cell says `NaN`.
    Real(f64),
}

impl Number {
    pub fn value(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Real(value) => value,
        }
    }
}

/// Spaces and the apostrophe group thousands under either mark.
const GROUPERS: [&[u8]; 5] = [b" ", b"'", "\u{a0}".as_bytes(), "\u{202f}".as_bytes(), b"\xa0"];
const MINUS_SIGN: &[u8] = "\u{2212}".as_bytes();

/// Reads a trimmed cell.
#[inline]
pub(crate) fn parse(cell: &[u8], mark: Decimal) -> Option<Number> {
    if mark == Decimal::Point
        && let Some(number) = parse_bare(cell)
    {
        return Some(number);
    }
    let mut bare = [0; 64];
    let len = strip(cell, mark, &mut bare)?;
    parse_bare(&bare[..len])
}

/// Whether a cell is a number in digits, under either mark.
pub(crate) fn is_number(cell: &[u8]) -> bool {
    cell.last().is_some_and(u8::is_ascii_digit)
        && !cell[0].is_ascii_alphabetic()
        && Decimal::BOTH.iter().any(|&mark| parse(cell, mark).is_some())
}

/// A number without grouping and with a decimal point. Any other cell stays as it is.
pub(crate) fn respell(cell: &[u8], mark: Decimal) -> Vec<u8> {
    let mut bare = [0; 64];
    let number = strip(cell, mark, &mut bare).map(|len| &bare[..len]);
    number.filter(|number| parse_bare(number).is_some()).unwrap_or(cell).to_vec()
}

/// Reads a number as programs write it.
#[inline]
pub(crate) fn parse_bare(cell: &[u8]) -> Option<Number> {
    let digits = match cell {
        [b'-' | b'+', digits @ ..] => digits,
        digits => digits,
    };
    if digits.iter().all(u8::is_ascii_digit)
        && let Ok(whole) = str::from_utf8(cell).ok()?.parse()
    {
        return Some(Number::Whole(whole));
    }
    let value: f64 = fast_float2::parse(cell).ok()?;
    // `Nan` and `INF` are more likely words, and `1e999` is no number that we can hold.
    let is_named = || [&b"NaN"[..], b"nan", b"Inf", b"inf", b"Infinity"].contains(&digits);
    (value.is_finite() || is_named()).then_some(Number::Real(value))
}

/// Writes the cell without grouping and with a decimal point, if it is well grouped.
fn strip(cell: &[u8], mark: Decimal, bare: &mut [u8; 64]) -> Option<usize> {
    let mut len = 0;
    let mut push = |bytes: &[u8]| {
        bare.get_mut(len..len + bytes.len())?.copy_from_slice(bytes);
        len += bytes.len();
        Some(())
    };
    let mut rest = cell;
    if let Some(unsigned) = cell.strip_prefix(MINUS_SIGN).or(cell.strip_prefix(b"-")) {
        push(b"-")?;
        rest = unsigned;
    } else if let Some(unsigned) = cell.strip_prefix(b"+") {
        rest = unsigned;
    }
    let count_digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let first = rest.split_off(..count_digits(rest))?;
    if first.is_empty() && matches!(rest.first(), Some(b'-' | b'+')) {
        return None;
    }
    push(first)?;
    let other = [mark.other().byte()];
    if matches!(first, [b'1'..=b'9', ..] if first.len() <= 3)
        && rest.first().is_some_and(|&next| next != mark.byte())
        && let Some(grouper) =
            [&other[..]].into_iter().chain(GROUPERS).find(|g| rest.starts_with(g))
    {
        while let Some(group) = rest.strip_prefix(grouper) {
            rest = group;
            push(rest.split_off(..count_digits(rest)).filter(|group| group.len() == 3)?)?;
        }
    }
    if rest.contains(&other[0]) {
        return None;
    }
    if let Some(fraction) = rest.strip_prefix(&[mark.byte()]) {
        push(b".")?;
        rest = fraction;
    }
    push(rest)?;
    Some(len)
}

/// Whether a cell has the form of a code, which reading it as a number would change: it has a
/// leading zero and no fraction, or more digits than an integer holds.
#[inline]
pub(crate) fn is_code(cell: &[u8]) -> bool {
    let is_too_long = || {
        cell.strip_prefix(b"-").unwrap_or(cell).iter().all(u8::is_ascii_digit)
            && !matches!(parse_bare(cell), Some(Number::Whole(_)))
    };
    has_leading_zero(cell) && !cell.iter().any(|byte| b".,".contains(byte))
        || cell.len() > 18 && is_too_long()
}

#[inline]
pub(crate) fn has_leading_zero(cell: &[u8]) -> bool {
    matches!(cell, [b'0', b'0'..=b'9', ..])
}

/// Whether a cell is like `01.1`, as opposed to a number padded to a width, like `000177.5`.
#[inline]
pub(crate) fn is_dotted_code(cell: &[u8]) -> bool {
    has_leading_zero(cell) && cell.iter().take(4).any(|byte| b".,".contains(byte))
}

/// Whether a float may have lost digits of the integer that it was read from.
#[inline]
pub(crate) fn is_long(value: f64) -> bool {
    (9_007_199_254_740_992.0..f64::INFINITY).contains(&value.abs())
}

/// Whether an integer is too large for a float to tell it from its neighbours.
#[inline]
pub(crate) fn is_beyond_floats(whole: i64) -> bool {
    whole.unsigned_abs() > 1 << 53
}

/// Appends a number so that its point cannot be taken for a thousands mark: 1.234 as `1.2340`.
pub(crate) fn push_beyond_doubt(value: f64, out: &mut Vec<u8>) {
    let start = out.len();
    push_float(value, out);
    if doubtful_mark(&out[start..]).is_some() {
        out.push(b'0');
    }
}

/// The mark in a cell such as `1.200` or `1,200`, which is a number under either reading of it.
#[inline]
pub(crate) fn doubtful_mark(cell: &[u8]) -> Option<Decimal> {
    let at = cell.len().checked_sub(4)?;
    let mark = Decimal::BOTH.into_iter().find(|mark| cell[at] == mark.byte())?;
    Decimal::BOTH.iter().all(|&mark| parse(cell, mark).is_some()).then_some(mark)
}
