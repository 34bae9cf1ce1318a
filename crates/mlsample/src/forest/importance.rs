//! What each predictor contributes to one tree.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use stat_types::{Cancelled, Progress};

use crate::Dataset;
use crate::routes::Routes;

/// How the importance of a predictor is measured. Either is a mean over the trees.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Importance {
    /// The total fall in Gini's impurity, or in the sum of squares, at its splits. It costs nothing,
    /// and favours predictors with many distinct values.
    #[default]
    Impurity,
    /// The rise in a tree's out-of-bag error rate or mean squared error when its values are shuffled.
    Permutation,
}

/// The predictor and gain of each split, given each node's impurity.
pub(super) fn by_impurity(
    routes: &Routes,
    impurities: &[f64],
) -> impl Iterator<Item = (usize, f64)> {
    (0..routes.len()).filter_map(|node| {
        let (predictor, left) = routes.split(node)?;
        Some((predictor, (impurities[node] - impurities[left] - impurities[left + 1]).max(0.0)))
    })
}

/// A row that a shuffled value has turned off its path.
struct Detour {
    row: usize,
    predictor: usize,
    value: f64,
    usual_loss: f64,
}

/// Adds to `rises` the rise in mean loss over the rows `out`, which reach `leaves`.
///
/// Shuffling a predictor matters to a row only from the first split on its path that sends the
/// other value the other way, so only those detours are followed.
pub(super) fn by_permutation(
    routes: &Routes,
    data: &Dataset,
    (out, leaves): (&[u32], &[u32]),
    rng: &mut impl Rng,
    rises: &mut [f64],
    progress: &Progress,
) -> Result<(), Cancelled> {
    let total_weight: f64 = out.iter().map(|&row| data.sampling.weight(row as usize)).sum();
    if total_weight == 0.0 {
        return Ok(());
    }
    let columns = data.predictors().columns();
    let loss = |row: usize, leaf: u32| {
        let (y, predicted) = (data.response()[row], routes.leaf_value(leaf));
        match data.classes().map(<[_]>::len) {
            None => (y - predicted).powi(2),
            Some(2) => f64::from(f64::from(predicted > 0.5) != y),
            Some(_) => f64::from(predicted != y),
        }
    };
    // One shuffle, turned by a random amount, gives each predictor a permutation of its own.
    let mut donors = out.to_vec();
    donors.shuffle(rng);
    donors.extend_from_within(..);
    let turns: Vec<u32> = columns.iter().map(|_| rng.random_range(0..out.len() as u32)).collect();

    let mut last_detour = vec![usize::MAX; columns.len()];
    let (mut detours, mut nodes) = (Vec::new(), Vec::new());
    for (position, (&row, &leaf)) in out.iter().zip(leaves).enumerate() {
        let (row, mut node) = (row as usize, 0);
        let usual_loss = loss(row, leaf);
        while let Some((predictor, _)) = routes.split(node) {
            let value = columns[predictor][donors[position + turns[predictor] as usize] as usize];
            let turned = routes.child(node, value);
            node = routes.child(node, columns[predictor][row]);
            if turned != node && std::mem::replace(&mut last_detour[predictor], row) != row {
                detours.push(Detour { row, predictor, value, usual_loss });
                nodes.push(turned as u32);
            }
        }
        if detours.len() >= 1024 || position + 1 == out.len() {
            progress.check()?;
            routes.route(&mut nodes, false, |case, predictor| {
                let detour = &detours[case];
                let own = columns[predictor][detour.row];
                std::hint::select_unpredictable(predictor == detour.predictor, detour.value, own)
            });
            for (Detour { row, predictor, usual_loss, .. }, leaf) in
                detours.drain(..).zip(nodes.drain(..))
            {
                rises[predictor] +=
                    data.sampling.weight(row) * (loss(row, leaf) - usual_loss) / total_weight;
            }
        }
    }
    Ok(())
}
