use std::fmt;

use stat_types::{Estimate, Groups, Interval, Significant, write_table};

use crate::Note;
use crate::engine::{Metric, Quantity};
use crate::statistics::Statistic;

/// The result of a [`Query`](crate::Query): a [`Row`] for each term in each domain.
#[derive(Debug, Clone)]
pub struct Estimates {
    rows: Vec<Row>,
    terms: Vec<String>,
    domains: Option<Groups>,
    metric: Metric,
    /// The number of columns, if the terms are the cells of a two-way table.
    pub(crate) table_columns: Option<usize>,
}

impl Estimates {
    pub(crate) fn new(
        rows: Vec<Row>,
        statistic: &dyn Statistic,
        domains: Option<Groups>,
        metric: Metric,
    ) -> Self {
        Self { rows, terms: statistic.terms(), domains, metric, table_columns: None }
    }

    /// The rows, by domain and then by term.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The name of each term: of the statistic, a level, a probability or a coefficient.
    pub fn terms(&self) -> &[String] {
        &self.terms
    }

    /// The value of the first row, for a query that has one estimate.
    pub fn value(&self) -> Option<f64> {
        self.rows.first()?.value()
    }

    /// The standard error of the first row.
    pub fn std_error(&self) -> Option<f64> {
        self.rows.first()?.std_error()
    }

    /// The confidence interval of the first row.
    pub fn interval(&self) -> Option<Interval> {
        self.rows.first()?.interval()
    }

    /// The degrees of freedom of the first row.
    pub fn df(&self) -> Option<f64> {
        self.rows.first()?.df()
    }

    /// The covariance of the estimates in two rows, found on demand; `None` unless both have a
    /// standard error.
    pub fn covariance(&self, a: usize, b: usize) -> Option<f64> {
        let quantity = |row: usize| self.rows.get(row)?.quantity.as_ref();
        Some(if a == b {
            self.metric.variance(quantity(a)?)
        } else {
            self.metric.covariance(quantity(a)?, quantity(b)?)
        })
    }

    /// The covariance matrix of the estimates in some rows, row after row; `None` unless all have
    /// a standard error. R's `vcov`.
    pub fn covariances(&self, rows: impl IntoIterator<Item = usize>) -> Option<Vec<f64>> {
        let quantity = |row: usize| self.rows.get(row)?.quantity.as_ref();
        Some(self.metric.covariances(&rows.into_iter().map(quantity).collect::<Option<Vec<_>>>()?))
    }
}

impl fmt::Display for Estimates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown =
            |value: Option<f64>| value.map_or("-".into(), |v| Significant(v, 6).to_string());
        let line = |row: &Row| {
            let domain = self.domains.as_ref().map(|domains| domains.label(row.domain));
            let limits = [Interval::lower, Interval::upper].map(|limit| row.interval().map(limit));
            let numbers = [row.value(), row.std_error(), limits[0], limits[1], row.df()].map(shown);
            let names = domain.into_iter().chain([self.terms[row.term].clone()]);
            names.chain(numbers).chain([row.n.to_string()]).collect()
        };
        let header = ["domain", "term", "estimate", "SE", "lower", "upper", "df", "n"];
        write_table(f, &header[usize::from(self.domains.is_none())..], self.rows.iter().map(line))
    }
}

/// One term in one domain. What cannot be estimated is `None`, and [`note`](Self::note) says why.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Row {
    domain: usize,
    term: usize,
    pub(crate) n: usize,
    pub(crate) estimate: Option<Estimate>,
    pub(crate) deff: Option<f64>,
    pub(crate) p_value: Option<f64>,
    pub(crate) skipped: usize,
    pub(crate) note: Option<Note>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) quantity: Option<Quantity>,
}

impl Row {
    pub(crate) fn empty(domain: usize, term: usize, n: usize) -> Self {
        let (estimate, deff, p_value, note, quantity) = (None, None, None, None, None);
        Self { domain, term, n, estimate, deff, p_value, skipped: 0, note, quantity }
    }

    /// The domain's code; 0 without domains.
    pub fn domain(&self) -> usize {
        self.domain
    }

    /// The term's place in [`Estimates::terms`].
    pub fn term(&self) -> usize {
        self.term
    }

    /// The value with its standard error and interval.
    pub fn estimate(&self) -> Option<Estimate> {
        self.estimate
    }

    /// The estimate itself.
    pub fn value(&self) -> Option<f64> {
        Some(self.estimate?.value())
    }

    /// Its standard error.
    pub fn std_error(&self) -> Option<f64> {
        self.estimate?.std_error()
    }

    /// Its confidence interval.
    pub fn interval(&self) -> Option<Interval> {
        self.estimate?.interval()
    }

    /// The degrees of freedom: the domain's PSUs less its strata, or fewer under replication.
    pub fn df(&self) -> Option<f64> {
        self.estimate?.df()
    }

    /// The coefficient of variation.
    pub fn cv(&self) -> Option<f64> {
        self.estimate?.cv()
    }

    /// The design effect of a total, mean, share or ratio: its variance over that of a simple
    /// random sample of the same size, drawn without replacement from the sum of the weights.
    pub fn deff(&self) -> Option<f64> {
        self.deff
    }

    /// For a contrast, the two-sided p-value against the groups being equal.
    pub fn p_value(&self) -> Option<f64> {
        self.p_value
    }

    /// The number of the domain's rows that have a value and a positive weight.
    pub fn n(&self) -> usize {
        self.n
    }

    /// The number of replicates left out of the variance because they have no estimate.
    pub fn skipped_replicates(&self) -> usize {
        self.skipped
    }

    /// Why the value, the standard error or the interval is absent.
    pub fn note(&self) -> Option<&Note> {
        self.note.as_ref()
    }
}
