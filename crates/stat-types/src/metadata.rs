//! Keys of the Arrow field metadata through which readers tell later steps about a column.

/// What the column holds, in words.
pub const DESCRIPTION: &str = "amostra.description";

/// What the values are measured in, such as `the prices of 2024Q4`. Stacked files must agree on it.
pub const UNIT: &str = "amostra.unit";

/// Labels of the column's codes, as a JSON object from code to label. Labelled codes are
/// categories: they compare by their code, but are no numbers.
pub const LABELS: &str = "amostra.labels";

/// Present, with any value, on labelled codes that count as numbers all the same, as they do for
/// a saved model that was fitted to the bare codes.
pub const COUNTABLE: &str = "amostra.countable";

/// On a text column whose file stores its categories: these in their order, as a JSON array. Some
/// may be unused, and values that it lacks come after the others.
pub const CATEGORIES: &str = "amostra.categories";

/// Present, with any value, on numbers that were stored in single precision. The stored 0.3 then
/// equals the 0.3 that a user types.
pub const SINGLE: &str = "amostra.single";

/// Present, with any value, on a column that names the rows, as a data frame's index does. A
/// formula's `.` leaves it out.
pub const INDEX: &str = "amostra.index";

/// On a text column whose cells are mostly numbers: the first row, from 0, that holds a word.
/// Such a column may serve as a key, but never passes for categories where numbers would do.
pub const STRAY_ROW: &str = "amostra.stray_row";
