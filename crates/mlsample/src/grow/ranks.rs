//! The predictors as ranks and bins, made once and shared by every tree.

use stat_math::parallel::{self, Job};
use stat_types::Progress;

use crate::{Error, Predictors};

/// The bins of values that are present. Bin 0 is for missing values, and so is bin 255 where they
/// count as the largest.
pub(crate) const BINS: u32 = 254;

/// Each value's place among the distinct values of its column, from 1, or 0 where it is missing.
/// A category's rank is its code plus 1.
pub(crate) struct Ranks<'a> {
    pub values: Vec<&'a [f64]>,
    pub columns: Vec<Column>,
    /// Empty if every column's bins are its ranks.
    pub fine: Vec<u32>,
    pub bins: Vec<u8>,
    pub row_stride: usize,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Column {
    /// Where its first row lies in `fine` and `bins`.
    pub offset: usize,
    /// Its largest rank.
    pub distinct: u32,
    pub has_missing: bool,
    pub categorical: bool,
    pub constant: bool,
}

/// Which values lie side by side in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Those of a row: one cache line then serves all the candidates of a split.
    Rows,
    Columns,
}

impl Column {
    /// Whether thresholds can make its every cut, as they can of a category with two levels.
    #[inline]
    pub fn is_ordered(&self) -> bool {
        !self.categorical || self.distinct <= 2
    }

    /// Whether a bin may hold several distinct values.
    #[inline]
    pub fn is_binned(&self) -> bool {
        self.distinct > BINS
    }
}

impl<'a> Ranks<'a> {
    pub fn new(
        predictors: &'a Predictors,
        layout: Layout,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let (values, rows) = (predictors.columns(), predictors.rows());
        let (width, cells) = (values.len(), values.len() * rows);
        if width == 0 {
            return Err(Error::NoPredictors);
        }
        let (row_stride, column_stride) =
            if layout == Layout::Rows { (width, 1) } else { (1, rows) };
        let ranked = Job::new(progress, cells).map(width, |index| {
            let categorical = predictors.variables()[index].levels.is_some();
            let ranks =
                if categorical { code_ranks(values[index]) } else { dense_ranks(values[index]) };
            let (least, distinct) =
                ranks.iter().fold((u32::MAX, 0), |(a, b), &r| (r.min(a), r.max(b)));
            let (offset, has_missing, constant) =
                (index * column_stride, least == 0, least >= distinct);
            (Column { offset, distinct, has_missing, categorical, constant }, ranks)
        })?;
        let (columns, ranks): (Vec<Column>, Vec<Vec<u32>>) = ranked.into_iter().unzip();

        let tables = parallel::map(width, cells, |column| bin_table(columns[column].distinct));
        let bins = arrange(&ranks, layout, |column, rank| {
            tables[column].get(rank as usize).copied().unwrap_or(rank as u8)
        });
        progress.check()?;
        let needs_fine = columns.iter().any(Column::is_binned);
        let fine = if needs_fine { arrange(&ranks, layout, |_, rank| rank) } else { Vec::new() };
        Ok(Self { values, columns, fine, bins, row_stride })
    }

    #[inline(always)]
    pub fn bin(&self, column: &Column, row: u32) -> u32 {
        self.bins[row as usize * self.row_stride + column.offset].into()
    }

    #[inline(always)]
    pub fn rank(&self, column: &Column, row: u32) -> u32 {
        if column.is_binned() {
            self.fine[row as usize * self.row_stride + column.offset]
        } else {
            self.bin(column, row)
        }
    }
}

/// The bin of each rank; empty if bins are ranks.
///
/// Bins narrow towards both ends, down to single values. Cuts that take off a few extreme rows
/// are common in an exact search, and a forest without them is less accurate.
fn bin_table(distinct: u32) -> Vec<u8> {
    if distinct <= BINS {
        return Vec::new();
    }
    // A bin in a tail is a twelfth as wide as all the bins beyond it.
    const TAIL_SHARE: usize = 12;
    const LEAST_EVEN_BINS: usize = 64;
    let (mut tail, mut covered) = (Vec::new(), 0);
    let (mut middle, mut bins) = (distinct as usize, BINS as usize);
    while let width = 1 + covered / TAIL_SHARE
        && width * bins < middle
        && bins > LEAST_EVEN_BINS
    {
        tail.push(width);
        (covered, middle, bins) = (covered + width, middle - 2 * width, bins - 2);
    }
    let even = (0..bins).map(|bin| (bin + 1) * middle / bins - bin * middle / bins);
    let widths =
        [1].into_iter().chain(tail.iter().copied()).chain(even).chain(tail.iter().rev().copied());
    let mut table = Vec::with_capacity(distinct as usize + 1);
    widths.zip(0..=u8::MAX).for_each(|(width, bin)| table.resize(table.len() + width, bin));
    table
}

fn code_ranks(codes: &[f64]) -> Vec<u32> {
    // NaN casts to 0.
    codes.iter().map(|code| (code + 1.0) as u32).collect()
}

fn dense_ranks(values: &[f64]) -> Vec<u32> {
    // A row number in place of a key's last bits halves what is sorted. Those bits settle ties.
    let row_mask = values.len().next_power_of_two() as u64 - 1;
    let key = |packed: u64| stat_math::order::key(values[(packed & row_mask) as usize]);
    let mut sorted = Vec::with_capacity(values.len());
    let present = values.iter().zip(0..).filter(|(value, _)| !value.is_nan());
    sorted.extend(present.map(|(&value, row)| stat_math::order::key(value) & !row_mask | row));
    sorted.sort_unstable();

    let (mut ranks, mut rank) = (vec![0; values.len()], 0);
    for run in sorted.chunk_by_mut(|a, b| a ^ b <= row_mask) {
        if let [only] = *run {
            rank += 1;
            ranks[(only & row_mask) as usize] = rank;
            continue;
        }
        run.sort_unstable_by_key(|&packed| key(packed));
        for equal in run.chunk_by(|&a, &b| key(a) == key(b)) {
            rank += 1;
            equal.iter().for_each(|packed| ranks[(packed & row_mask) as usize] = rank);
        }
    }
    ranks
}

/// The matrix of `cell(column, rank)`.
fn arrange<T: Copy + Default + Send>(
    ranks: &[Vec<u32>],
    layout: Layout,
    cell: impl Fn(usize, u32) -> T + Sync,
) -> Vec<T> {
    const TILE: usize = 128;
    let (width, rows) = (ranks.len(), ranks[0].len());
    let mut matrix = vec![T::default(); width * rows];
    let chunk = if layout == Layout::Rows { TILE * width } else { rows.max(1) };
    let parts = matrix.chunks_mut(chunk).enumerate();
    parallel::for_each(parts, width * rows, |(index, part): (usize, &mut [T])| match layout {
        Layout::Columns => {
            part.iter_mut().zip(&ranks[index]).for_each(|(out, &rank)| *out = cell(index, rank));
        }
        Layout::Rows => {
            for (column, ranks) in ranks.iter().enumerate() {
                for (row, &rank) in part.chunks_exact_mut(width).zip(&ranks[index * TILE..]) {
                    row[column] = cell(column, rank);
                }
            }
        }
    });
    matrix
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_cover_every_rank_in_order_and_end_in_single_values() {
        for distinct in [255, 256, 300, 1000, 54_321, 3_000_000] {
            let table = bin_table(distinct);
            assert_eq!(table.len(), distinct as usize + 1);
            assert!(table.windows(2).all(|pair| (pair[0]..=pair[0] + 1).contains(&pair[1])));
            assert_eq!(
                (&table[..4], &table[table.len() - 3..]),
                (&[0, 1, 2, 3][..], &[252, 253, 254][..])
            );
        }
    }

    #[test]
    fn ranks_tell_neighbouring_floats_apart_and_join_the_two_zeros() {
        let next = 1.0_f64.next_up();
        let values = [next, f64::NAN, 1.0, -0.0, 0.0, f64::NEG_INFINITY, next, next.next_up()];
        assert_eq!(dense_ranks(&values), [4, 0, 3, 2, 2, 1, 4, 5]);
    }
}
