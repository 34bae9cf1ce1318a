//! What a header says of one variable.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow_schema::{DataType, Metadata};
use encoding_rs::Encoding;
use stat_types::metadata::{DESCRIPTION, LABELS, SINGLE};

use super::cell::Cell;
use super::coverage::UNSETTLED;
use super::time::Time;
use crate::column::text_type;
use crate::table::Heading;
use crate::text::Decoder;

/// Its texts are in the file's encoding, which may be known only from all of them.
pub(super) struct Variable {
    pub name: Vec<u8>,
    pub description: Vec<u8>,
    /// The name under which its labels are kept.
    pub label_name: Vec<u8>,
    pub labels: Arc<Labels>,
    pub cell: Cell,
    /// Where it lies in a record.
    pub offset: usize,
    pub len: usize,
    pub time: Option<Time>,
    pub missing_numbers: Vec<RangeInclusive<f64>>,
    pub missing_texts: Vec<Vec<u8>>,
    /// Whether it was asked for as text, in which its missing codes are values.
    pub is_as_written: bool,
}

#[derive(Default, Clone)]
pub(super) struct Labels {
    pub entries: Vec<(Code, Vec<u8>)>,
    /// Their encoding, if they come from another file.
    pub encoding: Option<&'static Encoding>,
}

#[derive(Clone)]
pub(super) enum Code {
    Number(f64),
    Text(Vec<u8>),
    /// The letter of a missing value.
    Letter(u8),
}

impl Variable {
    pub fn new(cell: Cell, offset: usize, len: usize) -> Self {
        Self {
            name: Vec::new(),
            description: Vec::new(),
            label_name: Vec::new(),
            labels: Arc::default(),
            cell,
            offset,
            len,
            time: None,
            missing_numbers: Vec::new(),
            missing_texts: Vec::new(),
            is_as_written: false,
        }
    }

    pub fn is_read_as_text(&self) -> bool {
        self.cell.is_text() || self.is_as_written && self.time.is_none()
    }

    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        let labels = self.labels.entries.iter().map(|(_, label)| &label[..]);
        [&self.name[..], &self.description].into_iter().chain(labels)
    }

    pub fn heading(&self, decoder: &Decoder) -> Heading {
        let shown = |bytes: &[u8]| decoder.show(decoder.whole_letters(bytes)).trim().to_owned();
        let is_text = self.is_read_as_text() || self.time.is_some();
        let mut metadata = Metadata::default();
        if !self.description.trim_ascii().is_empty() {
            metadata.insert(DESCRIPTION, shown(&self.description));
        }
        let labels = self.labels_by_code(decoder);
        if !labels.is_empty() && self.time.is_none() {
            metadata.insert(LABELS, serde_json::json!(labels).to_string());
            if !is_text {
                metadata.insert(UNSETTLED, "");
            }
        }
        let stored_as = match self.cell {
            _ if is_text => text_type(),
            Cell::Integer { .. } => DataType::Int64,
            Cell::Single(_) => {
                metadata.insert(SINGLE, "");
                DataType::Float64
            }
            _ => DataType::Float64,
        };
        Heading { name: shown(&self.name), stored_as: Some(stored_as), metadata }
    }

    /// The labels of the values that a row may have once it is read.
    fn labels_by_code(&self, decoder: &Decoder) -> BTreeMap<String, String> {
        let own = self.labels.encoding.map(Decoder::known);
        let decoder = own.as_ref().unwrap_or(decoder);
        let shown = |bytes: &[u8]| decoder.show(decoder.whole_letters(bytes));
        let mut labels = BTreeMap::new();
        for (code, label) in &self.labels.entries {
            let (code, is_missing) = match code {
                Code::Number(number) if !self.cell.is_text() => {
                    let is_missing = self.missing_numbers.iter().any(|own| own.contains(number));
                    ((number + 0.0).to_string(), is_missing)
                }
                Code::Text(text) if self.cell.is_text() => {
                    (shown(text), self.missing_texts.contains(text))
                }
                Code::Letter(letter) => (format!(".{}", char::from(*letter)), true),
                _ => continue,
            };
            let label = shown(label);
            if (self.is_as_written || !is_missing) && !label.trim().is_empty() {
                labels.insert(code, label.trim().to_owned());
            }
        }
        labels
    }
}
