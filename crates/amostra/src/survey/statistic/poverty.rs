use stat_types::Significant;
use survey_core::PovertyLine;

use super::variables::Measures;
use super::{Estimand, Estimated, Term};
use crate::message::setting;
use crate::settings::{Given, Kind, Settings, Value};
use crate::survey::{Sample, SurveyDesign};
use crate::{Data, Error, Result};

/// The share below a poverty line, the poverty gap or its severity.
///
/// These are the measures of Foster, Greer and Thorbecke.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Poverty {
    /// Incomes.
    #[setting(required, kind = Column)]
    pub y: Vec<String>,
    /// Poverty line, or a column of each row's own; those strictly below it are poor.
    #[setting(value = "X|COL")]
    pub line: Option<Line>,
    /// The line as a share of the whole population's median, such as 0.6. Its error counts.
    #[setting(value = "SHARE", excludes = "line")]
    pub relative: Option<f64>,
    /// 0 for the share of the poor, 1 for the gap, 2 for its severity.
    pub alpha: f64,
}

/// A poverty line that is known.
#[derive(Debug, Clone, PartialEq)]
pub enum Line {
    /// The same for everyone.
    Amount(f64),
    /// Each row's own.
    Column(String),
}

impl Value for Line {
    const KIND: Kind = Kind::Text;

    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String> {
        let text = given.text()?;
        match text.trim().parse() {
            Ok(amount) => Ok(Self::Amount(amount)),
            Err(_) if data.is_none_or(|data| data.resolve(&text).is_ok()) => Ok(Self::Column(text)),
            Err(_) => Err("give a number, or the name of a column".to_owned()),
        }
    }

    fn show(&self) -> serde_json::Value {
        match self {
            Self::Amount(amount) => amount.show(),
            Self::Column(name) => name.show(),
        }
    }
}

impl Poverty {
    fn title(&self, incomes: &Measures, line: &str) -> String {
        match self.alpha {
            0.0 => format!("Share with {} below {line}", incomes.listed()),
            alpha => {
                format!("Poverty in {}: FGT({alpha}) with the line at {line}", incomes.listed())
            }
        }
    }

    fn below_median(&self, sample: &Sample, incomes: &Measures, share: f64) -> Result<Estimated> {
        let design = sample.design();
        let medians = sample.estimate_overall(incomes.values.iter().map(|y| design.median(y)))?;
        let (mut queries, mut lines) = (Vec::new(), Vec::new());
        for ((name, y), of) in incomes.names.iter().zip(&incomes.values).zip(&medians) {
            let Some(median) = of.value().filter(|&median| median > 0.0) else {
                return Err(Error::data(format!(
                    "`{name}` has no positive median to draw a line from"
                )));
            };
            let figure =
                if medians.len() == 1 { "line".to_owned() } else { format!("line_{name}") };
            lines.push((figure, share * median));
            queries.push(design.poverty(y, PovertyLine::Relative { share, of }, self.alpha));
        }
        let title =
            self.title(incomes, &format!("{}% of the median", Significant(100.0 * share, 10)));
        let terms = incomes.names.iter().map(|name| Term::named(name)).collect();
        Ok(Estimated { figures: lines, ..Estimated::new(title, terms, sample.estimate(queries)?) })
    }
}

impl Estimand for Poverty {
    const COMMAND: &'static str = "survey poverty";
    const HAS_DEFF: bool = true;

    fn columns(&self) -> Vec<String> {
        let mut columns = self.y.clone();
        if let Some(Line::Column(name)) = &self.line {
            columns.push(name.clone());
        }
        columns
    }

    fn suits(&self, _: &SurveyDesign) -> Result<()> {
        if self.line.is_none() && self.relative.is_none() {
            let [line, relative] = ["line", "relative"].map(setting);
            return Err(Error::usage(format!("{line} or {relative} must be given")));
        }
        Ok(())
    }

    fn estimate(&self, sample: &Sample) -> Result<Estimated> {
        let incomes = Measures::read(&sample.frame, &self.y)?;
        let lines: Vec<f64>;
        let (line, words) = match &self.line {
            Some(Line::Amount(line)) => {
                (PovertyLine::Fixed(*line), Significant(*line, 10).to_string())
            }
            Some(Line::Column(name)) => {
                // A row that the question leaves out needs no line.
                let in_scope = |(row, &line)| if sample.is_in_scope(row) { line } else { f64::NAN };
                lines = sample.frame.numbers(name)?.iter().enumerate().map(in_scope).collect();
                (PovertyLine::ByRow(&lines), name.clone())
            }
            None => return self.below_median(sample, &incomes, self.relative.unwrap_or(f64::NAN)),
        };
        let title = self.title(&incomes, &words);
        incomes.estimate(sample, title, |y| sample.design().poverty(y, line, self.alpha))
    }
}
