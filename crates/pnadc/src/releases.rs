//! Whether stacked periods were weighted to the same projections of the population.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use stat_types::Groups;

use crate::{Error, Quarter};

/// By the least number of people, how much a population may grow in a quarter. Brazil's grows by
/// 0.1% to 0.2%; a region's varies more, and a state's or a city's more still.
const GROWTH: [(f64, RangeInclusive<f64>); 3] =
    [(COUNTRY, 0.0..=0.003), (20e6, 0.0..=0.005), (0.0, -0.005..=0.015)];
/// Fewer people than Brazil has had since the survey began, but more than its adults.
const COUNTRY: f64 = 190e6;
/// Allows for rounding, and for areas that are projected apart.
const SLACK: f64 = 0.002;

/// The periods of a stack, by which to compare their populations.
///
/// IBGE has published all weights again under new projections, which moved totals by several per
/// cent. A jump in the population shows that files of two releases were stacked.
#[derive(Debug, Clone)]
pub struct Periods<'a> {
    rows: &'a Groups,
    /// In order of time: each period's group, its name and its place in quarters.
    dated: Vec<(usize, &'a str, i32)>,
}

impl<'a> Periods<'a> {
    /// `names` has, for each group of rows, its quarter (`2020Q2`) or its year.
    pub fn new(rows: &'a Groups, names: &'a [String]) -> Self {
        let place = |name: &str| match name.parse::<Quarter>() {
            Ok(quarter) => Some(4 * i32::from(quarter.year()) + i32::from(quarter.number())),
            Err(_) => Some(4 * i32::from(name.parse::<u16>().ok()?)),
        };
        let dated = |(group, name): (usize, &'a String)| Some((group, &name[..], place(name)?));
        let mut dated: Vec<_> = names.iter().enumerate().filter_map(dated).collect();
        dated.sort_by_key(|period| period.2);
        Self { rows, dated }
    }

    /// Compares the projection by area between successive periods, over the areas that both have.
    ///
    /// # Errors
    /// [`Error::MixedReleases`] if the population changes more than it can.
    pub fn check_areas(&self, areas: &Groups, populations: &[f64]) -> Result<(), Error> {
        self.check_projection(areas, populations, 0.0)
    }

    /// Compares the country's projection by sex and age, which even one state's rows carry. It
    /// takes nearly all the classes, since the young and the old change much faster than the whole.
    ///
    /// # Errors
    /// As [`check_areas`](Self::check_areas).
    pub fn check_sex_and_age(&self, classes: &Groups, populations: &[f64]) -> Result<(), Error> {
        self.check_projection(classes, populations, COUNTRY)
    }

    fn check_projection(
        &self,
        post_strata: &Groups,
        populations: &[f64],
        least: f64,
    ) -> Result<(), Error> {
        let mut projected = vec![BTreeMap::new(); self.rows.count()];
        let mut last = None;
        for ((&period, &stratum), &people) in
            self.rows.codes().iter().zip(post_strata.codes()).zip(populations)
        {
            if people > 0.0 && last.replace((period, stratum)) != Some((period, stratum)) {
                projected[period as usize].insert(stratum, people);
            }
        }
        self.check(|earlier, later| {
            let shared = |one: usize, other: usize| -> f64 {
                let is_shared =
                    |(stratum, _): &(&u32, &f64)| projected[other].contains_key(stratum);
                projected[one].iter().filter(is_shared).map(|(_, people)| people).sum()
            };
            Some([shared(earlier, later), shared(later, earlier)]).filter(|both| both[0] > least)
        })
    }

    /// Without projections, compares the sums of the weights, if the files hold the whole country.
    ///
    /// # Errors
    /// As [`check_areas`](Self::check_areas).
    pub fn check_weights(&self, weights: &[f64]) -> Result<(), Error> {
        let mut people = vec![0.0; self.rows.count()];
        for (&period, weight) in self.rows.codes().iter().zip(weights) {
            people[period as usize] += weight;
        }
        self.check(|earlier, later| {
            Some([people[earlier], people[later]]).filter(|both| both.iter().all(|&n| n > COUNTRY))
        })
    }

    fn check(&self, people_in: impl Fn(usize, usize) -> Option<[f64; 2]>) -> Result<(), Error> {
        for (earlier, later) in self.dated.iter().zip(self.dated.iter().skip(1)) {
            let Some(people) = people_in(earlier.0, later.0) else { continue };
            let Some((_, growth)) = GROWTH.iter().find(|tier| people[0] >= tier.0) else {
                continue;
            };
            let over_the_gap = |rate: f64| (1.0 + rate).powi(later.2 - earlier.2);
            let possible =
                over_the_gap(*growth.start()) - SLACK..=over_the_gap(*growth.end()) + SLACK;
            if !possible.contains(&(people[1] / people[0])) {
                return Err(Error::MixedReleases {
                    periods: [earlier.1.into(), later.1.into()],
                    people,
                });
            }
        }
        Ok(())
    }
}
