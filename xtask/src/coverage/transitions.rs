//! Flows between labour states, from the rows of two quarters: linking, attrition and all.

use amostra::pnadc::Pnadc;
use amostra::survey::{DesignSpec, MakeReplicates, Survey, Transitions};
use amostra::{Data, Options, Seed};
use anyhow::Result;
use em_sim::{FastStream, Record};
use rand::RngExt;

use super::{Case, Table};
use crate::fixture::panel::Population;

const STATES: [&str; 3] = ["employed", "unemployed", "inactive"];
/// Some of the flows, as places in [`STATES`].
const FLOWS: [(usize, usize); 4] = [(0, 1), (1, 0), (1, 2), (2, 0)];
const EVERYONE: [usize; 2] = [1, 2];

pub fn study(table: &mut Table) -> Result<()> {
    let population = Population::new();
    let linearised = DesignSpec::pnadc();
    let replicated = DesignSpec {
        make_replicates: Some(MakeReplicates::Bootstrap),
        reps: 200,
        ..DesignSpec::pnadc()
    };
    for (label, psus, samples, design) in [
        ("Rotating panel, 30 PSUs of 14", 5, 4_000, &linearised),
        ("Rotating panel, 120 PSUs of 14", 20, 2_000, &linearised),
        ("Rotating panel, 60 PSUs of 14, bootstrap", 10, 1_000, &replicated),
    ] {
        let case = Case::new(label, samples)
            .excuse("without classes", "the young are lost more often, and nothing says so");
        let trial = |rng: &mut FastStream, record: &mut Record| {
            let data = Pnadc::default().attach(population.sample(psus, rng)?)?;
            let options = Options { seed: Some(Seed::new(rng.random())), ..Options::default() };
            let flows = Survey::new(design.clone(), Transitions::default());
            let estimates = flows.run(&data, &options)?.estimates()?;
            for (from, to) in FLOWS {
                let truth = population.share(&EVERYONE, from, to);
                let name = format!("{} to {}", STATES[from], STATES[to]);
                record.add(&name, truth, estimates[3 * from + to]);
            }
            if psus == 20 { job_loss(&population, &data, record) } else { Ok(()) }
        };
        table.add(case, |rng, record| {
            if trial(rng, record).is_err() {
                record.add("the design itself", 0.0, None::<f64>);
            }
        });
    }
    Ok(())
}

/// The flow from employment to unemployment, in other ways.
fn job_loss(population: &Population, data: &Data, record: &mut Record) -> Result<()> {
    let second_row = |design: DesignSpec, flows: Transitions, data: &Data| -> Result<_> {
        Ok(Survey::new(design, flows).run(data, &Options::default())?.estimates()?[1])
    };
    let mut gap = Transitions::default();
    gap.inference.between = Some("V2007=2,1".parse()?);
    let truth = population.share(&[2], 0, 1) - population.share(&[1], 0, 1);
    let estimate = second_row(DesignSpec::pnadc(), gap, data)?;
    record.add("employed to unemployed, women less men", truth, estimate);

    let data = data.derive("state = coalesce(VD4002, 1 + VD4001)")?;
    let data = data.derive("young = V2009 >= 18 and V2009 < 25")?;
    let stated = DesignSpec {
        weights: Some("V1027".into()),
        strata: vec!["Estrato".into()],
        clusters: vec!["UPA".into()],
        ..DesignSpec::default()
    };
    let by_id = Transitions {
        y: Some("state".into()),
        person: vec!["id".into()],
        periods: Some("Trimestre=1,2".parse()?),
        ..Transitions::default()
    };
    let in_classes =
        Transitions { attrition_classes: vec!["state".into(), "young".into()], ..by_id.clone() };
    let truth = population.share(&EVERYONE, 0, 1);
    for (name, flows) in [
        ("employed to unemployed, stated design with classes", in_classes),
        ("employed to unemployed, stated design without classes", by_id),
    ] {
        record.add(name, truth, second_row(stated.clone(), flows, &data)?);
    }
    Ok(())
}
