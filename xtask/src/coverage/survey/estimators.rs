//! What is estimated from every sample.

use anyhow::Result;
use em_sim::Record;
use regress::{Family, Predictors};
use survey_core::{Contrast, Design, Glm, Groups, Intervals, QuantileInterval, Row};

use super::population::{Truth, Variables};
use crate::coverage::table::record_test;

/// Records every estimator, and for those named in `compared` also the plain t interval.
pub fn estimate(
    design: &Design,
    variables: &Variables,
    truth: &Truth,
    compared: &[&str],
    record: &mut Record,
) -> Result<()> {
    let Variables { y, x, common, rare, domain, unrelated, .. } = variables;
    let [rest, part] = truth.domain_means;
    let on_x = Predictors::new(x.len()).numeric("x", x);
    let in_part: Vec<bool> = domain.codes().iter().map(|&code| code == 1).collect();
    let by_domain = Predictors::new(x.len()).factor("domain", domain);
    let high: Vec<f64> = y.iter().map(|&y| f64::from(y > truth.median)).collect();
    let yes_or_no =
        |values: &[f64]| Groups::from_codes(values.iter().map(|&yes| yes as u32).collect(), 2);
    let (answers, is_common) = (yes_or_no(&high)?, yes_or_no(common)?);
    let between = |contrast| design.mean(y).between(domain, 1, 0, contrast);
    let all = || {
        [
            ("total", truth.total, design.total(y)),
            ("count", truth.count, design.counts(&is_common)),
            ("mean", truth.mean, design.mean(y)),
            ("ratio", truth.ratio, design.ratio(y, x)),
            ("proportion", truth.common, design.mean(common)),
            ("rare proportion", truth.rare, design.mean(rare)),
            ("domain mean", part, design.mean(y).within(&in_part)),
            ("difference", part - rest, between(Contrast::Difference)),
            ("ratio of means", part / rest, between(Contrast::Ratio)),
            ("median", truth.median, design.median(y)),
            (
                "ninth decile",
                truth.ninth_decile,
                design.quantiles(y, &[0.9], QuantileInterval::default()),
            ),
            ("Gini", truth.gini, design.gini(y)),
            ("poverty gap", truth.poverty[0], design.poverty(y, truth.line, 1.0)),
            ("poverty severity", truth.poverty[1], design.poverty(y, truth.line, 2.0)),
            ("regression slope", truth.slope, design.glm(Glm::new(&on_x, y))),
            (
                "logit coefficient",
                truth.log_odds_ratio,
                design.glm(Glm::new(&by_domain, &high).family(Family::Binomial)),
            ),
            (
                "Poisson coefficient",
                (part / rest).ln(),
                design.glm(Glm::new(&by_domain, y).family(Family::Poisson)),
            ),
            ("table cell", truth.cell, design.table(domain, &answers)),
        ]
    };
    let (mut targets, mut queries) = (Vec::new(), Vec::new());
    for ((name, truth, query), (.., again)) in all().into_iter().zip(all()) {
        targets.push((name.to_owned(), truth));
        queries.push(query);
        if compared.contains(&name) {
            targets.push((format!("{name} [plain]"), truth));
            queries.push(again.intervals(Intervals::Plain));
        }
    }
    queries.push(design.table(&is_common, unrelated));
    let results = design.estimate_all(queries)?;
    for ((name, truth), estimates) in targets.iter().zip(&results) {
        record.add(name, *truth, estimates.rows().last().and_then(Row::estimate));
    }
    let test = results[targets.len()].independence(0).ok();
    record_test(record, "Rao–Scott test", test.map(|test| test.p_value));
    Ok(())
}
