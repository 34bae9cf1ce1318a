//! Intervals of shares against R's `binom.test`, and coverage by simulation.

use smooth::{Bins, Degree, Estimate, Groups, Intervals, Kernel, Means, Pairs};
use stat_math::distribution::{normal_cdf, normal_quantile};

use crate::data::{assert_close, normal};

const SAMPLES: u64 = 1000;
/// Some 30 lognormal values cover 93% (docs/coverage), less two Monte Carlo errors.
const NEAR: std::ops::Range<f64> = 0.914..0.98;

/// The share of seeds whose estimate's interval holds the truth.
fn coverage(truth: f64, estimate: impl Fn(u64) -> Estimate) -> f64 {
    let covers = |&seed: &u64| estimate(seed).interval().unwrap().contains(truth);
    (0..SAMPLES).filter(covers).count() as f64 / SAMPLES as f64
}

fn skewed(n: usize, seed: u64) -> Vec<f64> {
    normal(n, seed).into_iter().map(f64::exp).collect()
}

#[test]
fn a_cell_without_cases_is_no_certain_zero() {
    let y = [0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 1.0];
    let cells = Groups::of(&[0, 0, 0, 0, 0, 1, 1, 1, 1, 1]);
    let weights = [2.0, 2.0, 2.0, 2.0, 2.0, 1.0, 1.0, 1.0, 3.0, 0.0];
    let means = Means::of(&y).weights(&weights).in_categories(&cells).unwrap();
    let counts: Vec<_> = means.cells().map(|cell| (cell.cases, cell.n)).collect();
    assert_eq!(counts, [(Some(0), 5), (Some(3), 4)]);
    // Five rows without a case have the chance (1 − p)⁵.
    let none = means.cells().next().unwrap().mean.interval().unwrap();
    assert_eq!(none.lower(), 0.0);
    assert_close(none.upper(), 1.0 - 0.025_f64.powf(0.2), 1e-9, "none of five");
    // The whole column decides what is a share.
    let counts = [&y[..9], &[2.0]].concat();
    let means = Means::of(&counts).in_categories(&cells).unwrap();
    assert!(means.cells().all(|cell| cell.cases.is_none()));
}

#[test]
fn a_flat_window_over_a_condition_has_the_binomial_interval() {
    let x: Vec<f64> = [[0.0; 10], [50.0; 10]].concat();
    let y: Vec<f64> = (0..20).map(|row| f64::from(row < 3)).collect();
    let pairs = Pairs::new(&x, &y).unwrap();
    let flat = pairs.regression().kernel(Kernel::Rectangular).degree(Degree::Constant);
    let curve = flat.bandwidth(1.0).at(&[0.0, 50.0]).fit().unwrap();
    assert_eq!(curve.cases(), Some(3));
    // binom.test(3, 10) and binom.test(0, 10)
    for (fit, limits) in curve.fits().iter().zip([[0.06673951, 0.65245285], [0.0, 0.3084971]]) {
        let interval = fit.unwrap().interval().unwrap();
        assert_close(interval.lower(), limits[0], 1e-6, "lower");
        assert_close(interval.upper(), limits[1], 1e-6, "upper");
    }
}

#[test]
fn a_smooth_of_a_rare_condition_covers_and_stays_a_share() {
    let x: Vec<f64> = (0..200).map(|row| normal_quantile((f64::from(row) + 0.5) / 200.0)).collect();
    let chance = |x: f64| 0.04 + 0.01 * x;
    for at in [-2.5, 0.0] {
        let covered = coverage(chance(at), |seed| {
            let draw = |(&x, z): (&f64, f64)| f64::from(normal_cdf(z) < chance(x));
            let y: Vec<f64> = x.iter().zip(normal(200, seed)).map(draw).collect();
            let pairs = Pairs::new(&x, &y).unwrap();
            let fit = pairs.regression().bandwidth(0.4).at(&[at]).fit().unwrap().fits()[0].unwrap();
            let interval = fit.interval().unwrap();
            assert!(
                interval.lower() >= 0.0
                    && interval.contains(fit.value())
                    && interval.upper() <= 1.0
            );
            fit
        });
        assert!(covered >= 0.94, "{covered} at {at}");
    }
}

#[test]
fn adjusted_means_cover_skewed_values_better_than_plain_ones() {
    let covered = |intervals| {
        coverage(0.5_f64.exp(), |seed| {
            let y = skewed(30, seed);
            let means = Means::of(&y).intervals(intervals).in_bins(&[1.0; 30], Bins::Width(1.0));
            means.unwrap().groups()[0].cells[0].mean
        })
    };
    let [adjusted, plain] = [Intervals::Adjusted, Intervals::Plain].map(covered);
    assert!(NEAR.contains(&adjusted) && plain < adjusted - 0.02, "{adjusted} and {plain}");
}

#[test]
fn adjusted_bands_cover_skewed_noise_better_than_plain_ones() {
    // The larger sample is condensed into nodes. A line has no smoothing bias.
    for (n, h) in [(150, 0.06), (1500, 0.008)] {
        let x: Vec<f64> = (0..n).map(|row| row as f64 / n as f64).collect();
        let covered = |intervals| {
            coverage(1.5 + 0.5_f64.exp(), |seed| {
                let y: Vec<f64> = x.iter().zip(skewed(n, seed)).map(|(x, e)| 3.0 * x + e).collect();
                let pairs = Pairs::new(&x, &y).unwrap();
                let curve = pairs.regression().bandwidth(h).intervals(intervals).at(&[0.5]).fit();
                curve.unwrap().fits()[0].unwrap()
            })
        };
        let [adjusted, plain] = [Intervals::Adjusted, Intervals::Plain].map(covered);
        assert!(NEAR.contains(&adjusted) && plain < adjusted - 0.015, "{adjusted} and {plain}");
    }
}

#[test]
fn a_lone_row_takes_the_noise_of_the_others() {
    // The last row is exactly what its nearest neighbour predicts.
    let mut x: Vec<f64> = (0..400).map(|row| f64::from(row) / 400.0).collect();
    let mut y = normal(400, 1);
    x.push(9.0);
    y.push(y[399]);
    let pairs = Pairs::new(&x, &y).unwrap();
    let fit = pairs.regression().bandwidth(0.1).at(&[9.0]).fit().unwrap().fits()[0].unwrap();
    assert!((0.9..1.1).contains(&fit.std_error().unwrap()), "{fit:?}");
}
