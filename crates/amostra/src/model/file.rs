//! The envelope of a model file, which every version shares: a signature, then the version and the
//! CRC-32 of the contents as little-endian 32-bit numbers, then the contents.

use std::io::Read;
use std::path::Path;

use super::{Model, version1, version2};
use crate::{Error, Result};

const SIGNATURE: &[u8] = b"amostra model\n";
const VERSION: u32 = 2;

impl Model {
    /// Writes the model to a file, whole or not at all. Every later release can read it.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.to_bytes()?;
        Ok(stat_io::write_whole(path, |file| file.write_all(&bytes))?)
    }

    /// Reads a saved model.
    ///
    /// # Errors
    /// If the file cannot be read, is no model, is damaged, or comes from a later release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
            // A large table given by mistake is not read to its end.
            if file.by_ref().take(SIGNATURE.len() as u64).read_to_end(&mut bytes).is_ok()
                && bytes != SIGNATURE
            {
                return Ok(bytes);
            }
            file.read_to_end(&mut bytes).map(|_| bytes)
        };
        let bytes = read().map_err(|error: std::io::Error| {
            Error::data(format!("cannot read the model {}: {error}", path.display()))
        })?;
        Self::from_bytes(&bytes).map_err(|error| Error::method(path.display().to_string(), error))
    }

    /// What [`save`](Self::save) writes.
    ///
    /// # Errors
    /// None in practice: every model can be written.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let contents = version2::write(self).map_err(|error| Error::method("the model", error))?;
        Ok([
            SIGNATURE,
            &VERSION.to_le_bytes(),
            &crc32fast::hash(&contents).to_le_bytes(),
            &contents,
        ]
        .concat())
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = |how: &dyn std::fmt::Display| {
            Error::data(format!("the model is damaged ({how}); copy or fit it again"))
        };
        let rest = bytes.strip_prefix(SIGNATURE).ok_or_else(|| {
            Error::data(format!(
                "this is not a saved model; {} makes one, and it comes before the data",
                crate::message::setting("save")
            ))
        })?;
        let (version, rest) =
            rest.split_first_chunk().ok_or_else(|| damaged(&"it is cut short"))?;
        let (checksum, contents) =
            rest.split_first_chunk().ok_or_else(|| damaged(&"it is cut short"))?;
        match u32::from_le_bytes(*version) {
            0 => Err(damaged(&"it has no version")),
            1..=VERSION if crc32fast::hash(contents).to_le_bytes() != *checksum => {
                Err(damaged(&"its checksum does not match"))
            }
            1 => version1::read(contents).map_err(|error| damaged(&error)),
            2 => version2::read(contents).map_err(|error| damaged(&error)),
            newer => Err(Error::data(format!(
                "the model is in format {newer}, which is newer than this release reads ({VERSION}); update amostra"
            ))),
        }
    }
}
