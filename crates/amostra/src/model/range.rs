//! The range of a new observation around a forest's prediction.

use stat_formula::Column;

use super::Model;
use crate::message::setting;
use crate::{Error, Level, Report, Result};

/// Adds `range_low` and `range_high` to the predictions of trees.
pub(super) fn add(model: &Model, level: Level, report: &mut Report) -> Result<()> {
    let no_range =
        |reason: &str| Error::usage(format!("there is no {}: {reason}", setting("range")));
    if model.classes().is_some() {
        return Err(no_range(
            "a new observation is one of the classes, with the predicted probabilities",
        ));
    }
    let residuals = model.residuals.as_ref().ok_or_else(|| {
        no_range(
            "it comes from a forest's out-of-bag residuals, and this model is a single tree, or was \
             saved by an earlier release and needs fitting again",
        )
    })?;
    let range = (residuals.range(level)).ok_or_else(|| {
        no_range(&format!("the forest has kept too few residuals for a level of {level}"))
    })?;
    let predictions = report.numbers("prediction")?;
    let mut columns = Column::all_of(&report.rows)?;
    for (name, shift) in [("range_low", range.lower()), ("range_high", range.upper())] {
        columns.push(Column::of_numbers(
            name,
            predictions.iter().map(|own| own + shift).collect::<Vec<_>>(),
        ));
    }
    report.rows = Column::into_batch(columns)?;
    report.note(format!(
        "the range is for {level} of new observations like those of the fit; it is equally wide \
         everywhere, so it misses more where they scatter more"
    ));
    Ok(())
}
