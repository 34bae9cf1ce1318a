//! A folder of Parquet files, whose subfolders such as `year=2024` give each file more columns.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, new_null_array};
use arrow_schema::{DataType, Metadata};
use stat_types::Progress;

use crate::column::text_type;
use crate::dictionary::{Dictionary, NO_CODE};
use crate::error::{Error, Listed, Result};
use crate::input::{Content, Store, is_parquet};
use crate::names::loosely;
use crate::pipeline::Flow;
use crate::table::{Columns, Heading, PieceSink, RowSink, Table, stream_pieces};

/// Ends a walk along links that form a loop.
const MAX_DEPTH: usize = 32;

/// A column that has one value in a file.
#[derive(Clone)]
pub(crate) struct Key {
    name: String,
    value: Option<String>,
    /// Whether all its values in the folder are integers.
    is_whole: bool,
}

/// The files, in the order of their paths, each with its keys. `notes` gets what is left out.
pub(crate) fn parts(folder: &Path, notes: &mut Vec<String>) -> Result<Vec<(Content, Vec<Key>)>> {
    let (mut files, mut parts, mut others) = (Vec::new(), Vec::new(), Vec::new());
    walk(folder, 0, &mut files)?;
    for path in files {
        let file = path.display().to_string();
        let open = |cause| Error::Open { file: file.clone(), cause };
        let store = Store::on_demand(&path).map_err(open)?;
        let mut head = [0; 8];
        store.read_at(0, &mut head).map_err(open)?;
        let within = path.strip_prefix(folder).unwrap_or(&path);
        if is_parquet(&head) {
            let folders = within.parent().into_iter().flatten();
            let keys = folders.filter_map(|name| key_of(&name.to_string_lossy())).collect();
            parts.push((Content::Parquet(file, store), keys));
        } else if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("parquet")) {
            return Err(Error::damaged(&file, "it does not start as Parquet does"));
        } else {
            others.push(within.display().to_string());
        }
    }
    let folder = folder.display().to_string();
    if parts.is_empty() {
        return Err(Error::NoParquet { folder });
    }
    if !others.is_empty() {
        notes.push(format!("{folder}: read its Parquet files, and left out {}", Listed(&others)));
    }
    settle_types(&mut parts);
    Ok(parts)
}

fn walk(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    let file = folder.display().to_string();
    if depth > MAX_DEPTH {
        return Err(Error::TooLarge { place: file, limit: MAX_DEPTH, what: "levels of folders" });
    }
    // Such a table keeps the files of its earlier versions, which would count rows twice.
    let logs = ["_delta_log", ".hoodie"].map(|log| folder.join(log));
    let is_iceberg = folder.join("metadata").is_dir() && folder.join("data").is_dir();
    if is_iceberg || logs.iter().any(|log| log.is_dir()) {
        let what = "is a Delta, Iceberg or Hudi table".into();
        return Err(Error::UnsupportedVariant { file, what });
    }
    let entries = folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(|cause| Error::Open { file, cause })?;
    // With shorter names first, `part-9` comes before `part-10`.
    entries.sort_by(|a, b| (a.as_os_str().len(), a).cmp(&(b.as_os_str().len(), b)));
    for path in entries {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with('.') || name.starts_with('_') && !name.contains('=') {
            continue;
        }
        if path.is_dir() { walk(&path, depth + 1, files)? } else { files.push(path) }
    }
    Ok(())
}

fn key_of(folder: &str) -> Option<Key> {
    let (name, value) = folder.split_once('=').filter(|(name, _)| !name.is_empty())?;
    let is_missing = ["", "__HIVE_DEFAULT_PARTITION__", "NULL"].contains(&value);
    Some(Key {
        name: unescaped(name),
        value: (!is_missing).then(|| unescaped(value)),
        is_whole: true,
    })
}

/// With `%20` and the like as the bytes that they stand for.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let digits = piece.get(..2).filter(|two| two.bytes().all(|one| one.is_ascii_hexdigit()));
        let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(byte.unwrap_or(b'%'));
        bytes.extend(piece[if byte.is_some() { 2 } else { 0 }..].bytes());
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.into())
}

/// A key with a value such as `01` or `north` is text in every file.
fn settle_types(parts: &mut [(Content, Vec<Key>)]) {
    let is_whole = |text: &String| text.parse::<i64>().is_ok_and(|own| own.to_string() == *text);
    let keys = parts.iter().flat_map(|part| &part.1);
    let of_text = keys.filter(|key| !key.value.as_ref().is_none_or(is_whole));
    let of_text: foldhash::HashSet<String> = of_text.map(|key| key.name.clone()).collect();
    for key in parts.iter_mut().flat_map(|part| &mut part.1) {
        key.is_whole = !of_text.contains(&key.name);
    }
}

/// A file with its keys as its last columns.
pub(crate) struct Keyed {
    table: Arc<dyn Table>,
    keys: Vec<Key>,
    headings: Vec<Heading>,
}

impl Keyed {
    /// A column that the file holds itself stays as it is.
    pub fn wrap(table: Arc<dyn Table>, keys: &[Key]) -> Arc<dyn Table> {
        if keys.is_empty() {
            return table;
        }
        let (mut headings, mut kept) = (table.headings().to_vec(), Vec::new());
        for key in keys {
            if headings.iter().all(|heading| loosely(&heading.name) != loosely(&key.name)) {
                let stored_as = Some(if key.is_whole { DataType::Int64 } else { text_type() });
                let (name, metadata) = (key.name.clone(), Metadata::default());
                headings.push(Heading { name, stored_as, metadata });
                kept.push(key.clone());
            }
        }
        Arc::new(Self { table, keys: kept, headings })
    }

    fn own(&self, columns: &[usize]) -> Vec<usize> {
        columns.iter().copied().filter(|&column| column < self.table.headings().len()).collect()
    }

    fn complete(&self, columns: &[usize], own: Columns) -> Result<Columns> {
        let (rows, mut own, mut arrays) = (own.rows, own.arrays.into_iter(), Vec::new());
        for column in columns {
            match column.checked_sub(self.table.headings().len()) {
                Some(key) => arrays.push(self.repeated(&self.keys[key], rows)?),
                None => arrays.extend(own.next()),
            }
        }
        Ok(Columns { rows, arrays })
    }

    fn repeated(&self, key: &Key, rows: usize) -> Result<ArrayRef> {
        let value = key.value.as_ref().filter(|_| rows > 0);
        if key.is_whole {
            return Ok(match value.and_then(|value| value.parse().ok()) {
                Some(whole) => Arc::new(Int64Array::from_value(whole, rows)),
                None => new_null_array(&DataType::Int64, rows),
            });
        }
        let mut texts = Dictionary::default();
        let code = value.map_or(NO_CODE, |value| texts.code(value.as_bytes()));
        texts.into_array(vec![code; rows], self.file())
    }
}

impl Table for Keyed {
    fn file(&self) -> &str {
        self.table.file()
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns> {
        self.complete(columns, self.table.read(&self.own(columns), progress)?)
    }

    fn read_pieces(&self, columns: &[usize], progress: &Progress, sink: &mut PieceSink) -> Flow {
        let own = self.own(columns);
        self.table.read_pieces(&own, progress, &mut |piece| sink(self.complete(columns, piece)?))
    }

    fn stream(
        &self,
        columns: &[usize],
        wanted: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()> {
        if self.own(columns) == columns {
            return self.table.stream(columns, wanted, progress, sink);
        }
        stream_pieces(self, columns, sink, |pieces| self.read_pieces(columns, progress, pieces))
    }

    fn is_columnar(&self) -> bool {
        self.table.is_columnar()
    }

    fn notes(&self, columns: &[usize]) -> Vec<String> {
        self.table.notes(&self.own(columns))
    }
}
