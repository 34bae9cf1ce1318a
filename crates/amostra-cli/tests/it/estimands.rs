//! Functions of estimates, margins and imputations. Expected values are from R 4.5.3 with survey
//! 4.5, mitools and marginaleffects, unless they are derived.

use serde_json::Value;

use crate::common::{Folder, assert_close, root};
use crate::regression::term;

const DESIGN: &str = "fixtures/apiclus1.csv --weights pw --cluster dnum --fpc fpc";

#[track_caller]
fn assert_row(row: &Value, estimate: f64, std_error: f64) {
    assert_close(&row["estimate"], estimate, 1e-6);
    assert_close(&row["std_error"], std_error, 1e-4);
}

#[test]
fn a_statistic_is_arithmetic_over_aggregates() {
    let folder = Folder::new();
    let report = folder.json(&format!(
        "survey estimate {DESIGN} --stat \"d = mean(api00) filter (where stype = 'H') - avg(api00) FILTER (WHERE stype = 'E')\" \
         --stat 'count(*)' --stat 'p = 2 ^ 2 * sum(api00 + 0) / total(4)'"
    ));
    assert_row(term(&report, "d"), -30.29662698413, 30.02760619185);
    assert_close(&term(&report, "count(*)")["estimate"], 6194.0, 1e-6);
    assert_row(term(&report, "p"), 644.1693989, 23.54224069);

    for (statistic, status, words) in [
        ("mean(api00 - mean(api00))", 2, "cannot stand inside another"),
        ("api00 / mean(api00)", 2, "put it in an aggregate"),
        ("mode(api00)", 2, "there is no aggregate mode"),
        ("1 + 2", 2, "no aggregate"),
        ("mean(api00) > 3", 2, "combine only by"),
        ("quantile(api00, 90)", 2, "from 0 to 1"),
        ("mean(log(ell - 1))", 1, "no finite value in"),
    ] {
        folder.fails(
            &format!("survey estimate {DESIGN} --stat 's = {statistic}'"),
            status,
            &[words],
        );
    }
    folder.json(&format!(
        "survey estimate {DESIGN} --stat 'mean(log(ell - 1)) filter (where ell > 1)'"
    ));
    let filtered = "z = sum(ell) filter (where ell > 1) over ()";
    folder.fails(&format!("survey mean {DESIGN} -y z --derive '{filtered}'"), 2, &["case when"]);
}

#[test]
fn every_level_is_compared_and_the_covariance_is_saved() {
    let folder = Folder::new();
    let report =
        folder.json(&format!("survey mean {DESIGN} -y api00 --between 'stype=*,E' --plot p.svg"));
    assert_eq!(
        [&report["rows"][0]["contrast"], &report["rows"][1]["contrast"]],
        ["H - E", "M - E"]
    );
    assert_row(&report["rows"][0], -30.29662698413, 30.02760619185);
    assert!(folder.read("p.svg").contains("M - E"));

    folder.text(&format!("survey mean {DESIGN} -y api00 --by stype --vcov v.csv"));
    let table = folder.json("convert v.csv");
    assert_eq!(table["rows"][1]["row"], "H, api00");
    assert_close(&table["rows"][1]["M, api00"], 658.330933384, 1e-9);
    folder.fails(
        "histogram fixtures/mtcars.csv -x mpg --vcov h.csv --out o.csv",
        2,
        &["covariance"],
    );
    assert!(!folder.path("o.csv").exists());
}

#[test]
fn inequality_and_poverty_on_heaped_incomes() {
    let folder = Folder::new().with("s.csv", "y,z,g\n0,1,a\n10,11,a\n10,10,a\n10,,b\n70,99,b\n");
    let lorenz = folder.json("survey lorenz s.csv -y y --probs 0.3,0.8,0.9 --plot l.svg");
    for (row, share) in [0.05, 0.3, 0.65].into_iter().enumerate() {
        assert_close(&lorenz["rows"][row]["estimate"], share, 1e-12);
    }
    let indices = folder.json("survey inequality s.csv -y y --index palma,s80s20 --plot i.svg");
    assert_close(&indices["rows"][0]["estimate"], 3.5, 1e-12);
    assert_eq!(indices["rows"][1]["note"], "the denominator is zero");
    folder.fails(
        "survey inequality s.csv -y y --index mld",
        1,
        &["1 of the rows", "line 2", "--where"],
    );
    folder.fails("survey inequality s.csv -y y --index atkinson", 2, &["atkinson:0.5"]);

    let own = folder.json("survey poverty s.csv -y y --line z");
    assert_close(&own["rows"][0]["estimate"], 0.75, 1e-12);
    assert_eq!(own["summary"]["dropped"], 1);
    let relative = folder.json("survey poverty s.csv -y y --relative 1.5 --by g");
    assert_close(&relative["summary"]["line"], 15.0, 1e-12);
    assert_close(&relative["rows"][1]["estimate"], 0.5, 1e-12);
    folder.fails("survey poverty s.csv -y y", 2, &["--line or --relative"]);
}

/// The differences that marginaleffects takes lose digits in the error of `wt` in the Poisson and
/// linear models, so those two come from the exact gradient.
#[test]
fn margins_of_lm_and_glm_agree_with_marginaleffects() {
    let folder = Folder::new();
    let logit =
        folder.json("glm fixtures/mtcars.csv 'am ~ wt + vs' --family binomial --effects wt,vs");
    assert_row(term(&logit, "vs"), -0.249142266186, 0.0902075005436);
    assert_row(term(&logit, "wt"), -0.404531827056, 0.0782960862564);
    let counts =
        "glm fixtures/mtcars.csv 'carb ~ wt + offset(log(hp))' --family poisson --effects wt";
    assert_row(term(&folder.json(counts), "wt"), -0.189485709713, 0.318937331078);

    // A derived column moves with its source, as a term of the formula does.
    for model in ["I(wt^2)'", "square' --derive 'copy = wt' --derive 'square = copy * wt'"] {
        let model = format!("lm fixtures/mtcars.csv 'mpg ~ factor(cyl) * wt + log(hp) + {model}");
        let effects = folder.json(&format!("{model} --effects cyl,hp,wt --plot e.svg"));
        assert_row(term(&effects, "cyl[8]"), -0.4670442278691, 2.3599589388599);
        assert_row(term(&effects, "hp"), -0.0412676961384, 0.0143269064667);
        assert_row(term(&effects, "wt"), -3.5390903472028, 0.738349582687);
        let predicted = folder.json(&format!("{model} --predicted wt=2,3,4 --plot p.svg"));
        assert_row(term(&predicted, "wt[2]"), 23.7868211399, 2.82540711125);
    }
}

#[test]
fn a_margin_that_the_rows_do_not_determine_is_null_or_refused() {
    let folder = Folder::new();
    // No car has eight cylinders and four gears.
    for command in ["lm", "survey glm"] {
        let model = format!("{command} fixtures/mtcars.csv 'mpg ~ factor(cyl) * factor(gear)'");
        let report = folder.json(&format!("{model} --predicted cyl"));
        assert!(term(&report, "cyl[4]")["estimate"].is_number());
        assert!(term(&report, "cyl[8]")["note"].as_str().unwrap().contains("do not determine"));
        folder.fails(&format!("{model} --effects hp"), 2, &["no predictor"]);
    }
    for step in ["I(hp > 111)", "floor(hp / 7)", "I(hp * (hp > 110))"] {
        folder.fails(
            &format!("lm fixtures/mtcars.csv 'mpg ~ {step}' --effects hp"),
            1,
            &["no slope"],
        );
    }
}

#[test]
fn a_survey_regression_has_unconditional_margins_and_is_saved() {
    let folder = Folder::new().with("new.csv", "stype\nH\n");
    // With the category alone, a margin is its group's mean.
    let model = format!("survey glm {DESIGN} 'api00 ~ stype'");
    let report = folder.json(&format!("{model} --predicted stype --save m.model --plot p.svg"));
    assert_row(term(&report, "stype[H]"), 618.5714286, 1445.539361352_f64.sqrt());
    let prediction = folder.json("predict m.model new.csv");
    assert_close(&prediction["rows"][0]["prediction"], 618.5714286, 1e-9);
    assert_row(
        term(&folder.json(&format!("{model} --effects stype")), "stype[H]"),
        -30.29662698413,
        30.02760619185,
    );
}

/// The schools with three versions of a score: in columns, and as copies of the rows.
fn imputed() -> Folder {
    let text = std::fs::read_to_string(root().join("fixtures/apiclus1.csv")).unwrap();
    let header: Vec<&str> = text.lines().next().unwrap().split(',').collect();
    let mut wide = String::from("dnum,pw,fpc,ell,p1,p2,p3\n");
    let mut long = String::from("dnum,pw,fpc,ell,copy,score\n");
    for line in text.lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        let cell = |name| cells[header.iter().position(|own| *own == name).unwrap()];
        let [a, b, meals] =
            ["api00", "api99", "meals"].map(|name| cell(name).parse::<f64>().unwrap());
        let (shared, c) =
            (["dnum", "pw", "fpc", "ell"].map(cell).join(","), (a + b) / 2.0 + meals / 4.0);
        wide += &format!("{shared},{a},{b},{c}\n");
        long += &format!("{shared},0,\n{shared},1,{a}\n{shared},2,{b}\n{shared},3,{c}\n");
    }
    Folder::new()
        .with("wide.csv", wide)
        .with("uneven.csv", long.clone() + "1,1,757,1,3,500\n")
        .with("long.csv", long)
}

#[test]
fn plausible_values_and_imputed_copies_follow_rubins_rules() {
    let folder = imputed();
    let inputs = ["wide.csv --plausible 'score=p[0-9]'", "long.csv --imputations copy"];
    for input in inputs {
        let design = format!("{input} --weights pw --cluster dnum --fpc fpc");
        let low = folder.json(&format!("survey mean {design} --derive 'low = score < 600' -y low"));
        assert_row(&low["rows"][0], 0.395264116576, 0.127484262771);
        assert_eq!(
            (&low["summary"]["imputations"], &low["rows"][0]["n"]),
            (&3.into(), &183.into())
        );
        let fit = folder.json(&format!("survey glm {design} 'score ~ ell' --test ell"));
        assert_row(term(&fit, "ell"), -3.93589337668, 0.349653824783_f64.sqrt());
        let own = term(&fit, "ell")["p_value"].as_f64().unwrap();
        assert_close(&fit["summary"]["p_value"], own, 1e-6);
        folder.fails(&format!("survey weights {design}"), 2, &["combines no estimates"]);
    }
    // Without clusters and under calibration, each copy is a whole sample of its own.
    for question in [
        "total -y ell --where 'score > 650'",
        "quantile -y score --known-total ell=170000 --make-replicates jackknife",
        "poverty -y score --relative 0.9",
        "mean -y high --derive 'high = score > avg(score) over (partition by dnum)'",
        "mean -y ell --where 'score > avg(score) over ()'",
        "mean -y score --derive 'a = ell > 20' --between a=true,false --contrast ratio",
        "table --rows a --cols b --derive 'a = score > 650' --derive 'b = ell > 20'",
    ] {
        let [wide, long] =
            inputs.map(|input| folder.json(&format!("survey {question} {input} --weights pw")));
        assert!(wide["rows"][0]["conf_low"].is_number(), "{question}");
        assert_eq!(wide["rows"], long["rows"], "{question}");
    }
    folder.fails("survey mean wide.csv -y s --plausible s=p1", 2, &["matches only `p1`"]);
    folder.fails("survey mean uneven.csv -y score --imputations copy", 1, &["183 rows", "has 184"]);
}

#[test]
fn a_known_total_is_met_and_scales_are_counted() {
    let folder = Folder::new();
    let calibrated =
        format!("{DESIGN} --margin stype=fixtures/apipop_stype.csv --known-total api99=3914069");
    let report = folder.json(&format!("survey mean {calibrated} -y api00,api99"));
    assert_row(&report["rows"][0], 665.39379600015, 3.43775353983);
    assert_close(&report["rows"][1]["estimate"], 3914069.0 / 6194.0, 1e-9);
    folder.fails(
        &format!("survey mean {DESIGN} -y api00 --bounds 0.5,2"),
        2,
        &["--margin or --known-total"],
    );
    let scales =
        "survey mean fixtures/apiclus1.csv -y ell --weights pw --replicates 'api..' --scale 1,2,3";
    folder.fails(scales, 2, &["3 values for 2 replicates"]);
}

#[test]
fn conditional_means_and_curves_follow_the_design() {
    let folder = Folder::new();
    let bins = folder.json(&format!("cef {DESIGN} -x meals -y api00 --width 25 --plot c.svg"));
    assert_eq!(bins["rows"][2]["low"], 50.0);
    assert_row(&bins["rows"][2], 600.465116279, 19.58828473985);
    let cells = folder.json(&format!("cef {DESIGN} -x stype -y api00"));
    assert_row(&cells["rows"][1], 618.5714286, 1445.539361352_f64.sqrt());

    // A local mean of a very wide kernel is the mean.
    let smooth = format!("smooth {DESIGN} -x meals -y api00");
    let flat = folder.json(&format!("{smooth} --degree 0 --bandwidth 1e7 --by stype --plot s.svg"));
    let high_schools =
        flat["rows"].as_array().unwrap().iter().find(|row| row["stype"] == "H").unwrap();
    assert_close(&high_schools["fit"], 618.5714286, 1e-6);
    assert_close(&high_schools["std_error"], 1445.539361352_f64.sqrt(), 1e-6);
    let far = folder.json(&format!("{smooth} --bandwidth 2 --kernel biweight --at 50,900"));
    assert!(far["rows"][0]["conf_low"].is_number() && far["rows"][1]["fit"].is_null());
    folder.fails(&format!("{smooth} --bandwidth 5,10"), 2, &["one --bandwidth"]);
}

#[test]
fn a_ratio_of_groups_does_not_depend_on_their_order() {
    let folder = Folder::new().with("s.csv", "g,y\na,1\na,2\na,3\nb,3\nb,4\nb,5\n");
    let ratio = |data: &str, between: &str| {
        folder.json(&format!("survey mean {data} --contrast ratio --between {between}"))["rows"][0]
            .clone()
    };
    // Each mean has a variance of 1/3, so ln(2/4) has 1/12 + 1/48, on Welch's 50/17 degrees of
    // freedom. The limits and the p-value are SciPy's from there.
    let row = ratio("s.csv -y y --strata g", "g=a,b");
    for (field, value) in
        [("conf_low", 0.176930716), ("conf_high", 1.412982467), ("p_value", 0.122778478)]
    {
        assert_close(&row[field], value, 1e-6);
    }
    let shares = format!("{DESIGN} --derive 'top = api00 > 750' -y top");
    let [one, other] = ["stype=M,E", "stype=E,M"].map(|between| ratio(&shares, between));
    assert_close(&one["p_value"], other["p_value"].as_f64().unwrap(), 1e-9);
    assert_close(&one["conf_low"], other["conf_high"].as_f64().unwrap().recip(), 1e-9);
    // A mean that could be negative keeps an interval that can be.
    let signed = ratio("s.csv --derive 'z = y - 1.5' -y z --strata g", "g=a,b");
    assert!(signed["conf_low"].as_f64().unwrap() < 0.0);
}

#[test]
fn a_filtered_total_is_the_total_of_a_product() {
    let stat = |text: &str| {
        Folder::new().json(&format!("survey estimate {DESIGN} --stat '{text}'"))["rows"][0].clone()
    };
    let filtered = stat("total(api00) filter (where meals > 95) / total(api00)");
    let product = stat("total(case when meals > 95 then api00 else 0 end) / total(api00)");
    for field in ["std_error", "conf_low", "conf_high"] {
        assert_close(&filtered[field], product[field].as_f64().unwrap(), 1e-9);
    }
    let confined =
        stat("total(api00) filter (where dnum = 716) / count(*) filter (where dnum = 716)");
    assert!(confined["std_error"].is_null(), "{confined}");
}

#[test]
fn a_ratio_of_tails_needs_a_positive_bottom_and_more_than_two_incomes() {
    let rows = "g,y\nfew,1\nfew,2\nfew,9\nowing,-4\nowing,1\nowing,2\nowing,3\nowing,9\n";
    let report = Folder::new()
        .with("s.csv", rows)
        .json("survey inequality s.csv -y y --index s80s20 --by g");
    assert_close(&report["rows"][0]["estimate"], 9.0, 1e-9);
    assert!(report["rows"][0]["std_error"].is_null());
    assert!(report["rows"][1]["estimate"].is_null());
    assert_eq!(report["rows"][1]["note"], "the poorest hold less than nothing");
}

#[test]
fn only_indices_that_are_shares_become_percentages() {
    let text = Folder::new()
        .text(&format!("survey inequality {DESIGN} -y ell --index gini,s80s20 --percent"));
    let has_sign = |index| {
        let line = text.lines().find(|line| line.contains(index)).unwrap();
        line.split_whitespace().nth(2).unwrap().ends_with('%')
    };
    assert!(has_sign("gini") && !has_sign("s80s20"), "{text}");
}

#[test]
fn an_error_quotes_the_one_statistic_at_fault() {
    let command = format!("survey estimate {DESIGN} --stat 'mean(ell)' --stat 'mean(api00'");
    Folder::new().fails(&command, 2, &["cannot take `mean(api00`"]);
}
