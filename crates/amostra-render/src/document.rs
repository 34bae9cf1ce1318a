use arrow_array::RecordBatch;
use serde_json::{Map, Value};

/// A result as a reader sees it, from top to bottom.
#[derive(Debug, Clone, Default)]
pub struct Document {
    /// The title, then the lines that describe the design.
    pub heading: Vec<String>,
    /// The main table.
    pub table: Option<Table>,
    /// Sentences under it.
    pub footer: Vec<String>,
    /// More tables, such as a confusion matrix.
    pub annexes: Vec<Table>,
    /// Figures on the whole result. Only single values are shown.
    pub summary: Map<String, Value>,
}

/// Rows to show.
#[derive(Debug, Clone)]
pub struct Table {
    /// The rows, at full precision.
    pub rows: RecordBatch,
    /// The most rows that a terminal shows; the rest are counted.
    pub most_rows: usize,
}

impl Table {
    /// A table that is shown whole.
    pub fn new(rows: RecordBatch) -> Self {
        Self { rows, most_rows: usize::MAX }
    }

    /// A table of which a terminal shows only the start.
    pub fn abridged(rows: RecordBatch, most_rows: usize) -> Self {
        Self { rows, most_rows }
    }
}
