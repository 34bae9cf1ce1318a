//! What every survey analysis starts from, and how its estimates become a report.

use serde_json::json;
use stat_types::{Groups, Level, Seed};
use survey_core::{Contrast, Design, Estimates, Intervals, Progress, Query, Replicates};

use super::{Between, DesignSpec, MakeReplicates};
use crate::pnadc::{self, Question};
use crate::report::{Row, Rows};
use crate::{Data, Error, Frame, Keys, Options, Report, Result};

/// A table with its design, domains and comparison.
pub(crate) struct Sample {
    /// Every row; the filter is [`Frame::selected`].
    pub frame: Frame,
    pub design: Design,
    pub keys: Keys,
    pub intervals: Intervals,
    progress: Progress,
    spec: DesignSpec,
    comparison: Option<Comparison>,
    replicate_columns: Vec<String>,
    seed: Option<Seed>,
    level: Level,
}

/// A [`Between`] with its levels found.
struct Comparison {
    groups: Groups,
    sides: [usize; 2],
    contrast: Contrast,
    /// Such as `E - H`.
    name: String,
}

impl Sample {
    /// Reads the design's columns, the keys and `variables` in one pass, and builds the design.
    pub fn load(
        data: &Data,
        spec: &DesignSpec,
        between: Option<&Between>,
        variables: &[String],
        options: &Options,
    ) -> Result<Self> {
        Self::load_for(false, data, spec, between, variables, options)
    }

    /// [`load`](Self::load), for `totals` or not: a total over stacked periods is their average.
    pub fn load_for(
        totals: bool,
        data: &Data,
        spec: &DesignSpec,
        between: Option<&Between>,
        variables: &[String],
        options: &Options,
    ) -> Result<Self> {
        let question = Question { variables, by: &options.by, between: between.map(|b| &b.column) };
        let (spec, stack) =
            if spec.pnadc { pnadc::choose(data, spec, &question)? } else { (spec.clone(), None) };
        spec.check()?;
        let mut names = [variables, &options.by, &spec.columns()].concat();
        names.extend(between.map(|between| between.column.clone()));
        names.iter().try_for_each(|name| data.resolve(name).map(drop))?;

        let (mut replicate_columns, mut seed) = (Vec::new(), None);
        let replicates =
            match (spec.replicates.as_ref().zip(spec.weights.as_ref()), spec.make_replicates) {
                (Some((supplied, weights)), _) => {
                    replicate_columns = supplied.columns(data, weights)?;
                    Some(supplied.open(data, &replicate_columns)?)
                }
                (_, Some(MakeReplicates::Bootstrap(count))) => {
                    Some(Replicates::bootstrap(count, *seed.insert(options.draw_seed())))
                }
                (_, Some(MakeReplicates::Jackknife)) => Some(Replicates::jackknife()),
                (None, None) => None,
            };
        let frame = data.read_all(&names)?;
        let comparison =
            between.map(|between| Comparison::new(between, &frame, &options.by)).transpose()?;
        let weighted = match stack.filter(|_| totals) {
            Some(stack) => stack.averaged(&frame, &spec, variables)?,
            None => frame.clone(),
        };
        let (build, keys) =
            (|| spec.build(&weighted, replicates, options), || frame.keys(&options.by));
        let (design, keys) =
            if frame.len() < 1 << 15 { (build(), keys()) } else { rayon::join(build, keys) };
        let (design, keys, level) = (design?, keys?, options.level);
        let intervals = Intervals::default();
        Ok(Self {
            frame,
            design,
            keys,
            intervals,
            progress: options.progress.clone(),
            spec,
            comparison,
            replicate_columns,
            seed,
            level,
        })
    }

    /// Gives a query the domains, filter, comparison, level and kind of interval.
    pub fn scope<'q>(&'q self, mut query: Query<'q>) -> Query<'q> {
        if !self.keys.columns().is_empty() {
            query = query.by(self.keys.groups());
        }
        if let Some(selected) = self.frame.selected() {
            query = query.within(selected);
        }
        if let Some(Comparison { groups, sides, contrast, .. }) = &self.comparison {
            query = query.between(groups, sides[0], sides[1], *contrast);
        }
        query.level(self.level).intervals(self.intervals).progress(self.progress.clone())
    }

    /// Makes the estimates of several queries in [scope](Self::scope), in one pass over replicates.
    pub fn estimate<'q>(
        &'q self,
        queries: impl IntoIterator<Item = Query<'q>>,
    ) -> Result<Vec<Estimates>> {
        let queries = queries.into_iter().map(|query| self.scope(query)).collect();
        self.design.estimate_all(queries).map_err(|error| self.explain(error))
    }

    /// An error of `survey-core` in terms of the files and the settings.
    pub fn explain(&self, error: survey_core::Error) -> Error {
        match error {
            survey_core::Error::ReplicateWeight { replicate, row, value } => Error::Value {
                place: self.frame.locate(row),
                column: self.replicate_columns[replicate].clone(),
                value: if value.is_nan() { "no value".to_owned() } else { value.to_string() },
                problem: "a replicate weight must be a finite number, zero or more".to_owned(),
            },
            other => self.spec.explain(&self.frame, other),
        }
    }

    /// The value that a comparison is tested against, if there is one.
    pub fn null_value(&self) -> Option<f64> {
        Some(f64::from(self.comparison.as_ref()?.contrast == Contrast::Ratio))
    }

    /// Sets the cells that follow a row's `term`: the estimate, `n`, what a comparison adds, and
    /// why anything is null.
    pub fn fill(&self, cells: &mut Row, row: &survey_core::Row) {
        if let Some(comparison) = &self.comparison {
            cells.set("contrast", &comparison.name);
        }
        cells.estimate(row.estimate().as_ref()).set("n", row.n());
        if self.comparison.is_some() {
            cells.set("p_value", row.p_value());
        }
        cells.note(row.note());
    }

    /// The report of `rows`, under a title and the design. Rows that lack one of `variables` are
    /// counted as dropped.
    pub fn report(&self, title: &str, rows: Rows, variables: &[String]) -> Result<Report> {
        let mut report = Report::on(self.frame.data(), rows.finish(Some(&self.keys))?);
        self.describe(title, &mut report);
        report.summarise("dropped", self.dropped(variables)?);
        report.note_adjustments("a few units' sway; --r-compatible gives R's");
        Ok(report)
    }

    /// Gives a report its title, and the design in its heading and summary.
    pub fn describe(&self, title: &str, report: &mut Report) {
        report.heading.push(title.to_owned());
        report.heading.extend(self.spec.describe(&self.design));
        let design = &self.design;
        let psus = (!self.spec.clusters.is_empty()).then(|| design.psus());
        let facts = json!({
            "rows": design.rows(), "strata": design.strata(), "psus": psus, "replicates": design.replicates(),
        });
        report.summary.insert("design".to_owned(), facts);
        if let Some(seed) = self.seed {
            report.summarise("seed", seed);
        }
    }

    fn dropped(&self, variables: &[String]) -> Result<usize> {
        let Some(lacking) = self.frame.incomplete(variables)? else { return Ok(0) };
        Ok(lacking.set_indices().filter(|&row| self.is_in_scope(row)).count())
    }

    /// Whether a row passes the filter, and lies in one of the compared groups if there are any.
    pub fn is_in_scope(&self, row: usize) -> bool {
        let is_compared = |c: &Comparison| c.sides.contains(&(c.groups.codes()[row] as usize));
        self.frame.selected().is_none_or(|selected| selected[row])
            && self.comparison.as_ref().is_none_or(is_compared)
    }
}

/// The note that a report needs if some of its rows had to leave replicates out.
pub(crate) fn skipped_note(all: &[Estimates]) -> Option<String> {
    let rows = all.iter().flat_map(Estimates::rows);
    let affected =
        rows.filter(|row| row.skipped_replicates() > 0 && row.std_error().is_some()).count();
    (affected > 0).then(|| {
        format!(
            "some replicates have no estimate for {affected} of the rows; they are left out of the variance \
             and counted in `skipped_replicates`"
        )
    })
}

impl Comparison {
    fn new(between: &Between, frame: &Frame, by: &[String]) -> Result<Self> {
        let (factor, sides) = between.find(frame, by)?;
        let names = factor.level_names();
        let sign = if between.contrast == Contrast::Ratio { '/' } else { '-' };
        let name = format!("{} {sign} {}", names[sides[0]], names[sides[1]]);
        Ok(Self { groups: factor.groups().clone(), sides, contrast: between.contrast, name })
    }
}
