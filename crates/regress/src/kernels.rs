//! The inner loops. None fuses a multiplication with an addition, so every instruction set gives
//! the same bits.

use std::ops::Range;

use stat_math::parallel::Job;
use stat_math::vector::sum_of;
use stat_types::{Cancelled, Progress};

use crate::Matrix;

/// Rows handled at a time, so that their columns stay in the cache between steps.
pub(crate) const CHUNK: usize = 512;

/// Rows in one task of a parallel loop. Fewer than this start no threads.
pub(crate) const BLOCK: usize = 32 * CHUNK;

stat_math::vectorised! {
    /// out = a·b, element by element.
    pub(crate) fn multiply(a: &[f64], b: &[f64], out: &mut [f64]) {
        out.iter_mut().zip(a).zip(b).for_each(|((out, a), b)| *out = a * b);
    }

    /// xᵀMx.
    pub(crate) fn quadratic_form(matrix: &Matrix, x: &[f64]) -> f64 {
        let mut total = 0.0;
        for (row, own) in x.iter().enumerate() {
            total += own * sum_of(matrix.row(row), x, |cell, x| cell * x);
        }
        total
    }

    /// Adds each row of four columns, times the row's `scale`, to the totals of its code.
    pub(crate) fn scatter(
        codes: &[u32],
        scale: Option<&[f64]>,
        columns: [&[f64]; 4],
        totals: &mut [[f64; 4]],
    ) {
        let [a, b, c, d] = columns.map(|column| &column[..codes.len()]);
        for (row, &code) in codes.iter().enumerate() {
            let scale = scale.map_or(1.0, |scale| scale[row]);
            let total = &mut totals[code as usize];
            let values = [a[row], b[row], c[row], d[row]];
            *total = std::array::from_fn(|k| total[k] + scale * values[k]);
        }
    }
}

/// Consecutive ranges of at most [`CHUNK`] rows.
pub(crate) fn chunks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(CHUNK).map(move |start| start..end.min(start + CHUNK))
}

/// [`chunks`] that end early on cancellation, for which the caller must check afterwards. A block
/// of a wide model takes too long to wait for.
pub(crate) fn chunks_until(
    rows: Range<usize>,
    progress: &Progress,
) -> impl Iterator<Item = Range<usize>> {
    chunks(rows).take_while(|_| progress.check().is_ok())
}

/// A value per row. `fill` writes those of one chunk over zeros, with a `scratch` of its thread.
pub(crate) fn per_row<T>(
    rows: usize,
    scratch: impl Fn() -> T + Sync,
    fill: impl Fn(&mut T, Range<usize>, &mut [f64]) + Sync,
) -> Vec<f64> {
    Progress::unobserved(|progress| try_per_row(rows, progress, scratch, fill))
}

/// [`per_row`] for a pass that may be long.
pub(crate) fn try_per_row<T>(
    rows: usize,
    progress: &Progress,
    scratch: impl Fn() -> T + Sync,
    fill: impl Fn(&mut T, Range<usize>, &mut [f64]) + Sync,
) -> Result<Vec<f64>, Cancelled> {
    let mut values = vec![0.0; rows];
    let block = |scratch: &mut T, index: usize, out: &mut [f64]| {
        let rows = index * BLOCK..index * BLOCK + out.len();
        for (rows, out) in chunks_until(rows, progress).zip(out.chunks_mut(CHUNK)) {
            fill(scratch, rows, out);
        }
    };
    // Each row is read and written.
    Job::new(progress, 2 * rows).fill(&mut values, BLOCK, scratch, block)?;
    progress.check().map(|()| values)
}
