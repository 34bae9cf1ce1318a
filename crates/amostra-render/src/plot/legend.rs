//! The look of each series, and the legend that explains it.

use std::collections::HashMap;

use super::Result;
use crate::figure::{Figure, Layer, Mark};
use plotters::prelude::{Color, RGBAColor, RGBColor};

use super::canvas::{Anchor, Canvas, INK, Point, SLATE, Stroke};
use super::font::{self, LEADING, SMALL};

/// Okabe and Ito's colours, which people with any common colour blindness can tell apart. Their
/// yellow is too faint on white, and is left out.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x00, 0x00, 0x00),
];
const GREY: RGBColor = RGBColor(0x8c, 0x8c, 0x8c);
const DASHED: [f64; 2] = [6.0, 4.0];
/// When the colours run out they come round again, with another kind of line and of dot.
const DASHES: [Option<[f64; 2]>; 4] = [None, Some([9.0, 3.0]), Some([2.0, 2.5]), Some([4.5, 6.0])];
/// The number of looks that differ. Later series are grey, and share one entry.
const LOOKS: usize = COLOURS.len() * DASHES.len();

const KEY_WIDTH: f64 = 24.0;
const MOST_TEXT_WIDTH: f64 = 190.0;

/// How one layer is drawn.
#[derive(Clone, Copy)]
pub struct Look {
    pub colour: RGBColor,
    round: usize,
    dashed: bool,
}

impl Look {
    pub fn stroke(self, width: f64) -> Stroke {
        let dashes = if self.dashed { Some(DASHED) } else { DASHES[self.round] };
        Stroke { dashes, ..Stroke::solid(self.colour, width) }
    }

    /// The fill of bars, through which other bars show.
    pub fn bar_fill(self) -> RGBAColor {
        self.colour.mix(if self.colour == GREY { 0.35 } else { 0.6 })
    }

    /// The colour thinned with white: opaque, so that it hides what lies under it.
    pub fn tint(self, strength: f64) -> RGBColor {
        let thin = |channel: u8| (255.0 - f64::from(255 - channel) * strength) as u8;
        RGBColor(thin(self.colour.0), thin(self.colour.1), thin(self.colour.2))
    }

    /// Draws the series' dot: a disc, a triangle, a square or a diamond.
    pub fn dot(self, canvas: &mut Canvas, [x, y]: Point, radius: f64, opacity: f64) -> Result<()> {
        let colour = self.colour.mix((opacity * 100.0).round() / 100.0);
        let corners: &[Point] = match self.round {
            0 => return canvas.disc([x, y], radius, colour),
            1 => &[[0.0, -1.4], [1.25, 0.9], [-1.25, 0.9]],
            2 => &[[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
            _ => &[[0.0, -1.3], [1.3, 0.0], [0.0, 1.3], [-1.3, 0.0]],
        };
        let corners = corners.iter().map(|[right, down]| [x + right * radius, y + down * radius]);
        canvas.polygon(&corners.collect::<Vec<_>>(), colour)
    }
}

/// A figure's series, in order.
pub struct Legend<'a> {
    heading: Vec<String>,
    /// The lines of each name, and one layer for each kind of mark that goes by it.
    entries: Vec<(Vec<String>, Vec<&'a Layer>)>,
    /// Each series' place among the entries, and among the looks.
    places: HashMap<&'a str, (usize, usize)>,
    coloured: usize,
}

fn name_of(layer: &Layer) -> Option<&str> {
    layer.series.as_deref().filter(|name| !name.is_empty())
}

fn wrap(text: &str) -> Vec<String> {
    font::wrap(text, SMALL, MOST_TEXT_WIDTH, 3)
}

impl<'a> Legend<'a> {
    pub fn of(figure: &'a Figure) -> Self {
        let (mut entries, mut places, mut coloured) = (Vec::new(), HashMap::new(), 0);
        let listed: HashMap<&str, usize> =
            figure.series.iter().map(String::as_str).zip(0..).collect();
        let mut layers: Vec<&Layer> =
            figure.panels.iter().flat_map(|panel| &panel.layers).collect();
        layers.sort_by_key(|layer| {
            name_of(layer).and_then(|name| listed.get(name)).unwrap_or(&usize::MAX)
        });
        let names: Vec<&str> = layers.iter().filter_map(|layer| name_of(layer)).collect();
        for layer in layers {
            let Some(name) = name_of(layer) else { continue };
            let &mut (entry, _) = places.entry(name).or_insert_with(|| {
                if entries.len() <= LOOKS {
                    let others = names.iter().copied();
                    let lines = font::wrap_among(name, others, SMALL, MOST_TEXT_WIDTH, 3);
                    entries.push((lines, Vec::new()));
                }
                let look = coloured;
                coloured += usize::from(!layer.muted);
                (entries.len() - 1, look)
            });
            let kind = |layer: &Layer| std::mem::discriminant(&layer.mark);
            let kinds: &mut Vec<&Layer> = &mut entries[entry].1;
            if kinds.iter().all(|known| kind(known) != kind(layer)) {
                kinds.push(layer);
            }
        }
        if places.len() > entries.len() {
            entries[LOOKS].0 =
                wrap(&figure.locale.translate(&format!("{} others", places.len() - LOOKS)));
        }
        Self { heading: wrap(&figure.legend), entries, places, coloured }
    }

    /// The place of a layer's series in the legend.
    pub fn rank(&self, layer: &Layer) -> Option<usize> {
        Some(self.places.get(name_of(layer)?)?.0)
    }

    pub fn look(&self, layer: &Layer) -> Look {
        let is_scaffold = matches!(layer.mark, Mark::Rule(_) | Mark::Segments(_));
        let (colour, round) = match name_of(layer).and_then(|name| self.places.get(name)) {
            _ if layer.muted => (GREY, 0),
            Some(&(LOOKS.., _)) => (GREY, 0),
            Some(&(_, look)) => (COLOURS[look % COLOURS.len()], look / COLOURS.len()),
            None if is_scaffold || self.coloured > 0 => (SLATE, 0),
            None => (COLOURS[0], 0),
        };
        Look { colour, round, dashed: layer.dashed }
    }

    /// Its width and height; nothing if no layer has a name.
    pub fn size(&self) -> Point {
        if self.entries.is_empty() {
            return [0.0, 0.0];
        }
        let names = font::widest(self.entries.iter().flat_map(|entry| &entry.0), SMALL);
        let rows = self.entries.iter().map(|entry| row_height(&entry.0));
        [
            (KEY_WIDTH + 6.0 + names).max(font::widest(&self.heading, SMALL)),
            row_height(&self.heading) + rows.sum::<f64>(),
        ]
    }

    pub fn draw(&self, canvas: &mut Canvas, [left, mut top]: Point) -> Result<()> {
        if self.entries.is_empty() {
            return Ok(());
        }
        let mut next_row = |lines: &[String]| {
            top += row_height(lines);
            top - row_height(lines) / 2.0
        };
        canvas.paragraph(
            &self.heading,
            [left, next_row(&self.heading)],
            Anchor::Start,
            SMALL,
            SLATE,
        )?;
        for (name, layers) in &self.entries {
            let y = next_row(name);
            for layer in layers {
                draw_key(canvas, &layer.mark, self.look(layer), [left, y])?;
            }
            canvas.paragraph(name, [left + KEY_WIDTH + 6.0, y], Anchor::Start, SMALL, INK)?;
        }
        Ok(())
    }
}

fn row_height(lines: &[String]) -> f64 {
    if lines.is_empty() { 0.0 } else { lines.len() as f64 * SMALL * LEADING + 5.0 }
}

fn draw_key(canvas: &mut Canvas, mark: &Mark, look: Look, [left, y]: Point) -> Result<()> {
    let (right, middle) = (left + KEY_WIDTH, [left + KEY_WIDTH / 2.0, y]);
    let (a, b) = ([left + 1.0, y - 6.0], [right - 1.0, y + 6.0]);
    match mark {
        Mark::Points(_) | Mark::Intervals(_) => look.dot(canvas, middle, 3.5, 1.0),
        Mark::Line(_) | Mark::Rule(_) | Mark::Segments(_) => {
            canvas.line(&[[left, y], [right, y]], look.stroke(2.0))
        }
        Mark::Band(_) => canvas.rectangle(a, b, look.colour.mix(0.2)),
        Mark::Bars(_) => canvas.rectangle(a, b, look.bar_fill()),
        Mark::Boxes(_) | Mark::Labels(_) => {
            canvas.rectangle(a, b, look.tint(0.25))?;
            canvas.outline(a, b, look.stroke(1.2))
        }
    }
}
