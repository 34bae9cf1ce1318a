//! Where a report goes: standard output, a file and a plot.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroU16;
use std::path::PathBuf;

use amostra::command::{Call, Command};
use amostra::io::RecordBatch;
use amostra::render::{Document, Locale, plot, printable};
use amostra::report::Style;
use amostra::settings::Given;
use amostra::{Error, Progress, Report};
use clap::{Args, ValueEnum};

/// The rows printed as a table when the whole result has gone to a file or a plot.
const PREVIEW_ROWS: usize = 30;

#[derive(Args)]
#[group(skip)]
pub struct Output {
    /// What to print on standard output
    #[arg(long, global = true, default_value = "table", help_heading = "Output")]
    format: Format,

    /// Save the result as .csv, .tsv, .json or .parquet, or a table as .xlsx, .md, .html or .tex
    #[arg(long, global = true, value_name = "FILE", help_heading = "Output")]
    out: Option<PathBuf>,

    /// Save a plot as .svg, .png or .pdf
    #[arg(long, global = true, value_name = "FILE", help_heading = "Output")]
    plot: Option<PathBuf>,

    /// Save the covariance of the rows' estimates, as a table
    #[arg(long, global = true, value_name = "FILE", help_heading = "Output")]
    vcov: Option<PathBuf>,

    /// Threads to use, which changes no result [default: every core]
    #[arg(long, global = true, value_name = "N", help_heading = "Run")]
    threads: Option<NonZeroU16>,

    #[arg(skip)]
    style: Style,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
}

impl Output {
    pub fn start_threads(&self) -> Result<(), rayon::ThreadPoolBuildError> {
        /// More threads than this only use up memory.
        const MOST_THREADS: u16 = 512;
        let Some(threads) = self.threads else { return Ok(()) };
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.get().min(MOST_THREADS).into())
            .build_global()
    }

    /// Tells the call what will be written, so that a bad path is refused before the work.
    pub fn prepare(&mut self, command: &Command, call: &mut Call) -> Result<(), Error> {
        self.style = call.arguments.take(None)?;
        self.style.check()?;
        let writes_itself = command.settings().iter().any(|each| each.setting.name == "out");
        if let Some(path) = self.out.take_if(|_| writes_itself) {
            if self.style.locale != Locale::English {
                let name = command.name;
                return Err(Error::usage(format!("`{name}` writes data, which takes no --locale")));
            }
            call.arguments.push("out", Given::Text(path.to_string_lossy().into_owned()));
        }
        if let Some(path) = &self.out {
            Report::check_path(path)?;
        }
        if let Some(path) = &self.vcov {
            amostra::io::OutputFormat::of(path)?;
        }
        match &self.plot {
            Some(path) => {
                _ = plot::Format::of(path).map_err(|error| Error::usage(error.to_string()))?
            }
            None if command.name == "plot" => {
                return Err(Error::usage("name the picture with --plot FILE.svg, .png or .pdf"));
            }
            None => {}
        }
        call.options.figure = self.plot.is_some();
        call.writes.extend(self.out.iter().chain(&self.plot).chain(&self.vcov).cloned());
        Ok(())
    }

    /// Saves and prints the report.
    pub fn deliver(&self, report: &Report) -> anyhow::Result<()> {
        // All is laid out first, so that no file changes if some of it cannot be.
        let rows = report.rows_as(&self.style)?;
        let is_table = matches!(self.format, Format::Table);
        let document =
            if is_table { report.document_as(&self.style)? } else { Document::default() };
        let mut picture = None;
        let covariance = self.vcov.as_ref().map(|_| report.covariance_table()).transpose()?;
        if let Some(path) = &self.plot {
            let figure = report.figure(Progress::NONE)?.into_owned();
            self.style.check_figure(&figure)?;
            let figure = self.style.apply(figure);
            picture = Some((path, plot::render(&figure, plot::Format::of(path)?)?));
        }
        if let Some((path, table)) = self.vcov.as_ref().zip(covariance) {
            amostra::io::write_file(path, &table).map_err(Error::from)?;
        }
        if let Some(path) = &self.out {
            report.save_as(path, &self.style)?;
        }
        if let Some((path, image)) = picture {
            amostra::io::write_whole(path, |file| file.write_all(&image)).map_err(Error::from)?;
        }
        let printed = self.print(report, &document, &rows);
        for note in &report.notes {
            writeln!(io::stderr(), "note: {}", printable(&note.to_string()))?;
        }
        Ok(printed?)
    }

    fn print(&self, report: &Report, document: &Document, rows: &RecordBatch) -> io::Result<()> {
        let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match self.format {
            Format::Json => report.write_json(&mut stdout)?,
            Format::Csv if self.style.locale == Locale::Brazilian => {
                amostra::io::write_decimal_commas(&mut stdout, rows, b';')?
            }
            Format::Csv => amostra::io::write_csv(&mut stdout, rows)?,
            Format::Table if self.out.is_some() || self.plot.is_some() => {
                write!(stdout, "{document:.PREVIEW_ROWS$}")?
            }
            Format::Table => write!(stdout, "{document}")?,
        }
        stdout.flush()
    }
}
