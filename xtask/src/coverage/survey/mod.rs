//! Every survey estimator under every kind of design.

mod analysis;
pub mod estimands;
mod estimators;
mod population;

use anyhow::Result;
use rand::RngExt;
use survey_core::Selection::{Pareto, Pps, Systematic, WithReplacement};
use survey_core::{Allocation, Groups, ReplicateKind, Sampler, SamplerBuilder};

use super::{Case, Table};
use analysis::Analysis::{self, *};
use population::{Population, Truth};

const SAMPLES: usize = 10_000;
/// For replicated designs and large samples, which cost more.
const FEWER: usize = 5_000;
/// The estimators whose plain t interval is shown too, where a few units sway them.
const SWAYED: &[&str] = &["mean", "domain mean", "difference", "poverty gap", "regression slope"];

pub fn study(table: &mut Table) -> Result<()> {
    schools(table)?;
    households(table)?;
    weak_spots(table)
}

fn schools(table: &mut Table) -> Result<()> {
    let schools = Population::schools()?;
    let draw = |n| Sampler::builder(schools.strata.len(), n);
    let by_type = draw(400).strata(&schools.strata);
    let districts = draw(120).clusters(&schools.psus);
    let case = |label: &str| {
        let case = Case::new(format!("Schools: {label}"), SAMPLES);
        case.conservative("median", "scores are tied").conservative("decile", "scores are tied")
    };
    let mut add = |case, draw, analysis| add(table, case, &schools, draw, analysis);
    add(case("simple random, n = 400"), draw(400), Linearised)?;
    add(case("with replacement, n = 400"), draw(400).selection(WithReplacement), Linearised)?;
    add(
        case("stratified, equal allocation, n = 400"),
        by_type.allocation(Allocation::Equal),
        Linearised,
    )?;
    add(
        case("Pareto by size, n = 400"),
        by_type.selection(Pareto).sizes(&schools.sizes),
        Linearised,
    )?;
    add(
        case("a quarter of all by size, some certain"),
        draw(1_500).selection(Pareto).sizes(&schools.sizes),
        Linearised,
    )?;
    add(case("post-stratified, n = 400"), draw(400), PostStratified)?;
    let with_giant = case("120 districts by size, some certain, then 5")
        .sentinel()
        .excuse("severity", "no method tried covers: five schools stand for 552");
    compare(table, with_giant, &schools, districts.selection(Pareto).take(5))
}

/// IBGE's design, with so many PSUs.
fn master_sample(population: &Population, psus: usize) -> SamplerBuilder<'_> {
    let draw = Sampler::builder(population.psus.len(), psus).clusters(&population.psus);
    draw.strata(&population.strata).selection(Pareto).take(14)
}

fn households(table: &mut Table) -> Result<()> {
    let homes = Population::households(0.7);
    let draw = |n| Sampler::builder(homes.psus.len(), n);
    let master = master_sample(&homes, 90);
    let case = |label: &str, samples| Case::new(format!("Incomes: {label}"), samples);
    let mut add_case = |case, draw, analysis| add(table, case, &homes, draw, analysis);
    add_case(case("50 whole PSUs", FEWER), draw(50).clusters(&homes.psus), Linearised)?;
    add_case(case("master sample, 90 PSUs of 14", SAMPLES), master, Linearised)?;
    let claims: Vec<f64> = (0..homes.strata.count()).map(|h| 1.12_f64.powi(h as i32)).collect();
    let uneven = master_sample(&homes, 200).allocation(Allocation::Neyman(&claims));
    add_case(case("master sample, 2 to 20 PSUs in a stratum", FEWER), uneven, Linearised)?;
    let sorted = |label| {
        case(label, FEWER)
            .conservative("", "no method sees the gain from the order in one random start")
    };
    let along = master.selection(Pps);
    add_case(sorted("master sample, systematic along a sorted frame"), along, Linearised)?;
    add_case(sorted("the same, successive differences"), along, Supplied(ReplicateKind::Sdr))?;
    add_case(case("master sample, raked", SAMPLES), master, Raked)?;
    add_case(case("master sample, 70% response", SAMPLES), master, Nonresponse)?;
    add_case(case("master sample, bootstrap", FEWER), master, Bootstrap)?;
    add_case(case("master sample, raked bootstrap", FEWER), master, RakedBootstrap)?;
    add_case(case("master sample, jackknife", FEWER), master, Jackknife)?;
    let (pairs, whole) = (master_sample(&homes, 60), draw(60).clusters(&homes.psus));
    for (label, draw, kind) in [
        ("master sample, supplied bootstrap", master, ReplicateKind::Bootstrap),
        ("60 PSUs of 14, half samples (BRR)", pairs, ReplicateKind::Brr),
        ("60 PSUs of 14, Fay's replicates", pairs, ReplicateKind::Fay(0.5)),
        ("60 PSUs of 14, supplied jackknife", whole.selection(Pareto).take(14), ReplicateKind::Jk1),
    ] {
        add_case(case(label, FEWER), draw, Supplied(kind))?;
    }
    // One size would allow only about a hundred different samples.
    let systematic: Vec<_> = (900..1_100).map(|n| draw(n).selection(Systematic)).collect();
    for (label, analysis) in [
        ("systematic, n about 1,000", Linearised),
        ("systematic, successive differences", Supplied(ReplicateKind::Sdr)),
    ] {
        run(table, case(label, FEWER), &homes, &systematic, analysis, &[])?;
    }

    let reported = Population::households(0.7).heaped();
    let case = Case::new("Heaped incomes: master sample", SAMPLES)
        .conservative("median", "heaped")
        .conservative("decile", "heaped");
    add(table, case, &reported, master_sample(&reported, 90), Linearised)
}

fn weak_spots(table: &mut Table) -> Result<()> {
    let unequal = Population::households(1.1);
    let case = |label| Case::new(format!("Very skewed incomes: {label}"), SAMPLES);
    let draw = |n| Sampler::builder(unequal.psus.len(), n);
    compare(table, case("master sample"), &unequal, master_sample(&unequal, 90))?;
    compare(table, case("simple random, n = 500").sentinel(), &unequal, draw(500))?;
    compare(table, case("simple random, n = 100").excuse("", "small sample"), &unequal, draw(100))?;
    let extreme = Population::households(1.6);
    let case = Case::new("Extremely skewed incomes: master sample", SAMPLES)
        .excuse("", "no method tried covers: most samples lack the top incomes");
    compare(table, case, &extreme, master_sample(&extreme, 60))?;

    let schools = Population::schools()?;
    let case = |label, why| Case::new(format!("Schools: {label}"), SAMPLES).excuse("", why);
    let draw = |n| Sampler::builder(schools.strata.len(), n);
    add(table, case("simple random, n = 40", "small sample"), &schools, draw(40), Linearised)?;
    let few = case("15 whole districts", "small sample");
    add(table, few, &schools, draw(15).clusters(&schools.psus), Linearised)?;
    let blind = case("100 whole districts", "no method can cover: most samples lack Los Angeles");
    add(table, blind, &schools, draw(100).clusters(&schools.psus), Linearised)
}

fn add(
    table: &mut Table,
    case: Case,
    population: &Population,
    draw: SamplerBuilder<'_>,
    analysis: Analysis,
) -> Result<()> {
    run(table, case, population, &[draw], analysis, &[])
}

/// Adds a linearised case with the plain intervals beside the default ones.
fn compare(
    table: &mut Table,
    case: Case,
    population: &Population,
    draw: SamplerBuilder<'_>,
) -> Result<()> {
    run(table, case, population, &[draw], Linearised, SWAYED)
}

/// Each sample comes from one of the `draws`.
fn run(
    table: &mut Table,
    case: Case,
    population: &Population,
    draws: &[SamplerBuilder<'_>],
    analysis: Analysis,
    compared: &[&str],
) -> Result<()> {
    let samplers = draws.iter().map(|draw| draw.build()).collect::<Result<Vec<_>, _>>()?;
    let all = &population.variables;
    let truth = Truth::of(all);
    let counts =
        |groups: &Groups| groups.sizes().iter().map(|&size| size as f64).collect::<Vec<_>>();
    let margins = [counts(&all.class), counts(&all.domain)];
    table.add(case, |rng, record| {
        let sample = samplers[rng.random_range(0..samplers.len())].draw(rng);
        let outcome = all.select(sample.rows()).and_then(|mut variables| {
            let design = analysis.design(&sample, &mut variables, &margins, rng)?;
            estimators::estimate(&design, &variables, &truth, compared, record)
        });
        if outcome.is_err() {
            record.add("the design itself", 0.0, None::<f64>);
        }
    });
    Ok(())
}
