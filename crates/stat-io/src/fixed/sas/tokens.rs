//! The statements of a SAS program, as tokens without comments.

use super::Fault;

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    /// A run of letters, digits and dots, a string with its quotes, or one other character.
    pub text: &'a str,
    pub line: usize,
    /// The comment that follows it on its line; empty if there is none.
    pub comment: &'a str,
}

impl<'a> Token<'a> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_') && !self.text.contains('.')
    }

    /// The text between its quotes, if it is a string.
    pub fn string(&self) -> Option<String> {
        let quote = self.text.chars().next().filter(|c| ['"', '\''].contains(c))?.to_string();
        Some(self.text[1..self.text.len() - 1].replace(&quote.repeat(2), &quote))
    }
}

pub(super) struct Statement<'a> {
    /// Never empty.
    pub tokens: Vec<Token<'a>>,
    /// Whether it has its semicolon.
    pub is_ended: bool,
}

pub(super) fn statements(program: &str) -> Result<Vec<Statement<'_>>, Fault> {
    let mut reader = Reader { rest: program, line: 1 };
    let (mut statements, mut tokens) = (Vec::new(), Vec::new());
    loop {
        reader.skip_blanks_and_comments();
        let rest = reader.rest;
        if tokens.is_empty() && (rest.starts_with('*') || rest.starts_with("%*")) {
            reader.take(rest.find(';').unwrap_or(rest.len()));
            continue;
        }
        match reader.token()? {
            Some(token) if !token.is(";") => tokens.push(token),
            end => {
                if !tokens.is_empty() {
                    let tokens = std::mem::take(&mut tokens);
                    statements.push(Statement { tokens, is_ended: end.is_some() });
                }
                if end.is_none() {
                    return Ok(statements);
                }
            }
        }
    }
}

struct Reader<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    fn skip_blanks_and_comments(&mut self) {
        // 0x1a is the end-of-file mark of DOS.
        let is_blank = |c: char| c.is_whitespace() || c == '\x1a';
        loop {
            self.take(self.rest.find(|c| !is_blank(c)).unwrap_or(self.rest.len()));
            if self.comment().is_none() {
                return;
            }
        }
    }

    /// Takes a comment that starts here, and gives its text.
    fn comment(&mut self) -> Option<&'a str> {
        let body = self.rest.strip_prefix("/*")?;
        let (text, len) = body.find("*/").map_or((body, body.len()), |end| (&body[..end], end + 2));
        self.take(2 + len);
        Some(text)
    }

    fn token(&mut self) -> Result<Option<Token<'a>>, Fault> {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
        let line = self.line;
        let len = match self.rest.chars().next() {
            None => return Ok(None),
            Some(quote @ ('"' | '\'')) => {
                // A doubled quote closes the string and opens it again.
                let mut len = 0;
                while self.rest[len..].starts_with(quote) {
                    let inside = self.rest[len + 1..].find(quote);
                    len += 2 + inside.ok_or_else(|| Fault::at(line, "a quote is not closed"))?;
                }
                len
            }
            Some(c) if is_in_word(c) => {
                self.rest.find(|c| !is_in_word(c)).unwrap_or(self.rest.len())
            }
            Some(c) => c.len_utf8(),
        };
        let text = self.take(len);
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        Ok(Some(Token { text, line, comment: self.comment().unwrap_or_default() }))
    }
}

/// The tokens of a statement that are still to be read.
pub(super) struct Tokens<'s, 'a> {
    pub rest: &'s [Token<'a>],
    /// The token that was taken last.
    pub last: Token<'a>,
}

impl<'s, 'a> Tokens<'s, 'a> {
    /// All but the first of some tokens.
    pub fn after_first(tokens: &'s [Token<'a>]) -> Self {
        Self { rest: &tokens[1..], last: tokens[0] }
    }

    pub fn next_if(&mut self, accept: impl FnOnce(&Token) -> bool) -> Option<Token<'a>> {
        let (&first, rest) = self.rest.split_first().filter(|(first, _)| accept(first))?;
        (self.last, self.rest) = (first, rest);
        Some(first)
    }

    pub fn next(&mut self) -> Option<Token<'a>> {
        self.next_if(|_| true)
    }

    pub fn require(&mut self) -> Result<Token<'a>, Fault> {
        self.next().ok_or_else(|| Fault::at(self.last.line, "the statement is unfinished"))
    }

    pub fn skip(&mut self, word: &str) -> bool {
        self.next_if(|token| token.is(word)).is_some()
    }
}
