//! R's arguments as the library's.

use std::sync::Arc;

use amostra::Result;
use amostra::command::{COMMANDS, Takes};
use amostra::resampling::Function;
use amostra::settings::{Arguments, Described, Given};

use crate::job::call_r;
use crate::value::{Handle, Value, expected};

/// For each command: what it takes, the kind of each setting, and which of them open its table.
pub fn describe(_: &Value) -> Result<Value> {
    let of_table = COMMANDS.iter().find(|command| command.takes == Takes::Table);
    let of_table = of_table.map(|command| command.input_settings()).unwrap_or_default();
    let kind = |each: &Described| {
        (each.setting.name.to_owned(), format!("{:?}", each.kind).as_str().into())
    };
    let described = COMMANDS.iter().map(|command| {
        let own = command.settings();
        let is_own = |name: &&str| own.iter().any(|each| each.setting.name == *name);
        let opening = of_table.iter().map(|each| each.setting.name).filter(|name| !is_own(name));
        let variable = command.variable().map_or(Value::Null, Value::from);
        let description = Value::list([
            ("takes", format!("{:?}", command.takes).as_str().into()),
            ("kinds", Value::List(own.iter().chain(&command.input_settings()).map(kind).collect())),
            ("opening", Value::of_texts(opening)),
            ("variable", variable),
        ]);
        (command.name.to_owned(), description)
    });
    Ok(Value::List(described.collect()))
}

/// A named list as arguments.
pub fn of(settings: &Value) -> Result<Arguments> {
    let mut arguments = Arguments::default();
    for (name, value) in settings.items() {
        arguments.push(name, given(value)?);
    }
    Ok(arguments)
}

fn given(value: &Value) -> Result<Given> {
    let item = |(name, value): &(String, Value)| match name.as_str() {
        "" => given(value),
        _ => Ok(Given::Named(name.clone(), given(value)?.into())),
    };
    Ok(match (value, value.handle()) {
        (Value::List(items), _) => Given::List(items.iter().map(item).collect::<Result<_>>()?),
        (_, Some(Handle::Subject(subject))) => Given::Table(subject.input.table()?.clone()),
        (_, Some(Handle::Model(model))) => Given::Model(Arc::clone(model)),
        (_, Some(Handle::Function(function))) => Given::Function(function.clone()),
        (_, Some(Handle::Report(_))) => return Err(expected("a table or a model")),
        (_, None) => match <[String; 1]>::try_from(value.texts()) {
            Ok([text]) => Given::Text(text),
            Err(texts) => Given::List(texts.into_iter().map(Given::Text).collect()),
        },
    })
}

/// The user's statistic.
pub fn statistic(given: &Value) -> Result<Value> {
    let hook = given.get("hook").count()?;
    let compute = move |columns: &[&[f64]]| match call_r(
        hook,
        columns.iter().map(|column| column.to_vec().into()).collect(),
    ) {
        Some(Value::Numbers(numbers)) if numbers.len() == 1 => numbers[0],
        _ => f64::NAN,
    };
    Ok(Handle::Function(Function::new(&given.get("name").text()?, compute)).into())
}
