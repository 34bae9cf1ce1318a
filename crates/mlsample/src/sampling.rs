//! How the rows were sampled, which splits, bags and standard errors all follow.

use stat_types::{Groups, Members, check_length, gather};

use crate::Error;

#[derive(Debug, Clone, Default)]
pub(crate) struct Sampling {
    pub rows: usize,
    pub strata: Option<Groups>,
    pub clusters: Option<Groups>,
    pub weights: Option<Vec<f64>>,
}

/// What is drawn whole: clusters, or else rows.
pub(crate) struct Units {
    /// The unit of each row.
    pub of_row: Groups,
    /// The units of each stratum.
    pub strata: Members,
    /// `"rows"` or `"clusters"`, for messages.
    pub name: &'static str,
}

impl Sampling {
    /// Checks the parts, drops empty groups, and scales the weights so that the largest is 1.
    pub fn checked(mut self) -> Result<Self, Error> {
        check_size("rows", self.rows)?;
        for (what, groups) in [("strata", &mut self.strata), ("clusters", &mut self.clusters)] {
            if let Some(groups) = groups {
                check_length(format_args!("codes of {what}"), self.rows, groups.len())?;
                *groups = without_empty(groups);
            }
        }
        if let Some(clusters) = &self.clusters {
            check_size("clusters", clusters.count())?;
        }
        if let Some(weights) = &mut self.weights {
            check_length("weights", self.rows, weights.len())?;
            if let Some(row) =
                weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight))
            {
                return Err(Error::Weight { row, value: weights[row] });
            }
            let largest = weights.iter().copied().fold(0.0, f64::max);
            if largest == 0.0 {
                return Err(Error::ZeroWeights);
            }
            weights.iter_mut().for_each(|weight| *weight /= largest);
        }
        self.weights.take_if(|weights| weights.iter().all(|&weight| weight == 1.0));
        Ok(self)
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        Self {
            rows: rows.len(),
            strata: self.strata.as_ref().map(|strata| strata.select(rows)),
            clusters: self.clusters.as_ref().map(|clusters| clusters.select(rows)),
            weights: self.weights.as_ref().map(|weights| gather(weights, rows)),
        }
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The sum of the weights, which must be positive for anything to be learnt.
    pub fn total_weight(&self) -> Result<f64, Error> {
        let total = self.weights.as_deref().map_or(self.rows as f64, stat_math::vector::sum);
        if total > 0.0 { Ok(total) } else { Err(Error::ZeroWeights) }
    }

    /// A cluster is never divided. One that spans strata counts in the stratum of most of its rows.
    pub fn units(&self) -> Units {
        let (of_row, name) = match &self.clusters {
            Some(clusters) => (clusters.clone(), "clusters"),
            None => (Groups::each_row(self.rows), "rows"),
        };
        let strata = match (&self.strata, &self.clusters) {
            (None, _) => Groups::single(of_row.count()),
            (Some(strata), None) => strata.clone(),
            (Some(strata), Some(clusters)) => {
                let commonest = |rows: &[u32]| {
                    let mut codes = gather(strata.codes(), rows);
                    codes.sort_unstable();
                    codes.chunk_by(PartialEq::eq).max_by_key(|run| run.len()).map(|run| run[0])
                };
                Groups::from_keys(clusters.members().iter().map(commonest)).0
            }
        };
        Units { of_row, strata: strata.members(), name }
    }
}

pub(crate) fn without_empty(groups: &Groups) -> Groups {
    if groups.sizes().contains(&0) {
        groups.select(Groups::each_row(groups.len()).codes())
    } else {
        groups.clone()
    }
}

fn check_size(units: &'static str, found: usize) -> Result<(), Error> {
    if (2..1 << 31).contains(&found) { Ok(()) } else { Err(Error::Size { units, found }) }
}
