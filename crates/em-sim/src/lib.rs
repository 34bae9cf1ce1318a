#![doc = include_str!("../README.md")]

mod driver;
mod error;
mod latent;
mod mixture;
mod model;
mod study;
mod wald;

pub use driver::{Acceleration, Em, EmFit, Status, Step};
pub use error::Error;
pub use latent::{
    Cell, LatentFit, LatentModel, LatentSample, LatentStudy, LatentTable, Posterior, Prediction,
    Scenario,
};
pub use mixture::{Candidate, Component, Family, Mixture, MixtureFit, Starts};
pub use model::Model;
pub use rand::Rng;
pub use stat_math::random::FastStream;
pub use stat_types::{
    Adjustment, Cancelled, Estimate, Groups, Interval, LengthMismatch, Level, Members, Observer,
    Progress, Seed, Task,
};
pub use study::{Measure, Outcome, Performance, Record, Study, Summary};
