//! CSV, Parquet, Excel and fixed-width files to Arrow batches and back.
