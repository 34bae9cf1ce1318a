//! R's values, owned by Rust.

use std::path::PathBuf;
use std::sync::Arc;

use amostra::model::Model;
use amostra::resampling::Function;
use amostra::{Error, Report, Result};
use arrow_buffer::ScalarBuffer;

use crate::subject::Subject;

/// R's missing integer or logical.
pub const NA: i32 = i32::MIN;
/// R's missing number, which is one NaN among many.
pub const NA_NUMBER: f64 = f64::from_bits(0x7ff0_0000_0000_07a2);

/// Attributes other than a list's names do not cross.
#[derive(Clone)]
pub enum Value {
    Null,
    Logicals(Vec<i32>),
    Integers(Vec<i32>),
    Numbers(ScalarBuffer<f64>),
    /// Each element's position among the words, or [`NA`].
    Texts(Vec<i32>, Vec<String>),
    Bytes(Vec<u8>),
    /// An item without a name has an empty one.
    List(Vec<(String, Value)>),
    Handle(Arc<Handle>),
}

/// What R holds by an external pointer.
pub enum Handle {
    Subject(Subject),
    Report(Box<Report>),
    Model(Arc<Model>),
    Function(Function),
}

impl Value {
    pub fn list<const N: usize>(items: [(&str, Self); N]) -> Self {
        Self::List(items.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    pub fn unnamed(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().map(|value| (String::new(), value)).collect())
    }

    pub fn of_texts(texts: impl IntoIterator<Item: Into<String>>) -> Self {
        let words: Vec<String> = texts.into_iter().map(Into::into).collect();
        Self::Texts((0..words.len() as i32).collect(), words)
    }

    /// An item of a list; as in R, null if there is none.
    pub fn get(&self, name: &str) -> &Self {
        static NULL: Value = Value::Null;
        self.items().iter().find(|(own, _)| own == name).map_or(&NULL, |(_, value)| value)
    }

    pub fn items(&self) -> &[(String, Self)] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The elements of a vector as they would be typed, less the missing ones.
    pub fn texts(&self) -> Vec<String> {
        fn known(values: &[i32]) -> impl Iterator<Item = i32> {
            values.iter().copied().filter(|&value| value != NA)
        }
        match self {
            Self::Logicals(truths) => known(truths).map(|x| (x != 0).to_string()).collect(),
            Self::Integers(wholes) => known(wholes).map(|x| x.to_string()).collect(),
            Self::Numbers(all) => all.iter().filter(|x| !x.is_nan()).map(f64::to_string).collect(),
            Self::Texts(codes, words) => {
                known(codes).map(|at| words[at as usize].clone()).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn text(&self) -> Result<String> {
        let [text] = self.texts().try_into().map_err(|_| expected("one text"))?;
        Ok(text)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.texts().into_iter().map(PathBuf::from).collect()
    }

    pub fn count(&self) -> Result<usize> {
        self.text()?.parse().map_err(|_| expected("a count"))
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Logicals(truths) if truths[..] == [1])
    }

    pub fn handle(&self) -> Option<&Handle> {
        if let Self::Handle(handle) = self { Some(handle) } else { None }
    }
}

pub fn expected(what: &str) -> Error {
    Error::usage(format!("expected {what}"))
}

impl From<Handle> for Value {
    fn from(handle: Handle) -> Self {
        Self::Handle(handle.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::of_texts([text])
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Logicals(vec![truth.into()])
    }
}

impl From<Vec<f64>> for Value {
    fn from(numbers: Vec<f64>) -> Self {
        Self::Numbers(numbers.into())
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        vec![number].into()
    }
}

/// An array of numbers or of texts becomes a vector, and a null `NA`.
impl From<&serde_json::Value> for Value {
    fn from(json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Logicals(vec![NA]),
            Json::Bool(truth) => (*truth).into(),
            Json::Number(number) => number.as_f64().unwrap_or(NA_NUMBER).into(),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) if items.iter().all(Json::is_string) => {
                Self::of_texts(items.iter().filter_map(Json::as_str))
            }
            Json::Array(items) if items.iter().all(Json::is_number) => {
                items.iter().filter_map(Json::as_f64).collect::<Vec<_>>().into()
            }
            Json::Array(items) => Self::unnamed(items.iter().map(Self::from)),
            Json::Object(entries) => {
                Self::List(entries.iter().map(|(name, json)| (name.clone(), json.into())).collect())
            }
        }
    }
}
