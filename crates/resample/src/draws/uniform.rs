use rand::Rng;

use super::Generator;

/// Exactly uniform indices below a bound, several from each random word.
///
/// Multiplying a word by the bound leaves an index in the high half and fresh digits in the low
/// half. That is Lemire's method for the bound's k-th power, one digit at a time, so a single
/// rejection test serves all k indices.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Uniform {
    bound: u64,
    per_word: usize,
    power: u64,
    reject_below: u64,
}

impl Uniform {
    /// Fewer than one word in 64 is rejected while the power stays below this.
    const MAX_POWER: u64 = 1 << 58;

    pub fn new(bound: usize) -> Self {
        let bound = bound.max(1) as u64;
        let (mut power, mut per_word) = (bound, 1);
        while per_word < bound.min(16) as usize && power <= Self::MAX_POWER / bound {
            power *= bound;
            per_word += 1;
        }
        Self { bound, per_word, power, reject_below: power.wrapping_neg() % power }
    }

    #[inline(always)]
    fn word(&self, generator: &mut Generator) -> u64 {
        loop {
            let word = generator.next_u64();
            if word.wrapping_mul(self.power) >= self.reject_below {
                return word;
            }
        }
    }

    #[inline(always)]
    fn digit(&self, word: &mut u64) -> usize {
        let wide = u128::from(*word) * u128::from(self.bound);
        *word = wide as u64;
        (wide >> 64) as usize
    }

    #[inline]
    pub fn one(&self, generator: &mut Generator) -> usize {
        self.digit(&mut self.word(generator))
    }

    /// Calls `visit` with each of `draws` indices.
    #[inline(always)]
    pub fn for_each(&self, generator: &mut Generator, draws: usize, mut visit: impl FnMut(usize)) {
        // Copies stay in registers, whatever `visit` writes to.
        let (this, mut local) = (*self, generator.clone());
        let mut left = draws;
        while left > 0 {
            let mut word = this.word(&mut local);
            let taken = this.per_word.min(left);
            for _ in 0..taken {
                visit(this.digit(&mut word));
            }
            left -= taken;
        }
        *generator = local;
    }

    /// Sets each element of `out` to `pick` of an index.
    #[inline(always)]
    pub fn fill<T>(&self, generator: &mut Generator, out: &mut [T], pick: impl Fn(usize) -> T) {
        let (this, mut local) = (*self, generator.clone());
        let mut fill_chunk = |chunk: &mut [T]| {
            let mut word = this.word(&mut local);
            chunk.iter_mut().for_each(|slot| *slot = pick(this.digit(&mut word)));
        };
        // Large bounds give few indices a word, and so short a loop must be unrolled.
        if this.per_word <= 4 {
            match this.per_word {
                3 | 4 => in_chunks_of::<3, T>(out, fill_chunk),
                2 => in_chunks_of::<2, T>(out, fill_chunk),
                _ => in_chunks_of::<1, T>(out, fill_chunk),
            }
        } else {
            out.chunks_mut(this.per_word).for_each(&mut fill_chunk);
        }
        *generator = local;
    }
}

#[inline(always)]
fn in_chunks_of<const N: usize, T>(items: &mut [T], mut visit: impl FnMut(&mut [T])) {
    let (chunks, rest) = items.as_chunks_mut::<N>();
    for chunk in chunks {
        visit(chunk);
    }
    if !rest.is_empty() {
        visit(rest);
    }
}
