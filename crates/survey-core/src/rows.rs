//! From quantities to rows: contrasts, degrees of freedom and intervals.

use stat_math::adjusted::{ShareSample, of_sum, with_interval};
use stat_math::inference::{p_value, statistic};
use stat_math::parallel::Job;
use stat_types::{Adjustment, Cancelled, Estimate, Interval, Intervals, Level};

use crate::engine::{Metric, Quantity, Support};
use crate::statistics::{Limits, Outcome, Outcomes, Scope, Statistic};
use crate::{Contrast, Design, Note, Row};

/// Replicate weights are stored rounded, so those of one PSU move a mean by about this share.
const STORED_PRECISION: f64 = 1e-6;
/// Calibration meets its totals to about this share, so a smaller gap or error is its rounding.
const CALIBRATED_PRECISION: f64 = 1e-9;

/// What a query asks of its intervals and tests.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Reporting {
    pub level: Level,
    pub intervals: Intervals,
    pub contrast: Option<Contrast>,
    /// The range that an interval keeps to, if its estimate does.
    pub bounds: Option<(f64, f64)>,
}

impl Reporting {
    /// Tests a contrast against a difference of 0 or a ratio of 1.
    pub fn test(&self, estimate: Estimate, row: &mut Row) {
        let (tested, null) = match self.contrast {
            None => return,
            Some(_) if row.is_logged => (logarithm(&estimate), 0.0),
            Some(contrast) => (estimate, f64::from(contrast == Contrast::Ratio)),
        };
        // One person with a share of 1 and another with 0 would differ with p = 0.
        if estimate.std_error() == Some(0.0) {
            row.note = Some(Note::NoVariation);
        } else {
            row.statistic = statistic(&tested, null).filter(|t| t.is_finite());
            row.p_value = p_value(&tested, null);
        }
    }

    /// A positive estimate with the limits of its logarithm, whose `adjustment` this is.
    pub fn with_log_interval(&self, estimate: Estimate, adjustment: Adjustment) -> Estimate {
        let log = with_interval(logarithm(&estimate), Some(adjustment), self.intervals, self.level);
        let Some((limits, adjustment)) = log.interval().zip(log.adjustment()) else {
            return estimate;
        };
        estimate
            .with_interval(Interval::new(limits.lower().exp(), limits.upper().exp().min(f64::MAX)))
            .with_adjustment(adjustment.times(estimate.value()))
    }

    pub fn bounded(&self, estimate: Estimate) -> Estimate {
        match self.bounds.zip(estimate.interval()) {
            Some(((low, high), limits)) if (low..=high).contains(&estimate.value()) => estimate
                .with_interval(Interval::new(limits.lower().max(low), limits.upper().min(high))),
            _ => estimate,
        }
    }
}

/// The logarithm of a positive estimate, with its errors by the delta method.
fn logarithm(estimate: &Estimate) -> Estimate {
    let value = estimate.value();
    let mut log = Estimate::new(value.ln()).with_df(estimate.df().unwrap_or(f64::INFINITY));
    if let Some(std_error) = estimate.std_error() {
        log = log.with_std_error(std_error / value);
    }
    estimate.adjustment().map_or(log, |own| log.with_adjustment(own.times(value.recip())))
}

pub(crate) struct RowMaker<'a> {
    design: &'a Design,
    metric: Metric,
    scope: &'a Scope,
    width: usize,
    /// Whether the statistic varies even if all of its rows lie in one PSU.
    is_total: bool,
    is_table: bool,
    are_weights_relative: bool,
    /// Whether a positive ratio takes the interval of its logarithm.
    logs_ratios: bool,
    reporting: Reporting,
}

impl<'a> RowMaker<'a> {
    pub fn new(
        design: &'a Design,
        statistic: &dyn Statistic,
        scope: &'a Scope,
        reporting: Reporting,
    ) -> Self {
        let (width, is_total) = (statistic.width(), statistic.is_total());
        let are_weights_relative = are_relative(&design.weights);
        Self {
            design,
            metric: design.metric(),
            scope,
            width,
            is_total,
            is_table: statistic.table_columns().is_some(),
            are_weights_relative,
            logs_ratios: reporting.contrast == Some(Contrast::Ratio)
                && reporting.intervals == Intervals::Adjusted
                && statistic.is_never_negative(),
            reporting,
        }
    }

    /// The rows of the cells that are `present`. Under a contrast, a domain has a cell for each of
    /// the `sides`, the last of which is the reference.
    pub fn rows(
        &self,
        outcomes: Vec<Outcomes>,
        present: &[bool],
        sides: &[usize],
    ) -> Result<Vec<Row>, Cancelled> {
        // The quantiles behind an interval take as long as some hundreds of rows.
        let work = self.scope.cells.rows().len().max(256 * outcomes.len() * self.width);
        let of_cell = |cell: usize| match self.reporting.contrast {
            None if present[cell] => self.domain(cell, &outcomes[cell]),
            None => Vec::new(),
            Some(contrast) => {
                let (domain, side) = (cell / sides.len(), cell % sides.len());
                let reference = (domain + 1) * sides.len() - 1;
                if cell == reference || !(present[cell] || sides.len() == 2 && present[reference]) {
                    return Vec::new();
                }
                let rows = self.compared(domain, [cell, reference], &outcomes, contrast);
                rows.into_iter().map(|row| Row { compared: Some(sides[side]), ..row }).collect()
            }
        };
        let rows = Job::new(&self.scope.progress, work).map(present.len(), of_cell)?;
        Ok(rows.into_iter().flatten().collect())
    }

    fn domain(&self, domain: usize, outcomes: &Outcomes) -> Vec<Row> {
        let support = &self.scope.supports[domain];
        let df = support.df(self.design);
        let is_adjusted = self.is_table && self.reporting.intervals == Intervals::Adjusted;
        let weighed = || self.scope.cells.weighed(self.design, domain);
        let joined = |df| self.design.stages.joined_df(&weighed(), df);
        let test_df = if is_adjusted { df.map(joined) } else { df };
        let row = |term: usize| {
            let outcome = term_of(outcomes, term, support);
            let mut row = self.row(domain, term, outcome.clone(), support.n, df);
            row.domain_df = row.domain_df.and(test_df);
            if let (Ok(outcome), Some(error)) = (outcome, row.std_error()) {
                let srs = outcome
                    .spread
                    .map(|spread| support.srs_variance(spread, self.are_weights_relative));
                row.deff = srs.map(|srs| error * error / srs).filter(|d| d.is_finite());
            }
            row
        };
        (0..self.width).map(row).collect()
    }

    fn compared(
        &self,
        domain: usize,
        cells: [usize; 2],
        outcomes: &[Outcomes],
        contrast: Contrast,
    ) -> Vec<Row> {
        let supports = cells.map(|cell| &self.scope.supports[cell]);
        let dfs = [0, 1].map(|side| supports[side].df(self.design));
        let df = supports[0]
            .joint_df(supports[1], self.design)
            .filter(|_| self.is_total || !dfs.contains(&None));
        let compare = |term: usize| {
            let [a, b] = [0, 1].map(|side| term_of(&outcomes[cells[side]], term, supports[side]));
            let (a, b) = (a?, b?);
            let quantity = match contrast {
                Contrast::Difference => a.quantity.plus(-1.0, &b.quantity, &self.metric),
                Contrast::Ratio if b.quantity.value == 0.0 => return Err(Note::ZeroDenominator),
                Contrast::Ratio => a.quantity.over(&b.quantity),
            };
            let quantity = self.without_rounding(quantity, a, contrast);
            let unknown = |side: &Outcome| match &side.limits {
                Limits::Unknown(note) => Some(note.clone()),
                _ => self.hidden_psu(&side.quantity).then_some(Note::OnePsu),
            };
            let factors = match contrast {
                Contrast::Difference => [1.0, -1.0],
                Contrast::Ratio => [1.0, -quantity.value].map(|factor| factor / b.quantity.value),
            };
            let is_logged = self.logs_ratios && quantity.value > 0.0;
            let limits = match self.of_contrast(&quantity, [a, b], factors, dfs, is_logged) {
                Some(adjustment) if is_logged => {
                    Limits::Log(adjustment.times(quantity.value.recip()))
                }
                adjustment => Limits::Wald(adjustment),
            };
            let limits = unknown(a).or(unknown(b)).map_or(limits, Limits::Unknown);
            Ok(Outcome { df_used: a.df_used.max(b.df_used), ..Outcome::new(quantity, limits) })
        };
        let row = |term: usize| {
            let (outcome, n) = (compare(term), supports[0].n + supports[1].n);
            let mut row = self.row(domain, term, outcome.as_ref().map_err(Note::clone), n, df);
            if let Some(estimate) = row.estimate.filter(|estimate| estimate.interval().is_some()) {
                self.reporting.test(estimate, &mut row);
            }
            row
        };
        (0..self.width).map(row).collect()
    }

    /// The adjustment of a contrast whose error is its sides' times `factors`. It takes their
    /// shapes as independent, and keeps the contrast's own variance.
    fn of_contrast(
        &self,
        quantity: &Quantity,
        sides: [&Outcome; 2],
        factors: [f64; 2],
        dfs: [Option<f64>; 2],
        is_logged: bool,
    ) -> Option<Adjustment> {
        let errors = sides.map(|side| self.metric.variance(&side.quantity).sqrt());
        let sum = of_sum([0, 1].map(|side| {
            let mut own = match sides[side].limits {
                Limits::Wald(Some(adjustment)) => adjustment,
                Limits::Share { df } => Adjustment::new(errors[side], df),
                _ => Adjustment::new(errors[side], f64::INFINITY),
            };
            own.df = own.df.min(dfs[side].unwrap_or(1.0) - sides[side].df_used).max(1.0);
            if is_logged && own.skewness > 0.0 {
                // The logarithm adds cv·t²/2 to t, which does the work of that much of Hall's γ·t²/3.
                let cv = errors[side] / sides[side].quantity.value;
                own.skewness = (own.skewness - 1.5 * cv).max(0.0);
            }
            own.times(factors[side])
        }));
        let independent = (errors[0] * factors[0]).hypot(errors[1] * factors[1]);
        (independent > 0.0).then(|| sum.times(self.metric.variance(quantity).sqrt() / independent))
    }

    /// Makes exact a contrast of totals or shares that calibration has fixed. `first` is its first
    /// side.
    fn without_rounding(
        &self,
        quantity: Quantity,
        first: &Outcome,
        contrast: Contrast,
    ) -> Quantity {
        let (null, size) = match contrast {
            Contrast::Difference => (0.0, first.quantity.value.abs()),
            Contrast::Ratio => (1.0, quantity.value.abs()),
        };
        let is_rounding = |gap: f64| gap.abs() <= CALIBRATED_PRECISION * size;
        let can_be_known = self.design.calibration_iterations().is_some()
            && (self.is_total || matches!(first.limits, Limits::Share { .. }));
        if !(can_be_known && is_rounding(self.metric.variance(&quantity).sqrt())) {
            return quantity;
        }
        let value = if is_rounding(quantity.value - null) { null } else { quantity.value };
        quantity.rescaled(value, 0.0)
    }

    /// Whether replicates show that a domain lies in one PSU, where the PSUs are not known: some
    /// drop it whole, and the others leave its estimate as it is.
    fn hidden_psu(&self, quantity: &Quantity) -> bool {
        self.design.replication().is_some_and(|replication| !replication.psus_known)
            && quantity.skipped() > 0
            && self.metric.variance(quantity).sqrt() <= STORED_PRECISION * quantity.value.abs()
    }

    fn row(
        &self,
        domain: usize,
        term: usize,
        outcome: Result<&Outcome, Note>,
        n: usize,
        df: Option<f64>,
    ) -> Row {
        let mut row = Row::empty(domain, term, n);
        let Outcome { quantity, limits, df_used, cases, jumps, .. } = match outcome {
            Ok(outcome) if outcome.quantity.value.is_finite() => outcome,
            other => {
                row.note = other.err().or(Some(Note::Overflow));
                return row;
            }
        };
        let variance = self.metric.variance(quantity);
        row.cases = *cases;
        row.skipped = quantity.skipped();
        let usable = self.design.replicates().map(|count| count - row.skipped);
        row.note = match limits {
            _ if df.is_none() && !self.is_total || self.hidden_psu(quantity) => Some(Note::OnePsu),
            Limits::Unknown(note) => Some(note.clone()),
            _ if row.skipped > 0 && usable < Some(2) => Some(Note::NoReplicates),
            _ => (!variance.is_finite()).then_some(Note::Overflow),
        };
        let mut estimate = Estimate::new(quantity.value);
        if row.note.is_none() {
            estimate = estimate.with_std_error(variance.sqrt());
            row.quantity = Some(quantity.clone());
            match df.map(|df| df - df_used) {
                Some(left) if left > 0.0 => {
                    row.domain_df = df;
                    if let Limits::Share { .. } = limits {
                        // A contrast is no share, so the domain is the cell.
                        let Support { weight, squares, .. } = self.scope.supports[domain];
                        row.kish_size = Some(weight / squares * weight);
                    }
                    row.is_logged = matches!(limits, Limits::Log(_));
                    estimate = self.with_interval(estimate.with_df(left), limits, &row);
                    if let Some(jumps) = jumps {
                        estimate = jumps.widened(estimate);
                    }
                }
                Some(_) => row.note = Some(Note::NoDegreesOfFreedom),
                None => row.note = Some(Note::OnePsu),
            }
        }
        row.estimate = Some(estimate);
        row
    }

    fn with_interval(&self, estimate: Estimate, limits: &Limits, row: &Row) -> Estimate {
        let Reporting { intervals, level, .. } = self.reporting;
        let estimate = match *limits {
            Limits::Wald(adjustment) => with_interval(estimate, adjustment, intervals, level),
            Limits::Log(adjustment) => self.reporting.with_log_interval(estimate, adjustment),
            Limits::Share { df } => {
                let sample =
                    ShareSample { rows: row.n, kish_size: row.kish_size.unwrap_or(1.0), df };
                sample.with_interval(estimate, intervals, level)
            }
            Limits::Given(interval) => {
                let df = intervals.df(estimate.df().unwrap_or(f64::INFINITY));
                estimate.with_interval(interval).with_df(df)
            }
            Limits::Unknown(_) => estimate,
        };
        self.reporting.bounded(estimate)
    }
}

/// Whether weights average no more than 1, rounding aside, and so count no population.
fn are_relative(weights: &[f64]) -> bool {
    let most = |rows: usize| 1.001 * rows as f64;
    let mut sum = 0.0;
    // Weights that count a population pass the bound within a few rows.
    let stays_small = weights.iter().all(|weight| {
        sum += weight;
        sum <= most(weights.len())
    });
    stays_small && sum <= most(weights.iter().filter(|&&weight| weight > 0.0).count())
}

fn term_of<'a>(
    outcomes: &'a Outcomes,
    term: usize,
    support: &Support,
) -> Result<&'a Outcome, Note> {
    match outcomes {
        _ if support.n == 0 => Err(Note::NoRows),
        Err(note) => Err(note.clone()),
        Ok(terms) if terms[term].quantity.value.is_nan() => match &terms[term].limits {
            Limits::Unknown(note) => Err(note.clone()),
            _ => Err(Note::Aliased),
        },
        Ok(terms) => Ok(&terms[term]),
    }
}
