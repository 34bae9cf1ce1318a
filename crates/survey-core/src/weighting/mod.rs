//! From design weights to final weights: first for non-response, then to known totals.

mod calibration;
mod classes;
mod newton;
mod system;

use std::sync::OnceLock;

use stat_math::linalg::Cholesky;
use stat_types::{Cancelled, Groups, Progress, check_length, first_invalid};

pub use calibration::{Calibration, Distance};
pub use classes::response_classes;
use system::{Start, System};

use crate::Error;
use crate::sparse::{Accumulator, Sparse};

/// The most multipliers of replicates that a design keeps: 128 MB.
const MAX_KEPT: usize = 1 << 24;

/// The adjustments of a design. They work on *cells*, sets of rows that always get one factor, so
/// that repeating them for a replicate takes no pass over the rows.
#[derive(Debug)]
pub(crate) struct Weighting {
    cells: Groups,
    response: Option<Response>,
    system: Option<System>,
    start: Start,
    /// The solution for each replicate, kept from the first query for the later ones.
    of_replicates: Vec<OnceLock<Vec<f64>>>,
}

/// A [`Weighting`] applied to the main weights.
pub(crate) struct Adjusted {
    pub weighting: Weighting,
    /// The design weights.
    pub base: Vec<f64>,
    /// The weights as they enter calibration.
    pub entering: Vec<f64>,
    pub weights: Vec<f64>,
    pub iterations: Option<usize>,
}

#[derive(Debug)]
struct Response {
    classes: Groups,
    /// The class of each cell, and whether its rows responded.
    of_cell: Vec<(usize, bool)>,
}

impl Response {
    /// The factor of each cell, from the weight of each.
    fn factors(&self, weights: &[f64]) -> Result<Vec<f64>, Error> {
        let mut sums = vec![[0.0; 2]; self.classes.count()];
        for (&(class, responded), weight) in self.of_cell.iter().zip(weights) {
            sums[class][usize::from(responded)] += weight;
        }
        if let Some(class) = sums.iter().position(|&[lost, kept]| lost > 0.0 && kept <= 0.0) {
            return Err(Error::NoRespondent { class: self.classes.label(class) });
        }
        let factor = |&(class, responded): &(usize, bool)| match sums[class] {
            [lost, kept] if responded && kept > 0.0 => 1.0 + lost / kept,
            _ => 0.0,
        };
        Ok(self.of_cell.iter().map(factor).collect())
    }
}

impl Weighting {
    /// Adjusts the design weights; `None` if there is nothing to do.
    pub fn fit(
        base: &[f64],
        response: Option<(&Groups, &[bool])>,
        calibration: Option<&Calibration>,
        has_replicates: bool,
        progress: &Progress,
    ) -> Result<Option<Adjusted>, Error> {
        let calibration = calibration.filter(|calibration| !calibration.is_empty());
        if response.is_none() && calibration.is_none() {
            return Ok(None);
        }
        let mut base = base.to_vec();
        let patterns = match calibration {
            Some(calibration) => system::patterns(calibration, base.len())?,
            None => Groups::single(base.len()),
        };
        if let Some(households) = calibration.and_then(|c| c.households.as_ref()) {
            average_within(households, &mut base);
        }
        let (cells, response) = match response {
            Some((classes, responded)) => {
                let (cells, response) = split_by_response(&patterns, classes, responded)?;
                (cells, Some(response))
            }
            None => (patterns.clone(), None),
        };
        let mut weighting = Self {
            cells,
            response,
            system: None,
            start: Start::default(),
            of_replicates: Vec::new(),
        };
        let factors = weighting.response_factors(&weighting.cell_sums(&base))?;
        let entering = weighting.multiplied(&base, &factors);
        let Some(calibration) = calibration else {
            let weights = entering.clone();
            return Ok(Some(Adjusted { weighting, base, entering, weights, iterations: None }));
        };

        let system = System::new(calibration, &patterns, &weighting.cells, &entering)?;
        let by_cell = weighting.cell_sums(&entering);
        let solution = system.solve(&by_cell, None, progress)?;
        let weights = weighting.multiplied(&entering, &solution.factors);
        if let Some((row, value)) = first_invalid(&weights, |weight| weight >= 0.0) {
            return Err(Error::NegativeCalibration { row, value });
        }
        let iterations = Some(solution.iterations);
        if has_replicates {
            weighting.start = system.start_from(solution, &by_cell, progress)?;
        }
        weighting.system = Some(system);
        Ok(Some(Adjusted { weighting, base, entering, weights, iterations }))
    }

    pub fn cells(&self) -> &Groups {
        &self.cells
    }

    pub fn classes(&self) -> Option<&Groups> {
        self.response.as_ref().map(|response| &response.classes)
    }

    /// About the work of adjusting a replicate, in additions.
    pub fn steps(&self) -> usize {
        self.cells.count() + self.system.as_ref().map_or(0, System::steps)
    }

    /// Makes room to keep the solutions of so many replicates, unless they would be too large.
    pub fn expect_replicates(&mut self, count: usize) {
        self.of_replicates =
            vec![OnceLock::new(); count.min(MAX_KEPT / self.start.multipliers.len().max(1))];
    }

    /// The factor of each cell, from the sum of a replicate's weights in each.
    pub fn replicate_factors(
        &self,
        replicate: usize,
        weights: &[f64],
        progress: &Progress,
    ) -> Result<Vec<f64>, Error> {
        let in_replicate = |cause| match cause {
            Error::Cancelled(_) => cause,
            _ => Error::Replicate { replicate, cause: Box::new(cause) },
        };
        let mut factors = self.response_factors(weights).map_err(in_replicate)?;
        let Some(system) = &self.system else { return Ok(factors) };

        let entering: Vec<f64> = weights.iter().zip(&factors).map(|(w, f)| w * f).collect();
        let kept = self.of_replicates.get(replicate);
        // From its own solution Newton's method takes no step, so every query gets the same bits.
        let start = kept.and_then(OnceLock::get).unwrap_or(&self.start.multipliers);
        let start = (&start[..], &self.start.curvatures[..]);
        let solution = system.solve(&entering, Some(start), progress).map_err(in_replicate)?;
        factors.iter_mut().zip(solution.factors).for_each(|(factor, g)| *factor *= g);
        if let Some(kept) = kept {
            kept.get_or_init(|| solution.multipliers);
        }
        Ok(factors)
    }

    /// A replicate's weights, adjusted.
    pub fn adjust_replicate(
        &self,
        replicate: usize,
        weights: &[f64],
        progress: &Progress,
    ) -> Result<Vec<f64>, Error> {
        let factors = self.replicate_factors(replicate, &self.cell_sums(weights), progress)?;
        Ok(self.multiplied(weights, &factors))
    }

    fn response_factors(&self, weights: &[f64]) -> Result<Vec<f64>, Error> {
        match &self.response {
            Some(response) => response.factors(weights),
            None => Ok(vec![1.0; weights.len()]),
        }
    }

    fn cell_sums(&self, weights: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.cells.count()];
        self.cells.codes().iter().zip(weights).for_each(|(&cell, w)| sums[cell as usize] += w);
        sums
    }

    fn multiplied(&self, weights: &[f64], factors: &[f64]) -> Vec<f64> {
        self.cells.codes().iter().zip(weights).map(|(&c, w)| w * factors[c as usize]).collect()
    }
}

/// Replaces the positive weights of each household by their mean.
fn average_within(households: &Groups, weights: &mut [f64]) {
    let mut means = vec![(0.0, 0.0); households.count()];
    let codes = households.codes().iter().map(|&code| code as usize);
    for (code, &weight) in codes.clone().zip(&*weights).filter(|(_, weight)| **weight > 0.0) {
        // A running mean leaves equal weights exactly as they are.
        let (mean, count) = &mut means[code];
        *count += 1.0;
        *mean += (weight - *mean) / *count;
    }
    for (code, weight) in codes.zip(weights).filter(|(_, weight)| **weight > 0.0) {
        *weight = means[code].0;
    }
}

fn split_by_response(
    patterns: &Groups,
    classes: &Groups,
    responded: &[bool],
) -> Result<(Groups, Response), Error> {
    check_length("non-response classes", patterns.len(), classes.len())?;
    check_length("response indicators", patterns.len(), responded.len())?;
    let codes = classes.codes().iter().zip(responded);
    let codes = codes.map(|(class, &responded)| 2 * class + u32::from(responded)).collect();
    let (cells, pairs) = patterns.cross(&Groups::from_codes(codes, 2 * classes.count())?)?;
    let of_cell = pairs.iter().map(|&(_, code)| (code as usize / 2, code % 2 == 1)).collect();
    Ok((cells, Response { classes: classes.clone(), of_cell }))
}

impl Adjusted {
    /// The regression on the margins, if there are any.
    pub fn regression(&self, progress: &Progress) -> Result<Option<Regression>, Cancelled> {
        let Some(system) = self.weighting.system.clone() else { return Ok(None) };
        let factors =
            system.normal_equations(&self.weighting.cell_sums(&self.entering), progress)?;
        let cells = self.weighting.cells.clone();
        let weights = self.entering.clone();
        Ok(Some(Regression { system, factors, cells, weights }))
    }
}

/// Least squares on the margins, under the weights that entered calibration.
#[derive(Debug)]
pub(crate) struct Regression {
    system: System,
    /// The normal equations of each block.
    factors: Vec<Cholesky>,
    cells: Groups,
    weights: Vec<f64>,
}

impl Regression {
    pub fn columns(&self) -> usize {
        self.system.columns()
    }

    /// The row's entries in the columns of the margins.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.system.x.row(self.cells.codes()[row] as usize)
    }

    /// The coefficients of a variable that has `values` on `rows` and is zero elsewhere.
    pub fn slopes(&self, rows: &[u32], values: &[f64], sums: &mut Accumulator) -> Sparse {
        for (&row, value) in rows.iter().zip(values) {
            let weighted = self.weights[row as usize] * value;
            self.row(row as usize).for_each(|(column, x)| sums.add(column, weighted * x));
        }
        let products = sums.take();
        let mut products = products.iter().peekable();
        let mut slopes = Sparse::default();
        while let Some(&(column, _)) = products.peek() {
            let (block, columns) = self.system.block_of(column);
            let mut dense = vec![0.0; columns.len()];
            while let Some((column, product)) = products.next_if(|entry| entry.0 < columns.end) {
                dense[column - columns.start] = product;
            }
            let solved = self.factors[block].solve(&dense);
            columns.zip(solved).for_each(|(column, slope)| slopes.push(column, slope));
        }
        slopes
    }
}
