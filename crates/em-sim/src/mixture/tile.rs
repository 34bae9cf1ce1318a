//! A few rows of one column, with arithmetic that compiles to vector instructions.

pub(super) const ROWS: usize = 32;
const LANES: usize = 8;

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Tile(pub [f64; ROWS]);

impl Tile {
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; ROWS])
    }

    #[inline(always)]
    pub fn map(&self, f: impl Fn(f64) -> f64) -> Self {
        self.zip(
            self,
            #[inline(always)]
            |value, _| f(value),
        )
    }

    #[inline(always)]
    pub fn zip(&self, other: &Self, f: impl Fn(f64, f64) -> f64) -> Self {
        let mut result = Self::default();
        for row in 0..ROWS {
            result.0[row] = f(self.0[row], other.0[row]);
        }
        result
    }

    #[inline(always)]
    pub fn times(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a * b)
    }
}

/// A running sum kept in a fixed number of lanes, so that every processor gives the same bits.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Sum([f64; LANES]);

impl Sum {
    #[inline(always)]
    pub fn add(&mut self, tile: &Tile) {
        let mut lanes = self.0;
        for (lane, sum) in lanes.iter_mut().enumerate() {
            let part = |index: usize| tile.0[index * LANES + lane];
            *sum += (part(0) + part(1)) + (part(2) + part(3));
        }
        self.0 = lanes;
        // Keeps the compiler from vectorising across sums, with gathers that take four times as long.
        std::hint::black_box(());
    }

    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }
}
