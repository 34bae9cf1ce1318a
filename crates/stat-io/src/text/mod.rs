//! What delimited and fixed-width text have in common.

mod blocks;
mod encoding;
pub(crate) mod guard;
mod matrix;
pub(crate) mod number;
pub(crate) mod plain_numbers;
mod remarks;
mod scanner;
mod spool;
mod stray;

pub(crate) use self::blocks::{Block, Text};
pub use self::encoding::decode_text;
pub(crate) use self::encoding::{Decoder, by_label};
pub(crate) use self::remarks::Remarks;
pub(crate) use self::scanner::{Cells, Format, Located, Numbers, Plan, Records, Scanner};
pub(crate) use self::stray::{spells_numbers, stray_row};
