//! One analysis per group, gathered into one report.

use std::sync::Arc;

use rayon::prelude::*;
use serde_json::{Map, Value};
use stat_types::Seed;

use super::{Cell, Report, Row, Rows};
use crate::{Error, Frame, Keys, Matrix, Result};

/// What one group adds to a report; see [`by_group`].
#[derive(Debug, Default)]
pub struct Part {
    group: usize,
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
        self.notes.push(note.into());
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
/// Any other error of a group, or that of the first if no group can be estimated.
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
    let run = |group| {
        let mut part = Part { group, label: keys.label(group), ..Part::default() };
        let result = analyse(&frame.take(members.of(group)), &mut part);
        (part, result)
    };
    gather(frame, &keys, (0..members.count()).into_par_iter().map(run).collect())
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
            Err(error @ (Error::Method { .. } | Error::Data(_))) => {
                if !any_succeeded {
                    return Err(Error::method(format!("group {}", part.label), error));
                }
                rows.push(part.group).note(Some(error));
                continue;
            }
            Err(error) => return Err(error),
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
