//! Zip archives.

use std::io::Read;
use std::path::Path;

use zip::ZipArchive;

use super::store::{Cursor, Store};
use super::{MAX_UNPACKED, open_store};
use crate::error::{Error, Result};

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

    pub(super) fn of(file: String, store: &Store) -> Result<Self> {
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
            let base = name.rsplit('/').next().unwrap_or_default();
            !base.is_empty() && !base.starts_with('.') && !name.starts_with("__MACOSX/")
        })
    }

    pub(super) fn is_workbook(&self) -> bool {
        self.names.iter().any(|name| name == "[Content_Types].xml" || name == "content.xml")
    }

    pub(super) fn check_workbook_size(&self) -> Result<()> {
        /// Room for the markup of a sheet of a million rows and fifty columns.
        const LIMIT: usize = 2 * MAX_UNPACKED;
        if self.zip.decompressed_size().is_some_and(|size| size > LIMIT as u128) {
            let what = "bytes in an unpacked workbook";
            return Err(Error::TooLarge { place: self.file.clone(), limit: LIMIT, what });
        }
        Ok(())
    }

    /// The member that is the table: the only one, or the only one named like a table.
    pub(super) fn table(&self) -> Result<usize> {
        let mut members: Vec<_> = self.members().collect();
        let is_table = |name: &str| {
            let name = name.to_lowercase();
            let ends = [".csv", ".tsv", ".txt", ".dat", ".parquet", ".xlsx", ".xls"];
            ends.iter().any(|end| name.ends_with(end))
                && !["readme", "leia"].iter().any(|note| name.contains(note))
        };
        if members.iter().any(|member| is_table(member.1)) {
            members.retain(|member| is_table(member.1));
        }
        let file = self.file.clone();
        match members[..] {
            [] => Err(Error::Empty { file }),
            [(index, _)] => Ok(index),
            _ => {
                let members = members.iter().map(|member| member.1.into()).collect();
                Err(Error::SeveralMembers { file, members })
            }
        }
    }

    /// Lends a reader of a member, along with the size that the archive states for it.
    pub(super) fn with_member<T>(
        &self,
        index: usize,
        read: impl FnOnce(&mut (dyn Read + Send), u64) -> Result<T>,
    ) -> Result<T> {
        let mut zip = self.zip.clone();
        let mut member = zip.by_index(index).map_err(|cause| Error::damaged(&self.file, cause))?;
        let size = member.size();
        read(&mut member, size)
    }
}
