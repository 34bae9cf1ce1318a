//! Sample size, allocation and drawing.
//!
//! ```
//! use amostra::sampling::Draw;
//! use amostra::{Data, Options};
//!
//! let draw = Draw { strata: vec!["stype".to_owned()], ..Draw::new(200) };
//! let sample = draw.run(&Data::open("../../fixtures/apipop.csv")?, &Options::default())?;
//! assert_eq!(sample.numbers("weight")?.iter().sum::<f64>().round(), 6194.0);
//! # Ok::<(), amostra::Error>(())
//! ```

mod allocate;
mod draw;
mod drawn;
mod size;

pub use allocate::{Allocate, Rule, Total};
pub use draw::Draw;
pub use size::{Size, Target};
pub use survey_core::{SampleSize, Selection};

use survey_core::PlanError;

use crate::{Error, Frame, Keys, Result};

/// The strata that `names` make. Every row must have one.
fn strata_of(frame: &Frame, names: &[String]) -> Result<Keys> {
    for name in names {
        if frame.column(name)?.present().is_some() {
            frame.identifiers(name)?;
        }
    }
    frame.keys(names)
}

/// An error that names no row.
fn unplaced(error: PlanError) -> Error {
    match error {
        PlanError::Setting { .. } | PlanError::Conflict(_) => Error::Usage(error.to_string()),
        _ => Error::Data(error.to_string()),
    }
}
