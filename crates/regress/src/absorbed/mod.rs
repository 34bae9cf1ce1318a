//! Effects that are absorbed: taken out of the columns, and never estimated as coefficients.

mod effects;
mod elimination;
mod passes;
mod singletons;
mod system;

use rand::RngExt;
use stat_math::random::fast_stream;
use stat_math::vector::add_scaled;
use stat_types::{Groups, Progress, check_length};

use crate::kernels::per_row;
use crate::regression::Problem;
use crate::{Equation, Error, Family, MAX_COLUMNS, Predictors, Regression};
pub use effects::is_nested;
use effects::{Effects, Projection};
use passes::{Batch, LANES};
pub use singletons::without_singletons;

/// The most numbers that the columns may have once the effects are out of them: 4 GB.
pub const MAX_ABSORBED_CELLS: usize = 500_000_000;

/// A column is absorbed when under this share of its squared spread is left, as in R's `lm`.
const ABSORBED: f64 = 1e-14;
/// The same among columns that an iteration has left with errors of their own.
const COLLINEAR_AFTER_ITERATING: f64 = 1e-11;

/// A response and its predictors, less their fit on an effect for each level of some factors.
/// Least squares on what is left gives the coefficients of the model with all those effects
/// (Frisch, Waugh and Lovell), as `feols` of R's fixest does.
///
/// Standard errors count the effects as fixest does: one, and one for each level past a factor's
/// first, except in factors that are nested in the clusters. Rows that are alone in a level add
/// nothing to the estimates; leave them out with [`without_singletons`].
///
/// ```
/// use regress::{Absorbed, Groups, Predictors, Progress};
///
/// let person = [Groups::of(&["a", "a", "b", "b", "c", "c"])];
/// let x = Predictors::new(6).numbers("hours", vec![1.0, 2.0, 4.0, 5.0, 2.0, 3.0]);
/// let pay = [10.0, 11.0, 30.0, 33.0, 5.0, 7.0];
/// let within = Absorbed::new(&x, &pay, &person, None, Progress::NONE)?;
/// let slope = within.regression().fit()?.coefficients().get("hours").unwrap();
/// assert!((slope.value() - 2.0).abs() < 1e-12);
/// # Ok::<(), regress::Error>(())
/// ```
#[derive(Debug)]
pub struct Absorbed<'a> {
    pub(crate) effects: Effects<'a>,
    /// The columns keep their positions, and an absorbed one is zero.
    x: Predictors<'static>,
    y: Vec<f64>,
    /// The effects in the response and then in each column, the intercept apart.
    projections: Vec<Projection>,
    is_absorbed: Vec<bool>,
    has_intercept: bool,
}

/// The effect of each level of the absorbed factors. Only sums of one from each factor have a
/// meaning.
#[derive(Debug, Clone, PartialEq)]
pub struct LevelEffects {
    values: Vec<Vec<f64>>,
    /// Random effects that add up to zero in every row of the fit. Over a combination of levels
    /// that the rows do not determine, they add up to something else.
    slack: Vec<Vec<f64>>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    LevelEffects { values: Vec<Vec<f64>>, slack: Vec<Vec<f64>> },
    |effects| {
        effects.values.iter().map(Vec::len).eq(effects.slack.iter().map(Vec::len))
            && effects.values.iter().flatten().all(|value| value.is_finite())
    }
);

impl<'a> Absorbed<'a> {
    /// Takes the effects of `factors` out of `x` and `y`.
    ///
    /// # Errors
    /// Those of [`Regression::solve`] on its inputs; no factor; columns of more than
    /// [`MAX_ABSORBED_CELLS`]; a response that the effects leave nothing of; or no convergence.
    pub fn new(
        x: &Predictors,
        y: &[f64],
        factors: &[Groups],
        weights: Option<&'a [f64]>,
        progress: &Progress,
    ) -> Result<Self, Error> {
        Problem::new(x, y, weights, Family::Gaussian).check(false)?;
        let (rows, names) = (y.len(), x.names());
        if names.len() > MAX_COLUMNS {
            return Err(Error::TooManyColumns { columns: names.len(), limit: MAX_COLUMNS });
        }
        if rows.saturating_mul(names.len()) > MAX_ABSORBED_CELLS {
            return Err(Error::TooManyToAbsorb { rows, columns: names.len() });
        }
        for factor in factors {
            check_length("codes of an absorbed factor", rows, factor.len())?;
        }
        let effects = Effects::new(factors, weights)?;

        // `None` stands for the response.
        let slopes = (usize::from(x.has_intercept())..names.len()).map(Some);
        let all: Vec<Option<usize>> = [None].into_iter().chain(slopes).collect();
        let (mut projections, mut left) = (Vec::new(), Vec::new());
        for own in all.chunks(LANES) {
            let values = own.iter().map(|column| column.map_or(y.into(), |at| x.values(at)));
            let values: Vec<_> = values.collect();
            let batch = Batch::new(&values, weights);
            let projection = effects.project(&batch, progress)?;
            if let Some(lane) = (0..own.len()).find(|&lane| !projection.is_measured(lane)) {
                return Err(own[lane].map_or_else(
                    || Error::Magnitude { what: "the response".into() },
                    |column| x.fault_in(column),
                ));
            }
            let (columns, squares) = effects.residuals(&batch, &projection, own.len());
            left.extend(columns.into_iter().enumerate().map(|(lane, column)| {
                (squares[lane] > ABSORBED * projection.spread[lane]).then_some(column)
            }));
            projections.push(projection);
        }

        let y = left.remove(0).ok_or(Error::AbsorbedResponse)?;
        if x.has_intercept() {
            left.insert(0, None);
        }
        let is_absorbed = left.iter().map(Option::is_none).collect();
        let mut within = Predictors::of_columns(rows, names, left);
        if effects.iterates() {
            within.collinear = COLLINEAR_AFTER_ITERATING;
        }
        let has_intercept = x.has_intercept();
        Ok(Self { effects, x: within, y, projections, is_absorbed, has_intercept })
    }

    /// Least squares on what is left, with the weights. The intercept, and any other column that
    /// [is absorbed](Self::is_absorbed), keeps its place and has no estimate.
    pub fn regression(&self) -> Regression<'_> {
        let problem = Problem::new(&self.x, &self.y, self.effects.weights, Family::Gaussian);
        Regression::of(Problem { absorbed: Some(self), ..problem })
    }

    /// Whether the effects span a column of the predictors.
    pub fn is_absorbed(&self, column: usize) -> bool {
        self.is_absorbed.get(column) == Some(&true)
    }

    /// The number of levels that have weight, in each factor.
    pub fn levels(&self) -> &[usize] {
        &self.effects.levels
    }

    /// The most steps that any column took; 0 where one factor's means are all it needs.
    pub fn iterations(&self) -> usize {
        self.projections.iter().map(|projection| projection.iterations).max().unwrap_or(0)
    }

    /// The weighted squares of the original response around its mean.
    pub(crate) fn total_squares(&self) -> f64 {
        self.projections[0].spread[0]
    }

    /// The effects that go with the coefficients of a [`regression`](Self::regression).
    ///
    /// # Errors
    /// An equation of other columns, no convergence, or cancellation.
    pub fn level_effects(
        &self,
        equation: &Equation,
        progress: &Progress,
    ) -> Result<LevelEffects, Error> {
        check_length("coefficients", self.is_absorbed.len(), equation.coefficients().len())?;
        let factors = &self.effects.factors;
        let mut values: Vec<Vec<f64>> = factors.iter().map(|f| vec![0.0; f.count()]).collect();
        let mut slack = values.clone();
        let slopes = &equation.coefficients()[usize::from(self.has_intercept)..];
        let multiples = [1.0].into_iter().chain(slopes.iter().map(|slope| -slope.unwrap_or(0.0)));
        for (at, multiple) in multiples.enumerate() {
            self.add_effects(&self.projections[at / LANES], at % LANES, multiple, &mut values);
        }
        if factors.len() > 1 {
            // Random effects, less those that are found again from their sums in the rows.
            let mut rng = fast_stream(0.into(), 0);
            slack.iter_mut().flatten().for_each(|value| *value = rng.random());
            let sums = per_row(
                self.y.len(),
                || (),
                |(), rows, out| {
                    for (factor, slack) in factors.iter().zip(&slack) {
                        for (out, &code) in out.iter_mut().zip(&factor.codes()[rows.clone()]) {
                            *out += slack[code as usize];
                        }
                    }
                },
            );
            let sums = [sums];
            let found = self.effects.project(&Batch::new(&sums, self.effects.weights), progress)?;
            self.add_effects(&found, 0, -1.0, &mut slack);
        }
        for (slack, weights) in slack.iter_mut().zip(&self.effects.level_weights) {
            let unseen = slack.iter_mut().zip(weights).filter(|(_, weight)| **weight == 0.0);
            unseen.for_each(|(slack, _)| *slack = f64::MAX);
        }
        Ok(LevelEffects { values, slack })
    }

    fn add_effects(&self, from: &Projection, lane: usize, multiple: f64, all: &mut [Vec<f64>]) {
        for (position, (&factor, table)) in self.effects.solved.iter().zip(&from.tables).enumerate()
        {
            let centre = if position == 0 { from.centre[lane] } else { 0.0 };
            let own: Vec<f64> = table.iter().map(|lanes| lanes[lane] + centre).collect();
            add_scaled(multiple, &own, &mut all[factor]);
        }
    }
}

impl LevelEffects {
    /// The number of levels of each factor.
    pub fn counts(&self) -> Vec<usize> {
        self.values.iter().map(Vec::len).collect()
    }

    /// The sum of the effects of one level of each factor. `None` if a code is out of range, or
    /// if the fit does not determine the sum, as for a worker and a firm that no moves connect.
    pub fn sum(&self, codes: impl IntoIterator<Item = u32>) -> Option<f64> {
        /// The slack of a level is between 0 and 1 or so, and is found to many more digits.
        const NO_SLACK: f64 = 1e-5;
        let (mut codes, mut sum, mut slack) = (codes.into_iter(), 0.0, 0.0);
        for (values, slacks) in self.values.iter().zip(&self.slack) {
            let code = codes.next()? as usize;
            sum += values.get(code)?;
            slack += slacks[code];
        }
        (slack.abs() < NO_SLACK).then_some(sum)
    }
}
