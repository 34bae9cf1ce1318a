//! Chooses IBGE's design for the files and the question.

use pnadc::{Coverage, Design, Edition, HOUSEHOLD, PSU, RAKING_BOUNDS, STRATUM};

use super::PERIOD;
use super::columns::{QUARTER, YEAR, present};
use super::stack::Stack;
use crate::survey::{DesignSpec, LonelyPsu, MarginSpec, ReplicateKind, ReplicateSpec, Totals};
use crate::{Data, Error, Frame, Result};

/// What an analysis asks of a design.
pub(crate) struct Question<'a> {
    /// The columns that it estimates from.
    pub variables: &'a [String],
    /// The keys of its domains.
    pub by: &'a [String],
    /// The column whose levels it compares.
    pub between: Option<&'a String>,
}

/// The design that [`DesignSpec::pnadc`] stands for, and the periods if there are several.
///
/// Every column that the analysis will need is read here, in the one pass that the choice takes.
pub(crate) fn choose(
    data: &Data,
    asked: &DesignSpec,
    question: &Question,
) -> Result<(DesignSpec, Option<Stack>)> {
    let DesignSpec { lonely, make_replicates, centre, df, .. } = *asked;
    let lonely = lonely.or(Some(LonelyPsu::Adjust));
    let common = DesignSpec { lonely, make_replicates, centre, df, ..DesignSpec::default() };
    if *asked != (DesignSpec { pnadc: true, lonely: asked.lonely, ..common.clone() }) {
        let problem =
            "--pnadc sets the weights, strata, clusters and calibration; leave those options out";
        return Err(Error::Usage(problem.to_owned()));
    }

    let edition = Edition::of(&data.names())?;
    if present(&data.names(), &[PERIOD, YEAR, QUARTER]) == [YEAR, QUARTER] {
        let problem =
            "open PNAD Contínua's files with `amostra::pnadc`, which tells their periods apart";
        return Err(Error::Usage(problem.to_owned()));
    }
    let columns = columns_of_every_file(data);
    let has_replicates = make_replicates.is_none() && edition.has_replicates(&columns);
    let frame = read(data, edition, has_replicates, &columns, question)?;
    let stack = Stack::of(&frame, question)?;
    let coverage = |projection| coverage(data, edition, projection, stack.is_some());

    let areas = edition.variables().areas;
    if data.source().file_names().len() > 1
        && present(&columns, &areas) == areas
        && coverage(areas)? == Coverage::Excess
    {
        return Err(pnadc::Error::CountedTwice { column: areas[1] }.into());
    }
    let spans_periods = stack.as_ref().is_some_and(Stack::spans_periods);
    let design = match has_replicates && !spans_periods {
        true => Design::Replicates,
        false => Design::linearised(edition, &columns, coverage)?,
    };
    data.note(design.describe(edition));
    if has_replicates && spans_periods {
        let reason = "IBGE's replicates are not known to be coordinated between periods";
        data.note(format!("{reason}, so they are not used"));
    }

    let mut spec = spec_of(design, edition, &columns, common);
    if stack.is_some() {
        if !spec.margins.is_empty() {
            spec.calibrate_within.push(PERIOD.to_owned());
        }
        // So that each period gets just the standard errors that its file gives alone.
        if !spans_periods && !spec.strata.is_empty() {
            spec.strata.insert(0, PERIOD.to_owned());
        }
    }
    Ok((spec, stack))
}

/// A column that only some of the files have cannot be part of the design.
fn columns_of_every_file(data: &Data) -> Vec<String> {
    let files = data.source().file_columns();
    let has = |file: &Vec<&str>, name: &str| file.iter().any(|own| own.eq_ignore_ascii_case(name));
    let mut names = data.names();
    if files.len() > 1 {
        names.retain(|name| !data.is_stored(name) || files.iter().all(|file| has(file, name)));
    }
    names
}

/// Reads what the likely design needs. Should another be chosen, it only costs a second pass.
fn read(
    data: &Data,
    edition: Edition,
    has_replicates: bool,
    columns: &[String],
    question: &Question,
) -> Result<Frame> {
    let variables = edition.variables();
    let is_one_file = data.source().file_names().len() == 1;
    let is_series = question.by.iter().any(|key| key.eq_ignore_ascii_case(PERIOD));
    let mut wanted = vec![variables.weight, STRATUM, PSU, PERIOD];
    if has_replicates && (is_one_file || is_series) {
        let replicates = replicates(edition).columns(data, variables.weight)?;
        data.source().expect_stream(&replicates.iter().map(String::as_str).collect::<Vec<_>>());
        wanted.extend(variables.areas.iter().filter(|_| !is_one_file));
    } else {
        wanted.extend(variables.areas);
        if present(columns, &variables.sex_and_age) == variables.sex_and_age {
            wanted.extend(
                [&variables.sex_and_age[..], &HOUSEHOLD, &[variables.design_weight]].concat(),
            );
        }
    }
    let mut names = present(columns, &wanted);
    names.extend(
        question.variables.iter().chain(question.by).chain(question.between).map(String::as_str),
    );
    data.read_all(&names)
}

fn coverage(
    data: &Data,
    edition: Edition,
    [key, total]: [&str; 2],
    is_stacked: bool,
) -> Result<Coverage> {
    let weight = edition.variables().weight;
    let keys: &[&str] = if is_stacked { &[PERIOD, key] } else { &[key] };
    let frame = data.read_all(&[keys, &[weight, total]].concat())?;
    Ok(Coverage::of(frame.keys(keys)?.groups(), &frame.weights(weight)?, &frame.numbers(total)?))
}

fn replicates(edition: Edition) -> ReplicateSpec {
    let pattern = format!(r"(?i)\s*{}[0-9]{{3}}\s*", edition.variables().weight);
    ReplicateSpec { pattern, kind: ReplicateKind::Bootstrap, scale: None }
}

fn spec_of(design: Design, edition: Edition, columns: &[String], common: DesignSpec) -> DesignSpec {
    let variables = edition.variables();
    let margin = |[key, total]: [&str; 2]| MarginSpec {
        columns: vec![key.to_owned()],
        totals: Totals::Column(total.to_owned()),
    };
    let mut spec = DesignSpec { weights: Some(variables.weight.to_owned()), ..common };
    // Beside replicates they only give each domain its degrees of freedom.
    if present(columns, &[STRATUM, PSU]).len() == 2 {
        (spec.strata, spec.clusters) = (vec![STRATUM.to_owned()], vec![PSU.to_owned()]);
    }
    match design {
        Design::Replicates => spec.replicates = Some(replicates(edition)),
        Design::Raked => {
            spec.weights = Some(variables.design_weight.to_owned());
            spec.margins = vec![margin(variables.areas), margin(variables.sex_and_age)];
            spec.equal_within = HOUSEHOLD.map(str::to_owned).to_vec();
            spec.bounds = Some(RAKING_BOUNDS);
        }
        Design::PostStratified => spec.margins = vec![margin(variables.areas)],
        Design::Extract | Design::Uncalibrated => {}
    }
    spec
}
