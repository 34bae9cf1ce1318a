//! The Python package's functions, with their types, defaults and docstrings.

use amostra::Options;
use amostra::command::{COMMANDS, Command, Reading, Selection, Takes};
use amostra::report::Style;
use amostra::settings::{Described, Kind, describe};
use amostra::survey::DesignSpec;
use serde_json::Value;

const NOTICE: &str = "`cargo xtask generate` writes this file from the library's settings.";
const WIDTH: usize = 104;

/// `_options.py`: the keywords that many functions share.
pub fn options() -> String {
    let mut text = format!("\"\"\"Shared keywords. {NOTICE}\"\"\"\n\n");
    text += "from collections.abc import Sequence\nfrom typing import Literal, TypedDict\n\nfrom ._tables import Path\n";
    let groups = [
        ("Reading", "How files are read", describe::<Reading>()),
        ("Style", "How a result is shown", describe::<Style>()),
    ];
    for (name, about, settings) in groups {
        text += &format!("\n\nclass {name}(TypedDict, total=False):\n");
        text += &docstring(about, &settings, "Attributes", "    ");
        text += "\n";
        for each in &settings {
            text += &format!("    {}: {}\n", each.setting.name, annotation(each));
        }
    }
    text
}

/// `_commands.py`: a function for each command, or a method of `Survey`.
pub fn commands() -> String {
    let methods = COMMANDS.iter().filter(|command| command.takes == Takes::Design);
    // A command such as `cef` takes a design or a plain table, and so is both.
    let is_function =
        |command: &&Command| command.takes != Takes::Design || !command.name.starts_with("survey ");
    let functions: Vec<&Command> = COMMANDS.iter().filter(is_function).collect();
    let name = |command: &Command| command.name.replace(' ', "_");
    let mut names: Vec<String> = functions.iter().map(|command| name(command)).collect();
    names.extend(["Survey", "read"].map(String::from));
    names.sort();

    let mut text = format!("\"\"\"Every command. {NOTICE}\"\"\"\n\n");
    text += "from collections.abc import Callable, Mapping, Sequence\nfrom typing import Any, Literal, Unpack\n\n";
    text += "from ._options import Reading\nfrom ._results import Model, Result\nfrom ._running import Design, run\n";
    text += "from ._tables import Path, Source, Table\n\n__all__ = [\n";
    text.extend(names.iter().map(|name| format!("    \"{name}\",\n")));
    text += "]\n\n\n";
    text += &read();
    text += "\n\n";
    text += &survey();
    for command in methods {
        let settings = [command.settings(), describe::<Selection>()].concat();
        let name = command.name.trim_start_matches("survey ");
        let function =
            Function { name, leading: &["self"], about: command.about, settings, reads: false };
        text += "\n";
        text += &function.written(
            "Result",
            &format!("return self._ask(\"{}\", settings)", command.name),
            "    ",
        );
    }
    for command in functions {
        text += "\n\n";
        text += &function(&name(command), command);
    }
    text
}

fn read() -> String {
    let mut settings = describe::<Selection>();
    settings
        .extend(describe::<DesignSpec>().into_iter().filter(|each| each.setting.name == "pnadc"));
    let about =
        "Open files, such as IBGE's zips with their `docs`, for many calls. Nothing is read yet";
    let function =
        Function { name: "read", leading: &["data: Source"], about, settings, reads: true };
    function.written("Table", "return Table(data, settings)", "")
}

fn survey() -> String {
    let mut settings = [describe::<DesignSpec>(), describe::<Selection>()].concat();
    settings.extend(describe::<Options>().into_iter().filter(|each| each.setting.name == "seed"));
    let about = "Read the design's columns, check it and calibrate it";
    let function = Function {
        name: "__init__",
        leading: &["self", "data: Source"],
        about,
        settings,
        reads: true,
    };
    let class = "class Survey(Design):\n    \"\"\"A table with its survey design. It is built once, and answers any number of questions.\"\"\"\n\n";
    class.to_owned() + &function.written("None", "super().__init__(data, settings)", "    ")
}

fn function(name: &str, command: &Command) -> String {
    let (about, mut settings) = (command.about, command.settings());
    if command.takes == Takes::Nothing {
        let function = Function { name, leading: &[], about, settings, reads: false };
        return function.written(
            "Result",
            &format!("return run(\"{}\", None, settings)", command.name),
            "",
        );
    }
    // A bare array stands for the first column, which then need not be named.
    let first = command.variable().map_or(String::new(), |name| format!(", \"{name}\""));
    let reading = describe::<Reading>();
    let is_reading =
        |each: &Described| reading.iter().any(|own| own.setting.name == each.setting.name);
    settings.extend(command.input_settings().into_iter().filter(|each| !is_reading(each)));
    let function = Function { name, leading: &["data: Source"], about, settings, reads: true };
    function.written(
        "Result",
        &format!("return run(\"{}\", data, settings{first})", command.name),
        "",
    )
}

struct Function<'a> {
    name: &'a str,
    /// The parameters that are no settings.
    leading: &'a [&'a str],
    about: &'a str,
    settings: Vec<Described>,
    /// Whether it also takes the keywords of `Reading`.
    reads: bool,
}

impl Function<'_> {
    /// Its source. `body` finds the keywords in `settings`.
    fn written(&self, returns: &str, body: &str, indent: &str) -> String {
        let mut text = format!("def {}(\n", self.name);
        text.extend(self.parameters().iter().map(|parameter| format!("    {parameter},\n")));
        text += &format!(") -> {returns}:\n");
        let mut about = self.about.to_owned();
        if self.reads {
            about += ".\n\nIt also takes the keywords that say how files are read, such as `na`, `sheet` and `docs`";
        }
        text += &docstring(&about, &self.settings, "Args", "    ");
        text += "    settings: dict[str, Any] = {\n";
        text.extend(
            self.settings.iter().map(|each| format!("        \"{0}\": {0},\n", each.setting.name)),
        );
        text += if self.reads { "        **reading,\n    }\n" } else { "    }\n" };
        text += &format!("    {body}\n");
        text.lines()
            .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("{indent}{line}\n") })
            .collect()
    }

    /// A model comes first. What is required, and a leading variable, may be given by position.
    fn parameters(&self) -> Vec<String> {
        let is_variable = |at: usize, each: &Described| {
            at == 0 && each.kind == Kind::Column && each.setting.name.len() == 1
        };
        let mut positional: Vec<String> = self.leading.iter().map(ToString::to_string).collect();
        let (mut keywords, mut has_default) = (Vec::new(), false);
        for (at, each) in self.settings.iter().enumerate() {
            let name = each.setting.name;
            if !each.setting.required && !is_variable(at, each) {
                keywords.push(with_default(each));
            } else if each.kind == Kind::Model {
                positional.insert(0, format!("{name}: {}", annotation(each)));
            } else if has_default || !each.setting.required || self.reads && is_variable(at, each) {
                has_default = true;
                positional.push(with_default(each));
            } else {
                positional.push(format!("{name}: {}", annotation(each)));
            }
        }
        positional.extend((!keywords.is_empty()).then(|| "*".to_owned()));
        positional.extend(keywords);
        positional.extend(self.reads.then(|| "**reading: Unpack[Reading]".to_owned()));
        positional
    }
}

fn with_default(each: &Described) -> String {
    let none = if each.default.is_null() { " | None" } else { "" };
    format!("{}: {}{none} = {}", each.setting.name, annotation(each), literal(&each.default))
}

fn literal(value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(truth) => if *truth { "True" } else { "False" }.to_owned(),
        Value::Array(items) if items.len() == 1 => literal(&items[0]),
        Value::Array(items) => {
            format!("({})", items.iter().map(literal).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn annotation(each: &Described) -> String {
    let quoted = |name: &&str| {
        if name.parse::<u8>().is_ok() { name.to_string() } else { format!("\"{name}\"") }
    };
    let one = match each.kind {
        _ if !each.choices.is_empty() => {
            &format!("Literal[{}]", each.choices.iter().map(quoted).collect::<Vec<_>>().join(", "))
        }
        Kind::Flag => "bool",
        Kind::Whole => "int",
        Kind::Number => "float",
        Kind::Pair => "tuple[float, float]",
        Kind::Text => "str | float",
        Kind::Named => return "str | Sequence[str] | Mapping[str, Any]".to_owned(),
        Kind::Expression if each.setting.value.contains('=') => {
            return "str | Sequence[str] | Mapping[str, str]".to_owned();
        }
        Kind::Statistic => {
            let one = "str | Callable[..., float]";
            return format!("{one} | Sequence[{one}] | Mapping[str, str]");
        }
        Kind::Model => "Model | Result | Path",
        Kind::Input if each.setting.name == "join" => "Source",
        Kind::Input | Kind::Output | Kind::TableOutput => "Path",
        _ => "str",
    };
    if each.is_list { format!("{one} | Sequence[{one}]") } else { one.to_owned() }
}

fn docstring(about: &str, settings: &[Described], heading: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in format!("\"\"\"{about}.").split("\n\n") {
        lines.extend(wrapped(paragraph, "", ""));
        lines.push(String::new());
    }
    lines.push(format!("{heading}:"));
    for each in settings {
        lines.extend(wrapped(
            &format!("{}: {}.", each.setting.name, each.setting.help),
            "    ",
            "        ",
        ));
    }
    lines.push("\"\"\"".to_owned());
    let indented = |line: &String| {
        if line.is_empty() {
            "\n".to_owned()
        } else {
            format!("{indent}{}\n", line.replace('\\', "\\\\"))
        }
    };
    lines.iter().map(indented).collect()
}

fn wrapped(text: &str, first: &str, later: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < WIDTH - 8 => {
                *line += &format!(" {word}")
            }
            Some(_) => lines.push(format!("{later}{word}")),
            None => lines.push(format!("{first}{word}")),
        }
    }
    lines
}
