//! Languages. Sentences are written once, in English, and a catalogue of patterns translates them.

use std::borrow::Cow;
use std::sync::LazyLock;

/// A language, with its marks in numbers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Locale {
    /// English: 1,234.5.
    #[default]
    English,
    /// Brazilian Portuguese: 1.234,5.
    Brazilian,
}

/// No sentence of ours is longer, and matching a longer one could take long.
const LONGEST_SENTENCE: usize = 2000;

/// The lines of a catalogue, each cut at its bars.
fn entries(catalogue: &'static str) -> Vec<Vec<&'static str>> {
    let lines = catalogue.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split(" | ").collect()).collect()
}

static HEADINGS: LazyLock<Vec<Vec<&str>>> =
    LazyLock::new(|| entries(include_str!("locale/headings.txt")));
static PORTUGUESE: LazyLock<Vec<Vec<&str>>> =
    LazyLock::new(|| entries(include_str!("locale/pt-BR.txt")));

impl Locale {
    /// One of amostra's English sentences in this language. Any other text stays as it is, and so
    /// do the names within a sentence.
    ///
    /// ```
    /// use amostra_render::Locale;
    ///
    /// assert_eq!(Locale::Brazilian.translate("Mean of Total"), "Média de Total");
    /// ```
    pub fn translate(self, english: &str) -> Cow<'_, str> {
        if self == Self::English || english.len() > LONGEST_SENTENCE {
            return english.into();
        }
        for entry in PORTUGUESE.iter() {
            let mut parts = Vec::new();
            if capture(entry[0], english, &mut parts)
                && let Some(text) = self.fill(entry[1], &parts)
            {
                return text.into();
            }
        }
        self.heading(english).filter(|_| !english.contains(' ')).unwrap_or(english).into()
    }

    /// [`translate`](Self::translate), also by the patterns that are too loose for any text but a
    /// title.
    pub fn translate_title(self, english: &str) -> String {
        let (own, marked) = (self.translate(english), format!("[title] {english}"));
        match self.translate(&marked) {
            loose if own == english && !loose.starts_with("[title]") => loose.into_owned(),
            _ => own.into_owned(),
        }
    }

    /// A value of a field in this language, if it is one of amostra's own there.
    pub(crate) fn value<'a>(self, field: &str, value: &'a str) -> &'a str {
        if self == Self::English {
            return value;
        }
        let is_it = |entry: &&Vec<&str>| entry[0].split_once('=') == Some((field, value));
        PORTUGUESE.iter().find(is_it).map_or(value, |entry| entry[1])
    }

    /// Puts the parts in a pattern's gaps, in order, unless one that must be ours is not.
    fn fill(self, mut pattern: &str, parts: &[&str]) -> Option<String> {
        let mut text = String::new();
        for part in parts {
            let Some((before, kind, after)) = next_gap(pattern) else { break };
            text += before;
            match kind {
                "#" => text += &self.number(part, !part.contains('.')),
                "+" => text += &self.translate(part),
                "!" => text += &Some(self.translate(part)).filter(|own| own != part)?,
                "?" => text += &self.condition(part),
                _ => text += part,
            }
            pattern = after;
        }
        Some(text + pattern)
    }

    /// A filter, with its connectives translated wherever they stand outside quotes.
    fn condition(self, filter: &str) -> String {
        let word = |word: &str| {
            let key = format!("[{}]", word.to_lowercase());
            PORTUGUESE
                .iter()
                .find(|entry| entry[0] == key)
                .map_or(word, |entry| entry[1])
                .to_owned()
        };
        let piece = |(at, piece): (usize, &str)| match at % 2 {
            0 => piece.split(' ').map(word).collect::<Vec<_>>().join(" "),
            _ => piece.to_owned(),
        };
        filter.split('\'').enumerate().map(piece).collect::<Vec<_>>().join("'")
    }

    /// The heading of a result's column or figure, if it is one that we know.
    pub(crate) fn heading(self, name: &str) -> Option<&'static str> {
        let entry = HEADINGS.iter().find(|entry| entry[0] == name)?;
        Some(entry[if self == Self::English { 1 } else { 2 }])
    }

    /// A number that is written with a point, in this language's marks.
    pub(crate) fn number(self, plain: &str, has_thousands: bool) -> String {
        let (point, thousands) = if self == Self::English { ('.', ',') } else { (',', '.') };
        let start = plain.find(|letter: char| letter.is_ascii_digit()).unwrap_or(0);
        let digits = plain[start..].bytes().take_while(u8::is_ascii_digit).count();
        let end = start + digits;
        let mut text = String::with_capacity(plain.len() + digits / 3);
        for (at, letter) in plain.char_indices() {
            if has_thousands && start < at && at < end && (end - at).is_multiple_of(3) {
                text.push(thousands);
            }
            text.push(if letter == '.' { point } else { letter });
        }
        text
    }

    pub(crate) fn tag(self) -> &'static str {
        if self == Self::English { "en" } else { "pt-BR" }
    }
}

/// The text before a pattern's first gap, the mark in the gap, and the text after it.
fn next_gap(pattern: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = pattern.split_once('{')?;
    let (kind, after) = rest.split_once('}')?;
    Some((before, kind, after))
}

/// Whether the text fits the pattern. If so, `parts` has what stands in its gaps, each as short
/// as can be.
fn capture<'a>(pattern: &str, text: &'a str, parts: &mut Vec<&'a str>) -> bool {
    let Some((before, kind, after)) = next_gap(pattern) else { return pattern == text };
    let Some(text) = text.strip_prefix(before) else { return false };
    for (at, letter) in text.char_indices() {
        if kind == "#" && !(letter.is_ascii_digit() || ".%-".contains(letter)) {
            break;
        }
        let (part, rest) = text.split_at(at + letter.len_utf8());
        parts.push(part);
        if capture(after, rest, parts) {
            return true;
        }
        parts.pop();
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_translation_has_the_gaps_of_its_original() {
        let gaps = |pattern: &'static str| -> Vec<&str> {
            pattern.split('{').skip(1).filter_map(|rest| rest.split('}').next()).collect()
        };
        for entry in PORTUGUESE.iter() {
            assert_eq!(entry.len(), 2, "{entry:?}");
            assert_eq!(gaps(entry[0]), gaps(entry[1]), "{entry:?}");
        }
        assert!(HEADINGS.iter().all(|entry| entry.len() == 3));
    }

    #[test]
    fn numbers_get_the_marks_of_the_language() {
        assert_eq!(Locale::English.number("-1234567.891", true), "-1,234,567.891");
        assert_eq!(Locale::Brazilian.number("-123456.8%", true), "-123.456,8%");
        assert_eq!(Locale::Brazilian.number("<0.0001", true), "<0,0001");
        assert_eq!(Locale::Brazilian.number("2024.5", false), "2024,5");
    }

    #[test]
    fn a_sentence_is_translated_around_its_names() {
        let english = "Sample: 556186 rows, 15088 PSUs (rows), 574 strata (Estrato)";
        assert_eq!(
            Locale::Brazilian.translate(english),
            "Amostra: 556.186 observações, 15.088 UPAs (rows), 574 estratos (Estrato)"
        );
        assert_eq!(
            Locale::Brazilian.translate_title("a by b, where c and d"),
            "a por b, onde c e d"
        );
        assert_eq!(Locale::Brazilian.translate("My own title"), "My own title");
    }
}
