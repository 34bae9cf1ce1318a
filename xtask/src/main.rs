//! Development tasks, run as `cargo xtask TASK`.

mod coverage;
mod dist;
mod fixture;
mod generate;
mod links;
mod process;
mod python;
mod r;
mod replicate;

use std::path::{Path, PathBuf};

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compute the published worked examples again, and fail if one differs
    Replicate {
        /// A folder with the data sets that the project may not hold
        #[arg(long, value_name = "DIR")]
        data: Option<PathBuf>,
    },
    /// Write the synthetic PNAD Contínua files in fixtures/pnadc again
    Fixture,
    /// Write again what is made from the settings, such as docs/reference.md
    Generate,
    /// Build the Python package in an environment of its own, and run Ruff, mypy and pytest
    Python {
        /// Build it with optimisation
        #[arg(long)]
        release: bool,
        /// More files for pytest
        tests: Vec<PathBuf>,
    },
    /// Build the R package, and run R CMD check, testthat and lintr
    R {
        /// Build it with optimisation
        #[arg(long)]
        release: bool,
        /// More R scripts to run, each with the folder of data as its argument
        tests: Vec<PathBuf>,
        /// That folder [default: ../data, from each script's own]
        #[arg(long, value_name = "DIR")]
        data: Option<PathBuf>,
    },
    /// Spoil real keys of PNAD Contínua, link them, and count the links that are found and false
    Links {
        /// A folder of Parquet files with the keys, under IBGE's names
        #[arg(value_name = "DIR")]
        keys: PathBuf,
    },
    /// Build an archive of the binary with its completions, manual and licences, and R's source package
    Dist,
    /// Run every check that a change must pass
    Ci,
    /// Measure how often the intervals hold the truth, and write the tables in docs/coverage
    Coverage {
        /// The tables to make [default: all]
        topics: Vec<coverage::Topic>,
        /// Take few samples, and write nothing
        #[arg(long)]
        quick: bool,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Replicate { data } => replicate::run(data),
        Task::Fixture => fixture::run(),
        Task::Generate => generate::run(),
        Task::Python { release, tests } => python::run(release, &tests),
        Task::R { release, tests, data } => r::run(release, &tests, data.as_deref()),
        Task::Links { keys } => links::run(&keys),
        Task::Dist => dist::run(),
        Task::Ci => process::succeed(&mut process::program("bash", [root().join(".ci/run")])),
        Task::Coverage { topics, quick } => coverage::run(&topics, quick),
    }
}

/// The root of the workspace.
fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}
