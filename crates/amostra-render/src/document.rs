use std::collections::BTreeMap;
use std::path::Path;

use arrow_array::RecordBatch;
use serde_json::{Map, Value};
use stat_types::Level;

use crate::Locale;
use crate::table::{self, Medium, Page};

/// The key of a row that stands for all of that key's values.
pub const TOTAL: &str = "Total";

/// The key of a column's metadata that marks it as the codes behind another's labels, and names
/// that other. Readers are shown it only under [`Layout::codes`].
pub const CODE_OF: &str = "amostra.code_of";

/// A result as a reader sees it, from top to bottom. It prints as aligned text.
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
    /// What a careful reader should know. Aligned text leaves these to its caller.
    pub notes: Vec<String>,
    /// What the names of variables stand for, in every format but aligned text.
    pub glossary: BTreeMap<String, String>,
    /// The level of the intervals.
    pub level: Level,
    /// How numbers and headings are written.
    pub layout: Layout,
}

/// How a document's numbers and headings are written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Layout {
    /// The decimals of estimates, in place of those that their standard errors call for.
    pub digits: Option<usize>,
    /// Whether estimates are percentages. Among several terms, only those between −1 and 1 are.
    pub percent: bool,
    /// Whether labels are shown with their codes.
    pub codes: bool,
    /// The language and the marks in numbers.
    pub locale: Locale,
}

/// Rows to show.
#[derive(Debug, Clone)]
pub struct Table {
    /// The rows, at full precision.
    pub rows: RecordBatch,
    /// The most rows that a screen shows; the rest are counted.
    pub most_rows: usize,
    /// The keys whose values head the columns; see [`Table::wide`].
    wide: Vec<String>,
    /// Whether the rows that a screen shows are spread over all.
    pub(crate) is_thinned: bool,
}

impl Table {
    /// A table that is shown whole.
    pub fn new(rows: RecordBatch) -> Self {
        Self::abridged(rows, usize::MAX)
    }

    /// A table of which a screen shows only the start.
    pub fn abridged(rows: RecordBatch, most_rows: usize) -> Self {
        Self { rows, most_rows, wide: Vec::new(), is_thinned: false }
    }

    /// A table of which a screen shows rows at even steps, as suits a curve.
    pub fn thinned(rows: RecordBatch, most_rows: usize) -> Self {
        Self { is_thinned: true, ..Self::abridged(rows, most_rows) }
    }

    /// Gives each combination of these keys a column, of estimates with their standard errors.
    /// The keys are the columns that stand before `estimate`.
    ///
    /// # Errors
    /// If a name is no key, the keys do not tell the rows apart, or there would be too many cells.
    pub fn wide(self, keys: &[String]) -> Result<Self, Error> {
        let wide = table::Wide::of(&self.rows, keys)?.keys();
        Ok(Self { wide, ..self })
    }

    pub(crate) fn wide_keys(&self) -> &[String] {
        &self.wide
    }

    /// The rows as they are laid out, at full precision: in a wide table each column of estimates
    /// is followed by one of standard errors. Columns keep their names in English, and get their
    /// headings in another language.
    ///
    /// # Errors
    /// If a column has a type that cannot be shown.
    pub fn to_batch(&self, level: Level, locale: Locale) -> Result<RecordBatch, Error> {
        table::batch(self, level, locale)
    }
}

/// A format in which a document is handed in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A workbook, whose cells are numbers with formats.
    Excel,
    /// GitHub's Markdown.
    Markdown,
    /// A whole page.
    Html,
    /// A piece to `\input`, which needs the packages `booktabs` and `longtable`.
    Latex,
}

impl Format {
    /// The format that a file's extension names, if any.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "xlsx" => Some(Self::Excel),
            "md" => Some(Self::Markdown),
            "html" => Some(Self::Html),
            "tex" => Some(Self::Latex),
            _ => None,
        }
    }
}

impl Document {
    /// The bytes of a file that holds the whole document.
    ///
    /// # Errors
    /// If it is larger than the format allows.
    pub fn render(&self, format: Format) -> Result<Vec<u8>, Error> {
        let page = Page::of(self, Medium::File, usize::MAX)?;
        Ok(match format {
            Format::Excel => table::excel::workbook(&page)?,
            Format::Markdown => table::markdown::text(&page).into_bytes(),
            Format::Html => table::html::whole_page(&page).into_bytes(),
            Format::Latex => table::latex::text(&page).into_bytes(),
        })
    }

    /// One HTML element to put in a page, such as a notebook's. Each table shows its
    /// [`most_rows`](Table::most_rows).
    pub fn html(&self) -> String {
        match Page::of(self, Medium::Notebook, usize::MAX) {
            Ok(page) => table::html::element(&page),
            Err(error) => format!("<p>{}</p>\n", table::html::escaped(&error.to_string())),
        }
    }
}

/// Why a table was not laid out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A wide table of rows that are no estimates.
    #[error("only estimates can be laid out wide, and this result has none")]
    NoEstimates,
    /// A wide table by something that is no key.
    #[error("`{name}` is no key of this result, which has {known}")]
    NoSuchKey {
        /// The name that was given.
        name: String,
        /// The keys, listed.
        known: String,
    },
    /// Two rows for one cell of a wide table.
    #[error("two rows of the result would share the cell `{0}`")]
    SharedCell(String),
    /// A wide table that nobody could read.
    #[error("a wide table has up to 1,000 columns and 10 million cells, not {rows} by {columns}")]
    TooWide {
        /// The rows that it would have.
        rows: usize,
        /// The columns that it would have.
        columns: usize,
    },
    /// A column that cannot be shown.
    #[error(transparent)]
    Column(#[from] stat_formula::Error),
    /// More rows, columns or text than a sheet holds.
    #[error("cannot make the workbook: {0}")]
    Workbook(String),
}
