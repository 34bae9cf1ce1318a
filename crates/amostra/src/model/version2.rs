//! The contents of a model file of version 2: a preface, then contents as in [`version1`].
//!
//! The preface is a `postcard` string of JSON, so that it can gain fields that have a default. In
//! this version's expressions, `||` binds less tightly than `+`.

use serde::{Deserialize, Serialize};
use stat_formula::Derivation;

use super::Model;
use super::reading::Reading;
use super::version1::{self, Result};

#[derive(Serialize, Deserialize)]
struct Preface {
    reading: Reading,
    derived_response: Option<Derivation>,
}

pub(super) fn write(model: &Model) -> Result<Vec<u8>> {
    let preface = Preface {
        reading: model.reading.clone(),
        derived_response: model.derived_response.clone(),
    };
    version1::write(model, postcard::to_stdvec(&serde_json::to_string(&preface)?)?)
}

pub(super) fn read(bytes: &[u8]) -> Result<Model> {
    let (preface, rest): (&str, _) = postcard::take_from_bytes(bytes)?;
    let Preface { reading, derived_response } = serde_json::from_str(preface)?;
    let (derivations, fitted) =
        version1::read_parts(rest, |formula| Ok(serde_json::from_str(formula)?))?;
    Ok(Model { derivations, derived_response, reading, fitted })
}
