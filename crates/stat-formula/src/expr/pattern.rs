//! SQL's `like` and `ilike`.

use super::evaluate::Evaluator;
use super::value::Value;
use crate::{Error, Kind};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Pattern {
    /// What lies between the `%` signs, with `None` for each `_`.
    pieces: Vec<Vec<Option<char>>>,
    ignores_case: bool,
}

impl Pattern {
    /// `None` if the text ends in its `escape`.
    pub fn new(text: &str, escape: Option<char>, ignores_case: bool) -> Option<Self> {
        let (mut pieces, mut piece) = (Vec::new(), Vec::new());
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            match letter {
                _ if Some(letter) == escape => {
                    piece.push(Some(folded(letters.next()?, ignores_case)))
                }
                '%' => pieces.push(std::mem::take(&mut piece)),
                '_' => piece.push(None),
                _ => piece.push(Some(folded(letter, ignores_case))),
            }
        }
        pieces.push(piece);
        Some(Self { pieces, ignores_case })
    }

    fn matches(&self, text: &str) -> bool {
        let letters: Vec<char> = text.chars().map(|own| folded(own, self.ignores_case)).collect();
        let fits = |piece: &[Option<char>], letters: &[char]| {
            piece.len() == letters.len()
                && piece.iter().zip(letters).all(|(wanted, own)| wanted.is_none_or(|w| w == *own))
        };
        let [first, middle @ .., last] = &self.pieces[..] else {
            return fits(&self.pieces[0], &letters);
        };
        let Some(end) = letters.len().checked_sub(last.len()).filter(|&end| end >= first.len())
        else {
            return false;
        };
        // The earliest place for a piece leaves the most room for those after it.
        let mut rest = &letters[first.len()..end];
        for piece in middle.iter().filter(|piece| !piece.is_empty()) {
            match rest.windows(piece.len()).position(|letters| fits(piece, letters)) {
                Some(at) => rest = &rest[at + piece.len()..],
                None => return false,
            }
        }
        fits(first, &letters[..first.len()]) && fits(last, &letters[end..])
    }
}

fn folded(letter: char, ignores_case: bool) -> char {
    if ignores_case { letter.to_lowercase().next().unwrap_or(letter) } else { letter }
}

impl Evaluator<'_> {
    /// Whether each row's text, or the label of its code, fits the pattern.
    pub fn is_like(&self, value: &Value, pattern: &Pattern) -> Result<Value, Error> {
        let column = self.defined_column(value)?;
        let labels = column.labels();
        let truth = |text: &str| {
            let label = labels.as_ref().and_then(|labels| labels.of(text));
            f64::from(pattern.matches(text) || label.is_some_and(|label| pattern.matches(label)))
        };
        let truths = if column.kind() == Kind::Text {
            column.by_word(&column.words().map(truth).collect::<Vec<_>>())
        } else {
            let factor = column.factor();
            let of_level =
                |level| factor.levels().text(level).map_or(f64::NAN, |text| truth(&text));
            let truths: Vec<f64> = (0..factor.levels().len()).map(of_level).collect();
            factor.groups().codes().iter().map(|&level| truths[level as usize]).collect()
        };
        Ok(Value::Numbers(truths, Kind::Boolean))
    }
}
