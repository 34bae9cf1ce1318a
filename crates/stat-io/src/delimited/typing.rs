//! Deciding the type of a column from its distinct cells.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Int64Array};

use stat_types::Progress;

use super::index::{self, Marked};
use super::marks::{Evidence, Marks};
use super::{Delimited, spelling};
use crate::column::number_array;
use crate::dictionary::{Dictionary, into_bytes, recode};
use crate::error::{Error, Result, Shown};
use crate::options::Decimal;
use crate::pipeline::GO_ON;
use crate::table::Table;
use crate::text::guard::truth;
use crate::text::number::{self, Number};
use crate::text::{Format, Located, stray_row};

impl Delimited {
    /// `raw` holds the cells as they stand in the file.
    pub(super) fn decide_type(
        &self,
        column: usize,
        mut codes: Vec<i32>,
        raw: Dictionary,
        progress: &Progress,
    ) -> Result<ArrayRef> {
        let missing = &self.scanner.format.missing;
        let is_stated = self.headings[column].stored_as.is_some();
        let mut is_text = is_stated;
        let (mut texts, clean) = raw.rewrite(|code, cell| {
            let cell = self.scanner.text.decoder.decode(cell, || self.first_place(&codes, code))?;
            let (text, marked) = match cell {
                Cow::Borrowed(cell) => index::unescape(cell),
                Cow::Owned(cell) => {
                    let (text, marked) = index::unescape(&cell);
                    (text.into_owned().into(), marked)
                }
            };
            let keeps_na = is_stated
                || marked == Marked::Guarded
                || marked == Marked::Quoted && !self.quotes_missing;
            let is_kept = !missing.is_cell(text.as_bytes())
                || keeps_na && text == "NA" && !missing.is_added(b"NA");
            is_text |= is_kept && marked == Marked::Guarded;
            Ok(is_kept.then(|| into_bytes(text)))
        })?;
        recode(&mut codes, &clean);
        if is_text {
            return texts.into_array(codes, self.file());
        }

        let evidence = Evidence::of(texts.texts(), missing);
        if evidence.is_numbers() || texts.texts().all(|cell| cell == b"NA" || truth(cell).is_some())
        {
            // A quoted `NA` is a code only among text.
            texts = rewritten(texts, &mut codes, |cell| (cell != b"NA").then(|| cell.into()))?;
        }
        if evidence.is_numbers() {
            let mark = self.decide_mark(column, &codes, &texts, evidence, progress)?;
            return self.numbers_or_spellings(column, codes, texts, mark);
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
            let mark = self.decide_mark(column, &codes, &texts, evidence, progress)?;
            texts = rewritten(texts, &mut codes, |cell| Some(as_programs_read(cell, mark)))?;
        }
        texts.into_array(codes, self.file())
    }

    /// The numbers that `texts` spell, or these themselves where numbers would not tell them apart.
    fn numbers_or_spellings(
        &self,
        column: usize,
        mut codes: Vec<i32>,
        texts: Dictionary,
        mark: Decimal,
    ) -> Result<ArrayRef> {
        let mut numbers: Vec<_> =
            texts.texts().filter_map(|cell| number::parse(cell, mark)).collect();
        let may_be_codes = self.scanner.format.columns[column].shapes.is_some();
        let twins = may_be_codes.then(|| spelling::twins(texts.texts(), &numbers, mark)).flatten();
        if let Some(twins) = twins {
            let [one, other] = twins.map(String::from_utf8_lossy);
            let name = Shown(&self.headings[column].name);
            let note = format!("{name} has both `{one}` and `{other}`, which stay apart as groups");
            let _ = self.column_notes[column].set(note);
        } else if !spelling::are_codes(texts.texts())
            && spelling::keep_digits(texts.texts(), &mut numbers, mark)
        {
            return Ok(numbers_by_code(&codes, &numbers));
        }
        let spelt = rewritten(texts, &mut codes, |cell| {
            number::parse(cell, mark).filter(|number| !number.value().is_nan())?;
            Some(as_programs_read(cell, mark))
        })?;
        spelt.into_array(codes, self.file())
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
        progress: &Progress,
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
        self.mark_elsewhere(written, progress)?.ok_or_else(|| {
            let (place, column, value) = locate(code, cell);
            Error::AmbiguousNumber { place, column, value }
        })
    }

    /// How the other columns say to read a doubtful cell: in their first rows, or else in any.
    fn mark_elsewhere(&self, written: Decimal, progress: &Progress) -> Result<Option<Decimal>> {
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
        let _ = self.scanner.pass(progress, of_block, |block| {
            columns.iter_mut().zip(block).for_each(|(all, more)| *all = all.and(more));
            GO_ON
        })?;
        Ok(Marks::of_file(&columns, format.dialect.separator).when_written(written))
    }
}

/// A number that programs read already keeps its spelling, such as the sign of `+5511999`.
fn as_programs_read(cell: &[u8], mark: Decimal) -> Cow<'_, [u8]> {
    let is_bare = mark == Decimal::Point && number::parse_bare(cell).is_some();
    if is_bare { cell.into() } else { number::respell(cell, mark).into() }
}

fn rewritten(
    texts: Dictionary,
    codes: &mut [i32],
    change: impl Fn(&[u8]) -> Option<Cow<[u8]>>,
) -> Result<Dictionary> {
    let (texts, new_codes) = texts.rewrite(|_, cell| Ok(change(cell)))?;
    recode(codes, &new_codes);
    Ok(texts)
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
