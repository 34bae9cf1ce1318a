//! The standard error of a change between quarters, against the spread of many simulated changes.
//! `-- --nocapture` prints the figures of docs/methods/surveys.md.

use amostra::pnadc::Pnadc;
use amostra::survey::{DesignSpec, Estimate, Statistic, Survey};
use amostra::{Column, Data, Options, Seed};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

const STRATA: u32 = 6;
const PSUS: u32 = 10;
const HOUSEHOLDS: u32 = 3;
const CHANGE: f64 = 0.1;
const SAMPLES: u64 = 1000;
const POPULATION: f64 = 10_000.0;

/// Two quarters. Income has parts of its stratum, its PSU, its household and its quarter. A fifth
/// of the PSUs get new households, and with `new_psus` are replaced themselves.
fn panel(index: u64, new_psus: bool) -> Data {
    let mut random = stat_math::random::stream(Seed::from(1), index);
    let mut normal = |sd: f64| sd * random.sample::<f64, _>(StandardNormal);
    // Trimestre, Estrato, UPA, posest, V1028, y
    let mut rows: Vec<[f64; 6]> = Vec::new();
    for (stratum, psu) in (0..STRATA).flat_map(|stratum| (0..PSUS).map(move |psu| (stratum, psu))) {
        let (mut id, mut level, mut households) = (2 * psu, 0.0, [0.0; HOUSEHOLDS as usize]);
        let weight = normal(0.2).exp();
        for quarter in [1.0, 2.0] {
            let rotates = quarter == 1.0 || psu % 5 == 0;
            if quarter == 1.0 || rotates && new_psus {
                (id, level) =
                    (id + u32::from(quarter == 2.0), 0.3 * f64::from(stratum) + normal(0.5));
            }
            if rotates {
                households = households.map(|_| normal(1.0));
            }
            for household in households {
                let y = level + household + CHANGE * quarter + normal(0.3);
                rows.push([quarter, stratum.into(), id.into(), (stratum / 2).into(), weight, y]);
            }
        }
    }
    let cell = |row: &[f64; 6]| (2.0 * row[3] + row[0] - 1.0) as usize;
    let mut sums = [0.0; STRATA as usize];
    rows.iter().for_each(|row| sums[cell(row)] += row[4]);
    rows.iter_mut().for_each(|row| row[4] *= POPULATION / sums[cell(row)]);

    let names = ["Trimestre", "Estrato", "UPA", "posest", "V1028", "y"].into_iter().enumerate();
    let varying = names.map(|(at, name)| (name, rows.iter().map(|row| row[at]).collect()));
    let constant =
        [("Ano", 2024.0), ("V1029", POPULATION)].map(|(name, v)| (name, vec![v; rows.len()]));
    let columns = varying.chain(constant).map(|(name, values)| Column::of_numbers(name, values));
    Pnadc::default().attach(Data::from_batch(Column::into_batch(columns).unwrap())).unwrap()
}

/// The mean standard error over the true one, the coverage, and the first of these for a standard
/// error that takes the quarters to be independent.
fn study(new_psus: bool) -> [f64; 3] {
    let mean = Survey::new(DesignSpec::pnadc(), Statistic::Mean { y: vec!["y".into()] });
    let mut change = Survey::new(DesignSpec::pnadc(), Estimate::new(mean.question.clone()));
    change.question.inference.between = "Periodo=2024Q2,2024Q1".parse().ok();
    let one = |index| {
        let data = panel(index, new_psus);
        let report = change.run(&data, &Options::default()).unwrap();
        let [estimate, std_error, low, high] = ["estimate", "std_error", "conf_low", "conf_high"]
            .map(|f| report.numbers(f).unwrap()[0]);
        let apart =
            mean.run(&data, &Options::by(&["Periodo"])).unwrap().numbers("std_error").unwrap();
        let covers = f64::from((low..=high).contains(&CHANGE));
        [(estimate - CHANGE).powi(2), std_error, covers, apart[0].hypot(apart[1])]
    };
    let all: Vec<[f64; 4]> = (0..SAMPLES).into_par_iter().map(one).collect();
    let [mse, std_error, coverage, independent] =
        [0, 1, 2, 3].map(|at| all.iter().map(|one| one[at]).sum::<f64>() / SAMPLES as f64);
    let figures = [std_error / mse.sqrt(), coverage, independent / mse.sqrt()];
    println!("new PSUs: {new_psus}; SE ratio, coverage, ratio if independent: {figures:.3?}");
    figures
}

/// The limits are three Monte Carlo errors wide: 2.2% of the ratio, and 0.7 points of coverage.
#[test]
fn the_standard_error_of_a_change_matches_its_spread() {
    for new_psus in [false, true] {
        let [ratio, coverage, independent] = study(new_psus);
        assert!((0.93..1.07).contains(&ratio) && (0.929..0.971).contains(&coverage));
        assert!(independent > 1.5);
    }
}

#[test]
fn a_foreign_filter_on_the_quarter_averages_over_that_quarter_alone() -> amostra::Result<()> {
    let data = panel(0, false);
    let quarters = data.read(&["Trimestre"])?.numbers("Trimestre")?.to_vec();
    let second = move |_| Ok(Column::of_booleans("", quarters.iter().map(|&each| each == 2.0)));
    let survey = Survey::new(DesignSpec::pnadc(), Statistic::Total::default());
    let total =
        |data: Data| survey.run(&data, &Options::default())?.numbers("estimate").map(|x| x[0]);
    let foreign = data.clone().with_foreign_filter("second", &["Trimestre"], second)?;
    assert_eq!(total(foreign)?, total(data.filter("Trimestre = 2")?)?);
    Ok(())
}
