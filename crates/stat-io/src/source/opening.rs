//! From paths, or tables in memory, to a stack of tables.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, Metadata};

use super::{Opener, Source, StackedFile};
use crate::arrow_file::ArrowFile;
use crate::codebook::{Explained, Meaning};
use crate::delimited::Delimited;
use crate::error::{Error, Result};
use crate::fixed::{FileStart, Layout};
use crate::folder::{self, Keyed};
use crate::input::{Content, Input};
use crate::labelled::LabelledFile;
use crate::memory::Memory;
use crate::missing::Missing;
use crate::names::Names;
use crate::options::ReadOptions;
use crate::parquet_file::ParquetFile;
use crate::table::{MAX_COLUMNS, Table};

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
                vec![(Input::open(path, paths.len(), options, &mut notes)?, Vec::new())]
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
