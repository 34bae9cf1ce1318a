//! Cross-validation, a tree and forests on the sales of the `marketing` data.

use amostra::learning::{Cv, Folds, Forest, Learner, Mtry, Tree};
use amostra::{Data, Options, Report};
use anyhow::Result;

use super::Checks;

const CLASSES: &str = "high ~ . - sales";

pub fn check(checks: &mut Checks) -> Result<()> {
    let quantities = "marketing: leave-one-out error, tree, bagging and forest";
    let Some(path) = checks.outside_file("marketing.csv", quantities, "the R package datarium")
    else {
        return Ok(());
    };
    let options = Options { seed: Some(1.into()), ..Options::default() };
    let figure = |report: &Report, name| report.summary_number(name).unwrap_or(f64::NAN);

    let data = Data::open(path)?;
    let cv = Cv { folds: Folds::LeaveOneOut, ..Cv::new("sales ~ .", Learner::Lm) };
    checks.near(
        "marketing: leave-one-out MSE",
        4.243_535_7,
        figure(&cv.run(&data, &options)?, "mse"),
        5e-8,
    );

    let data = data.derive("high = sales >= 15")?;
    let tree = Tree::new(CLASSES).run(&data, &options)?;
    checks.near("marketing: tree's leaves", 9.0, figure(&tree, "leaves"), 0.0);
    checks.near("marketing: tree's deviance", 25.821_738, figure(&tree, "deviance"), 5e-7);
    checks.near("marketing: tree's errors in 200", 5.0, figure(&tree, "errors"), 0.0);
    let on_youtube = tree.column("term")?.text(1).is_some_and(|term| term == "youtube");
    let threshold = if on_youtube { tree.numbers("threshold")?[1] } else { f64::NAN };
    checks.near("marketing: first split, on youtube", 142.44, threshold, 1e-9);

    for (name, mtry) in [("bagging", Mtry::All), ("mtry 2", Mtry::Count(2))] {
        let mut forest = Forest::new(CLASSES);
        forest.growth.mtry = Some(mtry);
        let error = figure(&forest.run(&data, &options)?, "oob_error");
        checks.within(&format!("marketing: out-of-bag error of {name}"), 0.05..=0.08, error);
    }
    Ok(())
}
