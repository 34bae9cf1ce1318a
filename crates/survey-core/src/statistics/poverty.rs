//! Poverty below a line that is fixed, each row's own, or itself an estimate.

use stat_math::vector::sum_of;
use stat_types::{first_invalid, gather};

use super::totals::outcome;
use super::{Limits, Outcome, Plan, Scope, Statistic, not_missing};
use crate::engine::{Per, Quantity, Study, Summed, Sums};
use crate::error::{check_setting, check_values};
use crate::{Design, Error, Estimates, Note, Query};

/// The income below which a person is poor. A number converts to a fixed one.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum PovertyLine<'a> {
    /// The same known amount for everyone.
    Fixed(f64),
    /// A known amount for each row, as where prices differ by region. NaN is missing.
    ByRow(&'a [f64]),
    /// A share of an estimate from the same design, usually of the whole population's median.
    ///
    /// The line's error enters that of the measure, at the rate at which the measure changes
    /// across the line's confidence interval. That needs no density, which heaped incomes lack.
    Relative {
        /// The share, such as 0.6.
        share: f64,
        /// A result of one row.
        of: &'a Estimates,
    },
}

impl From<f64> for PovertyLine<'_> {
    fn from(line: f64) -> Self {
        Self::Fixed(line)
    }
}

impl Design {
    /// Foster, Greer and Thorbecke's measure of poverty: the mean of ((line − y)/line)^α, taken as
    /// 0 from the line up. An `alpha` of 0 gives the share of the poor, 1 the poverty gap and 2 its
    /// severity.
    ///
    /// ```
    /// use survey_core::{Design, PovertyLine};
    ///
    /// let income: Vec<f64> = (1..=100).map(f64::from).collect();
    /// let design = Design::unweighted(100).build()?;
    /// let median = design.median(&income).estimate()?;
    /// let line = PovertyLine::Relative { share: 0.5, of: &median };
    /// assert!((design.poverty(&income, line, 0.0).estimate()?.value().unwrap() - 0.24).abs() < 1e-12);
    /// # Ok::<(), survey_core::Error>(())
    /// ```
    pub fn poverty<'a>(
        &'a self,
        y: &'a [f64],
        line: impl Into<PovertyLine<'a>>,
        alpha: f64,
    ) -> Query<'a> {
        Query::new(self, Poverty { design: self, y, line: line.into(), alpha })
    }
}

struct Poverty<'a> {
    design: &'a Design,
    y: &'a [f64],
    line: PovertyLine<'a>,
    alpha: f64,
}

impl Poverty<'_> {
    fn of(&self, y: f64, line: f64) -> f64 {
        match self.alpha {
            0.0 => f64::from(y < line),
            _ if y < line && line > 0.0 => (1.0 - y / line).powf(self.alpha),
            _ => 0.0,
        }
    }

    /// The line, if everyone has the same.
    fn amount(&self) -> f64 {
        match self.line {
            PovertyLine::Fixed(line) => line,
            PovertyLine::Relative { share, of } => share * of.value().unwrap_or(f64::NAN),
            PovertyLine::ByRow(_) => f64::NAN,
        }
    }

    /// The error of the estimate behind a relative line, and how a cell's measure moves with it.
    fn movement<'e>(
        &self,
        share: f64,
        of: &'e Estimates,
        rows: &[u32],
    ) -> Option<(&'e Quantity, f64)> {
        let (quantity, interval) = (of.single()?.quantity.as_ref()?, of.interval()?);
        if interval.width() == 0.0 {
            return Some((quantity, 0.0));
        }
        let (weights, y) = (gather(self.design.weights(), rows), gather(self.y, rows));
        let [low, high] = [interval.lower(), interval.upper()].map(|limit| share * limit);
        let change = sum_of(&weights, &y, |w, y| w * (self.of(y, high) - self.of(y, low)));
        Some((quantity, change / weights.iter().sum::<f64>() / interval.width()))
    }
}

impl Statistic for Poverty<'_> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        let positive = |what, x: f64| check_setting(what, x, x > 0.0 && x.is_finite(), "positive");
        match self.line {
            PovertyLine::Fixed(line) => positive("the poverty line", line)?,
            PovertyLine::ByRow(lines) => {
                check_values(lines, rows)?;
                if let Some((row, value)) = first_invalid(lines, |line| line > 0.0 || line.is_nan())
                {
                    return Err(Error::Line { row, value });
                }
            }
            PovertyLine::Relative { of, .. } if !of.metric.is_same(&self.design.metric()) => {
                return Err(Error::DifferentDesigns);
            }
            PovertyLine::Relative { share, .. } => {
                positive("the share that gives the poverty line", share)?;
                positive("the relative poverty line", self.amount())?;
            }
        }
        let alpha = self.alpha;
        check_setting("alpha", alpha, alpha >= 0.0 && alpha.is_finite(), "0 or more")?;
        check_values(self.y, rows)
    }

    fn terms(&self) -> Vec<String> {
        vec!["poverty".into()]
    }

    fn is_never_negative(&self) -> bool {
        true
    }

    fn usable(&self, _: usize) -> Vec<bool> {
        let mut usable = not_missing(self.y);
        if let PovertyLine::ByRow(lines) = self.line {
            usable.iter_mut().zip(lines).for_each(|(usable, line)| *usable &= !line.is_nan());
        }
        usable
    }

    fn plan<'a>(&'a self, design: &'a Design, scope: &'a Scope) -> Plan<'a> {
        let (amount, metric) = (self.amount(), design.metric());
        let values = match self.line {
            PovertyLine::ByRow(lines) => {
                self.y.iter().zip(lines).map(|(&y, &z)| self.of(y, z)).collect()
            }
            _ => self.y.iter().map(|&y| self.of(y, amount)).collect(),
        };
        let outcomes = move |(cell, mut summed): (usize, Summed)| {
            if !summed.quantity.value.is_finite() {
                return Err(Note::Overflow);
            }
            if let PovertyLine::Relative { share, of } = self.line {
                let Some((line, slope)) = self.movement(share, of, scope.cells.of(cell)) else {
                    let note = Note::Other("the line has no standard error".into());
                    return Ok(vec![Outcome::new(summed.quantity, Limits::Unknown(note))]);
                };
                summed.quantity = summed.quantity.moving_with(slope, line);
            }
            Ok(vec![outcome(summed, self.alpha == 0.0, &metric)])
        };
        let study = scope.study(Study::Quotient);
        Plan {
            sums: vec![Sums {
                cells: scope.cells.clone(),
                values: Some(values),
                per: Per::Unit,
                study,
            }],
            finish: Box::new(move |summed| {
                Ok(summed.into_iter().flatten().enumerate().map(outcomes).collect())
            }),
        }
    }
}
