//! How many digits the printed table shows. Files and JSON keep them all.

use stat_types::Significant;

/// The fields in the units of the estimate, which its standard error rounds.
pub(crate) const ON_ESTIMATE_SCALE: [&str; 10] = [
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
pub(crate) const IMPRECISE_CV: f64 = 0.3;

const ERROR_DIGITS: i32 = 4;
const PLAIN_DIGITS: usize = 6;
const MOST_DECIMALS: usize = 9;

/// The decimals of each row: enough for four digits of its standard error. Rows of like size
/// share theirs, so that the points line up. `None` leaves a row to [`plain`].
pub(crate) fn decimals_by_error(estimates: &[f64], std_errors: &[f64]) -> Vec<Option<usize>> {
    let own = |(&estimate, &error): (&f64, &f64)| {
        // A smaller error is the rounding left over from an exact result.
        let is_real = error > 1e-11 * estimate.abs();
        is_real.then(|| (ERROR_DIGITS - 1 - error.log10().floor() as i32).max(0) as usize)
    };
    let own: Vec<Option<usize>> = estimates.iter().zip(std_errors).map(own).collect();
    let mut sorted: Vec<usize> = own.iter().flatten().copied().collect();
    sorted.sort_unstable();
    let shared = match sorted[..] {
        // Every row keeps at least three digits of its error, and the middle one four.
        [least, .., most] if most - least <= 4 => {
            Some(sorted[sorted.len() / 2].max(most.saturating_sub(1)))
        }
        _ => None,
    };
    let decimals =
        |own: Option<usize>| own.and(shared).or(own).filter(|&decimals| decimals <= MOST_DECIMALS);
    own.into_iter().map(decimals).collect()
}

pub(crate) fn fixed(number: f64, decimals: usize) -> String {
    if number.abs() >= 1e15 {
        return plain(number);
    }
    let text = format!("{number:.decimals$}");
    match text.strip_prefix('-') {
        Some(digits) if digits.bytes().all(|byte| matches!(byte, b'0' | b'.')) => digits.to_owned(),
        _ => text,
    }
}

/// A value and its error in brackets, both to the second digit of the error.
pub(crate) fn with_error(value: f64, error: f64) -> String {
    let decimals = (1.0 - error.log10().floor()).max(0.0);
    match decimals <= MOST_DECIMALS as f64 && error.is_normal() {
        true => {
            format!("{} ({})", fixed(value, decimals as usize), fixed(error, decimals as usize))
        }
        false if error.is_nan() => plain(value),
        false => format!("{} ({})", plain(value), Significant(error, 2)),
    }
}

pub(crate) fn plain(number: f64) -> String {
    Significant(number, PLAIN_DIGITS).to_string()
}

/// The decimals that suit a whole column, if any do: the largest value gets six digits, and none
/// gets fewer than three or shows only zeros at its end.
pub(crate) fn shared_decimals(numbers: &[f64]) -> Option<usize> {
    let sizes = || numbers.iter().map(|number| number.abs()).filter(|size| size.is_normal());
    let decimals_for =
        |size: f64, digits: i32| (digits - 1 - size.log10().floor() as i32).max(0) as usize;
    let largest = decimals_for(sizes().reduce(f64::max).unwrap_or(1.0), PLAIN_DIGITS as i32);
    let most = decimals_for(sizes().reduce(f64::min).unwrap_or(1.0), 3).max(largest);
    let is_enough = |&decimals: &usize| {
        let scale = 10_f64.powi(decimals as i32);
        sizes().all(|size| ((size * scale).round() / (size * scale) - 1.0).abs() < 1e-12)
    };
    let exact = (0..=most.min(MOST_DECIMALS)).find(is_enough);
    exact.or((most <= MOST_DECIMALS.min(largest + 3)).then_some(most))
}

/// The fields that have a form of their own.
pub(crate) fn by_name(name: &str) -> Option<fn(f64) -> String> {
    Some(match name {
        "cv" => |cv| format!("{:.1}%{}", 100.0 * cv, if cv > IMPRECISE_CV { '*' } else { ' ' }),
        "p_value" => |p| if p < 1e-4 { "<0.0001".to_owned() } else { format!("{p:.4}") },
        "deff" | "skewness" | "statistic" | "t_value" | "z_value" | "percent_change" => {
            |number| fixed(number, 2)
        }
        "adjusted_df" => |df| Significant(df, 3).to_string(),
        "df" | "ndf" | "ddf" => |df| Significant(df, 4).to_string(),
        _ => return None,
    })
}
