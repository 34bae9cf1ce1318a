//! Data, and the statistics as their definitions give them.

use resample::{Groups, Statistic};

pub const STATISTICS: [Statistic; 10] = [
    Statistic::Mean,
    Statistic::Median,
    Statistic::Variance,
    Statistic::StdDev,
    Statistic::GeometricMean,
    Statistic::Quantile(0.8),
    Statistic::Trimmed(0.2),
    Statistic::Correlation,
    Statistic::Spearman,
    Statistic::Ratio,
];

/// A numeric column of a fixture.
pub fn column(file: &str, name: &str) -> Vec<f64> {
    let path = format!("{}/../../fixtures/{file}.csv", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap();
    let mut lines = text.lines();
    let from_end =
        lines.next().unwrap().rsplit(',').position(|cell| cell.trim_matches('"') == name).unwrap();
    lines.map(|line| line.rsplit(',').nth(from_end).unwrap().parse().unwrap()).collect()
}

pub fn groups(values: &[f64]) -> Groups {
    Groups::of(&values.iter().map(|&value| value as i64).collect::<Vec<_>>())
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64, what: impl std::fmt::Debug) {
    assert!((found - expected).abs() <= tolerance, "{what:?}: {found}, expected {expected}");
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn covariance(x: &[f64], y: &[f64]) -> f64 {
    let (a, b) = (mean(x), mean(y));
    x.iter().zip(y).map(|(x, y)| (x - a) * (y - b)).sum::<f64>() / (x.len() as f64 - 1.0)
}

fn correlation(x: &[f64], y: &[f64]) -> f64 {
    covariance(x, y) / (covariance(x, x) * covariance(y, y)).sqrt()
}

fn ranks(values: &[f64]) -> Vec<f64> {
    let rank =
        |own: &f64| values.iter().map(|x| f64::from(x < own) + f64::from(x == own) / 2.0).sum();
    values.iter().map(rank).collect()
}

pub fn by_definition(statistic: Statistic, rows: &[(f64, f64)]) -> f64 {
    let (x, y): (Vec<f64>, Vec<f64>) = rows.iter().copied().unzip();
    if x.is_empty() {
        return f64::NAN;
    }
    let mut sorted = x.clone();
    sorted.sort_by(f64::total_cmp);
    match statistic {
        Statistic::Mean => mean(&x),
        Statistic::Median => by_definition(Statistic::Quantile(0.5), rows),
        Statistic::Variance => covariance(&x, &x),
        Statistic::StdDev => covariance(&x, &x).sqrt(),
        Statistic::GeometricMean => mean(&x.iter().map(|x| x.ln()).collect::<Vec<_>>()).exp(),
        Statistic::Quantile(p) => {
            let at = p * (x.len() - 1) as f64;
            sorted[at as usize] + at.fract() * (sorted[at.ceil() as usize] - sorted[at as usize])
        }
        Statistic::Trimmed(share) => {
            let cut = (share * x.len() as f64) as usize;
            mean(&sorted[cut..x.len() - cut])
        }
        Statistic::Correlation => correlation(&x, &y),
        Statistic::Spearman => correlation(&ranks(&x), &ranks(&y)),
        Statistic::Ratio => mean(&x) / mean(&y),
        _ => unreachable!("{statistic} has no definition here"),
    }
}
