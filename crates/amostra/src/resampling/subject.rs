//! From statistics and a table to what `resample` takes.

use resample::{Aggregate, Arithmetic, Statistic};
use stat_formula::{Measure, Numbers};

use super::{Function, Stat, fault};
use crate::data::Aggregated;
use crate::message::{set_to, setting};
use crate::{Error, Frame, Result};

/// Statistics of named columns.
pub(super) struct Subject<'a> {
    pub stats: &'a [Stat],
    y: &'a [String],
    weights: Option<&'a String>,
}

/// What a [`Subject`] reads in some rows.
pub(super) struct Values<'a> {
    subject: &'a Subject<'a>,
    frame: &'a Frame,
    y: Vec<Numbers>,
    weights: Option<Numbers>,
    /// For each statistic that is an expression, its aggregates.
    expressions: Vec<Option<Arithmetic<Aggregated>>>,
}

/// How the statistics are to be computed.
pub(super) enum Form<'a> {
    /// One built-in statistic of plain rows, which has the fastest path.
    Single(Statistic),
    Functions(Vec<Arithmetic<Aggregate<'a>>>),
    Closures(Vec<&'a Function>),
}

impl<'a> Subject<'a> {
    pub fn new(stats: &'a [Stat], y: &'a [String], weights: Option<&'a String>) -> Result<Self> {
        let subject = Self { stats, y, weights };
        let refuse = |problem: String| Err(Error::usage(problem));
        if stats.is_empty() {
            return refuse(format!("{} needs at least one statistic", setting("stat")));
        }
        for stat in stats {
            let wanted = match stat {
                Stat::Named(named) if named.columns() != y.len() => named.columns(),
                Stat::Function(_) if y.is_empty() => 1,
                _ => continue,
            };
            let (count, example) =
                if wanted == 1 { ("one column", "A") } else { ("two columns", "A,B") };
            return refuse(format!(
                "the statistic {stat} takes {count}, as in {}",
                set_to("y", example)
            ));
        }
        let closures = stats.iter().filter(|stat| matches!(stat, Stat::Function(_))).count();
        if closures > 0 && (closures < stats.len() || weights.is_some()) {
            return refuse(
                "a function goes with other functions only, and takes no weights".into(),
            );
        }
        let terms = subject.terms();
        match (1..terms.len()).find(|&at| closures == 0 && terms[..at].contains(&terms[at])) {
            Some(at) => refuse(format!("two statistics are named `{}`", terms[at])),
            None => Ok(subject),
        }
    }

    /// The same with other columns behind it, such as the two of a paired difference.
    pub fn reading(&self, y: &'a [String]) -> Self {
        Self { y, ..*self }
    }

    /// As they stand in the field `term`: `cor(LSAT, GPA)`, or the name of an expression.
    pub fn terms(&self) -> Vec<String> {
        let term = |stat: &Stat| match stat {
            Stat::Expression(expression) => expression.name().to_owned(),
            _ => format!("{stat}({})", self.y.join(", ")),
        };
        self.stats.iter().map(term).collect()
    }

    /// For a heading: a single expression in full, and otherwise the terms.
    pub fn describe(&self) -> String {
        match self.stats {
            [Stat::Expression(only)] => only.to_string(),
            _ => self.terms().join(", "),
        }
    }

    pub fn describe_weights(&self) -> Option<String> {
        self.weights.map(|name| format!("Weights: {name}"))
    }

    fn expressions(&self) -> impl Iterator<Item = Option<&stat_formula::Statistic>> {
        self.stats
            .iter()
            .map(|stat| if let Stat::Expression(own) = stat { Some(own) } else { None })
    }

    /// The columns to read.
    pub fn columns(&self) -> Vec<String> {
        let in_expressions = self.expressions().flatten().flat_map(|own| own.columns());
        self.y.iter().chain(self.weights).cloned().chain(in_expressions).collect()
    }

    /// The columns without which a row is left out. Beside an expression there are none: a row
    /// that one aggregate lacks may count in another.
    pub fn required(&self) -> &[String] {
        if self.expressions().any(|own| own.is_some()) { &[] } else { self.y }
    }

    pub fn read<'f>(&'f self, frame: &'f Frame) -> Result<Values<'f>> {
        let weights = self.weights.map(|name| frame.weights(name)).transpose()?;
        let counts = |row: usize| weights.as_ref().is_none_or(|weights| weights[row] > 0.0);
        let read = |own: &stat_formula::Statistic| {
            own.function().try_map(|aggregate| Aggregated::read(aggregate, frame, counts))
        };
        let expressions =
            self.expressions().map(|own| own.map(read).transpose()).collect::<Result<_>>()?;
        let y = self.y.iter().map(|name| frame.numbers(name)).collect::<Result<_>>()?;
        Ok(Values { subject: self, frame, y, weights, expressions })
    }
}

impl Values<'_> {
    /// The columns of `y`.
    pub fn columns(&self) -> Vec<&[f64]> {
        self.y.iter().map(|column| &column[..]).collect()
    }

    /// The number of each row, which is what a closure's samples are made of.
    pub fn row_numbers(&self) -> Vec<u32> {
        (0..self.frame.len() as u32).collect()
    }

    pub fn form(&self) -> Result<Form<'_>> {
        let stats = self.subject.stats;
        fn closure(stat: &Stat) -> Option<&Function> {
            if let Stat::Function(own) = stat { Some(own) } else { None }
        }
        Ok(match stats {
            [Stat::Named(only)] if self.weights.is_none() => Form::Single(*only),
            [Stat::Function(_), ..] => Form::Closures(stats.iter().filter_map(closure).collect()),
            _ => Form::Functions(
                (0..stats.len()).map(|at| self.function(at)).collect::<Result<_>>()?,
            ),
        })
    }

    /// One of the statistics, which must not be a closure, as a function of aggregates.
    pub fn function(&self, at: usize) -> Result<Arithmetic<Aggregate<'_>>> {
        let weigh = |aggregate| match &self.weights {
            Some(weights) => Aggregate::weights(aggregate, weights),
            None => aggregate,
        };
        match (&self.subject.stats[at], &self.expressions[at]) {
            (_, Some(expression)) => expression.try_map(|each| aggregate(each).map(weigh)),
            (Stat::Named(named), _) => {
                Ok(Arithmetic::of(weigh(Aggregate::new(*named, &self.columns()))))
            }
            (other, _) => Err(Error::usage(format!("{other} is no function of aggregates"))),
        }
    }

    /// The two arguments of an expression that is just one aggregate of this kind, if it has no
    /// filter. Rows in which either is missing are an error of the method.
    pub fn lone_pair(&self, at: usize, measure: Measure) -> Option<[Numbers; 2]> {
        let only =
            self.expressions[at].as_ref()?.lone_input().filter(|own| own.measure == measure)?;
        only.filter.is_none().then(|| only.arguments.clone().try_into().ok())?
    }

    /// How many rows enter one of the statistics.
    pub fn rows_used(&self, at: usize) -> usize {
        let is_plain = self.weights.is_none() && !self.subject.required().is_empty();
        let rows = 0..self.frame.len();
        match (!is_plain).then(|| self.function(at)) {
            Some(Ok(own)) => {
                rows.filter(|&row| own.inputs().iter().any(|each| each.uses(row))).count()
            }
            _ => rows.len(),
        }
    }

    /// The error of a method on one of the statistics, in the table's terms.
    pub fn fault(&self, at: usize, error: resample::Error) -> Error {
        let subject = match (&self.subject.stats[at], self.subject.y) {
            (_, [first, ..]) if let resample::Error::NotPositive { row, .. } = error => {
                return self.frame.bad_value(first, row, "a geometric mean needs positive values");
            }
            (Stat::Expression(own), _) => format!("`{own}`"),
            (_, [only]) => format!("column `{only}`"),
            (_, several) => format!("columns `{}`", several.join("` and `")),
        };
        fault(self.frame, &subject, error)
    }

    /// The results of all the statistics, unless none has one or some fault is not a statistic's own.
    pub fn settle<T>(&self, results: Results<T>) -> Result<Results<T>> {
        let failures =
            || results.iter().enumerate().filter_map(|(at, own)| Some((at, own.as_ref().err()?)));
        let all_failed = failures().count() == results.len();
        match failures().find(|(_, error)| all_failed || error.is_usage()) {
            Some((at, error)) => Err(self.fault(at, error.clone())),
            None => Ok(results),
        }
    }
}

/// A result for each statistic.
pub(super) type Results<T> = Vec<Result<T, resample::Error>>;

fn aggregate(values: &Aggregated) -> Result<Aggregate<'_>> {
    let columns: Vec<&[f64]> = values.arguments.iter().map(|column| &column[..]).collect();
    let named = |statistic| Aggregate::new(statistic, &columns);
    let aggregate = match (values.measure, &columns[..]) {
        (Measure::Mean, _) => named(Statistic::Mean),
        (Measure::Variance, _) => named(Statistic::Variance),
        (Measure::StandardDeviation, _) => named(Statistic::StdDev),
        (Measure::Correlation, _) => named(Statistic::Correlation),
        (Measure::Quantile(p), _) => named(Statistic::Quantile(p)),
        (Measure::Total, [y]) => Aggregate::total(y),
        (Measure::Covariance, [x, y]) => Aggregate::covariance(x, y),
        (Measure::Gini, [y]) => Aggregate::gini(y),
        (other, _) => return Err(Error::usage(format!("{other:?} cannot be resampled"))),
    };
    Ok(match &values.filter {
        Some(marks) => aggregate.filter(marks),
        None => aggregate,
    })
}
