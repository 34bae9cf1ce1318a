//! Functions of estimates, inequality, poverty lines, margins and curves, under every design.
//! `reference/functions.R` wrote the expected values, with R 4.5.3 and survey 4.5.

use survey_core::{
    Aggregate, Calibration, Contrast, Design, Distance, Error, Estimates, Family, Function, Glm,
    Groups, Index, Margins, Note, PovertyLine, Predictors, Query, ReplicateKind, Replicates,
    Scenario,
};

use crate::designs::{NAMES, Table, assert_close, named, post_strata};

struct Schools {
    score: Vec<f64>,
    tested: Vec<f64>,
    enrolled: Vec<f64>,
    meals: Vec<f64>,
    lines: Vec<f64>,
    is_large: Vec<f64>,
    won: Vec<bool>,
    lost: Vec<bool>,
    x: Predictors<'static>,
    /// The prediction for a winner, the effect of winning, and that of meals.
    margins: [Margins<'static>; 3],
}

fn columns(meals: &[f64], won: impl Fn(usize) -> bool) -> Predictors<'static> {
    let won: Vec<f64> = (0..meals.len()).map(|row| f64::from(won(row))).collect();
    let both: Vec<f64> = meals.iter().zip(&won).map(|(meals, won)| meals * won).collect();
    Predictors::new(meals.len())
        .numbers("meals", meals.to_vec())
        .numbers("won", won)
        .numbers("both", both)
}

fn gaussian(distances: &mut [f64]) {
    distances.iter_mut().for_each(|d| *d = (-0.5 * (*d / 15.0).powi(2)).exp());
}

impl Schools {
    fn of(table: &Table) -> Self {
        let [score, tested, enrolled, meals] =
            ["api00", "api_stu", "enroll", "meals"].map(|name| table.numbers(name));
        let won: Vec<bool> = table.texts("awards").iter().map(|award| award == "Yes").collect();
        let all = |has_won: bool| Scenario::new(columns(&meals, |_| has_won));
        let shifted = |step: f64| {
            let meals: Vec<f64> = meals.iter().map(|meals| meals + step).collect();
            Scenario::new(columns(&meals, |row| won[row]))
        };
        Self {
            margins: [
                Margins::new().predicted("won", all(true)),
                Margins::new().differences(all(false), [("won".to_owned(), all(true))]),
                Margins::new().slope("meals", [-1e-3, 1e-3].map(shifted), vec![2e-3; won.len()]),
            ],
            x: columns(&meals, |row| won[row]),
            lines: table.numbers("api99").iter().map(|score| score + 30.0).collect(),
            is_large: tested.iter().map(|&pupils| f64::from(pupils > 350.0)).collect(),
            lost: won.iter().map(|won| !won).collect(),
            score,
            tested,
            enrolled,
            meals,
            won,
        }
    }

    fn query<'a>(&'a self, statistic: &str, design: &'a Design) -> Query<'a> {
        use Aggregate as A;
        let Self { score, tested, meals, .. } = self;
        let of = Function::of;
        let model = Glm::new(&self.x, &self.is_large).family(Family::Binomial);
        let function = match statistic {
            "gap" => {
                1.0 - of(A::mean(score).filter(&self.lost)) / of(A::mean(score).filter(&self.won))
            }
            "missing" => of(A::total(tested)).ln() - of(A::mean(&self.enrolled)).sqrt(),
            "variance" => of(A::variance(score)),
            "cv" => of(A::standard_deviation(tested)) / of(A::mean(tested)),
            "slope" => of(A::covariance(score, meals)) / of(A::variance(meals)),
            "correlation" => of(A::correlation(score, meals)),
            "welfare" => of(A::mean(tested)) * (1.0 - of(A::gini(tested))),
            "lorenz" => return design.lorenz(tested, &[0.333]),
            "own_line" => return design.poverty(score, PovertyLine::ByRow(&self.lines), 1.0),
            "predicted" => return design.margins(model, &self.margins[0]),
            "difference" => return design.margins(model, &self.margins[1]),
            "effect" => return design.margins(model, &self.margins[2]),
            "curve" => return design.curve(meals, score, &[40.0], 1, &gaussian),
            index => return design.inequality(tested, &[index.parse().unwrap()]),
        };
        design.function(statistic, function)
    }
}

#[test]
fn each_agrees_with_its_definition_in_r_under_every_design() {
    let reference = Table::read("tests/reference/functions.csv");
    let [designs, statistics] = ["design", "statistic"].map(|name| reference.texts(name));
    let [values, errors] = ["value", "error"].map(|name| reference.numbers(name));
    for name in NAMES {
        let (table, design) = named(name);
        let schools = Schools::of(&table);
        let rows: Vec<usize> = (0..designs.len()).filter(|&row| designs[row] == name).collect();
        assert!(rows.len() >= 19, "{name}");
        for row in rows {
            let what = format!("{} under {name}", statistics[row]);
            let ours = schools.query(&statistics[row], &design).estimate().unwrap();
            assert_close(ours.value(), values[row], 1e-6, &what);
            assert_close(ours.std_error(), errors[row], 1e-5, &what);
            assert!(ours.interval().expect(&what).contains(values[row]), "{what}");
        }
    }
}

#[test]
fn a_domain_is_a_filter_and_a_contrast_has_the_domains_covariance() {
    let statistics =
        ["gap", "correlation", "theil", "palma", "lorenz", "own_line", "effect", "curve"];
    for name in NAMES.into_iter().chain(["bootstrap", "bootstrap_raked"]) {
        let (table, design) = named(name);
        let schools = Schools::of(&table);
        let halves = Groups::of(&(0..design.rows()).map(|row| row % 7 % 2).collect::<Vec<_>>());
        let odd: Vec<bool> = halves.codes().iter().map(|&code| code == 1).collect();
        for statistic in statistics {
            let what = format!("{statistic} under {name}");
            let query = || schools.query(statistic, &design);
            let by = query().by(&halves).estimate().unwrap();
            assert_eq!(
                by.rows()[1].estimate(),
                query().within(&odd).estimate().unwrap().estimate(),
                "{what}"
            );
            // A replicate that one half cannot fit leaves both, but only in their covariance.
            if by.rows().iter().all(|row| row.skipped_replicates() == 0) {
                let covariance = |i, j| by.covariance(i, j).expect(&what);
                let variance = covariance(0, 0) + covariance(1, 1) - 2.0 * covariance(0, 1);
                let gap = query().between(&halves, 0, 1, Contrast::Difference).estimate().unwrap();
                assert_close(gap.std_error(), variance.sqrt(), 1e-7, &what);
            }
        }
    }
}

#[test]
fn a_quantile_in_a_function_and_in_a_poverty_line_keeps_woodruffs_error() {
    for name in NAMES.into_iter().chain(["bootstrap", "bootstrap_raked"]) {
        let (table, design) = named(name);
        let y = table.numbers("api_stu");
        let median = design.median(&y).estimate().unwrap();
        let (value, interval) = (median.value().unwrap(), median.interval().expect(name));
        let quantile = || Function::of(Aggregate::quantile(&y, 0.5));
        let log = design.function("log", quantile().ln()).estimate().unwrap();
        // Replicates divide the share below it by their own sum of weights, or by the main one.
        let tolerance = if design.replicates().is_some() { 0.2 } else { 1e-9 };
        assert_close(log.std_error(), median.std_error().unwrap() / value, tolerance, name);

        // The poor are those below a fixed line, and those whom the line's error moves across it.
        let below = |median: f64| design.poverty(&y, 0.8 * median, 0.0).estimate().unwrap();
        let [low, high] = [interval.lower(), interval.upper()].map(|at| below(at).value().unwrap());
        let (fixed, slope) = (below(value), (high - low) / interval.width());
        let both =
            Estimates::joint_covariance([(&fixed, 0), (&median, 0)], survey_core::Progress::NONE)
                .unwrap();
        let variance = both[(0, 0)] + 2.0 * slope * both[(0, 1)] + slope * slope * both[(1, 1)];
        let line = PovertyLine::Relative { share: 0.8, of: &median };
        let relative = design.poverty(&y, line, 0.0).estimate().unwrap();
        assert_eq!(relative.value(), fixed.value(), "{name}");
        assert!(slope > 0.0, "{name}");
        assert_close(relative.std_error(), variance.sqrt(), 1e-7, name);
    }
}

#[test]
fn every_level_against_one_is_each_pair_in_turn() {
    let (table, design) = named("post_stratified");
    let (y, types, awards) =
        (table.numbers("api00"), table.groups("stype"), table.groups("awards"));
    let query = || design.mean(&y).by(&awards);
    let all = query().against(&types, &[2, 0], 1, Contrast::Ratio).estimate().unwrap();
    assert_eq!(all.rows().len(), 4);
    for row in all.rows() {
        let pair = query()
            .between(&types, row.compared().unwrap(), 1, Contrast::Ratio)
            .estimate()
            .unwrap();
        let expected = &pair.rows()[row.domain()];
        assert_eq!((row.estimate(), row.p_value()), (expected.estimate(), expected.p_value()));
    }
}

#[test]
fn what_has_no_value_or_no_error_says_why() {
    let psus = Groups::of(&[1, 1, 2, 2, 3, 3]);
    let design = Design::unweighted(6).clusters(&psus).build().unwrap();
    let y = [0.0, 0.0, 0.0, 4.0, 5.0, 9.0];
    let last = [false, false, false, false, true, true];
    let (mean, total) = (Aggregate::mean(&y), Aggregate::total(&y));
    let first = Groups::of(&[0, 0, 0, 1, 1, 1]);
    let by_half = |function| design.function("f", function).by(&first).estimate().unwrap();

    let inverse = by_half(1.0 / Function::of(total));
    assert_eq!(inverse.rows()[0].note(), Some(&Note::ZeroDenominator));
    assert_close(inverse.rows()[1].value(), 1.0 / 18.0, 1e-12, "the other domain");
    let gap = by_half(Function::of(mean.filter(&last)) - Function::of(mean));
    assert_eq!(gap.rows()[0].note(), Some(&Note::NoRows));
    assert_eq!((gap.rows()[1].value(), gap.rows()[1].note()), (Some(1.0), Some(&Note::OnePsu)));

    let indices = design.inequality(&y, &[Index::Theil, Index::QuintileRatio]).estimate().unwrap();
    let theil = y[3..].iter().map(|y| y / 3.0 * (y / 3.0_f64).ln()).sum::<f64>() / 6.0;
    assert_close(indices.rows()[0].value(), theil, 1e-12, "zeros add nothing");
    assert_eq!(indices.rows()[1].note(), Some(&Note::ZeroDenominator));
    let logs = || design.inequality(&y, &[Index::MeanLogDeviation]);
    assert!(matches!(logs().estimate(), Err(Error::Incomes { count: 3, row: 0, .. })));
    assert!(logs().within(&last).estimate().is_ok());
}

#[test]
fn imputations_follow_rubin_and_barnard_under_every_design() {
    for name in NAMES {
        let (table, design) = named(name);
        let columns = ["api00", "api99"].map(|name| table.numbers(name));
        let awards = table.groups("awards");
        let each = columns.each_ref().map(|y| design.mean(y).by(&awards).estimate().unwrap());
        let pooled = Estimates::pooled(each.to_vec()).unwrap();
        let gap = |row: usize| {
            each[0].rows()[row].value().unwrap() - each[1].rows()[row].value().unwrap()
        };
        let within = |a, b| each.iter().map(|own| own.covariance(a, b).unwrap() / 2.0).sum::<f64>();
        let between = |a, b| 1.5 * gap(a) * gap(b) / 2.0;
        assert_close(pooled.covariance(0, 1), within(0, 1) + between(0, 1), 1e-9, name);

        let (row, total) = (&pooled.rows()[1], within(1, 1) + between(1, 1));
        assert_close(row.value(), each[1].rows()[1].value().unwrap() + gap(1) / 2.0, 1e-12, name);
        assert_close(row.std_error(), total.sqrt(), 1e-9, name);
        let (missing, complete) = (between(1, 1) / total, each[0].rows()[1].df().unwrap());
        let observed = (complete + 1.0) / (complete + 3.0) * complete * (1.0 - missing);
        assert_close(row.df(), (missing * missing + observed.recip()).recip().max(1.0), 1e-9, name);
        assert!(row.interval().unwrap().width() > 2.0 * 1.96 * total.sqrt(), "{name}");
    }
}

#[test]
fn a_pooled_share_keeps_its_interval_and_a_row_that_one_imputation_lacks_is_null() {
    let design = Design::unweighted(8).build().unwrap();
    let share = |cases: usize, last: u32| {
        let y: Vec<f64> = (0..8).map(|row| f64::from(row < cases)).collect();
        let domains = Groups::from_codes(vec![0, 0, 0, 0, 0, 0, last, last], 2).unwrap();
        design.mean(&y).by(&domains).estimate().unwrap()
    };
    let pooled = Estimates::pooled(vec![share(0, 1), share(1, 1), share(1, 0)]).unwrap();
    let interval = pooled.rows()[0].interval().unwrap();
    assert!(interval.lower() >= 0.0 && interval.upper() > 0.4 && interval.upper() <= 1.0);
    assert_eq!(pooled.rows()[1].value(), None);
    assert!(pooled.rows()[1].note().unwrap().to_string().starts_with("in some imputations"));
    let other = design.total(&[1.0; 8]).estimate().unwrap();
    assert!(matches!(
        Estimates::pooled(vec![share(1, 1), other]),
        Err(Error::DifferentTerms { imputation: 1 })
    ));
}

/// R's `calibrate(design, ~ stype + api99, c(6194, 755, 1018, 3914069))`.
#[test]
fn calibration_to_a_numeric_total_agrees_with_r() {
    let table = Table::fixture("apiclus1");
    let [weights, fpc, score, earlier] =
        ["pw", "fpc", "api00", "api99"].map(|name| table.numbers(name));
    let districts = table.groups("dnum");
    let builder = Design::builder(&weights).clusters(&districts).fpc(&fpc);
    for (distance, mean, errors) in [
        (Distance::Linear, 665.30907116578, [3.4417531164, 3.94819288302]),
        (Distance::Raking, 665.39379600015, [3.43775353983, 3.88504805517]),
    ] {
        // Beside a margin, neither the number's origin nor its units matter, even at a total of 0.
        for (origin, unit) in [(0.0, 1.0), (3_914_069.0 / 6194.0, 1.0), (900.0, 1e9), (0.0, 1e-9)] {
            let values: Vec<f64> = earlier.iter().map(|x| (x - origin) * unit).collect();
            let total = (3_914_069.0 - 6194.0 * origin) * unit;
            let calibration = post_strata(&table).total("api99", &values, total).distance(distance);
            let calibrated = builder.clone().calibrate(calibration);
            let both = [calibrated.clone(), calibrated.replicates(Replicates::jackknife())];
            for (builder, error) in both.into_iter().zip(errors) {
                let ours = builder.build().unwrap().mean(&score).estimate().unwrap();
                assert_close(ours.value(), mean, 1e-9, "mean");
                assert_close(ours.std_error(), error, 1e-7, "error");
            }
        }
    }
    let alone = |total| {
        let calibration =
            Calibration::new().total("api99", &earlier, total).distance(Distance::Linear);
        builder.clone().calibrate(calibration.bounds(0.5, 2.0)).build()
    };
    let total = alone(3_914_069.0).unwrap().total(&score).estimate().unwrap();
    assert_close(total.value(), 4153089.2060684, 1e-9, "total");
    assert_close(total.std_error(), 24357.6486099, 1e-7, "its error");
    assert!(matches!(alone(3e9), Err(Error::TotalMissed { .. })));
}

#[test]
fn a_scale_for_each_replicate_gives_the_stratified_jackknife() {
    let (weights, y) = ([2.0, 3.0, 4.0, 4.0, 5.0], [1.0, 5.0, 2.0, 9.0, 4.0]);
    let columns = vec![
        vec![0.0, 6.0, 4.0, 4.0, 5.0],
        vec![4.0, 0.0, 4.0, 4.0, 5.0],
        vec![2.0, 3.0, 0.0, 6.0, 7.5],
        vec![2.0, 3.0, 6.0, 0.0, 7.5],
        vec![2.0, 3.0, 6.0, 6.0, 0.0],
    ];
    let with = |scales: &[f64]| {
        let replicates = Replicates::supplied(columns.clone(), ReplicateKind::Jk1).scales(scales);
        Design::builder(&weights).replicates(replicates).build()
    };
    let design = with(&[0.5, 0.5, 2.0 / 3.0, 2.0 / 3.0, 2.0 / 3.0]).unwrap();
    // The strata's totals of wy have the variances 13² and 3/2 · (8² + 36² + 20² − 64²/3).
    assert_close(
        design.total(&y).estimate().unwrap().std_error(),
        761.0_f64.sqrt(),
        1e-12,
        "total",
    );
    assert!(with(&[0.5, 0.5]).is_err() && with(&[0.5, 0.5, 0.5, 0.5, -0.5]).is_err());
}

#[test]
fn a_function_of_heaped_quantiles_reaches_the_next_heaps() {
    // Either decile is one row away from the next heap.
    let heaps = [(100.0, 99), (200.0, 801), (400.0, 100)];
    let y: Vec<f64> = heaps.iter().flat_map(|&(value, count)| vec![value; count]).collect();
    let quantile = |p| Function::of(Aggregate::quantile(&y, p));
    let design = Design::unweighted(y.len()).build().unwrap();
    let ratio = design.function("ratio", quantile(0.9) / quantile(0.1)).estimate().unwrap();
    assert_eq!(ratio.value(), Some(1.0));
    assert_eq!(ratio.interval().unwrap().upper(), 4.0);
}
