//! Adds a model to the EM driver, and studies its estimator: lifetimes that are exponential, some
//! of which were still running when the trial ended.

use em_sim::{Em, Estimate, Interval, Model, Outcome, Status, Study};
use rand::RngExt;
use rand_distr::Exp1;

struct Censored {
    units: f64,
    failures: f64,
    time_observed: f64,
}

/// The one parameter is the mean lifetime.
impl Model for Censored {
    type Expected = f64;

    /// The expected total lifetime: a unit that is still running has a whole mean left.
    fn e_step(&self, mean: &[f64]) -> f64 {
        self.time_observed + (self.units - self.failures) * mean[0]
    }

    fn m_step(&self, total: &f64) -> Vec<f64> {
        vec![total / self.units]
    }

    fn log_likelihood(&self, mean: &[f64]) -> f64 {
        -self.failures * mean[0].ln() - self.time_observed / mean[0]
    }
}

fn estimate(data: &Censored) -> Option<Outcome> {
    if data.failures == 0.0 {
        return Some(Outcome::Boundary);
    }
    let fit = Em::new().fit(data, &[1.0]).ok().filter(|fit| fit.status() == Status::Converged)?;
    let (mean, std_error) = (fit.parameters()[0], data.std_errors(fit.parameters())?[0]);
    Some(Estimate::new(mean).with_interval(Interval::around(mean, 1.96 * std_error)).into())
}

fn main() {
    let (mean, trial_length, sizes) = (10.0, 3.0, [10, 40, 160]);
    let summaries = Study::new(10_000).seed(1).run(&sizes, |&n, rng, record| {
        let mut data = Censored { units: f64::from(n), failures: 0.0, time_observed: 0.0 };
        for _ in 0..n {
            let lifetime = mean * rng.sample::<f64, _>(Exp1);
            data.failures += f64::from(lifetime <= trial_length);
            data.time_observed += lifetime.min(trial_length);
        }
        record.add("EM", mean, estimate(&data));
        record.add("ignoring censoring", mean, data.time_observed / data.units);
    });
    for (n, summary) in sizes.iter().zip(summaries) {
        println!("n = {n}\n{summary}");
    }
}
