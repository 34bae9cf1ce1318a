//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result};

/// Writes a file through `write`. An existing file is replaced only once that has succeeded.
///
/// # Errors
/// If the file cannot be written, or `write` fails.
pub fn write_whole(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    let written = Draft::create(path).and_then(|(draft, mut out)| {
        write(&mut out)?;
        draft.publish(out)
    });
    written.map_err(|cause| cannot_write(path, cause))
}

pub(super) fn cannot_write(path: &Path, cause: io::Error) -> Error {
    Error::Write { file: path.display().to_string(), cause }
}

/// A temporary file beside its destination, which is removed unless it is published.
pub(super) struct Draft(Option<(TempPath, PathBuf)>);

impl Draft {
    pub fn create(path: &Path) -> io::Result<(Self, BufWriter<File>)> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            // A pipe or a device must be written to, not replaced.
            return Ok((Self(None), BufWriter::new(File::create(path)?)));
        }
        // Through a link, it is the file linked to that is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(Path::new("."));
        let create = |path: &Path| File::create_new(path);
        let made = tempfile::Builder::new().prefix(".amostra-").make_in(folder, create);
        // The error would name the temporary file, which means nothing to the user.
        let (file, temporary) = made.map_err(|cause| cause.kind())?.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok((Self(Some((temporary, path))), BufWriter::new(file)))
    }

    pub fn publish(self, out: BufWriter<File>) -> io::Result<()> {
        drop(out.into_inner()?);
        self.0.map_or(Ok(()), |(temporary, path)| Ok(temporary.persist(path)?))
    }
}
