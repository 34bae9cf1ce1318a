use amostra::files::{Columns, Convert};
use amostra::{Error, Report};
use clap::Subcommand;

use super::Context;
use crate::input::Input;

#[derive(Subcommand)]
pub enum Command {
    /// List the columns of a table, with their types, labels and a few values
    #[command(after_help = "Example:\n  amostra columns fixtures/apistrat.csv --match api")]
    Columns {
        #[command(flatten)]
        input: Input,

        /// Only the columns with this text in their name or label
        #[arg(long = "match", value_name = "TEXT")]
        matching: Option<String>,
    },
    /// Rewrite a table in the format of --out, or with fewer columns or rows
    #[command(after_help = "\
Example:
  amostra convert fixtures/apipop.csv --columns cds,stype,api00 --out schools.parquet")]
    Convert {
        #[command(flatten)]
        input: Input,

        /// The columns to keep, in this order [default: all]
        #[arg(long, value_name = "A,B", value_delimiter = ',')]
        columns: Vec<String>,
    },
}

impl Command {
    pub fn run(self, context: &mut Context) -> anyhow::Result<Report> {
        // `convert` writes its file itself, so a wrong call must stop it before then.
        if context.options.figure {
            return Err(Error::Usage("this command draws no plot; leave out --plot".into()).into());
        }
        Ok(match self {
            Self::Columns { input, matching } => Columns { matching }.run(&input.open(context)?)?,
            Self::Convert { input, columns } => {
                let data = input.open(context)?;
                Convert { columns: data.rejoin(&columns), out: context.out.take() }.run(&data)?
            }
        })
    }
}
