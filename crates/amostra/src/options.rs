use stat_types::{Level, Progress, Seed};

/// The settings that every analysis shares.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Columns whose combinations each get a result of their own.
    pub by: Vec<String>,
    /// The level of confidence intervals.
    pub level: Level,
    /// The seed of random draws. Without one, a fresh seed is drawn and reported.
    pub seed: Option<Seed>,
    /// Where long computations report.
    pub progress: Progress,
    /// Whether to describe a plot in [`Report::figure`](crate::Report::figure).
    pub figure: bool,
}

impl Options {
    /// The default settings, with one result per combination of `columns`.
    pub fn by(columns: &[&str]) -> Self {
        Self { by: columns.iter().map(ToString::to_string).collect(), ..Self::default() }
    }

    /// The seed asked for, or else a fresh one. Call it once in an analysis.
    pub(crate) fn draw_seed(&self) -> Seed {
        self.seed.unwrap_or_else(Seed::random)
    }
}
