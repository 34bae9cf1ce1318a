use em_sim::{Acceleration, Em, Error, Model, Status};

use crate::{assert_close, assert_never_falls};

/// Rao's genetic linkage counts (125, 18, 20, 34), the first example of Dempster, Laird and Rubin.
struct Linkage;

impl Model for Linkage {
    type Expected = f64;

    fn e_step(&self, p: &[f64]) -> f64 {
        125.0 * p[0] / (2.0 + p[0])
    }

    fn m_step(&self, hidden: &f64) -> Vec<f64> {
        vec![(hidden + 34.0) / (hidden + 72.0)]
    }

    fn log_likelihood(&self, p: &[f64]) -> f64 {
        125.0 * (2.0 + p[0]).ln() + 38.0 * (1.0 - p[0]).ln() + 34.0 * p[0].ln()
    }
}

/// Moves a share 1 − rate of the way to 2 at each step.
struct Creeping {
    rate: f64,
    edge: f64,
}

impl Model for Creeping {
    type Expected = f64;

    fn e_step(&self, p: &[f64]) -> f64 {
        p[0]
    }

    fn m_step(&self, p: &f64) -> Vec<f64> {
        vec![p + (1.0 - self.rate) * (2.0 - p)]
    }

    fn log_likelihood(&self, p: &[f64]) -> f64 {
        -(p[0] - 2.0).powi(2)
    }

    fn is_inside(&self, p: &[f64]) -> bool {
        p[0] < self.edge
    }
}

#[test]
fn a_textbook_model_gets_its_estimate_and_standard_error() {
    // The score is zero where 197p² − 15p − 68 is.
    let p = (15.0 + 53_809_f64.sqrt()) / 394.0;
    let information = 125.0 / (2.0 + p).powi(2) + 38.0 / (1.0 - p).powi(2) + 34.0 / (p * p);
    for acceleration in [Acceleration::Plain, Acceleration::Squarem] {
        let fit = Em::new().acceleration(acceleration).fit(&Linkage, &[0.5]).unwrap();
        assert_eq!(fit.status(), Status::Converged);
        assert_close(fit.parameters()[0], p, 1e-8);
        assert_never_falls(fit.trace());
    }
    assert_close(Linkage.std_errors(&[p]).unwrap()[0], information.powf(-0.5), 1e-6);
}

#[test]
fn a_small_step_is_not_taken_for_convergence() {
    let model = Creeping { rate: 0.999, edge: 9.0 };
    let plain = Em::new().acceleration(Acceleration::Plain).tolerance(1e-3);
    let fit = plain.fit(&model, &[1.0]).unwrap();
    assert_eq!(fit.status(), Status::Converged);
    assert_close(fit.parameters()[0], 2.0, 1.01e-3);
    assert!(fit.iterations() > 6_000);

    let fit = plain.max_iterations(50).fit(&model, &[1.0]).unwrap();
    assert_eq!((fit.status(), fit.iterations()), (Status::OutOfIterations, 50));
}

#[test]
fn squarem_crosses_what_plain_em_would_take_millions_of_steps_for() {
    for rate in [0.9, 0.999, 0.999_999] {
        let fit = Em::new().fit(&Creeping { rate, edge: 9.0 }, &[1.0]).unwrap();
        assert_close(fit.parameters()[0], 2.0, 2e-8);
        assert!(fit.iterations() < 100, "{} steps at rate {rate}", fit.iterations());
    }
}

#[test]
fn leaving_the_parameter_space_is_a_boundary() {
    let model = Creeping { rate: 0.9, edge: 1.5 };
    assert_eq!(Em::new().fit(&model, &[1.0]).unwrap().status(), Status::Boundary);
    assert_eq!(Em::new().fit(&model, &[1.6]), Err(Error::Start));
    assert_eq!(Em::new().fit(&Linkage, &[f64::NAN]), Err(Error::Start));
    assert!(Em::new().tolerance(f64::NAN).fit(&Linkage, &[0.5]).is_err());
}
