//! From a table's columns to the records that linking compares.

use pnadc::Record;
use stat_formula::Numbers;
use stat_math::parallel::Job;

use super::columns::present;
use super::design::columns_of_every_file;
use crate::message::setting;
use crate::{Column, Data, Error, Progress, Result};

/// So many rows are turned into numbers at a time, however large a piece is.
const ROWS_AT_ONCE: usize = 1 << 13;

/// The keys of a table's rows, gathered a piece at a time.
pub(super) struct Roster {
    data: Data,
    /// Which of [`Record::COLUMNS`] the table has.
    places: Vec<usize>,
    pub records: Vec<Record>,
}

/// A cell that is no key. Only the first is traced to its line, which may take a pass over a file.
struct Fault {
    column: usize,
    row: usize,
    wanted: String,
}

impl Roster {
    pub fn new(data: &Data) -> Result<Self> {
        let columns = columns_of_every_file(data);
        let (places, absent): (Vec<usize>, Vec<usize>) = (0..Record::COLUMNS.len())
            .partition(|&at| !present(&columns, &[Record::COLUMNS[at]]).is_empty());
        let absent = absent.into_iter().filter(|&at| at < Record::NEEDED);
        let absent: Vec<&str> = absent.map(|at| Record::COLUMNS[at]).collect();
        if !absent.is_empty() {
            return Err(Error::data(format!(
                "linking PNAD Contínua needs {} in every file; IBGE's own files are read with {}",
                absent.join(", "),
                setting("docs")
            )));
        }
        Ok(Self { data: data.clone(), places, records: Vec::new() })
    }

    /// The columns that [`add`](Self::add) takes, in order.
    pub fn names(&self) -> Vec<&'static str> {
        self.places.iter().map(|&at| Record::COLUMNS[at]).collect()
    }

    pub fn add(&mut self, piece: &[Column], progress: &Progress) -> Result<()> {
        let (len, before) = (piece[0].len(), self.records.len());
        let (mut records, mut fault) = (std::mem::take(&mut self.records), None);
        records.reserve(len);
        let parse = |(): &mut (), part: usize| {
            let start = part * ROWS_AT_ONCE;
            let rows: Vec<u32> = (start as u32..len.min(start + ROWS_AT_ONCE) as u32).collect();
            let columns: Vec<Column> = piece.iter().map(|column| column.take(&rows)).collect();
            self.parse(&columns).map_err(|fault| Fault { row: start + fault.row, ..fault })
        };
        let gather = |part: Result<Vec<Record>, Fault>| match part {
            Ok(part) => records.extend(part),
            Err(error) => drop(fault.get_or_insert(error)),
        };
        let job = Job::new(progress, len * piece.len());
        job.stream(len.div_ceil(ROWS_AT_ONCE), || (), parse, gather)?;
        self.records = records;
        let Some(Fault { column, row, wanted }) = fault else { return Ok(()) };
        Err(Error::Value {
            place: self.data.source().locate(before + row),
            column: piece[column].name().to_owned(),
            value: piece[column].text(row).map_or_else(|| "no value".to_owned(), Into::into),
            problem: format!("linking needs {wanted}").into(),
        })
    }

    fn parse(&self, piece: &[Column]) -> Result<Vec<Record>, Fault> {
        let mut numbers: Vec<Numbers> = Vec::new();
        for (column, values) in piece.iter().enumerate() {
            numbers.push(values.unlabelled().numbers().map_err(|error| Fault {
                column,
                row: error.row().unwrap_or_default(),
                wanted: "IBGE's codes there".to_owned(),
            })?);
        }
        let mut values = [f64::NAN; Record::COLUMNS.len()];
        let mut records = Vec::with_capacity(piece[0].len());
        for row in 0..piece[0].len() {
            self.places.iter().zip(&numbers).for_each(|(&at, column)| values[at] = column[row]);
            records.push(Record::new(&values).map_err(|key| Fault {
                column: self.places.partition_point(|&at| at < key.column),
                row,
                wanted: format!("a whole number from {} to {}", key.least, key.most),
            })?);
        }
        Ok(records)
    }

    pub fn link(&self, progress: &Progress) -> Result<Vec<pnadc::Link>> {
        pnadc::link(&self.records, progress).map_err(|error| match error {
            pnadc::Error::ListedTwice { rows, .. } => {
                let [first, second] = rows.map(|row| self.data.source().locate(row));
                Error::data(format!("{error}: {first} and {second}; give each quarter once"))
            }
            other => other.into(),
        })
    }
}
