//! The R package's functions, with their defaults and help pages.

use amostra::Options;
use amostra::command::{COMMANDS, Command, Takes};
use amostra::report::Style;
use amostra::settings::{Described, Kind, describe};
use amostra::survey::DesignSpec;
use serde_json::Value;

const NOTICE: &str = "`cargo xtask generate` writes this file from the library's settings.";
const WIDTH: usize = 88;

const TABLE: &str =
    "A data frame, a vector, paths of files to stack, or a table from \\code{\\link{am_read}}.";
const DESIGN: &str = "A design from \\code{\\link{am_survey}}, or anything that it takes.";
const MORE_OF_TABLE: &str =
    "More arguments of \\code{\\link{am_read}}, which say how files are read.";
const MORE_OF_DESIGN: &str =
    "Arguments of \\code{\\link{am_survey}}, if \\code{data} is not a design yet.";
const RESULT: &str = "A data frame of class \\code{\\link{am_result}}.";

/// Each file's path in the package, and what it should hold.
pub fn files() -> Vec<(String, String)> {
    let mut functions = vec![read(), survey(), save()];
    functions.extend(COMMANDS.iter().map(of_command));
    let code: String = functions.iter().map(|function| format!("\n{}", function.code())).collect();
    let pages = functions.iter().map(|each| (format!("man/{}.Rd", each.name), each.page()));
    pages.chain([("R/commands.R".to_owned(), format!("# {NOTICE}\n{code}"))]).collect()
}

struct Function {
    name: String,
    about: &'static str,
    /// The parameters that may be given by position, each with its help in Rd.
    leading: Vec<(String, String)>,
    /// The help of `...`, which also makes R match the later names exactly.
    more: Option<&'static str>,
    settings: Vec<Described>,
    body: String,
    value: &'static str,
}

fn has_name(all: &[Described], each: &Described) -> bool {
    all.iter().any(|own| own.setting.name == each.setting.name)
}

/// The settings of any table: those that say how files are read, or else the others.
fn of_table(of_files: bool) -> Vec<Described> {
    let command = COMMANDS.iter().find(|command| command.takes == Takes::Table);
    let mut settings = command.map(Command::input_settings).unwrap_or_default();
    let reading = describe::<amostra::command::Reading>();
    settings.retain(|each| has_name(&reading, each) == of_files);
    settings
}

fn read() -> Function {
    let mut pnadc = describe::<DesignSpec>();
    pnadc.retain(|each| each.setting.name == "pnadc");
    Function {
        name: "am_read".to_owned(),
        about: "Open a table for many calls, each of which reads only the columns that it names",
        leading: vec![("data".to_owned(), TABLE.to_owned())],
        more: None,
        settings: [of_table(false), pnadc, of_table(true)].concat(),
        body: "read_table(environment(), parent.frame())".to_owned(),
        value: "A table of class \\code{\\link{am_data}}.",
    }
}

fn survey() -> Function {
    let mut seed = describe::<Options>();
    seed.retain(|each| each.setting.name == "seed");
    let data = "A design of \\pkg{survey}, \\pkg{srvyr} or \\pkg{PNADcIBGE} (see \\link{am_data}), \
                or anything that \\code{\\link{am_read}} takes.";
    Function {
        name: "am_survey".to_owned(),
        about: "Describe a survey's design once, for any number of questions",
        leading: vec![("data".to_owned(), data.to_owned())],
        more: Some(MORE_OF_TABLE),
        settings: [describe::<DesignSpec>(), of_table(false), seed].concat(),
        body: "make_design(environment(), parent.frame())".to_owned(),
        value: "A design, checked and calibrated: an \\code{\\link{am_data}} of class \\code{am_survey}.",
    }
}

fn save() -> Function {
    let path = "A name that ends in .csv, .tsv, .json, .parquet, .xlsx, .md, .html or .tex.";
    Function {
        name: "am_save".to_owned(),
        about: "Save a result as data, or as a table for readers",
        leading: vec![("x".to_owned(), RESULT.to_owned()), ("path".to_owned(), path.to_owned())],
        more: None,
        settings: describe::<Style>(),
        body: "save_result(environment())".to_owned(),
        value: "\\code{x}, invisibly.",
    }
}

fn of_command(command: &Command) -> Function {
    // `survey mean` is `am_mean`, but `survey glm` cannot be `am_glm`.
    let short = command.name.strip_prefix("survey ").filter(|name| Command::named(name).is_none());
    let (data, more) = match command.takes {
        Takes::Nothing => (None, None),
        Takes::Table => (Some(TABLE), Some(MORE_OF_TABLE)),
        Takes::Design => (Some(DESIGN), Some(MORE_OF_DESIGN)),
    };
    let mut leading = Vec::from_iter(data.map(|help| ("data".to_owned(), help.to_owned())));
    let mut settings = Vec::new();
    for each in command.settings() {
        let (name, help) = (symbol(each.setting.name), help(&each));
        if each.setting.required && each.kind == Kind::Model {
            leading.insert(0, (name, help));
        } else if each.setting.required {
            leading.push((name, help));
        } else if command.variable() == Some(each.setting.name) {
            leading.push((parameter(&each), help));
        } else {
            settings.push(each);
        }
    }
    if data.is_some() {
        let own = command.settings();
        settings.extend(of_table(false).into_iter().filter(|each| !has_name(&own, each)));
    }
    Function {
        name: format!("am_{}", short.unwrap_or(command.name).replace([' ', '-'], "_")),
        about: command.about,
        leading,
        more,
        settings,
        body: format!("run_command(\"{}\", environment(), parent.frame())", command.name),
        value: RESULT,
    }
}

impl Function {
    /// Each parameter as it is declared, with its help.
    fn parameters(&self) -> Vec<(String, String)> {
        let mut all = self.leading.clone();
        all.extend(self.more.map(|help| ("...".to_owned(), help.to_owned())));
        all.extend(self.settings.iter().map(|each| (parameter(each), help(each))));
        all
    }

    /// The parameters in brackets, on as few lines as hold them.
    fn signature(&self) -> String {
        let mut lines: Vec<String> = Vec::new();
        for (parameter, _) in self.parameters() {
            match lines.last_mut() {
                Some(line) if line.len() + parameter.len() + 3 < WIDTH => {
                    *line += &format!(", {parameter}")
                }
                _ => lines.push(format!("  {parameter}")),
            }
        }
        format!("(\n{}\n)", lines.join(",\n"))
    }

    fn code(&self) -> String {
        format!("{} <- function{} {{\n  {}\n}}\n", self.name, self.signature(), self.body)
    }

    fn page(&self) -> String {
        let Self { name, value, .. } = self;
        let item = |(parameter, help): (String, String)| {
            let name = parameter.split(" = ").next().unwrap_or_default().replace('`', "");
            format!("\\item{{{name}}}{{{help}}}\n")
        };
        let items: String = self.parameters().into_iter().map(item).collect();
        let (about, usage) = (markup(self.about), self.signature().replace('%', "\\%"));
        let title = about.split(". ").next().unwrap_or_default();
        format!(
            "% {NOTICE}\n\\name{{{name}}}\n\\alias{{{name}}}\n\\title{{{title}}}\n\
             \\description{{{about}.}}\n\\usage{{\n{name}{usage}\n}}\n\\arguments{{\n{items}}}\n\
             \\value{{{value}}}\n\
             \\seealso{{\\link{{amostra}}, on how to write columns, models and conditions.}}\n"
        )
    }
}

fn symbol(name: &str) -> String {
    let reserved = ["if", "else", "repeat", "while", "function", "for", "in", "next", "break"];
    if reserved.contains(&name) { format!("`{name}`") } else { name.to_owned() }
}

fn parameter(each: &Described) -> String {
    format!("{} = {}", symbol(each.setting.name), literal(&each.default))
}

fn literal(value: &Value) -> String {
    match value {
        Value::Null => "NULL".to_owned(),
        Value::Bool(truth) => truth.to_string().to_uppercase(),
        Value::Array(items) if items.len() == 1 => literal(&items[0]),
        Value::Array(items) => {
            format!("c({})", items.iter().map(literal).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string().trim_end_matches(".0").to_owned(),
    }
}

/// What a setting does, and how R's users write it.
fn help(each: &Described) -> String {
    let quoted: Vec<String> = each.choices.iter().map(|name| format!("`\"{name}\"`")).collect();
    let how = match (each.setting.name, each.kind) {
        ("where", _) => {
            return "Analyse only the rows that meet a condition: R code, or SQL as text. In a \
                    survey they are a domain, and the design stays whole."
                .to_owned();
        }
        ("seed", _) => {
            return "Seed of the random draws; without it, R's generator draws one.".to_owned();
        }
        ("derive", _) => " A named list of formulas is R code: `list(adult = ~ age >= 18)`.",
        ("join", _) => " A path or a data frame, or a list of them.",
        _ if !quoted.is_empty() => &format!(" Choose from {}.", quoted.join(", ")),
        (_, Kind::Column) => " A formula such as `~x`, or text.",
        (_, Kind::Named) => {
            &format!(" A named list, or text of the form `{}`.", each.placeholder())
        }
        (_, Kind::Pair) => " Two numbers.",
        (_, Kind::Statistic) => " Or a function that takes a vector for each column.",
        (_, Kind::Model) => " A result that has a model will do.",
        _ => "",
    };
    markup(&format!("{}.{how}", each.setting.help))
}

/// Text with code in backticks, as Rd.
fn markup(text: &str) -> String {
    let escaped = ['\\', '%', '{', '}']
        .iter()
        .fold(text.to_owned(), |text, sign| text.replace(*sign, &format!("\\{sign}")));
    let stretch = |(at, text): (usize, &str)| {
        if at % 2 == 0 { text.to_owned() } else { format!("\\verb{{{text}}}") }
    };
    escaped.split('`').enumerate().map(stretch).collect()
}
