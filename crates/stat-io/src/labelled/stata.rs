//! Stata's `.dta`, in releases 102 to 121, as its `help dta` describes them.

use std::io;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::Header;
use super::binary::{Order, Reader, part, require, unsupported, until_nul};
use super::cell::{Cell, stata_letter};
use super::scan::{Plain, Records, Scan};
use super::time::Time;
use super::variable::{Code, Labels, Variable};
use crate::input::Store;
use crate::pipeline::Flow;

/// The code that a table of labels has for `.`.
const MISSING_CODE: i64 = 2_147_483_621;

/// The number of a format's release, on which the sizes of its fields depend.
#[derive(Clone, Copy)]
struct Release(u8);

impl Release {
    fn has_tags(self) -> bool {
        self.0 >= 117
    }

    /// Whether it has room for more than 32,767 variables.
    fn is_wide(self) -> bool {
        matches!(self.0, 119 | 121)
    }

    /// The size that holds from the latest of these releases on, or else `oldest`.
    fn size(self, oldest: usize, since: &[(u8, usize)]) -> usize {
        since.iter().rfind(|step| self.0 >= step.0).map_or(oldest, |step| step.1)
    }

    fn name_len(self) -> usize {
        self.size(9, &[(110, 33), (118, 129)])
    }
}

struct Parser {
    reader: Reader,
    release: Release,
}

pub(super) fn open(store: &Store) -> io::Result<Header> {
    let mut parser = Parser { reader: Reader::new(store, 0, Order::Little), release: Release(0) };
    let has_tags = store.bytes(0, 1)?[0] == b'<';
    let (count, rows) = if has_tags { parser.tagged_header()? } else { parser.old_header()? };
    let map = if has_tags { parser.fields("map", 14, 8)? } else { Vec::new() };
    let mut variables = parser.variables(count)?;
    parser.skip_characteristics()?;
    parser.tag("<data>")?;
    let width = variables.iter().map(|variable| variable.len).sum();
    let records = Plain::new(store, parser.reader.position, width, rows)?;

    let (order, release) = (parser.reader.order, parser.release);
    parser.reader = Reader::new(store, records.end(), order);
    parser.tag("</data><strls>")?;
    let long_texts_at = parser.reader.position;
    if has_tags {
        parser.reader = Reader::new(store, order.size_at(&map, 11 * 8, 8)? as u64, order);
    }
    let labels = parser.label_tables()?;
    for variable in variables.iter_mut().filter(|variable| !variable.label_name.is_empty()) {
        variable.labels = labels.get(&variable.label_name).cloned().unwrap_or_default();
    }
    let (store, long_texts) = (store.clone(), OnceLock::new());
    Ok(Header {
        variables,
        rows: Some(rows),
        encoding: (release.0 >= 118).then_some(encoding_rs::UTF_8),
        records: Box::new(Data { records, store, order, release, long_texts_at, long_texts }),
    })
}

impl Parser {
    fn tag(&mut self, tag: &str) -> io::Result<()> {
        if self.release.has_tags() { self.reader.expect(tag) } else { Ok(()) }
    }

    /// A section of `count` fields of one length.
    fn fields(&mut self, section: &str, count: usize, len: usize) -> io::Result<Vec<u8>> {
        self.tag(&format!("<{section}>"))?;
        let bytes = self.reader.take(count * len)?;
        self.tag(&format!("</{section}>"))?;
        Ok(bytes)
    }

    /// Gives the numbers of variables and of rows.
    fn old_header(&mut self) -> io::Result<(usize, usize)> {
        let start = self.reader.take(4)?;
        let release = Release(start[0]);
        self.release = release;
        self.reader.order = if start[1] == 1 { Order::Big } else { Order::Little };
        let count = self.reader.size(2)?;
        let rows = self.reader.size(release.size(2, &[(103, 4)]))?;
        let label_and_time = release.size(32, &[(105, 32 + 18), (108, 81 + 18)]);
        self.reader.skip(label_and_time)?;
        Ok((count, rows))
    }

    fn tagged_header(&mut self) -> io::Result<(usize, usize)> {
        let reader = &mut self.reader;
        reader.expect("<stata_dta><header><release>")?;
        let release = match String::from_utf8_lossy(&reader.take(3)?).parse() {
            Ok(number @ 117..=121) => Release(number),
            Ok(later @ 122..) => return Err(unsupported(format!("is in Stata's format {later}"))),
            _ => return Err(io::Error::other("it states no release")),
        };
        self.release = release;
        reader.expect("</release><byteorder>")?;
        reader.order = if reader.take(3)? == b"MSF" { Order::Big } else { Order::Little };
        reader.expect("</byteorder><K>")?;
        let count = reader.size(if release.is_wide() { 4 } else { 2 })?;
        reader.expect("</K><N>")?;
        let rows = reader.size(release.size(4, &[(118, 8)]))?;
        reader.expect("</N><label>")?;
        reader.counted(release.size(1, &[(118, 2)]))?;
        reader.expect("</label><timestamp>")?;
        reader.counted(1)?;
        reader.expect("</timestamp></header>")?;
        Ok((count, rows))
    }

    fn variables(&mut self, count: usize) -> io::Result<Vec<Variable>> {
        let release = self.release;
        let (type_len, name_len) = (release.size(1, &[(117, 2)]), release.name_len());
        let format_len = release.size(7, &[(105, 12), (114, 49), (118, 57)]);
        let description_len = release.size(32, &[(108, 81), (118, 321)]);
        let types = self.fields("variable_types", count, type_len)?;
        let names = self.fields("varnames", count, name_len)?;
        self.fields("sortlist", count + 1, if release.is_wide() { 4 } else { 2 })?;
        let formats = self.fields("formats", count, format_len)?;
        let label_names = self.fields("value_label_names", count, name_len)?;
        let descriptions = self.fields("variable_labels", count, description_len)?;

        let (mut variables, mut offset) = (Vec::new(), 0);
        for at in 0..count {
            let text = |all: &[u8], len: usize| until_nul(&all[at * len..][..len]).to_vec();
            let code = self.reader.order.size_at(&types, at * type_len, type_len)?;
            let (cell, len) = self.cell(code)?;
            variables.push(Variable {
                name: text(&names, name_len),
                description: text(&descriptions, description_len),
                label_name: text(&label_names, name_len),
                time: time_of(&text(&formats, format_len)).filter(|_| !cell.is_text()),
                ..Variable::new(cell, offset, len)
            });
            offset += len;
        }
        Ok(variables)
    }

    /// The cell of a type's code, and its length.
    fn cell(&self, code: usize) -> io::Result<(Cell, usize)> {
        let (order, release) = (self.reader.order, self.release.0);
        let integer = |len: usize| {
            let greatest = (1 << (8 * len - 1)) - 1;
            let first_missing = if release >= 113 { greatest - 26 } else { greatest };
            (Cell::Integer { order, first_missing }, len)
        };
        let first_missing = 2_f64.powi(if release <= 105 { 333 } else { 1023 });
        // Three generations of codes; the oldest are the letters b, i, l, f and d.
        Ok(match (release, code) {
            (117.., 65530) | (111..117, 251) | (..111, 98) => integer(1),
            (117.., 65529) | (111..117, 252) | (..111, 105) => integer(2),
            (117.., 65528) | (111..117, 253) | (..111, 108) => integer(4),
            (117.., 65527) | (111..117, 254) | (..111, 102) => (Cell::Single(order), 4),
            (117.., 65526) | (111..117, 255) | (..111, 100) => {
                (Cell::Double { order, first_missing }, 8)
            }
            (117.., 32768) => (Cell::Reference, 8),
            (117.., 1..=2045) | (111..117, 1..=244) => (Cell::Terminated, code),
            (..111, 128..) => (Cell::Terminated, code - 127),
            (120.., 65525) => return Err(unsupported("has aliases of another frame's variables")),
            _ => return Err(io::Error::other("a variable has no known type")),
        })
    }

    fn skip_characteristics(&mut self) -> io::Result<()> {
        let reader = &mut self.reader;
        if self.release.has_tags() {
            reader.expect("<characteristics>")?;
            while reader.skip_if("<ch>")? {
                reader.counted(4)?;
                reader.expect("</ch>")?;
            }
            return reader.expect("</characteristics>");
        }
        let mut is_last = self.release.0 < 105;
        while !is_last {
            is_last = reader.size(1)? == 0;
            reader.counted(self.release.size(2, &[(110, 4)]))?;
        }
        Ok(())
    }

    /// The tables of value labels, by their names. They end the file.
    fn label_tables(&mut self) -> io::Result<HashMap<Vec<u8>, Arc<Labels>>> {
        let mut tables = HashMap::default();
        let release = self.release;
        self.tag("<value_labels>")?;
        while if release.has_tags() {
            self.reader.skip_if("<lbl>")?
        } else {
            !self.reader.is_at_end()
        } {
            let size = self.reader.size(release.size(2, &[(108, 4)]))?;
            let name = until_nul(&self.reader.take(release.name_len())?).to_vec();
            self.reader.skip(release.size(1, &[(108, 3)]))?;
            let entries = if release.0 < 108 { self.old_labels(size)? } else { self.labels(size)? };
            self.tag("</lbl>")?;
            tables.insert(name, Arc::new(Labels { entries, encoding: None }));
        }
        self.tag("</value_labels></stata_dta>")?;
        Ok(tables)
    }

    fn old_labels(&mut self, count: usize) -> io::Result<Vec<(Code, Vec<u8>)>> {
        let (codes, labels) = (self.reader.take(2 * count)?, self.reader.take(8 * count)?);
        let codes = codes.chunks(2).map(|code| Code::Number(self.reader.order.signed(code) as f64));
        Ok(codes.zip(labels.chunks(8).map(|label| until_nul(label).to_vec())).collect())
    }

    fn labels(&mut self, len: usize) -> io::Result<Vec<(Code, Vec<u8>)>> {
        let (table, order) = (self.reader.take(len)?, self.reader.order);
        let count = order.size_at(&table, 0, 4)?;
        let texts = part(&table, 8 + 8 * count, order.size_at(&table, 4, 4)?)?;
        let (mut entries, mut bytes) = (Vec::new(), 0);
        for at in 0..count {
            let text = texts.get(order.size_at(&table, 8 + 4 * at, 4)?..).map(until_nul);
            let text = text.ok_or_else(|| io::Error::other("a label lies outside its table"))?;
            bytes += text.len();
            require(bytes <= 64 * table.len(), "its labels overlap")?;
            let code = order.signed(part(&table, 8 + 4 * (count + at), 4)?);
            let letter = stata_letter(code - MISSING_CODE).map(Code::Letter);
            entries.push((letter.unwrap_or(Code::Number(code as f64)), text.to_vec()));
        }
        Ok(entries)
    }
}

/// A year (`%ty`) is its own number, and a business calendar (`%tb`) is not in the file.
fn time_of(format: &[u8]) -> Option<Time> {
    let format = format.strip_prefix(b"%")?;
    Some(match format.strip_prefix(b"-").unwrap_or(format) {
        [b't', b'd', ..] | [b'd', ..] => Time::Days,
        [b't', b'c', ..] => Time::Milliseconds,
        [b't', b'C', ..] => Time::LeapMilliseconds,
        [b't', b'w', ..] => Time::Weeks,
        [b't', b'm', ..] => Time::Months(1),
        [b't', b'q', ..] => Time::Months(3),
        [b't', b'h', ..] => Time::Months(6),
        _ => return None,
    })
}

/// Long texts (`strL`), by the variable and the row that first had each.
type LongTexts = HashMap<(usize, usize), Vec<u8>>;

struct Data {
    records: Plain,
    store: Store,
    order: Order,
    release: Release,
    long_texts_at: u64,
    /// Read when the first is needed.
    long_texts: OnceLock<Result<LongTexts, String>>,
}

impl Data {
    fn read_long_texts(&self) -> io::Result<LongTexts> {
        const BINARY: usize = 129;
        let mut reader = Reader::new(&self.store, self.long_texts_at, self.order);
        let mut texts = LongTexts::default();
        while reader.skip_if("GSO")? {
            let key = (reader.size(4)?, reader.size(self.release.size(4, &[(118, 8)]))?);
            let is_binary = reader.size(1)? == BINARY;
            let bytes = reader.counted(4)?;
            let mut text = Vec::new();
            if is_binary {
                crate::column::spell_bytes(&bytes, &mut text);
            } else {
                text.extend(Cell::Terminated.key(&bytes));
            }
            texts.insert(key, text);
        }
        Ok(texts)
    }
}

impl Records for Data {
    fn scan(&self, scan: Scan) -> Flow {
        self.records.scan(scan)
    }

    fn referred(&self, key: &[u8]) -> io::Result<&[u8]> {
        let variable_len =
            if self.release.is_wide() { 3 } else { self.release.size(4, &[(118, 2)]) };
        let (variable, row) = key.split_at(variable_len);
        let key = (self.order.unsigned(variable) as usize, self.order.unsigned(row) as usize);
        if key == (0, 0) {
            return Ok(&[]);
        }
        let read = || self.read_long_texts().map_err(|cause| cause.to_string());
        let texts = self.long_texts.get_or_init(read).as_ref();
        let text = texts.map_err(|cause| io::Error::other(cause.clone()))?.get(&key);
        text.map(Vec::as_slice).ok_or_else(|| io::Error::other("a long text is lacking"))
    }
}
