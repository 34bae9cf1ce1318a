//! Opens each file under its own layout and dictionary.

use std::collections::HashMap;
use std::path::PathBuf;

use pnadc::{Dictionary, Documentation, dictionary_for, layout_for};
use stat_io::{FileStart, Layout, ReadOptions, Source};

use super::Pnadc;
use crate::{Data, Error, Result};

/// By the name of each fixed-width file, that of its layout.
pub type LayoutNames = HashMap<String, String>;

impl Pnadc {
    pub(super) fn open_source(
        &self,
        files: &[PathBuf],
        options: &ReadOptions,
        docs: &Documentation,
    ) -> Result<(Source, LayoutNames)> {
        // The documentation's layouts are parsed only if some file needs one.
        let mut layouts =
            options.layout.as_ref().map(Layout::read).transpose()?.map(|one| vec![one]);
        let mut names = LayoutNames::new();
        let source = Source::open_with_layouts(files, options, |start| {
            if has_header(start) {
                return Ok::<_, Error>(None);
            }
            let layouts = match &layouts {
                Some(layouts) => layouts,
                None => layouts.insert(docs.layouts()?),
            };
            let layout = match &layouts[..] {
                [] => return Ok(None),
                [named] if self.partial_layout => named.clone(),
                layouts => layout_for(start, layouts)?,
            };
            names.insert(start.file.clone(), layout.name().to_owned());
            Ok(Some(layout))
        })?;
        Ok((source, names))
    }

    pub(super) fn with_dictionaries(
        &self,
        mut data: Data,
        layouts: &LayoutNames,
        docs: &Documentation,
    ) -> Result<Data> {
        let dictionaries = match &self.dictionary {
            Some(path) => vec![Dictionary::read(path)?],
            None => docs.dictionaries()?,
        };
        if dictionaries.is_empty() {
            return Ok(data);
        }
        let source = data.source().clone();
        let mut own = Vec::new();
        for (file, columns) in source.file_names().into_iter().zip(source.file_columns()) {
            let layout = layouts.get(file).map(String::as_str);
            own.push(match dictionary_for(file, layout, &columns, &dictionaries) {
                Err(misfit) if self.dictionary.is_some() => {
                    data = data.with_note(misfit.to_string());
                    &dictionaries[0]
                }
                found => found?,
            });
        }
        Ok(data.with_source(
            source.with_meanings(|file, name| Some(own[file].variable(name)?.meaning())),
        ))
    }
}

/// Whether a file is a table with the names of its columns, which no layout is for. IBGE's records
/// start with a digit and have no separators.
fn has_header(start: &FileStart) -> bool {
    let name = start.file.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    let is_named_a_table = name.split('.').skip(1).any(|part| ["csv", "tsv"].contains(&part));
    let line = start.first_line.trim_start();
    !line.starts_with(|c: char| c.is_ascii_digit())
        && (is_named_a_table || line.contains([',', ';', '\t', '|']))
}
