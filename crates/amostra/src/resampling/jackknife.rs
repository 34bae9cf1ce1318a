use std::path::PathBuf;

use resample::Jackknifed;

use super::{Stat, Statistic, Subject, figures, named_identifiers, row_numbers, save_by_group};
use crate::report::by_group;
use crate::settings::Settings;
use crate::{Analysis, Column, Data, Frame, Intervals, Matrix, Options, Report, Result};

/// Jackknife a statistic: standard error, bias and influence values.
///
/// An estimate row with `bias` and `corrected`.
#[derive(Debug, Clone, Settings)]
pub struct Jackknife {
    /// The column, or two for cor, spearman and ratio.
    #[setting(kind = Column, value = "A[,B]")]
    pub y: Vec<String>,
    /// mean, var, sd, geomean, trimmed:P, cor, spearman or ratio.
    #[setting(default = Statistic::Mean.into())]
    pub stat: Stat,
    /// Jackknife the least-squares coefficients of this model instead.
    #[setting(kind = Formula, excludes = "y stat")]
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

/// A group's jackknife, and if they are to be saved, the names of its units.
type Detail = (Jackknifed, Vec<String>);

impl Jackknife {
    /// The jackknife by row of a statistic of these columns.
    pub fn new(stat: impl Into<Stat>, y: &[&str]) -> Self {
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

    fn of_group(&self, subject: &Subject, frame: &Frame, options: &Options) -> Result<Detail> {
        let clusters =
            self.cluster.as_ref().map(|name| named_identifiers(frame, name)).transpose()?;
        let mut jackknife =
            resample::Jackknife::new().intervals(self.interval).level(options.level);
        jackknife = jackknife.progress(options.progress_in_group());
        if let Some(clusters) = &clusters {
            jackknife = jackknife.clusters(clusters);
        }
        let result = subject.apply(frame, |columns| match &self.stat {
            Stat::Named(statistic) => jackknife.run_columns(columns, *statistic),
            Stat::Function(own) => {
                jackknife.run_with(&row_numbers(columns), |rows| own.of_rows(columns, rows))
            }
        })?;
        let units = match &clusters {
            _ if self.save_influence.is_none() => Vec::new(),
            Some(clusters) => (0..clusters.count()).map(|code| clusters.label(code)).collect(),
            None => (0..frame.len()).map(|row| (frame.origin(row) + 1).to_string()).collect(),
        };
        Ok((result, units))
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
        let subject = Subject::new(&self.stat, &self.y)?;
        let names: Vec<&String> = self.y.iter().chain(&self.cluster).chain(&options.by).collect();
        let frame = data.read(&names)?.complete(&self.y)?;
        let (mut report, details) = by_group(&frame, &options.by, |group, part| {
            let (result, units) = self.of_group(&subject, group, options)?;
            part.row()
                .set("term", subject.term())
                .set("estimate", result.value())
                .set("bias", result.bias())
                .set("corrected", result.corrected())
                .estimate(Some(&result.estimate()))
                .set("n", group.len())
                .adjustment(Some(&result.estimate()), self.interval);
            if self.cluster.is_none() || options.by.is_empty() {
                let std_error = result.estimate().std_error().unwrap_or(f64::NAN);
                part.covariance(Matrix::from_fn(1, 1, |_, _| std_error * std_error));
            }
            Ok((result, units))
        })?;

        let unit = if self.cluster.is_some() { "cluster" } else { "row" };
        let title = format!("Jackknife of {} by {unit}", subject.term());
        report.heading.push(format!("{title}, with {} intervals", options.level));
        report.note_intervals(false);
        let influences =
            || details.iter().map(|(group, (result, _))| (group.as_str(), result.influence()));
        report.figure = options.figure.then(|| figures::influences(&title, unit, influences()));
        if let Some(path) = &self.save_influence {
            let without = details.iter().flat_map(|(_, (result, _))| result.without_each());
            let columns = vec![
                Column::of_texts(unit, details.iter().flat_map(|(_, (_, units))| units).map(Some)),
                Column::of_numbers("without", without.collect::<Vec<_>>()),
                Column::of_numbers(
                    "influence",
                    influences().flat_map(|(_, values)| values).collect::<Vec<_>>(),
                ),
            ];
            let lengths = details.iter().map(|(group, (_, units))| (group.as_str(), units.len()));
            save_by_group(path, &frame, &options.by, lengths, columns)?;
        }
        Ok(report)
    }
}
