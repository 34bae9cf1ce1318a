//! Who is who in small dwellings whose story is known.

use pnadc::Rule::{BirthDate, NearDate, OneSlip, Twin, UnknownDate};
use pnadc::{Error, Link, Progress, Record, Retention, Rule, link};
use rand::RngExt;
use rand::seq::SliceRandom;
use stat_math::random::stream;
use stat_types::Seed;

/// Successive visits to a dwelling from 2020Q1, parted by `|`. Each lists its people in order, as
/// `f 14/3/1980`, or as `m ? 40` with an age in place of the date.
fn dwelling(story: &str) -> Vec<Record> {
    let mut records = Vec::new();
    for (visit, list) in (0_u8..).zip(story.split('|')) {
        for (order, person) in (1_u8..).zip(list.split(',').filter(|own| !own.trim().is_empty())) {
            let words: Vec<&str> = person.split_whitespace().collect();
            let number = |word: Option<&str>| word.and_then(|w| w.parse().ok()).unwrap_or(f64::NAN);
            let [day, month, year] = [0, 1, 2].map(|at| number(words[1].split('/').nth(at)));
            let [since, quarter, visit, order] =
                [visit / 4, 1 + visit % 4, 1 + visit % 5, order].map(f64::from);
            let (sex, age) =
                (if words[0] == "m" { 1.0 } else { 2.0 }, number(words.get(2).copied()));
            let values = [
                2020.0 + since,
                quarter,
                1.0,
                1.0,
                8.0,
                order,
                sex,
                day,
                month,
                year,
                age,
                f64::NAN,
                visit,
            ];
            records.push(Record::new(&values).unwrap());
        }
    }
    records
}

fn linked(story: &str) -> Vec<Link> {
    link(&dwelling(story), Progress::NONE).unwrap()
}

/// Asserts the person of each row, and the rule of the last.
#[track_caller]
fn assert_people(story: &str, people: &[u32], last_rule: Option<Rule>) {
    let links = linked(story);
    assert_eq!(links.iter().map(|link| link.person).collect::<Vec<_>>(), people);
    assert_eq!(links[links.len() - 1].previous.map(|(_, rule)| rule), last_rule);
}

#[test]
fn people_keep_their_number_when_the_list_changes_or_they_miss_a_visit() {
    assert_people(
        "m 1/1/1970, f 2/2/1975 | f 2/2/1975, m 1/1/1970",
        &[0, 1, 1, 0],
        Some(BirthDate),
    );
    assert_people("m 1/1/1970 | | | | m 1/1/1970", &[0, 0], Some(BirthDate));
    // No dwelling has a sixth visit.
    assert_people("m 1/1/1970 | | | | | m 1/1/1970", &[0, 1], None);
}

#[test]
fn twins_keep_their_sequence_when_somebody_above_them_leaves() {
    let story = "m 1/1/1970, f 5/5/2010, f 5/5/2010 | f 5/5/2010, f 5/5/2010";
    assert_people(story, &[0, 1, 2, 1, 2], Some(Twin));
    // Either could be the one who stays under a number that neither had.
    assert_people("m 1/1/1970, f 5/5/2010, f 5/5/2010 | f 5/5/2010", &[0, 1, 2, 3], None);
}

#[test]
fn a_slip_is_mended_and_may_be_taken_back() {
    for slip in ["f 1/1/1970", "m 21/1/1970", "m 1/11/1970", "m 1/1/1960"] {
        assert_people(&format!("m 1/1/1970 | {slip}"), &[0, 0], Some(OneSlip));
    }
    assert_people("m 1/1/1970 | m 7/1/1970 | m 1/1/1970", &[0, 0, 0], Some(BirthDate));
}

#[test]
fn a_near_date_counts_only_in_a_family_that_has_stayed() {
    let stayed = "f 9/9/1972, m 1/1/1970 | f 9/9/1972, m 4/3/1971";
    assert_people(stayed, &[0, 1, 0, 1], Some(NearDate));
    assert_people("f 9/9/1972, m 1/1/1970 | f 2/6/1990, m 4/3/1971", &[0, 1, 2, 3], None);
}

#[test]
fn an_unknown_date_goes_by_the_age_and_is_taken_from_another_visit() {
    assert_people("m 99/99/9999 50 | m 1/1/1970", &[0, 0], Some(UnknownDate));
    assert_people("m 1/1/1970 | m ? 52 | m 1/1/1970", &[0, 0, 0], Some(BirthDate));
    assert_people("m 1/1/1970 | m ? 50 | m 8/8/1969", &[0, 0, 1], None);
    assert_people("m 1/1/1970 | m ? 25", &[0, 1], None);
    // The elder son leaves, and the younger takes his number.
    let story = "f 3/3/1975, m ? 20, m ? 15 | f 3/3/1975, m ? 15";
    assert_people(story, &[0, 1, 2, 0, 2], Some(UnknownDate));
}

#[test]
fn a_new_family_is_a_new_household_even_if_one_of_it_would_fit() {
    let links = linked("m ? 40, f 2/2/1975 | m ? 41, f 7/9/1990 | m ? 40, f 2/2/1975");
    assert_eq!(links.iter().map(|link| link.household).collect::<Vec<_>>(), [0, 0, 1, 1, 0, 0]);
    assert_eq!(links.iter().map(|link| link.person).collect::<Vec<_>>(), [0, 1, 2, 3, 0, 1]);
}

#[test]
fn those_at_their_fifth_visit_are_not_due() {
    let mut records = dwelling("m 1/1/1970, f 2/2/1975, f 3/3/2001 | m 1/1/1970");
    records[2].visit = Some(5);
    let steps = Retention::of(&records, &link(&records, Progress::NONE).unwrap());
    assert_eq!(steps.iter().map(|step| (step.due, step.found)).collect::<Vec<_>>(), [(2, 1)]);

    // Annual files hold only the first and the fifth visit.
    let mut records = dwelling("m 1/1/1970 | m 5/5/2000 | | | m 1/1/1970");
    records[1].dwelling += 1;
    let step = Retention::of(&records, &link(&records, Progress::NONE).unwrap())[0];
    assert_eq!((step.quarters[1].to_string().as_str(), step.due, step.found), ("2021Q1", 1, 1));
}

#[test]
fn a_repeated_or_impossible_key_is_refused() {
    let twice = dwelling("m 1/1/1970").repeat(2);
    assert!(matches!(link(&twice, Progress::NONE), Err(Error::ListedTwice { rows: [0, 1], .. })));
    let good = [2020.0, 1.0, 1.0, 1.0, 8.0, 1.0, 2.0, 1.0, 1.0, 1970.0, 50.0, 1.0, 1.0];
    for (at, name) in Record::COLUMNS.into_iter().enumerate() {
        for bad in [-1.0, 1.5, 1e12, f64::INFINITY] {
            let mut values = good;
            values[at] = bad;
            assert!(Record::new(&values).unwrap_err().to_string().starts_with(name));
        }
    }
}

/// Few distinct dates, so that candidates often compete; and enough dwellings for several parts.
#[test]
fn any_order_of_rows_gives_the_same_people_each_once_a_quarter_and_in_one_dwelling() {
    let mut random = stream(Seed::new(1), 0);
    let mut records = Vec::new();
    for key in 0..2_000 {
        for mut record in dwelling(&["m ?, m ?, m ?, m ?"; 5].join("|")) {
            let mut part = || random.random_bool(0.9).then(|| random.random_range(1..=2_u8));
            (record.day, record.month, record.age) = (part(), part(), part());
            record.year = part().map(|year| 2016 + u16::from(year));
            record.dwelling = key;
            records.extend(random.random_bool(0.8).then_some(record));
        }
    }
    let people = |records: &[Record]| {
        let links = link(records, Progress::NONE).unwrap();
        let own = |(r, link): (&Record, Link)| {
            (link.person, r.quarter, r.dwelling, r.order, link.household)
        };
        let mut people: Vec<_> = records.iter().zip(links).map(own).collect();
        people.sort_unstable();
        people
    };
    let sorted = people(&records);
    let same: Vec<_> = sorted.windows(2).filter(|pair| pair[0].0 == pair[1].0).collect();
    assert!(same.len() > records.len() / 4);
    assert!(same.iter().all(|pair| pair[0].1 < pair[1].1 && pair[0].2 == pair[1].2));
    records.shuffle(&mut random);
    assert_eq!(people(&records), sorted);
}
