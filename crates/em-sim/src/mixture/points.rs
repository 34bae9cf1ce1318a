//! The observations of a mixture, laid out for the E step.

use rand::{Rng, RngExt};
use stat_math::parallel::Job;
use stat_math::vector;
use stat_types::Progress;

use super::Family;
use super::tile::{ROWS, Tile};

/// The centre and the unit in which a column is held.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Axis {
    pub centre: f64,
    pub unit: f64,
}

impl Axis {
    pub const RAW: Self = Self { centre: 0.0, unit: 1.0 };

    /// The axis on which the values have mean 0 and variance 1; `None` if they are all equal.
    pub fn standard(values: &[f64]) -> Option<Self> {
        let unit = vector::variance(values).sqrt();
        unit.is_normal().then(|| Self { centre: vector::mean(values), unit })
    }
}

/// Weighted points in batches: a tile for each column, then one of weights.
/// The last batch is filled up with copies of the last point, of weight 0.
#[derive(Debug)]
pub(super) struct Points {
    pub family: Family,
    pub dimension: usize,
    pub len: usize,
    /// The sum of the weights.
    pub total: f64,
    tiles: Vec<Tile>,
    /// Stops the passes over the points.
    pub progress: Progress,
}

impl Points {
    pub fn new(
        family: Family,
        columns: &[&[f64]],
        axes: &[Axis],
        weights: Option<&[f64]>,
        progress: &Progress,
    ) -> Self {
        let (dimension, len) = (columns.len(), columns[0].len());
        let padded = |values: &[f64], filler: f64| match values.first_chunk() {
            Some(whole) => Tile(*whole),
            None => Tile(std::array::from_fn(|row| values.get(row).copied().unwrap_or(filler))),
        };
        let mut tiles = Vec::with_capacity(len.div_ceil(ROWS) * (dimension + 1));
        for start in (0..len).step_by(ROWS) {
            for (column, axis) in columns.iter().zip(axes) {
                let per_unit = 1.0 / axis.unit;
                let raw = padded(&column[start..], column[len - 1]);
                tiles.push(raw.map(|value| (value - axis.centre) * per_unit));
            }
            let ones = &[1.0; ROWS][..ROWS.min(len - start)];
            tiles.push(padded(weights.map_or(ones, |weights| &weights[start..]), 0.0));
        }
        let total = weights.map_or(len as f64, vector::sum);
        Self { family, dimension, len, total, tiles, progress: progress.clone() }
    }

    pub fn job(&self) -> Job<'_> {
        Job::new(&self.progress, self.len)
    }

    pub fn batch_count(&self) -> usize {
        self.len.div_ceil(ROWS)
    }

    /// The columns and the weights of one batch.
    #[inline(always)]
    pub fn batch(&self, index: usize) -> (&[Tile], &Tile) {
        let start = index * (self.dimension + 1);
        (&self.tiles[start..start + self.dimension], &self.tiles[start + self.dimension])
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.batch(row / ROWS).0.iter().map(move |column| column.0[row % ROWS])
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.batch(row / ROWS).1.0[row % ROWS]
    }

    /// The weights of all rows, padding included.
    pub fn weights(&self) -> Vec<f64> {
        (0..self.batch_count()).flat_map(|index| self.batch(index).1.0).collect()
    }

    /// The squared distance of each row from `centre`, padding included.
    pub fn squared_distances(&self, centre: &[f64]) -> Vec<f64> {
        let of_batch = |index| {
            let columns = self.batch(index).0.iter().zip(centre);
            columns.fold(Tile::default(), |sum, (column, centre)| {
                sum.zip(column, |sum, x| sum + (x - centre) * (x - centre))
            })
        };
        (0..self.batch_count()).flat_map(|index| of_batch(index).0).collect()
    }

    /// The number of distinct points, counted no further than `enough`.
    pub fn distinct(&self, enough: usize) -> usize {
        let mut seen: Vec<usize> = Vec::new();
        for row in 0..self.len {
            if seen.len() == enough {
                break;
            }
            if !seen.iter().any(|&known| self.row(known).eq(self.row(row))) {
                seen.push(row);
            }
        }
        seen.len()
    }

    /// About `size` points, weighted to stand for all. Half of the draws go by squared distance
    /// from `mean`, so that a small, remote component is not missed.
    pub fn sample(&self, size: usize, mean: &[f64], rng: &mut impl Rng) -> Self {
        let mut importance = self.squared_distances(mean);
        let weighted = |row: usize, value: f64| self.weight(row) * value;
        let spread = (0..self.len).map(|row| weighted(row, importance[row])).sum::<f64>();
        let (base, per_distance) = (0.5 * size as f64 / self.total, 0.5 * size as f64 / spread);
        importance.iter_mut().for_each(|value| *value = base + per_distance * *value);

        let (mut columns, mut weights) = (vec![Vec::new(); self.dimension], Vec::new());
        for (row, &importance) in importance[..self.len].iter().enumerate() {
            let chance = weighted(row, importance).min(1.0);
            if rng.random::<f64>() < chance {
                columns.iter_mut().zip(self.row(row)).for_each(|(column, x)| column.push(x));
                weights.push(self.weight(row) / chance);
            }
        }
        let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
        Self::new(
            self.family,
            &columns,
            &vec![Axis::RAW; self.dimension],
            Some(&weights),
            &self.progress,
        )
    }
}
