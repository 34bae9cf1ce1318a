//! Sources of replicate weights, and replicates made from a design.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use survey_core::{
    Band, Design, Error, Groups, Note, Progress, ReplicateKind, ReplicateSource, Replicates,
    SourceError,
};

use crate::crossing::{ESTIMATORS, Variables};
use crate::designs::{Table, assert_close, named, stored_replicates};

/// Gives all replicates side by side, a row at a time, as a text file would.
struct RowByRow {
    columns: Vec<Vec<f64>>,
    readings: Arc<AtomicUsize>,
}

impl ReplicateSource for RowByRow {
    fn count(&self) -> usize {
        self.columns.len()
    }

    fn stream<'a>(
        &self,
        replicates: Range<usize>,
        wanted: &[bool],
        start: &(dyn Fn(Range<usize>) -> Band<'a> + Sync),
    ) -> Result<Vec<Band<'a>>, SourceError> {
        self.readings.fetch_add(1, Ordering::Relaxed);
        let mut band = start(replicates.clone());
        for row in (0..self.columns[0].len()).filter(|&row| wanted[row]) {
            band.push(
                row,
                &self.columns[replicates.clone()].iter().map(|c| c[row]).collect::<Vec<_>>(),
            );
        }
        Ok(vec![band])
    }
}

fn supplied(weights: &[f64], source: impl ReplicateSource + 'static) -> Design {
    Design::builder(weights)
        .replicates(Replicates::supplied(source, ReplicateKind::Bootstrap))
        .build()
        .unwrap()
}

#[test]
fn rows_and_columns_give_the_same_bits_and_sums_share_one_reading() {
    let table = Table::fixture("apiclus2");
    let (weights, variables) = (table.numbers("pw"), Variables::of(&table));
    let readings = Arc::new(AtomicUsize::new(0));
    let by_row = supplied(
        &weights,
        RowByRow { columns: stored_replicates(&weights), readings: readings.clone() },
    );
    let [a, b] = [by_row, supplied(&weights, stored_replicates(&weights))].map(|design| {
        let queries = ESTIMATORS.iter().map(|name| variables.query(name, &design)).collect();
        let all = design.estimate_all(queries).unwrap();
        all.iter()
            .flat_map(|estimates| estimates.rows())
            .map(|row| row.estimate())
            .collect::<Vec<_>>()
    });
    assert_eq!(a, b);
    // The Gini index takes the second.
    assert_eq!(readings.load(Ordering::Relaxed), 2);
}

#[test]
fn a_bad_or_absent_replicate_weight_is_located() {
    let y = [1.0, 2.0, 3.0];
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let columns = vec![vec![1.0; 3], vec![1.0, 1.0, bad]];
        let by_row = RowByRow { columns: columns.clone(), readings: Arc::default() };
        for design in [supplied(&[1.0; 3], columns), supplied(&[1.0; 3], by_row)] {
            for query in [design.mean(&y), design.gini(&y)] {
                let error = query.estimate().unwrap_err();
                assert!(
                    matches!(error, Error::ReplicateWeight { replicate: 1, row: 2, .. }),
                    "{error}"
                );
            }
        }
    }
    let short =
        supplied(&[1.0; 3], RowByRow { columns: vec![vec![1.0; 2]; 2], readings: Arc::default() });
    assert_eq!(short.mean(&y).estimate().unwrap_err().row(), Some(2));
}

#[test]
fn replicates_in_which_a_domain_is_empty_are_left_out_and_counted() {
    let columns =
        vec![vec![0.0, 0.0, 3.0, 3.0], vec![2.0, 0.0, 0.0, 0.0], vec![1.0, 3.0, 2.0, 2.0]];
    let (y, domains) = ([1.0, 5.0, 7.0, 9.0], Groups::of(&[0, 0, 1, 1]));
    let means = supplied(&[1.0; 4], columns).mean(&y).by(&domains).estimate().unwrap();
    let [spread, one_psu] = means.rows() else { panic!("two rows") };
    assert_eq!(spread.skipped_replicates(), 1);
    assert_close(
        spread.std_error(),
        f64::sqrt((4.0 + 1.0) / 2.0),
        1e-12,
        "two replicates are left",
    );
    assert_eq!((one_psu.std_error(), one_psu.note()), (None, Some(&Note::OnePsu)));
}

#[test]
fn stored_replicates_of_a_jackknife_keep_the_variance_of_a_total() {
    let (table, design) = named("jackknife_stratified");
    let y = table.numbers("api_stu");
    let stored = design.replicate_weights(Progress::NONE).unwrap().unwrap();
    let replicates = Replicates::supplied(stored.columns, ReplicateKind::Jk1).scale(stored.scale);
    let again = Design::builder(design.weights()).replicates(replicates).build().unwrap();
    let expected = design.total(&y).estimate().unwrap().std_error().unwrap();
    assert_close(again.total(&y).estimate().unwrap().std_error(), expected, 1e-10, "total");
}

/// The first PSU is taken for certain, so only its second stage adds variance.
#[test]
fn made_replicates_resample_within_a_psu_taken_for_certain() {
    let (strata, psus) = (Groups::of(&[0, 0, 0, 1, 1, 1]), Groups::of(&[0, 0, 0, 1, 2, 3]));
    let (first, second) = ([1.0, 1.0, 1.0, 9.0, 9.0, 9.0], [30.0, 30.0, 30.0, 1.0, 1.0, 1.0]);
    let y = [1.0, 2.0, 6.0, 4.0, 5.0, 9.0];
    let builder = Design::unweighted(6).strata(&strata).clusters(&psus).fpc(&first).fpc(&second);
    // N²(1 − f)s²/n in each stratum; both have s² = 7.
    let expected = f64::sqrt(900.0 * 0.9 * 7.0 / 3.0 + 81.0 * (2.0 / 3.0) * 7.0 / 3.0);
    let made = |replicates| builder.clone().replicates(replicates);
    let designs = [
        (builder.clone(), 1e-12),
        (made(Replicates::jackknife()), 1e-12),
        (made(Replicates::bootstrap(4000, 5)), 0.04),
    ];
    for (builder, tolerance) in designs {
        assert_close(
            builder.build().unwrap().total(&y).estimate().unwrap().std_error(),
            expected,
            tolerance,
            "total",
        );
    }
}
