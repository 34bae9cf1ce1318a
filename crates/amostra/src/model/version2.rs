//! The contents of a model file of version 2: a preface, any annex, then contents as in [`version1`].
//!
//! The preface is a `postcard` string of JSON, so that it can gain fields that have a default. In
//! this version's expressions, `||` binds less tightly than `+`.
//!
//! The annex of a regression may be large, so it is in `postcard`'s own encoding, and the fields of
//! its types never change. The files in `tests/models` hold them to that.

use mlsample::Residuals;
use regress::Uncertainty;
use serde::{Deserialize, Serialize};
use stat_formula::Derivation;

use super::reading::Reading;
use super::version1::{self, Result};
use super::{Fitted, Model};
use crate::regression::absorbed::SavedEffects;

type Annex = (Option<Box<Uncertainty>>, Option<SavedEffects>);

#[derive(Serialize, Deserialize)]
struct Preface {
    #[serde(default)]
    has_annex: bool,
    reading: Reading,
    derived_response: Option<Derivation>,
    #[serde(default)]
    response_derivations: Option<Vec<String>>,
    #[serde(default)]
    residuals: Option<Vec<f64>>,
}

pub(super) fn write(model: &Model) -> Result<Vec<u8>> {
    let annex = match &model.fitted {
        Fitted::Regression(own) => Some((&own.uncertainty, &own.effects)),
        _ => None,
    };
    let preface = Preface {
        has_annex: annex.is_some(),
        reading: model.reading.clone(),
        derived_response: model.derived_response.clone(),
        response_derivations: model.response_derivations.clone(),
        residuals: model.residuals.as_ref().map(|own| own.quantiles().to_vec()),
    };
    let mut bytes = postcard::to_stdvec(&serde_json::to_string(&preface)?)?;
    if let Some(annex) = annex {
        bytes = postcard::to_extend(&annex, bytes)?;
    }
    version1::write(model, bytes)
}

pub(super) fn read(bytes: &[u8]) -> Result<Model> {
    let (preface, rest): (&str, _) = postcard::take_from_bytes(bytes)?;
    let Preface { has_annex, reading, derived_response, response_derivations, residuals } =
        serde_json::from_str(preface)?;
    let (annex, rest): (Annex, _) =
        if has_annex { postcard::take_from_bytes(rest)? } else { ((None, None), rest) };
    let (derivations, mut fitted) =
        version1::read_parts(rest, |formula| Ok(serde_json::from_str(formula)?))?;
    let terms = fitted.formula().terms();
    if !annex.1.as_ref().map_or(terms.absorbed().is_empty(), |effects| effects.suits(terms)) {
        return Err("its absorbed effects are not those of its formula".into());
    }
    if let Fitted::Regression(regression) = &mut fitted {
        (regression.uncertainty, regression.effects) = annex;
    }
    let residuals =
        residuals.map(|own| Residuals::from_quantiles(own).ok_or("its residuals are out of order"));
    let residuals = residuals.transpose()?;
    Ok(Model { derivations, derived_response, response_derivations, residuals, reading, fitted })
}
