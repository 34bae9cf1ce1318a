use amostra::raw_plot::{PlotKind, RawPlot};
use amostra::{Error, Report};
use clap::{Subcommand, ValueEnum};

use super::Context;
use crate::input::{By, Input};

#[derive(Subcommand)]
pub enum Command {
    /// Draw a scatter or box plot of the raw data
    #[command(after_help = "Examples:
  amostra plot fixtures/mtcars.csv -x hp -y mpg --colour cyl --plot cars.png
  amostra plot fixtures/apipop.csv -x stype -y api00 --plot schools.svg")]
    Plot {
        #[command(flatten)]
        input: Input,
        /// The column on the horizontal axis; without it, one box
        #[arg(short, value_name = "COLUMN")]
        x: Option<String>,
        /// The column on the vertical axis
        #[arg(short, value_name = "COLUMN")]
        y: String,
        /// What to draw [default: scatter if both columns hold numbers, else box]
        #[arg(long)]
        kind: Option<Kind>,
        /// Give each category of this column a colour
        #[arg(long, alias = "color", value_name = "COLUMN")]
        colour: Option<String>,
        /// Make these axes logarithmic
        #[arg(long, value_name = "AXES", value_delimiter = ',')]
        log: Vec<Axis>,
        #[command(flatten)]
        by: By,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    Scatter,
    Box,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Axis {
    X,
    Y,
}

impl Command {
    pub fn run(self, context: &mut Context) -> anyhow::Result<Report> {
        let Self::Plot { input, x, y, kind, colour, log, by } = self;
        if !context.options.figure {
            return Err(Error::Usage("name the picture with --plot FILE.svg or .png".into()).into());
        }
        let kind = kind.map(|kind| match kind {
            Kind::Scatter => PlotKind::Scatter,
            Kind::Box => PlotKind::Box,
        });
        let [log_x, log_y] = [Axis::X, Axis::Y].map(|axis| log.contains(&axis));
        let plot = RawPlot { x, y, kind, colour, log_x, log_y };
        let (data, options) = input.open_by(&by, context)?;
        Ok(plot.run(&data, &options)?)
    }
}
