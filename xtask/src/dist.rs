//! The release archive, with the binary, shell completions and licences; and R's source package.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::process::output_of;
use crate::r;

const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "amostra.bash"),
    ("zsh", "_amostra"),
    ("fish", "amostra.fish"),
    ("powershell", "amostra.ps1"),
];

/// Builds `target/dist/amostra-VERSION-ARCH-OS.tar.gz` and, where R is installed,
/// `target/dist/amostra_VERSION.tar.gz`.
pub fn run() -> Result<()> {
    use std::env::consts::{ARCH, EXE_SUFFIX, OS};
    let root = crate::root();
    let mut built = built_files(&["--release", "--workspace"])?.into_iter();
    let binary = built.find(|file| file.ends_with(format!("amostra{EXE_SUFFIX}")));
    let binary = binary.context("Cargo built no binary")?;
    let name = format!("amostra-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let staged = tempfile::tempdir()?;
    let folder = staged.path().join(&name);

    fs::create_dir_all(folder.join("completions"))?;
    fs::copy(&binary, folder.join(format!("amostra{EXE_SUFFIX}")))?;
    for file in ["LICENSE", "README.md", "CHANGELOG.md", "crates/amostra-render/LICENSE-DejaVu"] {
        let target = folder.join(Path::new(file).file_name().context("a file name")?);
        fs::copy(root.join(file), target).with_context(|| format!("copying {file}"))?;
    }
    for (shell, file) in COMPLETIONS {
        let script = output_of(Command::new(&binary).args(["completions", shell]))?;
        fs::write(folder.join("completions").join(file), script)?;
    }

    fs::create_dir_all(root.join("target/dist"))?;
    let path = root.join("target/dist").canonicalize()?.join(format!("{name}.tar.gz"));
    let mut archive = tar::Builder::new(GzEncoder::new(File::create(&path)?, Compression::best()));
    archive.append_dir_all(&name, &folder)?;
    // The README's commands and links need these.
    for manual in ["docs", "fixtures"] {
        archive.append_dir_all(Path::new(&name).join(manual), root.join(manual))?;
    }
    archive.into_inner()?.finish()?;
    println!("{}", path.display());
    if r::is_installed() {
        let source = r::source_package(&r::static_library(true)?, &root.join("target/dist"))?;
        println!("{}", source.display());
    } else {
        eprintln!("R is not on the PATH, so its source package was not built");
    }
    Ok(())
}

/// Runs `cargo build`, and returns where Cargo says that it put each file.
pub fn built_files(arguments: &[&str]) -> Result<Vec<PathBuf>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--message-format", "json-render-diagnostics"]);
    let messages = output_of(cargo.args(arguments).current_dir(crate::root()))?;
    let mut files = Vec::new();
    for message in serde_json::Deserializer::from_slice(&messages).into_iter::<serde_json::Value>()
    {
        let message = message?;
        let names = message["filenames"].as_array().into_iter().flatten();
        files.extend(names.filter_map(|name| name.as_str().map(PathBuf::from)));
    }
    Ok(files)
}
