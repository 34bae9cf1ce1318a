use serde_json::json;
use survey_core::{
    Calibration, Design, Groups, LonelyPsu, Progress, ReplicateKind, Replicates, Rotation, Row,
    SampleSize, Sampler, Selection, stream,
};

use crate::contracts::assert_stored;

#[test]
fn settings_come_back_whole_or_not_at_all() {
    let sex = Groups::of(&["f", "m", "f"]);
    assert_stored(
        &Calibration::new().margin("sex", &sex, &[6.0, 4.0]).bounds(0.2, f64::INFINITY),
        &[],
    );
    assert_stored(&SampleSize::mean_near(5.0, 2.0).population(900), &[]);
    assert_stored(&(LonelyPsu::Adjust, ReplicateKind::Fay(0.3), Selection::Pareto), &[]);
    assert_stored(&Rotation::new(5).unwrap(), &[("/groups", json!(0))]);
}

#[test]
fn results_come_back_whole_or_not_at_all() {
    let sample = Sampler::builder(20, 4).build().unwrap().draw(&mut stream(1.into(), 0));
    assert_stored(
        &sample,
        &[("/rows", json!([1])), ("/weights/0", json!(-5.0)), ("/populations/0", json!([]))],
    );

    let design: Design =
        sample.design_builder().replicates(Replicates::jackknife()).build().unwrap();
    let weights = design.replicate_weights(Progress::NONE).unwrap().unwrap();
    assert_stored(&weights, &[("/columns/1", json!([1.0])), ("/scale", json!(-1.0))]);
    assert_stored(&design.weight_summary(), &[]);

    let mean = design.mean(&[1.0, 2.0, 4.0, 9.0]).estimate().unwrap();
    let row: Row = serde_json::from_value(json!(mean.rows()[0])).unwrap();
    assert_eq!((row.value(), row.n()), (Some(4.0), 4));
    assert_eq!(row.estimate(), mean.estimate());
}
