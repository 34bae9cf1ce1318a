//! The common case of parsing numbers, many at a time in vector registers.
//!
//! A plain number is an optional minus, then digits with at most one decimal mark, in 16 bytes.
//! Its digits and its power of ten are both exact as `f64`, so their quotient is correctly rounded.

use std::ops::Range;

const BATCH: usize = 256;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * EACH_BYTE;

#[derive(Clone, Copy)]
pub(crate) struct Style {
    /// `None` admits whole numbers only.
    pub mark: Option<u8>,
    /// What a number without a mark is divided by; a power of ten.
    pub implied_divisor: f64,
    pub leading_zeros: bool,
}

impl Style {
    /// With more, the whole divisor could pass 10²², the last power of ten that is exact.
    pub const MOST_IMPLIED_DECIMALS: u32 = 8;
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Seen {
    /// Some number had a decimal mark.
    pub marks: bool,
    /// Some cell was not a plain number, and is left as NaN.
    pub others: bool,
}

/// The first 16 bytes of some cells, and their lengths.
pub(crate) struct Batch {
    front: [u64; BATCH],
    back: [u64; BATCH],
    len: [u64; BATCH],
}

impl Default for Batch {
    fn default() -> Self {
        Self { front: [0; BATCH], back: [0; BATCH], len: [0; BATCH] }
    }
}

impl Batch {
    /// Parses the cells of `text` at `spans`, which are as many as `out` is long.
    #[inline]
    pub fn parse(
        &mut self,
        text: &[u8],
        mut spans: impl Iterator<Item = Range<usize>>,
        style: Style,
        out: &mut [f64],
    ) -> Seen {
        let mut seen = Seen::default();
        for out in out.chunks_mut(BATCH) {
            for (lane, span) in (0..out.len().min(BATCH)).zip(&mut spans) {
                // The last few cells of the text are left to the general parser.
                let bytes = text.get(span.start..).and_then(<[u8]>::first_chunk);
                let bytes = bytes.map_or(0, |bytes| u128::from_le_bytes(*bytes));
                self.front[lane] = bytes as u64;
                self.back[lane] = (bytes >> 64) as u64;
                self.len[lane] = (span.end - span.start) as u64;
            }
            let here = parse_batch(self, style, out);
            seen = Seen { marks: seen.marks | here.marks, others: seen.others | here.others };
        }
        seen
    }
}

stat_math::vectorised! {
    fn parse_batch(batch: &Batch, style: Style, out: &mut [f64]) -> Seen {
        let (mut marks, mut others) = (0, 0);
        let cells = batch.front.iter().zip(&batch.back).zip(&batch.len);
        for (out, ((&front, &back), &len)) in out.iter_mut().zip(cells) {
            let (value, is_plain, has_mark) = parse_one(front, back, len, style);
            *out = if is_plain { value } else { f64::NAN };
            marks |= u64::from(is_plain & has_mark);
            others |= u64::from(!is_plain);
        }
        Seen { marks: marks != 0, others: others != 0 }
    }
}

/// The value, whether the cell is a plain number, and whether it has a mark. Free of branches.
#[inline(always)]
fn parse_one(front: u64, back: u64, len: u64, style: Style) -> (f64, bool, bool) {
    let select = |condition: bool, yes: u64, no: u64| if condition { yes } else { no };
    let low_bytes = |count: u64| select(count >= 8, !0, (1_u64 << ((8 * count) & 63)) - 1);
    let (in_front, in_back) = (low_bytes(len), low_bytes(len.saturating_sub(8)));

    // Digits become their values; the sign and all that lies beyond the cell become zeros.
    let first = front & 0xff;
    let negative = first == u64::from(b'-');
    let front = (front ^ (0x30 * EACH_BYTE)) & in_front & select(negative, !0xff, !0);
    let back = (back ^ (0x30 * EACH_BYTE)) & in_back;
    let non_digits = |word: u64| (((word & !HIGH_BITS) + 0x76 * EACH_BYTE) | word) & HIGH_BITS;
    let (front_others, back_others) = (non_digits(front), non_digits(back));

    // The whole part stops at the first byte that is not a digit, or at the end of the cell.
    let front_stops = front_others | (!in_front & HIGH_BITS);
    let stops_early = front_stops != 0;
    let stops = select(stops_early, front_stops, back_others | (!in_back & HIGH_BITS));
    let stop = stops & stops.wrapping_neg();
    let unit = stop >> 7;
    let (before, through) = (unit.wrapping_sub(1), (unit << 8).wrapping_sub(1));
    let word = select(stops_early, front, back);
    let stop_byte = word & (through ^ before);
    let has_mark = stop_byte != 0;
    let marks = u64::from(style.mark.map_or(0, |mark| mark ^ 0x30)) * EACH_BYTE;
    let is_mark = stop_byte == marks & (through ^ before);
    let stray = select(stops_early, (front_others & !stop) | back_others, back_others & !stop);
    let is_code = (first == u64::from(b'0')) & !(stops_early & (before == 0xff));
    let is_plain = (stop != 0)
        & (stray == 0)
        & (!has_mark | is_mark)
        & (len <= 16)
        & (len > u64::from(negative) + u64::from(has_mark))
        & (style.leading_zeros | !is_code);

    // The whole part moves up one byte, so that its last digit takes the place of the stop.
    let closed = ((word & before) << 8) | (word & !through);
    let (front, back) =
        (select(stops_early, closed, front << 8), select(stops_early, back, closed | front >> 56));
    let digits = eight_digits(front) * 1e8 + eight_digits(back);
    let divisor = eight_digits(unit)
        * if stops_early { 1e8 } else { 1.0 }
        * if has_mark { 1.0 } else { style.implied_divisor };
    let value = digits / divisor;
    (if negative { -value } else { value }, is_plain, has_mark)
}

/// The number whose decimal digits are the bytes of `word`, the lowest byte first.
#[inline(always)]
fn eight_digits(word: u64) -> f64 {
    let pairs = word.wrapping_mul(10).wrapping_add(word >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100).wrapping_add(pairs >> 16) & 0x0000_ffff_0000_ffff;
    let eight = (fours & 0xffff_ffff) * 10_000 + (fours >> 32);
    // Set in the low bits of 2⁵², an integer converts with one subtraction on any processor.
    const TWO_TO_52: f64 = (1_u64 << 52) as f64;
    f64::from_bits(TWO_TO_52.to_bits() | eight) - TWO_TO_52
}
