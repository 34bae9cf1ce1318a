//! Whether the weights in use are IBGE's official ones, and all of one release.

use pnadc::{Edition, PSU, Periods, STRATUM, Variables};

use super::PERIOD;
use super::columns::present;
use crate::message::setting;
use crate::survey::DesignSpec;
use crate::{Data, Frame, Result};

/// If `spec` rakes the design weight again, the design that starts from the official weight instead.
pub(crate) fn from_official_weight(spec: &DesignSpec) -> Option<DesignSpec> {
    let mut editions = [Edition::Quarterly, Edition::Annual].map(Edition::variables).into_iter();
    let variables = editions.find(|own| spec.weights.as_deref() == Some(own.design_weight))?;
    let weights = Some(variables.weight.to_owned());
    Some(DesignSpec { weights, equal_within: Vec::new(), bounds: None, ..spec.clone() })
}

/// Whether raking gave back the official weight, which `frame` holds as `official` has it.
pub(crate) fn is_reproduced(raked: &[f64], official: &DesignSpec, frame: &Frame) -> Result<bool> {
    let weight = official.weights.as_deref().unwrap_or_default();
    let Some(gap) = pnadc::raking_gap(raked, &frame.weights(weight)?) else { return Ok(true) };
    frame.data().note(format!(
        "that raking does not give back {weight}, but is up to {:.2}% off; {weight} itself is \
         raked instead, which keeps the official estimates",
        100.0 * gap
    ));
    Ok(false)
}

/// The note for an analysis of PNAD Contínua that leaves out its design.
pub(crate) fn design_note(data: &Data) -> Option<String> {
    let columns = data.source().names();
    let weights = [Edition::Quarterly, Edition::Annual].map(|edition| edition.variables().weight);
    let weight = *present(columns, &weights).first()?;
    let has_design = !present(columns, &[PSU, STRATUM, &format!("{weight}001")]).is_empty();
    has_design.then(|| {
        format!(
            "this leaves out PNAD Contínua's design: estimates for the population need {weight}, and \
             their standard errors its strata and PSUs too; the survey commands use them under {}",
            setting("pnadc")
        )
    })
}

pub(super) fn check_releases(data: &Data, columns: &[String]) -> Result<()> {
    let Ok(edition) = Edition::of(columns) else { return Ok(()) };
    let Variables { weight, areas, sex_and_age, .. } = edition.variables();
    let has = |projection: [&str; 2]| present(columns, &projection) == projection;
    let frame =
        data.read_all(&present(columns, &[&[PERIOD, weight][..], &areas, &sex_and_age].concat()))?;
    let keys = frame.keys(&[PERIOD])?;
    let name = |period| keys.columns()[0].text(period).unwrap_or_default().into_owned();
    let names: Vec<String> = (0..keys.groups().count()).map(name).collect();
    let periods = Periods::new(keys.groups(), &names);
    if has(areas) {
        periods.check_areas(&frame.column(areas[0])?.groups(), &frame.numbers(areas[1])?)?;
    } else {
        periods.check_weights(&frame.weights(weight)?)?;
    }
    if has(sex_and_age) {
        let [classes, people] = sex_and_age;
        periods.check_sex_and_age(&frame.column(classes)?.groups(), &frame.numbers(people)?)?;
    }
    Ok(())
}
