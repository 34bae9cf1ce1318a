use arrow_array::types::Int8Type;
use arrow_array::{DictionaryArray, Int64Array};
use arrow_ipc::writer::{DictionaryHandling, IpcWriteOptions, StreamWriter};
use serde_json::json;
use stat_io::{ReadOptions, Source, write_file};
use stat_types::metadata::CATEGORIES;

use crate::labelled::sample;
use crate::support::*;

#[test]
fn arrow_files_and_streams_are_read_past_a_nested_column() {
    for name in ["lz4.arrow", "zstd.arrows", "polars.arrow"] {
        let source = Source::open(&[sample(name)], &ReadOptions::default()).unwrap();
        let batch = source.read(&["n", "size", "text"]).unwrap();
        let text = json!(["a text that is longer than a view", null, "b"]);
        let expected = json!({"n": [1, null, 3], "size": ["big", "small", "big"], "text": text});
        assert_eq!(columns(&batch), expected, "{name}");
        assert_eq!(metadata(&batch, "size", CATEGORIES).unwrap(), r#"["small","big"]"#, "{name}");
        assert_refused(source.read(&["nested"]), &["nested", "cannot be read"]);
    }
}

#[test]
fn a_streams_dictionary_may_grow_or_be_replaced() {
    let batch = |words: &[&str]| lone(words.iter().copied().collect::<DictionaryArray<Int8Type>>());
    let handling = IpcWriteOptions::default().with_dictionary_handling(DictionaryHandling::Delta);
    let schema = batch(&[]).schema();
    let mut writer = StreamWriter::try_new_with_options(Vec::new(), &schema, handling).unwrap();
    for words in [&["a"][..], &["a", "b"], &["c"]] {
        writer.write(&batch(words)).unwrap();
    }
    assert_eq!(read(writer.into_inner().unwrap()), json!({"x": ["a", "a", "b", "c"]}));
}

#[test]
fn infinite_dates_are_not_missing() {
    let batch = read_paths(&[sample("infinite.parquet")], &ReadOptions::default()).unwrap();
    let with = |first| json!([first, "infinity", "-infinity", null]);
    let midnight = with("2024-02-29T00:00:00");
    assert_eq!(
        columns(&batch),
        json!({"day": with("2024-02-29"), "moment": midnight, "nano": midnight})
    );
}

fn folder_of(paths: &[&str]) -> Folder {
    let folder = Folder::new();
    for (path, x) in paths.iter().zip(1..) {
        std::fs::create_dir_all(folder.path(path).parent().unwrap()).unwrap();
        write_file(folder.path(path), &lone(Int64Array::from(vec![x]))).unwrap();
    }
    folder
}

#[test]
fn subfolders_give_a_folders_files_more_columns() {
    let folder = folder_of(&[
        "year=9/uf=01/part-9.parquet",
        "year=9/uf=01/part-10.parquet",
        "year=10/uf=S%C3%A3o %/x=7/a.parquet",
        "year=__HIVE_DEFAULT_PARTITION__/uf=2/a.parquet",
        "_temporary/a.parquet",
    ]);
    folder.file("_SUCCESS", "");
    folder.file("notes.txt", "about the table");
    let source = Source::open(&[folder.path("")], &ReadOptions::default()).unwrap();
    let expected =
        json!({"x": [1, 2, 3, 4], "year": [9, 9, 10, null], "uf": ["01", "01", "São %", "2"]});
    assert_eq!(columns(&source.read(&names(&source)).unwrap()), expected);
    assert_eq!(columns(&source.read(&["year"]).unwrap())["year"], expected["year"]);
    assert_eq!(streamed(&source, &["x", "year"], None).unwrap()[1][..3], [9.0, 9.0, 10.0]);
    assert!(source.notes(&[])[0].ends_with("left out `notes.txt`"));
}

#[test]
fn a_folder_that_would_lose_or_repeat_rows_is_refused() {
    let read = |folder: &Folder| read_paths(&[folder.path("")], &ReadOptions::default());
    assert_refused(read(&Folder::new()), &["no Parquet files"]);
    assert_refused(read(&folder_of(&["a.parquet", "_delta_log/0.parquet"])), &["Delta"]);
    assert_refused(read(&folder_of(&["a.parquet", "k=1/b.parquet"])), &["lacks the column `k`"]);
    let folder = folder_of(&["a.parquet"]);
    folder.file("b.parquet", "");
    assert_refused(read(&folder), &["b.parquet", "damaged"]);
}
