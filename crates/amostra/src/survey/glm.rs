//! Regression under a design.

use std::sync::Arc;

use stat_formula::Terms;
use survey_core::{Estimates, Family, Glm};

use super::{Inference, Sample, SurveyDesign};
use crate::regression::coefficient_figure;
use crate::regression::inputs::{self, Inputs, Outcome};
use crate::regression::table::{self, Effects};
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
    #[setting(repeated, value = "TERM")]
    pub test: Vec<String>,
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
        let sample = Sample::load(design, &terms.columns(), false, &self.inference, options)?;

        // The columns are built on the rows that count, so that no other can fail or add a level.
        let (rows, dropped) = model_rows(&sample, &terms)?;
        let frame = if rows.len() == sample.frame.len() {
            sample.frame.clone()
        } else {
            sample.frame.only(&terms.columns())?.take(&rows)
        };
        let outcome = Outcome::of(&frame, &terms, self.family)?;
        let inputs = Inputs::with_outcome(&frame, &terms, outcome.as_ref())?;
        let x = inputs.predictors();
        let mut model = Glm::new(&x, &inputs.response).family(self.family).rows(&rows);
        if let Some(offset) = inputs.matrix.offset() {
            model = model.offset(offset);
        }
        let all: Arc<[Estimates]> = sample.estimate([sample.design().glm(model)])?.into();
        let estimates = &all[0];
        if estimates.rows().iter().all(|row| row.value().is_none()) {
            let reason =
                estimates.rows().iter().find_map(|row| row.note()).map(ToString::to_string);
            return Err(Error::data(format!("`{}`: {}", terms.text(), reason.unwrap_or_default())));
        }

        let rows = coefficient_rows(&sample, estimates, &Effects::new(data, &inputs, self.family));
        let title = format!("{} regression: {}", table::kind(self.family), terms.text());
        let origins = (0..estimates.rows().len()).map(|row| (0, row)).collect();
        let mut report = sample.report(&title, rows, Arc::clone(&all), origins)?;
        report.heading.extend(outcome.map(|outcome| outcome.describe(&terms)));
        report.note_all(table::one_level_notes(&inputs));
        let tested_columns = (!tested.is_empty()).then(|| table::columns_of(&inputs, &tested));
        summarise(&mut report, &sample, estimates, tested_columns.as_deref());
        report.summarise("dropped", dropped);
        table::describe_references(&mut report, [("", &inputs.formula)]);
        table::describe_test(&mut report, &terms, &tested);
        table::condense(&mut report)?;
        if options.figure {
            let null = sample.null_value().unwrap_or(0.0);
            report.figure =
                Some(coefficient_figure(&report, options.by.len(), null, options.level)?);
        }
        Ok(report)
    }
}

impl SurveyGlm {
    /// A linear model without a comparison or a joint test.
    pub fn new(formula: &str) -> Self {
        Self { formula: formula.to_owned(), ..Self::default() }
    }

    /// The columns that the settings name, which `.` leaves out.
    fn named_columns(&self, design: &SurveyDesign, options: &Options) -> Result<Vec<String>> {
        let spec = design.spec();
        let mut names =
            [spec.columns(), spec.replicate_columns(design.data())?, options.by.clone()].concat();
        names.extend(self.inference.between.iter().map(|between| between.column.clone()));
        Ok(names)
    }
}

/// The rows in scope that have weight and every value, and how many lack only a value.
fn model_rows(sample: &Sample, terms: &Terms) -> Result<(Vec<u32>, usize)> {
    let (frame, weights) = (&sample.frame, sample.design().weights());
    let counts = |&row: &u32| sample.is_in_scope(row as usize) && weights[row as usize] != 0.0;
    let rows: Vec<u32> = (0..frame.len() as u32).filter(counts).collect();
    if rows.is_empty() {
        return Err(Error::data("no selected row has a weight, or lies in a compared group"));
    }
    let complete = if rows.len() == frame.len() {
        inputs::complete_rows(frame, terms)?
    } else {
        inputs::complete_rows(&frame.only(&terms.columns())?.take(&rows), terms)?
    };
    Ok(match complete {
        Some(complete) => {
            (complete.iter().map(|&at| rows[at as usize]).collect(), rows.len() - complete.len())
        }
        None => (rows, 0),
    })
}

fn coefficient_rows(sample: &Sample, estimates: &Estimates, effects: &Effects) -> Rows {
    let mut rows = Rows::default();
    for row in estimates.rows() {
        let mut cells = rows.push(row.domain());
        cells.set("term", &estimates.terms()[row.term()]);
        sample.fill(&mut cells, row);
        match sample.null_value() {
            Some(null) => {
                _ = cells.set("statistic", table::statistic(row.estimate().as_ref(), null))
            }
            None => effects.fill(&mut cells, row.term(), row.estimate().as_ref()),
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
