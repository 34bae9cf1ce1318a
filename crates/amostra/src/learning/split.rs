use mlsample::{Scheme, Splitter};

use super::inputs::{Sampling, fault};
use crate::figure::{Axis, Figure, Layer};
use crate::settings::Settings;
use crate::{Analysis, Column, Data, Error, Options, Report, Result};

const SETS: [&str; 2] = ["train", "test"];

/// Divide the rows at random into a training set and a test set.
///
/// The table's rows, with a column `set` that is `train` or `test`. The summary counts them.
#[derive(Debug, Clone, Settings)]
pub struct Split {
    /// Share of the rows, or of the clusters, in the test set.
    #[setting(default = 0.2, value = "SHARE")]
    pub test: f64,
    /// Divide each group of this column in that proportion.
    #[setting(kind = Column)]
    pub strata: Option<String>,
    /// Keep the rows of each group of this column together.
    #[setting(kind = Column)]
    pub cluster: Option<String>,
}

impl Split {
    /// A simple random split.
    pub fn new(test: f64) -> Self {
        Self { test, ..Self::default() }
    }

    /// Runs it.
    ///
    /// # Errors
    /// A share that leaves a set empty, a missing cluster, or a column named `set`.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }
}

impl Analysis for Split {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "split"
    }

    fn estimates(&self) -> bool {
        false
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let names = data.names();
        if names.iter().any(|name| name == "set") {
            return Err(Error::data(
                "the table has a column `set` already; rename it, or leave it out with `convert`",
            ));
        }
        let frame = data.read(&names)?;
        let sampling = Sampling {
            strata: self.strata.clone(),
            cluster: self.cluster.clone(),
            ..Sampling::default()
        };
        let ([strata, clusters], seed) = (sampling.groups(&frame)?, options.draw_seed());
        let mut splitter = Splitter::new(frame.len(), Scheme::Holdout(self.test)).seed(seed);
        if let Some(strata) = &strata {
            splitter = splitter.strata(strata);
        }
        if let Some(clusters) = &clusters {
            splitter = splitter.clusters(clusters);
        }
        let folds = splitter.split().map_err(|error| fault(&frame, "split", error))?;

        let (test, mut sets) = (folds.test(0), vec![0; frame.len()]);
        test.iter().for_each(|&row| sets[row as usize] = 1);
        let set = Column::of_texts("set", SETS.map(Some)).take(&sets);
        let mut report =
            Report::on(data, Column::into_batch(frame.columns().iter().cloned().chain([set]))?);
        report
            .summarise("train", frame.len() - test.len())
            .summarise("test", test.len())
            .summarise("seed", seed);
        if options.figure {
            let keys = frame.keys(self.strata.as_slice())?;
            let mut counts = SETS.map(|_| vec![0.0; keys.groups().count()]);
            keys.groups()
                .codes()
                .iter()
                .zip(&sets)
                .for_each(|(&stratum, &set)| counts[set as usize][stratum as usize] += 1.0);
            let labels = (0..keys.groups().count()).map(|stratum| keys.label(stratum));
            let layer = |(set, counts): (&str, Vec<f64>)| {
                Layer::columns((0..counts.len()).map(|at| at as f64), counts).series(set)
            };
            let figure =
                Figure::new(Axis::categories("", labels), "rows").title("Training and test sets");
            report.figure = Some(figure.layers(SETS.into_iter().zip(counts).map(layer)));
        }
        Ok(report)
    }
}
