//! The SVG's shapes as one page of PDF. Letters are outlines, so that the file needs no font.

use std::collections::BTreeSet;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::types::LineJoinStyle;
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref, TextStr};
use resvg::tiny_skia::{PathSegment, Point};
use resvg::usvg::{Group, Node, Opacity, Paint, Path, Transform, Tree};

use super::{Error, Result};

/// A pixel of an SVG is 1/96 of an inch, and a point 1/72.
const POINTS_PER_PIXEL: f32 = 0.75;

pub fn page(tree: &Tree, title: &str) -> Result<Vec<u8>> {
    let [width, height] = [tree.size().width(), tree.size().height()].map(|l| l * POINTS_PER_PIXEL);
    let mut pen = Pen { content: Content::new(), opacities: BTreeSet::new() };
    pen.content.set_line_join(LineJoinStyle::RoundJoin);
    pen.group(
        tree.root(),
        Transform::from_row(POINTS_PER_PIXEL, 0.0, 0.0, -POINTS_PER_PIXEL, 0.0, height),
        1.0,
    );
    let mut packed = ZlibEncoder::new(Vec::new(), Compression::default());
    packed.write_all(&pen.content.finish()).map_err(Error::drawing)?;
    let packed = packed.finish().map_err(Error::drawing)?;

    let [catalog, pages, page, content, info] = [1, 2, 3, 4, 5].map(Ref::new);
    let state = |opacity: u8| Ref::new(6 + i32::from(opacity));
    let mut pdf = Pdf::new();
    pdf.set_version(1, 4);
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([page]).count(1);
    {
        let mut page = pdf.page(page);
        page.parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(content);
        let mut resources = page.resources();
        let mut states = resources.ext_g_states();
        for &opacity in &pen.opacities {
            states.pair(Name(state_name(opacity).as_bytes()), state(opacity));
        }
    }
    for &opacity in &pen.opacities {
        let alpha = f32::from(opacity) / 255.0;
        pdf.ext_graphics(state(opacity)).non_stroking_alpha(alpha).stroking_alpha(alpha);
    }
    pdf.stream(content, &packed).filter(Filter::FlateDecode);
    pdf.document_info(info).title(TextStr(title));
    Ok(pdf.finish())
}

fn state_name(opacity: u8) -> String {
    format!("a{opacity}")
}

struct Pen {
    content: Content,
    /// Those that have been used, each of which the page must define.
    opacities: BTreeSet<u8>,
}

impl Pen {
    /// Each group of ours holds one shape, so its opacity can be the shape's.
    fn group(&mut self, group: &Group, outer: Transform, opacity: f32) {
        let (place, opacity) =
            (outer.pre_concat(group.transform()), opacity * group.opacity().get());
        for node in group.children() {
            match node {
                Node::Group(inner) => self.group(inner, place, opacity),
                Node::Text(text) => self.group(text.flattened(), place, opacity),
                Node::Path(path) => self.path(path, place, opacity),
                Node::Image(_) => {}
            }
        }
    }

    fn path(&mut self, path: &Path, place: Transform, opacity: f32) {
        if let Some(fill) = path.fill() {
            let [red, green, blue] = self.ink(fill.paint(), fill.opacity(), opacity);
            self.content.set_fill_rgb(red, green, blue);
            self.trace(path, place);
            self.content.fill_nonzero();
        }
        if let Some(stroke) = path.stroke() {
            let [red, green, blue] = self.ink(stroke.paint(), stroke.opacity(), opacity);
            self.content.set_stroke_rgb(red, green, blue);
            self.content.set_line_width(stroke.width().get() * place.get_scale().0);
            self.trace(path, place);
            self.content.stroke();
        }
    }

    /// Sets the opacity, and gives the colour.
    fn ink(&mut self, paint: &Paint, own: Opacity, outer: f32) -> [f32; 3] {
        let opacity = (own.get() * outer * 255.0).round() as u8;
        self.opacities.insert(opacity);
        self.content.set_parameters(Name(state_name(opacity).as_bytes()));
        let Paint::Color(colour) = paint else { return [0.0; 3] };
        [colour.red, colour.green, colour.blue].map(|channel| f32::from(channel) / 255.0)
    }

    fn trace(&mut self, path: &Path, place: Transform) {
        let at = |mut point: Point| {
            place.map_point(&mut point);
            // A hundredth of a point is finer than any printer.
            [point.x, point.y].map(|length| (length * 100.0).round() / 100.0)
        };
        let mut last = Point::zero();
        for segment in path.data().segments() {
            let mut curve = |first: Point, second: Point, end: Point| {
                let ([x1, y1], [x2, y2], [x, y]) = (at(first), at(second), at(end));
                self.content.cubic_to(x1, y1, x2, y2, x, y);
                end
            };
            last = match segment {
                PathSegment::CubicTo(first, second, end) => curve(first, second, end),
                PathSegment::QuadTo(control, end) => {
                    let towards = |from: Point| {
                        Point::from_xy(
                            (from.x + 2.0 * control.x) / 3.0,
                            (from.y + 2.0 * control.y) / 3.0,
                        )
                    };
                    curve(towards(last), towards(end), end)
                }
                PathSegment::MoveTo(to) => {
                    self.content.move_to(at(to)[0], at(to)[1]);
                    to
                }
                PathSegment::LineTo(to) => {
                    self.content.line_to(at(to)[0], at(to)[1]);
                    to
                }
                PathSegment::Close => {
                    self.content.close_path();
                    last
                }
            };
        }
    }
}
