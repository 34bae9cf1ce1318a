//! `lm` and `glm`. Expected values are from R 4.5.3 with sandwich 3.1.3, unless they are derived.

use serde_json::Value;

use crate::common::{Folder, assert_close};

pub fn term<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut rows = report["rows"].as_array().unwrap().iter();
    rows.find(|row| row["term"] == name).unwrap_or_else(|| panic!("no `{name}` in {report}"))
}

#[test]
fn a_linear_model_agrees_with_r() {
    let folder = Folder::new();
    let model = "lm fixtures/apistrat.csv 'api00 ~ meals + ell + stype'";
    let classical = folder.json(&format!("{model} --se classical --test stype"));
    assert_close(&term(&classical, "stype[H]")["estimate"], -128.865150708, 1e-9);
    assert_close(&term(&classical, "ell")["std_error"], 0.3173620191035, 1e-9);
    assert_close(&classical["summary"]["statistic"], 73.80705188087, 1e-9);
    assert_close(&classical["summary"]["r_squared"], 0.7659527891657, 1e-9);

    assert_close(&term(&folder.json(model), "meals")["std_error"], 0.2377791591778, 1e-9);
    let clustered = folder.json(&format!("{model} --weights pw --cluster dnum"));
    assert_close(&term(&clustered, "meals")["std_error"], 0.2346834686052, 1e-9);
    assert_eq!(term(&clustered, "meals")["df"], 134.0);
}

#[test]
fn generalised_models_agree_with_r() {
    let folder = Folder::new();
    for (response, sign) in
        [("sch_wide", 1.0), ("I(sch_wide = 'Yes')", 1.0), ("factor(sch_wide, ref = Yes)", -1.0)]
    {
        let logit = folder.json(&format!(
            "glm fixtures/apistrat.csv --family binomial \"{response} ~ meals + ell + stype\""
        ));
        assert_close(&term(&logit, "stype[H]")["estimate"], sign * -2.71287974059, 1e-8);
        assert_close(&term(&logit, "stype[H]")["std_error"], 0.5245710740779, 1e-7);
    }
    let rates = "glm fixtures/apistrat.csv 'api_stu ~ meals + ell + stype + offset(log(enroll))' --family poisson";
    let overdispersed = folder.json(rates);
    assert_close(&term(&overdispersed, "ell")["std_error"], 0.0002436745435147, 1e-7);
    assert!(term(&overdispersed, "ell")["adjusted_se"].as_f64() > Some(0.0009605404173907));
    let classical = folder.json(&format!("{rates} --se classical"));
    assert!(term(&classical, "ell").get("adjusted_se").is_none());
    assert!(classical["notes"][0].as_str().unwrap().contains("use --se hc1"));
    assert_close(
        &term(&folder.json(&format!("{rates} --se hc1")), "ell")["std_error"],
        0.0009605404173907,
        1e-7,
    );
    assert_eq!(
        folder.json("glm fixtures/mtcars.csv 'carb ~ hp' --family poisson")["summary"]["se"],
        "classical"
    );
}

/// Pay is exactly 10 · 1.25^man · √hours.
#[test]
fn a_log_response_is_read_in_percent() {
    let folder = Folder::new().with("pay.csv", "pay,man,hours\n20,0,4\n30,0,9\n25,1,4\n50,1,16\n");
    for response in ["'log(pay)", "'log10(pay)", "--derive 'lp = ln(pay)' 'lp"] {
        let fit = folder.json(&format!("lm pay.csv {response} ~ man + log(hours)'"));
        assert_close(&term(&fit, "man")["percent_change"], 25.0, 1e-9);
        assert!(
            ["(Intercept)", "log(hours)"]
                .iter()
                .all(|name| term(&fit, name)["percent_change"].is_null())
        );
    }
    let levels = folder.json("lm pay.csv 'log(pay) ~ factor(man) - 1'");
    assert!(term(&levels, "man[1]")["percent_change"].is_null());
    assert!(
        term(&folder.json("lm pay.csv 'I(log(pay) + log(hours)) ~ man'"), "man")
            .get("percent_change")
            .is_none()
    );
}

#[test]
fn a_dot_leaves_out_what_options_name_and_gaps_are_counted() {
    let table =
        "Y,x,w,firm,g\n1,1,1,a,p\n3,2,2,a,p\n4,,1,b,p\n4,3,1,b,p\n9,5,1,c,p\n,1,1,c,p\n2,2,1,a,q\n";
    let fit = Folder::new()
        .with("t.csv", table)
        .json("lm t.csv 'y ~ .' --weights W --cluster firm --by g");
    let rows = fit["rows"].as_array().unwrap();
    assert_eq!(
        rows.iter().map(|row| row["term"].as_str()).collect::<Vec<_>>(),
        [Some("(Intercept)"), Some("x"), None]
    );
    assert!(rows[2]["note"].as_str().unwrap().contains("more terms than rows"));
    assert_eq!(fit["summary"]["dropped"], 2);
}

#[test]
fn groups_and_zero_weights_equal_filters() {
    let folder = Folder::new();
    let model = "lm fixtures/mtcars.csv 'mpg ~ wt + factor(cyl)'";
    let filtered = folder.json(&format!("{model} --where 'cyl > 4'"));
    let weighted = folder.json(&format!("{model} --derive 'w = cyl > 4' --weights w"));
    let grouped = folder.json(&format!("{model} --derive 'small = cyl = 4' --by small"));
    for other in [&weighted, &grouped] {
        assert_close(
            &term(other, "cyl[8]")["std_error"],
            term(&filtered, "cyl[8]")["std_error"].as_f64().unwrap(),
            1e-12,
        );
    }
    assert!(grouped["notes"].to_string().contains("only one level"));
}

#[test]
fn ridge_agrees_with_r_and_chooses_its_penalty() {
    let folder = Folder::new();
    let fit = |penalty: &str| {
        folder.json(&format!("lm fixtures/mtcars.csv 'mpg ~ hp + wt + disp' --ridge {penalty}"))
    };
    assert_close(&term(&fit("40"), "wt")["estimate"], -1.504581559577, 1e-9);
    let error = |penalty| fit(penalty)["summary"]["loo_mse"].as_f64().unwrap();
    assert!(error("cv") < error("0").min(error("40")));
}

#[test]
fn a_collinear_term_is_named() {
    let fit = Folder::new().json("lm fixtures/mtcars.csv 'mpg ~ wt + hp + I(2 * wt - hp)'");
    let row = term(&fit, "I(2 * wt - hp)");
    assert_eq!((&row["estimate"], &row["note"]), (&Value::Null, &"collinear with wt, hp".into()));
}

#[test]
fn every_kind_of_fit_has_a_plot() {
    let folder = Folder::new();
    let cases = [
        ("lm fixtures/mtcars.csv 'mpg ~ log(wt)' --by am", "confidence interval of the mean"),
        ("glm fixtures/mtcars.csv 'am ~ hp + wt' --family binomial", "Residuals"),
        ("lm fixtures/mtcars.csv 'mpg ~ 1'", "(Intercept)"),
        ("lm fixtures/mtcars.csv 'mpg ~ hp + wt' --ridge cv", "leave-one-out MSE"),
    ];
    for (command, words) in cases {
        folder.text(&format!("{command} --plot fit.svg"));
        assert!(folder.read("fit.svg").contains(words), "{command}");
    }
}

#[test]
fn bad_input_names_its_cause() {
    let ids: String = (0..2100).map(|id| format!("{},u{id}\n", id % 7)).collect();
    let folder = Folder::new()
        .with("s.csv", "y,dose\n0,1\n0,2\n0,0\n1,4\n1,5\n1,6\n")
        .with("ids.csv", format!("y,id\n{ids}"));
    folder.fails("glm s.csv 'y ~ dose' --family binomial", 1, &["separation", "`dose`"]);
    folder.fails("lm s.csv 'y ~ log(dose)'", 1, &["`log(dose)`", "s.csv, line 4"]);
    folder.fails("glm s.csv 'dose ~ y' --family binomial", 1, &["is 2", "s.csv, line 3"]);
    folder.fails("lm ids.csv 'y ~ .'", 1, &["`id`", "2100 levels", "2000"]);
    folder.fails("lm fixtures/mtcars.csv 'mpg ~ .'", 1, &["more terms than rows", "`model`"]);
    folder.fails("lm fixtures/apistrat.csv 'awards ~ ell'", 1, &["`awards`", "binomial"]);
    folder.fails("lm s.csv 'y ~ dose + * y'", 2, &["dose + ▸* y"]);
    folder.fails("lm s.csv 'y ~ dos'", 2, &["`dose`"]);
    folder.fails("lm s.csv y '~' dose", 2, &["in quotes"]);
    folder.fails("lm s.csv 'y ~ dose' --test age", 2, &["`age`", "dose"]);
    folder.fails("lm s.csv 'y ~ dose' --ridge -1", 2, &["penalty"]);
    folder.fails("lm s.csv 'y ~ 1' --se classical --cluster dose", 2, &["clustered"]);
}
