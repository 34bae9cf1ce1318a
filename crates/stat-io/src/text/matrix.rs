//! Several numeric columns of a block, with each repeated row held once.

use crate::table::RowSink;

/// The members of a household follow one another and share their replicate weights, so most rows
/// of a survey repeat the one before. They are parsed and stored once.
pub(super) struct Matrix {
    /// The distinct rows, one after another.
    pub values: Vec<f64>,
    /// Each row's number in the block, and which of the distinct rows it has.
    pub rows: Vec<(u32, u32)>,
}

impl Matrix {
    /// Hands the rows to `sink`, as many at a time as lie together. `first` is the block's first row.
    pub fn deliver(&mut self, first: usize, width: usize, sink: &mut RowSink) {
        for run in self.rows.chunk_by(|&(row, slot), &next| (row + 1, slot + 1) == next) {
            let (row, slot) = (run[0].0 as usize, run[0].1 as usize);
            sink(first + row, &mut self.values[slot * width..(slot + run.len()) * width]);
        }
    }
}
