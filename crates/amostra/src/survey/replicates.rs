//! Replicate weights that stay in their files until an estimate streams them.

use std::ops::Range;

use regex_lite::Regex;
use stat_io::Source;
use survey_core::{Band, ReplicateSource, Replicates, SourceError};

use super::ReplicateSpec;
use crate::{Data, Error, Result};

impl ReplicateSpec {
    /// The columns that the pattern matches, less the main weight.
    pub(crate) fn columns(&self, data: &Data, weights: &str) -> Result<Vec<String>> {
        let pattern = &self.pattern;
        let whole = Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
        let whole = whole.map_err(|error| {
            Error::Usage(format!("the pattern `{pattern}` is not valid: {error}"))
        })?;
        let weights = data.resolve(weights)?;
        let mut names = data.names();
        names.retain(|name| name != weights && whole.is_match(name));
        let found = match &names[..] {
            [] => "no column besides the main weight".to_owned(),
            [only] => format!("only `{only}`"),
            _ => return Ok(names),
        };
        Err(Error::Usage(format!(
            "the pattern `{pattern}` matches {found}; it is a regular expression for whole names, such as 'rep[0-9]+'"
        )))
    }

    /// Call it before the other columns are read, so that a zip is inflated only once.
    pub(super) fn open(&self, data: &Data, columns: &[String]) -> Result<Replicates> {
        let replicates = if columns.iter().all(|name| data.is_stored(name)) {
            let stored = Stored { source: data.source().clone(), columns: columns.to_vec() };
            data.source().expect_stream(&stored.names(0..columns.len()));
            Replicates::supplied(stored, self.kind)
        } else {
            let frame = data.read_all(columns)?;
            let column = |name: &String| Ok(frame.numbers(name)?.to_vec());
            Replicates::supplied(columns.iter().map(column).collect::<Result<Vec<_>>>()?, self.kind)
        };
        Ok(match self.scale {
            Some(scale) => replicates.scale(scale),
            None => replicates,
        })
    }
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
        let first = replicates.start;
        Ok(self.source.stream(
            &self.names(replicates),
            Some(wanted),
            |columns| start(first + columns.start..first + columns.end),
            |band, piece| band.push(piece.first_row, piece.values),
            |band| band,
        )?)
    }
}
