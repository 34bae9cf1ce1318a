//! The checks through which `serde` reads the fields of a result.

use serde::{Deserialize, Deserializer, de};

use crate::Method;

fn checked<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
    is_valid: fn(&T) -> bool,
    fault: &str,
) -> Result<T, D::Error> {
    let value = T::deserialize(from)?;
    if is_valid(&value) {
        Ok(value)
    } else {
        Err(de::Error::custom(format!("no valid result has {fault}")))
    }
}

pub(crate) fn std_error<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    checked(from, |&std_error| std_error >= 0.0, "a negative standard error")
}

pub(crate) fn methods<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Method>, D::Error> {
    checked(from, |methods: &Vec<_>| !methods.is_empty(), "an empty list of methods")
}

pub(crate) fn replicates<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Option<f64>>, D::Error> {
    let is_valid = |replicates: &Vec<Option<f64>>| {
        let mut defined = replicates.iter().flatten();
        defined.clone().count() >= 2 && defined.all(|value| value.is_finite())
    };
    checked(from, is_valid, "fewer than two replicates, or one that is not finite")
}

pub(crate) fn changes<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<f64>, D::Error> {
    checked(from, |changes: &Vec<_>| changes.len() >= 2, "fewer than two units")
}

/// The bootstrap of each coefficient of a regression, or one of the few reasons why it has none.
pub(crate) mod coefficients {
    use std::borrow::Cow;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::{Error, Resampled};

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Outcome<'a> {
        Resampled(Box<Cow<'a, Resampled>>),
        Collinear,
        RestsOnOneRow,
        MostlyUndefined { undefined: usize, resamples: usize },
        RestsOnOneCluster,
    }

    pub fn serialize<S: Serializer>(
        all: &[Result<Resampled, Error>],
        to: S,
    ) -> Result<S::Ok, S::Error> {
        let mut outcomes = Vec::with_capacity(all.len());
        for coefficient in all {
            outcomes.push(match coefficient {
                Ok(resampled) => Outcome::Resampled(Box::new(Cow::Borrowed(resampled))),
                Err(Error::Collinear) => Outcome::Collinear,
                Err(Error::RestsOnOneRow) => Outcome::RestsOnOneRow,
                Err(Error::RestsOnOneCluster) => Outcome::RestsOnOneCluster,
                &Err(Error::MostlyUndefined { undefined, resamples }) => {
                    Outcome::MostlyUndefined { undefined, resamples }
                }
                Err(other) => return Err(serde::ser::Error::custom(other)),
            });
        }
        outcomes.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<Result<Resampled, Error>>, D::Error> {
        let coefficient = |outcome: Outcome| match outcome {
            Outcome::Resampled(resampled) => Ok(resampled.into_owned()),
            Outcome::Collinear => Err(Error::Collinear),
            Outcome::RestsOnOneRow => Err(Error::RestsOnOneRow),
            Outcome::RestsOnOneCluster => Err(Error::RestsOnOneCluster),
            Outcome::MostlyUndefined { undefined, resamples } => {
                Err(Error::MostlyUndefined { undefined, resamples })
            }
        };
        Ok(Vec::deserialize(from)?.into_iter().map(coefficient).collect())
    }
}
