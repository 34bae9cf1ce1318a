use std::path::PathBuf;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_schema::DataType;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use stat_io::{Error, ReadOptions, RecordBatch, Source};
use stat_types::metadata::STRAY_ROW;
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub fn open(&self, name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Source {
        Source::open(&[self.file(name, bytes)], options).unwrap()
    }

    pub fn entries(&self) -> usize {
        std::fs::read_dir(self.0.path()).unwrap().count()
    }
}

pub fn options(set: impl FnOnce(&mut ReadOptions)) -> ReadOptions {
    let mut options = ReadOptions::default();
    set(&mut options);
    options
}

pub fn names(source: &Source) -> Vec<&str> {
    source.names().iter().map(String::as_str).collect()
}

pub fn read_paths(paths: &[PathBuf], options: &ReadOptions) -> Result<RecordBatch, Error> {
    let source = Source::open(paths, options)?;
    source.read(&names(&source))
}

pub fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<RecordBatch, Error> {
    read_paths(&[Folder::new().file("s.csv", bytes)], options)
}

/// The columns of a file, as by [`columns`].
#[track_caller]
pub fn read(bytes: impl AsRef<[u8]>) -> Value {
    columns(&read_with(bytes, &ReadOptions::default()).unwrap())
}

/// Each column's name and cells. `1`, `1.0` and `"1"` differ, so types are compared too.
pub fn columns(batch: &RecordBatch) -> Value {
    let cells = |array: &arrow_array::ArrayRef| match array.data_type() {
        DataType::Float64 => json!(array.as_primitive::<Float64Type>().iter().collect::<Vec<_>>()),
        DataType::Int64 => json!(array.as_primitive::<Int64Type>().iter().collect::<Vec<_>>()),
        DataType::Boolean => json!(array.as_boolean().iter().collect::<Vec<_>>()),
        _ => {
            let coded = array.as_dictionary::<Int32Type>();
            let texts = coded.values().as_string::<i32>();
            coded.keys_iter().map(|key| json!(key.map(|key| texts.value(key)))).collect()
        }
    };
    let names = batch.schema_ref().fields().iter().map(|field| field.name().clone());
    names.zip(batch.columns().iter().map(cells)).collect()
}

/// A table of one column, `x`.
pub fn lone(array: impl arrow_array::Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable([("x", std::sync::Arc::new(array) as _, true)])
        .unwrap()
}

pub fn metadata(batch: &RecordBatch, column: &str, key: &str) -> Option<String> {
    batch.schema_ref().field_with_name(column).unwrap().metadata().get(key).cloned()
}

/// Reading the file gives one note for each of the `parts`, in order.
#[track_caller]
pub fn assert_notes(bytes: impl AsRef<[u8]>, parts: &[&str]) {
    let folder = Folder::new();
    let source = folder.open("s.csv", bytes, &ReadOptions::default());
    source.read(&names(&source)).unwrap();
    let notes = source.notes(&names(&source));
    let fit = notes.iter().zip(parts).all(|(note, part)| note.contains(part));
    assert!(fit && notes.len() == parts.len(), "{notes:?}");
}

pub fn stray_row(batch: &RecordBatch, column: usize) -> Option<usize> {
    Some(batch.schema_ref().field(column).metadata().get(STRAY_ROW)?.parse().unwrap())
}

/// The setting that would help counts as a word, in brackets.
#[track_caller]
pub fn assert_refused<T>(result: Result<T, Error>, words: &[&str]) {
    let Err(error) = result else { panic!("accepted; expected an error with {words:?}") };
    let message = format!("{error} [{}]", error.setting().unwrap_or_default());
    assert!(words.iter().all(|word| message.contains(word)), "{message}\nlacks one of {words:?}");
}

/// The streamed values of the `wanted` rows, column by column. Rows must come in order.
pub fn streamed(
    source: &Source,
    columns: &[&str],
    wanted: Option<&[bool]>,
) -> Result<Vec<Vec<f64>>, Error> {
    let bands = source.stream(
        columns,
        wanted,
        |band| (0, vec![Vec::new(); band.len()]),
        |(next, band), piece| {
            assert!(piece.first_row >= *next);
            for (row, values) in (piece.first_row..).zip(piece.values.chunks(piece.columns.len())) {
                if wanted.is_none_or(|wanted| wanted[row]) {
                    band.iter_mut().zip(values).for_each(|(column, &value)| column.push(value));
                }
                *next = row + 1;
            }
        },
        |(_, band)| band,
    );
    Ok(bands?.concat())
}

pub fn on_threads<T: Send>(threads: usize, run: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run)
}

/// `PROPTEST_CASES` overrides the number of cases, for a longer search.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
