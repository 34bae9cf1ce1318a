//! Every analysis by name, for the interfaces that take settings by name.
//!
//! ```
//! use amostra::command::{Call, Command, Input};
//! use amostra::settings::Given;
//!
//! let mut call = Call::new(Input::Files(vec!["../../fixtures/mtcars.csv".into()]));
//! call.arguments.push("formula", Given::Text("mpg ~ wt".into()));
//! let report = Command::named("lm").unwrap().run(call)?;
//! assert!((report.numbers("estimate")?[1] + 5.344472).abs() < 1e-6);
//! # Ok::<(), amostra::Error>(())
//! ```

mod call;
mod list;
mod overwrite;
mod reading;
mod selection;
pub mod watch;

use std::fmt;

pub use call::{Call, Input};
pub use list::COMMANDS;
pub(crate) use overwrite::check_outputs;
pub use reading::{Format, Reading, Separator};
pub use selection::{JoinKey, Joined, LevelOrder, Selection};

use crate::message::setting;
use crate::settings::{Described, Kind, describe};
use crate::smoothing::UnderDesign;
use crate::survey::{DesignSpec, SurveyDesign};
use crate::{Analysis, Data, Error, Options, Report, Result};
use call::Opened;

/// An analysis, with its settings described and filled by name.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Command {
    /// Its words, such as `survey mean`.
    pub name: &'static str,
    /// What it does, in a line.
    pub about: &'static str,
    /// What it works on.
    pub takes: Takes,
    /// Settings of its struct, or of [`Options`], that mean nothing to it.
    without: &'static str,
    /// Settings that it needs, although its struct has a default for them.
    requiring: &'static str,
    describe: fn() -> Vec<Described>,
    run: fn(Call) -> Result<Report>,
}

/// What a [`Command`] works on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    /// Only its settings.
    Nothing,
    /// A table.
    Table,
    /// A table with a survey's design. One that is given no design takes the rows as independent.
    Design,
}

impl Command {
    const fn of<A: Analysis<Subject: Opened>>(name: &'static str) -> Self {
        Self {
            name,
            about: A::ABOUT,
            takes: A::Subject::TAKES,
            without: "",
            requiring: "",
            describe: describe::<A>,
            run: run::<A>,
        }
    }

    /// One that follows a survey's design if it is given any, and otherwise takes a plain table.
    const fn either<A>(name: &'static str) -> Self
    where
        A: Analysis<Subject = Data>,
        UnderDesign<A>: Analysis<Subject = SurveyDesign>,
    {
        Self { takes: Takes::Design, run: run_either::<A>, ..Self::of::<A>(name) }
    }

    const fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    const fn without(self, without: &'static str) -> Self {
        Self { without, ..self }
    }

    const fn requiring(self, requiring: &'static str) -> Self {
        Self { requiring, ..self }
    }

    /// The command of these words.
    pub fn named(name: &str) -> Option<&'static Self> {
        COMMANDS.iter().find(|command| command.name == name)
    }

    /// The settings of the question: its own, then those of [`Options`] that it uses.
    pub fn settings(&self) -> Vec<Described> {
        let mut all = [(self.describe)(), describe::<Options>()].concat();
        all.retain(|each| !self.without.split_whitespace().any(|name| name == each.setting.name));
        if !all.iter().any(|each| each.setting.name == "by") {
            all.retain(|each| each.setting.name != "totals");
        }
        for each in &mut all {
            if self.requiring.split_whitespace().any(|name| name == each.setting.name) {
                each.setting.required = true;
                each.default = serde_json::Value::Null;
            }
        }
        all
    }

    /// The setting, such as `y`, whose column a bare vector stands for.
    pub fn variable(&self) -> Option<&'static str> {
        let first = self.settings().into_iter().next()?;
        (first.kind == Kind::Column && first.setting.name.len() == 1).then_some(first.setting.name)
    }

    /// The settings of what it works on: [`Selection`], [`Reading`] and any [`DesignSpec`].
    pub fn input_settings(&self) -> Vec<Described> {
        let table = || [describe::<Selection>(), describe::<Reading>()].concat();
        match self.takes {
            Takes::Nothing => Vec::new(),
            Takes::Table => table(),
            Takes::Design => [design_settings((self.describe)()), table()].concat(),
        }
    }

    /// Opens the input, fills the settings and runs the analysis.
    ///
    /// # Errors
    /// An unknown or faulty argument, an output that would replace an input, and those of the
    /// analysis.
    pub fn run(&self, call: Call) -> Result<Report> {
        let given = |name: &&str| call.arguments.has(name);
        if let Some(name) = self.requiring.split_whitespace().find(|name| !given(name)) {
            return Err(Error::usage(format!("{} must be given", setting(name))));
        }
        // An interface may hand every command the level and the seed of its whole run.
        let is_shared = |name: &&str| ["level", "seed"].contains(name);
        if let Some(name) = self.without.split_whitespace().find(|n| given(n) && !is_shared(n)) {
            return Err(Error::usage(format!("`{}` takes no {}", self.name, setting(name))));
        }
        (self.run)(call)
    }
}

fn run<A: Analysis<Subject: Opened>>(mut call: Call) -> Result<Report> {
    let data = (A::Subject::TAKES != Takes::Nothing).then(|| call.table()).transpose()?;
    let options = call.take_options(data.as_ref())?;
    let subject = A::Subject::open(&mut call, data.clone(), &options)?;
    let analysis: A = call.take(data.as_ref())?;
    let inputs = call.finish()?;
    let mut report = crate::answer(&analysis, &subject, &options)?;
    report.inputs = inputs;
    Ok(report)
}

fn run_either<A>(mut call: Call) -> Result<Report>
where
    A: Analysis<Subject = Data>,
    UnderDesign<A>: Analysis<Subject = SurveyDesign>,
{
    let of_design = design_settings(describe::<A>());
    call.arguments.drop_defaults(&of_design);
    let is_given = |each: &Described| call.arguments.has(each.setting.name);
    if matches!(call.input, Input::Design(_)) || of_design.iter().any(is_given) {
        run::<UnderDesign<A>>(call)
    } else {
        run::<A>(call)
    }
}

/// The settings of a design, less those that an analysis has as its `own`.
fn design_settings(own: Vec<Described>) -> Vec<Described> {
    let mut all = describe::<DesignSpec>();
    all.retain(|each| own.iter().all(|own| own.setting.name != each.setting.name));
    all
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Command").field("name", &self.name).finish_non_exhaustive()
    }
}
