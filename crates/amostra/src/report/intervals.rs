//! The notes on adjusted intervals.

use stat_math::distribution::t_two_sided;
use stat_types::{Level, Significant};

use super::Report;
use crate::message::set_to;

/// The terms that a note names.
const LISTED: usize = 3;

impl Report {
    /// Names the method of the adjusted intervals, if there are any. Unless `are_counts`, the rows
    /// that have `cases` are shares.
    pub(crate) fn note_intervals(&mut self, are_counts: bool) {
        let Ok(dfs) = self.numbers("adjusted_df") else { return };
        let cases = self.numbers("cases").ok().filter(|_| !are_counts);
        let (mut has_shares, mut has_others) = (false, false);
        for row in (0..dfs.len()).filter(|&row| !dfs[row].is_nan()) {
            let is_share = cases.as_ref().is_some_and(|cases| !cases[row].is_nan());
            (has_shares, has_others) = (has_shares || is_share, has_others || !is_share);
        }
        let subject =
            if self.column("p_value").is_ok() { "tests and intervals" } else { "intervals" };
        let method = match (has_others, has_shares) {
            (true, false) => "uneven units and skewness (Bell–McCaffrey, Hall)",
            (false, true) => "uneven units and few cases (Korn–Graubard)",
            (true, true) => {
                "uneven units and skewness (Bell–McCaffrey, Hall; Korn–Graubard for shares)"
            }
            (false, false) => return,
        };
        let textbook = set_to("interval", "t");
        self.note(format!("{subject} allow for {method}; {textbook} gives the textbook's"));
    }

    /// Says where the textbook's test against `null` would fall on the other side of the `level`.
    pub(crate) fn note_other_conclusions(&mut self, null: f64, level: Level) {
        let columns = ["estimate", "std_error", "df", "p_value", "adjusted_df"];
        let ([Ok(values), Ok(errors), Ok(dfs), Ok(p_values), Ok(adjusted)], Ok(terms)) =
            (columns.map(|name| self.numbers(name)), self.column("term"))
        else {
            return;
        };
        let size = 2.0 * level.tail();
        let differs = |row: usize| {
            let df = if dfs[row].is_nan() { f64::INFINITY } else { dfs[row] };
            let plain = t_two_sided((values[row] - null) / errors[row], df);
            ((plain - size) * (p_values[row] - size) < 0.0).then_some((row, plain))
        };
        let rows: Vec<(usize, f64)> =
            (0..values.len()).filter(|&row| !adjusted[row].is_nan()).filter_map(differs).collect();
        let describe = |&(row, plain): &(usize, f64)| {
            let term = terms.text(row).unwrap_or_default();
            format!("`{term}` in row {} (p = {})", row + 1, Significant(plain, 2))
        };
        let mut listed = rows.iter().take(LISTED).map(describe).collect::<Vec<_>>().join(", ");
        match rows.len() {
            0 => return,
            1..=LISTED => {}
            all => listed += &format!(" and {} more", all - LISTED),
        }
        let size = Significant(100.0 * size, 6);
        self.note(format!("at {size}%, the textbook's test would conclude otherwise for {listed}"));
    }
}
