use std::borrow::Cow;
use std::sync::Arc;

use stat_types::{Groups, gather};

use crate::sampling::Sampling;
use crate::{Error, Predictors};

/// The most classes that a response may have.
pub const MAX_CLASSES: usize = 1000;

/// Sums of squares of responses up to this size stay finite.
const MAX_RESPONSE: f64 = 1e140;

/// Predictors and a response, with the strata, clusters and weights of the sample.
///
/// Cross-validation and forests keep clusters whole, draw within strata, and weight both the fit
/// and its measured error.
#[derive(Debug, Clone)]
pub struct Dataset<'a> {
    predictors: Predictors<'a>,
    response: Cow<'a, [f64]>,
    classes: Option<Arc<[String]>>,
    /// What each class counts for in a fit, if not the same.
    class_weights: Option<Arc<[f64]>>,
    pub(crate) sampling: Sampling,
}

/// What the rows of each class count for when a model is fitted. Its error is measured without.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum ClassWeights {
    /// Every class gets the same total weight.
    Balanced,
    /// Factors for the classes of these names. The others keep 1.
    Named(Vec<(String, f64)>),
}

/// What is to be predicted. `&[f64]`, `&Vec<f64>` and `&Groups` convert to it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Response<'a> {
    /// Numbers, for regression.
    Numbers(&'a [f64]),
    /// Classes, for classification.
    Classes(&'a Groups),
}

impl<'a> From<&'a [f64]> for Response<'a> {
    fn from(numbers: &'a [f64]) -> Self {
        Self::Numbers(numbers)
    }
}

impl<'a> From<&'a Vec<f64>> for Response<'a> {
    fn from(numbers: &'a Vec<f64>) -> Self {
        Self::Numbers(numbers)
    }
}

impl<'a> From<&'a Groups> for Response<'a> {
    fn from(classes: &'a Groups) -> Self {
        Self::Classes(classes)
    }
}

/// The parts of a [`Dataset`], not checked yet.
#[derive(Debug, Clone)]
#[must_use]
pub struct DatasetBuilder<'a> {
    predictors: Predictors<'a>,
    response: Response<'a>,
    sampling: Sampling,
}

impl<'a> Dataset<'a> {
    /// A simple random sample.
    ///
    /// # Errors
    /// As [`DatasetBuilder::build`].
    pub fn new(
        predictors: Predictors<'a>,
        response: impl Into<Response<'a>>,
    ) -> Result<Self, Error> {
        Self::builder(predictors, response).build()
    }

    /// A sample to which strata, clusters and weights can be added.
    pub fn builder(
        predictors: Predictors<'a>,
        response: impl Into<Response<'a>>,
    ) -> DatasetBuilder<'a> {
        DatasetBuilder { predictors, response: response.into(), sampling: Sampling::default() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.response.len()
    }

    /// The predictors.
    pub fn predictors(&self) -> &Predictors<'a> {
        &self.predictors
    }

    /// The response of each row: a number, or the code of a class.
    pub fn response(&self) -> &[f64] {
        &self.response
    }

    /// The names of the classes in code order; `None` if the response is numbers.
    pub fn classes(&self) -> Option<&[String]> {
        self.classes.as_deref()
    }

    /// The weights, scaled to at most 1; `None` if they are all equal.
    pub fn weights(&self) -> Option<&[f64]> {
        self.sampling.weights.as_deref()
    }

    /// The same data, to be fitted with weights for its classes on top of those of its rows.
    ///
    /// # Errors
    /// If the response is numbers, a class is unknown, or a weight is not positive and finite.
    pub fn with_class_weights(self, weights: &ClassWeights) -> Result<Self, Error> {
        let classes = self
            .classes()
            .ok_or(Error::ResponseKind { what: "weighting classes", needs: "classes" })?;
        let mut factors = vec![1.0; classes.len()];
        match weights {
            ClassWeights::Balanced => {
                let mut totals = vec![0.0; classes.len()];
                for (row, &class) in self.response.iter().enumerate() {
                    totals[class as usize] += self.sampling.weight(row);
                }
                factors = totals
                    .iter()
                    .map(|&total| if total > 0.0 { 1.0 / total } else { 0.0 })
                    .collect();
            }
            ClassWeights::Named(named) => {
                for (name, weight) in named {
                    let unknown =
                        || Error::UnknownClass { name: name.clone(), classes: classes.to_vec() };
                    let class =
                        classes.iter().position(|class| class == name).ok_or_else(unknown)?;
                    if !(1e-100..=1e100).contains(weight) {
                        let expected = "positive and finite".to_owned();
                        return Err(Error::Setting {
                            name: "a class weight",
                            value: *weight,
                            expected,
                        });
                    }
                    factors[class] = *weight;
                }
            }
        }
        let largest = factors.iter().copied().fold(0.0, f64::max);
        let class_weights = Some(factors.iter().map(|factor| factor / largest).collect());
        Ok(Self { class_weights, ..self })
    }

    /// What a row counts for in a fit.
    #[inline]
    pub(crate) fn fit_weight(&self, row: usize) -> f64 {
        let of_class = self.class_weights.as_ref().map(|all| all[self.response[row] as usize]);
        self.sampling.weight(row) * of_class.unwrap_or(1.0)
    }

    /// [`fit_weight`](Self::fit_weight) of every row; `None` if they are all equal.
    pub(crate) fn fit_weights(&self) -> Option<Cow<'_, [f64]>> {
        match self.class_weights {
            Some(_) => Some((0..self.rows()).map(|row| self.fit_weight(row)).collect()),
            None => self.weights().map(Cow::Borrowed),
        }
    }

    /// How many numbers the prediction of a row takes.
    pub(crate) fn width(&self) -> usize {
        crate::model::width(self.classes().map(<[_]>::len))
    }

    /// A copy of the given rows, with every class and level kept.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn select(&self, rows: &[u32]) -> Dataset<'static> {
        Dataset {
            predictors: self.predictors.select(rows),
            response: gather(&self.response, rows).into(),
            classes: self.classes.clone(),
            class_weights: self.class_weights.clone(),
            sampling: self.sampling.select(rows),
        }
    }
}

impl<'a> DatasetBuilder<'a> {
    /// Folds and bags are drawn within these strata.
    pub fn strata(mut self, strata: &Groups) -> Self {
        self.sampling.strata = Some(strata.clone());
        self
    }

    /// The rows of a cluster enter and leave folds and bags together. A cluster that spans strata
    /// stays whole, in the stratum of most of its rows.
    pub fn clusters(mut self, clusters: &Groups) -> Self {
        self.sampling.clusters = Some(clusters.clone());
        self
    }

    /// Sampling weights. Only their ratios matter.
    pub fn weights(mut self, weights: &[f64]) -> Self {
        self.sampling.weights = Some(weights.to_vec());
        self
    }

    /// Checks the parts.
    ///
    /// # Errors
    /// If lengths differ, there are fewer than two rows, clusters or classes, a response is not
    /// finite, a weight is negative or not finite, or two predictors share a name.
    pub fn build(self) -> Result<Dataset<'a>, Error> {
        let data = self.build_for_testing()?;
        match data.classes() {
            Some(classes) if data.response.iter().all(|&code| code == data.response[0]) => {
                Err(Error::OneClass(classes[data.response[0] as usize].clone()))
            }
            _ => Ok(data),
        }
    }

    /// [`build`](Self::build) for rows on which predictions are measured, which may all be of one
    /// class.
    ///
    /// # Errors
    /// The others of [`build`](Self::build).
    pub fn build_for_testing(self) -> Result<Dataset<'a>, Error> {
        let rows = match self.response {
            Response::Numbers(numbers) => numbers.len(),
            Response::Classes(classes) => classes.len(),
        };
        let sampling = Sampling { rows, ..self.sampling }.checked()?;
        let (response, classes) = match self.response {
            Response::Numbers(numbers) => {
                let unusable = |value: &f64| value.is_nan() || value.abs() > MAX_RESPONSE;
                if let Some(row) = numbers.iter().position(unusable) {
                    return Err(Error::Response { row, value: numbers[row] });
                }
                (numbers.into(), None)
            }
            Response::Classes(classes) => {
                let codes = classes.codes();
                if classes.count() > MAX_CLASSES {
                    return Err(Error::TooManyClasses(classes.count()));
                }
                let names = (0..classes.count()).map(|code| classes.label(code)).collect();
                (codes.iter().copied().map(f64::from).collect(), Some(names))
            }
        };
        let predictors = self.predictors.checked(rows)?;
        Ok(Dataset { predictors, response, classes, class_weights: None, sampling })
    }
}
