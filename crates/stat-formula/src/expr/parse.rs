//! Text to a SQL syntax tree, within the limits on size and nesting.

use sqlparser::ast;
use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use super::{Expr, MAX_DEPTH, MAX_TOKENS};
use crate::Error;

/// SQL with the names that data sets have (`região`, `Sepal.Length`) and `^` for powers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum RowSql {
    /// `||` binds less tightly than `+`, as in PostgreSQL and DuckDB.
    Current,
    /// `||` binds like `*`, as in the expressions of the first saved models.
    TightJoins,
}

impl Dialect for RowSql {
    fn is_identifier_start(&self, letter: char) -> bool {
        letter.is_alphabetic() || letter == '_'
    }

    fn is_identifier_part(&self, letter: char) -> bool {
        letter.is_alphanumeric() || letter == '_'
    }

    /// Trying each keyword again as a name would double the work at every level of nesting.
    fn is_reserved_for_identifier(&self, _: Keyword) -> bool {
        true
    }

    fn supports_filter_during_aggregation(&self) -> bool {
        true
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        match parser.peek_token_ref().token {
            Token::Caret => Some(Ok(self.prec_value(Precedence::MulDivModOp) + 1)),
            Token::StringConcat if *self == Self::Current => {
                Some(Ok(self.prec_value(Precedence::PlusMinus) - 1))
            }
            _ => None,
        }
    }

    /// Puts a tight join in brackets, so that it prints as text that still means the same.
    fn parse_infix(
        &self,
        parser: &mut Parser,
        left: &ast::Expr,
        precedence: u8,
    ) -> Option<Result<ast::Expr, ParserError>> {
        if *self == Self::Current || !parser.consume_token(&Token::StringConcat) {
            return None;
        }
        let join = |right: ast::Expr| {
            let (left, op) = (left.clone().into(), ast::BinaryOperator::StringConcat);
            ast::Expr::Nested(ast::Expr::BinaryOp { left, op, right: right.into() }.into())
        };
        Some(parser.parse_subexpr(precedence).map(join))
    }
}

pub(super) fn parse(text: &str, dialect: RowSql) -> Result<ast::Expr, Error> {
    let tokens = Tokenizer::new(&dialect, text).tokenize_with_location();
    let mut tokens = tokens.map_err(|error| syntax(text, &error.to_string()))?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    if tokens.len() > MAX_TOKENS {
        return Err(Error::TooLong);
    }
    free_names(&mut tokens);
    // Our own count, in `lower`, is the exact one; this only bounds the parser's stack.
    let mut parser = Parser::new(&dialect)
        .with_recursion_limit(2 * MAX_DEPTH)
        .with_tokens_with_locations(tokens);
    let parsed = parser.parse_expr().and_then(|expr| match parser.peek_token_ref() {
        next if next.token == Token::EOF => Ok(expr),
        next => parser.expected_ref("an operator or the end", next),
    });
    parsed.map_err(|error| match error {
        ParserError::RecursionLimitExceeded => Error::TooDeep,
        ParserError::TokenizerError(problem) | ParserError::ParserError(problem) => {
            syntax(text, &problem)
        }
    })
}

/// Turns SQL's hundreds of keywords back into plain names, except where our grammar uses them,
/// so that a column may be called `year`, `user` or `order`.
fn free_names(tokens: &mut [TokenWithSpan]) {
    use Keyword::*;
    let keyword =
        |token: &Token| if let Token::Word(word) = token { word.keyword } else { NoKeyword };
    let ends_value = |token: &Token| match token {
        Token::Word(word) => matches!(word.keyword, NoKeyword | NULL | TRUE | FALSE | END),
        Token::RParen | Token::Number(..) | Token::SingleQuotedString(_) => true,
        _ => false,
    };
    for index in 0..tokens.len() {
        let near = |index: usize| tokens.get(index).map_or(&Token::EOF, |token| &token.token);
        let (before, after) = (near(index.wrapping_sub(1)), near(index + 1));
        let is_grammar = match keyword(near(index)) {
            AND | OR | NOT | IN | BETWEEN | IS | NULL | TRUE | FALSE | AS | DISTINCT => true,
            CASE | WHEN | THEN | ELSE => true,
            END | ASC | DESC | OVER => ends_value(before),
            LIKE | ILIKE | ESCAPE if matches!(after, Token::SingleQuotedString(_)) => true,
            LIKE | ILIKE => ends_value(before),
            CAST => *after == Token::LParen,
            FILTER => *before == Token::RParen && *after == Token::LParen,
            WHERE => keyword(near(index.wrapping_sub(2))) == FILTER,
            PARTITION | ORDER => keyword(after) == BY,
            BY => matches!(keyword(before), PARTITION | ORDER),
            PRECISION => keyword(before) == DOUBLE,
            DOUBLE => keyword(after) == PRECISION,
            _ => false,
        };
        if let (false, Token::Word(word)) = (is_grammar, &mut tokens[index].token) {
            word.keyword = NoKeyword;
        }
    }
}

/// Splits `name = expression`.
pub(super) fn split_name(text: &str) -> Result<(String, &str), Error> {
    let mut quote = None;
    let equals = text.find(|letter| {
        match quote {
            Some(open) if letter == open => quote = None,
            None if matches!(letter, '"' | '`') => quote = Some(letter),
            _ => {}
        }
        quote.is_none() && letter == '='
    });
    let named = equals.and_then(|equals| {
        let name = Expr::parse(&text[..equals]).ok()?.as_column()?.to_owned();
        Some((name, &text[equals + 1..]))
    });
    named.ok_or_else(|| syntax(text, "write a new column as `name = expression`"))
}

/// A syntax error that quotes the start of `text`.
pub(super) fn syntax(text: &str, problem: &str) -> Error {
    const QUOTED: usize = 120;
    let expression = match text.char_indices().nth(QUOTED) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    };
    let problem = problem
        .replace("Expected: ", "expected ")
        .replace("found: EOF", "but it ends")
        .replace("found: ", "found ")
        .replace("Line: 1, Column: ", "character ");
    Error::Syntax { expression, problem }
}
