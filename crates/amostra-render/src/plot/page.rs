//! Divides the sheet among the title, the panels, the legend and the caption.
//!
//! The panels get the room that their content needs, and the sheet grows around them. On a sheet
//! of a given size they get what is left.

use super::{Error, Result};
use crate::Locale;
use crate::figure::{Axis, Figure, Mark, Panel};

use super::canvas::{Anchor, Canvas, INK, Point, SLATE};
use super::font::{self, LARGE, LEADING, NORMAL, SMALL};
use super::frame::{Frame, Labels, WIDEST_NAME};
use super::legend::Legend;
use super::marks::{Painter, fitted_label};
use super::scale::{Span, X, Y};

/// More panels than this cannot be read; the caption counts those left out.
const MOST_PANELS: usize = 100;
const MARGIN: f64 = 16.0;
/// The room between panels, across and down.
const GAP: Point = [20.0, 14.0];
/// No frame is narrower or lower.
const LEAST_FRAME: f64 = 40.0;

pub fn svg(figure: &Figure) -> Result<String> {
    let blank = [Panel::default()];
    let shown = &figure.panels[..figure.panels.len().min(MOST_PANELS)];
    let panels = if shown.is_empty() { &blank } else { shown };
    let legend = Legend::of(figure);
    let painter = Painter::new(panels, &legend);
    let mut grid = Grid::new(figure, panels, painter.side_by_side());

    let mut sentences = Vec::new();
    if shown.len() < figure.panels.len() {
        sentences.push(format!("The first {} of {} panels.", shown.len(), figure.panels.len()));
    }
    sentences.extend(grid.left_out());
    let sentences = sentences.iter().map(|sentence| figure.locale.translate(sentence));
    let remarks = sentences.collect::<Vec<_>>().join(" ");

    let [legend_width, legend_height] = legend.size();
    let words = |width: f64| {
        let caption = [&figure.caption, &remarks].map(|text| font::wrap(text, SMALL, width, 6));
        (font::wrap(&figure.title, LARGE, width, 4), caption.concat())
    };
    if let Some([width, height]) = figure.size {
        let (title, caption) = words(width - 2.0 * MARGIN);
        let around = [legend_width, height_of(&title, LARGE) + height_of(&caption, SMALL)];
        grid.fill([width - 2.0 * MARGIN - around[X], height - 2.0 * MARGIN - around[Y]])?;
        if legend_height > grid.size()[Y] {
            return Err(Error::TooSmall);
        }
    }
    let [grid_width, grid_height] = grid.size();
    let width =
        figure.size.map_or((grid_width + legend_width).max(360.0), |size| size[X] - 2.0 * MARGIN);
    let (title, caption) = words(width);
    let top = MARGIN + height_of(&title, LARGE);
    let bottom = top + grid_height.max(legend_height + grid.above);
    let size =
        figure.size.unwrap_or([width + 2.0 * MARGIN, bottom + height_of(&caption, SMALL) + MARGIN]);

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
    /// For each axis, the lines of its longest name.
    name_lines: [usize; 2],
    locale: Locale,
}

fn own_axis(panel: &Panel, along: usize) -> Option<&Axis> {
    [&panel.x, &panel.y][along].as_ref()
}

impl<'a> Grid<'a> {
    fn new(figure: &'a Figure, panels: &'a [Panel], side_by_side: usize) -> Self {
        let axes = [&figure.x, &figure.y];
        let layers_of = |panel: &'a Panel, along: usize| {
            let other = own_axis(panel, 1 - along).unwrap_or(axes[1 - along]);
            panel.layers.iter().map(move |layer| (layer, other))
        };
        let common = [X, Y].map(|along| {
            let users = panels.iter().filter(|panel| own_axis(panel, along).is_none());
            let layers = users.flat_map(|panel| layers_of(panel, along));
            (!axes[along].free).then(|| Span::of(axes[along], along, layers))
        });
        let span_of =
            |panel: &'a Panel, along: usize| match (own_axis(panel, along), &common[along]) {
                (None, Some(span)) => span.clone(),
                (own, _) => Span::of(own.unwrap_or(axes[along]), along, layers_of(panel, along)),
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
        let cell =
            |(panel, spans)| Cell { panel, spans, title: Vec::new(), labels: Default::default() };
        let cells = panels.iter().zip(spans).map(cell).collect();
        let locale = figure.locale;
        let mut grid = Self {
            cells,
            columns,
            frame,
            shared,
            named_once,
            above: 0.0,
            name_lines: [0; 2],
            locale,
        };
        grid.measure();
        grid
    }

    /// Fits the words to the frames.
    fn measure(&mut self) {
        let Self { frame, locale, .. } = *self;
        for cell in &mut self.cells {
            cell.title = font::wrap(&cell.panel.title, NORMAL, frame[X], 3);
            cell.labels =
                [X, Y].map(|along| Labels::of(&cell.spans[along], along, frame[along], locale));
        }
        self.above =
            self.cells.iter().map(|cell| height_of(&cell.title, NORMAL)).fold(4.0, f64::max);
        self.name_lines = [X, Y].map(|along| {
            self.cells.iter().map(|cell| self.name(cell, along).len()).max().unwrap_or(0)
        });
    }

    /// Gives the frames what the words leave of this room. The words then take another room, so
    /// it takes a few rounds.
    fn fill(&mut self, room: Point) -> Result<()> {
        for round in 0..4 {
            if round > 0 {
                self.measure();
            }
            let (size, counts) = (self.size(), [self.columns, self.rows()]);
            self.frame = [X, Y].map(|a| self.frame[a] + (room[a] - size[a]) / counts[a] as f64);
            if !self.frame.iter().all(|&length| length >= LEAST_FRAME) {
                return Err(Error::TooSmall);
            }
        }
        Ok(())
    }

    /// The name of a panel's axis, in lines.
    fn name(&self, cell: &Cell, along: usize) -> Vec<String> {
        let count = if self.named_once[along] { [self.columns, self.rows()][along] } else { 1 };
        font::wrap(
            &cell.spans[along].axis.label,
            NORMAL,
            count as f64 * self.frame[along] + MARGIN,
            3,
        )
    }

    fn name_depth(&self, along: usize) -> f64 {
        height_of(&vec![String::new(); self.name_lines[along]], NORMAL)
    }

    /// Sentences on what lies beyond the axes.
    fn left_out(&self) -> Vec<String> {
        let mut beyond = 0;
        for Cell { panel, spans, .. } in &self.cells {
            for layer in &panel.layers {
                let [x, y] = [X, Y].map(|along| spans[along ^ usize::from(layer.flipped)].axis);
                let is_beyond = |row: &[f64]| !(x.shows(row[0]) && y.shows(row[1]));
                beyond += match &layer.mark {
                    Mark::Points(rows) => rows.iter().filter(|row| is_beyond(*row)).count(),
                    Mark::Intervals(rows) => rows.iter().filter(|row| is_beyond(*row)).count(),
                    Mark::Boxes(boxes) => boxes
                        .iter()
                        .flat_map(|(_, of)| &of.outliers)
                        .filter(|&&v| !y.shows(v))
                        .count(),
                    _ => 0,
                };
            }
        }
        let mut sentences = Vec::new();
        match beyond {
            0 => {}
            1 => sentences.push("One point lies beyond the axes.".to_owned()),
            _ => sentences.push(format!("{beyond} points lie beyond the axes.")),
        }
        if self.cells.iter().flat_map(|cell| &cell.spans).any(|span| span.cuts_intervals) {
            sentences.push("Some intervals are cut at the edge.".to_owned());
        }
        sentences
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
        self.label_depth(along) + self.name_depth(along)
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
        // The last label of one axis and the first of the next both reach into the gap.
        let gap = (GAP[X] + self.inner_depth(Y)).max(if self.shared[X] { 28.0 } else { 44.0 });
        let left = self.outer_depth(Y) + column as f64 * (width + gap);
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
        let depth =
            if self.named_once[along] { self.label_depth(along) } else { cell.labels[along].depth };
        let away = depth + self.name_depth(along) / 2.0 + 2.0;
        let (at, anchor) = match along {
            X => ([left.midpoint(right), bottom + away], Anchor::Middle),
            _ => ([left - away, top.midpoint(bottom)], Anchor::UpMiddle),
        };
        canvas.paragraph(&self.name(cell, along), at, anchor, NORMAL, INK)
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
    // Long names beside the vertical axis get room to wrap.
    let lines = if along == Y {
        (font::widest(names, SMALL) * 1.1 / WIDEST_NAME).ceil().min(3.0)
    } else {
        1.0
    };
    let tight = span.units() * (8.0 * series as f64 + 8.0).max(16.0 * lines);
    match along {
        X => tight.clamp(usual[X], longest),
        // A few rows need no tall panel.
        _ => tight.clamp(
            (names.len() as f64 * (20.0 + 10.0 * series as f64) + 40.0).clamp(120.0, usual[Y]),
            longest,
        ),
    }
}
