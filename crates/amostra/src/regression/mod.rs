//! Linear, ridge, logistic and Poisson regression by formula.
//!
//! ```
//! use amostra::regression::Regression;
//! use amostra::{Data, Options};
//!
//! let cars = Data::open("../../fixtures/mtcars.csv")?;
//! let report = Regression::new("mpg ~ wt + factor(cyl)").run(&cars, &Options::default())?;
//! assert!((report.numbers("estimate")?[1] + 3.205613).abs() < 1e-6);
//! # Ok::<(), amostra::Error>(())
//! ```

pub(crate) mod absorbed;
mod coefficients;
mod equation;
mod figure;
pub(crate) mod inputs;
pub(crate) mod margins;
mod ridge;
mod several;
pub(crate) mod table;

use std::path::PathBuf;

use stat_formula::Terms;

pub use equation::FittedRegression;
pub(crate) use figure::coefficient_figure;
pub use margins::{Marginal, Predicted};
pub use regress::{Covariance, Family};

use crate::message::setting;
use crate::model::{self, Model};
use crate::report::by_group;
use crate::settings::{Given, Kind, Settings, Value, choices};
use crate::{Analysis, Data, Error, Frame, Intervals, Options, Report, Result};
use absorbed::{Panel, SavedEffects};
use figure::Sketch;
use inputs::{Inputs, Outcome};
use margins::Moves;

/// Linear, ridge, logistic or Poisson regression; R's `lm` and `glm`.
///
/// Each coefficient has an estimate row with its `statistic` and `p_value`, and `percent_change`,
/// `odds_ratio` or `rate_ratio` where the model has one.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Regression {
    /// The model, in R's notation. Several are numbered in `model`, and shown side by side.
    #[setting(required, repeated, kind = Formula)]
    pub formula: Vec<String>,
    /// Law of the response: least squares; logistic, for 0 or 1, two categories or shares; or
    /// log-linear, for counts.
    #[setting(default = Family::Gaussian)]
    pub family: Family,
    /// Column of weights. Rows of weight zero do not count.
    #[setting(kind = Column)]
    pub weights: Option<String>,
    /// Standard errors, which then get the textbook's intervals. By default they are hc1 (Stata's
    /// `robust`), but classical for a glm without weights or clusters.
    #[setting(name = "se")]
    pub covariance: Option<Covariance>,
    /// Kind of interval: adjusted for leverage and skewness, as by default, or the textbook's.
    pub interval: Option<Intervals>,
    /// Column within whose groups errors may be correlated, or several whose groups cross.
    #[setting(kind = Column)]
    pub cluster: Vec<String>,
    /// Ridge penalty on the standardised predictors, or `cv` for the best by leave-one-out. Its
    /// coefficients have no standard errors.
    #[setting(value = "LAMBDA|cv", excludes = "se interval cluster test family predicted effects")]
    pub ridge: Option<Penalty>,
    /// Test that all coefficients of a term are zero; several terms are tested together.
    #[setting(repeated, value = "TERM", excludes = "predicted effects")]
    pub test: Vec<String>,
    /// Margins or effects in place of the coefficients.
    #[setting(flatten)]
    pub marginal: Marginal,
    /// Save the model for `predict`.
    #[setting(kind = Output, value = "MODEL")]
    pub save: Option<PathBuf>,
}

choices!(Family {
    "gaussian" | "linear" | "normal" => Gaussian,
    "binomial" | "logit" | "logistic" => Binomial,
    "poisson" => Poisson,
});
choices!(Covariance {
    "hc0" => Hc0, "hc1" | "robust" => Hc1, "hc2" => Hc2, "hc3" => Hc3, "classical" => Classical,
});

/// The penalty of a ridge regression; see [`regress::Ridge`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Penalty {
    /// This λ.
    Fixed(f64),
    /// The λ with the least leave-one-out error.
    LeaveOneOut,
}

impl Value for Penalty {
    const KIND: Kind = Kind::Text;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        match given.text()?.as_str() {
            "cv" => Ok(Self::LeaveOneOut),
            text => text.parse().map(Self::Fixed).map_err(|_| "give a number, or `cv`".to_owned()),
        }
    }

    fn show(&self) -> serde_json::Value {
        match self {
            Self::Fixed(penalty) => penalty.show(),
            Self::LeaveOneOut => "cv".into(),
        }
    }
}

/// One group's rows, ready to fit.
struct Group<'a> {
    frame: &'a Frame,
    panel: &'a Panel,
    inputs: &'a Inputs,
    weights: Option<&'a [f64]>,
    moves: Option<&'a Moves>,
    options: &'a Options,
    keeps_model: bool,
}

/// What a group's fit leaves behind.
struct Fitted {
    equation: regress::Equation,
    uncertainty: Option<Box<regress::Uncertainty>>,
    effects: Option<SavedEffects>,
    sketch: Option<Sketch>,
}

impl Analysis for Regression {
    type Subject = Data;

    fn name(&self) -> &'static str {
        if self.family == Family::Gaussian { "lm" } else { "glm" }
    }

    fn check(&self) -> Result<()> {
        if self.formula.len() > 1 && self.save.is_some() {
            return Err(Error::usage(format!("{} takes one model at a time", setting("save"))));
        }
        let problem = match self.ridge {
            Some(Penalty::Fixed(penalty)) if !(0.0..f64::INFINITY).contains(&penalty) => {
                regress::Error::Penalty(penalty)
            }
            None if self.cluster.len() > regress::MAX_CLUSTERINGS => {
                regress::Error::TooManyClusterings(self.cluster.len())
            }
            None if !self.cluster.is_empty() && self.covariance == Some(Covariance::Classical) => {
                regress::Error::NotClustered
            }
            _ => return Ok(()),
        };
        Err(Error::usage(problem.to_string()))
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let formulas = match &self.formula[..] {
            [] => return Err(Error::usage(format!("{} must be given", setting("formula")))),
            [only] => return self.report(only, data, options),
            several => several,
        };
        let plain = Options { figure: false, model: false, ..options.clone() };
        let report =
            |formula: &String| self.report(formula, &data.for_question(&options.progress), &plain);
        let reports = formulas.iter().map(report).collect::<Result<Vec<_>>>()?;
        let mut report = several::side_by_side(&reports, options.by.len())?;
        report.note_other_conclusions(0.0, options.level);
        if options.figure {
            let keys = options.by.len() + 1;
            report.figure = Some(coefficient_figure(&report, keys, 0.0, options.level)?);
        }
        Ok(report)
    }
}

impl Regression {
    /// The report of one model.
    fn report(&self, formula: &str, data: &Data, options: &Options) -> Result<Report> {
        let keeps_model = model::is_wanted(self.save.as_deref(), options)?;
        let named: Vec<String> =
            self.weights.iter().chain(&self.cluster).chain(&options.by).cloned().collect();
        let terms = inputs::expand(data, formula, &named)?;
        self.check_terms(&terms)?;
        let tested = table::find_terms(&terms, &self.test)?;
        let mut moves = self.marginal.moves(data, &terms)?;
        let moved = moves.iter().flat_map(Moves::columns).collect();
        let read = data.read(&[terms.columns(), named, moved].concat())?;
        // Before rows without a share are dropped, since successes in no trials have none.
        terms.trials(&read).map_err(|error| inputs::trace(&read, error))?;
        let complete = inputs::complete(&read, &terms)?;
        let frame = self.weighted_rows(&complete)?;
        let outcome = Outcome::of(&frame, &terms, self.family)?;
        if let Some(moves) = &mut moves {
            moves.settle(&frame, &terms)?;
        }
        let moves = moves.as_ref();

        let (mut report, mut fits) = by_group(&frame, &options.by, |frame, part| {
            let panel = &Panel::new(frame, &terms)?;
            let frame = &panel.frame;
            let inputs = Inputs::with_outcome(frame, &terms, outcome.as_ref()).map_err(
                |error| match error {
                    // A group may lack the reference level, which is no fault of the call.
                    Error::Usage(message) if !options.by.is_empty() => Error::Data(message),
                    other => other,
                },
            )?;
            let weights = self.weights.as_ref().map(|name| frame.weights(name)).transpose()?;
            let group = Group {
                frame,
                panel,
                inputs: &inputs,
                weights: weights.as_deref(),
                moves,
                options,
                keeps_model,
            };
            let fitted = match self.ridge {
                Some(penalty) => ridge::fit(&group, penalty, part)?,
                None => coefficients::fit(self, &group, &tested, part)?,
            };
            panel.summarise(&terms, part);
            table::one_level_notes(&inputs).for_each(|note| part.note(note));
            Ok((inputs.formula, fitted))
        })?;

        report.note_intervals(false);
        if self.formula.len() == 1 {
            report.note_other_conclusions(0.0, options.level);
        }
        report.record.variance =
            report.summary.get("se").and_then(|se| se.as_str().map(Into::into));
        report.summarise("dropped", complete.dropped());
        report.heading.push(Moves::title(moves, self.title(&terms)));
        report.heading.extend(outcome.as_ref().map(|outcome| outcome.describe(&terms)));
        if moves.is_none_or(Moves::are_effects) {
            let formulas = fits.iter().map(|(label, (formula, _))| (&**label, formula));
            table::describe_references(&mut report, formulas);
        }
        table::describe_test(&mut report, &terms, &tested);
        table::condense(&mut report)?;
        if let Some(moves) = moves.filter(|_| options.figure) {
            report.figure = Some(moves.figure(&report, None, options.level)?);
        } else if options.figure {
            let sketches = fits
                .iter_mut()
                .filter_map(|(label, (_, fitted))| Some((&**label, fitted.sketch.take()?)))
                .collect();
            report.figure = Some(figure::figure(&report, &terms, sketches, options)?);
        }
        if keeps_model {
            let (_, (formula, Fitted { equation, uncertainty, effects, .. })) = fits.swap_remove(0);
            let classes = outcome.map(|outcome| [outcome.other, outcome.name]);
            let fitted = FittedRegression { formula, equation, classes, uncertainty, effects };
            Model::of_regression(data, fitted)?.deliver(self.save.as_deref(), &mut report)?;
        }
        Ok(report)
    }

    /// Refuses what only some kinds of model can take.
    fn check_terms(&self, terms: &Terms) -> Result<()> {
        if self.family != Family::Gaussian || self.ridge.is_some() {
            inputs::refuse_absorbed(terms)?;
        }
        if self.family != Family::Binomial {
            inputs::refuse_trials(terms)?;
        }
        if !terms.absorbed().is_empty() && !self.marginal.predicted.is_empty() {
            return Err(Error::usage(format!(
                "absorbed effects leave no intercept for {}; {} gives the differences",
                setting("predicted"),
                setting("effects")
            )));
        }
        Ok(())
    }

    /// Least squares with the default standard errors.
    pub fn new(formula: &str) -> Self {
        Self { formula: vec![formula.to_owned()], ..Self::default() }
    }

    /// Runs it.
    ///
    /// # Errors
    /// A fault in the formula or the data, separation, or settings that contradict each other.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    /// Chosen standard errors come with the textbook's intervals.
    fn intervals(&self) -> Intervals {
        let usual = if self.covariance.is_some() { Intervals::Plain } else { Intervals::Adjusted };
        self.interval.unwrap_or(usual)
    }

    /// The rows that have weight; the others must not decide a factor's levels.
    fn weighted_rows(&self, frame: &Frame) -> Result<Frame> {
        let Some(name) = &self.weights else { return Ok(frame.clone()) };
        let weights = frame.weights(name)?;
        if !weights.contains(&0.0) {
            return Ok(frame.clone());
        }
        let rows: Vec<u32> =
            (0..frame.len() as u32).filter(|&row| weights[row as usize] > 0.0).collect();
        if rows.is_empty() {
            return Err(Error::data(format!("every weight in column `{name}` is zero")));
        }
        Ok(frame.keep(&rows))
    }

    fn title(&self, terms: &Terms) -> String {
        let kind = if self.ridge.is_some() { "Ridge" } else { table::kind(self.family) };
        let weights = self.weights.as_ref().map(|name| format!(", weighted by {name}"));
        let cluster = (!self.cluster.is_empty())
            .then(|| format!(", clustered by {}", self.cluster.join(" and ")));
        let details: String = [weights, cluster].into_iter().flatten().collect();
        format!("{kind} regression: {}{details}", terms.text())
    }
}

impl Group<'_> {
    /// An error of `regress` on these rows.
    fn fault(&self, error: regress::Error) -> Error {
        if matches!(error, regress::Error::NoLeverage(_)) {
            return Error::usage(error.to_string());
        }
        let widest = self.inputs.matrix.terms().iter().max_by_key(|term| term.columns.len());
        if let regress::Error::TooFewRows { rows, columns, .. } = error
            && let Some(term) = widest.filter(|term| term.columns.len() > 1)
        {
            return Error::data(format!(
                "the model has more terms than rows: {columns} coefficients for {rows} rows, {} of \
                 them for `{}`; leave it out, or merge its levels",
                term.columns.len(),
                term.name
            ));
        }
        self.frame.fault(&format!("`{}`", self.inputs.formula.terms().text()), error.row(), error)
    }
}
