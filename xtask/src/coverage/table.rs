//! Runs cases, judges their coverage, and lays them out in Markdown.

use std::fmt;

use em_sim::{Estimate, FastStream, Interval, Measure, Performance, Record, Seed, Study};

/// The coverage, in percent, that a default interval must have at a moderate sample size.
const LOWEST: f64 = 93.5;
const HIGHEST: f64 = 96.5;

/// A population and a way to sample it. Each of its estimators is held to the standard, unless a
/// remark says why not, or its name ends in a method in brackets, which is no default.
#[derive(Debug, Clone)]
pub struct Case {
    label: String,
    samples: usize,
    is_sentinel: bool,
    remarks: Vec<Remark>,
}

#[derive(Debug, Clone)]
struct Remark {
    estimators: &'static str,
    text: &'static str,
    keeps_floor: bool,
}

impl Case {
    /// 10,000 samples give a Monte Carlo error of a fifth of a point.
    pub fn new(label: impl Into<String>, samples: usize) -> Self {
        Self { label: label.into(), samples, is_sentinel: false, remarks: Vec::new() }
            .excuse("]", "not the default")
    }

    /// The estimators whose names contain `estimators` (all, for "") are only reported: the
    /// sample is small, or no known method does better.
    pub fn excuse(mut self, estimators: &'static str, why: &'static str) -> Self {
        self.remarks.push(Remark { estimators, text: why, keeps_floor: false });
        self
    }

    /// A case where the textbook fails. A quick run takes enough of its samples to tell.
    pub fn sentinel(self) -> Self {
        Self { is_sentinel: true, ..self }
    }

    /// These estimators may cover more than the standard, as on heaped data, but not less.
    pub fn conservative(mut self, estimators: &'static str, why: &'static str) -> Self {
        self.remarks.push(Remark { estimators, text: why, keeps_floor: true });
        self
    }
}

/// Records a test of a true hypothesis, which it keeps when the p-value reaches 5%.
pub fn record_test(record: &mut Record, name: &str, p_value: Option<f64>) {
    let kept = |p_value: f64| Estimate::new(p_value).with_interval(Interval::new(0.0, p_value));
    record.add(name, 0.05, p_value.map(kept));
}

struct Row {
    case: String,
    estimator: String,
    performance: Performance,
    remark: Option<Remark>,
    /// How many Monte Carlo errors outside the standard make a miss.
    slack: f64,
}

/// The results of one topic.
pub struct Table {
    is_quick: bool,
    rows: Vec<Row>,
}

impl Table {
    pub fn full() -> Self {
        Self { is_quick: false, rows: Vec::new() }
    }

    pub fn quick() -> Self {
        Self { is_quick: true, rows: Vec::new() }
    }

    /// Runs a case. `replicate` draws one sample and records each estimate with its truth.
    /// The seed follows from the label, so that one case does not disturb another.
    pub fn add(&mut self, case: Case, replicate: impl Fn(&mut FastStream, &mut Record) + Sync) {
        let seed = case.label.bytes().fold(Seed::new(1), |seed, byte| seed.child(byte.into()));
        let (thinning, slack) = match (self.is_quick, case.is_sentinel) {
            (false, _) => (1, 2.0),
            (true, true) => (4, 2.5),
            (true, false) => (80, 4.0),
        };
        let study = Study::new(case.samples.div_ceil(thinning)).seed(seed);
        let summaries = study.run(&[()], |(), rng, record| replicate(rng, record));
        self.rows.extend(summaries[0].iter().map(|(estimator, performance)| Row {
            case: case.label.clone(),
            estimator: estimator.to_owned(),
            performance: performance.clone(),
            slack,
            remark:
                case.remarks.iter().find(|remark| estimator.contains(remark.estimators)).cloned(),
        }));
    }

    /// The rows that miss the standard without an excuse.
    pub fn misses(&self) -> Vec<String> {
        let missed = self.rows.iter().filter(|row| row.misses());
        missed.map(|row| format!("{}: {}: {}", row.case, row.estimator, row.coverage())).collect()
    }

    /// The same table, with the methods that are no default held to the standard too.
    #[cfg(test)]
    pub fn holding_comparisons(mut self) -> Self {
        let compared = self.rows.iter_mut().filter(|row| row.estimator.ends_with(']'));
        compared.for_each(|row| row.remark = None);
        self
    }
}

impl Row {
    fn without_interval(&self) -> u64 {
        let performance = &self.performance;
        performance.estimates() + performance.boundary() + performance.failed()
            - performance.intervals()
    }

    fn misses(&self) -> bool {
        let (lowest, highest) = match &self.remark {
            None => (LOWEST, HIGHEST),
            Some(remark) if remark.keeps_floor => (LOWEST, 100.0),
            Some(_) => return false,
        };
        let intervals = self.performance.intervals();
        let margin = |limit: f64| self.slack * (limit * (100.0 - limit) / intervals as f64).sqrt();
        let allowed = lowest - margin(lowest)..=highest + margin(highest);
        let holds = |coverage: Measure| allowed.contains(&(100.0 * coverage.value()));
        !self.performance.coverage().is_some_and(holds) || self.without_interval() * 20 > intervals
    }

    fn coverage(&self) -> String {
        cell(self.performance.coverage(), 100.0, 1)
    }

    /// The bias in standard deviations of the estimate, which is what harms an interval. A test
    /// has none.
    fn bias(&self) -> String {
        let spread = self.performance.se_ratio().and(self.performance.spread());
        cell(spread.and(self.performance.bias()), spread.map_or(0.0, |sd| 1.0 / sd.value()), 2)
    }

    fn remarks(&self) -> String {
        let is_outside = (self.performance.coverage())
            .is_none_or(|coverage| !(LOWEST..=HIGHEST).contains(&(100.0 * coverage.value())));
        let verdict = match &self.remark {
            _ if self.misses() => Some("**misses the standard**"),
            Some(remark) if is_outside => Some(remark.text),
            None if is_outside => Some("within Monte Carlo error of the standard"),
            _ => None,
        };
        let lacking = Some(self.without_interval()).filter(|&count| count > 0);
        let lacking = lacking.map(|count| format!("no interval in {count} samples"));
        verdict.map(str::to_owned).into_iter().chain(lacking).collect::<Vec<_>>().join("; ")
    }
}

fn cell(measure: Option<Measure>, scale: f64, decimals: usize) -> String {
    measure.map_or_else(String::new, |measure| {
        format!("{:.decimals$} ({:.decimals$})", scale * measure.value(), scale * measure.mcse())
    })
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| Sample | Estimator | Bias / SD | SE / SD | Coverage, % | Remark |")?;
        writeln!(f, "|---|---|--:|--:|--:|---|")?;
        for rows in self.rows.chunk_by(|a, b| a.case == b.case) {
            for (index, row) in rows.iter().enumerate() {
                let case = if index == 0 { row.case.as_str() } else { "" };
                let se_ratio = cell(row.performance.se_ratio(), 1.0, 2);
                let cells =
                    [case, &row.estimator, &row.bias(), &se_ratio, &row.coverage(), &row.remarks()];
                writeln!(f, "| {} |", cells.join(" | "))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::populations::normal;

    #[test]
    fn intervals_that_are_too_narrow_too_wide_or_absent_miss() {
        let mut table = Table::full();
        let case = Case::new("z", 4_000).excuse("excused", "small").conservative("safe", "heaped");
        table.add(case, |rng, record| {
            let z = normal(rng);
            let margins = [
                ("right", 1.96),
                ("narrow", 1.6),
                ("wide", 3.0),
                ("excused", 1.0),
                ("safe", 3.0),
                ("unsafe", 1.6),
            ];
            for (name, margin) in margins {
                record.add(name, 0.0, Estimate::new(z).with_interval(Interval::around(z, margin)));
            }
            record.add("absent", 0.0, z);
        });
        let missed: Vec<String> =
            table.misses().iter().map(|miss| miss.split(": ").nth(1).unwrap().into()).collect();
        assert_eq!(missed, ["narrow", "wide", "unsafe", "absent"]);
    }
}
