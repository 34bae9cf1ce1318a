//! The program's subcommands and flags, made from the library's commands and settings.

use std::ffi::OsString;

use amostra::Options;
use amostra::command::{COMMANDS, Command, Takes};
use amostra::report::Style;
use amostra::settings::{Described, Kind, describe};
use clap::{Arg, ArgAction, ArgMatches, Args, value_parser};
use clap_complete::Shell;
use serde_json::Value;

use crate::arguments::{FILES, flag, is_positional};
use crate::examples::{FORMULAS, examples};
use crate::output::Output;

/// The words under which commands are gathered.
const GROUPS: [(&str, &str); 2] = [
    ("survey", "Estimate from a complex survey, weight it, or plan and draw one"),
    ("em", "Fit latent-variable models and mixtures by EM, and study the estimator by simulation"),
];

/// Settings that any command takes, and also before its name.
const GLOBAL: [&str; 3] = ["level", "seed", "out"];

/// The whole program. Only the commands that are `wanted` get their flags.
pub fn program(wanted: &dyn Fn(&str) -> bool) -> clap::Command {
    let shared =
        describe::<Options>().into_iter().filter(|each| GLOBAL.contains(&each.setting.name));
    let mut program = Output::augment_args(named("amostra", ""))
        .about("Estimates from a sample, with an honest measure of their uncertainty")
        .version(env!("CARGO_PKG_VERSION"))
        .term_width(100)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args(shared.map(|each| argument(&each).global(true)));
    for command in COMMANDS {
        let mut own = named(command.name, command.about);
        if wanted(command.name) {
            own = with_arguments(own, command);
        }
        let Some((group, about)) =
            GROUPS.into_iter().find(|(group, _)| command.name.starts_with(&format!("{group} ")))
        else {
            program = program.subcommand(own);
            continue;
        };
        if program.find_subcommand(group).is_none() {
            let group = named(group, about).subcommand_required(true).arg_required_else_help(true);
            program = program.subcommand(group);
        }
        // `mut_subcommand` moves the group to the end, where it already is.
        program = program.mut_subcommand(group, |group| group.subcommand(own));
    }
    let shell =
        Arg::new("shell").required(true).help("The shell").value_parser(value_parser!(Shell));
    let about = "Print a script that completes amostra's commands in a shell";
    program.subcommand(named("completions", about).arg(shell))
}

/// The script that `completions` prints.
pub fn completions(matches: &ArgMatches) -> Vec<u8> {
    let mut script = Vec::new();
    if let Some(&shell) = matches.get_one::<Shell>("shell") {
        clap_complete::generate(shell, &mut program(&|_| true), "amostra", &mut script);
    }
    script
}

fn named(name: &'static str, about: &'static str) -> clap::Command {
    let word = name.rsplit(' ').next().unwrap_or(name);
    clap::Command::new(word).about(about).after_help(examples(name))
}

fn with_arguments(mut own: clap::Command, command: &Command) -> clap::Command {
    if command.takes != Takes::Nothing {
        let help = "Tables to stack by column name; `-` is standard input";
        let files = Arg::new(FILES).value_name("FILE").required(true).help(help);
        own = own.arg(files.action(ArgAction::Append).value_parser(value_parser!(OsString)));
    }
    for each in command.settings().iter().chain(&command.input_settings()) {
        let usage = |words: &str| format!("amostra {} [OPTIONS] {words}", command.name);
        own = match each.kind {
            Kind::Model if is_positional(each) => own.override_usage(usage("<MODEL> <FILE>...")),
            _ if is_positional(each) => own
                .override_usage(usage(if each.is_list {
                    "<FILE>... <FORMULA>..."
                } else {
                    "<FILE>... <FORMULA>"
                }))
                .long_about(format!("{}\n\n{FORMULAS}", command.about)),
            _ if GLOBAL.contains(&each.setting.name) => own,
            _ => own.arg(argument(each)),
        };
    }
    own.args(describe::<Style>().iter().map(argument))
}

fn argument(each: &Described) -> Arg {
    let setting = &each.setting;
    let mut argument = match flag(setting.name).strip_prefix("--") {
        Some(long) => Arg::new(setting.name).long(long.to_owned()),
        None => Arg::new(setting.name).short(setting.name.chars().next()),
    };
    argument = argument.required(setting.required).help(help(each));
    if !setting.alias.is_empty() {
        argument = argument.alias(setting.alias);
    }
    if !setting.section.is_empty() {
        argument = argument.help_heading(setting.section);
    }
    if each.kind == Kind::Flag {
        return argument.action(ArgAction::SetTrue);
    }
    let may_be_signed =
        matches!(each.kind, Kind::Number | Kind::Pair | Kind::Text | Kind::Expression);
    argument
        .action(if each.is_list { ArgAction::Append } else { ArgAction::Set })
        .allow_hyphen_values(may_be_signed)
        .value_name(each.placeholder())
}

fn help(each: &Described) -> String {
    let mut help = each.setting.help.to_owned();
    if each.setting.repeated {
        help += "; repeatable";
    }
    match each.default_text() {
        Some(default) if each.default != Value::Bool(false) => {
            format!("{help} [default: {default}]")
        }
        _ => help,
    }
}
