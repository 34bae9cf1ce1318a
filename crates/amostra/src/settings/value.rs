//! The types that a setting can have.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use stat_types::{Level, Seed};

use super::Given;
use crate::Data;

/// What a setting holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// True or false.
    Flag,
    /// A whole number.
    Whole,
    /// A number.
    Number,
    /// A word or a short notation, in which numbers may stand too.
    Text,
    /// Two numbers.
    Pair,
    /// A name with its value, as in `sex=1,2`.
    Named,
    /// The name of a column.
    Column,
    /// An expression in SQL.
    Expression,
    /// A model formula.
    Formula,
    /// The name of a statistic, or a function.
    Statistic,
    /// A fitted model, or its file.
    Model,
    /// A file or folder to read.
    Input,
    /// A file to write a table to.
    TableOutput,
    /// Any other file to write.
    Output,
}

/// A type that a setting can have.
pub trait Value: Sized {
    /// What it holds, or each of its items.
    const KIND: Kind;
    /// Whether it holds several items.
    const IS_LIST: bool = false;

    /// Reads it. `data` is the table whose columns it may name.
    ///
    /// # Errors
    /// What to give instead, in words.
    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String>;

    /// As a record shows it; null if it is unset or empty.
    fn show(&self) -> Json;

    /// The names that it takes, if it takes only some.
    fn choices() -> Vec<&'static str> {
        Vec::new()
    }

    /// The files that it names.
    fn files(&self) -> Vec<&Path> {
        Vec::new()
    }

    /// Empties it, if it is optional.
    fn unset(&mut self) {}
}

/// A [`Value`] of any type.
#[allow(missing_docs, clippy::missing_errors_doc, reason = "the methods are those of `Value`")]
pub trait Field {
    fn kind(&self) -> Kind;
    fn is_list(&self) -> bool;
    fn set(&mut self, given: &Given, data: Option<&Data>) -> Result<(), String>;
    fn show(&self) -> Json;
    fn choices(&self) -> Vec<&'static str>;
    fn files(&self) -> Vec<&Path>;
    fn unset(&mut self);
}

impl<T: Value> Field for T {
    fn kind(&self) -> Kind {
        T::KIND
    }

    fn is_list(&self) -> bool {
        T::IS_LIST
    }

    fn set(&mut self, given: &Given, data: Option<&Data>) -> Result<(), String> {
        *self = T::read(given, data)?;
        Ok(())
    }

    fn show(&self) -> Json {
        Value::show(self)
    }

    fn choices(&self) -> Vec<&'static str> {
        <T as Value>::choices()
    }

    fn files(&self) -> Vec<&Path> {
        Value::files(self)
    }

    fn unset(&mut self) {
        Value::unset(self);
    }
}

impl<T: Value> Value for Option<T> {
    const KIND: Kind = T::KIND;
    const IS_LIST: bool = T::IS_LIST;

    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String> {
        T::read(given, data).map(Some)
    }

    fn show(&self) -> Json {
        self.as_ref().map_or(Json::Null, Value::show)
    }

    fn choices() -> Vec<&'static str> {
        <T as Value>::choices()
    }

    fn files(&self) -> Vec<&Path> {
        self.iter().flat_map(Value::files).collect()
    }

    fn unset(&mut self) {
        *self = None;
    }
}

impl<T: Value> Value for Vec<T> {
    const KIND: Kind = T::KIND;
    const IS_LIST: bool = true;

    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String> {
        match given {
            Given::List(items) => items.iter().map(|item| T::read(item, data)).collect(),
            one => Ok(vec![T::read(one, data)?]),
        }
    }

    fn show(&self) -> Json {
        if self.is_empty() { Json::Null } else { self.iter().map(Value::show).collect() }
    }

    fn choices() -> Vec<&'static str> {
        <T as Value>::choices()
    }

    fn files(&self) -> Vec<&Path> {
        self.iter().flat_map(Value::files).collect()
    }
}

impl Value for String {
    const KIND: Kind = Kind::Text;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        match given {
            Given::List(items) if items.len() != 1 => Err("give one".to_owned()),
            _ => given.text(),
        }
    }

    fn show(&self) -> Json {
        if self.is_empty() { Json::Null } else { json!(self) }
    }
}

impl Value for PathBuf {
    const KIND: Kind = Kind::Input;

    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String> {
        String::read(given, data).map(Self::from)
    }

    fn show(&self) -> Json {
        json!(self.to_string_lossy())
    }

    fn files(&self) -> Vec<&Path> {
        vec![self]
    }
}

macro_rules! scalars {
    ($($type:ty: $kind:ident, $wanted:literal;)*) => {$(
        impl Value for $type {
            const KIND: Kind = Kind::$kind;

            fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
                given.text()?.trim().parse().map_err(|_| $wanted.to_owned())
            }

            /// JSON has no infinity, so that is text.
            fn show(&self) -> Json {
                Some(json!(self)).filter(|shown| !shown.is_null()).unwrap_or_else(|| json!(self.to_string()))
            }
        }
    )*};
}

scalars! {
    bool: Flag, "give true or false";
    f64: Number, "give a number";
    u32: Whole, "give a whole number, 0 or more";
    u64: Whole, "give a whole number, 0 or more";
    usize: Whole, "give a whole number, 0 or more";
}

impl Value for Level {
    const KIND: Kind = Kind::Number;

    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String> {
        Self::new(f64::read(given, data)?).map_err(|error| error.to_string())
    }

    fn show(&self) -> Json {
        json!(self.get())
    }
}

impl Value for Seed {
    const KIND: Kind = Kind::Whole;

    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String> {
        u64::read(given, data).map(Self::new)
    }

    fn show(&self) -> Json {
        json!(self.get())
    }
}

impl Value for (f64, f64) {
    const KIND: Kind = Kind::Pair;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        let text = given.text()?;
        let numbers = |(a, b): (&str, &str)| a.trim().parse().ok().zip(b.trim().parse().ok());
        let pair = text.split_once(',').and_then(numbers);
        pair.ok_or_else(|| "give two numbers, such as 0.2,5 or 0,inf".to_owned())
    }

    fn show(&self) -> Json {
        json!([Value::show(&self.0), Value::show(&self.1)])
    }
}

impl Value for RangeInclusive<usize> {
    const KIND: Kind = Kind::Text;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        if let Given::List(_) = given {
            let all = Vec::<usize>::read(given, None)?;
            let range = all.first().zip(all.last()).map(|(&low, &high)| low..=high);
            return range
                .filter(|range| range.clone().eq(all))
                .ok_or("give successive numbers".into());
        }
        let text = given.text()?;
        let (low, high) = text.split_once('-').unwrap_or((&text, &text));
        let number =
            |text: &str| text.trim().parse().map_err(|_| "give a number, or a range such as 1-4");
        Ok(number(low)?..=number(high)?)
    }

    fn show(&self) -> Json {
        json!(format!("{}-{}", self.start(), self.end()))
    }
}
