use serde_json::Value;
use stat_formula::{Column, Kind};
use stat_types::Seed;

/// One value of a row or a summary. A number that is not finite becomes null.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    /// No value, in a column of that kind.
    Null(Kind),
    /// True or false.
    Boolean(bool),
    /// A count or other whole number.
    Whole(i128),
    /// A finite number.
    Number(f64),
    /// Text.
    Text(String),
}

impl Cell {
    /// The value of a column in one row.
    pub fn of(column: &Column, row: usize) -> Self {
        let Some(text) = column.text(row) else { return Self::Null(column.kind()) };
        let parsed = match column.kind() {
            Kind::Boolean => text.parse().ok().map(Self::Boolean),
            Kind::Whole => text.parse().ok().map(Self::Whole),
            Kind::Number => text.parse::<f64>().ok().map(Self::from),
            _ => None,
        };
        parsed.unwrap_or_else(|| Self::Text(text.into_owned()))
    }

    fn kind(&self) -> Kind {
        match self {
            Self::Null(kind) => *kind,
            Self::Boolean(_) => Kind::Boolean,
            Self::Whole(_) => Kind::Whole,
            Self::Number(_) => Kind::Number,
            Self::Text(_) => Kind::Text,
        }
    }

    fn whole(&self) -> Option<i64> {
        match self {
            Self::Boolean(truth) => Some((*truth).into()),
            Self::Whole(whole) => (*whole).try_into().ok(),
            _ => None,
        }
    }

    fn into_text(self) -> Option<String> {
        match self {
            Self::Null(_) => None,
            Self::Text(text) => Some(text),
            other => Some(Value::from(other).to_string()),
        }
    }
}

/// The cells of one column. Results are mostly numbers, which are kept apart in a quarter of the
/// room, and nulls at the end take none.
#[derive(Debug, Clone)]
pub(super) struct Cells {
    /// The narrowest kind that holds every cell.
    kind: Kind,
    /// NaN where the cell is no number.
    numbers: Vec<f64>,
    others: Vec<Cell>,
}

const UNSET: Cell = Cell::Null(Kind::Boolean);

impl Cells {
    pub const EMPTY: Self = Self { kind: Kind::Boolean, numbers: Vec::new(), others: Vec::new() };

    /// Sets the cell of the last row so far.
    #[inline]
    pub fn set(&mut self, row: usize, cell: Cell) {
        self.kind = self.kind.max(cell.kind());
        self.numbers.truncate(row);
        self.others.truncate(row);
        match cell {
            Cell::Null(_) => {}
            Cell::Number(number) => extend_at(&mut self.numbers, row, f64::NAN, [number]),
            other => extend_at(&mut self.others, row, UNSET, [other]),
        }
    }

    /// Puts `later` after the first `rows`.
    pub fn append(&mut self, rows: usize, later: Self) {
        self.kind = self.kind.max(later.kind);
        if !later.numbers.is_empty() {
            extend_at(&mut self.numbers, rows, f64::NAN, later.numbers);
        }
        if !later.others.is_empty() {
            extend_at(&mut self.others, rows, UNSET, later.others);
        }
    }

    pub fn into_column(self, name: &str, rows: usize) -> Column {
        let Self { kind, mut numbers, others } = self;
        if kind == Kind::Number || rows == 0 {
            numbers.resize(rows, f64::NAN);
            for (number, other) in numbers.iter_mut().zip(&others) {
                *number = other.whole().map_or(*number, |whole| whole as f64);
            }
            return Column::of_numbers(name, numbers);
        }
        let cells = others.into_iter().chain(std::iter::repeat(UNSET)).take(rows);
        match kind {
            Kind::Boolean => Column::of_booleans(name, cells.map(|cell| Some(cell.whole()? == 1))),
            Kind::Whole => Column::of_wholes(name, cells.map(|cell| cell.whole())),
            _ => {
                let number = |row: usize| Cell::from(numbers.get(row).copied());
                let text =
                    |(row, cell): (_, Cell)| cell.into_text().or_else(|| number(row).into_text());
                Column::of_texts(name, cells.enumerate().map(text))
            }
        }
    }
}

#[inline]
fn extend_at<T: Clone>(
    items: &mut Vec<T>,
    at: usize,
    filler: T,
    more: impl IntoIterator<Item = T>,
) {
    if items.len() < at {
        items.resize(at, filler);
    }
    items.extend(more);
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        if number.is_finite() { Self::Number(number) } else { Self::Null(Kind::Number) }
    }
}

macro_rules! cell_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Cell {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

cell_from!(bool => Boolean, i32 => Whole, u32 => Whole, i64 => Whole, u64 => Whole);
cell_from!(&str => Text, String => Text, &String => Text);

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        (count as u64).into()
    }
}

impl From<Seed> for Cell {
    fn from(seed: Seed) -> Self {
        seed.get().into()
    }
}

impl<T: Into<Self> + Default> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(|| Self::Null(T::default().into().kind()), Into::into)
    }
}

impl From<Cell> for Value {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Null(_) => Self::Null,
            Cell::Boolean(truth) => truth.into(),
            Cell::Whole(whole) => serde_json::Number::from_i128(whole).into(),
            Cell::Number(number) => number.into(),
            Cell::Text(text) => text.into(),
        }
    }
}
