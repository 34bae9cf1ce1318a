//! A design that is built once and answers many questions.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use stat_types::{Groups, Progress, Seed};

use super::ahead::Ahead;
use super::build::Built;
use super::imputations::Imputation;
use super::{DesignSpec, PlausibleColumns, Question};
use crate::message::{Message, setting};
use crate::pnadc::{self, Pooling};
use crate::report::Record;
use crate::{Analysis, Data, Error, Frame, Options, Report, Result, Subject, settings};

/// A table with its survey design, calibration and seed; R's `svydesign`.
///
/// It is cheap to clone, and can be asked from several threads. Derived columns, a filter, groups
/// and notes belong to the question, so none of them builds the design again.
#[derive(Clone)]
pub struct SurveyDesign {
    /// The table, with the columns and the filter of this question.
    data: Data,
    /// Set once a question has come down to one completed table.
    imputation: Option<Imputation>,
    shared: Arc<Shared>,
    /// The totals that will follow this question.
    pub(super) ahead: Option<Arc<Ahead>>,
}

struct Shared {
    /// The table as it stood when the design was described, so that no later column hides one of
    /// the design's.
    table: Data,
    spec: DesignSpec,
    seed: Seed,
    /// The table's rows that make the sample, in order, if not all do.
    rows: Option<Vec<u32>>,
    /// The period of each row, if PNAD Contínua's design meets more than one.
    periods: OnceLock<Option<Groups>>,
    /// Stacked periods have a design for each way in which questions pool them. Others have one.
    built: Mutex<Designs>,
}

/// By pooling, and by imputed copy of the rows.
type Designs = HashMap<(Pooling, Option<usize>), Arc<Built>>;

impl SurveyDesign {
    /// Reads the design's columns, checks it and calibrates it. Made replicates take their seed
    /// from `options`.
    ///
    /// # Errors
    /// Settings that contradict each other, or a fault in the data or the design.
    pub fn new(data: &Data, spec: &DesignSpec, options: &Options) -> Result<Self> {
        let design = Self::unbuilt(data, spec, options)?;
        let build = |asked: &Self| {
            let frame = asked.read(&Question::default())?;
            asked.built(&asked.pooling(&frame, &Question::default())?, &options.progress).map(drop)
        };
        // The others are built by the first question, which can tell which of them are complete.
        let imputations = design.for_question(&options.progress).imputations(Vec::new());
        let built = imputations.and_then(|all| all.last().map_or(Ok(()), build));
        options.progress.check()?;
        built.map(|()| design)
    }

    /// A design that its first question builds, so that one pass over the files serves both.
    pub(crate) fn unbuilt(data: &Data, spec: &DesignSpec, options: &Options) -> Result<Self> {
        spec.check()?;
        let plausible = PlausibleColumns::find(data, &spec.plausible)?;
        let mut data = plausible.table(data, 0);
        if let Some(column) = &spec.imputations {
            data = data.with_copies(column)?;
        }
        if plausible.behind(&data, &spec.columns())?.count() > 0 {
            return Err(Error::usage("the design itself cannot depend on plausible values"));
        }
        let (table, data) = pnadc::tables(&data, spec)?;
        let shared = Shared {
            table: table.for_question(&Progress::default()),
            spec: spec.clone(),
            seed: options.draw_seed(),
            rows: None,
            periods: OnceLock::new(),
            built: Mutex::default(),
        };
        Ok(Self { data, imputation: None, shared: Arc::new(shared), ahead: None })
    }

    /// Answers a question: a [`Statistic`](super::Statistic), an [`Estimate`](super::Estimate) of
    /// one with more settings, a [`SurveyGlm`](super::SurveyGlm) or [`Weights`](super::Weights).
    ///
    /// # Errors
    /// Settings that contradict each other, or a fault in the data.
    pub fn ask(
        &self,
        question: &impl Analysis<Subject = Self>,
        options: &Options,
    ) -> Result<Report> {
        crate::answer(question, self, options)
    }

    /// The same design with one more column; see [`Data::derive`].
    ///
    /// # Errors
    /// If the expression cannot be read, or names an unknown column.
    pub fn derive(&self, definition: &str) -> Result<Self> {
        Ok(self.on(self.data.derive(definition)?))
    }

    /// The same design, for the part of the population that meets a condition.
    ///
    /// # Errors
    /// As [`derive`](Self::derive).
    pub fn filter(&self, condition: &str) -> Result<Self> {
        Ok(self.on(self.data.filter(condition)?))
    }

    /// The table.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// The description that it was built from.
    pub fn spec(&self) -> &DesignSpec {
        &self.shared.spec
    }

    /// The seed of its made replicates.
    pub fn seed(&self) -> Seed {
        self.shared.seed
    }

    /// The same design on a table that was derived or filtered from its own.
    pub(crate) fn on(&self, data: Data) -> Self {
        Self { data, ..self.clone() }
    }

    /// The table that the design's own columns are read from.
    pub(super) fn table(&self) -> &Data {
        &self.shared.table
    }

    /// Another design for the same question, whose sample is only some `rows` of its `table`.
    pub(super) fn of_rows(&self, table: Data, spec: DesignSpec, rows: Vec<u32>) -> Self {
        let (periods, built) = Default::default();
        let shared = Shared { table, spec, seed: self.seed(), rows: Some(rows), periods, built };
        Self { data: self.data.clone(), imputation: None, shared: Arc::new(shared), ahead: None }
    }

    /// The same design on one completed table.
    pub(super) fn imputed(&self, data: Data, imputation: Imputation) -> Self {
        Self { imputation: Some(imputation), ..self.on(data) }
    }

    /// The imputations in words, if a question has several.
    pub(super) fn imputations_described(&self) -> Option<Arc<str>> {
        self.imputation.as_ref()?.description.clone()
    }

    fn copy(&self) -> Option<&(usize, Arc<[u32]>)> {
        self.imputation.as_ref()?.copy.as_ref()
    }

    /// The rows of this imputation, among all of the table's.
    fn own_rows(&self, frame: Frame) -> Result<Frame> {
        let DesignSpec { plausible, imputations, .. } = self.spec();
        if self.imputation.is_none() && (imputations.is_some() || !plausible.is_empty()) {
            let given = setting(if imputations.is_some() { "imputations" } else { "plausible" });
            return Err(Error::usage(format!(
                "this analysis combines no estimates; leave out {given}"
            )));
        }
        Ok(match (self.copy(), &self.shared.rows) {
            (Some((_, copy)), Some(rows)) => {
                let is_sampled = |row: &u32| rows.binary_search(row).is_ok();
                frame.take(&copy.iter().copied().filter(is_sampled).collect::<Vec<_>>())
            }
            (Some((_, rows)), None) => frame.take(rows),
            (None, Some(rows)) => frame.take(rows),
            (None, None) => frame,
        })
    }

    /// Whether `variables` are many, cost no more to read apart, and have no say in the design.
    pub(super) fn is_better_read_in_turn(&self, variables: &[String]) -> bool {
        let DesignSpec { pnadc, plausible, imputations, .. } = self.spec();
        variables.len() > 32
            && self.data.source().is_columnar()
            && variables.iter().all(|name| self.data.is_stored(name))
            && !pnadc
            && plausible.is_empty()
            && imputations.is_none()
    }

    /// Every row of a question's columns.
    pub(super) fn read(&self, question: &Question) -> Result<Frame> {
        self.preload(question)?;
        self.own_rows(self.data.read_all(&question.columns())?)
    }

    /// Lets the first question read its columns and the design's in one pass.
    pub(crate) fn preload(&self, question: &Question) -> Result<()> {
        let (spec, names) = (self.spec(), question.columns());
        if self.cache().is_empty() {
            names.iter().try_for_each(|name| self.data.resolve(name).map(drop))?;
            let design_columns = match spec.pnadc {
                true => pnadc::likely_columns(&self.data, spec, question)?,
                false => spec.announce_columns(&self.data)?,
            };
            self.data.load(&[&names[..], &design_columns].concat())?;
        }
        Ok(())
    }

    pub(super) fn pooling(&self, frame: &Frame, question: &Question) -> Result<Pooling> {
        match self.periods()? {
            Some(periods) => Pooling::of(periods, frame, question),
            None => Ok(Pooling::default()),
        }
    }

    pub(super) fn periods(&self) -> Result<Option<&Groups>> {
        let Shared { periods, spec, .. } = &*self.shared;
        if spec.pnadc && periods.get().is_none() {
            let found = pnadc::periods(&self.data)?;
            periods.get_or_init(|| found);
        }
        Ok(periods.get().and_then(Option::as_ref))
    }

    /// No lock is held while it is built, since the thread may meanwhile take up another question.
    pub(super) fn built(&self, pooling: &Pooling, progress: &Progress) -> Result<Arc<Built>> {
        let key = (pooling.clone(), self.copy().map(|(number, _)| *number));
        if let Some(built) = self.cache().get(&key) {
            return Ok(Arc::clone(built));
        }
        let table = self.shared.table.for_question(progress);
        let periods = self.periods()?;
        let spec = match self.spec().pnadc {
            true => pnadc::choose(&table, self.spec(), periods.is_some(), pooling)?,
            false => self.spec().clone(),
        };
        let read = |spec: &DesignSpec| {
            let frame = self.own_rows(table.read_all(&spec.columns())?)?;
            match periods {
                Some(periods) => pooling.averaged(frame, periods, spec),
                None => Ok(frame),
            }
        };
        let official = pnadc::from_official_weight(&spec).filter(|_| self.spec().pnadc);
        let frame = read(&spec)?;
        let mut built = Built::new(spec, &frame, self.seed(), progress)?;
        if let Some(official) = official {
            let frame = read(&official)?;
            if !pnadc::is_reproduced(built.design.weights(), &official, &frame)? {
                built = Built::new(official, &frame, self.seed(), progress)?;
            }
        }
        let built = Arc::new(built);
        Ok(Arc::clone(self.cache().entry(key).or_insert(built)))
    }

    fn cache(&self) -> MutexGuard<'_, Designs> {
        self.shared.built.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Subject for SurveyDesign {
    fn for_question(&self, progress: &Progress) -> Self {
        self.on(self.data.for_question(progress))
    }

    fn caveat(&self) -> Option<Message> {
        let DesignSpec { pnadc, weights, clusters, replicates, .. } = self.spec();
        let is_stated = weights.is_some() && (replicates.is_some() || !clusters.is_empty());
        self.data.caveat().filter(|_| !pnadc && !is_stated)
    }

    fn expecting(&self, keys: &[Vec<String>]) -> Self {
        Self { ahead: Some(Ahead::new(keys).into()), ..self.clone() }
    }

    fn record(&self, record: &mut Record) {
        record.settings.extend(settings::changed_values(self.spec()));
        self.data.record(record);
    }
}

impl fmt::Debug for SurveyDesign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SurveyDesign").field("data", &self.data).field("spec", self.spec()).finish()
    }
}

/// One question with the description of its design, to run on any table. It reads the files once,
/// where [`SurveyDesign::new`] and a question read them twice.
#[derive(Debug, Clone)]
pub struct Survey<Q> {
    /// The design.
    pub design: DesignSpec,
    /// What [`SurveyDesign::ask`] takes.
    pub question: Q,
}

impl<Q: Analysis<Subject = SurveyDesign>> Survey<Q> {
    /// This question under this design.
    pub fn new(design: DesignSpec, question: Q) -> Self {
        Self { design, question }
    }

    /// Builds the design on `data`, and answers.
    ///
    /// # Errors
    /// Those of [`SurveyDesign::new`] and of [`SurveyDesign::ask`].
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        SurveyDesign::unbuilt(data, &self.design, options)?.ask(&self.question, options)
    }
}
