//! Files go in through the public API, and the cells that come out are checked.

mod arrow_and_folders;
mod codebooks;
mod codes;
mod delimited;
mod fixed;
mod labelled;
mod packed;
mod parquet_files;
mod properties;
mod round_trips;
mod rows;
mod stacking;
mod stored_types;
mod support;
mod workbooks;
mod writing;
