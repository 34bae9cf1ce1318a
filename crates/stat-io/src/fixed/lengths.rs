//! Whether the lines of a file are as long as its layout says.

use super::format::{letters, lines};
use super::layout::Layout;
use crate::error::{Error, Result};

/// The lengths of a file's first lines.
pub(super) struct Lengths {
    /// The length of those that are ended, if they all have the same.
    pub usual: Option<usize>,
    /// Likewise if none is ended, in a file of one record.
    only: Option<usize>,
    longest: usize,
    /// The longest without the blanks at its end.
    longest_filled: usize,
}

impl Lengths {
    pub fn of(head: &[u8], newline: u8) -> Self {
        let common = |text: &[u8]| {
            [<[u8]>::len, letters].into_iter().find_map(|len_of: fn(&[u8]) -> usize| {
                let mut lengths = lines(text, newline).map(|line| len_of(&text[line]));
                lengths.next().filter(|&first| lengths.all(|len| len == first))
            })
        };
        let all = || lines(head, newline).map(|line| &head[line]);
        Self {
            usual: common(&head[..memchr::memrchr(newline, head).unwrap_or(0)]),
            only: common(head),
            longest: all().map(<[u8]>::len).max().unwrap_or(0),
            longest_filled: all().map(|line| line.trim_ascii_end().len()).max().unwrap_or(0),
        }
    }

    pub fn check(&self, file: &str, layout: &Layout) -> Result<()> {
        let (end, name) = (layout.record_len(), layout.name().to_owned());
        if layout.is_whole
            && let (Some(found), Some(expected)) = (self.usual.or(self.only), end)
            && (found < expected || (found > expected && self.longest_filled > expected))
        {
            return Err(Error::RecordLength { place: file.into(), layout: name, found, expected });
        }
        let found = self.longest_filled;
        match layout.reading.record_len.map(|stated| stated.max(end.unwrap_or(0))) {
            Some(expected) if found > expected => {
                Err(Error::LongerThanLayout { file: file.into(), layout: name, found, expected })
            }
            _ => Ok(()),
        }
    }

    /// A remark on lines that run past the layout or all stop short of it. `longest_read` is the
    /// longest so far, among the later lines too.
    pub fn note(&self, file: &str, layout: &Layout, longest_read: usize) -> Option<String> {
        let end = layout.record_len()?;
        let longest = self.longest.max(longest_read);
        let runs_past = self.longest_filled > end || longest > self.longest.max(end);
        (runs_past || (self.usual.is_some() && longest < end)).then(|| {
            format!(
                "the longest line of {file} has {longest} characters, but the layout {} ends at \
                 {end}; check that it is this file's",
                layout.name()
            )
        })
    }
}
