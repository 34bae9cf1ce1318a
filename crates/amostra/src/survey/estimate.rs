//! Runs a statistic under a design, and lays out its rows.

use std::sync::Arc;

use survey_core::Estimates;

use super::figure::figure;
use super::statistic::{Estimated, Term};
use super::{Answer, Estimand, Inference, Sample, SurveyDesign};
use crate::message::setting;
use crate::report::Rows;
use crate::settings::Settings;
use crate::{Analysis, Error, Options, Report, Result};

/// A [`Statistic`](super::Statistic) with a comparison, a kind of interval or design effects.
///
/// Its rows are estimates with `cv`, or with `contrast` and `p_value` under a comparison.
///
/// ```
/// use amostra::survey::{DesignSpec, Estimate, Statistic, Survey};
/// use amostra::{Data, Options};
///
/// let mut gap = Estimate::new(Statistic::Mean { y: vec!["mpg".into()] });
/// gap.inference.between = Some("am=1,0".parse()?);
/// let cars = Data::open("../../fixtures/mtcars.csv")?;
/// let report = Survey::new(DesignSpec::default(), gap).run(&cars, &Options::default())?;
/// assert!((report.numbers("estimate")?[0] - 7.244939).abs() < 1e-6);
/// # Ok::<(), amostra::Error>(())
/// ```
#[derive(Debug, Clone, Settings)]
pub struct Estimate<S: Estimand> {
    /// What to estimate.
    #[setting(flatten)]
    pub statistic: S,
    /// Add the design effect: the variance over that of a simple random sample.
    #[setting(excludes = "between")]
    pub deff: bool,
    /// Two groups to compare, and the kind of interval.
    #[setting(flatten)]
    pub inference: Inference,
}

impl<S: Estimand> Estimate<S> {
    /// The statistic with default settings.
    pub fn new(statistic: S) -> Self {
        Self { statistic, ..Self::default() }
    }

    fn rows(
        &self,
        sample: &Sample,
        terms: &[Term],
        all: &[Estimates],
        origins: &[(usize, usize)],
    ) -> Rows {
        let mut rows = Rows::default();
        for &(query, at) in origins {
            let row = &all[query].rows()[at];
            let mut cells = rows.push(row.domain());
            for label in &terms[query].labels {
                cells.copy(label, row.term().min(label.len() - 1));
            }
            sample.fill(&mut cells, row);
            if self.inference.between.is_none() {
                // Totals, means and tables, which have a design effect, may be counts or shares.
                if S::HAS_DEFF {
                    cells.set("cases", row.cases());
                }
                cells.set("cv", row.cv());
            }
            if self.deff {
                cells.set("deff", row.deff());
            }
        }
        rows
    }
}

impl<S: Estimand> Analysis for Estimate<S> {
    type Subject = SurveyDesign;

    fn name(&self) -> &'static str {
        S::COMMAND
    }

    fn check(&self) -> Result<()> {
        if self.deff && !S::HAS_DEFF {
            return Err(Error::usage(format!("`{}` takes no {}", S::COMMAND, setting("deff"))));
        }
        Ok(())
    }

    fn analyse(&self, design: &SurveyDesign, options: &Options) -> Result<Report> {
        self.statistic.suits(design)?;
        let (variables, is_total) = (self.statistic.columns(), self.statistic.is_total());
        let estimate = |sample: &Sample| {
            let mut estimated = self.statistic.estimate(sample)?;
            Ok((std::mem::take(&mut estimated.estimates), estimated))
        };
        let is_in_turn = S::READS_IN_TURN && design.is_better_read_in_turn(&variables);
        let held = if is_in_turn { &[] } else { &variables[..] };
        let Answer { sample, estimates: all, others } =
            design.answer(held, is_total, &self.inference, options, estimate)?;
        let Estimated { title, terms, notes, figures, .. } = &others[0];

        let places =
            |(query, each): (usize, &Estimates)| (0..each.rows().len()).map(move |at| (query, at));
        let mut origins: Vec<(usize, usize)> = all.iter().enumerate().flat_map(places).collect();
        origins.retain(|&(query, _)| query < terms.len());
        origins.sort_by_key(|&(query, at)| all[query].rows()[at].domain());
        if origins.is_empty() {
            return Err(Error::data("no selected row lies in either of the compared groups"));
        }
        let rows = self.rows(&sample, terms, &all, &origins);
        let mut report = sample.report(title, rows, Arc::clone(&all), origins)?;
        report.summarise("dropped", sample.dropped(&variables)?);
        if variables.len() > 1 {
            let own = |name: &String| {
                Ok((name.clone(), sample.dropped(std::slice::from_ref(name))?.into()))
            };
            let each = variables.iter().map(own).collect::<Result<_>>()?;
            report
                .summary
                .insert("dropped_by_variable".to_owned(), serde_json::Value::Object(each));
        }
        for (at, (name, _)) in figures.iter().enumerate() {
            let sum: f64 = others.iter().map(|each| each.figures[at].1).sum();
            report.summarise(name, sum / others.len() as f64);
        }
        report.note_all(notes.iter().cloned());
        self.statistic.conclude(&mut report, &sample, &all);
        let (null, level) = (sample.null_value(), options.level);
        report.draw_rows =
            Some(Arc::new(move |report| figure(report, null, S::CUMULATED_ALONG, level)));
        Ok(report)
    }
}

/// A statistic alone is its [`Estimate`] with default settings.
impl<S: Estimand> Analysis for S {
    type Subject = SurveyDesign;

    fn name(&self) -> &'static str {
        S::COMMAND
    }

    fn analyse(&self, design: &SurveyDesign, options: &Options) -> Result<Report> {
        Estimate::new(self.clone()).analyse(design, options)
    }
}
