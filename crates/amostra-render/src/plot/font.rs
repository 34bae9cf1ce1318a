//! The font that the program carries, and fitting text to a width by its measures.

use std::sync::LazyLock;

use resvg::usvg::{Font, FontData, FontKey, FontResolver};
use skrifa::MetadataProvider;
use skrifa::instance::{LocationRef, Size};

/// A viewer without DejaVu falls back on fonts that are no wider, so text still fits.
pub const FAMILY: &str = "DejaVu Sans, Verdana, Arial, sans-serif";

/// The size of ticks, legends and labels, in pixels.
pub const SMALL: f64 = 11.0;
/// The size of the names of axes and panels.
pub const NORMAL: f64 = 12.5;
/// The size of the title.
pub const LARGE: f64 = 15.0;
/// The distance between lines of text, as a multiple of its size.
pub const LEADING: f64 = 1.3;

/// No label has room for more, even of characters that have no width.
const MOST_CHARACTERS: usize = 600;
const MOST_WORDS: usize = 100;

/// Answers every request for a font with DejaVu Sans.
pub struct Embedded;

impl FontResolver for Embedded {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(dejavu::sans::regular(), 0))
    }
}

/// The width of a character at size 1. One that the font lacks is taken to be square.
fn advance(character: char) -> f64 {
    type Measures = (skrifa::charmap::Charmap<'static>, skrifa::metrics::GlyphMetrics<'static>);
    static MEASURES: LazyLock<Option<(Measures, f32)>> = LazyLock::new(|| {
        let font = skrifa::FontRef::new(dejavu::sans::regular()).ok()?;
        let (size, location) = (Size::unscaled(), LocationRef::default());
        let em = font.metrics(size, location).units_per_em.into();
        Some(((font.charmap(), font.glyph_metrics(size, location)), em))
    });
    let measured = MEASURES.as_ref().and_then(|((glyphs, metrics), em)| {
        Some(metrics.advance_width(glyphs.map(character)?)? / em)
    });
    measured.map_or(1.0, f64::from)
}

/// The characters to show: XML forbids most control characters, so they become visible symbols.
pub fn printable(text: &str) -> impl Iterator<Item = char> {
    text.chars().take(MOST_CHARACTERS).map(|character| match character {
        '\t' | '\n' | '\r' => ' ',
        '\0'..' ' => char::from_u32(0x2400 + character as u32).unwrap_or(' '),
        '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ => character,
    })
}

/// The width of a line of text, in pixels.
pub fn width(text: &str, size: f64) -> f64 {
    printable(text).map(advance).sum::<f64>() * size
}

/// The width of the widest of some lines.
pub fn widest(lines: impl IntoIterator<Item = impl AsRef<str>>, size: f64) -> f64 {
    lines.into_iter().map(|line| width(line.as_ref(), size)).fold(0.0, f64::max)
}

/// The text, cut to fit if need be. The middle goes, since long names often differ at their end.
pub fn shorten(text: &str, size: f64, room: f64) -> String {
    let characters: Vec<char> = printable(text).collect();
    if width(text, size) <= room + 1e-6 {
        return characters.into_iter().collect();
    }
    let room = room / size - advance('…');
    let head = count_within(characters.iter(), room * 0.6);
    let tail = count_within(characters.iter().rev(), room * 0.4);
    // A piece of a word or a number would pass for another, so the cuts move to a space.
    let (head, tail) = (&characters[..head], &characters[characters.len() - tail..]);
    let head = head.iter().rposition(|&letter| letter == ' ').map_or(head, |at| &head[..at]);
    let tail = tail.iter().position(|&letter| letter == ' ').map_or(tail, |at| &tail[at..]);
    head.iter().chain(&['…']).chain(tail).collect()
}

fn count_within<'a>(characters: impl Iterator<Item = &'a char>, mut room: f64) -> usize {
    let fits = |character: &&char| {
        room -= advance(**character);
        room >= 0.0
    };
    characters.take_while(fits).count()
}

/// The text broken at spaces into at most so many lines, each shortened to fit.
pub fn wrap(text: &str, size: f64, room: f64, most_lines: usize) -> Vec<String> {
    let text: String = printable(text).collect();
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        let is_full = lines.len() >= most_lines;
        match lines.last_mut() {
            Some(line) if is_full || width(&format!("{line} {word}"), size) <= room + 1e-6 => {
                *line = format!("{line} {word}");
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines.iter().map(|line| shorten(line, size, room)).collect()
}

/// One of several names, wrapped. If it must be cut, it keeps each word at which it parts from
/// another name, and then as many of its first words as fit.
pub fn wrap_among<'a>(
    name: &str,
    others: impl Iterator<Item = &'a str>,
    size: f64,
    room: f64,
    most_lines: usize,
) -> Vec<String> {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split_inclusive([' ', '_', '[', ':']).take(MOST_WORDS)
    }
    let cuts = |text: &str| text.matches('…').count();
    let fitted = |text: &str| wrap(text, size, room, most_lines);
    let whole = fitted(name);
    if cuts(&whole.concat()) == cuts(name) {
        return whole;
    }
    let own: Vec<&str> = words(name).collect();
    let mut parts_here = vec![false; own.len() + 1];
    for other in others {
        parts_here[own.iter().zip(words(other)).take_while(|(a, b)| *a == b).count()] = true;
    }
    let abridged = |first: usize| {
        let mut text = String::new();
        for (at, word) in own.iter().enumerate() {
            if at < first || parts_here[at] {
                text += word;
            } else if !text.ends_with("… ") {
                text = text.trim_end().to_owned() + "… ";
            }
        }
        text
    };
    let fits = |text: &String| cuts(&fitted(text).concat()) == cuts(text);
    (1..own.len()).rev().map(abridged).find(fits).map_or(whole, |text| fitted(&text))
}
