//! Replicate weights that stay in their files until an estimate streams them.

use std::ops::Range;

use regex_lite::Regex;
use stat_io::Source;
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

/// The replicates of the design's rows, which are only some of the table's under imputation.
pub(super) fn open(
    spec: &DesignSpec,
    rows: &Frame,
    columns: &[String],
    kind: ReplicateKind,
) -> Result<Replicates> {
    let data = rows.data();
    if spec.imputations.is_none() && columns.iter().all(|name| data.is_stored(name)) {
        let source = data.source().clone();
        return Ok(Replicates::supplied(Stored { source, columns: columns.to_vec() }, kind));
    }
    let mut frame = data.read_all(columns)?;
    if rows.len() < frame.len() {
        frame = frame.take(&(0..rows.len()).map(|row| rows.origin(row) as u32).collect::<Vec<_>>());
    }
    let column = |name: &String| Ok(frame.numbers(name)?.to_vec());
    Ok(Replicates::supplied(columns.iter().map(column).collect::<Result<Vec<_>>>()?, kind))
}

struct Stored {
    source: Source,
    columns: Vec<String>,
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
        Ok(self.source.with_progress(progress.clone()).stream(
            &self.names(replicates),
            Some(wanted),
            |columns| start(first + columns.start..first + columns.end),
            |band, piece| band.push(piece.first_row, piece.values),
            |band| band,
        )?)
    }
}
