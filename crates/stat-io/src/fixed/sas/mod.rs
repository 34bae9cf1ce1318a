//! What a SAS program says of its file. Whatever could change a value or a row, and is not done
//! here, is refused.

mod informats;
mod input;
mod tokens;

use foldhash::HashMap;

pub(super) use self::informats::is_missing_value;
use self::informats::{Informat, Informats};
use self::input::Fields;
use self::tokens::{Statement, Token, Tokens, statements};
use super::layout::{LayoutField, Reading};
use crate::error::Shown;

const MAX_POSITION: usize = 32 << 20;

/// Statements that leave the rows and values of a DATA step as they are read.
const HARMLESS: [&str; 10] =
    ["format", "keep", "drop", "retain", "array", "libname", "filename", "ods", "dm", "comment"];
/// Likewise, options of INFILE that take a value.
const HARMLESS_OPTIONS: [&str; 9] =
    ["termstr", "encoding", "end", "length", "line", "column", "filename", "blksize", "n"];

/// Why a program is refused.
pub(super) struct Fault {
    pub line: Option<usize>,
    pub problem: String,
}

impl Fault {
    fn at(line: usize, problem: impl Into<String>) -> Self {
        Self { line: Some(line), problem: problem.into() }
    }

    fn unsupported(token: &Token) -> Self {
        Self::at(token.line, format!("{} is not supported here", Shown(token.text)))
    }
}

pub(super) fn parse(text: &str) -> Result<(Vec<LayoutField>, Reading), Fault> {
    let mut program = Program::default();
    for statement in statements(text)? {
        program.read(&statement)?;
    }
    program.finish()
}

#[derive(Default)]
struct Program<'a> {
    has_data_step: bool,
    is_in_data_step: bool,
    /// How many DO groups are open.
    depth: usize,
    fields: Fields,
    informats: Informats,
    reading: Reading,
    /// By name, in lower case.
    labels: HashMap<String, String>,
    assigned: Vec<Token<'a>>,
}

impl<'a> Program<'a> {
    fn read(&mut self, statement: &Statement<'a>) -> Result<(), Fault> {
        let mut tokens = Tokens::after_first(&statement.tokens);
        let first = tokens.last;
        let keyword = first.text.to_ascii_lowercase();
        match keyword.as_str() {
            _ if tokens.rest.first().is_some_and(|next| next.is("=")) && self.is_in_data_step => {
                self.assigned.push(first);
            }
            "data" => self.begin_step(tokens)?,
            "run" | "proc" | "quit" => self.is_in_data_step = false,
            "options" | "option" => check_rows_kept(tokens.rest, &["obs", "firstobs"])?,
            "invalue" => _ = self.informats.define(tokens),
            "missing" => {
                let letters = tokens.rest.iter().flat_map(|token| token.text.bytes());
                self.reading.missing_letters.extend(letters.map(|c| c.to_ascii_uppercase()));
            }
            "infile" => self.read_infile(tokens)?,
            "input" => self.read_input(tokens, statement.is_ended)?,
            // A list of fields may stand alone, without the word INPUT.
            "@" => {
                self.fields.holds_line = true;
                tokens.rest = &statement.tokens;
                self.read_input(tokens, statement.is_ended)?;
            }
            "length" | "informat" | "attrib" if self.is_in_data_step || !self.has_data_step => {
                self.declare(tokens)?;
            }
            "label" if self.is_in_data_step => self.read_labels(tokens.rest),
            "%" if tokens.rest.first().is_some_and(|t| t.is_any(&["let", "put", "mend"])) => {}
            _ if first.is_any(&HARMLESS) || !self.is_in_data_step => {}
            _ if keyword.starts_with("title") || keyword.starts_with("footnote") => {}
            _ => self.read_logic(&statement.tokens)?,
        }
        Ok(())
    }

    fn begin_step(&mut self, tokens: Tokens) -> Result<(), Fault> {
        if self.has_data_step {
            let problem =
                "a second DATA step is not supported; keep only the one that reads the file";
            return Err(Fault::at(tokens.last.line, problem));
        }
        (self.has_data_step, self.is_in_data_step) = (true, true);
        check_rows_kept(tokens.rest, &["where", "rename"])
    }

    fn read_infile(&mut self, mut tokens: Tokens) -> Result<(), Fault> {
        (self.has_data_step, self.is_in_data_step) = (true, true);
        // The name of the file.
        tokens.next();
        while let Some(option) = tokens.next() {
            if !tokens.skip("=") {
                if option.is_any(&["dsd", "expandtabs"]) {
                    return Err(Fault::unsupported(&option));
                }
                self.reading.allows_short_lines |= option.is_any(&["missover", "truncover"]);
                continue;
            }
            let value = tokens.require()?;
            match (option.text.to_ascii_lowercase().as_str(), value.text.parse::<usize>()) {
                ("lrecl", len) => self.reading.record_len = len.ok(),
                ("firstobs", Ok(line @ 1..)) => self.reading.skipped_lines = line - 1,
                ("obs", _) if value.is("max") => {}
                ("recfm", _) if value.is_any(&["v", "f"]) => {}
                _ if option.is_any(&HARMLESS_OPTIONS) => {}
                _ => return Err(unsupported_option(&option)),
            }
        }
        Ok(())
    }

    fn read_input(&mut self, mut tokens: Tokens, is_ended: bool) -> Result<(), Fault> {
        let line = tokens.last.line;
        if self.depth > 0 {
            return Err(Fault::at(line, "an INPUT statement under IF or DO is not supported"));
        }
        if self.fields.has_input && !self.fields.holds_line {
            let problem = "a second INPUT statement reads a second line, which is not supported";
            return Err(Fault::at(line, problem));
        }
        (self.has_data_step, self.is_in_data_step) = (true, true);
        self.fields.read(&mut tokens, &self.informats)?;
        if !is_ended && self.fields.list.last().is_some_and(|field| field.width == 0) {
            return Err(Fault::at(tokens.last.line, "the last field is unfinished"));
        }
        Ok(())
    }

    /// LENGTH, INFORMAT and ATTRIB give lists of names, each followed by what holds for it.
    fn declare(&mut self, mut tokens: Tokens) -> Result<(), Fault> {
        let statement = tokens.last;
        let (mut names, mut is_list_ended) = (Vec::new(), false);
        while let Some(mut token) = tokens.next() {
            let mut attribute = statement;
            if tokens.skip("=") {
                (attribute, token) = (token, tokens.require()?);
            } else if token.is_name() {
                if std::mem::take(&mut is_list_ended) {
                    names.clear();
                }
                names.extend(input::names(&token, &mut tokens)?);
                input::check_count(names.len() + self.fields.declared.len(), &token)?;
                continue;
            }
            is_list_ended = true;
            let is_code = token.is("$");
            if is_code {
                token = tokens.require()?;
            }
            for name in names.iter().map(|name| name.to_lowercase()) {
                if attribute.is("label") {
                    self.labels.extend(token.string().map(|label| (name, label)));
                } else if attribute.is("informat") {
                    self.fields.declared.insert(name, self.informats.get(&token, is_code)?);
                } else if is_code {
                    self.fields.declared.insert(name, Informat { is_code, ..Informat::default() });
                }
            }
        }
        Ok(())
    }

    fn read_labels(&mut self, tokens: &[Token]) {
        for entry in tokens.windows(3).filter(|entry| entry[1].is("=")) {
            self.labels
                .extend(entry[2].string().map(|label| (entry[0].text.to_lowercase(), label)));
        }
    }

    /// Lets through only what computes columns, under any condition.
    fn read_logic(&mut self, mut tokens: &[Token<'a>]) -> Result<(), Fault> {
        let first = tokens[0];
        loop {
            let then = tokens.iter().position(|token| token.is("then"));
            match tokens {
                [name, equals, ..] if equals.is("=") => self.assigned.push(*name),
                [word, rest @ ..] if word.is("else") => {
                    tokens = rest;
                    continue;
                }
                [word, ..] if word.is("if") && then.is_some() => {
                    tokens = &tokens[then.unwrap_or(0) + 1..];
                    continue;
                }
                [word] if word.is("do") => self.depth += 1,
                [word] if word.is("end") => self.depth = self.depth.saturating_sub(1),
                [] => {}
                [word, rest @ ..] => {
                    let name = rest.first().filter(|_| word.is("%")).map_or("", |name| name.text);
                    let problem = format!(
                        "the statement {} is not supported, and may change the rows or their values",
                        Shown(&format!("{}{name}", word.text))
                    );
                    return Err(Fault::at(first.line, problem));
                }
            }
            return Ok(());
        }
    }

    fn finish(mut self) -> Result<(Vec<LayoutField>, Reading), Fault> {
        if self.fields.list.is_empty() {
            let problem = "no fields; list them after INPUT, as in `@1 uf $2.` or `age 3-5`";
            return Err(Fault { line: None, problem: problem.into() });
        }
        if let Some(name) = self.assigned.iter().find(|name| self.fields.has(name.text)) {
            let problem = format!(
                "a statement changes {}, which is not supported; remove it, and derive the column",
                Shown(name.text)
            );
            return Err(Fault::at(name.line, problem));
        }
        self.reading.computed = self.assigned.iter().map(|name| name.text.to_owned()).collect();
        self.reading.computed.sort();
        self.reading.computed.dedup();
        for field in &mut self.fields.list {
            if let Some(label) = self.labels.get(&field.name.to_lowercase()) {
                field.label = label.split_whitespace().collect::<Vec<_>>().join(" ");
            }
        }
        Ok((self.fields.list, self.reading))
    }
}

fn unsupported_option(option: &Token) -> Fault {
    let option_name = format!("{}=", option.text);
    Fault::at(option.line, format!("the option {} is not supported", Shown(&option_name)))
}

/// Refuses these options, but for `obs=max` and `firstobs=1`.
fn check_rows_kept(tokens: &[Token], options: &[&str]) -> Result<(), Fault> {
    let is_refused = |set: &&[Token]| {
        let is_default = set[2].is(if set[0].is("obs") { "max" } else { "1" });
        set[0].is_any(options) && set[1].is("=") && !is_default
    };
    tokens.windows(3).find(is_refused).map_or(Ok(()), |set| Err(unsupported_option(&set[0])))
}
