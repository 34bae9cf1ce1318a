use std::fmt;
use std::hash::{BuildHasher, RandomState};

/// The number from which a run's random draws follow. Every value, 0 included, is a fixed seed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Seed(u64);

impl Seed {
    /// A fixed seed.
    pub const fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// A fresh seed from the operating system, short enough to type again.
    pub fn random() -> Self {
        Self(RandomState::new().hash_one(()) % 1_000_000_000)
    }

    /// The number itself.
    pub const fn get(self) -> u64 {
        self.0
    }

    /// An unrelated seed for part `index` of a run, such as one group or one scenario.
    #[must_use]
    pub const fn child(self, index: u64) -> Self {
        Self(split_mix(split_mix(self.0).wrapping_add(index)))
    }
}

/// One step of SplitMix64 (Steele, Lea and Flood, 2014), a bijection that mixes every bit.
const fn split_mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

impl From<u64> for Seed {
    fn from(seed: u64) -> Self {
        Self(seed)
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn children_of_neighbouring_seeds_do_not_overlap() {
        let children: HashSet<_> =
            (0..100).flat_map(|seed| (0..100).map(move |i| Seed::new(seed).child(i))).collect();
        assert_eq!(children.len(), 10_000);
    }
}
