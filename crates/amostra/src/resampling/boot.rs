use std::path::PathBuf;

use resample::{Bootstrap, Resampled};
use stat_formula::Terms;
use stat_io::OutputFormat;

use super::comparison::Comparison;
use super::{Blocks, Method, RegressionScheme, Statistic, Subject};
use super::{fault, figures, named_identifiers, rows, save_by_group};
use crate::regression::inputs::{self, Inputs};
use crate::report::{Part, by_group};
use crate::survey::Between;
use crate::{Column, Data, Error, Frame, Options, Report, Result};

/// What to bootstrap.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    /// A statistic of one column or two.
    Statistic(Statistic, Vec<String>),
    /// The least-squares coefficients of a model formula.
    Regression(String, RegressionScheme),
}

/// The command `boot`: a row for each term and interval, with `estimate`, `bias`, `corrected`,
/// `std_error`, the limits and their Monte Carlo errors.
#[derive(Debug, Clone)]
pub struct Boot {
    /// What to bootstrap.
    pub target: Target,
    /// The number of resamples.
    pub reps: usize,
    /// The intervals to give; if empty, the target's default.
    pub intervals: Vec<Method>,
    /// The column within whose levels to resample.
    pub strata: Option<String>,
    /// The column whose levels are drawn whole.
    pub cluster: Option<String>,
    /// Whether to resample the rows of each drawn cluster too.
    pub two_stage: bool,
    /// Two groups, whose difference becomes the statistic.
    pub between: Option<Between>,
    /// The blocks of a time series, whose rows are in order.
    pub block: Option<Blocks>,
    /// Their length; by default it is chosen from the data.
    pub block_length: Option<usize>,
    /// A file for the statistic of every resample.
    pub save_replicates: Option<PathBuf>,
}

/// The bootstrap of each term that has one.
pub(super) type ByTerm = Vec<(String, Resampled)>;

impl Boot {
    /// 9,999 resamples of independent rows.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            reps: 9_999,
            intervals: Vec::new(),
            strata: None,
            cluster: None,
            two_stage: false,
            between: None,
            block: None,
            block_length: None,
            save_replicates: None,
        }
    }

    /// [`new`](Self::new) for a statistic of these columns.
    pub fn of(statistic: Statistic, columns: &[&str]) -> Self {
        Self::new(Target::Statistic(statistic, columns.iter().map(ToString::to_string).collect()))
    }

    /// Runs the bootstrap.
    ///
    /// # Errors
    /// Unknown columns, settings that do not go together, or data that cannot be resampled.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        self.save_replicates.as_deref().map(OutputFormat::of).transpose()?;
        let between = self.between.as_ref().map(|between| &between.column);
        let keys: Vec<String> = options
            .by
            .iter()
            .chain(&self.strata)
            .chain(&self.cluster)
            .chain(between)
            .cloned()
            .collect();
        match &self.target {
            Target::Statistic(statistic, columns) => {
                let subject = Subject::new(*statistic, columns)?;
                let all = data.read(&[columns.as_slice(), &keys].concat())?;
                let frame = all.complete(&columns.iter().chain(between).collect::<Vec<_>>())?;
                self.run_statistic(&subject, &frame, options)
            }
            Target::Regression(formula, scheme) => {
                if self.between.is_some() {
                    return Err(Error::Usage(
                        "a formula compares groups through a term; leave out --between".to_owned(),
                    ));
                }
                let terms = inputs::terms(data, formula, &keys)?;
                let all = data.read(&[terms.columns(), keys].concat())?;
                let frame = inputs::complete(&all, &terms)?;
                let run = |group: &Frame, bootstrap, part: &mut Part| {
                    regress(group, &terms, *scheme, &bootstrap, part, options)
                };
                let what = format!("{} of {}", rows::scheme_name(*scheme), terms.text());
                self.gather(&frame, all.len() - frame.len(), what, options, run)
            }
        }
    }

    fn run_statistic(&self, subject: &Subject, frame: &Frame, options: &Options) -> Result<Report> {
        let (mut term, dropped) = (subject.term(), frame.dropped());
        let mut compared = None;
        if let Some(between) = &self.between {
            let comparison = Comparison::new(between, frame, &options.by)?;
            term = format!("{term}: {}", comparison.names.join(" - "));
            compared = Some(comparison);
        }
        let frame = compared.as_ref().map_or(frame, |comparison| &comparison.frame);
        self.gather(
            frame,
            dropped,
            format!("Bootstrap of {term}"),
            options,
            |group, mut bootstrap, part| {
                if let Some(comparison) = &compared {
                    bootstrap = bootstrap.between(&comparison.sides(group)?);
                }
                let boot = subject
                    .apply(group, |columns| bootstrap.run_columns(columns, subject.statistic))?;
                rows::add(part, &term, &boot, group.len(), options.level);
                Ok(vec![(term.clone(), boot)])
            },
        )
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
        let groups = (!options.by.is_empty()).then(|| frame.keys(&options.by)).transpose()?;
        let task = groups
            .map(|keys| options.progress.start("Resampling groups", keys.groups().count() as u64));
        let keep = options.figure || self.save_replicates.is_some();
        let (mut report, results) = by_group(frame, &options.by, |group, part| {
            let mut bootstrap = self.bootstrap(group)?.seed(part.seed(seed)).level(options.level);
            match &task {
                Some(task) => task.advance(1),
                None => bootstrap = bootstrap.progress(options.progress.clone()),
            }
            let terms = analyse(group, bootstrap, part)?;
            rows::summarise(part, &terms);
            Ok(if keep { terms } else { Vec::new() })
        })?;
        drop(task);

        report.heading.push(format!("{what}, with {} intervals", options.level));
        report.heading.extend(self.describe_scheme());
        report.summarise("reps", self.reps).summarise("seed", seed).summarise("dropped", dropped);
        if self.block.is_some() && dropped > 0 {
            report.notes.push(format!(
                "the series closes up over the {dropped} row(s) with missing values"
            ));
        }
        report.figure =
            options.figure.then(|| figures::distributions(&what, &results, options.level));
        if let Some(path) = &self.save_replicates {
            let lengths =
                results.iter().map(|(label, terms)| (label.as_str(), terms.len() * self.reps));
            save_by_group(path, frame, &options.by, lengths, replicate_columns(&results))?;
        }
        Ok(report)
    }

    fn bootstrap(&self, frame: &Frame) -> Result<Bootstrap> {
        let mut bootstrap = Bootstrap::new(self.reps).methods(self.intervals.iter().copied());
        if let Some(strata) = &self.strata {
            bootstrap = bootstrap.strata(&named_identifiers(frame, strata)?);
        }
        if let Some(cluster) = &self.cluster {
            bootstrap = bootstrap.clusters(&frame.identifiers(cluster)?);
        }
        if self.two_stage {
            bootstrap = bootstrap.two_stage();
        }
        bootstrap = self.block.into_iter().fold(bootstrap, Bootstrap::blocks);
        Ok(self.block_length.into_iter().fold(bootstrap, Bootstrap::block_length))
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

fn regress(
    frame: &Frame,
    terms: &Terms,
    scheme: RegressionScheme,
    bootstrap: &Bootstrap,
    part: &mut Part,
    options: &Options,
) -> Result<ByTerm> {
    let inputs = Inputs::new(frame, terms)?;
    let response = inputs.response_less_offset();
    let fit = (bootstrap.run_regression(&inputs.predictors(), &response, scheme))
        .map_err(|error| fault(frame, &format!("model `{}`", terms.text()), error))?;
    let mut by_term = Vec::new();
    for ((name, value), coefficient) in fit.names().iter().zip(fit.values()).zip(fit.coefficients())
    {
        match coefficient {
            Ok(boot) => {
                rows::add(part, name, boot, frame.len(), options.level);
                by_term.push((name.clone(), boot.clone()));
            }
            Err(error) => rows::add_failed(part, name, *value, error),
        }
    }
    Ok(by_term)
}

fn replicate_columns(results: &[(String, ByTerm)]) -> Vec<Column> {
    let each = || {
        let terms = results.iter().flat_map(|(_, terms)| terms);
        terms.flat_map(|(term, boot)| {
            boot.replicates().iter().zip(1..).map(move |(value, number)| (term, number, value))
        })
    };
    vec![
        Column::of_texts("term", each().map(|(term, ..)| Some(term))),
        Column::of_wholes("replicate", each().map(|(_, number, _): (_, i64, _)| number)),
        Column::of_numbers(
            "value",
            each().map(|(.., value)| value.unwrap_or(f64::NAN)).collect::<Vec<_>>(),
        ),
    ]
}
