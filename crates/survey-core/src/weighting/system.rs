//! The calibration equations: a column per level and per number, a row per cell, cut into
//! independent blocks.
//!
//! Levels that share no cell, directly or through others, are solved apart. Each post-stratum is
//! then a block of one column, and each of several stacked quarters a block of its own.

use std::ops::Range;

use stat_math::linalg::Cholesky;
use stat_math::order::key;
use stat_math::parallel::Job;
use stat_types::{Cancelled, Groups, Progress, check_length};

use super::Calibration;
use super::calibration::{Bounds, KnownTotal, Margin};
use super::newton::{Link, Problem};
use crate::Error;
use crate::error::{check_limit, check_setting};
use crate::sparse::{Accumulator, SparseRows};

/// A block's equations are dense, and take time in the cube of this.
const MAX_BLOCK: usize = 3_000;
/// Published totals are rounded, so margins that differ by no more than this share agree.
const AGREEMENT: f64 = 1e-6;

#[derive(Debug, Clone)]
pub(super) struct System {
    /// The share of each cell in each level. The columns of a block are consecutive.
    pub x: SparseRows,
    blocks: Vec<Block>,
    /// The margin and the level behind each column. Each number follows as a margin of one level.
    levels: Vec<(usize, usize)>,
    totals: Vec<f64>,
    /// For the column of a number, Σ w|x| or more; a miss is judged against that.
    sizes: Vec<Option<f64>>,
    margins: Vec<Margin>,
    number_names: Vec<String>,
    link: Link,
}

#[derive(Debug, Clone)]
struct Block {
    columns: Range<usize>,
    cells: Vec<u32>,
}

pub(super) struct Solution {
    /// The factor of each cell.
    pub factors: Vec<f64>,
    pub multipliers: Vec<f64>,
    pub iterations: usize,
}

/// The solution for the main weights, from which each replicate starts.
#[derive(Debug, Default)]
pub(super) struct Start {
    pub multipliers: Vec<f64>,
    pub curvatures: Vec<Cholesky>,
}

/// Checks a calibration, and groups the rows that must get the same factor from it.
pub(super) fn patterns(calibration: &Calibration, rows: usize) -> Result<Groups, Error> {
    for Margin { levels, totals, .. } in &calibration.margins {
        check_length("levels of a margin", rows, levels.len())?;
        check_length("totals of a margin", levels.count(), totals.len())?;
    }
    for KnownTotal { values, total, .. } in &calibration.numbers {
        check_length("values of a calibrated number", rows, values.len())?;
        check_setting("a known total", *total, total.is_finite(), "finite")?;
    }
    if let Some(Bounds { lower, upper }) = calibration.bounds {
        check_setting("the lower bound", lower, lower < upper, "below the upper bound")?;
        check_setting("the upper bound", upper, upper > 0.0, "positive")?;
    }
    if let Some(households) = &calibration.households {
        check_length("households", rows, households.len())?;
        return Ok(households.clone());
    }
    let mut levels = calibration.margins.iter().map(|margin| &margin.levels);
    let first = levels.next().cloned().unwrap_or_else(|| Groups::single(rows));
    let mut patterns =
        levels.try_fold(first, |all, levels| all.cross(levels).map(|both| both.0))?;
    for KnownTotal { values, .. } in &calibration.numbers {
        patterns = patterns.cross(&Groups::from_keys(values.iter().map(|&x| key(x))).0)?.0;
    }
    Ok(patterns)
}

impl System {
    /// `cells` must lie within `patterns`; `weights` are those that enter calibration.
    pub fn new(
        calibration: &Calibration,
        patterns: &Groups,
        cells: &Groups,
        weights: &[f64],
    ) -> Result<Self, Error> {
        let (margins, numbers) = (calibration.margins.clone(), &calibration.numbers);
        let sizes = numbers.iter().map(|number| size_of_number(number, weights));
        let sizes: Vec<f64> = sizes.collect::<Result<_, _>>()?;
        let levels: Vec<(usize, usize)> = (margins.iter().enumerate())
            .flat_map(|(index, margin)| (0..margin.totals.len()).map(move |level| (index, level)))
            .chain((0..numbers.len()).map(|number| (margins.len() + number, 0)))
            .collect();
        let shares = level_shares(calibration, patterns, weights);

        let roots = linked_levels(&shares, levels.len());
        let mut order: Vec<usize> = (0..levels.len()).collect();
        // The last level of each further margin follows from the others, and so inherits their
        // rounding errors. Only a large one can bear them.
        let number_of = |&(margin, _): &(usize, usize)| margin.checked_sub(margins.len());
        let total = |level: &(usize, usize)| match number_of(level) {
            Some(number) => numbers[number].total,
            None => margins[level.0].totals[level.1],
        };
        order.sort_by_key(|&at| (roots[at], number_of(&levels[at]), key(total(&levels[at]))));
        let mut column_of = vec![0; levels.len()];
        order.iter().enumerate().for_each(|(column, &level)| column_of[level] = column);
        let mut blocks: Vec<Block> = Vec::new();
        for linked in order.chunk_by(|&a, &b| roots[a] == roots[b]) {
            check_limit("levels in crossed margins", linked.len(), MAX_BLOCK)?;
            let first = column_of[linked[0]];
            blocks.push(Block { columns: first..first + linked.len(), cells: Vec::new() });
        }

        let mut pattern_of = vec![0; cells.count()];
        for (&cell, &pattern) in cells.codes().iter().zip(patterns.codes()) {
            pattern_of[cell as usize] = pattern as usize;
        }
        let levels: Vec<(usize, usize)> = order.iter().map(|&level| levels[level]).collect();
        let totals = levels.iter().map(total).collect();
        let sizes = levels.iter().map(|level| Some(sizes[number_of(level)?])).collect();
        let number_names = numbers.iter().map(|number| number.name.clone()).collect();
        let link = Link::new(calibration.distance, calibration.bounds);
        let mut system = Self {
            x: SparseRows::new(),
            blocks,
            levels,
            totals,
            sizes,
            margins,
            number_names,
            link,
        };
        let occupied = cells.sizes();
        for (cell, &pattern) in pattern_of.iter().enumerate() {
            let row = shares.row(pattern).filter(|_| occupied[cell] > 0);
            system.x.push(row.map(|(level, share)| (column_of[level], share)));
            let column = system.x.row(cell).next();
            if let Some((column, _)) = column {
                let block = system.block_of(column).0;
                system.blocks[block].cells.push(cell as u32);
            }
        }
        system.check_totals()?;
        Ok(system)
    }

    pub fn columns(&self) -> usize {
        self.levels.len()
    }

    /// About the work of a solution from a near one, in additions.
    pub fn steps(&self) -> usize {
        let of_block = |block: &Block| 50 * block.cells.len() + 4 * block.columns.len().pow(2);
        self.blocks.iter().map(of_block).sum()
    }

    /// The block that holds a column, and all of its columns.
    pub fn block_of(&self, column: usize) -> (usize, Range<usize>) {
        let block = self.blocks.partition_point(|block| block.columns.end <= column);
        (block, self.blocks[block].columns.clone())
    }

    /// The names of a column's margin and level, and its total.
    fn describe(&self, column: usize) -> (String, String, f64) {
        let (margin, level) = self.levels[column];
        let margin = &self.margins[margin];
        (margin.name.clone(), margin.levels.label(level), margin.totals[level])
    }

    /// Checks every total, and scales margins that agree to the sum of the first.
    fn check_totals(&mut self) -> Result<(), Error> {
        let is_count = |column: &usize| self.sizes[*column].is_none();
        for column in (0..self.columns()).filter(is_count) {
            let sampled = !self.blocks[self.block_of(column).0].cells.is_empty();
            let total = self.totals[column];
            if !(total.is_finite() && (total > 0.0 || total == 0.0 && !sampled)) {
                let (margin, level, total) = self.describe(column);
                return Err(Error::MarginTotal { margin, level, total });
            }
            if total > 0.0 && !sampled {
                let (margin, level, total) = self.describe(column);
                return Err(Error::EmptyCell { margin, level, total });
            }
        }
        for block in self.blocks.iter().filter(|block| !block.cells.is_empty()) {
            let mut sums = vec![0.0; self.margins.len()];
            let counts = block.columns.clone().filter(is_count);
            counts.clone().for_each(|j| sums[self.levels[j].0] += self.totals[j]);
            if counts.clone().next().is_none() {
                continue;
            }
            if let Some(other) = sums.iter().position(|sum| (sum / sums[0] - 1.0).abs() > AGREEMENT)
            {
                let margins = [0, other].map(|margin| self.margins[margin].name.clone());
                return Err(Error::MarginsDisagree { margins, sums: [sums[0], sums[other]] });
            }
            counts.for_each(|j| self.totals[j] *= sums[0] / sums[self.levels[j].0]);
        }
        Ok(())
    }

    fn problem<'a>(
        &'a self,
        block: &'a Block,
        weights: &'a [f64],
        progress: &'a Progress,
    ) -> Problem<'a> {
        let (first_column, totals) = (block.columns.start, &self.totals[block.columns.clone()]);
        Problem {
            x: &self.x,
            cells: &block.cells,
            weights,
            first_column,
            totals,
            sizes: &self.sizes[block.columns.clone()],
            link: self.link,
            progress,
        }
    }

    /// X′WX of each block, factored.
    pub fn normal_equations(
        &self,
        weights: &[f64],
        progress: &Progress,
    ) -> Result<Vec<Cholesky>, Cancelled> {
        let factor =
            |block: usize| self.problem(&self.blocks[block], weights, progress).factor(|_| 1.0);
        Job::new(progress, self.x.len()).try_map(self.blocks.len(), factor)
    }

    /// The `solution` for these `weights`, as a start for near ones.
    pub fn start_from(
        &self,
        solution: Solution,
        weights: &[f64],
        progress: &Progress,
    ) -> Result<Start, Cancelled> {
        let curvature = |block: usize| {
            let block = &self.blocks[block];
            let factor = |at: usize| solution.factors[block.cells[at] as usize];
            self.problem(block, weights, progress).curvature(factor)
        };
        let curvatures = Job::new(progress, self.x.len()).try_map(self.blocks.len(), curvature)?;
        Ok(Start { multipliers: solution.multipliers, curvatures })
    }

    /// Calibrates cells that have these `weights`. A `start` gives the multipliers to begin with, and
    /// the curvature of each block near them.
    pub fn solve(
        &self,
        weights: &[f64],
        start: Option<(&[f64], &[Cholesky])>,
        progress: &Progress,
    ) -> Result<Solution, Error> {
        let solve = |at: usize| {
            let block = &self.blocks[at];
            let start =
                start.map(|(all, curvatures)| (&all[block.columns.clone()], &curvatures[at]));
            self.problem(block, weights, progress).solve(start)
        };
        let factors = vec![1.0; weights.len()];
        let mut solution = Solution { factors, multipliers: Vec::new(), iterations: 0 };
        let solved = Job::new(progress, weights.len()).try_map(self.blocks.len(), solve)?;
        for (block, solved) in self.blocks.iter().zip(solved) {
            let (point, iterations) = solved.map_err(|miss| {
                let column = block.columns.start + miss.column;
                if let Some(number) = self.levels[column].0.checked_sub(self.margins.len()) {
                    let (name, total) = (self.number_names[number].clone(), self.totals[column]);
                    return Error::TotalMissed { name, reached: miss.reached, total };
                }
                let (margin, level, total) = self.describe(column);
                match miss.reached {
                    0.0 => Error::EmptyCell { margin, level, total },
                    reached => Error::NoConvergence { margin, level, reached, total },
                }
            })?;
            for (&cell, factor) in block.cells.iter().zip(point.factors) {
                solution.factors[cell as usize] = factor;
            }
            solution.multipliers.extend(point.multipliers);
            solution.iterations = solution.iterations.max(iterations);
        }
        Ok(solution)
    }
}

/// Checks a number where it has weight, and gives the larger of Σ w|x| and the size of its total.
fn size_of_number(number: &KnownTotal, weights: &[f64]) -> Result<f64, Error> {
    let mut size = 0.0;
    for (row, (&value, &weight)) in number.values.iter().zip(weights).enumerate() {
        if weight > 0.0 && !value.is_finite() {
            return Err(Error::CalibrationValue { name: number.name.clone(), row, value });
        } else if weight > 0.0 {
            size += weight * value.abs();
        }
    }
    Ok(number.total.abs().max(size).max(f64::MIN_POSITIVE))
}

/// The share of each pattern's weight that lies in each level, with margins laid end to end, and
/// then its mean of each number.
fn level_shares(calibration: &Calibration, patterns: &Groups, weights: &[f64]) -> SparseRows {
    let Calibration { margins, numbers, households, .. } = calibration;
    let levels: usize = margins.iter().map(|margin| margin.totals.len()).sum();
    let mut sums = Accumulator::new(levels + numbers.len());
    let mut shares = SparseRows::new();
    for rows in patterns.members().iter() {
        // Only a household has rows that differ.
        let wanted = if households.is_some() { rows.len() } else { 1 };
        let rows =
            rows.iter().map(|&row| row as usize).filter(|&row| weights[row] > 0.0).take(wanted);
        let mut first = 0;
        for Margin { levels, totals, .. } in margins {
            let level = |row: usize| first + levels.codes()[row] as usize;
            rows.clone().for_each(|row| sums.add(level(row), weights[row]));
            first += totals.len();
        }
        for (KnownTotal { values, .. }, column) in numbers.iter().zip(levels..) {
            rows.clone().for_each(|row| sums.add(column, weights[row] * values[row]));
        }
        let weight: f64 = rows.map(|row| weights[row]).sum();
        shares.push(sums.drain().map(|(level, sum)| (level, sum / weight)));
    }
    shares
}

/// For each level, the lowest level that it is linked with through shared patterns.
fn linked_levels(shares: &SparseRows, levels: usize) -> Vec<usize> {
    fn root(parents: &mut [usize], mut level: usize) -> usize {
        while parents[level] != level {
            parents[level] = parents[parents[level]];
            level = parents[level];
        }
        level
    }
    let mut parents: Vec<usize> = (0..levels).collect();
    for pattern in 0..shares.len() {
        for ((a, _), (b, _)) in shares.row(pattern).zip(shares.row(pattern).skip(1)) {
            let (a, b) = (root(&mut parents, a), root(&mut parents, b));
            parents[a.max(b)] = a.min(b);
        }
    }
    (0..levels).map(|level| root(&mut parents, level)).collect()
}
