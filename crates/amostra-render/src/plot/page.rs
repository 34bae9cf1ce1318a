//! Divides the sheet among the title, the panels, the legend and the caption.
//!
//! The panels get the room that their content needs, and the sheet grows around them.

use super::Result;
use crate::figure::{Axis, Figure, Mark, Panel};

use super::canvas::{Anchor, Canvas, INK, Point, SLATE};
use super::font::{self, LARGE, LEADING, NORMAL, SMALL};
use super::frame::{Frame, Labels};
use super::legend::Legend;
use super::marks::{Painter, fitted_label};
use super::scale::{Span, X, Y};

/// More panels than this cannot be read; the caption counts those left out.
const MOST_PANELS: usize = 100;
const MARGIN: f64 = 16.0;
/// The room between panels, across and down.
const GAP: Point = [20.0, 14.0];
/// The room for the name of an axis.
const NAME_DEPTH: f64 = NORMAL * LEADING + 8.0;

pub fn svg(figure: &Figure) -> Result<String> {
    let blank = [Panel::default()];
    let shown = &figure.panels[..figure.panels.len().min(MOST_PANELS)];
    let panels = if shown.is_empty() { &blank } else { shown };
    let legend = Legend::of(figure);
    let painter = Painter::new(panels, &legend);
    let grid = Grid::new(figure, panels, painter.side_by_side());

    let [legend_width, legend_height] = legend.size();
    let [grid_width, grid_height] = grid.size();
    let width = (grid_width + legend_width).max(360.0);
    let title = font::wrap(&figure.title, LARGE, width, 3);
    let mut caption = font::wrap(&figure.caption, SMALL, width, 4);
    if shown.len() < figure.panels.len() {
        caption.push(format!("The first {} of {} panels.", shown.len(), figure.panels.len()));
    }
    if grid.cells.iter().flat_map(|cell| &cell.spans).any(|span| span.cuts_intervals) {
        caption.push("The widest intervals are cut at the edge.".to_owned());
    }
    let top = MARGIN + height_of(&title, LARGE);
    let bottom = top + grid_height.max(legend_height + grid.above);
    let size = [width + 2.0 * MARGIN, bottom + height_of(&caption, SMALL) + MARGIN];

    Canvas::svg(size, |canvas| {
        canvas.paragraph(&title, [MARGIN, top / 2.0 + 3.0], Anchor::Start, LARGE, INK)?;
        grid.draw(canvas, &painter, [MARGIN, top])?;
        legend.draw(canvas, [MARGIN + grid_width, top + grid.above])?;
        let middle = bottom + height_of(&caption, SMALL) / 2.0 + 4.0;
        canvas.paragraph(&caption, [MARGIN, middle], Anchor::Start, SMALL, SLATE)
    })
}

fn height_of(lines: &[String], size: f64) -> f64 {
    if lines.is_empty() { 0.0 } else { lines.len() as f64 * size * LEADING + 8.0 }
}

/// A panel, measured.
struct Cell<'a> {
    panel: &'a Panel,
    title: Vec<String>,
    spans: [Span<'a>; 2],
    labels: [Labels; 2],
}

/// Panels of one size, in rows.
struct Grid<'a> {
    cells: Vec<Cell<'a>>,
    columns: usize,
    /// The size of a frame.
    frame: Point,
    /// For each axis, whether all panels have the same range, so that only the outer ones need labels.
    shared: [bool; 2],
    /// For each axis, whether all panels have the same name, which then stands once.
    named_once: [bool; 2],
    /// The room for a panel's title.
    above: f64,
}

fn own_axis(panel: &Panel, along: usize) -> Option<&Axis> {
    [&panel.x, &panel.y][along].as_ref()
}

impl<'a> Grid<'a> {
    fn new(figure: &'a Figure, panels: &'a [Panel], side_by_side: usize) -> Self {
        let axes = [&figure.x, &figure.y];
        let common = [X, Y].map(|along| {
            let users = panels.iter().filter(|panel| own_axis(panel, along).is_none());
            let layers = users.flat_map(|panel| &panel.layers);
            (!axes[along].free).then(|| Span::of(axes[along], along, layers))
        });
        let span_of =
            |panel: &'a Panel, along: usize| match (own_axis(panel, along), &common[along]) {
                (None, Some(span)) => span.clone(),
                (own, _) => Span::of(own.unwrap_or(axes[along]), along, panel.layers.iter()),
            };
        let spans: Vec<_> = panels.iter().map(|p| [X, Y].map(|along| span_of(p, along))).collect();

        let columns = match panels.len() {
            count @ ..=3 => count,
            count => (count as f64).sqrt().ceil() as usize,
        };
        let frame = [X, Y].map(|along| {
            let needs = panels.iter().zip(&spans).map(|(panel, spans)| {
                frame_length(panel, &spans[along], along, columns, side_by_side)
            });
            needs.fold(0.0, f64::max)
        });
        let named_once = [X, Y].map(|along| {
            spans.iter().all(|other| other[along].axis.label == spans[0][along].axis.label)
        });
        let shared = [X, Y].map(|along| {
            !axes[along].free && panels.iter().all(|panel| own_axis(panel, along).is_none())
        });
        let measure = |(panel, spans): (&'a Panel, [Span<'a>; 2])| Cell {
            panel,
            title: font::wrap(&panel.title, NORMAL, frame[X], 2),
            labels: [X, Y].map(|along| Labels::of(&spans[along], along, frame[along])),
            spans,
        };
        let cells: Vec<Cell> = panels.iter().zip(spans).map(measure).collect();
        let above = cells.iter().map(|cell| height_of(&cell.title, NORMAL)).fold(4.0, f64::max);
        Self { cells, columns, frame, shared, named_once, above }
    }

    fn rows(&self) -> usize {
        self.cells.len().div_ceil(self.columns)
    }

    /// The room that an axis' labels take in the panel where they take most.
    fn label_depth(&self, along: usize) -> f64 {
        self.cells.iter().map(|cell| cell.labels[along].depth).fold(0.0, f64::max)
    }

    /// The room for an axis at the edge of the grid.
    fn outer_depth(&self, along: usize) -> f64 {
        let is_named = self.cells.iter().any(|cell| !cell.spans[along].axis.label.is_empty());
        self.label_depth(along) + if is_named { NAME_DEPTH } else { 0.0 }
    }

    /// The room for an axis between two panels.
    fn inner_depth(&self, along: usize) -> f64 {
        match (self.shared[along], self.named_once[along]) {
            (true, _) => 0.0,
            (false, true) => self.label_depth(along),
            (false, false) => self.outer_depth(along),
        }
    }

    /// The corners of the frame in a column and row, from the grid's own corner.
    fn corners(&self, column: usize, row: usize) -> [Point; 2] {
        let [width, height] = self.frame;
        let left = self.outer_depth(Y) + column as f64 * (width + GAP[X] + self.inner_depth(Y));
        let top = self.above + row as f64 * (height + GAP[Y] + self.inner_depth(X) + self.above);
        [[left, top], [left + width, top + height]]
    }

    fn size(&self) -> Point {
        let [_, [right, bottom]] = self.corners(self.columns - 1, self.rows() - 1);
        [right + GAP[X], bottom + self.outer_depth(X)]
    }

    fn draw(&self, canvas: &mut Canvas, painter: &Painter, [x, y]: Point) -> Result<()> {
        let corners = |column, row| self.corners(column, row).map(|at| [at[X] + x, at[Y] + y]);
        for (index, cell) in self.cells.iter().enumerate() {
            let column = index % self.columns;
            let frame =
                Frame { spans: &cell.spans, corners: corners(column, index / self.columns) };
            let is_outer = [index + self.columns >= self.cells.len(), column == 0];
            frame.draw(canvas, &cell.labels, [X, Y].map(|a| is_outer[a] || !self.shared[a]))?;
            painter.draw(canvas, &frame, cell.panel)?;

            let [left, top] = frame.corners[0];
            let middle = top - height_of(&cell.title, NORMAL) / 2.0;
            canvas.paragraph(&cell.title, [left, middle], Anchor::Start, NORMAL, INK)?;
            for along in [X, Y].into_iter().filter(|&along| !self.named_once[along]) {
                self.name_axis(canvas, cell, along, frame.corners)?;
            }
        }
        let whole = [corners(0, 0)[0], corners(self.columns - 1, self.rows() - 1)[1]];
        for along in [X, Y].into_iter().filter(|&along| self.named_once[along]) {
            self.name_axis(canvas, &self.cells[0], along, whole)?;
        }
        Ok(())
    }

    fn name_axis(
        &self,
        canvas: &mut Canvas,
        cell: &Cell,
        along: usize,
        [[left, top], [right, bottom]]: [Point; 2],
    ) -> Result<()> {
        let away = self.label_depth(along) + NAME_DEPTH / 2.0 + 2.0;
        let (at, anchor, room) = match along {
            X => ([left.midpoint(right), bottom + away], Anchor::Middle, right - left),
            _ => ([left - away, top.midpoint(bottom)], Anchor::UpMiddle, bottom - top),
        };
        let name = font::shorten(&cell.spans[along].axis.label, NORMAL, room + 2.0 * MARGIN);
        canvas.text(&name, at, anchor, NORMAL, INK)
    }
}

/// The pixels that a panel needs along one axis.
fn frame_length(panel: &Panel, span: &Span, along: usize, columns: usize, series: usize) -> f64 {
    let usual = match columns {
        1 => [580.0, 360.0],
        2 => [340.0, 250.0],
        3 => [250.0, 200.0],
        _ => [190.0, 145.0],
    };
    let longest = 2400.0 / (columns as f64).sqrt();
    if span.is_hidden() {
        let labels = panel.layers.iter().flat_map(|layer| match &layer.mark {
            Mark::Labels(labels) => labels.as_slice(),
            _ => &[],
        });
        let unit = labels.map(|(_, lines)| fitted_label(lines).1[along]).fold(30.0, f64::max);
        return (span.units() * (unit + 8.0)).min(2.0 * longest);
    }
    let Some(names) = span.categories() else { return usual[along] };
    let tight = span.units() * (8.0 * series as f64 + 8.0);
    match along {
        X => tight.clamp(usual[X], longest),
        // A few rows need no tall panel.
        _ => tight.clamp(
            (names.len() as f64 * (20.0 + 10.0 * series as f64) + 40.0).clamp(120.0, usual[Y]),
            longest,
        ),
    }
}
