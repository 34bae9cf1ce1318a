//! How the rows or clusters share each coefficient, from one pass over the data.
//!
//! A coefficient is Σ aᵢwᵢyᵢ, where a is its row of (XᵀWX)⁻¹Xᵀ. A unit's partial leverage is its
//! share of Σ wᵢaᵢ², and its part in the sampling error is its sum of aᵢ · scoreᵢ. The aᵢ are formed
//! for a band of coefficients and a chunk of rows at a time, and never stored.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use stat_math::blocks::reduce;
use stat_math::linalg::Vectors;
use stat_math::parallel::Job;
use stat_math::vector::add_scaled;
use stat_types::{Cancelled, Groups, Progress};

use crate::cells::Cells;
use crate::columns::{Columns, Panel};
use crate::kernels::{BLOCK, CHUNK, chunks, chunks_until};
use crate::level_moments::LevelMoments;
use crate::solution::FULL_LEVERAGE;
use crate::{Matrix, Predictors};

const BAND: usize = 8;
/// Bands share a pass over the rows while their sums by cluster stay about this many.
const SUMS_PER_PASS: usize = 1 << 16;
const MOST_BANDS_PER_PASS: usize = 16;

/// A value for each coefficient of a band.
type Lanes = [f64; BAND];
/// A cluster's Σ a·score, its partial leverage Σ wa², and its Σ wa.
type Sums = [Lanes; 3];
/// The whole sample's sums of part², part³, part⁴ and leverage².
type Totals = [Lanes; 4];

/// The independent units of a fit: its rows, or clusters of them.
pub(crate) struct Units<'a> {
    pub scores: &'a [f64],
    /// The diagonal of W.
    pub weights: &'a [f64],
    pub clusters: Option<&'a Groups>,
    pub means: &'a [ClusterMean],
}

/// A cluster's weighted mean residual.
#[derive(Default)]
pub(crate) struct ClusterMean {
    pub residual: f64,
    /// 1/√(1 − λ), for its leverage λ.
    pub hc2_factor: f64,
    /// One over the cluster's weight.
    pub per_weight: f64,
}

impl Units<'_> {
    /// The [`Totals`] of each row of `bread`, whose parts are over the root of its `unscaled`
    /// variance. They are NaN for a collinear coefficient.
    pub fn sums(
        &self,
        columns: &Columns,
        bread: &Matrix,
        unscaled: &[f64],
        progress: &Progress,
    ) -> Result<Vec<[f64; 4]>, Cancelled> {
        // With these scales, the partial leverages sum to 1.
        let scales: Vec<f64> = unscaled.iter().map(|variance| variance.sqrt().recip()).collect();
        if self.clusters.is_none()
            && let Some(moments) = LevelMoments::new(columns, scales.len())
        {
            return moments.sums(bread, &scales, self.scores, self.weights, progress);
        }
        let count = unscaled.len().div_ceil(BAND);
        let merged = self.clusters.and_then(|clusters| {
            Some((Cells::new(columns, self.scores, self.weights, clusters, count)?, clusters))
        });
        let pass = |bands: Range<usize>| {
            let band = |band: usize| Band::new(columns, bread, &scales, band * BAND);
            match &merged {
                Some((cells, clusters)) => bands
                    .map(|at| self.total(&band(at).over_cells(columns, cells, clusters)))
                    .collect(),
                None => self.pass(columns, &bands.map(band).collect::<Vec<_>>(), progress),
            }
        };
        let together = (SUMS_PER_PASS / self.slots()).clamp(1, MOST_BANDS_PER_PASS);
        let sums =
            Job::new(progress, columns.rows).reduce(count, together, pass, |mut left, right| {
                left.extend(right);
                left
            })?;
        progress.check()?;
        Ok((0..unscaled.len()).map(|j| sums[j / BAND].map(|lanes| lanes[j % BAND])).collect())
    }

    /// The sums that a band needs during a pass: those of each cluster, or else its totals.
    fn slots(&self) -> usize {
        self.clusters.map_or(4, |clusters| 3 * clusters.count())
    }

    /// The sums of the whole sample for each band; incomplete if it is cancelled.
    fn pass(&self, columns: &Columns, bands: &[Band], progress: &Progress) -> Vec<Totals> {
        let slots = self.slots();
        let part = |rows: Range<usize>| {
            let mut tables = vec![Lanes::default(); bands.len() * slots];
            let mut panel = Panel::new(columns.dense.len(), rows.len());
            let mut a = vec![Lanes::default(); CHUNK.min(rows.len()).next_multiple_of(BAND)];
            for rows in chunks_until(rows, progress) {
                let dense = panel.load(&columns.dense, rows.clone());
                let (scores, weights) = (&self.scores[rows.clone()], &self.weights[rows.clone()]);
                let codes = self.clusters.map(|clusters| &clusters.codes()[rows.clone()]);
                for (band, table) in bands.iter().zip(tables.chunks_mut(slots)) {
                    dispatch!(Level::new(), simd => {
                        band.write(simd, columns, dense, rows.clone(), &mut a);
                        add_rows(simd, &a, scores, weights, codes, table);
                    });
                }
            }
            tables
        };
        // A block must be long enough to pay for its own copy of the sums.
        let block = BLOCK.max((12 * slots).next_multiple_of(CHUNK));
        let tables = reduce(columns.rows, block, part, |mut left, right| {
            let cells = left.as_flattened_mut().iter_mut();
            cells.zip(right.as_flattened()).for_each(|(sum, other)| *sum += other);
            left
        });
        if self.clusters.is_none() {
            return tables.as_chunks().0.to_vec();
        }
        tables.chunks(slots).map(|table| self.total(table.as_chunks().0)).collect()
    }

    /// The sums of the whole sample, from those of its clusters.
    fn total(&self, table: &[Sums]) -> Totals {
        dispatch!(Level::new(), simd => {
            let (one, least) = (f64x8::splat(simd, 1.0), f64x8::splat(simd, 1.0 - FULL_LEVERAGE));
            let units = table.iter().zip(self.means).map(|(sums, mean)| {
                let [part, leverage, total] = sums.map(|sum| f64x8::from_slice(simd, &sum));
                let between = total * mean.residual;
                let left = (one - leverage + total * total * mean.per_weight).max(least);
                [(part - between) / left.sqrt() + between * mean.hc2_factor, leverage]
            });
            tally(simd, units, Totals::default())
        })
    }
}

impl Predictors<'_> {
    /// The products of some rows with up to eight vectors of coefficients, which are the rows of
    /// a matrix. The other lanes are zero.
    ///
    /// # Panics
    /// If the rows or the coefficients do not suit the columns.
    pub fn times_eight(&self, coefficients: &Matrix, rows: Range<usize>) -> Vec<[f64; 8]> {
        let columns = self.columns();
        let band = Band::new(&columns, coefficients, &[1.0; BAND][..coefficients.rows()], 0);
        let mut panel = Panel::new(columns.dense.len(), rows.len());
        let mut products = vec![Lanes::default(); rows.len().next_multiple_of(BAND)];
        for (rows, out) in chunks(rows.clone()).zip(products.chunks_mut(CHUNK)) {
            let dense = panel.load(&columns.dense, rows.clone());
            dispatch!(Level::new(), simd => band.write(simd, &columns, dense, rows, out));
        }
        products.truncate(rows.len());
        products
    }
}

/// The rows of (XᵀWX)⁻¹ of some coefficients, laid out as the columns are.
struct Band {
    dense: Vec<Lanes>,
    by_level: Vec<Vec<Lanes>>,
}

impl Band {
    fn new(columns: &Columns, bread: &Matrix, scales: &[f64], first: usize) -> Self {
        let lanes = |index: &Option<usize>| -> Lanes {
            let cell = |j: usize| Some(scales.get(j)? * bread[(j, (*index)?)]);
            from_fn(|lane| cell(first + lane).unwrap_or(0.0))
        };
        Self {
            dense: columns.dense.iter().map(|dense| lanes(&dense.index)).collect(),
            by_level: (columns.wide.iter())
                .map(|factor| factor.indices.iter().map(lanes).collect())
                .collect(),
        }
    }

    /// The sums of each cluster, from those of its cells.
    fn over_cells(&self, columns: &Columns, cells: &Cells, clusters: &Groups) -> Vec<Sums> {
        let mut table = vec![Sums::default(); clusters.count()];
        let mut slopes = self.dense.clone();
        for (cell, row) in cells.examples.iter().map(|&row| row as usize).enumerate() {
            // Within a cell, its levels only add to the column of ones.
            slopes[0] = self.dense[0];
            for (factor, by_level) in columns.wide.iter().zip(&self.by_level) {
                add_scaled(1.0, &by_level[factor.codes[row] as usize], &mut slopes[0]);
            }
            let [parts, leverages, totals] = &mut table[clusters.codes()[row] as usize];
            for (k, (own, products)) in slopes.iter().zip(&cells.products).enumerate() {
                add_scaled(cells.scores[(k, cell)], own, parts);
                add_scaled(products[(0, cell)], own, totals);
                for (l, other) in slopes.iter().enumerate() {
                    let both: Lanes = from_fn(|lane| own[lane] * other[lane]);
                    add_scaled(products[(l, cell)], &both, leverages);
                }
            }
        }
        table
    }

    /// Writes the aᵢ of a chunk of rows, whose dense columns a [`Panel`] holds with its padding.
    #[inline(always)]
    fn write<S: Simd>(
        &self,
        simd: S,
        columns: &Columns,
        dense: Vectors,
        rows: Range<usize>,
        out: &mut [Lanes],
    ) {
        let tiles = &mut out.as_chunks_mut::<BAND>().0[..rows.len().div_ceil(BAND)];
        for (tile, out) in tiles.iter_mut().enumerate() {
            let mut sums = [f64x8::splat(simd, 0.0); BAND];
            for (k, lanes) in self.dense.iter().enumerate() {
                let lanes = f64x8::from_slice(simd, lanes);
                let values = &dense.values[k * dense.stride + tile * BAND..][..BAND];
                for (sum, &value) in sums.iter_mut().zip(values) {
                    *sum += lanes * value;
                }
            }
            for (out, sum) in out.iter_mut().zip(sums) {
                *out = sum.into();
            }
        }
        for (factor, by_level) in columns.wide.iter().zip(&self.by_level) {
            for (row, out) in rows.clone().zip(&mut *out) {
                let lanes = f64x8::from_slice(simd, &by_level[factor.codes[row] as usize]);
                *out = (f64x8::from_slice(simd, out) + lanes * factor.value(row)).into();
            }
        }
    }
}

/// Adds rows to the sums of their clusters, or without `codes` to those of the whole sample.
#[inline(always)]
fn add_rows<S: Simd>(
    simd: S,
    a: &[Lanes],
    scores: &[f64],
    weights: &[f64],
    codes: Option<&[u32]>,
    table: &mut [Lanes],
) {
    let rows = a.iter().zip(scores).zip(weights).map(
        #[inline(always)]
        |((a, &score), &weight)| {
            let a = f64x8::from_slice(simd, a);
            [a * score, a * weight * a, a * weight]
        },
    );
    let Some(codes) = codes else {
        let totals = tally(
            simd,
            rows.map(
                #[inline(always)]
                |[part, leverage, _]| [part, leverage],
            ),
            from_fn(|k| table[k]),
        );
        table.copy_from_slice(&totals);
        return;
    };
    let table: &mut [Sums] = table.as_chunks_mut().0;
    for (row, &code) in rows.zip(codes) {
        for (sum, term) in table[code as usize].iter_mut().zip(row) {
            *sum = (f64x8::from_slice(simd, sum) + term).into();
        }
    }
}

/// Adds whole units, each with its parts and partial leverages, to the sums of the sample.
#[inline(always)]
fn tally<S: Simd>(simd: S, units: impl Iterator<Item = [f64x8<S>; 2]>, totals: Totals) -> Totals {
    let mut squares = f64x8::from_slice(simd, &totals[0]);
    let mut cubes = f64x8::from_slice(simd, &totals[1]);
    let mut fourths = f64x8::from_slice(simd, &totals[2]);
    let mut leverages = f64x8::from_slice(simd, &totals[3]);
    for [part, leverage] in units {
        let square = part * part;
        squares += square;
        cubes += square * part;
        fourths += square * square;
        leverages += leverage * leverage;
    }
    [squares.into(), cubes.into(), fourths.into(), leverages.into()]
}
