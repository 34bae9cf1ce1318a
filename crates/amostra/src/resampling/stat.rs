use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use resample::Statistic;

use crate::Data;
use crate::settings::{Given, Kind, Value};

/// What is resampled.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Stat {
    /// One of the usual statistics, which have fast paths.
    Named(Statistic),
    /// Arithmetic over aggregates, such as `cv = sd(x) / mean(x)`.
    Expression(stat_formula::Statistic),
    /// The caller's own.
    Function(Function),
}

/// One statistic or several. Any one statistic converts to it.
#[derive(Debug, Clone, Default)]
pub struct Stats(pub Vec<Stat>);

type Compute = dyn Fn(&[&[f64]]) -> f64 + Send + Sync;

/// A statistic of the caller's own.
///
/// ```
/// use amostra::resampling::{Function, Jackknife};
/// use amostra::{Data, Options};
///
/// let mean = Function::new("mine", |y| y[0].iter().sum::<f64>() / y[0].len() as f64);
/// let report = Jackknife::new(mean, &["LSAT"]).run(&Data::open("../../fixtures/law.csv")?, &Options::default())?;
/// assert!((report.numbers("std_error")?[0] - 10.79130).abs() < 1e-5);
/// # Ok::<(), amostra::Error>(())
/// ```
#[derive(Clone)]
pub struct Function {
    name: String,
    compute: Arc<Compute>,
}

impl Function {
    /// `compute` takes a sample, as a slice for each column. Where it has no value it returns NaN.
    pub fn new(name: &str, compute: impl Fn(&[&[f64]]) -> f64 + Send + Sync + 'static) -> Self {
        Self { name: name.to_owned(), compute: Arc::new(compute) }
    }

    /// Its value on these rows of the columns.
    pub(super) fn of_rows(&self, columns: &[&[f64]], rows: &[u32]) -> f64 {
        let sample: Vec<Vec<f64>> =
            columns.iter().map(|column| stat_types::gather(column, rows)).collect();
        (self.compute)(&sample.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Function").field(&self.name).finish()
    }
}

impl From<Statistic> for Stat {
    fn from(statistic: Statistic) -> Self {
        Self::Named(statistic)
    }
}

impl From<stat_formula::Statistic> for Stat {
    fn from(expression: stat_formula::Statistic) -> Self {
        Self::Expression(expression)
    }
}

impl<T: Into<Stat>> From<T> for Stats {
    fn from(only: T) -> Self {
        Self(vec![only.into()])
    }
}

impl Stats {
    /// Whether any takes its columns from `y`, as an expression does not.
    pub(super) fn needs_columns(&self) -> bool {
        self.iter().any(|stat| !matches!(stat, Stat::Expression(_)))
    }
}

impl Deref for Stats {
    type Target = [Stat];

    fn deref(&self) -> &[Stat] {
        &self.0
    }
}

impl From<Function> for Stat {
    fn from(function: Function) -> Self {
        Self::Function(function)
    }
}

impl fmt::Display for Stat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(statistic) => statistic.fmt(f),
            Self::Expression(expression) => expression.fmt(f),
            Self::Function(function) => f.write_str(&function.name),
        }
    }
}

impl Value for Stats {
    const KIND: Kind = Kind::Statistic;
    const IS_LIST: bool = true;

    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String> {
        let mut stats = Vec::new();
        match given {
            Given::Function(function) => stats.push(function.clone().into()),
            Given::List(items) => {
                for item in items {
                    stats.extend(Self::read(item, data)?.0);
                }
            }
            // Commas part names, but belong to an expression.
            _ if given.text()?.contains(['(', '=']) => {
                stats.push(stat_formula::Statistic::read(given, data)?.into());
            }
            _ => {
                for name in given.text()?.split(',') {
                    stats
                        .push(name.parse::<Statistic>().map_err(|error| error.to_string())?.into());
                }
            }
        }
        Ok(Self(stats))
    }

    fn show(&self) -> serde_json::Value {
        match &self[..] {
            [] => serde_json::Value::Null,
            [only] => only.to_string().into(),
            several => several.iter().map(Stat::to_string).collect(),
        }
    }
}
