//! Follows the people of one dwelling from visit to visit.

use super::rules::{OF_ANYONE, Sighting, Test, WITHIN_FAMILY, could_be};
use super::{Link, Record, Rule, VISITS};
use crate::Error;

struct Resident {
    latest: Sighting,
    row: u32,
    person: u32,
    household: u32,
    /// Whether a row of the present visit is theirs.
    is_found: bool,
}

/// A row of the present visit.
struct Listed {
    sighting: Sighting,
    row: u32,
    /// The resident that it is, and why.
    tie: Option<(usize, Rule)>,
}

/// Links dwellings in turn, and numbers their households and people from 0.
#[derive(Default)]
pub(super) struct Follower {
    pub links: Vec<(u32, Link)>,
    pub people: u32,
    pub households: u32,
    residents: Vec<Resident>,
    listed: Vec<Listed>,
    /// The rows and residents that pass a test together.
    pairs: Vec<(usize, usize)>,
}

impl Follower {
    /// Links the `rows` of one dwelling, which are sorted by quarter and order number.
    pub fn follow(&mut self, records: &[Record], rows: &[u32]) -> Result<(), Error> {
        self.residents.clear();
        let quarter = |row: &u32| records[*row as usize].quarter;
        for visit in rows.chunk_by(|a, b| quarter(a) == quarter(b)) {
            let now = quarter(&visit[0]).index();
            self.residents.retain(|seen| now - seen.latest.record.quarter.index() < VISITS.into());
            self.list(records, visit)?;
            self.apply(&OF_ANYONE, None);
            let family = self.family_of_found().or_else(|| self.family_that_fits());
            if family.is_some() {
                self.apply(&WITHIN_FAMILY, family);
            }
            self.settle();
        }
        Ok(())
    }

    fn list(&mut self, records: &[Record], visit: &[u32]) -> Result<(), Error> {
        let record = |row: u32| records[row as usize];
        if let Some(pair) = visit.windows(2).find(|p| record(p[0]).order == record(p[1]).order) {
            let Record { quarter, order, .. } = record(pair[0]);
            let rows = [pair[0].min(pair[1]) as usize, pair[0].max(pair[1]) as usize];
            return Err(Error::ListedTwice { rows, quarter, order });
        }
        self.listed.clear();
        for &row in visit {
            let mut sighting = Sighting::new(record(row));
            for other in &mut self.listed {
                if sighting.identity.is_some() && other.sighting.identity == sighting.identity {
                    other.sighting.twins.0 += 1;
                    sighting.twins = (sighting.twins.0 + 1, sighting.twins.1 + 1);
                }
            }
            self.listed.push(Listed { sighting, row, tie: None });
        }
        Ok(())
    }

    /// Ties the rows and residents that pass a test with each other and with nobody else.
    fn apply(&mut self, tests: &[(Rule, Test)], household: Option<u32>) {
        let is_free = |resident: &Resident| {
            !resident.is_found && household.is_none_or(|own| own == resident.household)
        };
        for &(rule, test) in tests {
            if !self.residents.iter().any(is_free) {
                return;
            }
            self.pairs.clear();
            for (at, listed) in self.listed.iter().enumerate().filter(|(_, own)| own.tie.is_none())
            {
                for (who, resident) in self.residents.iter().enumerate() {
                    if is_free(resident) && test(&resident.latest, &listed.sighting) {
                        self.pairs.push((at, who));
                    }
                }
            }
            for &(at, who) in &self.pairs {
                if self.pairs.iter().all(|other| (other.0 == at) == (other.1 == who)) {
                    self.listed[at].tie = Some((who, rule));
                    self.residents[who].is_found = true;
                }
            }
        }
    }

    /// The household of whoever, among those found again, was seen last.
    fn family_of_found(&self) -> Option<u32> {
        let found = self.residents.iter().filter(|resident| resident.is_found);
        Some(found.max_by_key(|resident| resident.latest.record.quarter)?.household)
    }

    /// Without a date to go by, the family of the last visit has stayed if most of the order
    /// numbers that both visits have could be the same people's.
    fn family_that_fits(&self) -> Option<u32> {
        let last = self.residents.iter().max_by_key(|resident| resident.latest.record.quarter)?;
        let mut votes = 0;
        for Resident { latest, .. } in &self.residents {
            let namesake =
                self.listed.iter().find(|own| own.sighting.record.order == latest.record.order);
            if let Some(listed) = namesake
                && latest.record.quarter == last.latest.record.quarter
            {
                votes += if could_be(latest, &listed.sighting) { 1 } else { -1 };
            }
        }
        (votes > 0).then_some(last.household)
    }

    /// Records the visit. One at which nobody is found again starts a household.
    fn settle(&mut self) {
        let household = self.family_of_found().unwrap_or_else(|| {
            self.households += 1;
            self.households - 1
        });
        for &Listed { sighting, row, tie } in &self.listed {
            let mut now =
                Resident { latest: sighting, row, person: self.people, household, is_found: false };
            let previous = tie.map(|(who, rule)| (self.residents[who].row, rule));
            if let Some((who, _)) = tie {
                let before = &mut self.residents[who];
                now.latest = sighting.after(&before.latest);
                now.person = before.person;
                self.links.push((row, Link { household, person: now.person, previous }));
                *before = now;
            } else {
                self.links.push((row, Link { household, person: now.person, previous }));
                self.residents.push(now);
                self.people += 1;
            }
        }
    }
}
