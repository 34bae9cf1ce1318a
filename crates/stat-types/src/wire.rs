//! What the crates share to read and write their results with `serde`.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Implements `Serialize` and `Deserialize` for a struct whose fields must fit together, given all
/// of them and the test that a value must pass to be read.
///
/// ```
/// struct Range {
///     low: f64,
///     high: f64,
/// }
///
/// stat_types::checked_serde!(Range { low: f64, high: f64 }, |range| range.low <= range.high);
/// ```
#[macro_export]
macro_rules! checked_serde {
    ($name:ident { $($(#[$how:meta])* $field:ident: $kind:ty),* $(,)? }, $is_valid:expr $(,)?) => {
        const _: () = {
            type Checked = $name;

            #[derive(serde::Serialize, serde::Deserialize)]
            #[serde(remote = "Checked")]
            struct Fields {
                $($(#[$how])* $field: $kind),*
            }

            impl serde::Serialize for $name {
                fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    Fields::serialize(self, to)
                }
            }

            impl<'de> serde::Deserialize<'de> for $name {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    let is_valid: fn(&Self) -> bool = $is_valid;
                    let fault = concat!("these fields make no valid `", stringify!($name), "`");
                    let value = Fields::deserialize(from)?;
                    if is_valid(&value) { Ok(value) } else { Err(serde::de::Error::custom(fault)) }
                }
            }
        };
    };
}

/// Any `f64`. JSON has no NaN or infinity, so formats of text get those as strings.
struct Float(f64);

impl Serialize for Float {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() && !self.0.is_finite() {
            return to.collect_str(&self.0);
        }
        to.serialize_f64(self.0)
    }
}

impl<'de> Deserialize<'de> for Float {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a number")]
        enum Written {
            Number(f64),
            Text(String),
        }
        if !from.is_human_readable() {
            return f64::deserialize(from).map(Self);
        }
        match Written::deserialize(from)? {
            Written::Number(value) => Ok(Self(value)),
            Written::Text(text) => text.parse().map(Self).map_err(de::Error::custom),
        }
    }
}

/// `#[serde(with = "stat_types::wire::float")]` for an `f64` that may be NaN or infinite.
#[expect(missing_docs, clippy::missing_errors_doc, reason = "serde calls these")]
pub mod float {
    use super::{Deserialize, Deserializer, Float, Serialize, Serializer};

    pub fn serialize<S: Serializer>(value: &f64, to: S) -> Result<S::Ok, S::Error> {
        Float(*value).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
        Ok(Float::deserialize(from)?.0)
    }
}

/// [`float`] for a `Vec<f64>`.
#[expect(missing_docs, clippy::missing_errors_doc, reason = "serde calls these")]
pub mod floats {
    use super::{Deserialize, Deserializer, Float, Serializer};

    pub fn serialize<S: Serializer>(values: &[f64], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(values.iter().copied().map(Float))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<f64>, D::Error> {
        Ok(Vec::<Float>::deserialize(from)?.into_iter().map(|value| value.0).collect())
    }
}
