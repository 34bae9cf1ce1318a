//! Builds the R package, and checks it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::process::{program, succeed};

const PACKAGE: &str = "crates/amostra-r";
/// Names a static library that is built already; see the package's `configure`.
const BUILT: &str = "AMOSTRA_LIBRARY";

/// `more_tests` are R scripts to run besides the package's own tests. Each is given `data`.
pub fn run(release: bool, more_tests: &[PathBuf], data: Option<&Path>) -> Result<()> {
    ensure!(is_installed(), "R is not on the PATH; {PACKAGE}/tools/install-r installs it");
    let library = static_library(release)?;
    let folder = crate::root().join("target/r");
    let source = source_package(&library, &folder)?;
    let checked = folder.canonicalize()?.join("amostra.Rcheck");

    // It installs the package, and runs its examples, its vignettes and testthat.
    let mut check = program("R", ["CMD", "check", "--no-manual"]);
    check.arg(&source).current_dir(&folder).env(BUILT, &library);
    // The check of dependencies would otherwise ask CRAN for its index.
    succeed(check.env("R_PROFILE_USER", package()?.join("tools/offline.R")))?;
    let log = fs::read_to_string(checked.join("00check.log"))?;
    ensure!(!log.contains("WARNING"), "R CMD check has a warning");
    // testthat skips a test that needs a package which is not installed.
    let log = fs::read_to_string(checked.join("tests/testthat.Rout"))?;
    ensure!(log.contains("FAIL 0 | WARN 0 | SKIP 0 |"), "a test warned or was skipped:\n{log}");

    let others = env::var_os("R_LIBS").unwrap_or_default();
    let libraries = env::join_paths([checked].into_iter().chain(env::split_paths(&others)))?;
    let lint = "lints <- lintr::lint_package(); print(lints); quit(status = length(lints) > 0)";
    succeed(program("Rscript", ["-e", lint]).current_dir(package()?).env("R_LIBS", &libraries))?;
    let page = |name| fs::read_to_string(crate::root().join(name));
    let manual = page("README.md")? + &page("docs/r.md")?;
    let blocks = manual.split("```r\n").skip(1).filter_map(|rest| rest.split("```").next());
    let script = std::path::absolute(folder.join("manual.R"))?;
    fs::write(&script, blocks.collect::<String>())?;
    succeed(program("Rscript", [script]).current_dir(crate::root()).env("R_LIBS", &libraries))?;
    for test in more_tests {
        let beside = test.with_file_name("../data");
        let arguments = [test.as_path(), data.unwrap_or(&beside)];
        succeed(program("Rscript", arguments).env("R_LIBS", &libraries))?;
    }
    Ok(())
}

pub fn is_installed() -> bool {
    Command::new("R").arg("--version").output().is_ok()
}

/// It is built with the whole workspace's features, so that it shares every other build.
pub fn static_library(release: bool) -> Result<PathBuf> {
    if let Some(built) = env::var_os(BUILT) {
        return Ok(std::path::absolute(built)?);
    }
    let profile = if release { "release" } else { "dev" };
    let files = crate::dist::built_files(&["--workspace", "--profile", profile])?;
    let is_ours = |file: &PathBuf| file.ends_with("libamostra_r.a");
    files.into_iter().find(is_ours).context("Cargo built no library for R")
}

/// Builds `amostra_VERSION.tar.gz` in `folder`. The library is needed only to run the vignettes.
pub fn source_package(library: &Path, folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let package = package()?;
    succeed(program("Rscript", ["bootstrap.R"]).current_dir(&package))?;
    let built = succeed(
        program("R", ["CMD", "build"]).arg(&package).current_dir(folder).env(BUILT, library),
    );
    fs::remove_file(package.join("tools/workspace.tar.gz"))?;
    built?;
    Ok(folder.canonicalize()?.join(format!("amostra_{}.tar.gz", env!("CARGO_PKG_VERSION"))))
}

fn package() -> Result<PathBuf> {
    Ok(crate::root().join(PACKAGE).canonicalize()?)
}
