//! A look at the first lines of a text file, by which to choose its layout.

use crate::error::Result;
use crate::input::Input;
use crate::text::decode_text;

const BYTES: usize = 64 << 10;

/// The start of a text file; see [`Source::open_with_layouts`](crate::Source::open_with_layouts).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileStart {
    /// What messages call the file.
    pub file: String,
    /// Its first line that is not blank.
    pub first_line: String,
    /// The number of characters in each of its first lines, if they all have the same.
    pub line_len: Option<usize>,
}

impl FileStart {
    pub(crate) fn of(input: &Input) -> Result<Self> {
        let head = input.head(BYTES)?;
        let text = decode_text(&head);
        let ends = ['\n', '\r'];
        let last_end = text.rfind(ends).filter(|_| head.len() == BYTES);
        let lines = text[..last_end.unwrap_or(text.len())].split([ends[0], ends[1], '\x1a']);
        let mut lines = lines.filter(|line| !line.trim().is_empty());
        let first_line = lines.next().unwrap_or_default().to_owned();
        let len = first_line.chars().count();
        let line_len = lines.all(|line| line.chars().count() == len).then_some(len);
        Ok(Self { file: input.file.clone(), first_line, line_len })
    }
}
