//! The manual's tables of options.

use amostra::Options;
use amostra::command::{COMMANDS, Reading, Selection, Takes};
use amostra::report::Style;
use amostra::settings::{Described, Kind, describe};
use amostra::survey::DesignSpec;

const INTRODUCTION: &str = "\
# Reference

Every command with its options. `cargo xtask generate` writes this page from the library's settings.
On the command line `margin_of_error` is `--margin-of-error`, `x` and `y` are `-x` and `-y`, and a
required formula or model stands among the files. [Using the command](command.md) has the options
for output.
";

pub fn page() -> String {
    let shared = describe::<Options>();
    let mut page = INTRODUCTION.to_owned();
    page += &format!("\n## Shared options\n\n{}", table(&shared));
    page += &format!(
        "\n## Data\n\n{}",
        table(&[describe::<Selection>(), describe::<Reading>()].concat())
    );
    page += &format!("\n## Design\n\n{}", table(&describe::<DesignSpec>()));
    page += &format!("\n## Tables and plots\n\n{}", table(&describe::<Style>()));
    for command in COMMANDS {
        let is_shared =
            |each: &Described| shared.iter().any(|s| s.setting.name == each.setting.name);
        let (also, own): (Vec<_>, Vec<_>) = command.settings().into_iter().partition(is_shared);
        let mut also: Vec<String> =
            also.iter().map(|each| format!("`{}`", each.setting.name)).collect();
        also.extend(match command.takes {
            Takes::Nothing => None,
            Takes::Table => Some("the options of [data](#data)".to_owned()),
            Takes::Design => Some("the options of [data](#data) and [design](#design)".to_owned()),
        });
        page += &format!(
            "\n## {}\n\n{}. It also takes {}.\n",
            command.name,
            command.about,
            also.join(", ")
        );
        if !own.is_empty() {
            page += &format!("\n{}", table(&own));
        }
    }
    page
}

fn table(settings: &[Described]) -> String {
    let mut table = "| Option | Value | Meaning | Default |\n|---|---|---|---|\n".to_owned();
    for each in settings {
        let is_flag = each.kind == Kind::Flag;
        let value = if is_flag { String::new() } else { format!("`{}`", each.placeholder()) };
        let default = match each.default_text() {
            _ if each.setting.required => "required".to_owned(),
            Some(default) if !is_flag => format!("`{default}`"),
            _ => String::new(),
        };
        let more = if each.setting.repeated { "; repeatable" } else { "" };
        let cells = [
            format!("`{}`", each.setting.name),
            value,
            format!("{}{more}", each.setting.help),
            default,
        ];
        table += &format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    }
    table
}
