//! The contents of a model file of version 1, in `postcard`'s encoding.
//!
//! Files on users' disks follow these types, so their fields and variants, and the order of both,
//! never change. A new kind of model may be added as a last variant; anything else needs a new
//! version. The files in `tests/models` must keep loading, and predicting the same.

use mlsample::{Side, Step, TreeModel, Variable};
use regress::{Equation, Family};
use serde::{Deserialize, Serialize};
use stat_formula::{Derivation, Encoding, Expr, FittedFormula};

use super::reading::Reading;
use super::{Fitted, Model};
use crate::regression::FittedRegression;

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Serialize, Deserialize)]
struct Contents {
    derivations: Vec<String>,
    /// The saved form of a [`FittedFormula`], as JSON so that it can gain fields.
    formula: String,
    kind: Kind,
}

#[derive(Serialize, Deserialize)]
enum Kind {
    Regression {
        law: Law,
        coefficients: Vec<Option<f64>>,
        classes: Option<[String; 2]>,
    },
    /// So many trees follow the contents, each as a `Vec<Node>`.
    Trees {
        count: u32,
        classes: Option<Vec<String>>,
    },
}

#[derive(Serialize, Deserialize)]
enum Law {
    Gaussian,
    Binomial,
    Poisson,
}

/// A [`Step`], with the commonest leaves in a byte or two.
#[derive(Serialize, Deserialize)]
enum Node {
    Zero,
    One,
    Value(f64),
    Class(u32),
    Shares(Vec<(u32, f64)>),
    MissingLeft { predictor: u32, at: f64, left: u32 },
    MissingRight { predictor: u32, at: f64, left: u32 },
    Levels { predictor: u32, levels: Vec<u32>, left: u32 },
}

/// Appends the contents to `bytes`.
pub(super) fn write(model: &Model, bytes: Vec<u8>) -> Result<Vec<u8>> {
    let kind = match &model.fitted {
        Fitted::Regression(FittedRegression { equation, classes, .. }) => {
            let law = match equation.family() {
                Family::Gaussian => Law::Gaussian,
                Family::Binomial => Law::Binomial,
                Family::Poisson => Law::Poisson,
                other => return Err(format!("format 1 cannot hold a {other} model").into()),
            };
            Kind::Regression {
                law,
                coefficients: equation.coefficients().to_vec(),
                classes: classes.clone(),
            }
        }
        Fitted::Trees(_, trees) => Kind::Trees {
            count: trees.trees().len().try_into()?,
            classes: trees.classes().map(<[_]>::to_vec),
        },
    };
    let formula = serde_json::to_string(model.formula())?;
    let mut bytes = postcard::to_extend(
        &Contents { derivations: model.derivations.clone(), formula, kind },
        bytes,
    )?;
    if let Fitted::Trees(_, trees) = &model.fitted {
        for steps in trees.trees() {
            bytes = postcard::to_extend(&steps.map(Node::from).collect::<Vec<_>>(), bytes)?;
        }
    }
    Ok(bytes)
}

/// Reads a file of version 1, whose expressions keep the meaning that they had then: `||` binds as
/// tightly as `*`, labelled codes count as numbers, and categories have no stored order.
pub(super) fn read(bytes: &[u8]) -> Result<Model> {
    let (mut derivations, fitted) = read_parts(bytes, with_tight_joins)?;
    if !fitted.formula().terms().absorbed().is_empty() {
        return Err("it lacks its absorbed effects".into());
    }
    let mut operands = Vec::new();
    for text in &mut derivations {
        let mut derivation: Derivation = text.parse()?;
        derivation.expr = derivation.expr.with_tight_joins()?;
        operands.extend_from_slice(derivation.expr.columns());
        *text = derivation.to_string();
    }
    let mut model = Model {
        derivations,
        derived_response: None,
        response_derivations: None,
        residuals: None,
        reading: Reading::default(),
        fitted,
    };
    let variables = model.formula().terms().variables().iter();
    operands.extend(
        variables.filter_map(|variable| variable.expression()).flat_map(Expr::columns).cloned(),
    );
    operands.sort_unstable();
    operands.dedup();
    model.reading = Reading::of_bare(operands);
    Ok(model)
}

fn with_tight_joins(formula: &str) -> Result<FittedFormula> {
    let mut saved: serde_json::Value = serde_json::from_str(formula)?;
    let variables = saved.get_mut("variables").and_then(|variables| variables.as_array_mut());
    for variable in variables.into_iter().flatten() {
        if let Some(serde_json::Value::String(text)) = variable.pointer_mut("/0/expression") {
            *text = Expr::parse(text)?.with_tight_joins()?.into();
        }
    }
    Ok(serde_json::from_value(saved)?)
}

/// The derivations, and what was fitted.
pub(super) fn read_parts(
    bytes: &[u8],
    read_formula: impl FnOnce(&str) -> Result<FittedFormula>,
) -> Result<(Vec<String>, Fitted)> {
    let (Contents { derivations, formula, kind }, mut rest) = postcard::take_from_bytes(bytes)?;
    let formula = read_formula(&formula)?;
    let fitted = match kind {
        Kind::Regression { law, coefficients, classes } => {
            if coefficients.iter().flatten().any(|coefficient| !coefficient.is_finite()) {
                return Err("a coefficient is not finite".into());
            }
            let family = match law {
                Law::Gaussian => Family::Gaussian,
                Law::Binomial => Family::Binomial,
                Law::Poisson => Family::Poisson,
            };
            Fitted::Regression(FittedRegression {
                formula,
                equation: Equation::new(family, coefficients),
                classes,
                uncertainty: None,
                effects: None,
            })
        }
        Kind::Trees { count, classes } => {
            // One tree at a time is in this larger form.
            let next = |_| {
                let nodes: Vec<Node>;
                (nodes, rest) = postcard::take_from_bytes(rest).ok()?;
                Some(nodes.into_iter().map(Step::from))
            };
            let trees =
                TreeModel::from_parts(variables(&formula), classes, (0..count).map_while(next))?;
            if trees.trees().len() != count as usize {
                return Err("some trees cannot be read".into());
            }
            Fitted::Trees(formula, trees)
        }
    };
    if rest.is_empty() { Ok((derivations, fitted)) } else { Err("it goes on past its end".into()) }
}

fn variables(formula: &FittedFormula) -> Vec<Variable> {
    let variable = |(variable, encoding): (&stat_formula::Variable, &Encoding)| {
        let levels = (*encoding != Encoding::Number)
            .then(|| encoding.levels().iter().map(|level| level.name.clone()).collect());
        Variable::new(variable.name(), levels)
    };
    formula.terms().variables().iter().zip(formula.encodings()).map(variable).collect()
}

impl From<Step<'_>> for Node {
    fn from(step: Step) -> Self {
        match step {
            Step::Value(0.0) => Self::Zero,
            Step::Value(1.0) => Self::One,
            Step::Value(value) => Self::Value(value),
            Step::Shares(shares) => match *shares {
                [(class, 1.0)] => Self::Class(class),
                _ => Self::Shares(shares.into_owned()),
            },
            Step::Threshold { predictor, at, missing: Side::Left, left } => {
                Self::MissingLeft { predictor, at, left }
            }
            Step::Threshold { predictor, at, missing: Side::Right, left } => {
                Self::MissingRight { predictor, at, left }
            }
            Step::Levels { predictor, levels, left } => {
                Self::Levels { predictor, levels: levels.into_owned(), left }
            }
        }
    }
}

impl From<Node> for Step<'static> {
    fn from(node: Node) -> Self {
        match node {
            Node::Zero => Self::Value(0.0),
            Node::One => Self::Value(1.0),
            Node::Value(value) => Self::Value(value),
            Node::Class(class) => Self::Shares(vec![(class, 1.0)].into()),
            Node::Shares(shares) => Self::Shares(shares.into()),
            Node::MissingLeft { predictor, at, left } => {
                Self::Threshold { predictor, at, missing: Side::Left, left }
            }
            Node::MissingRight { predictor, at, left } => {
                Self::Threshold { predictor, at, missing: Side::Right, left }
            }
            Node::Levels { predictor, levels, left } => {
                Self::Levels { predictor, levels: levels.into(), left }
            }
        }
    }
}
