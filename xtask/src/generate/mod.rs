//! The files that are made from the library's settings.

mod python;
mod r;
mod reference;

use anyhow::Result;

/// Each file's path in the workspace, and what it should hold.
fn files() -> Vec<(String, String)> {
    let package = "crates/amostra-python/python/amostra";
    let mut files = vec![
        ("docs/reference.md".to_owned(), reference::page()),
        (format!("{package}/_commands.py"), python::commands()),
        (format!("{package}/_options.py"), python::options()),
    ];
    let of_r = r::files().into_iter();
    files.extend(of_r.map(|(path, text)| (format!("crates/amostra-r/{path}"), text)));
    files
}

pub fn run() -> Result<()> {
    for (path, text) in files() {
        std::fs::write(crate::root().join(path), text)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_generated_files_are_up_to_date() {
        for (path, text) in super::files() {
            let found = std::fs::read_to_string(crate::root().join(&path)).unwrap_or_default();
            assert!(found == text, "{path} is out of date; run `cargo xtask generate`");
        }
    }
}
