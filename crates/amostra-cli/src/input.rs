//! The options that say what to read and how to group it.

use std::path::PathBuf;

use amostra::io::{Decimal, ReadOptions};
use amostra::pnadc::Pnadc;
use amostra::{Data, Options, Result};
use clap::{Args, ValueEnum};

use crate::commands::Context;
use crate::pnadc::PnadcFiles;

/// The files, derived columns and filter.
#[derive(Args)]
#[group(skip)]
pub struct Input {
    /// CSV, TSV, Parquet, Excel or fixed-width files, stacked by column name; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// Add a column, such as 'adult = age >= 18'; repeatable
    #[arg(long, value_name = "NAME = EXPR", help_heading = "Data")]
    derive: Vec<String>,

    /// Analyse only the rows that meet this SQL condition
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true, help_heading = "Data")]
    conditions: Vec<String>,

    /// SAS input program that describes fixed-width files
    #[arg(long, value_name = "FILE", help_heading = "Data")]
    layout: Option<PathBuf>,

    /// More spellings of a missing value, besides an empty cell and NA
    #[arg(
        long,
        value_name = "TEXT",
        value_delimiter = ',',
        allow_hyphen_values = true,
        help_heading = "Data"
    )]
    na: Vec<String>,

    /// Decimal mark of text files [default: detected]
    #[arg(long, value_name = "MARK", help_heading = "Data")]
    decimal: Option<DecimalMark>,

    /// Separator of text files: one character, or `tab` [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = separator, help_heading = "Data")]
    separator: Option<u8>,

    /// Encoding of text files, such as utf-8 or latin1 [default: detected]
    #[arg(long, value_name = "LABEL", help_heading = "Data")]
    encoding: Option<String>,

    /// Sheet of an Excel workbook
    #[arg(long, value_name = "NAME", help_heading = "Data")]
    sheet: Option<String>,

    #[command(flatten)]
    pnadc: PnadcFiles,
}

#[derive(Clone, Copy, ValueEnum)]
enum DecimalMark {
    #[value(aliases = [".", "dot"])]
    Point,
    #[value(alias = ",")]
    Comma,
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or `tab`"),
    }
}

impl Input {
    /// Takes the formula that follows the files. As an argument of its own, it could not be parted
    /// from them by options.
    pub fn take_formula(&mut self) -> Result<String> {
        let is_formula = |word: &PathBuf| word.to_string_lossy().contains('~') && !word.exists();
        let formula = self.files.iter().rposition(is_formula).map(|at| self.files.remove(at));
        let formula = formula.map(|formula| formula.to_string_lossy().into_owned());
        formula.filter(|formula| formula != "~" && !self.files.is_empty()).ok_or_else(|| {
            let usage = "give the files and then a formula in quotes, such as 'y ~ a + b'";
            amostra::Error::Usage(usage.to_owned())
        })
    }

    /// Opens the files, with their derived columns and filter.
    pub fn open(&self, context: &Context) -> Result<Data> {
        self.open_as(false, context)
    }

    /// Opens the files, and gives the run's options with the groups of `by`.
    pub fn open_by(&self, by: &By, context: &Context) -> Result<(Data, Options)> {
        let data = self.open(context)?;
        let options = by.options(&data, context);
        Ok((data, options))
    }

    /// [`open`](Self::open), for files that `is_pnadc` or IBGE's documentation says are IBGE's.
    pub fn open_as(&self, is_pnadc: bool, context: &Context) -> Result<Data> {
        context.out.iter().try_for_each(|path| self.check_target(path))?;
        let (pnadc, options) = (self.pnadc.settings(), self.read_options(context));
        let data = if is_pnadc || pnadc != Pnadc::default() {
            let partial_layout = !is_pnadc && pnadc.docs.is_none();
            Pnadc { partial_layout, ..pnadc }.open(&self.files, &options)?
        } else {
            Data::open_all(&self.files, &options)?
        };
        let data = self.derive.iter().try_fold(data, |data, definition| data.derive(definition))?;
        self.conditions.iter().try_fold(data, |data, condition| data.filter(condition))
    }

    /// Refuses, before the work, to save where there is no folder or over one of the files.
    pub fn check_target(&self, path: &std::path::Path) -> Result<()> {
        let target = path.canonicalize().ok();
        if target.is_some() && self.files.iter().any(|file| file.canonicalize().ok() == target) {
            let message = format!("{} is the data; save under another name", path.display());
            return Err(amostra::Error::Usage(message));
        }
        crate::output::check_folder(path)
    }

    /// [`check_target`](Self::check_target) for a table, whose extension must name a format.
    pub fn check_table_target(&self, path: &std::path::Path) -> Result<()> {
        amostra::io::OutputFormat::of(path)?;
        self.check_target(path)
    }

    fn read_options(&self, context: &Context) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.layout = self.layout.clone();
        options.encoding = self.encoding.clone();
        options.decimal = self.decimal.map(|mark| match mark {
            DecimalMark::Point => Decimal::Point,
            DecimalMark::Comma => Decimal::Comma,
        });
        options.separator = self.separator;
        options.missing = self.na.clone();
        options.sheet = self.sheet.clone();
        options.progress = context.options.progress.clone();
        options
    }
}

/// `--by`, for the commands where it makes sense.
#[derive(Args)]
#[group(skip)]
pub struct By {
    /// One result for each combination of these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    by: Vec<String>,
}

impl By {
    /// The run's options, with these groups.
    pub fn options(&self, data: &Data, context: &Context) -> Options {
        Options { by: data.rejoin(&self.by), ..context.options.clone() }
    }
}
