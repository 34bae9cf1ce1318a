//! The rows that one tree learns from.

use std::borrow::Cow;

use rand::{Rng, RngExt};

use crate::grow::Draw;
use crate::sampling::Units;
use crate::{Dataset, Error};

pub(super) struct Bagger<'a> {
    data: &'a Dataset<'a>,
    units: Units,
    weights: Option<Cow<'a, [f64]>>,
}

#[derive(Default)]
pub(super) struct Bag {
    pub draws: Vec<Draw>,
    /// The rows of the units that were not drawn, ascending.
    pub out: Vec<u32>,
    times_drawn: Vec<u32>,
}

impl<'a> Bagger<'a> {
    pub fn new(data: &'a Dataset<'a>) -> Result<Self, Error> {
        data.sampling.total_weight()?;
        Ok(Self { data, units: data.sampling.units(), weights: data.fit_weights() })
    }

    /// Draws with replacement as many units as each stratum has. Weights then multiply each row's
    /// count, and play no part in who is left out: a heavy row is out of bag as often as any.
    pub fn draw(&self, rng: &mut impl Rng, bag: &mut Bag) {
        let unit_of = self.units.of_row.codes();
        let mass = loop {
            bag.times_drawn.clear();
            bag.times_drawn.resize(self.units.of_row.count(), 0);
            for units in self.units.strata.iter() {
                for _ in units {
                    bag.times_drawn
                        [units[rng.random_range(0..units.len() as u32) as usize] as usize] += 1;
                }
            }
            let Some(weights) = self.weights.as_deref() else { break None };
            let times = unit_of.iter().map(|&unit| f64::from(bag.times_drawn[unit as usize]));
            let mass: f64 = times.zip(weights).map(|(times, weight)| times * weight).sum();
            // A bag of weightless rows teaches nothing, and is drawn again.
            if mass > 0.0 {
                break Some(mass);
            }
        };

        // Systematic rounding turns weighted counts into whole ones with the same expectation.
        let mut position = rng.random::<f64>();
        let rows = unit_of.len();
        bag.draws.resize(rows, Draw::default());
        bag.out.resize(rows, 0);
        let (mut inside, mut outside) = (0, 0);
        for (row, (&unit, &y)) in unit_of.iter().zip(self.data.response()).enumerate() {
            let mut count = bag.times_drawn[unit as usize];
            bag.out[outside] = row as u32;
            outside += usize::from(count == 0);
            if let Some((weights, mass)) = self.weights.as_deref().zip(mass) {
                let before = position as u32;
                position += f64::from(count) * weights[row] / mass * rows as f64;
                count = position as u32 - before;
            }
            bag.draws[inside] = Draw { y, row: row as u32, count };
            inside += usize::from(count > 0);
        }
        bag.draws.truncate(inside);
        bag.out.truncate(outside);
    }
}
