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
mod claims;
mod draw;
mod drawn;
mod size;

pub use allocate::Allocate;
pub use claims::{Guides, Rule};
pub use draw::Draw;
pub use size::Size;
pub use survey_core::Selection;

use survey_core::PlanError;

use crate::Error;

/// An error that names no row.
fn unplaced(error: PlanError) -> Error {
    match error {
        PlanError::Setting { .. } | PlanError::Conflict(_) => Error::usage(error.to_string()),
        _ => Error::data(error.to_string()),
    }
}
