//! Local polynomial regression.

use stat_math::linalg::{Cholesky, Matrix};
use stat_math::order::{from_key, key};
use stat_math::parallel;
use stat_math::vector::{dot, sum};
use stat_types::{Groups, Progress, first_invalid, gather};

use crate::error::{check_setting, check_values};
use crate::{Design, Error, Estimator, Fit, Note, Query};

/// Turns distances from a point into the weights that a kernel gives them, in place.
pub type KernelWeights<'a> = &'a (dyn Fn(&mut [f64]) + Sync);

impl Design {
    /// The mean of `y` near each of the `points` of `x`: the intercept of a polynomial of `degree`
    /// 0, 1 or 2, under the design's weights times the `kernel`'s. Its variance is that of R's
    /// `svyglm` under those weights, and like it takes the bandwidth as given.
    pub fn curve<'a>(
        &'a self,
        x: &'a [f64],
        y: &'a [f64],
        points: &'a [f64],
        degree: usize,
        kernel: KernelWeights<'a>,
    ) -> Query<'a> {
        self.custom(Curve { x, y, points, degree, kernel })
    }
}

struct Curve<'a> {
    x: &'a [f64],
    y: &'a [f64],
    points: &'a [f64],
    degree: usize,
    kernel: KernelWeights<'a>,
}

impl Estimator for Curve<'_> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        check_setting("the degree", self.degree as f64, self.degree <= 2, "0, 1 or 2")?;
        if let Some((_, point)) = first_invalid(self.points, f64::is_finite) {
            check_setting("a point", point, false, "finite")?;
        }
        check_values(self.x, rows).and(check_values(self.y, rows))
    }

    fn terms(&self) -> Vec<String> {
        self.points.iter().map(f64::to_string).collect()
    }

    fn uses(&self, row: usize) -> bool {
        !self.x[row].is_nan() && !self.y[row].is_nan()
    }

    fn fit(&self, rows: &[u32], weights: Vec<f64>) -> Result<Box<dyn Fit + '_>, Note> {
        self.fit_with_progress(rows, weights, Progress::NONE)
    }

    fn fit_with_progress(
        &self,
        rows: &[u32],
        weights: Vec<f64>,
        progress: &Progress,
    ) -> Result<Box<dyn Fit + '_>, Note> {
        let (nodes, keys) = Groups::from_keys(rows.iter().map(|&row| key(self.x[row as usize])));
        let mut y = gather(self.y, rows);
        let centre = dot(&weights, &y) / sum(&weights);
        y.iter_mut().for_each(|y| *y -= centre);
        let mut fit = CurveFit {
            curve: self,
            progress: progress.clone(),
            x: keys.into_iter().map(from_key).collect(),
            nodes,
            y,
            centre,
            locals: Vec::new(),
            values: Vec::new(),
        };
        fit.locals = fit.locals_under(&weights);
        fit.values = fit.values_of(&fit.locals);
        Ok(Box::new(fit))
    }
}

/// Rows of one x form a node, so that an age or a year costs the kernel a few dozen values.
struct CurveFit<'a> {
    curve: &'a Curve<'a>,
    progress: Progress,
    x: Vec<f64>,
    nodes: Groups,
    /// Less `centre`.
    y: Vec<f64>,
    centre: f64,
    locals: Vec<Option<Local>>,
    values: Vec<f64>,
}

/// The fit at one point. Both are polynomials in the distance from it.
struct Local {
    coefficients: Vec<f64>,
    /// The first row of (XᵀWX)⁻¹.
    sensitivity: Vec<f64>,
    /// Kish's effective number of rows.
    rows: f64,
}

fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

impl CurveFit<'_> {
    /// Each node's distance from a point, and its kernel weight.
    fn around(&self, term: usize) -> impl Iterator<Item = (f64, f64)> {
        let distances = self.x.iter().map(move |x| x - self.curve.points[term]);
        let mut heights: Vec<f64> = distances.clone().collect();
        (self.curve.kernel)(&mut heights);
        distances.zip(heights)
    }

    fn locals_under(&self, weights: &[f64]) -> Vec<Option<Local>> {
        let mut sums = vec![[0.0; 3]; self.x.len()];
        for ((&node, weight), y) in self.nodes.codes().iter().zip(weights).zip(&self.y) {
            sums[node as usize][0] += weight;
            sums[node as usize][1] += weight * y;
            sums[node as usize][2] += weight * weight;
        }
        let (count, size) = (self.curve.points.len(), self.curve.degree + 1);
        parallel::map(count, count * sums.len(), |term| {
            self.progress.check().ok()?;
            let (mut moments, mut products, mut squares) = ([0.0; 5], [0.0; 3], 0.0);
            for ((d, height), [weight, total, square]) in self.around(term).zip(&sums) {
                squares += square * height * height;
                let powers = [1.0, d, d * d, d * d * d, d * d * d * d].map(|power| power * height);
                moments.iter_mut().zip(powers).for_each(|(sum, power)| *sum += weight * power);
                products.iter_mut().zip(powers).for_each(|(sum, power)| *sum += total * power);
            }
            let factor = Cholesky::new(&Matrix::from_fn(size, size, |i, j| moments[i + j]));
            (factor.rank() == size).then(|| Local {
                coefficients: factor.solve(&products[..size]),
                sensitivity: factor.solve(&[1.0, 0.0, 0.0][..size]),
                rows: moments[0] / squares * moments[0],
            })
        })
    }

    fn values_of(&self, locals: &[Option<Local>]) -> Vec<f64> {
        let value = |local: &Local| self.centre + local.coefficients[0];
        locals.iter().map(|local| local.as_ref().map_or(f64::NAN, value)).collect()
    }
}

impl Fit for CurveFit<'_> {
    fn values(&self) -> &[f64] {
        &self.values
    }

    fn influence(&self, term: usize, out: &mut [f64]) {
        let Some(Local { coefficients, sensitivity, .. }) = &self.locals[term] else { return };
        let of_node =
            |(d, height)| [height * polynomial(sensitivity, d), polynomial(coefficients, d)];
        let by_node: Vec<[f64; 2]> = self.around(term).map(of_node).collect();
        for ((out, &node), y) in out.iter_mut().zip(self.nodes.codes()).zip(&self.y) {
            let [pull, fitted] = by_node[node as usize];
            *out = pull * (y - fitted);
        }
    }

    fn refit(&self, weights: &[f64]) -> Option<Vec<f64>> {
        Some(self.values_of(&self.locals_under(weights)))
    }

    fn information(&self, term: usize, out: &mut [f64]) -> Option<f64> {
        let sensitivity = &self.locals[term].as_ref()?.sensitivity;
        let of_node = |(d, height): (f64, f64)| (height * polynomial(sensitivity, d)).powi(2);
        let by_node: Vec<f64> = self.around(term).map(of_node).collect();
        out.iter_mut().zip(self.nodes.codes()).for_each(|(out, &at)| *out = by_node[at as usize]);
        Some(0.0)
    }

    /// A polynomial passes through its only rows, whatever their noise.
    fn objection(&self, term: usize, _: f64) -> Option<Note> {
        let reason = match &self.locals[term] {
            None => "too little data in reach",
            Some(local) if local.rows < self.curve.degree as f64 + 2.0 => {
                "too little data to measure the noise"
            }
            Some(_) => return None,
        };
        Some(Note::Other(reason.into()))
    }
}
