//! A column that is given other values, with all that is derived from it.

use stat_formula::{Column, Derivation, Kind, Terms};
use stat_math::order::{quantile_of_sorted, sorted};

use crate::{Data, Error, Frame, Result};

/// A number of no more values than this is predicted at each.
const FEW_VALUES: usize = 15;

pub(crate) struct Moved {
    /// As the table spells it.
    pub name: String,
    /// The values that were asked for, as they were typed.
    pub asked: Vec<String>,
    /// The model's derived columns that depend on it, in order.
    followers: Vec<Derivation>,
    pub scale: Scale,
}

/// How a column moves.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Scale {
    Unsettled,
    /// From level to level.
    Levels,
    /// From no to yes.
    Binary,
    /// Smoothly. For predictions, these are the values.
    Number(Vec<f64>),
}

impl Moved {
    pub fn new(data: &Data, terms: &Terms, name: &str, asked: &[String]) -> Result<Self> {
        let name = data.resolve(name)?.to_owned();
        let predictors = terms.predictor_columns();
        check_followed(data, &name, &predictors)?;
        let definitions = data.derivations_of(&predictors)?;
        let mut all =
            definitions.iter().map(|text| text.parse()).collect::<Result<Vec<Derivation>, _>>()?;
        // What was derived before the column itself saw another of its name.
        let own = all.iter().rposition(|each| each.name == name);
        let all = all.split_off(own.map_or(0, |at| at + 1));

        let mut moving = vec![name.clone()];
        let is_in = |names: &[String], column: &String| {
            data.resolve(column).is_ok_and(|column| names.iter().any(|name| name == column))
        };
        let mut followers = Vec::new();
        for (at, each) in all.iter().enumerate() {
            let inputs = each.expr.columns();
            if !inputs.iter().any(|input| is_in(&moving, input)) {
                continue;
            }
            let from_here: Vec<String> = all[at..].iter().map(|later| later.name.clone()).collect();
            let obstacle = if each.expr.has_window() {
                "through a window"
            } else if inputs.iter().any(|input| is_in(&from_here, input))
                || from_here[1..].contains(&each.name)
            {
                "and its name or an input's is defined again"
            } else {
                moving.push(each.name.clone());
                followers.push(each.clone());
                continue;
            };
            return Err(Error::usage(format!(
                "`{}` is derived from `{name}` {obstacle}, so it cannot move with it",
                each.name
            )));
        }
        if !predictors.iter().any(|column| is_in(&moving, column)) {
            return Err(Error::usage(format!("`{name}` is no predictor in `{}`", terms.text())));
        }
        Ok(Self { name, asked: asked.to_vec(), followers, scale: Scale::Unsettled })
    }

    /// Its own name and those of its followers.
    pub fn moving(&self) -> Vec<&str> {
        self.followers.iter().map(|each| &*each.name).chain([&*self.name]).collect()
    }

    /// Itself, its followers, and all that they read.
    pub fn inputs(&self) -> Vec<String> {
        let mut names = vec![self.name.clone()];
        for Derivation { name, expr } in &self.followers {
            names.extend(expr.columns().iter().chain([name]).cloned());
        }
        names
    }

    pub fn settle(&mut self, frame: &Frame, terms: &Terms, is_effect: bool) -> Result<()> {
        if self.scale != Scale::Unsettled {
            return Ok(());
        }
        let is_factor =
            terms.variables().iter().any(|own| own.is_factor() && own.name() == self.name);
        self.scale = if frame.column(&self.name)?.kind() == Kind::Boolean {
            Scale::Binary
        } else if is_factor || frame.is_categorical(&self.name)? {
            Scale::Levels
        } else if !self.asked.is_empty() {
            let number = |text: &String| {
                let number = text.parse().ok().filter(|number: &f64| number.is_finite());
                number.ok_or_else(|| {
                    Error::usage(format!("`{}` holds numbers, and `{text}` is none", self.name))
                })
            };
            Scale::Number(self.asked.iter().map(number).collect::<Result<_>>()?)
        } else {
            let numbers = frame.numbers(&self.name)?;
            match numbers.iter().all(|&x| x == 0.0 || x == 1.0 || x.is_nan()) {
                true => Scale::Binary,
                false if is_effect => Scale::Number(Vec::new()),
                false => Scale::Number(round_values(&numbers)),
            }
        };
        Ok(())
    }

    /// Once it is settled: values that it can take, their labels, and which of them are wanted.
    pub fn points(&self, frame: &Frame) -> Result<(Column, Vec<String>, Vec<usize>)> {
        if let Scale::Number(values) = &self.scale {
            let labels = values.iter().map(f64::to_string).collect();
            return Ok((
                Column::of_numbers(&self.name, values.clone()),
                labels,
                (0..values.len()).collect(),
            ));
        }
        let factor = frame.column(&self.name)?.factor();
        let count = factor.missing_level().unwrap_or(factor.groups().count());
        let mut chosen =
            self.asked.iter().map(|level| factor.find(level)).collect::<Result<Vec<_>, _>>()?;
        if chosen.is_empty() {
            chosen.extend(0..count);
        }
        Ok((factor.levels().clone(), factor.level_names(), chosen))
    }

    /// The frame in which it has these values.
    pub fn to(&self, frame: &Frame, values: Column) -> Result<Frame> {
        let mut frame = frame.clone().replacing(values.renamed(&self.name));
        for Derivation { name, expr } in &self.followers {
            let column = expr.evaluate(&frame).map_err(|error| frame.trace(error))?;
            frame = frame.replacing(column.renamed(name));
        }
        Ok(frame)
    }
}

/// A column that the caller has worked out stays as it is when its input moves.
fn check_followed(data: &Data, moved: &str, predictors: &[String]) -> Result<()> {
    let id = data.ids(&[moved])?;
    // A saved model may have predictors that it does not use, and that the table lacks.
    for name in predictors.iter().filter(|name| data.resolve(name).is_ok()) {
        if data.ids(&[name])? != id && data.ids(&data.foreign_inputs(&[name])?)?.is_superset(&id) {
            return Err(Error::usage(format!(
                "effects and predictions cannot follow `{moved}` into `{name}`, which was computed \
                 outside amostra; derive it with SQL text"
            )));
        }
    }
    Ok(())
}

/// The distinct values if they are few, or else about ten round ones across the bulk of them.
fn round_values(numbers: &[f64]) -> Vec<f64> {
    let known: Vec<f64> = numbers.iter().copied().filter(|x| !x.is_nan()).collect();
    let mut values = sorted(&known);
    let [mut low, mut high] = [0.01, 0.99].map(|p| quantile_of_sorted(&values, p));
    values.dedup();
    if values.len() <= FEW_VALUES {
        return values;
    } else if low == high {
        (low, high) = (values[0], values[values.len() - 1]);
    }
    let exponent = ((high - low) / 12.0).log10().floor() as i32;
    // Dividing by a power of ten gives 0.3 where multiplying by 0.1 would not.
    let scaled =
        |x: f64| if exponent < 0 { x / 10_f64.powi(-exponent) } else { x * 10_f64.powi(exponent) };
    let digit = [1.0, 2.0, 5.0].into_iter().find(|&digit| (high - low) / scaled(digit) <= 12.0);
    let digit = digit.unwrap_or(10.0);
    let first = (low / scaled(digit)).ceil();
    (0..=12)
        .map(|step| scaled((first + f64::from(step)) * digit))
        .take_while(|&x| x <= high)
        .collect()
}
