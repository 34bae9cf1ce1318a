//! Linearised variances against numerical derivatives of the whole procedure, for what R's
//! `survey` does not have. Scaling a PSU's design weights moves an estimate by that PSU's total.

use survey_core::{Calibration, Design, DesignBuilder, Distance, Estimates, Groups, LonelyPsu};

use crate::designs::{Table, assert_close, post_strata, two_margins};

fn check(
    what: &str,
    weights: &[f64],
    psus: &Groups,
    estimate: impl Fn(DesignBuilder) -> Estimates,
) {
    const STEP: f64 = 1e-5;
    let moved = |psu: u32, step: f64| {
        let scale = |(&weight, &code): (&f64, &u32)| {
            if code == psu { weight * (1.0 + step) } else { weight }
        };
        let weights: Vec<f64> = weights.iter().zip(psus.codes()).map(scale).collect();
        estimate(Design::builder(&weights).clusters(psus)).value().unwrap()
    };
    let slope = |psu: u32| (moved(psu, STEP) - moved(psu, -STEP)) / (2.0 * STEP);
    let totals: Vec<f64> = (0..psus.count() as u32).map(slope).collect();
    let variance = totals.len() as f64 * stat_math::vector::variance(&totals);
    assert_close(
        estimate(Design::builder(weights).clusters(psus)).std_error(),
        variance.sqrt(),
        1e-5,
        what,
    );
}

#[test]
fn the_gini_index_has_its_pairwise_value_and_its_influence() {
    let table = Table::fixture("apiclus2");
    let (weights, y) = (table.numbers("pw"), table.numbers("api_stu"));
    let pairs = || weights.iter().zip(&y);
    let gaps: f64 =
        pairs().flat_map(|(v, a)| pairs().map(move |(w, b)| v * w * (a - b).abs())).sum();
    let index =
        gaps / (2.0 * weights.iter().sum::<f64>() * pairs().map(|(w, y)| w * y).sum::<f64>());
    let gini = |builder: DesignBuilder| builder.build().unwrap().gini(&y).estimate().unwrap();
    assert_close(gini(Design::builder(&weights)).value(), index, 1e-12, "value");
    check("plain", &weights, &table.groups("dnum"), gini);
    check("post-stratified", &weights, &table.groups("dnum"), |b| {
        gini(b.calibrate(post_strata(&table)))
    });
}

#[test]
fn nonresponse_enters_the_variance_alone_and_before_calibration() {
    let table = Table::fixture("apiclus2");
    let (weights, y, classes) =
        (table.numbers("pw"), table.numbers("api_stu"), table.groups("awards"));
    let responded: Vec<bool> = (0..y.len()).map(|row| row % 3 > 0).collect();
    for calibration in [Calibration::new(), two_margins(&table).distance(Distance::Linear)] {
        check("non-response", &weights, &table.groups("dnum"), |builder| {
            let builder = builder.nonresponse(&classes, &responded).calibrate(calibration.clone());
            builder.build().unwrap().total(&y).estimate().unwrap()
        });
    }
}

/// With 300 post-strata, the sum over a stratum touches too many columns for Cov(X) to hold.
#[test]
fn many_post_strata_give_the_variance_of_explicit_residuals() {
    let (rows, cells) = (1800, 300);
    let y: Vec<f64> = (0..rows).map(|row| f64::from(row * 37 % 101)).collect();
    let levels = Groups::of(&(0..rows).map(|row| row % cells).collect::<Vec<_>>());
    let strata = Groups::of(
        &(0..rows).map(|row| if row < 2 { row + 2 } else { row / 900 }).collect::<Vec<_>>(),
    );
    let totals: Vec<f64> = (0..cells).map(|cell| f64::from(60 + cell)).collect();
    let builder = Design::unweighted(y.len()).strata(&strata).lonely_psu(LonelyPsu::Adjust);
    let design = builder
        .clone()
        .calibrate(Calibration::new().margin("cell", &levels, &totals))
        .build()
        .unwrap();

    let members = levels.members();
    let mean = |level: u32| {
        members.of(level as usize).iter().map(|&row| y[row as usize]).sum::<f64>() / 6.0
    };
    let residuals: Vec<f64> = (0..y.len())
        .map(|row| design.weights()[row] * (y[row] - mean(levels.codes()[row])))
        .collect();
    let explicit = builder.build().unwrap().total(&residuals).estimate().unwrap();
    assert_close(
        design.total(&y).estimate().unwrap().std_error(),
        explicit.std_error().unwrap(),
        1e-9,
        "total",
    );
}
