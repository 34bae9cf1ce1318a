/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why an analysis gave no report. The message is complete, and fit to show to a user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or lacks a column.
    #[error(transparent)]
    File(#[from] stat_io::Error),
    /// An expression could not be read or computed.
    #[error(transparent)]
    Expression(#[from] stat_formula::Error),
    /// A value that the analysis cannot take.
    #[error("{place}: column `{column}` holds {value}; {problem}")]
    Value {
        /// The file, and the line or row.
        place: String,
        /// The column.
        column: String,
        /// The value as text.
        value: String,
        /// Why it will not do.
        problem: String,
    },
    /// A method's error about one row, with the row traced back to its file.
    #[error("{}", at_place(cause, *row, place))]
    Row {
        /// The file, and the line or row.
        place: String,
        /// The row among those that the method was given, from 0.
        row: usize,
        /// The method's own error.
        cause: Cause,
    },
    /// A method could not estimate from this data.
    #[error("{subject}: {cause}")]
    Method {
        /// What it was working on, such as a column.
        subject: String,
        /// The method's own error.
        cause: Cause,
    },
    /// Data that cannot answer what was asked.
    #[error("{0}")]
    Data(String),
    /// Settings that make no sense, whatever the data.
    #[error("{0}")]
    Usage(String),
}

impl Error {
    /// A method's error while it worked on `subject`, such as "column `income`".
    pub fn method(subject: impl Into<String>, cause: impl Into<Cause>) -> Self {
        Self::Method { subject: subject.into(), cause: cause.into() }
    }

    /// Whether the fault lies in what was asked, rather than in the data.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::File(error) => error.is_usage(),
            Self::Expression(error) => error.is_usage(),
            Self::Usage(_) => true,
            _ => false,
        }
    }
}

/// A method counts only the rows that it was given, which would mislead; name the place instead.
fn at_place(cause: &Cause, row: usize, place: &str) -> String {
    let (message, row) = (cause.to_string(), format!("row {}", row + 1));
    match message.split_once(&row) {
        Some((before, after)) => format!("{before}{place}{after}"),
        None => format!("{place}: {message}"),
    }
}
