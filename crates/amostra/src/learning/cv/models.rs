//! Runs each model on the same rows and folds.

use mlsample::{
    CrossValidation, Dataset, Generalised, LeastSquares, Measure, Predictors, Ridge, Tuning,
    Validation,
};
use regress::Family;
use stat_formula::Terms;
use stat_types::{Estimate, Level};

use super::super::grid::{self, Grid};
use super::super::inputs::{Response, TreeInputs, fault};
use super::super::measures::Curves;
use super::{Cv, Learner};
use crate::message::set_to;
use crate::regression::inputs::{Inputs, Outcome, trace};
use crate::{Error, Frame, Result};

/// How many penalties ridge tries unless it is given some.
const PENALTIES: usize = 25;

/// One model's result.
pub(super) struct Tuned {
    pub model: Learner,
    pub grids: Vec<Grid>,
    pub combinations: Vec<Vec<f64>>,
    /// One for each measure. The first chooses the best candidate.
    pub tunings: Vec<Tuning>,
}

impl Tuned {
    pub fn best_index(&self) -> usize {
        self.tunings[0].best()
    }

    /// A candidate's result by each measure.
    pub fn of_candidate(&self, index: usize) -> impl Iterator<Item = &Validation> {
        self.tunings.iter().map(move |tuning| &tuning.candidates()[index])
    }

    /// The best candidate's result by the first measure.
    pub fn best(&self) -> &Validation {
        &self.tunings[0].candidates()[self.best_index()]
    }

    pub fn has_choice(&self) -> bool {
        self.combinations.len() > 1
    }
}

/// One group's result.
pub(super) struct Compared {
    pub models: Vec<Tuned>,
    /// The position of the best model.
    pub best: usize,
    /// Each model's first measure less that of the best.
    pub differences: Vec<Estimate>,
    pub curves: Curves,
}

/// The rows of one group, and how they are held out.
pub(super) struct Trial<'a> {
    pub settings: &'a Cv,
    pub frame: &'a Frame,
    pub terms: &'a Terms,
    pub validation: CrossValidation,
}

impl Trial<'_> {
    /// Tries every model. With a `series`, it also draws the curves of any probabilities.
    pub fn compare(&self, level: Level, series: Option<&str>) -> Result<Compared> {
        let response = self.response()?;
        let data = self.dataset(&response)?;
        let measures = match &self.settings.measure[..] {
            [] => vec![Measure::usual(&data)],
            given => given.to_vec(),
        };
        let tune = |&model| self.tune(model, &response, &data, &measures);
        let models: Vec<Tuned> = self.settings.model.iter().map(tune).collect::<Result<_>>()?;
        let merit = |at: usize| measures[0].merit(models[at].best().value());
        let best =
            (0..models.len()).fold(0, |best, at| if merit(at) > merit(best) { at } else { best });
        let difference = |own: &Tuned| own.best().difference(models[best].best(), &data, level);
        let differences = models.iter().map(difference).collect::<Result<_, _>>();
        let differences = differences.map_err(|error| self.fault(error))?;

        let mut curves = Curves::default();
        if let Some(group) = series.filter(|_| measures.iter().any(|own| own.needs_probabilities()))
        {
            for own in &models {
                let model = if models.len() > 1 { own.model.name() } else { "" };
                let series = [group, model].into_iter().filter(|name| !name.is_empty());
                curves.add(&series.collect::<Vec<_>>().join(", "), &data, own.best().held_out());
            }
        }
        Ok(Compared { models, best, differences, curves })
    }

    fn fault(&self, error: mlsample::Error) -> Error {
        match error {
            mlsample::Error::OneClassTested => Error::data(format!(
                "{error}; hold out more rows, or some of each class with {}",
                set_to("strata", self.terms.response().name())
            )),
            _ => fault(self.frame, self.terms.text(), error),
        }
    }

    fn dataset<'r>(&self, response: &'r Response) -> Result<Dataset<'r>> {
        self.settings.sampling.dataset(self.frame, self.terms, Predictors::new(), response.into())
    }

    /// Numbers if only least squares is asked to predict numbers, and otherwise as trees take it.
    fn response(&self) -> Result<Response> {
        let Self { settings, frame, terms, .. } = *self;
        let is_for_numbers =
            |own: &Measure| matches!(own, Measure::SquaredError | Measure::AbsoluteError);
        let is_plain =
            settings.model.iter().all(|model| matches!(model, Learner::Lm | Learner::Ridge));
        if !(is_plain && settings.measure.iter().all(is_for_numbers)) {
            return Response::read(frame, terms);
        }
        let column = terms.response().evaluate(frame).map_err(|error| trace(frame, error))?;
        let has_words = column.is_categorical().map_err(|error| frame.trace(error))?
            && column.numbers().is_err();
        if terms.response().is_factor() || has_words {
            return Err(Error::data(format!(
                "the response `{}` holds categories; use {} or forest, or glm for two",
                terms.response().name(),
                set_to("model", "tree")
            )));
        }
        Ok(Response::Numbers(terms.response().numbers(frame).map_err(|error| trace(frame, error))?))
    }

    fn tune(
        &self,
        model: Learner,
        response: &Response,
        data: &Dataset,
        measures: &[Measure],
    ) -> Result<Tuned> {
        let Self { settings, frame, terms, validation } = self;
        let mut grids = settings.grids_of(model);
        let tunings = match model {
            Learner::Tree => {
                let all = [&settings.lifted_limits(), &grids[..]].concat();
                let trees =
                    grid::candidates(&settings.tree.tree(&settings.sizes), &all, grid::set_tree)?;
                let inputs = TreeInputs::new(frame, terms)?;
                validation.tune_by(&inputs.dataset(frame, &settings.sampling)?, &trees, measures)
            }
            Learner::Forest => {
                let forest = settings.forest.forest(&settings.sizes)?;
                let forests = grid::candidates(&forest, &grids, grid::set_forest)?;
                let inputs = TreeInputs::new(frame, terms)?;
                validation.tune_by(&inputs.dataset(frame, &settings.sampling)?, &forests, measures)
            }
            Learner::Glm => {
                let inputs = self.linear_inputs(response)?;
                let x = inputs.predictors();
                let mut glm = [Generalised::new(&x, self.family(data)?)];
                if let Some(offset) = inputs.matrix.offset() {
                    glm = glm.map(|glm| glm.offset(offset));
                }
                let tunings = validation.tune_by(data, &glm, measures);
                if glm[0].separated_fits() > 0 {
                    frame.data().note(
                        "in some training sets a term predicts the response perfectly (separation), so \
                         glm is all but certain of those rows; merge rare levels"
                            .to_owned(),
                    );
                }
                tunings
            }
            Learner::Lm | Learner::Ridge => {
                let inputs = self.linear_inputs(response)?;
                // Two classes are fitted as 0 and 1, which gives a linear probability.
                let offsets =
                    inputs.matrix.offset().into_iter().flatten().chain(std::iter::repeat(&0.0));
                let less_offset = data.response().iter().zip(offsets).map(|(y, offset)| y - offset);
                let numbers = Response::Numbers(less_offset.collect());
                let (data, x) = (self.dataset(&numbers)?, inputs.predictors());
                if model == Learner::Lm {
                    validation.tune_by(&data, &[LeastSquares::new(&x)], measures)
                } else {
                    if grids.is_empty() {
                        let all =
                            Ridge::grid(&x, &data, PENALTIES).map_err(|error| self.fault(error))?;
                        let values = all.iter().map(Ridge::penalty).collect();
                        grids.push(Grid { setting: "lambda".into(), values });
                    }
                    let penalties = grid::candidates(&0.0, &grids, grid::set_ridge)?;
                    let ridges: Vec<Ridge> =
                        penalties.iter().map(|&own| Ridge::new(&x, own)).collect();
                    validation.tune_by(&data, &ridges, measures)
                }
            }
        };
        let tunings = tunings.map_err(|error| self.fault(error))?;
        Ok(Tuned { model, tunings, combinations: grid::combinations(&grids)?, grids })
    }

    /// The model matrix. Classes must be two.
    fn linear_inputs(&self, response: &Response) -> Result<Inputs> {
        let outcome = match response {
            Response::Classes(_) => Outcome::of(self.frame, self.terms, Family::Binomial)?,
            Response::Numbers(_) => None,
        };
        Inputs::with_outcome(self.frame, self.terms, outcome.as_ref())
    }

    fn family(&self, data: &Dataset) -> Result<Family> {
        let is_binary = data.response().iter().all(|&y| y == 0.0 || y == 1.0);
        self.settings.family.or(is_binary.then_some(Family::Binomial)).ok_or_else(|| {
            let (name, family) = (self.terms.response().name(), set_to("family", "poisson"));
            Error::usage(format!(
                "`{name}` is not 0 or 1; write `factor({name})` for two classes, or give glm a \
                 family, such as {family}"
            ))
        })
    }
}
