use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fmt, io};

use arrow_schema::ArrowError;
use stat_types::Cancelled;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a table could not be read or written. A `place` names a file and a line or row in it.
/// Where an option would help, [`Error::setting`] names it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the variants and their fields are")]
pub enum Error {
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error("the stream of batches failed: {0}")]
    Stream(#[source] ArrowError),
    #[error("cannot take column {} of the table: {cause}", Shown(column))]
    Withheld { column: String, cause: String },
    #[error("no file to read was given")]
    NoFiles,
    #[error("cannot open {file}: {cause}")]
    Open { file: String, cause: io::Error },
    #[error("cannot write {file}: {cause}")]
    Write { file: String, cause: io::Error },
    #[error("cannot tell how to write {file}; end its name in .csv, .tsv, .json or .parquet")]
    UnknownOutput { file: String },
    #[error("{file} is damaged or cut off ({cause}); download or save it again")]
    Damaged { file: String, cause: String },
    #[error("{file} is compressed with {method}, which cannot be read; unpack it or save it again")]
    UnsupportedCompression { file: String, method: String },
    #[error("{file} {what}, which cannot be read; save a plain copy of the table")]
    UnsupportedVariant { file: String, what: String },
    #[error("{file} is a catalogue of formats; give the data set, whose values it labels")]
    OnlyCatalog { file: String },
    #[error("the folder {folder} holds no Parquet files; give files of other formats by name")]
    NoParquet { folder: String },
    #[error("{file} is protected by a password; save a copy without one")]
    Password { file: String },
    #[error("{file} is empty")]
    Empty { file: String },
    #[error(
        "{file} is not a table in a format that can be read (CSV, TSV, Parquet, Arrow, Excel, \
         Stata, SPSS, SAS or fixed width); if it is UTF-16 text, state its encoding"
    )]
    UnknownFormat { file: String },
    #[error("{file} holds several tables ({}); choose one", Listed(members))]
    SeveralMembers { file: String, members: Vec<String> },
    #[error("{file} has no member {}; it holds {}", Shown(member), Listed(members))]
    UnknownMember { file: String, member: String, members: Vec<String> },
    #[error("{file} has no sheet {}; its sheets are {}", Shown(sheet), Listed(sheets))]
    UnknownSheet { file: String, sheet: String, sheets: Vec<String> },
    #[error("{file} has tables in several sheets ({}); choose one", Listed(sheets))]
    SeveralSheets { file: String, sheets: Vec<String> },
    #[error("{} is not a known encoding; try utf-8, latin1 or utf-16le", Shown(label))]
    UnknownEncoding { label: String },
    #[error("{place}: {} is not valid {encoding} text; state the file's encoding", Shown(value))]
    WrongEncoding { place: String, value: String, encoding: &'static str },
    #[error("{} is no decimal mark; it is `point` or `comma`", Shown(mark))]
    UnknownDecimal { mark: String },
    #[error("{} cannot separate cells", Shown(&char::from(*separator).to_string()))]
    BadSeparator { separator: u8 },
    #[error("{file} has no column {}{}", Shown(column), Suggested(nearest))]
    UnknownColumn { file: String, column: String, nearest: Vec<String> },
    #[error(
        "{file} lacks the column {}, which {other} has; stacked files must all have the columns \
         that are read",
        Shown(column)
    )]
    NotInEveryFile { file: String, other: String, column: String },
    #[error(
        "{file} has integers in column {}, one of which could be any of the other files' codes {}",
        Shown(column),
        Listed(codes)
    )]
    AmbiguousCode { file: String, column: String, codes: Vec<String> },
    #[error(
        "the categories of {} stand in different orders in {}; store them in one",
        Shown(column),
        Listed(files)
    )]
    DifferentOrders { column: String, files: Vec<String> },
    #[error("{file}: column {} holds {kind}, which cannot be read; leave it out", Shown(column))]
    UnsupportedType { file: String, column: String, kind: String },
    #[error(
        "{place} holds numbers where the column names should be; add a header, or give a layout \
         if the file is fixed width"
    )]
    NoHeader { place: String },
    #[error("{place} may be a title, or a header with blank names; state the header's line")]
    DoubtfulHeader { place: String },
    #[error(
        "{place} looks like a second row of the header, with {} under {}; skip it or, if it is a \
         case, state the header's line",
        Shown(value),
        Shown(column)
    )]
    SecondHeader { place: String, column: String, value: String },
    #[error("{place} repeats the header; remove it, or give the joined files one by one")]
    RepeatedHeader { place: String },
    #[error("{file} has no header on line {line}, or not within its first 32 kB")]
    NoSuchLine { file: String, line: usize },
    #[error(
        "{place} opens a quote that holds the next lines, which look like rows of their own; \
         remove the quote or, if the cell is meant so, put the header's names in quotes"
    )]
    StrayQuote { place: String },
    #[error(
        "{place}: column {} has a formula without a saved value; open the workbook in a \
         spreadsheet and save it again",
        Shown(column)
    )]
    UnsavedFormula { place: String, column: String },
    #[error("{place} does not have the header's {expected} cells, but {found}; {}", if found < expected {
        "the file may be cut off, or the line may be a note to remove"
    } else {
        "quote any cell that holds the separator, or state the separator"
    })]
    Ragged { place: String, found: usize, expected: usize },
    #[error(
        "{place} holds the total of {} rather than a case, and would count everything twice; \
         remove that row",
        Shown(column)
    )]
    TotalRow { place: String, column: String },
    #[error(
        "{place} has letters of several bytes, which push its fields from where the layout puts \
         them; save the file as Latin-1"
    )]
    ShiftedFields { place: String },
    #[error("{place} has a value in column {position}, which has no name; name it in the header")]
    Unnamed { place: String, position: usize },
    #[error("{place} opens a quote that is not closed; the file may be cut off")]
    UnclosedQuote { place: String },
    #[error("{place} stops short of the other lines; the file is cut off")]
    CutOff { place: String },
    #[error(
        "{place}: {} in column {} could have a decimal mark or a thousands mark; state \
         whether the decimal mark is a point or a comma",
        Shown(value),
        Shown(column)
    )]
    AmbiguousNumber { place: String, column: String, value: String },
    #[error(
        "{place}: {} in column {} has another decimal mark than the one stated",
        Shown(value),
        Shown(column)
    )]
    WrongDecimal { place: String, column: String, value: String },
    #[error("{place}: {} in column {} is not a number", Shown(value), Shown(column))]
    NotANumber { place: String, column: String, value: String },
    #[error(
        "{place}: {} in the numeric field {} is not a number; check that the layout {layout} \
         belongs to this file",
        Shown(value),
        Shown(column)
    )]
    NotANumericField { place: String, column: String, value: String, layout: String },
    #[error(
        "the layout {layout} does not fit {file}: it starts {} at position {start}, but the \
         longest line has {longest} characters",
        Shown(column)
    )]
    WrongLayout { file: String, layout: String, column: String, start: usize, longest: usize },
    #[error(
        "the layout {layout} does not fit {file}: it is for lines of up to {expected} characters \
         (lrecl), but one has {found}"
    )]
    LongerThanLayout { file: String, layout: String, found: usize, expected: usize },
    #[error(
        "the layout {layout} does not fit {place}: it is for records of {expected} characters, not \
         {found}; each of a survey's files may have a layout of its own"
    )]
    RecordLength { place: String, layout: String, found: usize, expected: usize },
    #[error(
        "{place} ends before its field {}; if that means missing, add MISSOVER to the layout's \
         INFILE statement",
        Shown(column)
    )]
    TooFewWords { place: String, column: String },
    #[error("the layout {place}: {problem}")]
    BadLayout { place: String, problem: String },
    #[error("{place}: more than {limit} {what}, which is the limit")]
    TooLarge { place: String, limit: usize, what: &'static str },
    #[error(
        "{} is in {} in {}, but in {} in {}; make it again in the same way for every file",
        Shown(column), units[0], files[0], units[1], files[1]
    )]
    DifferentUnits { column: String, files: Box<[String; 2]>, units: Box<[String; 2]> },
    #[error(
        "the codes of {} differ between the files: {} is {} in {}, but {} in {}; recode each file \
         before stacking them",
        Shown(column), Shown(label), codes[0], files[0], codes[1], files[1]
    )]
    DifferentCodes {
        column: String,
        label: String,
        files: Box<[String; 2]>,
        codes: Box<[String; 2]>,
    },
}

impl Error {
    /// The field of [`ReadOptions`](crate::ReadOptions) that may get past this error.
    pub fn setting(&self) -> Option<&'static str> {
        Some(match self {
            Self::UnknownFormat { .. } | Self::UnknownEncoding { .. } => "encoding",
            Self::WrongEncoding { .. } => "encoding",
            Self::SeveralMembers { .. } | Self::UnknownMember { .. } => "member",
            Self::SeveralSheets { .. } | Self::UnknownSheet { .. } => "sheet",
            Self::AmbiguousNumber { .. } | Self::WrongDecimal { .. } => "decimal",
            Self::UnknownDecimal { .. } => "decimal",
            Self::BadSeparator { .. } => "separator",
            Self::OnlyCatalog { .. } => "catalog",
            Self::Ragged { found, expected, .. } if found > expected => "separator",
            Self::NoHeader { .. } => "layout",
            Self::DoubtfulHeader { .. } | Self::NoSuchLine { .. } => "header_line",
            Self::SecondHeader { .. } => "skip_after_header",
            _ => return None,
        })
    }

    /// Whether the call was wrong, rather than the data.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::NoFiles
                | Self::Open { .. }
                | Self::NoParquet { .. }
                | Self::UnknownOutput { .. }
                | Self::UnknownSheet { .. }
                | Self::SeveralSheets { .. }
                | Self::UnknownMember { .. }
                | Self::NoSuchLine { .. }
                | Self::UnknownDecimal { .. }
                | Self::UnknownEncoding { .. }
                | Self::BadSeparator { .. }
                | Self::UnknownColumn { .. }
        )
    }

    /// Runs another crate's decoder. These panic on some damaged files, which must be an error
    /// like any other damage.
    pub(crate) fn guard<T, E: fmt::Display>(
        file: &str,
        decode: impl FnOnce() -> Result<T, E>,
    ) -> Result<T> {
        match catch_unwind(AssertUnwindSafe(decode)) {
            Ok(result) => result.map_err(|cause| Self::damaged(file, cause)),
            Err(_) => Err(Self::damaged(file, "it cannot be decoded")),
        }
    }

    pub(crate) fn damaged(file: &str, cause: impl fmt::Display) -> Self {
        Self::Damaged { file: file.into(), cause: cause.to_string() }
    }
}

/// Text from a file as a message shows it: quoted, short, and unable to steer a terminal.
pub(crate) struct Shown<'a>(pub &'a str);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 60;
        let mut characters = self.0.chars();
        f.write_str("`")?;
        for character in characters.by_ref().take(LONGEST) {
            if character.is_control() {
                write!(f, "{}", character.escape_default())?;
            } else {
                write!(f, "{character}")?;
            }
        }
        f.write_str(if characters.next().is_some() { "…`" } else { "`" })
    }
}

pub(crate) struct Listed<'a>(pub &'a [String]);

impl fmt::Display for Listed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST: usize = 12;
        for (position, name) in self.0.iter().take(MOST).enumerate() {
            write!(f, "{}{}", if position == 0 { "" } else { ", " }, Shown(name))?;
        }
        f.write_str(if self.0.len() > MOST { ", …" } else { "" })
    }
}

struct Suggested<'a>(&'a [String]);

impl fmt::Display for Suggested<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [] => Ok(()),
            [name] => write!(f, "; the nearest name is {}", Shown(name)),
            names => write!(f, "; the nearest names are {}", Listed(names)),
        }
    }
}
