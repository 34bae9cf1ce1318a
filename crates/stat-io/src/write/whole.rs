//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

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

/// A file in the folder of its destination that has no name until it is published, so that nothing
/// of it outlasts the process, however that ends.
pub(super) struct Draft(Option<PathBuf>);

impl Draft {
    pub fn create(path: &Path) -> io::Result<(Self, BufWriter<File>)> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            // A pipe or a device must be written to, not replaced.
            return Ok((Self(None), BufWriter::new(File::create(path)?)));
        }
        // Through a link, it is the file linked to that is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        // The error could name a temporary file, which means nothing to the user.
        let file = tempfile::tempfile_in(folder_of(&path)).map_err(|cause| cause.kind())?;
        Ok((Self(Some(path)), BufWriter::new(file)))
    }

    pub fn publish(self, out: BufWriter<File>) -> io::Result<()> {
        let mut file = out.into_inner()?;
        let Some(path) = self.0 else { return Ok(()) };
        let permissions = fs::metadata(&path).ok().map(|existing| existing.permissions());
        let permit =
            |file: &File| permissions.clone().map_or(Ok(()), |own| file.set_permissions(own));
        permit(&file)?;
        if permissions.is_none() && link(&file, &path).is_ok() {
            return Ok(());
        }
        // Only a renaming replaces a file in one step, so the draft has a name for that moment.
        let name = |path: &Path| {
            link(&file, path).map(|()| None).or_else(|_| File::create_new(path).map(Some))
        };
        let named = tempfile::Builder::new().prefix(".amostra-").make_in(folder_of(&path), name);
        let (copy, temporary) = named.map_err(|cause| cause.kind())?.into_parts();
        if let Some(mut copy) = copy {
            permit(&copy)?;
            file.rewind()?;
            io::copy(&mut file, &mut copy)?;
        }
        Ok(temporary.persist(path)?)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

/// Gives a name to a file that was opened without one.
#[cfg(target_os = "linux")]
fn link(file: &File, path: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};

    let own = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(linkat(CWD, own, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
