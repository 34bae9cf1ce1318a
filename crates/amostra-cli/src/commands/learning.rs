//! `split`, `cv`, `tree`, `forest` and `predict`.

use std::path::PathBuf;

use amostra::learning::{
    Cv, DecisionTree, Features, Folds, Forest, Grid, Importance, Learner, Measure, Mtry, Prune,
    RandomForest, Sampling, Scheme, Score, Split, Tree,
};
use amostra::model::{Model, Predict};
use amostra::{Error, Report, Result};
use clap::{Args, Subcommand, ValueEnum};

use super::Context;
use super::regression::with_formula;
use crate::input::{By, Input};

#[derive(Subcommand)]
pub enum Command {
    /// Divide the rows at random into a training set and a test set
    #[command(
        after_help = "Example:\n  amostra split fixtures/apistrat.csv --test 0.2 --strata stype --out parts.csv"
    )]
    Split(SplitArgs),
    /// Measure a model's error on held-out rows, or tune its settings
    #[command(
        after_help = "Examples:\n  amostra cv fixtures/mtcars.csv 'mpg ~ wt + hp' --model lm --folds loo\n  \
                            amostra cv fixtures/mtcars.csv 'mpg ~ wt + hp + disp' --model forest --tune mtry=1,2,3"
    )]
    #[command(override_usage = "amostra cv [OPTIONS] --model <MODEL> <FILE>... <FORMULA>")]
    #[command(long_about = with_formula("Measure a model's error on held-out rows, or tune its settings"))]
    Cv(CvArgs),
    /// Grow a classification or regression tree
    #[command(
        after_help = "Example:\n  amostra tree fixtures/apistrat.csv 'api00 ~ meals + ell + stype' --prune cv --plot tree.svg"
    )]
    #[command(override_usage = "amostra tree [OPTIONS] <FILE>... <FORMULA>")]
    #[command(long_about = with_plain_formula("Grow a classification or regression tree"))]
    Tree(TreeArgs),
    /// Grow a random forest, with its out-of-bag error and the importance of its predictors
    #[command(
        after_help = "Example:\n  amostra forest fixtures/apiclus1.csv 'api00 ~ meals + ell + stype' --cluster dnum --save api.model"
    )]
    #[command(override_usage = "amostra forest [OPTIONS] <FILE>... <FORMULA>")]
    #[command(long_about = with_plain_formula("Grow a random forest"))]
    Forest(ForestArgs),
    /// Apply a model saved by lm, glm, tree or forest to a table
    #[command(
        after_help = "Example:\n  amostra tree fixtures/apistrat.csv 'api00 ~ meals + ell' --save api.model\n  \
                            amostra predict api.model fixtures/apisrs.csv --keep snum,api00"
    )]
    Predict(PredictArgs),
}

#[derive(Args)]
pub struct SplitArgs {
    #[command(flatten)]
    input: Input,
    /// Share of the rows, or of the clusters, in the test set
    #[arg(long, value_name = "SHARE", default_value_t = 0.2)]
    test: f64,
    /// Divide each group of this column in that proportion
    #[arg(long, value_name = "COLUMN")]
    strata: Option<String>,
    /// Keep the rows of each group of this column together
    #[arg(long, value_name = "COLUMN")]
    cluster: Option<String>,
}

/// What `cv`, `tree` and `forest` share.
#[derive(Args)]
#[group(skip)]
struct Problem {
    #[command(flatten)]
    input: Input,
    /// Draw folds and bags within the groups of this column
    #[arg(long, value_name = "COLUMN", help_heading = "Sample")]
    strata: Option<String>,
    /// Keep the rows of each group of this column together in folds and bags
    #[arg(long, value_name = "COLUMN", help_heading = "Sample")]
    cluster: Option<String>,
    /// Sampling weights, for the fit and for its error
    #[arg(long, value_name = "COLUMN", help_heading = "Sample")]
    weights: Option<String>,
    #[command(flatten)]
    by: By,
    #[command(flatten)]
    sizes: Sizes,
}

#[derive(Args, Default, PartialEq)]
#[group(skip)]
struct Sizes {
    /// Fewest rows in a node that is split [default: tree 10; forest 2 for classes, 6 for numbers]
    #[arg(long, value_name = "N", help_heading = "Trees")]
    min_split: Option<usize>,
    /// Fewest rows in a leaf [default: tree 5; forest 1]
    #[arg(long, value_name = "N", help_heading = "Trees")]
    min_leaf: Option<usize>,
    /// Most splits from the root to a leaf [default: no limit]
    #[arg(long, value_name = "N", help_heading = "Trees")]
    max_depth: Option<usize>,
}

#[derive(Args, Default, PartialEq)]
#[group(skip)]
struct TreeSettings {
    /// Share of the root's deviance that a single tree's split must gain [default: 0.01]
    #[arg(long, value_name = "SHARE", help_heading = "Trees")]
    min_gain: Option<f64>,
    /// Cut a single tree back: by ten-fold cross-validation, or to so many leaves
    #[arg(long, value_name = "cv|LEAVES", value_parser = prune, help_heading = "Trees")]
    prune: Option<Prune>,
}

#[derive(Args, Default, PartialEq)]
#[group(skip)]
struct ForestSettings {
    /// Number of trees [default: 500]
    #[arg(long, value_name = "N", help_heading = "Forests")]
    trees: Option<usize>,
    /// Predictors that each split chooses from; `all` is bagging [default: √p for classes, p/3 for numbers]
    #[arg(long, value_name = "M|all", value_parser = mtry, help_heading = "Forests")]
    mtry: Option<Mtry>,
    /// How they are drawn: at random, or from strong and weak predictors [default: simple]
    #[arg(long, help_heading = "Forests")]
    features: Option<FeatureDraw>,
    /// With stratified features, what makes a predictor strong [default: gain]
    #[arg(long, help_heading = "Forests")]
    score: Option<ScoreName>,
    /// With stratified features, the share of the total score that a strong one exceeds [default: 1/p]
    #[arg(long, value_name = "SHARE", help_heading = "Forests")]
    threshold: Option<f64>,
}

#[derive(Args)]
pub struct CvArgs {
    #[command(flatten)]
    problem: Problem,
    /// The model
    #[arg(long)]
    model: ModelName,
    /// Number of random folds, or `loo` to leave out one row or cluster at a time [default: 10]
    #[arg(long, value_name = "K|loo", value_parser = folds, group = "scheme")]
    folds: Option<Scheme>,
    /// Take each row's fold from this column
    #[arg(long, value_name = "COLUMN", group = "scheme")]
    fold_column: Option<String>,
    /// Test once, on this share of the rows or clusters
    #[arg(long, value_name = "SHARE", group = "scheme")]
    holdout: Option<f64>,
    /// Deal the random folds so many times
    #[arg(long, value_name = "N")]
    repeats: Option<usize>,
    /// Compare values of lambda, mtry, trees, leaves, min_gain, min_split, min_leaf or max_depth; repeatable
    #[arg(long, value_name = "NAME=A,B")]
    tune: Vec<Grid>,
    /// What to measure [default: error for classes, mse for numbers]
    #[arg(long)]
    measure: Option<MeasureName>,
    #[command(flatten)]
    tree: TreeSettings,
    #[command(flatten)]
    forest: ForestSettings,
}

#[derive(Args)]
pub struct TreeArgs {
    #[command(flatten)]
    problem: Problem,
    #[command(flatten)]
    settings: TreeSettings,
    /// Save the model for `predict`
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
}

#[derive(Args)]
pub struct ForestArgs {
    #[command(flatten)]
    problem: Problem,
    #[command(flatten)]
    settings: ForestSettings,
    /// How to measure importance: the fall in impurity, or the rise in error when shuffled
    #[arg(long, default_value = "impurity")]
    importance: ImportanceName,
    /// Save the model for `predict`
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Save each row's out-of-bag prediction as .csv, .json or .parquet
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
}

#[derive(Args)]
pub struct PredictArgs {
    /// A file written by --save
    model: PathBuf,
    #[command(flatten)]
    input: Input,
    /// Columns to put before the predictions, such as an identifier
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ModelName {
    Lm,
    Ridge,
    Tree,
    Forest,
}

#[derive(Clone, Copy, ValueEnum)]
enum MeasureName {
    Mse,
    Mae,
    Error,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FeatureDraw {
    Simple,
    Stratified,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ScoreName {
    Gain,
    ChiSquared,
}

#[derive(Clone, Copy, ValueEnum)]
enum ImportanceName {
    Impurity,
    Permutation,
}

fn with_plain_formula(about: &str) -> String {
    format!(
        "{about}

FORMULA is 'y ~ a + b', or 'y ~ . - c' for every other column but c. A response of text, a
condition or factor(y) is classes. Predictors may be text, and may have missing values."
    )
}

/// Reads either a `word` or a count.
fn word_or_count<T>(
    text: &str,
    word: &str,
    named: T,
    counted: fn(usize) -> T,
) -> Result<T, String> {
    if text.eq_ignore_ascii_case(word) {
        return Ok(named);
    }
    text.parse().map(counted).map_err(|_| format!("give a whole number, or `{word}`"))
}

fn prune(text: &str) -> Result<Prune, String> {
    word_or_count(text, "cv", Prune::ByValidation(Scheme::k_fold(10)), Prune::ToLeaves)
}

fn mtry(text: &str) -> Result<Mtry, String> {
    word_or_count(text, "all", Mtry::All, Mtry::Count)
}

fn folds(text: &str) -> Result<Scheme, String> {
    word_or_count(text, "loo", Scheme::LeaveOneOut, Scheme::k_fold)
}

/// Applies a setter if its option was given.
fn given<B, T>(builder: B, option: Option<T>, set: impl FnMut(B, T) -> B) -> B {
    option.into_iter().fold(builder, set)
}

fn refuse_if(is_misused: bool, message: &str) -> Result<()> {
    if is_misused { Err(Error::Usage(message.to_owned())) } else { Ok(()) }
}

impl Problem {
    fn sampling(&self) -> Sampling {
        Sampling {
            strata: self.strata.clone(),
            cluster: self.cluster.clone(),
            weights: self.weights.clone(),
        }
    }
}

impl TreeSettings {
    fn build(self, sizes: &Sizes) -> DecisionTree {
        let tree = given(DecisionTree::new(), self.min_gain, DecisionTree::min_gain);
        let tree = given(tree, self.prune, DecisionTree::prune);
        let tree = given(tree, sizes.min_split, DecisionTree::min_split);
        let tree = given(tree, sizes.min_leaf, DecisionTree::min_leaf);
        given(tree, sizes.max_depth, DecisionTree::max_depth)
    }
}

impl ForestSettings {
    fn build(self, sizes: &Sizes) -> Result<RandomForest> {
        let is_stratified = self.features == Some(FeatureDraw::Stratified);
        refuse_if(
            !is_stratified && (self.score.is_some() || self.threshold.is_some()),
            "--score and --threshold need --features stratified",
        )?;
        let score =
            if self.score == Some(ScoreName::ChiSquared) { Score::ChiSquared } else { Score::Gain };
        let features =
            is_stratified.then_some(Features::Stratified { score, threshold: self.threshold });
        let forest = given(RandomForest::new(), features, RandomForest::features);
        let forest = given(forest, self.trees, RandomForest::trees);
        let forest = given(forest, self.mtry, RandomForest::mtry);
        let forest = given(forest, sizes.min_split, RandomForest::min_split);
        let forest = given(forest, sizes.min_leaf, RandomForest::min_leaf);
        Ok(given(forest, sizes.max_depth, RandomForest::max_depth))
    }
}

impl Command {
    pub fn run(self, context: &mut Context) -> anyhow::Result<Report> {
        Ok(match self {
            Self::Split(SplitArgs { input, test, strata, cluster }) => {
                Split { test, strata, cluster }.run(&input.open(context)?, &context.options)
            }
            Self::Cv(arguments) => arguments.run(context),
            Self::Tree(arguments) => arguments.run(context),
            Self::Forest(arguments) => arguments.run(context),
            Self::Predict(PredictArgs { model, input, keep }) => {
                let target = context.out.as_ref().and_then(|out| out.canonicalize().ok());
                refuse_if(
                    target.is_some() && target == model.canonicalize().ok(),
                    "--out names the model; save under another name",
                )?;
                let (model, data) = (Model::load(model)?, input.open(context)?);
                Predict { keep: data.rejoin(&keep) }.run(&model, data, &context.options)
            }
        }?)
    }
}

impl CvArgs {
    fn run(self, context: &Context) -> Result<Report> {
        let (Self { problem, model, tree, forest, .. }, unset) = (&self, Sizes::default());
        refuse_if(
            *model != ModelName::Tree && *tree != TreeSettings::default(),
            "--min-gain and --prune need --model tree",
        )?;
        refuse_if(
            *model != ModelName::Forest && *forest != ForestSettings::default(),
            "--trees, --mtry and --features need --model forest",
        )?;
        let is_linear = matches!(model, ModelName::Lm | ModelName::Ridge);
        refuse_if(
            is_linear && problem.sizes != unset,
            "--min-split, --min-leaf and --max-depth need --model tree or forest",
        )?;

        let (mut problem, scheme) =
            (self.problem, self.holdout.map(Scheme::Holdout).or(self.folds));
        let learner = match self.model {
            ModelName::Lm => Learner::Lm,
            ModelName::Ridge => Learner::Ridge,
            ModelName::Tree => Learner::Tree(self.tree.build(&problem.sizes)),
            ModelName::Forest => Learner::Forest(self.forest.build(&problem.sizes)?),
        };
        let mut cv = Cv {
            sampling: problem.sampling(),
            tune: self.tune,
            ..Cv::new(problem.input.take_formula()?, learner)
        };
        cv.folds =
            self.fold_column.map(Folds::Column).or(scheme.map(Folds::Scheme)).unwrap_or(cv.folds);
        match (&mut cv.folds, self.repeats) {
            (Folds::Scheme(Scheme::KFold { repeats, .. }), Some(wanted)) => *repeats = wanted,
            (_, repeats) => {
                refuse_if(repeats.is_some(), "--repeats needs random folds, such as --folds 10")?
            }
        }
        cv.measure = self.measure.map(|name| match name {
            MeasureName::Mse => Measure::SquaredError,
            MeasureName::Mae => Measure::AbsoluteError,
            MeasureName::Error => Measure::ErrorRate,
        });
        let (data, options) = problem.input.open_by(&problem.by, context)?;
        cv.run(&data, &options)
    }
}

impl TreeArgs {
    fn run(self, context: &Context) -> Result<Report> {
        let Self { mut problem, settings, save } = self;
        let tree = Tree {
            sampling: problem.sampling(),
            settings: settings.build(&problem.sizes),
            formula: problem.input.take_formula()?,
        };
        let (data, options) = problem.input.open_by(&problem.by, context)?;
        let Some(path) = save else { return tree.run(&data, &options) };
        problem.input.check_target(&path)?;
        let (report, model) = tree.fit(&data, &options)?;
        model.save(path).map(|()| report)
    }
}

impl ForestArgs {
    fn run(self, context: &Context) -> Result<Report> {
        let Self { mut problem, settings, importance, save, predictions } = self;
        let settings = settings.build(&problem.sizes)?.importance(match importance {
            ImportanceName::Impurity => Importance::Impurity,
            ImportanceName::Permutation => Importance::Permutation,
        });
        let forest = Forest {
            sampling: problem.sampling(),
            settings,
            formula: problem.input.take_formula()?,
        };
        let (data, options) = problem.input.open_by(&problem.by, context)?;
        if save.is_none() && predictions.is_none() {
            return forest.run(&data, &options);
        }
        save.iter().chain(&predictions).try_for_each(|path| problem.input.check_target(path))?;
        predictions.as_deref().map(amostra::io::OutputFormat::of).transpose()?;
        let fitted = forest.fit(&data, &options)?;
        save.map(|path| fitted.model.save(path)).transpose()?;
        predictions.map(|path| fitted.out_of_bag.save(path)).transpose()?;
        Ok(fitted.report)
    }
}
