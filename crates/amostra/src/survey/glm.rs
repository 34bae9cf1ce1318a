//! Regression under a design.

use std::path::PathBuf;
use std::sync::Arc;

use regress::Equation;
use stat_formula::Terms;
use stat_math::parallel;
use survey_core::{Estimates, Family, Glm};

use super::{Answer, Inference, PlausibleColumns, Sample, SurveyDesign};
use crate::model::{self, Model};
use crate::regression::inputs::{self, Inputs, Outcome};
use crate::regression::margins::Moves;
use crate::regression::table::{self, Effects};
use crate::regression::{FittedRegression, Marginal, coefficient_figure};
use crate::report::{Cell, Rows};
use crate::settings::{Settings, Value};
use crate::{Analysis, Error, Options, Report, Result};

/// Linear, logistic or Poisson regression, with joint tests.
///
/// R's `svyglm`. Each coefficient has an estimate row with its `statistic` and `p_value`, and the
/// joint test is in the summary.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct SurveyGlm {
    /// The model, in R's notation.
    #[setting(required, kind = Formula)]
    pub formula: String,
    /// Law of the response.
    #[setting(default = Family::Gaussian)]
    pub family: Family,
    /// Test that all coefficients of a term are zero; several terms are tested together.
    #[setting(repeated, value = "TERM", excludes = "predicted effects")]
    pub test: Vec<String>,
    /// Margins or effects in place of the coefficients.
    #[setting(flatten)]
    pub marginal: Marginal,
    /// Save the model for `predict`.
    #[setting(kind = Output, value = "MODEL", excludes = "between")]
    pub save: Option<PathBuf>,
    /// Two groups whose coefficients are compared, and the kind of interval.
    #[setting(flatten)]
    pub inference: Inference,
}

impl Analysis for SurveyGlm {
    type Subject = SurveyDesign;

    fn name(&self) -> &'static str {
        "survey glm"
    }

    fn analyse(&self, design: &SurveyDesign, options: &Options) -> Result<Report> {
        let data = design.data();
        let terms = inputs::terms(data, &self.formula, &self.named_columns(design, options)?)?;
        let tested = table::find_terms(&terms, &self.test)?;
        let keeps_model =
            model::is_wanted(self.save.as_deref(), options)? && self.inference.between.is_none();
        let mut moves = self.marginal.moves(data, &terms)?;
        let columns = [terms.columns(), moves.iter().flat_map(Moves::columns).collect()].concat();
        let fit = |sample: &Sample| self.fit(sample, &terms, &columns, moves.as_mut(), keeps_model);
        let Answer { sample, estimates: all, mut others } =
            design.answer(&columns, false, &self.inference, options, fit)?;
        let Modelled { inputs, outcome, dropped } = others.swap_remove(0);
        let estimates = &all[0];
        if estimates.rows().iter().all(|row| row.value().is_none()) {
            let reason =
                estimates.rows().iter().find_map(|row| row.note()).map(ToString::to_string);
            return Err(Error::data(format!("`{}`: {}", terms.text(), reason.unwrap_or_default())));
        }

        let effects = Effects::new(data, &inputs, self.family);
        let rows = term_rows(&sample, estimates, &effects, moves.as_ref());
        let title = format!("{} regression: {}", table::kind(self.family), terms.text());
        let title = Moves::title(moves.as_ref(), title);
        let origins = (0..estimates.rows().len()).map(|row| (0, row)).collect();
        let mut report = sample.report(&title, rows, Arc::clone(&all), origins)?;
        report.heading.extend(outcome.as_ref().map(|outcome| outcome.describe(&terms)));
        report.note_all(table::one_level_notes(&inputs));
        let tested_columns = (!tested.is_empty()).then(|| table::columns_of(&inputs, &tested));
        summarise(&mut report, &sample, estimates, tested_columns.as_deref());
        report.summarise("dropped", dropped);
        if moves.as_ref().is_none_or(Moves::are_effects) {
            table::describe_references(&mut report, [("", &inputs.formula)]);
        }
        table::describe_test(&mut report, &terms, &tested);
        table::condense(&mut report)?;
        if options.figure {
            let (null, level) = (sample.null_value(), options.level);
            report.figure = Some(match &moves {
                Some(moves) => moves.figure(&report, null, level)?,
                None => coefficient_figure(&report, options.by.len(), null.unwrap_or(0.0), level)?,
            });
        }
        if keeps_model {
            let own = &all[all.len() - 1];
            let coefficients = own.rows().iter().map(|row| row.value()).collect();
            let fitted = FittedRegression {
                formula: inputs.formula,
                equation: Equation::new(self.family, coefficients),
                classes: outcome.map(|outcome| [outcome.other, outcome.name]),
                uncertainty: uncertainty(own, options).map(Box::new),
                effects: None,
            };
            Model::of_regression(data, fitted)?.deliver(self.save.as_deref(), &mut report)?;
        }
        Ok(report)
    }
}

/// What the intervals of predictions need, from the coefficients of one domain.
fn uncertainty(estimates: &Estimates, options: &Options) -> Option<regress::Uncertainty> {
    let rows = estimates.rows();
    let values: Vec<Option<f64>> = rows.iter().map(|row| row.value()).collect();
    let df = rows.iter().find_map(|row| row.df()).unwrap_or(f64::INFINITY);
    let (names, covariance) =
        (vec![String::new(); rows.len()], estimates.covariance_matrix().ok()?);
    let mut table = regress::Coefficients::new(names, &values, covariance, df, options.level);
    table.adjust(rows.iter().map(|row| row.estimate()?.adjustment()));
    Some(regress::Uncertainty::of(&table))
}

/// What a fit was made from.
struct Modelled {
    inputs: Inputs,
    outcome: Option<Outcome>,
    dropped: usize,
}

impl SurveyGlm {
    /// A linear model without a comparison or a joint test.
    pub fn new(formula: &str) -> Self {
        Self { formula: formula.to_owned(), ..Self::default() }
    }

    /// The margins if any are asked for, and then the coefficients if they are shown or kept.
    fn fit(
        &self,
        sample: &Sample,
        terms: &Terms,
        columns: &[String],
        moves: Option<&mut Moves>,
        keeps_model: bool,
    ) -> Result<(Vec<Estimates>, Modelled)> {
        // The columns are built on the rows that count, so that no other can fail or add a level.
        let (rows, dropped) = model_rows(sample, terms)?;
        let frame = match &rows {
            Some(rows) => sample.frame.only(columns)?.take(rows),
            None => sample.frame.clone(),
        };
        let outcome = Outcome::of(&frame, terms, self.family)?;
        let inputs = Inputs::with_outcome(&frame, terms, outcome.as_ref())?;
        let x = inputs.predictors();
        let mut model = Glm::new(&x, &inputs.response).family(self.family);
        if let Some(rows) = &rows {
            model = model.rows(rows);
        }
        if let Some(offset) = inputs.matrix.offset() {
            model = model.offset(offset);
        }
        let design = sample.design();
        let coefficients = || sample.estimate([design.glm(model)]);
        let margins = |moves: &mut Moves| {
            moves.settle(&frame, terms)?;
            let scenarios = moves.scenarios(&frame, &inputs.formula)?;
            sample.estimate([design.margins(model, &scenarios.margins())])
        };
        let estimates = match moves {
            None => coefficients()?,
            Some(moves) if !keeps_model => margins(moves)?,
            Some(moves) => {
                // Each has passes on one core. Replicates keep all busy, and are held in memory.
                let work = if design.replicates().is_some() { 0 } else { frame.len() };
                let (margins, coefficients) = parallel::join(work, || margins(moves), coefficients);
                margins?.into_iter().chain(coefficients?).collect()
            }
        };
        Ok((estimates, Modelled { inputs, outcome, dropped }))
    }

    /// The columns that the settings name, which `.` leaves out.
    fn named_columns(&self, design: &SurveyDesign, options: &Options) -> Result<Vec<String>> {
        let spec = design.spec();
        let mut names =
            [spec.columns(), spec.replicate_columns(design.data())?, options.by.clone()].concat();
        names.extend(self.inference.between.iter().map(|between| between.column.clone()));
        names.extend(PlausibleColumns::find(design.data(), &spec.plausible)?.columns());
        Ok(names)
    }
}

/// The rows in scope that have weight and every value, unless all do, and how many lack only a value.
fn model_rows(sample: &Sample, terms: &Terms) -> Result<(Option<Vec<u32>>, usize)> {
    let (frame, weights) = (&sample.frame, sample.design().weights());
    let is_unfiltered = frame.selected().is_none() && sample.null_value().is_none();
    if is_unfiltered && !weights.contains(&0.0) {
        let complete = inputs::complete_rows(frame, terms)?;
        let dropped = complete.as_ref().map_or(0, |rows| frame.len() - rows.len());
        return Ok((complete, dropped));
    }
    let counts = |&row: &u32| sample.is_in_scope(row as usize) && weights[row as usize] != 0.0;
    let rows: Vec<u32> = (0..frame.len() as u32).filter(counts).collect();
    if rows.is_empty() {
        return Err(Error::data("no selected row has a weight, or lies in a compared group"));
    }
    Ok(match inputs::complete_rows(&frame.only(&terms.columns())?.take(&rows), terms)? {
        Some(complete) => (Some(stat_types::gather(&rows, &complete)), rows.len() - complete.len()),
        None => (Some(rows), 0),
    })
}

fn term_rows(
    sample: &Sample,
    estimates: &Estimates,
    effects: &Effects,
    moves: Option<&Moves>,
) -> Rows {
    let mut rows = Rows::default();
    for row in estimates.rows() {
        let mut cells = rows.push(row.domain());
        cells.set("term", &estimates.terms()[row.term()]);
        sample.fill(&mut cells, row);
        match (sample.null_value(), moves) {
            (Some(_), _) => _ = cells.set("statistic", row.statistic()),
            (None, Some(moves)) => moves.fill(&mut cells, row.estimate().as_ref()),
            (None, None) => effects.fill(&mut cells, row.term(), row.estimate().as_ref()),
        }
    }
    rows
}

/// Puts the size and the joint test in the summary, or those of each domain under `groups`.
fn summarise(
    report: &mut Report,
    sample: &Sample,
    estimates: &Estimates,
    tested: Option<&[usize]>,
) {
    let mut lacks_test = false;
    for rows in estimates.rows().chunk_by(|a, b| a.domain() == b.domain()) {
        let domain = rows[0].domain();
        let mut figures: Vec<(&str, Cell)> =
            vec![("n", rows[0].n().into()), ("df", rows.iter().find_map(|row| row.df()).into())];
        figures.push(("interval", sample.inference.intervals().show().as_str().into()));
        if let Some(columns) = tested {
            let test = estimates.wald_test(
                domain,
                columns.iter().copied(),
                sample.null_value().unwrap_or(0.0),
            );
            lacks_test |= test.is_none();
            figures.extend(table::test_figures(test).map(|(name, figure)| (name, figure.into())));
        }
        report.summarise_group(&sample.keys, domain, figures);
    }
    report.note_all(lacks_test.then(|| table::NO_TEST.to_owned()));
}
