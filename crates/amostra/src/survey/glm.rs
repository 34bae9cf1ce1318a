//! Regression under a design.

use stat_formula::Terms;
use survey_core::{Estimates, Family, Glm, Intervals};

use super::sample::skipped_note;
use super::{Between, DesignSpec, Sample};
use crate::regression::coefficient_figure;
use crate::regression::inputs::{self, Inputs, Outcome};
use crate::regression::table::{self, Effects};
use crate::report::{Cell, Rows};
use crate::{Data, Error, Options, Report, Result};

/// A linear, logistic or Poisson regression with design-based standard errors, in each domain of
/// [`Options::by`]; R's `svyglm`.
#[derive(Debug, Clone, PartialEq)]
pub struct SurveyGlm {
    /// The design.
    pub design: DesignSpec,
    /// The model; see [`stat_formula::Formula`].
    pub formula: String,
    /// The law of the response.
    pub family: Family,
    /// Two groups whose coefficients are compared.
    pub between: Option<Between>,
    /// Terms whose coefficients, or their comparisons, are tested together.
    pub test: Vec<String>,
    /// Whether intervals are widened where the plain ones would fall short.
    pub intervals: Intervals,
}

impl SurveyGlm {
    /// A linear model without a comparison or a joint test.
    pub fn new(design: DesignSpec, formula: &str) -> Self {
        Self {
            design,
            formula: formula.to_owned(),
            family: Family::Gaussian,
            between: None,
            test: Vec::new(),
            intervals: Intervals::default(),
        }
    }

    /// Gives an estimate row for each coefficient, with its `statistic` and `p_value`, and the
    /// joint test in the summary.
    ///
    /// # Errors
    /// A fault in the formula, the data or the design, or a model that no domain can fit.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        let terms = inputs::terms(data, &self.formula, &self.named_columns(data, options)?)?;
        let tested = table::find_terms(&terms, &self.test)?;
        let mut sample =
            Sample::load(data, &self.design, self.between.as_ref(), &terms.columns(), options)?;
        sample.intervals = self.intervals;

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
        let model = Glm::new(&x, &inputs.response).family(self.family).rows(&rows);
        let model = inputs.matrix.offset().into_iter().fold(model, Glm::offset);
        let all = sample.estimate([sample.design.glm(model)])?;
        let estimates = &all[0];
        if estimates.rows().iter().all(|row| row.value().is_none()) {
            let reason =
                estimates.rows().iter().find_map(|row| row.note()).map(ToString::to_string);
            return Err(Error::Data(format!("`{}`: {}", terms.text(), reason.unwrap_or_default())));
        }

        let skipped = skipped_note(&all);
        let rows = coefficient_rows(
            &sample,
            estimates,
            &Effects::new(data, &inputs, self.family),
            skipped.is_some(),
        );
        let title = format!("{} regression: {}", table::kind(self.family), terms.text());
        let mut report = sample.report(&title, rows, &[])?;
        report.heading.extend(outcome.map(|outcome| outcome.describe(&terms)));
        report.notes.extend(skipped.into_iter().chain(table::one_level_notes(&inputs)));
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

    /// The columns that the settings name, which `.` leaves out.
    fn named_columns(&self, data: &Data, options: &Options) -> Result<Vec<String>> {
        let mut names = [self.design.columns(), options.by.clone()].concat();
        names.extend(self.between.iter().map(|between| between.column.clone()));
        if let Some((replicates, weights)) =
            self.design.replicates.as_ref().zip(self.design.weights.as_ref())
        {
            names.extend(replicates.columns(data, weights)?);
        }
        Ok(names)
    }
}

/// The rows in scope that have weight and every value, and how many lack only a value.
fn model_rows(sample: &Sample, terms: &Terms) -> Result<(Vec<u32>, usize)> {
    let (frame, weights) = (&sample.frame, sample.design.weights());
    let counts = |&row: &u32| sample.is_in_scope(row as usize) && weights[row as usize] != 0.0;
    let rows: Vec<u32> = (0..frame.len() as u32).filter(counts).collect();
    if rows.is_empty() {
        return Err(Error::Data(
            "no selected row has a weight, or lies in a compared group".to_owned(),
        ));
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

fn coefficient_rows(
    sample: &Sample,
    estimates: &Estimates,
    effects: &Effects,
    any_skipped: bool,
) -> Rows {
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
        if any_skipped {
            cells.set("skipped_replicates", row.skipped_replicates());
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
    report.notes.extend(lacks_test.then(|| table::NO_TEST.to_owned()));
}
