//! A scratch folder in which to run commands.

use std::path::{Path, PathBuf};
use std::process::Output;

use serde_json::Value;
use tempfile::TempDir;

/// The root of the workspace.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// An empty folder. In its commands, `fixtures/…` means the project's fixtures.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Adds a file.
    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `amostra` with arguments written as in a shell, ready to run.
    pub fn command(&self, arguments: &str) -> assert_cmd::Command {
        let fixtures = format!("{}/fixtures/", root().display());
        let words = shlex::split(arguments).expect("balanced quotes");
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_amostra"));
        command
            .current_dir(self.0.path())
            .args(words.iter().map(|word| word.replace("fixtures/", &fixtures)));
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The standard output of a command that must succeed.
    pub fn text(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// The report of a command that must succeed.
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --format json"))).unwrap()
    }

    /// Asserts that a command ends with `status` and a message that holds each of `words`.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, words: &[&str]) {
        let output = self.run(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {message}");
        for word in words {
            assert!(message.contains(word), "{arguments}: no `{word}` in: {message}");
        }
    }
}

/// Asserts that a JSON number is within a relative `tolerance` of `expected`.
#[track_caller]
pub fn assert_close(found: &Value, expected: f64, tolerance: f64) {
    let is_close =
        found.as_f64().is_some_and(|found| (found - expected).abs() <= tolerance * expected.abs());
    assert!(is_close, "found {found}, expected {expected}");
}
