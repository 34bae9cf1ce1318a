//! The fit behind the methods that work on whole clusters, with any absorbed effects.

use std::ops::Range;

use regress::{Absorbed, Fit, Predictors, Regression, is_nested};
use stat_types::{Groups, Progress, check_length};

use crate::Error;

/// A regression to resample by `clusters`.
///
/// An effect within one cluster comes and goes with it, so it is absorbed once. One that reaches
/// across clusters, as a year's does, must be estimated again in every resample, and so has columns.
pub(super) struct Panel<'a> {
    x: &'a Predictors<'a>,
    y: &'a [f64],
    clusters: Option<&'a Groups>,
    nested: Vec<Groups>,
    crossing: Vec<&'a Groups>,
}

impl<'a> Panel<'a> {
    pub fn new(
        x: &'a Predictors<'a>,
        y: &'a [f64],
        effects: &'a [Groups],
        clusters: Option<&'a Groups>,
    ) -> Result<Self, Error> {
        for groups in effects.iter().chain(clusters) {
            check_length("group codes", y.len(), groups.len())?;
        }
        if clusters.is_none() && !effects.is_empty() {
            return Err(Error::Settings("absorbed effects are resampled only by clusters"));
        }
        let lies_within =
            |factor: &&Groups| clusters.is_some_and(|own| is_nested(factor, own, None));
        let (nested, crossing): (Vec<&Groups>, _) = effects.iter().partition(lies_within);
        Ok(Self { x, y, clusters, nested: nested.into_iter().cloned().collect(), crossing })
    }

    /// The number of columns, with those of the effects that are not absorbed.
    pub fn width(&self) -> usize {
        self.x.names().len() + self.crossing.iter().map(|factor| factor.count()).sum::<usize>()
    }

    /// Hands `then` the fit, and the columns of it that are to be reported.
    pub fn with_fit<T>(
        &self,
        progress: &Progress,
        then: impl FnOnce(&Fit, Range<usize>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let has_effects = !(self.nested.is_empty() && self.crossing.is_empty());
        if has_effects && self.width() > MOST_COLUMNS {
            return Err(Error::TooManyEffects { columns: self.width(), limit: MOST_COLUMNS });
        }
        let widened = has_effects.then(|| self.x.after(&self.crossing));
        let x = widened.as_ref().unwrap_or(self.x);
        let absorb = || Absorbed::new(x, self.y, &self.nested, None, progress);
        let absorbed = (!self.nested.is_empty()).then(absorb).transpose()?;
        let mut model =
            absorbed.as_ref().map_or_else(|| Regression::new(x, self.y), Absorbed::regression);
        if let Some(clusters) = self.clusters {
            model = model.clusters(clusters);
        }
        let fit = model.progress(progress.clone()).fit().map_err(|error| match error {
            regress::Error::OneCluster => Error::OneCluster,
            other => other.into(),
        })?;
        if fit.residual_df() == 0 {
            return Err(Error::TooFewRows { needed: fit.n() + 1, found: fit.n() });
        }
        let shown = self.x.names().len() - usize::from(has_effects && self.x.has_intercept());
        if shown == 0 || fit.solution().rank() == 0 {
            return Err(Error::Undefined { cause: "the model has no coefficient to estimate" });
        }
        then(&fit, x.names().len() - shown..x.names().len())
    }
}

/// The most columns that effects which cross the clusters may bring the model to.
const MOST_COLUMNS: usize = 500;
