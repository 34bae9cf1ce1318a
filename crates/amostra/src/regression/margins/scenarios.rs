//! A model's columns under each value of the moved ones.

use regress::{Margins, Scenario};
use stat_formula::{Column, FittedFormula, Kind, ModelMatrix, Values};
use stat_math::vector::variance;
use stat_types::Groups;

use super::Moves;
use super::moved::{Moved, Scale};
use crate::message::{set_to, setting};
use crate::regression::inputs::predictors;
use crate::{Error, Frame, Result};

/// Each takes up to 50 bytes.
const MOST_PREDICTIONS: usize = 100_000_000;
/// Half the step of a slope, as a share of the value. It balances curvature against rounding.
const STEP: f64 = 1e-5;
/// A term that moves by this share of its range within one step has jumped.
const JUMP: f64 = 0.05;

/// What [`Margins`] borrow.
pub(crate) struct Scenarios {
    /// The model's rows that are alike in every column, if many are.
    profiles: Option<Groups>,
    rows: usize,
    parts: Vec<Part>,
}

enum Part {
    Predicted(Vec<(String, ModelMatrix)>),
    Differences(ModelMatrix, Vec<(String, ModelMatrix)>),
    Slope(String, [ModelMatrix; 2], Vec<f64>),
}

impl Moves {
    /// For the model that has this `formula` on these rows.
    pub fn scenarios(&self, frame: &Frame, formula: &FittedFormula) -> Result<Scenarios> {
        let predictors = formula.terms().predictor_columns();
        let mut frame = frame.only(&[predictors, self.columns()].concat())?;
        let profiles = profiles(&frame);
        if let Some(profiles) = &profiles {
            let mut examples = vec![0; profiles.count()];
            profiles.codes().iter().zip(0..).for_each(|(&code, row)| examples[code as usize] = row);
            frame = frame.take(&examples);
        }
        let mut spare = MOST_PREDICTIONS;
        let part =
            |moved| Builder { moved, frame: &frame, formula }.part(self.are_effects, &mut spare);
        let parts = self.columns.iter().map(part).collect::<Result<_>>()?;
        Ok(Scenarios { profiles, rows: frame.len(), parts })
    }
}

fn profiles(frame: &Frame) -> Option<Groups> {
    // The first rows show a column of many values sooner than all of them do.
    let head: Vec<u32> = (0..frame.len().min(3_000) as u32).collect();
    let is_varied = |column: &Column| 3 * column.take(&head).groups().count() > head.len();
    (!frame.columns().iter().any(is_varied)).then_some(())?;
    let are_few = |all: &Groups| 2 * all.count() <= frame.len();
    let mut each = frame.columns().iter().map(Column::groups);
    let first = each.next().filter(are_few)?;
    each.try_fold(first, |all, own| Some(all.cross(&own).ok()?.0).filter(are_few))
}

impl Scenarios {
    pub fn margins(&self) -> Margins<'_> {
        fn scenario(matrix: &ModelMatrix, rows: usize) -> Scenario<'_> {
            let scenario = Scenario::new(predictors(matrix, rows));
            match matrix.offset() {
                Some(offset) => scenario.offset(offset),
                None => scenario,
            }
        }
        let mut margins = Margins::new();
        if let Some(profiles) = &self.profiles {
            margins = margins.profiles(profiles);
        }
        let scenario = |matrix| scenario(matrix, self.rows);
        for part in &self.parts {
            margins = match part {
                Part::Predicted(all) => all
                    .iter()
                    .fold(margins, |margins, (name, at)| margins.predicted(name, scenario(at))),
                Part::Differences(reference, others) => {
                    let others = others.iter().map(|(name, at)| (name.clone(), scenario(at)));
                    margins.differences(scenario(reference), others)
                }
                Part::Slope(name, ends, steps) => {
                    margins.slope(name, ends.each_ref().map(scenario), steps.clone())
                }
            };
        }
        margins
    }
}

struct Builder<'a> {
    moved: &'a Moved,
    frame: &'a Frame,
    formula: &'a FittedFormula,
}

impl Builder<'_> {
    /// Takes its predictions from those that are `spare`.
    fn part(&self, is_effect: bool, spare: &mut usize) -> Result<Part> {
        let Moved { name, scale, .. } = self.moved;
        let mut take = |values: usize| {
            let found = values.saturating_mul(self.frame.len());
            *spare = spare.checked_sub(found).ok_or_else(|| {
                Error::data(format!(
                    "the {values} values of `{name}` would take {found} predictions; the limit for \
                     all columns together is {MOST_PREDICTIONS}"
                ))
            })?;
            Ok::<_, Error>(())
        };
        if is_effect && matches!(scale, Scale::Number(_)) {
            take(2)?;
            return self.slope();
        }
        let (values, labels, chosen) = self.moved.points(self.frame)?;
        take(chosen.len())?;
        let mut all = Vec::new();
        for &at in &chosen {
            let frame =
                self.moved.to(self.frame, values.take(&vec![at as u32; self.frame.len()]))?;
            let matrix =
                self.formula.values(&frame).and_then(|values| self.formula.matrix(&values));
            let matrix = matrix.map_err(|error| {
                Error::data(format!("with `{name}` at {}, {error}", labels[at]))
            })?;
            all.push((format!("{name}[{}]", labels[at]), matrix));
        }
        if !is_effect {
            return Ok(Part::Predicted(all));
        } else if all.len() < 2 {
            return Err(Error::data(format!(
                "`{name}` has one value in these rows, and so no effect"
            )));
        }
        let (_, reference) = all.remove(self.reference(&labels));
        if *scale == Scale::Binary {
            all[0].0.clone_from(name);
        }
        Ok(Part::Differences(reference, all))
    }

    /// The model's own reference level, or else the first.
    fn reference(&self, labels: &[String]) -> usize {
        let variables = self.formula.terms().variables().iter().zip(self.formula.encodings());
        let mut own = variables.filter(|(variable, _)| variable.name() == self.moved.name);
        let level = own
            .find_map(|(_, encoding)| encoding.reference())
            .filter(|_| self.moved.scale == Scale::Levels);
        level.and_then(|level| labels.iter().position(|label| *label == level.name)).unwrap_or(0)
    }

    fn slope(&self) -> Result<Part> {
        let name = &self.moved.name;
        let x = self.frame.numbers(name)?;
        let known: Vec<f64> = x.iter().copied().filter(|x| !x.is_nan()).collect();
        let spread = Some(variance(&known).sqrt()).filter(|spread| spread.is_normal());
        let spread = spread.ok_or_else(|| {
            Error::data(format!("`{name}` has one value in these rows, and so no effect"))
        })?;
        // A step in proportion to a small value stays inside the domain of its logarithm.
        let half_step = |x: f64| (STEP * x.abs().clamp(1e-3 * spread, spread)).max(1e-13 * x.abs());
        let ends =
            [-1.0, 1.0].map(|side| x.iter().map(|&x| x + side * half_step(x)).collect::<Vec<_>>());
        let step = |(low, high): (&f64, &f64)| if low.is_nan() { 1.0 } else { high - low };
        let steps = ends[0].iter().zip(&ends[1]).map(step).collect();

        let no_slope = |term: &str| {
            Error::data(format!(
                "`{term}` has no slope in `{name}` at some rows; in place of {}, compare values with {}",
                setting("effects"),
                set_to("predicted", format!("{name}=A,B"))
            ))
        };
        let [below, above] =
            ends.map(|end| self.moved.to(self.frame, Column::of_numbers(name, end)));
        let (below, above) = (below?, above?);
        let moving = self.moved.moving();
        let variables = self.formula.terms().variables();
        for (variable, encoding) in variables.iter().zip(self.formula.encodings()) {
            let moves = |column: &String| {
                self.frame.column(column).is_ok_and(|own| moving.contains(&own.name()))
            };
            let is_smooth =
                |frame| variable.evaluate(frame).is_ok_and(|own| own.kind() == Kind::Number);
            if variable.columns().iter().any(moves)
                && !(encoding.levels().is_empty() && is_smooth(&below) && is_smooth(&above))
            {
                return Err(no_slope(variable.name()));
            }
        }
        let values = [self.formula.values(&below)?, self.formula.values(&above)?];
        if let Some(at) = values[0].iter().zip(&values[1]).position(|(low, high)| jumps(low, high))
        {
            return Err(no_slope(variables[at].name()));
        }
        let matrices = [self.formula.matrix(&values[0])?, self.formula.matrix(&values[1])?];
        Ok(Part::Slope(name.clone(), matrices, steps))
    }
}

fn jumps(below: &Values, above: &Values) -> bool {
    let (Values::Numbers { numbers: below, .. }, Values::Numbers { numbers: above, .. }) =
        (below, above)
    else {
        return false;
    };
    let (mut least, mut greatest, mut widest) = (f64::MAX, f64::MIN, 0.0_f64);
    for (&low, &high) in below.iter().zip(above.iter()) {
        least = least.min(low);
        greatest = greatest.max(low);
        widest = widest.max((high - low).abs());
    }
    widest > JUMP * (greatest - least)
}
