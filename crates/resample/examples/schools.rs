//! Pupils of one school resemble each other, so a bootstrap by pupil claims too much precision.

use resample::{Bootstrap, Error, Groups, Jackknife, Method, Statistic};

fn main() -> Result<(), Error> {
    let scores_by_school = [
        [61.0, 64.0, 59.0, 66.0],
        [72.0, 75.0, 70.0, 79.0],
        [66.0, 68.0, 63.0, 71.0],
        [55.0, 58.0, 52.0, 60.0],
        [69.0, 62.0, 67.0, 70.0],
        [81.0, 77.0, 74.0, 83.0],
        [58.0, 65.0, 61.0, 57.0],
        [64.0, 70.0, 73.0, 66.0],
    ];
    let scores = scores_by_school.as_flattened();
    let schools = Groups::of(&(0..scores.len()).map(|pupil| pupil / 4).collect::<Vec<_>>());

    let bootstrap = Bootstrap::new(9_999).seed(1).methods([Method::T, Method::Bca]);
    println!("By pupil\n{}", bootstrap.run(scores, Statistic::Mean)?);
    println!("By school\n{}", bootstrap.clusters(&schools).run(scores, Statistic::Mean)?);
    println!("Jackknife\n{}", Jackknife::new().clusters(&schools).run(scores, Statistic::Mean)?);
    Ok(())
}
