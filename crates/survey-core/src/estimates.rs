use std::fmt;

use stat_math::linalg::Matrix;
use stat_types::{Estimate, Groups, Interval, Progress, Significant, write_table};

use crate::engine::{Metric, Quantity};
use crate::error::check_limit;
use crate::rows::Reporting;
use crate::statistics::Statistic;
use crate::{Error, Note};

/// Their matrix takes 800 MB.
const MAX_COVARIANCE_ROWS: usize = 10_000;

/// The result of a [`Query`](crate::Query): a [`Row`] for each term in each domain.
#[derive(Debug, Clone)]
pub struct Estimates {
    pub(crate) rows: Vec<Row>,
    terms: Vec<String>,
    domains: Option<Groups>,
    pub(crate) metric: Metric,
    pub(crate) reporting: Reporting,
    /// The results that were pooled into this one, each with the same rows.
    pub(crate) imputations: Vec<Self>,
    /// The number of columns, if the terms are the cells of a two-way table.
    pub(crate) table_columns: Option<usize>,
}

impl Estimates {
    pub(crate) fn new(
        rows: Vec<Row>,
        statistic: &dyn Statistic,
        domains: Option<Groups>,
        metric: Metric,
        reporting: Reporting,
    ) -> Self {
        let table_columns = statistic.table_columns().filter(|_| reporting.contrast.is_none());
        let terms = statistic.terms();
        Self { rows, terms, domains, metric, reporting, imputations: Vec::new(), table_columns }
    }

    /// The rows, by domain, then by [compared](Row::compared) group, and then by term.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The name of each term: of the statistic, a level, a probability or a coefficient.
    pub fn terms(&self) -> &[String] {
        &self.terms
    }

    /// The row of a query that has exactly one estimate; `None` with several domains or terms.
    pub fn single(&self) -> Option<&Row> {
        if let [row] = &self.rows[..] { Some(row) } else { None }
    }

    /// The estimate of the [single](Self::single) row, with its uncertainty.
    pub fn estimate(&self) -> Option<Estimate> {
        self.single()?.estimate()
    }

    /// The value of the [single](Self::single) row.
    pub fn value(&self) -> Option<f64> {
        self.single()?.value()
    }

    /// The standard error of the [single](Self::single) row.
    pub fn std_error(&self) -> Option<f64> {
        self.single()?.std_error()
    }

    /// The confidence interval of the [single](Self::single) row.
    pub fn interval(&self) -> Option<Interval> {
        self.single()?.interval()
    }

    /// The degrees of freedom of the [single](Self::single) row.
    pub fn df(&self) -> Option<f64> {
        self.single()?.df()
    }

    /// The covariance of the estimates in two rows, found on demand; `None` unless both have a
    /// standard error.
    pub fn covariance(&self, a: usize, b: usize) -> Option<f64> {
        if self.imputations().is_some() {
            let matrix = Self::joint_covariance([(self, a), (self, b)], Progress::NONE).ok()?;
            return Some(matrix[(0, 1)]).filter(|covariance| !covariance.is_nan());
        }
        let quantity = |row: usize| self.rows.get(row)?.quantity.as_ref();
        Some(if a == b {
            self.metric.variance(quantity(a)?)
        } else {
            self.metric.covariance(quantity(a)?, quantity(b)?)
        })
    }

    /// The covariances of all rows, across terms and domains, found on demand; R's `vcov`. The row
    /// and column of an estimate without a standard error are NaN.
    ///
    /// # Errors
    /// [`Error::TooLarge`] past 10,000 rows.
    pub fn covariance_matrix(&self) -> Result<Matrix, Error> {
        Self::joint_covariance((0..self.rows.len()).map(|row| (self, row)), Progress::NONE)
    }

    /// [`covariance_matrix`](Self::covariance_matrix) for any rows of any results of one design,
    /// in the order given.
    ///
    /// ```
    /// use survey_core::{Design, Estimates, Progress};
    ///
    /// let design = Design::unweighted(3).build()?;
    /// let x = design.mean(&[1.0, 2.0, 6.0]).estimate()?;
    /// let y = design.mean(&[3.0, 1.0, 2.0]).estimate()?;
    /// let matrix = Estimates::joint_covariance([(&x, 0), (&y, 0)], Progress::NONE)?;
    /// // The sample covariance is −½, and n is 3.
    /// assert!((matrix[(0, 1)] + 0.5 / 3.0).abs() < 1e-12);
    /// # Ok::<(), survey_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::TooLarge`] past 10,000 rows, [`Error::DifferentDesigns`], or cancellation.
    pub fn joint_covariance<'a>(
        rows: impl IntoIterator<Item = (&'a Self, usize)>,
        progress: &Progress,
    ) -> Result<Matrix, Error> {
        let rows: Vec<(&Self, usize)> = rows.into_iter().collect();
        check_limit("estimates in a covariance matrix", rows.len(), MAX_COVARIANCE_ROWS)?;
        let Some((first, _)) = rows.first() else { return Ok(Matrix::zeros(0, 0)) };
        let is_alike = |(other, _): &(&Self, usize)| {
            other.metric.is_same(&first.metric) && other.imputations() == first.imputations()
        };
        if !rows.iter().all(is_alike) {
            return Err(Error::DifferentDesigns);
        }
        if let Some(count) = first.imputations() {
            return Self::pooled_covariance(&rows, count, progress);
        }
        let quantities: Vec<Option<&Quantity>> = rows
            .iter()
            .map(|&(estimates, row)| estimates.rows.get(row)?.quantity.as_ref())
            .collect();
        Ok(first.metric.covariance_matrix(&quantities, progress)?)
    }
}

impl fmt::Display for Estimates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown =
            |value: Option<f64>| value.map_or("-".into(), |v| Significant(v, 6).to_string());
        let has_contrasts = self.rows.iter().any(|row| row.compared != self.rows[0].compared);
        let line = |row: &Row| {
            let domain = self.domains.as_ref().map(|domains| domains.label(row.domain));
            let limits = [Interval::lower, Interval::upper].map(|limit| row.interval().map(limit));
            let numbers = [row.value(), row.std_error(), limits[0], limits[1], row.df()].map(shown);
            let group =
                row.compared.filter(|_| has_contrasts).map(|code| format!(", group {code}"));
            let term = self.terms[row.term].clone() + &group.unwrap_or_default();
            let names = domain.into_iter().chain([term]);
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
    pub(crate) domain: usize,
    pub(crate) compared: Option<usize>,
    pub(crate) term: usize,
    pub(crate) n: usize,
    pub(crate) cases: Option<usize>,
    pub(crate) estimate: Option<Estimate>,
    /// The degrees of freedom of a joint test, before the estimator has taken any.
    pub(crate) domain_df: Option<f64>,
    /// Set for a share, whose interval needs it.
    pub(crate) kish_size: Option<f64>,
    /// Set for a ratio whose interval and test are those of its logarithm.
    pub(crate) is_logged: bool,
    pub(crate) deff: Option<f64>,
    pub(crate) statistic: Option<f64>,
    pub(crate) p_value: Option<f64>,
    pub(crate) skipped: usize,
    pub(crate) note: Option<Note>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) quantity: Option<Quantity>,
}

impl Row {
    pub(crate) fn empty(domain: usize, term: usize, n: usize) -> Self {
        Self {
            domain,
            compared: None,
            term,
            n,
            cases: None,
            estimate: None,
            domain_df: None,
            kish_size: None,
            is_logged: false,
            deff: None,
            statistic: None,
            p_value: None,
            skipped: 0,
            note: None,
            quantity: None,
        }
    }

    /// What orders the rows of a result.
    pub(crate) fn place(&self) -> (usize, Option<usize>, usize) {
        (self.domain, self.compared, self.term)
    }

    /// The row at a place where the sample has nothing.
    pub(crate) fn absent((domain, compared, term): (usize, Option<usize>, usize)) -> Self {
        Self { compared, note: Some(Note::NoRows), ..Self::empty(domain, term, 0) }
    }

    /// For a contrast, the code of the group that is compared with the reference.
    pub fn compared(&self) -> Option<usize> {
        self.compared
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
    /// `None` under the normal law.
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

    /// The t statistic behind that [`p_value`](Self::p_value).
    pub fn statistic(&self) -> Option<f64> {
        self.statistic
    }

    /// The number of the domain's rows that have a value and a positive weight.
    pub fn n(&self) -> usize {
        self.n
    }

    /// For a share or a count, the number of those rows that are in it.
    pub fn cases(&self) -> Option<usize> {
        self.cases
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
