use anyhow::Result;
use rand::RngExt;
use rand_distr::Normal;
use resample::{Bootstrap, Method, Statistic};
use stat_math::random::stream;
use stat_math::vector::variance;

use super::Checks;

/// Enough resamples to stand for the ideal bootstrap: a standard error is then within about 0.1%.
const MANY: usize = 999_999;

pub fn check(checks: &mut Checks) -> Result<()> {
    law(checks)?;
    chicks(checks)?;
    body_fat(checks)?;
    normal_sample(checks)
}

fn law(checks: &mut Checks) -> Result<()> {
    let (lsat, gpa) = (Checks::numbers("law.csv", "LSAT")?, Checks::numbers("law.csv", "GPA")?);
    let run = |resamples, seed: u64| {
        Bootstrap::new(resamples).seed(seed).run_paired(&lsat, &gpa, Statistic::Correlation)
    };
    let ideal = run(MANY, 1)?;
    checks.near("law: correlation", 0.776, ideal.value(), 0.0005);
    checks.near("law: ideal SE of the correlation", 0.1335, ideal.std_error(), 0.0005);
    // The published figure is one run of 1,000 resamples, so it is judged by the spread of such runs.
    let runs: Vec<f64> =
        (0..200).map(|seed| Ok(run(1_000, seed)?.std_error())).collect::<Result<_>>()?;
    let noise = variance(&runs).sqrt();
    checks.near(
        "law: SE from 1,000 resamples, within 3 Monte Carlo errors",
        0.127,
        ideal.std_error(),
        3.0 * noise,
    );
    Ok(())
}

fn chicks(checks: &mut Checks) -> Result<()> {
    let gain = Checks::numbers("chicks.csv", "gain")?;
    let bootstrap = Bootstrap::new(MANY).seed(1).methods([Method::T]);
    let (mean, median) =
        (bootstrap.run(&gain, Statistic::Mean)?, bootstrap.run(&gain, Statistic::Median)?);
    checks.near("chicks: mean", 18.804, mean.value(), 1e-9);
    checks.near("chicks: ideal SE of the mean", 3.551124, mean.std_error(), 0.01);
    // The tutorial only plots these; the limits are R's `boot.ci`, from 400,000 resamples.
    for (method, lower, upper) in
        [(Method::Percentile, 12.064, 25.932), (Method::T, 11.938, 27.149)]
    {
        let interval = mean.interval(method, 0.95)?;
        checks.near(
            &format!("chicks: mean, lower {method} limit (R)"),
            lower,
            interval.lower(),
            0.08,
        );
        checks.near(
            &format!("chicks: mean, upper {method} limit (R)"),
            upper,
            interval.upper(),
            0.08,
        );
    }
    checks.near("chicks: median", 17.6, median.value(), 1e-9);
    checks.near("chicks: ideal SE of the median", 4.737092, median.std_error(), 0.015);
    let interval = median.interval(Method::Percentile, 0.95)?;
    checks.near("chicks: median, lower percentile limit", 7.1, interval.lower(), 1e-9);
    checks.near("chicks: median, upper percentile limit", 24.7, interval.upper(), 1e-9);
    Ok(())
}

fn body_fat(checks: &mut Checks) -> Result<()> {
    let (bod, hw) = (Checks::numbers("bodyfat.csv", "BOD")?, Checks::numbers("bodyfat.csv", "HW")?);
    let bootstrap = Bootstrap::new(MANY).seed(1).methods([Method::Basic]);
    let boot = bootstrap.run_paired(&bod, &hw, Statistic::Correlation)?;
    let interval = boot.interval(Method::Basic, 0.95)?;
    checks.near("bodyfat: correlation", 0.8678753, boot.value(), 5e-8);
    checks.within("bodyfat: the centred interval starts above 0.78", 0.78..=1.0, interval.lower());
    checks.near("bodyfat: lower centred limit", 0.80, interval.lower(), 0.005);
    checks.near("bodyfat: upper centred limit", 0.96, interval.upper(), 0.005);
    Ok(())
}

fn normal_sample(checks: &mut Checks) -> Result<()> {
    let sample: Vec<f64> =
        stream(1.into(), 0).sample_iter(Normal::new(3.0, 1.0)?).take(150).collect();
    let boot = Bootstrap::new(1_000).seed(1).run(&sample, Statistic::Mean)?;
    // The sample's own standard deviation and the resampling both add noise.
    let (truth, noise) = (150_f64.sqrt().recip(), (0.5 / 149.0 + 0.5 / 999.0_f64).sqrt());
    checks.near(
        "normal(3, 1), n = 150: SE of the mean",
        truth,
        boot.std_error(),
        3.0 * noise * truth,
    );
    Ok(())
}
