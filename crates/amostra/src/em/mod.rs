//! EM fits and simulation studies.
//!
//! ```
//! use amostra::em::{Fit, Model};
//! use amostra::{Data, Options};
//!
//! let columns = vec!["eruptions".to_owned(), "waiting".to_owned()];
//! let fit = Fit { components: Some(1..=3), ..Fit::new(Model::GaussianMixture, columns) };
//! let report = fit.run(&Data::open("../../fixtures/faithful.csv")?, &Options::default())?;
//! assert_eq!(report.summary_number("components"), Some(2.0));
//! # Ok::<(), amostra::Error>(())
//! ```

mod figures;
mod fit;
mod latent;
mod mixture;
mod study;

pub use em_sim::{Acceleration, LatentModel};
pub use fit::{Fit, Model};
pub use study::{Simulate, Study};

use crate::settings::choices;
use crate::{Error, Frame};

choices!(LatentModel { "poisson-exponential" => PoissonExponential, "bernoulli-beta" => BernoulliBeta });

fn name_of(model: LatentModel) -> &'static str {
    match model {
        LatentModel::PoissonExponential => "Poisson–exponential",
        _ => "Bernoulli–beta",
    }
}

/// An error of a fit to `columns`, in the table's terms.
fn fault(frame: &Frame, columns: &[String], error: em_sim::Error) -> Error {
    match error {
        em_sim::Error::Value { row, column, expected, .. } => {
            frame.bad_value(&columns[column], row, &format!("this model needs {expected}"))
        }
        em_sim::Error::Constant { column } => {
            Error::data(format!("column `{}` has the same value in every row", columns[column]))
        }
        em_sim::Error::Setting { .. } => Error::usage(error.to_string()),
        _ => frame.fault(&format!("`{}`", columns.join("`, `")), error.row(), error),
    }
}
