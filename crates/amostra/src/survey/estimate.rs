//! Runs a statistic under a design, and lays out its rows.

use survey_core::{Estimates, Intervals};

use super::figure::figure;
use super::sample::skipped_note;
use super::statistic::{Input, Term};
use super::{Between, DesignSpec, Sample, Statistic};
use crate::report::{Cell, Row, Rows, key_name};
use crate::{Data, Error, Options, Report, Result};

/// A design-based estimate, in each domain of [`Options::by`].
#[derive(Debug, Clone, PartialEq)]
pub struct Survey {
    /// The design.
    pub design: DesignSpec,
    /// What to estimate.
    pub statistic: Statistic,
    /// Two groups to compare.
    pub between: Option<Between>,
    /// Whether rows have `deff`, the design effect.
    pub deff: bool,
    /// Whether intervals are widened where the plain ones would fall short.
    pub intervals: Intervals,
}

impl Survey {
    /// An estimate without a comparison or design effects.
    pub fn new(design: DesignSpec, statistic: Statistic) -> Self {
        Self { design, statistic, between: None, deff: false, intervals: Intervals::default() }
    }

    /// Gives estimate rows with `cv`, or with `contrast` and `p_value` under a comparison.
    /// A category adds `level`, and a quantile `prob`.
    ///
    /// # Errors
    /// A fault in the data or the design, or settings that contradict each other.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        let variables = self.statistic.variables();
        if variables.is_empty() && !matches!(self.statistic, Statistic::Total { .. }) {
            return Err(Error::Usage("name a variable to estimate".to_owned()));
        }
        let totals = matches!(self.statistic, Statistic::Total { .. });
        let between = self.between.as_ref();
        let mut sample =
            Sample::load_for(totals, data, &self.design, between, &variables, options)?;
        sample.intervals = self.intervals;
        let terms = self.statistic.terms(&sample.frame)?;
        let all = sample
            .estimate(terms.iter().map(|term| self.statistic.query(&sample.design, &term.input)))?;
        let skipped = skipped_note(&all);

        let mut ordered: Vec<(&Term, &survey_core::Row)> = (terms.iter().zip(&all))
            .flat_map(|(term, estimates)| estimates.rows().iter().map(move |row| (term, row)))
            .collect();
        ordered.sort_by_key(|(_, row)| row.domain());
        if ordered.is_empty() {
            return Err(Error::Data(
                "no selected row lies in either of the compared groups".to_owned(),
            ));
        }
        let mut rows = Rows::default();
        for (term, row) in ordered {
            let mut cells = rows.push(row.domain());
            self.name_row(&mut cells, term, row.term());
            sample.fill(&mut cells, row);
            if self.between.is_none() {
                cells.set("cv", row.cv());
            }
            if self.deff {
                cells.set("deff", row.deff());
            }
            if skipped.is_some() {
                cells.set("skipped_replicates", row.skipped_replicates());
            }
        }

        let mut report = sample.report(&self.statistic.title(&terms), rows, &variables)?;
        report.notes.extend(skipped);
        if matches!(self.statistic, Statistic::Gini { .. }) {
            report.notes.extend(terms.iter().filter_map(|term| negatives_note(term, &sample)));
        }
        if matches!(self.statistic, Statistic::Table { .. }) && self.between.is_none() {
            add_tests(&mut report, &sample, &all[0]);
        }
        if options.figure {
            report.figure = Some(figure(&report, sample.null_value(), options.level)?);
        }
        Ok(report)
    }

    fn name_row(&self, cells: &mut Row, term: &Term, index: usize) {
        match (&term.input, &self.statistic) {
            (Input::Table(rows, columns), _) => {
                let width = columns.groups.count();
                for (levels, level) in
                    [(&rows.levels, index / width), (&columns.levels, index % width)]
                {
                    cells.set(
                        &key_name(levels, |name| RESULT_FIELDS.contains(&name)),
                        Cell::of(levels, level),
                    );
                }
                cells.set("term", &term.name)
            }
            (Input::Category(category), _) => {
                cells.set("term", &term.name).set("level", Cell::of(&category.levels, index))
            }
            (_, Statistic::Quantile { probs, .. }) => {
                cells.set("term", &term.name).set("prob", probs[index])
            }
            _ if term.beside_category => cells.set("term", &term.name).set("level", None::<bool>),
            _ => cells.set("term", &term.name),
        };
    }
}

/// Negative incomes are more often codes for no answer than losses.
fn negatives_note(term: &Term, sample: &Sample) -> Option<String> {
    let Input::Numbers(y) = &term.input else { return None };
    let count = (0..y.len()).filter(|&row| y[row] < 0.0 && sample.is_in_scope(row)).count();
    (count > 0).then(|| {
        format!(
            "`{}` is negative in {count} of the rows, which raises the index and can take it past 1",
            term.name
        )
    })
}

/// A table's column of one of these names gets a prefix, as a key does.
const RESULT_FIELDS: [&str; 15] = [
    "term",
    "contrast",
    "estimate",
    "std_error",
    "conf_low",
    "conf_high",
    "df",
    "n",
    "p_value",
    "cv",
    "deff",
    "adjusted_se",
    "adjusted_df",
    "skewness",
    "note",
];

/// Puts the test of a table in the summary, or that of each domain under `groups`.
fn add_tests(report: &mut Report, sample: &Sample, estimates: &Estimates) {
    for rows in estimates.rows().chunk_by(|a, b| a.domain() == b.domain()) {
        let domain = rows[0].domain();
        let test = estimates.independence(domain);
        let figures =
            test.as_ref().map_or([f64::NAN; 4], |t| [t.statistic, t.ndf, t.ddf, t.p_value]);
        let figures =
            ["statistic", "ndf", "ddf", "p_value"].into_iter().zip(figures.map(Cell::from));
        let note = test.err().map(|reason| ("note", format!("no test: {reason}").into()));
        report.summarise_group(&sample.keys, domain, figures.chain(note));
    }
    report.footer.push("Test of independence (Rao–Scott F)".to_owned());
}
