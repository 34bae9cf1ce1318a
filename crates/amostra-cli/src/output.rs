//! Where a report goes: standard output, a file and a plot.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use amostra::report::printable;
use amostra::{Error, Report};
use clap::{Args, ValueEnum};

use crate::plot;

/// The rows printed as a table when the whole result has gone to a file or a plot.
const PREVIEW_ROWS: usize = 30;

#[derive(Args)]
#[group(skip)]
pub struct Output {
    /// What to print on standard output
    #[arg(long, global = true, default_value = "table", help_heading = "Output")]
    format: Format,

    /// Save the result as .csv, .tsv, .json or .parquet
    #[arg(long, global = true, value_name = "FILE", help_heading = "Output")]
    pub out: Option<PathBuf>,

    /// Save a plot as .svg or .png
    #[arg(long, global = true, value_name = "FILE", help_heading = "Output")]
    pub plot: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
}

impl Output {
    /// Refuses a path that cannot be written before the work, not after it.
    pub fn check(&self) -> Result<(), Error> {
        if let Some(path) = &self.out {
            amostra::io::OutputFormat::of(path)?;
        }
        if let Some(path) = &self.plot {
            plot::check_path(path).map_err(|error| Error::Usage(error.to_string()))?;
        }
        self.out.iter().chain(&self.plot).try_for_each(|path| check_folder(path))
    }

    /// Saves and prints the report. `out` is `--out`, unless the command has written it itself.
    pub fn deliver(&self, report: &Report, out: Option<&Path>) -> anyhow::Result<()> {
        // The plot is drawn first, so that no file changes if it cannot be.
        if let Some(path) = &self.plot {
            let no_plot =
                || Error::Usage("this command draws no plot; leave out --plot".to_owned());
            let image = plot::render(report.figure.as_ref().ok_or_else(no_plot)?, path)?;
            amostra::io::write_whole(path, |file| file.write_all(&image)).map_err(Error::from)?;
        }
        if let Some(path) = out {
            report.save(path)?;
        }
        let printed = self.print(report);
        for note in &report.notes {
            writeln!(io::stderr(), "note: {}", printable(note))?;
        }
        Ok(printed?)
    }

    fn print(&self, report: &Report) -> io::Result<()> {
        let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match self.format {
            Format::Json => report.write_json(&mut stdout)?,
            Format::Csv => amostra::io::write_csv(&mut stdout, &report.rows)?,
            Format::Table if self.out.is_some() || self.plot.is_some() => {
                write!(stdout, "{report:.PREVIEW_ROWS$}")?
            }
            Format::Table => write!(stdout, "{report}")?,
        }
        stdout.flush()
    }
}

/// Refuses a path in a folder that does not exist.
pub fn check_folder(path: &Path) -> Result<(), Error> {
    match path.parent().filter(|folder| *folder != Path::new("") && !folder.is_dir()) {
        Some(folder) => {
            let (path, folder) = (path.display(), folder.display());
            Err(Error::Usage(format!("cannot write {path}: there is no folder {folder}")))
        }
        None => Ok(()),
    }
}
