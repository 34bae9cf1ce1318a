//! A bootstrap's rows, summary and notes.

use resample::{Limits, Method, Resampled};

use super::RegressionScheme;
use super::boot::ByTerm;
use crate::message::setting;
use crate::report::Part;
use crate::{Level, Matrix};

const FEW_ROWS: usize = 8;

pub(super) fn scheme_name(scheme: RegressionScheme) -> &'static str {
    match scheme {
        RegressionScheme::Pairs => "Pairs bootstrap",
        RegressionScheme::Residual => "Residual bootstrap",
        RegressionScheme::Wild => "Wild bootstrap",
        _ => "Bootstrap",
    }
}

/// Adds a row for each interval of a term.
pub(super) fn add(part: &mut Part, term: &str, boot: &Resampled, n: usize, level: Level) {
    add_tested(part, term, boot, None, n, level);
}

/// The same, with a cell for a p-value if there is such a thing. Only the t interval shares its test.
pub(super) fn add_tested(
    part: &mut Part,
    term: &str,
    boot: &Resampled,
    p_value: Option<Option<f64>>,
    n: usize,
    level: Level,
) {
    for &method in boot.methods() {
        let limits = boot.limits(method, level);
        let found: Option<Limits> = limits.as_ref().ok().copied();
        let mut row = part.row();
        row.set("term", term)
            .set("interval", method.to_string())
            .set("estimate", boot.value())
            .set("bias", boot.bias())
            .set("corrected", boot.corrected())
            .set("std_error", boot.std_error())
            .interval(found.map(|limits| limits.interval))
            .set("conf_low_mcse", found.map(|limits| limits.lower_error))
            .set("conf_high_mcse", found.map(|limits| limits.upper_error));
        if let Some(p_value) = p_value {
            row.set("p_value", p_value.filter(|_| method == Method::T));
        }
        row.set("n", n).note(limits.err());
        if found.is_some_and(|limits| limits.at_extreme) && boot.std_error() > 0.0 {
            part.note(format!(
                "a BCa limit of {term} is the most extreme resample; raise {}",
                setting("reps")
            ));
        }
    }
    if boot.std_error() == 0.0 {
        part.note(format!(
            "{term} is the same in every resample, as with constant or heavily tied data, so its \
             interval is a single point"
        ));
    }
    if (2.0 * level.tail()..=0.5).contains(&boot.chance_beyond_data()) {
        part.note(format!(
            "in so small a sample {term} lies beyond all the values {:.0}% of the time, so the \
             interval covers less than {level}",
            100.0 * boot.chance_beyond_data()
        ));
    } else if n < FEW_ROWS {
        part.note(format!(
            "resamples of under {FEW_ROWS} rows say little of a population, so an interval may \
             cover much less than {level}"
        ));
    }
    if boot.undefined() > 0 {
        let (undefined, all) = (boot.undefined(), boot.replicates().len());
        part.note(format!(
            "{term} is undefined in {undefined} of {all} resamples, which are left out"
        ));
    }
}

/// Adds the row of a term that has no bootstrap.
pub(super) fn add_failed(part: &mut Part, term: &str, value: Option<f64>, why: &resample::Error) {
    part.row()
        .set("term", term)
        .set("interval", None::<String>)
        .set("estimate", value)
        .note(Some(why));
}

/// The covariance of the rows of these terms: one for each interval, or one for a term that failed.
pub(super) fn covariance<'a>(terms: impl IntoIterator<Item = Option<&'a Resampled>>) -> Matrix {
    let rows_of = |boot: Option<&'a Resampled>| {
        std::iter::repeat_n(boot, boot.map_or(1, |boot| boot.methods().len()))
    };
    let rows: Vec<Option<&Resampled>> = terms.into_iter().flat_map(rows_of).collect();
    Matrix::from_fn(rows.len(), rows.len(), |i, j| match rows[i].zip(rows[j]) {
        Some((a, b)) if std::ptr::eq(a, b) => a.std_error().powi(2),
        Some((a, b)) => a.covariance_with(b),
        None => f64::NAN,
    })
}

pub(super) fn summarise(part: &mut Part, terms: &ByTerm) {
    if let Some(length) = terms.first().and_then(|(_, boot)| boot.block_length()) {
        part.summarise("block_length", length);
    }
    if let Some(undefined) =
        terms.iter().map(|(_, boot)| boot.undefined()).max().filter(|&most| most > 0)
    {
        part.summarise("undefined", undefined);
    }
}
