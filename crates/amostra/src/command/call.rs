use std::path::PathBuf;

use super::{Reading, Selection, Takes, check_outputs};
use crate::settings::{self, Arguments, Kind, Settings};
use crate::survey::{DesignSpec, Plausible, SurveyDesign};
use crate::{Data, Error, Options, Result, Subject};

/// What a [`Command`](super::Command) is given to work on.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Input {
    /// Nothing, as for a simulation.
    Nothing,
    /// Files to stack; `-` is standard input.
    Files(Vec<PathBuf>),
    /// A table that is open already.
    Table(Data),
    /// A design that is built already.
    Design(SurveyDesign),
}

impl Input {
    /// The same table or design, after `change` has added columns or filters to its table.
    ///
    /// # Errors
    /// Those of `change`, and an input that is not open yet.
    pub fn with_table(&self, change: impl FnOnce(Data) -> Result<Data>) -> Result<Self> {
        let data = change(self.table()?.clone())?;
        Ok(match self {
            Self::Design(design) => Self::Design(design.on(data)),
            _ => Self::Table(data),
        })
    }

    /// The table, or that of the design.
    ///
    /// # Errors
    /// An input that is not open yet.
    pub fn table(&self) -> Result<&Data> {
        match self {
            Self::Table(data) => Ok(data),
            Self::Design(design) => Ok(design.data()),
            Self::Nothing | Self::Files(_) => Err(Error::usage("no table is open")),
        }
    }
}

/// One use of a [`Command`](super::Command).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Call {
    /// What it works on.
    pub input: Input,
    /// Its settings, by name.
    pub arguments: Arguments,
    /// The progress hook, and whether to keep a figure or a model. The rest comes from `arguments`.
    pub options: Options,
    /// Files that the interface has read itself. No output may replace one.
    pub reads: Vec<PathBuf>,
    /// Files that the interface will write itself.
    pub writes: Vec<PathBuf>,
}

impl Call {
    /// A call without arguments yet.
    pub fn new(input: Input) -> Self {
        Self {
            input,
            arguments: Arguments::default(),
            options: Options::default(),
            reads: Vec::new(),
            writes: Vec::new(),
        }
    }

    /// The table alone, for many later calls. The arguments are those of [`Reading`] and
    /// [`Selection`], and `pnadc`.
    ///
    /// # Errors
    /// A faulty argument, or a file that cannot be opened.
    pub fn into_table(self) -> Result<Data> {
        Ok(self.into_table_and_reads()?.0)
    }

    /// [`into_table`](Self::into_table), with the files to give later calls as their `reads`.
    ///
    /// # Errors
    /// The same.
    pub fn into_table_and_reads(mut self) -> Result<(Data, Vec<PathBuf>)> {
        let data = self.table()?;
        self.take::<OfTable>(None)?;
        Ok((data, self.finish()?))
    }

    /// The design alone, built for many later calls. The arguments may also be those of
    /// [`DesignSpec`], and `seed`.
    ///
    /// # Errors
    /// A faulty argument, or a fault in the data or the design.
    pub fn into_design(mut self) -> Result<SurveyDesign> {
        let data = self.table()?;
        let options = self.take_options(None)?;
        let spec = self.take(Some(&data))?;
        self.finish()?;
        SurveyDesign::new(&data, &spec, &options)
    }

    pub(super) fn table(&mut self) -> Result<Data> {
        let reading: Reading = self.take(None)?;
        let OfTable { pnadc: is_pnadc, plausible } = self.arguments.clone().take(None)?;
        let data = match &self.input {
            Input::Nothing => return Err(Error::usage("no table was given")),
            Input::Files(files) => {
                self.reads.extend(files.iter().cloned());
                let data = reading.open(files, is_pnadc, &self.options.progress)?;
                if files.iter().any(|file| file.is_dir()) {
                    self.reads.extend(data.source().file_names().into_iter().map(PathBuf::from));
                }
                data
            }
            Input::Table(data) => reading.attach(data, is_pnadc)?,
            Input::Design(design) => {
                settings::refuse_any(&reading, "a file, and the design is built already")?;
                design.data().clone()
            }
        };
        self.take::<Selection>(None)?.apply_with(data, &plausible)
    }

    pub(super) fn take_options(&mut self, data: Option<&Data>) -> Result<Options> {
        let Options { by, totals, level, seed, .. } = self.take(data)?;
        Ok(Options { by, totals, level, seed, ..self.options.clone() })
    }

    /// Fills a struct of settings, and notes the files that it names.
    pub(super) fn take<S: Settings>(&mut self, data: Option<&Data>) -> Result<S> {
        let settings: S = self.arguments.take(data)?;
        for (kind, path) in settings::files(&settings) {
            if kind == Kind::TableOutput {
                stat_io::OutputFormat::of(path)?;
            }
            match kind {
                Kind::TableOutput | Kind::Output => self.writes.push(path.to_owned()),
                _ => self.reads.push(path.to_owned()),
            }
        }
        Ok(settings)
    }

    /// Refuses what is left over or would be overwritten, and gives the files that are read.
    pub(super) fn finish(self) -> Result<Vec<PathBuf>> {
        self.arguments.finish()?;
        check_outputs(&self.reads, &self.writes)?;
        Ok(self.reads)
    }
}

/// The settings of a design that say how files are opened, or add columns to derive from.
#[derive(Settings)]
struct OfTable {
    pnadc: bool,
    #[setting(repeated)]
    plausible: Vec<Plausible>,
}

/// A subject that a call can give.
pub(super) trait Opened: Subject {
    const TAKES: Takes;

    /// `data` is the call's table, unless the subject takes none.
    fn open(call: &mut Call, data: Option<Data>, options: &Options) -> Result<Self>;
}

impl Opened for () {
    const TAKES: Takes = Takes::Nothing;

    fn open(_: &mut Call, _: Option<Data>, _: &Options) -> Result<Self> {
        Ok(())
    }
}

impl Opened for Data {
    const TAKES: Takes = Takes::Table;

    fn open(call: &mut Call, data: Option<Data>, _: &Options) -> Result<Self> {
        match (&call.input, data) {
            (Input::Design(_), _) | (_, None) => Err(Error::usage(
                "this analysis takes a table, and would ignore a survey's design; give it the \
                     table with its weights or, for a regression, ask the design for a glm",
            )),
            (_, Some(data)) => Ok(data),
        }
    }
}

impl Opened for SurveyDesign {
    const TAKES: Takes = Takes::Design;

    fn open(call: &mut Call, data: Option<Data>, options: &Options) -> Result<Self> {
        let data = data.ok_or_else(|| Error::usage("no table was given"))?;
        if let Input::Design(design) = &call.input {
            return Ok(design.on(data));
        }
        let spec: DesignSpec = call.take(Some(&data))?;
        Self::unbuilt(&data, &spec, options)
    }
}
