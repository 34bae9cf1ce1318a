/// What an axis measures. Its range follows from the layers.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Axis {
    /// The name beside the axis.
    pub label: String,
    /// How values map to places.
    pub scale: Scale,
    /// Whether each panel gets its own range.
    pub free: bool,
    /// Whether the range reaches zero even where the data does not.
    pub with_zero: bool,
    /// The low and the high end, where they are not to follow from the layers.
    pub limits: [Option<f64>; 2],
    /// Whether 0.25 is written 25%.
    pub percent: bool,
}

/// How an axis maps values to places.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Scale {
    /// Equal differences are equally far apart.
    #[default]
    Linear,
    /// Equal ratios are equally far apart. Values of zero or less are not drawn.
    Log,
    /// Name `i` stands at the value `i`, from the left or from the top. Where several series have
    /// bars, intervals or boxes at one name, they stand side by side.
    Categories(Vec<String>),
    /// No line, ticks or grid; one unit is as large as the largest text label. For diagrams.
    Hidden,
}

impl Axis {
    /// A numeric axis.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// An axis on which name `i` stands at the value `i`. Long names read best on the vertical one.
    pub fn categories(
        label: impl Into<String>,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let scale = Scale::Categories(names.into_iter().map(Into::into).collect());
        Self { scale, ..Self::new(label) }
    }

    /// A logarithmic axis.
    pub fn log(label: impl Into<String>) -> Self {
        Self { scale: Scale::Log, ..Self::new(label) }
    }

    /// An axis that is not shown.
    pub fn hidden() -> Self {
        Self { scale: Scale::Hidden, ..Self::default() }
    }

    /// Gives each panel its own range.
    #[must_use]
    pub fn free(self) -> Self {
        Self { free: true, ..self }
    }

    /// Sets the ends of the range. One that is not finite is left to the layers.
    #[must_use]
    pub fn within(self, low: f64, high: f64) -> Self {
        Self { limits: [low, high].map(|end| Some(end).filter(|end| end.is_finite())), ..self }
    }

    /// Whether a value has a place on it.
    pub fn shows(&self, value: f64) -> bool {
        let [low, high] = self.limits;
        let is_beyond = low.is_some_and(|low| value < low) || high.is_some_and(|high| value > high);
        !(is_beyond || self.scale == Scale::Log && value <= 0.0)
    }

    /// Whether it measures something, unlike one of categories or a diagram's.
    pub fn is_numeric(&self) -> bool {
        matches!(self.scale, Scale::Linear | Scale::Log)
    }

    /// Makes the range reach zero, as bars do unasked.
    #[must_use]
    pub fn with_zero(self) -> Self {
        Self { with_zero: true, ..self }
    }
}

impl<T: Into<String>> From<T> for Axis {
    fn from(label: T) -> Self {
        Self::new(label)
    }
}
