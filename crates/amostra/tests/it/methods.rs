//! What users see of smooths, tuning and mixtures.

use amostra::em::{Fit, Model};
use amostra::learning::{Cv, Forest, Learner};
use amostra::smoothing::{Bandwidth, Cef, Smooth};
use amostra::{Intervals, Options, Report, Result};

use crate::design::fixture;

fn seeded() -> Options {
    Options { seed: Some(1.into()), ..Options::default() }
}

fn notes(report: &Report) -> String {
    format!("{:?}", report.notes)
}

#[test]
fn shares_have_cases_and_intervals_where_there_is_none() -> Result<()> {
    // table(mtcars$cyl, mtcars$vs): 10 of 11, 4 of 7 and 0 of 14.
    let cars = fixture("mtcars.csv");
    let report = Cef::new("cyl", "vs").run(&cars, &seeded())?;
    assert_eq!(report.numbers("cases")?[..], [10.0, 4.0, 0.0]);
    assert!((report.numbers("conf_high")?[2] - (1.0 - 0.025_f64.powf(1.0 / 14.0))).abs() < 1e-9);

    let curve = Smooth::new("hp", "vs").run(&cars, &seeded())?;
    assert_eq!(curve.summary_number("cases"), Some(14.0));
    for limit in curve.numbers("conf_high")?.iter().filter(|limit| !limit.is_nan()) {
        assert!((0.1..=1.0).contains(limit), "{limit}");
    }

    let forest = Forest::new("factor(am) ~ wt").run(&cars, &seeded())?;
    let [cases, rate] = ["cases", "oob_error"].map(|name| forest.summary_number(name).unwrap());
    assert!((cases / 32.0 - rate).abs() < 1e-12);
    Ok(())
}

#[test]
fn conditional_means_give_the_textbook_interval_on_request() -> Result<()> {
    let means = Cef { interval: Intervals::Plain, ..Cef::new("cyl", "mpg") };
    let report = means.run(&fixture("mtcars.csv"), &seeded())?;
    // t.test(mtcars$mpg[mtcars$cyl == 6])
    assert!((report.numbers("conf_low")?[1] - 18.3985318450372).abs() < 1e-9);
    let covariance = report.covariance()?;
    assert_eq!(
        (covariance[(1, 1)], covariance[(0, 1)]),
        (report.numbers("std_error")?[1].powi(2), 0.0)
    );
    Ok(())
}

#[test]
fn a_smooth_says_where_it_is_only_a_mean() -> Result<()> {
    let mut smooth = Smooth::new("wt", "mpg");
    smooth.bandwidths = vec![Bandwidth::Fixed(0.3)];
    smooth.curves.at = vec![7.0];
    let report = smooth.run(&fixture("mtcars.csv"), &seeded())?;
    // The three heaviest cars do 10.4, 14.7 and 10.4 miles to the gallon.
    assert!((10.4..14.7).contains(&report.numbers("fit")?[0]));
    assert!(notes(&report).contains("lower degree"));
    Ok(())
}

#[test]
fn tuning_reaches_the_sizes_asked_for() -> Result<()> {
    // Each further split of a line helps, but by less than 1% once there are eight leaves.
    let schools = fixture("apistrat.csv");
    let errors = |grid: &str, min_gain| {
        let mut cv = Cv::new("api00 ~ api99", Learner::Tree);
        (cv.tune, cv.tree.min_gain) = (vec![grid.parse()?], min_gain);
        cv.run(&schools, &seeded())?.numbers("mse")
    };
    for grid in ["leaves=12,60", "max_depth=4,8", "min_leaf=1,2", "min_split=2,8"] {
        let (free, capped) = (errors(grid, None)?, errors(grid, Some(0.01))?);
        assert!(free[0] != free[1] && capped[0] == capped[1], "{grid}");
    }
    Ok(())
}

#[test]
fn a_mixture_says_how_many_starts_found_its_maximum() -> Result<()> {
    let fit = |components| {
        let columns = vec!["eruptions".to_owned(), "waiting".to_owned()];
        let fit = Fit { components: Some(components), ..Fit::new(Model::GaussianMixture, columns) };
        Fit { starts: Some(20), ..fit }.run(&fixture("faithful.csv"), &seeded())
    };
    let (clear, doubtful) = (fit(2..=2)?, fit(6..=6)?);
    assert_eq!(clear.summary_number("starts"), Some(20.0));
    assert!(clear.summary_number("starts_at_maximum") > Some(15.0) && clear.notes.is_empty());
    assert!(notes(&doubtful).contains("of 20 starts found this maximum"));
    Ok(())
}
