//! Joining the parts of a column that stacked files hold, so that equal values stay equal and
//! others apart.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, Int64Array, NullArray};
use foldhash::HashMap;
use stat_types::metadata::SINGLE;

use crate::column::{Kind, Receiver, assemble, texts_of};
use crate::dictionary::rewrite_texts;
use crate::error::{Error, Result};
use crate::table::Heading;
use crate::text::number;
use crate::text::spells_numbers;

/// One file's part of a column.
pub(crate) struct Part<'a> {
    pub file: &'a str,
    pub heading: &'a Heading,
    pub array: ArrayRef,
}

impl Part<'_> {
    /// A part with no values has no say in the type.
    fn kind(&self) -> Option<Kind> {
        Kind::of(self.array.data_type()).filter(|_| self.array.null_count() < self.array.len())
    }

    fn is_single(&self) -> bool {
        self.heading.metadata.contains_key(SINGLE)
    }

    /// The floats as integers, if they all are.
    fn as_integers(&self) -> Option<Int64Array> {
        let whole = |value: f64| Some(value as i64).filter(|&whole| whole as f64 == value);
        let floats = self.array.as_primitive_opt::<Float64Type>()?;
        floats.try_unary(|value| whole(value).ok_or(())).ok()
    }

    fn has_long_integers(&self) -> bool {
        let integers = self.array.as_primitive_opt::<Int64Type>();
        integers.is_some_and(|array| array.iter().flatten().any(number::is_beyond_floats))
    }
}

/// `as_written` reads a file's part again, as text.
pub(crate) fn join(
    mut parts: Vec<Part>,
    as_written: impl Fn(usize) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    if !parts.iter().all(Part::is_single) {
        for part in parts.iter_mut().filter(|part| part.is_single()) {
            part.array = widened_as_printed(&part.array);
        }
    }
    let widest = |parts: &[Part]| parts.iter().filter_map(Part::kind).max().unwrap_or(Kind::Float);
    let mut kind = widest(&parts);
    if kind == Kind::Text || kind == Kind::Float && parts.iter().any(Part::has_long_integers) {
        // Where `1.10` is a code in one file, it must not have become 1.1 in another.
        let keeps_spelling = parts.iter().any(|part| spells_numbers(&part.array));
        for (position, part) in parts.iter_mut().enumerate() {
            if part.kind() != Some(Kind::Float) {
                continue;
            }
            if let Some(integers) = part.as_integers() {
                part.array = Arc::new(integers);
            } else if keeps_spelling && part.heading.stored_as.is_none() {
                part.array = as_written(position)?;
            }
        }
        kind = if widest(&parts) == Kind::Integer { Kind::Integer } else { Kind::Text };
    }
    if kind == Kind::Text {
        pad_integers(&mut parts)?;
    }
    let segments: Vec<usize> = parts.iter().map(|part| part.array.len()).collect();
    let fetch = |_, segment: usize, receive: &mut Receiver| match parts[segment].kind() {
        Some(_) => receive(&parts[segment].array),
        None => receive(&NullArray::new(segments[segment])),
    };
    Ok(assemble(parts[0].file, &[kind], &segments, fetch)?.remove(0))
}

/// Makes the 0.3 of a column in single precision equal the 0.3 of any other.
pub(crate) fn widened_as_printed(column: &ArrayRef) -> ArrayRef {
    let Some(floats) = column.as_primitive_opt::<Float64Type>() else { return column.clone() };
    let widen = |value| fast_float2::parse(ryu::Buffer::new().format(value as f32));
    Arc::new(floats.unary::<_, Float64Type>(|value| widen(value).unwrap_or(value)))
}

/// Gives the integers of files that have lost their zeros the spelling of the other files' codes.
fn pad_integers(parts: &mut [Part]) -> Result<()> {
    let codes_of = |part: &Part| {
        let texts = texts_of(&part.array).filter(|text| text.bytes().all(|b| b.is_ascii_digit()));
        let codes: Vec<String> = texts.map(String::from).collect();
        codes.iter().any(|code| without_zeros(code) != code).then_some(codes)
    };
    let codes: Vec<Option<Vec<String>>> = parts.iter().map(codes_of).collect();
    let mut spellings: HashMap<&str, Vec<&str>> = HashMap::default();
    for code in codes.iter().flatten().flatten() {
        let known = spellings.entry(without_zeros(code)).or_default();
        if !known.contains(&code.as_str()) {
            known.push(code);
        }
    }
    for (part, codes) in parts.iter_mut().zip(&codes) {
        if spellings.is_empty() || codes.is_some() || part.heading.known_kind() == Some(Kind::Text)
        {
            continue;
        }
        part.array = rewrite_texts(&part.array, part.file, |text| {
            match spellings.get(text).map(Vec::as_slice) {
                Some([only]) => Ok(Some((*only).to_owned().into())),
                Some(several) if !several.contains(&text) => Err(Error::AmbiguousCode {
                    file: part.file.into(),
                    column: part.heading.name.clone(),
                    codes: several.iter().map(|&code| code.into()).collect(),
                }),
                _ => Ok(Some(text.into())),
            }
        })?;
    }
    Ok(())
}

fn without_zeros(code: &str) -> &str {
    let zeros = code.bytes().take_while(|&digit| digit == b'0').count();
    &code[zeros.min(code.len().saturating_sub(1))..]
}
