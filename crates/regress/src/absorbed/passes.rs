//! Passes over the rows, for a few columns at a time.

use std::array::from_fn;
use std::ops::Range;

use stat_math::parallel::{self, Job};
use stat_types::{Cancelled, Groups, Progress};

use crate::basis::{median_at, sample_rows};
use crate::kernels::{BLOCK, CHUNK, chunks};

/// Columns that share each look-up of a level.
pub(super) const LANES: usize = 4;

/// A value for each column of a batch.
pub(super) type Lanes = [f64; LANES];

/// A factor's codes, with the effect of each level.
pub(super) type Known<'a> = (&'a [u32], &'a [Lanes]);

/// a + factor · b.
#[inline(always)]
pub(super) fn plus(a: Lanes, factor: f64, b: Lanes) -> Lanes {
    from_fn(|lane| a[lane] + factor * b[lane])
}

/// Up to [`LANES`] columns. Spare lanes repeat the first.
pub(super) struct Batch<'a> {
    columns: [&'a [f64]; LANES],
    /// A typical value, taken out first so that a distant origin costs no digits.
    pub centre: Lanes,
    weights: Option<&'a [f64]>,
}

/// Weighted sums of the columns less some known effects.
pub(super) struct Totals {
    /// By level, for each factor that was asked for.
    pub tables: Vec<Vec<Lanes>>,
    pub squares: Lanes,
}

impl<'a> Batch<'a> {
    pub fn new(columns: &'a [impl AsRef<[f64]>], weights: Option<&'a [f64]>) -> Self {
        let columns = from_fn(|lane| columns.get(lane).unwrap_or(&columns[0]).as_ref());
        let sample = sample_rows(columns[0].len(), weights);
        Self { columns, centre: columns.map(|column| median_at(column, &sample)), weights }
    }

    pub fn totals(
        &self,
        known: &[Known],
        factors: &[&Groups],
        progress: &Progress,
    ) -> Result<Totals, Cancelled> {
        let rows = self.columns[0].len();
        // A block has a table for the span of its codes, which is short if they ascend. Otherwise
        // it must be long enough to pay for a table of all levels.
        let least = |factor: &&Groups| {
            if factor.codes().iter().step_by(CHUNK + 1).is_sorted() {
                0
            } else {
                4 * factor.count()
            }
        };
        let block = factors.iter().map(least).fold(4 * BLOCK, usize::max);
        let part = |values: &mut Vec<Lanes>, index: usize| {
            let rows = index * block..rows.min((index + 1) * block);
            let mut windows: Vec<Window> =
                factors.iter().map(|factor| Window::new(&factor.codes()[rows.clone()])).collect();
            let mut squares = Lanes::default();
            for rows in chunks(rows) {
                let values = &mut values[..rows.len()];
                squares = plus(squares, 1.0, load(self, known, rows.clone(), values));
                let weights = self.weights.map(|weights| &weights[rows.clone()]);
                for (factor, window) in factors.iter().zip(&mut windows) {
                    scatter(values, weights, &factor.codes()[rows.clone()], window);
                }
            }
            (windows, squares)
        };
        let mut totals = Totals {
            tables: factors.iter().map(|factor| vec![[0.0; LANES]; factor.count()]).collect(),
            squares: Lanes::default(),
        };
        let merge = |(windows, squares): (Vec<Window>, Lanes)| {
            totals.squares = plus(totals.squares, 1.0, squares);
            for (table, window) in totals.tables.iter_mut().zip(windows) {
                for (total, sum) in table[window.first as usize..].iter_mut().zip(window.sums) {
                    *total = plus(*total, 1.0, sum);
                }
            }
        };
        let scratch = || vec![Lanes::default(); CHUNK];
        Job::new(progress, rows).stream(rows.div_ceil(block), scratch, part, merge)?;
        Ok(totals)
    }

    /// The first `count` columns less the known effects, and their weighted squares.
    pub fn residuals(&self, known: &[Known], count: usize) -> (Vec<Vec<f64>>, Lanes) {
        let rows = self.columns[0].len();
        let mut columns: Vec<Vec<f64>> = (0..count).map(|_| vec![0.0; rows]).collect();
        let mut squares = vec![Lanes::default(); rows.div_ceil(BLOCK)];
        let mut pieces: Vec<_> = columns.iter_mut().map(|all| all.chunks_mut(BLOCK)).collect();
        let blocks = squares.iter_mut().enumerate().map(|(index, squares)| {
            (index * BLOCK, squares, pieces.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>())
        });
        parallel::for_each(blocks, rows, |(first, squares, mut outs)| {
            let mut values = [Lanes::default(); CHUNK];
            for rows in chunks(first..rows.min(first + BLOCK)) {
                let values = &mut values[..rows.len()];
                *squares = plus(*squares, 1.0, load(self, known, rows.clone(), values));
                for (lane, out) in outs.iter_mut().enumerate().take(LANES) {
                    let out = out[rows.start - first..].iter_mut();
                    out.zip(&*values).for_each(|(out, lanes)| *out = lanes[lane]);
                }
            }
        });
        (columns, squares.into_iter().fold(Lanes::default(), |all, own| plus(all, 1.0, own)))
    }
}

/// Sums for the levels from `first` on.
struct Window {
    first: u32,
    sums: Vec<Lanes>,
}

impl Window {
    fn new(codes: &[u32]) -> Self {
        let (first, last) = span(codes);
        Self { first, sums: vec![[0.0; LANES]; (last - first) as usize + 1] }
    }
}

stat_math::vectorised! {
    fn span(codes: &[u32]) -> (u32, u32) {
        codes.iter().fold((u32::MAX, 0), |(least, most), &code| (least.min(code), most.max(code)))
    }

    /// Writes some rows less their known effects, and gives their weighted squares.
    fn load(batch: &Batch, known: &[Known], rows: Range<usize>, out: &mut [Lanes]) -> Lanes {
        let out = &mut out[..rows.len()];
        let [a, b, c, d] = batch.columns;
        let (a, b, c, d) = (&a[rows.clone()], &b[rows.clone()], &c[rows.clone()], &d[rows.clone()]);
        for row in 0..out.len() {
            out[row] = plus([a[row], b[row], c[row], d[row]], -1.0, batch.centre);
        }
        for (codes, effects) in known {
            for (out, &code) in out.iter_mut().zip(&codes[rows.clone()]) {
                *out = plus(*out, -1.0, effects[code as usize]);
            }
        }
        let mut squares = Lanes::default();
        for (values, row) in out.iter().zip(rows) {
            let weight = batch.weights.map_or(1.0, |weights| weights[row]);
            squares = plus(squares, weight, from_fn(|lane| values[lane] * values[lane]));
        }
        squares
    }

    fn scatter(values: &[Lanes], weights: Option<&[f64]>, codes: &[u32], window: &mut Window) {
        let (first, sums) = (window.first, &mut window.sums[..]);
        for (row, (&values, &code)) in values.iter().zip(codes).enumerate() {
            let sum = &mut sums[(code - first) as usize];
            *sum = plus(*sum, weights.map_or(1.0, |weights| weights[row]), values);
        }
    }
}
