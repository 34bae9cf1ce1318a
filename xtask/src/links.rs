//! How many known links are found again when real keys are spoilt, and how many links are false.
//!
//! Two rows of a dwelling are known to be one person's if they have the same sex and date of birth.
//! The keys are then spoilt, and linked. A link is false if its rows are not one known person's,
//! unless the unspoilt keys give it too: those mend IBGE's own slips, and cannot be judged.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use amostra::Data;
use anyhow::{Result, ensure};
use pnadc::{Link, Progress, Record};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use stat_math::random::stream;
use stat_types::{Groups, Seed};

/// The greatest share of false links that a trial may show.
const MOST_FALSE: f64 = 0.005;

/// The share of rows, or of dwellings, to which each thing is done.
#[derive(Clone, Copy, Default)]
struct Damage {
    /// A row's date is blanked, and its age presumed.
    blank_rows: f64,
    /// Every date of a dwelling is, at every visit.
    blank_dwellings: f64,
    /// A row gets another sex, day, month or year.
    slips: f64,
    /// From one of its visits on, a dwelling has the family of another.
    strangers: f64,
    without_ages: bool,
}

pub fn run(folder: &Path) -> Result<()> {
    let none = Damage::default();
    let blanks = |blank_rows| Damage { blank_rows, ..none };
    let trials = [
        ("None", none),
        ("6% of dates blank", blanks(0.06)),
        ("6% of dates blank, and no ages", Damage { without_ages: true, ..blanks(0.06) }),
        ("25% of dates blank", blanks(0.25)),
        ("No date at any visit in 6% of dwellings", Damage { blank_dwellings: 0.06, ..none }),
        ("A slip in 3% of rows", Damage { slips: 0.03, ..none }),
        ("Another family in 5% of dwellings", Damage { strangers: 0.05, ..none }),
        (
            "Blank in 6% of rows and 3% of dwellings, 3% slips, 5% other families",
            Damage { blank_dwellings: 0.03, slips: 0.03, strangers: 0.05, ..blanks(0.06) },
        ),
    ];
    let keys = Keys::read(folder)?;
    let unspoilt = pnadc::link(&keys.records, Progress::NONE)?;
    println!("{} rows\n", keys.records.len());
    println!("| Damage | Known links found | Of the spoilt ones | False links | Not judged |");
    println!("|---|--:|--:|--:|--:|");
    let mut worst: f64 = 0.0;
    for ((name, damage), index) in trials.into_iter().zip(0..) {
        let spoilt = keys.spoilt(damage, &mut stream(Seed::from(1), index));
        let links = pnadc::link(&spoilt.records, Progress::NONE)?;
        let tallies = spoilt.judge(&links, &unspoilt);
        let [found, mended, wrong, unjudged] = tallies.map(|tally| tally.to_string());
        println!("| {name} | {found} | {mended} | {wrong} | {unjudged} |");
        worst = worst.max(tallies[2].share());
    }
    ensure!(worst < MOST_FALSE, "{:.2}% of the links are false in one trial", 100.0 * worst);
    Ok(())
}

#[derive(Clone, Copy, Default)]
struct Tally {
    cases: usize,
    among: usize,
}

impl Tally {
    fn add(&mut self, is_case: bool) {
        self.cases += usize::from(is_case);
        self.among += 1;
    }

    fn share(self) -> f64 {
        self.cases as f64 / self.among as f64
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.among == 0 { Ok(()) } else { write!(f, "{:.3}%", 100.0 * self.share()) }
    }
}

/// Rows of whole dates, sorted by dwelling and quarter.
#[derive(Clone)]
struct Keys {
    records: Vec<Record>,
    /// The known person of each row, which twins share.
    people: Vec<u32>,
    is_spoilt: Vec<bool>,
}

impl Keys {
    fn read(folder: &Path) -> Result<Self> {
        let mut files: Vec<PathBuf> = Vec::new();
        for entry in std::fs::read_dir(folder)? {
            files.push(entry?.path());
        }
        files.retain(|file| file.extension().is_some_and(|end| end == "parquet"));
        ensure!(!files.is_empty(), "{} holds no Parquet file", folder.display());
        let data = Data::open_all(&files, &Default::default())?;
        let mut columns = Vec::new();
        for (at, name) in Record::COLUMNS.into_iter().enumerate() {
            if at < Record::NEEDED || data.resolve(name).is_ok() {
                columns.push((at, data.read(&[name])?.column(name)?.unlabelled().numbers()?));
            }
        }
        let mut records = Vec::new();
        for row in 0..columns[0].1.len() {
            let mut values = [f64::NAN; Record::COLUMNS.len()];
            columns.iter().for_each(|(at, column)| values[*at] = column[row]);
            records.push(Record::new(&values)?);
        }
        records.retain(|own| own.day.and(own.month).and(own.year).is_some());
        records.sort_by_key(|own| (own.dwelling, own.quarter, own.order));
        for record in &mut records {
            // The age in the middle of the quarter.
            let months = 3 * record.quarter.index() + 2
                - 12 * i32::from(record.year.unwrap_or_default())
                - i32::from(record.month.unwrap_or_default());
            record.age = Some((months / 12).clamp(0, 150) as u8);
        }
        let known = records.iter().map(|own| (own.dwelling, own.sex, own.day, own.month, own.year));
        let people = Groups::from_keys(known).0.codes().to_vec();
        Ok(Self { is_spoilt: vec![false; records.len()], records, people })
    }

    fn spoilt(&self, damage: Damage, random: &mut impl Rng) -> Self {
        let mut keys = self.clone();
        // By their first and last quarter, rows that wait to change dwellings with others.
        let mut waiting = HashMap::new();
        let mut start = 0;
        for dwelling in self.records.chunk_by(|a, b| a.dwelling == b.dwelling) {
            let rows = start..start + dwelling.len();
            start = rows.end;
            let last = dwelling[dwelling.len() - 1].quarter;
            let moved = dwelling[random.random_range(0..dwelling.len())].quarter;
            let moved = if moved == dwelling[0].quarter { last } else { moved };
            if random.random_bool(damage.strangers) {
                let own =
                    rows.start + dwelling.partition_point(|own| own.quarter < moved)..rows.end;
                match waiting.remove(&(moved, last)) {
                    Some(other) => keys.swap_dwellings(own, other),
                    None => drop(waiting.insert((moved, last), own)),
                }
            }
            let is_blank = random.random_bool(damage.blank_dwellings);
            for row in rows {
                let record = &mut keys.records[row];
                if is_blank || random.random_bool(damage.blank_rows) {
                    blank(record, random);
                } else if random.random_bool(damage.slips) {
                    slip(record, random);
                } else {
                    continue;
                }
                keys.is_spoilt[row] = true;
            }
        }
        if damage.without_ages {
            keys.records.iter_mut().for_each(|record| record.age = None);
        }
        keys
    }

    fn swap_dwellings(&mut self, first: std::ops::Range<usize>, second: std::ops::Range<usize>) {
        let dwellings = [&second, &first].map(|rows| self.records[rows.start].dwelling);
        for (rows, dwelling) in [first, second].into_iter().zip(dwellings) {
            self.records[rows].iter_mut().for_each(|record| record.dwelling = dwelling);
        }
    }

    /// The known links that are found, the same among those with a spoilt row, the links that are
    /// false, and those that cannot be judged.
    fn judge(&self, links: &[Link], unspoilt: &[Link]) -> [Tally; 4] {
        let [mut found, mut mended, mut wrong, mut unjudged] = [Tally::default(); 4];
        let count = self.people.iter().max().map_or(0, |&last| last as usize + 1);
        let known =
            Groups::from_codes(self.people.clone(), count).expect("codes below their count");
        for rows in known.members().iter() {
            let pairs = rows.windows(2).map(|pair| [pair[0] as usize, pair[1] as usize]);
            let records = |pair: [usize; 2]| pair.map(|row| self.records[row]);
            if pairs.clone().map(records).any(|[a, b]| a.quarter == b.quarter) {
                continue;
            }
            for [a, b] in
                pairs.filter(|&[a, b]| self.records[a].dwelling == self.records[b].dwelling)
            {
                found.add(links[a].person == links[b].person);
                if self.is_spoilt[a] || self.is_spoilt[b] {
                    mended.add(links[a].person == links[b].person);
                }
            }
        }
        for (row, link) in links.iter().enumerate() {
            let Some((earlier, _)) = link.previous else { continue };
            let differs = self.people[row] != self.people[earlier as usize];
            let is_usual = unspoilt[row].person == unspoilt[earlier as usize].person;
            wrong.add(differs && !is_usual);
            unjudged.add(differs && is_usual);
        }
        [found, mended, wrong, unjudged]
    }
}

/// A presumed age errs with a standard deviation of 5%: two years at 40.
fn blank(record: &mut Record, random: &mut impl Rng) {
    let error = 1.0 + 0.05 * random.sample::<f64, _>(StandardNormal);
    record.age = record.age.map(|age| (f64::from(age) * error).round() as u8);
    (record.day, record.month, record.year) = (None, None, None);
}

fn slip(record: &mut Record, random: &mut impl Rng) {
    let mut other = |part: u8, count: u8| 1 + (part + random.random_range(0..count - 1)) % count;
    let (day, month) = (record.day.map(|day| other(day, 31)), record.month.map(|m| other(m, 12)));
    match random.random_range(0..10) {
        0 => record.sex = 3 - record.sex,
        1..4 => record.day = day,
        4..7 => record.month = month,
        _ => {
            let shift = [-10, -2, -1, 1, 2, 10][random.random_range(0..6)];
            record.year = record.year.map(|year| year.saturating_add_signed(shift));
        }
    }
}
