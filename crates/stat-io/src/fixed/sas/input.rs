//! The INPUT statement: column, formatted and list input, and the controls of its pointer.

use foldhash::{HashMap, HashSet};

use super::informats::{Informat, Informats, decimals};
use super::tokens::{Token, Tokens};
use super::{Fault, MAX_POSITION};
use crate::error::Shown;
use crate::fixed::layout::{LayoutField, Start};
use crate::table::MAX_COLUMNS;

/// The fields of a record, as INPUT statements add them.
#[derive(Default)]
pub(super) struct Fields {
    pub list: Vec<LayoutField>,
    /// What LENGTH, INFORMAT and ATTRIB statements say of a name, in lower case.
    pub declared: HashMap<String, Informat>,
    pub has_input: bool,
    /// Whether a trailing `@` keeps the line for the next INPUT statement.
    pub holds_line: bool,
    names: HashSet<String>,
    pointer: Start,
}

/// An entry of a list of informats, such as `(2. +1 $3.)`.
#[derive(Clone)]
enum Entry {
    Move(Start),
    Read(Informat),
}

impl Fields {
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(&name.to_lowercase())
    }

    pub fn read(&mut self, tokens: &mut Tokens, informats: &Informats) -> Result<(), Fault> {
        (self.has_input, self.holds_line) = (true, false);
        while let Some(token) = tokens.next() {
            match token.text {
                "@" if tokens.rest.is_empty() => self.holds_line = true,
                "@" | "+" => self.advance(movement(&token, tokens)?),
                "#" if tokens.skip("1") => self.pointer = Start::At(0),
                "#" | "/" => {
                    let number = tokens.next_if(|_| token.is("#")).map_or("", |next| next.text);
                    let control = format!("{}{number}", token.text);
                    let problem = format!(
                        "{} makes a record of several lines, which is not supported",
                        Shown(&control)
                    );
                    return Err(Fault::at(token.line, problem));
                }
                "(" => self.read_group(tokens, informats)?,
                _ => self.read_field(&token, tokens, informats)?,
            }
        }
        Ok(())
    }

    fn advance(&mut self, movement: Start) {
        self.pointer = match (self.pointer, movement) {
            (Start::At(at), Start::After(gap)) => Start::At(at.saturating_add_signed(gap)),
            (Start::After(earlier), Start::After(gap)) => Start::After(earlier + gap),
            (_, position) => position,
        };
    }

    fn read_field(
        &mut self,
        first: &Token,
        tokens: &mut Tokens,
        informats: &Informats,
    ) -> Result<(), Fault> {
        let mut names = names(first, tokens)?;
        let last_name = names.pop().unwrap_or_default();
        for name in names {
            self.push_listed(name, None, false, &tokens.last)?;
        }
        // `?` only silences SAS's log.
        let (mut is_code, mut is_listed) = (false, false);
        while let Some(modifier) = tokens.next_if(|token| token.is_any(&["$", ":", "?"])) {
            is_code |= modifier.is("$");
            is_listed |= modifier.is(":");
        }
        if let Some(token) = tokens.next_if(|token| token.text.contains('.')) {
            let informat = informats.get(&token, is_code)?;
            if is_listed {
                return self.push_listed(last_name, Some(informat), is_code, &token);
            }
            return self.push_formatted(last_name, informat, &token);
        }
        let Some(from) = tokens.next_if(is_digits) else {
            return self.push_listed(last_name, None, is_code, &tokens.last);
        };
        let (start, informat) = columns(&from, tokens)?;
        self.pointer = Start::At(start);
        self.push_formatted(last_name, Informat { is_code, ..informat }, &tokens.last)
    }

    /// `(a b1-b3) (2. +1 3*$1.)`, whose informats are used again until the names run out.
    fn read_group(&mut self, tokens: &mut Tokens, informats: &Informats) -> Result<(), Fault> {
        let mut group = Vec::new();
        while !tokens.skip(")") {
            group.extend(names(&tokens.require()?, tokens)?);
            check_count(group.len(), &tokens.last)?;
        }
        if !tokens.require()?.is("(") {
            return Err(Fault::unsupported(&tokens.last));
        }
        let mut entries = Vec::new();
        while !tokens.skip(")") {
            let mut token = tokens.require()?;
            let mut times = 1;
            if is_digits(&token) && tokens.skip("*") {
                times = position(&token)?;
                token = tokens.require()?;
            }
            let entry = match token.text {
                "," => continue,
                "@" | "+" => Entry::Move(movement(&token, tokens)?),
                "$" => Entry::Read(informats.get(&tokens.require()?, true)?),
                _ => Entry::Read(informats.get(&token, false)?),
            };
            check_count(entries.len() + times, &token)?;
            entries.extend(std::iter::repeat_n(entry, times));
        }
        let mut entries = entries.iter().cycle().take(4 * MAX_COLUMNS);
        for name in group {
            loop {
                match entries.next() {
                    Some(Entry::Move(movement)) => self.advance(*movement),
                    Some(Entry::Read(informat)) => {
                        break self.push_formatted(name, informat.clone(), &tokens.last)?;
                    }
                    None => return Err(no_width(&name, &tokens.last)),
                }
            }
        }
        Ok(())
    }

    fn push_formatted(
        &mut self,
        name: String,
        informat: Informat,
        at: &Token,
    ) -> Result<(), Fault> {
        let width = informat.width.ok_or_else(|| no_width(&name, at))?;
        self.push(name, informat, at)?;
        self.pointer = match self.pointer {
            Start::At(start) => Start::At(start + width),
            Start::After(_) => Start::After(0),
        };
        Ok(())
    }

    /// List input reads the next word, and leaves the pointer past the blank that ends it.
    fn push_listed(
        &mut self,
        name: String,
        informat: Option<Informat>,
        is_code: bool,
        at: &Token,
    ) -> Result<(), Fault> {
        let informat = informat.or_else(|| self.declared.get(&name.to_lowercase()).cloned());
        self.push(name, Informat { width: None, is_code, ..informat.unwrap_or_default() }, at)?;
        self.pointer = Start::After(1);
        Ok(())
    }

    fn push(&mut self, name: String, informat: Informat, at: &Token) -> Result<(), Fault> {
        check_count(self.list.len() + 1, at)?;
        let key = name.to_lowercase();
        let is_code = informat.is_code || self.declared.get(&key).is_some_and(|own| own.is_code);
        if !self.names.insert(key) {
            return Err(Fault::at(at.line, format!("the field {} appears twice", Shown(&name))));
        }
        self.list.push(LayoutField {
            name,
            start: if let Start::At(start) = self.pointer { start } else { 0 },
            width: informat.width.unwrap_or(0),
            is_code,
            decimals: informat.decimals,
            label: at.comment.split_whitespace().collect::<Vec<_>>().join(" "),
            from: self.pointer,
            missing: informat.missing,
        });
        Ok(())
    }
}

fn is_digits(token: &Token) -> bool {
    token.text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A position or a count, from 1.
fn position(token: &Token) -> Result<usize, Fault> {
    let position = token.text.parse().ok().filter(|n| (1..=MAX_POSITION).contains(n));
    position
        .ok_or_else(|| Fault::at(token.line, format!("{} is not a position", Shown(token.text))))
}

fn no_width(name: &str, at: &Token) -> Fault {
    Fault::at(at.line, format!("the informat of {} has no width", Shown(name)))
}

pub(super) fn check_count(count: usize, at: &Token) -> Result<(), Fault> {
    if count > MAX_COLUMNS {
        return Err(Fault::at(
            at.line,
            format!("more than {MAX_COLUMNS} fields, which is the limit"),
        ));
    }
    Ok(())
}

/// What follows the `control`: `@5`, `@(5)`, `+2` or `+(-2)`.
fn movement(control: &Token, tokens: &mut Tokens) -> Result<Start, Fault> {
    if control.is("@") && tokens.skip("@") {
        let problem = "`@@` puts several records on a line, which is not supported";
        return Err(Fault::at(control.line, problem));
    }
    let is_bracketed = tokens.skip("(");
    let is_back = control.is("+") && tokens.skip("-");
    let number = tokens.require()?;
    let distance = if control.is("+") && number.is("0") { 0 } else { position(&number)? };
    if is_bracketed && !tokens.require()?.is(")") {
        return Err(Fault::unsupported(&tokens.last));
    }
    if control.is("+") {
        return Ok(Start::After(if is_back { -(distance as isize) } else { distance as isize }));
    }
    // In `@5 age 3`, SAS would read column 3; whoever wrote it meant the width `3.`.
    let mut ahead = tokens.rest.iter().filter(|token| !token.is("$"));
    if let (Some(name), Some(column)) = (ahead.next(), ahead.next())
        && name.is_name()
        && is_digits(column)
        && position(column)? != distance
        && !ahead.next().is_some_and(|token| token.is("-"))
    {
        let (width, name) = (Shown(column.text), Shown(name.text));
        return Err(Fault::at(column.line, format!("the width {width} of {name} lacks its dot")));
    }
    Ok(Start::At(distance - 1))
}

/// Column input, as in `3-7 .2`: the offset of the field, and its width and decimals.
fn columns(from: &Token, tokens: &mut Tokens) -> Result<(usize, Informat), Fault> {
    let first = position(from)?;
    let (mut last, mut digits) = (first, None);
    if tokens.skip("-") {
        let to = tokens.require()?;
        let joined = to.text.split_once('.');
        last = position(&Token { text: joined.map_or(to.text, |parts| parts.0), ..to })?;
        digits = joined.map(|parts| parts.1);
    }
    if last < first {
        return Err(Fault::at(from.line, format!("the columns {first}-{last} run backwards")));
    }
    if digits.is_none() {
        let apart = tokens.next_if(|token| token.text.starts_with('.') || is_digits(token));
        digits = apart.map(|token| token.text.trim_start_matches('.'));
    }
    let decimals =
        decimals(digits.unwrap_or("")).ok_or_else(|| Fault::unsupported(&tokens.last))?;
    Ok((first - 1, Informat { width: Some(last - first + 1), decimals, ..Informat::default() }))
}

/// A name, or the names of a numbered range such as `wt01-wt80`.
pub(super) fn names(first: &Token, tokens: &mut Tokens) -> Result<Vec<String>, Fault> {
    if !first.is_name() {
        return Err(Fault::unsupported(first));
    }
    if !tokens.skip("-") {
        return Ok(vec![first.text.to_owned()]);
    }
    let last = tokens.require()?;
    let [(stem, from), (last_stem, to)] = [first.text, last.text]
        .map(|name| name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len()));
    match (from.parse::<usize>(), to.parse::<usize>()) {
        (Ok(low), Ok(high)) if low <= high && stem.eq_ignore_ascii_case(last_stem) => {
            check_count(high - low, &last)?;
            let width = from.len();
            Ok((low..=high).map(|number| format!("{stem}{number:0width$}")).collect())
        }
        _ => {
            let range = format!("{}-{}", first.text, last.text);
            Err(Fault::at(last.line, format!("{} is not a numbered range", Shown(&range))))
        }
    }
}
