use ::pnadc::Pools;
use stat_formula::{Expr, Measure, Statistic};
use survey_core::Aggregate;

use super::{Estimand, Estimated, Term};
use crate::data::Aggregated;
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
        let counts = |row: usize| sample.is_in_scope(row) && sample.design().weights()[row] > 0.0;
        let read = |own: &Statistic| {
            own.function().try_map(|each| Aggregated::read(each, &sample.frame, counts))
        };
        let functions: Vec<_> = self.stat.iter().map(read).collect::<Result<_>>()?;
        let mut queries = Vec::new();
        for (own, function) in self.stat.iter().zip(&functions) {
            queries.push(sample.design().function(own.name(), function.try_map(aggregate)?));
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

fn aggregate(values: &Aggregated) -> Result<Aggregate<'_>> {
    let aggregate = match (values.measure, &values.arguments[..]) {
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
    Ok(values.filter.as_ref().map_or(aggregate, |marks| aggregate.filter(marks)))
}
