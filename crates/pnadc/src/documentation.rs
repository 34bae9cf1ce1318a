use std::fs;
use std::path::{Path, PathBuf};

use stat_io::{Archive, Layout, Sheet};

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
    /// `input*.txt`.
    Layout,
    /// `input*.sas`, which IBGE ships beside the same program as `.txt`.
    LayoutCopy,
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
            "txt" if says(&["input"]) => Some(Self::Layout),
            "sas" if says(&["input"]) => Some(Self::LayoutCopy),
            "xls" | "xlsx" if says(&["dicion", "diction"]) => Some(Self::Dictionary),
            "xls" | "xlsx" if says(&["deflator"]) => Some(Self::Deflators),
            "zip" if says(&["input", "dicion", "deflator", "doc"]) => Some(Self::Archive),
            _ => None,
        }
    }
}

/// The layout, dictionary and deflators in IBGE's documentation, known by the names of their files.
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
                let name = format!("{member} in {}", path.display());
                self.add(kind, Document { name, bytes: archive.read(&member)? });
            }
        }
        Ok(())
    }

    /// A zip and its unpacked copy often lie side by side, and are one document.
    fn add(&mut self, kind: Kind, document: Document) {
        if !self.found.iter().any(|(other, known)| *other == kind && known.bytes == document.bytes)
        {
            self.found.push((kind, document));
        }
    }

    fn only(&self, kind: Kind, called: &'static str) -> Result<Option<&Document>, Error> {
        let mut all = self.found.iter().filter(|found| found.0 == kind).map(|found| &found.1);
        if all.clone().count() > 1 {
            let files = all.map(|document| document.name.clone()).collect();
            return Err(Error::AmbiguousDocumentation { kind: called, files });
        }
        Ok(all.next())
    }

    /// The SAS input layout, if there is one.
    ///
    /// # Errors
    /// If there are several that differ, or it is faulty.
    pub fn layout(&self) -> Result<Option<Layout>, Error> {
        let found = match self.only(Kind::Layout, "layout")? {
            None => self.only(Kind::LayoutCopy, "layout")?,
            found => found,
        };
        Ok(found.map(|document| Layout::parse(&document.name, &document.bytes)).transpose()?)
    }

    /// The dictionary, if there is one.
    ///
    /// # Errors
    /// If there are several that differ, or it is faulty.
    pub fn dictionary(&self) -> Result<Option<Dictionary>, Error> {
        self.only(Kind::Dictionary, "dictionary")?.map(Dictionary::parse).transpose()
    }

    /// The deflators, if there are any.
    ///
    /// # Errors
    /// If there are several tables that differ, or it is faulty.
    pub fn deflators(&self) -> Result<Option<Deflators>, Error> {
        self.only(Kind::Deflators, "table of deflators")?.map(Deflators::parse).transpose()
    }
}
