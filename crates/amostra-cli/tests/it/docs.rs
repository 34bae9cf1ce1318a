//! Runs the `console` blocks of the manual, and the examples in `--help`.
//!
//! A block holds commands (`$ amostra …`, continued by a trailing backslash), each followed by what
//! it prints. A line `...` stands for any lines, and a command followed by nothing need only succeed.

use std::path::PathBuf;

use crate::common::{Folder, root};

const PROGRAMS: [&str; 2] = ["amostra ", "cargo run --release -p amostra-cli -- "];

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
            let arguments = PROGRAMS.iter().find_map(|program| command.strip_prefix(program));
            let output = folder.run(arguments.expect("a command of ours"));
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

/// A doctest would not start in the workspace's root, as the README's reader does.
#[test]
fn the_readme_shows_rust_that_runs() -> Result<(), Box<dyn std::error::Error>> {
    std::env::set_current_dir(root())?;
    use amostra::survey::{DesignSpec, Statistic, Survey};
    use amostra::{Data, Options};

    let design = DesignSpec {
        weights: Some("pw".into()),
        clusters: vec!["dnum".into()],
        fpc: vec!["fpc".into()],
        ..DesignSpec::default()
    };
    let mean = Survey::new(design, Statistic::Mean { y: vec!["api00".into()] });
    let means = mean.run(&Data::open("fixtures/apiclus1.csv")?, &Options::by(&["stype"]))?;
    assert!((means.numbers("estimate")?[0] - 648.87).abs() < 0.005);

    let readme = std::fs::read_to_string("README.md")?;
    let block = readme.split("```rust\n").nth(1).and_then(|rest| rest.split("```").next());
    let this_test: Vec<&str> = include_str!("docs.rs").lines().map(str::trim).collect();
    let shown: Vec<&str> = block.expect("a block of Rust").lines().map(str::trim).collect();
    assert!(this_test.windows(shown.len()).any(|lines| lines == shown));
    Ok(())
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| -> String {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
    };
    for path in pages() {
        let page = std::fs::read_to_string(&path).unwrap();
        let links = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = || {
                let text = std::fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            let is_sound = target.exists() && (heading.is_empty() || has_heading());
            assert!(is_sound, "{} links to {link}", path.display());
        }
    }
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
