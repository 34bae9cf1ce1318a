//! One table and one design, asked many questions.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use amostra::survey::{
    DesignSpec, Estimate, MakeReplicates, MarginSpec, Statistic, Survey, SurveyDesign, SurveyGlm,
    Totals,
};
use amostra::{Column, Data, ErrorKind, Observer, Options, Phrase, Progress, Report, Result};

pub fn fixture(name: &str) -> Data {
    Data::open(format!("{}/../../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn districts() -> DesignSpec {
    DesignSpec {
        weights: Some("pw".into()),
        clusters: vec!["dnum".into()],
        fpc: vec!["fpc".into()],
        ..DesignSpec::default()
    }
}

fn design(spec: &DesignSpec) -> SurveyDesign {
    SurveyDesign::new(&fixture("apiclus1.csv"), spec, &Options::default()).unwrap()
}

fn mean(y: &str) -> Statistic::Mean {
    Statistic::Mean { y: y.split(',').map(Into::into).collect() }
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found / expected - 1.0).abs() < 1e-6, "found {found}, expected {expected}");
}

fn post_stratified() -> Result<DesignSpec> {
    let counts = Data::from_batch(Column::into_batch([
        Column::of_texts("stype", ["E", "H", "M"].map(Some)),
        Column::of_numbers("schools", vec![4421.0, 755.0, 1018.0]),
    ])?);
    let margin = MarginSpec { columns: vec!["stype".into()], totals: Totals::Table(counts) };
    Ok(DesignSpec { margins: vec![margin], ..districts() })
}

#[test]
fn threads_share_one_calibrated_design() -> Result<()> {
    let (spec, options) = (post_stratified()?, Options::default());
    let shared = design(&spec);
    let conditions = ["true", "stype = 'H'", "meals > 50", "ell < 20"];
    let answers: Vec<Result<Report>> = std::thread::scope(|scope| {
        let ask = |condition| shared.filter(condition)?.ask(&mean("api00"), &options);
        let threads: Vec<_> =
            conditions.iter().cycle().take(16).map(|c| scope.spawn(move || ask(c))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    for (condition, answer) in conditions.iter().cycle().zip(answers) {
        let alone = Survey::new(spec.clone(), mean("api00"));
        assert_eq!(
            answer?.rows,
            alone.run(&fixture("apiclus1.csv").filter(condition)?, &options)?.rows
        );
    }
    // R survey 4.5: svymean(~api00, postStratify(dclus1, ~stype, pop.types))
    let whole = shared.ask(&mean("api00"), &options)?.estimates()?[0].unwrap();
    assert_close(whole.value(), 642.310_788_2);
    assert_close(whole.std_error().unwrap(), 23.920_486_45);
    Ok(())
}

#[test]
fn a_question_leaves_nothing_behind() -> Result<()> {
    let (design, options) = (design(&districts()), Options::default());
    let before = design.ask(&mean("api00"), &options)?;
    let noted = design.filter("stype in ('H', 'none such')")?.ask(&mean("api00"), &options)?;
    assert!(noted.notes.iter().any(|note| note.to_string().contains("none such")));
    assert!(design.ask(&mean("absent"), &options).is_err());
    // A later column of the same name is not the design's weight.
    let hidden = design.derive("pw = meals")?.ask(&mean("api00"), &options)?;
    let after = design.ask(&mean("api00"), &options)?;
    assert_eq!((&after.rows, &after.notes), (&before.rows, &before.notes));
    assert_eq!(hidden.rows, before.rows);
    Ok(())
}

#[test]
fn made_replicates_keep_the_seed_of_their_design() -> Result<()> {
    let design =
        design(&DesignSpec { make_replicates: Some(MakeReplicates::Bootstrap), ..districts() });
    let [first, second] = [0; 2].map(|_| design.ask(&mean("api00"), &Options::default()).unwrap());
    assert_eq!(first.rows, second.rows);
    assert_eq!(first.record.seed, Some(design.seed().get()));
    assert_eq!(first.record.variance.as_deref(), Some("500 Rao–Wu bootstrap replicates"));
    Ok(())
}

#[test]
fn the_covariance_spans_domains_and_variables() -> Result<()> {
    let design = design(&districts());
    // R survey 4.5: vcov(svyby(~api00 + api99, ~stype, dclus1, svymean, covmat = TRUE))
    let covariance = design.ask(&mean("api00,api99"), &Options::by(&["stype"]))?.covariance()?;
    assert_close(covariance[(0, 2)], 521.979779637);
    assert_close(covariance[(0, 1)], 503.470900082);
    assert_close(covariance[(5, 2)], 706.336785377);
    // vcov(svyglm(api00 ~ meals, dclus1))
    let fit = design.ask(&SurveyGlm::new("api00 ~ meals"), &Options::default())?;
    assert_close(fit.covariance()?[(0, 1)], -4.94382973048);
    Ok(())
}

#[test]
fn columns_do_not_depend_on_the_values() -> Result<()> {
    let (design, options) = (design(&districts()), Options::by(&["stype"]));
    let schema = |condition| {
        Ok::<_, amostra::Error>(
            design.filter(condition)?.ask(&mean("enroll"), &options)?.rows.schema(),
        )
    };
    // One district gives no standard error, and so a note.
    assert_eq!(schema("true")?, schema("dnum = 637")?);
    Ok(())
}

#[test]
fn a_missing_weight_matters_only_inside_the_domain() -> Result<()> {
    let data = Data::from_batch(Column::into_batch([
        Column::of_numbers("w", vec![1.0, 3.0, f64::NAN]),
        Column::of_numbers("y", vec![10.0, 30.0, 99.0]),
    ])?);
    let spec = DesignSpec { weights: Some("w".into()), ..DesignSpec::default() };
    let design = SurveyDesign::new(&data, &spec, &Options::default())?;
    assert_eq!(
        design.filter("y < 50")?.ask(&mean("y"), &Options::default())?.numbers("estimate")?[0],
        25.0
    );
    let error = design.ask(&mean("y"), &Options::default()).unwrap_err();
    assert!(error.to_string().contains("`w` holds no value"), "{error}");
    Ok(())
}

#[test]
fn an_error_names_its_setting_as_data() {
    let spec = DesignSpec { strata: vec!["snum".into()], ..DesignSpec::default() };
    let error =
        SurveyDesign::new(&fixture("apiclus1.csv"), &spec, &Options::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Data);
    let message = error.message();
    assert!(message.phrases().contains(&Phrase::Setting { name: "lonely", value: Some("adjust") }));

    let mut both = Estimate { deff: true, ..Estimate::new(mean("api00")) };
    both.inference.between = "stype=E,H".parse().ok();
    let error = design(&districts()).ask(&both, &Options::default()).unwrap_err();
    assert_eq!(
        (error.kind(), error.to_string().as_str()),
        (ErrorKind::Usage, "`deff` cannot be used with `between`")
    );
}

pub struct Switch(pub Arc<AtomicBool>);

impl Observer for Switch {
    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[test]
fn a_stopped_question_does_not_stop_the_next() -> Result<()> {
    let stop = Arc::new(AtomicBool::new(false));
    let options =
        Options { progress: Progress::to(Switch(Arc::clone(&stop))), ..Options::default() };
    let spec = DesignSpec { make_replicates: Some(MakeReplicates::Jackknife), ..districts() };
    let design = SurveyDesign::new(&fixture("apiclus1.csv"), &spec, &options)?;
    stop.store(true, Ordering::Relaxed);
    assert_eq!(design.ask(&mean("api00"), &options).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_close(
        design.ask(&mean("api00"), &Options::default())?.numbers("estimate")?[0],
        644.169_398_9,
    );
    Ok(())
}

#[test]
fn many_variables_read_in_turn_give_the_rows_of_each_alone() -> Result<()> {
    let value = |row: usize, step: usize| match (row * step) % 17 {
        0 => f64::NAN,
        code => code as f64,
    };
    let numbers = |step| (1..=60).map(|row| value(row, step)).collect::<Vec<_>>();
    let mut columns: Vec<Column> = (18..58)
        .map(|step| Column::of_numbers(&format!("x{step}"), numbers(step % 16 + 1)))
        .collect();
    columns.push(Column::of_texts(
        "word",
        (0..60).map(|row| (row > 0).then_some(["a", "b"][row % 2])),
    ));
    let names: Vec<&str> = columns.iter().map(Column::name).collect();
    let data = Data::from_batch(Column::into_batch(columns.clone())?);
    let (spec, options) = (DesignSpec::default(), Options::default());
    let ask = |y: &str| Survey::new(spec.clone(), mean(y)).run(&data, &options);

    let all = ask(&names.join(","))?;
    let mut errors = Vec::new();
    for name in &names {
        errors.extend(ask(name)?.numbers("std_error")?.iter().copied());
    }
    assert_eq!(all.numbers("std_error")?[..], errors[..]);
    // Rows 17, 34 and 51 lack every number, and the first has no word.
    assert_eq!(all.summary["dropped"], 4);
    assert_eq!(all.summary["dropped_by_variable"]["x18"], 3);
    Ok(())
}
