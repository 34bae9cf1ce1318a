//! One built design for many queries: from several threads, together, and cancelled.

use survey_core::{Design, Error, Estimates, Progress};

use crate::contracts::assert_cancels;
use crate::crossing::{ESTIMATORS, Variables};
use crate::designs::{Table, assert_close, named, two_margins};

const DESIGNS: [&str; 5] =
    ["two_stage", "raked", "jackknife_raked", "bootstrap_raked", "post_stratified_weights"];

#[test]
fn a_build_and_every_query_can_be_cancelled() {
    let table = Table::fixture("apiclus1");
    let weights = table.numbers("pw");
    let builder = Design::builder(&weights).calibrate(two_margins(&table));
    assert_cancels(1, |progress| builder.clone().progress(progress).build());
    for name in DESIGNS {
        let (table, design) = named(name);
        let variables = Variables::of(&table);
        for estimator in ESTIMATORS {
            let query = || variables.query(estimator, &design);
            // The first query also calibrates the replicates, and so asks more often.
            query().estimate().unwrap();
            assert_cancels(1, |progress| query().progress(progress).estimate());
        }
    }
}

#[test]
fn later_queries_from_any_thread_get_the_bits_of_the_first() {
    for name in DESIGNS {
        let (table, design) = named(name);
        let y = table.numbers("api00");
        let mean = || design.mean(&y).estimate().unwrap().estimate().unwrap();
        let first = mean();
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| assert_eq!(mean(), first, "{name}"));
            }
        });
    }
}

/// The totals of two variables in every domain add up to one total, and so must their covariances.
#[test]
fn covariances_across_domains_and_queries_sum_to_the_variance_of_the_sum() {
    for name in DESIGNS {
        let (table, design) = named(name);
        let [x, y] = ["api00", "api_stu"].map(|name| table.numbers(name));
        let domains = table.groups("stype");
        let queries = vec![design.total(&x).by(&domains), design.total(&y).by(&domains)];
        let results = design.estimate_all(queries).unwrap();
        let rows = results.iter().flat_map(|result| (0..3).map(move |row| (result, row)));
        let joint = Estimates::joint_covariance(rows, Progress::NONE).unwrap();

        let both: Vec<f64> = x.iter().zip(&y).map(|(x, y)| x + y).collect();
        let whole = design.total(&both).estimate().unwrap();
        assert_close(whole.std_error(), joint.values().iter().sum::<f64>().sqrt(), 1e-8, name);
        assert_close(results[1].covariance(0, 2), joint[(3, 5)], 1e-9, name);
        assert_eq!(results[1].covariance_matrix().unwrap()[(1, 1)], joint[(4, 4)]);

        let other = named(name).1.total(&x).estimate().unwrap();
        let mixed = Estimates::joint_covariance([(&whole, 0), (&other, 0)], Progress::NONE);
        assert!(matches!(mixed, Err(Error::DifferentDesigns)));
    }
}
