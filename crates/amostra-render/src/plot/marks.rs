//! Draws the layers of one panel.

use super::Result;
use crate::figure::{BoxSummary, Layer, Mark, Panel};
use plotters::prelude::{Color, WHITE};

use super::canvas::{Anchor, Canvas, INK, Point, Stroke};
use super::font::{self, LEADING, SMALL};
use super::frame::Frame;
use super::legend::{Legend, Look};
use super::scale::{X, Y};
use super::{clip, thin};

/// The most dots in a figure, at about 100 bytes each. Beyond it, near dots merge.
const MOST_DOTS: usize = 8_000;
const MOST_LABEL_WIDTH: f64 = 150.0;

/// What the panels of a figure have in common.
pub struct Painter<'a> {
    legend: &'a Legend<'a>,
    /// The number of dots that the layers ask for, in all.
    dots: usize,
    panels: usize,
    /// The legend's ranks of the series that stand side by side at a category, in order.
    neighbours: Vec<usize>,
    /// The most intervals in one layer, which sets the size of all.
    most_intervals: usize,
    /// Whether there are neither bars nor boxes.
    only_whiskers: bool,
    has_points: bool,
}

fn dots_in(layer: &Layer) -> usize {
    match &layer.mark {
        Mark::Points(points) => points.len(),
        Mark::Intervals(intervals) => intervals.len(),
        Mark::Boxes(boxes) => boxes.iter().map(|(_, summary)| summary.outliers.len()).sum(),
        _ => 0,
    }
}

/// The places along its own x at which a layer takes up room.
fn places_of(layer: &Layer) -> Vec<f64> {
    match &layer.mark {
        Mark::Bars(bars) => bars.iter().map(|[left, right, _]| left.midpoint(*right)).collect(),
        Mark::Intervals(intervals) => intervals.iter().map(|[x, ..]| *x).collect(),
        Mark::Boxes(boxes) => boxes.iter().map(|(x, _)| *x).collect(),
        _ => Vec::new(),
    }
}

impl<'a> Painter<'a> {
    pub fn new(panels: &[Panel], legend: &'a Legend<'a>) -> Self {
        let (mut neighbours, mut collide) = (Vec::new(), false);
        for panel in panels {
            let mut taken = std::collections::HashMap::new();
            for layer in &panel.layers {
                let Some(rank) = legend.rank(layer) else { continue };
                for place in places_of(layer) {
                    collide |= *taken.entry(place.round() as i64).or_insert(rank) != rank;
                    if !neighbours.contains(&rank) {
                        neighbours.push(rank);
                    }
                }
            }
        }
        neighbours.retain(|_| collide);
        neighbours.sort_unstable();

        let layers = || panels.iter().flat_map(|panel| &panel.layers);
        let dots = layers().map(dots_in).sum();
        let intervals = layers().filter(|layer| matches!(layer.mark, Mark::Intervals(_)));
        let most_intervals = intervals.map(dots_in).max().unwrap_or(0);
        let only_whiskers =
            !layers().any(|layer| matches!(layer.mark, Mark::Bars(_) | Mark::Boxes(_)));
        let has_points = layers().any(|layer| matches!(layer.mark, Mark::Points(_)));
        Self {
            legend,
            dots,
            panels: panels.len(),
            neighbours,
            most_intervals,
            only_whiskers,
            has_points,
        }
    }

    /// How many series share the room at one category.
    pub fn side_by_side(&self) -> usize {
        self.neighbours.len().max(1)
    }

    pub fn draw(&self, canvas: &mut Canvas, frame: &Frame, panel: &Panel) -> Result<()> {
        let is_cloud = |layer: &Layer| {
            matches!(layer.mark, Mark::Points(_)) && !layer.muted && layer.series.is_some()
        };
        for layers in panel.layers.chunk_by(|a, b| is_cloud(a) && is_cloud(b)) {
            let mut dots = Vec::new();
            for layer in layers {
                let along = if layer.flipped { Y } else { X };
                let (shift, room) = self.seat(layer, frame, along);
                let look = self.legend.look(layer);
                Brush { painter: self, canvas, frame, dots: &mut dots, look, along, shift, room }
                    .draw(layer)?;
            }
            // Where clouds overlap, the denser one shows, and not just the last.
            dots.sort_by(|a, b| a.density.total_cmp(&b.density));
            for dot in dots {
                dot.look.dot(canvas, dot.centre, dot.radius, dot.opacity)?;
            }
        }
        Ok(())
    }

    /// How far a layer stands from the middle of a category, and its share of the room there.
    fn seat(&self, layer: &Layer, frame: &Frame, along: usize) -> (f64, f64) {
        let rank = self.legend.rank(layer).filter(|_| frame.spans[along].categories().is_some());
        let Some(index) = rank.and_then(|rank| self.neighbours.binary_search(&rank).ok()) else {
            return (0.0, 1.0);
        };
        let room = 1.0 / self.neighbours.len() as f64;
        // Whiskers need little room, and stay close to their category's name.
        let widest = if self.only_whiskers { 14.0 / room } else { f64::INFINITY };
        let spread = (widest * frame.spans[along].units() / frame.length(along)).min(0.8);
        (spread * ((index as f64 + 0.5) * room - 0.5), room)
    }
}

/// One point, or several that fell in one cell.
struct Dot {
    look: Look,
    centre: Point,
    radius: f64,
    opacity: f64,
    /// Points per square pixel.
    density: f64,
}

/// Draws one layer.
struct Brush<'a, 'c> {
    painter: &'a Painter<'a>,
    canvas: &'a mut Canvas<'c>,
    frame: &'a Frame<'a>,
    /// Points wait here for those of the next layers.
    dots: &'a mut Vec<Dot>,
    look: Look,
    /// The frame's axis that carries the mark's x.
    along: usize,
    /// See [`Painter::seat`].
    shift: f64,
    room: f64,
}

fn is_drawn(point: &Point) -> bool {
    point[X].is_finite() && point[Y].is_finite()
}

impl Brush<'_, '_> {
    fn at(&self, x: f64, y: f64) -> Point {
        let x = self.frame.pixel(self.along, x + self.shift);
        let y = self.frame.pixel(1 - self.along, y);
        if self.along == X { [x, y] } else { [y, x] }
    }

    /// A point moved so many pixels along the mark's x.
    fn beside(&self, mut point: Point, pixels: f64) -> Point {
        point[self.along] += pixels;
        point
    }

    fn segment(&mut self, ends: [Point; 2], stroke: Stroke) -> Result<()> {
        clip::segment(ends, self.frame.corners)
            .map_or(Ok(()), |ends| self.canvas.line(&ends, stroke))
    }

    fn is_shown(&self, point: &Point) -> bool {
        clip::is_within(point, self.frame.corners)
    }

    fn draw(&mut self, layer: &Layer) -> Result<()> {
        match &layer.mark {
            Mark::Points(points) => {
                self.points(points);
                Ok(())
            }
            Mark::Line(points) => self.line(points),
            Mark::Band(rows) => self.band(rows),
            Mark::Bars(bars) => self.bars(bars),
            Mark::Intervals(intervals) => self.intervals(intervals),
            Mark::Boxes(boxes) => boxes.iter().try_for_each(|(x, of)| self.box_plot(*x, of)),
            Mark::Rule(y) => {
                let mut ends = self.frame.corners;
                let across = 1 - self.along;
                ends.iter_mut().for_each(|end| end[across] = self.frame.pixel(across, *y));
                self.segment(ends, self.look.stroke(if layer.series.is_some() { 1.6 } else { 1.0 }))
            }
            Mark::Segments(segments) => segments.iter().try_for_each(|&[x0, y0, x1, y1]| {
                self.segment([self.at(x0, y0), self.at(x1, y1)], self.look.stroke(1.1))
            }),
            Mark::Labels(labels) => labels.iter().try_for_each(|([x, y], lines)| {
                self.label(self.at(*x, *y), lines, layer.series.is_some())
            }),
        }
    }

    /// This layer's part of [`MOST_DOTS`].
    fn allowance(&self, dots: usize) -> usize {
        let share = (dots as f64 / self.painter.dots.max(1) as f64).min(1.0);
        ((MOST_DOTS as f64 * share) as usize).max(40)
    }

    /// The more dots, the smaller and fainter; merged ones darken with the log of their number.
    fn points(&mut self, points: &[Point]) {
        let crowding = (self.painter.dots as f64 / (self.painter.panels as f64).sqrt()).log10();
        let radius = (4.3 - 0.7 * crowding).clamp(1.3, 3.2);
        let opacity = (1.2 - 0.2 * crowding).clamp(0.3, 0.85);
        let pixels = points.iter().map(|&[x, y]| self.at(x, y)).filter(|at| self.is_shown(at));
        let crowd = thin::crowd(pixels, self.frame.corners, self.allowance(points.len()));
        let fullest = crowd.cells.iter().map(|cell| cell.1).max().unwrap_or(1).max(8);
        for (centre, count) in crowd.cells {
            let fullness = f64::from(count).ln() / f64::from(fullest).ln();
            let radius =
                if count > 1 { radius.max((0.2 + 0.5 * fullness) * crowd.side) } else { radius };
            let opacity = opacity + (0.95 - opacity) * fullness;
            let density = f64::from(count) / crowd.side.powi(2);
            self.dots.push(Dot { look: self.look, centre, radius, opacity, density });
        }
    }

    fn line(&mut self, points: &[Point]) -> Result<()> {
        let pixels: Vec<Point> = points.iter().map(|&[x, y]| self.at(x, y)).collect();
        let corners = self.frame.corners;
        let unbroken = pixels.split(|point| !is_drawn(point));
        for piece in unbroken.flat_map(|line| clip::line(line, corners)) {
            let piece = &piece[..];
            match piece {
                [] => {}
                [alone] => self.look.dot(self.canvas, *alone, 1.6, 1.0)?,
                _ => self.canvas.line(&thin::line(piece, self.along), self.look.stroke(1.9))?,
            }
        }
        Ok(())
    }

    fn band(&mut self, rows: &[[f64; 3]]) -> Result<()> {
        let edges =
            |&[x, low, high]: &[f64; 3]| [low, high].map(|y| self.frame.hold(self.at(x, y)));
        let rows: Vec<[Point; 2]> = rows.iter().map(edges).collect();
        for piece in rows.split(|row| !row.iter().all(is_drawn)).filter(|piece| piece.len() > 1) {
            let [mut outline, high] = [0, 1].map(|edge| {
                thin::line(&piece.iter().map(|row| row[edge]).collect::<Vec<_>>(), self.along)
            });
            outline.extend(high.into_iter().rev());
            self.canvas.polygon(&outline, self.look.colour.mix(0.2))?;
        }
        Ok(())
    }

    fn bars(&mut self, bars: &[[f64; 3]]) -> Result<()> {
        let corners = |&[left, right, height]: &[f64; 3]| {
            let inset = (right - left) * (1.0 - self.room) / 2.0;
            // Holding the foot also finds it a place on a logarithmic axis.
            [self.at(left + inset, 0.0), self.at(right - inset, height)]
                .map(|at| self.frame.hold(at))
        };
        let drawn = bars.iter().filter(|bar| bar[2] != 0.0).map(corners);
        let drawn: Vec<_> = drawn
            .filter(|[a, b]| is_drawn(a) && is_drawn(b) && a[X] != b[X] && a[Y] != b[Y])
            .collect();
        for [first, last] in thin::bars(&drawn, self.along) {
            let width = last[self.along] - first[self.along];
            let inset = if width > 5.0 { 0.5 } else { (width - 1.0).min(0.0) / 2.0 };
            let (first, last) = (self.beside(first, inset), self.beside(last, -inset));
            self.canvas.rectangle(first, last, self.look.bar_fill())?;
        }
        Ok(())
    }

    fn intervals(&mut self, intervals: &[[f64; 4]]) -> Result<()> {
        if intervals.len() as f64 > self.frame.length(self.along) {
            // Whiskers less than a pixel apart are a band.
            let mut rows: Vec<_> =
                intervals.iter().map(|&[x, _, low, high]| [x, low, high]).collect();
            rows.retain(|row| row.iter().all(|value| value.is_finite()));
            rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
            self.band(&rows)?;
            let estimates: Vec<Point> = intervals.iter().map(|&[x, y, ..]| [x, y]).collect();
            self.points(&estimates);
            return Ok(());
        }
        let spacing =
            self.frame.length(self.along) * self.room / self.painter.most_intervals as f64;
        // Among the rows' own dots, an estimate must stand out.
        let largest = if self.painter.has_points { 5.0 } else { 3.4 };
        let radius = (spacing / 3.0).clamp(1.8, largest);
        let stroke = Stroke::solid(self.look.colour, radius * 0.45);
        for &[x, estimate, low, high] in intervals {
            // A limit of zero or less lies past the end of a logarithmic axis.
            let ends = [low, high].map(|y| self.at(x, y));
            let ends = ends
                .map(|end| if is_drawn(&end) || low.is_nan() { end } else { self.frame.hold(end) });
            self.segment(ends, stroke)?;
            let centre = self.at(x, estimate);
            if self.is_shown(&centre) {
                self.look.dot(self.canvas, centre, radius, 1.0)?;
            }
        }
        Ok(())
    }

    fn box_plot(&mut self, x: f64, summary: &BoxSummary) -> Result<()> {
        let unit = self.frame.length(self.along) / self.frame.spans[self.along].units();
        let half = (0.32 * unit * self.room).min(36.0);
        let [low, median, high] = summary.quartiles.map(|y| self.at(x, y));
        let (first, last) =
            (self.frame.hold(self.beside(low, -half)), self.frame.hold(self.beside(high, half)));
        let stroke = Stroke::solid(self.look.colour, 1.2);
        self.segment(summary.whiskers.map(|y| self.at(x, y)), stroke)?;
        if is_drawn(&first) && is_drawn(&last) {
            self.canvas.rectangle(first, last, self.look.tint(0.25))?;
            self.canvas.outline(first, last, self.look.stroke(1.2))?;
        }
        let across = [-half, half].map(|pixels| self.beside(median, pixels));
        self.segment(across, Stroke { width: 2.4, ..stroke })?;

        let mut outliers: Vec<Point> = summary.outliers.iter().map(|&y| self.at(x, y)).collect();
        outliers.retain(|at| self.is_shown(at));
        // They lie on a line, so a grid one cell wide holds them.
        let mut strip = self.frame.corners;
        strip.iter_mut().for_each(|corner| corner[self.along] = median[self.along]);
        let most = self.allowance(outliers.len());
        for (point, _) in thin::crowd(outliers.into_iter(), strip, most).cells {
            self.look.dot(self.canvas, point, 2.0, 0.6)?;
        }
        Ok(())
    }

    fn label(&mut self, centre @ [x, y]: Point, lines: &[String], framed: bool) -> Result<()> {
        let (lines, [width, height]) = fitted_label(lines);
        if lines.is_empty() || !self.is_shown(&centre) {
            return Ok(());
        }
        let inset = if framed { 0.0 } else { 4.0 };
        let [right, down] = [width / 2.0 - inset, height / 2.0 - inset];
        let (first, last) = ([x - right, y - down], [x + right, y + down]);
        self.canvas.rectangle(first, last, if framed { self.look.tint(0.14) } else { WHITE })?;
        if framed {
            self.canvas.outline(first, last, self.look.stroke(1.1))?;
        }
        self.canvas.paragraph(&lines, centre, Anchor::Middle, SMALL, INK)
    }
}

/// A label's lines as they are drawn, and the size of its frame.
pub fn fitted_label(lines: &[String]) -> (Vec<String>, Point) {
    let lines: Vec<String> =
        lines.iter().flat_map(|line| font::wrap(line, SMALL, MOST_LABEL_WIDTH, 3)).collect();
    let size = [font::widest(&lines, SMALL) + 12.0, lines.len() as f64 * SMALL * LEADING + 9.0];
    (lines, size)
}
