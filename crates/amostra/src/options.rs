use stat_types::{Level, Progress, Seed};

use crate::settings::Settings;

/// The settings that every analysis shares.
#[derive(Debug, Clone, Settings)]
pub struct Options {
    /// One result for each combination of these columns.
    #[setting(kind = Column)]
    pub by: Vec<String>,
    /// Add the rows over all values of each of those columns, under the key `Total`.
    pub totals: bool,
    /// Level of the confidence intervals.
    #[setting(section = "Run")]
    pub level: Level,
    /// Seed of the random draws; without it, one is drawn and reported.
    pub seed: Option<Seed>,
    /// Where long computations report, and learn that they must stop.
    #[setting(skip)]
    pub progress: Progress,
    /// Whether to make the figure in the same pass; see [`Report::figure`](crate::Report::figure()).
    #[setting(skip)]
    pub figure: bool,
    /// Whether to keep a fitted model in [`Report::model`](crate::Report::model).
    #[setting(skip)]
    pub model: bool,
}

impl Options {
    /// The default settings, with one result per combination of `columns`.
    pub fn by(columns: &[&str]) -> Self {
        Self { by: columns.iter().map(ToString::to_string).collect(), ..Self::default() }
    }

    /// The seed asked for, or else a fresh one. Within an analysis it is always the same.
    pub(crate) fn draw_seed(&self) -> Seed {
        self.seed.unwrap_or_else(Seed::random)
    }

    /// The hook for a method that runs once in each group. Groups run side by side, so there it
    /// shows no progress and only stops them.
    pub(crate) fn progress_in_group(&self) -> Progress {
        if self.by.is_empty() { self.progress.clone() } else { self.progress.silent() }
    }
}
