//! The SAS program that says where the fields of a fixed-width record lie.

use std::path::Path;

use super::sas;
use crate::error::{Error, Result};
use crate::input::{Input, open_store};
use crate::text::decode_text;

const MAX_BYTES: usize = 16 << 20;

/// The fields of a fixed-width file, from the INPUT statement of a SAS program: formatted
/// (`@50 weight 15.8`), in columns (`age 3-5`), listed (`name $ score`) or mixed.
///
/// ```
/// let program = b"input\n@1 UF $2. /* State */\n@3 income 8.2\n;";
/// let layout = stat_io::Layout::parse("input.txt", program)?;
/// assert_eq!(layout.fields()[0].label, "State");
/// assert_eq!(layout.fields()[1].start, 2);
/// # Ok::<(), stat_io::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    name: String,
    fields: Vec<LayoutField>,
    pub(super) reading: Reading,
    pub(super) is_whole: bool,
}

/// What a program says of its file, besides the fields.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Reading {
    pub record_len: Option<usize>,
    pub skipped_lines: usize,
    /// Whether a line may lack listed fields. Otherwise SAS would seek them on the next line.
    pub allows_short_lines: bool,
    /// In upper case, the letters that stand for a missing number.
    pub missing_letters: Vec<u8>,
    /// The columns that the program computes rather than reads.
    pub computed: Vec<String>,
}

/// Where the pointer stands before a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    At(usize),
    /// So many bytes past the end of the field before, which list input puts in no fixed place.
    After(isize),
}

impl Default for Start {
    fn default() -> Self {
        Self::At(0)
    }
}

/// One field of a [`Layout`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LayoutField {
    /// The column's name.
    pub name: String,
    /// The offset of its first byte in a record, from 0; 0 if it follows a listed field.
    pub start: usize,
    /// Its length in bytes; 0 if it is listed, and so ends at a blank.
    pub width: usize,
    /// Whether it is text (`$`), which keeps its leading zeros.
    pub is_code: bool,
    /// How many digits are decimals in a value that has no decimal point.
    pub decimals: u32,
    /// Its LABEL, or else the comment that follows it on its line; empty if there is neither.
    pub label: String,
    pub(super) from: Start,
    /// The numbers that its informat makes missing.
    pub(super) missing: Vec<String>,
}

impl Layout {
    /// Reads a layout from a file.
    ///
    /// # Errors
    /// If the file cannot be read, and as for [`Layout::parse`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (name, store) = open_store(path.as_ref())?;
        Self::parse(&name.clone(), &Input::plain(name, store).head(MAX_BYTES + 1)?)
    }

    /// Parses a layout in any common encoding. Messages call it `name`.
    ///
    /// # Errors
    /// If it has no fields, a field is malformed or named twice, a statement or option could change
    /// the rows or their values, or it is larger than 16 MiB.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            let what = "bytes in a layout";
            return Err(Error::TooLarge { place: name.into(), limit: MAX_BYTES, what });
        }
        let (fields, reading) = sas::parse(&decode_text(bytes)).map_err(|fault| {
            let place = fault.line.map_or(name.into(), |line| format!("{name}, line {line}"));
            Error::BadLayout { place, problem: fault.problem }
        })?;
        Ok(Self { name: name.into(), fields, reading, is_whole: false })
    }

    /// Declares that it lists every field: records that all have one length must then end where
    /// its last field does. Otherwise a layout may list only some.
    #[must_use]
    pub fn whole(self) -> Self {
        Self { is_whole: true, ..self }
    }

    /// Where its last field ends, in bytes; `None` under list input.
    pub fn record_len(&self) -> Option<usize> {
        let end = |field: &LayoutField| (field.width > 0).then_some(field.start + field.width);
        self.fields.iter().try_fold(0, |last, field| Some(last.max(end(field)?)))
    }

    /// The name of the layout's file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The fields, in the order in which they are listed.
    pub fn fields(&self) -> &[LayoutField] {
        &self.fields
    }
}
