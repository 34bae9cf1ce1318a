//! Every survey estimator under every kind of design.

mod population;

use anyhow::Result;
use em_sim::{FastStream, Record};
use rand::RngExt;
use survey_core::Selection::{Pareto, Pps, Systematic, WithReplacement};
use survey_core::{
    Allocation, Calibration, Contrast, Design, Glm, Groups, QuantileInterval, ReplicateKind,
    Replicates, Sample, Sampler, SamplerBuilder,
};

use super::{Case, Table};
use population::{Population, Truth, Variables};

const SAMPLES: usize = 2_500;
/// For replicated designs and large samples, which cost more.
const FEWER: usize = 1_500;

/// What is done to a sample between its draw and its estimates.
#[derive(Clone, Copy)]
enum Analysis {
    Linearised,
    PostStratified,
    Raked,
    Nonresponse,
    Bootstrap,
    RakedBootstrap,
    Jackknife,
    Fay,
}

use Analysis::{
    Bootstrap, Fay, Jackknife, Linearised, Nonresponse, PostStratified, Raked, RakedBootstrap,
};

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
        Case::new(format!("Schools: {label}"), SAMPLES).conservative("median", "scores are tied")
    };
    let swayed = "five schools stand for the 552 of Los Angeles";
    let with_giant = ["domain mean", "difference", "poverty gap"]
        .iter()
        .fold(case("120 districts by size, some certain, then 5"), |case, name| {
            case.excuse(name, swayed)
        });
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
    add(with_giant, districts.selection(Pareto).take(5), Linearised)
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
    add_case(
        case("systematic, n = 1,000", SAMPLES),
        draw(1_000).selection(Systematic),
        Linearised,
    )?;
    add_case(case("50 whole PSUs", FEWER), draw(50).clusters(&homes.psus), Linearised)?;
    add_case(case("master sample, 90 PSUs of 14", SAMPLES), master, Linearised)?;
    let sorted = case("master sample, systematic along a sorted frame", FEWER)
        .conservative("", "the gain from the frame's order cannot be estimated");
    add_case(sorted, master.selection(Pps), Linearised)?;
    add_case(case("master sample, raked", SAMPLES), master, Raked)?;
    add_case(case("master sample, 70% response", SAMPLES), master, Nonresponse)?;
    add_case(case("master sample, bootstrap", FEWER), master, Bootstrap)?;
    add_case(case("master sample, raked bootstrap", FEWER), master, RakedBootstrap)?;
    add_case(case("master sample, jackknife", FEWER), master, Jackknife)?;
    add_case(case("60 PSUs of 14, Fay's replicates", FEWER), master_sample(&homes, 60), Fay)?;

    let reported = Population::households(0.7).heaped();
    let case = Case::new("Heaped incomes: master sample", SAMPLES)
        .conservative("median", "heaped")
        .conservative("decile", "heaped");
    add(table, case, &reported, master_sample(&reported, 90), Linearised)
}

fn weak_spots(table: &mut Table) -> Result<()> {
    let schools = Population::schools()?;
    let draw = |n| Sampler::builder(schools.strata.len(), n);
    let case = |label| Case::new(label, SAMPLES).excuse("", "small sample");
    add(table, case("Schools: simple random, n = 40"), &schools, draw(40), Linearised)?;
    add(
        table,
        case("Schools: 15 whole districts"),
        &schools,
        draw(15).clusters(&schools.psus),
        Linearised,
    )?;
    let unequal = Population::households(1.1);
    let skewed = Case::new("Very skewed incomes: master sample", SAMPLES)
        .excuse("slope", "a few top incomes sway it");
    add(table, skewed, &unequal, master_sample(&unequal, 90), Linearised)?;
    let draw = Sampler::builder(unequal.psus.len(), 100);
    add(table, case("Very skewed incomes: simple random, n = 100"), &unequal, draw, Linearised)
}

fn add(
    table: &mut Table,
    case: Case,
    population: &Population,
    draw: SamplerBuilder<'_>,
    analysis: Analysis,
) -> Result<()> {
    let (sampler, all) = (draw.build()?, &population.variables);
    let truth = Truth::of(all);
    let counts =
        |groups: &Groups| groups.sizes().iter().map(|&size| size as f64).collect::<Vec<_>>();
    let margins = [counts(&all.class), counts(&all.domain)];
    table.add(case, |rng, record| {
        let sample = sampler.draw(rng);
        let outcome = all.select(sample.rows()).and_then(|mut variables| {
            let design = analysis.design(&sample, &mut variables, &margins, rng)?;
            estimate(&design, &variables, &truth, record)
        });
        if outcome.is_err() {
            record.add("the design itself", 0.0, None::<f64>);
        }
    });
    Ok(())
}

impl Analysis {
    fn design(
        self,
        sample: &Sample,
        variables: &mut Variables,
        margins: &[Vec<f64>; 2],
        rng: &mut FastStream,
    ) -> Result<Design> {
        let design = sample.design_builder();
        let classes = || Calibration::new().margin("class", &variables.class, &margins[0]);
        let raking = || classes().margin("domain", &variables.domain, &margins[1]);
        let design = match self {
            Linearised => design.build(),
            PostStratified => design.calibrate(classes()).build(),
            Raked => design.calibrate(raking()).build(),
            Nonresponse => {
                // The richer classes answer less.
                let answers = |&class: &u32| rng.random_bool(0.85 - 0.1 * f64::from(class));
                let responded: Vec<bool> = variables.class.codes().iter().map(answers).collect();
                variables
                    .y
                    .iter_mut()
                    .zip(&responded)
                    .filter(|(_, yes)| !**yes)
                    .for_each(|(y, _)| *y = f64::NAN);
                design.nonresponse(&variables.class, &responded).build()
            }
            Bootstrap => design.replicates(Replicates::bootstrap(100, rng.random::<u64>())).build(),
            RakedBootstrap => design
                .calibrate(raking())
                .replicates(Replicates::bootstrap(100, rng.random::<u64>()))
                .build(),
            Jackknife => design.replicates(Replicates::jackknife()).build(),
            Fay => Design::builder(sample.weights()).replicates(fay(sample)).build(),
        };
        Ok(design?)
    }
}

/// Half samples of two PSUs per stratum from Sylvester's Hadamard matrix of order 32.
fn fay(sample: &Sample) -> Replicates {
    let column = |replicate: u32| -> Vec<f64> {
        let rows = sample.weights().iter().zip(sample.psus().codes());
        let is_kept = |psu: u32| ((replicate & (psu / 2 + 1)).count_ones() + psu).is_multiple_of(2);
        rows.map(|(weight, &psu)| weight * if is_kept(psu) { 1.5 } else { 0.5 }).collect()
    };
    Replicates::supplied((0..32).map(column).collect::<Vec<_>>(), ReplicateKind::Fay(0.5))
}

fn estimate(
    design: &Design,
    variables: &Variables,
    truth: &Truth,
    record: &mut Record,
) -> Result<()> {
    let Variables { y, x, common, rare, domain, .. } = variables;
    let [rest, part] = truth.domain_means;
    let predictors = regress::Predictors::new(x.len()).numeric("x", x);
    let in_part: Vec<bool> = domain.codes().iter().map(|&code| code == 1).collect();
    let by_domain = regress::Predictors::new(x.len()).factor("domain", domain);
    let high: Vec<f64> = y.iter().map(|&y| f64::from(y > truth.median)).collect();
    let logit = Glm::new(&by_domain, &high).family(regress::Family::Binomial);
    let answers = Groups::from_codes(high.iter().map(|&yes| yes as u32).collect(), 2)?;
    let (targets, queries): (Vec<_>, Vec<_>) = [
        (("total", truth.total), design.total(y)),
        (("mean", truth.mean), design.mean(y)),
        (("ratio", truth.ratio), design.ratio(y, x)),
        (("proportion", truth.common), design.mean(common)),
        (("rare proportion", truth.rare), design.mean(rare)),
        (("domain mean", part), design.mean(y).within(&in_part)),
        (("difference", part - rest), design.mean(y).between(domain, 1, 0, Contrast::Difference)),
        (("median", truth.median), design.median(y)),
        (
            ("ninth decile", truth.ninth_decile),
            design.quantiles(y, &[0.9], QuantileInterval::default()),
        ),
        (("Gini", truth.gini), design.gini(y)),
        (("poverty gap", truth.poverty_gap), design.poverty(y, truth.line, 1.0)),
        (("regression slope", truth.slope), design.glm(Glm::new(&predictors, y))),
        (("logit coefficient", truth.log_odds_ratio), design.glm(logit)),
        (("table cell", truth.cell), design.table(domain, &answers)),
    ]
    .into_iter()
    .unzip();
    for ((name, truth), estimates) in targets.into_iter().zip(design.estimate_all(queries)?) {
        record.add(name, truth, estimates.rows().last().and_then(survey_core::Row::estimate));
    }
    Ok(())
}
