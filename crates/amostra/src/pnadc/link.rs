//! PNAD Contínua's rows with their households and people.

use std::path::PathBuf;

use amostra_render::Table;
use pnadc::{Retention, Rule};
use serde_json::{Value, json};
use stat_types::metadata::DESCRIPTION;

use super::columns::present;
use super::roster::Roster;
use super::usable_names;
use crate::files::Convert;
use crate::message::setting;
use crate::report::Rows;
use crate::settings::Settings;
use crate::{Analysis, Column, Data, Error, Options, Report, Result};

/// The columns that are added, with their descriptions.
const ADDED: [(&str, &str); 3] = [
    ("household", "Household, the same at each visit"),
    ("person", "Person, the same at each visit"),
    ("link_rule", "What tied the row to the person's previous one"),
];

/// Follow PNAD Contínua's households and people from visit to visit.
///
/// The rows get `household` and `person`, which count from 1, and the `link_rule` that tied each
/// to the person's previous row. All rows are linked; a filter only chooses those that are kept.
/// The summary has the links by rule, and the share of people found from each quarter to the next.
#[derive(Debug, Clone, Settings)]
pub struct Link {
    /// The columns to keep beside the new ones; by default, all.
    #[setting(kind = Column)]
    pub columns: Vec<String>,
    /// The file to write, a piece at a time; without one, the rows are those of the result.
    #[setting(kind = TableOutput)]
    pub out: Option<PathBuf>,
}

impl Link {
    /// Runs it.
    ///
    /// # Errors
    /// A key that is absent, impossible or repeated, quarters that share nobody, and those of
    /// [`Convert`].
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    /// The columns of the result.
    fn kept(&self, data: &Data) -> Result<Vec<String>> {
        let added = ADDED.map(|(name, _)| name);
        let mut names =
            if self.columns.is_empty() { usable_names(data) } else { self.columns.clone() };
        if let Some(name) = present(&names, &added).first().filter(|_| self.columns.is_empty()) {
            return Err(Error::usage(format!(
                "the table has a column `{name}` already; name the others in {} to replace it",
                setting("columns")
            )));
        }
        names.retain(|name| !added.contains(&name.as_str()));
        names.iter().try_for_each(|name| data.resolve(name).map(drop))?;
        names.extend(added.map(str::to_owned));
        Ok(names)
    }
}

impl Analysis for Link {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "link"
    }

    fn estimates(&self) -> bool {
        false
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let columns = self.kept(data)?;
        let mut roster = Roster::new(data)?;
        let names = roster.names();
        data.unfiltered().read_pieces(&names, |piece| roster.add(&piece, &options.progress))?;
        let links = roster.link(&options.progress)?;
        let records = roster.records;
        let ((steps, counts), added) = stat_math::parallel::join(
            links.len(),
            || (Retention::of(&records, &links), Counts::of(&links)),
            || added_columns(&links),
        );
        if counts.people == links.len() {
            return Err(nobody_found(&steps));
        }
        drop((records, links));

        let mut linked = data.clone();
        for (column, (_, description)) in added.into_iter().zip(ADDED) {
            linked = linked.with_column(column.with_metadata(DESCRIPTION, description));
        }
        let mut report = Convert { columns, out: self.out.clone() }.analyse(&linked, options)?;
        counts.add_to(&mut report)?;
        report.summary.insert("groups".to_owned(), steps.iter().map(step_summary).collect());
        let alone = steps.iter().filter(|step| step.found == 0);
        let alone: Vec<String> = alone.map(|step| step.quarters[0].to_string()).collect();
        if !alone.is_empty() {
            report.note(format!("nobody of {} is found in a later quarter", alone.join(", ")));
        }
        if !names.contains(&"V1016") {
            report.note("without V1016, people at their last visit count as due back");
        }
        Ok(report)
    }
}

fn added_columns(links: &[pnadc::Link]) -> [Column; 3] {
    let [household, person, rule] = ADDED.map(|(name, _)| name);
    let names = Rule::ALL.map(|rule| Some(rule.name())).into_iter().chain([None]);
    let place =
        |link: &pnadc::Link| link.previous.map_or(Rule::ALL.len(), |(_, rule)| rule as usize);
    let places: Vec<u32> = links.iter().map(|link| place(link) as u32).collect();
    [
        Column::of_wholes(household, links.iter().map(|link| i64::from(link.household) + 1)),
        Column::of_wholes(person, links.iter().map(|link| i64::from(link.person) + 1)),
        Column::of_texts(rule, names).take(&places),
    ]
}

#[derive(Default)]
struct Counts {
    households: usize,
    people: usize,
    by_rule: [usize; Rule::ALL.len()],
}

impl Counts {
    fn of(links: &[pnadc::Link]) -> Self {
        let mut counts = Self::default();
        for link in links {
            counts.households = counts.households.max(link.household as usize + 1);
            match link.previous {
                Some((_, rule)) => counts.by_rule[rule as usize] += 1,
                None => counts.people += 1,
            }
        }
        counts
    }

    fn add_to(&self, report: &mut Report) -> Result<()> {
        report.summarise("households", self.households).summarise("people", self.people);
        let by_rule = Rule::ALL.into_iter().map(Rule::name).zip(self.by_rule);
        report.summary.insert("links".to_owned(), by_rule.clone().collect());
        let mut rows = Rows::default();
        for (rule, links) in by_rule {
            rows.push(0).set("link_rule", rule).set("links", links);
        }
        report.annexes.push(Table::new(rows.finish(None)?));
        Ok(())
    }
}

fn step_summary(step: &Retention) -> Value {
    let Retention { quarters, due, found, .. } = *step;
    let [from, to] = quarters.map(|quarter| quarter.to_string());
    let share = (due > 0).then(|| found as f64 / due as f64);
    json!({ "from": from, "to": to, "due": due, "found": found, "share": share })
}

fn nobody_found(steps: &[Retention]) -> Error {
    Error::data(match steps {
        [] => "linking needs the rows of at least two quarters; name a file for each".to_owned(),
        [first, .., last] | [first @ last] => format!(
            "the quarters from {} to {} share nobody; a dwelling (UPA, V1008, V1014) is visited \
             only in five successive quarters",
            first.quarters[0], last.quarters[1]
        ),
    })
}
