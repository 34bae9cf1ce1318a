//! What every analysis has in common, and what happens around each run.

use std::sync::Arc;

use rayon::prelude::*;
use stat_types::Progress;

use crate::message::Message;
use crate::report::{Record, totals};
use crate::settings::{self, Settings};
use crate::{Data, Error, Options, Report, Result};

/// A question, stated by its settings.
pub trait Analysis: Settings + Clone + Send + Sync + 'static {
    /// What it is asked of: [`Data`], a [`SurveyDesign`](crate::survey::SurveyDesign) or nothing.
    type Subject: Subject;

    /// Its name as a command, such as `survey mean`.
    fn name(&self) -> &'static str;

    /// Refuses settings that contradict each other in ways that their declaration cannot say.
    ///
    /// # Errors
    /// [`Error::Usage`].
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Whether its report says something of a population, and so needs the subject's
    /// [`caveat`](Subject::caveat).
    fn estimates(&self) -> bool {
        true
    }

    /// The work itself, which [`answer`] calls.
    ///
    /// # Errors
    /// Any.
    fn analyse(&self, subject: &Self::Subject, options: &Options) -> Result<Report>;
}

/// What an [`Analysis`] is asked of.
pub trait Subject: Clone + Send + Sync + 'static {
    /// A view for one question, with none of the notes of earlier ones.
    #[must_use]
    fn for_question(&self, progress: &Progress) -> Self;

    /// A warning that holds for any estimate from it.
    fn caveat(&self) -> Option<Message> {
        None
    }

    /// The same, told that one question will be followed by itself over each of these sets of keys.
    #[must_use]
    #[doc(hidden)]
    fn expecting(&self, _: &[Vec<String>]) -> Self {
        self.clone()
    }

    /// Adds to a record what a reader must know of the subject in order to ask again.
    fn record(&self, record: &mut Record);
}

impl Subject for () {
    fn for_question(&self, _: &Progress) {}

    fn record(&self, _: &mut Record) {}
}

impl Subject for Data {
    fn for_question(&self, progress: &Progress) -> Self {
        Data::for_question(self, progress)
    }

    fn caveat(&self) -> Option<Message> {
        crate::pnadc::design_note(self).map(Message::from)
    }

    fn record(&self, record: &mut Record) {
        let joins = self.joins();
        if !joins.is_empty() {
            record.settings.insert("join".to_owned(), joins.into());
        }
        let derivations = self.definitions();
        if !derivations.is_empty() {
            record.settings.insert("derive".to_owned(), derivations.into());
        }
        if let Some(condition) = self.condition() {
            record.settings.insert("where".to_owned(), condition.to_string().into());
        }
    }
}

/// Checks the settings, runs the analysis, and gives its report a record and a figure on demand.
/// The `run` of each analysis calls this.
///
/// # Errors
/// Those of the analysis, or [`Error::Cancelled`].
pub fn answer<A: Analysis>(
    analysis: &A,
    subject: &A::Subject,
    options: &Options,
) -> Result<Report> {
    settings::check(analysis)?;
    analysis.check()?;
    let options = Options { seed: Some(options.draw_seed()), ..options.clone() };
    let mut report = analyse(analysis, subject, &options)?;

    report.notes.extend(subject.caveat().filter(|_| analysis.estimates()));

    let record = &mut report.record;
    record.command = analysis.name();
    record.settings = settings::values(analysis);
    subject.record(record);
    if !options.by.is_empty() {
        record.settings.insert("by".to_owned(), options.by.clone().into());
    }
    if options.totals {
        record.settings.insert("totals".to_owned(), true.into());
    }
    record.level = options.level.get();
    record.seed = report.summary.get("seed").and_then(serde_json::Value::as_u64);

    // The same seed gives the same result, so a figure can wait until it is wanted.
    let (analysis, subject) = (settings::without_outputs(analysis), subject.clone());
    report.redraw = Some(Arc::new(move |progress: &Progress| {
        let progress = progress.clone();
        let options = Options { figure: true, model: false, progress, ..options.clone() };
        Ok(analyse(&analysis, &subject, &options)?.figure)
    }));
    Ok(report)
}

fn analyse<A: Analysis>(analysis: &A, subject: &A::Subject, options: &Options) -> Result<Report> {
    let result = if options.totals {
        with_totals(analysis, subject, options)
    } else {
        analysis.analyse(&subject.for_question(&options.progress), options)
    };
    // A stopped method may have surfaced as any error, or as one group's note.
    options.progress.check().map_err(Error::from)?;
    let mut report = result?;
    if let Some(draw) = report.draw_rows.take().filter(|_| options.figure) {
        report.figure = Some(draw(&report)?);
    }
    report.explain_figure(&options.by);
    Ok(report)
}

/// The question, and then the same over each smaller set of its keys. The columns are read once.
fn with_totals<A: Analysis>(
    analysis: &A,
    subject: &A::Subject,
    options: &Options,
) -> Result<Report> {
    let subsets = totals::subsets(options.by.len())?;
    let names = |kept: &Vec<usize>| kept.iter().map(|&at| options.by[at].clone()).collect();
    let keys: Vec<Vec<String>> = subsets.iter().map(names).collect();
    let subject = subject.expecting(&keys);
    let mut report = analysis.analyse(&subject.for_question(&options.progress), options)?;

    let (analysis, progress) = (settings::without_outputs(analysis), options.progress.silent());
    let options = Options { figure: false, model: false, progress, ..options.clone() };
    let total = |(kept, by): (Vec<usize>, Vec<String>)| {
        let subject = subject.for_question(&options.progress);
        Ok((kept, analysis.analyse(&subject, &Options { by, ..options.clone() })?))
    };
    let totals = subsets.into_par_iter().zip(keys).map(total).collect::<Result<Vec<_>>>()?;
    report.add_totals(options.by.len(), &totals)?;
    Ok(report)
}
