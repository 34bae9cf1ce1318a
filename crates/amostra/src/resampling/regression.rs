//! The bootstrap and the jackknife of a regression's coefficients.

use resample::{Bootstrap, Jackknifed};
use stat_formula::Terms;

use super::boot::ByTerm;
use super::jackknife::Detail;
use super::{Boot, Jackknife, RegressionScheme, fault, named_identifiers, rows};
use crate::message::{set_to, setting};
use crate::regression::absorbed::Panel;
use crate::regression::inputs::{self, Inputs};
use crate::report::{Part, by_group};
use crate::{Data, Error, Frame, Matrix, Options, Report, Result};

/// A formula's terms, and its complete rows with the columns `keys`.
pub(super) fn read(data: &Data, formula: &str, keys: &[String]) -> Result<(Terms, Frame)> {
    let terms = inputs::expand(data, formula, keys)?;
    inputs::refuse_trials(&terms)?;
    let all = data.read(&[&terms.columns(), keys].concat())?;
    let frame = inputs::complete(&all, &terms)?;
    Ok((terms, frame))
}

/// Adds the rows of each coefficient's bootstrap. A wild one by clusters also has `p_value`.
pub(super) fn boot(
    settings: &Boot,
    frame: &Frame,
    terms: &Terms,
    mut bootstrap: Bootstrap,
    part: &mut Part,
    options: &Options,
) -> Result<ByTerm> {
    let has_tests = settings.scheme == RegressionScheme::Wild && settings.cluster.is_some();
    if !(has_tests || terms.absorbed().is_empty()) {
        let (wild, cluster) = (set_to("scheme", "wild"), setting("cluster"));
        return Err(Error::usage(format!("absorbed effects need {wild} and {cluster}")));
    }
    let panel = Panel::new(frame, terms)?;
    panel.summarise(terms, part);
    if let Some(name) = settings.cluster.as_ref().filter(|_| panel.frame.len() < frame.len()) {
        bootstrap = bootstrap.clusters(&panel.clusters(terms, name)?);
    }
    let frame = &panel.frame;
    let inputs = Inputs::new(frame, terms)?;
    let (x, y) = (inputs.predictors(), inputs.response_less_offset());
    super::check_kept(settings.keeps_replicates(options), settings.reps, x.names().len(), part)?;
    let fit = match &panel.factors[..] {
        [] => bootstrap.run_regression(&x, &y, settings.scheme),
        effects => bootstrap.run_absorbed(&x, &y, effects),
    };
    let fit = fit.map_err(|error| fault(frame, &format!("model `{}`", terms.text()), error))?;
    if has_tests && fit.p_values().is_empty() {
        part.note("there are no p-values for so many clusters and coefficients together");
    }
    let mut by_term = Vec::new();
    for (at, (name, coefficient)) in fit.names().iter().zip(fit.coefficients()).enumerate() {
        match coefficient {
            Ok(boot) => {
                let p_value = has_tests.then(|| fit.p_values().get(at).copied().flatten());
                rows::add_tested(part, name, boot, p_value, frame.len(), options.level);
                by_term.push((name.clone(), boot.clone()));
            }
            Err(error) => rows::add_failed(part, name, fit.values()[at], error),
        }
    }
    part.covariance(rows::covariance(fit.coefficients().iter().map(|boot| boot.as_ref().ok())));
    Ok(by_term)
}

pub(super) fn jackknife(
    settings: &Jackknife,
    formula: &str,
    data: &Data,
    options: &Options,
) -> Result<Report> {
    let keys: Vec<String> = settings.cluster.iter().chain(&options.by).cloned().collect();
    let (terms, frame) = read(data, formula, &keys)?;
    let (mut report, groups) = by_group(&frame, &options.by, |group, part| {
        leave_out(settings, group, &terms, part, options)
    })?;
    let unit = if settings.cluster.is_some() { "cluster" } else { "row" };
    let title = format!("Jackknife of {} by {unit}", terms.text());
    report.heading.push(format!("{title}, with {} intervals", options.level));
    report.note_intervals(false);
    settings.show_influence(&groups, (&title, unit), &frame, &mut report, options)?;
    Ok(report)
}

fn leave_out(
    settings: &Jackknife,
    frame: &Frame,
    terms: &Terms,
    part: &mut Part,
    options: &Options,
) -> Result<Detail> {
    let panel = Panel::new(frame, terms)?;
    panel.summarise(terms, part);
    let frame = &panel.frame;
    let clusters =
        settings.cluster.as_ref().map(|name| named_identifiers(frame, name)).transpose()?;
    let mut jackknife =
        resample::Jackknife::new().intervals(settings.interval).level(options.level);
    if let Some(clusters) = &clusters {
        jackknife = jackknife.clusters(clusters);
    }
    let inputs = Inputs::new(frame, terms)?;
    let all = (jackknife.progress(options.progress_in_group()))
        .run_regression(&inputs.predictors(), &inputs.response_less_offset(), &panel.factors)
        .map_err(|error| fault(frame, &format!("model `{}`", terms.text()), error))?;

    if clusters.is_none() || options.by.is_empty() {
        part.covariance(Matrix::from_fn(all.len(), all.len(), |i, j| {
            match (&all[i].jackknifed, &all[j].jackknifed) {
                (Ok(a), Ok(b)) => a.covariance_with(b),
                _ => f64::NAN,
            }
        }));
    }
    let mut by_term = Vec::new();
    for term in all {
        let own = term.jackknifed.as_ref().ok();
        let estimate = own.map(Jackknifed::estimate).or(term.value.map(stat_types::Estimate::new));
        part.row()
            .set("term", &term.name)
            .set("estimate", term.value)
            .set("bias", own.map(Jackknifed::bias))
            .set("corrected", own.map(Jackknifed::corrected))
            .estimate(estimate.as_ref())
            .set("n", frame.len())
            .adjustment(estimate.as_ref(), settings.interval)
            .note(term.jackknifed.as_ref().err());
        by_term.extend(term.jackknifed.ok().map(|own| (term.name, own)));
    }
    let units = match &clusters {
        _ if settings.save_influence.is_none() => Vec::new(),
        Some(clusters) => (0..clusters.count()).map(|code| clusters.label(code)).collect(),
        None => (0..frame.len()).map(|row| (frame.origin(row) + 1).to_string()).collect(),
    };
    Ok((by_term, units))
}
