//! One pass over the replicates for a question and its totals.
//!
//! The totals are the same question over fewer keys, asked afterwards. While the replicates stream
//! by for the first question, its queries are also estimated in the domains of the later ones.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use survey_core::{Estimates, Query};

use super::Sample;
use super::build::Built;
use crate::Result;

/// The questions that will follow.
pub(crate) struct Ahead(Vec<Later>);

struct Later {
    by: Vec<String>,
    /// What each call of [`Sample::estimate`] will ask for, with the design that gave it.
    answers: Mutex<VecDeque<(Arc<Built>, Vec<Estimates>)>>,
}

impl Later {
    fn answers(&self) -> MutexGuard<'_, VecDeque<(Arc<Built>, Vec<Estimates>)>> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ahead {
    pub fn new(keys: &[Vec<String>]) -> Self {
        Self(keys.iter().map(|by| Later { by: by.clone(), answers: Mutex::default() }).collect())
    }

    /// Gives what `estimate_all` would for these queries, which are in the sample's scope.
    pub fn estimate(
        &self,
        sample: &Sample,
        by: &[String],
        queries: Vec<Query<'_>>,
        estimate_all: impl Fn(Vec<Query<'_>>) -> Result<Vec<Estimates>>,
    ) -> Result<Vec<Estimates>> {
        if let Some(later) = self.0.iter().find(|later| later.by == by) {
            let answer = later.answers().pop_front();
            // A total over periods may need another design than its parts.
            return match answer.filter(|(built, _)| Arc::ptr_eq(built, &sample.built)) {
                Some((_, estimates)) => Ok(estimates),
                None => estimate_all(queries),
            };
        }
        if sample.design().replicates().is_none() {
            return estimate_all(queries);
        }
        let keys = self.0.iter().map(|later| sample.frame.keys_to_show(&later.by));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let mut all = Vec::new();
        for keys in &keys {
            all.extend(queries.iter().map(|query| query.clone().by(keys.groups())));
        }
        let count = queries.len();
        all.extend(queries);
        let mut estimates = estimate_all(all)?.into_iter();
        for later in &self.0 {
            let own = estimates.by_ref().take(count).collect();
            later.answers().push_back((Arc::clone(&sample.built), own));
        }
        Ok(estimates.collect())
    }
}
