//! One analysis per group, gathered into one report.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Map, Value};
use stat_math::parallel::Job;
use stat_types::{Progress, Seed};

use super::{Cell, Report, Row, Rows, size};
use crate::{Error, Frame, Keys, Matrix, Result};

/// What one group adds to a report; see [`by_group`].
#[derive(Debug, Default)]
pub struct Part {
    group: usize,
    /// The number of groups beside this one.
    others: usize,
    label: String,
    rows: Rows,
    summary: Map<String, Value>,
    notes: Vec<String>,
    covariance: Option<Matrix>,
}

impl Part {
    /// The group's keys in words; empty if there are no groups.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The group's own seed. Without groups it is the run's, so that the command and the method
    /// crate give the same numbers.
    pub fn seed(&self, run: Seed) -> Seed {
        if self.group == 0 { run } else { run.child(self.group as u64) }
    }

    /// Refuses the job, before its work, if so many rows from every group would be too many.
    /// `cause` is the setting that asks for them.
    pub(crate) fn check_rows(&self, each: f64, cause: &str) -> Result<()> {
        let causes: &[&str] = if self.others == 0 { &[cause] } else { &[cause, "by"] };
        size::check_rows(each * (self.others + 1) as f64, causes)
    }

    /// Starts a row.
    pub fn row(&mut self) -> Row<'_> {
        self.rows.push(self.group)
    }

    /// Sets a figure of the group's summary.
    pub fn summarise(&mut self, name: &str, value: impl Into<Cell>) -> &mut Self {
        self.summary.insert(name.to_owned(), value.into().into());
        self
    }

    /// Adds a note. In the report it is led by the group's label.
    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if self.notes.last() != Some(&note) {
            self.notes.push(note);
        }
    }

    /// Sets the covariance of the group's rows. Give it only if groups are independent.
    pub fn covariance(&mut self, covariance: Matrix) {
        self.covariance = Some(covariance);
    }
}

/// Runs `analyse` on the rows of each combination of the columns `by`, on every core.
///
/// It returns the report, with `dropped` in its summary, and what `analyse` returned for each
/// group with the group's label, from which a plot can be made. A group that cannot be estimated
/// ([`Error::Method`] or [`Error::Data`]) gets a row of nulls with a note.
///
/// # Errors
/// Any other error of a group, or that of the first if no group can be estimated; and over 20
/// million rows in all.
pub fn by_group<T: Send>(
    frame: &Frame,
    by: &[String],
    analyse: impl Fn(&Frame, &mut Part) -> Result<T> + Sync,
) -> Result<(Report, Vec<(String, T)>)> {
    if by.is_empty() {
        let mut part = Part::default();
        let result = analyse(frame, &mut part)?;
        let mut report = Report::on(frame.data(), part.rows.finish(None)?);
        report.summary = part.summary;
        report.note_all(part.notes);
        set_covariance(
            &mut report,
            part.covariance.map(|matrix| (0, matrix)).into_iter().collect(),
        );
        report.summarise("dropped", frame.dropped());
        return Ok((report, vec![(String::new(), result)]));
    }
    let keys = frame.keys_to_show(by)?;
    let members = keys.groups().members();
    let rows = AtomicUsize::new(0);
    let run = |group| {
        let (label, others) = (keys.label(group), members.count() - 1);
        let mut part = Part { group, others, label, ..Part::default() };
        let result = match analyse(&frame.take(members.of(group)), &mut part) {
            own @ (Ok(_) | Err(Error::Method { .. } | Error::Data(_))) => own,
            Err(error) => return Err(error),
        };
        // Where the data decides how many rows a group gives, only the sum so far can tell.
        let so_far = rows.fetch_add(part.rows.len(), Relaxed) + part.rows.len();
        size::check_rows(so_far as f64, &["by"])?;
        Ok((part, result))
    };
    // However few its rows, a group can be much work.
    let parts = Job::new(Progress::NONE, usize::MAX).try_map(members.count(), run)?;
    let (mut report, results) = gather(frame, &keys, parts)?;
    let emptied = emptied(frame, by, &keys)?;
    if !emptied.is_empty() {
        report.note(led_by(&emptied, "left out, since no row has all the values needed"));
    }
    Ok((report, results))
}

/// The groups that have lost all their rows to missing values.
fn emptied(frame: &Frame, by: &[String], kept: &Keys) -> Result<Vec<String>> {
    if frame.dropped() == 0 {
        return Ok(Vec::new());
    }
    let all = frame.data().read(by)?.keys_to_show(by)?;
    let labels =
        |keys: &Keys| (0..keys.groups().count()).map(|g| keys.label(g)).collect::<Vec<_>>();
    let kept: HashSet<String> = labels(kept).into_iter().collect();
    Ok(labels(&all).into_iter().filter(|label| !kept.contains(label)).collect())
}

fn gather<T>(
    frame: &Frame,
    keys: &Keys,
    parts: Vec<(Part, Result<T>)>,
) -> Result<(Report, Vec<(String, T)>)> {
    let any_succeeded = parts.iter().any(|(_, result)| result.is_ok());
    let (mut rows, mut results, mut summaries) = (Rows::default(), Vec::new(), Vec::new());
    let mut notes: Vec<(String, Vec<String>)> = Vec::new();
    let mut blocks = Vec::new();
    for (part, result) in parts {
        match result {
            Ok(result) => results.push((part.label.clone(), result)),
            Err(error) => {
                if !any_succeeded {
                    return Err(Error::method(format!("group {}", part.label), error));
                }
                rows.push(part.group).note(Some(error));
                continue;
            }
        }
        blocks.extend(part.covariance.map(|matrix| (rows.len(), matrix)));
        rows.append(part.rows);
        for note in part.notes {
            match notes.iter_mut().take(MOST_NOTES).find(|(known, _)| *known == note) {
                Some((_, labels)) => labels.push(part.label.clone()),
                None => notes.push((note, vec![part.label.clone()])),
            }
        }
        if !part.summary.is_empty() {
            summaries.push((part.group, part.summary));
        }
    }
    rows.keep_notes();
    let mut report = Report::on(frame.data(), rows.finish(Some(keys))?);
    set_covariance(&mut report, blocks);
    report.note_all(notes.iter().take(MOST_NOTES).map(|(note, labels)| led_by(labels, note)));
    if notes.len() > MOST_NOTES {
        report.note(format!("and {} more notes on other groups", notes.len() - MOST_NOTES));
    }
    summaries.into_iter().for_each(|(group, figures)| report.summarise_group(keys, group, figures));
    report.summarise("dropped", frame.dropped());
    Ok((report, results))
}

/// Sets the groups' covariances, each given with its first row, along the diagonal.
fn set_covariance(report: &mut Report, blocks: Vec<(usize, Matrix)>) {
    let (Some(_), Ok(errors)) = (blocks.first(), report.numbers("std_error")) else { return };
    report.covariance = Some(Arc::new(move || {
        let size = errors.len();
        // Zero between groups, and NaN wherever a row has no standard error.
        let mut all = Matrix::from_fn(size, size, |i, j| 0.0 * errors[i] * errors[j]);
        for (first, block) in &blocks {
            for i in 0..block.rows() {
                for j in 0..block.rows() {
                    all[(first + i, first + j)] += block[(i, j)];
                }
            }
        }
        Ok(all)
    }));
}

/// Thousands of groups must not bury the table under their notes.
const MOST_NOTES: usize = 30;

fn led_by(labels: &[String], note: &str) -> String {
    const LISTED: usize = 5;
    match labels.split_at_checked(LISTED) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more: {note}", first.join("; "), rest.len())
        }
        _ => format!("{}: {note}", labels.join("; ")),
    }
}
