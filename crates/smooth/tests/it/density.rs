use proptest::prelude::*;
use proptest::sample::select;
use smooth::{Density, Error, Kernel, Rule, Sample};

use crate::data::{Shape, assert_close, column, normal, on_threads, seeded};
use crate::direct;

fn area(density: &Density) -> f64 {
    let trapezoid = |(x, f): (&[f64], &[f64])| (x[1] - x[0]) * (f[0] + f[1]) / 2.0;
    density.x().windows(2).zip(density.values().windows(2)).map(trapezoid).sum()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn densities_match_the_direct_sum(
        shape in select(&Shape::ALL[..]),
        kernel in select(&Kernel::ALL[..]),
        n in select(&[30, 3000, 40_000][..]),
        h in 0.01..2.0,
        seed: u64,
    ) {
        let x = shape.sample(n, seed);
        let weights: Vec<f64> = normal(n, !seed).iter().map(|z| z.exp()).collect();
        let sample = Sample::weighted(&x, &weights).unwrap();
        let density = sample.density().bandwidth(h).kernel(kernel).estimate().unwrap();
        let peak = density.values().iter().copied().fold(0.0, f64::max);
        let tolerance = if n <= 3000 { 1e-9 } else { 1e-4 };
        let places = density.x().iter().zip(density.values()).step_by(density.x().len() / 23);
        for (&at, found) in places {
            let expected = direct::density(&x, &weights, kernel, h, at);
            prop_assert!((found - expected).abs() <= tolerance * peak, "{found} for {expected} at {at}");
        }
    }
}

#[test]
fn a_very_narrow_kernel_matches_the_direct_sum() {
    let (x, h) = (Shape::ManyZeros.sample(50_000, 2), 1e-4);
    let weights: Vec<f64> = normal(x.len(), 3).iter().map(|z| z.exp()).collect();
    let sample = Sample::weighted(&x, &weights).unwrap();
    for at in [&[0.0, 2e-4, 0.5, 0.5003, 1.0][..], &[0.25], &[-1e9, 0.1]] {
        let density = sample.density().bandwidth(h).bounds(0.0, 9.0).at(at).estimate().unwrap();
        for (&at, &found) in at.iter().zip(density.values()) {
            let plain = |at| direct::density(&x, &weights, Kernel::Gaussian, h, at);
            assert_close(found, plain(at) + plain(-at), 1e-3, at);
        }
    }
    let outside = sample.density().bandwidth(h).bounds(0.0, 9.0).at(&[-1.0]).estimate().unwrap();
    assert_eq!(outside.values(), [0.0]);
}

#[test]
fn a_narrow_kernel_on_many_rows_shows_the_heap_the_rest_and_an_outlier() {
    let mut x = Shape::ManyZeros.sample(1_100_000, 4);
    x[7] = 50.0;
    let density = Sample::new(&x).unwrap().density().bandwidth(Rule::Sj).estimate().unwrap();
    let (h, weights) = (density.bandwidth(), vec![1.0; x.len()]);
    assert_close(area(&density), 1.0, 0.03, "area");
    for target in [0.0, 0.01, 50.0] {
        let index = density.x().partition_point(|&at| at < target);
        let at = density.x()[index];
        assert!(target == 0.01 || at - target < h, "{at} for {target}");
        let expected = direct::density(&x, &weights, Kernel::Gaussian, h, at);
        assert_close(density.values()[index], expected, 1e-4, at);
    }
}

#[test]
fn every_kernel_has_area_1_and_the_bandwidth_as_its_standard_deviation() {
    for kernel in Kernel::ALL {
        let at: Vec<f64> = (-20_000..=20_000).map(|i| f64::from(i) / 1000.0).collect();
        let sample = Sample::new(&[0.0]).unwrap();
        let density = sample.density().kernel(kernel).bandwidth(2.0).at(&at).estimate().unwrap();
        let variance: f64 = at.iter().zip(density.values()).map(|(x, f)| x * x * f / 1000.0).sum();
        assert_close(area(&density), 1.0, 1e-3, kernel);
        assert_close(variance, 4.0, 1e-3, kernel);
    }
}

#[test]
fn the_default_grid_shows_the_whole_mass() {
    for n in [100, 100_000] {
        let cauchy: Vec<f64> = normal(n, 1).iter().zip(normal(n, 2)).map(|(a, b)| a / b).collect();
        for x in Shape::ALL.map(|shape| shape.sample(n, 1)).into_iter().chain([cauchy]) {
            let density = Sample::new(&x).unwrap().density().estimate().unwrap();
            assert!(density.x().is_sorted() && density.x().len() < 30_000);
            assert_close(area(&density), 1.0, 0.01, (n, &x[..3]));
        }
    }
    let mpg = column("mtcars", "mpg");
    let density = Sample::new(&mpg).unwrap().density().bandwidth(2.0).estimate().unwrap();
    assert_eq!((density.x().len(), density.x()[0], density.x()[511]), (512, 4.4, 39.9));
}

#[test]
fn bounds_reflect_the_mass_that_would_cross_them() {
    let x = [0.1, 0.2, 0.9];
    let sample = Sample::new(&x).unwrap();
    let one_bound = sample.density().bandwidth(0.3).bounds(0.0, f64::INFINITY);
    let found = one_bound.at(&[0.05, -0.05]).estimate().unwrap();
    let plain = |at| direct::density(&x, &[1.0; 3], Kernel::Gaussian, 0.3, at);
    assert_close(found.values()[0], plain(0.05) + plain(-0.05), 1e-12, "inside");
    assert_eq!(found.values()[1], 0.0);
    for (kernel, h) in [(Kernel::Gaussian, 0.1), (Kernel::Gaussian, 3.0), (Kernel::Biweight, 0.8)] {
        let density = sample.density().kernel(kernel).bandwidth(h).bounds(0.0, 1.0);
        assert_close(area(&density.estimate().unwrap()), 1.0, 1e-5, (kernel, h));
    }
}

#[test]
fn threads_and_earlier_calls_change_no_bit() {
    let x = Shape::LongTail.sample(600_000, 3);
    let fresh = on_threads(1, || Sample::new(&x).unwrap().density().estimate().unwrap());
    let used = on_threads(3, || {
        let sample = Sample::new(&x).unwrap();
        sample.bandwidth(Rule::SjDpi).unwrap();
        sample.density().estimate().unwrap()
    });
    assert_eq!(fresh, used);
}

#[test]
fn bad_settings_are_named() {
    let sample = Sample::new(&[1.0, 2.0, 7.0]).unwrap();
    let start = || sample.density();
    for h in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(start().bandwidth(h).estimate(), Err(Error::NotPositive { .. })));
    }
    assert!(matches!(start().bandwidth(1e-30).estimate(), Err(Error::BelowPrecision { .. })));
    assert_eq!(start().bounds(0.0, 5.0).estimate().unwrap_err().row(), Some(2));
    assert!(matches!(start().bounds(9.0, 0.0).estimate(), Err(Error::Bounds { .. })));
    assert!(matches!(start().points(1).estimate(), Err(Error::Count { .. })));
    assert!(matches!(start().at(&[f64::NAN]).estimate(), Err(Error::Point { .. })));
}
