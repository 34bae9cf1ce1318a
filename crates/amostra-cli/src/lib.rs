//! The `amostra` command: it reads the arguments, calls the `amostra` crate and prints the report.

mod argument_files;
mod arguments;
mod examples;
mod help;
mod output;
mod progress;

use std::ffi::OsString;
use std::io::{self, Write};

use amostra::render::printable;
use amostra::{Error, ErrorKind};
use clap::{ArgMatches, FromArgMatches};

use output::Output;

/// Runs the command on these words, the first of which is its name, and gives its exit status.
pub fn main(words: impl DoubleEndedIterator<Item = OsString>) -> u8 {
    let Err(error) = run(words) else { return 0 };
    if let Some(error) = error.downcast_ref::<clap::Error>() {
        let _ = error.print();
        return if error.use_stderr() { 2 } else { 0 };
    }
    if error
        .downcast_ref()
        .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return 0;
    }
    let ours: Option<&Error> = error.downcast_ref();
    let message = ours.map_or_else(|| error.to_string(), |e| e.message().spelled(arguments::spell));
    let lines: Vec<_> = message.lines().map(printable).collect();
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "error: {}", lines.join("\n"));
    if ours.is_some_and(|error| error.kind() == ErrorKind::Usage) { 2 } else { 1 }
}

fn run(words: impl DoubleEndedIterator<Item = OsString>) -> anyhow::Result<()> {
    let (words, argument_files) = argument_files::expand(words)?;
    // Describing every command's settings would take longer than a small job.
    let is_named = |name: &str| words.iter().any(|word| name.rsplit(' ').next() == word.to_str());
    let matches = help::program(&is_named).try_get_matches_from(&words)?;
    let (name, own) = subcommand(&matches);
    let Some(command) = amostra::command::Command::named(&name) else {
        return Ok(io::stdout().write_all(&help::completions(own))?);
    };
    let mut output = Output::from_arg_matches(own)?;
    output.start_threads()?;

    let mut call = arguments::call(command, own)?;
    call.reads = argument_files;
    call.options.progress = progress::on_terminal();
    output.prepare(command, &mut call)?;
    let mut report = command.run(call)?;
    arguments::spell_settings(&mut report);
    output.deliver(&report)?;
    // The process is ending, and the system frees a large report faster than we can.
    std::mem::forget(report);
    Ok(())
}

/// The words of the innermost subcommand, and its arguments.
fn subcommand(mut matches: &ArgMatches) -> (String, &ArgMatches) {
    let mut words = Vec::new();
    while let Some((word, inner)) = matches.subcommand() {
        words.push(word);
        matches = inner;
    }
    (words.join(" "), matches)
}
