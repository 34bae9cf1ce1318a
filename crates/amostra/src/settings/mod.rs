//! How the options of an analysis are stated once, for Rust, the command, Python and R.
//!
//! An analysis is a struct whose fields are its settings. `#[derive(Settings)]` lists them with
//! their help and defaults, so that an interface can [`describe`] them and fill them by name from
//! [`Arguments`]. Rust programs simply set the fields, and end with `..Default::default()` so that
//! a new setting breaks nothing.

mod arguments;
mod choices;
mod value;

use std::path::Path;

pub(crate) use amostra_derive::Settings;
pub use arguments::{Arguments, Given};
pub(crate) use choices::{choices, parsed};
use serde_json::Map;
pub use value::{Field, Kind, Value};

use crate::message::setting;
use crate::{Error, Result};

/// Each setting of a struct, with its field.
pub type Fields<'a> = Vec<(&'static Setting, &'a dyn Field)>;
/// [`Fields`] to fill.
pub type FieldsMut<'a> = Vec<(&'static Setting, &'a mut dyn Field)>;

/// A struct of settings.
pub trait Settings: Default {
    /// What it is for, in a line.
    const ABOUT: &'static str;

    /// Adds its settings to `fields`, in order.
    fn list<'a>(&'a self, fields: &mut Fields<'a>);

    /// Adds its settings to `fields`, to be filled.
    fn list_mut<'a>(&'a mut self, fields: &mut FieldsMut<'a>);
}

/// What is said of one setting where it is declared.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Setting {
    /// Its name, in `snake_case`.
    pub name: &'static str,
    /// Another spelling, or nothing.
    pub alias: &'static str,
    /// What it does.
    pub help: &'static str,
    /// The heading under which help lists it, or nothing.
    pub section: &'static str,
    /// How help shows its value, such as `COL=TOTALS`, or nothing.
    pub value: &'static str,
    /// Whether it must be given.
    pub required: bool,
    /// Whether it is a list whose items may hold commas, so that a text is always one item.
    pub repeated: bool,
    pub(crate) kind: Option<Kind>,
    pub(crate) needs: &'static str,
    pub(crate) excludes: &'static str,
}

impl Setting {
    pub(crate) const PLAIN: Self = Self {
        name: "",
        alias: "",
        help: "",
        section: "",
        value: "",
        required: false,
        repeated: false,
        kind: None,
        needs: "",
        excludes: "",
    };
}

/// All that an interface needs in order to offer a setting.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Described {
    /// Its name and help.
    pub setting: Setting,
    /// What it holds, or each of its items.
    pub kind: Kind,
    /// Whether it holds several items.
    pub is_list: bool,
    /// The names that it takes, if it takes only some.
    pub choices: Vec<&'static str>,
    /// Its default; null if it has none, or if that depends on other settings.
    pub default: serde_json::Value,
}

impl Described {
    /// How help shows its value, such as `A,B` or `t|normal`.
    pub fn placeholder(&self) -> String {
        if !self.setting.value.is_empty() {
            return self.setting.value.to_owned();
        }
        if !self.choices.is_empty() {
            return self.choices.join("|");
        }
        let one = match self.kind {
            Kind::Column if self.is_list => return "A,B".to_owned(),
            Kind::Column => "COL",
            Kind::Whole => "N",
            Kind::Number => "X",
            Kind::Pair => "LOW,HIGH",
            Kind::Expression => "EXPR",
            Kind::Formula => "FORMULA",
            Kind::Statistic => "STAT",
            Kind::Model | Kind::Input | Kind::Output | Kind::TableOutput => "FILE",
            Kind::Flag | Kind::Text | Kind::Named => "TEXT",
        };
        if self.is_list && !self.setting.repeated { format!("{one},...") } else { one.to_owned() }
    }

    /// Its default as it would be typed, if it has one.
    pub fn default_text(&self) -> Option<String> {
        fn typed(value: &serde_json::Value) -> String {
            match value {
                serde_json::Value::String(text) => text.clone(),
                serde_json::Value::Array(items) => {
                    items.iter().map(typed).collect::<Vec<_>>().join(",")
                }
                other => other.to_string().trim_end_matches(".0").to_owned(),
            }
        }
        (!self.default.is_null()).then(|| typed(&self.default))
    }
}

/// The settings of a struct, in order.
pub fn describe<S: Settings>() -> Vec<Described> {
    let described = |(setting, field): (&Setting, &dyn Field)| Described {
        setting: *setting,
        kind: kind_of(setting, field),
        is_list: field.is_list(),
        choices: field.choices(),
        default: if setting.required { serde_json::Value::Null } else { field.show() },
    };
    fields(&S::default()).into_iter().map(described).collect()
}

fn fields<S: Settings>(settings: &S) -> Fields<'_> {
    let mut fields = Vec::new();
    settings.list(&mut fields);
    fields
}

fn kind_of(setting: &Setting, field: &dyn Field) -> Kind {
    setting.kind.unwrap_or_else(|| field.kind())
}

/// Each setting that has a value, by name.
pub fn values<S: Settings>(settings: &S) -> Map<String, serde_json::Value> {
    let shown = fields(settings).into_iter().map(|(setting, field)| (setting.name, field.show()));
    shown.filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.into(), value)).collect()
}

/// The settings that differ from their defaults.
pub(crate) fn changed<S: Settings>(settings: &S) -> Vec<&'static Setting> {
    let defaults = S::default();
    let pairs = fields(settings).into_iter().zip(fields(&defaults));
    let changed = pairs.filter(|((_, field), (_, default))| field.show() != default.show());
    changed.map(|((setting, _), _)| setting).collect()
}

/// Refuses a required setting that is empty, and what `needs` and `excludes` forbid.
pub(crate) fn check<S: Settings>(settings: &S) -> Result<()> {
    for (own, field) in fields(settings) {
        if own.required && field.show().is_null() {
            return Err(Error::usage(format!("{} must be given", setting(own.name))));
        }
    }
    let changed = changed(settings);
    let is_set = |name: &&str| changed.iter().any(|setting| setting.name == *name);
    for own in &changed {
        if let Some(other) = own.needs.split_whitespace().find(|name| !is_set(name)) {
            return Err(Error::usage(format!("{} needs {}", setting(own.name), setting(other))));
        }
        if let Some(other) = own.excludes.split_whitespace().find(is_set) {
            let (own, other) = (setting(own.name), setting(other));
            return Err(Error::usage(format!("{own} cannot be used with {other}")));
        }
    }
    Ok(())
}

/// Refuses any of `settings` that is set, since they all need `what`.
pub(crate) fn refuse_any<S: Settings>(settings: &S, what: &str) -> Result<()> {
    match changed(settings).first() {
        Some(own) => Err(Error::usage(format!("{} needs {what}", setting(own.name)))),
        None => Ok(()),
    }
}

/// The files that the settings name, each with its setting's kind.
pub(crate) fn files<S: Settings>(settings: &S) -> Vec<(Kind, &Path)> {
    let mut files = Vec::new();
    for (setting, field) in fields(settings) {
        files.extend(field.files().into_iter().map(|path| (kind_of(setting, field), path)));
    }
    files
}

/// A copy that writes no file.
pub(crate) fn without_outputs<S: Settings + Clone>(settings: &S) -> S {
    let mut copy = settings.clone();
    let mut fields = Vec::new();
    copy.list_mut(&mut fields);
    for (setting, field) in fields {
        if matches!(setting.kind, Some(Kind::Output | Kind::TableOutput)) {
            field.unset();
        }
    }
    copy
}

/// The [`values`] that differ from their defaults.
pub(crate) fn changed_values<S: Settings>(settings: &S) -> Map<String, serde_json::Value> {
    let defaults = values(&S::default());
    let mut values = values(settings);
    values.retain(|name, value| defaults.get(name) != Some(value));
    values
}

/// The columns that the settings name.
pub(crate) fn columns<S: Settings>(settings: &S) -> Vec<String> {
    let mut names = Vec::new();
    for (setting, field) in fields(settings) {
        match (kind_of(setting, field), field.show()) {
            (Kind::Column, serde_json::Value::String(name)) => names.push(name),
            (Kind::Column, serde_json::Value::Array(all)) => {
                names.extend(all.iter().map(|name| name.as_str().unwrap_or_default().to_owned()));
            }
            _ => {}
        }
    }
    names
}
