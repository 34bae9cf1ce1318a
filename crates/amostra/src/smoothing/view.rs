//! What part of a variable a plot shows.

use stat_math::order::quantile;
use stat_types::Significant;

/// The range of x to draw: all of it, unless far values would squeeze the rest into a sliver.
#[derive(Debug, Clone, Copy)]
pub(super) struct View {
    low: f64,
    high: f64,
    hidden: usize,
}

impl View {
    /// The view of the values of all groups.
    pub fn of<'a>(groups: impl Iterator<Item = &'a [f64]>) -> Self {
        let mut x: Vec<f64> = groups.flatten().copied().collect();
        let tail = (1.0 / (x.len() as f64 - 1.0)).clamp(0.01, 0.1);
        let [min, lower, upper, max] = [0.0, tail, 1.0 - tail, 1.0].map(|p| quantile(&mut x, p));
        let span = upper - lower;
        let far = |distance: f64| span > 0.0 && distance > 3.0 * span;
        let low = if far(lower - min) { lower - span / 4.0 } else { f64::NEG_INFINITY };
        let high = if far(max - upper) { upper + span / 4.0 } else { f64::INFINITY };
        Self { low, high, hidden: x.iter().filter(|x| !(low..=high).contains(*x)).count() }
    }

    pub fn shows(self, x: f64) -> bool {
        (self.low..=self.high).contains(&x)
    }

    /// The values with a gap for each that is out of view.
    pub fn mask(self, x: &[f64]) -> impl Iterator<Item = f64> {
        x.iter().map(move |&x| if self.shows(x) { x } else { f64::NAN })
    }

    /// A sentence on what is left out, if anything is.
    pub fn caption(self) -> String {
        let sides = [("below", self.low), ("above", self.high)].into_iter();
        let sides = sides.filter(|(_, limit)| limit.is_finite());
        let sides: Vec<_> =
            sides.map(|(side, limit)| format!("{side} {}", Significant(limit, 3))).collect();
        match self.hidden {
            0 => String::new(),
            1 => format!("Not shown: 1 row {}.", sides.join(" or ")),
            rows => format!("Not shown: {rows} rows {}.", sides.join(" or ")),
        }
    }
}
