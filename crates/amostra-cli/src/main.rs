//! The `amostra` command: it reads the arguments, calls the `amostra` crate and prints the report.

mod allocator;
mod argument_files;
mod commands;
mod input;
mod output;
mod plot;
mod pnadc;
mod progress;

use std::io::{self, Write};
use std::num::NonZeroU16;
use std::process::ExitCode;

use amostra::report::printable;
use amostra::{Level, Options, Seed};
use clap::Parser;

use commands::{Command, Context};
use output::Output;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

/// Estimates from a sample, with an honest measure of their uncertainty
#[derive(Parser)]
#[command(
    name = "amostra",
    version,
    term_width = 100,
    after_help = "\
Example:
  amostra survey mean fixtures/apistrat.csv -y api00 --weights pw --strata stype --fpc fpc

@FILE anywhere among the arguments reads more of them from FILE."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    output: Output,

    /// Level of the confidence intervals
    #[arg(long, global = true, default_value = "0.95", value_parser = level, help_heading = "Run")]
    level: Level,

    /// Seed of the random draws; without it, one is drawn and reported
    #[arg(long, global = true, value_name = "N", help_heading = "Run")]
    seed: Option<u64>,

    /// Threads to use, which changes no result [default: every core]
    #[arg(long, global = true, value_name = "N", help_heading = "Run")]
    threads: Option<NonZeroU16>,
}

fn level(text: &str) -> anyhow::Result<Level> {
    Ok(Level::new(text.parse()?)?)
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    let message: Vec<_> =
        error.to_string().lines().map(|line| printable(line).into_owned()).collect();
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "error: {}", message.join("\n"));
    let is_usage = error.downcast_ref().is_some_and(amostra::Error::is_usage);
    ExitCode::from(if is_usage { 2 } else { 1 })
}

fn run() -> anyhow::Result<()> {
    /// More threads than this only use up memory.
    const MOST_THREADS: usize = 512;
    let Cli { command, output, level, seed, threads } =
        Cli::parse_from(argument_files::expand(std::env::args_os())?);
    if let Some(threads) = threads {
        rayon::ThreadPoolBuilder::new()
            .num_threads(usize::from(threads.get()).min(MOST_THREADS))
            .build_global()?;
    }
    output.check()?;
    let options = Options {
        by: Vec::new(),
        level,
        seed: seed.map(Seed::new),
        progress: progress::on_terminal(),
        figure: output.plot.is_some(),
    };
    let mut context = Context { options, out: output.out.clone() };
    let report = command.run(&mut context)?;
    output.deliver(&report, context.out.as_deref())?;
    // The process is ending, and the system frees a large report faster than we can.
    std::mem::forget(report);
    Ok(())
}
