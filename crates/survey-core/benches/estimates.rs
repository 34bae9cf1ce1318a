//! A sample the size of a quarter of PNAD Contínua: 540,000 rows, 15,000 PSUs and 600 strata.

use criterion::Criterion;
use stat_math::vector::mean;
use survey_core::{Calibration, Design, Groups, ReplicateKind, Replicates, Row};

const ROWS: u64 = 540_000;

fn noise(row: u64, salt: u64) -> u64 {
    survey_core::Seed::new(salt).child(row).get()
}

fn groups(key: impl Fn(u64) -> u64) -> Groups {
    Groups::from_keys((0..ROWS).map(key)).0
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let (strata, psus, households) =
        (groups(|row| row / 900), groups(|row| row / 36), groups(|row| row / 3));
    let (areas, ages) = (groups(|row| row / 7_200), groups(|row| noise(row, 1) % 30));
    let weights: Vec<f64> = (0..ROWS).map(|row| (100 + noise(row / 36, 2) % 400) as f64).collect();
    let earning =
        |row: u64| if noise(row, 3) % 5 < 2 { (noise(row, 4) % 5_000) as f64 } else { f64::NAN };
    let income: Vec<f64> = (0..ROWS).map(earning).collect();
    let states = groups(|row| row / 20_000);
    let domains = groups(|row| row / 20_000 * 16 + noise(row, 5) % 16);

    let plain = Design::builder(&weights).strata(&strata).clusters(&psus);
    let totals =
        Calibration::new().margin("area", &areas, &[2.2e6; 75]).margin("age", &ages, &[5.5e6; 30]);
    let raked = plain.clone().calibrate(totals.bounds(0.2, 5.0).equal_within(&households));
    let replicate = |r: u64| {
        (0..ROWS).map(|row| weights[row as usize] * (noise(row / 36, 9 + r) % 3) as f64).collect()
    };
    let columns: Vec<Vec<f64>> = (0..20).map(replicate).collect();
    let builders = [
        ("linearised", plain.clone()),
        ("raked", raked.clone()),
        ("raked, 50 made", raked.replicates(Replicates::bootstrap(50, 1))),
        (
            "20 supplied",
            plain.clone().replicates(Replicates::supplied(columns, ReplicateKind::Bootstrap)),
        ),
        ("200 made", plain.replicates(Replicates::bootstrap(200, 1))),
    ];
    for (name, builder) in builders {
        let mut group = criterion.benchmark_group(name);
        group.bench_function("build", |b| b.iter(|| builder.clone().build().unwrap()));
        let design = builder.clone().build().expect("the totals can be met");
        // The incomes are uniform below 5,000.
        for (name, query, truth) in [
            ("mean", design.mean(&income), 2_499.5),
            ("mean by state", design.mean(&income).by(&states), 2_499.5),
            ("mean in 432 domains", design.mean(&income).by(&domains), 2_499.5),
            ("mean in 15,000 domains", design.mean(&income).by(&psus), 2_499.5),
            ("median", design.median(&income).by(&areas), 2_499.5),
            ("gini", design.gini(&income), 1.0 / 3.0),
        ] {
            let estimates = query.clone().estimate().unwrap();
            let values: Vec<f64> = estimates.rows().iter().filter_map(Row::value).collect();
            assert!((mean(&values) / truth - 1.0).abs() < 0.01, "{name}: {estimates}");
            group.bench_function(name, |b| b.iter(|| query.clone().estimate().unwrap()));
        }
        group.finish();
    }
    criterion.final_summary();
}
