//! Informats: SAS's plain ones, and those that a program defines to mark missing values.

use foldhash::HashMap;

use super::tokens::{Token, Tokens};
use super::{Fault, MAX_POSITION};
use crate::error::Shown;

const MAX_DECIMALS: u32 = 22;

/// How the text of a field becomes a value.
#[derive(Debug, Clone, Default)]
pub(super) struct Informat {
    pub is_code: bool,
    pub width: Option<usize>,
    pub decimals: u32,
    /// The numbers that stand for no value.
    pub missing: Vec<String>,
}

/// A count of implied decimals.
pub(super) fn decimals(digits: &str) -> Option<u32> {
    if digits.is_empty() { Some(0) } else { digits.parse().ok().filter(|&n| n <= MAX_DECIMALS) }
}

fn plain(text: &str) -> Option<Informat> {
    let size = ["CHAR", "BEST", "F"].iter().find_map(|family| text.strip_prefix(family));
    let (width, digits) = size.unwrap_or(text).split_once('.')?;
    let width = match width {
        "" => None,
        _ => Some(width.parse().ok().filter(|width| (1..=MAX_POSITION).contains(width))?),
    };
    Some(Informat { width, decimals: decimals(digits)?, ..Informat::default() })
}

/// The informats of a program's INVALUE statements, by name with its dot.
#[derive(Default)]
pub(super) struct Informats(HashMap<String, Informat>);

impl Informats {
    /// Keeps an informat of the form `name '-9' = . '-8' = .A other = (|2.|)`. Any other stays
    /// unknown, and is refused if a field uses it.
    pub fn define(&mut self, mut tokens: Tokens) -> Option<()> {
        let name = format!("{}.", tokens.next()?.text.to_ascii_uppercase());
        self.0.remove(&name);
        let mut spellings = Vec::new();
        while !tokens.skip("other") {
            spellings.push(tokens.next()?.string()?);
            tokens.next_if(|token| token.is("="))?;
            tokens.next_if(|value| is_missing_value(value.text.as_bytes()))?;
        }
        let marks = ["=", "|", "(", ")", "[", "]"];
        let mut rest = tokens.rest.iter().filter(|token| !token.is_any(&marks));
        let mut informat = plain(&rest.next()?.text.to_ascii_uppercase())?;
        for spelling in spellings {
            let implied = if spelling.contains('.') { 0 } else { informat.decimals };
            let value = spelling.trim().parse::<f64>().ok()? / 10_f64.powi(implied as i32);
            informat.missing.push(value.to_string());
        }
        if rest.next().is_none() {
            self.0.insert(name, informat);
        }
        Some(())
    }

    /// The informat that `token` names, after a `$` if it `is_code`.
    pub fn get(&self, token: &Token, is_code: bool) -> Result<Informat, Fault> {
        let text = token.text.to_ascii_uppercase();
        let defined = self.0.get(&text).filter(|_| !is_code).cloned();
        let informat = defined.or_else(|| plain(&text)).ok_or_else(|| {
            let problem = format!(
                "the informat {} is not supported; give a plain width, as in `8.2`, or `$8.` for text",
                Shown(&text)
            );
            Fault::at(token.line, problem)
        })?;
        Ok(Informat { is_code, ..informat })
    }
}

/// Whether it is one of SAS's missing values: `.`, `._`, or `.A` to `.Z`.
pub(crate) fn is_missing_value(text: &[u8]) -> bool {
    matches!(text, [b'.'] | [b'.', b'A'..=b'Z' | b'a'..=b'z' | b'_'])
}
