//! Reading logs, and the line through the election's conditional means.

use amostra::regression::Regression;
use amostra::{Column, Data, Options};
use anyhow::Result;
use regress::logs::{geometric_mean, log_difference, log_points, percent_change};

use super::Checks;

pub fn check(checks: &mut Checks) -> Result<()> {
    logs(checks)?;
    election(checks)
}

fn logs(checks: &mut Checks) -> Result<()> {
    let gap = log_difference(14.72, 12.57)?;
    checks.near("14.72 and 12.57: log difference", 0.157_894_1, gap, 5e-8);
    checks.near("14.72 and 12.57: percent difference", 17.1, percent_change(gap), 0.05);

    // Two groups with those geometric means, and arithmetic means that are far from them.
    let (men, women) = ([14.72 / 3.0, 14.72, 14.72 * 3.0], [12.57 / 2.0, 12.57, 12.57 * 2.0]);
    let of_means = log_difference(geometric_mean(&men)?, geometric_mean(&women)?)?;
    checks.near("14.72 and 12.57: log difference of geometric means", 0.157_894_1, of_means, 5e-8);
    let table = [
        Column::of_numbers("wage", [men, women].concat()),
        Column::of_wholes("man", [1, 1, 1, 0, 0, 0]),
    ];
    let data = Data::from_batch(Column::into_batch(table)?);
    let fit = Regression::new("log(wage) ~ man").run(&data, &Options::default())?;
    checks.near(
        "14.72 and 12.57: difference of mean logs",
        0.157_894_1,
        fit.numbers("estimate")?[1],
        5e-8,
    );

    let mut largest = 0.0;
    for percent in (1..1000).map(|tenths| f64::from(tenths) / 10.0) {
        if percent - 100.0 * log_points(percent)? < 0.1 {
            largest = percent;
        }
    }
    checks.near("logs: largest percent difference missed by under 0.1 points", 4.5, largest, 0.0);
    Ok(())
}

fn election(checks: &mut Checks) -> Result<()> {
    let (quantities, source) = ("tse-sp-2020: least squares", "GitHub mgaldino/book-regression");
    let Some(path) = checks.outside_file("tse-sp-2020.parquet", quantities, source) else {
        return Ok(());
    };
    let fit = Regression::new("perc_validos_2t ~ perc_validos_1t")
        .run(&Data::open(path)?, &Options::default())?;
    let estimates = fit.numbers("estimate")?;
    checks.near("tse-sp-2020: least-squares intercept", 0.269_735_1, estimates[0], 5e-8);
    checks.near("tse-sp-2020: least-squares slope", 0.816_411_5, estimates[1], 5e-8);
    Ok(())
}
