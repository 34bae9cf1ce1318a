//! Reading one table of numbers from each format, and writing it.

use std::fmt::Write;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use criterion::{Criterion, Throughput};
use stat_io::{ReadOptions, RecordBatch, Source};

const ROWS: u64 = 200_000;
const COLUMNS: u64 = 10;

fn read(path: &Path, options: &ReadOptions) -> RecordBatch {
    let source = Source::open(&[path.into()], options).unwrap();
    source.read(&source.names().iter().map(String::as_str).collect::<Vec<_>>()).unwrap()
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let layout: String = (0..COLUMNS).map(|j| format!("@{} x{j} 12.\n", 1 + 12 * j)).collect();
    let value = |cell: u64| (cell.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 34) as f64 / 1e5;
    let mut records = String::new();
    for cell in 1..=ROWS * COLUMNS {
        let end = if cell % COLUMNS == 0 { "\n" } else { "" };
        write!(records, "{:012.5}{end}", value(cell)).unwrap();
    }
    std::fs::write(path("layout"), layout).unwrap();
    std::fs::write(path("t.txt"), records).unwrap();
    let options = ReadOptions::default();
    let mut fixed = options.clone();
    fixed.layout = Some(path("layout"));
    let table = read(&path("t.txt"), &fixed);
    let check = |table: &RecordBatch| {
        assert_eq!(table.num_columns() as u64, COLUMNS);
        for (first, column) in (1..).zip(table.columns()) {
            let written = (0..ROWS).map(|row| Some(value(first + row * COLUMNS)));
            assert!(column.as_primitive::<Float64Type>().iter().eq(written), "column {first}");
        }
    };
    check(&table);

    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("2 million cells");
    group.throughput(Throughput::Elements(ROWS * COLUMNS));
    group.bench_function("read t.txt", |b| b.iter(|| read(&path("t.txt"), &fixed)));
    for name in ["t.csv", "t.parquet"] {
        let write = || stat_io::write_file(path(name), &table).unwrap();
        write();
        check(&read(&path(name), &options));
        group.bench_function(format!("read {name}"), |b| b.iter(|| read(&path(name), &options)));
        group.bench_function(format!("write {name}"), |b| b.iter(write));
    }
    group.finish();
}
