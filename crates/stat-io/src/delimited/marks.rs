//! Deciding what `1.200` and `1,200` mean.

use crate::missing::Missing;
use crate::options::Decimal;
use crate::text::number::{self, Number};

/// What some cells of one column say of its decimal mark.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    /// Whether all cells are numbers under the point, and under the comma.
    fits: [bool; 2],
    /// Whether any cell holds a point, and a comma.
    holds: [bool; 2],
}

impl Evidence {
    pub const NONE: Self = Self { fits: [true; 2], holds: [false; 2] };

    /// Takes trimmed cells.
    pub fn of<'a>(cells: impl Iterator<Item = &'a [u8]>, missing: &Missing) -> Self {
        let mut evidence = Self::NONE;
        for cell in cells.filter(|cell| !missing.is_cell(cell)) {
            for mark in Decimal::BOTH {
                let (fits, holds) = (&mut evidence.fits[mark as usize], &mut evidence.holds);
                *fits = *fits && !number::is_code(cell) && number::parse(cell, mark).is_some();
                holds[mark as usize] |= cell.contains(&mark.byte());
            }
            if !evidence.is_numbers() {
                break;
            }
        }
        evidence
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            fits: [0, 1].map(|mark| self.fits[mark] && other.fits[mark]),
            holds: [0, 1].map(|mark| self.holds[mark] || other.holds[mark]),
        }
    }

    pub fn fits(self, mark: Decimal) -> bool {
        self.fits[mark as usize]
    }

    pub fn is_numbers(self) -> bool {
        self.fits != [false; 2]
    }

    /// The mark, if the cells are numbers under that one alone.
    pub fn mark(self) -> Option<Decimal> {
        Decimal::BOTH.into_iter().find(|&mark| self.fits(mark) && !self.fits(mark.other()))
    }
}

/// The decimal mark under which to read `1.200`, and the one for `1,200`, where known.
#[derive(Clone, Copy)]
pub(super) struct Marks([Option<Decimal>; 2]);

impl Marks {
    pub fn certain(mark: Decimal) -> Self {
        Self([Some(mark); 2])
    }

    /// What holds for a column that has no evidence of its own: what the other columns show, or
    /// else the custom that goes with the separator.
    pub fn of_file(columns: &[Evidence], separator: Option<u8>) -> Self {
        let shown = Decimal::BOTH.map(|mark| {
            columns.iter().any(|column| column.mark() == Some(mark) && column.holds[mark as usize])
        });
        match (shown, separator) {
            ([true, false], _) => Self::certain(Decimal::Point),
            // Between commas, a quoted `1,2` may as well be a list.
            ([false, true], Some(b',')) => Self([None, Some(Decimal::Comma)]),
            ([false, true], _) => Self::certain(Decimal::Comma),
            (_, Some(b',')) => Self([Some(Decimal::Point), None]),
            ([false, false], Some(b';')) => Self([None, Some(Decimal::Comma)]),
            _ => Self([None; 2]),
        }
    }

    /// The mark to try first.
    pub fn likely(self) -> Option<Decimal> {
        self.0[0].or(self.0[1])
    }

    /// The mark for a doubtful cell that holds `written`.
    pub fn when_written(self, written: Decimal) -> Option<Decimal> {
        self.0[written as usize]
    }

    /// A cell as a number where its column cannot be looked over. It may show its own mark, unless
    /// earlier cells may have been read under the other.
    pub fn parse_alone(self, cell: &[u8]) -> Option<Number> {
        let may_differ = || self.0[0].is_none() && number::doubtful_mark(cell).is_none();
        let either = || Decimal::BOTH.iter().find_map(|&mark| number::parse(cell, mark));
        self.parse(cell).or_else(|| either().filter(|_| may_differ()))
    }

    /// A cell as a number under the likely mark, unless that would be a guess.
    #[inline]
    pub fn parse(self, cell: &[u8]) -> Option<Number> {
        let Some(mark) = self.likely() else {
            let has_mark = cell.iter().any(|byte| b".,".contains(byte));
            return number::parse(cell, Decimal::Point).filter(|_| !has_mark);
        };
        let is_guess = self.0[0] != self.0[1]
            && number::doubtful_mark(cell).is_some_and(|m| self.when_written(m) != Some(mark));
        number::parse(cell, mark).filter(|_| !is_guess)
    }
}
