//! Each cluster's totals of the columns, times a value per row.

use std::ops::Range;

use stat_math::blocks::reduce;
use stat_types::Groups;

use crate::Matrix;
use crate::columns::{Columns, Factor, Panel};
use crate::kernels::{BLOCK, chunks, scatter};

/// Fills the first rows of `totals`: one for each dense column, with a cell for each cluster.
/// Threads share the columns, not the rows, so that each table stays in the cache and none is
/// merged.
pub(crate) fn write_dense_totals(
    columns: &Columns,
    values: &[f64],
    clusters: &Groups,
    totals: &mut Matrix,
) {
    let fours: Vec<_> = columns.dense.chunks(4).collect();
    let part = |range: Range<usize>| {
        let mut panel = Panel::new(4, columns.rows);
        let tables = fours[range].iter().map(|four| {
            let mut table = vec![[0.0; 4]; clusters.count()];
            for rows in chunks(0..columns.rows) {
                let four = panel.load(four, rows.clone()).four(0);
                scatter(&clusters.codes()[rows.clone()], Some(&values[rows]), four, &mut table);
            }
            table
        });
        tables.collect::<Vec<_>>()
    };
    let together = if columns.rows <= BLOCK { fours.len() } else { 1 };
    let tables = reduce(fours.len(), together, part, |mut left, right| {
        left.extend(right);
        left
    });
    for k in 0..columns.dense.len() {
        let cells = totals.row_mut(k).iter_mut().zip(&tables[k / 4]);
        cells.for_each(|(total, four)| *total = four[k % 4]);
    }
}

/// Hands `visit` each cluster, with the column and total of every level that it meets. The model
/// has `count` columns.
pub(crate) fn for_level_totals(
    factors: &[&Factor],
    values: &[f64],
    clusters: &Groups,
    count: usize,
    mut visit: impl FnMut(usize, &[(usize, f64)]),
) {
    let mut sums: Vec<Option<f64>> = vec![None; count];
    let (mut met, mut own) = (Vec::new(), Vec::new());
    for (cluster, rows) in clusters.members().iter().enumerate() {
        for factor in factors {
            for row in rows.iter().map(|&row| row as usize) {
                if let Some(index) = factor.index(row) {
                    if sums[index].is_none() {
                        met.push(index);
                    }
                    *sums[index].get_or_insert(0.0) += values[row] * factor.value(row);
                }
            }
        }
        own.clear();
        own.extend(met.drain(..).filter_map(|index| Some((index, sums[index].take()?))));
        visit(cluster, &own);
    }
}
