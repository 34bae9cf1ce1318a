//! The library's settings as flags, and back.

use std::ffi::OsString;
use std::path::PathBuf;

use amostra::command::{Call, Command, Input, Takes};
use amostra::report::Style;
use amostra::settings::{Described, Given, Kind, describe};
use amostra::{Error, Report, Result};
use clap::ArgMatches;
use serde_json::Value;

/// The id of the words that are no options.
pub const FILES: &str = "files";

/// Whether a setting is written among the files, without a flag.
pub fn is_positional(each: &Described) -> bool {
    each.setting.required && matches!(each.kind, Kind::Formula | Kind::Model)
}

/// `-y` or `--by`. A setting of one letter has a short flag only if it names a column.
pub fn flag(name: &str) -> String {
    match name {
        "x" | "y" => format!("-{name}"),
        _ => format!("--{}", name.replace('_', "-")),
    }
}

/// A setting that a message names, as it would be typed.
pub fn spell(name: &str, value: Option<&str>) -> String {
    match value {
        None => flag(name),
        Some(value) if value.chars().all(|c| c.is_alphanumeric() || "_.,-".contains(c)) => {
            format!("{} {value}", flag(name))
        }
        Some(value) => format!("{} {}", flag(name), shlex::try_quote(value).unwrap_or_default()),
    }
}

/// Writes the settings that a report names as flags.
pub fn spell_settings(report: &mut Report) {
    report.spell_notes(spell);
    if let Some(advice) = report.summary.get_mut("analyse_with") {
        let settings = advice.as_object().into_iter().flatten();
        let flags: Vec<String> =
            settings.map(|(name, value)| spell(name, value.as_str())).collect();
        *advice = Value::from(flags.join(" "));
    }
}

/// The call that these arguments make.
pub fn call(command: &Command, matches: &ArgMatches) -> Result<Call> {
    let mut call = Call::new(Input::Nothing);
    let words = matches.try_get_many::<OsString>(FILES).ok().flatten();
    let mut files: Vec<PathBuf> = words.into_iter().flatten().map(PathBuf::from).collect();
    for each in &[command.settings(), command.input_settings(), describe::<Style>()].concat() {
        let name = each.setting.name;
        if is_positional(each) {
            let mut words = vec![take_word(&mut files, each.kind)?];
            while each.is_list
                && let Ok(earlier) = take_word(&mut files, each.kind)
            {
                words.push(earlier);
            }
            words.into_iter().rev().for_each(|word| call.arguments.push(name, Given::Text(word)));
        } else if each.kind == Kind::Flag {
            if matches.get_flag(name) {
                call.arguments.push(name, Given::Text("true".to_owned()));
            }
        } else if !["level", "seed", "out"].contains(&name) {
            push_values(&mut call, matches, name);
        }
    }
    ["level", "seed"].into_iter().for_each(|name| push_values(&mut call, matches, name));
    if command.takes != Takes::Nothing {
        call.input = Input::Files(files);
    }
    Ok(call)
}

fn push_values(call: &mut Call, matches: &ArgMatches, name: &str) {
    for value in matches.get_many::<String>(name).into_iter().flatten() {
        call.arguments.push(name, Given::Text(value.clone()));
    }
}

/// Takes the model that comes before the files, or the formula that follows them. As arguments of
/// their own, they could not be parted from the files by options.
fn take_word(files: &mut Vec<PathBuf>, kind: Kind) -> Result<String> {
    let is_formula = |word: &PathBuf| {
        let text = word.to_string_lossy();
        text.contains('~') && text != "~" && !text.starts_with("~/") && !word.exists()
    };
    let (at, usage) = match kind {
        Kind::Model => (Some(0), "give the saved model and then the files"),
        _ => (
            files.iter().rposition(is_formula),
            "give the files and then a formula in quotes, such as 'y ~ a + b'",
        ),
    };
    let at = at.filter(|_| files.len() > 1).ok_or_else(|| Error::usage(usage))?;
    Ok(files.remove(at).to_string_lossy().into_owned())
}
