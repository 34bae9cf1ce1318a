//! Chooses IBGE's design for the files and the question.

use pnadc::{Coverage, Design, Edition, HOUSEHOLD, PSU, RAKING_BOUNDS, STRATUM, Variables};

use super::PERIOD;
use super::checks::{check_releases, from_official_weight};
use super::columns::{QUARTER, YEAR, present};
use super::stack::Pooling;
use crate::message::setting;
use crate::survey::{DesignSpec, LonelyPsu, MarginSpec, Question, ReplicateType, Totals};
use crate::{Data, Error, Result};

/// The columns that the likely design needs, to be read with the first question's. Should another
/// be chosen, it only costs a second pass.
pub(crate) fn likely_columns(
    data: &Data,
    asked: &DesignSpec,
    question: &Question,
) -> Result<Vec<String>> {
    let edition = edition(data, asked)?;
    if present(&data.names(), &[PERIOD, YEAR, QUARTER]) == [YEAR, QUARTER] {
        return Err(Error::usage(
            "open PNAD Contínua's files with `amostra::pnadc`, which tells their periods apart",
        ));
    }
    let columns = columns_of_every_file(data);
    let variables = edition.variables();
    let has_replicates = asked.make_replicates.is_none() && edition.has_replicates(&columns);
    let is_one_file = data.source().file_names().len() == 1;
    let is_series = question.by.iter().any(|key| key.eq_ignore_ascii_case(PERIOD));
    let mut wanted = vec![variables.weight, STRATUM, PSU, PERIOD];
    if has_replicates && (is_one_file || is_series) {
        spec_of(Design::Replicates, edition, &columns, asked).announce_columns(data)?;
    } else {
        wanted.extend(variables.areas);
        if present(&columns, &variables.sex_and_age) == variables.sex_and_age {
            wanted.extend(
                [&variables.sex_and_age[..], &HOUSEHOLD, &[variables.design_weight]].concat(),
            );
        }
    }
    if let (false, Ok(everyone)) = (is_one_file, Edition::of(&columns)) {
        let Variables { weight, areas, sex_and_age, .. } = everyone.variables();
        wanted.extend([variables.areas, areas, sex_and_age].concat().into_iter().chain([weight]));
    }
    Ok(present(&columns, &wanted).into_iter().map(str::to_owned).collect())
}

/// The design that [`DesignSpec::pnadc`] stands for, where periods are pooled so.
pub(crate) fn choose(
    data: &Data,
    asked: &DesignSpec,
    is_stacked: bool,
    pooling: &Pooling,
) -> Result<DesignSpec> {
    let edition = edition(data, asked)?;
    let columns = columns_of_every_file(data);
    let has_replicates = asked.make_replicates.is_none() && edition.has_replicates(&columns);
    let coverage = |projection| coverage(data, edition, projection, is_stacked);

    let areas = edition.variables().areas;
    if data.source().file_names().len() > 1
        && present(&columns, &areas) == areas
        && coverage(areas)? == Coverage::Excess
    {
        return Err(pnadc::Error::CountedTwice { column: areas[1] }.into());
    }
    if is_stacked {
        check_releases(data, &columns)?;
    }
    let spans_periods = pooling.spans_periods;
    let design = match has_replicates && !spans_periods {
        true => Design::Replicates,
        false => Design::linearised(edition, &columns, coverage)?,
    };
    data.note(design.describe(edition));
    if let (false, Ok(selected)) = (asked.selected, Edition::of_selected(&columns)) {
        data.note(format!(
            "questions that only a selected resident answers need the weight {}; give {} for those",
            selected.variables().weight,
            setting("selected")
        ));
    }
    if has_replicates && spans_periods {
        let reason = "IBGE's replicates are not known to be coordinated between periods";
        data.note(format!("{reason}, so they are not used"));
    }

    let mut spec = spec_of(design, edition, &columns, asked);
    if is_stacked {
        if !spec.margins.is_empty() {
            spec.calibrate_within.push(PERIOD.to_owned());
        }
        // So that each period gets just the standard errors that its file gives alone.
        if !spans_periods && !spec.strata.is_empty() {
            spec.strata.insert(0, PERIOD.to_owned());
        }
    }
    spec.check()?;
    Ok(spec)
}

/// The design of one period's people who are due back in another: the official weight, calibrated
/// again to each projection that all of the period's rows, `first`, add up to.
pub(super) fn of_panel(data: &Data, asked: &DesignSpec, first: &[u32]) -> Result<DesignSpec> {
    let edition = edition(data, asked)?;
    let columns = columns_of_every_file(data);
    let weight = edition.variables().weight;
    let coverage = |[key, total]: [&str; 2]| -> Result<Coverage> {
        let frame = data.read_all(&[key, total, weight])?.take(first);
        let weights = frame.weights(weight)?;
        let weighted: Vec<u32> =
            (0..).zip(&weights).filter(|(_, w)| **w > 0.0).map(|(row, _)| row).collect();
        let frame = frame.take(&weighted);
        let levels = frame.keys(&[key])?;
        Ok(Coverage::of(levels.groups(), &frame.weights(weight)?, &frame.numbers(total)?))
    };
    let spec = spec_of(Design::linearised(edition, &columns, coverage)?, edition, &columns, asked);
    let spec = from_official_weight(&spec).unwrap_or(spec);
    spec.check()?;
    Ok(spec)
}

/// Every column that [`of_panel`] may read.
pub(super) fn panel_columns(data: &Data, asked: &DesignSpec) -> Result<Vec<&'static str>> {
    let Variables { weight, areas, sex_and_age, .. } = edition(data, asked)?.variables();
    let wanted = [&[weight, STRATUM, PSU][..], &areas, &sex_and_age].concat();
    Ok(present(&columns_of_every_file(data), &wanted))
}

fn edition(data: &Data, asked: &DesignSpec) -> Result<Edition> {
    let names = data.names();
    Ok(if asked.selected { Edition::of_selected(&names)? } else { Edition::of(&names)? })
}

/// The table for the design, and the one for its questions. Selected residents are a domain of the
/// sample, in which the others weigh nothing.
pub(crate) fn tables(data: &Data, asked: &DesignSpec) -> Result<(Data, Data)> {
    if !asked.selected {
        return Ok((data.unfiltered(), data.clone()));
    }
    let weight = edition(data, asked)?.variables().weight;
    let filled = data.unfiltered().derive(&format!("{weight} = coalesce({weight}, 0)"))?;
    Ok((filled, data.filter(&format!("{weight} > 0"))?))
}

/// A column that only some of the files have cannot be part of the design.
pub(super) fn columns_of_every_file(data: &Data) -> Vec<String> {
    let files = data.source().file_columns();
    let has = |file: &Vec<&str>, name: &str| file.iter().any(|own| own.eq_ignore_ascii_case(name));
    let mut names = data.names();
    if files.len() > 1 {
        names.retain(|name| !data.is_stored(name) || files.iter().all(|file| has(file, name)));
    }
    names
}

fn coverage(
    data: &Data,
    edition: Edition,
    [key, total]: [&str; 2],
    is_stacked: bool,
) -> Result<Coverage> {
    let weight = edition.variables().weight;
    let keys: &[&str] = if is_stacked { &[PERIOD, key] } else { &[key] };
    let names = [keys, &[weight, total]].concat();
    let frame = match edition.is_selected() {
        true => data.filter(&format!("{weight} > 0"))?.read(&names)?,
        false => data.read_all(&names)?,
    };
    Ok(Coverage::of(frame.keys(keys)?.groups(), &frame.weights(weight)?, &frame.numbers(total)?))
}

fn spec_of(design: Design, edition: Edition, columns: &[String], asked: &DesignSpec) -> DesignSpec {
    let variables = edition.variables();
    let margin = |[key, total]: [&str; 2]| MarginSpec {
        columns: vec![key.to_owned()],
        totals: Totals::Column(total.to_owned()),
    };
    let mut spec = DesignSpec {
        pnadc: false,
        selected: false,
        weights: Some(variables.weight.to_owned()),
        lonely: asked.lonely.or(Some(LonelyPsu::Adjust)),
        ..asked.clone()
    };
    // Beside replicates they only give each domain its degrees of freedom.
    if present(columns, &[STRATUM, PSU]).len() == 2 {
        (spec.strata, spec.clusters) = (vec![STRATUM.to_owned()], vec![PSU.to_owned()]);
    }
    match design {
        Design::Replicates => {
            spec.replicates = Some(format!(r"(?i)\s*{}[0-9]{{3}}\s*", variables.weight));
            spec.replicate_type = Some(ReplicateType::Bootstrap);
        }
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
