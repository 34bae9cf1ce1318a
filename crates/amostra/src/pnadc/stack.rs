//! Several periods in one table: which of them a question pools.

use pnadc::Pools;
use stat_formula::Derivation;
use stat_types::Groups;

use super::PERIOD;
use super::columns::{QUARTER, YEAR, present};
use crate::message::setting;
use crate::survey::{DesignSpec, Question, Totals};
use crate::{Column, Data, Error, Frame, Result};

/// The period of each row, if there is more than one.
pub(crate) fn periods(data: &Data) -> Result<Option<Groups>> {
    if present(&data.names(), &[PERIOD]).is_empty() {
        return Ok(None);
    }
    let periods = data.unfiltered().read_all(&[PERIOD])?.identifiers(PERIOD)?;
    Ok(Some(periods).filter(|periods| periods.count() > 1))
}

/// How a question treats stacked periods. Questions that treat them alike share a design.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Pooling {
    /// Whether a row of the result draws on several, both sides of a comparison together.
    pub spans_periods: bool,
    /// The periods that a total averages over, if any does.
    averaged: Option<Pools>,
}

impl Pooling {
    pub fn of(periods: &Groups, frame: &Frame, question: &Question) -> Result<Self> {
        let wanted = wanted_periods(frame, periods)?;
        let by = frame.keys(question.by)?;
        let rows = Pools::new(periods, by.groups(), &wanted);
        let spans_periods = rows.span_periods();
        let domains = match question.between {
            Some(column) if question.is_total => {
                let crossed = by.groups().cross(&frame.column(column)?.groups());
                let (domains, _) = crossed.map_err(|error| Error::method("keys", error))?;
                Pools::new(periods, &domains, &wanted)
            }
            _ => rows,
        };
        if !(question.is_total && domains.span_periods()) {
            return Ok(Self { spans_periods, averaged: None });
        }
        let by = setting("by");
        for name in question.variables {
            // Each of its levels would get only its periods' part of the average.
            if frame.is_categorical(name)?
                && Pools::tells_apart(periods, &frame.column(name)?.groups())
            {
                let y = setting("y");
                return Err(Error::usage(format!(
                    "`{name}` tells the periods apart; give it to {by}, not to {y}"
                )));
            }
        }
        frame.data().note(format!(
            "a total over several periods is their average; add {} for each one's own",
            crate::message::set_to("by", PERIOD)
        ));
        Ok(Self { spans_periods, averaged: Some(domains) })
    }

    /// The frame with the design's weights and population totals as [`Pools::average`] has them.
    pub fn averaged(&self, mut frame: Frame, periods: &Groups, spec: &DesignSpec) -> Result<Frame> {
        let Some(pools) = &self.averaged else { return Ok(frame) };
        let totals = spec.margins.iter().filter_map(|margin| match &margin.totals {
            Totals::Column(name) => Some(name),
            _ => None,
        });
        for name in spec.weights.iter().chain(totals) {
            let shares = pools.average(periods, &frame.weights(name)?);
            let column = Column::of_numbers(frame.column(name)?.name(), shares);
            frame = frame.replacing(column);
        }
        Ok(frame)
    }
}

/// The periods that the filter leaves. One in which a rare group merely has no one still counts,
/// as a zero; so a period is left out only by a filter that speaks of time.
fn wanted_periods(frame: &Frame, periods: &Groups) -> Result<Vec<bool>> {
    if let Some(selected) = frame.selected() {
        let has_rows = Pools::having_rows(periods, selected);
        if has_rows.contains(&false) && filters_on_time(frame.data(), periods)? {
            return Ok(has_rows);
        }
    }
    Ok(vec![true; periods.count()])
}

/// Whether the filter depends on a column of dates, or on any other with one value a period.
fn filters_on_time(data: &Data, periods: &Groups) -> Result<bool> {
    let Some(condition) = data.condition() else { return Ok(false) };
    let mut names = condition.columns().to_vec();
    names.extend(data.foreign_inputs(&names)?);
    for definition in data.derivations_of(&names)? {
        names.extend(definition.parse::<Derivation>()?.expr.columns().iter().cloned());
    }
    if !present(&names, &[PERIOD, YEAR, QUARTER]).is_empty() {
        return Ok(true);
    }
    // Deflators have one value a period in a single state, but a filter on real income is no date.
    names.retain(|name| data.is_stored(name) && !["Habitual", "Efetivo"].contains(&name.as_str()));
    let frame = data.read_all(&names)?;
    Ok(frame.columns().iter().any(|column| Pools::tells_apart(periods, &column.groups())))
}
