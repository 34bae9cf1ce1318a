use std::path::PathBuf;
use std::str::FromStr;

use stat_types::Progress;

use crate::error::Error;
use crate::names::loosely;

/// How to read files. Whatever is left unset is found from the file itself.
///
/// ```
/// let mut options = stat_io::ReadOptions::default();
/// options.missing = vec!["999".into()];
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// A SAS input program. With one, text files are read as fixed width.
    pub layout: Option<PathBuf>,
    /// The SAS catalogue whose formats label the values of SAS's files.
    pub catalog: Option<PathBuf>,
    /// The label of the text's encoding, such as `utf-8` or `latin1`.
    pub encoding: Option<String>,
    /// The decimal mark of delimited text.
    pub decimal: Option<Decimal>,
    /// The byte between the cells of delimited text.
    pub separator: Option<u8>,
    /// Spellings of a missing value, besides the empty cell and `NA`.
    pub missing: Vec<String>,
    /// Columns to read as text, just as they are written. In them `NA` is a value.
    pub text: Vec<String>,
    /// The line of the header, or its row in a sheet, from 1.
    pub header_line: Option<usize>,
    /// How many rows under the header hold no data, such as the texts of questions.
    pub skip_after_header: usize,
    /// The table in a zip archive, by its path or its file name, or in a SAS transport file.
    pub member: Option<String>,
    /// The sheet of a workbook, by name or by number from 1.
    pub sheet: Option<String>,
    /// Where long reads report how far they have come, and learn that they should stop.
    pub progress: Progress,
}

impl ReadOptions {
    pub(crate) fn is_text(&self, column: &str) -> bool {
        self.text.iter().any(|name| loosely(name) == loosely(column))
    }
}

/// The mark before a number's fraction. The other mark may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decimal {
    /// `1,200.50`
    Point,
    /// `1.200,50`
    Comma,
}

impl Decimal {
    pub(crate) const BOTH: [Self; 2] = [Self::Point, Self::Comma];

    pub(crate) fn byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }

    pub(crate) fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.to_ascii_lowercase().as_str() {
            "." | "point" | "dot" => Ok(Self::Point),
            "," | "comma" => Ok(Self::Comma),
            _ => Err(Error::UnknownDecimal { mark: text.into() }),
        }
    }
}
