use serde::Serialize;
use serde_json::{Map, Value};

/// How a report was made: enough to make it again from the same table.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Record {
    /// The version of amostra.
    pub version: &'static str,
    /// The analysis, such as `survey mean`.
    pub command: &'static str,
    /// Every setting that has a value, defaults included, with the design, derived columns and filter.
    pub settings: Map<String, Value>,
    /// The level of its intervals.
    pub level: f64,
    /// The seed, if anything was drawn.
    pub seed: Option<u64>,
    /// Where its standard errors come from, such as `linearised`.
    pub variance: Option<String>,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION"),
            command: "",
            settings: Map::new(),
            level: crate::Level::default().get(),
            seed: None,
            variance: None,
        }
    }
}
