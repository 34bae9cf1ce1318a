//! How a result is presented. None of it changes a number.

use amostra_render::{Layout, Locale};

use crate::figure::Figure;
use crate::message::setting;
use crate::settings::{Settings, choices};
use crate::{Error, Result};

/// A double holds no more.
const MOST_DIGITS: usize = 15;

choices!(Locale { "en" | "en-us" | "en-gb" => English, "pt-BR" | "pt-br" | "pt_br" | "pt" => Brazilian });

/// How a result's table and plot are presented.
///
/// ```
/// use amostra::report::Style;
/// use amostra::survey::{DesignSpec, Statistic, Survey};
/// use amostra::{Data, Options};
///
/// let cars = Data::open("../../fixtures/mtcars.csv")?;
/// let mean = Survey::new(DesignSpec::default(), Statistic::Mean { y: vec!["mpg".into()] });
/// let report = mean.run(&cars, &Options::by(&["cyl", "am"]))?;
/// let style = Style { wide: vec!["am".into()], digits: Some(1), ..Style::default() };
/// assert!(report.document_as(&style)?.to_string().contains("22.9 ("));
/// # Ok::<(), amostra::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Style {
    /// The title of the table and the plot.
    #[setting(section = "Tables and plots")]
    pub title: Option<String>,
    /// The language of headings, and the marks in numbers.
    #[setting(value = "en|pt-BR")]
    pub locale: Locale,
    /// Show estimates as percentages.
    pub percent: bool,
    /// Give each value of these keys a column of estimates, with their standard errors.
    #[setting(value = "A,B")]
    pub wide: Vec<String>,
    /// Decimals of the estimates that a table shows.
    pub digits: Option<usize>,
    /// Show the codes beside their labels.
    pub codes: bool,
    /// The name of a plot's horizontal axis.
    pub x_label: Option<String>,
    /// The name of its vertical axis.
    pub y_label: Option<String>,
}

impl Style {
    /// Refuses settings that no result could follow.
    ///
    /// # Errors
    /// [`Error::Usage`].
    pub fn check(&self) -> Result<()> {
        if self.digits.is_some_and(|digits| digits > MOST_DIGITS) {
            return Err(Error::usage(format!("{} is at most {MOST_DIGITS}", setting("digits"))));
        }
        Ok(())
    }

    /// The figure in this style.
    pub fn apply(&self, mut figure: Figure) -> Figure {
        figure.title = self.title.clone().unwrap_or(figure.title);
        figure.x.label = self.x_label.clone().unwrap_or(figure.x.label);
        figure.y.label = self.y_label.clone().unwrap_or(figure.y.label);
        figure
    }

    pub(super) fn layout(&self) -> Layout {
        let Self { digits, percent, codes, locale, .. } = *self;
        Layout { digits, percent, codes, locale }
    }
}
