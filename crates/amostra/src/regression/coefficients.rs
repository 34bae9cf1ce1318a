//! The rows, summary and notes of an unpenalised fit.

use regress::{Collinear, Covariance, Family, Fit, Intervals, Matrix};
use stat_formula::Block;

use super::figure::Sketch;
use super::margins::Moves;
use super::table::{self, Effects};
use super::{Fitted, Group, Regression};
use crate::message::set_to;
use crate::report::Part;
use crate::settings::Value;
use crate::{Error, Result};

/// Under this many clusters, HC0 and HC1 intervals are markedly too short.
const FEW_CLUSTERS: usize = 30;

pub(super) fn fit(
    settings: &Regression,
    group: &Group,
    tested: &[usize],
    part: &mut Part,
) -> Result<Fitted> {
    let Group { frame, inputs, options, .. } = *group;
    let clusters = settings.cluster.as_ref().map(|name| frame.identifiers(name)).transpose()?;
    let x = inputs.predictors();
    let mut model =
        regress::Regression::new(&x, &inputs.response).family(settings.family).level(options.level);
    model = model.intervals(settings.intervals()).progress(options.progress_in_group());
    if let Some(weights) = group.weights {
        model = model.weights(weights);
    }
    if let Some(offset) = inputs.matrix.offset() {
        model = model.offset(offset);
    }
    if let Some(covariance) = settings.covariance {
        model = model.covariance(covariance);
    }
    if let Some(clusters) = &clusters {
        model = model.clusters(clusters);
    }
    let fit = model.fit().map_err(|error| group.fault(error))?;

    let covariance = match group.moves {
        Some(moves) => write_margins(&fit, group, moves, settings.intervals(), part)?,
        None => {
            let effects = Effects::new(frame.data(), inputs, settings.family);
            write_rows(&fit, &effects, settings.intervals(), part);
            fit.coefficients().covariance_matrix().clone()
        }
    };
    // A cluster may have rows in several groups, whose estimates then covary.
    if clusters.is_none() || options.by.is_empty() {
        part.covariance(covariance);
    }
    summarise(&fit, part);
    if !tested.is_empty() {
        let test = fit.coefficients().wald_test(table::columns_of(inputs, tested));
        for (name, figure) in table::test_figures(test) {
            part.summarise(name, figure);
        }
        if test.is_none() {
            part.note(table::NO_TEST);
        }
    }
    caveats(&fit, group).into_iter().for_each(|note| part.note(note));
    let sketch = (options.figure && group.moves.is_none()).then(|| Sketch::of_fit(&fit, group));
    Ok(Fitted { equation: fit.solution().equation().clone(), sketch })
}

/// Writes the margins, and gives their covariance.
fn write_margins(
    fit: &Fit,
    group: &Group,
    moves: &Moves,
    intervals: Intervals,
    part: &mut Part,
) -> Result<Matrix> {
    let scenarios = moves.scenarios(group.frame, &group.inputs.formula)?;
    let (margins, progress) = (scenarios.margins(), group.options.progress.silent());
    let (estimates, covariance) =
        fit.margins(&margins, &progress).map_err(|error| Error::method("the margins", error))?;
    for (name, estimate) in margins.names().iter().zip(&estimates) {
        let mut row = part.row();
        row.set("term", name).estimate(estimate.as_ref()).set("n", fit.n());
        moves.fill(&mut row, estimate.as_ref());
        row.adjustment(estimate.as_ref(), intervals).note(match estimate {
            None => {
                Some("these rows do not determine it: a level is absent, or terms are collinear")
            }
            Some(own) => {
                own.std_error().is_none().then_some("a coefficient behind it has no standard error")
            }
        });
    }
    Ok(covariance)
}

fn write_rows(fit: &Fit, effects: &Effects, intervals: Intervals, part: &mut Part) {
    let table = fit.coefficients();
    let mut collinear = fit.solution().collinear().iter().peekable();
    for (column, (name, estimate)) in table.names().iter().zip(table.estimates()).enumerate() {
        let mut row = part.row();
        row.set("term", name).estimate(estimate.as_ref()).set("n", fit.n());
        effects.fill(&mut row, column, estimate.as_ref());
        row.adjustment(estimate.as_ref(), intervals);
        let aliased = collinear.next_if(|collinear| collinear.column == column);
        row.note(match estimate {
            None => Some(collinear_note(aliased, table.names())),
            Some(estimate) if estimate.std_error().is_some() => None,
            Some(_) if fit.residual_df() == 0 => Some("no degrees of freedom are left".to_owned()),
            Some(_) if fit.clusters().is_some() => {
                Some("no standard error: it rests on single clusters".to_owned())
            }
            Some(_) => {
                Some("no standard error: it rests on rows that are fitted exactly".to_owned())
            }
        });
    }
}

fn collinear_note(collinear: Option<&Collinear>, names: &[String]) -> String {
    const LISTED: usize = 3;
    let Some(Collinear { with, .. }) = collinear else {
        return "collinear with other terms".to_owned();
    };
    let listed =
        with.iter().take(LISTED).map(|&column| &*names[column]).collect::<Vec<_>>().join(", ");
    match with.len() {
        0 => "zero in every row".to_owned(),
        1..=LISTED => format!("collinear with {listed}"),
        all => format!("collinear with {listed} and {} more", all - LISTED),
    }
}

fn summarise(fit: &Fit, part: &mut Part) {
    part.summarise("n", fit.n()).summarise("df", fit.coefficients().df());
    part.summarise("se", fit.covariance().to_string().to_lowercase());
    part.summarise("interval", fit.intervals().show().as_str());
    if let Some(clusters) = fit.clusters() {
        part.summarise("clusters", clusters);
    }
    if fit.family() == Family::Gaussian {
        part.summarise("r_squared", fit.r_squared())
            .summarise("adj_r_squared", fit.adjusted_r_squared())
            .summarise("sigma", fit.sigma());
    } else {
        part.summarise("deviance", fit.deviance())
            .summarise("null_deviance", fit.null_deviance())
            .summarise("iterations", fit.solution().iterations());
    }
    if fit.family() == Family::Poisson {
        part.summarise("dispersion", fit.dispersion());
    }
    part.summarise("aic", fit.aic());
}

/// Reasons to doubt the standard errors, or intervals that are not adjusted.
fn caveats(fit: &Fit, group: &Group) -> Vec<String> {
    let is_plain = fit.intervals() != Intervals::Adjusted;
    let mut notes = Vec::new();
    let is_uncorrected = matches!(fit.covariance(), Covariance::Hc0 | Covariance::Hc1);
    if fit.family() == Family::Gaussian && fit.is_exact() && fit.residual_df() > 0 {
        notes.push(
            "the model fits exactly, so its standard errors and p-values are only rounding"
                .to_owned(),
        );
    }
    if let Some(clusters) =
        fit.clusters().filter(|&clusters| is_plain && is_uncorrected && clusters < FEW_CLUSTERS)
    {
        notes.push(format!(
            "with only {clusters} clusters these intervals tend to be too short; {} gives safer ones", set_to("interval", "adjusted")
        ));
    }
    if let Some(dispersion) = fit.dispersion().filter(|_| fit.is_overdispersed()) {
        let outcome = match fit.covariance() {
            Covariance::Classical if is_plain => {
                &format!("these intervals are too short; use {}", set_to("se", "hc1"))
            }
            Covariance::Classical => {
                "the classical `std_error` is too small; the intervals allow for it"
            }
            _ => "the standard errors are robust ones",
        };
        notes.push(format!(
            "the counts vary {dispersion:.2} times as much as a Poisson law allows, so {outcome}"
        ));
    }
    if let Some(term) = is_uncorrected.then(|| term_with_lone_row(group)).flatten() {
        notes.push(format!("a level of `{term}` has a single row, whose variance robust standard errors miss; {} shows which coefficients rest on it", set_to("se", "hc3")));
    }
    notes
}

fn term_with_lone_row<'a>(group: &Group<'a>) -> Option<&'a str> {
    let has_lone_row = |block: &Block| {
        let Block::Levels { names, codes, .. } = block else { return false };
        let mut sizes = vec![0_usize; names.len()];
        codes.iter().for_each(|&code| sizes[code as usize] += 1);
        sizes.contains(&1)
    };
    group
        .inputs
        .matrix
        .terms()
        .iter()
        .find(|term| has_lone_row(&term.block))
        .map(|term| &*term.name)
}
