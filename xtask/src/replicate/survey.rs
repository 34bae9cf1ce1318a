//! The income tutorial, on the second quarter of 2018 of PNAD Contínua.
//!
//! The tutorial's own figures are for 2020. Those here are from R 4.5.3 with survey 4.5.

use amostra::survey::{Between, DesignSpec, Estimate, Statistic, SurveyDesign};
use amostra::{Data, Options, Report};
use anyhow::{Context, Result};

use super::Checks;

const INCOME: &str = "rendimento";
const SCHOOLING: &str = "nivel_instrucao";

/// A level, or the start of its name, with the estimate and its standard error.
type Published = (&'static str, f64, f64);

const BY_RACE: [Published; 5] = [
    ("Amarela", 3688.015195, 227.3984743),
    ("Branca", 2753.689678, 47.80028653),
    ("Indígena", 1733.786539, 101.8822969),
    ("Parda", 1591.6737, 12.79874949),
    ("Preta", 1552.942994, 19.02925246),
];
const BY_SEX: [Published; 2] =
    [("Homem", 2377.319755, 32.73162432), ("Mulher", 1814.658616, 21.20571988)];
const BY_SCHOOLING: [Published; 7] = [
    ("Sem instrução", 932.932825, 20.42861478),
    ("Fundamental incompleto", 1182.823492, 7.888190577),
    ("Fundamental completo", 1398.885251, 11.95395656),
    ("Médio incompleto", 1295.109849, 15.85998739),
    ("Médio completo", 1694.248966, 14.05193343),
    ("Superior incompleto", 2080.511822, 33.57315945),
    ("Superior completo", 4706.3684, 88.36811926),
];
const RACE_GAP: [Published; 7] = [
    ("Sem instrução", 447.5230489, 65.54091032),
    ("Fundamental incompleto", 348.7270435, 20.19200012),
    ("Fundamental completo", 403.271826, 33.48449596),
    ("Médio incompleto", 237.3429547, 75.76486296),
    ("Médio completo", 456.6139992, 31.41136617),
    ("Superior incompleto", 485.9523434, 84.92628642),
    ("Superior completo", 1890.463724, 145.7492937),
];
const SEX_GAP: [Published; 7] = [
    ("Sem instrução", 90.91578927, 45.26868443),
    ("Fundamental incompleto", 471.3381254, 12.36722023),
    ("Fundamental completo", 536.2309942, 20.23247501),
    ("Médio incompleto", 457.6627217, 24.04841281),
    ("Médio completo", 683.496032, 21.76544118),
    ("Superior incompleto", 966.9857913, 58.28649833),
    ("Superior completo", 2425.467532, 105.779351),
];

pub fn check(checks: &mut Checks) -> Result<()> {
    let quantities = "PNAD Contínua 2018 Q2, the income analysis";
    let source = "the GitHub repository tomasbarcellos/reconexoes";
    let Some(file) = checks.outside_file("pnadc-2018q2.parquet", quantities, source) else {
        return Ok(());
    };
    let data = Data::open(file)?
        .derive("households = count(distinct num_domicilio * 100 + grupo_amostra) over (partition by upa)")?
        .derive("first = row_number() over (partition by upa) = 1")?;
    let spec = DesignSpec {
        weights: Some("peso_com_posestrat".into()),
        strata: vec!["estrato".into()],
        clusters: vec!["upa".into()],
        ..DesignSpec::default()
    };
    let design = SurveyDesign::new(&data, &spec, &Options::default())?;
    check_sample(checks, &design)?;

    let mean = Statistic::Mean { y: vec![INCOME.into()] };
    let overall = design.ask(&mean, &Options::default())?;
    for (field, published) in
        [("estimate", 2133.673724), ("std_error", 26.34408883), ("cv", 0.01234682)]
    {
        checks.near(
            &format!("2018 Q2: mean income, {field}"),
            published,
            overall.numbers(field)?[0],
            1e-6 * published,
        );
    }
    for (key, published) in [("cor", &BY_RACE[..]), ("sexo", &BY_SEX), (SCHOOLING, &BY_SCHOOLING)] {
        check_levels(
            checks,
            "mean income",
            &design.ask(&mean, &Options::by(&[key]))?,
            key,
            published,
        )?;
    }
    for (column, levels, published) in
        [("cor", ["Branca", "Preta"], RACE_GAP), ("sexo", ["Homem", "Mulher"], SEX_GAP)]
    {
        let mut gap = Estimate::new(mean.clone());
        gap.inference.between =
            Some(Between { column: column.into(), levels: levels.map(String::from) });
        let gaps = design.ask(&gap, &Options::by(&[SCHOOLING]))?;
        check_levels(checks, &levels.join(" - "), &gaps, SCHOOLING, &published)?;
    }
    Ok(())
}

fn check_sample(checks: &mut Checks, design: &SurveyDesign) -> Result<()> {
    let population = Statistic::Total::default();
    let brazil = design.ask(&population, &Options::default())?;
    checks.near("2018 Q2: population", 207_651_621.0, brazil.numbers("estimate")?[0], 0.5);
    checks.near("2018 Q2: population, SE", 1_014_279.983, brazil.numbers("std_error")?[0], 0.001);

    let post_strata = design.ask(&population, &Options::by(&["posest", "proj_pop"]))?;
    let (totals, projected) = (post_strata.numbers("estimate")?, post_strata.numbers("proj_pop")?);
    let met =
        totals.iter().zip(projected.iter()).filter(|(total, known)| (*total - *known).abs() < 0.01);
    checks.near("2018 Q2: post-strata whose total is proj_pop", 77.0, met.count() as f64, 0.0);

    let frame = design.data().read(&["households", "first"])?;
    let (households, first) = (frame.numbers("households")?, frame.numbers("first")?);
    let by_psu: Vec<f64> = households
        .iter()
        .zip(first.iter())
        .filter(|pair| *pair.1 == 1.0)
        .map(|pair| *pair.0)
        .collect();
    checks.near(
        "2018 Q2: most households in a PSU",
        14.0,
        by_psu.iter().copied().fold(0.0, f64::max),
        0.0,
    );
    checks.near(
        "2018 Q2: mean households in a PSU",
        12.39607635,
        stat_math::vector::mean(&by_psu),
        1e-8,
    );
    Ok(())
}

fn check_levels(
    checks: &mut Checks,
    quantity: &str,
    report: &Report,
    key: &str,
    published: &[Published],
) -> Result<()> {
    let (levels, estimates, errors) =
        (report.column(key)?, report.numbers("estimate")?, report.numbers("std_error")?);
    for &(level, estimate, error) in published {
        let row = (0..levels.len())
            .find(|&row| levels.text(row).is_some_and(|text| text.starts_with(level)));
        let row = row.with_context(|| format!("`{key}` has no level {level}"))?;
        checks.near(&format!("2018 Q2: {quantity}, {level}"), estimate, estimates[row], 1e-5);
        checks.near(&format!("2018 Q2: {quantity}, {level}, SE"), error, errors[row], 1e-6);
    }
    Ok(())
}
