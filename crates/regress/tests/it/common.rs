use rand::RngExt;
use regress::{Coefficients, Groups};
use stat_types::Seed;

/// A file of `fixtures/`, none of which quotes its cells.
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn read(name: &str) -> Self {
        let path = format!("{}/../../fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(path).unwrap();
        Self(text.lines().map(|line| line.split(',').map(String::from).collect()).collect())
    }

    pub fn texts(&self, name: &str) -> Vec<&str> {
        let at = self.0[0].iter().position(|own| own == name).unwrap();
        self.0[1..].iter().map(|row| &*row[at]).collect()
    }

    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.texts(name).iter().map(|text| text.parse().unwrap()).collect()
    }

    pub fn codes(&self, name: &str) -> Groups {
        Groups::of(&self.numbers(name).iter().map(|&code| code as i64).collect::<Vec<_>>())
    }
}

/// A line of a CSV file in `reference`, which the R script beside it wrote.
pub fn from_r(name: &str) -> Option<Vec<f64>> {
    let mut lines = include_str!("../reference/models.csv")
        .lines()
        .chain(include_str!("../reference/absorbed.csv").lines());
    let cells = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(','))?;
    Some(cells.split(',').map(|cell| cell.parse().unwrap()).collect())
}

/// Asserts that `found` starts with `expected`, each within a relative tolerance.
#[track_caller]
pub fn assert_close(what: &str, found: &[f64], expected: &[f64], tolerance: f64) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs();
    let agrees = found.len() >= expected.len() && found.iter().zip(expected).all(is_close);
    assert!(agrees, "{what}:\n   found {found:?}\nexpected {expected:?}");
}

pub fn known(values: &[Option<f64>]) -> Vec<f64> {
    values.iter().flatten().copied().collect()
}

pub fn std_errors(table: &Coefficients) -> Vec<f64> {
    table.estimates().iter().flatten().map(|estimate| estimate.std_error().unwrap()).collect()
}

/// Seeded random columns.
pub struct Draws(stat_math::random::Stream);

impl Draws {
    pub fn new(seed: u64) -> Self {
        Self(stat_math::random::stream(Seed::from(seed), 0))
    }

    pub fn uniform(&mut self, rows: usize, low: f64, high: f64) -> Vec<f64> {
        (0..rows).map(|_| self.0.random_range(low..high)).collect()
    }

    /// Groups of which each has a row.
    pub fn groups(&mut self, rows: usize, count: usize) -> Groups {
        let code = |row| if row < count { row } else { self.0.random_range(0..count) } as u32;
        Groups::from_codes((0..rows).map(code).collect(), count).unwrap()
    }
}
