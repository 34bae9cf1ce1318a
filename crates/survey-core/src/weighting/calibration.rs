use stat_types::Groups;

/// Known population counts and totals that the weights must reproduce, and how to get there.
/// R's `postStratify`, `rake` and `calibrate`.
///
/// The weight of row i is multiplied by g(xᵢ·λ), cut off at the bounds, where xᵢ marks its level
/// in each margin and holds its value of each number. One margin alone post-stratifies, whatever the distance.
///
/// ```
/// use survey_core::{Calibration, Design, Groups};
///
/// let sex = Groups::of(&["f", "f", "m"]);
/// let calibration = Calibration::new().margin("sex", &sex, &[60.0, 40.0]);
/// let design = Design::unweighted(3).calibrate(calibration).build()?;
/// assert_eq!(design.weights(), [30.0, 30.0, 40.0]);
/// # Ok::<(), survey_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Calibration {
    pub(super) margins: Vec<Margin>,
    pub(super) numbers: Vec<KnownTotal>,
    pub(super) distance: Distance,
    pub(super) bounds: Option<Bounds>,
    pub(super) households: Option<Groups>,
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Margin {
    pub name: String,
    pub levels: Groups,
    pub totals: Vec<f64>,
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct KnownTotal {
    pub name: String,
    #[cfg_attr(feature = "serde", serde(with = "stat_types::wire::floats"))]
    pub values: Vec<f64>,
    pub total: f64,
}

/// The least and the greatest factor. Either may be infinite.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Bounds {
    #[cfg_attr(feature = "serde", serde(with = "stat_types::wire::float"))]
    pub lower: f64,
    #[cfg_attr(feature = "serde", serde(with = "stat_types::wire::float"))]
    pub upper: f64,
}

/// The form of the factors that calibration applies to the weights.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Distance {
    /// g(u) = eᵘ: a product of one factor per margin, always positive.
    #[default]
    Raking,
    /// g(u) = 1 + u: the generalised regression estimator.
    Linear,
}

impl Calibration {
    /// A calibration with no margins yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a margin: each row's level, and the population of each level in the order of its code.
    pub fn margin(mut self, name: impl Into<String>, levels: &Groups, totals: &[f64]) -> Self {
        self.margins.push(Margin {
            name: name.into(),
            levels: levels.clone(),
            totals: totals.to_vec(),
        });
        self
    }

    /// Adds a number whose total in the population is known, such as payroll from a register. It
    /// may be NaN in the rows that have no weight.
    pub fn total(mut self, name: impl Into<String>, values: &[f64], total: f64) -> Self {
        self.numbers.push(KnownTotal { name: name.into(), values: values.to_vec(), total });
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        self.margins.is_empty() && self.numbers.is_empty()
    }

    /// The form of the factors.
    pub fn distance(self, distance: Distance) -> Self {
        Self { distance, ..self }
    }

    /// The least and the greatest factor.
    pub fn bounds(self, lower: f64, upper: f64) -> Self {
        Self { bounds: Some(Bounds { lower, upper }), ..self }
    }

    /// Gives the members of each household one weight (Lemaître and Dufour's method). Design
    /// weights that differ within a household are averaged first.
    pub fn equal_within(self, households: &Groups) -> Self {
        Self { households: Some(households.clone()), ..self }
    }
}
