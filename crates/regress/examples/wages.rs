//! A wage equation with errors clustered by firm, read in percent.

use regress::logs::percent_change;
use regress::{Error, Groups, Predictors, Regression};

fn main() -> Result<(), Error> {
    let wage = [12.1, 14.9, 13.0, 17.2, 15.8, 21.0, 11.4, 16.3, 18.5, 24.2, 13.7, 19.9_f64];
    let schooling = [8.0, 11.0, 9.0, 12.0, 11.0, 15.0, 6.0, 11.0, 14.0, 16.0, 9.0, 13.0];
    let union =
        Groups::of(&["no", "no", "no", "yes", "yes", "yes", "no", "yes", "no", "yes", "no", "yes"]);
    let firm = Groups::of(&[1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]);

    let log_wage = wage.map(f64::ln);
    let x =
        Predictors::new(wage.len()).numbers("schooling", &schooling).categories("union", &union);
    let fit = Regression::new(&x, &log_wage).clusters(&firm).fit()?;
    println!("{fit}");

    if let Some(year) = fit.coefficients().get("schooling") {
        println!("A year of schooling goes with {:.1}% more pay.", percent_change(year.value()));
    }
    Ok(())
}
