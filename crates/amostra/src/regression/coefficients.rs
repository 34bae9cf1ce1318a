//! The rows, summary and notes of an unpenalised fit.

use regress::{Absorbed, Collinear, Covariance, Family, Fit, Intervals, Matrix};
use stat_formula::Block;

use super::absorbed::SavedEffects;
use super::figure::Sketch;
use super::inputs::trace;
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
    let Group { frame, panel, inputs, options, .. } = *group;
    let (terms, progress) = (inputs.formula.terms(), options.progress_in_group());
    let clusters = settings.cluster.iter().map(|name| panel.clusters(terms, name));
    let clusters = clusters.collect::<Result<Vec<_>>>()?;
    let mut trials = terms.trials(frame).map_err(|error| trace(frame, error))?;
    let x = inputs.predictors();
    let absorb = || {
        Absorbed::new(&x, &inputs.response_less_offset(), &panel.factors, group.weights, &progress)
    };
    let absorbed =
        (!panel.factors.is_empty()).then(absorb).transpose().map_err(|error| group.fault(error))?;

    let mut model = regress::Regression::new(&x, &inputs.response).family(settings.family);
    if let Some(offset) = inputs.matrix.offset() {
        model = model.offset(offset);
    }
    model = match (&absorbed, &mut trials, group.weights) {
        (Some(absorbed), ..) => absorbed.regression(),
        (None, Some(trials), Some(weights)) => {
            trials.iter_mut().zip(weights).for_each(|(trials, weight)| *trials *= weight);
            model.weights(trials)
        }
        (None, Some(trials), None) => model.trials(trials),
        (None, None, Some(weights)) => model.weights(weights),
        (None, None, None) => model,
    };
    model = model.level(options.level).intervals(settings.intervals()).crossed_clusters(&clusters);
    if let Some(covariance) = settings.covariance {
        model = model.covariance(covariance);
    }
    let fit = model.progress(progress.clone()).fit().map_err(|error| group.fault(error))?;

    let covariance = match group.moves {
        Some(moves) => write_margins(&fit, group, moves, settings.intervals(), part)?,
        None => {
            let effects = Effects::new(frame.data(), inputs, settings.family);
            write_rows(&fit, absorbed.as_ref(), &effects, settings.intervals(), part)
        }
    };
    // A cluster may have rows in several groups, whose estimates then covary.
    if clusters.is_empty() || options.by.is_empty() {
        part.covariance(covariance);
    }
    summarise(&fit, terms.has_trials(), part);
    if clusters.len() > 1 {
        for (name, &count) in settings.cluster.iter().zip(fit.cluster_counts()) {
            part.summarise(&format!("{name}_clusters"), count);
        }
    }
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
    let mut fitted = Fitted {
        equation: fit.solution().equation().clone(),
        uncertainty: None,
        effects: None,
        sketch,
    };
    match absorbed.as_ref() {
        _ if !group.keeps_model => {}
        Some(absorbed) => {
            fitted.effects =
                Some(SavedEffects::new(frame, terms, absorbed, &fitted.equation, &progress)?);
        }
        None => {
            fitted.uncertainty = Some(fit.uncertainty().map_err(|error| group.fault(error))?.into())
        }
    }
    Ok(fitted)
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

/// Writes the coefficients, and gives their covariance.
fn write_rows(
    fit: &Fit,
    absorbed: Option<&Absorbed>,
    effects: &Effects,
    intervals: Intervals,
    part: &mut Part,
) -> Matrix {
    let table = fit.coefficients();
    // An absorbed intercept is shown only where there is nothing else.
    let first = usize::from(absorbed.is_some() && table.names().len() > 1);
    let collinear = fit.solution().collinear().iter();
    let mut collinear = collinear.skip_while(|collinear| collinear.column < first).peekable();
    let rows = table.names().iter().zip(table.estimates()).enumerate();
    for (column, (name, estimate)) in rows.skip(first) {
        let mut row = part.row();
        row.set("term", name).estimate(estimate.as_ref()).set("n", fit.n());
        effects.fill(&mut row, column, estimate.as_ref());
        row.adjustment(estimate.as_ref(), intervals);
        let aliased = collinear.next_if(|collinear| collinear.column == column);
        row.note(match estimate {
            None if absorbed.is_some_and(|absorbed| absorbed.is_absorbed(column)) => {
                Some("absorbed by the effects".to_owned())
            }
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
    let (size, all) = (table.names().len() - first, table.covariance_matrix());
    Matrix::from_fn(size, size, |i, j| all[(first + i, first + j)])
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

fn summarise(fit: &Fit, has_trials: bool, part: &mut Part) {
    part.summarise("n", fit.n()).summarise("df", fit.coefficients().df());
    part.summarise("se", fit.covariance().to_string().to_lowercase());
    part.summarise("interval", fit.intervals().show().as_str());
    if let Some(clusters) = fit.clusters() {
        part.summarise("clusters", clusters);
    }
    if fit.family() == Family::Gaussian {
        part.summarise("r_squared", fit.r_squared())
            .summarise("adj_r_squared", fit.adjusted_r_squared());
        if let Some(within) = fit.within_r_squared() {
            part.summarise("within_r_squared", within);
        }
        part.summarise("sigma", fit.sigma());
    } else {
        part.summarise("deviance", fit.deviance())
            .summarise("null_deviance", fit.null_deviance())
            .summarise("iterations", fit.solution().iterations());
    }
    if fit.family() == Family::Poisson || has_trials {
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
            "the counts vary {dispersion:.2} times as much as a {} law allows, so {outcome}",
            fit.family()
        ));
    }
    if fit.is_repaired() {
        notes.push("the crossed clusters gave a covariance with negative eigenvalues, which were set to zero".to_owned());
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
