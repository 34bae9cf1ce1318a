//! Rubin's rules: one result from those of several imputations or plausible values.

use stat_math::adjusted::{ShareSample, with_interval};
use stat_math::linalg::Matrix;
use stat_math::vector::{mean, variance};
use stat_types::{Adjustment, Estimate, Progress};

use crate::error::check_setting;
use crate::rows::Reporting;
use crate::{Error, Estimates, Note, Row};

impl Estimates {
    /// Combines the results of one query on each of m imputations, or plausible values.
    ///
    /// The estimate is their mean. Its variance is W̄ + (1 + 1/m)·B, where W̄ is the mean of their
    /// variances and B the variance between them, and it has Barnard and Rubin's degrees of freedom.
    /// Covariances and joint tests follow. R's `MIcombine`. A row that one of them lacks has none.
    ///
    /// ```
    /// use survey_core::{Design, Estimates};
    ///
    /// let design = Design::unweighted(3).build()?;
    /// let first = design.mean(&[1.0, 2.0, 3.0]).estimate()?;
    /// let second = design.mean(&[3.0, 4.0, 5.0]).estimate()?;
    /// let pooled = Estimates::pooled(vec![first, second])?;
    /// // W̄ is 1/3 and B is 2.
    /// assert!((pooled.std_error().unwrap().powi(2) - 10.0 / 3.0).abs() < 1e-12);
    /// # Ok::<(), survey_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fewer than two results, or [`Error::DifferentTerms`].
    pub fn pooled(mut imputations: Vec<Self>) -> Result<Self, Error> {
        let count = imputations.len();
        check_setting("the number of imputations", count as f64, count >= 2, "at least 2")?;
        let first = &imputations[0];
        let differs =
            |other: &Self| other.terms() != first.terms() || other.reporting != first.reporting;
        if let Some(imputation) = imputations.iter().position(differs) {
            return Err(Error::DifferentTerms { imputation });
        }
        let mut places: Vec<_> = imputations.iter().flat_map(Self::rows).map(Row::place).collect();
        places.sort_unstable();
        places.dedup();
        for each in &mut imputations {
            let mut own = std::mem::take(&mut each.rows).into_iter().peekable();
            let row =
                |&place| own.next_if(|row| row.place() == place).unwrap_or(Row::absent(place));
            each.rows = places.iter().map(row).collect();
        }

        let mut pooled = imputations[0].clone();
        for (at, row) in pooled.rows.iter_mut().enumerate() {
            let all: Vec<&Row> = imputations.iter().map(|each| &each.rows[at]).collect();
            *row = pooled_row(&all, pooled.reporting);
        }
        pooled.imputations = imputations;
        Ok(pooled)
    }

    /// The number of results that were [pooled](Self::pooled) into this one, if any were.
    pub fn imputations(&self) -> Option<usize> {
        Some(self.imputations.len()).filter(|&count| count > 0)
    }

    /// [`joint_covariance`](Self::joint_covariance) of results that all pool `count` imputations.
    pub(crate) fn pooled_covariance(
        rows: &[(&Self, usize)],
        count: usize,
        progress: &Progress,
    ) -> Result<Matrix, Error> {
        let (size, m) = (rows.len(), count as f64);
        let mut total = Matrix::zeros(size, size);
        for imputation in 0..count {
            let own = rows.iter().map(|&(pooled, row)| (&pooled.imputations[imputation], row));
            let within = Self::joint_covariance(own.clone(), progress)?;
            let value = |(of, row): (&Self, usize)| of.rows.get(row).and_then(Row::value);
            let gap = |(own, &pooled)| Some(value(own)? - value(pooled)?);
            let gaps: Vec<f64> = own.zip(rows).map(|pair| gap(pair).unwrap_or(f64::NAN)).collect();
            for i in 0..size {
                for j in 0..size {
                    total[(i, j)] +=
                        (within[(i, j)] + (m + 1.0) / (m - 1.0) * gaps[i] * gaps[j]) / m;
                }
            }
        }
        Ok(total)
    }
}

fn pooled_row(all: &[&Row], reporting: Reporting) -> Row {
    let each = |figure: fn(&Row) -> Option<f64>| {
        all.iter().map(|row| figure(row)).collect::<Option<Vec<_>>>()
    };
    let is_alike = |row: &&Row| row.estimate == all[0].estimate && row.n == all[0].n;
    let mut row = Row { quantity: None, ..all[0].clone() };
    // Nothing in it was imputed, so it loses no degrees of freedom.
    if all.iter().all(is_alike) {
        return row;
    }
    let count = |figure| each(figure).map(|counts| mean(&counts).round() as usize);
    row.n = count(|row| Some(row.n as f64)).unwrap_or_default();
    row.cases = count(|row| Some(row.cases? as f64));
    row.skipped = all.iter().map(|row| row.skipped).max().unwrap_or_default();
    (row.estimate, row.deff, row.domain_df, row.statistic, row.p_value) = Default::default();
    // The row that lacks most says why the pooled one does.
    let completeness =
        |row: &&&Row| (row.value().is_some(), row.std_error().is_some(), row.interval().is_some());
    let worst = all.iter().min_by_key(completeness).unwrap_or(&all[0]);
    row.note = worst.note.clone().filter(|_| worst.interval().is_none());
    if let Some(note) =
        row.note.as_mut().filter(|note| all.iter().any(|row| row.note() != Some(note)))
    {
        *note = Note::Other(format!("in some imputations, {note}"));
    }

    let Some(values) = each(Row::value) else { return row };
    let mut estimate = Estimate::new(mean(&values));
    if let Some(errors) = each(Row::std_error) {
        let rubin = Rubin::new(&values, &errors);
        estimate = estimate.with_std_error(rubin.total().sqrt());
        let simple = each(|row| Some(row.std_error()?.powi(2) / row.deff?));
        row.deff =
            simple.map(|simple| rubin.total() / mean(&simple)).filter(|deff| deff.is_finite());
        if worst.interval().is_some() {
            let df = each(Row::df).map_or(f64::INFINITY, |dfs| mean(&dfs));
            row.is_logged = all.iter().all(|row| row.is_logged);
            estimate =
                with_pooled_interval(estimate.with_df(rubin.df(df)), all, &values, reporting);
            row.domain_df = each(|row| row.domain_df).map(|dfs| rubin.df(mean(&dfs)));
            reporting.test(estimate, &mut row);
        }
    }
    Row { estimate: Some(estimate), ..row }
}

/// Applies the same rules to the imputations' adjusted variances and degrees of freedom.
fn with_pooled_interval(
    estimate: Estimate,
    all: &[&Row],
    values: &[f64],
    reporting: Reporting,
) -> Estimate {
    let Reporting { intervals, level, .. } = reporting;
    let adjustments: Option<Vec<Adjustment>> =
        all.iter().map(|row| row.estimate?.adjustment()).collect();
    let adjustment = adjustments.map(|each| {
        let figures = |figure: fn(&Adjustment) -> f64| each.iter().map(figure).collect::<Vec<_>>();
        let rubin = Rubin::new(values, &figures(|own| own.std_error));
        let mut pooled =
            Adjustment::new(rubin.total().sqrt(), rubin.df(mean(&figures(|own| own.df))));
        pooled.skewness = mean(&figures(|own| own.skewness)) * (1.0 - rubin.missing()).powf(1.5);
        pooled
    });
    if let Some(adjustment) = adjustment.filter(|_| all.iter().all(|row| row.is_logged)) {
        return reporting.with_log_interval(estimate, adjustment.times(estimate.value().recip()));
    }
    match all[0].kish_size {
        Some(kish_size) => {
            let df = adjustment.map_or(f64::INFINITY, |adjustment| adjustment.df);
            ShareSample { rows: all[0].n, kish_size, df }.with_interval(estimate, intervals, level)
        }
        None => reporting.bounded(with_interval(estimate, adjustment, intervals, level)),
    }
}

/// The two parts of a pooled variance.
struct Rubin {
    imputations: f64,
    within: f64,
    /// (1 + 1/m)·B.
    between: f64,
}

impl Rubin {
    fn new(values: &[f64], errors: &[f64]) -> Self {
        let imputations = values.len() as f64;
        let within = errors.iter().map(|error| error * error).sum::<f64>() / imputations;
        Self { imputations, within, between: (1.0 + 1.0 / imputations) * variance(values) }
    }

    fn total(&self) -> f64 {
        self.within + self.between
    }

    /// The share of the variance that is due to the missing values.
    fn missing(&self) -> f64 {
        if self.between > 0.0 { self.between / self.total() } else { 0.0 }
    }

    /// Barnard and Rubin's degrees of freedom, from those of `complete` data; at least 1.
    fn df(&self, complete: f64) -> f64 {
        let missing = self.missing();
        // Without any sampling variance, as in a census, the sample's own do not matter.
        let of_sample = if complete.is_finite() && self.within > 0.0 {
            (complete + 3.0) / ((complete + 1.0) * complete * (1.0 - missing))
        } else {
            complete.recip() * (1.0 - missing)
        };
        (missing * missing / (self.imputations - 1.0) + of_sample).recip().max(1.0)
    }
}
