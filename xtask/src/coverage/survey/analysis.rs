//! From a drawn sample to its design: calibration, non-response and replicates.

use anyhow::Result;
use em_sim::FastStream;
use rand::RngExt;
use survey_core::{Calibration, Design, Progress, ReplicateKind, Replicates, Sample};

use super::population::Variables;

/// What is done to a sample between its draw and its estimates.
#[derive(Clone, Copy)]
pub enum Analysis {
    Linearised,
    PostStratified,
    Raked,
    Nonresponse,
    Bootstrap,
    RakedBootstrap,
    Jackknife,
    /// Replicate weights as an agency would publish them, without strata or PSUs.
    Supplied(ReplicateKind),
}

impl Analysis {
    pub fn design(
        self,
        sample: &Sample,
        variables: &mut Variables,
        margins: &[Vec<f64>; 2],
        rng: &mut FastStream,
    ) -> Result<Design> {
        use Analysis::*;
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
            Supplied(kind) => {
                let replicates = Replicates::supplied(columns(kind, sample, rng)?, kind);
                Design::builder(sample.weights()).replicates(replicates).build()
            }
        };
        Ok(design?)
    }
}

/// The replicate weights of a sample: of two PSUs per stratum for half samples, and of one
/// stratum for the jackknife and successive differences.
fn columns(kind: ReplicateKind, sample: &Sample, rng: &mut FastStream) -> Result<Vec<Vec<f64>>> {
    let by_psu = |count: u32, factor: &dyn Fn(u32, u32) -> f64| {
        let column = |replicate: u32| {
            let rows = sample.weights().iter().zip(sample.psus().codes());
            rows.map(|(weight, &psu)| weight * factor(replicate, psu)).collect()
        };
        (0..count).map(column).collect()
    };
    let half_samples = |rho: f64| {
        by_psu(32, &|replicate, psu| {
            let side = if psu.is_multiple_of(2) { 1.0 } else { -1.0 };
            1.0 + (1.0 - rho) * side * hadamard(replicate, psu / 2 + 1)
        })
    };
    let psus = sample.psus().count() as u32;
    Ok(match kind {
        ReplicateKind::Brr => half_samples(0.0),
        ReplicateKind::Fay(rho) => half_samples(rho),
        ReplicateKind::Jk1 => by_psu(psus, &|dropped, psu| {
            if psu == dropped { 0.0 } else { f64::from(psus) / f64::from(psus - 1) }
        }),
        ReplicateKind::Sdr => by_psu(64, &|replicate, psu| {
            let sign = |psu: u32| hadamard(replicate, psu % 63 + 1);
            1.0 + (sign(psu) - sign(psu + 1)) / 8_f64.sqrt()
        }),
        _ => {
            let made = Replicates::bootstrap(100, rng.random::<u64>());
            let design = sample.design_builder().replicates(made).build()?;
            design
                .replicate_weights(Progress::NONE)?
                .map(|weights| weights.columns)
                .unwrap_or_default()
        }
    })
}

/// An entry of Sylvester's Hadamard matrix.
fn hadamard(row: u32, column: u32) -> f64 {
    if (row & column).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
}
