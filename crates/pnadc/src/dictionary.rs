use std::collections::BTreeMap;
use std::path::Path;

use crate::{Document, Error};

/// IBGE's dictionary of variables: what each one holds, and what its codes mean.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dictionary {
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
        let mut variables: Vec<Variable> = Vec::new();
        for rows in document.sheets()? {
            let mut width = None;
            let starts = rows.iter().filter_map(|row| row.iter().position(|cell| !cell.is_empty()));
            let margin = starts.min().unwrap_or(0);
            for row in &rows {
                let cell = |column: usize| row.get(margin + column).map_or("", String::as_str);
                let [position, size, name, _question, description, code, label] =
                    std::array::from_fn(cell);
                if !name.is_empty() {
                    width = position.parse::<u32>().and(size.parse::<u8>()).ok().map(usize::from);
                    variables.extend(width.map(|_| Variable {
                        name: name.to_owned(),
                        description: description.to_owned(),
                        labels: BTreeMap::new(),
                    }));
                }
                if let (Some(width), Some(variable)) = (width, variables.last_mut())
                    && let Ok(code) = code.parse::<u64>()
                    && !label.is_empty()
                {
                    // A spreadsheet drops the zeros of a code that was typed as a number.
                    variable.labels.insert(format!("{code:0width$}"), label.to_owned());
                }
            }
        }
        if variables.is_empty() {
            return Err(Error::NotDictionary { file: document.name.clone() });
        }
        variables.iter_mut().for_each(|variable| tell_apart(&mut variable.labels));
        Ok(Self { variables })
    }

    /// The variables, in the dictionary's order.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The variable of this name.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }
}

/// Adds its code to a label that several codes share, since a label must stand for one code.
fn tell_apart(labels: &mut BTreeMap<String, String>) {
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    labels.values().for_each(|label| *uses.entry(label.clone()).or_default() += 1);
    for (code, label) in labels.iter_mut().filter(|(_, label)| uses[label.as_str()] > 1) {
        *label = format!("{label} ({code})");
    }
}
