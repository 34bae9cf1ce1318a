//! Rows of totals, which would count everything twice.

use std::convert::Infallible;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use stat_types::Progress;

use super::{Delimited, index};
use crate::error::{Error, Result, Shown};
use crate::options::Decimal;
use crate::pipeline::GO_ON;
use crate::table::Table;
use crate::text::number::{self, Number};
use crate::text::{Format, Located};

const PLAIN_LABELS: [&str; 6] = ["total", "totals", "totais", "subtotal", "grand total", "totale"];
/// These name ordinary cases too, or rows that stand beside a total and are no part of it.
const OTHER_LABELS: [&str; 8] =
    ["sum", "soma", "all", "brasil", "brazil", "mean", "average", "média"];

/// The cell of a row that calls it a total.
pub(super) fn label<'a>(mut cells: impl Iterator<Item = &'a [u8]>) -> Option<&'a [u8]> {
    cells.find(|cell| {
        is_plain(cell) || OTHER_LABELS.iter().any(|own| cell.eq_ignore_ascii_case(own.as_bytes()))
    })
}

fn is_plain(cell: &[u8]) -> bool {
    PLAIN_LABELS.iter().any(|own| {
        cell.split_at_checked(own.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(own.as_bytes()) && matches!(rest, [] | [b' ' | b':', ..])
        })
    })
}

/// Small numbers often add up by chance, so a row without a label is no total of fewer.
const FEWEST_TERMS: usize = 8;

/// Without a label, only rounding may part a total from the sum.
fn is_about(value: f64, sum: f64) -> bool {
    (sum - value).abs() < 1e-5 * value.abs()
}

/// Whether a column's last number is the sum of the others, and larger than each.
pub(super) fn ends_in_sum(column: &dyn Array) -> bool {
    fn of(mut values: impl DoubleEndedIterator<Item = Option<f64>>) -> Option<bool> {
        let last = values.next_back()??;
        let add = |(sum, terms), value: f64| {
            (value.abs() < last.abs()).then_some((sum + value, terms + usize::from(value != 0.0)))
        };
        let (sum, terms) = values.flatten().try_fold((0.0, 0), add)?;
        Some(terms >= FEWEST_TERMS / 2 && is_about(last, sum))
    }
    let found = match column.as_primitive_opt::<Int64Type>() {
        Some(wholes) => of(wholes.iter().map(|whole| Some(whole? as f64))),
        None => column.as_primitive_opt::<Float64Type>().and_then(|floats| of(floats.iter())),
    };
    found == Some(true)
}

/// A row that may be a total.
#[derive(Clone)]
struct Suspect {
    offset: u64,
    label: Vec<u8>,
    has_blank: bool,
    values: Vec<f64>,
}

/// What some rows add up to in each column of numbers.
#[derive(Default)]
struct Sums {
    /// Of the rows without a label: the sum, and how many values are not zero.
    cases: Vec<(f64, usize)>,
    /// The first and the last row that has one.
    ends: Vec<Suspect>,
    /// The last row, with a label or without.
    last: Option<Suspect>,
}

impl Delimited {
    /// The columns that have numbers, and what the whole file adds up to in them.
    fn all_sums(&self, progress: &Progress) -> Result<(Vec<usize>, Sums)> {
        let format = &self.scanner.format;
        let columns = (0..format.columns.len()).filter(|&at| format.columns[at].has_numbers);
        let columns: Vec<usize> = columns.collect();
        let mut all = Sums { cases: vec![(0.0, 0); columns.len()], ..Sums::default() };
        let of_block = |at: Located| Ok(self.sums(at, &columns));
        let _ = self.scanner.pass(progress, of_block, |block| {
            for (all, more) in all.cases.iter_mut().zip(block.cases) {
                *all = (all.0 + more.0, all.1 + more.1);
            }
            for row in block.ends {
                all.ends.truncate(1);
                all.ends.push(row);
            }
            all.last = block.last.or(all.last.take());
            GO_ON
        })?;
        Ok((columns, all))
    }

    /// Refuses a last row that sums most of its numbers' columns, as a spreadsheet's button makes
    /// it. One that has no blank cell must sum two, since a single sum may be chance.
    pub(super) fn check_unlabelled_total(&self, column: usize, progress: &Progress) -> Result<()> {
        let (_, Sums { cases, last: Some(row), .. }) = self.all_sums(progress)? else {
            return Ok(());
        };
        let numbers = row.values.iter().zip(&cases).filter(|(value, _)| !value.is_nan());
        let sums = numbers.clone().filter(|(value, (sum, _))| is_about(**value, sum - *value));
        let terms: usize = sums.clone().map(|(_, (_, terms))| terms.saturating_sub(1)).sum();
        let sums = sums.count();
        let (place, column) = (self.scanner.text.place(row.offset), &self.headings()[column].name);
        if terms >= FEWEST_TERMS
            && 2 * sums >= numbers.count()
            && sums + usize::from(row.has_blank) >= 2
        {
            return Err(Error::TotalRow { place, column: column.clone() });
        }
        let note = format!(
            "{place} counts as a case, though it is the sum of the rest in {}",
            Shown(column)
        );
        let _ = self.sum_note.set(note);
        Ok(())
    }

    /// Refuses a total at the top or the bottom. For a row that is only called one, gives a note.
    pub(super) fn check_totals(&self, progress: &Progress) -> Result<Option<String>> {
        let (columns, all) = self.all_sums(progress)?;
        let place = |row: &Suspect| self.scanner.text.place(row.offset);
        for row in &all.ends {
            let fewest = if is_plain(&row.label) { 1 } else { 2 };
            // The total may have been saved with fewer digits.
            let is_sum = |(&value, &(sum, terms)): (&f64, &(f64, usize))| {
                terms >= fewest && (sum - value).abs() < 1e-3 * value.abs()
            };
            if let Some(position) = row.values.iter().zip(&all.cases).position(is_sum) {
                let column = self.headings()[columns[position]].name.clone();
                return Err(Error::TotalRow { place: place(row), column });
            }
        }
        Ok(all.ends.iter().find(|row| is_plain(&row.label)).map(|row| {
            let label = self.scanner.text.decoder.show(&row.label);
            format!(
                "{} says {}, but is not the sum of the other rows; it counts as a case",
                place(row),
                Shown(&label)
            )
        }))
    }

    fn sums(&self, mut at: Located, columns: &[usize]) -> Sums {
        let format = &self.scanner.format;
        let (block, records) = (at.block, at.records);
        let label_of = |row| label(index::cells(block.text, &records.bounds, row));
        let labels: Vec<_> = records.rows.iter().map(label_of).collect();
        let labelled = labels.iter().enumerate().filter_map(|(row, label)| Some((row, (*label)?)));
        let last = labels.len().checked_sub(1).map(|row| (row, &[][..]));
        let ends = labelled.clone().next().into_iter().chain(labelled.clone().next_back());
        let ends: Vec<_> = ends.chain(last).collect();
        let start = |&(row, label): &(usize, &[u8])| Suspect {
            offset: block.offset + format.row_start(records, row) as u64,
            label: label.into(),
            has_blank: {
                let cells: Vec<_> =
                    index::cells(block.text, &records.bounds, &records.rows[row]).collect();
                format.columns.iter().any(|column| cells[column.cell].is_empty())
            },
            values: Vec::new(),
        };
        let mut sums = Sums { ends: ends.iter().map(start).collect(), ..Sums::default() };
        let mut values = vec![0.0; labels.len()];
        for &column in columns {
            let mark = format.columns[column].marks.likely().unwrap_or(Decimal::Point);
            let Ok(_) = format.parse(&mut at, column, &mut values, |cell, _| {
                let number =
                    number::parse(cell, mark).or_else(|| number::parse(cell, mark.other()));
                Ok::<_, Infallible>(number.map_or(f64::NAN, Number::value))
            });
            let cases = values
                .iter()
                .zip(&labels)
                .filter(|(value, label)| label.is_none() && value.abs() > 0.0);
            sums.cases
                .push(cases.fold((0.0, 0), |(sum, terms), (value, _)| (sum + value, terms + 1)));
            for (end, &(row, _)) in sums.ends.iter_mut().zip(&ends) {
                end.values.push(values[row]);
            }
        }
        sums.last = sums.ends.pop();
        sums
    }
}
