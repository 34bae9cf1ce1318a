//! One or more files, read as a single table.

mod opening;
mod reading;
mod stream;

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use stat_types::Progress;

pub use self::stream::Piece;
use crate::agreement::Agreed;
use crate::error::{Error, Result};
use crate::labelled::coverage;
use crate::missing::Missing;
use crate::names::Names;
use crate::options::ReadOptions;
use crate::pipeline::lock;
use crate::table::{Columns, Heading, Table};

/// A table that can be read any number of times, a few columns at a time.
///
/// Several files are stacked by column name. Columns come out as `Float64`, `Int64`, `Boolean` or
/// `Dictionary(Int32, Utf8)`; every value of a dictionary is distinct and used by some row.
/// Clones share the open files.
#[derive(Clone)]
pub struct Source {
    files: Arc<[StackedFile]>,
    names: Arc<Names>,
    /// Remarks on the archives that the files come from.
    notes: Arc<[String]>,
    /// The columns that were found to be numbers in spite of their labels, each with one of those.
    partly_labelled: Arc<Mutex<foldhash::HashMap<String, String>>>,
    missing: Missing,
    options: ReadOptions,
}

/// Makes a table of an input that is open already.
type Opener = Arc<dyn Fn(&ReadOptions) -> Result<Arc<dyn Table>> + Send + Sync>;

#[derive(Clone)]
struct StackedFile {
    table: Arc<dyn Table>,
    opener: Opener,
    /// For each of the source's names, the column that has it here.
    columns: Vec<Option<usize>>,
    rows: OnceLock<usize>,
}

impl StackedFile {
    fn rows(&self, progress: &Progress) -> Result<usize> {
        match self.rows.get() {
            Some(&rows) => Ok(rows),
            None => Ok(self.read(&[], progress)?.rows),
        }
    }

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns> {
        progress.check()?;
        let read = self.table.read(columns, progress)?;
        if *self.rows.get_or_init(|| read.rows) != read.rows {
            return Err(Error::damaged(self.table.file(), "it changed while it was being read"));
        }
        Ok(read)
    }
}

impl Source {
    /// The same table, whose reads report to `progress` and stop when it asks them to.
    #[must_use]
    pub fn with_progress(&self, progress: Progress) -> Self {
        let mut source = self.clone();
        source.options.progress = progress;
        source
    }

    /// The rows of only those files whose position in the stack `is_kept`; `None` if that is none.
    pub fn of_files(&self, is_kept: impl Fn(usize) -> bool) -> Option<Self> {
        let kept = (0..self.files.len()).filter(|&position| is_kept(position));
        let files: Arc<[_]> = kept.map(|position| self.files[position].clone()).collect();
        (!files.is_empty()).then(|| Self { files, ..self.clone() })
    }

    /// The options under which the files are read.
    pub fn options(&self) -> &ReadOptions {
        &self.options
    }

    /// The names of the columns, in the order of the files.
    pub fn names(&self) -> &[String] {
        self.names.list()
    }

    /// The column's own spelling of `name`: the same, or else the only one that differs just in
    /// letter case or padding.
    ///
    /// # Errors
    /// [`Error::UnknownColumn`], with the nearest names.
    pub fn resolve(&self, name: &str) -> Result<&str> {
        Ok(&self.names()[self.position(name)?])
    }

    /// Whether every file has the column, with one meaning and in a type that can be read.
    pub fn is_readable(&self, name: &str) -> bool {
        self.choose(&[name]).is_ok_and(|chosen| {
            self.headings(&chosen, 0).all(Heading::is_flat) && self.agreed(&chosen, 0).is_ok()
        })
    }

    /// Whether every file gives the column this key of [metadata](stat_types::metadata).
    pub fn has_metadata(&self, name: &str, key: &str) -> bool {
        self.choose(&[name]).is_ok_and(|chosen| {
            self.headings(&chosen, 0).all(|heading| heading.metadata.contains_key(key))
        })
    }

    /// Whether a column can be read without a pass over the others, as in Parquet.
    pub fn is_columnar(&self) -> bool {
        self.files.iter().all(|file| file.table.is_columnar())
    }

    /// Remarks on the files and on the named columns. Some are known only after a read.
    pub fn notes(&self, columns: &[&str]) -> Vec<String> {
        let known: Vec<&str> =
            columns.iter().copied().filter(|name| self.choose(&[name]).is_ok()).collect();
        let chosen = self.choose(&known).unwrap_or_default();
        let of_files = self.files.iter().zip(&chosen).flat_map(|(file, own)| file.table.notes(own));
        let of_stack = (0..known.len()).flat_map(|column| self.agreed(&chosen, column));
        let mut notes = self.notes.to_vec();
        notes.extend(of_files.chain(of_stack.flat_map(|all| all.notes)));
        let labels = lock(&self.partly_labelled);
        let names = known.iter().filter_map(|name| self.resolve(name).ok());
        let partly: Vec<_> = names.filter_map(|name| Some((name, labels.get(name)?))).collect();
        notes.extend(coverage::notes(&partly));
        let mut seen = foldhash::HashSet::default();
        notes.retain(|note| seen.insert(note.clone()));
        notes
    }

    /// The number of rows in each file. It costs a pass over a text file that is not yet read.
    ///
    /// # Errors
    /// As for [`Source::read`].
    pub fn file_rows(&self) -> Result<Vec<usize>> {
        self.files.iter().map(|file| file.rows(&self.options.progress)).collect()
    }

    /// The names of the files, as messages give them.
    pub fn file_names(&self) -> Vec<&str> {
        self.files.iter().map(|file| file.table.file()).collect()
    }

    /// The column names of each file, in its own spelling.
    pub fn file_columns(&self) -> Vec<Vec<&str>> {
        let headings = self.files.iter().map(|file| file.table.headings());
        headings.map(|own| own.iter().map(|heading| heading.name.as_str()).collect()).collect()
    }

    /// Where a row, counted from 0, comes from: `s.csv, line 17` or `x.parquet, row 17`. It may
    /// pass over a text file again, so it is meant for messages.
    pub fn locate(&self, row: usize) -> String {
        let mut rest = row;
        for file in self.files.iter() {
            match file.rows(Progress::NONE) {
                Ok(rows) if rest >= rows => rest -= rows,
                _ => return file.table.place(rest),
            }
        }
        format!("row {}", row + 1)
    }

    fn file(&self) -> &str {
        self.files[0].table.file()
    }

    fn position(&self, name: &str) -> Result<usize> {
        self.names.require(name, self.file())
    }

    /// For each file, its positions of the named columns.
    fn choose(&self, columns: &[&str]) -> Result<Vec<Vec<usize>>> {
        let positions = columns.iter().map(|name| self.position(name));
        let positions = positions.collect::<Result<Vec<_>>>()?;
        let find = |file: &StackedFile, position: usize| file.columns.get(position).copied()?;
        let require = |file: &StackedFile, position| {
            find(file, position).ok_or_else(|| {
                let other = self.files.iter().find(|other| find(other, position).is_some());
                Error::NotInEveryFile {
                    file: file.table.file().into(),
                    other: other.unwrap_or(file).table.file().into(),
                    column: self.names()[position].clone(),
                }
            })
        };
        let own = |file| positions.iter().map(|&position| require(file, position)).collect();
        self.files.iter().map(own).collect()
    }

    fn headings<'a>(
        &'a self,
        chosen: &'a [Vec<usize>],
        column: usize,
    ) -> impl Iterator<Item = &'a Heading> {
        self.files.iter().zip(chosen).map(move |(file, own)| &file.table.headings()[own[column]])
    }

    fn agreed(&self, chosen: &[Vec<usize>], column: usize) -> Result<Agreed> {
        let files = self.files.iter().map(|file| file.table.file());
        Agreed::of(&files.zip(self.headings(chosen, column)).collect::<Vec<_>>())
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut source = f.debug_struct("Source");
        source.field("files", &self.file_names()).field("names", &self.names()).finish()
    }
}
