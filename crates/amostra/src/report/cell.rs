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

    fn number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            _ => self.whole().map_or(f64::NAN, |whole| whole as f64),
        }
    }

    fn into_text(self) -> Option<String> {
        match self {
            Self::Null(_) => None,
            Self::Text(text) => Some(text),
            other => Some(Value::from(other).to_string()),
        }
    }

    /// A column of the narrowest kind that holds every cell.
    pub(super) fn column(name: &str, cells: Vec<Self>) -> Column {
        match cells.iter().map(Self::kind).max().unwrap_or(Kind::Number) {
            Kind::Boolean => {
                Column::of_booleans(name, cells.iter().map(|cell| Some(cell.whole()? == 1)))
            }
            Kind::Whole => Column::of_wholes(name, cells.iter().map(Self::whole)),
            Kind::Number => {
                Column::of_numbers(name, cells.iter().map(Self::number).collect::<Vec<_>>())
            }
            _ => Column::of_texts(name, cells.into_iter().map(Self::into_text)),
        }
    }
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
