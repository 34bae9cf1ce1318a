//! Smooth functions of several estimates.

use stat_math::arithmetic::{Arithmetic, Undefined};
use stat_math::parallel;
use stat_math::vector::{sum, sum_of};
use stat_types::{Estimate, Interval};

use super::aggregate::{Aggregate, Part};
use super::custom::outcomes;
use super::{Plan, QuantileInterval, Scope, Statistic, is_rounding};
use crate::engine::{Cells, Per, Summed, Sums};
use crate::{Design, Error, Fit, Note, Query};

/// Arithmetic over [`Aggregate`]s; see [`Design::function`].
pub type Function<'a> = Arithmetic<Aggregate<'a>>;

impl Design {
    /// A smooth function of aggregates. A linearised design combines their influence values by
    /// the chain rule, and a replicated one evaluates the function in each replicate. R's
    /// `svycontrast`.
    ///
    /// ```
    /// use survey_core::{Aggregate, Design, Function};
    ///
    /// let pay = [30.0, 42.0, 24.0, 31.0, 12.0, 15.0];
    /// let women = [true, false, true, false, true, false];
    /// let men = women.map(|is_woman| !is_woman);
    /// let mean = |rows| Function::of(Aggregate::mean(&pay).filter(rows));
    /// let design = Design::unweighted(6).build()?;
    /// let gap = design.function("gap", 1.0 - mean(&women) / mean(&men)).estimate()?;
    /// assert!((gap.value().unwrap() - 0.25).abs() < 1e-12);
    /// # Ok::<(), survey_core::Error>(())
    /// ```
    pub fn function<'a>(&'a self, name: impl Into<String>, function: Function<'a>) -> Query<'a> {
        Query::new(self, Named { name: name.into(), function })
    }
}

struct Named<'a> {
    name: String,
    function: Function<'a>,
}

impl Statistic for Named<'_> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        self.function.inputs().iter().try_for_each(|aggregate| aggregate.check(rows))
    }

    fn terms(&self) -> Vec<String> {
        vec![self.name.clone()]
    }

    fn usable(&self, rows: usize) -> Vec<bool> {
        let mut usable = vec![false; rows];
        for aggregate in self.function.inputs() {
            usable.iter_mut().enumerate().for_each(|(row, usable)| *usable |= aggregate.uses(row));
        }
        usable
    }

    /// The slope of a quantile follows from the error of the share below it, so that comes first.
    fn plan<'a>(&'a self, design: &'a Design, scope: &'a Scope) -> Plan<'a> {
        let (cells, aggregates) = (&scope.cells, self.function.inputs());
        let fit = |cell: usize| {
            scope.progress.check().map_err(|stopped| Note::Other(stopped.to_string()))?;
            FunctionFit::new(&self.function, design, cells.of(cell))
        };
        let mut fits = parallel::map(cells.count(), cells.rows().len() * aggregates.len(), fit);
        let quantiles: Vec<(usize, f64)> = (0..aggregates.len())
            .filter_map(|at| Some((at, aggregates[at].probability()?)))
            .collect();
        let share_below = |&(at, _): &(usize, f64)| Sums {
            cells: cells.clone(),
            values: Some(influence_by_row(&fits, at, cells, design.rows()).into()),
            per: Per::Nothing,
            study: None,
        };
        let sums = quantiles.iter().map(share_below).collect();

        let finish = move |summed: Vec<Vec<Summed>>| {
            let metric = design.metric();
            for (&(at, p), shares) in quantiles.iter().zip(summed) {
                for (cell, (fit, share)) in fits.iter_mut().zip(shares).enumerate() {
                    let Ok(fit) = fit else { continue };
                    let t = scope.woodruff_t(design, cell, false);
                    fit.set_slope(at, p, t * metric.variance(&share.quantity).sqrt());
                }
            }
            let jumps: Vec<Option<Jumps>> =
                fits.iter().map(|fit| fit.as_ref().ok()?.jumps()).collect();
            let boxed = |fit: Result<FunctionFit<'a>, Note>| Ok(Box::new(fit?) as Box<dyn Fit>);
            let fitted = design.measure_fits(fits.into_iter().map(boxed).collect(), 1, scope)?;
            let of_cell = |(fitted, jumps)| {
                let mut outcomes = outcomes(fitted, &metric, |_| 0.0, false)?;
                outcomes[0].jumps = jumps;
                Ok(outcomes)
            };
            Ok(fitted.into_iter().zip(jumps).map(of_cell).collect())
        };
        Plan { sums, finish: Box::new(finish) }
    }
}

/// Each row's influence on one of the aggregates of its cell.
fn influence_by_row(
    fits: &[Result<FunctionFit, Note>],
    aggregate: usize,
    cells: &Cells,
    rows: usize,
) -> Vec<f64> {
    let mut values = vec![0.0; rows];
    for (cell, fit) in fits.iter().enumerate() {
        let Ok(fit) = fit else { continue };
        let (Part { places, influence, .. }, rows) = (&fit.parts[aggregate], cells.of(cell));
        for (&place, &influence) in places.iter().zip(influence) {
            values[rows[place as usize] as usize] = influence;
        }
    }
    values
}

struct FunctionFit<'a> {
    function: &'a Function<'a>,
    parts: Vec<Part>,
    value: [f64; 1],
    gradient: Vec<f64>,
    /// Of all the domain's rows.
    weight: f64,
    /// Why its variance cannot be known, if it cannot.
    objection: Option<Note>,
    /// The quantiles that are among heaped values, each with Woodruff's interval.
    heaped: Vec<(usize, Interval)>,
}

/// How far a function moves when its quantiles jump to the next heaps. Such a quantile often lies at
/// one end of its own interval, so a symmetric one would stop halfway to the other.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Jumps {
    /// The function with all of them at the limits that lower it, and at those that raise it.
    corners: [f64; 2],
    /// What the standard error leaves out on either side.
    excess: [f64; 2],
}

impl Jumps {
    pub fn widened(&self, estimate: Estimate) -> Estimate {
        let Some(own) = estimate.interval() else { return estimate };
        let lower = (own.lower() - self.excess[0]).min(self.corners[0]);
        let upper = (own.upper() + self.excess[1]).max(self.corners[1]);
        estimate.with_interval(Interval::new(lower, upper))
    }
}

impl<'a> FunctionFit<'a> {
    fn new(function: &'a Function<'a>, design: &Design, rows: &[u32]) -> Result<Self, Note> {
        let aggregates = function.inputs();
        let part = |at: usize| aggregates[at].part(design, rows);
        let parts = parallel::map(aggregates.len(), rows.len() * aggregates.len(), part);
        let parts: Vec<Part> = parts.into_iter().collect::<Result<_, _>>()?;
        let values: Vec<f64> = parts.iter().map(|part| part.value).collect();
        let gradient = function.gradient(&values)?;
        let is_confined = |(part, of): (&Part, &Aggregate)| part.psus < 2 && !of.is_total();
        let objection = if parts.iter().zip(aggregates).any(is_confined) {
            Some(Note::OnePsu)
        } else {
            let is_smooth = gradient.iter().all(|slope| slope.is_finite());
            (!is_smooth).then(|| Note::Other("the function has no slope at this value".into()))
        };
        let value = [function.value(&values)?];
        let weight = rows.iter().map(|&row| design.weights()[row as usize]).sum();
        Ok(Self { function, value, parts, gradient, weight, objection, heaped: Vec::new() })
    }

    /// Sets how a quantile moves, from the margin of error of the share below it.
    fn set_slope(&mut self, aggregate: usize, p: f64, margin: f64) {
        let part = &mut self.parts[aggregate];
        let Some(of) = &part.distribution else { return };
        let Some((interval, slope)) = of.woodruff(p, margin, QuantileInterval::default()) else {
            self.objection.get_or_insert(Note::Unbounded);
            return;
        };
        part.slope = slope;
        if of.largest_heap(interval) > margin / 2.0 {
            self.heaped.push((aggregate, interval));
        }
    }

    fn jumps(&self) -> Option<Jumps> {
        self.heaped.first()?;
        let mut jumps = Jumps { corners: [self.value[0]; 2], excess: [0.0; 2] };
        for side in 0..2 {
            let mut values: Vec<f64> = self.parts.iter().map(|part| part.value).collect();
            for &(at, interval) in &self.heaped {
                let slope = self.gradient[at];
                let limit =
                    if (slope > 0.0) == (side == 1) { interval.upper() } else { interval.lower() };
                let beyond = (limit - values[at]).abs() - interval.width() / 2.0;
                jumps.excess[side] += slope.abs() * beyond.max(0.0);
                values[at] = limit;
            }
            jumps.corners[side] = self.function.value(&values).unwrap_or(self.value[0]);
        }
        Some(jumps)
    }

    /// Each part, with how the function moves with its fit.
    fn moving_parts(&self) -> impl Iterator<Item = (&Part, f64)> {
        self.parts.iter().zip(&self.gradient).map(|(part, slope)| (part, slope * part.slope))
    }
}

impl Fit for FunctionFit<'_> {
    fn values(&self) -> &[f64] {
        &self.value
    }

    fn influence(&self, _: usize, out: &mut [f64]) {
        out.fill(0.0);
        for (part, slope) in self.moving_parts() {
            for (&place, influence) in part.places.iter().zip(&part.influence) {
                out[place as usize] += slope * influence;
            }
        }
    }

    fn refit(&self, weights: &[f64]) -> Option<Vec<f64>> {
        let values: Option<Vec<f64>> = self.parts.iter().map(|part| part.under(weights)).collect();
        Some(vec![self.function.value(&values?).ok()?])
    }

    /// An aggregate of few rows gives each of them leverage, by its part of the variance. A total
    /// rests as much on the rows that it leaves out, whose zeros it sums.
    fn information(&self, _: usize, out: &mut [f64]) -> Option<f64> {
        let (rows, aggregates) = (out.len(), self.function.inputs());
        let is_of_all = |part: &Part, of: &Aggregate| of.is_total() || part.places.len() == rows;
        if self.parts.iter().zip(aggregates).all(|(part, of)| is_of_all(part, of)) {
            return None;
        }
        out.fill(0.0);
        let mut variance = 0.0;
        for ((part, slope), of) in self.moving_parts().zip(aggregates) {
            let own = sum_of(&part.weights, &part.influence, |w, z| (w * z * slope).powi(2));
            if is_of_all(part, of) {
                out.iter_mut().for_each(|out| *out += own / self.weight);
            } else {
                let per_weight = own / sum(&part.weights);
                part.places.iter().for_each(|&place| out[place as usize] += per_weight);
            }
            variance += own;
        }
        (variance > 0.0).then_some(0.0)
    }

    fn objection(&self, _: usize, variance: f64) -> Option<Note> {
        // Totals of one PSU vary, but their ratio does not.
        let cancels = self.parts.len() > 1
            && self.parts.iter().all(|part| part.psus == 1)
            && is_rounding(variance, self.value[0]);
        if self.objection.is_some() {
            self.objection.clone()
        } else if variance == 0.0 && self.parts.iter().any(|part| part.psus == 0) {
            Some(Note::Other("no standard error: a total has no sampled row".into()))
        } else {
            cancels.then_some(Note::OnePsu)
        }
    }
}

impl From<Undefined> for Note {
    fn from(cause: Undefined) -> Self {
        match cause {
            Undefined::ZeroDenominator => Self::ZeroDenominator,
            other => Self::Other(other.to_string()),
        }
    }
}
