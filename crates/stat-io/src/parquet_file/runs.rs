//! Parquet's hybrid of repeated and bit-packed values, which holds a dictionary's indices and the
//! marks of missing values.

/// A reader of values that are `width` bits wide. Its functions give `None` where the bytes end.
pub(super) struct Runs<'a> {
    rest: &'a [u8],
    width: usize,
    /// How many values the current run still has.
    left: usize,
    run: Run<'a>,
}

#[derive(Clone, Copy)]
enum Run<'a> {
    Repeated(u32),
    /// The bytes from the start of the run to the end of the page, and the next bit in them.
    Packed(&'a [u8], usize),
}

impl<'a> Runs<'a> {
    pub fn new(bytes: &'a [u8], width: u8) -> Option<Self> {
        (width <= 32).then_some(Self {
            rest: bytes,
            width: width.into(),
            left: 0,
            run: Run::Repeated(0),
        })
    }

    /// The next values, up to `most`, as far as they lie in one run, and how many they are.
    #[inline]
    fn take(&mut self, most: usize) -> Option<(Run<'a>, usize)> {
        while self.left == 0 {
            let len = 1 + self.rest.iter().take(5).position(|byte| byte & 0x80 == 0)?;
            let digits = self.rest.split_off(..len)?.iter().rev();
            let header = digits.fold(0, |header, byte| header << 7 | usize::from(byte & 0x7f));
            if header & 1 == 0 {
                let value = self.rest.split_off(..self.width.div_ceil(8))?;
                (self.run, self.left) = (Run::Repeated(word_at(value, 0) as u32), header >> 1);
            } else {
                // Some writers leave out the padding of the last run.
                let bytes = ((header >> 1) * self.width).min(self.rest.len());
                self.left = (8 * bytes).checked_div(self.width).unwrap_or(8 * (header >> 1));
                self.run = Run::Packed(self.rest, 0);
                self.rest = &self.rest[bytes..];
            }
        }
        let (run, count) = (self.run, most.min(self.left));
        self.left -= count;
        if let Run::Packed(_, bit) = &mut self.run {
            *bit += count * self.width;
        }
        Some((run, count))
    }

    /// Fills `out` with the entries of `dictionary` that the next values index.
    pub fn look_up<T: Copy>(&mut self, dictionary: &[T], mut out: &mut [T]) -> Option<()> {
        let (width, mask) = (self.width, (1 << self.width) - 1);
        while !out.is_empty() {
            let (run, count) = self.take(out.len())?;
            let out = out.split_off_mut(..count)?;
            match run {
                Run::Repeated(index) => out.fill(*dictionary.get(index as usize)?),
                Run::Packed(bytes, mut bit) => {
                    for out in out {
                        *out = *dictionary.get((word_at(bytes, bit) & mask) as usize)?;
                        bit += width;
                    }
                }
            }
        }
        Some(())
    }

    /// The next `len` values, which are one bit wide, in words from the lowest bit on.
    pub fn bits(&mut self, len: usize) -> Option<Vec<u64>> {
        /// The bits that [`word_at`] is sure to give.
        const STEP: usize = 56;
        let (mut words, mut at) = (vec![0_u64; len / 64 + 2], 0);
        while at < len {
            let (run, count) = self.take(len - at)?;
            for done in (0..count).step_by(STEP) {
                let bits = match run {
                    Run::Repeated(bit) => u64::from(bit & 1).wrapping_neg(),
                    Run::Packed(bytes, first) => word_at(bytes, first + done),
                };
                let bits = u128::from(bits & ((1 << STEP.min(count - done)) - 1));
                let (word, placed) = ((at + done) / 64, bits << ((at + done) % 64));
                words[word] |= placed as u64;
                words[word + 1] |= (placed >> 64) as u64;
            }
            at += count;
        }
        Some(words)
    }
}

/// The bits from `bit` on, with zeros past the end.
#[inline]
fn word_at(bytes: &[u8], bit: usize) -> u64 {
    let word = match bytes.get(bit / 8..bit / 8 + 8).and_then(<[u8]>::first_chunk) {
        Some(word) => u64::from_le_bytes(*word),
        None => bytes.iter().skip(bit / 8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    word >> (bit % 8)
}
