use mlsample::{Dataset, ForestFit, Groups, Predictors};
use rand::RngExt;
use stat_math::random::{FastStream, fast_stream};

/// A file of `fixtures/`, none of which has quoted cells.
pub struct Fixture(Vec<Vec<String>>);

impl Fixture {
    pub fn read(name: &str) -> Self {
        let path = format!("{}/../../fixtures/{name}.csv", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(path).unwrap();
        Self(text.lines().map(|line| line.split(',').map(Into::into).collect()).collect())
    }

    fn cells(&self, name: &str) -> Vec<&str> {
        let column = self.0[0].iter().position(|header| header == name).unwrap();
        self.0[1..].iter().map(|row| row[column].as_str()).collect()
    }

    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.cells(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }

    pub fn groups(&self, name: &str) -> Groups {
        Groups::of(&self.cells(name))
    }

    /// Columns of numbers, and `stype` as categories.
    pub fn predictors(&self, names: &[&str]) -> Predictors<'static> {
        names.iter().fold(Predictors::new(), |x, &name| match name {
            "stype" => x.categories(name, &self.groups(name)),
            _ => x.numbers(name, self.numbers(name)),
        })
    }
}

pub fn rng(seed: u64) -> FastStream {
    fast_stream(seed.into(), 0)
}

pub fn uniform(rows: usize, rng: &mut FastStream) -> Vec<f64> {
    (0..rows).map(|_| rng.random()).collect()
}

pub fn groups<K: Ord + std::hash::Hash + Clone + std::fmt::Display>(
    keys: impl Iterator<Item = K>,
) -> Groups {
    Groups::of(&keys.collect::<Vec<_>>())
}

/// One predictor, `x`.
pub fn single(x: &[f64]) -> Predictors<'_> {
    Predictors::new().numbers("x", x)
}

pub fn simple<'a>(x: &'a [f64], y: &'a [f64]) -> Dataset<'a> {
    Dataset::new(single(x), y).unwrap()
}

pub fn oob(fit: &ForestFit) -> f64 {
    fit.out_of_bag().error().unwrap().value()
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs(),
        "found {found}, expected {expected}"
    );
}
