//! Prints the type and the number of missing values of each column of some files.
//!
//! `cargo run -p stat-io --example outline -- fixtures/apistrat.csv`

use std::path::PathBuf;

use stat_io::{ReadOptions, Source};

fn main() -> Result<(), stat_io::Error> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let source = Source::open(&paths, &ReadOptions::default())?;
    let names: Vec<&str> = source.names().iter().map(String::as_str).collect();
    let table = source.read(&names)?;
    for (name, column) in names.iter().zip(table.columns()) {
        println!("{name}: {}, {} missing", column.data_type(), column.null_count());
    }
    println!("{} rows", table.num_rows());
    Ok(())
}
