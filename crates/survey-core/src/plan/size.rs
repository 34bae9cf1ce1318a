//! The sample size for a precision, and the precision of a sample size.

use stat_math::inference::critical_value;
use stat_types::Level;

use super::{PlanError, check_setting};

const TINY: f64 = f64::MIN_POSITIVE;
const BELOW_ONE: f64 = 1.0_f64.next_down();

/// How many units to contact in order to estimate a mean or a proportion.
///
/// For a target standard error s, n₀ = deff · (S/s)² respondents are needed from an infinite
/// population, and n₀/(1 + n₀/N) from one of N. That is divided by the response rate and rounded up.
///
/// ```
/// use survey_core::SampleSize;
///
/// let poll = SampleSize::proportion(0.5);
/// assert_eq!(poll.for_margin(0.03)?, 1068);
/// assert!((poll.margin(2_000)? - 0.0219).abs() < 1e-4);
/// # Ok::<(), survey_core::PlanError>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SampleSize {
    variable: Variable,
    population: Option<usize>,
    deff: f64,
    response_rate: f64,
    level: Level,
}

#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
enum Variable {
    Proportion(f64),
    Mean { sd: f64, mean: Option<f64> },
}

impl SampleSize {
    /// For a proportion expected near `p`. If nothing is known, 0.5 is the safe choice.
    pub fn proportion(p: f64) -> Self {
        Self::of(Variable::Proportion(p))
    }

    /// For the mean of a variable with this standard deviation.
    pub fn mean(sd: f64) -> Self {
        Self::of(Variable::Mean { sd, mean: None })
    }

    /// For a mean expected near `mean`, which a coefficient of variation needs.
    pub fn mean_near(mean: f64, sd: f64) -> Self {
        Self::of(Variable::Mean { sd, mean: Some(mean) })
    }

    fn of(variable: Variable) -> Self {
        Self { variable, population: None, deff: 1.0, response_rate: 1.0, level: Level::default() }
    }

    /// The number of units in the population; infinite by default.
    #[must_use]
    pub fn population(self, population: usize) -> Self {
        Self { population: Some(population), ..self }
    }

    /// The design effect; 1 by default.
    #[must_use]
    pub fn deff(self, deff: f64) -> Self {
        Self { deff, ..self }
    }

    /// The share of the contacted units that will answer; 1 by default.
    #[must_use]
    pub fn response_rate(self, response_rate: f64) -> Self {
        Self { response_rate, ..self }
    }

    /// The confidence level of the margin of error.
    #[must_use]
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// The units to contact for an interval of ± `margin`.
    ///
    /// # Errors
    /// [`PlanError::Setting`], and [`PlanError::Unreachable`] if the population is too small.
    pub fn for_margin(&self, margin: f64) -> Result<usize, PlanError> {
        let (largest, expected) = match self.variable {
            Variable::Proportion(_) => (0.5, "above 0 and at most 0.5; write 3 points as 0.03"),
            Variable::Mean { .. } => (f64::MAX, "positive"),
        };
        check_setting("the margin of error", margin, TINY..=largest, expected)?;
        self.for_std_error(margin / self.z())
    }

    /// The units to contact for a standard error of `cv` times the estimate.
    ///
    /// # Errors
    /// As [`for_margin`](Self::for_margin), and [`PlanError::Conflict`] without an expected mean.
    pub fn for_cv(&self, cv: f64) -> Result<usize, PlanError> {
        check_setting("the CV", cv, TINY..=BELOW_ONE, "between 0 and 1; write 5% as 0.05")?;
        self.for_std_error(cv * self.expected()?)
    }

    /// The standard error that contacting `n` units buys.
    ///
    /// # Errors
    /// [`PlanError::Setting`], and [`PlanError::TooLarge`] for more units than the population has.
    pub fn std_error(&self, n: usize) -> Result<f64, PlanError> {
        let sd = self.effective_sd()?;
        check_setting("the sample size", n as f64, 1.0..=f64::MAX, "at least 1")?;
        if let Some(available) = self.population.filter(|&population| n > population) {
            return Err(PlanError::TooLarge { n, available });
        }
        Ok(sd * (1.0 / (n as f64 * self.response_rate) - self.per_population()).sqrt())
    }

    /// The margin of error that contacting `n` units buys.
    ///
    /// # Errors
    /// Those of [`std_error`](Self::std_error).
    pub fn margin(&self, n: usize) -> Result<f64, PlanError> {
        Ok(self.z() * self.std_error(n)?)
    }

    /// The coefficient of variation that contacting `n` units buys.
    ///
    /// # Errors
    /// Those of [`std_error`](Self::std_error), and [`PlanError::Conflict`] without an expected
    /// mean.
    pub fn cv(&self, n: usize) -> Result<f64, PlanError> {
        Ok(self.std_error(n)? / self.expected()?)
    }

    fn for_std_error(&self, std_error: f64) -> Result<usize, PlanError> {
        let per_respondent = (std_error / self.effective_sd()?).powi(2) + self.per_population();
        // Rounding must not turn an exact 400 into 401.
        let needed = ((1.0 - 1e-14) / per_respondent / self.response_rate).ceil().max(1.0);
        check_setting("the size needed", needed, 1.0..=1e12, "below 1e12: accept a wider margin")?;
        match (needed as usize, self.population) {
            (needed, Some(population)) if needed > population => {
                Err(PlanError::Unreachable { needed, population })
            }
            (needed, _) => Ok(needed),
        }
    }

    fn z(&self) -> f64 {
        critical_value(self.level, f64::INFINITY)
    }

    fn per_population(&self) -> f64 {
        self.population.map_or(0.0, |population| 1.0 / population as f64)
    }

    fn expected(&self) -> Result<f64, PlanError> {
        match self.variable {
            Variable::Proportion(p) => Ok(p),
            Variable::Mean { mean: Some(mean), .. } => {
                check_setting("the mean", mean.abs(), TINY..=f64::MAX, "a number other than 0")?;
                Ok(mean.abs())
            }
            Variable::Mean { .. } => Err(PlanError::Conflict("a CV needs the expected mean")),
        }
    }

    /// S √deff, once the settings are checked.
    fn effective_sd(&self) -> Result<f64, PlanError> {
        check_setting("the design effect", self.deff, TINY..=f64::MAX, "positive")?;
        let expected = "above 0 and at most 1; write 80% as 0.8";
        check_setting("the response rate", self.response_rate, TINY..=1.0, expected)?;
        let population = self.population.unwrap_or(1) as f64;
        check_setting("the population", population, 1.0..=f64::MAX, "at least 1")?;
        let sd = match self.variable {
            Variable::Proportion(p) => {
                let expected = "between 0 and 1; write 50% as 0.5";
                check_setting("the proportion", p, TINY..=BELOW_ONE, expected)?;
                (p * (1.0 - p)).sqrt()
            }
            Variable::Mean { sd, .. } => {
                check_setting("the standard deviation", sd, TINY..=f64::MAX, "positive")?;
                sd
            }
        };
        Ok(sd * self.deff.sqrt())
    }
}
