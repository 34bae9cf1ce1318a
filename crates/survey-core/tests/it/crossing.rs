//! Every estimator, by domain and between groups, under every kind of design.

use survey_core::{Contrast, Design, Estimates, Groups, Progress, QuantileInterval, Query};

use crate::designs::{NAMES, Table, assert_close, named};

pub const ESTIMATORS: [&str; 10] = [
    "population",
    "total",
    "mean",
    "ratio",
    "shares",
    "counts",
    "table",
    "quantiles",
    "gini",
    "poverty",
];

pub struct Variables {
    pub y: Vec<f64>,
    pub x: Vec<f64>,
    pub rows: Groups,
    pub columns: Groups,
}

impl Variables {
    pub fn of(table: &Table) -> Self {
        let above = |name: &str, cut: f64| {
            Groups::of(&table.numbers(name).iter().map(|&value| value > cut).collect::<Vec<_>>())
        };
        let (y, x) = (table.numbers("enroll"), table.numbers("api00"));
        Self { y, x, rows: above("mobility", 14.0), columns: above("api99", 620.0) }
    }

    pub fn query<'a>(&'a self, estimator: &str, design: &'a Design) -> Query<'a> {
        match estimator {
            "population" => design.population(),
            "total" => design.total(&self.y),
            "mean" => design.mean(&self.y),
            "ratio" => design.ratio(&self.y, &self.x),
            "shares" => design.shares(&self.rows),
            "counts" => design.counts(&self.rows),
            "table" => design.table(&self.rows, &self.columns),
            "quantiles" => design.quantiles(&self.y, &[0.55, 0.5], QuantileInterval::default()),
            "gini" => design.gini(&self.y),
            "poverty" => design.poverty(&self.y, 500.0, 2.0),
            _ => panic!("no estimator {estimator}"),
        }
    }
}

/// A domain is a filter, and a difference has the variance that the covariances imply.
#[test]
fn domains_filters_and_contrasts_agree_for_every_estimator_and_design() {
    for name in NAMES.into_iter().chain(["bootstrap", "bootstrap_raked"]) {
        let (table, design) = named(name);
        let variables = Variables::of(&table);
        let halves = Groups::of(&(0..design.rows()).map(|row| row % 7 % 2).collect::<Vec<_>>());
        let odd: Vec<bool> = halves.codes().iter().map(|&code| code == 1).collect();
        for estimator in ESTIMATORS {
            let what = format!("{estimator} under {name}");
            let query = || variables.query(estimator, &design);
            let by = query().by(&halves).estimate().unwrap();
            let within = query().within(&odd).estimate().unwrap();
            let [difference, ratio] = [Contrast::Difference, Contrast::Ratio]
                .map(|contrast| query().between(&halves, 0, 1, contrast).estimate().unwrap());
            let width = by.terms().len();
            for (a, b) in (0..width).zip(width..) {
                let (first, second) = (&by.rows()[a], &by.rows()[b]);
                assert_eq!(second.estimate(), within.rows()[a].estimate(), "{what}");
                let [x, y] = [first, second].map(|row| row.value().unwrap());
                assert!(first.interval().expect(&what).contains(x), "{what}");

                let covariance = |i, j| by.covariance(i, j).expect(&what);
                let variance = covariance(a, a) + covariance(b, b) - 2.0 * covariance(a, b);
                let matrix =
                    Estimates::joint_covariance([(&by, a), (&by, b)], Progress::NONE).unwrap();
                let matrix = matrix.values();
                assert_close(
                    Some(matrix[0] + matrix[3] - matrix[1] - matrix[2]),
                    variance,
                    1e-7,
                    &what,
                );
                let gap = &difference.rows()[a];
                assert_eq!(gap.value(), Some(x - y), "{what}");
                assert_close(gap.std_error(), variance.sqrt(), 1e-7, &what);
                assert!((0.0..=1.0).contains(&gap.p_value().expect(&what)), "{what}");
                assert_eq!(ratio.rows()[a].value(), Some(x / y), "{what}");
                assert!(ratio.rows()[a].std_error() > Some(0.0), "{what}");
            }
        }
    }
}

/// The three methods estimate one variance. With 200 units they differ by a few percent, and
/// Woodruff's interval, which moves in steps of the data, by more.
#[test]
fn linearisation_jackknife_and_bootstrap_agree_for_every_estimator() {
    let table = Table::fixture("apistrat");
    let (weights, counts, strata) =
        (table.numbers("pw"), table.numbers("fpc"), table.groups("stype"));
    let variables = Variables::of(&table);
    let margin = survey_core::Calibration::new().margin(
        "sch_wide",
        &table.groups("sch_wide"),
        &[1072.0, 5122.0],
    );
    let plain = Design::builder(&weights).strata(&strata).fpc(&counts);
    let odd: Vec<bool> = (0..weights.len()).map(|row| row % 5 > 0).collect();
    for builder in [plain.clone(), plain.calibrate(margin)] {
        let linearised = builder.clone().build().unwrap();
        for replicates in
            [survey_core::Replicates::jackknife(), survey_core::Replicates::bootstrap(2000, 7)]
        {
            let replicated = builder.clone().replicates(replicates).build().unwrap();
            for estimator in ESTIMATORS {
                let [a, b] = [&linearised, &replicated].map(|design| {
                    variables.query(estimator, design).within(&odd).estimate().unwrap()
                });
                let tolerance = if estimator == "quantiles" { 0.15 } else { 0.06 };
                for (a, b) in a.rows().iter().zip(b.rows()) {
                    assert_eq!(a.value(), b.value(), "{estimator}");
                    assert_close(b.std_error(), a.std_error().unwrap(), tolerance, estimator);
                }
            }
        }
    }
}
