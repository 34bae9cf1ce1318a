//! Why a forest must know about clusters: pupils of one school resemble each other, so the usual
//! out-of-bag error flatters a model that is meant for new schools.

use mlsample::{Dataset, Error, Groups, Predictors, RandomForest};
use rand::RngExt;

fn main() -> Result<(), Error> {
    let mut rng = stat_math::random::stream(1.into(), 0);
    let (mut school, mut budget, mut hours, mut score) = (vec![], vec![], vec![], vec![]);
    for id in 0..60 {
        let (own_budget, own_effect) = (rng.random::<f64>(), rng.random_range(-10.0..10.0));
        for _ in 0..20 {
            let own_hours = rng.random_range(0.0..10.0);
            school.push(id);
            budget.push(own_budget);
            hours.push(own_hours);
            score.push(2.0 * own_hours + own_effect + rng.random_range(-3.0..3.0));
        }
    }
    let x = Predictors::new().numbers("budget", &budget).numbers("hours", &hours);
    let pupils = Dataset::builder(x, &score);
    let schools = pupils.clone().clusters(&Groups::of(&school));
    for (left_out, data) in [("pupils", pupils.build()?), ("schools", schools.build()?)] {
        println!("Leaving out {left_out}:\n{}\n", RandomForest::new().seed(1).assess(&data)?);
    }
    Ok(())
}
