//! Rao and Scott's test of independence in a two-way table.

use std::fmt;

use stat_math::distribution::f_upper;
use stat_math::linalg::{Cholesky, Matrix};
use stat_math::parallel;
use stat_types::{Progress, Significant};

use crate::{Estimates, Note};

/// The test takes time in the cube of the cells.
const MAX_CELLS: usize = 1_500;

/// Pearson's statistic with Rao and Scott's second-order correction, referred to F.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RaoScott {
    /// The F statistic.
    pub statistic: f64,
    /// The degrees of freedom of its numerator.
    pub ndf: f64,
    /// The degrees of freedom of its denominator.
    pub ddf: f64,
    /// The chance of a larger statistic if rows and columns are independent.
    pub p_value: f64,
}

impl fmt::Display for RaoScott {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [statistic, ndf, ddf, p] =
            [self.statistic, self.ndf, self.ddf, self.p_value].map(|value| Significant(value, 4));
        write!(f, "F = {statistic} on {ndf} and {ddf} df, p = {p}")
    }
}

impl Estimates {
    /// Tests whether the rows and columns of a [table](crate::Design::table) are independent in
    /// the domain with this code (0 without domains). Empty rows and columns are left out.
    /// R's `svychisq`, but for adjusted intervals where PSUs that were taken for certain have a
    /// sample within them: the degrees of freedom then count those samples too.
    ///
    /// # Errors
    /// Why there is no test: fewer than two rows or columns, more than 1,500 cells, shares without
    /// a variance, or estimates that are not the shares of a table.
    pub fn independence(&self, domain: usize) -> Result<RaoScott, Note> {
        let no_test = |reason: &str| Note::Other(reason.into());
        let width = self.table_columns.ok_or_else(|| no_test("these are not a table's shares"))?;
        let first = self.rows().partition_point(|row| row.domain() < domain);
        let last = self.rows().partition_point(|row| row.domain() <= domain);
        let all = &self.rows()[first..last];
        let lead = all.first().ok_or(Note::NoRows)?;
        // Only pooled rows differ in their degrees of freedom.
        let df = all.iter().filter_map(|row| row.domain_df).reduce(f64::min);
        let df = df.ok_or_else(|| lead.note().cloned().unwrap_or(Note::NoRows))?;

        let share = |cell: usize| all[cell].value().unwrap_or(0.0);
        let (mut by_row, mut by_column) = (vec![0.0; all.len() / width], vec![0.0; width]);
        for cell in 0..all.len() {
            by_row[cell / width] += share(cell);
            by_column[cell % width] += share(cell);
        }
        let expected = |cell: usize| by_row[cell / width] * by_column[cell % width];
        let cells: Vec<usize> = (0..all.len()).filter(|&cell| expected(cell) > 0.0).collect();
        let columns = by_column.iter().filter(|&&share| share > 0.0).count();
        if columns < 2 || cells.len() < 2 * columns {
            return Err(no_test("the table has fewer than two rows or columns"));
        } else if cells.len() > MAX_CELLS {
            return Err(no_test(&format!("the table has more than {MAX_CELLS} cells")));
        }

        let pearson: f64 =
            cells.iter().map(|&c| (share(c) - expected(c)).powi(2) / expected(c)).sum();
        let inverse: Vec<f64> =
            cells.iter().map(|&c| if share(c) > 0.0 { 1.0 / share(c) } else { 0.0 }).collect();
        let no_variance = || no_test("the shares have no variance");
        let rows = cells.iter().map(|cell| (self, first + cell));
        let covariances =
            Self::joint_covariance(rows, Progress::NONE).map_err(|_| no_variance())?;
        let (trace, squares) = design_effects(&inverse, covariances.values(), columns);
        let (statistic, ndf) = (pearson / trace, trace * trace / squares);
        if !(trace > 0.0 && statistic.is_finite() && ndf.is_finite()) {
            return Err(no_variance());
        }
        Ok(RaoScott { statistic, ndf, ddf: ndf * df, p_value: f_upper(statistic, ndf, ndf * df) })
    }
}

/// The traces of Δ and Δ², where Δ = (C′D⁻¹C)⁻¹ · C′D⁻¹VD⁻¹C holds the generalised design effects
/// over n. `inverse` is the diagonal of D⁻¹, `covariances` is V, and C spans
/// the interactions: each inner cell against the first row and column.
fn design_effects(inverse: &[f64], covariances: &[f64], columns: usize) -> (f64, f64) {
    type Interaction = [(usize, f64); 4];
    let contrasts: Vec<Interaction> = (columns..inverse.len())
        .filter(|cell| cell % columns > 0)
        .map(|cell| [(cell, 1.0), (cell % columns, -1.0), (cell - cell % columns, -1.0), (0, 1.0)])
        .collect();
    let size = contrasts.len();
    let project = |entry: &dyn Fn(usize, usize) -> f64| -> Vec<f64> {
        let pairs = contrasts.iter().flat_map(|a| contrasts.iter().map(move |b| (a, b)));
        let product = |(a, b): (&Interaction, &Interaction)| {
            a.iter().flat_map(|a| b.iter().map(|b| a.1 * b.1 * entry(a.0, b.0))).sum::<f64>()
        };
        pairs.map(product).collect()
    };
    let simple = project(&|a, b| if a == b { inverse[a] } else { 0.0 });
    let simple = Cholesky::new(&Matrix::from_fn(size, size, |j, k| simple[j * size + k]));
    let complex = project(&|a, b| inverse[a] * inverse[b] * covariances[a * inverse.len() + b]);
    let effects = parallel::map(size, size.pow(3), |j| simple.solve(&complex[j * size..][..size]));
    let pairs = (0..size).flat_map(|j| (0..size).map(move |k| (j, k)));
    let squares = pairs.map(|(j, k)| effects[j][k] * effects[k][j]).sum();
    ((0..size).map(|j| effects[j][j]).sum(), squares)
}
