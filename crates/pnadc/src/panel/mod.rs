//! The same households and people at a dwelling's five visits.

mod dwelling;
mod record;
mod rules;

use std::collections::BTreeMap;
use std::ops::Range;

use dwelling::Follower;
pub use record::{Record, VISITS, is_due};
pub use rules::Rule;
use stat_math::parallel::Job;
use stat_types::Progress;

use crate::{Error, Quarter};

/// About how many visits a thread takes at a time.
const VISITS_AT_ONCE: usize = 1 << 13;

/// Whose row it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// The household, from 0. A dwelling gets a new one when none of its people is found again.
    pub household: u32,
    /// The person, from 0.
    pub person: u32,
    /// The person's previous row and the rule that found it, unless this is their first.
    pub previous: Option<(u32, Rule)>,
}

/// How many people of one quarter are found in the next that has any of them, which in annual
/// files is a year later. If none has, that is simply the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retention {
    /// The two quarters.
    pub quarters: [Quarter; 2],
    /// The people whose dwelling [is due](is_due) for a visit in the second; without `V1016`, all.
    pub due: usize,
    /// Those of them who are found there.
    pub found: usize,
}

/// Neighbouring rows of one dwelling. Files list a household together, so these are fewer to sort.
struct Run {
    dwelling: u64,
    rows: Range<u32>,
}

/// Finds each person's rows, since IBGE gives people no key.
///
/// Within a dwelling, each visit is compared with those of the four quarters before it, under each
/// [`Rule`] in turn. A row and an earlier person are tied only if neither has another candidate, so
/// nobody gets two rows of one quarter. Numbers follow the dwellings' keys, whatever the order of
/// the records.
///
/// ```
/// use pnadc::{Progress, Record, Rule};
///
/// let woman = |quarter: f64, order: f64, day: f64| {
///     let (dwelling, age, role) = ([110000034.0, 5.0, 7.0], 40.0, 1.0);
///     let [psu, number, panel] = dwelling;
///     let values =
///         [2018.0, quarter, psu, number, panel, order, 2.0, day, 1.0, 1978.0, age, role, quarter];
///     Record::new(&values)
/// };
/// let records = [woman(1.0, 2.0, 14.0)?, woman(2.0, 1.0, 14.0)?, woman(3.0, 1.0, 99.0)?];
/// let links = pnadc::link(&records, Progress::NONE)?;
/// assert_eq!(links[1].previous, Some((0, Rule::BirthDate)));
/// assert_eq!(links[2].previous, Some((1, Rule::UnknownDate)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// [`Error::ListedTwice`], or being cancelled.
///
/// # Panics
/// With 2³² records or more.
pub fn link(records: &[Record], progress: &Progress) -> Result<Vec<Link>, Error> {
    assert!(u32::try_from(records.len()).is_ok(), "too many records");
    let mut runs = Vec::new();
    let mut start = 0;
    for run in records.chunk_by(|a, b| a.dwelling == b.dwelling) {
        runs.push(Run { dwelling: run[0].dwelling, rows: start..start + run.len() as u32 });
        start += run.len() as u32;
    }
    // The stable sort merges stretches that are in order already, as each quarter is.
    runs.sort_by_key(|run| run.dwelling);

    let mut parts = Vec::new();
    let mut rest = &runs[..];
    while !rest.is_empty() {
        let last = rest[VISITS_AT_ONCE.min(rest.len()) - 1].dwelling;
        let part;
        (part, rest) = rest.split_at(rest.partition_point(|run| run.dwelling <= last));
        parts.push(part);
    }

    let mut links = vec![Link::default(); records.len()];
    let (mut households, mut people, mut fault) = (0, 0, None);
    let gather = |part: Result<Follower, Error>| match part {
        Ok(part) => {
            for (row, link) in part.links {
                let (household, person) = (households + link.household, people + link.person);
                links[row as usize] = Link { household, person, ..link };
            }
            households += part.households;
            people += part.people;
        }
        Err(error) => drop(fault.get_or_insert(error)),
    };
    let job = Job::new(progress, 32 * records.len()).named("Linking");
    job.stream(parts.len(), Vec::new, |rows, part| follow(records, parts[part], rows), gather)?;
    fault.map_or(Ok(links), Err)
}

fn follow(records: &[Record], runs: &[Run], rows: &mut Vec<u32>) -> Result<Follower, Error> {
    let mut follower = Follower::default();
    for dwelling in runs.chunk_by(|a, b| a.dwelling == b.dwelling) {
        rows.clear();
        rows.extend(dwelling.iter().flat_map(|run| run.rows.clone()));
        rows.sort_by_key(|&row| (records[row as usize].quarter, records[row as usize].order));
        follower.follow(records, rows)?;
    }
    Ok(follower)
}

impl Retention {
    /// One for each quarter of the records but the last, given what [`link`] made of them.
    pub fn of(records: &[Record], links: &[Link]) -> Vec<Self> {
        // By quarter and by how many quarters later: the people who are due, and those found.
        let mut counts: BTreeMap<Quarter, [[usize; 2]; VISITS as usize]> = BTreeMap::new();
        // For each row, the quarters until its person's next one; 0 if there is none.
        let mut gaps = vec![0_u8; records.len()];
        for (record, link) in records.iter().zip(links) {
            if let Some((row, _)) = link.previous {
                let earlier = records[row as usize].quarter;
                gaps[row as usize] = (record.quarter.index() - earlier.index()) as u8;
            }
        }
        let mut gaps = &gaps[..];
        for run in records.chunk_by(|a, b| (a.quarter, a.visit) == (b.quarter, b.visit)) {
            let own;
            (own, gaps) = gaps.split_at(run.len());
            for (gap, [due, found]) in (0_u8..).zip(counts.entry(run[0].quarter).or_default()) {
                if is_due(run[0].visit.unwrap_or(1), gap.into()) {
                    *due += run.len();
                    *found += own.iter().filter(|&&own| own == gap).count();
                }
            }
        }
        let quarters: Vec<Quarter> = counts.keys().copied().collect();
        let step = |at: usize| {
            let from = quarters[at - 1];
            let to = |&to: &Quarter| {
                let gap = (to.index() - from.index()) as usize;
                let [due, found] = counts[&from].get(gap).copied().unwrap_or_default();
                Self { quarters: [from, to], due, found }
            };
            quarters[at..].iter().map(to).find(|step| step.found > 0).unwrap_or(to(&quarters[at]))
        };
        (1..quarters.len()).map(step).collect()
    }
}
