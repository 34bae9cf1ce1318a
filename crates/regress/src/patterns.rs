//! Finds the rows that are equal, one column at a time.

use foldhash::HashMap;
use stat_types::Groups;

/// A column with more values than this is taken for a continuous one.
const MOST_VALUES: usize = 1 << 10;

/// A key for each row, below `bound`, that tells apart the rows which differ so far.
pub(crate) struct Patterns {
    keys: Vec<u32>,
    bound: usize,
}

impl Patterns {
    pub fn new(rows: usize) -> Self {
        Self { keys: vec![0; rows], bound: 1 }
    }

    /// Takes in a column of codes. False means that there are too many patterns to go on.
    pub fn split(&mut self, codes: &[u32], count: usize) -> bool {
        let has_room = self.make_room(count);
        if has_room {
            self.keys
                .iter_mut()
                .zip(codes)
                .for_each(|(key, code)| *key = *key * count as u32 + code);
            self.bound *= count;
        }
        has_room
    }

    /// The same for a column of numbers.
    pub fn split_by_numbers(&mut self, values: &[f64]) -> bool {
        let mut code_of: HashMap<u64, u32> = HashMap::default();
        let mut codes = Vec::with_capacity(values.len());
        for chunk in values.chunks(MOST_VALUES) {
            codes.extend(chunk.iter().map(|value| {
                let next = code_of.len() as u32;
                *code_of.entry(value.to_bits()).or_insert(next)
            }));
            if code_of.len() > MOST_VALUES {
                return false;
            }
        }
        self.split(&codes, code_of.len())
    }

    pub fn finish(&self) -> Groups {
        Groups::from_bounded_keys(self.keys.iter().map(|&key| key.into()), self.bound as u64).0
    }

    /// Renumbers the keys densely if `count` times as many would not fit in a cheap table.
    fn make_room(&mut self, count: usize) -> bool {
        let rows = self.keys.len();
        if self.bound.saturating_mul(count) > 2 * rows || 2 * self.bound > rows {
            let dense = self.finish();
            self.keys.copy_from_slice(dense.codes());
            self.bound = dense.count();
        }
        self.bound <= rows.div_ceil(2) && self.bound.saturating_mul(count) <= u32::MAX as usize
    }
}
