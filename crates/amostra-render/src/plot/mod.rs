//! Draws a [`Figure`] as SVG, PNG or PDF.
//!
//! `page` divides the sheet and `scale` chooses ranges and ticks. `frame` then draws a panel's axes
//! and `marks` its layers, on a `canvas` that plotters turns into SVG. A PNG is that SVG, painted
//! by resvg in a font that the program carries, and a PDF holds the same shapes.

mod canvas;
mod clip;
mod font;
mod frame;
mod legend;
mod marks;
mod page;
mod pdf;
mod scale;
#[cfg(test)]
mod tests;
mod thin;
mod ticks;

use std::path::Path;

use resvg::{tiny_skia, usvg};

use crate::figure::Figure;

/// Pixels of a PNG for each of the SVG: 192 dots per inch, which prints well.
const PNG_ZOOM: f32 = 2.0;

type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a figure was not drawn.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file name that says no format.
    #[error("cannot plot to {0}: the name must end in .svg, .png or .pdf")]
    UnknownFormat(String),
    /// More pixels than an image holds.
    #[error("the plot is too large for a PNG; write it as .svg")]
    TooLarge,
    /// A size in which the words leave no room for the data.
    #[error("the plot's words leave no room for its data at this size; make it larger")]
    TooSmall,
    /// A fault in one of the libraries that draw.
    #[error("cannot draw the plot: {0}")]
    Drawing(String),
}

impl Error {
    fn drawing(cause: impl ToString) -> Self {
        Self::Drawing(cause.to_string())
    }
}

impl From<plotters_backend::DrawingErrorKind<std::io::Error>> for Error {
    fn from(cause: plotters_backend::DrawingErrorKind<std::io::Error>) -> Self {
        Self::drawing(cause)
    }
}

/// A kind of picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Vector graphics.
    Svg,
    /// Pixels.
    Png,
    /// Vector graphics for print.
    Pdf,
}

impl Format {
    /// The format that a file's extension names.
    ///
    /// # Errors
    /// If it names none.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "svg" => Ok(Self::Svg),
            Some(extension) if extension == "png" => Ok(Self::Png),
            Some(extension) if extension == "pdf" => Ok(Self::Pdf),
            _ => Err(Error::UnknownFormat(path.display().to_string())),
        }
    }
}

/// The bytes of a picture of the figure.
///
/// # Errors
/// If it is too large for the format, or too small for its words.
pub fn render(figure: &Figure, format: Format) -> Result<Vec<u8>> {
    let svg = page::svg(figure)?;
    match format {
        Format::Svg => Ok(svg.into_bytes()),
        Format::Png => png(&shapes(&svg)?),
        Format::Pdf => pdf::page(&shapes(&svg)?, &figure.title),
    }
}

fn shapes(svg: &str) -> Result<usvg::Tree> {
    let resolvers = usvg::Resolvers { font: &font::Embedded, ..usvg::Resolvers::default() };
    usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers).map_err(Error::drawing)
}

fn png(tree: &usvg::Tree) -> Result<Vec<u8>> {
    let size = tree.size().to_int_size().scale_by(PNG_ZOOM);
    let image = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
    let mut image = image.ok_or(Error::TooLarge)?;
    resvg::render(tree, tiny_skia::Transform::from_scale(PNG_ZOOM, PNG_ZOOM), &mut image.as_mut());
    image.encode_png().map_err(Error::drawing)
}
