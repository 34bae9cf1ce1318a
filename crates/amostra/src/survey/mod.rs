//! Estimates from complex surveys.
//!
//! ```
//! use amostra::survey::{DesignSpec, Statistic, Survey};
//! use amostra::{Data, Options};
//!
//! let design = DesignSpec {
//!     weights: Some("pw".into()),
//!     strata: vec!["stype".into()],
//!     fpc: vec!["fpc".into()],
//!     ..DesignSpec::default()
//! };
//! let mean = Survey::new(design, Statistic::Mean { y: vec!["api00".into()] });
//! let report = mean.run(&Data::open("../../fixtures/apistrat.csv")?, &Options::default())?;
//! assert!((report.numbers("std_error")?[0] - 9.408941).abs() < 1e-6);
//! # Ok::<(), amostra::Error>(())
//! ```

mod between;
mod build;
mod estimate;
mod figure;
mod glm;
mod margins;
mod replicates;
mod sample;
mod spec;
mod statistic;
mod weights;

pub use between::Between;
pub use estimate::Survey;
pub use glm::SurveyGlm;
pub(crate) use sample::Sample;
pub use spec::{DesignSpec, MakeReplicates, MarginSpec, NonResponse, ReplicateSpec, Totals};
pub use statistic::Statistic;
pub use survey_core::{
    Centre, Contrast, Distance, Intervals, LonelyPsu, QuantileInterval, ReplicateKind,
};
pub use weights::Weights;
