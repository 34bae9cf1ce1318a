//! Rotation groups, and when each is visited.

use rand::{Rng, RngExt};

use crate::plan::{PlanError, check_setting};

/// A rotating panel. Each group's households are visited in successive quarters and then replaced,
/// and the groups are staggered, so that every quarter renews an equal part of the sample.
///
/// ```
/// let rotation = survey_core::Rotation::new(5)?;
/// let visits: Vec<_> = (0..6).map(|quarter| rotation.visit(3, quarter)).collect();
/// assert_eq!(visits, [4, 5, 1, 2, 3, 4]);
/// # Ok::<(), survey_core::PlanError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rotation {
    groups: u32,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(Rotation { groups: u32 }, |rotation| Rotation::new(rotation.groups)
    .is_ok());

impl Rotation {
    /// So many groups. A multiple of 5, such as PNAD Contínua's 15, has five visits; any other
    /// number has as many visits as groups.
    ///
    /// # Errors
    /// [`PlanError::Setting`] unless there are 2 to 100 groups.
    pub fn new(groups: u32) -> Result<Self, PlanError> {
        check_setting(
            "the number of rotation groups",
            groups.into(),
            2.0..=100.0,
            "from 2 to 100",
        )?;
        Ok(Self { groups })
    }

    /// The number of groups.
    pub fn groups(self) -> u32 {
        self.groups
    }

    /// The number of visits to a household.
    pub fn visits(self) -> u32 {
        if self.groups.is_multiple_of(5) { 5 } else { self.groups }
    }

    /// The visit, from 1, that a group gets in a quarter; those two count from 0.
    /// At visit 1 the group has new households.
    pub fn visit(self, group: u32, quarter: u32) -> u32 {
        (group % self.visits() + quarter % self.visits()) % self.visits() + 1
    }

    /// Deals units round the groups from a random one. As they come stratum by stratum, the groups
    /// differ by at most one unit in every stratum and in all.
    pub(super) fn deal(self, units: usize, rng: &mut impl Rng) -> Vec<u32> {
        (0..self.groups)
            .cycle()
            .skip(rng.random_range(0..self.groups) as usize)
            .take(units)
            .collect()
    }
}
