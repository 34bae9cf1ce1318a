//! R's `glm` takes its covariance from the step before the last, which costs it some digits.

use regress::{Covariance, Family, Fit, Groups, Predictors, Regression};

use crate::common::{Table, assert_close, from_r, known, std_errors};

const MODELS: [&str; 7] =
    ["linear", "weighted", "counties", "origin", "logit", "weighted_logit", "poisson"];

/// Hands `check` a model of `models.R`, and the school districts.
fn with_model(name: &str, check: impl FnOnce(Regression, &Predictors, &Groups)) {
    let schools = Table::read("apistrat.csv");
    let [score, meals, ell, pw, tested, enrolled] =
        ["api00", "meals", "ell", "pw", "api_stu", "enroll"].map(|name| schools.numbers(name));
    let (kind, county) = (Groups::of(&schools.texts("stype")), schools.codes("cnum"));
    let met: Vec<f64> =
        schools.texts("sch_wide").iter().map(|&met| f64::from(met == "Yes")).collect();
    let exposure: Vec<f64> = enrolled.iter().map(|count| count.ln()).collect();
    let x = match name {
        "counties" => Predictors::new(200).numbers("meals", &meals).categories("county", &county),
        "origin" => {
            Predictors::without_intercept(200).numbers("meals", &meals).categories("stype", &kind)
        }
        _ => Predictors::new(200)
            .numbers("meals", &meals)
            .numbers("ell", &ell)
            .categories("stype", &kind),
    };
    let model = match name {
        "weighted" | "counties" => Regression::new(&x, &score).weights(&pw),
        "logit" => Regression::new(&x, &met).family(Family::Binomial),
        "weighted_logit" => Regression::new(&x, &met).family(Family::Binomial).weights(&tested),
        "poisson" => Regression::new(&x, &tested).family(Family::Poisson).offset(&exposure),
        _ => Regression::new(&x, &score),
    };
    check(model, &x, &schools.codes("dnum"));
}

#[track_caller]
fn assert_as_in_r(name: &str, found: &[f64]) {
    assert_close(name, found, &from_r(name).unwrap(), 1e-7);
}

#[test]
fn coefficients_leverages_and_deviances() {
    for name in MODELS {
        with_model(name, |model, _, _| {
            let fit = model.fit().unwrap();
            let check =
                |what: &str, found: &[f64]| assert_as_in_r(&format!("{name} {what}"), found);
            check("coefficients", &known(fit.solution().values()));
            check("leverages", &fit.solution().leverages());
            check("deviance", &[fit.deviance()]);
            match fit.family() {
                Family::Gaussian => {
                    check("fit", &known(&[fit.r_squared(), fit.adjusted_r_squared(), fit.sigma()]))
                }
                _ => check("null deviance", &[fit.null_deviance()]),
            }
        });
    }
}

#[test]
fn every_covariance_with_and_without_clusters() {
    use Covariance::{Classical, Hc0, Hc1, Hc2, Hc3};
    let mut compared = 0;
    for name in MODELS {
        with_model(name, |model, _, districts| {
            for kind in [Classical, Hc0, Hc1, Hc2, Hc3] {
                let plain = model.clone().covariance(kind);
                let clustered = plain.clone().clusters(districts);
                for (what, model) in [
                    (format!("{name} {kind}"), plain),
                    (format!("{name} clustered {kind}"), clustered),
                ] {
                    if from_r(&what).is_some() {
                        assert_as_in_r(&what, &std_errors(model.fit().unwrap().coefficients()));
                        compared += 1;
                    }
                }
            }
        });
    }
    assert_eq!(compared, 51);
}

/// In 40 counties of 1 to 41 schools, the split of a cluster's residuals stays close to CR2.
#[test]
fn adjustments_are_close_to_bell_and_mccaffreys() {
    let schools = Table::read("apistrat.csv");
    let check = |name: &str, model: Regression, tolerances: [f64; 2]| {
        let fit = model.fit().unwrap();
        let estimates = fit.coefficients().estimates().iter().flatten();
        let (errors, dfs): (Vec<f64>, Vec<f64>) =
            estimates.map(|e| e.adjustment().unwrap()).map(|a| (a.std_error, a.df)).unzip();
        assert_close(name, &errors, &from_r(&format!("{name} CR2")).unwrap(), tolerances[0]);
        assert_close(name, &dfs, &from_r(&format!("{name} effective df")).unwrap(), tolerances[1]);
    };
    let counties = schools.codes("cnum");
    for name in ["linear", "weighted", "weighted_logit", "poisson"] {
        with_model(name, |model, _, _| check(name, model.clusters(&counties), [0.16, 0.2]));
    }
    let [score, enrolled, ell, tested] =
        ["api00", "enroll", "ell", "api_stu"].map(|name| schools.numbers(name));
    let x = Predictors::new(200).numbers("enroll", &enrolled).numbers("ell", &ell);
    check("rows", Regression::new(&x, &score).weights(&tested), [1e-7, 0.03]);
}

#[test]
fn tests_predictions_and_criteria() {
    let mut criteria = Vec::new();
    let first = |fit: &Fit, x: &Predictors| fit.predict(&x.select(&[0])).unwrap()[0];
    for name in ["linear", "logit", "poisson"] {
        with_model(name, |model, x, _| {
            let fit = model.covariance(Covariance::Classical).fit().unwrap();
            criteria.extend(fit.aic());
            let mean = first(&fit, x);
            if name == "linear" {
                let test = fit.coefficients().wald_test(3..5).unwrap();
                assert_as_in_r("linear F", &[test.statistic, test.p_value]);
                let limits = mean.interval().unwrap();
                assert_as_in_r(
                    "linear prediction",
                    &[mean.value(), limits.lower(), limits.upper()],
                );
            } else if name == "logit" {
                assert_as_in_r("logit prediction", &[mean.value(), mean.std_error().unwrap()]);
                assert_as_in_r("logit residuals", &fit.solution().deviance_residuals());
            }
        });
    }
    assert_as_in_r("aic", &criteria);
}

#[test]
fn the_default_is_classical_only_where_a_likelihood_holds() {
    for name in MODELS {
        with_model(name, |model, _, districts| {
            let is_classical = model.fit().unwrap().covariance() == Covariance::Classical;
            assert_eq!(is_classical, ["logit", "poisson"].contains(&name), "{name}");
            let clustered = model.clusters(districts).fit().unwrap();
            assert_eq!(
                (clustered.covariance(), clustered.coefficients().df()),
                (Covariance::Hc1, Some(134.0))
            );
        });
    }
}
