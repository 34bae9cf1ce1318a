//! Sources of replicate weights, and replicates made from a design.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::RngExt;
use rayon::prelude::*;
use survey_core::{
    Aggregate, Band, Design, DesignBuilder, Error, Function, Groups, LonelyPsu, Note, Progress,
    ReplicateKind, ReplicateSource, Replicates, SourceError, stream,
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

fn std_error(builder: DesignBuilder, y: &[f64]) -> Option<f64> {
    builder.build().unwrap().total(y).estimate().unwrap().std_error()
}

#[test]
fn made_replicates_match_r_on_two_stages() {
    let table = Table::fixture("apiclus2");
    let [districts, schools] = ["dnum", "snum"].map(|name| table.groups(name));
    let [second, y] = ["fpc2", "api_stu"].map(|name| table.numbers(name));
    // As if the 40 districts were drawn from 41, which leaves the second stage much to add.
    let first = vec![41.0; y.len()];
    let builder = Design::unweighted(y.len())
        .clusters(&districts)
        .clusters(&schools)
        .fpc(&first)
        .fpc(&second);
    // R's survey 4.5: svytotal(~api_stu, svydesign(~dnum + snum, fpc = ~first + fpc2)). The first
    // stage alone gives 5,768.
    let expected = 11808.215448;
    let made = |replicates| std_error(builder.clone().replicates(replicates), &y);
    assert_close(made(Replicates::jackknife()), expected, 1e-9, "jackknife");
    assert_close(made(Replicates::bootstrap(20_000, 1)), expected, 0.02, "bootstrap");
}

/// Up to three stages, with any mix of certain, lonely and replaced units.
#[test]
fn made_replicates_keep_the_linearised_variance_of_every_stage() {
    for seed in 0..30 {
        let mut rng = stream(seed.into(), 0);
        let mut ids = [vec![], vec![], vec![]];
        let mut populations = [vec![], vec![], vec![]];
        let fewest = if seed % 3 == 0 { 2 } else { 1 };
        let mut draw = |least: u32| {
            let sampled = rng.random_range(least..5);
            let unsampled = [0.0, 1.0, 1.0, 6.0, f64::INFINITY][rng.random_range(0..5)];
            (sampled, f64::from(sampled) + unsampled)
        };
        for stratum in 0..4 {
            let (psus, first) = draw(if stratum == 0 { fewest } else { 2 });
            for psu in 0..psus {
                let (homes, second) = draw(if psu == 0 { fewest } else { 2 });
                for home in 0..homes {
                    let (people, third) = draw(2);
                    for _ in 0..people {
                        ids.iter_mut().zip([stratum, psu, home]).for_each(|(all, id)| all.push(id));
                        populations
                            .iter_mut()
                            .zip([first, second, third])
                            .for_each(|(all, n)| all.push(n));
                    }
                }
            }
        }
        let y: Vec<f64> = ids[0].iter().map(|_| rng.random_range(-1.0..1.5)).collect();
        let weights: Vec<f64> = y.iter().map(|_| rng.random_range(1.0..3.0)).collect();
        let [strata, psus, homes] = ids.map(|ids| Groups::of(&ids));
        let lonely = [LonelyPsu::Fail, LonelyPsu::Adjust, LonelyPsu::Average][seed as usize % 3];
        let mut builder = Design::builder(&weights)
            .strata(&strata)
            .clusters(&psus)
            .clusters(&homes)
            .lonely_psu(lonely);
        for counts in &populations[..1 + seed as usize / 10] {
            builder = builder.fpc(counts);
        }

        let what = format!("seed {seed}");
        let expected = std_error(builder.clone(), &y).unwrap();
        let jackknife = builder.clone().replicates(Replicates::jackknife());
        assert_close(std_error(jackknife.clone(), &y), expected, 1e-9, &what);
        let bootstrap = builder.replicates(Replicates::bootstrap(4_000, seed));
        assert_close(std_error(bootstrap.clone(), &y), expected, 0.05, &what);

        for (made, tolerance) in [(jackknife, 1e-9), (bootstrap, 0.05)] {
            let stored = made.build().unwrap().replicate_weights(Progress::NONE).unwrap().unwrap();
            let replicates = Replicates::supplied(stored.columns, ReplicateKind::Bootstrap);
            let again = Design::builder(&weights).replicates(replicates.scale(stored.scale));
            assert_close(std_error(again, &y), expected, tolerance, &what);
        }
    }
}

#[test]
fn multipliers_are_refused_and_their_weights_taken_in_any_domain() {
    let rows = 120;
    let psus = Groups::from_keys((0..rows).map(|row| row / 6)).0;
    let y: Vec<f64> = (0..rows).map(|row| (row * row % 17) as f64).collect();
    let made = |replicates| {
        let design = Design::unweighted(rows).clusters(&psus).replicates(replicates).build();
        design.unwrap().replicate_weights(Progress::NONE).unwrap().unwrap().columns
    };
    let half = |r: usize, row: usize| f64::from((r & (row / 6 + 1)).count_ones() % 2);
    let halves = (0..32).map(|r| (0..rows).map(|row| 0.5 + half(r, row)).collect()).collect();
    let kinds = [
        (ReplicateKind::Bootstrap, made(Replicates::bootstrap(1_000, 1))),
        (ReplicateKind::Jk1, made(Replicates::jackknife())),
        (ReplicateKind::Fay(0.5), halves),
    ];
    // At a scale of 1 the weights are relative ones, whose mean is 1 too.
    for scale in [0.01, 1.0, 3.0, 400.0] {
        let weights: Vec<f64> =
            (0..rows).map(|row| scale * (0.2 + (row % 5) as f64 * 0.4)).collect();
        for (kind, multipliers) in &kinds {
            let design = |columns: Vec<Vec<f64>>| {
                let source = RowByRow { columns, readings: Arc::default() };
                Design::builder(&weights)
                    .replicates(Replicates::supplied(source, *kind))
                    .build()
                    .unwrap()
            };
            let wrong = design(multipliers.clone());
            for query in [wrong.mean(&y), wrong.gini(&y)] {
                let error = query.estimate().unwrap_err();
                assert!(matches!(error, Error::ReplicateMultipliers { .. }), "{error}");
            }

            let times =
                |column: &Vec<f64>| column.iter().zip(&weights).map(|(a, w)| a * w).collect();
            let right = design(multipliers.iter().map(times).collect());
            for only in 0..rows {
                let marks: Vec<bool> = (0..rows).map(|row| row == only).collect();
                right.total(&y).within(&marks).estimate().unwrap();
            }
        }
    }
}

#[test]
fn a_large_jackknife_agrees_with_fitting_every_replicate() {
    let (rows, units, mut rng) = (32_000, 4_500, stream(7.into(), 0));
    let unit_of_row: Vec<u32> = (0..rows).map(|row| row % units).collect();
    // The last unit is lonely.
    let stratum = |unit: u32| if unit + 1 == units { 9 } else { unit / 2_250 };
    let strata = Groups::from_keys(unit_of_row.iter().map(|&unit| stratum(unit))).0;
    let mut draw = |low: f64, high: f64| (0..rows).map(|_| rng.random_range(low..high)).collect();
    let [weights, logs]: [Vec<f64>; 2] = [draw(1.0, 3.0), draw(0.0, 2.0)];
    let y: Vec<f64> = logs.iter().map(|log| (log * log).exp()).collect();
    let psus = Groups::of(&unit_of_row);
    let design = Design::builder(&weights).strata(&strata).clusters(&psus);
    let design = design.lonely_psu(LonelyPsu::Adjust);
    let made = design.clone().replicates(Replicates::jackknife()).build().unwrap();

    let gini = |factor: &dyn Fn(u32) -> f64, order: &[u32]| {
        let (mut weight, mut total, mut pairs) = (0.0, 0.0, 0.0);
        for &row in order {
            let (w, y) = (weights[row as usize] * factor(row % units), y[row as usize]);
            pairs += w * (weight * y - total);
            (weight, total) = (weight + w, total + w * y);
        }
        pairs / (weight * total)
    };
    let mut order: Vec<u32> = (0..rows).collect();
    order.sort_by(|&a, &b| y[a as usize].total_cmp(&y[b as usize]));
    let (whole, share) = (gini(&|_| 1.0, &order), 1.0 / f64::from(units));
    let square = |dropped: u32| {
        let m = [2_250.0, 2_249.0].get(stratum(dropped) as usize).copied();
        let factor = |unit: u32| match m {
            None => share + f64::from(unit != dropped),
            Some(_) if unit == dropped => 0.0,
            Some(m) => {
                if stratum(unit) == stratum(dropped) {
                    m / (m - 1.0)
                } else {
                    1.0
                }
            }
        };
        m.map_or(1.0, |m| (m - 1.0) / m) * (gini(&factor, &order) - whole).powi(2)
    };
    let expected = (0..units).into_par_iter().map(square).sum::<f64>().sqrt();
    assert_close(made.gini(&y).estimate().unwrap().std_error(), expected, 3e-4, "Gini");

    // A total is linear, so its first order is exact.
    let total = made.function("total", Function::of(Aggregate::total(&y))).estimate().unwrap();
    let expected = design.build().unwrap().total(&y).estimate().unwrap().std_error().unwrap();
    assert_close(total.std_error(), expected, 1e-9, "total");
}
