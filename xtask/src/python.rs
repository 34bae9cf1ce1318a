//! Builds the Python package in an environment of its own, and checks it.

use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::Result;

use crate::process::{program, succeed};

const REQUIREMENTS: &str = "crates/amostra-python/tests/requirements.txt";

/// `more_tests` are files for pytest to run besides the package's own.
pub fn run(release: bool, more_tests: &[PathBuf]) -> Result<()> {
    let folder = crate::root().join("target/python/environment");
    let programs = folder.join(if cfg!(windows) { "Scripts" } else { "bin" });
    let run = |name: &OsStr, arguments: &[&str]| {
        succeed(program(name, arguments).current_dir(crate::root()).env("VIRTUAL_ENV", &folder))
    };
    let python = programs.join("python");
    let module = |arguments: &[&str]| run(python.as_os_str(), &[&["-m"], arguments].concat());

    if !programs.exists() {
        let system = std::env::var_os("PYTHON").unwrap_or("python3".into());
        run(&system, &["-m", "venv", &folder.to_string_lossy()])?;
    }
    module(&["pip", "install", "--quiet", "--requirement", REQUIREMENTS])?;
    let profile = if release { "release" } else { "dev" };
    run(programs.join("maturin").as_os_str(), &["develop", "--profile", profile])?;
    module(&["ruff", "check", "crates/amostra-python"])?;
    module(&[
        "ruff",
        "format",
        "--check",
        "--exclude",
        "_commands.py,_options.py",
        "crates/amostra-python",
    ])?;
    module(&["mypy"])?;
    module(&["mypy.stubtest", "--mypy-config-file", "pyproject.toml", "amostra._native"])?;
    let more: Vec<String> = more_tests.iter().map(|path| path.display().to_string()).collect();
    let tests = ["pytest", "--quiet", "-c", "pyproject.toml", "crates/amostra-python/tests"];
    module(&tests.into_iter().chain(more.iter().map(String::as_str)).collect::<Vec<_>>())
}
