use std::fmt;

use crate::message::{Message, setting};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why an analysis gave no report. Its [`message`](Self::message) is complete, and fit to show.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or lacks a column.
    File(stat_io::Error),
    /// An expression could not be read or computed.
    Expression(stat_formula::Error),
    /// A value that the analysis cannot take.
    Value {
        /// The file, and the line or row.
        place: String,
        /// The column.
        column: String,
        /// The value as text.
        value: String,
        /// Why it will not do.
        problem: Message,
    },
    /// A method's error about one row, with the row traced back to its file.
    Row {
        /// The file, and the line or row.
        place: String,
        /// The row among those that the method was given, from 0.
        row: usize,
        /// The method's own error.
        cause: Cause,
    },
    /// A method could not estimate from this data.
    Method {
        /// What it was working on, such as a column.
        subject: String,
        /// The method's own error.
        cause: Cause,
    },
    /// Data that cannot answer what was asked.
    Data(Message),
    /// Settings that make no sense, whatever the data.
    Usage(Message),
    /// The [`Observer`](crate::Observer) asked to stop.
    Cancelled,
}

/// Where the fault behind an [`Error`] lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// In what was asked, such as an unknown column or settings that contradict each other.
    Usage,
    /// In the data.
    Data,
    /// Nowhere: the job was stopped.
    Cancelled,
}

impl Error {
    /// A fault in what was asked.
    pub fn usage(message: impl Into<Message>) -> Self {
        Self::Usage(message.into())
    }

    /// A fault in the data.
    pub fn data(message: impl Into<Message>) -> Self {
        Self::Data(message.into())
    }

    /// A method's error while it worked on `subject`, such as "column `income`".
    pub fn method(subject: impl Into<String>, cause: impl Into<Cause>) -> Self {
        Self::Method { subject: subject.into(), cause: cause.into() }
    }

    /// Where the fault lies.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::File(error) if error.is_usage() => ErrorKind::Usage,
            Self::Expression(error) if error.is_usage() => ErrorKind::Usage,
            Self::Usage(_) => ErrorKind::Usage,
            Self::Cancelled => ErrorKind::Cancelled,
            _ => ErrorKind::Data,
        }
    }

    /// The cause and what to do about it, with the settings that it names as data.
    pub fn message(&self) -> Message {
        match self {
            Self::File(error) => with_remedy(error, error.setting()),
            Self::Expression(error) => with_remedy(error, error.setting()),
            Self::Value { place, column, value, problem } => {
                format!("{place}: column `{column}` holds {value}; {}", problem.marked()).into()
            }
            Self::Row { place, row, cause } => at_place(&marked(cause), *row, place).into(),
            Self::Method { subject, cause } => format!("{subject}: {}", marked(cause)).into(),
            Self::Data(message) | Self::Usage(message) => message.clone(),
            Self::Cancelled => "the job was stopped".into(),
        }
    }
}

/// A lower crate's error, with the setting that helps if there is one.
fn with_remedy(error: &dyn fmt::Display, helpful: Option<&str>) -> Message {
    match helpful {
        Some("missing") => with_remedy(error, Some("na")),
        Some(name) => format!("{error} (see {})", setting(name)).into(),
        None => error.to_string().into(),
    }
}

fn marked(cause: &Cause) -> String {
    if let Some(error) = cause.downcast_ref::<stat_formula::Error>() {
        return with_remedy(error, error.setting()).marked().to_owned();
    }
    match cause.downcast_ref::<Error>() {
        Some(error) => error.message().marked().to_owned(),
        None => cause.to_string(),
    }
}

/// A method counts only the rows that it was given, which would mislead; name the place instead.
fn at_place(message: &str, row: usize, place: &str) -> String {
    match message.split_once(&format!("row {}", row + 1)) {
        Some((before, after)) => format!("{before}{place}{after}"),
        None => format!("{place}: {message}"),
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<stat_io::Error> for Error {
    fn from(error: stat_io::Error) -> Self {
        Self::File(error)
    }
}

impl From<stat_formula::Error> for Error {
    fn from(error: stat_formula::Error) -> Self {
        match error {
            stat_formula::Error::Cancelled(_) => Self::Cancelled,
            _ => Self::Expression(error),
        }
    }
}

impl From<stat_types::Cancelled> for Error {
    fn from(_: stat_types::Cancelled) -> Self {
        Self::Cancelled
    }
}
