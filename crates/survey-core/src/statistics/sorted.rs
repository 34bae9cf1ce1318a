use stat_math::order::ascending_rows;
use stat_types::gather;

/// A domain's values in ascending order, and the place of each among its rows.
pub(super) struct Sorted {
    values: Vec<f64>,
    order: Vec<u32>,
}

impl Sorted {
    pub fn new(values: &[f64]) -> Self {
        let order = ascending_rows(values);
        Self { values: gather(values, &order), order }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, f64)> {
        self.order.iter().zip(&self.values).map(|(&at, &value)| (at as usize, value))
    }
}
