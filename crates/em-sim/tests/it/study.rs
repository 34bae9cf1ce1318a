use em_sim::LatentModel::{BernoulliBeta, PoissonExponential};
use em_sim::{Estimate, Interval, LatentStudy, Measure, Outcome, Performance, Scenario, Study};
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use crate::{assert_close, on_threads};

#[track_caller]
fn assert_near(measure: Option<Measure>, truth: f64) {
    let measure = measure.unwrap();
    assert!((measure.value() - truth).abs() < 4.0 * measure.mcse(), "{measure} is not {truth}");
}

#[test]
fn a_known_estimator_gets_its_known_measures() {
    let summaries = Study::new(40_000).seed(1).run(&[()], |(), rng, record| {
        let value = 9.5 + 2.0 * rng.sample::<f64, _>(StandardNormal);
        let estimate = Estimate::new(value).with_interval(Interval::around(value + 0.5, 2.0));
        record.add("a", 10.0, estimate.with_std_error(1.0));
    });
    let a = summaries[0].get("a").unwrap();
    assert_near(a.bias(), -0.5);
    assert_near(a.rel_bias_pct(), 5.0);
    assert_near(a.mse(), 4.25);
    assert_near(a.spread(), 2.0);
    assert_near(a.se_ratio(), 0.5);
    assert_near(a.coverage(), 0.682_689_5);
    assert_close(a.width().unwrap().value(), 4.0, 1e-12);
}

#[test]
fn monte_carlo_errors_are_the_spread_between_studies() {
    let summaries = Study::new(1_000).seed(2).run(&[(); 400], |(), rng, record| {
        let x: [f64; 8] = std::array::from_fn(|_| rng.sample(Exp1));
        let (mean, se) =
            (stat_math::vector::mean(&x), (stat_math::vector::variance(&x) / 8.0).sqrt());
        let estimate = Estimate::new(mean).with_interval(Interval::around(mean, 2.0 * se));
        record.add("mean", 1.1, estimate.with_std_error(se));
    });
    use Performance as P;
    for measure in [P::bias, P::mse, P::coverage, P::width, P::spread, P::se_ratio] {
        let measures = summaries.iter().map(|s| measure(s.get("mean").unwrap()).unwrap());
        let (values, errors): (Vec<f64>, Vec<f64>) =
            measures.map(|m| (m.value(), m.mcse())).unzip();
        let spread = stat_math::vector::variance(&values).sqrt();
        assert_close(stat_math::vector::mean(&errors), spread, 0.12);
    }
}

#[test]
fn replicates_without_an_estimate_are_counted_and_any_can_be_run_again() {
    let outcome = |u: f64| match (u * 4.0) as u8 {
        0 => Outcome::Boundary,
        1 => f64::NAN.into(),
        _ => u.into(),
    };
    let study = Study::new(500).seed(3);
    let summaries = study.run(&[(), ()], |(), rng, record| {
        let u = rng.random();
        if u > 0.9 {
            record.add("sometimes", 0.0, None::<f64>);
        }
        record.add("u", 0.0, outcome(u));
    });
    let again: Vec<f64> = (0..500).map(|index| study.replicate(1, index).random()).collect();
    let count = |range: std::ops::Range<f64>| again.iter().filter(|u| range.contains(u)).count();
    let u = summaries[1].get("u").unwrap();
    assert_eq!((u.boundary() as usize, u.failed() as usize), (count(0.0..0.25), count(0.25..0.5)));
    let mean = again.iter().filter(|&&u| u >= 0.5).sum::<f64>() / count(0.5..1.0) as f64;
    assert_close(u.bias().unwrap().value(), mean, 1e-12);
    assert_eq!(summaries[1].get("sometimes").unwrap().failed() as usize, count(0.9..1.0));
    assert_eq!((u.coverage(), u.rel_bias_pct()), (None, None));
}

#[test]
fn a_cell_depends_on_neither_the_threads_nor_the_grid() {
    let study = LatentStudy::new(BernoulliBeta).replicates(300).seed(4);
    let table = on_threads(1, || study.run().unwrap());
    assert_eq!(table, on_threads(5, || study.run().unwrap()));

    let alone = study.thetas(&[5.0]).sizes(&[50]).predictions(true);
    assert_eq!(alone.run().unwrap().cells()[0].theta, table.cells()[4].theta);
    let error = |index| match alone.replicate(index).unwrap()[0].1 {
        Outcome::Estimate(theta) => theta.value() - 5.0,
        other => panic!("{other:?}"),
    };
    let bias = (0..300).map(error).sum::<f64>() / 300.0;
    assert_close(bias, table.cells()[4].theta.bias().unwrap().value(), 1e-10);
}

#[test]
fn boundaries_are_as_frequent_as_theory_says() {
    for model in [PoissonExponential, BernoulliBeta] {
        let study = LatentStudy::new(model).thetas(&[20.0]).sizes(&[20]).replicates(100_000);
        let found = study.seed(5).run().unwrap().cells()[0].theta.boundary() as f64;
        let expected = 1e5 * 0.8_f64.powi(20);
        assert!((found - expected).abs() < 4.0 * expected.sqrt(), "{found}");
    }
}

#[test]
fn sufficient_statistics_have_the_law_of_whole_samples() {
    let scenarios = [(0.7, 6, 3), (8.0, 15, 5), (2.0, 4, 40), (3.0, 300, 1)];
    for model in [PoissonExponential, BernoulliBeta] {
        for (theta, n, m) in scenarios {
            let scenario = Scenario { theta, n, m };
            let whole = Study::new(8_000).seed(6).run(&[()], |(), rng, record| {
                let sample = model.simulate_with(scenario, rng).unwrap();
                let fit = model.fit(&sample.y, &sample.units).unwrap();
                record.add("theta", theta, fit.outcome());
                if let Some(posteriors) = fit.posteriors() {
                    record.add("b", sample.b[0], posteriors[0].mean());
                }
            });
            let study = LatentStudy::new(model).thetas(&[theta]).sizes(&[n]).observations(m);
            let table = study.replicates(8_000).predictions(true).seed(7).run().unwrap();
            let (direct, predicted) =
                (&table.cells()[0].theta, table.cells()[0].prediction.unwrap());
            let (raw, b) = (whole[0].get("theta").unwrap(), whole[0].get("b").unwrap());
            for (a, b) in [
                (direct.bias(), raw.bias()),
                (direct.mse(), raw.mse()),
                (direct.coverage(), raw.coverage()),
                (Some(predicted.bias), b.bias()),
                (Some(predicted.mse), b.mse()),
            ] {
                let (a, b) = (a.unwrap(), b.unwrap());
                let z = (a.value() - b.value()) / a.mcse().hypot(b.mcse());
                assert!(z.abs() < 4.0, "{model:?} {scenario:?}: {a} against {b}");
            }
        }
    }
}

/// Plain EM nears its limit at the rate θ/(θ + m), and so needs more steps as θ grows.
#[test]
fn em_itself_finds_the_same_estimates_and_every_replicate_can_be_kept() {
    let direct = LatentStudy::new(PoissonExponential)
        .thetas(&[2.0, 20.0])
        .sizes(&[400])
        .replicates(200)
        .seed(1);
    let plain = em_sim::Em::new().acceleration(em_sim::Acceleration::Plain);
    let iterated = direct.clone().iterate(plain, None);
    let (solved, stepped) = (direct.run().unwrap(), iterated.run().unwrap());
    for ((a, b), (scenario, all)) in
        solved.cells().iter().zip(stepped.cells()).zip(iterated.every_replicate().unwrap())
    {
        assert_close(b.theta.mse().unwrap().value(), a.theta.mse().unwrap().value(), 1e-5);
        let steps = all.iter().map(|(_, steps)| steps.unwrap() as f64).sum::<f64>() / 200.0;
        assert_close(b.iterations.unwrap().value(), steps, 1e-12);
        let rate = scenario.theta / (scenario.theta + 5.0);
        assert_close(steps, 1e-8_f64.ln() / rate.ln(), 0.15);
        assert!(a.iterations.is_none());
    }
}
