//! Solves one block of the calibration equations Σ wᵢ g(xᵢ·λ) xᵢ = T.
//!
//! They are the gradient of the convex function Σ wᵢ G(xᵢ·λ) − λ·T, where G′ = g (Deville and
//! Särndal, 1992), so Newton's method with a line search finds the solution whenever there is one.

use stat_math::linalg::{Cholesky, Matrix};
use stat_types::{Cancelled, Progress};

use super::Distance;
use super::calibration::Bounds;
use crate::sparse::SparseRows;

/// The share by which a total may be missed.
const TOLERANCE: f64 = 1e-11;
/// The same, once no step gains anything: sums over millions of cells are no more exact.
const ROUNDING: f64 = 1e-8;
const MAX_ITERATIONS: usize = 100;
const MAX_HALVINGS: usize = 60;
/// The slope given to a cell at a bound, where the true one is zero. It lets a level whose cells
/// are all at a bound come back.
const SLOPE_AT_BOUND: f64 = 1e-7;

/// The function g, with its bounds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link {
    distance: Distance,
    bounds: Bounds,
    /// Where g reaches the bounds.
    reach: (f64, f64),
}

impl Link {
    pub fn new(distance: Distance, bounds: Option<Bounds>) -> Self {
        let bounds = bounds.unwrap_or(Bounds { lower: f64::NEG_INFINITY, upper: f64::INFINITY });
        let link = Self { distance, bounds, reach: (0.0, 0.0) };
        Self { reach: (link.inverse(bounds.lower), link.inverse(bounds.upper)), ..link }
    }

    fn inverse(self, factor: f64) -> f64 {
        match self.distance {
            Distance::Raking => factor.max(0.0).ln(),
            Distance::Linear => factor - 1.0,
        }
    }

    /// g(u) and G(u).
    #[inline]
    fn at(self, u: f64) -> (f64, f64) {
        let inside = u.clamp(self.reach.0, self.reach.1);
        let (factor, integral) = match self.distance {
            Distance::Raking => {
                let factor = stat_math::vector::exp(inside);
                (factor, factor)
            }
            Distance::Linear => (1.0 + inside, inside + inside * inside / 2.0),
        };
        let factor = match u {
            u if u <= self.reach.0 => self.bounds.lower,
            u if u >= self.reach.1 => self.bounds.upper,
            _ => factor,
        };
        (factor, integral + factor * (u - inside))
    }

    /// g′ where g is `factor`.
    fn slope(self, factor: f64) -> f64 {
        let slope = if self.distance == Distance::Raking { factor } else { 1.0 };
        let bound = factor <= self.bounds.lower || factor >= self.bounds.upper;
        if bound { SLOPE_AT_BOUND * slope } else { slope }
    }
}

pub(super) struct Problem<'a> {
    pub x: &'a SparseRows,
    pub cells: &'a [u32],
    /// The weight of every cell, those of other blocks included.
    pub weights: &'a [f64],
    pub first_column: usize,
    pub totals: &'a [f64],
    /// For each number among the columns, what its miss is a share of. A count's is its total.
    pub sizes: &'a [Option<f64>],
    pub link: Link,
    pub progress: &'a Progress,
}

/// The state at one value of λ.
pub(super) struct Point {
    pub multipliers: Vec<f64>,
    /// The factor of each of the block's cells.
    pub factors: Vec<f64>,
    reached: Vec<f64>,
    objective: f64,
}

/// The total that is missed by most.
pub(super) struct Miss {
    pub column: usize,
    pub reached: f64,
    /// The share by which it is missed; infinite if a sum is not a number.
    share: f64,
}

impl Problem<'_> {
    fn row(&self, cell: u32) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.x.row(cell as usize).map(|(column, x)| (column - self.first_column, x))
    }

    /// The columns that are levels of a margin.
    fn counts(&self) -> impl Iterator<Item = usize> {
        (0..self.totals.len()).filter(|&column| self.sizes[column].is_none())
    }

    /// The solution and the number of steps to it, or else the total that cannot be met.
    pub fn solve(
        &self,
        start: Option<(&[f64], &Cholesky)>,
    ) -> Result<Result<(Point, usize), Miss>, Cancelled> {
        if let ([total], [None]) = (self.totals, self.sizes) {
            return Ok(self.post_stratify(*total).map(|point| (point, 0)));
        }
        let mut point =
            self.point(start.map_or_else(|| self.common_factor(), |start| start.0.to_vec()));
        let empty = self.counts().find(|&column| point.reached[column] == 0.0);
        if let Some(column) = empty {
            return Ok(Err(Miss { column, reached: 0.0, share: 1.0 }));
        }
        if let Some((_, curvature)) = start {
            point = self.approach(point, curvature);
        }
        let mut best = self.worst_miss(&point);
        for iteration in 0..MAX_ITERATIONS {
            let miss = self.worst_miss(&point);
            if miss.share <= TOLERANCE {
                return Ok(Ok((point, iteration)));
            }
            let next = match self.step(&point, miss.share)? {
                Some(next)
                    if miss.share > ROUNDING || self.worst_miss(&next).share < miss.share / 2.0 =>
                {
                    next
                }
                _ if miss.share <= ROUNDING => return Ok(Ok((point, iteration))),
                _ => break,
            };
            if miss.share < best.share {
                best = miss;
            }
            point = next;
        }
        Ok(Err(best))
    }

    /// Steps by the `curvature` of a near problem, which spares factoring this one's, for as long as
    /// each step gains a digit.
    fn approach(&self, mut point: Point, curvature: &Cholesky) -> Point {
        let mut miss = self.worst_miss(&point).share;
        while miss > TOLERANCE {
            let next = self.along(&point, &curvature.solve(&self.gaps(&point)), 1.0);
            match self.worst_miss(&next).share {
                less if less < miss / 10.0 => (point, miss) = (next, less),
                _ => break,
            }
        }
        point
    }

    fn gaps(&self, point: &Point) -> Vec<f64> {
        self.totals.iter().zip(&point.reached).map(|(total, reached)| total - reached).collect()
    }

    fn along(&self, from: &Point, direction: &[f64], length: f64) -> Point {
        self.point(from.multipliers.iter().zip(direction).map(|(m, d)| m + length * d).collect())
    }

    /// The derivative of the totals where the block's cells have these `factors`.
    pub fn curvature(&self, factors: impl Fn(usize) -> f64) -> Result<Cholesky, Cancelled> {
        self.factor(|at| self.link.slope(factors(at)))
    }

    fn post_stratify(&self, total: f64) -> Result<Point, Miss> {
        let weight: f64 = self.cells.iter().map(|&cell| self.weights[cell as usize]).sum();
        let Bounds { lower, upper } = self.link.bounds;
        let factor = if total == 0.0 { 1.0 } else { total / weight };
        if total > 0.0 && !(weight > 0.0 && (lower..=upper).contains(&factor)) {
            let reached = if weight > 0.0 { weight * factor.clamp(lower, upper) } else { 0.0 };
            return Err(Miss { column: 0, reached, share: (reached / total - 1.0).abs() });
        }
        let factors = vec![factor; self.cells.len()];
        Ok(Point { multipliers: vec![0.0], factors, reached: vec![total], objective: 0.0 })
    }

    /// The λ that gives every cell the factor which meets the grand total.
    fn common_factor(&self) -> Vec<f64> {
        let (mut weight, mut margins) = (0.0, 1.0);
        for &cell in self.cells {
            margins =
                self.row(cell).filter(|&(j, _)| self.sizes[j].is_none()).map(|(_, x)| x).sum();
            weight += margins * self.weights[cell as usize];
        }
        let u = self.link.inverse(self.counts().map(|j| self.totals[j]).sum::<f64>() / weight);
        self.sizes.iter().map(|size| if size.is_none() { u / margins } else { 0.0 }).collect()
    }

    fn point(&self, multipliers: Vec<f64>) -> Point {
        let mut reached = vec![0.0; self.totals.len()];
        let mut objective = -stat_math::vector::dot(&multipliers, self.totals);
        let factor = |&cell: &u32| {
            let (row, weight) = (self.row(cell), self.weights[cell as usize]);
            let (factor, integral) =
                self.link.at(row.clone().map(|(j, x)| multipliers[j] * x).sum());
            objective += weight * integral;
            row.for_each(|(column, x)| reached[column] += weight * factor * x);
            factor
        };
        let factors = self.cells.iter().map(factor).collect();
        Point { multipliers, factors, reached, objective }
    }

    fn worst_miss(&self, point: &Point) -> Miss {
        let mut worst = Miss { column: 0, reached: point.reached[0], share: 0.0 };
        for (column, (&reached, total)) in point.reached.iter().zip(self.totals).enumerate() {
            let size = self.sizes[column].unwrap_or(*total);
            let share =
                if reached.is_nan() { f64::INFINITY } else { (reached - total).abs() / size };
            if share > worst.share {
                worst = Miss { column, reached, share };
            }
        }
        worst
    }

    fn step(&self, from: &Point, miss: f64) -> Result<Option<Point>, Cancelled> {
        let direction = self.curvature(|at| from.factors[at])?.solve(&self.gaps(from));
        // Near the solution the objective changes by less than its rounding, and the totals judge.
        let rounding =
            1e-12 * (from.objective.abs() + self.counts().map(|j| self.totals[j]).sum::<f64>());
        let improves = |to: &Point| {
            let gain = from.objective - to.objective;
            gain > rounding || gain >= -rounding && self.worst_miss(to).share < miss
        };
        let along = |halvings: usize| self.along(from, &direction, 0.5_f64.powi(halvings as i32));
        Ok((0..MAX_HALVINGS).map(along).find(improves))
    }

    /// Σ wᵢ · slope(i) · xᵢxᵢ′ over the block's cells, factored.
    pub fn factor(&self, slope: impl Fn(usize) -> f64) -> Result<Cholesky, Cancelled> {
        let size = self.totals.len();
        let mut matrix = Matrix::zeros(size, size);
        let cells = matrix.values_mut();
        for (at, &cell) in self.cells.iter().enumerate() {
            let weight = self.weights[cell as usize] * slope(at);
            for (j, x) in self.row(cell).filter(|_| weight != 0.0) {
                self.row(cell).for_each(|(k, y)| cells[j * size + k] += weight * x * y);
            }
        }
        Cholesky::try_new(&matrix, self.progress)
    }
}
