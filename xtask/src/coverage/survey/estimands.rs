//! Functions of estimates, inequality, relative poverty, margins, curves and imputations.

use anyhow::Result;
use em_sim::{FastStream, Record};
use rand::RngExt;
use stat_math::{order, vector};
use survey_core::Index::{Atkinson, MeanLogDeviation, Palma, QuintileRatio, Theil};
use survey_core::{
    Aggregate, Calibration, Design, Estimates, Family, Function, Glm, Groups, Margins, PovertyLine,
    Predictors, Query, Sampler, SamplerBuilder, Scenario,
};

use super::analysis::Analysis::{self, Linearised, RakedBootstrap};
use super::master_sample;
use super::population::{Population, Variables};
use crate::coverage::{Case, Table};

const SAMPLES: usize = 500;
/// For replicates, which fit every estimator again.
const FEWER: usize = 100;
const IMPUTATIONS: usize = 10;

pub fn study(table: &mut Table) -> Result<()> {
    let schools = Population::schools()?;
    let simple = Sampler::builder(schools.strata.len(), 400);
    let case = |label: &str| Case::new(label.to_owned(), SAMPLES);
    add(table, case("Schools: simple random, n = 400"), &schools, simple, Linearised)?;
    completed(table, case("Schools: simple random, n = 400"), &schools, simple)?;
    let homes = Population::households(0.7);
    let master = master_sample(&homes, 90);
    add(table, case("Incomes: master sample, 90 PSUs of 14"), &homes, master, Linearised)?;
    let replicated = Case::new("Incomes: master sample, raked bootstrap", FEWER);
    add(table, replicated, &homes, master, RakedBootstrap)?;
    let reported = Population::households(0.7).heaped();
    let heaped = case("Heaped incomes: master sample")
        .conservative("P90/P10", "heaped")
        .conservative("relative", "heaped");
    add(table, heaped, &reported, master_sample(&reported, 90), Linearised)
}

/// The truth is each estimate in a census. The tests compare those values with their definitions.
fn add(
    table: &mut Table,
    case: Case,
    population: &Population,
    draw: SamplerBuilder<'_>,
    analysis: Analysis,
) -> Result<()> {
    let (sampler, all) = (draw.build()?, &population.variables);
    let places = Places::of(all);
    let truth = estimate(&Design::unweighted(all.y.len()).build()?, all, places)?;
    let counts = |groups: &Groups| groups.sizes().iter().map(|&size| size as f64).collect();
    let margins = [counts(&all.class), counts(&all.domain)];
    let trial = |rng: &mut FastStream, record: &mut Record| {
        let sample = sampler.draw(rng);
        let mut variables = all.select(sample.rows())?;
        let design = analysis.design(&sample, &mut variables, &margins, rng)?;
        for ((name, own), (_, census)) in estimate(&design, &variables, places)?.iter().zip(&truth)
        {
            record.add(name, census.value().unwrap_or(f64::NAN), own.estimate());
        }
        Ok::<(), anyhow::Error>(())
    };
    table.add(case, |rng, record| {
        if trial(rng, record).is_err() {
            record.add("the design itself", 0.0, None::<f64>);
        }
    });
    Ok(())
}

/// Where the statistics look, which is the same in every sample.
#[derive(Clone, Copy)]
struct Places {
    point: f64,
    bandwidth: f64,
    /// The first quartile over the median.
    line_share: f64,
}

impl Places {
    fn of(Variables { x, y, .. }: &Variables) -> Self {
        let quantile = |p| order::quantile(&mut y.clone(), p);
        let bandwidth = vector::variance(x).sqrt() / 2.0;
        Self { point: vector::mean(x), bandwidth, line_share: quantile(0.25) / quantile(0.5) }
    }
}

fn estimate(
    design: &Design,
    variables: &Variables,
    places: Places,
) -> Result<Vec<(&'static str, Estimates)>> {
    let Variables { y, x, common, domain, unrelated, .. } = variables;
    let part: Vec<bool> = domain.codes().iter().map(|&code| code == 1).collect();
    let rest: Vec<bool> = part.iter().map(|inside| !inside).collect();
    let of = Function::of;
    let gap = 1.0 - of(Aggregate::mean(y).filter(&part)) / of(Aggregate::mean(y).filter(&rest));
    let spread = of(Aggregate::quantile(y, 0.9)) / of(Aggregate::quantile(y, 0.1));
    let median = design.median(y).estimate()?;
    let line = PovertyLine::Relative { share: places.line_share, of: &median };

    let columns = |shift: f64, inside: Option<f64>| {
        let x: Vec<f64> = x.iter().map(|x| x + shift).collect();
        let own = |&code: &u32| inside.unwrap_or(f64::from(code == 0));
        let inside: Vec<f64> = unrelated.codes().iter().map(own).collect();
        Predictors::new(x.len()).numbers("x", x).numbers("group", inside)
    };
    let observed = columns(0.0, None);
    let model = Glm::new(&observed, common).family(Family::Binomial);
    let predicted = Margins::new().predicted("rest", Scenario::new(columns(0.0, Some(0.0))));
    let ends = [-1e-3, 1e-3].map(|shift| Scenario::new(columns(shift, None)));
    let effect = Margins::new().slope("x", ends, vec![2e-3; x.len()]);
    let kernel =
        |distances: &mut [f64]| smooth::Kernel::Gaussian.weigh(places.bandwidth, distances);
    let point = [places.point];

    let (names, queries): (Vec<&str>, Vec<Query>) = [
        ("gap between means", design.function("", gap)),
        ("standard deviation", design.function("", of(Aggregate::standard_deviation(y)))),
        ("correlation", design.function("", of(Aggregate::correlation(y, x)))),
        ("P90/P10", design.function("", spread)),
        ("Theil", design.inequality(y, &[Theil])),
        ("mean log deviation", design.inequality(y, &[MeanLogDeviation])),
        ("Atkinson, 0.5", design.inequality(y, &[Atkinson(0.5)])),
        ("S80/S20", design.inequality(y, &[QuintileRatio])),
        ("Palma", design.inequality(y, &[Palma])),
        ("Lorenz share, 0.4", design.lorenz(y, &[0.4])),
        ("relative poverty", design.poverty(y, line, 0.0)),
        ("relative poverty gap", design.poverty(y, line, 1.0)),
        ("predicted margin", design.margins(model, &predicted)),
        ("marginal effect", design.margins(model, &effect)),
        ("curve", design.curve(x, y, &point, 1, &kernel)),
    ]
    .into_iter()
    .unzip();
    Ok(names.into_iter().zip(design.estimate_all(queries)?).collect())
}

/// The mean under calibration to a numeric total, and after 30% of the values are lost and imputed
/// by the approximate Bayesian bootstrap.
fn completed(
    table: &mut Table,
    case: Case,
    population: &Population,
    draw: SamplerBuilder<'_>,
) -> Result<()> {
    let (sampler, all) = (draw.build()?, &population.variables);
    let (truth, total) = (vector::mean(&all.y), vector::sum(&all.x));
    let trial = |rng: &mut FastStream| {
        let sample = sampler.draw(rng);
        let Variables { x, y, .. } = all.select(sample.rows())?;
        let everyone =
            Calibration::new().margin("all", &Groups::single(x.len()), &[all.y.len() as f64]);
        let calibrated =
            sample.design_builder().calibrate(everyone.total("x", &x, total)).build()?;

        let design = sample.design_builder().build()?;
        let is_lost: Vec<bool> = y.iter().map(|_| rng.random_bool(0.3)).collect();
        let seen: Vec<f64> =
            y.iter().zip(&is_lost).filter(|(_, lost)| !**lost).map(|(&y, _)| y).collect();
        let mut imputations = Vec::new();
        for _ in 0..IMPUTATIONS {
            let donors: Vec<f64> =
                seen.iter().map(|_| seen[rng.random_range(0..seen.len())]).collect();
            let fill =
                |(&y, &lost)| if lost { donors[rng.random_range(0..donors.len())] } else { y };
            imputations.push(
                design.mean(&y.iter().zip(&is_lost).map(fill).collect::<Vec<_>>()).estimate()?,
            );
        }
        Ok::<_, anyhow::Error>([calibrated.mean(&y).estimate()?, Estimates::pooled(imputations)?])
    };
    table.add(case, |rng, record| {
        let both = trial(rng).ok();
        for (at, name) in
            ["mean, given a known total", "mean of 10 imputations"].into_iter().enumerate()
        {
            record.add(name, truth, both.as_ref().and_then(|both| both[at].estimate()));
        }
    });
    Ok(())
}
