//! Runs the `console` blocks of the manual, and the examples in `--help`.
//!
//! A block holds commands (`$ amostra …`, continued by a trailing backslash), each followed by what
//! it prints. A line `...` stands for any lines, and a command followed by nothing need only succeed.

use std::path::PathBuf;

use crate::common::{Folder, root};

/// Each command of a page, with the lines that should follow it.
fn commands_of(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            match (line.strip_prefix("$ "), commands.last_mut()) {
                (Some(command), _) => commands.push((command.to_owned(), Vec::new())),
                (None, Some((command, _))) if command.ends_with('\\') => {
                    command.replace_range(command.len() - 1.., line)
                }
                (None, Some((_, expected))) => expected.push(line),
                (None, None) => panic!("a console block starts with `{line}`"),
            }
        }
    }
    commands
}

fn matches(expected: &[&str], found: &[&str]) -> bool {
    match expected {
        [] => found.is_empty(),
        ["...", rest @ ..] => (0..=found.len()).any(|skipped| matches(rest, &found[skipped..])),
        [line, rest @ ..] => found.first() == Some(line) && matches(rest, &found[1..]),
    }
}

fn pages() -> Vec<PathBuf> {
    let folders = ["", "docs", "docs/methods", "docs/coverage"].into_iter();
    let entries = folders.flat_map(|folder| std::fs::read_dir(root().join(folder)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

#[test]
fn the_manual_shows_what_the_commands_print() {
    let mut faults = Vec::new();
    for path in pages() {
        let (page, folder) = (std::fs::read_to_string(&path).unwrap(), Folder::new());
        for (command, expected) in commands_of(&page) {
            let output = folder.run(command.strip_prefix("amostra ").expect("a command of ours"));
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            let printed = printed.replace(&format!("{}/", root().display()), "");
            let as_shown = matches(
                expected.join("\n").trim_end().lines().collect::<Vec<_>>().as_slice(),
                &printed.lines().collect::<Vec<_>>(),
            );
            if !(as_shown || expected.is_empty() && output.status.success()) {
                faults.push(format!("{}\n$ {command}\n{printed}", path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "these commands print otherwise:\n\n{}", faults.join("\n"));
}

#[test]
fn every_command_has_an_example_and_those_on_fixtures_run() {
    let mut pending = vec![String::new()];
    while let Some(name) = pending.pop() {
        let folder = Folder::new();
        let help = folder.text(&format!("{name} --help")).replace("\\\n", "");
        let subcommands = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let subcommands = subcommands.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        pending.extend(
            subcommands
                .filter(|sub| !["", "help"].contains(sub))
                .map(|sub| format!("{name} {sub}")),
        );

        let examples: Vec<&str> =
            help.lines().filter_map(|line| line.trim().strip_prefix("amostra ")).collect();
        assert!(!examples.is_empty(), "`amostra{name} --help` shows no example");
        for example in examples.iter().filter(|example| example.contains("fixtures/")) {
            folder.text(example);
        }
    }
}
