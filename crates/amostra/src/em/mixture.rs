//! The rows of a mixture's fit.

use em_sim::{Component, Mixture, MixtureFit, Status};
use stat_types::{Estimate, Significant};

use super::fit::{Details, Fit, Table};
use super::latent::UNFINISHED;
use super::{fault, figures};
use crate::message::setting;
use crate::report::Part;
use crate::{Frame, Options, Result};

pub(super) fn fit<'a>(
    settings: &Fit,
    mut mixture: Mixture<'a>,
    y: &[String],
    counts: Option<&'a [f64]>,
    frame: &Frame,
    part: &mut Part,
    options: &Options,
) -> Result<Details> {
    let numbers = y.iter().map(|name| frame.numbers(name)).collect::<Result<Vec<_>>>()?;
    let columns: Vec<&[f64]> = numbers.iter().map(|numbers| &numbers[..]).collect();
    if let Some(counts) = counts {
        mixture = mixture.counts(counts);
    }
    let fit = mixture.fit(&columns).map_err(|error| fault(frame, y, error))?;

    let is_finished = fit.status() != Status::OutOfIterations;
    for (number, component) in (1_usize..).zip(fit.components()) {
        for (term, estimate) in terms(component, y) {
            (part.row().set("component", number).set("term", term))
                .estimate(Some(&estimate).filter(|_| is_finished))
                .set("n", fit.observations())
                .note((!is_finished).then_some(UNFINISHED));
        }
    }
    part.summarise("components", fit.components().len())
        .summarise("log_likelihood", fit.log_likelihood())
        .summarise("bic", fit.bic())
        .summarise("iterations", fit.iterations())
        .summarise("status", fit.status().to_string())
        .summarise("starts", fit.starts().tried)
        .summarise("starts_at_maximum", fit.starts().at_maximum);
    add_notes(&fit, y.len(), part);

    let mut details =
        Details { trace: Table::of_trace(frame.origin(0), fit.trace()), ..<_>::default() };
    let memberships = || fit.memberships(&columns).map_err(|error| fault(frame, y, error));
    if settings.posterior.is_some() && is_finished {
        let memberships = memberships()?;
        let likeliest = MixtureFit::likeliest(&memberships).into_iter().map(|k| k as f64 + 1.0);
        let table = &mut details.posterior;
        table.origins = (0..frame.len()).map(|row| frame.origin(row) as u32).collect();
        table.columns.push(("component".to_owned(), likeliest.collect()));
        table.columns.extend((1..).map(|number| format!("p_{number}")).zip(memberships));
    }
    if options.figure {
        details.panels.push(match columns[..] {
            [x, y, ..] => figures::scatter(part.label(), &fit, [x, y], &memberships()?),
            _ => figures::density(part.label(), &fit, columns[0], counts),
        });
    }
    Ok(details)
}

fn terms(component: &Component, y: &[String]) -> Vec<(String, Estimate)> {
    let means =
        y.iter().zip(component.means()).map(|(name, &mean)| (format!("mean[{name}]"), mean));
    let variances = (y.iter().enumerate())
        .filter_map(|(i, name)| Some((format!("var[{name}]"), component.covariance(i, i)?)));
    let covariances =
        (0..y.len()).flat_map(|i| (i + 1..y.len()).map(move |j| (i, j))).filter_map(|(i, j)| {
            Some((format!("cov[{},{}]", y[i], y[j]), component.covariance(i, j)?))
        });
    let share = ("share".to_owned(), component.share());
    [share].into_iter().chain(means).chain(variances).chain(covariances).collect()
}

fn add_notes(fit: &MixtureFit, columns: usize, part: &mut Part) {
    let starts = fit.starts();
    if !starts.agree() {
        part.note(format!(
            "only {} of {} starts found this maximum, so another seed may find a higher one and a \
             lower BIC; raise {}, or fit fewer components",
            starts.at_maximum,
            starts.tried,
            setting("starts")
        ));
    }
    if fit.candidates().len() > 1 {
        let scores: Vec<String> = (fit.candidates().iter().flatten())
            .map(|candidate| {
                let about = if candidate.status == Status::OutOfIterations { "about " } else { "" };
                format!("{}: {about}{}", candidate.components, Significant(candidate.bic, 7))
            })
            .collect();
        part.note(format!("BIC by number of components, lowest best: {}", scores.join("; ")));
        if let Some(error) = fit.candidates().iter().find_map(|candidate| candidate.as_ref().err())
        {
            part.note(format!("those not listed have no fit: {error}"));
        }
        if matches!(fit.candidates().last(), Some(Ok(most)) if most.components == fit.components().len())
        {
            part.note("BIC is lowest at the end of the range; more components may fit better");
        }
    }
    let last = &fit.components()[fit.components().len() - 1];
    match fit.status() {
        Status::Boundary => part.note("component 1 has mean 0: it holds the excess of zeros"),
        Status::Converged if last.means()[0].std_error().is_none() => {
            let most = MixtureFit::MAX_PARAMETERS_WITH_ERRORS;
            part.note(match fit.components().len() * (columns + 1) * (columns + 2) / 2 > most {
                true => format!("standard errors are not computed for more than {most} parameters"),
                false => "the information is singular, so there are no standard errors".to_owned(),
            });
        }
        _ => {}
    }
}
