/// How confidence intervals and p-values follow from a standard error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Intervals {
    /// The plain ones, widened where they would miss too often: where the estimate is skewed, or
    /// rests on few units or on units of high leverage.
    /// [`Estimate::adjustment`](crate::Estimate::adjustment) then says how.
    #[default]
    Adjusted,
    /// The textbook's: Student's t on the degrees of freedom of the standard error.
    Plain,
    /// The normal law, whatever the degrees of freedom.
    Normal,
}

impl Intervals {
    /// The degrees of freedom of t for a standard error that has `df`: infinite for the normal law.
    pub fn df(self, df: f64) -> f64 {
        if self == Self::Normal { f64::INFINITY } else { df }
    }
}
