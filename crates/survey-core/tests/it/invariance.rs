//! What must not change an estimate: row order, the scale of the weights, units and threads.

use proptest::prelude::*;
use survey_core::{Calibration, Design, Estimates, Groups, LonelyPsu, Replicates};

use crate::crossing::{ESTIMATORS, Variables};

/// Stratum, PSU, weight and value.
type Record = (u8, u8, f64, u16);

fn records() -> impl Strategy<Value = Vec<Record>> {
    prop::collection::vec((0..3_u8, 0..6_u8, 0.5..20.0, 1..1000_u16), 30..80)
}

fn estimates(
    records: &[Record],
    weight: f64,
    unit: f64,
    replicates: Option<Replicates>,
) -> Vec<Estimates> {
    let groups = |key: fn(&Record) -> u16| Groups::of(&records.iter().map(key).collect::<Vec<_>>());
    let (strata, psus, domains) =
        (groups(|r| r.0.into()), groups(|r| r.1.into()), groups(|r| r.3 % 2));
    let weights: Vec<f64> = records.iter().map(|record| record.2 * weight).collect();
    let y = records
        .iter()
        .map(|r| if r.3 % 11 == 0 { f64::NAN } else { f64::from(r.3) * unit })
        .collect();
    let x = records.iter().map(|record| record.2).collect();
    let variables = Variables { y, x, rows: groups(|r| r.3 % 3), columns: groups(|r| r.3 / 500) };
    let totals = vec![1000.0 * weight; strata.count()];
    let mut builder =
        Design::builder(&weights).strata(&strata).clusters(&psus).lonely_psu(LonelyPsu::Adjust);
    builder = builder.calibrate(Calibration::new().margin("stratum", &strata, &totals));
    let design =
        replicates.into_iter().fold(builder, |builder, r| builder.replicates(r)).build().unwrap();
    let queries = ESTIMATORS.iter().map(|name| variables.query(name, &design).by(&domains));
    design.estimate_all(queries.collect()).unwrap()
}

#[track_caller]
fn assert_scaled(found: &[Estimates], base: &[Estimates], factor: impl Fn(&str) -> Option<f64>) {
    for ((found, base), name) in found.iter().zip(base).zip(ESTIMATORS) {
        let Some(factor) = factor(name) else { continue };
        for (a, b) in found.rows().iter().zip(base.rows()) {
            let slack = 1e-6 * factor * (b.value().unwrap_or(0.0) + b.std_error().unwrap_or(0.0));
            for (a, b) in [(a.value(), b.value()), (a.std_error(), b.std_error())] {
                let close = a.zip(b).map_or(a == b, |(a, b)| (a - factor * b).abs() <= slack);
                assert!(close, "{name}: {a:?} against {factor} × {b:?}");
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn row_order_changes_nothing(records in records()) {
        let mut sorted = records.clone();
        sorted.sort_by_key(|record| (record.0, record.1, record.3));
        assert_scaled(&estimates(&sorted, 1.0, 1.0, None), &estimates(&records, 1.0, 1.0, None), |_| Some(1.0));
    }

    #[test]
    fn rescaled_weights_scale_only_totals(records in records(), power in -9..12) {
        let scale = 10_f64.powi(power);
        let factor = |name: &str| Some(if matches!(name, "population" | "total" | "counts") { scale } else { 1.0 });
        assert_scaled(&estimates(&records, scale, 1.0, None), &estimates(&records, 1.0, 1.0, None), factor);
    }

    #[test]
    fn estimates_follow_their_units(records in records(), power in -9..12) {
        let unit = 10_f64.powi(power);
        let factor = |name: &str| match name {
            "total" | "mean" | "ratio" | "quantiles" => Some(unit),
            "poverty" => None,
            _ => Some(1.0),
        };
        assert_scaled(&estimates(&records, 1.0, unit, None), &estimates(&records, 1.0, 1.0, None), factor);
    }
}

#[test]
fn one_thread_and_many_give_the_same_bits() {
    let record = |row: u32| {
        (
            (row % 7) as u8,
            (row % 23) as u8,
            1.0 + f64::from(row % 13) / 7.0,
            (row * 31 % 997) as u16,
        )
    };
    let records: Vec<Record> = (0..40_000).map(record).collect();
    for replicates in [None, Some(Replicates::bootstrap(8, 3))] {
        let [one, many] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let all = pool.install(|| estimates(&records, 1.0, 1.0, replicates.clone()));
            all.iter().flat_map(Estimates::rows).map(|row| row.estimate()).collect::<Vec<_>>()
        });
        assert_eq!(one, many);
    }
}
