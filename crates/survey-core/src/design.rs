use stat_types::{Groups, Progress, check_length, first_invalid};

use crate::engine::{Metric, Residuals};
use crate::error::check_limit;
use crate::replicates::Replication;
use crate::stages::{Description, Stages};
use crate::weighting::{Adjusted, Weighting};
use crate::{Calibration, Error, ReplicateWeights, Replicates};

/// How a sample was drawn and weighted: all that its estimators need to know. R's `svydesign`,
/// `svrepdesign` and `calibrate` in one. Once built, it answers any number of queries, from any
/// thread, and none repeats the checks or the calibration.
///
/// Without replicates, variances come from linearisation. With Zₕᵢ the sum of weight × influence
/// over PSU i of stratum h, which holds mₕ of its Mₕ PSUs,
/// V = Σₕ (1 − mₕ/Mₕ) · mₕ/(mₕ − 1) · Σᵢ (Zₕᵢ − Z̄ₕ)², plus mₕ/Mₕ times the same within each PSU.
///
/// ```
/// use survey_core::{Design, Groups};
///
/// let psu = Groups::of(&[1, 2, 3]);
/// let design = Design::builder(&[1.0; 3]).clusters(&psu).build()?;
/// // The PSU without a value stays in the design.
/// let total = design.total(&[10.0, 20.0, f64::NAN]).estimate()?;
/// assert_eq!(total.value(), Some(30.0));
/// assert_eq!(total.std_error(), Some(300_f64.sqrt()));
/// # Ok::<(), survey_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Design {
    pub(crate) weights: Vec<f64>,
    pub(crate) stages: Stages,
    pub(crate) variance: Variance,
    iterations: Option<usize>,
}

/// Where a design's variances come from.
#[derive(Debug)]
pub(crate) enum Variance {
    Linearised(Option<Box<Residuals>>),
    Replicated(Box<Replication>),
}

/// What to do with a stratum that holds one PSU and is not wholly sampled. No choice changes an
/// estimate. R's `survey.lonely.psu`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum LonelyPsu {
    /// Refuse the design.
    #[default]
    Fail,
    /// Centre the PSU's total on the mean of all PSU totals, which errs on the safe side.
    Adjust,
    /// Give the stratum the mean variance of the others.
    Average,
    /// Give the stratum no variance.
    Certainty,
}

/// The positive weights of a [`Design`] in a few figures.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct WeightSummary {
    /// Their sum, which estimates the population.
    pub sum: f64,
    /// The least.
    pub least: f64,
    /// The greatest.
    pub greatest: f64,
    /// Kish's n·Σw² / (Σw)²: what unequal weights alone multiply the variance of a mean by.
    pub kish_deff: f64,
}

impl Design {
    /// Starts a design from the weight of each row.
    pub fn builder(weights: &[f64]) -> DesignBuilder<'_> {
        DesignBuilder { weights: Some(weights), ..Self::unweighted(weights.len()) }
    }

    /// Starts a design of `rows` rows whose weights follow from its
    /// [population counts](DesignBuilder::fpc), or are all 1 if it has none.
    pub fn unweighted<'a>(rows: usize) -> DesignBuilder<'a> {
        DesignBuilder { rows, ..DesignBuilder::default() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.weights.len()
    }

    /// The weights after any adjustment and calibration.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The sum and the spread of the weights.
    pub fn weight_summary(&self) -> WeightSummary {
        let positive = self.weights.iter().copied().filter(|&weight| weight > 0.0);
        let sum = stat_math::vector::sum(&self.weights);
        let squares = stat_math::vector::dot(&self.weights, &self.weights);
        WeightSummary {
            sum,
            least: positive.clone().fold(f64::INFINITY, f64::min),
            greatest: positive.clone().fold(0.0, f64::max),
            kish_deff: positive.count() as f64 * squares / (sum * sum),
        }
    }

    /// The number of strata.
    pub fn strata(&self) -> usize {
        self.stages.first().strata.len()
    }

    /// The number of primary sampling units. Without clusters, each row is one.
    pub fn psus(&self) -> usize {
        self.stages.first().units.count()
    }

    /// The number of strata that hold one PSU and are not wholly sampled.
    pub fn lonely_strata(&self) -> usize {
        let strata = self.stages.first().strata.iter();
        strata.filter(|stratum| stratum.units.len() == 1 && stratum.fraction < 1.0).count()
    }

    /// The number of replicates, if variances come from them.
    pub fn replicates(&self) -> Option<usize> {
        self.replication().map(Replication::count)
    }

    /// The Newton steps that calibration took, if there was one. Post-stratification takes none.
    pub fn calibration_iterations(&self) -> Option<usize> {
        self.iterations
    }

    /// The weights of every replicate, adjusted as the main ones were, or `None` if the design is
    /// linearised.
    ///
    /// # Errors
    /// Those of reading or calibrating a replicate, and [`Error::TooLarge`] past 500 million
    /// weights.
    pub fn replicate_weights(
        &self,
        progress: &Progress,
    ) -> Result<Option<ReplicateWeights>, Error> {
        let weights = |replication: &Replication| replication.weights(self, progress);
        self.replication().map(weights).transpose()
    }

    pub(crate) fn replication(&self) -> Option<&Replication> {
        match &self.variance {
            Variance::Linearised(_) => None,
            Variance::Replicated(replication) => Some(replication),
        }
    }

    pub(crate) fn metric(&self) -> Metric {
        match self.replication() {
            Some(replication) => replication.metric.clone(),
            None => Metric::of_slots(&self.stages),
        }
    }
}

/// The settings of a [`Design`].
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct DesignBuilder<'a> {
    rows: usize,
    weights: Option<&'a [f64]>,
    stages: Description<'a>,
    lonely: LonelyPsu,
    response: Option<(&'a Groups, &'a [bool])>,
    calibration: Option<Calibration>,
    replicates: Option<Replicates>,
    progress: Progress,
}

impl<'a> DesignBuilder<'a> {
    /// The stratum of each row.
    pub fn strata(mut self, strata: &'a Groups) -> Self {
        self.stages.strata = Some(strata);
        self
    }

    /// The cluster of each row. The first call gives the PSUs, and each later one the next stage.
    /// Ids need be distinct only within their stratum or cluster.
    pub fn clusters(mut self, ids: &'a Groups) -> Self {
        self.stages.clusters.push(ids);
        self
    }

    /// For each row, the number of units in the population of its stratum. Each later call gives
    /// the next stage; one call more than [`clusters`](Self::clusters) samples rows within the
    /// last clusters. An infinite count means sampling with replacement.
    pub fn fpc(mut self, populations: &'a [f64]) -> Self {
        self.stages.populations.push(populations);
        self
    }

    /// The PSUs were drawn without replacement with unequal probabilities, and the first
    /// [`fpc`](Self::fpc) holds each one's. Linearised variances are then Hájek's approximation;
    /// made replicates correct a stratum by its least probability, which errs on the safe side.
    pub fn pps(mut self) -> Self {
        self.stages.is_pps = true;
        self
    }

    /// What to do with a stratum that holds one PSU.
    pub fn lonely_psu(self, lonely: LonelyPsu) -> Self {
        Self { lonely, ..self }
    }

    /// Hands the weight of those who did not respond to the respondents of their class, before
    /// any calibration. Variances allow for the response rates being estimated.
    pub fn nonresponse(self, classes: &'a Groups, responded: &'a [bool]) -> Self {
        Self { response: Some((classes, responded)), ..self }
    }

    /// Adjusts the weights to known population counts.
    pub fn calibrate(self, calibration: Calibration) -> Self {
        Self { calibration: Some(calibration), ..self }
    }

    /// Takes variances from replicates. Each is adjusted and calibrated as the main weights are.
    pub fn replicates(self, replicates: Replicates) -> Self {
        Self { replicates: Some(replicates), ..self }
    }

    /// What may cancel [`build`](Self::build). The design does not keep it: each query has
    /// [its own](crate::Query::progress).
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Checks the design and calibrates its weights.
    ///
    /// # Errors
    /// A bad weight or population count, a lonely PSU, inputs of different lengths, or totals that
    /// calibration cannot meet.
    pub fn build(self) -> Result<Design, Error> {
        if self.rows == 0 {
            return Err(Error::Empty);
        }
        check_limit("rows", self.rows, i32::MAX as usize / 2)?;
        // Replicates that come with the data carry the variance; PSUs then only limit the df.
        let supplied = self.replicates.as_ref().is_some_and(Replicates::are_supplied);
        let lonely = if supplied { LonelyPsu::Certainty } else { self.lonely };
        let stages = Stages::new(self.rows, &self.stages, lonely)?;
        let base = self.base_weights(&stages)?;

        let adjusted = Weighting::fit(
            &base,
            self.response,
            self.calibration.as_ref(),
            self.replicates.is_some(),
            &self.progress,
        )?;
        let iterations = adjusted.as_ref().and_then(|adjusted| adjusted.iterations);
        let (weights, variance) = match (self.replicates, adjusted) {
            (None, None) => (base, Variance::Linearised(None)),
            (None, Some(adjusted)) => {
                let residuals = Residuals::new(&stages, &adjusted, &self.progress)?;
                (adjusted.weights, Variance::Linearised(Some(Box::new(residuals))))
            }
            (Some(replicates), adjusted) => {
                let (weights, base, weighting) = match adjusted {
                    Some(Adjusted { weights, base, weighting, .. }) => {
                        (weights, base, Some(weighting))
                    }
                    None => (base.clone(), base, None),
                };
                let psus_known = !supplied || !self.stages.clusters.is_empty();
                let replication = replicates.bind(&stages, base, weighting, psus_known)?;
                (weights, Variance::Replicated(Box::new(replication)))
            }
        };
        Ok(Design { weights, stages, variance, iterations })
    }

    fn base_weights(&self, stages: &Stages) -> Result<Vec<f64>, Error> {
        let weights = match self.weights {
            Some(weights) => weights.to_vec(),
            None if self.stages.populations.is_empty() => vec![1.0; self.rows],
            None => {
                let what = "stages of population counts to imply the weights";
                check_length(what, stages.stages.len(), self.stages.populations.len())?;
                stages.implied_weights()
            }
        };
        if let Some((row, value)) =
            first_invalid(&weights, |weight| (0.0..f64::INFINITY).contains(&weight))
        {
            return Err(Error::Weight { row, value });
        }
        if weights.iter().all(|&weight| weight == 0.0) { Err(Error::NoWeight) } else { Ok(weights) }
    }
}
