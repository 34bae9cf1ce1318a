//! Estimates from complex surveys.
//!
//! A [`SurveyDesign`] is built once, and answers any number of questions:
//!
//! ```
//! use amostra::survey::{DesignSpec, Statistic, SurveyDesign};
//! use amostra::{Data, Options};
//!
//! let spec = DesignSpec {
//!     weights: Some("pw".into()),
//!     strata: vec!["stype".into()],
//!     fpc: vec!["fpc".into()],
//!     ..DesignSpec::default()
//! };
//! let options = Options::default();
//! let design = SurveyDesign::new(&Data::open("../../fixtures/apistrat.csv")?, &spec, &options)?;
//!
//! let mean = Statistic::Mean { y: vec!["api00".into()] };
//! assert!((design.ask(&mean, &options)?.numbers("std_error")?[0] - 9.408941).abs() < 1e-6);
//! let high_schools = design.filter("stype = 'H'")?.ask(&mean, &options)?;
//! assert_eq!(high_schools.numbers("n")?[0], 50.0);
//! # Ok::<(), amostra::Error>(())
//! ```

mod ahead;
mod between;
mod build;
mod describe;
mod design;
mod estimate;
mod figure;
mod glm;
mod imputations;
mod margins;
mod plausible;
mod replicates;
mod sample;
mod spec;
mod statistic;
mod transitions;
mod weights;

pub use between::{Between, Inference};
pub use design::{Survey, SurveyDesign};
pub use estimate::Estimate;
pub use glm::SurveyGlm;
pub(crate) use imputations::Answer;
pub use plausible::Plausible;
pub(crate) use plausible::PlausibleColumns;
pub(crate) use sample::{Question, Sample};
pub use spec::{DesignSpec, KnownTotal, MakeReplicates, MarginSpec, ReplicateType, Totals};
pub use statistic::{Estimand, Line, Statistic};
pub use survey_core::{Centre, Contrast, Distance, Index, Intervals, LonelyPsu};
pub use transitions::Transitions;
pub use weights::Weights;
