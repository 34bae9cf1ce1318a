use std::path::PathBuf;

use resample::{Bootstrap, Resampled};
use survey_core::Contrast;

use super::comparison::Comparison;
use super::subject::{Form, Subject};
use super::{Blocks, Method, RegressionScheme, Statistic, Stats};
use super::{
    check_kept, figures, named_identifiers, nullable, regression, replicate_columns, rows,
    save_by_group,
};
use crate::message::setting;
use crate::report::{Part, by_group};
use crate::settings::Settings;
use crate::survey::Between;
use crate::{Analysis, Data, Error, Frame, Options, Report, Result};

/// Bootstrap a statistic or a regression: standard error, bias and intervals.
///
/// A row for each term and interval, with `estimate`, `bias`, `corrected`, `std_error`, the limits
/// and their Monte Carlo errors.
#[derive(Debug, Clone, Settings)]
pub struct Boot {
    /// The column, or two for cor, spearman and ratio.
    #[setting(kind = Column, value = "A[,B]")]
    pub y: Vec<String>,
    /// Any of mean, median, var, sd, geomean, quantile:P, trimmed:P, cor, spearman and ratio, or
    /// 'NAME = EXPR' as in survey estimate.
    #[setting(repeated, default = Statistic::Mean.into())]
    pub stat: Stats,
    /// Weights of the rows in the statistic; the rows are still drawn with equal chances.
    #[setting(kind = Column)]
    pub weights: Option<String>,
    /// Bootstrap the least-squares coefficients of this model instead.
    #[setting(kind = Formula, excludes = "y stat weights between")]
    pub formula: Option<String>,
    /// What a regression resamples.
    #[setting(default = RegressionScheme::Pairs, needs = "formula")]
    pub scheme: RegressionScheme,
    /// Number of resamples.
    #[setting(default = 9_999)]
    pub reps: usize,
    /// Any of t, bca, percentile, basic and normal; by default t for mean, var, sd, cor, ratio,
    /// functions of sums and formulas, and else bca.
    #[setting(value = "METHODS")]
    pub interval: Vec<Method>,
    /// Compare two levels of a column: L1 less L2, or over it.
    #[setting(value = "G=L1,L2")]
    pub between: Option<Between>,
    /// How `between` compares them.
    #[setting(needs = "between")]
    pub contrast: Contrast,
    /// Give the t interval, and plot and save the studentised replicates behind it.
    #[setting(alias = "studentized")]
    pub studentised: bool,
    /// Save the statistic of every resample.
    #[setting(kind = TableOutput)]
    pub save_replicates: Option<PathBuf>,

    /// Resample within the levels of this column.
    #[setting(section = "Dependent rows", kind = Column)]
    pub strata: Option<String>,
    /// Draw the levels of this column whole.
    #[setting(kind = Column)]
    pub cluster: Option<String>,
    /// Also resample the rows within each drawn cluster.
    #[setting(needs = "cluster")]
    pub two_stage: bool,
    /// Draw runs of rows from a time series, which must be in order.
    #[setting(excludes = "strata cluster")]
    pub block: Option<Blocks>,
    /// Length, or mean length, of the blocks; by default it is chosen from the data.
    #[setting(needs = "block")]
    pub block_length: Option<usize>,
}

/// The bootstrap of each term that has one.
pub(super) type ByTerm = Vec<(String, Resampled)>;

impl Boot {
    /// The bootstrap of a statistic of these columns, by independent rows.
    pub fn of(stat: impl Into<Stats>, columns: &[&str]) -> Self {
        Self {
            stat: stat.into(),
            y: columns.iter().map(ToString::to_string).collect(),
            ..Self::default()
        }
    }

    /// Runs the bootstrap.
    ///
    /// # Errors
    /// Unknown columns, settings that do not go together, or data that cannot be resampled.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    fn run_statistic(&self, subject: &Subject, frame: &Frame, options: &Options) -> Result<Report> {
        let compared = self
            .between
            .as_ref()
            .map(|own| Comparison::new(own, frame, &options.by))
            .transpose()?;
        let is_ratio = self.contrast == Contrast::Ratio;
        let operator = if is_ratio { "/" } else { "-" };
        let suffix = compared.as_ref().map_or(String::new(), |own| own.suffix(operator));
        let terms: Vec<String> = subject.terms().into_iter().map(|term| term + &suffix).collect();
        let analyse = |group: &Frame, mut bootstrap: Bootstrap, part: &mut Part| {
            check_kept(self.keeps_replicates(options), self.reps, terms.len(), part)?;
            if let Some(comparison) = &compared {
                let compare = if is_ratio { Bootstrap::ratio_between } else { Bootstrap::between };
                bootstrap = compare(bootstrap, &comparison.sides(group)?);
            }
            let values = subject.read(group)?;
            let columns = values.columns();
            let results = match values.form()? {
                Form::Single(statistic) => vec![bootstrap.run_columns(&columns, statistic)],
                Form::Functions(all) => {
                    bootstrap.run_functions(&all).map_err(|error| values.fault(0, error))?
                }
                Form::Closures(all) => {
                    let rows = values.row_numbers();
                    (all.iter())
                        .map(|own| bootstrap.run_with(&rows, |rows| own.of_rows(&columns, rows)))
                        .collect()
                }
            };
            let results = values.settle(results)?;
            part.covariance(rows::covariance(results.iter().map(|boot| boot.as_ref().ok())));
            let mut by_term = ByTerm::new();
            for (at, (term, result)) in terms.iter().zip(results).enumerate() {
                match result {
                    Ok(boot) => {
                        rows::add(part, term, &boot, values.rows_used(at), options.level);
                        by_term.push((term.clone(), boot));
                    }
                    Err(error) => rows::add_failed(part, term, None, &error),
                }
            }
            Ok(by_term)
        };
        let rows = compared.as_ref().map_or(frame, |comparison| &comparison.frame);
        let what = format!("Bootstrap of {}{suffix}", subject.describe());
        let mut report = self.gather(rows, frame.dropped(), what, options, analyse)?;
        report.heading.extend(subject.describe_weights());
        Ok(report)
    }

    /// Runs `analyse` on each group with that group's bootstrap, and finishes the report.
    fn gather(
        &self,
        frame: &Frame,
        dropped: usize,
        what: String,
        options: &Options,
        analyse: impl Fn(&Frame, Bootstrap, &mut Part) -> Result<ByTerm> + Sync,
    ) -> Result<Report> {
        let seed = options.draw_seed();
        // Groups run side by side, so with them the bar counts groups and not resamples.
        let groups =
            (!options.by.is_empty()).then(|| frame.keys_to_show(&options.by)).transpose()?;
        let task = groups
            .map(|keys| options.progress.start("Resampling groups", keys.groups().count() as u64));
        let keep = self.keeps_replicates(options);
        let (mut report, results) = by_group(frame, &options.by, |group, part| {
            let bootstrap = self.bootstrap(group)?.seed(part.seed(seed)).level(options.level);
            let bootstrap = bootstrap.progress(options.progress_in_group());
            if let Some(task) = &task {
                task.advance(1);
            }
            let terms = analyse(group, bootstrap, part)?;
            rows::summarise(part, &terms);
            Ok(if keep { terms } else { Vec::new() })
        })?;
        drop(task);
        // Clusters and blocks may have rows in several groups, whose estimates then covary.
        if !options.by.is_empty() && (self.cluster.is_some() || self.block.is_some()) {
            report.covariance = None;
        }

        report.heading.push(format!("{what}, with {} intervals", options.level));
        report.heading.extend(self.describe_scheme());
        report.summarise("reps", self.reps).summarise("seed", seed).summarise("dropped", dropped);
        if self.block.is_some() && dropped > 0 {
            report.note(format!(
                "the series closes up over the {dropped} row(s) with missing values"
            ));
        }
        report.figure = options.figure.then(|| match self.studentised {
            true => figures::studentised(&what, &results),
            false => figures::distributions(&what, &results, options.level),
        });
        if let Some(path) = &self.save_replicates {
            let lengths =
                results.iter().map(|(label, terms)| (label.as_str(), terms.len() * self.reps));
            let terms = results.iter().flat_map(|(_, terms)| terms);
            let mut columns =
                replicate_columns(terms.clone().map(|(term, boot)| (term, boot.replicates())));
            if self.studentised {
                let pivots = terms.flat_map(|(_, boot)| boot.studentised_replicates());
                columns.push(nullable("studentised", pivots));
            }
            save_by_group(path, frame, &options.by, lengths, columns)?;
        }
        Ok(report)
    }

    pub(super) fn keeps_replicates(&self, options: &Options) -> bool {
        options.figure || self.save_replicates.is_some()
    }

    fn bootstrap(&self, frame: &Frame) -> Result<Bootstrap> {
        let methods = self.interval.iter().copied().chain(self.studentised.then_some(Method::T));
        let mut bootstrap = Bootstrap::new(self.reps).methods(methods);
        if let Some(strata) = &self.strata {
            bootstrap = bootstrap.strata(&named_identifiers(frame, strata)?);
        }
        if let Some(cluster) = &self.cluster {
            bootstrap = bootstrap.clusters(&frame.identifiers(cluster)?);
        }
        if self.two_stage {
            bootstrap = bootstrap.two_stage();
        }
        if let Some(blocks) = self.block {
            bootstrap = bootstrap.blocks(blocks);
        }
        if let Some(length) = self.block_length {
            bootstrap = bootstrap.block_length(length);
        }
        Ok(bootstrap)
    }

    fn describe_scheme(&self) -> Option<String> {
        if let Some(blocks) = self.block {
            return Some(format!("Resampled in {blocks} blocks"));
        }
        let clusters = self.cluster.as_ref().map(|cluster| {
            format!(
                " by clusters of {cluster}{}",
                if self.two_stage { " and then by row" } else { "" }
            )
        });
        let strata = self.strata.as_ref().map(|strata| format!(" within strata of {strata}"));
        let words: String = strata.into_iter().chain(clusters).collect();
        (!words.is_empty()).then(|| format!("Resampled{words}"))
    }
}

impl Analysis for Boot {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "boot"
    }

    fn check(&self) -> Result<()> {
        if self.y.is_empty() && self.formula.is_none() && self.stat.needs_columns() {
            return Err(Error::usage(format!("give {} or {}", setting("y"), setting("formula"))));
        }
        Ok(())
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let between = self.between.as_ref().map(|between| &between.column);
        let keys: Vec<String> = options
            .by
            .iter()
            .chain(&self.strata)
            .chain(&self.cluster)
            .chain(between)
            .cloned()
            .collect();
        let Some(formula) = &self.formula else {
            let subject = Subject::new(&self.stat, &self.y, self.weights.as_ref())?;
            let all = data.read(&[subject.columns(), keys].concat())?;
            let frame =
                all.complete(&subject.required().iter().chain(between).collect::<Vec<_>>())?;
            return self.run_statistic(&subject, &frame, options);
        };
        let (terms, frame) = regression::read(data, formula, &keys)?;
        let run = |group: &Frame, bootstrap, part: &mut Part| {
            regression::boot(self, group, &terms, bootstrap, part, options)
        };
        let what = format!("{} of {}", rows::scheme_name(self.scheme), terms.text());
        self.gather(&frame, frame.dropped(), what, options, run)
    }
}
