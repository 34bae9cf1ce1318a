use stat_types::Groups;

/// Allows for weights that were rounded on export.
const TOLERANCE: f64 = 1e-5;
/// No rounding explains weights that exceed their population by this share.
const CLEAR_EXCESS: f64 = 0.05;

/// How the official weights compare with the population that they were calibrated to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    /// They sum to it in every post-stratum that has rows.
    Whole,
    /// They miss it in some, or its population is not given: the rows are an extract.
    Part,
    /// They clearly exceed it in some, so people are there more than once.
    Excess,
}

impl Coverage {
    /// Compares the sum of the weights in each post-stratum with the population on its rows.
    /// For stacked periods, cross the post-strata with the period.
    pub fn of(post_strata: &Groups, weights: &[f64], populations: &[f64]) -> Self {
        let mut shares = vec![None; post_strata.count()];
        for ((&code, weight), population) in
            post_strata.codes().iter().zip(weights).zip(populations)
        {
            *shares[code as usize].get_or_insert(0.0) += weight / population;
        }
        let judge = |share: f64| match share - 1.0 {
            gap if gap.abs() <= TOLERANCE => Self::Whole,
            gap if gap > CLEAR_EXCESS && gap.is_finite() => Self::Excess,
            _ => Self::Part,
        };
        shares.into_iter().flatten().map(judge).max().unwrap_or(Self::Whole)
    }
}

/// How far weights that were raked again lie from the official ones: the largest relative gap,
/// unless rounding explains it.
pub fn raking_gap(raked: &[f64], official: &[f64]) -> Option<f64> {
    /// Raking stops at a tolerance, and exported weights are often rounded.
    const SAME: f64 = 1e-4;
    let gaps = raked.iter().zip(official).map(|(raked, official)| (raked / official - 1.0).abs());
    Some(gaps.fold(0.0, f64::max)).filter(|&gap| gap > SAME)
}
