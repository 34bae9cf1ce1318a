//! The range of an axis, and the place of a value on it.

use crate::Locale;
use crate::figure::{Axis, Layer, Mark, Scale};

use super::font::{self, SMALL};
use super::ticks::{self, Tick};

/// The index of the horizontal coordinate in a point.
pub const X: usize = 0;
/// The index of the vertical one.
pub const Y: usize = 1;

/// The share of the range left free at each end.
const MARGIN: f64 = 0.04;
/// With fewer intervals than this, all are shown whole.
const FEWEST_TO_CUT: usize = 20;

/// An axis with its range.
#[derive(Clone)]
pub struct Span<'a> {
    pub axis: &'a Axis,
    /// The ends, as logarithms on a logarithmic axis.
    low: f64,
    high: f64,
    /// Whether the data are all whole numbers, as years are.
    whole: bool,
    /// Whether some intervals reach past the range.
    pub cuts_intervals: bool,
}

impl<'a> Span<'a> {
    /// The range along [`X`] or [`Y`] that shows these layers, each as far as its panel's other
    /// axis does.
    pub fn of<'l>(
        axis: &'a Axis,
        along: usize,
        layers: impl Iterator<Item = (&'l Layer, &'l Axis)>,
    ) -> Self {
        let mut span = Self {
            axis,
            low: f64::INFINITY,
            high: f64::NEG_INFINITY,
            whole: true,
            cuts_intervals: false,
        };
        let (mut has_bars, mut intervals) = (false, Vec::new());
        for (layer, other) in layers {
            let coordinate = along ^ usize::from(layer.flipped);
            has_bars |= coordinate == Y && matches!(layer.mark, Mark::Bars(_));
            for_each_value(&layer.mark, coordinate, other, |value| span.include(value));
            match &layer.mark {
                Mark::Band(rows) if coordinate == Y => intervals
                    .extend(rows.iter().filter(|r| other.shows(r[0])).map(|r| [r[1], r[2]])),
                Mark::Intervals(rows) if coordinate == Y => intervals
                    .extend(rows.iter().filter(|r| other.shows(r[0])).map(|r| [r[2], r[3]])),
                _ => {}
            }
        }
        span.include_intervals(&intervals);
        if axis.with_zero || has_bars {
            span.include(0.0);
        }
        let limits = axis.limits.map(|end| end.filter(|_| axis.is_numeric()));
        limits.into_iter().flatten().for_each(|end| span.include(end));
        let Self { low, high, .. } = span;
        [span.low, span.high] = match &axis.scale {
            Scale::Categories(names) => [-0.6, names.len().max(1) as f64 - 0.4],
            _ if low > high => [0.0, 1.0],
            Scale::Log if high - low < 1e-9 => [low - 0.5, high + 0.5],
            Scale::Hidden => [low - 0.5, high + 0.5],
            _ => {
                let rests_on_zero = has_bars && axis.scale == Scale::Linear;
                let [below, above] = padded(low, high);
                [if rests_on_zero && low == 0.0 { 0.0 } else { below }, above]
            }
        };
        let [fixed_low, fixed_high] =
            limits.map(|end| Some(span.position(end?)).filter(|end| end.is_finite()));
        let fixed = [fixed_low.unwrap_or(span.low), fixed_high.unwrap_or(span.high)];
        if fixed[0] < fixed[1] {
            [span.low, span.high] = fixed;
        }
        span.whole &= low < high && !axis.percent;
        span
    }

    fn include(&mut self, value: f64) {
        let position = self.position(value);
        if position.is_finite() && (self.axis.shows(value) || !self.axis.is_numeric()) {
            (self.low, self.high) = (self.low.min(position), self.high.max(position));
            self.whole = self.whole && value.fract() == 0.0;
        }
    }

    /// Widens the range to hold intervals, but not the few far wider than the others: those of tiny
    /// groups would flatten all the rest.
    fn include_intervals(&mut self, intervals: &[[f64; 2]]) {
        let widths =
            intervals.iter().map(|&[low, high]| (self.position(high) - self.position(low)).abs());
        let mut widths: Vec<f64> = widths.filter(|width| width.is_finite()).collect();
        let mut reach = [f64::NEG_INFINITY, f64::INFINITY];
        if widths.len() >= FEWEST_TO_CUT && self.low < self.high {
            let rank = widths.len() * 9 / 10;
            let usual = *widths.select_nth_unstable_by(rank, f64::total_cmp).1;
            let room = usual.max(self.units() / 10.0);
            reach = [self.low - room, self.high + room];
        }
        for &limit in intervals.as_flattened() {
            let position = self.position(limit);
            if !self.axis.shows(limit)
                || position.is_finite() && !(reach[0]..=reach[1]).contains(&position)
            {
                self.cuts_intervals = true;
            } else {
                self.include(limit);
            }
        }
    }

    fn position(&self, value: f64) -> f64 {
        if matches!(self.axis.scale, Scale::Log) { value.log10() } else { value }
    }

    /// How far along the axis a value lies, from 0 to 1. Not finite if it has no place there.
    pub fn share(&self, value: f64) -> f64 {
        (self.position(value) / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0)
    }

    /// The length of the range.
    pub fn units(&self) -> f64 {
        self.high - self.low
    }

    pub fn categories(&self) -> Option<&'a [String]> {
        match &self.axis.scale {
            Scale::Categories(names) => Some(names),
            _ => None,
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.axis.scale == Scale::Hidden
    }

    /// Ticks whose labels do not touch on an axis so many pixels long.
    pub fn ticks(&self, along: usize, pixels: f64, locale: Locale) -> Vec<Tick> {
        let (factor, sign) = if self.axis.percent { (100.0, "%") } else { (1.0, "") };
        let scaled = |value: f64| (value * factor).clamp(f64::MIN, f64::MAX);
        let numbers = |most: usize| {
            let ticks = match self.axis.scale {
                Scale::Log => {
                    // Wider by a rounding error, so that a limit such as 1000 has its tick.
                    let ends = [self.low - 1e-12, self.high + 1e-12];
                    ticks::logarithmic(
                        ends.map(|end| scaled(10_f64.powf(end.clamp(-307.0, 308.0)))),
                        most,
                    )
                }
                _ => ticks::linear([self.low, self.high].map(scaled), most, self.whole),
            };
            let written =
                |(value, label): Tick| (value / factor, locale.number(&label, false) + sign);
            let mut ticks: Vec<Tick> = ticks.into_iter().map(written).collect();
            ticks.retain(|tick| (-1e-6..=1.0 + 1e-6).contains(&self.share(tick.0)));
            ticks
        };
        match &self.axis.scale {
            Scale::Hidden => Vec::new(),
            Scale::Categories(names) => {
                let every = (self.units() * (SMALL + 1.0) / pixels).ceil().max(1.0) as usize;
                let named = names.iter().enumerate().step_by(every);
                named.map(|(index, name)| (index as f64, name.clone())).collect()
            }
            _ if along == Y => numbers((pixels / 26.0).clamp(5.0, 9.0) as usize),
            _ => {
                let fits = |ticks: &Vec<Tick>| {
                    let room = font::widest(ticks.iter().map(|tick| &tick.1), SMALL) + 12.0;
                    let gap = |pair: &[Tick]| self.share(pair[1].0) - self.share(pair[0].0);
                    ticks.windows(2).all(|pair| gap(pair) * pixels >= room)
                };
                let most = (pixels / 40.0).clamp(6.0, 10.0) as usize;
                (2..=most).rev().map(numbers).find(fits).unwrap_or_else(|| numbers(2))
            }
        }
    }
}

/// A range with a margin, and wide enough to have ticks even if the data are constant.
fn padded(low: f64, high: f64) -> [f64; 2] {
    let size = low.abs().max(high.abs());
    let margin = match (high / 2.0 - low / 2.0) * 2.0 * MARGIN {
        _ if size < 1e-300 => 1.0,
        margin if margin < size * 1e-14 => size * 0.1,
        margin => margin.min(f64::MAX * MARGIN),
    };
    [(low - margin).max(f64::MIN), (high + margin).min(f64::MAX)]
}

/// Visits the values that a mark has along its own [`X`] or [`Y`], apart from intervals' limits and
/// from what lies beyond the `other` axis.
fn for_each_value(mark: &Mark, along: usize, other: &Axis, mut visit: impl FnMut(f64)) {
    fn visit_rows<'r, const N: usize>(
        rows: impl IntoIterator<Item = &'r [f64; N]>,
        at: &[usize],
        mut visit: impl FnMut(f64),
    ) {
        rows.into_iter().for_each(|row| at.iter().for_each(|&index| visit(row[index])));
    }
    let pick = |x: &'static [usize], y: &'static [usize]| if along == X { x } else { y };
    let is_in_view = |x: f64| along == X || other.shows(x);
    match mark {
        Mark::Points(rows) | Mark::Line(rows) => {
            let drawn = rows.iter().filter(|[x, y]| x.is_finite() && y.is_finite());
            // A straight line may have no point but its ends.
            let is_straight = matches!(mark, Mark::Line(_)) && rows.len() == 2;
            drawn.filter(|row| is_straight || is_in_view(row[X])).for_each(|row| visit(row[along]));
        }
        Mark::Band(rows) => visit_rows(rows, pick(&[0], &[]), visit),
        Mark::Bars(rows) => {
            let rows = rows.iter().filter(|bar| is_in_view(bar[0]) || is_in_view(bar[1]));
            visit_rows(rows, pick(&[0, 1], &[2]), visit);
        }
        Mark::Intervals(rows) => {
            visit_rows(rows.iter().filter(|row| is_in_view(row[0])), pick(&[0], &[1]), visit);
        }
        Mark::Segments(rows) => visit_rows(rows, pick(&[0, 2], &[1, 3]), visit),
        Mark::Boxes(boxes) if along == X => {
            boxes.iter().flat_map(|(x, _)| [x - 0.5, x + 0.5]).for_each(visit);
        }
        Mark::Boxes(boxes) => {
            for (_, summary) in boxes {
                let parts = [&summary.quartiles[..], &summary.whiskers, &summary.outliers];
                parts.into_iter().flatten().copied().for_each(&mut visit);
            }
        }
        Mark::Rule(y) if along == Y => visit(*y),
        Mark::Rule(_) => {}
        Mark::Labels(labels) => labels.iter().for_each(|(at, _)| visit(at[along])),
    }
}
