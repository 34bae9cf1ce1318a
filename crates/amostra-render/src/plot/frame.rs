//! One panel's place on the sheet, and its axes.

use super::Result;
use plotters::prelude::RGBColor;

use super::canvas::{Anchor, Canvas, INK, Point, SLATE, Stroke};
use super::font::{self, LEADING, SMALL};
use super::scale::{Span, X, Y};
use super::ticks::Tick;
use crate::Locale;

const GRID: RGBColor = RGBColor(0xe8, 0xe8, 0xe8);
const TICK_LENGTH: f64 = 4.0;
/// From an axis to its labels.
const LABEL_GAP: f64 = 8.0;
/// The most room for a name beside the vertical axis.
pub const WIDEST_NAME: f64 = 240.0;
const LINE: f64 = SMALL * LEADING;

/// The labels along one axis, fitted to the room between its ticks.
#[derive(Default)]
pub struct Labels {
    ticks: Vec<(f64, Vec<String>)>,
    /// Whether they are turned to read upwards.
    upright: bool,
    /// The room that they take beside the axis.
    pub depth: f64,
}

impl Labels {
    pub fn of(span: &Span, along: usize, pixels: f64, locale: Locale) -> Self {
        let ticks = span.ticks(along, pixels, locale);
        let slot = span.categories().map_or(f64::INFINITY, |_| pixels / span.units());
        let fitted = |room: f64, most_lines: usize| -> Vec<(f64, Vec<String>)> {
            let fit = |(value, name): &Tick| {
                let others = ticks.iter().map(|tick| tick.1.as_str());
                (*value, font::wrap_among(name, others, SMALL, room, most_lines))
            };
            ticks.iter().map(fit).collect()
        };
        let is_cut = |(_, lines): &(f64, Vec<String>)| lines.iter().any(|line| line.contains('…'));
        let lines_abreast = (slot / (LINE + 1.0)).clamp(1.0, 3.0) as usize;
        let (ticks, upright) = match along {
            Y => (fitted(WIDEST_NAME, lines_abreast), false),
            _ => match fitted(slot - 6.0, 5) {
                level if !level.iter().any(is_cut) => (level, false),
                _ => (fitted(170.0, lines_abreast), true),
            },
        };
        let depth = if along == Y || upright {
            font::widest(ticks.iter().flat_map(|tick| &tick.1), SMALL)
        } else {
            ticks.iter().map(|tick| tick.1.len()).max().unwrap_or(0) as f64 * LINE
        };
        Self { ticks, upright, depth: if span.is_hidden() { 0.0 } else { depth + LABEL_GAP } }
    }
}

/// The rectangle in which a panel's marks are drawn.
pub struct Frame<'a> {
    pub spans: &'a [Span<'a>; 2],
    /// The top left and the bottom right.
    pub corners: [Point; 2],
}

impl Frame<'_> {
    pub fn length(&self, along: usize) -> f64 {
        self.corners[1][along] - self.corners[0][along]
    }

    /// The pixel of a value along [`X`] or [`Y`]. Numbers rise upwards, and names run downwards.
    pub fn pixel(&self, along: usize, value: f64) -> f64 {
        let span = &self.spans[along];
        let share = span.share(value);
        // Far enough out to keep a line's direction, and near enough to keep its digits.
        let share = if share.is_finite() { share.clamp(-1e6, 1e6) } else { share };
        let share = if along == Y && span.categories().is_none() { 1.0 - share } else { share };
        self.corners[0][along] + share * self.length(along)
    }

    /// The nearest point within the frame.
    pub fn hold(&self, point: Point) -> Point {
        let [first, last] = self.corners;
        [X, Y].map(|along| point[along].clamp(first[along], last[along]))
    }

    /// Draws the grid, the axes and, where `labelled`, their labels.
    pub fn draw(
        &self,
        canvas: &mut Canvas,
        labels: &[Labels; 2],
        labelled: [bool; 2],
    ) -> Result<()> {
        let [[left, top], [right, bottom]] = self.corners;
        let (grid, axis) = (Stroke::solid(GRID, 0.8), Stroke::solid(SLATE, 0.8));
        for (value, lines) in &labels[X].ticks {
            let x = self.pixel(X, *value);
            if self.spans[X].categories().is_none() {
                canvas.line(&[[x, top], [x, bottom]], grid)?;
            }
            canvas.line(&[[x, bottom], [x, bottom + TICK_LENGTH]], axis)?;
            let (anchor, down) = match labels[X].upright {
                true => (Anchor::UpEnd, 0.0),
                false => (Anchor::Middle, lines.len() as f64 * LINE / 2.0),
            };
            if labelled[X] {
                canvas.paragraph(lines, [x, bottom + LABEL_GAP + down], anchor, SMALL, INK)?;
            }
        }
        for (value, lines) in &labels[Y].ticks {
            let y = self.pixel(Y, *value);
            canvas.line(&[[left, y], [right, y]], grid)?;
            canvas.line(&[[left - TICK_LENGTH, y], [left, y]], axis)?;
            if labelled[Y] {
                canvas.paragraph(lines, [left - LABEL_GAP, y], Anchor::End, SMALL, INK)?;
            }
        }
        for (along, end) in [(X, [right, bottom]), (Y, [left, top])] {
            if !self.spans[along].is_hidden() {
                canvas.line(&[[left, bottom], end], axis)?;
            }
        }
        Ok(())
    }
}
