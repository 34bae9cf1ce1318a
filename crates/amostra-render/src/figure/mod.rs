//! A plot as plain data: what to show, and nothing of how it is drawn.
//!
//! A [`Figure`] holds [`Panel`]s, and a panel holds [`Layer`]s, drawn in order. Ranges, ticks,
//! colours and sizes are the renderer's to choose.
//!
//! ```
//! use amostra_render::figure::{Figure, Layer};
//!
//! let (x, fit) = ([1.0, 2.0, 3.0], [2.1, 3.9, 6.0]);
//! let figure = Figure::new("dose", "response")
//!     .title("Response by dose")
//!     .layer(Layer::points(x, [2.0, 4.1, 5.9]))
//!     .layer(Layer::band(x, fit.map(|y| y - 0.5), fit.map(|y| y + 0.5)).series("fit"))
//!     .layer(Layer::line(x, fit).series("fit"));
//! assert_eq!(figure.panels[0].layers.len(), 3);
//! ```

mod axis;
mod layer;
mod restyle;
mod tree;

pub use axis::{Axis, Scale};
pub use layer::{BoxSummary, Layer, Mark};
pub use tree::TreeNode;

use crate::Locale;

/// One picture: panels side by side, with a title and one legend.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Figure {
    /// The line above the panels.
    pub title: String,
    /// Small print under the panels, such as what the intervals mean.
    pub caption: String,
    /// The heading of the legend, which lists the layers' series.
    pub legend: String,
    /// The order of the series. Those not listed follow, as they first appear.
    pub series: Vec<String>,
    /// The horizontal axis of every panel that has none of its own.
    pub x: Axis,
    /// The vertical axis of every panel that has none of its own.
    pub y: Axis,
    /// The panels, row by row.
    pub panels: Vec<Panel>,
    /// The width and height in pixels, of which an inch has 96; by default what the content needs.
    pub size: Option<[f64; 2]>,
    /// The language of what the renderer adds; see [`Figure::translate`].
    pub locale: Locale,
}

impl Figure {
    /// An empty figure. A label alone makes a numeric axis that all panels share.
    pub fn new(x: impl Into<Axis>, y: impl Into<Axis>) -> Self {
        Self { x: x.into(), y: y.into(), ..Self::default() }
    }

    /// Sets the line above the panels.
    #[must_use]
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Sets the small print under the panels.
    #[must_use]
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Sets the heading of the legend.
    #[must_use]
    pub fn legend(self, heading: impl Into<String>) -> Self {
        Self { legend: heading.into(), ..self }
    }

    /// Adds a layer to the last panel, which is made if there is none.
    #[must_use]
    pub fn layer(self, layer: Layer) -> Self {
        self.layers([layer])
    }

    /// Adds layers to the last panel, which is made if there is none.
    #[must_use]
    pub fn layers(mut self, layers: impl IntoIterator<Item = Layer>) -> Self {
        let last = self.panels.pop().unwrap_or_default();
        self.panel(last.layers(layers))
    }

    /// Its own axes, and those of its panels.
    pub fn axes_mut(&mut self) -> impl Iterator<Item = &mut Axis> {
        let of_panels = self.panels.iter_mut().flat_map(|panel| [&mut panel.x, &mut panel.y]);
        [&mut self.x, &mut self.y].into_iter().chain(of_panels.flatten())
    }

    /// Adds a panel.
    #[must_use]
    pub fn panel(self, panel: Panel) -> Self {
        self.panels([panel])
    }

    /// Adds panels.
    #[must_use]
    pub fn panels(mut self, panels: impl IntoIterator<Item = Panel>) -> Self {
        self.panels.extend(panels);
        self
    }
}

/// One pair of axes and what is drawn between them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Panel {
    /// The line above the panel, such as its group's name.
    pub title: String,
    /// Its own horizontal axis, in place of the figure's.
    pub x: Option<Axis>,
    /// Its own vertical axis, in place of the figure's.
    pub y: Option<Axis>,
    /// What it shows; later layers cover earlier ones.
    pub layers: Vec<Layer>,
}

impl Panel {
    /// An empty panel. The title may be empty.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Gives the panel its own horizontal axis, with its own range.
    #[must_use]
    pub fn x(self, axis: impl Into<Axis>) -> Self {
        Self { x: Some(axis.into()), ..self }
    }

    /// Gives the panel its own vertical axis, with its own range.
    #[must_use]
    pub fn y(self, axis: impl Into<Axis>) -> Self {
        Self { y: Some(axis.into()), ..self }
    }

    /// Adds a layer.
    #[must_use]
    pub fn layer(self, layer: Layer) -> Self {
        self.layers([layer])
    }

    /// Adds layers.
    #[must_use]
    pub fn layers(mut self, layers: impl IntoIterator<Item = Layer>) -> Self {
        self.layers.extend(layers);
        self
    }
}
