//! From quantities to rows: contrasts, degrees of freedom and intervals.

use std::collections::HashMap;

use stat_math::inference::p_value;
use stat_math::parallel::Job;
use stat_types::{Cancelled, Estimate};

use crate::engine::{Metric, Quantity, Support};
use crate::intervals::IntervalMaker;
use crate::statistics::{Limits, Outcome, Outcomes, Scope, Statistic};
use crate::sway::{Sway, Tolerance, welch_df};
use crate::{Contrast, Design, Intervals, Note, Row};

/// Replicate weights are stored rounded, so those of one PSU move a mean by about this share.
const STORED_PRECISION: f64 = 1e-6;
/// Calibration meets its totals to about this share, so a smaller gap or error is its rounding.
const CALIBRATED_PRECISION: f64 = 1e-9;

pub(crate) struct RowMaker<'a> {
    design: &'a Design,
    metric: Metric,
    scope: &'a Scope,
    width: usize,
    /// Whether the statistic varies even if all of its rows lie in one PSU.
    is_total: bool,
    tolerance: Tolerance,
    bounds: Option<(f64, f64)>,
    are_weights_relative: bool,
    contrast: Option<Contrast>,
}

/// A row that lacks only its interval.
struct Draft {
    row: Row,
    limits: Limits,
}

impl<'a> RowMaker<'a> {
    pub fn new(
        design: &'a Design,
        statistic: &dyn Statistic,
        scope: &'a Scope,
        contrast: Option<Contrast>,
    ) -> Self {
        let (width, is_total) = (statistic.width(), statistic.is_total());
        let are_weights_relative = are_relative(&design.weights);
        Self {
            design,
            metric: design.metric(),
            scope,
            width,
            is_total,
            tolerance: match contrast {
                Some(Contrast::Ratio) => Tolerance::OF_FITS,
                _ => statistic.tolerance(),
            },
            bounds: statistic.bounds().filter(|_| contrast.is_none()),
            are_weights_relative,
            contrast,
        }
    }

    /// The rows of the domains that are `present`, from the outcomes of every cell.
    pub fn rows(&self, outcomes: Vec<Outcomes>, present: &[bool]) -> Result<Vec<Row>, Cancelled> {
        let work = self.scope.cells.rows().len().max(outcomes.len() * self.width);
        let drafts =
            Job::new(&self.scope.progress, work).map(present.len(), |domain| {
                match self.contrast {
                    _ if !present[domain] => Vec::new(),
                    None => self.domain(domain, &outcomes[domain]),
                    Some(contrast) => self.compared(domain, &outcomes[2 * domain..][..2], contrast),
                }
            })?;
        let mut maker = IntervalMaker {
            level: self.scope.level,
            intervals: self.scope.intervals,
            tolerance: self.tolerance,
            bounds: self.bounds,
            critical_values: HashMap::new(),
        };
        Ok(drafts
            .into_iter()
            .flatten()
            .map(|draft| self.with_interval(draft, &mut maker))
            .collect())
    }

    fn domain(&self, domain: usize, outcomes: &Outcomes) -> Vec<Draft> {
        let support = &self.scope.supports[domain];
        let df = support.df(self.design);
        let draft = |term: usize| {
            let outcome = term_of(outcomes, term, support);
            let mut draft = self.draft(domain, term, outcome.clone(), support.n, df);
            if let Limits::Wald(sway) = &mut draft.limits {
                *sway = sway.at_most(support.effective_df);
            }
            if let (Ok(outcome), Some(error)) = (outcome, draft.row.std_error()) {
                let srs = outcome
                    .spread
                    .map(|spread| support.srs_variance(spread, self.are_weights_relative));
                draft.row.deff = srs.map(|srs| error * error / srs).filter(|d| d.is_finite());
            }
            draft
        };
        (0..self.width).map(draft).collect()
    }

    fn compared(&self, domain: usize, sides: &[Outcomes], contrast: Contrast) -> Vec<Draft> {
        let supports = &self.scope.supports[2 * domain..][..2];
        let dfs = [0, 1].map(|side| supports[side].df(self.design));
        let df = supports[0]
            .joint_df(&supports[1], self.design)
            .filter(|_| self.is_total || !dfs.contains(&None));
        let compare = |term: usize| {
            let [a, b] = [0, 1].map(|side| term_of(&sides[side], term, &supports[side]));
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
            // The contrast's error is a multiple of the first side's plus this times the second's.
            let (multiple, slope) = match contrast {
                Contrast::Difference => (1.0, -1.0),
                Contrast::Ratio => (b.quantity.value, -quantity.value),
            };
            let variance = |side: &Outcome| self.metric.variance(&side.quantity);
            let variances = [variance(a), slope * slope * variance(b)];
            let left = [0, 1].map(|side| {
                dfs[side].map_or(f64::INFINITY, |df| (df - [a, b][side].df_used).max(1.0))
            });
            let sway = |side: usize| {
                [a, b][side].limits.sway().at_most(left[side]).at_most(supports[side].effective_df)
            };
            let sway = Sway::of_sum(variances, [sway(0), sway(1).times(slope)]).times(multiple);
            let limits = unknown(a).or(unknown(b)).map_or(Limits::Wald(sway), Limits::Unknown);

            let takes_welch = self.scope.intervals == Intervals::Adjusted && !dfs.contains(&None);
            let beyond_welch =
                df.filter(|_| takes_welch).map_or(0.0, |df| df - welch_df(variances, left));
            let df_used = a.df_used.max(b.df_used).max(beyond_welch);
            Ok(Outcome { df_used, ..Outcome::new(quantity, limits) })
        };
        let draft = |term: usize| {
            let (outcome, n) = (compare(term), supports[0].n + supports[1].n);
            self.draft(domain, term, outcome.as_ref().map_err(Note::clone), n, df)
        };
        (0..self.width).map(draft).collect()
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

    fn draft(
        &self,
        domain: usize,
        term: usize,
        outcome: Result<&Outcome, Note>,
        n: usize,
        df: Option<f64>,
    ) -> Draft {
        let mut row = Row::empty(domain, term, n);
        let Outcome { quantity, limits, df_used, .. } = match outcome {
            Ok(outcome) if outcome.quantity.value.is_finite() => outcome,
            other => {
                row.note = other.err().or(Some(Note::Overflow));
                return Draft { row, limits: Limits::Wald(Sway::NONE) };
            }
        };
        let variance = self.metric.variance(quantity);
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
                Some(df) if df > 0.0 => estimate = estimate.with_df(df),
                Some(_) => row.note = Some(Note::NoDegreesOfFreedom),
                None => row.note = Some(Note::OnePsu),
            }
        }
        row.estimate = Some(estimate);
        Draft { row, limits: limits.clone() }
    }

    fn with_interval(&self, Draft { mut row, limits }: Draft, maker: &mut IntervalMaker) -> Row {
        // Only a share needs its cell's support, and a contrast is none.
        let support = &self.scope.supports[row.domain()];
        row.estimate = row.estimate.map(|estimate| maker.complete(estimate, &limits, support));
        let (Some(contrast), Some(estimate)) = (self.contrast, row.estimate) else { return row };
        match (estimate.interval(), estimate.std_error()) {
            (None, _) => {}
            // One person with a share of 1 and another with 0 would differ with p = 0.
            (_, Some(0.0)) => row.note = Some(Note::NoVariation),
            _ => {
                let df = self.scope.intervals.df(estimate.df().unwrap_or(f64::INFINITY));
                row.p_value =
                    p_value(&estimate.with_df(df), f64::from(contrast == Contrast::Ratio));
            }
        }
        row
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
        Ok(terms) if terms[term].quantity.value.is_nan() => Err(Note::Aliased),
        Ok(terms) => Ok(&terms[term]),
    }
}
