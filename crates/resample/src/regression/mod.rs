//! The bootstrap and the jackknife of least-squares coefficients.

mod clustered;
mod fixed;
mod leave_out;
mod model;
mod pairs;
mod wild_clusters;

use std::fmt;

use regress::{Predictors, Regression};
use stat_types::{Adjustment, Cancelled, Groups, Significant, write_table};

use crate::builtin::Replicate;
use crate::interval::Scale;
use crate::resampled::Observed;
use crate::scheme::{Calibration, Plan};
use crate::{Bootstrap, Error, Method, Resampled};
use clustered::Panel;
pub use leave_out::JackknifedTerm;
use model::Model;

/// The most cells that the predictors may have, with factors spelt out: 1.6 GB.
const MAX_CELLS: usize = 200_000_000;

/// What a regression's bootstrap draws.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum RegressionScheme {
    /// Whole rows, under any strata, clusters or blocks. It assumes nothing about the errors.
    #[default]
    Pairs,
    /// Residuals, scaled by √(n/(n − p)) and added to the fitted values. It assumes that all errors
    /// have one distribution.
    Residual,
    /// A random sign for each scaled residual, or for all those of a cluster. The predictors stay
    /// fixed, and the errors may differ in spread.
    Wild,
}

/// The bootstrap distribution of each coefficient of a regression.
#[derive(Debug, Clone)]
pub struct ResampledFit {
    names: Vec<String>,
    values: Vec<Option<f64>>,
    coefficients: Vec<Result<Resampled, Error>>,
    p_values: Vec<Option<f64>>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    ResampledFit {
        names: Vec<String>,
        values: Vec<Option<f64>>,
        #[serde(with = "crate::wire::coefficients")]
        coefficients: Vec<Result<Resampled, Error>>,
        #[serde(default)]
        p_values: Vec<Option<f64>>,
    },
    |fit| [fit.values.len(), fit.coefficients.len()] == [fit.names.len(); 2]
);

impl Bootstrap {
    /// Bootstraps the least-squares coefficients of `y` on `x`. The default interval is t.
    ///
    /// ```
    /// use resample::{Bootstrap, Method, Predictors, RegressionScheme};
    ///
    /// let dose = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0];
    /// let effect = [2.1, 3.8, 6.3, 7.9, 10.4, 11.6, 14.5, 15.4, 18.9, 19.2];
    /// let x = Predictors::new(10).numbers("dose", &dose[..]);
    /// let fit = Bootstrap::new(9_999).seed(1).run_regression(&x, &effect, RegressionScheme::Wild)?;
    /// let slope = fit.get("dose").expect("dose is not collinear");
    /// assert!(slope.interval(Method::T, 0.95)?.contains(2.0));
    /// # Ok::<(), resample::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Regression::solve`] and of [`run_columns`](Self::run_columns); no more rows than
    /// coefficients; strata, clusters or blocks that the scheme cannot honour.
    pub fn run_regression(
        &self,
        x: &Predictors,
        y: &[f64],
        scheme: RegressionScheme,
    ) -> Result<ResampledFit, Error> {
        self.check_regression(x, scheme)?;
        // The sums pay unless a cluster has far fewer rows than there are columns.
        let (columns, clusters) =
            (x.names().len(), self.scheme.clusters.as_ref().map(Groups::count));
        let has_sums =
            |count| columns <= wild_clusters::most_columns(count) && count * columns <= 8 * y.len();
        if scheme == RegressionScheme::Wild && clusters.is_some_and(has_sums) {
            return self.run_absorbed(x, y, &[]);
        }
        let (runner, mut run) = self.start(Method::T, x.names().len())?;
        let mut plan = Plan::new(&self.scheme, y.len())?;
        let solution = Regression::new(x, y).progress(self.progress.clone()).solve()?;
        if y.len() <= solution.rank() {
            return Err(Error::TooFewRows { needed: solution.rank() + 1, found: y.len() });
        }
        if solution.rank() == 0 {
            return Err(Error::Undefined { cause: "the model has no coefficient to estimate" });
        }
        let model = Model::new(&solution, &plan, &self.progress)?;
        if plan.lacks_block_length() {
            let series: Vec<Vec<f64>> = (0..model.rank()).map(|j| model.influence(j)).collect();
            plan.choose_block_length(series.iter().map(Vec::as_slice));
            run.block_length = plan.block_length();
        }

        let studentise = run.methods.contains(&Method::T);
        let (replicates, summaries) = match scheme {
            RegressionScheme::Pairs => pairs::resample(&model, &plan, &runner, studentise),
            RegressionScheme::Residual => fixed::resample_residuals(&model, &plan, &runner),
            RegressionScheme::Wild => fixed::flip_signs(&model, &plan, &runner, studentise),
        }?;
        let floors = if studentise { self.floors(x, y, scheme)? } else { Vec::new() };
        let mut kept = summaries.into_iter().enumerate();
        let coefficient = |(column, value): (usize, &Option<f64>)| {
            let found = value.and_then(|value| Some((value, kept.next()?)));
            let (offset, (j, (calibration, acceleration))) = found.ok_or(Error::Collinear)?;
            if scheme != RegressionScheme::Residual && model.rests_on_one_row(j) {
                return Err(Error::RestsOnOneRow);
            }
            let own: Vec<Replicate> =
                replicates.iter().copied().skip(j).step_by(model.rank()).collect();
            let observed = Observed {
                offset,
                value: 0.0,
                acceleration,
                scale: Scale::Plain,
                symmetric: true,
                calibration,
                floor: floors.get(column).copied().flatten(),
            };
            Resampled::new(observed, &own, run.clone())
        };
        let coefficients = solution.values().iter().enumerate().map(coefficient).collect();
        Ok(ResampledFit {
            names: x.names().to_vec(),
            values: solution.values().to_vec(),
            coefficients,
            p_values: Vec::new(),
        })
    }

    /// The wild bootstrap by [`clusters`](Self::clusters) of a model that also has an effect for
    /// each level of the `effects`. Those, and the intercept with them, are not reported.
    ///
    /// # Errors
    /// Those of [`run_regression`](Self::run_regression) and of [`regress::Absorbed::new`]; no
    /// clusters; or effects with too many levels that reach across them.
    pub fn run_absorbed(
        &self,
        x: &Predictors,
        y: &[f64],
        effects: &[Groups],
    ) -> Result<ResampledFit, Error> {
        self.check_regression(x, RegressionScheme::Wild)?;
        let (runner, run) = self.start(Method::T, x.names().len())?;
        let clusters = self.scheme.clusters.as_ref();
        let clusters =
            clusters.ok_or(Error::Settings("absorbed effects are resampled only by clusters"))?;
        let panel = Panel::new(x, y, effects, Some(clusters))?;
        let limit = wild_clusters::most_columns(clusters.count());
        if panel.width() > limit {
            return Err(Error::TooManyEffects { columns: panel.width(), limit });
        }
        panel.with_fit(&self.progress, |fit, shown| {
            wild_clusters::resample(fit, shown, clusters, &runner, &run)
        })
    }

    /// The default intervals of least squares, for the coefficients that a few units carry. They
    /// say nothing of a series, nor of errors that are assumed to be alike.
    fn floors(
        &self,
        x: &Predictors,
        y: &[f64],
        scheme: RegressionScheme,
    ) -> Result<Vec<Option<Adjustment>>, Error> {
        if scheme == RegressionScheme::Residual || self.scheme.blocks.is_some() {
            return Ok(Vec::new());
        }
        let mut regression = Regression::new(x, y).progress(self.progress.clone());
        if let Some(clusters) = &self.scheme.clusters {
            regression = regression.clusters(clusters);
        }
        let fit = regression.fit()?;
        let estimates = fit.coefficients().estimates().iter();
        Ok(estimates.map(|&estimate| estimate?.adjustment()).collect())
    }

    fn check_regression(&self, x: &Predictors, scheme: RegressionScheme) -> Result<(), Error> {
        let settings = &self.scheme;
        let needs_pairs = settings.strata.is_some()
            || settings.blocks.is_some()
            || settings.block_length.is_some()
            || settings.two_stage;
        let problem = match scheme {
            _ if x.rows().saturating_mul(x.names().len()) > MAX_CELLS => {
                return Err(Error::TooManyCells { rows: x.rows(), columns: x.names().len() });
            }
            _ if settings.between.is_some() => {
                "a regression compares groups through a term of its own"
            }
            RegressionScheme::Residual if needs_pairs || settings.clusters.is_some() => {
                "the residual scheme takes no strata, clusters or blocks; use pairs"
            }
            RegressionScheme::Wild if needs_pairs => {
                "the wild scheme takes no strata, blocks or second stage; use pairs"
            }
            _ => return Ok(()),
        };
        Err(Error::Settings(problem))
    }
}

/// The replicates of the change in each kept coefficient, resample after resample, and each
/// coefficient's calibration and acceleration.
type Outcome = Result<(Vec<Replicate>, Vec<(Calibration, f64)>), Cancelled>;

impl ResampledFit {
    /// The names of the coefficients.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The coefficients on the sample; `None` for one that is collinear with earlier ones.
    pub fn values(&self) -> &[Option<f64>] {
        &self.values
    }

    /// The bootstrap of each coefficient, or why it has none.
    pub fn coefficients(&self) -> &[Result<Resampled, Error>] {
        &self.coefficients
    }

    /// For each coefficient, the p-value of its being zero: the share of resamples, made with that
    /// coefficient held at zero, whose clustered t is at least as large as the sample's. Empty
    /// unless the scheme is wild and worked from the sums of clusters.
    pub fn p_values(&self) -> &[Option<f64>] {
        &self.p_values
    }

    /// The bootstrap of the coefficient with this name, if it has one.
    pub fn get(&self, name: &str) -> Option<&Resampled> {
        self.coefficients[self.names.iter().position(|own| own == name)?].as_ref().ok()
    }
}

impl fmt::Display for ResampledFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |(name, coefficient): (&String, &Result<Resampled, Error>)| {
            let mut cells = vec![name.clone()];
            if let Ok(boot) = coefficient {
                cells.extend(
                    [boot.value(), boot.bias(), boot.std_error()]
                        .map(|x| Significant(x, 6).to_string()),
                );
                cells.extend(boot.estimate().interval().map(|interval| interval.to_string()));
            }
            cells
        };
        let rows = self.names.iter().zip(&self.coefficients).map(row);
        write_table(f, &["term", "estimate", "bias", "SE", "interval"], rows)
    }
}
