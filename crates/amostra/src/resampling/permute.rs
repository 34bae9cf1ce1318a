use std::path::PathBuf;

use resample::{Alternative, Permutation, Permuted};
use stat_formula::Measure;

use super::comparison::Comparison;
use super::subject::{Form, Results, Subject, Values};
use super::{Stat, Statistic, Stats, figures, save_by_group};
use crate::message::{set_to, setting};
use crate::report::{Part, by_group};
use crate::settings::{Settings, choices};
use crate::survey::Between;
use crate::{Analysis, Column, Data, Error, Frame, Options, Report, Result};

/// Test by permutation: two groups, pairs, or the association of two columns.
///
/// A row for each statistic, with `estimate` and `p_value`. The test is `exact` if the arrangements
/// are no more than `reps`.
#[derive(Debug, Clone, Settings)]
pub struct Permute {
    /// The column; or two, whose association is tested unless they are `paired`.
    #[setting(kind = Column, value = "A[,B]")]
    pub y: Vec<String>,
    /// As in boot; by default mean, or cor for two columns.
    #[setting(repeated)]
    pub stat: Stats,
    /// Compare two levels of a column: L1 less L2.
    #[setting(value = "G=L1,L2")]
    pub between: Option<Between>,
    /// Turn the signs of paired differences: one column, or the first of two less the second.
    #[setting(excludes = "between strata")]
    pub paired: bool,
    /// The side on which to look.
    pub alternative: Alternative,
    /// Compare differences of means as they are, without dividing each by its standard error.
    #[setting(needs = "between")]
    pub plain: bool,
    /// Weights of the rows in the statistic.
    #[setting(kind = Column, needs = "between")]
    pub weights: Option<String>,
    /// Most arrangements to try.
    #[setting(default = 9_999)]
    pub reps: usize,
    /// Save the statistic of every arrangement.
    #[setting(kind = TableOutput)]
    pub save_replicates: Option<PathBuf>,

    /// Rearrange only within the levels of this column.
    #[setting(section = "Dependent rows", kind = Column)]
    pub strata: Option<String>,
    /// Move the levels of this column whole.
    #[setting(kind = Column)]
    pub cluster: Option<String>,
}

choices!(Alternative { "two-sided" => TwoSided, "greater" => Greater, "less" => Less });

/// The test of each term that has one.
pub(super) type Tests = Vec<(String, Permuted)>;

impl Permute {
    /// Runs the test.
    ///
    /// # Errors
    /// Unknown columns, settings that do not go together, or data that cannot be rearranged.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    fn stats(&self) -> Vec<Stat> {
        match &self.stat[..] {
            [] if self.y.len() == 2 && !self.paired => vec![Statistic::Correlation.into()],
            [] => vec![Statistic::Mean.into()],
            given => given.to_vec(),
        }
    }

    fn permutation(&self, frame: &Frame) -> Result<Permutation> {
        let mut permutation = Permutation::new(self.reps).alternative(self.alternative);
        if let Some(strata) = &self.strata {
            permutation = permutation.strata(&frame.identifiers(strata)?);
        }
        if let Some(cluster) = &self.cluster {
            permutation = permutation.clusters(&frame.identifiers(cluster)?);
        }
        Ok(if self.plain { permutation.plain() } else { permutation })
    }

    /// Tests each statistic without groups: on the `differences` of pairs, or else as an association.
    fn without_groups(
        permutation: &Permutation,
        subject: &Subject,
        values: &Values,
        differences: Option<&[f64]>,
    ) -> Result<Results<Permuted>> {
        let test = |(at, stat): (usize, &Stat)| match (stat, differences, &values.columns()[..]) {
            (Stat::Named(named), Some(differences), _) => {
                Ok(permutation.paired(differences, *named))
            }
            (_, Some(_), _) => Err(Error::usage(format!(
                "a paired test takes mean, median or trimmed:P; for other statistics, put each pair \
                 in two rows and give {} and {}",
                setting("between"),
                setting("strata")
            ))),
            (Stat::Named(named), _, [x, y]) => Ok(permutation.association(x, y, *named)),
            _ if let Some([x, y]) = values.lone_pair(at, Measure::Correlation) => {
                Ok(permutation.association(&x, &y, Statistic::Correlation))
            }
            _ => Err(Error::usage(format!(
                "say what to rearrange: two groups with {}, pairs with {}, or two columns with {}",
                setting("between"),
                setting("paired"),
                set_to("y", "A,B")
            ))),
        };
        subject.stats.iter().enumerate().map(test).collect()
    }

    fn describe_scheme(&self) -> Option<String> {
        let strata = self.strata.iter().map(|strata| format!(" within strata of {strata}"));
        let clusters = self.cluster.iter().map(|cluster| format!(" by clusters of {cluster}"));
        let words: String = strata.chain(clusters).collect();
        (!words.is_empty()).then(|| format!("Rearranged{words}"))
    }

    fn add_row(&self, part: &mut Part, term: &str, test: &Permuted, n: usize) {
        let (count, null) = (test.replicates().len(), test.null_value());
        part.row()
            .set("term", term)
            .set("estimate", test.value())
            .set("null_value", null)
            .set("p_value", test.p_value())
            .set("p_value_mcse", test.p_value_error())
            .set("arrangements", count)
            .set("exact", test.is_exact())
            .set("studentised", test.is_studentised())
            .set("n", n)
            .note(None::<String>);
        let undefined = test.replicates().iter().filter(|value| value.is_none()).count();
        if undefined > 0 {
            part.note(format!(
                "{term} is undefined in {undefined} of {count} arrangements, which are left out"
            ));
        }
        if test.is_exact() && count <= 20 {
            part.note(format!("with {count} arrangements, no p-value can be below 1/{count}"));
        }
    }
}

impl Analysis for Permute {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "permute"
    }

    fn check(&self) -> Result<()> {
        if self.paired && !(1..=2).contains(&self.y.len()) {
            let (paired, y) = (setting("paired"), setting("y"));
            return Err(Error::usage(format!("{paired} needs one or two columns in {y}")));
        }
        Ok(())
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let stats = self.stats();
        let shown = if self.paired { vec![self.y.join(" - ")] } else { self.y.clone() };
        let named = Subject::new(&stats, &shown, self.weights.as_ref())?;
        let subject = named.reading(&self.y);
        let between = self.between.as_ref().map(|between| &between.column);
        let keys = options.by.iter().chain(&self.strata).chain(&self.cluster).chain(between);
        let all = data.read(&subject.columns().iter().chain(keys).collect::<Vec<_>>())?;
        let required = match between {
            Some(column) => [subject.required(), std::slice::from_ref(column)].concat(),
            None => subject.columns(),
        };
        let frame = all.complete(&required)?;
        let compared = self
            .between
            .as_ref()
            .map(|own| Comparison::new(own, &frame, &options.by))
            .transpose()?;
        let suffix = compared.as_ref().map_or(String::new(), |own| own.suffix("-"));
        let terms: Vec<String> = named.terms().into_iter().map(|term| term + &suffix).collect();

        let (seed, keep) = (options.draw_seed(), options.figure || self.save_replicates.is_some());
        let rows = compared.as_ref().map_or(&frame, |comparison| &comparison.frame);
        let (mut report, results) = by_group(rows, &options.by, |group, part| {
            super::check_kept(keep, self.reps, terms.len(), part)?;
            let permutation = self.permutation(group)?.seed(part.seed(seed));
            let permutation = permutation.progress(options.progress_in_group());
            let values = subject.read(group)?;
            let results = match (&compared, &values.columns()[..]) {
                (Some(comparison), _) => {
                    between_groups(&permutation, comparison, &values, group, part)?
                }
                (None, [a, b]) if self.paired => {
                    let differences: Vec<f64> = a.iter().zip(*b).map(|(a, b)| a - b).collect();
                    Self::without_groups(&permutation, &subject, &values, Some(&differences))?
                }
                (None, columns) => {
                    let differences = columns.first().copied().filter(|_| self.paired);
                    Self::without_groups(&permutation, &subject, &values, differences)?
                }
            };
            let mut tests = Tests::new();
            for (at, (term, result)) in terms.iter().zip(values.settle(results)?).enumerate() {
                match result {
                    Ok(test) => {
                        self.add_row(part, term, &test, values.rows_used(at));
                        tests.extend(keep.then(|| (term.clone(), test)));
                    }
                    Err(error) => _ = part.row().set("term", term).note(Some(error)),
                }
            }
            Ok(tests)
        })?;

        let kind = if self.paired { "Paired permutation test" } else { "Permutation test" };
        let title = format!("{kind} of {}{suffix}", named.describe());
        report.heading.push(match self.alternative {
            Alternative::Greater => format!("{title}, against greater values"),
            Alternative::Less => format!("{title}, against lower values"),
            _ => format!("{title}, two-sided"),
        });
        report.heading.extend(self.describe_scheme().into_iter().chain(subject.describe_weights()));
        report.summarise("seed", seed).summarise("dropped", frame.dropped());
        report.figure = options.figure.then(|| figures::arrangements(&title, &results));
        if let Some(path) = &self.save_replicates {
            let length =
                |tests: &Tests| tests.iter().map(|(_, test)| test.replicates().len()).sum();
            let lengths = results.iter().map(|(label, tests)| (label.as_str(), length(tests)));
            let tests = results.iter().flat_map(|(_, tests)| tests);
            let columns: Vec<Column> =
                super::replicate_columns(tests.map(|(term, test)| (term, test.replicates())));
            save_by_group(path, rows, &options.by, lengths, columns)?;
        }
        Ok(report)
    }
}

fn between_groups(
    permutation: &Permutation,
    comparison: &Comparison,
    values: &Values,
    frame: &Frame,
    part: &mut Part,
) -> Result<Results<Permuted>> {
    let sides = comparison.sides(frame)?;
    if let Some(lone) = sides.sizes().iter().position(|&rows| rows == 1) {
        part.note(format!(
            "group {} has one row, so the test asks only whether that value is unusual",
            sides.label(lone)
        ));
    }
    Ok(match values.form()? {
        Form::Single(_) => vec![permutation.between(&sides, &values.function(0)?)],
        Form::Functions(all) => all.iter().map(|own| permutation.between(&sides, own)).collect(),
        Form::Closures(all) => {
            let (columns, rows) = (values.columns(), values.row_numbers());
            (all.iter())
                .map(|own| {
                    permutation.between_with(&sides, &rows, |rows| own.of_rows(&columns, rows))
                })
                .collect()
        }
    })
}
