//! The rows of a latent model's fit.

use std::slice;

use em_sim::{LatentModel, Posterior, Status};
use stat_types::Groups;

use super::fit::{Details, Fit, Table};
use super::{fault, figures};
use crate::message::setting;
use crate::report::Part;
use crate::{Error, Frame, Options, Result};

pub(super) const UNFINISHED: &str = "EM did not reach its limit; allow more iterations";

pub(super) fn fit(
    settings: &Fit,
    model: LatentModel,
    [y, group]: [&String; 2],
    frame: &Frame,
    part: &mut Part,
    options: &Options,
) -> Result<Details> {
    let units = frame.identifiers(group)?;
    let driver = settings.driver().progress(options.progress_in_group());
    let values = frame.numbers(y)?;
    let fit = match settings.start[..] {
        [] => model.fit_with(&values, &units, driver, options.level),
        [start] => model.fit_from(start, &values, &units, driver, options.level),
        _ => return Err(Error::usage(format!("this model takes one θ in {}", setting("start")))),
    };
    let fit = fit.map_err(|error| fault(frame, slice::from_ref(y), error))?;
    let note = match (fit.status(), model, fit.limit()) {
        (Status::Converged, ..) => None,
        (Status::OutOfIterations, ..) => Some(UNFINISHED),
        (_, LatentModel::PoissonExponential, _) => {
            Some("every count is 0, so θ has no finite estimate")
        }
        (.., Some(0.0)) => Some("every value is 0, so the likelihood is greatest at θ = 0"),
        _ => Some("every value is 1, so θ has no finite estimate"),
    };
    part.row()
        .set("term", "theta")
        .estimate(fit.theta().as_ref())
        .set("n", units.count())
        .note(note);
    part.summarise("log_likelihood", fit.log_likelihood())
        .summarise("iterations", fit.iterations())
        .summarise("status", fit.status().to_string())
        .summarise("observations", frame.len());

    let mut details =
        Details { trace: Table::of_trace(frame.origin(0), fit.trace()), ..<_>::default() };
    let thetas = fit.trace().iter().map(|step| step.parameters[0]).collect();
    details.trace.columns.push(("theta".to_owned(), thetas));
    if settings.posterior.is_some() {
        details.posterior =
            posterior_table(model, fit.posteriors().unwrap_or_default(), &units, frame);
    }
    if options.figure {
        details.panels.push(figures::path(part.label(), &fit));
    }
    Ok(details)
}

/// One line per unit; its numbers are null if there are no `posteriors`.
fn posterior_table(
    model: LatentModel,
    posteriors: Vec<Posterior>,
    units: &Groups,
    frame: &Frame,
) -> Table {
    let parameters = match model {
        LatentModel::PoissonExponential => ["shape", "rate"],
        _ => ["alpha", "beta"],
    };
    let mut columns: Vec<(String, Vec<f64>)> =
        (parameters.iter().chain(&["mean", "mean_log", "sd"]))
            .map(|name| (name.to_string(), Vec::new()))
            .collect();
    for b in posteriors {
        let [first, second] = b.parameters();
        let values = [first, second, b.mean(), b.mean_log(), b.variance().sqrt()];
        columns.iter_mut().zip(values).for_each(|((_, column), value)| column.push(value));
    }
    let origins =
        units.members().iter().map(|rows| frame.origin(rows[0] as usize) as u32).collect();
    Table { origins, columns }
}
