//! SPSS's `.sav` and `.zsav`, as the developers' guide of GNU PSPP describes them.
//!
//! A record is a row of slots of eight bytes. A number takes one, and a text as many as it needs.

mod bytecode;

use std::io;
use std::sync::Arc;

use encoding_rs::Encoding;
use foldhash::HashMap;

use self::bytecode::Bytecode;
use super::Header;
use super::binary::{Order, Reader, require, unpadded};
use super::cell::Cell;
use super::scan::{Plain, Records};
use super::time::Time;
use super::variable::{Code, Labels, Variable};
use crate::input::Store;

const SLOT: usize = 8;

struct Parser {
    reader: Reader,
    variables: Vec<Variable>,
    slots: usize,
    /// The records of later versions, by their subtype.
    extensions: HashMap<usize, Vec<u8>>,
}

pub(super) fn open(store: &Store) -> io::Result<Header> {
    let mut reader = Reader::new(store, 64, Order::Little);
    if !matches!(reader.size(4)?, 2 | 3) {
        reader.order = Order::Big;
    }
    let order = reader.order;
    reader.skip(4)?;
    let compression = reader.size(4)?;
    reader.skip(4)?;
    let mut rows = usize::try_from(reader.signed(4)?).ok().filter(|&rows| rows > 0);
    let bias = order.double(&reader.take(8)?);
    reader.skip(84)?;

    let mut parser =
        Parser { reader, variables: Vec::new(), slots: 0, extensions: HashMap::default() };
    parser.dictionary()?;
    parser.join_segments()?;
    parser.lengthen_names();
    parser.long_text_codes()?;
    let (start, slots) = (parser.reader.position, parser.slots);
    let fits = |variable: &Variable| variable.offset + variable.len <= slots * SLOT;
    require(parser.variables.iter().all(fits), "a variable lies outside its record")?;
    let records: Box<dyn Records> = match compression {
        0 => {
            let (bytes, width) = ((store.size() - start) as usize, (slots * SLOT).max(1));
            require(rows.is_some() || bytes % width == 0, "it ends within a row")?;
            let rows = *rows.get_or_insert(bytes / width);
            require(bytes / width <= rows, "it has more rows than it states")?;
            Box::new(Plain::new(store, start, width, rows)?)
        }
        1 => Box::new(Bytecode::plain(store, start, order, bias, slots)),
        2 => Box::new(Bytecode::deflated(store, start, order, bias, slots)?),
        _ => return Err(io::Error::other("it states no known compression")),
    };
    Ok(Header { encoding: parser.encoding(), variables: parser.variables, rows, records })
}

impl Parser {
    fn dictionary(&mut self) -> io::Result<()> {
        loop {
            match self.reader.size(4)? {
                2 => self.variable()?,
                3 => self.value_labels()?,
                6 => {
                    let lines = self.reader.size(4)?;
                    self.reader.skip(80 * lines)?;
                }
                7 => {
                    let subtype = self.reader.size(4)?;
                    let len = self.reader.size(4)?.saturating_mul(self.reader.size(4)?);
                    let bytes = self.reader.take(len)?;
                    self.extensions.entry(subtype).or_default().extend(bytes);
                }
                999 => return self.reader.skip(4),
                _ => return Err(io::Error::other("its dictionary has an unknown record")),
            }
        }
    }

    /// The record of one slot.
    fn variable(&mut self) -> io::Result<()> {
        let (reader, offset) = (&mut self.reader, self.slots * SLOT);
        let order = reader.order;
        self.slots += 1;
        let width = reader.signed(4)?;
        let has_description = reader.size(4)? != 0;
        let missing_count = reader.signed(4)?;
        let format = reader.size(4)? >> 16 & 0xff;
        reader.skip(4)?;
        let name = unpadded(&reader.take(8)?).to_vec();
        let description = if has_description { reader.counted(4)? } else { Vec::new() };
        reader.skip(description.len().next_multiple_of(4) - description.len())?;
        require(matches!(missing_count, -3 | -2 | 0..=3), "its missing codes are miscounted")?;
        let missing = reader.take(SLOT * missing_count.unsigned_abs() as usize)?;

        let mut variable = match width {
            // The slot goes on with the text before it.
            -1 => return Ok(()),
            0 => Variable::new(Cell::SpssDouble(order), offset, SLOT),
            1..=255 => Variable::new(Cell::Padded, offset, width as usize),
            _ => return Err(io::Error::other("a variable has no known type")),
        };
        if width == 0 {
            let codes: Vec<f64> = missing.chunks(SLOT).map(|code| order.double(code)).collect();
            let (range, single) = codes.split_at(if missing_count < 0 { 2 } else { 0 });
            variable.missing_numbers.extend(range.chunks(2).map(|ends| ends[0]..=ends[1]));
            variable.missing_numbers.extend(single.iter().map(|&code| code..=code));
            variable.time = time_of(format);
        } else {
            variable.missing_texts.extend(missing.chunks(SLOT).map(|code| unpadded(code).to_vec()));
        }
        self.variables.push(Variable { name, description, ..variable });
        Ok(())
    }

    /// A record of labels, and the one after it, which lists their variables.
    fn value_labels(&mut self) -> io::Result<()> {
        let reader = &mut self.reader;
        let mut raw = Vec::new();
        for _ in 0..reader.size(4)? {
            let (code, label) = (reader.take(SLOT)?, reader.counted(1)?);
            reader.skip(SLOT - 1 - label.len() % SLOT)?;
            raw.push((code, label));
        }
        require(reader.size(4)? == 4, "its labels belong to no variable")?;
        let order = reader.order;
        let labels_by = |code_of: &dyn Fn(&[u8]) -> Code| {
            let entries = raw.iter().map(|(code, label)| (code_of(code), label.clone())).collect();
            Arc::new(Labels { entries, encoding: None })
        };
        let of_numbers = labels_by(&|code| Code::Number(order.double(code)));
        let of_texts = labels_by(&|code| Code::Text(unpadded(code).to_vec()));
        for _ in 0..reader.size(4)? {
            let end = reader.size(4)? * SLOT;
            let found = self.variables.binary_search_by_key(&end, |own| own.offset + SLOT);
            let found = found.map_err(|_| io::Error::other("its labels belong to no variable"))?;
            let variable = &mut self.variables[found];
            let labels = if variable.cell.is_text() { &of_texts } else { &of_numbers };
            if variable.labels.entries.is_empty() {
                variable.labels = labels.clone();
            } else {
                require(variable.labels.entries.len() < 1 << 20, "a variable has endless labels")?;
                Arc::make_mut(&mut variable.labels).entries.extend_from_slice(&labels.entries);
            }
        }
        Ok(())
    }

    /// An extension that gives short names a value each, as in `AGE=age_in_years`.
    fn pairs(&self, subtype: usize) -> HashMap<Vec<u8>, Vec<u8>> {
        let text = self.extensions.get(&subtype).map_or(&[][..], Vec::as_slice);
        let pair = |pair: &[u8]| {
            let equals = memchr::memchr(b'=', pair)?;
            Some((unpadded(&pair[..equals]).to_vec(), unpadded(&pair[equals + 1..]).to_vec()))
        };
        text.split(|&byte| byte == b'\t').filter_map(pair).collect()
    }

    /// A text of more than 255 bytes is stored as one variable for each 252.
    fn join_segments(&mut self) -> io::Result<()> {
        let mut widths = self.pairs(14);
        let faulty = || io::Error::other("a long text lacks its parts");
        let mut parts = std::mem::take(&mut self.variables).into_iter();
        while let Some(mut variable) = parts.next() {
            if let Some(width) = widths.remove(&variable.name) {
                let width: usize = String::from_utf8_lossy(&width).parse().map_err(|_| faulty())?;
                if width > 255 && variable.cell.is_text() {
                    let last = parts.nth(width.div_ceil(252) - 2).ok_or_else(faulty)?;
                    variable.len = last.offset + last.len - variable.offset;
                    variable.cell = Cell::Segments;
                }
            }
            self.variables.push(variable);
        }
        Ok(())
    }

    fn lengthen_names(&mut self) {
        let mut names = self.pairs(13);
        for variable in &mut self.variables {
            if let Some(name) = names.remove(&variable.name) {
                variable.name = name;
            }
        }
    }

    /// The labels and missing codes of texts that are wider than a slot.
    fn long_text_codes(&mut self) -> io::Result<()> {
        let order = self.reader.order;
        let mut extension =
            |subtype| Reader::of_bytes(self.extensions.remove(&subtype).unwrap_or_default(), order);
        let (mut labels, mut missing) = (extension(21), extension(22));
        let texts = self.variables.iter_mut().filter(|variable| variable.cell.is_text());
        let mut by_name: HashMap<Vec<u8>, &mut Variable> =
            texts.map(|variable| (variable.name.to_ascii_lowercase(), variable)).collect();
        while !labels.is_at_end() {
            let name = labels.counted(4)?.to_ascii_lowercase();
            labels.skip(4)?;
            let mut entries = Vec::new();
            for _ in 0..labels.size(4)? {
                let code = Code::Text(unpadded(&labels.counted(4)?).to_vec());
                entries.push((code, labels.counted(4)?));
            }
            if let Some(variable) = by_name.get_mut(&name) {
                variable.labels = Arc::new(Labels { entries, encoding: None });
            }
        }
        while !missing.is_at_end() {
            let name = missing.counted(4)?.to_ascii_lowercase();
            let (count, len) = (missing.size(1)?, missing.size(4)?);
            for _ in 0..count {
                let mut code = missing.take(len)?;
                // Some writers repeat the length before each code.
                if code.len() >= 4 && order.size_at(&code, 0, 4)? == len {
                    code.drain(..4);
                    code.extend(missing.take(4)?);
                }
                if let Some(variable) = by_name.get_mut(&name) {
                    variable.missing_texts.push(unpadded(&code).to_vec());
                }
            }
        }
        Ok(())
    }

    /// The encoding by its name, or else by Windows' number for it.
    fn encoding(&self) -> Option<&'static Encoding> {
        let named = self.extensions.get(&20).and_then(|name| by_label(unpadded(name)));
        named.or_else(|| {
            let label = match self.reader.order.size_at(self.extensions.get(&3)?, 28, 4).ok()? {
                65001 => "utf-8".into(),
                page @ 28591..=28606 => format!("iso-8859-{}", page - 28590),
                932 => "shift_jis".into(),
                936 => "gbk".into(),
                950 => "big5".into(),
                page => format!("windows-{page}"),
            };
            by_label(label.as_bytes())
        })
    }
}

fn by_label(label: &[u8]) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label).filter(|encoding| encoding.is_ascii_compatible())
}

/// By the number of a print format. Those of durations, such as `TIME`, leave plain seconds.
fn time_of(format: usize) -> Option<Time> {
    match format {
        // DATE, ADATE, JDATE, MOYR, QYR, WKYR, EDATE and SDATE
        20 | 23 | 24 | 28..=30 | 38 | 39 => Some(Time::SpssDays),
        // DATETIME and YMDHMS
        22 | 41 => Some(Time::SpssSeconds),
        _ => None,
    }
}
