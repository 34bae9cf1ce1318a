//! Checks a mixture's input and brings it to the scale on which it is fitted.

use stat_math::special::ln_gamma;
use stat_types::{Groups, Progress, check_length};

use super::points::{Axis, Points};
use super::{Candidate, Family, Starts, lower_triangle};
use crate::error::{Support, check_setting};
use crate::{EmFit, Error, Model};

pub(super) struct Data {
    pub points: Points,
    pub axes: Vec<Axis>,
    /// The parameters of the one-component fit.
    pub whole: Vec<f64>,
    /// What the log-likelihood of the input has beyond that of the points.
    pub offset: f64,
}

impl Data {
    pub fn new(
        family: Family,
        columns: &[&[f64]],
        counts: Option<&[f64]>,
        progress: &Progress,
    ) -> Result<Self, Error> {
        check_columns(family, columns)?;
        let Some(counts) = counts else { return Self::of_checked(family, columns, None, progress) };
        check_length("counts", columns[0].len(), counts.len())?;
        if let Some(row) = counts.iter().position(|count| !(0.0..=1e100).contains(count)) {
            return Err(Error::Frequency { row, value: counts[row] });
        }
        let seen = |values: &[f64]| -> Vec<f64> {
            values.iter().zip(counts).filter(|&(_, &count)| count > 0.0).map(|(&x, _)| x).collect()
        };
        let columns: Vec<Vec<f64>> = columns.iter().map(|column| seen(column)).collect();
        let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
        Self::of_checked(family, &columns, Some(&seen(counts)), progress)
    }

    fn of_checked(
        family: Family,
        columns: &[&[f64]],
        counts: Option<&[f64]>,
        progress: &Progress,
    ) -> Result<Self, Error> {
        match family {
            _ if columns[0].is_empty() => Err(Error::Empty),
            Family::Poisson => Ok(Self::tallied(columns[0], counts, progress)),
            Family::Gaussian => Self::standardised(columns, counts, progress),
        }
    }

    /// One point for each distinct count.
    fn tallied(y: &[f64], counts: Option<&[f64]>, progress: &Progress) -> Self {
        let keys = y.iter().map(|&y| y as u64);
        let bound = keys.clone().max().unwrap_or(0) + 1;
        let (groups, values) = Groups::from_bounded_keys(keys, bound);
        let values: Vec<f64> = values.into_iter().map(|value| value as f64).collect();
        let mut weights = vec![0.0; values.len()];
        for (row, &code) in groups.codes().iter().enumerate() {
            weights[code as usize] += counts.map_or(1.0, |counts| counts[row]);
        }
        let sum =
            |f: fn(f64) -> f64| values.iter().zip(&weights).map(|(&y, w)| w * f(y)).sum::<f64>();
        let points =
            Points::new(Family::Poisson, &[&values], &[Axis::RAW], Some(&weights), progress);
        let whole = vec![1.0, sum(|y| y) / points.total];
        Self { points, axes: vec![Axis::RAW], whole, offset: -sum(|y| ln_gamma(y + 1.0)) }
    }

    fn standardised(
        columns: &[&[f64]],
        counts: Option<&[f64]>,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let axis =
            |column: usize| Axis::standard(columns[column]).ok_or(Error::Constant { column });
        let axes = (0..columns.len()).map(axis).collect::<Result<Vec<_>, _>>()?;
        let points = Points::new(Family::Gaussian, columns, &axes, counts, progress);
        let mut standard = vec![1.0];
        standard.extend(columns.iter().map(|_| 0.0));
        standard.extend(lower_triangle(columns.len()).map(|(i, j)| f64::from(i == j)));
        let (_, whole) = points.step(&standard);
        progress.check()?;
        if !points.is_inside(&whole) {
            return Err(Error::Collinear);
        }
        let offset = -points.total * axes.iter().map(|axis| axis.unit.ln()).sum::<f64>();
        Ok(Self { points, axes, whole, offset })
    }

    /// The parameters of components with these means, in the input's units.
    pub fn start_at(&self, means: &[f64]) -> Vec<f64> {
        let dimension = self.axes.len();
        let share = dimension as f64 / means.len() as f64;
        let mut parameters = Vec::new();
        for means in means.chunks(dimension) {
            parameters.push(share);
            parameters.extend(
                means.iter().zip(&self.axes).map(|(mean, axis)| (mean - axis.centre) / axis.unit),
            );
            parameters.extend(self.whole[dimension + 1..].iter().map(|entry| entry * share));
        }
        parameters
    }

    pub fn bic(&self, fit: &EmFit) -> f64 {
        let free = (fit.parameters().len() - 1) as f64;
        free * self.points.total.ln() - 2.0 * (fit.log_likelihood() + self.offset)
    }

    pub fn candidate(&self, fit: &EmFit, starts: Starts) -> Candidate {
        Candidate {
            components: fit.parameters().len() / self.points.width(),
            log_likelihood: fit.log_likelihood() + self.offset,
            bic: self.bic(fit),
            status: fit.status(),
            starts,
        }
    }
}

pub(super) fn check_columns(family: Family, columns: &[&[f64]]) -> Result<(), Error> {
    let (support, most, expected) = match family {
        Family::Poisson => (Support::Count, 1.0, "1 for a Poisson mixture"),
        Family::Gaussian => (Support::Real, 100.0, "from 1 to 100"),
    };
    check_setting("the number of columns", columns.len() as f64, 1.0..=most, expected)?;
    columns.iter().enumerate().try_for_each(|(index, column)| {
        check_length("rows", columns[0].len(), column.len())?;
        support.check(column, index)
    })
}
