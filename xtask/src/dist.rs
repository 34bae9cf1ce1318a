//! The release archive: the binary, shell completions and licences.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "amostra.bash"),
    ("zsh", "_amostra"),
    ("fish", "amostra.fish"),
    ("powershell", "amostra.ps1"),
];

/// Builds `target/dist/amostra-VERSION-ARCH-OS.tar.gz`.
pub fn run() -> Result<()> {
    use std::env::consts::{ARCH, EXE_SUFFIX, OS};
    let root = crate::root();
    let binary = build(&root)?;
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
    Ok(())
}

/// Builds the binary, and returns where Cargo says that it put it.
fn build(root: &Path) -> Result<PathBuf> {
    let arguments =
        "build --release --locked --package amostra-cli --message-format json-render-diagnostics";
    let messages =
        output_of(Command::new(env!("CARGO")).current_dir(root).args(arguments.split(' ')))?;
    let mut messages =
        serde_json::Deserializer::from_slice(&messages).into_iter::<serde_json::Value>();
    let binary =
        messages.find_map(|message| message.ok()?["executable"].as_str().map(PathBuf::from));
    binary.context("Cargo built no binary")
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}
