//! Rows merged into cells that share their cluster and their level of every wide factor.
//!
//! A model with fixed effects has many coefficients but few such cells, and a cell's sums over the
//! dense columns tell all that its rows would of any coefficient.

use stat_types::Groups;

use crate::Matrix;
use crate::cluster_totals::write_dense_totals;
use crate::columns::Columns;
use crate::kernels::multiply;

pub(crate) struct Cells {
    /// A row of each cell, which gives its cluster and levels.
    pub examples: Vec<u32>,
    /// Σ score · xₖ in row k, with a column for each cell.
    pub scores: Matrix,
    /// For each dense column k, Σ weight · xₖ · xₗ in row l.
    pub products: Vec<Matrix>,
}

impl Cells {
    /// `None` unless merging takes less than the `passes` over the rows that it spares.
    pub fn new(
        columns: &Columns,
        scores: &[f64],
        weights: &[f64],
        clusters: &Groups,
        passes: usize,
    ) -> Option<Self> {
        let width = columns.dense.len();
        let are_few = |cells: &Groups| 4 * width * cells.count() <= columns.rows;
        if passes <= 2 * width || !are_few(clusters) {
            return None;
        }
        let cells = by_levels(columns, clusters.clone(), are_few)?;
        let mut examples = vec![0; cells.count()];
        cells.codes().iter().zip(0..).for_each(|(&cell, row)| examples[cell as usize] = row);

        let totals = |values: &[f64]| {
            let mut totals = Matrix::zeros(width, cells.count());
            write_dense_totals(columns, values, &cells, &mut totals);
            totals
        };
        let mut products = vec![totals(weights)];
        let mut weighted = vec![0.0; columns.rows];
        for dense in &columns.dense[1..] {
            let mut alone = vec![0.0; columns.count];
            alone[dense.index?] = 1.0;
            multiply(&columns.times(&alone), weights, &mut weighted);
            products.push(totals(&weighted));
        }
        Some(Self { examples, scores: totals(scores), products })
    }
}

/// Divides `cells` by the levels of every wide factor. `None` if they cease to be few, or if a
/// factor holds slopes.
pub(crate) fn by_levels(
    columns: &Columns,
    mut cells: Groups,
    are_few: impl Fn(&Groups) -> bool,
) -> Option<Groups> {
    for factor in &columns.wide {
        if factor.values.is_some() {
            return None;
        }
        let levels = Groups::from_codes(factor.codes.to_vec(), factor.indices.len()).ok()?;
        cells = cells.cross(&levels).ok()?.0;
        if !are_few(&cells) {
            return None;
        }
    }
    Some(cells)
}
