use survey_core::Estimates;

use super::variables::Category;
use super::{Estimand, Estimated, Term};
use crate::message::{set_to, setting};
use crate::report::{Cell, key_name};
use crate::settings::{Settings, choices};
use crate::survey::Sample;
use crate::{Column, Error, Report, Result};

/// A table's column of one of these names gets a prefix, as a key does.
const RESULT_FIELDS: &str = "term contrast estimate std_error conf_low conf_high df n cases p_value cv deff \
                             skipped_replicates adjusted_se adjusted_df skewness note";

/// Each row or column whose shares add up to one takes a pass over the sample.
pub(super) const MOST_WHOLES: usize = 200;

/// What the shares of a [`Table`] are shares of.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shares {
    /// The whole table.
    #[default]
    Joint,
    /// Their row.
    Row,
    /// Their column.
    Column,
}

choices!(Shares { "joint" => Joint, "row" | "rows" => Row, "column" | "columns" | "col" | "cols" => Column });

/// Shares of a two-way table, with the Rao-Scott test of independence.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Table {
    /// Column that gives the table's rows.
    #[setting(required, kind = Column)]
    pub rows: String,
    /// Column that gives its columns.
    #[setting(required, name = "cols", kind = Column)]
    pub columns: String,
    /// What adds up to one: the whole table, each row or each column.
    pub shares: Shares,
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
        cells(sample, &rows, &columns, self.shares)
    }

    /// Puts the test in the summary, or that of each domain under `groups`.
    fn conclude(&self, report: &mut Report, sample: &Sample, all: &[Estimates]) {
        let Some(joint) = all.last().filter(|_| sample.inference.between.is_none()) else { return };
        for rows in joint.rows().chunk_by(|a, b| a.domain() == b.domain()) {
            let domain = rows[0].domain();
            let test = joint.independence(domain);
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

/// The shares of the cells of a table. The joint ones are estimated last, whichever are shown.
pub(super) fn cells(
    sample: &Sample,
    rows: &Category,
    columns: &Category,
    shares: Shares,
) -> Result<Estimated> {
    let known: Vec<bool> = rows.known.iter().zip(&columns.known).map(|(a, b)| a & b).collect();
    let design = sample.design();
    let joint = design.table(&rows.groups, &columns.groups).known(&known);
    let (height, width) = (rows.groups.count() as u32, columns.groups.count() as u32);
    let term = |cells: &mut dyn Iterator<Item = (u32, u32)>| {
        let (down, across): (Vec<u32>, Vec<u32>) = cells.unzip();
        let share = Term::named("share").labels;
        Term { labels: [labels(rows, &down), labels(columns, &across), share].concat() }
    };
    let (wholes, parts) = match shares {
        Shares::Row => (rows, columns),
        Shares::Column => (columns, rows),
        Shares::Joint => {
            let title =
                format!("Joint shares of {} and {}", rows.levels.name(), columns.levels.name());
            let term = term(&mut (0..height * width).map(|cell| (cell / width, cell % width)));
            return Ok(Estimated::new(title, vec![term], sample.estimate([joint])?));
        }
    };

    let (whole, part) = (wholes.levels.name(), parts.levels.name());
    if wholes.groups.count() > MOST_WHOLES {
        return Err(Error::usage(format!(
            "`{whole}` has over {MOST_WHOLES} levels; `survey mean` gives these shares, with {} \
                 and {}, in place of {}",
            set_to("y", part),
            set_to("by", whole),
            setting("shares")
        )));
    }
    let levels = 0..wholes.groups.count() as u32;
    let members = |level: u32| -> Vec<bool> {
        let codes = wholes.groups.codes().iter().zip(&known);
        codes.map(|(&code, &known)| known && code == level).collect()
    };
    let members: Vec<Vec<bool>> = levels.clone().map(members).collect();
    let queries = members.iter().map(|rows| design.shares(&parts.groups).known(rows));
    let estimates = sample.estimate(queries.chain([joint]))?;
    let terms = levels.map(|level| match shares {
        Shares::Row => term(&mut (0..width).map(|column| (level, column))),
        _ => term(&mut (0..height).map(|row| (row, level))),
    });
    let title = format!("Shares of {part} within each {whole}");
    Ok(Estimated::new(title, terms.collect(), estimates))
}

/// The cells that name some levels of one side of the table.
fn labels(side: &Category, levels: &[u32]) -> Vec<Column> {
    let is_taken = |name: &str| RESULT_FIELDS.split_whitespace().any(|field| field == name);
    let all = side.labels(&key_name(&side.levels, is_taken));
    all.iter().map(|column| column.take(levels)).collect()
}
