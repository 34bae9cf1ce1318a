use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use stat_io::Meaning;

use crate::{Document, Error};

/// Fields that the dictionary gives a range, but that name a part of the sample and measure
/// nothing. As codes they keep their zeros, so that keys can be made of them.
const IDENTIFIERS: [&str; 5] = ["Trimestre", "V1008", "V1014", "V1016", "V2003"];
/// How the label of an unknown value starts.
const UNKNOWN: [&str; 7] =
    ["ignorad", "não inform", "não sabe", "não respond", "não aplic", "sem declara", "recusa"];

/// IBGE's dictionary of variables: what each one holds, and what its codes mean.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dictionary {
    name: String,
    variables: Vec<Variable>,
}

/// One entry of a [`Dictionary`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// The column's name, such as `V2007`.
    pub name: String,
    /// The question or the definition.
    pub description: String,
    /// The label of each code. A code is written as the microdata has it, with its leading zeros.
    /// Ranges such as `01 a 31` are not codes, so a variable may have labels for only some values.
    pub labels: BTreeMap<String, String>,
    /// Whether it is a quantity: it has a range or a `Valor`, or labels only for unknown values.
    pub is_number: bool,
    /// Of a quantity's codes, those that stand for no value, such as 9999 for `Não informado`.
    /// A zero for `Nenhum` is a value.
    pub missing: BTreeMap<String, String>,
}

impl Variable {
    /// How its column is to be read.
    pub fn meaning(&self) -> Meaning {
        if self.is_number {
            Meaning::numbers(&self.description, self.missing.clone())
        } else {
            Meaning::codes(&self.description, self.labels.clone())
        }
    }
}

impl Dictionary {
    /// Reads the workbook, `dicionario_PNADC_microdados_trimestral.xls` or the like.
    ///
    /// # Errors
    /// If the file cannot be read, or is not such a dictionary.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&Document::read(path)?)
    }

    /// Reads a workbook that is in memory.
    ///
    /// # Errors
    /// If it is not such a dictionary.
    pub fn parse(document: &Document) -> Result<Self, Error> {
        let mut variables = Vec::new();
        for rows in document.sheets()? {
            let starts = rows.iter().filter_map(|row| row.iter().position(|cell| !cell.is_empty()));
            let margin = starts.min().unwrap_or(0);
            let mut entry: Option<Entry> = None;
            for row in &rows {
                let cell = |column: usize| row.get(margin + column).map_or("", String::as_str);
                let [position, size, name, _question, description, code, label] =
                    std::array::from_fn(cell);
                // A variable's later rows may repeat its name.
                if !name.is_empty() && entry.as_ref().is_none_or(|entry| entry.name != name) {
                    variables.extend(entry.take().map(Entry::finish));
                    let width = position.parse::<u32>().and(size.parse::<u8>()).ok();
                    entry = width.map(|width| Entry::new(name, description, width.into()));
                }
                if let Some(entry) = &mut entry {
                    entry.add(code, label);
                }
            }
            variables.extend(entry.map(Entry::finish));
        }
        if variables.is_empty() {
            return Err(Error::NotDictionary { file: document.name.clone() });
        }
        Ok(Self { name: document.name.clone(), variables })
    }

    /// The name of its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The variables, in the dictionary's order.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The variable of this name, in any letter case.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name.eq_ignore_ascii_case(name.trim()))
    }
}

/// A variable whose rows are being read.
#[derive(Default)]
struct Entry<'a> {
    name: &'a str,
    description: &'a str,
    width: usize,
    labels: BTreeMap<u64, &'a str>,
    ranges: Vec<RangeInclusive<u64>>,
    has_quantity_row: bool,
    /// Whether a row says `código`: the codes are those of a classification, listed elsewhere.
    has_code_row: bool,
}

impl<'a> Entry<'a> {
    fn new(name: &'a str, description: &'a str, width: usize) -> Self {
        Self { name, description, width, ..Self::default() }
    }

    fn add(&mut self, code: &str, label: &'a str) {
        if let Ok(code) = code.parse() {
            self.labels.extend((!label.is_empty()).then_some((code, label)));
            return;
        }
        let code = code.to_lowercase();
        let ends = code.split_once(" a ").or_else(|| code.split_once(" até "));
        let ends = ends.filter(|_| code.contains(|c: char| c.is_ascii_digit()));
        self.has_quantity_row |= ends.is_some() || code.starts_with("valor");
        self.has_code_row |= code.starts_with("código");
        if let Some((Ok(low), Ok(high))) = ends.map(|(low, high)| (low.parse(), high.parse())) {
            self.ranges.push(low..=high);
        }
    }

    fn is_in_range(&self, code: u64) -> bool {
        self.ranges.iter().any(|range| range.contains(&code))
    }

    fn finish(self) -> Variable {
        let labels = || self.labels.iter().map(|(&code, &label)| (code, label));
        let labels_only_unknowns = labels().any(|(_, label)| is_unknown(label))
            && labels().all(|(code, label)| is_unknown(label) || code == 0);
        let is_number = (self.has_quantity_row || labels_only_unknowns)
            && !self.has_code_row
            && !IDENTIFIERS.iter().any(|name| name.eq_ignore_ascii_case(self.name));
        let mut missing = Vec::new();
        for (code, label) in labels().filter(|_| is_number) {
            // As in `0 Nenhum` and `10 ou mais`.
            let is_value = code == 0 || label.split(' ').any(|word| word.parse() == Ok(code));
            if is_unknown(label) || !is_value {
                missing.push((code, label));
            }
            // The dictionary may give fewer nines than fill the field, as in `0 a 24` with `9`.
            if is_unknown(label) && code.to_string().bytes().all(|digit| digit == b'9') {
                missing.extend("9".repeat(self.width).parse().ok().map(|nines| (nines, label)));
            }
        }
        missing.retain(|&(code, label)| {
            // A range may run up to the nines that mark an unknown value.
            let fills_field = code.to_string() == "9".repeat(self.width);
            !self.is_in_range(code) || (fills_field && is_unknown(label))
        });
        // A spreadsheet drops the zeros of a code that was typed as a number.
        let width = self.width;
        let written = |(code, label): (u64, &str)| (format!("{code:0width$}"), label.to_owned());
        Variable {
            name: self.name.to_owned(),
            description: self.description.to_owned(),
            labels: told_apart(labels().map(written).collect()),
            is_number,
            missing: missing.into_iter().map(written).collect(),
        }
    }
}

fn is_unknown(label: &str) -> bool {
    let label = label.to_lowercase();
    UNKNOWN.iter().any(|start| label.starts_with(start))
}

/// Adds its code to a label that several codes share, since a label must stand for one code.
fn told_apart(mut labels: BTreeMap<String, String>) -> BTreeMap<String, String> {
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    labels.values().for_each(|label| *uses.entry(label.clone()).or_default() += 1);
    for (code, label) in labels.iter_mut().filter(|(_, label)| uses[label.as_str()] > 1) {
        *label = format!("{label} ({code})");
    }
    labels
}
