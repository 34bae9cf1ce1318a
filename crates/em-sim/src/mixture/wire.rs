//! The candidates of a mixture as `serde` sees them, with the errors that a candidate can end in.

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use crate::{Candidate, Error};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tried {
    Fitted(Candidate),
    TooFewPoints { components: usize, distinct: usize },
    Collapsed { components: usize },
    Redundant { components: usize },
}

type Candidates = Vec<Result<Candidate, Error>>;

pub(super) fn serialize<S: Serializer>(candidates: &Candidates, to: S) -> Result<S::Ok, S::Error> {
    let tried = candidates.iter().map(|candidate| match *candidate {
        Ok(candidate) => Ok(Tried::Fitted(candidate)),
        Err(Error::TooFewPoints { components, distinct }) => {
            Ok(Tried::TooFewPoints { components, distinct })
        }
        Err(Error::Collapsed { components }) => Ok(Tried::Collapsed { components }),
        Err(Error::Redundant { components }) => Ok(Tried::Redundant { components }),
        Err(ref other) => Err(ser::Error::custom(other)),
    });
    tried.collect::<Result<Vec<_>, _>>()?.serialize(to)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Candidates, D::Error> {
    let candidates = Vec::deserialize(from)?.into_iter().map(|tried| match tried {
        Tried::Fitted(candidate) => Ok(candidate),
        Tried::TooFewPoints { components, distinct } => {
            Err(Error::TooFewPoints { components, distinct })
        }
        Tried::Collapsed { components } => Err(Error::Collapsed { components }),
        Tried::Redundant { components } => Err(Error::Redundant { components }),
    });
    Ok(candidates.collect())
}
