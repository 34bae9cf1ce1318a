use std::borrow::Borrow;

use stat_math::order::quantile;

/// One kind of mark, in one colour.
///
/// The constructors take any iterators of numbers or of references to them, and stop at the
/// shortest. A value that is NaN or infinite is not drawn: it breaks a line or a band, and leaves
/// an estimate without its interval.
#[derive(Debug, Clone, PartialEq)]
pub struct Layer {
    /// What is drawn.
    pub mark: Mark,
    /// The name in the legend. Layers of one name share a colour, in every panel. A layer without
    /// a name is grey beside named ones, and otherwise takes the first colour.
    pub series: Option<String>,
    /// Whether the mark's x and y change places.
    pub flipped: bool,
    /// Whether its lines are dashed.
    pub dashed: bool,
    /// Whether it is a grey backdrop to other layers.
    pub muted: bool,
}

/// The shapes of a [`Layer`].
#[derive(Debug, Clone, PartialEq)]
pub enum Mark {
    /// Dots at `[x, y]`. There may be millions.
    Points(Vec<[f64; 2]>),
    /// A line through `[x, y]`, in order.
    Line(Vec<[f64; 2]>),
    /// A shaded band through `[x, low, high]`.
    Band(Vec<[f64; 3]>),
    /// Bars `[left, right, height]` that rise from zero.
    Bars(Vec<[f64; 3]>),
    /// Dots with whiskers, `[x, estimate, low, high]`.
    Intervals(Vec<[f64; 4]>),
    /// A box with whiskers at each x.
    Boxes(Vec<(f64, BoxSummary)>),
    /// A line across the whole panel at this y.
    Rule(f64),
    /// Straight lines `[x0, y0, x1, y1]`.
    Segments(Vec<[f64; 4]>),
    /// Lines of text centred on `[x, y]`, in a frame if the layer has a series, even an empty one.
    Labels(Vec<([f64; 2], Vec<String>)>),
}

/// Numbers, or references to them.
macro_rules! numbers {
    () => { impl IntoIterator<Item = impl Borrow<f64>> };
}

fn values(numbers: numbers!()) -> impl Iterator<Item = f64> {
    numbers.into_iter().map(|number| *number.borrow())
}

fn pairs(x: numbers!(), y: numbers!()) -> impl Iterator<Item = [f64; 2]> {
    values(x).zip(values(y)).map(<[f64; 2]>::from)
}

fn triples(x: numbers!(), y: numbers!(), z: numbers!()) -> Vec<[f64; 3]> {
    pairs(x, y).zip(values(z)).map(|([x, y], z)| [x, y, z]).collect()
}

fn quadruples(a: numbers!(), b: numbers!(), c: numbers!(), d: numbers!()) -> Vec<[f64; 4]> {
    pairs(a, b).zip(pairs(c, d)).map(|([a, b], [c, d])| [a, b, c, d]).collect()
}

impl Layer {
    /// Dots.
    pub fn points(x: numbers!(), y: numbers!()) -> Self {
        Mark::Points(pairs(x, y).collect()).into()
    }

    /// A line through the points, in order.
    pub fn line(x: numbers!(), y: numbers!()) -> Self {
        Mark::Line(pairs(x, y).collect()).into()
    }

    /// A shaded band, such as a confidence band.
    pub fn band(x: numbers!(), low: numbers!(), high: numbers!()) -> Self {
        Mark::Band(triples(x, low, high)).into()
    }

    /// Bars between given edges: a histogram.
    pub fn bars(left: numbers!(), right: numbers!(), height: numbers!()) -> Self {
        Mark::Bars(triples(left, right, height)).into()
    }

    /// Bars centred on whole numbers or categories.
    pub fn columns(x: numbers!(), height: numbers!()) -> Self {
        Mark::Bars(pairs(x, height).map(|[x, y]| [x - 0.4, x + 0.4, y]).collect()).into()
    }

    /// Estimates with their intervals.
    pub fn intervals(
        x: numbers!(),
        estimate: numbers!(),
        low: numbers!(),
        high: numbers!(),
    ) -> Self {
        Mark::Intervals(quadruples(x, estimate, low, high)).into()
    }

    /// Box plots, each with its x.
    pub fn boxes(boxes: impl IntoIterator<Item = (f64, BoxSummary)>) -> Self {
        Mark::Boxes(boxes.into_iter().collect()).into()
    }

    /// A reference line across the panel.
    pub fn horizontal_rule(y: f64) -> Self {
        Mark::Rule(y).into()
    }

    /// A reference line up the panel.
    pub fn vertical_rule(x: f64) -> Self {
        Self::horizontal_rule(x).flip()
    }

    /// Straight lines, each from `(x0, y0)` to `(x1, y1)`.
    pub fn segments(x0: numbers!(), y0: numbers!(), x1: numbers!(), y1: numbers!()) -> Self {
        Mark::Segments(quadruples(x0, y0, x1, y1)).into()
    }

    /// A line of text at each point.
    pub fn labels(
        x: numbers!(),
        y: numbers!(),
        text: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Mark::Labels(pairs(x, y).zip(text).map(|(at, text)| (at, vec![text.into()])).collect())
            .into()
    }

    /// Names the layer in the legend, which gives it a colour. An empty name is no name.
    #[must_use]
    pub fn series(self, name: impl Into<String>) -> Self {
        Self { series: Some(name.into()).filter(|name| !name.is_empty()), ..self }
    }

    /// Swaps x and y, so that bars, intervals and boxes lie along the horizontal axis.
    #[must_use]
    pub fn flip(self) -> Self {
        Self { flipped: !self.flipped, ..self }
    }

    /// Dashes its lines.
    #[must_use]
    pub fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }

    /// Makes it a grey backdrop, as a histogram is to a density.
    #[must_use]
    pub fn muted(self) -> Self {
        Self { muted: true, ..self }
    }
}

impl From<Mark> for Layer {
    fn from(mark: Mark) -> Self {
        Self { mark, series: None, flipped: false, dashed: false, muted: false }
    }
}

/// What Tukey's box plot shows of a sample.
#[derive(Debug, Clone, PartialEq)]
pub struct BoxSummary {
    /// The first quartile, the median and the third quartile, by R's type 7.
    pub quartiles: [f64; 3],
    /// The furthest values within 1.5 box lengths of the box.
    pub whiskers: [f64; 2],
    /// The values beyond the whiskers.
    pub outliers: Vec<f64>,
}

impl BoxSummary {
    /// Summarises the finite values; `None` if there are none.
    pub fn of(sample: numbers!()) -> Option<Self> {
        let mut sample: Vec<f64> = values(sample).filter(|value| value.is_finite()).collect();
        if sample.is_empty() {
            return None;
        }
        let quartiles @ [low, _, high] = [0.25, 0.5, 0.75].map(|p| quantile(&mut sample, p));
        let fences = low - 1.5 * (high - low)..=high + 1.5 * (high - low);
        let within = sample.iter().filter(|value| fences.contains(value));
        let whiskers = within.fold([low, high], |[low, high], &y| [low.min(y), high.max(y)]);
        sample.retain(|value| !fences.contains(value));
        Some(Self { quartiles, whiskers, outliers: sample })
    }
}
