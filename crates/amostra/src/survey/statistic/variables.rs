//! The columns of a statistic, as `survey-core` takes them.

use std::ops::Range;

use stat_formula::Numbers;
use stat_math::parallel::Job;
use stat_types::{Groups, Progress};
use survey_core::{Design, Query};

use super::{Estimated, Term};
use crate::data::{Levels, codes_beside};
use crate::survey::Sample;
use crate::{Column, Error, Frame, Result};

/// Columns of numbers, with their names as the table spells them.
pub(super) struct Measures {
    pub names: Vec<String>,
    pub values: Vec<Numbers>,
}

impl Measures {
    pub fn read(frame: &Frame, names: &[String]) -> Result<Self> {
        let values = names.iter().map(|name| frame.numbers(name)).collect::<Result<_>>()?;
        Ok(Self { names: spelt(frame, names)?, values })
    }

    pub fn listed(&self) -> String {
        self.names.join(", ")
    }

    /// A note for each that has negative values, which in incomes are more often codes for no
    /// answer than losses.
    pub fn negative_notes(&self, sample: &Sample, effect: &str) -> Vec<String> {
        let note = |(name, y): (&String, &Numbers)| {
            let count = (0..y.len()).filter(|&row| y[row] < 0.0 && sample.is_in_scope(row)).count();
            (count > 0).then(|| format!("`{name}` is negative in {count} of the rows, {effect}"))
        };
        self.names.iter().zip(&self.values).filter_map(note).collect()
    }

    /// Estimates each with `query`.
    pub fn estimate<'a>(
        &'a self,
        sample: &'a Sample,
        title: String,
        query: impl Fn(&'a [f64]) -> Query<'a>,
    ) -> Result<Estimated> {
        let estimates = sample.estimate(self.values.iter().map(|y| query(y)))?;
        let terms = self.names.iter().map(|name| Term::named(name)).collect();
        Ok(Estimated::new(title, terms, estimates))
    }
}

enum Variable {
    Numbers(Numbers),
    Category(Category),
}

/// Estimates numbers with one query and each level of a category with another. The title starts
/// with the first of `leads`, or with the second if all are categories.
pub(super) fn estimate_variables(
    sample: &Sample,
    names: &[String],
    leads: [&str; 2],
    of_numbers: for<'q> fn(&'q Design, &'q [f64]) -> Query<'q>,
    of_levels: for<'q> fn(&'q Design, &'q Groups) -> Query<'q>,
) -> Result<Estimated> {
    let (mut titled, mut levels, mut estimates) = (Vec::new(), Vec::new(), Vec::new());
    sample.in_turn(names, |frame, names| {
        let read = |at: usize| match frame.is_categorical(&names[at])? {
            true => Category::read(frame, &names[at]).map(Variable::Category),
            false => frame.numbers(&names[at]).map(Variable::Numbers),
        };
        let variables =
            Job::new(Progress::NONE, names.len() * frame.len()).try_map(names.len(), read)?;
        estimates.extend(sample.estimate(variables.iter().map(|variable| match variable {
            Variable::Numbers(y) => of_numbers(sample.design(), y),
            Variable::Category(of) => of_levels(sample.design(), &of.groups).known(&of.known),
        }))?);
        levels.extend(variables.iter().map(|variable| match variable {
            Variable::Numbers(_) => None,
            Variable::Category(category) => Some(category.labels("level")),
        }));
        titled.extend(spelt(frame, names)?);
        Ok(())
    })?;
    let categories = levels.iter().flatten().count();
    let term = |(name, levels): (&String, Option<Vec<Column>>)| {
        let mut term = Term::named(name);
        let no_level = || (categories > 0).then(|| vec![Column::of_booleans("level", [None])]);
        term.labels.extend(levels.or_else(no_level).unwrap_or_default());
        term
    };
    let terms = titled.iter().zip(levels).map(term).collect();
    let lead = leads[usize::from(categories == names.len())];
    Ok(Estimated::new(format!("{lead} {}", titled.join(", ")), terms, estimates))
}

/// A column as levels, less the missing one.
pub(super) struct Category {
    pub groups: Groups,
    pub levels: Column,
    /// The codes of levels that are labels.
    codes: Option<Column>,
    /// The rows that have a level.
    pub known: Vec<bool>,
}

impl Category {
    pub fn read(frame: &Frame, name: &str) -> Result<Self> {
        let factor = frame.factor(name)?;
        let count = factor.missing_level().unwrap_or(factor.groups().count());
        if count == 0 {
            return Err(Error::data(format!("column `{name}` has no values")));
        }
        let Levels { groups, names: levels, codes: level_codes } = Levels::for_reader(&factor);
        let codes = groups.codes();
        let known = codes.iter().map(|&code| (code as usize) < count).collect();
        let codes = codes.iter().map(|&code| code.min(count as u32 - 1)).collect();
        // The names show whether two imputations have the same levels.
        let names = (0..count).map(|level| levels.text(level).unwrap_or_default().into()).collect();
        let groups = Groups::from_codes(codes, count)
            .and_then(|groups| groups.with_labels(names))
            .map_err(|error| Error::method(name, error))?;
        Ok(Self { groups, levels, codes: level_codes, known })
    }

    /// Some of the rows, with all of the levels, under another name.
    pub fn part(&self, name: &str, rows: Range<usize>) -> Result<Self> {
        let labels = (0..self.groups.count()).map(|level| self.groups.label(level)).collect();
        let groups =
            Groups::from_codes(self.groups.codes()[rows.clone()].to_vec(), self.groups.count())
                .and_then(|groups| groups.with_labels(labels))
                .map_err(|error| Error::method(name, error))?;
        let (levels, known) = (self.levels.clone().renamed(name), self.known[rows].to_vec());
        Ok(Self { groups, levels, codes: self.codes.clone(), known })
    }

    /// The levels under this name, and then their codes if they are labels.
    pub fn labels(&self, name: &str) -> Vec<Column> {
        let codes = self.codes.as_ref().map(|codes| codes_beside(codes, name));
        [self.levels.clone().renamed(name)].into_iter().chain(codes).collect()
    }
}

fn spelt(frame: &Frame, names: &[String]) -> Result<Vec<String>> {
    names.iter().map(|name| Ok(frame.column(name)?.name().to_owned())).collect()
}
