//! Recursive descent over a formula, with R's precedence: `^`, then `:`, then `*` and `/`, then
//! `+` and `-`.

use super::basis::{Basis, Shape};
use super::{AbsorbedTerm, Formula, FormulaError, MAX_BASIS, Variable};
use crate::{Expr, MAX_DEPTH};

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Node {
    Variable(Variable),
    Offset(Variable),
    Dot,
    /// `1` or `0`.
    Intercept(bool),
    /// Operators applied from left to right, kept flat so that a long sum needs no deep stack.
    Chain(Box<Node>, Vec<(Operator, Node)>),
    Power(Box<Node>, usize),
    /// What stands before a leading sign.
    Nothing,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Remove,
    Cross,
    Nest,
    Interact,
}

/// The operators from the loosest to the tightest.
const LEVELS: [&[(char, Operator)]; 3] = [
    &[('+', Operator::Add), ('-', Operator::Remove)],
    &[('*', Operator::Cross), ('/', Operator::Nest)],
    &[(':', Operator::Interact)],
];

type Parsed<T> = Result<T, FormulaError>;

pub(super) fn formula(text: &str) -> Parsed<Formula> {
    let mut parser = Parser { text, at: 0, depth: 0 };
    if text.is_empty() || text.starts_with('~') {
        return Err(parser.error("a formula starts with its response, as in `y ~ x`"));
    }
    let counts = parser.counts()?;
    let left = match &counts {
        Some(counts) => Node::Variable(
            share(&text[..parser.at], counts).map_err(|problem| parser.error_at(0, &problem))?,
        ),
        None => parser.atom()?,
    };
    let Node::Variable(response @ Variable { basis: None, .. }) = left else {
        return Err(parser.error_at(
            0,
            "the response must be a column, or a function such as log(y) or I(a / b)",
        ));
    };
    if !parser.take('~') {
        let next = parser.peek();
        return Err(parser.error(match next {
            Some('+' | '-' | '*' | '/' | '^' | '>' | '<') => {
                "expected `~`; put a computed response in I(…), and an odd name in backticks"
            }
            Some(letter) if is_name_letter(letter) => {
                "expected `~`; put a name with spaces in backticks"
            }
            _ => "expected `~`, as in `y ~ x`",
        }));
    }
    let right = parser.chain(0)?;
    let absorbed = if parser.take('|') { parser.absorbed()? } else { Vec::new() };
    match parser.peek() {
        None => Ok(Formula { text: text.to_owned(), response, counts, right, absorbed }),
        Some(_) => Err(parser.unexpected()),
    }
}

struct Parser<'a> {
    text: &'a str,
    /// In bytes.
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// The successes and failures, if the formula starts with `cbind`.
    fn counts(&mut self) -> Parsed<Option<[Variable; 2]>> {
        let rest = self.text.strip_prefix("cbind").map(str::trim_start);
        let Some(rest) = rest.filter(|rest| rest.starts_with('(')) else { return Ok(None) };
        self.at = self.text.len() - rest.len();
        let length = bracketed(rest).ok_or_else(|| self.error("this bracket is never closed"))?;
        let [successes, failures] = split_arguments(&rest[1..length - 1])[..] else {
            return Err(
                self.error("`cbind` takes the successes and the failures, as in cbind(k, n - k)")
            );
        };
        let count = |text| operand(text).map_err(|problem| self.error(&problem));
        let counts = [count(successes)?, count(failures)?];
        self.at += length;
        Ok(Some(counts))
    }

    /// What follows `|`. R's fixest writes a combination as `a^b`.
    fn absorbed(&mut self) -> Parsed<Vec<AbsorbedTerm>> {
        let (mut terms, mut variables) = (Vec::new(), Vec::new());
        loop {
            self.peek();
            let start = self.at;
            let Node::Variable(variable @ Variable { basis: None, .. }) = self.atom()? else {
                return Err(
                    self.error_at(start, "only factors can be absorbed, as in `y ~ x | a + b:c`")
                );
            };
            variables.push(variable);
            if self.take(':') || self.take('^') {
                continue;
            }
            terms.push(AbsorbedTerm { variables: std::mem::take(&mut variables) });
            match self.peek() {
                _ if self.take('+') => {}
                Some('[') => {
                    return Err(
                        self.error("slopes cannot be absorbed; write factor(a):x before `|`")
                    );
                }
                Some('|' | '~') => {
                    return Err(self.error("instrumental variables are not supported"));
                }
                Some('*' | '/' | '-') => {
                    return Err(self.error("absorbed effects take only `+` and `:`"));
                }
                _ => return Ok(terms),
            }
        }
    }

    fn chain(&mut self, level: usize) -> Parsed<Node> {
        let Some(operators) = LEVELS.get(level) else { return self.power() };
        self.peek();
        let start = self.at;
        let is_signed = level == 0 && matches!(self.peek(), Some('+' | '-'));
        let first = if is_signed { Node::Nothing } else { self.chain(level + 1)? };
        let mut rest = Vec::new();
        while let Some(&(_, operator)) = operators.iter().find(|(sign, _)| self.take(*sign)) {
            rest.push((operator, self.chain(level + 1)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        let stands_alone = |node: &Node| matches!(node, Node::Intercept(_) | Node::Offset(_));
        if level > 0 && (stands_alone(&first) || rest.iter().any(|(_, node)| stands_alone(node))) {
            return Err(self
                .error_at(start, "`0`, `1` and offsets cannot interact; put arithmetic in I(…)"));
        }
        Ok(Node::Chain(first.into(), rest))
    }

    fn power(&mut self) -> Parsed<Node> {
        let base = self.atom()?;
        if !self.take('^') {
            return Ok(base);
        }
        let sign = self.at - 1;
        if !matches!(base, Node::Dot | Node::Chain(..)) {
            // R reads `x^2` as `x`, which nobody means.
            return Err(
                self.error_at(sign, "`^` crosses the terms of a sum; write a power as I(x^2)")
            );
        }
        match self.word().parse() {
            Ok(order @ 1..) => Ok(Node::Power(base.into(), order)),
            _ => {
                Err(self.error_at(sign + 1, "expected the highest order of interaction, such as 2"))
            }
        }
    }

    fn atom(&mut self) -> Parsed<Node> {
        self.peek();
        let start = self.at;
        if self.take('(') {
            self.depth += 1;
            if self.depth > MAX_DEPTH {
                return Err(self.error(&format!("brackets are nested more than {MAX_DEPTH} deep")));
            }
            let inner = self.chain(0)?;
            self.depth -= 1;
            return match self.peek() {
                _ if self.take(')') => Ok(inner),
                None => Err(self.error_at(start, "this bracket is never closed")),
                Some(_) => Err(self.unexpected()),
            };
        }
        if self.take('`') {
            let name = self.text[self.at..].split_once('`').map(|(name, _)| name);
            let name = name.ok_or_else(|| self.error_at(start, "this backtick is never closed"))?;
            self.at += name.len() + 1;
            return Ok(Node::Variable(Variable::column(name)));
        }
        match self.word() {
            "" if matches!(self.peek(), Some('\'' | '"')) => {
                Err(self.error("put an odd name in backticks, not quotes"))
            }
            "" => Err(self.error("expected a term")),
            "." => Ok(Node::Dot),
            digit @ ("0" | "1") => Ok(Node::Intercept(digit == "1")),
            word if word.chars().all(|letter| letter.is_ascii_digit() || letter == '.') => {
                Err(self.error_at(
                    start,
                    "a number is no term; put arithmetic in I(…), and an odd name in backticks",
                ))
            }
            _ if self.peek() == Some('(') => {
                let length = bracketed(&self.text[self.at..])
                    .ok_or_else(|| self.error("this bracket is never closed"))?;
                self.at += length;
                call(&self.text[start..self.at]).map_err(|problem| self.error_at(start, &problem))
            }
            name => Ok(Node::Variable(Variable::column(name))),
        }
    }

    /// The next character that is not a space.
    fn peek(&mut self) -> Option<char> {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest.chars().next()
    }

    fn take(&mut self, sign: char) -> bool {
        let found = self.peek() == Some(sign);
        self.at += usize::from(found);
        found
    }

    fn word(&mut self) -> &'a str {
        self.peek();
        let rest = &self.text[self.at..];
        let word = &rest[..rest.find(|letter| !is_name_letter(letter)).unwrap_or(rest.len())];
        self.at += word.len();
        word
    }

    fn unexpected(&mut self) -> FormulaError {
        let problem = match self.peek() {
            Some(')') => "this bracket closes nothing",
            Some('~') => "a formula has only one `~`",
            Some('|') => "`|` stands once, outside brackets, before the effects to absorb",
            Some('>' | '<' | '=' | '!') => "put a condition in I(…)",
            _ => "expected `+`, `-`, `*` or `:`; put a name with spaces or signs in backticks",
        };
        self.error(problem)
    }

    fn error(&self, problem: &str) -> FormulaError {
        self.error_at(self.at, problem)
    }

    fn error_at(&self, at: usize, problem: &str) -> FormulaError {
        const AROUND: usize = 30;
        let (before, after) = self.text.split_at(at);
        let position = before.chars().count();
        let cut = |count: usize| if count > AROUND { "…" } else { "" };
        let excerpt = format!(
            "{}{}▸{}{}",
            cut(position),
            before.chars().skip(position.saturating_sub(AROUND)).collect::<String>(),
            after.chars().take(AROUND).collect::<String>(),
            cut(after.chars().count()),
        );
        FormulaError::Syntax { position, excerpt, problem: problem.to_owned() }
    }
}

fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.' | '\u{300}'..='\u{36f}')
}

/// The characters outside quotes, each with its byte and the depth of brackets after it.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, char, isize)> {
    let (mut quote, mut depth) = (None, 0);
    text.char_indices().filter_map(move |(at, letter)| {
        match (quote, letter) {
            (Some(open), _) => quote = (letter != open).then_some(open),
            (None, '\'' | '"' | '`') => quote = Some(letter),
            (None, _) => {
                depth += isize::from(letter == '(') - isize::from(letter == ')');
                return Some((at, letter, depth));
            }
        }
        None
    })
}

/// The length of the bracket that opens `text`, with all that it holds.
fn bracketed(text: &str) -> Option<usize> {
    unquoted(text).find(|&(.., depth)| depth == 0).map(|(at, ..)| at + 1)
}

/// The function and its arguments, if `text` is one call and nothing more.
pub(super) fn as_call(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_at(text.find('(')?);
    let is_call = name.trim().chars().all(is_name_letter) && bracketed(rest) == Some(rest.len());
    is_call.then(|| (name.trim(), rest[1..rest.len() - 1].trim()))
}

fn call(text: &str) -> Result<Node, String> {
    Ok(match as_call(text) {
        Some(("factor" | "as.factor", arguments)) => Node::Variable(factor(arguments)?),
        Some(("offset", inner)) => Node::Offset(computed(text, inner)?),
        Some((function @ ("ns" | "poly"), arguments)) => {
            Node::Variable(basis(text, function, arguments)?)
        }
        Some(("bs" | "s" | "rcs", _)) => return Err("write a spline as ns(x, 3)".into()),
        Some(("C" | "i" | "relevel", _)) => {
            return Err("write categories as factor(x), or factor(x, ref = LEVEL)".into());
        }
        Some((function, _)) if function.starts_with("np.") => {
            return Err("write a function without `np.`".into());
        }
        Some(("cbind", _)) => return Err("`cbind` can only be the response".into()),
        _ => Node::Variable(computed(text, text)?),
    })
}

fn factor(arguments: &str) -> Result<Variable, String> {
    let comma = unquoted(arguments).find(|&(_, letter, depth)| letter == ',' && depth == 0);
    let (inner, option) = comma
        .map_or((arguments, None), |(at, ..)| (arguments[..at].trim(), Some(&arguments[at + 1..])));
    let reference = match option.map(|option| option.split_once('=')) {
        None => None,
        Some(Some((name, level))) if name.trim() == "ref" => {
            let level = level.trim();
            let unquote = |quote| level.strip_prefix(quote)?.strip_suffix(quote);
            Some(['\'', '"', '`'].into_iter().find_map(unquote).unwrap_or(level).to_owned())
        }
        Some(_) => return Err("`factor` takes a column, and then only `ref = LEVEL`".into()),
    };
    Ok(Variable { is_factor: true, reference, ..operand(inner)? })
}

/// A function's argument: a column, or else an expression.
fn operand(text: &str) -> Result<Variable, String> {
    if !text.is_empty() && text.chars().all(is_name_letter) {
        return Ok(Variable::column(text));
    }
    let variable = computed(text, text)?;
    Ok(variable.expression().and_then(Expr::as_column).map(Variable::column).unwrap_or(variable))
}

/// A variable as a part of an expression.
fn spelt(variable: &Variable) -> String {
    variable.expression().map_or_else(|| format!("`{}`", variable.name), Expr::to_string)
}

fn split_arguments(text: &str) -> Vec<&str> {
    let commas = unquoted(text).filter(|&(_, letter, depth)| letter == ',' && depth == 0);
    let ends = commas.map(|(at, ..)| at).chain([text.len()]);
    ends.scan(0, |start, end| Some(text[std::mem::replace(start, end + 1)..end].trim())).collect()
}

/// The share of successes, which a row without trials lacks.
fn share(name: &str, counts: &[Variable; 2]) -> Result<Variable, String> {
    let [successes, failures] = counts.each_ref().map(spelt);
    computed(name, &format!("({successes}) / nullif(({successes}) + ({failures}), 0)"))
}

/// A whole spline or polynomial, as its first column.
fn basis(name: &str, function: &str, arguments: &str) -> Result<Variable, String> {
    let (usage, size, mut shape) = match function {
        "ns" => (
            "ns(x, 3) or ns(x, knots = c(30, 50))",
            "df",
            Shape::Natural { knots: Vec::new(), ends: [0.0; 2] },
        ),
        _ => (
            "poly(x, 2) or poly(x, 2, raw = TRUE)",
            "degree",
            Shape::Orthogonal { first: 0.0, steps: Vec::new() },
        ),
    };
    let misuse = || format!("write {usage}, with 1 to {MAX_BASIS} columns");
    let (arguments, mut widths) = (split_arguments(arguments), Vec::new());
    for option in &arguments[1..] {
        let (key, value) = option.split_once('=').unwrap_or((size, option));
        match (function, key.trim(), value.trim()) {
            (_, key, value) if key == size => widths.push(value.parse().map_err(|_| misuse())?),
            ("poly", "raw", "TRUE" | "T" | "true") => shape = Shape::Powers,
            ("poly", "raw", "FALSE" | "F" | "false") => {}
            ("ns", "knots", value) => {
                let list = as_call(value).filter(|call| call.0 == "c").map_or(value, |call| call.1);
                let knots = list.split(',').map(|knot| knot.trim().parse().map_err(|_| misuse()));
                let mut knots = knots.collect::<Result<Vec<f64>, _>>()?;
                knots.sort_by(f64::total_cmp);
                knots.dedup();
                widths.push(knots.len() + 1);
                shape = Shape::Natural { knots, ends: [0.0; 2] };
            }
            _ => return Err(misuse()),
        }
    }
    let [width @ 1..=MAX_BASIS] = widths[..] else { return Err(misuse()) };
    let variable = computed(name, &spelt(&operand(arguments[0])?))?;
    Ok(Variable { basis: Some(Basis { shape, width, column: 0 }), ..variable })
}

fn computed(name: &str, text: &str) -> Result<Variable, String> {
    let text =
        as_call(text).filter(|(function, _)| *function == "I").map_or(text, |(_, inner)| inner);
    let expression = Expr::parse(text).map_err(|error| match error {
        crate::Error::Syntax { problem, .. } => format!("in this term, {problem}"),
        other => other.to_string(),
    })?;
    if expression.has_window() {
        return Err(
            "a term cannot use `over`, which new data would change; derive a column for it".into(),
        );
    }
    Ok(Variable { expression: Some(expression), ..Variable::column(name) })
}
