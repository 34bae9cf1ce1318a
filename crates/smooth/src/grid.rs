//! The places at which a curve is estimated.

use std::sync::Arc;

use crate::Error;
use crate::error::check_count;
use crate::nodes::Nodes;

/// The places of a curve, unless others are asked for or its bandwidth needs more.
pub const DEFAULT_POINTS: usize = 512;
const MOST_POINTS: usize = 1_000_000;
/// An adapted grid is laid in tiles of this many steps, each of half a bandwidth. A tile is as
/// wide as a kernel reaches.
const TILE: usize = 16;
const MOST_TILES: usize = 1024;
/// How fast steps grow across a stretch that has too little data to be tiled.
const GROWTH: f64 = 1.25;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Grid<'a> {
    /// Evenly spaced, unless that is too coarse for the bandwidth.
    #[default]
    Adaptive,
    Even(usize),
    At(&'a [f64]),
}

impl Grid<'_> {
    /// The places from `low` to `high`. An adaptive grid adapts if its even steps would be wider
    /// than `widest_step`, and only then asks for the data.
    pub fn places<const Y: bool>(
        self,
        [low, high]: [f64; 2],
        bandwidth: f64,
        widest_step: f64,
        data: impl FnOnce() -> Arc<Nodes<Y>>,
    ) -> Result<Vec<f64>, Error> {
        match self {
            Self::At(places) => {
                check_count("points", places.len(), 1, MOST_POINTS)?;
                match places.iter().find(|place| !place.is_finite()) {
                    Some(&value) => Err(Error::Point { value }),
                    None => Ok(places.to_vec()),
                }
            }
            Self::Even(count) => Ok(even(low, high, check_count("points", count, 2, MOST_POINTS)?)),
            Self::Adaptive if (high - low) / (DEFAULT_POINTS - 1) as f64 <= widest_step => {
                Ok(even(low, high, DEFAULT_POINTS))
            }
            Self::Adaptive => Ok(adapted(low, high, bandwidth / 2.0, &data())),
        }
    }
}

/// `count` evenly spaced values that start and end exactly at the limits.
pub(crate) fn even(low: f64, high: f64, count: usize) -> Vec<f64> {
    let step = (high - low) / (count - 1) as f64;
    (0..count - 1).map(|index| low + index as f64 * step).chain([high]).collect()
}

/// Steps of `step` around the data, heaviest stretches first, and none where there is no data.
fn adapted<const Y: bool>(low: f64, high: f64, step: f64, data: &Nodes<Y>) -> Vec<f64> {
    let width = TILE as f64 * step;
    // Each stretch is at most a tile wide, and is (first x, last x, mass).
    let mut stretches: Vec<(f64, f64, f64)> = Vec::new();
    for (&x, &mass) in data.x.iter().zip(&data.mass) {
        match stretches.last_mut() {
            Some((first, last, sum)) if x - *first <= width => (*last, *sum) = (x, *sum + mass),
            _ => stretches.push((x, x, mass)),
        }
    }
    let mut order: Vec<usize> = (0..stretches.len()).collect();
    let last = stretches.len() - 1;
    let priority = |&i: &usize| if i == 0 || i == last { f64::INFINITY } else { stretches[i].2 };
    order.sort_by(|a, b| priority(b).total_cmp(&priority(a)));

    // A stretch takes one tile, and its margins two more unless a tiled neighbour covers them.
    let mut tiled = vec![false; stretches.len()];
    let mut tiles = 0;
    for index in order {
        let joins = |a: usize, b: usize| stretches[b].0 - stretches[a].1 <= width;
        let before = index > 0 && tiled[index - 1] && joins(index - 1, index);
        let after = index < last && tiled[index + 1] && joins(index, index + 1);
        tiles += if before || after { 1 } else { 3 };
        if tiles > MOST_TILES {
            break;
        }
        tiled[index] = true;
    }

    let mut places = vec![low];
    let mut skipped_data = false;
    for (&(first, last, _), tiled) in stretches.iter().zip(tiled) {
        if !tiled {
            skipped_data = true;
            continue;
        }
        let (reached, start) = (places[places.len() - 1], first - width);
        if std::mem::take(&mut skipped_data) {
            places.extend(widening(reached, start, step));
        }
        let from = start.max(reached + step);
        let steps = (((last + width).min(high) - from) / step).floor() + 1.0;
        places.extend((0..(steps as usize).min(4 * TILE)).map(|k| from + k as f64 * step));
    }
    places.retain(|&place| place < high);
    places.push(high);
    places.dedup_by(|later, earlier| later <= earlier);

    // What few stretches there are can afford more detail.
    let parts = DEFAULT_POINTS.div_ceil(places.len());
    let divide = |pair: &[f64]| {
        let parts = if pair[1] - pair[0] < 1.5 * step { parts } else { 1 };
        even(pair[0], pair[1], parts + 1).into_iter().take(parts)
    };
    if parts == 1 { places } else { places.windows(2).flat_map(divide).chain([high]).collect() }
}

/// Places between two limits, ever further apart towards the middle.
fn widening(low: f64, high: f64, step: f64) -> impl Iterator<Item = f64> {
    let offsets = std::iter::successors(Some(step), |offset| Some(offset * GROWTH + step));
    let offsets: Vec<f64> = offsets.take_while(|&offset| offset < (high - low) / 2.0).collect();
    let rising: Vec<f64> = offsets.iter().map(|offset| low + offset).collect();
    rising.into_iter().chain(offsets.into_iter().rev().map(move |offset| high - offset))
}
