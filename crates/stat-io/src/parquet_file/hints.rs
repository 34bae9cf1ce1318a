//! The Arrow schema in a file's footer, where the Arrow crates refuse it.
//!
//! They refuse all of it if one vector is not aligned, as from R's nanoparquet, or one integer has
//! 128 bits, as from Polars. It alone tells factors, durations and such integers from plain text,
//! numbers and bytes, so these three are read here, from the tables of Arrow's `Schema.fbs`.

use arrow_schema::{DataType, Field, Fields, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};

/// The types that stand for integers of 128 bits, which are stored as bytes.
pub(super) const INT128: DataType = DataType::Decimal256(39, 0);
pub(super) const UINT128: DataType = DataType::Decimal256(40, 0);

/// The `plain` fields, which are those of Parquet's own schema, with what `encoded` adds.
pub(super) fn apply(encoded: &str, plain: &Fields) -> Option<Fields> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    let bytes = bytes.strip_prefix(&[0xff; 4]).map_or(Some(&bytes[..]), |rest| rest.get(4..))?;
    let message = Place { bytes, at: 0 }.follow()?;
    let list = message.slot(2)?.follow()?.slot(1)?.follow()?;
    if u32::from_le_bytes(list.read()?) as usize != plain.len() {
        return None;
    }
    let hinted = |(position, field): (usize, &Field)| {
        apply_to(Place { bytes, at: list.at + 4 + 4 * position }.follow()?, field.clone())
    };
    plain.iter().map(AsRef::as_ref).enumerate().map(hinted).collect()
}

fn apply_to(hint: Place, field: Field) -> Option<Field> {
    const INT: u8 = 2;
    const DURATION: u8 = 18;
    // The numbers wanted here all fit the first byte.
    let byte = |table: Place, slot| Some(table.slot(slot)?.read::<1>()?[0]);
    if let Some(dictionary) = hint.slot(4) {
        let dictionary = dictionary.follow()?;
        let key_bits = dictionary.slot(1).and_then(Place::follow).and_then(|int| byte(int, 0));
        let keys = if matches!(key_bits, Some(8 | 16)) { DataType::Int16 } else { DataType::Int32 };
        let coded = DataType::Dictionary(keys.into(), field.data_type().clone().into());
        return Some(
            field.with_data_type(coded).with_dict_is_ordered(byte(dictionary, 2) == Some(1)),
        );
    }
    let details = hint.slot(3).and_then(Place::follow);
    let detail = |slot| byte(details?, slot);
    let data_type = match (byte(hint, 2), field.data_type()) {
        (Some(INT), DataType::FixedSizeBinary(16)) if detail(1) == Some(1) => INT128,
        (Some(INT), DataType::FixedSizeBinary(16)) => UINT128,
        (Some(DURATION), DataType::Int64) => DataType::Duration(match detail(0) {
            Some(0) => TimeUnit::Second,
            Some(1) | None => TimeUnit::Millisecond,
            Some(2) => TimeUnit::Microsecond,
            Some(_) => TimeUnit::Nanosecond,
        }),
        _ => return Some(field),
    };
    Some(field.with_data_type(data_type))
}

/// A position in a FlatBuffer.
#[derive(Clone, Copy)]
struct Place<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Place<'_> {
    fn read<const N: usize>(self) -> Option<[u8; N]> {
        self.bytes.get(self.at..)?.first_chunk().copied()
    }

    /// What the offset here points to.
    fn follow(self) -> Option<Self> {
        Some(Self { at: self.at.checked_add(u32::from_le_bytes(self.read()?) as usize)?, ..self })
    }

    /// A member of the table that starts here, unless it has its default.
    fn slot(self, number: usize) -> Option<Self> {
        let back = i32::from_le_bytes(self.read()?).checked_neg()?;
        let offsets = self.at.checked_add_signed(back as isize)?;
        let entry = |at| Some(usize::from(u16::from_le_bytes(Self { at, ..self }.read()?)));
        let own = 4 + 2 * number;
        let offset = if own < entry(offsets)? { entry(offsets + own)? } else { 0 };
        (offset > 0).then_some(Self { at: self.at + offset, ..self })
    }
}
