//! Zip archives.

use std::io::Read;
use std::path::Path;

use stat_types::Progress;
use zip::{SUPPORTED_COMPRESSION_METHODS, ZipArchive};

use super::store::{Cursor, Store};
use super::{MAX_UNPACKED, open_store};
use crate::error::{Error, Listed, Result, Shown};

/// A zip archive whose small members, such as documentation, are read whole.
#[derive(Clone)]
pub struct Archive {
    file: String,
    zip: ZipArchive<Cursor>,
    names: Vec<String>,
}

impl Archive {
    /// Opens an archive and reads its list of members.
    ///
    /// # Errors
    /// If the file cannot be opened or is not a whole zip archive.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (file, store) = open_store(path.as_ref())?;
        Self::of(file, &store)
    }

    /// An archive in memory, such as a member of another. Messages call it `file`.
    ///
    /// # Errors
    /// If the bytes are not a whole zip archive.
    pub fn from_bytes(file: &str, bytes: Vec<u8>) -> Result<Self> {
        Self::of(file.into(), &Store::Memory(bytes.into()))
    }

    pub(crate) fn of(file: String, store: &Store) -> Result<Self> {
        let damaged = |cause| Error::damaged(&file, format_args!("zip: {cause}"));
        let zip = ZipArchive::new(store.cursor(0)).map_err(damaged)?;
        let names = zip.file_names().map(|name| name.map(String::from));
        let names = names.collect::<Result<_, _>>().map_err(damaged)?;
        Ok(Self { file, zip, names })
    }

    /// The paths of the files in the archive, without folders and the extras that macOS adds.
    pub fn names(&self) -> Vec<String> {
        self.members().map(|(_, name)| name.into()).collect()
    }

    /// The bytes of a member, of 1 GiB at most.
    ///
    /// # Errors
    /// If there is no such member, or it is damaged or too large.
    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let unknown = || self.unknown(name);
        let (index, _) = self.members().find(|member| member.1 == name).ok_or_else(unknown)?;
        let mut bytes = Vec::new();
        self.with_member(index, |member, size| {
            if size > MAX_UNPACKED as u64 {
                return Err(super::too_large_unpacked(&self.file));
            }
            member.take(size + 1).read_to_end(&mut bytes).map_err(|e| Error::damaged(&self.file, e))
        })?;
        Ok(bytes)
    }

    fn unknown(&self, member: &str) -> Error {
        Error::UnknownMember {
            file: self.file.clone(),
            member: member.into(),
            members: self.names(),
        }
    }

    fn members(&self) -> impl Iterator<Item = (usize, &str)> {
        self.names.iter().map(String::as_str).enumerate().filter(|(_, name)| {
            let base = file_name(name);
            !base.is_empty() && !base.starts_with('.') && !name.starts_with("__MACOSX/")
        })
    }

    /// The name and bytes of the archive's SAS catalogue, if it has just one.
    pub(super) fn catalog(&self) -> Result<Option<(String, Store)>> {
        let mut names = self.names();
        names.retain(|name| name.to_lowercase().ends_with(".sas7bcat"));
        let [name] = &names[..] else { return Ok(None) };
        Ok(Some((name.clone(), Store::Memory(self.read(name)?.into()))))
    }

    pub(super) fn is_workbook(&self) -> bool {
        self.names.iter().any(|name| name == "[Content_Types].xml" || name == "content.xml")
    }

    /// Checks a workbook's size and every checksum, which calamine does not reach, since it stops
    /// at the last cell. Says whether any member has the `word`.
    pub(crate) fn check_workbook(&self, word: &[u8], progress: &Progress) -> Result<bool> {
        /// Room for the markup of a sheet of a million rows and fifty columns.
        const LIMIT: usize = 2 * MAX_UNPACKED;
        let what = "bytes in an unpacked workbook";
        let too_large = || Error::TooLarge { place: self.file.clone(), limit: LIMIT, what };
        if self.zip.decompressed_size().is_some_and(|size| size > LIMIT as u128) {
            return Err(too_large());
        }
        let (mut has_word, mut size, mut buffer) = (false, 0, Vec::new());
        for index in 0..self.names.len() {
            self.with_member(index, |member, _| {
                loop {
                    progress.check()?;
                    buffer.drain(..buffer.len().saturating_sub(word.len()));
                    let read = member.take(1 << 16).read_to_end(&mut buffer);
                    match read.map_err(|cause| Error::damaged(&self.file, cause))? {
                        0 => return Ok(()),
                        read if size + read > LIMIT => return Err(too_large()),
                        read => size += read,
                    }
                    has_word |= memchr::memmem::find(&buffer, word).is_some();
                }
            })?;
        }
        Ok(has_word)
    }

    /// The member that is the table: the one `asked` for, the only one, or the only one named like
    /// a table, in which case `notes` gets the others.
    pub(super) fn table(&self, asked: Option<&str>, notes: &mut Vec<String>) -> Result<usize> {
        let is_exact = self.members().any(|member| Some(member.1) == asked);
        let is_wanted = |&(_, path): &(usize, &str)| match asked {
            Some(asked) => asked == if is_exact { path } else { file_name(path) },
            None => is_named_like_a_table(path),
        };
        let (mut wanted, mut others): (Vec<_>, Vec<_>) = self.members().partition(is_wanted);
        if wanted.is_empty() && asked.is_none() {
            wanted.append(&mut others);
        }
        let names =
            |members: &[(usize, &str)]| members.iter().map(|m| m.1.into()).collect::<Vec<String>>();
        let file = self.file.clone();
        match wanted[..] {
            [] => Err(asked.map_or(Error::Empty { file }, |asked| self.unknown(asked))),
            [(index, path)] => {
                if asked.is_none() && !others.is_empty() {
                    notes.push(format!(
                        "{file}: read {}, and left out {}",
                        Shown(path),
                        Listed(&names(&others))
                    ));
                }
                Ok(index)
            }
            _ => Err(Error::SeveralMembers { file, members: names(&wanted) }),
        }
    }

    /// Lends a reader of a member, along with the size that the archive states for it.
    pub(super) fn with_member<T>(
        &self,
        index: usize,
        read: impl FnOnce(&mut (dyn Read + Send), u64) -> Result<T>,
    ) -> Result<T> {
        let mut zip = self.zip.clone();
        let damaged = |cause| Error::damaged(&self.file, cause);
        let entry = self.zip.by_index_data(index).map_err(damaged)?;
        if entry.encrypted() {
            return Err(Error::Password { file: self.file.clone() });
        }
        if !SUPPORTED_COMPRESSION_METHODS.contains(&entry.compression()) {
            let method = format!("a rare method, {}", entry.compression());
            return Err(Error::UnsupportedCompression { file: self.file.clone(), method });
        }
        let mut member = zip.by_index(index).map_err(damaged)?;
        let size = member.size();
        read(&mut member, size)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

fn is_named_like_a_table(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let is_readme = |word| ["readme", "leiame", "leia"].contains(&word);
    match name.trim_end_matches(".gz").rsplit_once('.') {
        Some((stem, "txt")) => !stem.split(|c: char| !c.is_alphabetic()).any(is_readme),
        Some((stem, end)) => {
            let ends = "csv tsv tab dat parquet arrow feather xlsx xlsm xlsb xls ods dta sav zsav \
                        sas7bdat xpt";
            ends.split(' ').any(|own| own == end)
                && !["readme", "leiame", "leia-me"].contains(&stem)
        }
        None => false,
    }
}
