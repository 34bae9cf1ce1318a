//! EM fits and simulation studies.
//!
//! ```
//! use amostra::em::{Family, Fit, Model};
//! use amostra::{Data, Options};
//!
//! let columns = vec!["eruptions".to_owned(), "waiting".to_owned()];
//! let model = Model::mixture(Family::Gaussian, columns, 1..=3);
//! let report = Fit::new(model).run(&Data::open("../../fixtures/faithful.csv")?, &Options::default())?;
//! assert_eq!(report.summary_number("components"), Some(2.0));
//! # Ok::<(), amostra::Error>(())
//! ```

mod figures;
mod fit;
mod latent;
mod mixture;
mod study;

pub use em_sim::{Acceleration, Em, Family, LatentModel, Scenario};
pub use fit::{Fit, Fitted, Model};
pub use study::{Simulate, Study};

use crate::{Error, Frame};

fn name_of(model: LatentModel) -> &'static str {
    match model {
        LatentModel::PoissonExponential => "Poisson–exponential",
        LatentModel::BernoulliBeta => "Bernoulli–beta",
    }
}

/// An error of a fit to `columns`, in the table's terms.
fn fault(frame: &Frame, columns: &[String], error: em_sim::Error) -> Error {
    match error {
        em_sim::Error::Value { row, column, expected, .. } => {
            frame.bad_value(&columns[column], row, &format!("this model needs {expected}"))
        }
        em_sim::Error::Constant { column } => {
            Error::Data(format!("column `{}` has the same value in every row", columns[column]))
        }
        em_sim::Error::Setting { .. } => Error::Usage(error.to_string()),
        _ => frame.fault(&format!("`{}`", columns.join("`, `")), error.row(), error),
    }
}
