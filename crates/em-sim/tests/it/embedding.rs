//! What a program that embeds the crate relies on: cancellation and `serde`.

use em_sim::{Em, Error, Family, LatentModel, LatentStudy, Level, Mixture, Scenario, Study};
use serde_json::json;

use crate::contracts::{assert_cancels, assert_stored};

const MODEL: LatentModel = LatentModel::PoissonExponential;
const SCENARIO: Scenario = Scenario { theta: 0.2, n: 100, m: 2 };

#[test]
fn fits_and_studies_can_be_cancelled() {
    let sample = MODEL.simulate(SCENARIO, 1).unwrap();
    assert_cancels(2, |progress| {
        MODEL.fit_with(&sample.y, &sample.units, Em::new().progress(progress), Level::default())
    });
    for (family, x) in [(Family::Poisson, &sample.y), (Family::Gaussian, &sample.b)] {
        let mixture = Mixture::new(family, 1..=3).starts(4).seed(1);
        assert_cancels(100, |progress| mixture.clone().progress(progress).fit(&[x]));
    }
    assert_cancels(12, |progress| LatentStudy::new(MODEL).replicates(10).progress(progress).run());
    assert_cancels(1000, |progress| {
        let study = Study::new(1000).progress(progress);
        study.try_run(&[()], |(), _, record| record.add("one", 1.0, 1.0)).map_err(Error::from)
    });
}

#[test]
fn results_are_stored_and_checked_when_read() {
    let sample = MODEL.simulate(SCENARIO, 1).unwrap();
    assert_stored(&sample, &[("/b", json!([]))]);
    let fit = MODEL.fit(&sample.y, &sample.units).unwrap();
    let damages = [("/ending/iterated/fit/trace", json!([])), ("/units/0/sum", json!(-1.0))];
    assert_stored(&fit, &damages);
    assert_stored(&(fit.outcome(), fit.posteriors()), &[]);

    let table = LatentStudy::new(MODEL).replicates(10).predictions(true).seed(1).run().unwrap();
    assert_stored(&table, &[("/cells/0/theta/covered", json!(11))]);

    let counts = [0.0, 1.0, 20.0, 21.0].repeat(10);
    let fit = Mixture::new(Family::Poisson, 1..=5).seed(1).fit(&[&counts]).unwrap();
    assert!(fit.candidates()[2].is_err() && fit.candidates()[4].is_err());
    let damages = [
        ("/parameters", json!([1.0])),
        ("/parameters/0", json!(-0.5)),
        ("/components/0/means", json!([])),
        ("/axes/0/unit", json!(0.0)),
    ];
    assert_stored(&fit, &damages);
}
