use std::path::PathBuf;

use resample::Jackknifed;

use super::subject::{Form, Subject};
use super::{Statistic, Stats, figures, named_identifiers, save_by_group};
use crate::report::{Part, by_group};
use crate::settings::Settings;
use crate::{Analysis, Column, Data, Frame, Intervals, Matrix, Options, Report, Result};

/// Jackknife a statistic: standard error, bias and influence values.
///
/// For each statistic, an estimate row with `bias` and `corrected`.
#[derive(Debug, Clone, Settings)]
pub struct Jackknife {
    /// The column, or two for cor, spearman and ratio.
    #[setting(kind = Column, value = "A[,B]")]
    pub y: Vec<String>,
    /// Any of mean, var, sd, geomean, trimmed:P, cor, spearman and ratio, or 'NAME = EXPR' as in
    /// survey estimate.
    #[setting(repeated, default = Statistic::Mean.into())]
    pub stat: Stats,
    /// Weights of the rows in the statistic.
    #[setting(kind = Column)]
    pub weights: Option<String>,
    /// Jackknife the least-squares coefficients of this model instead.
    #[setting(kind = Formula, excludes = "y stat weights")]
    pub formula: Option<String>,
    /// Leave out the levels of this column whole.
    #[setting(kind = Column)]
    pub cluster: Option<String>,
    /// Kind of interval: adjusted for leverage and skewness, or the textbook's.
    pub interval: Intervals,
    /// Save the influence of each row or cluster, and the statistic without it.
    #[setting(kind = TableOutput)]
    pub save_influence: Option<PathBuf>,
}

/// The jackknife of each of a group's terms, and if they are to be saved, the names of its units.
pub(super) type Detail = (Vec<(String, Jackknifed)>, Vec<String>);

impl Jackknife {
    /// The jackknife by row of a statistic of these columns.
    pub fn new(stat: impl Into<Stats>, y: &[&str]) -> Self {
        Self {
            stat: stat.into(),
            y: y.iter().map(ToString::to_string).collect(),
            ..Self::default()
        }
    }

    /// Runs the jackknife.
    ///
    /// # Errors
    /// Unknown columns, a median or quantile, or too few rows or clusters.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    /// Draws the influence of each unit, and saves it, as far as that is wanted.
    pub(super) fn show_influence(
        &self,
        details: &[(String, Detail)],
        (title, unit): (&str, &str),
        frame: &Frame,
        report: &mut Report,
        options: &Options,
    ) -> Result<()> {
        let each = details.iter().flat_map(|(group, (terms, units))| {
            terms.iter().map(move |(term, result)| (group, term, result, units))
        });
        let has_several = self.stat.len() > 1 || self.formula.is_some();
        report.figure = options.figure.then(|| {
            let panels = each.clone().map(|(group, term, result, _)| {
                (figures::panel_title(group, term, has_several), result.influence())
            });
            figures::influences(title, unit, panels)
        });
        if let Some(path) = &self.save_influence {
            let numbers = |name, read: fn(&Jackknifed) -> Vec<f64>| {
                let all: Vec<f64> =
                    each.clone().flat_map(|(_, _, result, _)| read(result)).collect();
                Column::of_numbers(name, all)
            };
            let terms =
                each.clone().flat_map(|(_, term, _, units)| units.iter().map(move |_| Some(term)));
            let mut columns = Vec::from_iter(has_several.then(|| Column::of_texts("term", terms)));
            columns.extend([
                Column::of_texts(unit, each.clone().flat_map(|(.., units)| units).map(Some)),
                numbers("without", Jackknifed::without_each),
                numbers("influence", Jackknifed::influence),
            ]);
            let lengths = (details.iter())
                .map(|(group, (terms, units))| (group.as_str(), terms.len() * units.len()));
            save_by_group(path, frame, &options.by, lengths, columns)?;
        }
        Ok(())
    }

    fn of_group(
        &self,
        subject: &Subject,
        frame: &Frame,
        part: &mut Part,
        options: &Options,
    ) -> Result<Detail> {
        let clusters =
            self.cluster.as_ref().map(|name| named_identifiers(frame, name)).transpose()?;
        let mut jackknife =
            resample::Jackknife::new().intervals(self.interval).level(options.level);
        jackknife = jackknife.progress(options.progress_in_group());
        if let Some(clusters) = &clusters {
            jackknife = jackknife.clusters(clusters);
        }
        let values = subject.read(frame)?;
        let columns = values.columns();
        let results = values.settle(match values.form()? {
            Form::Single(statistic) => vec![jackknife.run_columns(&columns, statistic)],
            Form::Functions(all) => all.iter().map(|own| jackknife.run_function(own)).collect(),
            Form::Closures(all) => {
                let rows = values.row_numbers();
                (all.iter())
                    .map(|own| jackknife.run_with(&rows, |rows| own.of_rows(&columns, rows)))
                    .collect()
            }
        })?;
        if self.cluster.is_none() || options.by.is_empty() {
            part.covariance(Matrix::from_fn(results.len(), results.len(), |i, j| {
                match (&results[i], &results[j]) {
                    (Ok(a), Ok(b)) => a.covariance_with(b),
                    _ => f64::NAN,
                }
            }));
        }
        let mut by_term = Vec::new();
        for (at, (term, result)) in subject.terms().into_iter().zip(results).enumerate() {
            match result {
                Ok(result) => {
                    part.row()
                        .set("term", &term)
                        .set("estimate", result.value())
                        .set("bias", result.bias())
                        .set("corrected", result.corrected())
                        .estimate(Some(&result.estimate()))
                        .set("n", values.rows_used(at))
                        .adjustment(Some(&result.estimate()), self.interval);
                    by_term.push((term, result));
                }
                Err(error) => _ = part.row().set("term", term).note(Some(error)),
            }
        }
        let units = match &clusters {
            _ if self.save_influence.is_none() => Vec::new(),
            Some(clusters) => (0..clusters.count()).map(|code| clusters.label(code)).collect(),
            None => (0..frame.len()).map(|row| (frame.origin(row) + 1).to_string()).collect(),
        };
        Ok((by_term, units))
    }
}

impl Analysis for Jackknife {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "jackknife"
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        if let Some(formula) = &self.formula {
            return super::regression::jackknife(self, formula, data, options);
        }
        let subject = Subject::new(&self.stat, &self.y, self.weights.as_ref())?;
        let columns = subject.columns();
        let names: Vec<&String> = columns.iter().chain(&self.cluster).chain(&options.by).collect();
        let frame = data.read(&names)?.complete(subject.required())?;
        let (mut report, details) = by_group(&frame, &options.by, |group, part| {
            self.of_group(&subject, group, part, options)
        })?;

        let unit = if self.cluster.is_some() { "cluster" } else { "row" };
        let title = format!("Jackknife of {} by {unit}", subject.describe());
        report.heading.push(format!("{title}, with {} intervals", options.level));
        report.heading.extend(subject.describe_weights());
        report.note_intervals(false);
        self.show_influence(&details, (&title, unit), &frame, &mut report, options)?;
        Ok(report)
    }
}
