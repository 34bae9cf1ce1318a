//! Weighted means, scatter and slopes within cells.

use stat_math::blocks;

use crate::sample::{BLOCK, Rows};

/// What a line through the rows, and the scatter around it or their mean, need.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sums {
    /// The rows of positive weight.
    pub n: usize,
    pub weight: f64,
    pub x: f64,
    pub y: f64,
    /// Weighted sums of squares and products around the means `x` and `y`.
    pub xx: f64,
    pub xy: f64,
    pub yy: f64,
}

impl Sums {
    /// The sums of each of `count` cells, in two passes so that no large mean costs digits.
    pub fn by_cell(
        rows: Rows<'_>,
        y: &[f64],
        count: usize,
        cell_of: impl Fn(usize) -> usize + Sync,
    ) -> Vec<Self> {
        let mut cells = vec![Self::default(); count];
        let totals = add_up(rows, count, &cell_of, |row, _, w| {
            [1.0, w, w * rows.x[row], w * y[row], w * y[row].abs()]
        });
        // Deviations of y are taken in a power of 2 near its size, so that no square underflows.
        let per_unit = |[_, weight, .., size]: &[f64; 5]| {
            (-(size / weight).max(f64::MIN_POSITIVE).log2().floor()).exp2()
        };
        let per_unit: Vec<f64> = totals.iter().map(per_unit).collect();
        for (cell, [n, weight, x, y, _]) in cells.iter_mut().zip(totals).filter(|(_, t)| t[0] > 0.0)
        {
            *cell = Self { n: n as usize, weight, x: x / weight, y: y / weight, ..*cell };
        }
        let deviations = add_up(rows, count, &cell_of, |row, cell, w| {
            let (dx, dy) = (rows.x[row] - cells[cell].x, (y[row] - cells[cell].y) * per_unit[cell]);
            [w * dx, w * dy, w * dx * dx, w * dx * dy, w * dy * dy]
        });
        for ((cell, per_unit), [dx, dy, xx, xy, yy]) in
            cells.iter_mut().zip(per_unit).zip(deviations)
        {
            // The mean deviations are the rounding errors of the first pass.
            let (ex, ey) =
                if cell.n > 0 { (dx / cell.weight, dy / cell.weight) } else { (0.0, 0.0) };
            let (xx, xy, yy) = ((xx - dx * ex).max(0.0), xy - dx * ey, (yy - dy * ey).max(0.0));
            let (ey, xy, yy) = (ey / per_unit, xy / per_unit, yy / per_unit / per_unit);
            *cell = Self { x: cell.x + ex, y: cell.y + ey, xx, xy, yy, ..*cell };
        }
        cells
    }

    /// The sums of the rows of both.
    pub fn pooled(self, other: Self) -> Self {
        if self.n == 0 || other.n == 0 {
            return if self.n == 0 { other } else { self };
        }
        let weight = self.weight + other.weight;
        let (dx, dy, share) = (other.x - self.x, other.y - self.y, other.weight / weight);
        let between = self.weight * share;
        Self {
            n: self.n + other.n,
            weight,
            x: self.x + dx * share,
            y: self.y + dy * share,
            xx: self.xx + other.xx + between * dx * dx,
            xy: self.xy + other.xy + between * dx * dy,
            yy: self.yy + other.yy + between * dy * dy,
        }
    }
}

/// The sums by cell of `terms(row, cell, weight)` over the rows of positive weight.
fn add_up<const N: usize>(
    rows: Rows<'_>,
    count: usize,
    cell_of: &(impl Fn(usize) -> usize + Sync),
    terms: impl Fn(usize, usize, f64) -> [f64; N] + Sync,
) -> Vec<[f64; N]> {
    let add = |sums: &mut [f64; N], terms: [f64; N]| {
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    };
    let part = |range: std::ops::Range<usize>| {
        let mut sums = vec![[0.0; N]; count];
        for row in range.filter(|&row| rows.weight(row) > 0.0) {
            let cell = cell_of(row);
            add(&mut sums[cell], terms(row, cell, rows.weight(row)));
        }
        sums
    };
    blocks::reduce(rows.len(), BLOCK.max(16 * count), part, |mut sums, later| {
        sums.iter_mut().zip(later).for_each(|(sums, terms)| add(sums, terms));
        sums
    })
}
