//! How one value is laid down in a record.

use std::borrow::Cow;

use super::binary::{Order, unpadded, until_nul};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cell {
    /// Stata's integers. The given one is `.`, and those after it are `.a` to `.z`.
    Integer { order: Order, first_missing: i64 },
    /// Stata's single precision, missing from 2¹²⁷ on.
    Single(Order),
    /// Stata's double precision, missing from the given value on.
    Double { order: Order, first_missing: f64 },
    /// SPSS's double precision, whose least value is missing.
    SpssDouble(Order),
    /// The leading bytes of a double, with SAS's letter for a missing value in a NaN.
    SasDouble(Order),
    /// The leading bytes of an IBM mainframe's hexadecimal float.
    Ibm,
    /// Text that a zero may end.
    Terminated,
    /// Text that blanks follow.
    Padded,
    /// SPSS's long text: 255 bytes in each 256.
    Segments,
    /// The key of a text that is stored after the records.
    Reference,
}

impl Cell {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Terminated | Self::Padded | Self::Segments | Self::Reference)
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Self::Integer { .. })
    }

    /// The value, or NaN if it is missing.
    #[inline(always)]
    pub fn number(self, bytes: &[u8]) -> f64 {
        let unless = |is_missing: bool, value: f64| if is_missing { f64::NAN } else { value };
        match self {
            Self::Integer { order, first_missing } => {
                let value = order.signed(bytes);
                unless(value >= first_missing, value as f64)
            }
            Self::Single(order) => {
                let value = f32::from_bits(order.unsigned(bytes) as u32);
                unless(value >= f32::from_bits(SINGLE_MISSING), value.into())
            }
            Self::Double { order, first_missing } => {
                let value = order.double(bytes);
                unless(value >= first_missing, value)
            }
            Self::SpssDouble(order) => {
                let value = order.double(bytes);
                unless(value == f64::MIN, value)
            }
            Self::SasDouble(order) => {
                let value = f64::from_bits(leading(order, bytes));
                unless(value.is_nan(), value)
            }
            Self::Ibm => {
                // ± fraction / 2⁵⁶ × 16^(exponent − 64)
                let bits = leading(Order::Big, bytes);
                let (exponent, fraction) = (bits >> 56 & 0x7f, bits << 8 >> 8);
                let scale = f64::from_bits(bits & 1 << 63 | (1023 - 312 + 4 * exponent) << 52);
                let is_missing = fraction == 0 && matches!(bytes[0], b'.' | b'_' | b'A'..=b'Z');
                unless(is_missing, fraction as f64 * scale)
            }
            _ => f64::NAN,
        }
    }

    /// The letter that tells a missing value from others, as in Stata's `.a` and SAS's `.A`.
    pub fn letter(self, bytes: &[u8]) -> Option<u8> {
        match self {
            Self::Integer { order, first_missing } => {
                stata_letter(order.signed(bytes) - first_missing)
            }
            Self::Single(order) => {
                stata_letter((order.unsigned(bytes) as i64 - i64::from(SINGLE_MISSING)) >> 11)
            }
            Self::Double { order, .. } => stata_letter((order.signed(bytes) >> 40) - 0x7f_e000),
            Self::SasDouble(order) => sas_letter(!(leading(order, bytes) >> 40) as u8),
            Self::Ibm => Some(bytes[0]).filter(|&letter| letter != b'.'),
            _ => None,
        }
    }

    /// The bytes that tell one text from another.
    #[inline]
    pub fn key(self, bytes: &[u8]) -> &[u8] {
        match self {
            Self::Terminated => unpadded(until_nul(bytes)),
            Self::Reference => bytes,
            _ => unpadded(bytes),
        }
    }

    /// The text of a [`key`](Self::key).
    pub fn text(self, key: &[u8]) -> Cow<'_, [u8]> {
        if self != Self::Segments {
            return key.into();
        }
        key.chunks(256).flat_map(|segment| segment.iter().take(255)).copied().collect()
    }
}

const SINGLE_MISSING: u32 = 0x7f00_0000;

/// The eight bytes of which these are the most significant.
#[inline]
fn leading(order: Order, bytes: &[u8]) -> u64 {
    order.unsigned(bytes) << (64 - 8 * bytes.len())
}

/// The letter that lies so many `steps` after the plain missing value.
pub(super) fn stata_letter(steps: i64) -> Option<u8> {
    (1..=26).contains(&steps).then(|| b'a' + steps as u8 - 1)
}

/// SAS stores a letter as itself, or by its place in `_`, `.`, `A` to `Z`.
pub(super) fn sas_letter(tag: u8) -> Option<u8> {
    match tag {
        0 | b'_' => Some(b'_'),
        2..=27 => Some(b'A' + tag - 2),
        b'A'..=b'Z' => Some(tag),
        _ => None,
    }
}
