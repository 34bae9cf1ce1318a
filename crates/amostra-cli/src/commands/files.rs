use amostra::Report;
use clap::Subcommand;

use super::Context;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _context: &mut Context) -> anyhow::Result<Report> {
        match self {}
    }
}
