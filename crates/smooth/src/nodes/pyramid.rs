//! One sample at every resolution, each made when it is first needed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::Nodes;

/// The level that merges ties and nothing else.
const EXACT: i32 = i32::MIN;

/// Level k has cells of width `base`·2ᵏ. Level 0 and the finest are made from the rows and the
/// others from the level below, so results never depend on which were asked for before.
#[derive(Debug, Default)]
pub(crate) struct Pyramid<const Y: bool> {
    levels: Mutex<BTreeMap<i32, Arc<Nodes<Y>>>>,
}

impl<const Y: bool> Pyramid<Y> {
    /// The coarsest level whose cells are no wider than `width`; `from_rows` condenses the rows
    /// at the width that it is given.
    pub fn get(&self, base: f64, width: f64, from_rows: &dyn Fn(f64) -> Nodes<Y>) -> Arc<Nodes<Y>> {
        let level = (width / base).log2().floor();
        let level = if level >= -60.0 { level.min(1000.0) as i32 } else { EXACT };
        self.level(base, level, from_rows)
    }

    fn level(&self, base: f64, level: i32, from_rows: &dyn Fn(f64) -> Nodes<Y>) -> Arc<Nodes<Y>> {
        let levels = || self.levels.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(nodes) = levels().get(&level) {
            return Arc::clone(nodes);
        }
        // Without a response the rows are unsorted, and a pass over them is dear. A selector that
        // needs level −1 is followed by a density that needs a finer one, so one pass serves both.
        let last_from_rows = if Y { -1 } else { -3 };
        let nodes = Arc::new(match level {
            EXACT => from_rows(0.0),
            _ if level == 0 || level <= last_from_rows => from_rows(base * 2_f64.powi(level)),
            _ => self.level(base, level - 1, from_rows).coarsened(base * 2_f64.powi(level)),
        });
        levels().insert(level, Arc::clone(&nodes));
        nodes
    }
}
