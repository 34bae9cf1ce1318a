use std::fmt;

/// Prints a number to so many significant digits, without trailing zeros.
/// Whole digits are never rounded away; very small and very large numbers get an exponent.
///
/// ```
/// use stat_types::Significant;
///
/// assert_eq!(Significant(2753.68967, 6).to_string(), "2753.69");
/// assert_eq!(Significant(207651621.0, 4).to_string(), "207651621");
/// assert_eq!(Significant(0.5, 4).to_string(), "0.5");
/// assert_eq!(Significant(2.80483e-9, 3).to_string(), "2.8e-9");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Significant(pub f64, pub usize);

impl fmt::Display for Significant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(value, digits) = *self;
        if value == 0.0 || !value.is_finite() {
            return f.pad(&(value + 0.0).to_string());
        }
        let after_first = digits.saturating_sub(1);
        let magnitude = value.abs().log10().floor() as i32;
        if (-5..15).contains(&magnitude) {
            let decimals = (after_first as i32 - magnitude).max(0) as usize;
            return f.pad(without_trailing_zeros(&format!("{value:.decimals$}")));
        }
        let text = format!("{value:.after_first$e}");
        let (mantissa, exponent) = text.split_once('e').ok_or(fmt::Error)?;
        f.pad(&format!("{}e{exponent}", without_trailing_zeros(mantissa)))
    }
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// Writes rows under a header in aligned columns: the first to the left, the others to the right.
/// The results of every method crate print themselves through this.
///
/// # Errors
/// Those of the writer.
pub fn write_table(
    out: &mut impl fmt::Write,
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> fmt::Result {
    let header_line = header.iter().map(ToString::to_string).collect();
    let lines: Vec<Vec<String>> = std::iter::once(header_line).chain(rows).collect();
    let mut widths = vec![0; header.len()];
    for line in &lines {
        for (width, cell) in widths.iter_mut().zip(line) {
            *width = cell.chars().count().max(*width);
        }
    }
    for line in &lines {
        for (column, (cell, &width)) in line.iter().zip(&widths).enumerate() {
            match column {
                0 => write!(out, "{cell:<width$}")?,
                _ => write!(out, "  {cell:>width$}")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
