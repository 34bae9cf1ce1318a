//! Deciding the type of a column from its distinct cells.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Int64Array};

use super::marks::{Evidence, Marks};
use super::{Delimited, index};
use crate::column::number_array;
use crate::dictionary::{Dictionary, into_bytes, recode};
use crate::error::{Error, Result};
use crate::options::Decimal;
use crate::pipeline::GO_ON;
use crate::table::Table;
use crate::text::number::{self, Number};
use crate::text::{Format, Located, stray_row};

impl Delimited {
    /// `raw` holds the cells as they stand in the file.
    pub(super) fn decide_type(
        &self,
        column: usize,
        mut codes: Vec<i32>,
        raw: Dictionary,
    ) -> Result<ArrayRef> {
        let missing = &self.scanner.format.missing;
        let (mut texts, clean) = raw.rewrite(|code, cell| {
            let text =
                match self.scanner.text.decoder.decode(cell, || self.first_place(&codes, code))? {
                    Cow::Borrowed(cell) => index::unescape(cell),
                    Cow::Owned(cell) => index::unescape(&cell).into_owned().into(),
                };
            Ok(Some(into_bytes(with_plain_spaces(text))).filter(|text| !missing.is_cell(text)))
        })?;
        recode(&mut codes, &clean);

        let evidence = Evidence::of(texts.texts(), missing);
        if evidence.is_numbers() {
            let mark = self.decide_mark(column, &codes, &texts, evidence)?;
            let numbers = texts.texts().filter_map(|cell| number::parse(cell, mark));
            return Ok(numbers_by_code(&codes, &numbers.collect::<Vec<_>>()));
        }
        if let Some(truths) = texts.texts().map(truth).collect::<Option<Vec<bool>>>() {
            let rows = codes.iter().map(|&code| truths.get(code as usize).copied());
            return Ok(Arc::new(rows.collect::<BooleanArray>()));
        }
        // Numbers among stray words are spelt as programs read them, for whoever drops the words.
        let needs_respelling = |cell: &[u8]| {
            number::is_number(cell)
                && (number::parse_bare(cell).is_none() || number::doubtful_mark(cell).is_some())
        };
        if texts.texts().any(needs_respelling)
            && let evidence = Evidence::of(texts.texts().filter(|c| number::is_number(c)), missing)
            && evidence.is_numbers()
            && stray_row(&texts.clone().into_array(codes.clone(), self.file())?).is_some()
        {
            let mark = self.decide_mark(column, &codes, &texts, evidence)?;
            let (respelt, new_codes) =
                texts.rewrite(|_, cell| Ok(Some(number::respell(cell, mark).into())))?;
            recode(&mut codes, &new_codes);
            texts = respelt;
        }
        texts.into_array(codes, self.file())
    }

    fn first_place(&self, codes: &[i32], code: usize) -> String {
        self.place(codes.iter().position(|&other| other as usize == code).unwrap_or(0))
    }

    /// The decimal mark of the numbers among `texts`, of which `evidence` was taken.
    fn decide_mark(
        &self,
        column: usize,
        codes: &[i32],
        texts: &Dictionary,
        evidence: Evidence,
    ) -> Result<Decimal> {
        let mut cells = texts.texts().enumerate();
        let locate = |code, cell| {
            let value = String::from_utf8_lossy(cell).into();
            (self.first_place(codes, code), self.headings[column].name.clone(), value)
        };
        if let Some(mark) = self.stated_mark {
            let misfits = |cell| number::is_number(cell) && number::parse(cell, mark).is_none();
            return match (!evidence.fits(mark)).then(|| cells.find(|c| misfits(c.1))).flatten() {
                Some((code, cell)) => {
                    let (place, column, value) = locate(code, cell);
                    Err(Error::WrongDecimal { place, column, value })
                }
                None => Ok(mark),
            };
        }
        if let Some(mark) = evidence.mark() {
            return Ok(mark);
        }
        let doubtful =
            cells.find_map(|(code, cell)| Some((code, cell, number::doubtful_mark(cell)?)));
        let Some((code, cell, written)) = doubtful else { return Ok(Decimal::Point) };
        self.mark_elsewhere(written)?.ok_or_else(|| {
            let (place, column, value) = locate(code, cell);
            Error::AmbiguousNumber { place, column, value }
        })
    }

    /// How the other columns say to read a doubtful cell: in their first rows, or else in any.
    fn mark_elsewhere(&self, written: Decimal) -> Result<Option<Decimal>> {
        if let Some(mark) = self.file_marks.when_written(written) {
            return Ok(Some(mark));
        }
        let format = &self.scanner.format;
        let of_block = |at: Located| {
            let of_column = |column| {
                let spans = format.spans(at.block, at.records, column);
                Evidence::of(spans.map(|span| index::bare(&at.block.text[span])), &format.missing)
            };
            Ok((0..format.columns.len()).map(of_column).collect::<Vec<_>>())
        };
        let mut columns = vec![Evidence::NONE; format.columns.len()];
        let _ = self.scanner.pass(stat_types::Progress::NONE, of_block, |block| {
            columns.iter_mut().zip(block).for_each(|(all, more)| *all = all.and(more));
            GO_ON
        })?;
        Ok(Marks::of_file(&columns, format.dialect.separator).when_written(written))
    }
}

/// Text pasted from a web page has no-break spaces, which would make look-alike groups.
fn with_plain_spaces(text: Cow<'_, str>) -> Cow<'_, str> {
    const NO_BREAK: [char; 2] = ['\u{a0}', '\u{202f}'];
    if text.is_ascii() || !text.contains(NO_BREAK) {
        text
    } else {
        text.replace(NO_BREAK, " ").trim().to_owned().into()
    }
}

fn truth(cell: &[u8]) -> Option<bool> {
    let is = |words: [&str; 2]| words.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()));
    if is(["true", "verdadeiro"]) { Some(true) } else { is(["false", "falso"]).then_some(false) }
}

fn numbers_by_code(codes: &[i32], numbers: &[Number]) -> ArrayRef {
    let rows = codes.iter().map(|&code| numbers.get(code as usize));
    if numbers.iter().any(|number| matches!(number, Number::Real(real) if !real.is_nan())) {
        let values = rows.map(|number| number.map_or(f64::NAN, |number| number.value()));
        return number_array(values.collect(), false, true);
    }
    let whole = |number: Option<&Number>| match number? {
        Number::Whole(whole) => Some(*whole),
        Number::Real(_) => None,
    };
    Arc::new(rows.map(whole).collect::<Int64Array>())
}
