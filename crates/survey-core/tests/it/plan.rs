//! Sample sizes and allocations, against values worked by hand from Cochran's formulas.

use proptest::prelude::*;
use survey_core::{Allocation, Allocator, Groups, Level, PlanError, SampleSize, stratum_sds};

#[test]
fn sizes_follow_the_formula() {
    // n₀ = 2 (1.959964 · 12)² = 1106.3; 938.7 of 6,194; 1173.4 at 80% response.
    let schools = SampleSize::mean(120.0).population(6_194).deff(2.0).response_rate(0.8);
    assert_eq!(schools.for_margin(10.0), Ok(1_174));
    assert!(schools.margin(1_174).unwrap() <= 10.0 && schools.margin(1_173).unwrap() > 10.0);
    // (2.575829 · 0.5/0.05)² = 663.5.
    let poll = SampleSize::proportion(0.5).level(Level::new(0.99).unwrap());
    assert_eq!(poll.for_margin(0.05), Ok(664));
    // (1 − p)/(p · cv²), and (S/(mean · cv))².
    assert_eq!(SampleSize::proportion(0.2).for_cv(0.1), Ok(400));
    assert_eq!(SampleSize::mean_near(-50.0, 30.0).for_cv(0.02), Ok(900));
    assert_eq!(SampleSize::mean(1.0).population(50).margin(50), Ok(0.0));
}

#[test]
fn impossible_precision_is_refused() {
    let poll = SampleSize::proportion(0.5);
    for margin in [0.0, -0.1, 3.0, 1e-30, f64::NAN] {
        assert!(matches!(poll.for_margin(margin), Err(PlanError::Setting { .. })), "{margin}");
    }
    let few = poll.population(100).response_rate(0.5);
    assert_eq!(few.for_margin(0.03), Err(PlanError::Unreachable { needed: 183, population: 100 }));
    assert_eq!(few.margin(101), Err(PlanError::TooLarge { n: 101, available: 100 }));
    assert!(SampleSize::mean(1.0).for_cv(0.1).is_err());
    assert!(SampleSize::proportion(50.0).for_margin(0.03).is_err());
}

#[test]
fn each_rule_gives_its_shares() {
    let allocate = |method| Allocator::new(&[600, 300, 100]).method(method).allocate(60).unwrap();
    assert_eq!(allocate(Allocation::Proportional), [36, 18, 6]);
    assert_eq!(allocate(Allocation::Equal), [20, 20, 20]);
    assert_eq!(allocate(Allocation::Neyman(&[1.0, 4.0, 18.0])), [10, 20, 30]);
    let optimal = Allocation::Optimal { sds: &[1.0, 4.0, 18.0], costs: &[1.0, 4.0, 9.0] };
    assert_eq!(allocate(optimal), [20, 20, 20]);
    let bought =
        Allocator::new(&[600, 300, 100]).method(optimal).allocate_budget(280.0, &[1.0, 4.0, 9.0]);
    assert_eq!(bought.unwrap(), [20, 20, 20]);
}

#[test]
fn bounds_hold_and_the_rest_is_shared_again() {
    let allocator = Allocator::new(&[1, 0, 10, 900, 300]);
    assert_eq!(allocator.allocate(23).unwrap(), [1, 0, 2, 15, 5]);
    assert_eq!(allocator.max(12).allocate(23).unwrap(), [1, 0, 2, 12, 8]);
    assert_eq!(
        allocator.allocate(6),
        Err(PlanError::TooSmall { n: 6, needed: 7, strata: 4, min: 2 })
    );
    assert_eq!(allocator.allocate(1_212), Err(PlanError::TooLarge { n: 1_212, available: 1_211 }));
    let flat = Allocator::new(&[5, 100, 300]).method(Allocation::Neyman(&[1.0, 0.0, 0.0]));
    assert_eq!(flat.allocate(45).unwrap(), [5, 10, 30]);
}

#[test]
fn deviations_skip_missing_values_and_honour_counts() {
    let strata = Groups::of(&[1, 1, 1, 2]);
    let y = [1.0, f64::NAN, 4.0, 7.0];
    assert_eq!(stratum_sds(&y, &strata, None).unwrap(), [4.5_f64.sqrt(), 0.0]);
    assert_eq!(stratum_sds(&y, &strata, Some(&[2.0, 1.0, 1.0, 3.0])).unwrap(), [3_f64.sqrt(), 0.0]);
    assert_eq!(stratum_sds(&[1.0, f64::NAN], &Groups::single(2), None).unwrap_err().row(), Some(1));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn allocations_sum_to_n_within_their_bounds(
        strata in prop::collection::vec((1_usize..60, -30_i32..30), 1..25),
        along in 0.0..=1.0_f64,
    ) {
        let populations: Vec<usize> = strata.iter().map(|stratum| stratum.0).collect();
        let sds: Vec<f64> = strata.iter().map(|s| if s.1 < -20 { 0.0 } else { 3_f64.powi(s.1) }).collect();
        let least: usize = populations.iter().map(|&all| all.min(2)).sum();
        let n = least + (along * (populations.iter().sum::<usize>() - least) as f64).round() as usize;
        for method in [Allocation::Proportional, Allocation::Equal, Allocation::Neyman(&sds)] {
            let sizes = Allocator::new(&populations).method(method).allocate(n).unwrap();
            prop_assert_eq!(sizes.iter().sum::<usize>(), n);
            prop_assert!(sizes.iter().zip(&populations).all(|(n, &all)| (all.min(2)..=all).contains(n)));
        }
    }
}
