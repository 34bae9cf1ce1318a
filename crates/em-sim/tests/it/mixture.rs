use em_sim::Family::{Gaussian, Poisson};
use em_sim::{Em, Error, Estimate, FastStream, Mixture, MixtureFit, Status};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::{assert_close, assert_never_falls, cases, on_threads};

fn fixture(name: &str) -> [Vec<f64>; 2] {
    let text = std::fs::read_to_string(format!("../../fixtures/{name}.csv")).unwrap();
    [0, 1].map(|column| {
        text.lines().skip(1).map(|l| l.split(',').nth(column).unwrap().parse().unwrap()).collect()
    })
}

fn normals(seed: u64, parts: &[(usize, f64, f64)]) -> Vec<f64> {
    let mut rng = FastStream::seed_from_u64(seed);
    let laws = parts.iter().flat_map(|&(n, mean, sd)| std::iter::repeat_n((mean, sd), n));
    laws.map(|(mean, sd)| mean + sd * rng.sample::<f64, _>(StandardNormal)).collect()
}

/// The first share, then each component's means and covariances.
fn free_parameters(fit: &MixtureFit) -> Vec<Estimate> {
    let mut estimates = vec![fit.components()[0].share()];
    for component in fit.components() {
        estimates.extend(component.means());
        estimates
            .extend([(0, 0), (0, 1), (1, 1)].iter().flat_map(|e| component.covariance(e.0, e.1)));
    }
    estimates
}

#[track_caller]
fn assert_estimates(fit: &MixtureFit, expected: &[(f64, f64)]) {
    assert_eq!(free_parameters(fit).len(), expected.len());
    for (found, &(value, std_error)) in free_parameters(fit).iter().zip(expected) {
        assert_close(found.value(), value, 1e-6);
        assert_close(found.std_error().unwrap(), std_error, 1e-5);
    }
}

#[test]
fn death_notices_match_direct_maximisation_in_r() {
    let [deaths, days] = fixture("hasselblad");
    for seed in 0..20 {
        let fit = Mixture::new(Poisson, 2..=2).counts(&days).seed(seed).fit(&[&deaths]).unwrap();
        assert_close(fit.log_likelihood(), -1989.94585988, 1e-11);
        let r = [(0.359885397, 0.194684304), (1.256095101, 0.35002972), (2.663404357, 0.250478276)];
        assert_estimates(&fit, &r);
    }
}

#[test]
fn a_spare_component_is_tried_elsewhere_before_it_is_given_up() {
    // A third component helps only at 0, and a fourth nowhere. The value is R's, with that mean held at 0.
    let [deaths, days] = fixture("hasselblad");
    for seed in 0..10 {
        let fit =
            |k| Mixture::new(Poisson, k..=k).counts(&days).starts(3).seed(seed).fit(&[&deaths]);
        assert_close(fit(3).unwrap().log_likelihood(), -1989.92710512, 1e-10);
        assert_eq!(fit(4), Err(Error::Redundant { components: 4 }));
    }
}

#[test]
fn old_faithful_matches_direct_maximisation_in_r() {
    let [eruptions, waiting] = fixture("faithful");
    for seed in 0..10 {
        let fit = Mixture::new(Gaussian, 1..=4).seed(seed).fit(&[&eruptions, &waiting]).unwrap();
        assert_close(fit.log_likelihood(), -1130.26396018, 1e-11);
        assert_close(fit.bic(), 11.0 * 272_f64.ln() + 2.0 * 1130.26396018, 1e-11);
        let r = [
            (0.355872857, 0.029089110),
            (2.036388455, 0.027108352),
            (54.47851638, 0.591873774),
            (0.069167673, 0.010574962),
            (0.435167624, 0.166001658),
            (33.69728207, 4.854722174),
            (4.289661973, 0.031403115),
            (79.96811517, 0.456185726),
            (0.169968436, 0.018871875),
            (0.940609319, 0.210417781),
            (36.04621132, 3.925143755),
        ];
        assert_estimates(&fit, &r);
    }
}

#[test]
fn starts_agree_on_one_clear_maximum_and_not_among_many() {
    for rows in [100, 10_000] {
        let x = normals(1, &[(rows, 0.0, 1.0), (rows, 8.0, 1.0)]);
        let starts = Mixture::new(Gaussian, 2..=2).seed(1).fit(&[&x]).unwrap().starts();
        assert!(starts.tried == 18 && starts.at_maximum >= 12, "{starts:?}");
    }
    // Five components can divide one cloud in many ways.
    let [x, y] = [1, 2].map(|seed| normals(seed, &[(200, 0.0, 1.0)]));
    let mixture = Mixture::new(Gaussian, 5..=5).seed(1);
    let more = mixture.fit(&[&x, &y]).unwrap();
    assert!(more.starts().tried > 18 && !more.starts().agree(), "{:?}", more.starts());
    let given = mixture.starts(18).fit(&[&x, &y]).unwrap();
    assert_eq!(given.starts().tried, 18);
    assert!(more.log_likelihood() >= given.log_likelihood());
}

#[test]
fn memberships_follow_bayes_rule() {
    let [_, waiting] = fixture("faithful");
    let fit = Mixture::new(Gaussian, 2..=2).seed(1).fit(&[&waiting]).unwrap();
    let memberships = fit.memberships(&[&waiting]).unwrap();
    assert_eq!(memberships[0].len(), waiting.len());
    for (row, &x) in waiting.iter().enumerate() {
        let [a, b] = [0, 1].map(|k| fit.components()[k].density(0, x));
        assert_close(memberships[0][row], a / (a + b), 1e-10);
    }
    assert!(fit.memberships(&[&waiting, &waiting]).is_err());
}

#[test]
fn results_follow_a_change_of_units_and_counts_stand_for_rows() {
    let [_, waiting] = fixture("faithful");
    let mixture = Mixture::new(Gaussian, 2..=2).seed(1);
    let mean = |fit: MixtureFit| fit.components()[0].means()[0];
    let base = mean(mixture.fit(&[&waiting]).unwrap());
    for unit in [1e-9, 1e12] {
        let scaled: Vec<f64> = waiting.iter().map(|x| (x + 1e6) * unit).collect();
        let found = mean(mixture.fit(&[&scaled]).unwrap());
        assert_close(found.value() / unit - 1e6, base.value(), 1e-7);
        assert_close(found.std_error().unwrap() / unit, base.std_error().unwrap(), 1e-6);
    }
    let values: Vec<f64> = (0..200).map(f64::from).collect();
    let counts: Vec<f64> =
        values.iter().map(|v| waiting.iter().filter(|&x| x == v).count() as f64).collect();
    let tallied = mean(mixture.counts(&counts).fit(&[&values]).unwrap());
    assert_close(tallied.value(), base.value(), 1e-7);
    assert_close(tallied.std_error().unwrap(), base.std_error().unwrap(), 1e-6);
}

#[test]
fn a_small_remote_component_is_found_on_any_number_of_threads() {
    let x = normals(1, &[(20_000, 0.0, 1.0), (20_000, 4.0, 1.0), (8, 300.0, 0.01)]);
    let fit = || Mixture::new(Gaussian, 3..=3).seed(1).fit(&[&x]).unwrap();
    let alone = on_threads(1, fit);
    assert_close(alone.components()[2].share().value(), 8.0 / 40_008.0, 1e-9);
    assert_close(alone.components()[1].means()[0].value(), 4.0, 0.01);
    assert_eq!(alone, on_threads(3, fit));
}

#[test]
fn overlapping_components_reach_a_maximum() {
    // SQUAREM alone takes thousands of steps on these.
    for seed in 0..3 {
        let x = normals(seed, &[(3_000, 0.0, 1.0), (3_000, 1.0, 1.2), (2_000, 2.5, 1.5)]);
        let fit = Mixture::new(Gaussian, 4..=4).starts(3).seed(1).fit(&[&x]).unwrap();
        assert_eq!(fit.status(), Status::Converged);
        assert!(fit.iterations() < 900, "{}", fit.iterations());
        assert!(fit.components()[0].share().std_error().is_some());
        assert_never_falls(fit.trace());
    }
}

#[test]
fn a_collapse_on_to_ties_is_no_fit() {
    let x = [normals(2, &[(60, 0.0, 1.0)]), vec![9.1; 40]].concat();
    let error = Mixture::new(Gaussian, 2..=2).seed(1).fit(&[&x]).unwrap_err();
    assert_eq!(error, Error::Collapsed { components: 2 });
    let fit = Mixture::new(Gaussian, 1..=2).seed(1).fit(&[&x]).unwrap();
    assert_eq!((fit.components().len(), &fit.candidates()[1]), (1, &Err(error)));
}

#[test]
fn a_few_points_near_a_plane_are_no_component() {
    for seed in 0..20 {
        let [x, y, z] = [0, 1, 2].map(|column| normals(3 * seed + column, &[(32, 0.0, 1.0)]));
        let fit = Mixture::new(Gaussian, 1..=4).seed(1).fit(&[&x, &y, &z]).unwrap();
        assert!(fit.components().iter().all(|part| part.share().value() * 32.0 >= 7.5), "{fit}");
    }
}

#[test]
fn excess_zeros_put_a_poisson_mean_on_the_boundary() {
    let (y, counts) = ([0.0, 2.0, 3.0, 4.0, 5.0, 6.0], [50.0, 8.0, 12.0, 12.0, 10.0, 8.0]);
    let fit = Mixture::new(Poisson, 2..=2).counts(&counts).seed(1).fit(&[&y]).unwrap();
    assert_eq!(fit.status(), Status::Boundary);
    assert_eq!(fit.components()[0].means()[0], Estimate::new(0.0));
    // The other mean is that of a zero-truncated Poisson fitted to the positive counts.
    let mean = fit.components()[1].means()[0];
    assert_close(mean.value() / (1.0 - (-mean.value()).exp()), 198.0 / 50.0, 1e-7);
    assert!(mean.std_error().is_some());
}

#[test]
fn impossible_mixtures_are_refused() {
    let fit = |family, k, columns: &[&[f64]]| Mixture::new(family, k..=k).seed(1).fit(columns);
    let x = [1.0, 2.0, 2.0, 1.0, 2.0];
    assert_eq!(fit(Gaussian, 3, &[&x]), Err(Error::TooFewPoints { components: 3, distinct: 2 }));
    assert_eq!(fit(Poisson, 2, &[&x]), Err(Error::Redundant { components: 2 }));
    assert_eq!(fit(Gaussian, 1, &[&x, &[0.1; 5]]), Err(Error::Constant { column: 1 }));
    assert_eq!(fit(Gaussian, 1, &[&x, &x.map(|x| 0.3 * x)]), Err(Error::Collinear));
    assert_eq!(fit(Gaussian, 1, &[&[]]), Err(Error::Empty));
    assert_eq!(fit(Poisson, 1, &[&[1.0, 0.5]]).unwrap_err().row(), Some(1));
    assert_eq!(fit(Gaussian, 1, &[&[f64::NAN, 0.5]]).unwrap_err().row(), Some(0));
    assert!(fit(Gaussian, 0, &[&x]).is_err() && fit(Gaussian, 1, &[]).is_err());
    let counted = Mixture::new(Poisson, 1..=1).counts(&[1.0, -1.0]).fit(&[&[1.0, 2.0]]);
    assert_eq!(counted, Err(Error::Frequency { row: 1, value: -1.0 }));
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn the_likelihood_never_falls_and_no_estimate_is_nan(
        seed: u64,
        n in 3_usize..120,
        components in 1_usize..4,
        is_poisson: bool,
    ) {
        let x = normals(seed, &[(n, 0.0, 1.0), (n / 2, 3.0, 2.0)]);
        let y = normals(!seed, &[(n + n / 2, 0.0, 3.0)]);
        let counts: Vec<f64> = x.iter().map(|x| (2.0 * x).abs().floor()).collect();
        let (family, columns): (_, &[&[f64]]) =
            if is_poisson { (Poisson, &[&counts]) } else { (Gaussian, &[&x, &y]) };
        let mixture = Mixture::new(family, components..=components).starts(3).seed(seed);
        if let Ok(fit) = mixture.em(Em::new().tolerance(1e-10)).fit(columns) {
            assert_never_falls(fit.trace());
            for estimate in free_parameters(&fit) {
                prop_assert!(estimate.value().is_finite());
                prop_assert!(estimate.interval().is_none_or(|i| i.contains(estimate.value())));
            }
        }
    }
}
