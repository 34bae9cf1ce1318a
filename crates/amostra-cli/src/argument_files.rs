//! `@FILE`: more arguments, written as in a shell.

use std::ffi::OsString;
use std::path::PathBuf;

use amostra::{Error, Result};

/// Files may name other files, but one that names itself must end in an error.
const MOST_FILES: usize = 100;

/// The arguments with those of their files, and the files.
pub fn expand(
    arguments: impl DoubleEndedIterator<Item = OsString>,
) -> Result<(Vec<OsString>, Vec<PathBuf>)> {
    let mut pending: Vec<OsString> = arguments.rev().collect();
    let mut expanded = Vec::new();
    let mut files = Vec::new();
    while let Some(argument) = pending.pop() {
        let Some(path) = argument.to_str().and_then(|text| text.strip_prefix('@')) else {
            expanded.push(argument);
            continue;
        };
        let fault = |problem: &str| Error::usage(format!("argument file {path}: {problem}"));
        files.push(PathBuf::from(path));
        if files.len() > MOST_FILES {
            return Err(fault(&format!("more than {MOST_FILES} are named; does it name itself?")));
        }
        let bytes = std::fs::read(path).map_err(|error| fault(&error.to_string()))?;
        // Lines pasted from a shell may end in a backslash, which `shlex` would take for a word.
        let text = amostra::io::decode_text(&bytes).replace("\r\n", "\n").replace('\r', "\n");
        let text = text.replace("\\\n", "");
        let words = shlex::split(&text).ok_or_else(|| fault("a quote is never closed"))?;
        pending.extend(words.into_iter().rev().map(OsString::from));
    }
    Ok((expanded, files))
}
