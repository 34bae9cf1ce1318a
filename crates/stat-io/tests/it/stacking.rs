use serde_json::json;
use stat_io::{ReadOptions, Source, write_file};

use crate::support::*;

#[test]
fn files_stack_by_name_in_a_common_type() {
    let folder = Folder::new();
    let options = ReadOptions::default();
    let first = folder.file("a.csv", "n,x,uf,ok,y\n1,1,11,,5\n2,2,35,,6\n");
    let second = read_with("Y;OK;uf;x;n\nnone;true;01;2,5;3\n", &options).unwrap();
    write_file(folder.path("b.parquet"), &second).unwrap();
    let source = Source::open(&[first, folder.path("b.parquet")], &options).unwrap();

    let batch = source.read(&names(&source)).unwrap();
    let expected = json!({
        "n": [1, 2, 3], "x": [1.0, 2.0, 2.5], "uf": ["11", "35", "01"],
        "ok": [null, null, true], "y": ["5", "6", "none"],
    });
    assert_eq!(columns(&batch), expected);
    assert_eq!([stray_row(&batch, 2), stray_row(&batch, 4)], [None, Some(2)]);
    assert_eq!(source.file_rows().unwrap(), [2, 1]);
    assert!(source.locate(1).ends_with("a.csv, line 3"));
    assert!(source.locate(2).ends_with("b.parquet, row 1"));
    let values = streamed(&source, &["x", "n"], Some(&[false, true, true])).unwrap();
    assert_eq!(values, [[2.0, 2.5], [2.0, 3.0]]);
}

#[test]
fn a_column_that_one_file_lacks_is_refused_only_when_read() {
    let folder = Folder::new();
    let paths = [folder.file("a.csv", "x,y\n1,2\n"), folder.file("b.csv", "z,x\n3,4\n")];
    let source = Source::open(&paths, &ReadOptions::default()).unwrap();
    assert_eq!(source.names(), ["x", "y", "z"]);
    assert_eq!(columns(&source.read(&["x"]).unwrap()), json!({"x": [1, 4]}));
    assert_refused(source.read(&["z"]), &["a.csv lacks", "`z`", "b.csv"]);
}
