use mlsample::{Dataset, Error, Groups, Predictors, RandomForest, Side, Step, TreeModel, Variable};

use crate::common::*;

fn by_colour() -> TreeModel {
    let colours = groups((0..90).map(|row| ["red", "green", "blue"][row % 3]));
    let x =
        Predictors::new().numbers("size", uniform(90, &mut rng(1))).categories("colour", &colours);
    RandomForest::new()
        .trees(20)
        .mtry(2)
        .seed(1)
        .fit(&Dataset::new(x, &colours).unwrap())
        .unwrap()
        .0
}

#[test]
fn predictors_and_levels_are_matched_by_name() {
    let model = by_colour();
    let colours = Predictors::new().codes(
        "colour",
        [Some(0), Some(1), Some(2), None],
        ["red", "green", "pink"],
    );
    let predictions = model
        .predict(&colours.clone().numbers("extra", vec![0.0; 4]).numbers("size", vec![0.5; 4]))
        .unwrap();
    assert_eq!(predictions.values()[..2], [2.0, 1.0]);
    assert_eq!(
        (predictions.unseen()[0].levels.as_slice(), predictions.unseen()[0].rows),
        (&["pink".to_owned()][..], 1)
    );
    let chances: Vec<Vec<f64>> =
        (0..3).map(|class| predictions.probabilities(class).unwrap()).collect();
    assert!(chances.iter().all(|class| class[2] == class[3]));
    assert_close(chances.iter().map(|class| class[2]).sum(), 1.0, 1e-12);

    assert!(matches!(model.predict(&colours), Err(Error::AbsentPredictor(name)) if name == "size"));
    assert!(matches!(
        model.predict(&colours.categories("size", &Groups::single(4))),
        Err(Error::PredictorKind { .. })
    ));
}

#[test]
fn a_model_is_rebuilt_from_its_parts() {
    let model = by_colour();
    let (variables, classes) = (model.variables().to_vec(), model.classes().map(<[_]>::to_vec));
    assert_eq!(TreeModel::from_parts(variables, classes, model.trees()).unwrap(), model);
}

#[test]
fn parts_that_could_loop_or_stray_are_refused() {
    let build =
        |steps: Vec<Step>| TreeModel::from_parts(vec![Variable::new("x", None)], None, [steps]);
    let split = |predictor, left| Step::Threshold { predictor, at: 0.0, missing: Side::Left, left };
    let leaf = || Step::Value(1.0);
    assert!(build(vec![split(0, 1), leaf(), leaf()]).is_ok());
    for steps in [
        vec![],
        vec![split(0, 1), leaf()],
        vec![split(1, 1), leaf(), leaf()],
        vec![split(0, 1), split(0, 1), leaf()],
        vec![Step::Value(f64::NAN)],
        vec![Step::Shares(vec![(0, 1.0)].into())],
    ] {
        assert!(matches!(build(steps), Err(Error::Malformed(_))));
    }
}
