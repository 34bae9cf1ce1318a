use smooth::{Convention, Error, Rule, Sample};

use crate::data::{Shape, assert_close, column, normal, references};
use crate::direct;

fn bandwidth(x: &[f64], rule: Rule) -> Result<f64, Error> {
    Sample::new(x)?.bandwidth(rule)
}

#[test]
fn r_convention_gives_the_numbers_of_r() {
    let mut compared = 0;
    for (file, name, quantity, expected) in references() {
        if let Some(rule) = Rule::ALL.into_iter().find(|rule| rule.to_string() == quantity) {
            let x = column(file, name);
            let found = Sample::new(&x).unwrap().bandwidth_as(rule, Convention::R).unwrap();
            assert_close(found, expected, 1e-7, (name, rule));
            compared += 1;
        }
    }
    assert_eq!(compared, 42);
}

#[test]
fn sheather_jones_solves_its_equation_on_any_shape() {
    for (n, tolerance) in [(200, 1e-7), (1200, 5e-4)] {
        for shape in Shape::ALL {
            let x = shape.sample(n, 1);
            let (right_side, plug_in) = direct::sheather_jones(&x);
            assert_close(bandwidth(&x, Rule::SjDpi).unwrap(), plug_in, tolerance, shape);
            let h = bandwidth(&x, Rule::Sj).unwrap();
            let (below, above) = (h * (1.0 - tolerance), h * (1.0 + tolerance));
            assert!(right_side(below) > below && right_side(above) < above, "{shape:?} {n}");
            for larger in [1.2, 2.0, 4.0].map(|factor| factor * h) {
                assert!(right_side(larger) < larger, "{shape:?} has a larger root");
            }
        }
    }
}

#[test]
fn cross_validation_finds_a_local_minimum_of_the_direct_criterion() {
    type Criterion = fn(&[f64], f64) -> f64;
    for (rule, criterion) in [(Rule::Ucv, direct::ucv as Criterion), (Rule::Bcv, direct::bcv)] {
        for shape in [Shape::Bimodal, Shape::Outlier, Shape::LongTail, Shape::FarClusters] {
            let x = shape.sample(1200, 2);
            let h = bandwidth(&x, rule).unwrap();
            let [below, at, above] = [0.998, 1.0, 1.002].map(|factor| criterion(&x, factor * h));
            assert!(at < below && at < above && h < 1.0, "{rule} {shape:?}: {h}");
        }
    }
}

#[test]
fn ties_do_not_drag_cross_validation_to_zero() {
    let waiting = column("faithful", "waiting");
    assert!(direct::ucv(&waiting, 0.01) < direct::ucv(&waiting, 2.6));
    assert!((2.6..2.7).contains(&bandwidth(&waiting, Rule::Ucv).unwrap()));
    let coin: Vec<f64> = (0..500).map(|row| f64::from(row % 2)).collect();
    assert_eq!(bandwidth(&coin, Rule::Ucv), Err(Error::NoSolution { rule: Rule::Ucv }));
}

#[test]
fn a_large_sample_agrees_with_its_tally() {
    // Rounded values let the direct sums run over a few thousand distinct ones.
    for (shape, n, steps) in [
        (Shape::Outlier, 1_500_000, 256.0),
        (Shape::Bimodal, 100_000, 8.0),
        (Shape::ManyZeros, 100_000, 512.0),
    ] {
        let x: Vec<f64> = shape.sample(n, 9).iter().map(|x| (x * steps).round() / steps).collect();
        let (right_side, plug_in) = direct::sheather_jones(&x);
        assert_close(bandwidth(&x, Rule::SjDpi).unwrap(), plug_in, 1e-3, shape);
        let h = bandwidth(&x, Rule::Sj).unwrap();
        assert!(
            right_side(0.999 * h) > 0.999 * h && right_side(1.001 * h) < 1.001 * h,
            "{shape:?}"
        );
    }
}

#[test]
fn quartiles_of_a_large_sample_are_exact() {
    for shape in Shape::ALL {
        let x = shape.sample(150_001, 3);
        let expected = 0.9 * direct::scale(&x, 1.34) * (x.len() as f64).powf(-0.2);
        assert_close(bandwidth(&x, Rule::Nrd0).unwrap(), expected, 1e-10, shape);
    }
}

#[test]
fn bandwidths_follow_units_and_ignore_the_order_of_rows() {
    for n in [50, 20_000] {
        let x = Shape::Bimodal.sample(n, 4);
        for rule in [Rule::Nrd0, Rule::Sj, Rule::SjDpi, Rule::Ucv] {
            let h = bandwidth(&x, rule).unwrap();
            for unit in [1e-100, 1e-9, 1e12] {
                let moved: Vec<f64> = x.iter().rev().map(|x| (x + 1000.0) * unit).collect();
                assert_close(bandwidth(&moved, rule).unwrap(), h * unit, 5e-4, (rule, unit));
            }
        }
    }
}

#[test]
fn only_the_proportions_of_weights_matter() {
    let x = Shape::Bimodal.sample(300, 5);
    // The last hundred rows have no weight, and the others the same.
    let weights: Vec<f64> = (0..300).map(|row| if row < 200 { 1e7 } else { 0.0 }).collect();
    let uneven: Vec<f64> = normal(300, 6).iter().map(|z| z.exp()).collect();
    let rescaled: Vec<f64> = uneven.iter().map(|w| w * 1e-6).collect();
    for rule in [Rule::Nrd0, Rule::Sj, Rule::SjDpi, Rule::Ucv] {
        let weighted = |weights| Sample::weighted(&x, weights).unwrap().bandwidth(rule).unwrap();
        assert_close(weighted(&weights), bandwidth(&x[..200], rule).unwrap(), 1e-6, rule);
        assert_close(weighted(&rescaled), weighted(&uneven), 1e-6, rule);
    }
}

#[test]
fn weights_that_narrow_a_normal_sample_narrow_its_bandwidth() {
    // Weights exp(−3x²/2) turn N(0, 1) into N(0, 1/4), with an effective size of n·√7/4.
    let x = normal(100_000, 7);
    let weights: Vec<f64> = x.iter().map(|x| (-1.5 * x * x).exp()).collect();
    let sample = Sample::weighted(&x, &weights).unwrap();
    let n = 100_000.0 * 7_f64.sqrt() / 4.0;
    assert_close(sample.effective_size(), n, 0.01, "size");
    assert_close(sample.bandwidth(Rule::Nrd).unwrap(), 1.06 * 0.5 * n.powf(-0.2), 0.01, "nrd");
    assert_close(sample.bandwidth(Rule::Sj).unwrap(), 1.06 * 0.5 * n.powf(-0.2), 0.05, "sj");
}

#[test]
fn the_default_leaves_sheather_jones_only_for_heaps() {
    let rule = |x: &[f64]| Sample::new(x).unwrap().density().estimate().unwrap().rule().unwrap();
    assert_eq!(rule(&normal(50_000, 8).iter().map(|z| z.round()).collect::<Vec<_>>()), Rule::Nrd0);
    assert_eq!(rule(&Shape::ManyZeros.sample(50_000, 8)), Rule::Nrd0);
    assert_eq!(rule(&column("faithful", "waiting")), Rule::Sj);
    // Two narrow modes need a bandwidth far below Silverman's, and have no ties.
    let spikes: Vec<f64> =
        (normal(5000, 8).iter().zip(0..)).map(|(z, i)| z + f64::from(i % 2 * 500)).collect();
    assert_eq!(rule(&spikes), Rule::Sj);
    assert!(bandwidth(&spikes, Rule::Sj).unwrap() < bandwidth(&spikes, Rule::Nrd0).unwrap() / 10.0);
}

#[test]
fn bad_input_is_named() {
    let message = |x: &[f64]| bandwidth(x, Rule::Sj).unwrap_err().to_string();
    assert!(message(&[]).contains("at least 1 row"));
    assert!(message(&[4.0]).contains("cannot suggest a bandwidth"));
    assert!(message(&[4.0; 9]).contains("every value is 4"));
    assert!(message(&[1.0, f64::INFINITY]).contains("row 2 is inf"));
    assert!(message(&[1.0, 2.0, f64::NAN]).contains("row 3 is NaN"));
    let weighted = |weights| Sample::weighted(&[1.0, 2.0], weights).unwrap_err();
    assert_eq!(weighted(&[1.0, -2.0]), Error::Weight { row: 1, value: -2.0 });
    assert_eq!(weighted(&[0.0, 0.0]), Error::ZeroWeights);
    assert!(matches!(weighted(&[1.0]), Error::Length { .. }));
}
