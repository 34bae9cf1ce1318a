//! The jackknife of least-squares coefficients, in closed form.

use regress::Predictors;
use stat_types::Groups;

use super::clustered::Panel;
use crate::scheme::Plan;
use crate::{Error, Jackknife, Jackknifed};

/// The jackknife of one coefficient of a regression.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct JackknifedTerm {
    /// The coefficient's name.
    pub name: String,
    /// Its value on the sample; `None` if it is collinear or absorbed.
    pub value: Option<f64>,
    /// Its jackknife, or why it has none.
    pub jackknifed: Result<Jackknifed, Error>,
}

impl Jackknife {
    /// Jackknifes the least-squares coefficients of `y` on `x`, and on an effect for each level of
    /// any `effects`. Leaving out a row or a cluster has a closed form, so nothing is fitted again.
    ///
    /// ```
    /// use resample::{Jackknife, Predictors};
    ///
    /// // Without the last point, the slope is 1.
    /// let x = Predictors::new(4).numbers("dose", vec![1.0, 2.0, 3.0, 4.0]);
    /// let terms = Jackknife::new().run_regression(&x, &[1.0, 2.0, 3.0, 9.0], &[])?;
    /// assert!((terms[1].jackknifed.clone()?.without_each()[3] - 1.0).abs() < 1e-12);
    /// # Ok::<(), resample::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`regress::Regression::fit`]; no more rows than coefficients; effects without
    /// clusters, or with too many levels that reach across them.
    pub fn run_regression(
        &self,
        x: &Predictors,
        y: &[f64],
        effects: &[Groups],
    ) -> Result<Vec<JackknifedTerm>, Error> {
        let (clusters, plan) = (self.scheme.clusters.as_ref(), Plan::new(&self.scheme, y.len())?);
        let sizes = clusters.map(Groups::sizes);
        Panel::new(x, y, effects, clusters)?.with_fit(&self.progress, |fit, shown| {
            let all =
                fit.solution().changes_without_each(clusters, shown.clone(), &self.progress)?;
            let jackknife = |column: usize, changes: Option<Vec<f64>>| {
                let estimate = fit.coefficients().estimates()[column].ok_or(Error::Collinear)?;
                let lone = if clusters.is_some() {
                    Error::RestsOnOneCluster
                } else {
                    Error::RestsOnOneRow
                };
                let mut changes = changes.ok_or(lone)?;
                if let Some(mut sizes) = sizes.as_ref().map(|sizes| sizes.iter()) {
                    changes.retain(|_| sizes.next() != Some(&0));
                }
                let mut result = self.summarise(&plan, estimate.value(), 0.0, changes)?;
                // Units carry a coefficient by their leverage on it, and not by their rows.
                if let Some((own, of_fit)) = result.adjustment.as_mut().zip(estimate.adjustment()) {
                    own.df = of_fit.df;
                }
                Ok(result)
            };
            let term = |(column, changes): (usize, _)| JackknifedTerm {
                name: fit.solution().names()[column].clone(),
                value: fit.solution().values()[column],
                jackknifed: jackknife(column, changes),
            };
            Ok(shown.zip(all).map(term).collect())
        })
    }
}
