//! Fitted trees applied to new data.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use stat_math::parallel::{self, Job};
use stat_types::{Cancelled, Progress, check_length};

use crate::compact::{Compact, Rounding};
use crate::routes::{Routes, first_largest};
use crate::{Dataset, Error, MAX_CLASSES, Predictors, Step, Variable};

/// What a tree or forest needs in order to predict: its trees, predictors and classes.
///
/// Predictors and their levels are matched by name, so new data may order them differently and hold
/// others. A level that the model never saw goes the way of a missing value.
#[derive(Debug, Clone, PartialEq)]
pub struct TreeModel {
    variables: Vec<Variable>,
    classes: Option<Vec<String>>,
    pub(crate) trees: Vec<Routes>,
}

/// What a model says about each of some rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Predictions {
    /// [`width`] means per row; NaN where no tree voted.
    means: Vec<f64>,
    classes: Option<usize>,
    unseen: Vec<Unseen>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Predictions {
        #[serde(with = "stat_types::wire::floats")]
        means: Vec<f64>,
        classes: Option<usize>,
        unseen: Vec<Unseen>,
    },
    |predictions| predictions.classes.is_none_or(|count| (2..=MAX_CLASSES).contains(&count))
        && predictions.means.len().is_multiple_of(width(predictions.classes))
);

/// Levels of one predictor that a model never saw.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Unseen {
    /// The predictor.
    pub predictor: String,
    /// The levels.
    pub levels: Vec<String>,
    /// How many rows hold one of them.
    pub rows: usize,
}

/// How many numbers a row's prediction takes. Two classes need only the share of the second.
pub(crate) fn width(classes: Option<usize>) -> usize {
    classes.filter(|&count| count > 2).unwrap_or(1)
}

impl TreeModel {
    pub(crate) fn fitted(data: &Dataset, trees: Vec<Routes>) -> Self {
        let variables = data.predictors().variables().to_vec();
        Self { variables, classes: data.classes().map(<[_]>::to_vec), trees }
    }

    /// Rebuilds a model from what [`variables`](Self::variables), [`classes`](Self::classes) and
    /// [`trees`](Self::trees) gave.
    ///
    /// # Errors
    /// [`Error::Malformed`] unless every row would reach a leaf that suits the response.
    pub fn from_parts<'a>(
        variables: Vec<Variable>,
        classes: Option<Vec<String>>,
        trees: impl IntoIterator<Item = impl IntoIterator<Item = Step<'a>>>,
    ) -> Result<Self, Error> {
        let count = classes.as_ref().map(Vec::len);
        if count.is_some_and(|count| !(2..=MAX_CLASSES).contains(&count)) {
            return Err(Error::Malformed("the number of classes is impossible"));
        }
        let checked = |steps| Routes::checked(steps, variables.len(), count);
        let trees: Vec<Routes> = trees.into_iter().map(checked).collect::<Result<_, _>>()?;
        if trees.is_empty() || variables.is_empty() {
            return Err(Error::Malformed("there are no trees or no predictors"));
        }
        Ok(Self { variables, classes, trees })
    }

    /// The predictors' names and levels.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The names of the classes in code order; `None` if the response is numbers.
    pub fn classes(&self) -> Option<&[String]> {
        self.classes.as_deref()
    }

    /// The nodes of each tree.
    pub fn trees(&self) -> impl ExactSizeIterator<Item = impl ExactSizeIterator<Item = Step<'_>>> {
        self.trees.iter().map(Routes::steps)
    }

    /// Averages the trees' predictions for each row.
    ///
    /// # Errors
    /// If a predictor is absent, is of the other kind, or differs from the rest in length.
    pub fn predict(&self, predictors: &Predictors) -> Result<Predictions, Error> {
        self.predict_with_progress(predictors, Progress::NONE)
    }

    /// [`predict`](Self::predict) that an observer can cancel.
    ///
    /// # Errors
    /// The same, and [`Error::Cancelled`].
    pub fn predict_with_progress(
        &self,
        predictors: &Predictors,
        progress: &Progress,
    ) -> Result<Predictions, Error> {
        predictors.check()?;
        let (columns, unseen) = self.matched(predictors)?;
        let columns: Vec<&[f64]> = columns.iter().map(AsRef::as_ref).collect();
        let rows = predictors.rows();
        let classes = self.classes.as_ref().map(Vec::len);
        let width = width(classes);

        // Each tree in turn passes over a block of rows, which is large so that its nodes are reused.
        let work = rows * self.trees.len();
        let rounding = Rounding::new(&columns);
        let compact = rounding
            .as_ref()
            .and_then(|rounding| Some((rounding, self.compact(rounding, rows, progress)?)));
        let most = ((1 << 19) / columns.len()).max(64);
        let block = rows
            .div_ceil(rows.div_ceil(most).max(1).next_multiple_of(parallel::threads(work)))
            .max(1);
        let mut means = vec![0.0; rows * width];
        let predict_block = |index: usize, totals: &mut [f64]| {
            let rows = index * block..index * block + totals.len() / width;
            let mut add = |tree: &Routes, leaves: &[u32]| {
                for (&leaf, totals) in leaves.iter().zip(totals.chunks_exact_mut(width)) {
                    tree.add_leaf(leaf, totals);
                }
                progress.check()
            };
            if let Some((rounding, compact)) = &compact {
                let (cases, keys) = (Vec::from_iter(0..rows.len() as u32), rounding.keys(rows));
                for (tree, compact) in self.trees.iter().zip(compact) {
                    add(tree, &compact.leaves(&keys, &cases))?;
                }
            } else {
                self.route_exactly(&columns, rows, add)?;
            }
            totals.iter_mut().for_each(|total| *total /= self.trees.len() as f64);
            Ok::<_, Cancelled>(())
        };
        // A block can only fail by being cancelled, which the check below sees.
        let fill = |(): &mut (), index, totals: &mut [f64]| _ = predict_block(index, totals);
        Job::new(progress, work).fill(&mut means, block * width, || (), fill)?;
        progress.check()?;
        Ok(Predictions { means, classes, unseen })
    }

    /// The trees in compact form, if all have one and there are rows enough to repay making it.
    fn compact<'a>(
        &'a self,
        rounding: &Rounding<'a>,
        rows: usize,
        progress: &Progress,
    ) -> Option<Vec<Compact<'a>>> {
        let nodes: usize = self.trees.iter().map(Routes::len).sum();
        if nodes > 2 * rows * self.trees.len() || self.trees.iter().any(Routes::splits_levels) {
            return None;
        }
        let compact = |tree: usize| rounding.compact(&self.trees[tree]);
        Job::new(progress, nodes).map(self.trees.len(), compact).ok()?.into_iter().collect()
    }

    /// Shows `visit` each tree with the leaves that `rows` reach in it.
    fn route_exactly(
        &self,
        columns: &[&[f64]],
        rows: Range<usize>,
        mut visit: impl FnMut(&Routes, &[u32]) -> Result<(), Cancelled>,
    ) -> Result<(), Cancelled> {
        // Copying whole rows does not pay where the trees read few of their values.
        if columns.len() > 16 * self.trees.len() {
            let columns: Vec<_> = columns.iter().map(|column| &column[rows.clone()]).collect();
            let cases = Vec::from_iter(0..rows.len() as u32);
            return self
                .trees
                .iter()
                .try_for_each(|tree| visit(tree, &tree.leaves(&columns, false, &cases)));
        }
        let mut nodes = vec![0; rows.len()];
        let mut values = Vec::with_capacity(rows.len() * columns.len());
        for row in rows {
            values.extend(columns.iter().map(|column| column[row]));
        }
        let (stride, complete) = (columns.len(), !stat_math::vector::sum(&values).is_nan());
        for tree in &self.trees {
            nodes.fill(0);
            tree.route(&mut nodes, complete, |case, predictor| values[case * stride + predictor]);
            visit(tree, &nodes)?;
        }
        Ok(())
    }

    /// The columns in this model's order, with categories in its codes.
    #[expect(clippy::type_complexity, reason = "the pair is taken apart at once")]
    pub(crate) fn matched<'a>(
        &self,
        predictors: &'a Predictors,
    ) -> Result<(Vec<Cow<'a, [f64]>>, Vec<Unseen>), Error> {
        let offered = predictors.variables().iter().zip(predictors.columns());
        let by_name: HashMap<_, _> = offered.map(|column| (&column.0.name, column)).collect();
        let (mut columns, mut unseen) = (Vec::new(), Vec::new());
        for fitted in &self.variables {
            let name = &fitted.name;
            let &(found, values) =
                by_name.get(name).ok_or_else(|| Error::AbsentPredictor(name.clone()))?;
            columns.push(match (&fitted.levels, &found.levels) {
                (known, levels) if known == levels => values.into(),
                (Some(known), Some(levels)) => {
                    let (codes, new) = recode(name, values, levels, known);
                    unseen.extend((new.rows > 0).then_some(new));
                    codes.into()
                }
                _ => {
                    let (fitted, found) = (fitted.kind(), found.kind());
                    return Err(Error::PredictorKind { name: name.clone(), fitted, found });
                }
            });
        }
        Ok((columns, unseen))
    }
}

/// Turns codes of `levels` into codes of `known`, or NaN.
fn recode(name: &str, codes: &[f64], levels: &[String], known: &[String]) -> (Vec<f64>, Unseen) {
    let code_of: HashMap<&String, u32> = known.iter().zip(0..).collect();
    let translated: Vec<Option<&u32>> = levels.iter().map(|level| code_of.get(level)).collect();
    let mut strangers = vec![0; levels.len()];
    let translate = |&code: &f64| match translated.get(code as usize) {
        _ if code.is_nan() => code,
        Some(Some(known)) => f64::from(**known),
        _ => {
            strangers[code as usize] += 1;
            f64::NAN
        }
    };
    let codes = codes.iter().map(translate).collect();
    let met = levels.iter().zip(&strangers).filter(|&(_, &rows)| rows > 0);
    let levels = met.map(|(level, _)| level.clone()).collect();
    (codes, Unseen { predictor: name.into(), levels, rows: strangers.iter().sum() })
}

impl Predictions {
    pub(crate) fn new(means: Vec<f64>, classes: Option<usize>) -> Self {
        Self { means, classes, unseen: Vec::new() }
    }

    /// Predictions of numbers, from any model. NaN marks a row that has none.
    pub fn of_numbers(values: Vec<f64>) -> Self {
        Self::new(values, None)
    }

    /// Predictions of classes from any model, as the probabilities of each class in turn.
    ///
    /// # Errors
    /// If there are fewer than two classes, or their columns differ in length.
    pub fn of_probabilities(classes: &[&[f64]]) -> Result<Self, Error> {
        crate::error::check_within("the number of classes", classes.len(), 2..=MAX_CLASSES)?;
        let rows = classes[0].len();
        classes.iter().try_for_each(|own| check_length("probabilities", rows, own.len()))?;
        let kept = &classes[classes.len() - width(Some(classes.len()))..];
        let means = (0..rows).flat_map(|row| kept.iter().map(move |own| own[row]));
        Ok(Self::new(means.collect(), Some(classes.len())))
    }

    /// Numbers, or class codes that are taken as certain.
    pub(crate) fn certain(values: Vec<f64>, data: &Dataset) -> Self {
        let (classes, width) = (data.classes().map(<[_]>::len), data.width());
        if width == 1 {
            return Self::new(values, classes);
        }
        let share = |code: f64, class: usize| {
            if code.is_nan() { code } else { f64::from(code == class as f64) }
        };
        let means = values.iter().flat_map(|&code| (0..width).map(move |class| share(code, class)));
        Self::new(means.collect(), classes)
    }

    /// [`width`] numbers for each row.
    pub(crate) fn means(&self) -> &[f64] {
        &self.means
    }

    /// The predictions of the given rows.
    pub(crate) fn select(&self, rows: &[u32]) -> Self {
        let width = width(self.classes);
        let means = rows.iter().flat_map(|&row| &self.means[row as usize * width..][..width]);
        Self::new(means.copied().collect(), self.classes)
    }

    /// Checks that there is a prediction of the right kind for each row of `data`.
    pub(crate) fn check(&self, data: &Dataset) -> Result<(), Error> {
        check_length("probabilities of a row", data.width(), width(self.classes))?;
        Ok(check_length("predictions", data.rows(), self.means.len() / data.width())?)
    }

    /// The prediction of each row: a number, or the code of the likeliest class (the first, in a
    /// tie). NaN marks a row that was never out of bag.
    pub fn values(&self) -> Vec<f64> {
        let likeliest = |shares: &[f64]| match *shares {
            [first, ..] if first.is_nan() => first,
            [second] => f64::from(second > 0.5),
            _ => first_largest(shares.iter().copied()) as f64,
        };
        match self.classes {
            None => self.means.clone(),
            Some(_) => self.means.chunks_exact(width(self.classes)).map(likeliest).collect(),
        }
    }

    /// The probability of a class in each row; `None` if there is no such class.
    pub fn probabilities(&self, class: usize) -> Option<Vec<f64>> {
        Some(match (self.classes.filter(|&count| class < count)?, class) {
            (2, 0) => self.means.iter().map(|second| 1.0 - second).collect(),
            (2, _) => self.means.clone(),
            (count, _) => self.means.chunks_exact(count).map(|shares| shares[class]).collect(),
        })
    }

    /// The levels that were treated as missing because the model never saw them.
    pub fn unseen(&self) -> &[Unseen] {
        &self.unseen
    }
}

/// Goes through [`TreeModel::from_parts`], so that what is read has been checked.
#[cfg(feature = "serde")]
mod serde_impl {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    use super::{Step, TreeModel, Variable};

    #[derive(Serialize, Deserialize)]
    struct Parts<'a> {
        variables: Vec<Variable>,
        classes: Option<Vec<String>>,
        trees: Vec<Vec<Step<'a>>>,
    }

    impl Serialize for TreeModel {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let trees = self.trees().map(Iterator::collect).collect();
            Parts { variables: self.variables.clone(), classes: self.classes.clone(), trees }
                .serialize(serializer)
        }
    }

    impl<'de> Deserialize<'de> for TreeModel {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let Parts { variables, classes, trees } = Parts::deserialize(deserializer)?;
            Self::from_parts(variables, classes, trees).map_err(de::Error::custom)
        }
    }
}
