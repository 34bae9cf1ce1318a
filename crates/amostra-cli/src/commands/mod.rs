//! The subcommands: each turns its arguments into one call of the `amostra` crate.

mod em;
mod files;
mod learning;
mod raw_plot;
mod regression;
mod resampling;
mod smoothing;
mod survey;

use std::io::Write;
use std::path::PathBuf;

use amostra::{Column, Options, Report};
use clap::{CommandFactory, Subcommand};

/// What the options that every command shares have said.
pub struct Context {
    /// The level, seed, progress hook and whether to plot; `By::options` adds the groups.
    pub options: Options,
    /// `--out`. A command that writes the file itself takes the path from here.
    pub out: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Survey(survey::Command),
    #[command(flatten)]
    Resampling(resampling::Command),
    #[command(flatten)]
    Smoothing(smoothing::Command),
    #[command(flatten)]
    Regression(regression::Command),
    #[command(flatten)]
    Learning(learning::Command),
    #[command(flatten)]
    Em(em::Command),
    #[command(flatten)]
    Files(files::Command),
    #[command(flatten)]
    RawPlot(raw_plot::Command),
    /// Print a script that completes amostra's commands in a shell
    #[command(
        after_help = "Example:\n  amostra completions bash > ~/.local/share/bash-completion/completions/amostra"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn run(self, context: &mut Context) -> anyhow::Result<Report> {
        match self {
            Self::Survey(command) => command.run(context),
            Self::Resampling(command) => command.run(context),
            Self::Smoothing(command) => command.run(context),
            Self::Regression(command) => command.run(context),
            Self::Learning(command) => command.run(context),
            Self::Em(command) => command.run(context),
            Self::Files(command) => command.run(context),
            Self::RawPlot(command) => command.run(context),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "amostra", &mut script);
                std::io::stdout().write_all(&script)?;
                Ok(Report::new(Column::into_batch([])?))
            }
        }
    }
}
