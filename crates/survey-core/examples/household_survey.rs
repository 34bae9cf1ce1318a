//! Rakes a small household survey to known totals, and estimates income under its design.

use survey_core::{Calibration, Contrast, Design, Error, Groups, Replicates};

fn main() -> Result<(), Error> {
    // 4 strata of 10 PSUs, each with 5 households of 3 people.
    let people = 0..600_u32;
    let groups = |key: fn(u32) -> u32| Groups::of(&people.clone().map(key).collect::<Vec<_>>());
    let (stratum, psu, household) = (groups(|i| i / 150), groups(|i| i / 15), groups(|i| i / 3));
    let sex = Groups::of(
        &people.clone().map(|i| if i * i % 7 < 2 { "men" } else { "women" }).collect::<Vec<_>>(),
    );
    let income: Vec<f64> =
        people.clone().map(|i| f64::from(900 + i / 15 % 9 * 120 + i * 37 % 800)).collect();

    let totals = Calibration::new()
        .margin("stratum", &stratum, &[14_000.0, 15_000.0, 15_500.0, 15_500.0])
        .margin("sex", &sex, &[27_000.0, 33_000.0])
        .bounds(0.2, 5.0)
        .equal_within(&household);
    let described =
        Design::builder(&[100.0; 600]).strata(&stratum).clusters(&psu).calibrate(totals);
    let design = described.clone().build()?;
    println!("{}", design.mean(&income).by(&sex).estimate()?);
    println!("{}", design.median(&income).between(&sex, 0, 1, Contrast::Difference).estimate()?);

    let bootstrap = described.replicates(Replicates::bootstrap(500, 1)).build()?;
    println!("{}", bootstrap.gini(&income).estimate()?);
    Ok(())
}
