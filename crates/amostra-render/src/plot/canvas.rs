//! Shapes and text at fractional pixels, drawn by plotters.

use super::Result;
use plotters::prelude::{Color, DrawingBackend, IntoFont, RGBAColor, RGBColor, SVGBackend, WHITE};
use plotters::style::FontTransform;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::font;

/// Pixels from the left and from the top.
pub type Point = [f64; 2];

/// The colour of text.
pub const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
/// The colour of axes and small print.
pub const SLATE: RGBColor = RGBColor(0x5a, 0x5a, 0x5a);

/// plotters takes whole coordinates, which make curves jagged, so it draws on a larger sheet that
/// the SVG's header scales down.
const UNITS_PER_PIXEL: f64 = 10.0;
/// plotters divides the size of a font by this.
const FONT_SCALE: f64 = 1.24;

/// How a line is drawn.
#[derive(Clone, Copy)]
pub struct Stroke {
    pub colour: RGBAColor,
    pub width: f64,
    /// The lengths of a dash and of a gap.
    pub dashes: Option<[f64; 2]>,
}

impl Stroke {
    pub fn solid(colour: impl Color, width: f64) -> Self {
        Self { colour: colour.to_rgba(), width, dashes: None }
    }
}

/// Where a line of text stands from its point, which is level with its middle.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// Centred, and read upwards.
    UpMiddle,
    /// Read upwards, ending at the point.
    UpEnd,
}

/// A white sheet to draw on.
pub struct Canvas<'a>(SVGBackend<'a>);

fn units(pixels: f64) -> i32 {
    (pixels * UNITS_PER_PIXEL).round() as i32
}

fn place([x, y]: Point) -> (i32, i32) {
    (units(x), units(y))
}

impl Canvas<'_> {
    /// The SVG of whatever `draw` puts on a sheet of this size.
    pub fn svg(size: Point, draw: impl FnOnce(&mut Canvas) -> Result<()>) -> Result<String> {
        let size @ [width, height] = size.map(f64::ceil);
        let (wide, high) = place(size);
        let mut svg = String::new();
        let mut canvas = Canvas(SVGBackend::with_string(&mut svg, (wide as u32, high as u32)));
        canvas.rectangle([0.0, 0.0], size, WHITE)?;
        draw(&mut canvas)?;
        canvas.0.present()?;
        drop(canvas);
        let header = format!(r#"<svg width="{width}" height="{height}" stroke-linejoin="round""#);
        Ok(svg.replacen(&format!(r#"<svg width="{wide}" height="{high}""#), &header, 1))
    }

    pub fn rectangle(&mut self, a: Point, b: Point, colour: impl Color) -> Result<()> {
        let [first, last] = [f64::min, f64::max].map(|end| [end(a[0], b[0]), end(a[1], b[1])]);
        Ok(self.0.draw_rect(place(first), place(last), &colour.filled(), true)?)
    }

    /// The edge of a rectangle.
    pub fn outline(&mut self, a: Point, b: Point, stroke: Stroke) -> Result<()> {
        self.line(&[a, [b[0], a[1]], b, [a[0], b[1]], a, [b[0], a[1]]], stroke)
    }

    pub fn polygon(&mut self, corners: &[Point], colour: impl Color) -> Result<()> {
        Ok(self.0.fill_polygon(corners.iter().copied().map(place), &colour.filled())?)
    }

    pub fn disc(&mut self, centre: Point, radius: f64, colour: impl Color) -> Result<()> {
        Ok(self.0.draw_circle(place(centre), units(radius) as u32, &colour.filled(), true)?)
    }

    pub fn line(&mut self, points: &[Point], stroke: Stroke) -> Result<()> {
        let style = stroke.colour.stroke_width(units(stroke.width) as u32);
        let pieces = stroke.dashes.map_or_else(|| vec![points.to_vec()], |d| dashes(points, d));
        for piece in pieces {
            self.0.draw_path(piece.into_iter().map(place), &style)?;
        }
        Ok(())
    }

    pub fn text(
        &mut self,
        text: &str,
        at: Point,
        anchor: Anchor,
        size: f64,
        colour: RGBColor,
    ) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        // plotters centres the small letters, which leaves digits and capitals too high.
        let at = match anchor {
            Anchor::UpMiddle | Anchor::UpEnd => [at[0] + 0.08 * size, at[1]],
            _ => [at[0], at[1] + 0.08 * size],
        };
        let (side, turn) = match anchor {
            Anchor::Start => (HPos::Left, FontTransform::None),
            Anchor::Middle => (HPos::Center, FontTransform::None),
            Anchor::End => (HPos::Right, FontTransform::None),
            Anchor::UpMiddle => (HPos::Center, FontTransform::Rotate270),
            Anchor::UpEnd => (HPos::Right, FontTransform::Rotate270),
        };
        let font = (font::FAMILY, size * UNITS_PER_PIXEL * FONT_SCALE).into_font().transform(turn);
        let style = font.color(&colour).pos(Pos::new(side, VPos::Center));
        Ok(self.0.draw_text(&font::printable(text).collect::<String>(), &style, place(at))?)
    }

    /// Lines of text, as a block whose middle is level with the point.
    pub fn paragraph(
        &mut self,
        lines: &[String],
        [x, y]: Point,
        anchor: Anchor,
        size: f64,
        colour: RGBColor,
    ) -> Result<()> {
        for (index, line) in lines.iter().enumerate() {
            let down = (index as f64 - (lines.len() - 1) as f64 / 2.0) * size * font::LEADING;
            let at = if matches!(anchor, Anchor::UpEnd | Anchor::UpMiddle) {
                [x + down, y]
            } else {
                [x, y + down]
            };
            self.text(line, at, anchor, size, colour)?;
        }
        Ok(())
    }
}

/// The dashes of a line, by the library that paints our PNGs: plotters' SVG has no dashed stroke.
fn dashes(points: &[Point], pattern: [f64; 2]) -> Vec<Vec<Point>> {
    use resvg::tiny_skia::{PathBuilder, PathSegment, StrokeDash};

    let mut path = PathBuilder::new();
    for &[x, y] in points {
        let step = if path.is_empty() { PathBuilder::move_to } else { PathBuilder::line_to };
        step(&mut path, x as f32, y as f32);
    }
    let pattern = StrokeDash::new(pattern.map(|length| length as f32).to_vec(), 0.0);
    let dashed = path.finish().zip(pattern).and_then(|(path, pattern)| path.dash(&pattern, 1.0));
    let mut pieces: Vec<Vec<Point>> = Vec::new();
    for segment in dashed.iter().flat_map(|path| path.segments()) {
        match (segment, pieces.last_mut()) {
            (PathSegment::MoveTo(to), _) => pieces.push(vec![[to.x.into(), to.y.into()]]),
            (PathSegment::LineTo(to), Some(piece)) => piece.push([to.x.into(), to.y.into()]),
            _ => {}
        }
    }
    pieces
}
