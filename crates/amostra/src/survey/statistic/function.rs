use ::pnadc::Pools;
use stat_formula::{Expr, Measure, Numbers, Statistic};
use survey_core::Aggregate;

use super::{Estimand, Estimated, Term};
use crate::message::{set_to, setting};
use crate::pnadc::PERIOD;
use crate::settings::{Given, Kind, Settings, Value};
use crate::survey::{Sample, SurveyDesign};
use crate::{Data, Error, Result};

/// Any function of totals, means, variances, correlations, quantiles and Gini indices.
///
/// Its standard error needs no derivative; see [`survey_core::Design::function`].
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Function {
    /// Arithmetic over total, mean, var, sd, cov, cor, median, quantile(y, p) and gini, each with
    /// an optional `filter (where …)`.
    #[setting(required, repeated, value = "'NAME = EXPR'")]
    pub stat: Vec<Statistic>,
}

impl Value for Statistic {
    const KIND: Kind = Kind::Expression;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        given.text()?.parse().map_err(|error| match error {
            // The message that this goes into quotes the expression already.
            stat_formula::Error::Syntax { problem, .. } => problem,
            other => other.to_string(),
        })
    }

    fn show(&self) -> serde_json::Value {
        self.to_string().into()
    }
}

impl Function {
    fn aggregates(&self) -> impl Iterator<Item = &stat_formula::Aggregate> {
        self.stat.iter().flat_map(|statistic| statistic.function().inputs())
    }
}

impl Estimand for Function {
    const COMMAND: &'static str = "survey estimate";
    const HAS_DEFF: bool = false;

    fn columns(&self) -> Vec<String> {
        self.stat.iter().flat_map(Statistic::columns).collect()
    }

    fn is_total(&self) -> bool {
        self.aggregates().any(|aggregate| aggregate.measure == Measure::Total)
    }

    /// A total that is filtered to one period would get only that period's part of the average.
    fn suits(&self, design: &SurveyDesign) -> Result<()> {
        for (at, own) in self.stat.iter().enumerate() {
            if self.stat[..at].iter().any(|earlier| earlier.name() == own.name()) {
                return Err(Error::usage(format!("two statistics are named `{}`", own.name())));
            }
        }
        let Some(periods) = design.periods()?.filter(|_| self.is_total()) else { return Ok(()) };
        let filters = self.aggregates().filter_map(|aggregate| aggregate.filter.as_ref());
        let frame = design.data().read_all(&filters.flat_map(Expr::columns).collect::<Vec<_>>())?;
        match frame.columns().iter().find(|column| Pools::tells_apart(periods, &column.groups())) {
            Some(column) => Err(Error::usage(format!(
                "a total over several periods is their average, so no filter beside it may use `{}`; \
                 compare periods with {} or {}",
                column.name(),
                set_to("by", PERIOD),
                setting("between")
            ))),
            None => Ok(()),
        }
    }

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        let read = |own: &Statistic| own.function().try_map(|each| Inputs::read(each, sample));
        let functions: Vec<_> = self.stat.iter().map(read).collect::<Result<_>>()?;
        let mut queries = Vec::new();
        for (own, function) in self.stat.iter().zip(&functions) {
            queries
                .push(sample.design().function(own.name(), function.try_map(Inputs::aggregate)?));
        }
        let title = match &self.stat[..] {
            [only] => format!("Estimate of {only}"),
            all => format!(
                "Estimates of {}",
                all.iter().map(Statistic::name).collect::<Vec<_>>().join(", ")
            ),
        };
        let terms = self.stat.iter().map(|own| Term::named(own.name())).collect();
        Ok(Estimated::new(title, terms, sample.estimate(queries)?))
    }
}

/// An aggregate's values in every row.
struct Inputs {
    measure: Measure,
    arguments: Vec<Numbers>,
    filter: Option<Vec<bool>>,
}

impl Inputs {
    fn read(aggregate: &stat_formula::Aggregate, sample: &Sample) -> Result<Self> {
        let frame = &sample.frame;
        let filter = aggregate.filter.as_ref().map(|own| own.select_among(frame, frame.selected()));
        let filter = filter.transpose().map_err(|error| frame.trace(error))?;
        let counts = |row: usize| {
            filter.as_ref().is_none_or(|marks| marks[row])
                && sample.is_in_scope(row)
                && sample.design().weights()[row] > 0.0
        };
        let values = |expr: &Expr| {
            let values = expr.evaluate(frame).and_then(|column| column.numbers());
            let values = values.map_err(|error| frame.trace(error))?;
            if stat_types::first_invalid(&values, |value| !value.is_infinite()).is_none() {
                return Ok(values);
            }
            let mut undefined =
                (0..values.len()).filter(|&row| values[row].is_infinite() && counts(row));
            match undefined.next() {
                Some(row) => Err(Error::data(format!(
                    "`{expr}` has no finite value in {} of the rows, first at {}; leave them out \
                     with `filter (where …)` after the aggregate",
                    1 + undefined.count(),
                    frame.locate(row)
                ))),
                None => {
                    Ok(values.iter().map(|&x| if x.is_finite() { x } else { f64::NAN }).collect())
                }
            }
        };
        let arguments = aggregate.arguments.iter().map(values).collect::<Result<_>>()?;
        Ok(Self { measure: aggregate.measure, arguments, filter })
    }

    fn aggregate(&self) -> Result<Aggregate<'_>> {
        let aggregate = match (self.measure, &self.arguments[..]) {
            (Measure::Total, [y]) => Aggregate::total(y),
            (Measure::Mean, [y]) => Aggregate::mean(y),
            (Measure::Variance, [y]) => Aggregate::variance(y),
            (Measure::StandardDeviation, [y]) => Aggregate::standard_deviation(y),
            (Measure::Covariance, [y, x]) => Aggregate::covariance(y, x),
            (Measure::Correlation, [y, x]) => Aggregate::correlation(y, x),
            (Measure::Quantile(p), [y]) => Aggregate::quantile(y, p),
            (Measure::Gini, [y]) => Aggregate::gini(y),
            (other, _) => return Err(Error::usage(format!("a survey cannot estimate {other:?}"))),
        };
        Ok(self.filter.as_ref().map_or(aggregate, |marks| aggregate.filter(marks)))
    }
}
