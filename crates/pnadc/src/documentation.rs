use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use stat_io::{Archive, Layout, Sheet};

use crate::matching::reads_alike;
use crate::{Deflators, Dictionary, Error};

/// How many folders deep the search goes.
const DEPTH: usize = 3;

/// A file of documentation, in memory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Document {
    /// What messages call it.
    pub name: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

impl Document {
    /// Reads a file.
    ///
    /// # Errors
    /// [`Error::Read`] if it cannot be read.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(unreadable(path))?;
        Ok(Self { name: path.display().to_string(), bytes })
    }

    /// The rows of each sheet, as text with single spaces.
    pub(crate) fn sheets(&self) -> Result<Vec<Vec<Vec<String>>>, Error> {
        let tidy = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let rows = |sheet: Sheet| -> Vec<Vec<String>> {
            let rows = sheet.rows.iter();
            rows.map(|row| row.iter().map(|cell| tidy(cell.to_string())).collect()).collect()
        };
        Ok(Sheet::read_all(&self.name, self.bytes.clone())?.into_iter().map(rows).collect())
    }
}

fn unreadable(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::Read { path: PathBuf::from(path), cause }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Layout,
    Dictionary,
    Deflators,
    /// A zip of documentation, as opposed to one of microdata.
    Archive,
}

impl Kind {
    fn of(path: &str) -> Option<Self> {
        let name = path.rsplit(['/', '\\']).next()?.to_lowercase();
        let (stem, extension) = name.rsplit_once('.')?;
        let says = |words: &[&str]| words.iter().any(|word| stem.contains(word));
        match extension {
            // What macOS and Excel leave beside a file.
            _ if stem.starts_with(['.', '~']) => None,
            "txt" | "sas" if says(&["input"]) => Some(Self::Layout),
            "xls" | "xlsx" if says(&["dicion", "diction"]) => Some(Self::Dictionary),
            "xls" | "xlsx" if says(&["deflator"]) => Some(Self::Deflators),
            "zip" if says(&["input", "dicion", "deflator", "doc"]) => Some(Self::Archive),
            _ => None,
        }
    }
}

/// The layouts, dictionaries and deflators in IBGE's documentation, known by the names of their files.
#[derive(Debug, Clone, Default)]
pub struct Documentation {
    found: Vec<(Kind, Document)>,
}

impl Documentation {
    /// Looks through a zip, or through a folder with its subfolders and its zips of documentation
    /// (`Dicionario_e_input*.zip`, `Deflatores.zip`).
    ///
    /// # Errors
    /// If it cannot be read, or holds none of the three.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut documentation = Self::default();
        if path.is_dir() {
            documentation.search_folder(path, DEPTH)?;
        } else {
            documentation.search_archive(path)?;
        }
        if documentation.found.is_empty() {
            return Err(Error::NoDocumentation { path: path.to_owned() });
        }
        Ok(documentation)
    }

    fn search_folder(&mut self, folder: &Path, depth: usize) -> Result<(), Error> {
        let entries = fs::read_dir(folder).and_then(|all| all.map(|e| Ok(e?.path())).collect());
        let mut paths: Vec<PathBuf> = entries.map_err(unreadable(folder))?;
        paths.sort();
        for path in paths {
            match Kind::of(&path.to_string_lossy()) {
                _ if path.is_dir() && depth > 0 => self.search_folder(&path, depth - 1)?,
                Some(Kind::Archive) => self.search_archive(&path)?,
                Some(kind) => self.add(kind, Document::read(&path)?),
                None => {}
            }
        }
        Ok(())
    }

    fn search_archive(&mut self, path: &Path) -> Result<(), Error> {
        let archive = Archive::open(path)?;
        for member in archive.names() {
            if let Some(kind) = Kind::of(&member).filter(|&kind| kind != Kind::Archive) {
                let name = path.join(&member).display().to_string();
                self.add(kind, Document { name, bytes: archive.read(&member)? });
            }
        }
        Ok(())
    }

    /// A zip and its unpacked copy often lie side by side, and are one document.
    fn add(&mut self, kind: Kind, document: Document) {
        let file_name =
            |document: &Document| Path::new(&document.name).file_name().map(OsStr::to_owned);
        let is_copy = |(_, known): &(Kind, Document)| {
            known.bytes == document.bytes && file_name(known) == file_name(&document)
        };
        if !self.found.iter().any(is_copy) {
            self.found.push((kind, document));
        }
    }

    fn all(&self, kind: Kind) -> impl Iterator<Item = &Document> {
        self.found.iter().filter(move |found| found.0 == kind).map(|found| &found.1)
    }

    /// Every SAS input layout; [`layout_for`](crate::layout_for) picks a file's own.
    ///
    /// # Errors
    /// If one is faulty.
    pub fn layouts(&self) -> Result<Vec<Layout>, Error> {
        // IBGE ships each program both as `.txt` and as `.sas`, and people edit the latter.
        let has_text_twin = |document: &&Document| {
            let twin = Path::new(&document.name).with_extension("txt");
            twin != Path::new(&document.name)
                && self.all(Kind::Layout).any(|other| twin == Path::new(&other.name))
        };
        let documents = self.all(Kind::Layout).filter(|document| !has_text_twin(document));
        documents.map(|document| Ok(Layout::parse(&document.name, &document.bytes)?)).collect()
    }

    /// Every dictionary; [`dictionary_for`](crate::dictionary_for) picks a file's own.
    ///
    /// # Errors
    /// If one is faulty.
    pub fn dictionaries(&self) -> Result<Vec<Dictionary>, Error> {
        self.all(Kind::Dictionary).map(Dictionary::parse).collect()
    }

    /// The tables of deflators that differ in their factors.
    ///
    /// # Errors
    /// If one is faulty.
    pub fn deflator_tables(&self) -> Result<Vec<Deflators>, Error> {
        let mut tables: Vec<_> = self.all(Kind::Deflators).map(Deflators::parse).collect();
        // Those of IBGE's other surveys have the same name, and other headings.
        if tables.iter().any(Result::is_ok) {
            tables.retain(|table| !matches!(table, Err(Error::NotDeflators { .. })));
        }
        Ok(distinct(tables.into_iter().collect::<Result<_, _>>()?, Deflators::has_factors_of))
    }

    /// The SAS input layout, if there is one.
    ///
    /// # Errors
    /// If there are several that differ, or it is faulty.
    pub fn layout(&self) -> Result<Option<Layout>, Error> {
        only(distinct(self.layouts()?, reads_alike), "layout", Layout::name)
    }

    /// The dictionary, if there is one.
    ///
    /// # Errors
    /// If there are several that differ, or it is faulty.
    pub fn dictionary(&self) -> Result<Option<Dictionary>, Error> {
        let all = distinct(self.dictionaries()?, |a, b| a.variables() == b.variables());
        only(all, "dictionary", Dictionary::name)
    }

    /// The deflators, if there are any.
    ///
    /// # Errors
    /// If there are several tables that differ, or it is faulty.
    pub fn deflators(&self) -> Result<Option<Deflators>, Error> {
        only(self.deflator_tables()?, "table of deflators", Deflators::name)
    }
}

fn distinct<T>(all: Vec<T>, is_same: impl Fn(&T, &T) -> bool) -> Vec<T> {
    let mut kept = Vec::new();
    for one in all {
        if !kept.iter().any(|known| is_same(known, &one)) {
            kept.push(one);
        }
    }
    kept
}

pub(crate) fn only<T>(
    mut all: Vec<T>,
    kind: &'static str,
    name: impl Fn(&T) -> &str,
) -> Result<Option<T>, Error> {
    if all.len() > 1 {
        let files = all.iter().map(|one| name(one).to_owned()).collect();
        return Err(Error::AmbiguousDocumentation { kind, files });
    }
    Ok(all.pop())
}
