#![doc = include_str!("../README.md")]

mod agreement;
mod arrow_file;
mod codebook;
mod column;
mod deferred;
mod delimited;
mod dictionary;
mod error;
mod excel;
mod fixed;
mod folder;
mod input;
mod labelled;
mod memory;
mod missing;
mod names;
mod options;
mod parquet_file;
mod pipeline;
mod source;
mod stacking;
mod stored;
mod table;
mod text;
mod write;

pub use arrow_array;
pub use arrow_array::{RecordBatch, RecordBatchReader};
pub use arrow_schema;
pub use codebook::Meaning;
pub use error::Error;
pub use excel::{Cell, Sheet};
pub use fixed::{FileStart, Layout, LayoutField};
pub use input::Archive;
pub use labelled::coverage::UNSETTLED;
pub use names::{loosely, nearest_names, resolve_name};
pub use options::{Decimal, ReadOptions};
pub use source::{Piece, Source};
pub use stat_types::{Cancelled, Observer, Progress, Task};
pub use text::decode_text;
pub use write::{
    OutputFormat, TableWriter, write_csv, write_decimal_commas, write_file, write_json, write_whole,
};
