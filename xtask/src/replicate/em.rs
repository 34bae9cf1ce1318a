//! The simulation study of EM: both models, 12 scenarios each, 1,000 replicates.

use anyhow::{Context, Result};
use em_sim::{Cell, LatentModel, LatentStudy, Measure, Scenario};
use rand::RngExt;
use stat_math::solve;

use super::Checks;

pub fn check(checks: &mut Checks) -> Result<()> {
    let models = [
        (LatentModel::PoissonExponential, "EM, Poisson"),
        (LatentModel::BernoulliBeta, "EM, Bernoulli"),
    ];
    for (model, name) in models {
        let table = LatentStudy::new(model).seed(1).run()?;
        for cell in table.cells() {
            let Scenario { theta, n, .. } = cell.scenario;
            let truth = match model {
                LatentModel::PoissonExponential => Moments::of(theta, poisson_law(cell.scenario)),
                _ => Moments::of(theta, bernoulli_law(cell.scenario)?),
            };
            let (bias, mse) = measures(cell)?;
            let scenario = format!("{name}, θ = {theta}, n = {n}");
            // Four Monte Carlo errors, by the true law: a study's own are too small when it has
            // missed the rare, huge estimates.
            let margin = |variance: f64| 4.0 * (variance / cell.theta.estimates() as f64).sqrt();
            let (percent, [m1, m2, m4]) = (100.0 / theta, truth.0);
            checks.near(
                &format!("{scenario}: |bias| %"),
                percent * m1,
                bias,
                percent * margin(m2 - m1 * m1),
            );
            checks.near(&format!("{scenario}: MSE"), m2, mse, margin(m4 - m2 * m2));
        }
        let (mut bias_falls, mut mse_falls) = (0, 0);
        for cells in table.cells().chunks(3) {
            let [small, middle, large] =
                [measures(&cells[0])?, measures(&cells[1])?, measures(&cells[2])?];
            bias_falls += i32::from(small.0 > large.0);
            mse_falls += i32::from(small.1 > middle.1 && middle.1 > large.1);
        }
        checks.near(&format!("{name}: θs at which bias falls with n"), 4.0, bias_falls.into(), 0.0);
        checks.near(&format!("{name}: θs at which MSE falls with n"), 4.0, mse_falls.into(), 0.0);
    }
    Ok(())
}

fn measures(cell: &Cell) -> Result<(f64, f64)> {
    let value = |measure: Option<Measure>| measure.map(Measure::value).context("no estimates");
    Ok((value(cell.theta.rel_bias_pct())?, value(cell.theta.mse())?))
}

/// The means of the error, its square and its fourth power.
struct Moments([f64; 3]);

impl Moments {
    /// From the finite values of θ̂ with their weights.
    fn of(theta: f64, law: Vec<(f64, f64)>) -> Self {
        let sum = |power| {
            law.iter()
                .map(|(estimate, weight)| weight * (estimate - theta).powi(power))
                .sum::<f64>()
        };
        Self([1, 2, 4].map(|power| sum(power) / sum(0)))
    }
}

/// Exact: θ̂ = nm/T, and the total count T is negative binomial (n, θ/(θ + m)).
fn poisson_law(Scenario { theta, n, m }: Scenario) -> Vec<(f64, f64)> {
    let (n, m) = (n as f64, m as f64);
    let mut probability = (theta / (theta + m)).powf(n);
    let next = |total: f64| {
        probability *= (n + total - 1.0) / total * m / (theta + m);
        (n * m / total, probability)
    };
    (1..3_000).map(f64::from).map(next).collect()
}

/// No closed form exists, so this is a larger study by other means: each unit's sum by inversion
/// of its beta-binomial law, and θ̂ as the root of the score.
fn bernoulli_law(Scenario { theta, n, m }: Scenario) -> Result<Vec<(f64, f64)>> {
    // P(S ≤ j) is the product of k/(θ + k) over k from j + 1 to m.
    let at_most: Vec<f64> =
        (0..=m).map(|j| (j + 1..=m).map(|k| k as f64 / (theta + k as f64)).product()).collect();
    let mut rng = stat_math::random::fast_stream(2.into(), 0);
    let mut law = Vec::new();
    for _ in 0..10_000 {
        let mut units = vec![0.0_f64; m + 1];
        for _ in 0..n {
            let draw: f64 = rng.random();
            units[at_most.partition_point(|&below| below < draw)] += 1.0;
        }
        if units[0].max(units[m]) < n as f64 {
            let score = |t: f64| {
                let tail = |sum: usize| (sum..=m).map(|j| t / (t + j as f64)).sum::<f64>();
                units.iter().enumerate().map(|(sum, count)| count * (1.0 - tail(sum))).sum::<f64>()
            };
            law.push((solve::root(score, 1e-3, 1e3, 1e-6).context("the score has no root")?, 1.0));
        }
    }
    Ok(law)
}
