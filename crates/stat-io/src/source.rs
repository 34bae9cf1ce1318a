//! One or more files, read as a single table.

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use arrow_array::{Array, ArrayRef, NullArray, RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Schema};
use stat_types::metadata::STRAY_ROW;

use crate::agreement::Agreed;
use crate::codebook::{Explained, Meaning};
use crate::column::{Kind, assemble};
use crate::delimited::Delimited;
use crate::error::{Error, Result};
use crate::fixed::{FileStart, Layout};
use crate::input::{Content, Input};
use crate::memory::Memory;
use crate::missing::Missing;
use crate::names::Names;
use crate::options::ReadOptions;
use crate::parquet_file::ParquetFile;
use crate::pipeline::map_jobs;
use crate::table::{Columns, Heading, MAX_COLUMNS, Table};
use crate::text::stray_row;

/// A table that can be read any number of times, a few columns at a time.
///
/// Several files are stacked by column name. Columns come out as `Float64`, `Int64`, `Boolean` or
/// `Dictionary(Int32, Utf8)`; every value of a dictionary is distinct and used by some row.
/// Clones share the open files.
#[derive(Clone)]
pub struct Source {
    pub(crate) files: Arc<[StackedFile]>,
    names: Arc<Names>,
    pub(crate) missing: Missing,
    pub(crate) options: ReadOptions,
}

pub(crate) struct StackedFile {
    pub table: Arc<dyn Table>,
    /// For each of the source's names, the column that has it here.
    columns: Vec<Option<usize>>,
    rows: OnceLock<usize>,
}

impl StackedFile {
    pub fn rows(&self) -> Result<usize> {
        match self.rows.get() {
            Some(&rows) => Ok(rows),
            None => Ok(self.read(&[])?.rows),
        }
    }

    fn read(&self, columns: &[usize]) -> Result<Columns> {
        let read = self.table.read(columns)?;
        if *self.rows.get_or_init(|| read.rows) != read.rows {
            return Err(Error::damaged(self.table.file(), "it changed while it was being read"));
        }
        Ok(read)
    }
}

impl Source {
    /// Opens files and reads their headers. The format is told by the content, not the name, and
    /// `-` is standard input.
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
        let explained = |(position, file): (usize, &StackedFile)| StackedFile {
            table: Arc::new(Explained::new(file.table.clone(), |name| meaning_of(position, name))),
            columns: file.columns.clone(),
            rows: file.rows.clone(),
        };
        Self { files: self.files.iter().enumerate().map(explained).collect(), ..self.clone() }
    }

    /// A source over a table in memory, whose columns may have any flat Arrow type.
    pub fn from_batch(batch: RecordBatch) -> Self {
        Self::stack(vec![Box::new(Memory::new(batch))], &ReadOptions::default())
    }

    fn open_files<E: From<Error>>(
        paths: &[PathBuf],
        options: &ReadOptions,
        mut layout_of: impl FnMut(&Input) -> Result<Option<Layout>, E>,
    ) -> Result<Self, E> {
        if paths.is_empty() {
            return Err(Error::NoFiles.into());
        }
        let mut tables = Vec::new();
        for path in paths {
            let content = Input::open(path)?;
            let layout = if let Content::Text(input) = &content { layout_of(input)? } else { None };
            tables.push(open_table(content, options, layout.as_ref())?);
        }
        Ok(Self::stack(tables, options))
    }

    fn stack(tables: Vec<Box<dyn Table>>, options: &ReadOptions) -> Self {
        let mut names = Names::default();
        let mut files = Vec::new();
        for table in tables {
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
            files.push(StackedFile { table: table.into(), columns, rows: OnceLock::new() });
        }
        let (files, names) = (files.into(), names.into());
        Self { files, names, missing: Missing::new(options), options: options.clone() }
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
        let is_flat =
            |heading: &Heading| heading.stored_as.is_none() || heading.known_kind().is_some();
        self.choose(&[name]).is_ok_and(|chosen| {
            self.headings(&chosen, 0).all(is_flat) && self.agreed(&chosen, 0).is_ok()
        })
    }

    /// Remarks on the files and on the named columns. Some are known only after a read.
    pub fn notes(&self, columns: &[&str]) -> Vec<String> {
        let known: Vec<&str> =
            columns.iter().copied().filter(|name| self.choose(&[name]).is_ok()).collect();
        let chosen = self.choose(&known).unwrap_or_default();
        let of_files = self.files.iter().zip(&chosen).flat_map(|(file, own)| file.table.notes(own));
        let of_stack = (0..known.len()).flat_map(|column| self.agreed(&chosen, column));
        let mut notes: Vec<String> = of_files.chain(of_stack.flat_map(|all| all.notes)).collect();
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
        let parts = self.files.iter().zip(&chosen).map(|(file, columns)| file.read(columns));
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        if parts.len() == 1 {
            return self.batch(columns, &chosen, parts.remove(0));
        }
        let kind_of = |column: usize| {
            let arrays = parts.iter().map(|part| &part.arrays[column]);
            // A column with no values has no say in the type.
            let filled = arrays.filter(|array| array.null_count() < array.len());
            filled.filter_map(|array| Kind::of(array.data_type())).max().unwrap_or(Kind::Float)
        };
        let kinds: Vec<Kind> = (0..columns.len()).map(kind_of).collect();
        let segments: Vec<usize> = parts.iter().map(|part| part.rows).collect();
        let mut arrays = Vec::new();
        // Column by column, so that only one is ever held twice.
        for kind in kinds.into_iter().rev() {
            let pieces: Vec<ArrayRef> = parts.iter_mut().filter_map(|p| p.arrays.pop()).collect();
            arrays.extend(assemble(
                self.file(),
                &[kind],
                &segments,
                |_, part, receive| match &pieces[part] {
                    piece if piece.null_count() < piece.len() => receive(piece),
                    piece => receive(&NullArray::new(piece.len())),
                },
            )?);
        }
        arrays.reverse();
        self.batch(columns, &chosen, Columns { rows: segments.iter().sum(), arrays })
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
            let mut kinds = self.headings(&chosen, column).map(Heading::known_kind);
            kinds.next().flatten().is_some_and(|first| kinds.all(|kind| kind == Some(first)))
        });
        if !types_are_known {
            return each(self.read(columns)?).map(drop);
        }
        for (file, own) in self.files.iter().zip(&chosen) {
            let mut sink = |piece| each(self.batch(columns, &chosen, piece)?);
            if file.table.read_pieces(own, &mut sink)?.is_break() {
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
        self.files.iter().map(StackedFile::rows).collect()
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
            match file.rows() {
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

    /// Names the arrays, and applies what holds for every format.
    fn batch(&self, names: &[&str], chosen: &[Vec<usize>], read: Columns) -> Result<RecordBatch> {
        let jobs: Vec<_> = read.arrays.into_iter().enumerate().collect();
        let finished = map_jobs(jobs, read.rows * names.len(), |(column, array)| {
            let array = self.missing.blank(array, self.file())?;
            let mut metadata = self.agreed(chosen, column)?.metadata;
            let mut may_be_numbers = false;
            for heading in self.headings(chosen, column) {
                may_be_numbers |= heading.known_kind() != Some(Kind::Text);
            }
            may_be_numbers |= metadata.remove(STRAY_ROW).is_some();
            if may_be_numbers && let Some(row) = stray_row(&array) {
                metadata.insert(STRAY_ROW, row.to_string());
            }
            let field = Field::new(self.resolve(names[column])?, array.data_type().clone(), true);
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
) -> Result<Box<dyn Table>> {
    let table: Box<dyn Table> = match (content, layout) {
        (Content::Parquet(file, store), _) => Box::new(ParquetFile::open(file, store)?),
        (Content::Workbook(file, store), _) => Box::new(crate::excel::open(file, &store, options)?),
        (Content::Text(input), Some(layout)) => crate::fixed::open(input, layout, options)?,
        (Content::Text(input), None) => Box::new(Delimited::open(input, options)?),
    };
    if table.headings().len() > MAX_COLUMNS {
        let place = table.file().into();
        return Err(Error::TooLarge { place, limit: MAX_COLUMNS, what: "columns" });
    }
    Ok(table)
}
