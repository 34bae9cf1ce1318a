//! The fixtures, and a design of every kind on them. `reference/estimates.R` builds the same.

use std::collections::HashMap;

use survey_core::{Calibration, Centre, Design, Distance, Groups, ReplicateKind, Replicates};

/// A CSV file without quotes.
pub struct Table(HashMap<String, Vec<String>>);

impl Table {
    pub fn read(path: &str) -> Self {
        let text =
            std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
        let column = |at: usize| lines[1..].iter().map(|line| line[at].to_owned()).collect();
        Self(lines[0].iter().enumerate().map(|(at, name)| (name.to_string(), column(at))).collect())
    }

    pub fn fixture(name: &str) -> Self {
        Self::read(&format!("../../fixtures/{name}.csv"))
    }

    pub fn texts(&self, name: &str) -> &[String] {
        &self.0[name]
    }

    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.0[name].iter().map(|cell| cell.parse().unwrap_or(f64::NAN)).collect()
    }

    pub fn groups(&self, name: &str) -> Groups {
        Groups::of(&self.0[name])
    }
}

#[track_caller]
pub fn assert_close(found: Option<f64>, expected: f64, tolerance: f64, what: &str) {
    let close = found.is_some_and(|found| (found - expected).abs() <= tolerance * expected.abs());
    assert!(close, "{what}: found {found:?}, expected {expected}");
}

pub fn post_strata(table: &Table) -> Calibration {
    Calibration::new().margin("stype", &table.groups("stype"), &[4421.0, 755.0, 1018.0])
}

pub fn two_margins(table: &Table) -> Calibration {
    post_strata(table).margin("sch_wide", &table.groups("sch_wide"), &[1072.0, 5122.0])
}

/// Twelve replicates by a formula.
pub fn stored_replicates(weights: &[f64]) -> Vec<Vec<f64>> {
    let weight = |i: usize, r: usize| weights[i - 1] * (0.3 + ((i * r * 7 + r) % 15) as f64 / 10.0);
    (1..=12).map(|r| (1..=weights.len()).map(|i| weight(i, r)).collect()).collect()
}

pub const NAMES: [&str; 18] = [
    "srs",
    "stratified",
    "clustered",
    "two_stage",
    "stratified_clusters",
    "post_stratified",
    "post_stratified_two_stage",
    "linear",
    "linear_bounded",
    "raked",
    "raked_within_households",
    "jackknife",
    "jackknife_stratified",
    "jackknife_raked",
    "bootstrap_weights",
    "fay_weights",
    "centred_weights",
    "post_stratified_weights",
];

/// One of [`NAMES`], or `bootstrap` or `bootstrap_raked`, which R cannot repeat.
pub fn named(name: &str) -> (Table, Design) {
    let table = Table::fixture(match name {
        "srs" => "apisrs",
        "stratified" | "stratified_clusters" | "jackknife_stratified" => "apistrat",
        "two_stage" | "post_stratified_two_stage" | "raked_within_households" => "apiclus2",
        _ => "apiclus1",
    });
    let [stype, district, county, school] =
        ["stype", "dnum", "cnum", "snum"].map(|id| table.groups(id));
    let count = |name: &str| if table.0.contains_key(name) { table.numbers(name) } else { vec![] };
    let [weights, fpc, fpc1, fpc2] = ["pw", "fpc", "fpc1", "fpc2"].map(count);

    let weighted = Design::builder(&weights);
    let clustered = weighted.clone().clusters(&district).fpc(&fpc);
    let by_county = weighted.clone().strata(&stype).clusters(&county);
    let two_stage = Design::unweighted(weights.len()).clusters(&district).clusters(&school);
    let two_stage = two_stage.fpc(&fpc1).fpc(&fpc2);
    let (raking, linear) = (two_margins(&table), two_margins(&table).distance(Distance::Linear));
    let stored = |kind| Replicates::supplied(stored_replicates(&weights), kind);
    let builder = match name {
        "srs" => Design::unweighted(weights.len()).fpc(&fpc),
        "stratified" => weighted.strata(&stype).fpc(&fpc),
        "clustered" => clustered,
        "two_stage" => two_stage,
        "stratified_clusters" => by_county,
        "post_stratified" => clustered.calibrate(post_strata(&table)),
        "post_stratified_two_stage" => two_stage.calibrate(post_strata(&table)),
        "linear" => clustered.calibrate(linear),
        "linear_bounded" => clustered.calibrate(linear.bounds(0.85, 1.7)),
        "raked" => clustered.calibrate(raking),
        "raked_within_households" => {
            weighted.clusters(&district).calibrate(raking.bounds(0.5, 2.2).equal_within(&district))
        }
        "jackknife" => clustered.replicates(Replicates::jackknife()),
        "jackknife_stratified" => by_county.replicates(Replicates::jackknife()),
        "jackknife_raked" => clustered.calibrate(raking).replicates(Replicates::jackknife()),
        "bootstrap" => clustered.replicates(Replicates::bootstrap(200, 1)),
        "bootstrap_raked" => weighted.calibrate(raking).replicates(Replicates::bootstrap(200, 1)),
        "bootstrap_weights" => weighted.replicates(stored(ReplicateKind::Bootstrap)),
        "fay_weights" => weighted.replicates(stored(ReplicateKind::Fay(0.3))),
        "centred_weights" => weighted.replicates(stored(ReplicateKind::Brr).centre(Centre::Mean)),
        "post_stratified_weights" => {
            weighted.calibrate(post_strata(&table)).replicates(stored(ReplicateKind::Bootstrap))
        }
        _ => panic!("no design {name}"),
    };
    let design = builder.build().unwrap_or_else(|error| panic!("{name}: {error}"));
    (table, design)
}
