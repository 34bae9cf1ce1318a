#![doc = include_str!("../README.md")]

mod compact;
mod data;
mod error;
mod forest;
mod grow;
mod model;
mod partial;
mod predictors;
mod routes;
mod sampling;
mod tree;
mod validation;

pub use data::{ClassWeights, Dataset, DatasetBuilder, MAX_CLASSES, Response};
pub use error::Error;
pub use forest::{
    Confusion, Features, ForestFit, Importance, Mtry, OutOfBag, RandomForest, Residuals, Score,
    Strength,
};
pub use model::{Predictions, TreeModel, Unseen};
pub use predictors::{Predictors, Variable};
pub use regress;
pub use routes::{Side, Step};
pub use stat_types::{
    Adjustment, Cancelled, Estimate, Groups, Interval, Intervals, LengthMismatch, Level, Members,
    Observer, Progress, Seed, Task,
};
pub use tree::{Condition, DecisionTree, Prune, Subtree, Tree, TreeNode};
pub use validation::{
    CalibrationBin, CrossValidation, Fold, FoldScore, Folds, Generalised, Learner, LeastSquares,
    Measure, Ridge, Scheme, Splitter, Tuning, Validation,
};
