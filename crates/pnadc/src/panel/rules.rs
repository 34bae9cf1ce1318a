//! When a row and somebody who was seen before may be the same person.

use super::Record;

/// What tied a row to an earlier one of its dwelling. The strictest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Rule {
    /// Sex and date of birth.
    BirthDate,
    /// The same, and the place in the household's list among those who share them.
    Twin,
    /// The order number, and all but one of sex and the day, month and year of birth.
    OneSlip,
    /// In a family that has stayed: sex, and a date that differs in one part, or by at most 4
    /// days, 2 months and 2 years.
    NearDate,
    /// In a family that has stayed, where a date is not wholly known: sex and what is known of it,
    /// with the age or the order number.
    UnknownDate,
}

impl Rule {
    /// All of them, in order.
    pub const ALL: [Self; 5] =
        [Self::BirthDate, Self::Twin, Self::OneSlip, Self::NearDate, Self::UnknownDate];

    /// Its name in a table.
    pub fn name(self) -> &'static str {
        match self {
            Self::BirthDate => "birth_date",
            Self::Twin => "twin",
            Self::OneSlip => "one_slip",
            Self::NearDate => "near_date",
            Self::UnknownDate => "unknown_date",
        }
    }
}

/// A person at one visit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sighting {
    pub record: Record,
    pub identity: Option<u32>,
    /// The first identity that was given, to which a later visit may go back.
    pub first_identity: Option<u32>,
    /// How many in the household's list share the identity, and how many of those come earlier.
    pub twins: (u8, u8),
}

impl Sighting {
    pub fn new(record: Record) -> Self {
        let identity = record.identity();
        Self { record, identity, first_identity: identity, twins: (1, 0) }
    }

    /// This sighting, with what only an earlier one knew.
    pub fn after(mut self, earlier: &Self) -> Self {
        self.record.day = self.record.day.or(earlier.record.day);
        self.record.month = self.record.month.or(earlier.record.month);
        self.record.year = self.record.year.or(earlier.record.year);
        self.identity = self.record.identity();
        self.first_identity = earlier.first_identity.or(self.identity);
        self
    }
}

/// Whether an earlier sighting and a new one fit.
pub(super) type Test = fn(&Sighting, &Sighting) -> bool;

/// The tests that strangers so seldom pass that they can show a family to have stayed.
pub(super) const OF_ANYONE: [(Rule, Test); 3] = [
    (Rule::BirthDate, same_identity),
    (Rule::Twin, |old, new| same_identity(old, new) && same_twin(old, new)),
    (Rule::OneSlip, |old, new| same_order(old, new) && slips(old, new) == Some(1)),
];

/// The tests for the rest of a family that has stayed. Order numbers shift when somebody leaves,
/// so a close age alone outranks a loose one with the order number.
pub(super) const WITHIN_FAMILY: [(Rule, Test); 5] = [
    (Rule::NearDate, near_date),
    (Rule::UnknownDate, |old, new| {
        undated_fit(old, new) && close_age(old, new) && same_order(old, new)
    }),
    (Rule::UnknownDate, |old, new| undated_fit(old, new) && close_age(old, new)),
    (Rule::UnknownDate, |old, new| {
        could_be(old, new) && same_order(old, new) && agree(old.record.role, new.record.role)
    }),
    (Rule::UnknownDate, |old, new| could_be(old, new) && age_gap(old, new).is_some()),
];

/// Whether a date is not wholly known, and nothing that is known tells the two apart.
pub(super) fn could_be(old: &Sighting, new: &Sighting) -> bool {
    // A presumed age is further off for the old: two and a half years, and one more for every 15.
    let age = new.record.born().map_or(0, |born| new.record.quarter.index() - born);
    undated_fit(old, new) && age_gap(old, new).is_none_or(|gap| gap <= 10 + age / 15)
}

fn same_identity(old: &Sighting, new: &Sighting) -> bool {
    new.identity.is_some() && (new.identity == old.identity || new.identity == old.first_identity)
}

/// Twins keep their sequence when the numbers of both shift.
fn same_twin(old: &Sighting, new: &Sighting) -> bool {
    match old.twins.0 == new.twins.0 && new.twins.0 > 1 {
        true => old.twins == new.twins,
        false => same_order(old, new),
    }
}

fn same_order(old: &Sighting, new: &Sighting) -> bool {
    old.record.order == new.record.order
}

/// How many of sex, day, month and year differ, if both dates are known.
fn slips(old: &Sighting, new: &Sighting) -> Option<usize> {
    let (a, b) = (&old.record, &new.record);
    let differences = [a.sex != b.sex, a.day != b.day, a.month != b.month, a.year != b.year];
    old.identity.and(new.identity).map(|_| differences.iter().filter(|&&differs| differs).count())
}

fn near_date(old: &Sighting, new: &Sighting) -> bool {
    let (a, b) = (&old.record, &new.record);
    let within =
        |a: Option<u8>, b: Option<u8>, most| a.zip(b).is_some_and(|(a, b)| a.abs_diff(b) <= most);
    let is_near = within(a.day, b.day, 4)
        && within(a.month, b.month, 2)
        && a.year.zip(b.year).is_some_and(|(a, b)| a.abs_diff(b) <= 2);
    a.sex == b.sex && (is_near || slips(old, new) == Some(1))
}

fn undated_fit(old: &Sighting, new: &Sighting) -> bool {
    let (a, b) = (&old.record, &new.record);
    old.identity.and(new.identity).is_none()
        && a.sex == b.sex
        && agree(a.day, b.day)
        && agree(a.month, b.month)
}

fn agree(a: Option<u8>, b: Option<u8>) -> bool {
    a.zip(b).is_none_or(|(a, b)| a == b)
}

/// The quarters between the two likeliest births.
fn age_gap(old: &Sighting, new: &Sighting) -> Option<i32> {
    Some((old.record.born()? - new.record.born()?).abs())
}

/// An age in whole years places a birth only within four quarters.
fn close_age(old: &Sighting, new: &Sighting) -> bool {
    age_gap(old, new).is_some_and(|gap| gap <= 5)
}
