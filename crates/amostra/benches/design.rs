//! The first question on a raked design of the size of a PNAD Contínua quarter, beside a later one.

#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use amostra::survey::{DesignSpec, MarginSpec, Statistic, Survey, SurveyDesign, Totals};
use amostra::{Column, Data, Options};
use criterion::{Criterion, criterion_group, criterion_main};
use rand::RngExt;

const ROWS: i64 = 556_186;
const PSUS: i64 = 15_088;
const STRATA: i64 = 574;
const AREAS: i64 = 77;
const STATES: i64 = 27;
const SEX_AND_AGE: i64 = 34;
const POPULATION: f64 = 2e8;

fn quarter() -> Data {
    let mut rng = stat_math::random::stream(1.into(), 0);
    let nested = |name, count: i64| {
        Column::of_wholes(name, (0..ROWS).map(|row| row * PSUS / ROWS * count / PSUS))
    };
    let mut drawn = |name, most: f64| {
        Column::of_numbers(name, (0..ROWS).map(|_| rng.random_range(1.0..most)).collect::<Vec<_>>())
    };
    let (weight, income) = (drawn("weight", 700.0), drawn("income", 9000.0));
    let total = |name, levels: i64| {
        Column::of_numbers(name, vec![POPULATION / levels as f64; ROWS as usize])
    };
    let columns = [
        nested("psu", PSUS),
        nested("stratum", STRATA),
        nested("area", AREAS),
        nested("state", STATES),
        Column::of_wholes("cell", (0..ROWS).map(|_| rng.random_range(0..SEX_AND_AGE))),
        total("area_total", AREAS),
        total("cell_total", SEX_AND_AGE),
        weight,
        income,
    ];
    Data::from_batch(Column::into_batch(columns).unwrap())
}

fn mean_by_state(criterion: &mut Criterion) {
    let margin = |key: &str| MarginSpec {
        columns: vec![key.into()],
        totals: Totals::Column(format!("{key}_total")),
    };
    let spec = DesignSpec {
        weights: Some("weight".into()),
        strata: vec!["stratum".into()],
        clusters: vec!["psu".into()],
        margins: vec![margin("area"), margin("cell")],
        ..DesignSpec::default()
    };
    let (data, options) = (quarter(), Options::by(&["state"]));
    let mean = Statistic::Mean { y: vec!["income".into()] };
    let first = Survey::new(spec.clone(), mean.clone());
    let design = SurveyDesign::new(&data, &spec, &options).unwrap();
    let means = design.ask(&mean, &options).unwrap();
    assert_eq!(first.run(&data, &options).unwrap().rows, means.rows);
    // The incomes are uniform from 1 to 9,000.
    assert!(means.numbers("estimate").unwrap().iter().all(|mean| (mean - 4_500.5).abs() < 100.0));

    let mut group = criterion.benchmark_group("mean by state");
    group.sample_size(20);
    group.bench_function("first question", |b| b.iter(|| first.run(&data, &options).unwrap()));
    group.bench_function("later question", |b| b.iter(|| design.ask(&mean, &options).unwrap()));
}

criterion_group!(benches, mean_by_state);
criterion_main!(benches);
