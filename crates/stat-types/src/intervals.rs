/// How confidence intervals and p-values follow from a standard error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Intervals {
    /// Bell and McCaffrey's, which allow for few or uneven units, with Hall's correction for
    /// skewness; for a share, Korn and Graubard's.
    /// [`Estimate::adjustment`](crate::Estimate::adjustment) holds what each rests on.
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
