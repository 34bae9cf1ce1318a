use std::borrow::Cow;
use std::sync::Arc;

use stat_math::parallel::Job;
use stat_types::{Groups, Level, Progress, check_length};

use crate::engine::{Cells, Summed, Support};
use crate::error::{check_limit, check_setting};
use crate::rows::{Reporting, RowMaker};
use crate::statistics::{Finish, Scope, Statistic};
use crate::{Design, Error, Estimates, Intervals};

const MAX_ESTIMATES: usize = 10_000_000;
/// The rows of all queries that are under way together. Each takes about 50 bytes.
const ROWS_AT_ONCE: usize = 1 << 23;
/// So many queries may always share a reading of the replicates, such as a table and its totals.
const SHARING_A_PASS: usize = 8;

/// An estimate that is yet to be made. The methods of [`Design`] start one.
///
/// Domains and filters keep the design whole: they set influence values to zero, and no PSU
/// leaves. The time taken follows the number of rows, however many domains there are.
#[derive(Clone)]
#[must_use]
pub struct Query<'a> {
    design: &'a Design,
    statistic: Arc<dyn Statistic + 'a>,
    by: Option<&'a Groups>,
    within: Option<&'a [bool]>,
    known: Option<&'a [bool]>,
    between: Option<Between<'a>>,
    level: Level,
    intervals: Intervals,
    df_before_missing: bool,
    progress: Progress,
}

/// How [`Query::between`] compares its two groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Contrast {
    /// The first less the second, tested against 0.
    #[default]
    Difference,
    /// The first over the second, tested against 1.
    Ratio,
}

#[derive(Clone)]
struct Between<'a> {
    groups: &'a Groups,
    /// The compared groups in ascending order, and then the reference.
    sides: Vec<usize>,
    contrast: Contrast,
}

/// A query whose rows are sorted into cells: one per domain, or one for each side of a contrast.
struct Sorted {
    scope: Scope,
    /// Whether each cell has any row, with or without a value.
    present: Vec<bool>,
    /// The statistic's one sum, if the pass that found the supports has found that too.
    summed: Option<Vec<Summed>>,
}

impl<'a> Query<'a> {
    pub(crate) fn new(design: &'a Design, statistic: impl Statistic + 'a) -> Self {
        Self {
            design,
            statistic: Arc::new(statistic),
            by: None,
            within: None,
            known: None,
            between: None,
            level: Level::default(),
            intervals: Intervals::default(),
            df_before_missing: false,
            progress: Progress::default(),
        }
    }

    /// Estimates in each of these domains. One without any row is left out.
    pub fn by(self, domains: &'a Groups) -> Self {
        Self { by: Some(domains), ..self }
    }

    /// Estimates for the part of the population whose rows are marked.
    pub fn within(self, rows: &'a [bool]) -> Self {
        Self { within: Some(rows), ..self }
    }

    /// Treats the rows that are not marked as missing, as a NaN does in a numeric variable.
    pub fn known(self, rows: &'a [bool]) -> Self {
        Self { known: Some(rows), ..self }
    }

    /// Compares the groups with codes `first` and `second`, within each domain, allowing for their
    /// covariance. R's `svycontrast`.
    pub fn between(
        self,
        groups: &'a Groups,
        first: usize,
        second: usize,
        contrast: Contrast,
    ) -> Self {
        self.against(groups, &[first], second, contrast)
    }

    /// [`between`](Self::between) for each of some `others` and one `reference`, in one pass. Of
    /// several, one that has no row in a domain is left out there.
    pub fn against(
        self,
        groups: &'a Groups,
        others: &[usize],
        reference: usize,
        contrast: Contrast,
    ) -> Self {
        let mut sides = others.to_vec();
        sides.sort_unstable();
        sides.dedup();
        sides.push(reference);
        Self { between: Some(Between { groups, sides, contrast }), ..self }
    }

    /// The confidence level of the intervals.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// The kind of intervals and p-values. A quantile keeps Woodruff's interval.
    pub fn intervals(self, intervals: Intervals) -> Self {
        Self { intervals, ..self }
    }

    /// Counts the degrees of freedom of a total, mean, ratio or share before its missing values are
    /// left out, as R's `degf` does. By default a PSU without a value gives none.
    pub fn df_before_missing(self) -> Self {
        Self { df_before_missing: self.statistic.keeps_missing_in_r(), ..self }
    }

    /// Where the query reports its work on replicates, and what may cancel it.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Makes the estimates.
    ///
    /// # Errors
    /// An input of the wrong length, an infinite value, a setting out of range, more than ten
    /// million estimates, or a fault in the replicates. A domain that has no estimate is no error:
    /// its row has a [`Note`](crate::Note).
    pub fn estimate(self) -> Result<Estimates, Error> {
        Ok(self.design.estimate_all(vec![self])?.remove(0))
    }

    fn check(&self) -> Result<(), Error> {
        let rows = self.design.rows();
        self.statistic.check(rows)?;
        for groups in self.by.into_iter().chain(self.between.as_ref().map(|between| between.groups))
        {
            check_length("domain codes", rows, groups.len())?;
        }
        for marks in self.within.iter().chain(&self.known) {
            check_length("marks", rows, marks.len())?;
        }
        if let Some(Between { groups, sides, .. }) = &self.between {
            for (at, &side) in sides.iter().enumerate() {
                let is_distinct = at + 1 == sides.len() || sides.last() != Some(&side);
                let valid = side < groups.count() && is_distinct;
                check_setting("a compared code", side as f64, valid, "that of a distinct group")?;
            }
        }
        let estimates = self.cell_count().saturating_mul(self.statistic.width());
        check_limit("estimates", estimates, MAX_ESTIMATES)
    }

    fn sides(&self) -> usize {
        self.between.as_ref().map_or(1, |between| between.sides.len())
    }

    fn cell_count(&self) -> usize {
        self.by.map_or(1, Groups::count) * self.sides()
    }

    /// The cell of each row, or the number of cells for one that lies in none.
    fn codes(&self) -> Cow<'_, [u32]> {
        let none = self.cell_count() as u32;
        let whole = || vec![0; self.design.rows()].into();
        let mut codes = self.by.map_or_else(whole, |by| Cow::Borrowed(by.codes()));
        if let Some(Between { groups, sides, .. }) = &self.between {
            let mut side_of = vec![None; groups.count()];
            sides.iter().zip(0..).for_each(|(&group, side)| side_of[group] = Some(side));
            for (code, &group) in codes.to_mut().iter_mut().zip(groups.codes()) {
                *code = side_of[group as usize]
                    .map_or(none, |side: u32| sides.len() as u32 * *code + side);
            }
        }
        if let Some(marks) = self.within {
            let pairs = codes.to_mut().iter_mut().zip(marks);
            pairs.for_each(|(code, &kept)| *code = if kept { *code } else { none });
        }
        codes
    }

    fn sort(&self) -> Result<Sorted, Error> {
        let (design, count) = (self.design, self.cell_count());
        self.check()?;
        let codes = self.codes();
        let needs_rows = self.known.is_some() || self.df_before_missing || !design.suits_one_pass();
        let (cells, (supports, summed)) = match self.statistic.plain_sum().filter(|_| !needs_rows) {
            Some(sum) => {
                let sums =
                    design.sum_in_one_pass(sum, (&codes, count), self.intervals, &self.progress)?;
                let (supports, summed) = sums.into_iter().unzip();
                (Cells::empty(count), (supports, Some(summed)))
            }
            None => self.cells(&codes).map(|(cells, supports)| (cells, (supports, None)))?,
        };
        let is_always_shown = self.by.is_none() && self.sides() <= 2;
        let mut present: Vec<bool> =
            supports.iter().map(|support: &Support| is_always_shown || support.n > 0).collect();
        if present.contains(&false) {
            present.push(true);
            codes.iter().for_each(|&code| present[code as usize] = true);
            present.pop();
        }
        let scope = Scope {
            cells: cells.into(),
            supports,
            level: self.level,
            intervals: self.intervals,
            is_contrast: self.between.is_some(),
            progress: self.progress.clone(),
        };
        Ok(Sorted { scope, present, summed })
    }

    /// The usable rows of each cell.
    fn cells(&self, codes: &[u32]) -> Result<(Cells, Vec<Support>), Error> {
        let (design, count) = (self.design, self.cell_count());
        let mut usable = self.statistic.usable(design.rows());
        if let Some(marks) = self.known {
            usable.iter_mut().zip(marks).for_each(|(usable, known)| *usable &= known);
        }
        let cells = Cells::new(design, codes, &usable, count).weigh(design, &self.progress)?;
        let with_missing = || Cells::new(design, codes, &vec![true; codes.len()], count);
        let whole = self.df_before_missing.then(with_missing);
        let support = |cell: usize| {
            let support = Support::new(design, &cells.weighed(design, cell));
            match &whole {
                Some(whole) => {
                    support.with_psus_of(Support::new(design, &whole.weighed(design, cell)))
                }
                None => support,
            }
        };
        let supports = Job::new(&self.progress, cells.rows().len()).map(count, support)?;
        Ok((cells, supports))
    }
}

impl Design {
    /// Makes several estimates with few readings of the replicate weights, which report to the
    /// [progress](Query::progress) of the first query. One reading serves at least eight.
    ///
    /// # Errors
    /// Those of [`Query::estimate`].
    ///
    /// # Panics
    /// If a query was started on another design.
    pub fn estimate_all(&self, queries: Vec<Query<'_>>) -> Result<Vec<Estimates>, Error> {
        assert!(queries.iter().all(|query| std::ptr::eq(query.design, self)), "another design");
        let at_once = (ROWS_AT_ONCE / self.rows()).max(1);
        let mut results = Vec::new();
        if self.replication().is_some() {
            for batch in queries.chunks(at_once.max(SHARING_A_PASS)) {
                results.extend(self.estimate_together(batch)?);
            }
        } else {
            for batch in queries.chunks(at_once) {
                let alone = |at: usize| self.estimate_together(&batch[at..=at]);
                let job = Job::new(&queries[0].progress, batch.len() * self.rows());
                results.extend(job.try_map(batch.len(), alone)?.into_iter().flatten());
            }
        }
        Ok(results)
    }

    fn estimate_together(&self, queries: &[Query<'_>]) -> Result<Vec<Estimates>, Error> {
        let mut sorted: Vec<Sorted> = queries.iter().map(Query::sort).collect::<Result<_, _>>()?;
        let ready = sorted.first_mut().and_then(|only| only.summed.take());
        let mut sums = Vec::new();
        let mut finishes: Vec<(usize, Finish)> = Vec::new();
        for (query, sorted) in queries.iter().zip(&sorted) {
            let plan = query.statistic.plan(self, &sorted.scope);
            finishes.push((plan.sums.len(), plan.finish));
            sums.extend(plan.sums);
        }
        let summed = match ready {
            Some(summed) => vec![summed],
            None if sums.is_empty() => Vec::new(),
            None => self.sum_cells(&sums, &queries[0].progress)?,
        };

        let mut summed = summed.into_iter();
        let mut results = Vec::new();
        for ((query, sorted), (count, finish)) in queries.iter().zip(&sorted).zip(finishes) {
            let outcomes = finish(summed.by_ref().take(count).collect())?;
            let contrast = query.between.as_ref().map(|between| between.contrast);
            let statistic = &*query.statistic;
            let bounds = statistic.bounds().filter(|_| contrast.is_none());
            let reporting =
                Reporting { level: query.level, intervals: query.intervals, contrast, bounds };
            let maker = RowMaker::new(self, statistic, &sorted.scope, reporting);
            let sides = query.between.as_ref().map_or(&[][..], |between| &between.sides);
            let rows = maker.rows(outcomes, &sorted.present, sides)?;
            let domains = query.by.cloned();
            results.push(Estimates::new(rows, statistic, domains, self.metric(), reporting));
        }
        Ok(results)
    }
}
