//! Sentences that name settings as data, so that each interface can spell them its own way.

use std::fmt;

// Inside this crate a mention travels within its sentence, so that `format!` can compose both.
// Unicode reserves these code points for such internal use.
const OPEN: char = '\u{fdd0}';
const VALUE: char = '\u{fdd1}';
const CLOSE: char = '\u{fdd2}';

/// A mention of a setting, to put in the text of a [`Message`].
pub(crate) fn setting(name: &str) -> String {
    format!("{OPEN}{name}{CLOSE}")
}

/// A mention of a setting with a value.
pub(crate) fn set_to(name: &str, value: impl fmt::Display) -> String {
    format!("{OPEN}{name}{VALUE}{value}{CLOSE}")
}

/// The text of an error or a note. It prints a setting as `` `lonely = adjust` ``.
///
/// ```
/// use amostra::survey::{DesignSpec, SurveyDesign};
/// use amostra::{Data, Options};
///
/// let schools = Data::open("../../fixtures/apistrat.csv")?;
/// let spec = DesignSpec { pps: true, ..DesignSpec::default() };
/// let error = SurveyDesign::new(&schools, &spec, &Options::default()).unwrap_err();
/// assert_eq!(error.to_string(), "`pps` needs `fpc`");
/// assert_eq!(error.message().spelled(|name, _| format!("{name}=")), "pps= needs fpc=");
/// # Ok::<(), amostra::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Message(String);

/// A stretch of a [`Message`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phrase<'a> {
    /// Words.
    Text(&'a str),
    /// A setting.
    Setting {
        /// Its name, in `snake_case`.
        name: &'a str,
        /// The value that the message speaks of, if any.
        value: Option<&'a str>,
    },
}

impl Message {
    /// The words and settings, in order.
    pub fn phrases(&self) -> Vec<Phrase<'_>> {
        let mut phrases = Vec::new();
        let mut rest = self.0.as_str();
        while let Some((text, after)) = rest.split_once(OPEN)
            && let Some((mention, after)) = after.split_once(CLOSE)
        {
            phrases.push(Phrase::Text(text));
            phrases.push(match mention.split_once(VALUE) {
                Some((name, value)) => Phrase::Setting { name, value: Some(value) },
                None => Phrase::Setting { name: mention, value: None },
            });
            rest = after;
        }
        phrases.push(Phrase::Text(rest));
        phrases
    }

    /// The text, with each setting as `spell` writes its name and value.
    pub fn spelled(&self, spell: impl Fn(&str, Option<&str>) -> String) -> String {
        let written = |phrase| match phrase {
            Phrase::Text(text) => text.to_owned(),
            Phrase::Setting { name, value } => spell(name, value),
        };
        self.phrases().into_iter().map(written).collect()
    }

    /// The text with its mentions, to make part of another message.
    pub(crate) fn marked(&self) -> &str {
        &self.0
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(|name, value| match value {
            Some(value) => format!("`{name} = {value}`"),
            None => format!("`{name}`"),
        }))
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}
