//! Round numbers for an axis, and their labels. plotters' own fail on ranges below 1e-16.

/// A value on an axis, with its label.
pub type Tick = (f64, String);

/// At most `most` ticks in the range (or two), on multiples of 1, 2 or 5 times a power of ten.
/// With `whole`, none falls between whole numbers.
pub fn linear([low, high]: [f64; 2], most: usize, whole: bool) -> Vec<Tick> {
    // Halves, so that the width of a range of huge numbers does not overflow.
    let finest = ((high / 2.0 - low / 2.0) / most.max(2) as f64).log10().floor() as i32;
    let finest = if whole { finest.max(0) } else { finest };
    let mut chosen = (Vec::new(), finest);
    for (factor, exponent) in (finest..finest + 3).flat_map(|e| [1, 2, 5].map(|f| (f, e))) {
        let step = decimal(factor, exponent);
        let (first, last) =
            ((low / step - 1e-9).ceil() as i64, (high / step + 1e-9).floor() as i64);
        if last <= first && !chosen.0.is_empty() {
            break;
        }
        chosen = ((first..=last).map(|multiple| multiple * factor).collect(), exponent);
        if chosen.0.len() <= most {
            break;
        }
    }
    let (digits, exponent) = chosen;
    let largest = low.abs().max(high.abs());
    let is_plain = (1e-4..1e10).contains(&largest);
    let label =
        |digits| if is_plain { plain(digits, exponent) } else { scientific(digits, exponent) };
    digits.into_iter().map(|digits| (decimal(digits, exponent), label(digits))).collect()
}

/// At most `most` ticks in a positive range: powers of ten, with 2 and 5 between where they fit.
pub fn logarithmic(range @ [low, high]: [f64; 2], most: usize) -> Vec<Tick> {
    let powers = low.log10().floor() as i32..=high.log10().ceil() as i32;
    let is_plain = low >= 1e-5 && high < 1e7;
    let ticks_at = |factors: &[i64], every: i32| -> Vec<Tick> {
        let powers = powers.clone().filter(|power| power % every == 0);
        let all = powers.flat_map(|power| factors.iter().map(move |&factor| (factor, power)));
        let label = if is_plain { plain } else { scientific };
        all.map(|(factor, power)| (decimal(factor, power), label(factor, power)))
            .filter(|(value, _)| (low..=high).contains(value))
            .collect()
    };
    let fine = ticks_at(&[1, 2, 5], 1);
    if fine.len() < 3 && low < high {
        return linear(range, most.min(5), false);
    }
    let coarser = [1, 2, 3, 5, 10, 20, 50, 100, 200].into_iter().map(|every| ticks_at(&[1], every));
    let mut choices = [fine, ticks_at(&[1, 3], 1)].into_iter().chain(coarser);
    choices.find(|ticks| ticks.len() <= most.max(3)).unwrap_or_default()
}

/// The number nearest to `digits × 10^exponent`.
fn decimal(digits: i64, exponent: i32) -> f64 {
    format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN)
}

/// Thousands are parted by a thin space from five digits on, which leaves years alone and reads
/// the same where the comma is the decimal mark.
fn plain(digits: i64, exponent: i32) -> String {
    let text = format!("{:.*}", (-exponent).max(0) as usize, decimal(digits.abs(), exponent));
    let whole = text.find('.').unwrap_or(text.len());
    let mut label = String::from(if digits < 0 { "−" } else { "" });
    for (index, character) in text.char_indices() {
        if whole > 4 && (1..whole).contains(&index) && (whole - index) % 3 == 0 {
            label.push('\u{202f}');
        }
        label.push(character);
    }
    label
}

fn scientific(digits: i64, exponent: i32) -> String {
    match digits {
        0 => "0".to_owned(),
        _ => format!("{:e}", decimal(digits, exponent)).replace('-', "−"),
    }
}
