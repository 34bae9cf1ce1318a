use std::collections::BTreeMap;
use std::path::Path;

use crate::{Document, Error, Quarter};

/// The factors that follow prices over time, for usual and for effective earnings: those of a
/// quarterly table, then those of an annual one.
const PRICE_SERIES: [[&str; 2]; 2] = [["Habitual", "Efetivo"], ["CO2", "CO2e"]];

/// IBGE's deflators: by quarter and state, the factors that turn nominal income into real.
///
/// A quarterly table has `Habitual` for usual earnings and `Efetivo` for those of the month before,
/// in the prices of its last quarter. An annual one has `CO1`, `CO1e`, `CO2`, `CO2e` and `CO3`.
#[derive(Debug, Clone, PartialEq)]
pub struct Deflators {
    file: String,
    names: Vec<String>,
    /// Never empty.
    factors: BTreeMap<(Quarter, u8), Vec<f64>>,
}

impl Deflators {
    /// Reads the workbook, `deflator_PNADC_2024_trimestral_040506.xls` or the like.
    ///
    /// # Errors
    /// If the file cannot be read, is not such a table, or has a cell that makes no sense.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&Document::read(path)?)
    }

    /// Reads a workbook that is in memory.
    ///
    /// # Errors
    /// If it is not such a table, or has a cell that makes no sense.
    pub fn parse(document: &Document) -> Result<Self, Error> {
        let file = &document.name;
        for rows in document.sheets()? {
            let header =
                rows.iter().enumerate().find_map(|(row, cells)| Some((row, keys_in(cells)?)));
            if let Some((header, keys)) = header {
                let table = Self::from_rows(file, &rows, header, keys)?;
                if !table.names.is_empty() && !table.factors.is_empty() {
                    return Ok(table);
                }
            }
        }
        Err(Error::NotDeflators { file: file.clone() })
    }

    fn from_rows(
        file: &str,
        rows: &[Vec<String>],
        header: usize,
        keys @ [year, quarter, state]: [usize; 3],
    ) -> Result<Self, Error> {
        let headings = &rows[header];
        // A column of remarks, or of the states' names, is no factor.
        let has_number = |column: usize| {
            let mut cells = rows[header + 1..].iter().filter_map(|cells| cells.get(column));
            cells.any(|cell| number_in(cell).is_some())
        };
        let is_factor = |&column: &usize| {
            !keys.contains(&column)
                && !headings[column].is_empty()
                && (price_series(&headings[column]).is_some() || has_number(column))
        };
        let columns: Vec<usize> = (0..headings.len()).filter(is_factor).collect();
        let mut factors = BTreeMap::new();
        for (row, cells) in rows.iter().enumerate().skip(header + 1) {
            let cell = |column: usize| cells.get(column).map_or("", String::as_str);
            let fault = |column: usize| Error::DeflatorCell {
                file: file.to_owned(),
                row,
                column: headings[column].clone(),
                value: cell(column).to_owned(),
            };
            // Empty rows and footnotes have no factors.
            if columns.iter().all(|&column| cell(column).is_empty()) {
                continue;
            }
            let Some(number) = quarter_number(cell(quarter)).map_err(|()| fault(quarter))? else {
                continue;
            };
            let quarter = cell(year).parse().ok().and_then(|year| Quarter::new(year, number).ok());
            let quarter = quarter.ok_or_else(|| fault(year))?;
            let state = cell(state).parse().map_err(|_| fault(state))?;
            let factor = |&column: &usize| match number_in(cell(column)) {
                Some(factor) if factor > 0.0 && factor.is_finite() => Ok(factor),
                _ => Err(fault(column)),
            };
            let values = columns.iter().map(factor).collect::<Result<Vec<f64>, Error>>()?;
            if factors.insert((quarter, state), values.clone()).is_some_and(|old| old != values) {
                return Err(Error::RepeatedDeflator { file: file.to_owned(), row, quarter, state });
            }
        }
        let name = |heading: &str| price_series(heading).unwrap_or(heading).to_owned();
        let names = columns.iter().map(|&column| name(&headings[column])).collect();
        Ok(Self { file: file.to_owned(), names, factors })
    }

    /// The name of its file.
    pub fn name(&self) -> &str {
        &self.file
    }

    pub(crate) fn has_factors_of(&self, other: &Self) -> bool {
        self.names == other.names && self.factors == other.factors
    }

    /// The prices that a factor gives, such as `2024Q4` or, in an annual table, `2024`. `None` for
    /// `CO1` and `CO1e`, which give those of each record's own year.
    pub fn prices(&self, factor: &str) -> Option<String> {
        let last = self.span()[1];
        match factor {
            _ if PRICE_SERIES[0].contains(&factor) => Some(last.to_string()),
            _ if factor.starts_with("CO1") => None,
            _ => Some(last.year().to_string()),
        }
    }

    /// The names of the factors.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The first and the last quarter in the table.
    pub fn span(&self) -> [Quarter; 2] {
        let ends = [self.factors.first_key_value(), self.factors.last_key_value()];
        ends.map(|end| end.expect("a table without rows is refused").0.0)
    }

    /// The factors of one quarter and state (`UF`), in the order of [`names`](Self::names).
    ///
    /// # Errors
    /// [`Error::NoDeflator`] if the table has none.
    pub fn factors(&self, quarter: Quarter, state: i64) -> Result<&[f64], Error> {
        let found = u8::try_from(state).ok().and_then(|state| self.factors.get(&(quarter, state)));
        found.map(Vec::as_slice).ok_or_else(|| {
            let [first, last] = self.span();
            Error::NoDeflator { file: self.file.clone(), quarter, state, first, last }
        })
    }

    /// The factors that give income in the prices of `base`.
    ///
    /// Both `Habitual` and `Efetivo` are divided by the state's `Habitual` in that quarter, so that
    /// the two stay in the same prices. Of an annual table this keeps `CO2` and `CO2e`, likewise
    /// divided by `CO2`; the others have no common base to change.
    ///
    /// # Errors
    /// If the table lacks that quarter for one of its states, or has none of these factors.
    pub fn in_prices_of(&self, base: Quarter) -> Result<Self, Error> {
        let column = |name: &str| self.names.iter().position(|own| own == name);
        let series = PRICE_SERIES.iter().find(|[usual, _]| column(usual).is_some());
        let series = series.ok_or_else(|| Error::NoPriceIndex { file: self.file.clone() })?;
        let kept: Vec<usize> = series.iter().filter_map(|name| column(name)).collect();
        let mut factors = BTreeMap::new();
        for (&(quarter, state), old) in &self.factors {
            let level = self.factors(base, state.into())?[kept[0]];
            factors
                .insert((quarter, state), kept.iter().map(|&index| old[index] / level).collect());
        }
        let names = kept.iter().map(|&index| self.names[index].clone()).collect();
        Ok(Self { file: self.file.clone(), names, factors })
    }
}

/// IBGE's spelling of a heading, if it names one of the [`PRICE_SERIES`].
fn price_series(heading: &str) -> Option<&'static str> {
    PRICE_SERIES.into_iter().flatten().find(|name| name.eq_ignore_ascii_case(heading))
}

fn number_in(cell: &str) -> Option<f64> {
    cell.replace(',', ".").parse().ok()
}

/// The columns of the year, the quarter and the state, if this row is the header.
fn keys_in(cells: &[String]) -> Option<[usize; 3]> {
    let find = |name: &str| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
    Some([find("ano")?, find("trim").or_else(|| find("trimestre"))?, find("uf")?])
}

/// Reads a quarter's number, or its months as in `10-11-12`. A moving quarter is `None`.
fn quarter_number(text: &str) -> Result<Option<i64>, ()> {
    match text.split('-').map(|part| part.trim().parse()).collect::<Vec<Result<i64, _>>>()[..] {
        [Ok(number @ 1..=4)] => Ok(Some(number)),
        [Ok(1..=12), Ok(1..=12), Ok(last @ 1..=12)] => Ok((last % 3 == 0).then_some(last / 3)),
        _ => Err(()),
    }
}
