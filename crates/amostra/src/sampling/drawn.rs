//! The report of a draw: its rows, and how to analyse them.

use serde_json::{Map, Value};
use stat_formula::Column;
use survey_core::{Rotation, Sample, Sampler, Selection};

use super::Draw;
use crate::message::{set_to, setting};
use crate::{Frame, Report, Result};

/// The frame's columns at the rows drawn, and those that the design adds.
struct Columns {
    all: Vec<Column>,
    notes: Vec<String>,
}

impl Columns {
    /// Adds a column, under another name if the frame has its own, and returns the name.
    fn add(&mut self, column: Column) -> String {
        let wanted = column.name().to_owned();
        let is_taken =
            |name: &str| self.all.iter().any(|known| known.name().eq_ignore_ascii_case(name));
        let mut name = wanted.clone();
        while is_taken(&name) {
            name.insert_str(0, "draw_");
        }
        if name != wanted {
            self.notes
                .push(format!("the frame has a column `{wanted}`, so this draw's is `{name}`"));
        }
        self.all.push(column.renamed(&name));
        name
    }

    /// Adds codes that count from 0 as numbers that count from 1.
    fn add_numbered(&mut self, name: &str, codes: impl IntoIterator<Item = u32>) -> String {
        self.add(Column::of_wholes(name, codes.into_iter().map(|code| i64::from(code) + 1)))
    }
}

impl Draw {
    pub(super) fn report(
        &self,
        frame: &Frame,
        sampler: &Sampler,
        sample: &Sample,
        rotation: Option<Rotation>,
    ) -> Result<Report> {
        let drawn = frame.take(sample.rows());
        let mut columns = Columns { all: drawn.columns().to_vec(), notes: Vec::new() };
        let analyse_with = self.add_design(&mut columns, &drawn, sample);
        if let Some((rotation, groups)) = rotation.zip(sample.rotation_groups()) {
            columns.add_numbered("rotation_group", groups.iter().copied());
            columns.add_numbered("visit", groups.iter().map(|&group| rotation.visit(group, 0) - 1));
        }
        let mut report = Report::on(frame.data(), Column::into_batch(columns.all)?);
        report.heading.push(self.heading());
        report.summarise("rows", sample.rows().len()).summarise("frame_rows", frame.len());
        report.summarise("certain", sample.certain());
        report.summary.insert("analyse_with".to_owned(), analyse_with.clone().into());
        report.footer.extend(rotation.map(schedule).unwrap_or_default());
        report.note_all(columns.notes);
        report.note_all(self.notes(sampler, sample));
        let mention = |(name, value): (&String, &Value)| match value.as_str() {
            Some(text) => set_to(name, text),
            None => setting(name),
        };
        let mentions: Vec<String> = analyse_with.iter().map(mention).collect();
        report.note(format!("analyse the sample with {}", mentions.join(" ")));
        Ok(report)
    }

    /// Adds the design's columns, and returns the settings that name them.
    fn add_design(
        &self,
        columns: &mut Columns,
        drawn: &Frame,
        sample: &Sample,
    ) -> Map<String, Value> {
        columns.add(Column::of_numbers("prob", sample.probabilities().to_vec()));
        let weight = columns.add(Column::of_numbers("weight", sample.weights().to_vec()));
        let mut clusters: Vec<String> = self.cluster.iter().cloned().collect();
        if self.cluster.is_some() && self.selection() == Selection::WithReplacement {
            clusters =
                vec![columns.add_numbered("selection", sample.psus().codes().iter().copied())];
        }
        if sample.populations().len() == 2 {
            clusters.push(
                columns.add_numbered(
                    "frame_row",
                    (0..drawn.len()).map(|row| drawn.origin(row) as u32),
                ),
            );
        }
        let fpc: Vec<String> = ([if sample.is_pps() { "psu_prob" } else { "fpc" }, "fpc2"]
            .iter()
            .zip(sample.populations()))
        .map(|(name, counts)| columns.add(Column::of_numbers(name, counts.clone())))
        .collect();
        let lonely = if sample.has_lonely_psu() { vec!["adjust".to_owned()] } else { Vec::new() };
        let options = [
            ("weights", vec![weight]),
            ("strata", self.strata.clone()),
            ("cluster", clusters),
            ("fpc", fpc),
            ("lonely", lonely),
        ];
        let given = options.iter().filter(|(_, names)| !names.is_empty());
        let named = given.map(|(name, names)| (name.to_string(), names.join(",").into()));
        named.chain(sample.is_pps().then(|| ("pps".to_owned(), true.into()))).collect()
    }

    fn heading(&self) -> String {
        let method = match self.selection() {
            Selection::Simple => "Simple random sample",
            Selection::WithReplacement => "Sample with replacement",
            Selection::Systematic => "Systematic sample",
            Selection::Pps => "Systematic PPS sample",
            _ => "Pareto sample",
        };
        let mut heading = match (&self.cluster, self.take) {
            (Some(psu), Some(take)) => {
                format!("{method} of {} PSUs ({psu}), then {take} rows of each", self.n)
            }
            (Some(psu), None) => format!("{method} of {} whole PSUs ({psu})", self.n),
            (None, _) => format!("{method} of {} rows", self.n),
        };
        if !self.strata.is_empty() {
            heading +=
                &format!("; {} allocation by {}", self.allocation.name(), self.strata.join(", "));
        }
        heading
    }

    fn notes(&self, sampler: &Sampler, sample: &Sample) -> Vec<String> {
        let mut notes = Vec::new();
        if sampler.excluded() > 0 {
            let excluded = sampler.excluded();
            notes.push(format!(
                "units of size 0 ({excluded}) cannot be drawn, and estimates will leave them out"
            ));
        }
        if let (Some(size), Some(_)) = (&self.size, &self.cluster) {
            notes.push(match sampler.sums_sizes() {
                true => format!("a PSU's size is the sum of `{size}` over its rows"),
                false => format!("a PSU's size is the value of `{size}` that all its rows share"),
            });
        }
        if sample.has_lonely_psu() {
            notes.push(
                "a stratum has one unit drawn at random, so its variance can only be overstated"
                    .to_owned(),
            );
        }
        notes
    }
}

fn schedule(rotation: Rotation) -> Vec<String> {
    let line = |group: u32| {
        let visits: Vec<String> = (0..rotation.visits())
            .map(|quarter| rotation.visit(group, quarter).to_string())
            .collect();
        format!("  group {}: {}", group + 1, visits.join(" "))
    };
    let title = "Visits in successive quarters, from the first; new households enter at visit 1:";
    [title.to_owned()].into_iter().chain((0..rotation.groups()).map(line)).collect()
}
