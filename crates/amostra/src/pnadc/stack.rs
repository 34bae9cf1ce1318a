//! Several periods in one table: which estimates span them, and how a total averages over them.

use pnadc::Pools;
use stat_formula::Derivation;
use stat_types::Groups;

use super::PERIOD;
use super::columns::{QUARTER, YEAR, present};
use super::design::Question;
use crate::survey::{DesignSpec, Totals};
use crate::{Column, Error, Frame, Result};

/// The periods of a table that has more than one.
pub(crate) struct Stack {
    periods: Groups,
    /// The periods that one row of the result draws on, both sides of a comparison together.
    rows: Pools,
    /// The periods that one domain draws on.
    domains: Pools,
}

impl Stack {
    pub(super) fn of(frame: &Frame, question: &Question) -> Result<Option<Self>> {
        if present(&frame.data().names(), &[PERIOD]).is_empty() {
            return Ok(None);
        }
        let periods = frame.identifiers(PERIOD)?;
        if periods.count() < 2 {
            return Ok(None);
        }
        let wanted = wanted_periods(frame, &periods)?;
        let by = frame.keys(question.by)?;
        let rows = Pools::new(&periods, by.groups(), &wanted);
        let domains = match question.between {
            None => rows.clone(),
            Some(column) => {
                let crossed = by.groups().cross(&frame.column(column)?.groups());
                let (domains, _) = crossed.map_err(|error| Error::method("keys", error))?;
                Pools::new(&periods, &domains, &wanted)
            }
        };
        Ok(Some(Self { periods, rows, domains }))
    }

    pub(super) fn spans_periods(&self) -> bool {
        self.rows.span_periods()
    }

    /// The frame with the design's weights and population totals divided among the periods that
    /// are pooled, so that a total counts the population once.
    pub(crate) fn averaged(
        &self,
        frame: &Frame,
        spec: &DesignSpec,
        variables: &[String],
    ) -> Result<Frame> {
        let mut averaged = frame.clone();
        if !self.domains.span_periods() {
            return Ok(averaged);
        }
        for name in variables {
            // Each of its levels would get only its periods' part of the average.
            if frame.is_categorical(name)? && is_date(frame.column(name)?, &self.periods) {
                let problem =
                    format!("`{name}` tells the periods apart; give it to --by, not to -y");
                return Err(Error::Usage(problem));
            }
        }
        let totals = spec.margins.iter().filter_map(|margin| match &margin.totals {
            Totals::Column(name) => Some(name),
            Totals::File(_) => None,
        });
        for name in spec.weights.iter().chain(totals) {
            let values = frame.weights(name)?;
            let sizes = self.periods.codes().iter().map(|&code| self.domains.size(code as usize));
            let shares: Vec<f64> =
                values.iter().zip(sizes).map(|(v, size)| v / size as f64).collect();
            averaged = averaged.replacing(Column::of_numbers(frame.column(name)?.name(), shares));
        }
        let note = format!(
            "a total over several periods is their average; add --by {PERIOD} for each one's own"
        );
        frame.data().note(note);
        Ok(averaged)
    }
}

/// The periods that the filter leaves. One in which a rare group merely has no one still counts,
/// as a zero; so a period is left out only by a filter that speaks of time.
fn wanted_periods(frame: &Frame, periods: &Groups) -> Result<Vec<bool>> {
    let mut wanted = vec![true; periods.count()];
    if let Some(selected) = frame.selected() {
        let mut has_rows = vec![false; periods.count()];
        for (&period, &is_selected) in periods.codes().iter().zip(selected) {
            has_rows[period as usize] |= is_selected;
        }
        if has_rows != wanted && filters_on_time(frame, periods)? {
            wanted = has_rows;
        }
    }
    Ok(wanted)
}

/// Whether the filter depends on a column of dates, or on any other with one value a period.
fn filters_on_time(frame: &Frame, periods: &Groups) -> Result<bool> {
    let data = frame.data();
    let Some(condition) = data.condition() else { return Ok(false) };
    let mut names = condition.columns().to_vec();
    for definition in data.derivations_of(&names)? {
        names.extend(definition.parse::<Derivation>()?.expr.columns().iter().cloned());
    }
    if !present(&names, &[PERIOD, YEAR, QUARTER]).is_empty() {
        return Ok(true);
    }
    // Deflators have one value a period in a single state, but a filter on real income is no date.
    names.retain(|name| data.is_stored(name) && !["Habitual", "Efetivo"].contains(&name.as_str()));
    Ok(data.read_all(&names)?.columns().iter().any(|column| is_date(column, periods)))
}

/// Whether a column varies between periods, and within none.
fn is_date(column: &Column, periods: &Groups) -> bool {
    let values = column.groups();
    values.count() > 1
        && periods.cross(&values).is_ok_and(|(both, _)| both.count() == periods.count())
}
