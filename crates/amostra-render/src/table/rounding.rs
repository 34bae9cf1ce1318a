//! How many digits a reader is shown. Data files keep them all.

use stat_types::Groups;

use super::cell::Form;
use crate::Layout;

/// The fields in the units of the estimate, which its standard error rounds.
pub const ON_ESTIMATE_SCALE: [&str; 10] = [
    "estimate",
    "fit",
    "bias",
    "corrected",
    "std_error",
    "adjusted_se",
    "conf_low",
    "conf_high",
    "conf_low_mcse",
    "conf_high_mcse",
];

/// Above this coefficient of variation an estimate is marked as imprecise.
pub const IMPRECISE_CV: f64 = 0.3;

/// The form of a number about which nothing else is known.
pub const PLAIN: Form = Form::Digits(PLAIN_DIGITS as usize);

const PLAIN_DIGITS: i32 = 6;
const MOST_DECIMALS: usize = 9;

/// The decimals that show so many digits of a number of this size.
fn decimals_for(size: f64, digits: i32) -> usize {
    (digits - 1 - size.log10().floor() as i32).max(0) as usize
}

/// The form of each row's estimate, with about `digits` digits of its standard error. All rows share
/// their decimals if they are of like size, and otherwise the rows of each term do.
pub fn by_error(
    estimates: &[f64],
    errors: &[f64],
    terms: &Groups,
    digits: i32,
    layout: Layout,
) -> Vec<Form> {
    let members = terms.members();
    let is_share = |rows: &[u32]| !rows.iter().any(|&row| estimates[row as usize].abs() > 1.0);
    let has_shares = members.iter().any(is_share);
    let is_percent: Vec<bool> =
        members.iter().map(|rows| layout.percent && (is_share(rows) || !has_shares)).collect();
    let factor = |row: usize| if is_percent[terms.codes()[row] as usize] { 100.0 } else { 1.0 };

    // The decimals that suit some rows, and how far apart their own are.
    let shared = |rows: &mut dyn Iterator<Item = usize>| {
        // A smaller error is the rounding left over from an exact result.
        let real = rows.filter(|&row| errors[row] > 1e-11 * estimates[row].abs());
        let mut own: Vec<usize> =
            real.map(|row| decimals_for(errors[row] * factor(row), digits)).collect();
        own.sort_unstable();
        let (least, middle, most) = (*own.first()?, own[own.len() / 2], *own.last()?);
        let decimals = most.saturating_sub(1).clamp(middle, middle + 3);
        (decimals <= MOST_DECIMALS).then_some((decimals, most - least))
    };
    // With few digits, only terms that have one row each share theirs, and only if nearly alike.
    let is_alike = |spread| {
        if digits > 2 { spread <= 4 } else { spread <= 1 && terms.count() == estimates.len() }
    };
    let of_all = shared(&mut (0..estimates.len())).filter(|&(_, spread)| is_alike(spread));
    let form = |(rows, &is_percent): (&[u32], &bool)| {
        let rows = || rows.iter().map(|&row| row as usize);
        let by_error = || of_all.or_else(|| shared(&mut rows())).map(|(decimals, _)| decimals);
        let by_size =
            || shared_decimals(&rows().map(|row| estimates[row] * factor(row)).collect::<Vec<_>>());
        let has_errors = rows().any(|row| errors[row] > 1e-11 * estimates[row].abs());
        match (
            layout.digits.or_else(|| by_error().or_else(|| by_size().filter(|_| !has_errors))),
            is_percent,
        ) {
            (decimals, true) => {
                Form::Percent(layout.digits.or(decimals.max(Some(1))).unwrap_or_default())
            }
            (decimals, false) => decimals.map_or(PLAIN, Form::Fixed),
        }
    };
    let forms: Vec<Form> = members.iter().zip(&is_percent).map(form).collect();
    terms.codes().iter().map(|&term| forms[term as usize]).collect()
}

/// The forms of a value and of its error, both to the second digit of the error.
pub fn with_error(error: f64) -> [Form; 2] {
    match error.is_normal() && decimals_for(error, 2) <= MOST_DECIMALS {
        true => [Form::Fixed(decimals_for(error, 2)); 2],
        false => [PLAIN, Form::Digits(2)],
    }
}

/// The decimals that suit a whole column, if any do: the largest value gets six digits, and none
/// gets fewer than three or shows only zeros at its end.
pub fn shared_decimals(numbers: &[f64]) -> Option<usize> {
    let sizes = || numbers.iter().map(|number| number.abs()).filter(|size| size.is_normal());
    let largest = decimals_for(sizes().reduce(f64::max).unwrap_or(1.0), PLAIN_DIGITS);
    let most = decimals_for(sizes().reduce(f64::min).unwrap_or(1.0), 3).max(largest);
    let is_enough = |&decimals: &usize| {
        let scale = 10_f64.powi(decimals as i32);
        sizes().all(|size| ((size * scale).round() / (size * scale) - 1.0).abs() < 1e-12)
    };
    let exact = (0..=most.min(MOST_DECIMALS)).find(is_enough);
    exact.or((most <= MOST_DECIMALS.min(largest + 3)).then_some(most))
}

/// The fields that have a form of their own.
pub fn by_name(name: &str) -> Option<Form> {
    Some(match name {
        "cv" => Form::Percent(1),
        "p_value" => Form::PValue,
        "deff" | "skewness" | "statistic" | "t_value" | "z_value" | "percent_change" => {
            Form::Fixed(2)
        }
        "adjusted_df" => Form::Digits(3),
        "df" | "ndf" | "ddf" => Form::Digits(4),
        _ => return None,
    })
}
