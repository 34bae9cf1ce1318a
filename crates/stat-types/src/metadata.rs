//! Keys of the Arrow field metadata through which readers tell later steps about a column.

/// What the column holds, in words.
pub const DESCRIPTION: &str = "amostra.description";

/// What the values are measured in, such as `the prices of 2024Q4`. Stacked files must agree on it.
pub const UNIT: &str = "amostra.unit";

/// Labels of the column's codes, as a JSON object from code to label.
pub const LABELS: &str = "amostra.labels";

/// On a text column whose cells are mostly numbers: the first row, from 0, that holds a word.
/// Such a column may serve as a key, but never passes for categories where numbers would do.
pub const STRAY_ROW: &str = "amostra.stray_row";
