//! The SAS program that says where the fields of a fixed-width record lie.

use std::path::Path;

use crate::error::{Error, Result, Shown};
use crate::input::{Input, open_store};
use crate::text::decode_text;

const MAX_BYTES: usize = 16 << 20;
const MAX_POSITION: usize = 32 << 20;
const MAX_DECIMALS: u32 = 22;

/// The fields of a fixed-width file, from lines such as `@0050 V1028 15.8 /* Weight */`.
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
    record_len: Option<usize>,
}

/// One field of a [`Layout`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LayoutField {
    /// The column's name.
    pub name: String,
    /// The offset of its first byte in a record, from 0.
    pub start: usize,
    /// Its length in bytes.
    pub width: usize,
    /// Whether it is text (`$`), which keeps its leading zeros.
    pub is_code: bool,
    /// How many digits are decimals in a value that has no decimal point.
    pub decimals: u32,
    /// The comment that follows it on its line; empty if there is none.
    pub label: String,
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
    /// If it has no fields, a field is malformed or named twice, or it is larger than 16 MiB.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            let what = "bytes in a layout";
            return Err(Error::TooLarge { place: name.into(), limit: MAX_BYTES, what });
        }
        let program = decode_text(bytes);
        let mut words = Words { rest: &program, line: 1 };
        let mut fields = Vec::new();
        let mut names = foldhash::HashSet::default();
        let mut record_len = None;
        while let Some(word) = words.next() {
            if let Some((_, len)) =
                word.split_once('=').filter(|w| w.0.eq_ignore_ascii_case("lrecl"))
            {
                record_len = len.parse().ok();
            }
            let Some(position) = word.strip_prefix('@') else { continue };
            let place = format!("{name}, line {}", words.line);
            let field = words.field(position).and_then(|field| {
                if names.insert(field.name.to_lowercase()) {
                    Ok(field)
                } else {
                    Err(format!("the field {} appears twice", Shown(&field.name)))
                }
            });
            fields.push(field.map_err(|problem| Error::BadLayout { place, problem })?);
        }
        if fields.is_empty() {
            return Err(Error::BadLayout { place: name.into(), problem: "no fields".into() });
        }
        Ok(Self { name: name.into(), fields, record_len })
    }

    /// The longest record that the program expects, if it says so with `lrecl=`.
    pub(super) fn longest_record(&self) -> Option<usize> {
        let ends = self.fields.iter().map(|field| field.start + field.width);
        self.record_len.map(|stated| ends.fold(stated, usize::max))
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

/// The words of a SAS program, without its comments and strings.
struct Words<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Words<'a> {
    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    /// Takes a comment that starts here, and gives its text.
    fn comment(&mut self) -> Option<&'a str> {
        let body = self.rest.strip_prefix("/*")?;
        let (text, len) = body.find("*/").map_or((body, body.len()), |end| (&body[..end], end + 2));
        self.take(2 + len);
        Some(text)
    }

    fn next(&mut self) -> Option<&'a str> {
        loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            let first = self.rest.chars().next()?;
            if self.comment().is_some() {
                continue;
            }
            let after = &self.rest[first.len_utf8()..];
            let len = match first {
                ';' => Some(0),
                '"' | '\'' => after.find([first, '\n']).map(|end| end + 1),
                _ => after.find(|c: char| c.is_whitespace() || ";/".contains(c)),
            };
            return Some(self.take(first.len_utf8() + len.unwrap_or(after.len())));
        }
    }

    /// The rest of a field, after its `@` and whatever was joined to that.
    fn field(&mut self, position: &'a str) -> Result<LayoutField, String> {
        let mut word_or = |joined: &'a str| match joined {
            "" => self.next().ok_or("the last field is unfinished"),
            joined => Ok(joined),
        };
        let bounded = |text: &str| text.parse().ok().filter(|n| (1..=MAX_POSITION).contains(n));
        let position = word_or(position)?;
        let start = bounded(position).ok_or(format!("{} is not a position", Shown(position)))? - 1;
        let name = word_or("")?;
        if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return Err(format!("{} is not a name", Shown(name)));
        }
        let informat = word_or("")?;
        let is_code = informat.starts_with('$');
        let informat = word_or(informat.trim_start_matches('$'))?.to_ascii_uppercase();
        let family = ["CHAR", "BEST", "F"].iter().find_map(|name| informat.strip_prefix(name));
        let size = family.unwrap_or(&informat).split_once('.').and_then(|(width, decimals)| {
            let decimals = if decimals.is_empty() { 0 } else { decimals.parse().ok()? };
            Some((bounded(width)?, decimals)).filter(|_| decimals <= MAX_DECIMALS)
        });
        let (width, decimals) =
            size.ok_or_else(|| format!("{} is not a width for {}", Shown(&informat), Shown(name)))?;
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        let label = self.comment().unwrap_or_default().split_whitespace().collect::<Vec<_>>();
        Ok(LayoutField {
            name: name.into(),
            start,
            width,
            is_code,
            decimals,
            label: label.join(" "),
        })
    }
}
