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

mod coefficients;
mod equation;
mod figure;
pub(crate) mod inputs;
mod ridge;
pub(crate) mod table;

use stat_formula::Terms;

pub use equation::FittedRegression;
pub(crate) use figure::coefficient_figure;
pub use regress::{Covariance, Family};

use crate::report::by_group;
use crate::{Data, Error, Frame, Options, Report, Result};
use figure::Sketch;
use inputs::{Inputs, Outcome};

/// A regression, fitted in each group of [`Options::by`]; R's `lm` and `glm`.
#[derive(Debug, Clone, PartialEq)]
pub struct Regression {
    /// The model, such as `log(wage) ~ age + sex`; see [`stat_formula::Formula`].
    pub formula: String,
    /// The law of the response.
    pub family: Family,
    /// A column of weights. Rows of weight zero do not count.
    pub weights: Option<String>,
    /// How standard errors are estimated; see [`regress::Regression::covariance`] for the default.
    pub covariance: Option<Covariance>,
    /// A column within whose groups errors may be correlated.
    pub cluster: Option<String>,
    /// A ridge penalty, for a linear model.
    pub ridge: Option<Penalty>,
    /// Terms whose coefficients are tested together.
    pub test: Vec<String>,
}

/// The penalty of a ridge regression; see [`regress::Ridge`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Penalty {
    /// This λ.
    Fixed(f64),
    /// The λ with the least leave-one-out error.
    LeaveOneOut,
}

/// One group's rows, ready to fit.
struct Group<'a> {
    frame: &'a Frame,
    inputs: &'a Inputs,
    weights: Option<&'a [f64]>,
    options: &'a Options,
}

/// What a group's fit leaves behind.
struct Fitted {
    equation: regress::Equation,
    sketch: Option<Sketch>,
}

impl Regression {
    /// Least squares with the default standard errors.
    pub fn new(formula: &str) -> Self {
        Self {
            formula: formula.to_owned(),
            family: Family::Gaussian,
            weights: None,
            covariance: None,
            cluster: None,
            ridge: None,
            test: Vec::new(),
        }
    }

    /// Gives an estimate row for each coefficient, with its `statistic` and `p_value`, and
    /// `percent_change`, `odds_ratio` or `rate_ratio` where the model has one.
    ///
    /// # Errors
    /// A fault in the formula or the data, separation, or settings that contradict each other.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        Ok(self.analyse(data, options)?.0)
    }

    /// The report of [`run`](Self::run), and the model to predict with or to save.
    ///
    /// # Errors
    /// The same, and groups, since there would be several models.
    pub fn fit(&self, data: &Data, options: &Options) -> Result<(Report, FittedRegression)> {
        if !options.by.is_empty() {
            return Err(Error::Usage(
                "a saved model cannot have --by; put the groups in the formula, as in `y ~ g * x`"
                    .to_owned(),
            ));
        }
        self.analyse(data, options)
    }

    /// The report, with the model of the first group.
    fn analyse(&self, data: &Data, options: &Options) -> Result<(Report, FittedRegression)> {
        self.check()?;
        let named: Vec<String> =
            self.weights.iter().chain(&self.cluster).chain(&options.by).cloned().collect();
        let terms = inputs::terms(data, &self.formula, &named)?;
        let tested = table::find_terms(&terms, &self.test)?;
        let read = data.read(&[terms.columns(), named].concat())?;
        let complete = inputs::complete(&read, &terms)?;
        let frame = self.weighted_rows(&complete)?;
        let outcome = Outcome::of(&frame, &terms, self.family)?;

        let (mut report, mut fits) = by_group(&frame, &options.by, |frame, part| {
            let inputs = Inputs::with_outcome(frame, &terms, outcome.as_ref()).map_err(
                |error| match error {
                    // A group may lack the reference level, which is no fault of the call.
                    Error::Usage(message) if !options.by.is_empty() => Error::Data(message),
                    other => other,
                },
            )?;
            let weights = self.weights.as_ref().map(|name| frame.weights(name)).transpose()?;
            let group = Group { frame, inputs: &inputs, weights: weights.as_deref(), options };
            let fitted = match self.ridge {
                Some(penalty) => ridge::fit(&group, penalty, part)?,
                None => coefficients::fit(self, &group, &tested, part)?,
            };
            table::one_level_notes(&inputs).for_each(|note| part.note(note));
            Ok((inputs.formula, fitted))
        })?;

        report.note_adjustments("leverage, skewness or dispersion; any --se gives plain ones");
        report.summarise("dropped", read.len() - complete.len());
        report.heading.push(self.title(&terms));
        report.heading.extend(outcome.as_ref().map(|outcome| outcome.describe(&terms)));
        table::describe_references(
            &mut report,
            fits.iter().map(|(label, (formula, _))| (&**label, formula)),
        );
        table::describe_test(&mut report, &terms, &tested);
        table::condense(&mut report)?;
        if options.figure {
            let sketches = fits
                .iter_mut()
                .filter_map(|(label, (_, fitted))| Some((&**label, fitted.sketch.take()?)))
                .collect();
            report.figure = Some(figure::figure(&report, &terms, sketches, options)?);
        }
        let (_, (formula, Fitted { equation, .. })) = fits.swap_remove(0);
        let classes = outcome.map(|outcome| [outcome.other, outcome.name]);
        Ok((report, FittedRegression { formula, equation, classes }))
    }

    fn check(&self) -> Result<()> {
        let has_inference =
            self.covariance.is_some() || self.cluster.is_some() || !self.test.is_empty();
        let problem = match self.ridge {
            Some(_) if self.family != Family::Gaussian => "only a linear model takes a ridge penalty".to_owned(),
            Some(_) if has_inference => "ridge coefficients have no standard errors, so --se, --cluster and --test do not apply".to_owned(),
            Some(Penalty::Fixed(penalty)) if !(0.0..f64::INFINITY).contains(&penalty) => regress::Error::Penalty(penalty).to_string(),
            None if self.cluster.is_some() && self.covariance == Some(Covariance::Classical) => regress::Error::NotClustered.to_string(),
            _ => return Ok(()),
        };
        Err(Error::Usage(problem))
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
            return Err(Error::Data(format!("every weight in column `{name}` is zero")));
        }
        Ok(frame.take(&rows))
    }

    fn title(&self, terms: &Terms) -> String {
        let kind = if self.ridge.is_some() { "Ridge" } else { table::kind(self.family) };
        let weights = self.weights.as_ref().map(|name| format!(", weighted by {name}"));
        let cluster = self.cluster.as_ref().map(|name| format!(", clustered by {name}"));
        let details: String = [weights, cluster].into_iter().flatten().collect();
        format!("{kind} regression: {}{details}", terms.text())
    }
}

impl Group<'_> {
    /// An error of `regress` on these rows.
    fn fault(&self, error: regress::Error) -> Error {
        let widest = self.inputs.matrix.terms().iter().max_by_key(|term| term.columns.len());
        if let regress::Error::TooFewRows { rows, columns, .. } = error
            && let Some(term) = widest.filter(|term| term.columns.len() > 1)
        {
            return Error::Data(format!(
                "the model has more terms than rows: {columns} coefficients for {rows} rows, {} of \
                 them for `{}`; leave it out, or merge its levels",
                term.columns.len(),
                term.name
            ));
        }
        self.frame.fault(&format!("`{}`", self.inputs.formula.terms().text()), error.row(), error)
    }
}
