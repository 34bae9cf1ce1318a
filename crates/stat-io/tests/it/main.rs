//! Files go in through the public API, and the cells that come out are checked.

mod codebooks;
mod delimited;
mod fixed;
mod packed;
mod parquet_files;
mod properties;
mod stacking;
mod support;
mod workbooks;
mod writing;
