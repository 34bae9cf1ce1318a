//! Numbers set aside during one pass over a compressed file, which spare it a second pass.

use std::fs::File;
use std::io::{self, Write};

use stat_types::Progress;

use super::matrix::Matrix;
use crate::input::Store;
use crate::pipeline::{GO_ON, in_order};
use crate::table::RowSink;

/// Some columns of a file, block by block, in a temporary file that has no name.
pub(super) struct Spool {
    pub columns: Vec<usize>,
    file: File,
    /// The number of values and of rows in each block.
    blocks: Vec<(usize, usize)>,
}

impl Spool {
    pub fn new(columns: Vec<usize>) -> io::Result<Self> {
        Ok(Self { columns, file: tempfile::tempfile()?, blocks: Vec::new() })
    }

    /// Adds the next block, with all its rows.
    pub fn append(&mut self, block: &Matrix) -> io::Result<()> {
        self.blocks.push((block.values.len(), block.rows.len()));
        let slots: Vec<u32> = block.rows.iter().map(|&(_, slot)| slot).collect();
        self.file.write_all(bytemuck::cast_slice(&block.values))?;
        self.file.write_all(bytemuck::cast_slice(&slots))
    }

    pub fn replay(
        &self,
        file: &str,
        is_wanted: impl Fn(usize) -> bool + Sync,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> crate::error::Result<()> {
        let lost =
            |cause| crate::Error::Open { file: format!("a temporary copy of {file}"), cause };
        let store = self.file.try_clone().and_then(Store::of).map_err(lost)?;
        let mut blocks = self.blocks.iter().scan((0, 0), |(offset, first), &(values, rows)| {
            let block = (*offset, *first, values, rows);
            *offset += (values * size_of::<f64>() + rows * size_of::<u32>()) as u64;
            *first += rows;
            Some(block)
        });
        let read = |(): &mut (), (offset, first, values, rows): (u64, usize, usize, usize)| {
            let (mut values, mut slots) = (vec![0.0; values], vec![0_u32; rows]);
            let read =
                store.read_at(offset, bytemuck::cast_slice_mut(&mut values)).map_err(lost)?;
            store
                .read_at(offset + read as u64, bytemuck::cast_slice_mut(&mut slots))
                .map_err(lost)?;
            let rows =
                (0..).zip(slots).filter(|&(row, _)| is_wanted(first + row as usize)).collect();
            Ok((first, Matrix { values, rows }))
        };
        // One thread reads while the other folds.
        let threads = rayon::current_num_threads().min(self.blocks.len()).min(2);
        let fold = |(first, mut block): (usize, Matrix)| {
            progress.check()?;
            block.deliver(first, self.columns.len(), sink);
            GO_ON
        };
        in_order(threads, |_| Ok(blocks.next()), read, fold).map(drop)
    }
}
