//! Sparse vectors and matrices, as far as the variance engine needs them.

use stat_math::vector::{add_scaled, dot};

/// A vector that stores only some of its entries, in ascending order of index.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sparse {
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
}

impl Sparse {
    pub fn push(&mut self, index: usize, value: f64) {
        self.indices.push(index as u32);
        self.values.push(value);
    }

    pub fn len(&self) -> usize {
        self.indices.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        entries(&self.indices, &self.values)
    }

    /// `self + factor · other`.
    pub fn plus(&self, factor: f64, other: &Self) -> Self {
        let mut sum = Self::default();
        let mut own = self.iter().peekable();
        for (index, value) in other.iter() {
            while let Some((before, value)) = own.next_if(|entry| entry.0 < index) {
                sum.push(before, value);
            }
            let same = own.next_if(|entry| entry.0 == index).map_or(0.0, |entry| entry.1);
            sum.push(index, same + factor * value);
        }
        own.for_each(|(index, value)| sum.push(index, value));
        sum
    }

    /// Σ weight(i) · selfᵢ · otherᵢ, in time that follows the shorter vector.
    pub fn dot(&self, other: &Self, weight: impl Fn(usize) -> f64) -> f64 {
        let (short, long) = if self.len() <= other.len() { (self, other) } else { (other, self) };
        let (mut sum, mut at) = (0.0, 0);
        for (index, value) in short.iter() {
            let rest = &long.indices[at..];
            let mut reach = 1;
            while reach < rest.len() && (rest[reach - 1] as usize) < index {
                reach *= 2;
            }
            at += rest[..reach.min(rest.len())].partition_point(|&i| (i as usize) < index);
            if long.indices.get(at) == Some(&(index as u32)) {
                sum += weight(index) * value * long.values[at];
                at += 1;
            }
        }
        sum
    }
}

impl FromIterator<(usize, f64)> for Sparse {
    fn from_iter<I: IntoIterator<Item = (usize, f64)>>(entries: I) -> Self {
        let (indices, values) = entries.into_iter().map(|(i, value)| (i as u32, value)).unzip();
        Self { indices, values }
    }
}

#[inline]
fn entries(indices: &[u32], values: &[f64]) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone {
    indices.iter().zip(values).map(|(&index, &value)| (index as usize, value))
}

/// A matrix of sparse rows, stored end to end.
#[derive(Debug, Clone)]
pub(crate) struct SparseRows {
    starts: Vec<usize>,
    entries: Sparse,
    /// Whether every row has every column, so that one row's indices serve all.
    is_full: bool,
}

impl SparseRows {
    pub fn new() -> Self {
        Self { starts: vec![0], entries: Sparse::default(), is_full: false }
    }

    /// The matrix of `rows` rows that has these columns.
    pub fn from_columns<'a>(
        columns: impl Iterator<Item = &'a Sparse> + Clone,
        rows: usize,
    ) -> Self {
        let mut starts = vec![0; rows + 1];
        for &row in columns.clone().flat_map(|column| &column.indices) {
            starts[row as usize + 1] += 1;
        }
        (0..rows).for_each(|row| starts[row + 1] += starts[row]);
        let mut next = starts.clone();
        let mut entries =
            Sparse { indices: vec![0; starts[rows]], values: vec![0.0; starts[rows]] };
        for (index, column) in columns.enumerate() {
            for (row, value) in column.iter() {
                entries.indices[next[row]] = index as u32;
                entries.values[next[row]] = value;
                next[row] += 1;
            }
        }
        Self { starts, entries, is_full: false }
    }

    /// [`from_columns`](Self::from_columns) with the zeros written out, for vector instructions.
    pub fn full(columns: &[Sparse], rows: usize) -> Self {
        let width = columns.len();
        let mut values = vec![0.0; rows * width];
        for (index, column) in columns.iter().enumerate() {
            column.iter().for_each(|(row, value)| values[row * width + index] = value);
        }
        let entries = Sparse { indices: (0..width as u32).collect(), values };
        Self { starts: (0..=rows).map(|row| row * width).collect(), entries, is_full: true }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = (usize, f64)>) {
        row.into_iter().for_each(|(index, value)| self.entries.push(index, value));
        self.starts.push(self.entries.len());
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone {
        let span = self.starts[row]..self.starts[row + 1];
        let first = if self.is_full { 0 } else { span.start };
        entries(&self.entries.indices[first..][..span.len()], &self.entries.values[span])
    }

    fn full_row(&self, row: usize) -> &[f64] {
        let width = self.entries.len();
        &self.entries.values[row * width..][..width]
    }

    /// A row times a dense vector.
    #[inline]
    pub fn dot(&self, row: usize, dense: &[f64]) -> f64 {
        match self.is_full {
            true => dot(self.full_row(row), dense),
            false => self.row(row).map(|(column, x)| x * dense[column]).sum(),
        }
    }

    /// Adds `factor · Σ weightᵢ · rowᵢ` to `sum`.
    pub fn add_rows(
        &self,
        factor: f64,
        weights: impl Iterator<Item = (usize, f64)>,
        sum: &mut Accumulator,
    ) {
        let weights = weights.filter(|&(_, weight)| weight != 0.0);
        if self.is_full {
            let mut dense = vec![0.0; self.entries.len()];
            weights.for_each(|(row, weight)| add_scaled(weight, self.full_row(row), &mut dense));
            return dense.into_iter().enumerate().for_each(|(at, own)| sum.add(at, factor * own));
        }
        for (row, weight) in weights {
            self.row(row).for_each(|(index, value)| sum.add(index, factor * weight * value));
        }
    }
}

/// Sums by index that become a [`Sparse`] in time that follows the indices touched.
pub(crate) struct Accumulator {
    sums: Vec<f64>,
    touched: Vec<u32>,
}

impl Accumulator {
    pub fn new(len: usize) -> Self {
        Self { sums: vec![0.0; len], touched: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, index: usize, value: f64) {
        if self.sums[index] == 0.0 && value != 0.0 {
            self.touched.push(index as u32);
        }
        self.sums[index] += value;
    }

    /// The sums so far, in order of index; the accumulator starts again from zero.
    pub fn drain(&mut self) -> impl Iterator<Item = (usize, f64)> {
        self.touched.sort_unstable();
        self.touched.dedup();
        let sum = |index: u32| (index as usize, std::mem::take(&mut self.sums[index as usize]));
        self.touched.drain(..).map(sum)
    }

    /// [`drain`](Self::drain) into a vector.
    pub fn take(&mut self) -> Sparse {
        self.drain().collect()
    }
}
