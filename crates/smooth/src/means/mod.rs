//! Conditional means by bin or by category, and the line that approximates them.

mod sums;

use std::fmt;

use stat_math::adjusted;
use stat_math::parallel::Job;
use stat_types::{
    Estimate, Groups, Intervals, Level, Progress, Significant, check_length, gather, write_table,
};
use sums::Sums;

use crate::bins::Edges;
use crate::error::check_rows;
use crate::sample::{Extent, Rows, is_binary};
use crate::{Bins, Error, Sample};

/// The mean of y given x, as a step function: the function of the bins or categories with the
/// least mean squared error.
///
/// A mean's variance is n/(n − 1) · Σw²(y − ȳ)²/(Σw)², which is s²/n without weights, on
/// n − 1 degrees of freedom. By default its interval is [adjusted](Intervals::Adjusted) for
/// skewness and uneven weights. Where every y is 0 or 1 the means are shares, and get Korn and
/// Graubard's interval.
///
/// ```
/// use smooth::{Bins, Means};
///
/// let (x, y) = ([0.5, 1.0, 1.5, 2.0], [1.0, 3.0, 5.0, 9.0]);
/// let means = Means::of(&y).in_bins(&x, Bins::Width(1.0))?;
/// let values: Vec<f64> = means.cells().map(|cell| cell.mean.value()).collect();
/// assert_eq!((values, means.mse()), (vec![2.0, 7.0], 2.5));
/// assert!((means.line().unwrap().slope - 5.2).abs() < 1e-12);
/// # Ok::<(), smooth::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Means {
    groups: Vec<GroupMeans>,
    mse: f64,
    line: Option<Line>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Means { groups: Vec<GroupMeans>, mse: f64, line: Option<Line> },
    |means| !means.groups.is_empty()
        && means.groups.iter().all(|group| !group.cells.is_empty())
        && means.cells().all(|cell| cell.n >= cell.cases.unwrap_or(0).max(1) && cell.low <= cell.high)
        && means.mse >= 0.0
);

/// The conditional means within one group.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct GroupMeans {
    /// The group's code; 0 without groups.
    pub group: usize,
    /// The bins or categories that have data, in ascending order.
    pub cells: Vec<Cell>,
    /// The weighted mean of the squared distances from y to the mean of its cell.
    pub mse: f64,
    /// The group's own line; `None` for categories or a constant x.
    pub line: Option<Line>,
}

/// One bin or category.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Cell {
    /// The bin's place among all bins, or the category's code.
    pub code: usize,
    /// The lower edge of a bin; a category's code.
    pub low: f64,
    /// The upper edge of a bin, which belongs to it; a category's code.
    pub high: f64,
    /// The mean of x in a bin; a category's code.
    pub x_mean: f64,
    /// The mean of y. One row alone gives no standard error.
    pub mean: Estimate,
    /// The number of rows of positive weight.
    pub n: usize,
    /// How many of them have y = 1, if every y is 0 or 1.
    pub cases: Option<usize>,
}

/// The weighted least-squares line of y on x, which is also the line closest to the conditional
/// mean function.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Line {
    /// Its value at x = 0.
    pub intercept: f64,
    /// Its rise per unit of x.
    pub slope: f64,
    /// The weighted mean of the squared distances from y to the line.
    pub mse: f64,
}

impl Line {
    /// Its value at `x`.
    pub fn at(&self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }

    fn through(rows: Sums) -> Option<Self> {
        let slope = rows.xy / rows.xx;
        let mse = (rows.yy - slope * rows.xy).max(0.0) / rows.weight;
        (rows.xx > 0.0).then_some(Self { intercept: rows.y - slope * rows.x, slope, mse })
    }
}

impl Means {
    /// Starts the conditional means of `y`.
    pub fn of(y: &[f64]) -> MeansBuilder<'_> {
        MeansBuilder {
            y,
            weights: None,
            groups: None,
            level: Level::default(),
            intervals: Intervals::default(),
            progress: Progress::default(),
        }
    }

    /// Each group that has rows of positive weight, in the order of the codes.
    pub fn groups(&self) -> &[GroupMeans] {
        &self.groups
    }

    /// The cells of every group in turn.
    pub fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.groups.iter().flat_map(|group| &group.cells)
    }

    /// The mean squared error of the cells' means over all rows.
    pub fn mse(&self) -> f64 {
        self.mse
    }

    /// One line through the rows of all groups; `None` for categories or a constant x.
    pub fn line(&self) -> Option<Line> {
        self.line
    }
}

impl fmt::Display for Means {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |value: f64| Significant(value, 6).to_string();
        let rows = self.groups.iter().flat_map(|group| {
            group.cells.iter().map(|cell| {
                let mut row = vec![group.group.to_string()];
                row.extend([cell.low, cell.high, cell.mean.value()].map(number));
                row.extend([
                    cell.mean.std_error().map(number).unwrap_or_default(),
                    cell.n.to_string(),
                ]);
                row
            })
        });
        write_table(f, &["group", "low", "high", "mean", "std_error", "n"], rows)
    }
}

/// The settings of [`Means`].
#[derive(Debug, Clone)]
#[must_use]
pub struct MeansBuilder<'a> {
    y: &'a [f64],
    weights: Option<&'a [f64]>,
    groups: Option<&'a Groups>,
    level: Level,
    intervals: Intervals,
    progress: Progress,
}

/// The rows of one group.
#[derive(Clone, Copy)]
struct Part<'a> {
    rows: Rows<'a>,
    y: &'a [f64],
    /// Whether y is 0 or 1 in every group.
    is_share: bool,
}

impl<'a> MeansBuilder<'a> {
    /// Sampling weights. Rows of weight zero take no part.
    pub fn weights(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Separate means, bins and lines for each group.
    pub fn by(self, groups: &'a Groups) -> Self {
        Self { groups: Some(groups), ..self }
    }

    /// The level of the intervals; 95% by default.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// How the intervals are made; adjusted by default.
    pub fn intervals(self, intervals: Intervals) -> Self {
        Self { intervals, ..self }
    }

    /// Lets an observer cancel the means between two cells.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// The mean of y in each bin of `x`.
    ///
    /// # Errors
    /// If the lengths differ, a value or weight is unusable, or there would be over a million
    /// bins.
    pub fn in_bins(self, x: &[f64], bins: Bins) -> Result<Means, Error> {
        self.each_group(x, |part| {
            let Rows { x, weights } = part.rows;
            let sample = match weights {
                Some(weights) => Sample::weighted(x, weights)?,
                None => Sample::new(x)?,
            };
            let edges = Edges::new(&sample, bins)?;
            self.cells(part, edges.count(), |row| edges.locate(x[row]), |bin| edges.limits(bin))
        })
    }

    /// The mean of y in each category.
    ///
    /// # Errors
    /// If the lengths differ, or a value or weight is unusable.
    pub fn in_categories(self, categories: &Groups) -> Result<Means, Error> {
        let codes: Vec<f64> = categories.codes().iter().map(|&code| code.into()).collect();
        let mut means = self.each_group(&codes, |part| {
            let code_of = |row: usize| part.rows.x[row] as usize;
            self.cells(part, categories.count(), code_of, |code| (code as f64, code as f64))
        })?;
        means.line = None;
        means.groups.iter_mut().for_each(|group| group.line = None);
        Ok(means)
    }

    /// `cells` gives those of a group that have data, with their sums.
    fn each_group(
        &self,
        x: &[f64],
        cells: impl Fn(Part<'_>) -> Result<Vec<(Cell, Sums)>, Error> + Sync,
    ) -> Result<Means, Error> {
        check_length("values of x", self.y.len(), x.len())?;
        check_rows("a mean", 1, x.len())?;
        Extent::of("x", x)?;
        Extent::of("y", self.y)?;
        if let Some(weights) = self.weights {
            Extent::of_weights(weights, x.len())?;
        }
        check_length("group codes", x.len(), self.groups.map_or(x.len(), Groups::len))?;

        let is_share = is_binary(self.y);
        let whole = Rows { x, weights: self.weights };
        let by_group = match self.groups {
            Some(by) if by.count() > 1 => {
                let members = by.members();
                Job::new(&self.progress, x.len()).try_map(by.count(), |group| {
                    let own = |values: &[f64]| gather(values, members.of(group));
                    let (x, y, weights) = (own(x), own(self.y), self.weights.map(own));
                    let rows = Rows { x: &x, weights: weights.as_deref() };
                    let has_weight = (0..rows.len()).any(|row| rows.weight(row) > 0.0);
                    has_weight.then(|| cells(Part { rows, y: &y, is_share })).transpose()
                })?
            }
            _ => vec![Some(cells(Part { rows: whole, y: self.y, is_share })?)],
        };

        let (mut groups, mut all, mut within) = (Vec::new(), Sums::default(), 0.0);
        for (group, cells) in by_group.into_iter().enumerate() {
            let Some(cells) = cells else { continue };
            let pooled = cells.iter().map(|cell| cell.1).fold(Sums::default(), Sums::pooled);
            let squares: f64 = cells.iter().map(|cell| cell.1.yy).sum();
            let cells = cells.into_iter().map(|(cell, _)| cell).collect();
            let (mse, line) = (squares / pooled.weight, Line::through(pooled));
            groups.push(GroupMeans { group, cells, mse, line });
            (all, within) = (all.pooled(pooled), within + squares);
        }
        if !(all.xx + all.yy).is_finite() {
            return Err(Error::Overflow);
        }
        Ok(Means { groups, mse: within / all.weight, line: Line::through(all) })
    }

    /// The cells with data among the codes below `count`, in time that does not grow with `count`.
    fn cells(
        &self,
        part: Part<'_>,
        count: usize,
        code_of: impl Fn(usize) -> usize,
        limits: impl Fn(usize) -> (f64, f64) + Sync,
    ) -> Result<Vec<(Cell, Sums)>, Error> {
        let Part { rows, y, is_share } = part;
        let keys: Vec<u64> = (0..rows.len()).map(|row| code_of(row) as u64).collect();
        let (cells, codes) = Groups::from_bounded_keys(keys.iter().copied(), count as u64);
        let sums = Sums::by_cell(rows, y, codes.len(), |row| cells.codes()[row] as usize);
        let members = cells.members();
        let cell = |index: usize| {
            let y = gather(y, members.of(index));
            let weights = rows.weights.map(|weights| gather(weights, members.of(index)));
            let estimate = if is_share { adjusted::share } else { adjusted::mean };
            let mean = estimate(&y, weights.as_deref(), self.intervals, self.level)?;
            let is_case = |&&row: &&u32| part.y[row as usize] * rows.weight(row as usize) > 0.0;
            let cases = is_share.then(|| members.of(index).iter().filter(is_case).count());
            let (code, sums) = (codes[index] as usize, sums[index]);
            let (low, high) = limits(code);
            let mean = with_value(mean, sums.y);
            Some((Cell { code, low, high, x_mean: sums.x, mean, n: sums.n, cases }, sums))
        };
        let cells = Job::new(&self.progress, rows.len()).map(codes.len(), cell)?;
        Ok(cells.into_iter().flatten().collect())
    }
}

/// `estimate` with the `value` from two passes, which has no rounding error to speak of.
fn with_value(estimate: Estimate, value: f64) -> Estimate {
    let mut exact = Estimate::new(value);
    if let (Some(std_error), Some(df), Some(interval)) =
        (estimate.std_error(), estimate.df(), estimate.interval())
    {
        exact = exact.with_std_error(std_error).with_df(df).with_interval(interval);
    }
    estimate.adjustment().map_or(exact, |adjustment| exact.with_adjustment(adjustment))
}
