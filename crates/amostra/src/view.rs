//! What part of a variable a plot shows, and where its dots stand.

use stat_math::order::quantile;

use crate::figure::Axis;

/// The range to draw: all of it, unless far values would squeeze the rest into a sliver.
#[derive(Debug, Clone, Copy)]
pub(crate) struct View {
    low: f64,
    high: f64,
}

impl View {
    /// The view of the values of all groups.
    pub fn of<'a>(groups: impl IntoIterator<Item = &'a [f64]>) -> Self {
        let mut x: Vec<f64> = groups.into_iter().flatten().copied().collect();
        x.retain(|value| value.is_finite());
        if x.is_empty() {
            return Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
        }
        let tail = (1.0 / (x.len() as f64 - 1.0)).clamp(0.02, 0.1);
        let [min, lower, upper, max] = [0.0, tail, 1.0 - tail, 1.0].map(|p| quantile(&mut x, p));
        let span = upper - lower;
        let far = |distance: f64| span > 0.0 && distance > 3.0 * span;
        let low = if far(lower - min) { lower - span / 4.0 } else { f64::NEG_INFINITY };
        let high = if far(max - upper) { upper + span / 4.0 } else { f64::INFINITY };
        Self { low, high }
    }

    /// The same, but it also ends where what is `drawn` over the values leaves them far behind.
    pub fn beneath<'a>(
        groups: impl Iterator<Item = &'a [f64]> + Clone,
        drawn: impl Iterator<Item = f64>,
    ) -> Self {
        fn ends(values: impl Iterator<Item = f64>) -> (f64, f64) {
            values.fold((f64::NAN, f64::NAN), |(low, high), y| (low.min(y), high.max(y)))
        }
        let ((least, greatest), (lowest, highest)) =
            (ends(groups.clone().flatten().copied()), ends(drawn));
        let room = (greatest - least) / 4.0;
        let mut view = Self::of(groups);
        if room > 0.0 && lowest < least - room {
            view.low = view.low.max(least - room);
        }
        if room > 0.0 && highest > greatest + room {
            view.high = view.high.min(greatest + room);
        }
        view
    }

    /// Widened to show these values too, with a little room. They are what the plot is about, as
    /// means are among their rows.
    pub fn including(self, values: impl IntoIterator<Item = f64>) -> Self {
        let widen = |Self { low, high }, value: f64| {
            let room = value.abs() / 20.0;
            Self { low: low.min(value - room), high: high.max(value + room) }
        };
        values.into_iter().filter(|value| value.is_finite()).fold(self, widen)
    }

    pub fn shows(self, x: f64) -> bool {
        (self.low..=self.high).contains(&x)
    }

    pub fn is_whole(self) -> bool {
        self.low.is_infinite() && self.high.is_infinite()
    }

    pub fn axis(self, label: impl Into<String>) -> Axis {
        Axis::new(label).within(self.low, self.high)
    }
}

/// How far from the middle of its category a row's dot stands, so that equal values do not hide
/// each other. Multiples of the golden ratio spread evenly, and need no seed.
pub(crate) fn jitter(row: u32) -> f64 {
    0.5 * ((f64::from(row) * 0.618_033_988_749_895).fract() - 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_that_runs_off_is_cut_by_the_axis() {
        let values = [0.0, 1.0, 2.0, 3.0, 4.0];
        let view = View::beneath([&values[..]].into_iter(), [-0.5, 90.0].into_iter());
        assert_eq!(view.axis("y").limits, [None, Some(5.0)]);
    }
}
