//! One or more files, read as a single table.

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, RecordBatchReader};
use arrow_schema::{ArrowError, Field, Metadata, Schema};
use stat_types::Progress;
use stat_types::metadata::{SINGLE, STRAY_ROW};

use crate::agreement::Agreed;
use crate::arrow_file::ArrowFile;
use crate::codebook::{Explained, Meaning};
use crate::column::Kind;
use crate::delimited::Delimited;
use crate::dictionary::rewrite_texts;
use crate::error::{Error, Result};
use crate::fixed::{FileStart, Layout};
use crate::folder::{self, Keyed};
use crate::input::{Content, Input};
use crate::labelled::LabelledFile;
use crate::labelled::coverage::{self, Coverage};
use crate::memory::Memory;
use crate::missing::Missing;
use crate::names::Names;
use crate::options::ReadOptions;
use crate::parquet_file::ParquetFile;
use crate::pipeline::{GO_ON, lock, map_jobs};
use crate::stacking::{self, Part};
use crate::table::{Columns, Heading, MAX_COLUMNS, Table};
use crate::text::{spells_numbers, stray_row};

/// A table that can be read any number of times, a few columns at a time.
///
/// Several files are stacked by column name. Columns come out as `Float64`, `Int64`, `Boolean` or
/// `Dictionary(Int32, Utf8)`; every value of a dictionary is distinct and used by some row.
/// Clones share the open files.
#[derive(Clone)]
pub struct Source {
    pub(crate) files: Arc<[StackedFile]>,
    names: Arc<Names>,
    /// Remarks on the archives that the files come from.
    notes: Arc<[String]>,
    /// The columns that were found to be numbers in spite of their labels, each with one of those.
    partly_labelled: Arc<Mutex<foldhash::HashMap<String, String>>>,
    pub(crate) missing: Missing,
    pub(crate) options: ReadOptions,
}

/// Makes a table of an input that is open already.
type Opener = Arc<dyn Fn(&ReadOptions) -> Result<Arc<dyn Table>> + Send + Sync>;

pub(crate) struct StackedFile {
    pub table: Arc<dyn Table>,
    opener: Opener,
    /// For each of the source's names, the column that has it here.
    columns: Vec<Option<usize>>,
    rows: OnceLock<usize>,
}

/// What the files say of a column that is being read.
struct Described<'a> {
    name: &'a str,
    metadata: Metadata,
    /// Whether its text, if it turns out to be text, may be numbers with a word among them.
    may_be_numbers: bool,
}

impl StackedFile {
    pub fn rows(&self, progress: &Progress) -> Result<usize> {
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
    /// Opens files and reads their headers. The format is told by the content, not the name.
    /// `-` is standard input, and a folder stands for the Parquet files in it.
    ///
    /// # Errors
    /// If a file or the layout cannot be opened, is empty or damaged, or holds no table.
    pub fn open(paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        let layout = options.layout.as_ref().map(Layout::read).transpose()?;
        Self::open_files(paths, options, |_| Ok(layout.clone()))
    }

    /// Like [`Source::open`], with a layout that is already parsed in place of `options.layout`.
    ///
    /// # Errors
    /// As for [`Source::open`].
    pub fn open_with_layout(
        paths: &[PathBuf],
        options: &ReadOptions,
        layout: &Layout,
    ) -> Result<Self> {
        Self::open_files(paths, options, |_| Ok(Some(layout.clone())))
    }

    /// Like [`Source::open`], with a layout for each text file in place of `options.layout`.
    /// A file for which `layout_of` gives none is delimited text.
    ///
    /// # Errors
    /// As for [`Source::open`], and whatever `layout_of` returns.
    pub fn open_with_layouts<E: From<Error>>(
        paths: &[PathBuf],
        options: &ReadOptions,
        mut layout_of: impl FnMut(&FileStart) -> Result<Option<Layout>, E>,
    ) -> Result<Self, E> {
        Self::open_files(paths, options, |input| layout_of(&FileStart::of(input)?))
    }

    /// The same files as their codebooks explain them. `meaning_of` is given a file's position in
    /// the stack and its own spelling of a column's name.
    #[must_use]
    pub fn with_meanings(
        &self,
        mut meaning_of: impl FnMut(usize, &str) -> Option<Meaning>,
    ) -> Self {
        let explained = |(position, file): (usize, &StackedFile)| {
            let names = file.table.headings().iter().map(|heading| &heading.name);
            let meanings: foldhash::HashMap<String, Meaning> = names
                .filter_map(|name| Some((name.clone(), meaning_of(position, name)?)))
                .collect();
            let explain = move |table, options: &ReadOptions| -> Arc<dyn Table> {
                Arc::new(Explained::new(table, |name| {
                    meanings
                        .get(name)
                        .filter(|own| !(own.is_number && options.is_text(name)))
                        .cloned()
                }))
            };
            let opener = file.opener.clone();
            StackedFile {
                table: explain(file.table.clone(), &self.options),
                opener: Arc::new(move |options| Ok(explain(opener(options)?, options))),
                columns: file.columns.clone(),
                rows: file.rows.clone(),
            }
        };
        Self { files: self.files.iter().enumerate().map(explained).collect(), ..self.clone() }
    }

    /// The same table, whose reads report to `progress` and stop when it asks them to.
    #[must_use]
    pub fn with_progress(&self, progress: Progress) -> Self {
        let mut source = self.clone();
        source.options.progress = progress;
        source
    }

    /// The same inputs under other options, with the layouts, members and codebooks that they have.
    /// Nothing is opened again, so this serves standard input too. A column in `options.text` need
    /// not be there.
    ///
    /// # Errors
    /// As for [`Source::open`].
    pub fn reopened(&self, options: &ReadOptions) -> Result<Self> {
        let reopen = |file: &StackedFile| Ok(((file.opener)(options)?, file.opener.clone()));
        let tables = self.files.iter().map(reopen).collect::<Result<_>>()?;
        Ok(Self { notes: self.notes.clone(), ..Self::stack(tables, options) })
    }

    /// The options under which the files are read.
    pub fn options(&self) -> &ReadOptions {
        &self.options
    }

    /// A source over a table in memory. Columns are converted only when they are read, so one of a
    /// nested type does no harm; those of `Float64`, `Int64` or `Boolean` are shared, not copied.
    pub fn from_batch(batch: RecordBatch) -> Self {
        Self::in_memory(Memory::new(&batch.schema(), vec![batch]))
    }

    /// Like [`Source::from_batch`], for all the batches of a stream. They are held as they come,
    /// and a column that lies in several is joined when it is read.
    ///
    /// # Errors
    /// If the stream fails, or a batch does not have its types.
    pub fn from_stream(stream: impl RecordBatchReader) -> Result<Self> {
        let schema = stream.schema();
        let batches = stream.collect::<Result<Vec<_>, _>>().map_err(Error::Stream)?;
        let types = || schema.fields().iter().map(|field| field.data_type());
        if !batches.iter().all(|batch| batch.columns().iter().map(|c| c.data_type()).eq(types())) {
            let problem = "a batch has other columns than the stream".into();
            return Err(Error::Stream(ArrowError::SchemaError(problem)));
        }
        Ok(Self::in_memory(Memory::new(&schema, batches)))
    }

    /// A table of so many `rows` whose columns are converted only if they are read, as those of a
    /// data frame must be. `headings` has the name and [metadata](stat_types::metadata) of each, and
    /// `fetch` gives the one at a position as a stream of one column.
    pub fn from_columns(
        headings: Vec<(String, Metadata)>,
        rows: usize,
        fetch: impl Fn(usize) -> Result<Box<dyn RecordBatchReader>, ArrowError> + Send + Sync + 'static,
    ) -> Self {
        Self::in_memory(crate::deferred::Deferred::new(headings, rows, Box::new(fetch)))
    }

    fn in_memory(table: impl Table + 'static) -> Self {
        let table: Arc<dyn Table> = Arc::new(table);
        let same = table.clone();
        Self::stack(vec![(table, Arc::new(move |_| Ok(same.clone())))], &ReadOptions::default())
    }

    fn open_files<E: From<Error>>(
        paths: &[PathBuf],
        options: &ReadOptions,
        mut layout_of: impl FnMut(&Input) -> Result<Option<Layout>, E>,
    ) -> Result<Self, E> {
        if paths.is_empty() {
            return Err(Error::NoFiles.into());
        }
        let (mut tables, mut notes) = (Vec::new(), Vec::new());
        for path in paths {
            let parts = if path.is_dir() {
                folder::parts(path, &mut notes)?
            } else {
                vec![(Input::open(path, options, &mut notes)?, Vec::new())]
            };
            for (content, keys) in parts {
                let layout =
                    if let Content::Text(input) = &content { layout_of(input)? } else { None };
                let opener: Opener = Arc::new(move |options| {
                    Ok(Keyed::wrap(open_table(content.clone(), options, layout.as_ref())?, &keys))
                });
                tables.push((opener(options)?, opener));
            }
        }
        let source = Self { notes: notes.into(), ..Self::stack(tables, options) };
        for name in &options.text {
            source.position(name)?;
        }
        Ok(source)
    }

    fn stack(tables: Vec<(Arc<dyn Table>, Opener)>, options: &ReadOptions) -> Self {
        let mut names = Names::default();
        let mut files = Vec::new();
        for (table, opener) in tables {
            let own = Names::of(table.headings().iter().map(|heading| &heading.name));
            let mut columns = vec![None; names.list().len()];
            for (column, name) in own.list().iter().enumerate() {
                // Two names are the same only if each is the other's best match.
                match names.find(name).filter(|&at| own.find(&names.list()[at]) == Some(column)) {
                    Some(position) => columns[position] = Some(column),
                    None => {
                        names.push(name);
                        columns.push(Some(column));
                    }
                }
            }
            files.push(StackedFile { table, opener, columns, rows: OnceLock::new() });
        }
        let (files, names) = (files.into(), names.into());
        Self {
            files,
            names,
            notes: Arc::default(),
            partly_labelled: Arc::default(),
            missing: Missing::new(options),
            options: options.clone(),
        }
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

    /// Reads whole columns, in the order asked.
    ///
    /// # Errors
    /// If a column is not in every file, or a file is damaged, malformed or ambiguous.
    pub fn read(&self, columns: &[&str]) -> Result<RecordBatch> {
        let chosen = self.choose(columns)?;
        let described = self.describe(columns, &chosen)?;
        let progress = &self.options.progress;
        let reads = self.files.iter().zip(&chosen).map(|(file, own)| file.read(own, progress));
        let mut reads = reads.collect::<Result<Vec<_>>>()?;
        if reads.len() == 1 {
            return self.batch(&described, reads.remove(0));
        }
        let mut arrays = Vec::new();
        // Column by column, so that only one is ever held twice.
        for column in (0..columns.len()).rev() {
            progress.check()?;
            let own = reads.iter_mut().filter_map(|read| read.arrays.pop());
            let parts = self.files.iter().zip(self.headings(&chosen, column)).zip(own);
            let parts = parts.map(|((file, heading), array)| Part {
                file: file.table.file(),
                heading,
                array,
            });
            let as_written = |file: usize| self.as_written(&self.files[file], chosen[file][column]);
            arrays.push(stacking::join(parts.collect(), as_written)?);
        }
        arrays.reverse();
        let rows = reads.iter().map(|read| read.rows).sum();
        self.batch(&described, Columns { rows, arrays })
    }

    fn as_written(&self, file: &StackedFile, column: usize) -> Result<ArrayRef> {
        let mut options = self.options.clone();
        options.text.push(file.table.headings()[column].name.clone());
        options.missing.push("NA".into());
        Ok((file.opener)(&options)?.read(&[column], &options.progress)?.arrays.remove(0))
    }

    /// Reads columns a run of rows at a time, until `each` breaks or the table ends. There is at
    /// least one piece, and all have the same types. Delimited text and workbooks come in a single
    /// piece, since their last row may still change a column's type.
    ///
    /// # Errors
    /// As for [`Source::read`], and whatever `each` returns.
    pub fn read_pieces(
        &self,
        columns: &[&str],
        mut each: impl FnMut(RecordBatch) -> Result<ControlFlow<()>> + Send,
    ) -> Result<()> {
        let chosen = self.choose(columns)?;
        let types_are_known = (0..columns.len()).all(|column| {
            let kind = |own: &Heading| Some((own.known_kind()?, own.metadata.contains_key(SINGLE)));
            let mut kinds = self.headings(&chosen, column).map(kind);
            kinds.next().flatten().is_some_and(|first| kinds.all(|kind| kind == Some(first)))
        });
        if !types_are_known {
            return each(self.read(columns)?).map(drop);
        }
        let mut described = self.describe(columns, &chosen)?;
        self.settle_labels(&mut described, &chosen)?;
        for (file, own) in self.files.iter().zip(&chosen) {
            let mut sink = |piece| each(self.batch(&described, piece)?);
            if file.table.read_pieces(own, &self.options.progress, &mut sink)?.is_break() {
                break;
            }
        }
        Ok(())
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
    pub(crate) fn choose(&self, columns: &[&str]) -> Result<Vec<Vec<usize>>> {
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

    fn describe(&self, names: &[&str], chosen: &[Vec<usize>]) -> Result<Vec<Described<'_>>> {
        let describe = |(column, name): (usize, &&str)| {
            let mut metadata = self.agreed(chosen, column)?.metadata;
            let is_stored_text = |heading: &Heading| heading.known_kind() == Some(Kind::Text);
            let may_be_numbers = metadata.remove(STRAY_ROW).is_some()
                || !self.headings(chosen, column).all(is_stored_text);
            Ok(Described { name: self.resolve(name)?, metadata, may_be_numbers })
        };
        names.iter().enumerate().map(describe).collect()
    }

    /// Finds in a pass of its own which labelled numbers are categories, so that all pieces agree.
    fn settle_labels(&self, described: &mut [Described], chosen: &[Vec<usize>]) -> Result<()> {
        let unsettled =
            |(column, own): (usize, &Described)| Some((column, Coverage::of(&own.metadata)?));
        let mut coverages: Vec<_> = described.iter().enumerate().filter_map(unsettled).collect();
        if coverages.is_empty() {
            return Ok(());
        }
        for (file, own) in self.files.iter().zip(chosen) {
            let own: Vec<usize> = coverages.iter().map(|&(column, _)| own[column]).collect();
            let _ = file.table.read_pieces(&own, &self.options.progress, &mut |piece| {
                let jobs = coverages.iter_mut().zip(piece.arrays).collect();
                let added =
                    map_jobs(jobs, piece.rows * own.len(), |((column, coverage), array)| {
                        coverage.add(&self.blanked(array, &described[*column].metadata)?);
                        Ok(())
                    });
                added.into_iter().collect::<Result<()>>().and(GO_ON)
            })?;
        }
        for (column, coverage) in coverages {
            let Described { name, metadata, .. } = &mut described[column];
            self.settle(name, coverage, metadata);
        }
        Ok(())
    }

    fn settle(&self, name: &str, coverage: Coverage, metadata: &mut Metadata) {
        if let Some(label) = coverage.settle(metadata) {
            lock(&self.partly_labelled).insert(name.into(), label);
        }
    }

    fn blanked(&self, array: ArrayRef, metadata: &Metadata) -> Result<ArrayRef> {
        self.missing.blank(array, metadata.contains_key(SINGLE), self.file())
    }

    /// Names the arrays, and applies what holds for every format.
    fn batch(&self, described: &[Described], read: Columns) -> Result<RecordBatch> {
        let jobs: Vec<_> = described.iter().zip(read.arrays).collect();
        let finished = map_jobs(jobs, read.rows * described.len(), |(described, array)| {
            let &Described { name, may_be_numbers, .. } = described;
            let mut metadata = described.metadata.clone();
            let mut array = self.blanked(array, &metadata)?;
            if let Some(mut coverage) = Coverage::of(&metadata) {
                coverage.add(&array);
                self.settle(name, coverage, &mut metadata);
            }
            if self.options.is_text(name) {
                if metadata.remove(SINGLE).is_some() {
                    array = stacking::widened_as_printed(&array);
                }
                array = rewrite_texts(&array, self.file(), |text| Ok(Some(text.into())))?;
            } else if may_be_numbers && let Some(row) = stray_row(&array) {
                metadata.insert(STRAY_ROW, row.to_string());
            } else if may_be_numbers && spells_numbers(&array) {
                metadata.insert(STRAY_ROW, "");
            }
            let field = Field::new(name, array.data_type().clone(), true);
            Ok((field.with_metadata(metadata), array))
        });
        let (fields, arrays): (Vec<_>, Vec<_>) = finished.into_iter().collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(read.rows));
        RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)
            .map_err(|cause| Error::damaged(self.file(), cause))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut source = f.debug_struct("Source");
        source.field("files", &self.file_names()).field("names", &self.names()).finish()
    }
}

fn open_table(
    content: Content,
    options: &ReadOptions,
    layout: Option<&Layout>,
) -> Result<Arc<dyn Table>> {
    let table: Box<dyn Table> = match (content, layout) {
        (Content::Parquet(file, store), _) => Box::new(ParquetFile::open(file, store)?),
        (Content::Arrow(file, store), _) => Box::new(ArrowFile::open(file, store)?),
        (Content::Labelled(opened), _) => Box::new(LabelledFile::open(opened, options)?),
        (Content::Workbook(file, store), _) => Box::new(crate::excel::open(file, &store, options)?),
        (Content::Text(input), Some(layout)) => crate::fixed::open(input, layout, options)?,
        (Content::Text(input), None) => Box::new(Delimited::open(input, options)?),
    };
    if table.headings().len() > MAX_COLUMNS {
        let place = table.file().into();
        return Err(Error::TooLarge { place, limit: MAX_COLUMNS, what: "columns" });
    }
    Ok(table.into())
}
