use survey_core::Estimates;

use super::variables::Category;
use super::{Estimand, Estimated, Term};
use crate::report::{Cell, key_name};
use crate::settings::Settings;
use crate::survey::Sample;
use crate::{Error, Report, Result};

/// A table's column of one of these names gets a prefix, as a key does.
const RESULT_FIELDS: &str = "term contrast estimate std_error conf_low conf_high df n cases p_value cv deff \
                             skipped_replicates adjusted_se adjusted_df skewness note";

/// Shares of a two-way table, with the Rao-Scott test of independence.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Table {
    /// Column that gives the table's rows.
    #[setting(required, kind = Column)]
    pub rows: String,
    /// Column that gives its columns.
    #[setting(required, name = "cols", kind = Column)]
    pub columns: String,
}

impl Estimand for Table {
    const COMMAND: &'static str = "survey table";
    const HAS_DEFF: bool = true;

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        let rows = Category::read(&sample.frame, &self.rows)?;
        let columns = Category::read(&sample.frame, &self.columns)?;
        if rows.levels.name() == columns.levels.name() {
            return Err(Error::usage("a table needs two different columns"));
        }
        let known: Vec<bool> = rows.known.iter().zip(&columns.known).map(|(a, b)| a & b).collect();
        let query = sample.design().table(&rows.groups, &columns.groups).known(&known);
        let estimates = sample.estimate([query])?;

        let width = columns.groups.count() as u32;
        let cells = 0..width * rows.groups.count() as u32;
        let label = |category: &Category, levels: Vec<u32>| {
            let name = key_name(&category.levels, |name| {
                RESULT_FIELDS.split_whitespace().any(|field| field == name)
            });
            category.levels.take(&levels).renamed(&name)
        };
        let mut labels = vec![
            label(&rows, cells.clone().map(|cell| cell / width).collect()),
            label(&columns, cells.map(|cell| cell % width).collect()),
        ];
        labels.extend(Term::named("share").labels);
        let title = format!("Shares of {} by {}", self.rows, self.columns);
        Ok(Estimated::new(title, vec![Term { labels }], estimates))
    }

    /// Puts the test in the summary, or that of each domain under `groups`.
    fn conclude(&self, report: &mut Report, sample: &Sample, all: &[Estimates]) {
        if sample.inference.between.is_some() {
            return;
        }
        for rows in all[0].rows().chunk_by(|a, b| a.domain() == b.domain()) {
            let domain = rows[0].domain();
            let test = all[0].independence(domain);
            let figures =
                test.as_ref().map_or([f64::NAN; 4], |t| [t.statistic, t.ndf, t.ddf, t.p_value]);
            let figures =
                ["statistic", "ndf", "ddf", "p_value"].into_iter().zip(figures.map(Cell::from));
            let note = test.err().map(|reason| ("note", format!("no test: {reason}").into()));
            report.summarise_group(&sample.keys, domain, figures.chain(note));
        }
        report.footer.push("Test of independence (Rao–Scott F)".to_owned());
    }
}
