//! The candidates that cross-validation compares.

use std::str::FromStr;

use mlsample::{DecisionTree, Prune, RandomForest};

use crate::settings::{Given, Kind, Value};
use crate::{Data, Error, Result};

const MAX_CANDIDATES: usize = 1000;

/// A setting and the values to try. It parses from `mtry=1,2,3`.
#[derive(Debug, Clone, PartialEq)]
pub struct Grid {
    /// `lambda` for ridge; `mtry` or `trees` for a forest; `leaves` or `min_gain` for a tree;
    /// `min_split`, `min_leaf` or `max_depth` for either.
    pub setting: String,
    /// Its values.
    pub values: Vec<f64>,
}

impl FromStr for Grid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed =
            || Error::usage(format!("`{text}` is not a setting with numbers, such as mtry=1,2,3"));
        let (setting, values) = text.split_once('=').ok_or_else(malformed)?;
        let number =
            |value: &str| value.trim().parse().ok().filter(|value: &f64| value.is_finite());
        let values = values.split(',').map(number).collect::<Option<_>>().ok_or_else(malformed)?;
        Ok(Self { setting: setting.trim().to_lowercase().replace('-', "_"), values })
    }
}

impl Value for Grid {
    const KIND: Kind = Kind::Named;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        given.text()?.parse().map_err(|error: Error| error.to_string())
    }

    fn show(&self) -> serde_json::Value {
        let values: Vec<String> = self.values.iter().map(f64::to_string).collect();
        format!("{}={}", self.setting, values.join(",")).into()
    }
}

/// Every combination of the grids' values; one empty combination if there are no grids.
pub(super) fn combinations(grids: &[Grid]) -> Result<Vec<Vec<f64>>> {
    let mut all = vec![Vec::new()];
    for (index, Grid { setting, values }) in grids.iter().enumerate() {
        if grids[..index].iter().any(|earlier| earlier.setting == *setting) {
            return Err(Error::usage(format!("`{setting}` is tuned twice; list its values once")));
        }
        if !(1..=MAX_CANDIDATES).contains(&(all.len() * values.len())) {
            return Err(Error::usage(format!(
                "tuning takes from 1 to {MAX_CANDIDATES} candidates"
            )));
        }
        all = all
            .iter()
            .flat_map(|start| values.iter().map(move |&value| [&start[..], &[value]].concat()))
            .collect();
    }
    Ok(all)
}

/// A copy of `base` for each combination, changed by `set`.
pub(super) fn candidates<T: Clone>(
    base: &T,
    grids: &[Grid],
    set: impl Fn(T, &str, f64) -> Result<T>,
) -> Result<Vec<T>> {
    let candidate = |values: Vec<f64>| {
        grids
            .iter()
            .zip(values)
            .try_fold(base.clone(), |model, (grid, value)| set(model, &grid.setting, value))
    };
    combinations(grids)?.into_iter().map(candidate).collect()
}

pub(super) fn set_tree(tree: DecisionTree, setting: &str, value: f64) -> Result<DecisionTree> {
    Ok(match setting {
        "leaves" => tree.prune(Prune::ToLeaves(count(setting, value)?)),
        "min_gain" => tree.min_gain(value),
        "min_split" => tree.min_split(count(setting, value)?),
        "min_leaf" => tree.min_leaf(count(setting, value)?),
        "max_depth" => tree.max_depth(count(setting, value)?),
        _ => return Err(unknown(setting, "a tree lacks it")),
    })
}

pub(super) fn set_forest(forest: RandomForest, setting: &str, value: f64) -> Result<RandomForest> {
    let set = match setting {
        "mtry" => RandomForest::mtry,
        "trees" => RandomForest::trees,
        "min_split" => RandomForest::min_split,
        "min_leaf" => RandomForest::min_leaf,
        "max_depth" => RandomForest::max_depth,
        _ => return Err(unknown(setting, "a forest lacks it")),
    };
    Ok(set(forest, count(setting, value)?))
}

pub(super) fn set_ridge(_: f64, setting: &str, value: f64) -> Result<f64> {
    match setting {
        "lambda" if value >= 0.0 => Ok(value),
        "lambda" => Err(Error::usage(format!("lambda is {value}; it must be zero or more"))),
        _ => Err(unknown(setting, "ridge lacks it")),
    }
}

pub(super) fn unknown(setting: &str, known: &str) -> Error {
    Error::usage(format!("there is no `{setting}` to tune; {known}"))
}

fn count(setting: &str, value: f64) -> Result<usize> {
    if value >= 1.0 && value.fract() == 0.0 {
        return Ok(value as usize);
    }
    Err(Error::usage(format!("{setting} is {value}; it must be a whole number, at least 1")))
}
