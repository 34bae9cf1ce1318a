//! Regression under every design. `reference/glm.R` wrote R's values (R 4.5.3, survey 4.5).

use survey_core::rand::RngExt;
use survey_core::{
    Contrast, Design, Estimate, Estimates, Family, Glm, Groups, Intervals, LonelyPsu, Margins,
    Note, Predictors, ReplicateKind, Replicates, Scenario,
};

use crate::designs::{NAMES, Table, assert_close, named};

fn ours(model: &str, table: &Table, design: &Design) -> Estimates {
    let [score, meals, earlier, tested, enrolled] =
        ["api00", "meals", "api99", "api_stu", "enroll"].map(|name| table.numbers(name));
    let stype = table.groups("stype");
    let won: Vec<bool> = table.texts("awards").iter().map(|award| award == "Yes").collect();
    let (outcome, exposure) = (
        Vec::from_iter(won.iter().map(|&won| f64::from(won))),
        Vec::from_iter(enrolled.iter().map(|n| n.ln())),
    );
    let start = Predictors::new(design.rows());
    let x = match model {
        "logit" => start.numbers("meals", &meals).numbers("api99", &earlier),
        "poisson" => start.categories("stype", &stype),
        "domain" => start.numbers("meals", &meals),
        _ => start.numbers("meals", &meals).categories("stype", &stype),
    };
    let query = match model {
        "logit" => design.glm(Glm::new(&x, &outcome).family(Family::Binomial)),
        "poisson" => design.glm(Glm::new(&x, &tested).family(Family::Poisson).offset(&exposure)),
        "domain" => design.glm(Glm::new(&x, &score)).within(&won),
        _ => design.glm(Glm::new(&x, &score)),
    };
    query.intervals(Intervals::Plain).estimate().unwrap()
}

#[test]
fn every_family_agrees_with_r_under_every_design() {
    let reference = Table::read("tests/reference/glm.csv");
    let [designs, models] = ["design", "model"].map(|name| reference.texts(name));
    let [values, errors] = ["value", "error"].map(|name| reference.numbers(name));
    for name in NAMES {
        let (table, design) = named(name);
        let rows: Vec<usize> = (0..designs.len()).filter(|&row| designs[row] == name).collect();
        assert_eq!(rows.len(), 13, "{name}");
        for rows in rows.chunk_by(|&a, &b| models[a] == models[b]) {
            let what = format!("{} under {name}", models[rows[0]]);
            let found = ours(&models[rows[0]], &table, &design);
            if models[rows[0]] == "test" {
                let test = found.wald_test(0, 2..4, 0.0).unwrap();
                assert_close(Some(test.statistic), values[rows[0]], 1e-7, &what);
                // R takes the df of replicates from the rank of their weights.
                assert!(
                    design.replicates().is_some() || test.ddf == Some(errors[rows[0]]),
                    "{what}"
                );
                continue;
            }
            for (&row, found) in rows.iter().zip(found.rows()) {
                assert_close(found.value(), values[row], 1e-7, &what);
                assert_close(found.std_error(), errors[row], 1e-6, &what);
            }
        }
    }
}

/// Separate fits in two groups are one fit with every term split by group.
#[test]
fn a_difference_between_groups_is_an_interaction() {
    for name in NAMES.into_iter().chain(["bootstrap", "bootstrap_raked"]) {
        let (table, design) = named(name);
        let (meals, rows) = (table.numbers("meals"), design.rows());
        let share: Vec<f64> = table.numbers("api00").iter().map(|score| score / 1000.0).collect();
        let halves = Groups::of(&(0..rows).map(|row| row % 7 % 2).collect::<Vec<_>>());
        let x = Predictors::new(rows).numbers("meals", &meals);
        let slopes = [None, Some("half[1]:meals".to_owned())];
        let split = x.clone().categories("half", &halves).indicators(
            slopes,
            halves.codes(),
            Some(meals[..].into()),
        );
        for family in [Family::Gaussian, Family::Binomial, Family::Poisson] {
            let what = format!("{family} under {name}");
            let query =
                |x| design.glm(Glm::new(x, &share).family(family)).intervals(Intervals::Plain);
            let gaps = query(&x).between(&halves, 1, 0, Contrast::Difference).estimate().unwrap();
            let joint = query(&split).estimate().unwrap();
            for (gap, term) in gaps.rows().iter().zip(&joint.rows()[2..]) {
                assert_close(gap.value(), term.value().unwrap(), 1e-7, &what);
                assert_close(gap.std_error(), term.std_error().unwrap(), 1e-6, &what);
            }
            let statistic = joint.wald_test(0, 2..4, 0.0).unwrap().statistic;
            assert_close(
                gaps.wald_test(0, 0..2, 0.0).map(|test| test.statistic),
                statistic,
                1e-6,
                &what,
            );
        }
    }
}

#[test]
fn a_domain_withholds_only_what_it_cannot_estimate() {
    let (table, design) = named("stratified");
    let (score, meals, stype) =
        (table.numbers("api00"), table.numbers("meals"), table.groups("stype"));
    let twice: Vec<f64> = meals.iter().map(|meals| 2.0 * meals).collect();
    let x = Predictors::new(200)
        .numbers("meals", &meals)
        .categories("stype", &stype)
        .numbers("twice", &twice);
    let without = |level: u32| {
        let others: Vec<bool> = stype.codes().iter().map(|&code| code != level).collect();
        let fit = design.glm(Glm::new(&x, &score)).within(&others).estimate().unwrap();
        fit.rows().iter().map(|row| row.std_error().is_some()).collect::<Vec<_>>()
    };
    assert_eq!(without(1), [true, true, false, true, false]);
    assert_eq!(without(0), [false, true, false, false, false]);

    // Only the high schools are separated.
    let coin = |row: usize| {
        if stype.codes()[row] == 1 { meals[row] > 30.0 } else { row.is_multiple_of(2) }
    };
    let y: Vec<f64> = (0..200).map(|row| f64::from(coin(row))).collect();
    let x = Predictors::new(200).numbers("meals", &meals);
    let fit = design.glm(Glm::new(&x, &y).family(Family::Binomial)).by(&stype).estimate().unwrap();
    for row in fit.rows() {
        let is_separated =
            matches!(row.note(), Some(Note::Other(why)) if why.contains("separation: `meals`"));
        assert_eq!((is_separated, row.value().is_none()), (row.domain() == 1, row.domain() == 1));
    }
    let error = design.glm(Glm::new(&x, &score).family(Family::Binomial)).estimate().unwrap_err();
    assert_eq!(error.row(), Some(0));
}

/// Rows with an offset are never merged, so an offset of zero gives the fit row by row.
#[test]
fn merging_equal_rows_changes_nothing() {
    for name in NAMES.into_iter().chain(["bootstrap", "bootstrap_raked"]) {
        let (table, design) = named(name);
        let (stype, zeros) = (table.groups("stype"), vec![0.0; design.rows()]);
        let band: Vec<f64> =
            table.numbers("meals").iter().map(|meals| (meals / 30.0).floor()).collect();
        let share: Vec<f64> = table.numbers("api00").iter().map(|score| score / 1000.0).collect();
        let halves = Groups::of(&(0..design.rows()).map(|row| row % 2).collect::<Vec<_>>());
        let x = Predictors::new(design.rows()).numbers("band", &band).categories("stype", &stype);
        assert!(x.patterns().unwrap().unwrap().count() <= 12);
        for family in [Family::Gaussian, Family::Binomial, Family::Poisson] {
            let model = Glm::new(&x, &share).family(family);
            let [merged, plain] = [model, model.offset(&zeros)]
                .map(|model| design.glm(model).by(&halves).estimate().unwrap());
            for (merged, plain) in merged.rows().iter().zip(plain.rows()) {
                assert_close(merged.value(), plain.value().unwrap(), 1e-8, name);
                assert_close(merged.std_error(), plain.std_error().unwrap(), 1e-6, name);
            }
        }
    }
}

#[test]
fn one_unit_gives_no_standard_error_but_a_census_gives_zero() {
    for name in ["clustered", "post_stratified", "jackknife"] {
        let (table, design) = named(name);
        let (score, districts) = (table.numbers("api00"), table.groups("dnum"));
        let alone = Groups::from_keys(districts.codes().iter().map(|&code| code == 3)).0;
        let x = Predictors::without_intercept(design.rows()).categories("alone", &alone);
        let fit = design.glm(Glm::new(&x, &score)).estimate().unwrap();
        assert_eq!(
            [0, 1].map(|term| fit.rows()[term].std_error().is_some()),
            [true, false],
            "{name}"
        );
    }
    let (census, x) =
        (Design::builder(&[1.0; 3]).fpc(&[3.0; 3]).build().unwrap(), Predictors::new(3));
    assert_eq!(
        census.glm(Glm::new(&x, &[1.0, 2.0, 6.0])).estimate().unwrap().std_error(),
        Some(0.0)
    );
}

/// A stratified sample that is too large for each replicate of its jackknife to be fitted whole.
/// Its last stratum has one PSU.
struct Large {
    design: Design,
    age: Vec<f64>,
    kind: Groups,
    y: Vec<f64>,
}

impl Large {
    const ROWS: usize = 8_000;

    fn new() -> Self {
        let mut rng = survey_core::stream(7.into(), 0);
        let psus: Vec<usize> = (0..Self::ROWS).map(|_| rng.random_range(0..301)).collect();
        let strata = Groups::of(&psus.iter().map(|psu| psu / 4).collect::<Vec<_>>());
        let mut draw =
            |most: f64| Vec::from_iter((0..Self::ROWS).map(|_| rng.random_range(0.0..most)));
        let (weights, age) = (draw(9.0), Vec::from_iter(draw(20.0).into_iter().map(f64::floor)));
        let kind = Groups::from_keys(draw(1.0).into_iter().map(|u| u < 0.3)).0;
        let y = draw(60.0).into_iter().zip(&age).map(|(u, age)| f64::from(u < age + 5.0)).collect();
        let psus = Groups::of(&psus);
        let design = Design::builder(&weights).strata(&strata).clusters(&psus);
        let design = design.lonely_psu(LonelyPsu::Adjust).replicates(Replicates::jackknife());
        Self { design: design.build().unwrap(), age, kind, y }
    }

    /// The coefficients and then a margin and an effect, in the whole sample and in two domains.
    fn errors(&self, design: &Design, family: Family, merges: bool) -> Vec<f64> {
        let (rows, zeros) = (Self::ROWS, vec![0.0; Self::ROWS]);
        let x = Predictors::new(rows).numbers("age", &self.age).categories("kind", &self.kind);
        let profiles = x.patterns().unwrap().unwrap();
        let examples = Vec::from_iter(profiles.members().iter().map(|rows| rows[0]));
        let at = |age: f64| {
            let x = Predictors::new(rows)
                .numbers("age", vec![age; rows])
                .categories("kind", &self.kind);
            Scenario::new(x.select(&examples))
        };
        let margins = Margins::new().profiles(&profiles).predicted("3", at(3.0));
        let margins = margins.differences(at(3.0), [("9".into(), at(9.0))]);
        let model = Glm::new(&x, &self.y).family(family);
        let model = if merges { model } else { model.offset(&zeros) };
        let halves = Groups::from_keys((0..rows).map(|row| row % 9 == 0)).0;
        let queries = [design.glm(model), design.margins(model, &margins)];
        let all = queries.into_iter().flat_map(|query| [query.clone(), query.by(&halves)]);
        let errors =
            |all: Estimates| Vec::from_iter(all.rows().iter().map(|row| row.std_error().unwrap()));
        all.flat_map(|query| errors(query.estimate().unwrap())).collect()
    }
}

#[test]
fn the_shortcuts_give_the_errors_of_fitting_each_replicate_to_its_rows() {
    let sample = Large::new();
    let jackknife = sample.design.replicate_weights(survey_core::Progress::NONE).unwrap().unwrap();
    // One scale serves the written replicates, so those of the strata of four were drawn inwards.
    let main = sample.design.weights();
    let restored = |(at, column): (usize, &Vec<f64>)| {
        let spread = if at < 300 { (jackknife.scale / 0.75).sqrt() } else { 1.0 };
        Vec::from_iter(column.iter().zip(main).map(|(own, main)| main + spread * (own - main)))
    };
    let rounded = |column: Vec<f64>| Vec::from_iter(column.into_iter().map(|own| own.max(0.0)));
    let columns = Vec::from_iter(jackknife.columns.iter().enumerate().map(restored).map(rounded));
    let scales = [vec![0.75; 300], vec![jackknife.scale]].concat();
    let supplied = Replicates::supplied(columns, ReplicateKind::Jk1).scales(&scales);
    let supplied = Design::builder(main).replicates(supplied).build().unwrap();
    for family in [Family::Gaussian, Family::Binomial] {
        let expected = sample.errors(&supplied, family, false);
        for (design, tolerance) in [(&supplied, 1e-7), (&sample.design, 1e-5)] {
            for (found, expected) in sample.errors(design, family, true).into_iter().zip(&expected)
            {
                assert_close(Some(found), *expected, tolerance, &family.to_string());
            }
        }
    }
}

/// A second stage below PSUs that are a negligible share changes no variance, but has each term
/// summed from the influence of its rows.
#[test]
fn summing_eight_terms_at_once_gives_what_each_gives_alone() {
    let (Large { age, y, .. }, rows) = (Large::new(), Large::ROWS);
    let weights = Vec::from_iter((0..rows).map(|row| (1 + row % 7) as f64));
    let (psus, kinds) = (
        Groups::from_keys((0..rows).map(|row| row % 97)).0,
        Groups::from_keys((0..rows).map(|row| row % 11)).0,
    );
    let (each_row, many) = (Groups::each_row(rows), vec![1e15; rows]);
    let one_stage = Design::builder(&weights).clusters(&psus);
    let designs = [one_stage.clone(), one_stage.clusters(&each_row).fpc(&many).fpc(&many)];
    let designs = designs.map(|design| design.build().unwrap());
    let exact_age =
        Vec::from_iter(age.iter().zip(0..).map(|(age, row)| age + f64::from(row) / 1e4));
    for age in [&age, &exact_age] {
        let x = Predictors::new(rows).numbers("age", age).categories("kind", &kinds);
        let at_ten =
            Predictors::new(rows).numbers("age", vec![10.0; rows]).categories("kind", &kinds);
        let margins = Margins::new().predicted("10", Scenario::new(at_ten));
        let model = Glm::new(&x, &y).family(Family::Binomial);
        let [together, alone] = designs.each_ref().map(|design| {
            let all = [design.glm(model), design.margins(model, &margins)]
                .map(|query| query.estimate().unwrap());
            let estimates = all.iter().flat_map(Estimates::rows).map(|row| row.estimate().unwrap());
            let figures =
                |own: Estimate| [own.std_error().unwrap(), own.interval().unwrap().width()];
            Vec::from_iter(estimates.flat_map(figures))
        });
        for (together, alone) in together.into_iter().zip(alone) {
            assert_close(Some(together), alone, 1e-8, "errors and widths");
        }
    }
}
