//! The inputs of a [`Function`](super::Function).

use stat_types::{check_length, gather};

use super::gini::GiniFit;
use super::moments::{Moment, MomentFit};
use super::quantile::Distribution;
use super::sorted::Sorted;
use crate::error::{check_setting, check_values};
use crate::{Design, Error, Fit, Note};

/// One estimate inside a [`Function`](super::Function). It leaves out its own missing values.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Aggregate<'a> {
    measure: Measure,
    y: &'a [f64],
    x: Option<&'a [f64]>,
    filter: Option<&'a [bool]>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Measure {
    Moment(Moment),
    Quantile(f64),
    Gini,
}

impl<'a> Aggregate<'a> {
    fn of(measure: Measure, y: &'a [f64]) -> Self {
        Self { measure, y, x: None, filter: None }
    }

    /// The total Σ wy; zero without rows.
    pub fn total(y: &'a [f64]) -> Self {
        Self::of(Measure::Moment(Moment::Total), y)
    }

    /// The mean Σ wy / Σ w.
    pub fn mean(y: &'a [f64]) -> Self {
        Self::of(Measure::Moment(Moment::Mean), y)
    }

    /// The variance n/(n − 1) · Σ w(y − ȳ)² / Σ w. R's `svyvar`.
    pub fn variance(y: &'a [f64]) -> Self {
        Self::of(Measure::Moment(Moment::Covariance), y)
    }

    /// The root of the [variance](Self::variance).
    pub fn standard_deviation(y: &'a [f64]) -> Self {
        Self::of(Measure::Moment(Moment::StandardDeviation), y)
    }

    /// The covariance in the rows that have both values, scaled as the [variance](Self::variance).
    pub fn covariance(y: &'a [f64], x: &'a [f64]) -> Self {
        Self { x: Some(x), ..Self::variance(y) }
    }

    /// Pearson's correlation in the rows that have both values.
    pub fn correlation(y: &'a [f64], x: &'a [f64]) -> Self {
        Self { x: Some(x), ..Self::of(Measure::Moment(Moment::Correlation), y) }
    }

    /// A [quantile](Design::quantiles). It moves with the share of the weight below it, at the
    /// rate that Woodruff's interval implies. It does so in replicates too, since a jackknife of
    /// the quantile itself is not consistent.
    pub fn quantile(y: &'a [f64], probability: f64) -> Self {
        Self::of(Measure::Quantile(probability), y)
    }

    /// The [Gini index](Design::gini).
    pub fn gini(y: &'a [f64]) -> Self {
        Self::of(Measure::Gini, y)
    }

    /// The same in only the rows that are marked.
    pub fn filter(self, rows: &'a [bool]) -> Self {
        Self { filter: Some(rows), ..self }
    }

    pub(super) fn check(&self, rows: usize) -> Result<(), Error> {
        if let Measure::Quantile(p) = self.measure {
            check_setting("a probability", p, (0.0..=1.0).contains(&p), "between 0 and 1")?;
        }
        if let Some(marks) = self.filter {
            check_length("marks", rows, marks.len())?;
        }
        self.x.into_iter().chain([self.y]).try_for_each(|values| check_values(values, rows))
    }

    #[inline]
    pub(super) fn uses(&self, row: usize) -> bool {
        !self.y[row].is_nan()
            & self.x.is_none_or(|x| !x[row].is_nan())
            & self.filter.is_none_or(|marks| marks[row])
    }

    pub(super) fn is_total(&self) -> bool {
        self.measure == Measure::Moment(Moment::Total)
    }

    pub(super) fn probability(&self) -> Option<f64> {
        if let Measure::Quantile(p) = self.measure { Some(p) } else { None }
    }

    /// Estimates it in the cell of these rows.
    pub(super) fn part(&self, design: &Design, cell: &[u32]) -> Result<Part, Note> {
        // Leaving rows out without a branch is faster, since filters fall at random.
        let (mut places, mut len) = (vec![0; cell.len() + 1], 0);
        for (&row, place) in cell.iter().zip(0..) {
            places[len] = place;
            len += usize::from(self.uses(row as usize));
        }
        places.truncate(len);
        let rows = gather(cell, &places);
        let (weights, y) = (gather(&design.weights, &rows), gather(self.y, &rows));

        let units = design.stages.first().units.codes();
        let weighted = rows.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0);
        let mut psus = weighted.map(|(&row, _)| units[row as usize]);
        let psus = psus.next().map_or(0, |first| 1 + usize::from(psus.any(|psu| psu != first)));
        if psus == 0 && !self.is_total() {
            return Err(Note::NoRows);
        }
        let mut distribution = None;
        let fit: Box<dyn Fit> = match self.measure {
            Measure::Moment(moment) => {
                Box::new(MomentFit::new(moment, y, self.x.map(|x| gather(x, &rows)), &weights)?)
            }
            Measure::Gini => Box::new(GiniFit::new(Sorted::new(&y).into(), weights.clone())?),
            Measure::Quantile(p) => {
                let cut =
                    distribution.insert(Distribution::new(self.y, &design.weights, &rows)).cut(p);
                let below = y.iter().map(|&y| f64::from(y <= cut)).collect();
                Box::new(MomentFit::new(Moment::Mean, below, None, &weights)?)
            }
        };
        let value = match (&distribution, self.probability()) {
            (Some(distribution), Some(p)) => distribution.quantile(p),
            _ => fit.values()[0],
        };
        let mut influence = vec![0.0; len];
        fit.influence(0, &mut influence);
        Ok(Part { value, slope: 1.0, fit, influence, places, weights, psus, distribution })
    }
}

/// An [`Aggregate`] in one cell.
pub(super) struct Part {
    pub value: f64,
    /// How the value moves with that of `fit`, which for a quantile is the share below it.
    pub slope: f64,
    fit: Box<dyn Fit>,
    /// That of `fit`, in each of the part's rows.
    pub influence: Vec<f64>,
    /// Where those rows lie in the cell.
    pub places: Vec<u32>,
    pub weights: Vec<f64>,
    /// The number of PSUs that give it weight, counted up to 2.
    pub psus: usize,
    pub distribution: Option<Distribution>,
}

impl Part {
    /// The value under other weights for the whole cell.
    pub fn under(&self, weights: &[f64]) -> Option<f64> {
        let refit = if weights.len() == self.places.len() {
            self.fit.refit(weights)
        } else {
            self.fit.refit(&gather(weights, &self.places))
        }?[0];
        let moved = self.value + self.slope * (refit - self.fit.values()[0]);
        Some(if self.distribution.is_some() { moved } else { refit })
    }
}
