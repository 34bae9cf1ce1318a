//! PNAD Contínua: IBGE's files with their design, labels and deflators.
//!
//! ```
//! use amostra::survey::{DesignSpec, Statistic, Survey};
//! use amostra::{Options, pnadc};
//!
//! let docs = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/pnadc");
//! let data = pnadc::open(&[format!("{docs}/synthetic_022024.zip")], docs)?;
//! let data = data.derive("real = VD4020 * Efetivo")?;
//! let income = Survey::new(DesignSpec::pnadc(), Statistic::Mean { y: vec!["real".into()] });
//! let report = income.run(&data, &Options::by(&["UF"]))?;
//! assert_eq!(report.column("UF")?.text(1).unwrap(), "São Paulo");
//! # Ok::<(), amostra::Error>(())
//! ```

mod checks;
mod columns;
mod design;
mod files;
mod link;
mod panel;
mod prices;
mod roster;
mod stack;

use std::path::{Path, PathBuf};

pub(crate) use checks::{design_note, from_official_weight, is_reproduced};
pub(crate) use design::{choose, likely_columns, tables};
pub use link::Link;
pub(crate) use panel::{Panel, with_labour_status};
pub use pnadc::Quarter;
use pnadc::{Deflators, Documentation};
pub(crate) use prices::usable_names;
pub(crate) use stack::{Pooling, periods};
use stat_io::ReadOptions;

use self::files::LayoutNames;
use crate::message::setting;
use crate::settings::{Settings, parsed};
use crate::{Data, Error, Result};

/// The added column that names each row's sample: `2020Q2`, or `2020` in an annual file.
pub const PERIOD: &str = "Periodo";

/// Opens IBGE's microdata with the layout, dictionary and deflators in a folder or zip.
///
/// # Errors
/// Those of [`Pnadc::open`].
pub fn open(files: &[impl AsRef<Path>], docs: impl AsRef<Path>) -> Result<Data> {
    let files: Vec<PathBuf> = files.iter().map(|file| file.as_ref().to_owned()).collect();
    let settings = Pnadc { docs: Some(docs.as_ref().to_owned()), ..Pnadc::default() };
    settings.open(&files, &ReadOptions::default())
}

/// Where IBGE's documentation is. A file that is named outranks one found in `docs`.
#[derive(Debug, Clone, PartialEq, Eq, Settings)]
pub struct Pnadc {
    /// Folder or zip with IBGE's layouts, dictionaries and deflators.
    #[setting(section = "PNAD Contínua", value = "DIR|ZIP")]
    pub docs: Option<PathBuf>,
    /// IBGE's dictionary; its labels are shown, and accepted in place of codes.
    pub dictionary: Option<PathBuf>,
    /// IBGE's deflators; adds their factors as columns, such as Habitual and Efetivo.
    pub deflator: Option<PathBuf>,
    /// Make the deflators give the prices of this quarter, such as 2020Q2.
    #[setting(value = "QUARTER")]
    pub prices_of: Option<Quarter>,
    /// Let `over (partition by …)` gather rows of different quarters.
    pub pool_visits: bool,
    /// Whether a lone layout may list only some fields. Otherwise it is IBGE's whole one, which
    /// the records must fit.
    #[setting(skip)]
    pub partial_layout: bool,
}

parsed!(Quarter);

impl Pnadc {
    /// Opens and stacks the files, each under its own layout and dictionary. The table has
    /// [`PERIOD`], and a window such as `over (partition by UPA, V1008, V1014)` stays within each
    /// period.
    ///
    /// # Errors
    /// A file that cannot be read, documentation that is faulty or ambiguous, or a base of prices
    /// without its deflators.
    pub fn open(&self, files: &[PathBuf], options: &ReadOptions) -> Result<Data> {
        let docs = self.documentation()?;
        let (source, layouts) = self.open_source(files, options, &docs)?;
        self.complete(Data::from_source(source), &layouts, &docs)
    }

    /// Does for a table that is open already, or in memory, what [`open`](Self::open) does for
    /// files. Call it before deriving columns.
    ///
    /// # Errors
    /// As [`open`](Self::open).
    pub fn attach(&self, data: Data) -> Result<Data> {
        self.complete(data, &LayoutNames::new(), &self.documentation()?)
    }

    fn documentation(&self) -> Result<Documentation> {
        Ok(self.docs.as_ref().map(Documentation::open).transpose()?.unwrap_or_default())
    }

    fn complete(&self, data: Data, layouts: &LayoutNames, docs: &Documentation) -> Result<Data> {
        let mut data = columns::with_period(self.with_dictionaries(data, layouts, docs)?)?;
        if !self.pool_visits && !columns::present(&data.names(), &[PERIOD]).is_empty() {
            data = data.part_windows_by(PERIOD)?;
        }

        let tables = match &self.deflator {
            Some(path) => vec![Deflators::read(path)?],
            None if self.prices_of.is_some() || prices::can_deflate(&data) => {
                docs.deflator_tables()?
            }
            None => Vec::new(),
        };
        match self.prices_of {
            base if !tables.is_empty() => prices::with_deflators(data, tables, base),
            Some(base) => Err(Error::usage(format!(
                "the prices of {base} need IBGE's deflators; give {}, or {} with a deflator*.xls",
                setting("deflator"),
                setting("docs")
            ))),
            None => prices::with_stored_checked(data),
        }
    }
}

impl From<pnadc::Error> for Error {
    fn from(error: pnadc::Error) -> Self {
        match error {
            pnadc::Error::File(error) => Self::File(error),
            pnadc::Error::AmbiguousDocumentation { .. } => Self::usage(error.to_string()),
            pnadc::Error::Cancelled(_) => Self::Cancelled,
            _ => Self::data(error.to_string()),
        }
    }
}
