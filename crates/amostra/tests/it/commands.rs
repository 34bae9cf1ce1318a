//! What holds for every command.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use amostra::command::{COMMANDS, Call, Command, Input, Takes};
use amostra::settings::Given;
use amostra::{ErrorKind, Progress, Report, Result};
use serde_json::Value;

use crate::design::{Switch, fixture};

/// The least that each command needs, on `apistrat.csv` or else on a panel.
const CALLS: &str = "
    survey total: y=enroll
    survey mean: y=stype
    survey ratio: y=api00; x=api99
    survey quantile: y=api00; probs=0.2,0.8
    survey gini: y=enroll; make_replicates=bootstrap; reps=20
    survey inequality: y=enroll; index=theil,atkinson:1
    survey lorenz: y=enroll
    survey poverty: y=api00; line=600
    survey table: rows=stype; cols=sch_wide
    survey estimate: stat=cv = sd(api00) / mean(api00)
    survey transitions: y=VD4001; person=id; periods=Trimestre=1,2; attrition_classes=V2007
    survey glm: formula=api00 ~ meals; test=meals
    survey weights: margin=stype=fpc
    survey size: proportion=0.5; n=100
    survey allocate: strata=stype; n=20
    survey draw: n=20
    boot: y=api00; reps=99; by=stype
    jackknife: y=api00
    permute: y=api00; between=awards=Yes,No; stat=mean,median; reps=99
    histogram: x=api00; bins=fd
    bandwidth: x=api00
    density: x=api00; bounds=0,inf
    smooth: x=meals; y=api00; candidates=2:8:2
    cef: x=meals; y=api00; where=meals > 9
    lm: formula=api00 ~ z; derive=z = log(enroll)
    glm: formula=sch_wide ~ meals; family=binomial
    split: test=0.5
    cv: formula=api00 ~ meals; model=tree; tune=leaves=2,4
    tree: formula=api00 ~ meals; prune=cv
    forest: formula=api00 ~ meals + ell; trees=10
    em fit: model=gaussian-mixture; y=api00; components=1-2
    em simulate: model=bernoulli-beta; theta=2; n=5
    em study: model=bernoulli-beta; reps=5
    columns: match=api
    convert: columns=api00
    link: columns=UPA
    plot: y=api00";

fn calls() -> impl Iterator<Item = (&'static Command, Call)> {
    calls_of(CALLS)
}

fn calls_of(lines: &'static str) -> impl Iterator<Item = (&'static Command, Call)> {
    let data = fixture("apistrat.csv");
    lines.trim().lines().map(move |line| {
        let (name, arguments) = line.trim().split_once(": ").unwrap();
        let command = Command::named(name).unwrap();
        let input = if command.takes == Takes::Nothing {
            Input::Nothing
        } else if ["survey transitions", "link"].contains(&name) {
            Input::Table(fixture("pnadc/panel.parquet"))
        } else {
            Input::Table(data.clone())
        };
        let mut call = Call::new(input);
        for (name, value) in arguments.split("; ").filter_map(|each| each.split_once('=')) {
            call.arguments.push(name, Given::Text(value.into()));
        }
        (command, call)
    })
}

fn given(value: &Value) -> Given {
    match value {
        Value::Array(items) => Given::List(items.iter().map(given).collect()),
        Value::String(text) => Given::Text(text.clone()),
        other => Given::Text(other.to_string()),
    }
}

/// The call that a report's record describes.
fn recorded(command: &Command, report: &Report, input: Input) -> Call {
    let mut call = Call::new(input);
    let offered = [command.settings(), command.input_settings()].concat();
    for (name, value) in &report.record.settings {
        if offered.iter().any(|each| each.setting.name == name) {
            call.arguments.push(name, given(value));
        }
    }
    if let Some(seed) = report.record.seed {
        call.arguments.push("seed", Given::Text(seed.to_string()));
    }
    call
}

#[test]
fn a_record_makes_its_report_again() -> Result<()> {
    for (command, call) in calls() {
        let report = command.run(call.clone())?;
        assert_eq!(report.record.command, command.name);
        let again = command.run(recorded(command, &report, call.input))?;
        assert_eq!((again.rows, again.summary), (report.rows, report.summary), "{}", command.name);
    }
    Ok(())
}

#[test]
fn a_figure_on_demand_is_the_one_made_in_advance() -> Result<()> {
    for (command, call) in calls() {
        let report = command.run(call.clone())?;
        let mut in_advance = recorded(command, &report, call.input);
        in_advance.options.figure = true;
        let expected = command.run(in_advance).ok().and_then(|report| report.figure);
        let found = report.figure(Progress::NONE).ok();
        // Figures hold NaN for gaps, which equals nothing.
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{}", command.name);
    }
    Ok(())
}

#[test]
fn every_command_can_be_stopped() {
    for (command, mut call) in calls() {
        call.options.progress = Progress::to(Switch(Arc::new(AtomicBool::new(true))));
        assert_eq!(command.run(call).unwrap_err().kind(), ErrorKind::Cancelled, "{}", command.name);
    }
}

#[test]
fn an_unknown_setting_is_refused() {
    for (command, mut call) in calls() {
        call.arguments.push("colour_blind", Given::Text("1".into()));
        assert!(command.run(call).unwrap_err().to_string().contains("`colour_blind`"));
    }
}

#[test]
fn settings_have_distinct_names_and_help() {
    for command in COMMANDS {
        let all = [command.settings(), command.input_settings()].concat();
        let mut names: Vec<&str> = all.iter().map(|each| each.setting.name).collect();
        names.sort_unstable();
        assert!(names.windows(2).all(|pair| pair[0] != pair[1]), "{}: {names:?}", command.name);
        assert!(
            all.iter()
                .all(|each| !each.setting.help.is_empty() && !each.setting.help.contains("--"))
        );
    }
}

#[test]
fn settings_that_multiply_past_a_limit_are_refused() {
    // There are 135 districts, of up to 11 schools.
    let too_large = "
        histogram: x=api00; bins=1000000; by=dnum
        density: x=api00; points=1000000; by=dnum
        smooth: x=meals; y=api00; points=1000000; bandwidth=1,2,3,4,5,6,7,8; by=stype
        boot: y=api00; stat=mean,sd; reps=4000000; by=stype; save_replicates=unwritten.csv
        boot: formula=api00 ~ meals + ell; reps=9000000; save_replicates=unwritten.csv
        permute: y=api00; between=awards=Yes,No; reps=9000000; by=stype; save_replicates=unwritten.csv
        survey draw: n=100000000; method=srswr; strata=stype
        survey draw: n=9000000; method=srswr; cluster=dnum
        em study: model=bernoulli-beta; reps=10000000; save_replicates=unwritten.csv";
    for (command, call) in calls_of(too_large) {
        let error = command.run(call).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage, "{error}");
        assert!(error.to_string().contains("0 million"), "{error}");
    }
}
