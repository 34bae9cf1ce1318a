//! `amostra em`.

use crate::common::{Folder, assert_close};

const VISITS: &str = "site,id,y\na,x,0\na,x,1\na,w,4\na,w,3\na,w,\nb,x,0\nb,x,0\n";

#[test]
fn a_latent_fit_gives_theta_its_posteriors_and_its_trace() {
    let folder = Folder::new().with("v.csv", VISITS);
    let fit = "em fit v.csv --model poisson-exponential -y y --group id --by site";
    let report = folder.json(&format!("{fit} --posterior b.json --trace t.csv --plot p.svg"));
    // With equal sizes θ̂ = m/S̄, and its variance is θ²(m + θ)/(nm).
    assert_close(&report["rows"][0]["estimate"], 0.5, 1e-8);
    assert_close(&report["rows"][0]["std_error"], (0.25 * 2.5 / 4.0_f64).sqrt(), 1e-7);
    assert!(report["rows"][1]["estimate"].is_null());
    assert_eq!(report["summary"]["groups"][1]["status"], "boundary");
    assert_eq!(report["summary"]["dropped"], 1);

    let posterior: serde_json::Value = serde_json::from_str(&folder.read("b.json")).unwrap();
    let rows = &posterior["rows"];
    assert_eq!((&rows[0]["id"], &rows[2]["site"]), (&"w".into(), &"b".into()));
    assert_close(&rows[0]["mean"], 8.0 / 2.5, 1e-8);
    assert!(rows[2]["mean"].is_null());
    assert!(folder.read("t.csv").starts_with("site,iteration,log_likelihood,theta\na,0,"));
}

#[test]
fn a_simulated_data_set_gives_its_theta_back() {
    let folder = Folder::new();
    for model in ["poisson-exponential", "bernoulli-beta"] {
        folder.text(&format!(
            "em simulate --model {model} --theta 3 --n 4000 --seed 1 --out s.parquet"
        ));
        let report = folder.json(&format!("em fit s.parquet --model {model} -y y --group id"));
        assert_close(&report["rows"][0]["estimate"], 3.0, 0.08);
        assert_eq!(report["summary"]["observations"], 20_000);
    }
}

#[test]
fn a_mixture_reports_its_terms_and_memberships() {
    let folder = Folder::new();
    let fit = "em fit fixtures/faithful.csv --model gaussian-mixture -y eruptions,waiting --seed 1";
    let report = folder.json(&format!("{fit} --components 1-4 --posterior m.csv --plot p.svg"));
    // R 4.5.3, by direct maximisation.
    assert_close(&report["summary"]["log_likelihood"], -1130.26396018, 1e-10);
    assert_eq!(report["rows"][5]["term"], "cov[eruptions,waiting]");
    assert_close(&report["rows"][5]["std_error"], 0.166001658, 1e-5);
    assert!(folder.read("m.csv").starts_with("eruptions,waiting,component,p_1,p_2\n3.6,79,2"));

    let unfinished = folder.json(&format!("{fit} --components 4 --max-iterations 1"));
    assert_eq!(unfinished["summary"]["status"], "out_of_iterations");
    assert!(unfinished["rows"][0]["estimate"].is_null());
}

#[test]
fn a_study_is_the_published_one_by_default_and_a_replicate_runs_alone() {
    let folder = Folder::new();
    let report = folder.json("em study --model bernoulli-beta --seed 1 --predictions --plot p.svg");
    assert_eq!(
        (report["rows"].as_array().unwrap().len(), &report["summary"]["replicates"]),
        (12, &1000.into())
    );
    assert!(report["rows"][0]["b_mse"].as_f64() > report["rows"][11]["b_mse"].as_f64());

    let cell = "em study --model bernoulli-beta --theta 5 --n 50 --seed 1";
    let estimate = |i| {
        folder.json(&format!("{cell} --replicate {i}"))["rows"][0]["estimate"].as_f64().unwrap()
    };
    let bias = (estimate(1) + estimate(2)) / 2.0 - 5.0;
    assert_close(&folder.json(&format!("{cell} --reps 2"))["rows"][0]["bias"], bias, 1e-12);
}

#[test]
fn bad_input_is_named() {
    let folder = Folder::new().with("s.csv", "id,y,c\n1,1,5\n1,2,5\n2,-1,5\n");
    folder.fails(
        "em fit s.csv --model bernoulli-beta -y y --group id",
        1,
        &["line 3", "`y`", "0 or 1"],
    );
    folder.fails("em fit s.csv --model poisson-mixture -y y --components 1", 1, &["line 4", "-1"]);
    folder.fails("em fit s.csv --model gaussian-mixture -y id --components 3", 1, &["distinct"]);
    folder.fails("em fit s.csv --model gaussian-mixture -y id --components 2", 1, &["collapses"]);
    folder.fails(
        "em fit s.csv --model gaussian-mixture -y y,c --components 1",
        1,
        &["`c`", "same value"],
    );
    folder.fails("em fit s.csv --model gaussian-mixture -y y", 2, &["--components"]);
    folder.fails("em fit s.csv --model bernoulli-beta -y y", 2, &["--group"]);
    folder.fails("em study --model bernoulli-beta --theta -1", 2, &["theta is -1"]);
    folder.fails("em simulate --model bernoulli-beta --theta 0 --n 5", 2, &["theta is 0"]);
}

#[test]
fn a_fit_begins_at_the_start_that_it_is_given() {
    let folder = Folder::new().with("s.csv", "id,y\n1,0\n1,1\n2,4\n2,3\n");
    let latent = "em fit s.csv --model poisson-exponential -y y --group id --trace t.csv";
    assert_close(&folder.json(&format!("{latent} --start 7"))["rows"][0]["estimate"], 0.5, 1e-7);
    assert!(folder.read("t.csv").lines().nth(1).unwrap().contains(",7"));
    let mixture =
        "em fit fixtures/faithful.csv --model gaussian-mixture -y eruptions,waiting --components 2";
    let report = folder.json(&format!("{mixture} --start 2,55,4,80"));
    assert_close(&report["summary"]["log_likelihood"], -1130.264, 1e-6);
    assert_eq!(report["summary"]["starts"], 1);
    folder.fails(&format!("{mixture} --start 2,4"), 2, &["starting means"]);
    folder.fails(&format!("{latent} --start 0"), 2, &["start"]);
}

#[test]
fn saved_replicates_are_those_of_the_study() {
    let folder = Folder::new();
    let study = "em study --model bernoulli-beta --theta 2 --n 30 --reps 50 --seed 1 --em squarem";
    let cell = &folder.json(&format!("{study} --save-replicates r.csv"))["rows"][0];
    let saved = folder
        .json("jackknife r.csv --stat 'bias = mean(estimate - theta)' --stat 'mean(iterations)'");
    assert_close(&saved["rows"][0]["estimate"], cell["bias"].as_f64().unwrap(), 1e-9);
    assert_close(&saved["rows"][1]["estimate"], cell["iterations"].as_f64().unwrap(), 1e-9);
}
