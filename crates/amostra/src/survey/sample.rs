//! What every survey analysis starts from, and how its estimates become a report.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_buffer::BooleanBuffer;
use serde_json::json;
use stat_types::{Groups, Level, Progress, Seed};
use survey_core::{Contrast, Design, Estimates, Intervals, Query};

use super::ahead::Ahead;
use super::build::Built;
use super::{Between, Inference, MakeReplicates, SurveyDesign};
use crate::report::{Row, Rows};
use crate::{Error, Frame, Keys, Options, Report, Result};

/// The values that are read at a time, where columns are read in turn: 32 MB.
const VALUES_AT_ONCE: usize = 1 << 22;

/// What an analysis asks of a design.
#[derive(Default)]
pub(crate) struct Question<'a> {
    /// The columns that it estimates from.
    pub variables: &'a [String],
    /// The keys of its domains.
    pub by: &'a [String],
    /// The column whose levels it compares.
    pub between: Option<&'a String>,
    /// Whether it is a total, which over stacked periods is their average.
    pub is_total: bool,
}

impl Question<'_> {
    pub fn columns(&self) -> Vec<String> {
        self.variables.iter().chain(self.by).chain(self.between).cloned().collect()
    }
}

/// A design with the columns, domains and comparison of one question.
pub struct Sample {
    /// Every row; the filter is [`Frame::selected`].
    pub(crate) frame: Frame,
    pub(crate) keys: Keys,
    pub(crate) inference: Inference,
    pub(super) built: Arc<Built>,
    comparison: Option<Comparison>,
    /// The rows that have a value, for each column that was read [in turn](Self::in_turn).
    passed: Mutex<HashMap<String, Option<BooleanBuffer>>>,
    /// The totals that share its pass over the replicates, and its own keys.
    ahead: Option<(Arc<Ahead>, Vec<String>)>,
    /// The imputations that it is one of, in words.
    imputations: Option<Arc<str>>,
    is_total: bool,
    seed: Seed,
    level: Level,
    progress: Progress,
}

/// A [`Between`] with its levels found.
struct Comparison {
    groups: Groups,
    others: Vec<usize>,
    reference: usize,
    contrast: Contrast,
    /// For each level that takes part, a name such as `E - H`.
    names: Vec<Option<String>>,
}

impl Sample {
    pub(crate) fn load(
        design: &SurveyDesign,
        variables: &[String],
        is_total: bool,
        inference: &Inference,
        options: &Options,
    ) -> Result<Self> {
        let between = inference.between.as_ref();
        let question =
            Question { variables, by: &options.by, between: between.map(|b| &b.column), is_total };
        let frame = design.read(&question)?;
        let compared = |between| Comparison::new(between, inference.contrast, &frame, &options.by);
        let comparison = between.map(compared).transpose()?;
        let pooling = design.pooling(&frame, &question)?;
        let build = || design.built(&pooling, &options.progress);
        let keys = || frame.keys_to_show(&options.by);
        let (built, keys) = match stat_math::parallel::is_large(frame.len()) {
            true => rayon::join(build, keys),
            false => (build(), keys()),
        };
        let sample = Self {
            built: built?,
            keys: keys?,
            frame,
            inference: inference.clone(),
            comparison,
            passed: Mutex::default(),
            ahead: design.ahead.clone().map(|ahead| (ahead, options.by.clone())),
            imputations: design.imputations_described(),
            is_total,
            seed: design.seed(),
            level: options.level,
            progress: options.progress.clone(),
        };
        sample.check_weights()?;
        sample.built.notes.iter().for_each(|note| sample.frame.data().note(note.clone()));
        Ok(sample)
    }

    fn check_weights(&self) -> Result<()> {
        let unweighted = self.built.unweighted.iter().find(|&&row| self.is_in_scope(row));
        match unweighted.zip(self.built.spec.weights.as_ref()) {
            Some((&row, name)) => Err(Error::Value {
                place: self.frame.locate(row),
                column: name.clone(),
                value: "no value".to_owned(),
                problem: "every row that is analysed needs a weight, zero or more".into(),
            }),
            None => Ok(()),
        }
    }

    pub(crate) fn design(&self) -> &Design {
        &self.built.design
    }

    /// Hands `each` a frame with some of the named columns, and their names, until it has had all.
    /// Columns that the sample does not hold are read a few at a time, and not kept.
    pub(crate) fn in_turn(
        &self,
        names: &[String],
        mut each: impl FnMut(&Frame, &[String]) -> Result<()>,
    ) -> Result<()> {
        if names.iter().all(|name| self.frame.column(name).is_ok()) {
            return each(&self.frame, names);
        }
        for names in names.chunks((VALUES_AT_ONCE / self.frame.len()).max(8)) {
            let frame = self.frame.data().forgetful().read_all(names)?;
            each(&frame, names)?;
            let mut passed = self.passed.lock().unwrap_or_else(PoisonError::into_inner);
            for name in names {
                passed.insert(name.clone(), frame.column(name)?.present().cloned());
            }
        }
        Ok(())
    }

    /// Gives a query the domains, filter, comparison, level and kind of interval.
    fn scope<'q>(&'q self, mut query: Query<'q>) -> Query<'q> {
        if !self.keys.columns().is_empty() {
            query = query.by(self.keys.groups());
        }
        if let Some(Comparison { groups, others, reference, contrast, .. }) = &self.comparison {
            query = query.against(groups, others, *reference, *contrast);
        }
        self.filtered(query).level(self.level)
    }

    /// Gives a query the filter and the kind of interval.
    fn filtered<'q>(&'q self, mut query: Query<'q>) -> Query<'q> {
        if let Some(selected) = self.frame.selected() {
            query = query.within(selected);
        }
        if self.inference.r_compatible {
            query = query.df_before_missing();
        }
        query.intervals(self.intervals()).progress(self.progress.clone())
    }

    fn intervals(&self) -> Intervals {
        self.inference.intervals()
    }

    /// Makes the estimates of several queries in [scope](Self::scope), in one pass over replicates.
    pub(crate) fn estimate<'q>(
        &'q self,
        queries: impl IntoIterator<Item = Query<'q>>,
    ) -> Result<Vec<Estimates>> {
        let queries = queries.into_iter().map(|query| self.scope(query)).collect();
        let estimate_all = |queries: Vec<Query<'_>>| {
            let estimates = self.design().estimate_all(queries);
            estimates.map_err(|error| self.built.explain(&self.frame, error))
        };
        match &self.ahead {
            Some((ahead, by)) => ahead.estimate(self, by, queries, estimate_all),
            None => estimate_all(queries),
        }
    }

    /// [`estimate`](Self::estimate) for the whole filtered population, at the default level.
    pub(crate) fn estimate_overall<'q>(
        &'q self,
        queries: impl IntoIterator<Item = Query<'q>>,
    ) -> Result<Vec<Estimates>> {
        let queries = queries.into_iter().map(|query| self.filtered(query)).collect();
        self.design().estimate_all(queries).map_err(|error| self.built.explain(&self.frame, error))
    }

    /// The name of each domain, and of each compared level. Codes mean the same in two samples
    /// that have the same names.
    pub(super) fn group_names(&self) -> Vec<String> {
        let domains = (0..self.keys.groups().count()).map(|domain| self.keys.label(domain));
        let compared = self.comparison.iter().flat_map(|comparison| &comparison.names);
        domains.chain(compared.map(|name| name.clone().unwrap_or_default())).collect()
    }

    /// The value that a comparison is tested against, if there is one.
    pub(crate) fn null_value(&self) -> Option<f64> {
        Some(f64::from(self.comparison.as_ref()?.contrast == Contrast::Ratio))
    }

    /// Sets the cells that follow a row's `term`: the estimate, `n`, what a comparison or
    /// replicates add, and why anything is null.
    pub(crate) fn fill(&self, cells: &mut Row, row: &survey_core::Row) {
        if let Some(comparison) = &self.comparison {
            cells.set("contrast", row.compared().and_then(|level| comparison.names[level].clone()));
        }
        let estimate = row.estimate();
        cells.estimate(estimate.as_ref()).set("n", row.n());
        if self.comparison.is_some() {
            cells.set("p_value", row.p_value());
        }
        if self.design().replicates().is_some() {
            cells.set("skipped_replicates", row.skipped_replicates());
        }
        cells.adjustment(estimate.as_ref(), self.intervals()).note(row.note());
    }

    /// The report of `rows`, under a title and the design. `origins` has each row's place in `all`:
    /// its query, and its row there.
    pub(crate) fn report(
        &self,
        title: &str,
        rows: Rows,
        all: Arc<[Estimates]>,
        origins: Vec<(usize, usize)>,
    ) -> Result<Report> {
        let mut report = Report::on(self.frame.data(), rows.finish(Some(&self.keys))?);
        self.describe(title, &mut report);
        if let Some(count) = all.first().and_then(Estimates::imputations) {
            report.summarise("imputations", count);
        }
        report.note_intervals(self.is_total);
        report.note_other_conclusions(self.null_value().unwrap_or(0.0), self.level);
        report.note_all(skipped_note(&all));
        report.covariance = Some(Arc::new(move || {
            let rows = origins.iter().map(|&(query, row)| (&all[query], row));
            Estimates::joint_covariance(rows, Progress::NONE)
                .map_err(|error| Error::method("covariance", error))
        }));
        Ok(report)
    }

    /// Gives a report its title, and the design in its heading, summary and record.
    pub(crate) fn describe(&self, title: &str, report: &mut Report) {
        report.heading.push(title.to_owned());
        report.heading.extend(self.built.describe());
        report.heading.extend(
            self.imputations.iter().map(|all| format!("Imputation: {all}, by Rubin's rules")),
        );
        report.record.variance = Some(self.built.describe_variance());
        let Built { spec, design, .. } = &*self.built;
        let psus = (!spec.clusters.is_empty()).then(|| design.psus());
        let facts = json!({
            "rows": design.rows(), "strata": design.strata(), "psus": psus, "replicates": design.replicates(),
        });
        report.summary.insert("design".to_owned(), facts);
        if spec.make_replicates == Some(MakeReplicates::Bootstrap) {
            report.summarise("seed", self.seed);
        }
    }

    /// The number of rows in scope that lack one of `variables`.
    pub(crate) fn dropped(&self, variables: &[String]) -> Result<usize> {
        let passed = self.passed.lock().unwrap_or_else(PoisonError::into_inner);
        let mut masks = Vec::new();
        for name in variables {
            masks.extend(match passed.get(name) {
                Some(present) => present.clone(),
                None => self.frame.column(name)?.present().cloned(),
            });
        }
        let Some(present) = masks.into_iter().reduce(|all, own| &all & &own) else { return Ok(0) };
        let lacking = !&present;
        if self.frame.selected().is_none() && self.comparison.is_none() {
            return Ok(lacking.count_set_bits());
        }
        Ok(lacking.set_indices().filter(|&row| self.is_in_scope(row)).count())
    }

    /// Whether a row passes the filter, and lies in one of the compared groups if there are any.
    pub(crate) fn is_in_scope(&self, row: usize) -> bool {
        let is_compared = |c: &Comparison| c.names[c.groups.codes()[row] as usize].is_some();
        self.frame.selected().is_none_or(|selected| selected[row])
            && self.comparison.as_ref().is_none_or(is_compared)
    }
}

/// The note that a report needs if some of its rows had to leave replicates out.
fn skipped_note(all: &[Estimates]) -> Option<String> {
    let rows = all.iter().flat_map(Estimates::rows);
    let affected =
        rows.filter(|row| row.skipped_replicates() > 0 && row.std_error().is_some()).count();
    (affected > 0).then(|| {
        format!(
            "some replicates have no estimate for {affected} of the rows; they are left out of the variance \
             and counted in `skipped_replicates`"
        )
    })
}

impl Comparison {
    fn new(between: &Between, contrast: Contrast, frame: &Frame, by: &[String]) -> Result<Self> {
        let (factor, others, reference) = between.find_all(frame, by)?;
        let levels = factor.level_names();
        let sign = if contrast == Contrast::Ratio { '/' } else { '-' };
        let mut names = vec![None; levels.len()];
        for &level in others.iter().chain([&reference]) {
            names[level] = Some(format!("{} {sign} {}", levels[level], levels[reference]));
        }
        Ok(Self { groups: factor.groups().clone(), others, reference, contrast, names })
    }
}
