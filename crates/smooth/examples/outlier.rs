//! One far outlier barely moves the accurate bandwidth, but ruins the one that R's bins give.

use smooth::{Convention, Error, Rule, Sample};
use stat_math::distribution::normal_quantile;

fn main() -> Result<(), Error> {
    let mut x: Vec<f64> = (0..500).map(|i| normal_quantile((f64::from(i) + 0.5) / 500.0)).collect();
    for last in [3.0, 1e6] {
        x[499] = last;
        let sample = Sample::new(&x)?;
        let (accurate, like_r) =
            (sample.bandwidth(Rule::Sj)?, sample.bandwidth_as(Rule::Sj, Convention::R)?);
        println!("largest value {last}: bandwidth {accurate:.4}, R's {like_r:.4}");
    }
    println!("{}", Sample::new(&x)?.density().at(&[-2.0, 0.0, 2.0]).estimate()?);
    Ok(())
}
