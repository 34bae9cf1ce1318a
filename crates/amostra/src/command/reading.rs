//! The settings that say how to read files.

use std::path::PathBuf;

use stat_io::{Decimal, ReadOptions};
use stat_types::Progress;

use crate::pnadc::{PERIOD, Pnadc};
use crate::settings::{self, Given, Kind, Settings, Value, choices};
use crate::{Data, Result};

/// How files are read.
#[derive(Debug, Clone, Settings)]
pub struct Reading {
    /// Their format.
    #[setting(flatten)]
    pub format: Format,
    /// IBGE's documents.
    #[setting(flatten)]
    pub documents: Pnadc,
}

/// What a file does not say of itself.
#[derive(Debug, Clone, Settings)]
pub struct Format {
    /// SAS input program that describes fixed-width files.
    #[setting(section = "Files")]
    pub layout: Option<PathBuf>,
    /// SAS catalogue with the value labels; by default, the one beside the data set.
    pub catalog: Option<PathBuf>,
    /// More spellings of a missing value, besides an empty cell and NA.
    pub na: Vec<String>,
    /// Read these columns as text, so that codes such as 1.10 stay as they are written.
    #[setting(kind = Column)]
    pub text: Vec<String>,
    /// Decimal mark of text files; by default it is detected.
    pub decimal: Option<Decimal>,
    /// Separator of text files: one character, or `tab`; by default it is detected.
    #[setting(value = "CHAR")]
    pub separator: Option<Separator>,
    /// Encoding of the text in a file, such as utf-8 or latin1; by default it is detected.
    #[setting(value = "LABEL")]
    pub encoding: Option<String>,
    /// Line of the header, from 1; by default it is detected.
    pub header_line: Option<usize>,
    /// Rows under the header that are no data, such as the texts of the questions.
    pub skip_after_header: usize,
    /// Sheet of an Excel workbook.
    #[setting(value = "NAME")]
    pub sheet: Option<String>,
    /// Table to read from a zip or a SAS transport file that holds several.
    #[setting(value = "NAME")]
    pub member: Option<String>,
}

choices!(Decimal { "point" | "." | "dot" => Point, "comma" | "," => Comma });

/// The byte between the cells of a text file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Separator(pub u8);

impl Value for Separator {
    const KIND: Kind = Kind::Text;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        match given.text()?.as_bytes() {
            b"tab" | b"\\t" => Ok(Self(b'\t')),
            &[byte] => Ok(Self(byte)),
            _ => Err("give one ASCII character, or `tab`".to_owned()),
        }
    }

    fn show(&self) -> serde_json::Value {
        char::from(self.0).to_string().into()
    }
}

impl Reading {
    /// Opens and stacks files. They are IBGE's if `is_pnadc` or its documents say so.
    ///
    /// # Errors
    /// A file or a document that cannot be opened.
    pub fn open(&self, files: &[PathBuf], is_pnadc: bool, progress: &Progress) -> Result<Data> {
        let options = self.format.options(progress);
        if is_pnadc || self.documents != Pnadc::default() {
            let partial_layout = !is_pnadc && self.documents.docs.is_none();
            Pnadc { partial_layout, ..self.documents.clone() }.open(files, &options)
        } else {
            Data::open_all(files, &options)
        }
    }

    /// Gives a table that is open already what IBGE's documents add.
    pub(super) fn attach(&self, data: &Data, is_pnadc: bool) -> Result<Data> {
        settings::refuse_any(&self.format, "a file, and this table is open already")?;
        if self.documents != Pnadc::default() || is_pnadc && data.resolve(PERIOD).is_err() {
            self.documents.attach(data.clone())
        } else {
            Ok(data.clone())
        }
    }
}

impl Format {
    fn options(&self, progress: &Progress) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.layout.clone_from(&self.layout);
        options.catalog.clone_from(&self.catalog);
        options.missing.clone_from(&self.na);
        options.text.clone_from(&self.text);
        options.decimal = self.decimal;
        options.separator = self.separator.map(|separator| separator.0);
        options.encoding.clone_from(&self.encoding);
        options.header_line = self.header_line;
        options.skip_after_header = self.skip_after_header;
        options.sheet.clone_from(&self.sheet);
        options.member.clone_from(&self.member);
        options.progress = progress.clone();
        options
    }
}
