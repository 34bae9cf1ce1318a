//! Replicate weights that stay in their files until an estimate streams them.

use std::borrow::Cow;
use std::ops::Range;

use regex_lite::Regex;
use stat_io::{Piece, Source};
use survey_core::{Band, ReplicateKind, ReplicateSource, Replicates, SourceError};

use super::DesignSpec;
use crate::{Data, Error, Frame, Progress, Result};

impl DesignSpec {
    /// The columns that the pattern of supplied replicates matches, less the main weight.
    pub(crate) fn replicate_columns(&self, data: &Data) -> Result<Vec<String>> {
        let (Some(pattern), Some(weights)) = (&self.replicates, &self.weights) else {
            return Ok(Vec::new());
        };
        let weights = data.resolve(weights)?;
        let mut names = matching_columns(data, pattern)?;
        names.retain(|name| name != weights);
        let found = match &names[..] {
            [] => "no column besides the main weight".to_owned(),
            [only] => format!("only `{only}`"),
            _ => return Ok(names),
        };
        Err(Error::usage(format!(
            "the pattern `{pattern}` matches {found}; it is a regular expression for whole names, such as 'rep[0-9]+'"
        )))
    }
}

/// The columns whose whole names a regular expression matches.
pub(super) fn matching_columns(data: &Data, pattern: &str) -> Result<Vec<String>> {
    let whole = Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
    let whole = whole
        .map_err(|error| Error::usage(format!("the pattern `{pattern}` is not valid: {error}")))?;
    Ok(data.names().into_iter().filter(|name| whole.is_match(name)).collect())
}

/// The replicates of the design's rows, which are only some of the table's under imputation or in
/// one period of a panel.
pub(super) fn open(
    spec: &DesignSpec,
    rows: &Frame,
    columns: &[String],
    kind: ReplicateKind,
) -> Result<Replicates> {
    let data = rows.data();
    let weights =
        spec.weights.as_ref().map(|name| rows.numbers(name)).transpose()?.unwrap_or_default();
    let is_weightless = |row: &usize| weights[*row] == 0.0 || weights[*row].is_nan();
    let weightless: Vec<usize> = (0..weights.len()).filter(is_weightless).collect();
    if spec.imputations.is_none() && columns.iter().all(|name| data.is_stored(name)) {
        let all = data.read_all(&[""; 0])?.len();
        let origins = || (0..rows.len()).map(|row| rows.origin(row)).collect();
        let part = (rows.len() < all).then(|| Part { origins: origins(), all });
        let stored =
            Stored { source: data.source().clone(), columns: columns.to_vec(), part, weightless };
        return Ok(Replicates::supplied(stored, kind));
    }
    let mut frame = data.read_all(columns)?;
    if rows.len() < frame.len() {
        frame = frame.take(&(0..rows.len()).map(|row| rows.origin(row) as u32).collect::<Vec<_>>());
    }
    let column = |name: &String| {
        let mut weights = frame.numbers(name)?.to_vec();
        weightless.iter().for_each(|&row| zero_blanks(&mut weights[row..=row]));
        Ok(weights)
    };
    Ok(Replicates::supplied(columns.iter().map(column).collect::<Result<Vec<_>>>()?, kind))
}

/// A row without a main weight, such as a resident who was not selected, may lack replicates too.
fn zero_blanks(weights: &mut [f64]) {
    weights.iter_mut().filter(|weight| weight.is_nan()).for_each(|weight| *weight = 0.0);
}

struct Stored {
    source: Source,
    columns: Vec<String>,
    part: Option<Part>,
    /// The design's rows that have no main weight, in order.
    weightless: Vec<usize>,
}

/// The design's rows, in order, among `all` of the files'.
struct Part {
    origins: Vec<usize>,
    all: usize,
}

impl Part {
    /// Marks in the files the rows that are `wanted` in the design.
    fn spread(&self, wanted: &[bool]) -> Vec<bool> {
        let mut marks = vec![false; self.all];
        self.origins.iter().zip(wanted).for_each(|(&row, &is_wanted)| marks[row] = is_wanted);
        marks
    }

    /// Gives `push` the design's rows of a piece, a run of neighbours at a time.
    fn runs(&self, piece: &Piece<'_>, mut push: impl FnMut(usize, &[f64])) {
        let width = piece.columns.len();
        let [mut at, end] = [0, piece.values.len() / width]
            .map(|offset| self.origins.partition_point(|&row| row < piece.first_row + offset));
        for run in self.origins[at..end].chunk_by(|a, b| a + 1 == *b) {
            let start = (run[0] - piece.first_row) * width;
            push(at, &piece.values[start..start + run.len() * width]);
            at += run.len();
        }
    }
}

impl Stored {
    fn names(&self, replicates: Range<usize>) -> Vec<&str> {
        self.columns[replicates].iter().map(String::as_str).collect()
    }
}

impl ReplicateSource for Stored {
    fn count(&self) -> usize {
        self.columns.len()
    }

    fn stream<'a>(
        &self,
        replicates: Range<usize>,
        wanted: &[bool],
        start: &(dyn Fn(Range<usize>) -> Band<'a> + Sync),
    ) -> Result<Vec<Band<'a>>, SourceError> {
        self.stream_with_progress(replicates, wanted, start, Progress::NONE)
    }

    fn stream_with_progress<'a>(
        &self,
        replicates: Range<usize>,
        wanted: &[bool],
        start: &(dyn Fn(Range<usize>) -> Band<'a> + Sync),
        progress: &Progress,
    ) -> Result<Vec<Band<'a>>, SourceError> {
        let first = replicates.start;
        let in_files = self.part.as_ref().map(|part| part.spread(wanted));
        let weightless: Vec<usize> =
            self.weightless.iter().copied().filter(|&row| wanted[row]).collect();
        let fold = |band: &mut Band<'a>, piece: Piece<'_>| {
            let width = piece.columns.len();
            let mut push = |first_row: usize, weights: &[f64]| {
                let mut weights = Cow::Borrowed(weights);
                let end = first_row + weights.len() / width;
                let later = &weightless[weightless.partition_point(|&row| row < first_row)..];
                for row in later.iter().take_while(|&&row| row < end) {
                    zero_blanks(&mut weights.to_mut()[(row - first_row) * width..][..width]);
                }
                band.push(first_row, &weights);
            };
            match &self.part {
                Some(part) => part.runs(&piece, push),
                None => push(piece.first_row, piece.values),
            }
        };
        Ok(self.source.with_progress(progress.clone()).stream(
            &self.names(replicates),
            Some(in_files.as_deref().unwrap_or(wanted)),
            |columns| start(first + columns.start..first + columns.end),
            fold,
            |band| band,
        )?)
    }
}
