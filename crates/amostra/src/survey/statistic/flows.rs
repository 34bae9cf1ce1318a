use std::sync::Arc;

use super::table::{MOST_WHOLES, Shares, cells};
use super::variables::Category;
use super::{Estimand, Estimated};
use crate::settings::Settings;
use crate::survey::Sample;
use crate::{Error, Result};

/// The table of people's states in the rows of a design, by their states in later rows.
#[derive(Debug, Clone, Settings)]
pub struct Flows {
    /// The states.
    #[setting(kind = Column)]
    pub y: String,
    /// What adds up to one.
    pub shares: Shares,
    /// The names of the two periods.
    #[setting(skip)]
    pub periods: [String; 2],
    /// For each row of the files, that of the same person in the second period.
    #[setting(skip)]
    pub later_rows: Arc<Vec<Option<u32>>>,
}

impl Estimand for Flows {
    const COMMAND: &'static str = "survey transitions";
    const HAS_DEFF: bool = true;

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        let Self { y, periods: [first, second], .. } = self;
        let rows = sample.frame.len();
        let later = |row: usize| self.later_rows[sample.frame.origin(row)];
        if !(0..rows).any(|row| sample.is_in_scope(row)) {
            return Err(Error::data(format!(
                "nobody who is followed from {first} is selected; a filter is about that period"
            )));
        }

        // Read together, both sides have the same levels. Whoever is lost repeats their own row.
        let mut both: Vec<u32> = (0..rows).map(|row| sample.frame.origin(row) as u32).collect();
        for row in 0..rows {
            both.push(later(row).unwrap_or(both[row]));
        }
        let states = Category::read(&sample.frame.data().read_all(&[y])?.take(&both), y)?;
        if states.groups.count() > MOST_WHOLES {
            return Err(Error::usage(format!(
                "`{y}` has {} values, and a matrix of transitions takes up to {MOST_WHOLES} states; \
                 derive a column of fewer",
                states.groups.count()
            )));
        }
        let (from, mut to) = (states.part("from", 0..rows)?, states.part("to", rows..2 * rows)?);

        let (mut followed, mut found, mut stateless) = (0_usize, 0_usize, 0_usize);
        for row in 0..rows {
            let is_found = later(row).is_some();
            if from.known[row] && sample.is_in_scope(row) {
                followed += 1;
                found += usize::from(is_found);
                stateless += usize::from(is_found && !to.known[row]);
            }
            to.known[row] &= is_found;
        }
        if found == stateless {
            return Err(Error::data(format!(
                "nobody who is selected has a value of `{y}` in both {first} and {second}"
            )));
        }

        let mut estimated = cells(sample, &from, &to, self.shares)?;
        estimated.title = format!("Transitions in {y} from {first} to {second}");
        let counts = [("followed", followed), ("found", found)];
        estimated.figures = counts.map(|(name, count)| (name.to_owned(), count as f64)).to_vec();
        if stateless > 0 {
            estimated.notes.push(format!(
                "{stateless} of those found have no `{y}` in {second}, and are left out; if that is \
                 a state, give it a value"
            ));
        }
        Ok(estimated)
    }
}
