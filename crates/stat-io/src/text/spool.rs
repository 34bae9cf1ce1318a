//! Numbers set aside during one pass over a compressed file, which spare it a second pass.

use std::fs::File;
use std::io::{self, Write};

use crate::input::Store;
use crate::pipeline::{GO_ON, in_order};
use crate::table::RowSink;

const BLOCK_BYTES: usize = 512 << 10;

/// Some columns of a file, row by row, in a temporary file that has no name.
pub(super) struct Spool {
    pub columns: Vec<usize>,
    file: File,
}

impl Spool {
    pub fn new(columns: Vec<usize>) -> io::Result<Self> {
        Ok(Self { columns, file: tempfile::tempfile()? })
    }

    pub fn append(&mut self, values: &[f64]) -> io::Result<()> {
        self.file.write_all(bytemuck::cast_slice(values))
    }

    pub fn replay(&self, file: &str, sink: &mut RowSink) -> crate::error::Result<()> {
        let lost =
            |cause| crate::Error::Open { file: format!("a temporary copy of {file}"), cause };
        let store = self.file.try_clone().and_then(Store::of).map_err(lost)?;
        let row_bytes = size_of::<f64>() * self.columns.len();
        let rows = (store.size() / row_bytes as u64) as usize;
        let step = BLOCK_BYTES.div_ceil(row_bytes);
        let mut starts = (0..rows).step_by(step);
        let read = |(): &mut (), first: usize| {
            let mut values = vec![0.0; step.min(rows - first) * self.columns.len()];
            let bytes = bytemuck::cast_slice_mut(&mut values);
            store.read_at(first as u64 * row_bytes as u64, bytes).map_err(lost)?;
            Ok((first, values))
        };
        // One thread reads while the other folds.
        let threads = if rows > step { rayon::current_num_threads().min(2) } else { 1 };
        let fold = |(first, mut values): (usize, Vec<f64>)| {
            sink(first, &mut values);
            GO_ON
        };
        in_order(threads, |_| Ok(starts.next()), read, fold).map(drop)
    }
}
