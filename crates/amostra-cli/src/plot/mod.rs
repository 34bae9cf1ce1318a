//! Draws a [`Figure`] as SVG or PNG.
//!
//! `page` divides the sheet and `scale` chooses ranges and ticks. `frame` then draws a panel's axes
//! and `marks` its layers, on a `canvas` that plotters turns into SVG. A PNG is that SVG, painted
//! by resvg in a font that the program carries.

mod canvas;
mod font;
mod frame;
mod legend;
mod marks;
mod page;
mod scale;
#[cfg(test)]
mod tests;
mod thin;
mod ticks;

use std::path::Path;

use amostra::figure::Figure;
use anyhow::{Context, Result, bail};
use resvg::{tiny_skia, usvg};

/// Pixels of a PNG for each of the SVG: 192 dots per inch, which prints well.
const PNG_ZOOM: f32 = 2.0;

enum Format {
    Svg,
    Png,
}

fn format_of(path: &Path) -> Result<Format> {
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "svg" => Ok(Format::Svg),
        Some(extension) if extension == "png" => Ok(Format::Png),
        _ => bail!("cannot plot to {}: the name must end in .svg or .png", path.display()),
    }
}

/// Refuses a name that [`render`] has no format for, so that no work is done in vain.
pub fn check_path(path: &Path) -> Result<()> {
    format_of(path).map(drop)
}

/// The bytes of the figure, in the format that the path's extension names.
pub fn render(figure: &Figure, path: &Path) -> Result<Vec<u8>> {
    let format = format_of(path)?;
    let svg = page::svg(figure)?;
    match format {
        Format::Svg => Ok(svg.into_bytes()),
        Format::Png => png(&svg),
    }
}

fn png(svg: &str) -> Result<Vec<u8>> {
    let resolvers = usvg::Resolvers { font: &font::Embedded, ..usvg::Resolvers::default() };
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers)?;
    let size = tree.size().to_int_size().scale_by(PNG_ZOOM);
    let mut image = size
        .and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()))
        .context("the plot is too large for a PNG; write it as .svg")?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(PNG_ZOOM, PNG_ZOOM), &mut image.as_mut());
    Ok(image.encode_png()?)
}
