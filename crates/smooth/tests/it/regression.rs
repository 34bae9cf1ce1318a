use proptest::prelude::*;
use proptest::sample::select;
use smooth::{Convention, Curve, Degree, Error, Kernel, Pairs};
use stat_math::distribution::normal_cdf;

use crate::data::{Shape, assert_close, column, normal, on_threads, reference, seeded};
use crate::direct;

const DEGREES: [Degree; 3] = [Degree::Constant, Degree::Linear, Degree::Quadratic];

fn uniform(n: usize, seed: u64) -> Vec<f64> {
    normal(n, seed).into_iter().map(|z| 10.0 * normal_cdf(z)).collect()
}

fn noisy(x: &[f64], signal: impl Fn(f64) -> f64, sd: f64, seed: u64) -> Vec<f64> {
    x.iter().zip(normal(x.len(), !seed)).map(|(&x, z)| signal(x) + sd * z).collect()
}

fn default_fit(x: &[f64], y: &[f64]) -> Curve {
    Pairs::new(x, y).unwrap().regression().fit().unwrap()
}

#[test]
fn fits_match_weighted_least_squares_and_ksmooth_in_r() {
    let (hp, mpg) = (column("mtcars", "hp"), column("mtcars", "mpg"));
    let pairs = Pairs::new(&hp, &mpg).unwrap();
    for degree in DEGREES {
        let at = [60.0, 150.0, 300.0];
        let curve = pairs.regression().degree(degree).bandwidth(30.0).at(&at).fit().unwrap();
        for (at, fit) in at.iter().zip(curve.fits()) {
            let name = format!("local {} {at}", degree as usize);
            assert_close(fit.unwrap().value(), reference(&name), 1e-11, name);
        }
    }
    let like_r = pairs.regression().degree(Degree::Constant).convention(Convention::R);
    for (kernel, name) in [(Kernel::Gaussian, "normal"), (Kernel::Rectangular, "box")] {
        for h in [10.0, 20.0, 50.0] {
            let at = [60.0, 105.0, 150.0, 240.0];
            let curve = like_r.clone().kernel(kernel).bandwidth(h).at(&at).fit().unwrap();
            for (at, fit) in at.iter().zip(curve.fits()) {
                let name = format!("ksmooth {name} {h} {at}");
                assert_close(fit.unwrap().value(), reference(&name), 1e-11, name);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn fits_on_nodes_match_fits_on_rows(
        shape in select(&Shape::ALL[..]),
        kernel in select(&Kernel::ALL[..]),
        degree in select(&DEGREES[..]),
        h in 0.25..3.0,
        seed: u64,
    ) {
        let x = shape.sample(20_000, seed);
        let y = noisy(&x, |x| (2.0 * x).sin(), 0.5, seed);
        let at = [0.03, 0.5, 1.1, 2.0];
        let pairs = Pairs::new(&x, &y).unwrap();
        let curve = pairs.regression().kernel(kernel).degree(degree).bandwidth(h).at(&at).fit().unwrap();
        for (&at, fit) in at.iter().zip(curve.fits()) {
            let expected = direct::local_fit((&x, &y), (kernel, degree as usize, h), at, None);
            prop_assert!((fit.unwrap().value() - expected).abs() < 1e-4, "{fit:?} for {expected}");
        }
    }
}

#[test]
fn cross_validation_finds_the_global_minimum_of_small_samples() {
    for (file, x, y) in [
        ("mtcars", "hp", "mpg"),
        ("mcycle", "times", "accel"),
        ("faithful", "waiting", "eruptions"),
    ] {
        let (x, y) = (column(file, x), column(file, y));
        let pairs = Pairs::new(&x, &y).unwrap();
        for degree in DEGREES {
            let curve = pairs.regression().degree(degree).fit().unwrap();
            let error = |h| direct::leave_one_out((&x, &y), (Kernel::Gaussian, degree as usize, h));
            let (h, mse) = (curve.bandwidth(), curve.cv_mse().unwrap());
            assert_close(mse, error(h), 1e-8, (file, degree, h));
            for factor in [0.3, 0.5, 0.8, 0.999, 1.001, 1.3, 2.0, 4.0, 10.0] {
                let other = error(factor * h);
                assert!(other > mse * (1.0 - 1e-4) || other.is_nan(), "{file} {degree:?} {factor}");
            }
            assert!(curve.scores().iter().all(|score| score.mse >= mse));
        }
    }
}

#[test]
fn the_longer_steps_of_a_few_hundred_rows_pass_over_no_minimum() {
    let candidates: Vec<f64> = (-60..30).map(|step| 1.07_f64.powi(step)).collect();
    for seed in 0..12 {
        let x = uniform(150 + 20 * seed as usize, seed);
        // A slow and a fast cycle give the error two dips.
        let y = noisy(&x, |x| x.sin() + 0.03 * seed as f64 * (9.0 * x).sin(), 0.4, seed);
        let pairs = Pairs::new(&x, &y).unwrap();
        let start = pairs.regression().points(2);
        let on_grid = start.clone().candidates(&candidates).fit().unwrap();
        assert!(start.fit().unwrap().cv_mse() <= on_grid.cv_mse(), "{seed}");
    }
}

#[test]
fn the_error_is_exact_where_dense_and_sparse_rows_are_neighbours() {
    for n in [5, 8, 9, 203] {
        let x = Shape::LongTail.sample(n, 6);
        let y = noisy(&x, f64::ln, 0.3, 6);
        let pairs = Pairs::new(&x, &y).unwrap();
        for (degree, h) in [(Degree::Constant, 2.0), (Degree::Linear, 9.0)] {
            let found = pairs.regression().degree(degree).bandwidth(h).fit().unwrap().cv_mse();
            let expected = direct::leave_one_out((&x, &y), (Kernel::Gaussian, degree as usize, h));
            assert_close(found.unwrap(), expected, 1e-8, (n, degree));
        }
    }
}

#[test]
fn cross_validation_on_nodes_is_within_half_a_percent() {
    for (seed, sd) in [(1, 0.5), (2, 0.05), (3, 2.0)] {
        let x = uniform(1200, seed);
        let y = noisy(&x, |x| (2.0 * x).sin(), sd, seed);
        let pairs = Pairs::new(&x, &y).unwrap();
        for degree in DEGREES {
            let curve = pairs.regression().degree(degree).fit().unwrap();
            let smoother =
                |factor: f64| (Kernel::Gaussian, degree as usize, factor * curve.bandwidth());
            let [below, at, above] =
                [0.99, 1.0, 1.01].map(|f| direct::leave_one_out((&x, &y), smoother(f)));
            assert!(at < below && at < above, "{seed} {degree:?}: {below} {at} {above}");
            assert_close(curve.cv_mse().unwrap(), at, 1e-4, (seed, degree));
        }
    }
}

#[test]
fn a_fast_cycle_on_a_slow_trend_is_found() {
    // The error has a dip that suits the trend, and a deeper one that follows the cycle.
    let x = uniform(30_000, 4);
    let curve = default_fit(&x, &noisy(&x, |x| x.sin() + 0.5 * (600.0 * x).sin(), 0.5, 4));
    assert!(curve.bandwidth() < 3e-3 && curve.cv_mse().unwrap() < 0.3, "{}", curve.bandwidth());
}

#[test]
fn a_flat_stretch_of_the_error_curve_does_not_end_the_search() {
    // Between the width of a cluster and their distance, no bandwidth is better than another.
    let x: Vec<f64> =
        uniform(3000, 1).iter().zip(0..).map(|(x, row)| x + f64::from(row % 3) * 1e5).collect();
    let pairs = Pairs::new(&x, &noisy(&x, |x| (2.0 * x).sin(), 0.5, 1)).unwrap();
    for kernel in Kernel::ALL {
        assert!(
            pairs.regression().kernel(kernel).fit().unwrap().cv_mse().unwrap() < 0.28,
            "{kernel}"
        );
    }
}

#[test]
fn hard_shapes_of_x_do_not_spoil_the_curve() {
    for n in [150, 5000] {
        for shape in Shape::ALL {
            let x = shape.sample(n, 5);
            let signal = |x: f64| (2.0 * x.min(5.0)).sin();
            let (y, at) = (noisy(&x, signal, 0.3, 5), [0.2, 0.8, 1.4]);
            let curve = Pairs::new(&x, &y).unwrap().regression().at(&at).fit().unwrap();
            for (&at, fit) in at.iter().zip(curve.fits()) {
                let miss = (fit.unwrap().value() - signal(at)).abs();
                assert!(
                    miss < 3.0 * (n as f64).powf(-0.4),
                    "{shape:?} {n}: {miss} at {at}, h {}",
                    curve.bandwidth()
                );
            }
        }
    }
}

#[test]
fn a_sparse_tail_has_no_wild_fits() {
    let x = Shape::LongTail.sample(5000, 2);
    let curve = default_fit(&x, &noisy(&x, |x| (2.0 * x.min(5.0)).sin(), 0.3, 2));
    assert!(
        curve.lowered() > 0 && curve.fits().iter().flatten().all(|fit| fit.value().abs() < 3.0)
    );
}

#[test]
fn a_slope_between_close_heaps_is_not_carried_into_a_gap() {
    // Heaps at 56, 90, 91 and 100. The line through the middle two gives -170 at 83.
    for rows in [5, 5000] {
        let heaps = [(56.0, 50.0), (90.0, 40.0), (91.0, 70.0), (100.0, 48.0)];
        let (x, y): (Vec<f64>, Vec<f64>) = heaps.repeat(rows).into_iter().unzip();
        let pairs = Pairs::new(&x, &y).unwrap();
        let curve = pairs.regression().bandwidth(1.5).at(&[83.0, 90.5, 93.0]).fit().unwrap();
        for (&at, fit) in curve.x().iter().zip(curve.fits()) {
            let mean = direct::local_fit((&x, &y), (Kernel::Gaussian, 0, 1.5), at, None);
            assert_close(fit.unwrap().value(), mean, 1e-6, at);
        }
        assert_eq!(curve.lowered(), 2);
    }
}

#[test]
fn a_line_still_joins_distant_heaps_and_reaches_an_outlier() {
    let heaped: Vec<f64> = (0..60).map(|row| f64::from(row % 3)).collect();
    let with_outlier: Vec<f64> = normal(300, 1).into_iter().chain([30.0]).collect();
    for (x, h) in [(heaped, 0.2), (with_outlier, 100.0)] {
        let pairs = Pairs::new(&x, &noisy(&x, |x| 1.0 + 2.0 * x, 0.0, 1)).unwrap();
        let curve = pairs.regression().bandwidth(h).points(40).fit().unwrap();
        for (&at, fit) in curve.x().iter().zip(curve.fits()) {
            assert!((fit.unwrap().value() - 1.0 - 2.0 * at).abs() < 1e-6, "{at}: {fit:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn fits_on_uneven_heaps_stay_near_the_responses(
        heaps in prop::collection::vec((-5.0..2.0_f64, 0.0..1.0_f64, 2..200_usize), 3..8),
        kernel in select(&Kernel::ALL[..]),
        degree in select(&DEGREES[..]),
        h in 0.05..2.0,
    ) {
        let (mut x, mut y, mut place) = (Vec::new(), Vec::new(), 0.0);
        for (log_gap, response, rows) in heaps {
            place += log_gap.exp();
            x.extend(vec![place; rows]);
            y.extend(vec![response; rows]);
        }
        let at: Vec<f64> = (-100..300).map(|step| f64::from(step) * place / 200.0).collect();
        let pairs = Pairs::new(&x, &y).unwrap();
        let curve = pairs.regression().kernel(kernel).degree(degree).bandwidth(h).at(&at).fit().unwrap();
        // The bound is relative to the fits at the heaps, so some reach just past 3.
        for (at, fit) in at.iter().zip(curve.fits()) {
            prop_assert!(fit.is_none_or(|fit| (-3.0..4.0).contains(&fit.value())), "{at}: {fit:?}");
        }
    }
}

#[test]
fn intervals_cover_where_the_noise_changes() {
    // A line has no smoothing bias, so the nominal 95% should hold at both ends of the noise.
    let (x, at) = (uniform(150, 6), [1.0, 5.0, 9.0]);
    let mut covered = [0; 3];
    for seed in 0..1000 {
        let y: Vec<f64> =
            x.iter().zip(normal(150, seed + 7)).map(|(x, z)| x + (0.5 + x / 2.0) * z).collect();
        let curve = Pairs::new(&x, &y).unwrap().regression().bandwidth(0.5).at(&at).fit().unwrap();
        for (place, fit) in curve.fits().iter().enumerate() {
            covered[place] += i32::from(fit.unwrap().interval().unwrap().contains(at[place]));
        }
    }
    assert!(covered.iter().all(|count| (925..=975).contains(count)), "{covered:?}");
}

#[test]
fn results_follow_units_and_ignore_threads() {
    let x = uniform(150_000, 8);
    let y = noisy(&x, f64::sin, 1.0, 8);
    let curve = on_threads(1, || default_fit(&x, &y));
    assert_eq!(curve, on_threads(3, || default_fit(&x, &y)));
    for unit in [1e-9, 1e12] {
        let convert =
            |values: &[f64]| values.iter().rev().map(|v| (v + 1e3) * unit).collect::<Vec<_>>();
        let moved = default_fit(&convert(&x), &convert(&y));
        assert_close(moved.bandwidth(), curve.bandwidth() * unit, 5e-3, unit);
        assert_close(moved.cv_mse().unwrap(), curve.cv_mse().unwrap() * unit * unit, 1e-6, unit);
    }
}

#[test]
fn an_exact_line_is_fitted_as_one() {
    for n in [10, 5000] {
        let x = uniform(n, 9);
        for slope in [0.0, 2.0] {
            let curve = default_fit(&x, &noisy(&x, |x| 1.0 + slope * x, 0.0, 9));
            assert!(curve.is_global(), "{n} {slope}: {}", curve.bandwidth());
            assert_close(curve.fits()[9].unwrap().value(), 1.0 + slope * curve.x()[9], 1e-9, n);
        }
    }
}

#[test]
fn a_place_out_of_reach_has_no_fit() {
    let (x, y) = ([0.0, 1.0, 2.0, 50.0], [1.0, 2.0, 4.0, 8.0]);
    let pairs = Pairs::new(&x, &y).unwrap();
    for kernel in Kernel::ALL {
        let curve =
            pairs.regression().kernel(kernel).bandwidth(1.0).at(&[1.0, 25.0, 50.0]).fit().unwrap();
        assert!(curve.fits()[0].is_some() && curve.fits()[1].is_none(), "{kernel}");
        assert_eq!(
            (curve.fits()[2].unwrap().value(), curve.lowered(), curve.skipped()),
            (8.0, 1, 0)
        );
        // The lone row still counts, predicted by its nearest neighbour.
        assert!(curve.cv_mse().unwrap() >= 16.0 / 4.0);
    }
}

#[test]
fn bad_input_is_named() {
    let fit = |x: &[f64], y: &[f64]| Pairs::new(x, y)?.regression().fit();
    assert!(matches!(fit(&[1.0], &[1.0]), Err(Error::TooFew { .. })));
    assert!(matches!(fit(&[1.0, 2.0], &[1.0]), Err(Error::Length { .. })));
    assert!(matches!(fit(&[3.0; 4], &[1.0, 2.0, 3.0, 4.0]), Err(Error::TooFewDistinct { .. })));
    assert_eq!(fit(&[1.0, 2.0, 3.0], &[1.0, f64::NAN, 3.0]).unwrap_err().row(), Some(1));
}
