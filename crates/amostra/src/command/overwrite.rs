//! No output replaces an input, or another output.

use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::{Error, Result};

/// What IBGE's documents end in. Other files in their folder are not read.
const DOCUMENTS: [&str; 4] = ["txt", "sas", "xls", "zip"];

/// Refuses, before any work, outputs that have no folder or that would destroy something.
pub(crate) fn check_outputs(reads: &[PathBuf], writes: &[impl AsRef<Path>]) -> Result<()> {
    let mut places = Vec::new();
    for path in writes.iter().map(AsRef::as_ref) {
        let place = place_of(path)?;
        let refusal = |why: &str| Err(Error::usage(format!("{} {why}", path.display())));
        if places.contains(&place) {
            return refusal("is named for two outputs; give each its own name");
        }
        if place.is_file() && reads.iter().any(|input| is_read_from(&place, input)) {
            return refusal("is an input; save under another name");
        }
        places.push(place);
    }
    Ok(())
}

/// The path without links or `..`, whether or not the file exists yet.
fn place_of(path: &Path) -> Result<PathBuf> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let absent = |_| {
        let (path, folder) = (path.display(), folder.display());
        Error::usage(format!("cannot write {path}: there is no folder {folder}"))
    };
    let in_folder =
        folder.canonicalize().map_err(absent)?.join(path.file_name().unwrap_or_default());
    Ok(path.canonicalize().unwrap_or(in_folder))
}

fn is_read_from(file: &Path, input: &Path) -> bool {
    if input.is_dir() {
        let extension = file.extension().unwrap_or_default();
        return DOCUMENTS.iter().any(|known| extension.eq_ignore_ascii_case(known))
            && input.canonicalize().is_ok_and(|folder| file.starts_with(folder));
    }
    // Opening a named pipe would wait for a writer.
    let input = match input.to_str() {
        Some("-") => Handle::stdin(),
        _ if input.is_file() => Handle::from_path(input),
        _ => return false,
    };
    input.is_ok_and(|input| Handle::from_path(file).is_ok_and(|file| file == input))
}
