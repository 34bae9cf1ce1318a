use std::path::PathBuf;
use std::str::FromStr;

use stat_types::Progress;

/// How to read files. Whatever is left unset is found from the file itself.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// A SAS input program. With one, text files are read as fixed width.
    pub layout: Option<PathBuf>,
    /// The label of the text's encoding, such as `utf-8` or `latin1`.
    pub encoding: Option<String>,
    /// The decimal mark of delimited text.
    pub decimal: Option<Decimal>,
    /// The byte between the cells of delimited text.
    pub separator: Option<u8>,
    /// Spellings of a missing value, besides the empty cell and `NA`.
    pub missing: Vec<String>,
    /// The sheet of a workbook, by name or by number from 1.
    pub sheet: Option<String>,
    /// Where long reads report how far they have come.
    pub progress: Progress,
}

/// The mark before a number's fraction. The other mark may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "." | "point" | "dot" => Ok(Self::Point),
            "," | "comma" => Ok(Self::Comma),
            _ => Err("the decimal mark is `point` or `comma`".into()),
        }
    }
}
