//! What the EM driver needs to know of a model.

use nalgebra::DMatrix;

/// A model with missing data, together with its observations. [`Em`](crate::Em) fits it.
///
/// The three required methods are those of a textbook. `examples/censored.rs` shows them.
pub trait Model {
    /// What the E step hands to the M step: the expected sufficient statistics.
    type Expected;

    /// The expectations of the missing data, given the observations and the parameters.
    fn e_step(&self, parameters: &[f64]) -> Self::Expected;

    /// The parameters that maximise the expected complete-data log-likelihood.
    fn m_step(&self, expected: &Self::Expected) -> Vec<f64>;

    /// The log-likelihood of the observations.
    fn log_likelihood(&self, parameters: &[f64]) -> f64;

    /// The log-likelihood at `parameters`, and the parameters one EM step later.
    /// Override it where one pass over the data gives both.
    fn step(&self, parameters: &[f64]) -> (f64, Vec<f64>) {
        (self.log_likelihood(parameters), self.m_step(&self.e_step(parameters)))
    }

    /// Whether finite `parameters` lie inside the parameter space. SQUAREM never jumps outside,
    /// and an EM step that leaves it ends the fit with [`Status::Boundary`](crate::Status).
    fn is_inside(&self, _parameters: &[f64]) -> bool {
        true
    }

    /// The unit in which a change of each parameter is judged: by default its own size, or 0.001
    /// if that is more.
    fn scales(&self, parameters: &[f64]) -> Vec<f64> {
        parameters.iter().map(|parameter| parameter.abs().max(1e-3)).collect()
    }

    /// The observed information, row after row: minus the Hessian of the log-likelihood.
    /// By default it comes from central differences, good to about six digits.
    fn information(&self, parameters: &[f64]) -> Vec<f64> {
        let steps: Vec<f64> = self.scales(parameters).iter().map(|scale| 1e-4 * scale).collect();
        let curvature = |i: usize, j: usize| {
            let at = |along_i: f64, along_j: f64| {
                let mut moved = parameters.to_vec();
                moved[i] += along_i * steps[i];
                moved[j] += along_j * steps[j];
                self.log_likelihood(&moved)
            };
            (at(1.0, -1.0) + at(-1.0, 1.0) - at(1.0, 1.0) - at(-1.0, -1.0))
                / (4.0 * steps[i] * steps[j])
        };
        let size = parameters.len();
        let mut information = vec![0.0; size * size];
        for (i, j) in crate::mixture::lower_triangle(size) {
            information[i * size + j] = curvature(i, j);
            information[j * size + i] = information[i * size + j];
        }
        information
    }

    /// Standard errors from the observed information at a maximum. `None` where the information
    /// is not positive definite, so that the data does not identify the parameters.
    fn std_errors(&self, parameters: &[f64]) -> Option<Vec<f64>> {
        let size = parameters.len();
        let information = DMatrix::from_vec(size, size, self.information(parameters));
        let covariance = information.cholesky()?.inverse();
        let usable = |variance: f64| (variance > 0.0 && variance.is_finite()).then_some(variance);
        (0..size).map(|i| usable(covariance[(i, i)]).map(f64::sqrt)).collect()
    }
}
