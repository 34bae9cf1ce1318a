#![doc = include_str!("../README.md")]

mod design;
mod draw;
mod engine;
mod error;
mod estimates;
mod estimator;
mod glm;
mod imputed;
mod plan;
mod query;
mod replicates;
mod rows;
mod sparse;
mod stages;
mod statistics;
mod weighting;

pub use design::{Design, DesignBuilder, LonelyPsu, WeightSummary};
pub use draw::{Rotation, Sample, Sampler, SamplerBuilder, Selection};
pub use error::Error;
pub use estimates::{Estimates, Row};
pub use estimator::{Estimator, Fit, Note};
pub use glm::Glm;
pub use plan::{Allocation, Allocator, PlanError, SampleSize, stratum_sds};
pub use query::{Contrast, Query};
pub use rand;
pub use regress::{Error as RegressionError, Family, Margins, Predictors, Scenario, WaldTest};
pub use replicates::{
    Band, Centre, ReplicateKind, ReplicateSource, ReplicateWeights, Replicates, SourceError,
};
pub use stat_math::linalg::Matrix;
pub use stat_math::nalgebra;
pub use stat_math::random::stream;
pub use stat_types::{
    Adjustment, Cancelled, Error as InputError, Estimate, Groups, Interval, Intervals,
    LengthMismatch, Level, Members, Observer, Progress, Seed, Task,
};
pub use statistics::{
    Aggregate, Function, Index, KernelWeights, PovertyLine, QuantileInterval, RaoScott,
};
pub use weighting::{Calibration, Distance, response_classes};
