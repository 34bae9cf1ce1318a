//! Flows between states, among people who are seen in two periods.

mod waves;

use std::sync::Arc;

use stat_types::Groups;

use self::waves::Waves;
use super::Statistic::Shares;
use super::statistic::Flows;
use super::{Between, DesignSpec, Estimate, Inference, SurveyDesign};
use crate::message::{set_to, setting};
use crate::pnadc::{PERIOD, Panel, with_labour_status};
use crate::settings::Settings;
use crate::{Analysis, Column, Data, Error, Options, Report, Result};

/// The columns that tell the design who was found again, and their classes.
const FOUND: &str = "(found again)";
const CLASS: &str = "(class of attrition)";
/// A class that is chosen for the user has at least so many people who were found.
const LEAST_FOUND: usize = 30;

/// Flows between states from one period to another, in a table with a row per person and period.
///
/// Rows: `from`, `to`, and the share of those in `from` in the first period who are in `to` in the
/// second. The design, the weights, the groups and the filter are those of the first period. The
/// summary counts the people with a state who are `followed`, and those of them who are `found`.
///
/// ```
/// use amostra::survey::{DesignSpec, Survey, Transitions};
/// use amostra::{Options, pnadc::Pnadc};
///
/// let data = Pnadc::default().attach(amostra::Data::open("../../fixtures/pnadc/panel.parquet")?)?;
/// let flows = Survey::new(DesignSpec::pnadc(), Transitions::default());
/// let report = flows.run(&data, &Options::default())?;
/// assert_eq!(report.column("to")?.text(1).unwrap(), "unemployed");
/// # Ok::<(), amostra::Error>(())
/// ```
#[derive(Debug, Clone, Settings)]
pub struct Transitions {
    /// Column of states; in PNAD Contínua, by default employed, unemployed or inactive.
    #[setting(kind = Column, value = "STATE")]
    pub y: Option<String>,
    /// Columns that identify a person in both periods; PNAD Contínua is linked without them.
    #[setting(kind = Column)]
    pub person: Vec<String>,
    /// The column of periods, and the two to go from and to.
    #[setting(value = "COL=A,B")]
    pub periods: Option<Between>,
    /// Classes within which those found again stand for those lost; PNAD Contínua has its own.
    #[setting(kind = Column)]
    pub attrition_classes: Vec<String>,
    /// What adds up to one: each row (`from`), each column (`to`) or the whole table.
    #[setting(default = Shares::Row)]
    pub shares: Shares,
    /// Two groups to compare, and the kind of interval.
    #[setting(flatten)]
    pub inference: Inference,
}

impl Analysis for Transitions {
    type Subject = SurveyDesign;

    fn name(&self) -> &'static str {
        "survey transitions"
    }

    fn analyse(&self, survey: &SurveyDesign, options: &Options) -> Result<Report> {
        self.suits(survey)?;
        let (data, y) = match &self.y {
            Some(y) => (survey.data().clone(), survey.data().resolve(y)?.to_owned()),
            None => with_labour_status(survey.data())?,
        };
        let table = survey.table().for_question(&options.progress);
        let panel = survey.spec().pnadc.then(|| Panel { table: &table, asked: survey.spec() });
        // The copies of an imputed table are different people.
        let identify: Vec<String> =
            self.person.iter().chain(&survey.spec().imputations).cloned().collect();

        let mut names = match &panel {
            Some(panel) => panel.columns(self.person.is_empty())?,
            None => survey.spec().announce_columns(&data)?,
        };
        names.extend([&identify[..], &self.attrition_classes, &options.by].concat());
        names.push(y.clone());
        let compared = self.periods.iter().chain(&self.inference.between);
        names.extend(compared.map(|pair| pair.column.clone()));
        let (data, table) = match self.excerpt(&data, &names)? {
            Some(excerpt) => (excerpt.clone(), table.on_excerpt(&excerpt)),
            None => (data, table.clone()),
        };
        let panel = panel.map(|panel| Panel { table: &table, ..panel });
        data.load(&names)?;

        let waves = Waves::find(&data, self.periods.as_ref())?;
        let first = &waves.rows[0];
        let (rows, mut spec) = match &panel {
            Some(panel) => (panel.due(first, &waves.names)?, panel.design(first)?),
            None => (first.clone(), survey.spec().clone()),
        };
        let people = match panel.as_ref().filter(|_| self.person.is_empty()) {
            Some(panel) => panel.people(&options.progress)?,
            None => waves.people(&data.read_all(&identify)?, &identify)?,
        };
        let later_rows = waves.later_rows(&data, &people)?;
        let found: Vec<bool> = rows.iter().map(|&row| later_rows[row as usize].is_some()).collect();

        let classes = self.classes(&data, &y, panel.as_ref(), &rows, &found)?;
        if panel.is_some() {
            note_scope(&data, &spec, &waves, rows.len());
        }
        let (mut table, mut data) = (table.clone(), data);
        if let Some(classes) = classes {
            for column in attrition_columns(&classes, &rows, &later_rows) {
                table = table.with_column(column.clone());
                data = data.with_column(column);
            }
            spec.responded = Some(FOUND.to_owned());
            spec.response_classes = vec![CLASS.to_owned()];
        }
        let (periods, later_rows) = (waves.names, Arc::new(later_rows));
        let statistic = Flows { y, shares: self.shares, periods, later_rows };
        let estimate = Estimate { statistic, deff: false, inference: self.inference.clone() };
        let mut report = estimate.analyse(&survey.on(data).of_rows(table, spec, rows), options)?;
        for name in ["followed", "found"] {
            report.summarise(name, report.summary_number(name).map(|count| count.round() as usize));
        }
        Ok(report)
    }
}

impl Transitions {
    fn suits(&self, survey: &SurveyDesign) -> Result<()> {
        let (spec, pnadc) = (survey.spec(), setting("pnadc"));
        let given = [
            ("y", self.y.is_some()),
            ("person", !self.person.is_empty()),
            ("periods", self.periods.is_some()),
        ];
        let is_period = |name: &str| name.eq_ignore_ascii_case(PERIOD);
        let problem = if let Some((name, _)) = given.iter().find(|own| !own.1 && !spec.pnadc) {
            format!("{} must be given, except under {pnadc}", setting(name))
        } else if spec.pnadc && self.periods.as_ref().is_some_and(|own| !is_period(&own.column)) {
            let example = set_to("periods", format!("{PERIOD}=2024Q1,2024Q2"));
            format!("under {pnadc} the periods are those of `{PERIOD}`, as in {example}")
        } else if spec.responded.is_some() && !self.attrition_classes.is_empty() {
            format!(
                "weights are adjusted once, so {} does not go with {}; mark only those who are in \
                 both periods as respondents",
                setting("attrition_classes"),
                setting("responded")
            )
        } else {
            return Ok(());
        };
        Err(Error::usage(problem))
    }

    /// Of many stacked files, those that have the two periods or help to link them.
    fn excerpt(&self, data: &Data, names: &[String]) -> Result<Option<Data>> {
        let Some(periods) = &self.periods else { return Ok(None) };
        if !data.gains_by_excerpt(names)? {
            return Ok(None);
        }
        let (factor, [from, to]) =
            periods.find(&data.unfiltered().read_all(&[&periods.column])?, &[])?;
        // A link may run through any earlier visit of the dwelling.
        let visits = from.saturating_sub(usize::from(pnadc::VISITS) - 1)..to;
        let links = self.person.is_empty();
        data.excerpt(|row| {
            let level = factor.groups().codes()[row] as usize;
            level == from || level == to || links && visits.contains(&level)
        })
    }

    /// The class of each of the followed `rows`, if their weights are to allow for attrition.
    fn classes(
        &self,
        data: &Data,
        y: &str,
        panel: Option<&Panel>,
        rows: &[u32],
        found: &[bool],
    ) -> Result<Option<Groups>> {
        if !self.attrition_classes.is_empty() {
            let frame = data.read_all(&self.attrition_classes)?.take(rows);
            data.note(format!(
                "those found again stand for those lost within classes of {}",
                self.attrition_classes.join(" × ")
            ));
            return Ok(Some(frame.keys(&self.attrition_classes)?.named_groups()));
        }
        let Some(panel) = panel else {
            if found.contains(&false) {
                data.note(format!(
                    "those lost are taken to move like those found in the same state; {} allows \
                     for more than that",
                    setting("attrition_classes")
                ));
            }
            return Ok(None);
        };
        let (mut keys, names) = panel.attrition_keys(rows)?;
        keys.insert(0, data.read_all(&[y])?.take(rows).key(y)?.groups());
        let classes = survey_core::response_classes(&keys, found, LEAST_FOUND)
            .map_err(|error| Error::method("attrition", error))?;
        data.note(format!(
            "those found again stand for those lost within {} classes of {}",
            classes.count(),
            [&[y], &names[..]].concat().join(" × ")
        ));
        Ok(Some(classes))
    }
}

fn note_scope(data: &Data, spec: &DesignSpec, waves: &Waves, due: usize) {
    let Waves { names: [first, second], rows } = waves;
    data.note(format!(
        "PNAD Contínua: {due} of the {} people of {first} are due back in {second}",
        rows[0].len()
    ));
    if spec.margins.is_empty() {
        data.note(
            "the weights are not calibrated again, since the table lacks the projections or is an \
             extract"
                .to_owned(),
        );
    }
}

/// The table's columns [`FOUND`] and [`CLASS`]; `classes` are those of its followed `rows`.
fn attrition_columns(classes: &Groups, rows: &[u32], later_rows: &[Option<u32>]) -> [Column; 2] {
    let mut codes = vec![0; later_rows.len()];
    rows.iter().zip(classes.codes()).for_each(|(&row, &class)| codes[row as usize] = class);
    let labels = (0..classes.count()).map(|class| Some(classes.label(class)));
    [
        Column::of_booleans(FOUND, later_rows.iter().map(Option::is_some)),
        Column::of_texts(CLASS, labels).take(&codes),
    ]
}
