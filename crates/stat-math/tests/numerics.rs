//! The numerics against R and the standard library.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stat_math::distribution::*;
use stat_math::{order, solve, special, vector};

#[test]
fn distributions_match_r() {
    for line in include_str!("reference/distributions.csv").lines().skip(1) {
        let (name, numbers) = line.split_once(',').unwrap();
        let numbers: Vec<f64> = numbers.split(',').map(|text| text.parse().unwrap()).collect();
        let [x, a, b, expected] = numbers[..] else { panic!("{line}") };
        let found = match name {
            "qnorm" => normal_quantile(x),
            "pnorm" => normal_cdf(x),
            "qt" => t_quantile(x, a),
            "pt" => t_cdf(x, a),
            "pf" => f_upper(x, a, b),
            "qbeta" => beta_quantile(x, a, b),
            "pchisq" => chi_squared_upper(x, a),
            "digamma" => special::digamma(x),
            "trigamma" => special::trigamma(x),
            _ => panic!("{line}"),
        };
        // The beta fraction loses a digit for each tenfold rise in its shapes.
        let tolerance = 1e-11_f64.max(1e-15 * a.max(b));
        assert!((found / expected - 1.0).abs() < tolerance, "{line}: {found}");
    }
}

#[test]
fn arguments_out_of_range_give_nan() {
    for (p, df) in [(f64::NAN, 3.0), (0.5, f64::NAN), (1.5, 3.0), (0.9, 0.0)] {
        assert!(t_quantile(p, df).is_nan() && beta_quantile(p, df, 1.0).is_nan());
    }
    assert!(t_cdf(f64::NAN, 3.0).is_nan() && chi_squared_upper(f64::NAN, 3.0).is_nan());
    assert_eq!(t_two_sided(f64::INFINITY, 3.0), 0.0);
    assert_eq!(t_quantile(0.975, f64::INFINITY), normal_quantile(0.975));
}

#[test]
fn searches_stop_where_r_stops() {
    // uniroot and optimize with tol = 0.01, which leaves them well short of the true points.
    let root = solve::root(|x| x.cos() - x.powi(3), 0.0, 4.0, 0.01).unwrap();
    assert!((root - 0.8651000443179).abs() < 1e-11, "{root}");
    let (least, _) = solve::minimum(|x| x.powi(4) - 3.0 * x + (5.0 * x).sin(), 0.0, 3.0, 0.01);
    assert!((least - 0.9336424762210).abs() < 1e-11, "{least}");
    assert_eq!(solve::root(|x| x * x + 1.0, -1.0, 1.0, 0.0), None);
}

#[test]
fn quantiles_are_type_7() {
    // R: quantile(c(1, 2, 4, 8), c(0, 0.25, 0.5, 1))
    for (p, expected) in [(0.0, 1.0), (0.25, 1.75), (0.5, 3.0), (1.0, 8.0)] {
        assert_eq!(order::quantile(&mut [8.0, 1.0, 4.0, 2.0], p), expected);
    }
}

#[test]
fn a_large_offset_costs_the_variance_no_digits() {
    let values: Vec<f64> = (1..=100).map(|i| 1e12 + f64::from(i)).collect();
    assert!((vector::variance(&values) - 100.0 * 101.0 / 12.0).abs() < 1e-10);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn vector_exp_and_ln_match_the_standard_ones(x in prop_oneof![-708.0..709.0_f64, -1.0..1.0_f64]) {
        let y = f64::exp(x);
        prop_assert!((vector::exp(x) / y - 1.0).abs() < 1e-15);
        prop_assert!((vector::ln(y) / y.ln() - 1.0).abs() < 1e-15);
    }

    #[test]
    fn sorting_matches_the_standard_sort(values in prop::collection::vec(-1e3..1e3_f64, 1..99)) {
        let mut expected = values.clone();
        expected.sort_by(f64::total_cmp);
        prop_assert_eq!(&order::sorted(&values), &expected);
        let rows = order::ascending_rows(&values);
        prop_assert!(rows.iter().map(|&row| values[row as usize]).eq(expected));
    }

    #[test]
    fn t_quantiles_invert_the_distribution(p in 1e-9..1.0_f64, log_df in 0.0..18.0_f64) {
        let df = log_df.exp();
        prop_assert!((t_cdf(t_quantile(p, df), df) / p - 1.0).abs() < 1e-7);
    }
}

#[test]
fn rows_are_ordered_by_the_last_bit_of_their_values_and_then_by_row() {
    let close = |row: u64| f64::from_bits(1.5_f64.to_bits() + row * row % 37);
    for far in [vec![], vec![-1e300, 0.0, -0.0, f64::INFINITY]] {
        for len in [0, 1, 1000] {
            let values: Vec<f64> = (0..len).map(close).chain(far.iter().copied()).collect();
            let mut expected: Vec<u32> = (0..values.len() as u32).collect();
            expected.sort_by(|&a, &b| values[a as usize].partial_cmp(&values[b as usize]).unwrap());
            assert_eq!(order::ascending_rows(&values), expected);
        }
    }
}

#[test]
fn known_points_spare_the_search_for_a_minimum_some_steps() {
    use stat_math::solve::{minimum, minimum_within};
    let calls = std::cell::Cell::new(0);
    let f = |x: f64| {
        calls.set(calls.get() + 1);
        x.exp() - 2.0 * x
    };
    let known = [0.3, 0.6, 1.0].map(|x| (x, f(x)));
    calls.set(0);
    let (within, seeded) = (minimum_within(f, known, 1e-6).0, calls.replace(0));
    let plain = minimum(f, 0.3, 1.0, 1e-6).0;
    assert!([within, plain].iter().all(|x| (x - 2_f64.ln()).abs() < 1e-6));
    assert!(seeded < calls.get(), "{seeded} and {}", calls.get());
}
