//! Leaving units out, against fitting again without them.

use regress::{Family, Predictors, Progress, Regression, Ridge};

use crate::common::{Draws, assert_close, known};

#[test]
fn a_deletion_is_the_fit_without_the_unit() {
    let (mut draws, rows) = (Draws::new(2), 20_000);
    let (units, kinds) = (draws.groups(rows, 2_000).members(), draws.groups(rows, 10));
    let (dose, weights) = (draws.uniform(rows, 50.0, 52.0), draws.uniform(rows, 0.5, 2.0));
    let outcome = |(u, dose): (&f64, &f64)| f64::from(*u < (dose - 49.8) / 5.0);
    let y: Vec<f64> = draws.uniform(rows, 0.0, 1.0).iter().zip(&dose).map(outcome).collect();
    let x = Predictors::new(rows).numbers("dose", &dose).categories("kind", &kinds);
    for (family, tolerance) in
        [(Family::Gaussian, 1e-8), (Family::Binomial, 2e-5), (Family::Poisson, 2e-5)]
    {
        let model = Regression::new(&x, &y).family(family);
        let solution = model.clone().weights(&weights).solve().unwrap();
        let deletions = solution.deletions(Progress::NONE).unwrap().unwrap();
        // The first five units are a stratum.
        let rows: Vec<u32> = (0..5).flat_map(|unit| units.of(unit).to_vec()).collect();
        let stratum = deletions.stratum(&rows, 0.25);
        let mut checked = 0;
        for unit in (0..5).map(|unit| units.of(unit)) {
            let Some(deletion) = deletions.without_in(unit, &stratum) else { continue };
            let mut weights = weights.clone();
            rows.iter().for_each(|&row| weights[row as usize] *= 1.25);
            unit.iter().for_each(|&row| weights[row as usize] = 0.0);
            let refit = known(model.clone().weights(&weights).solve().unwrap().values());
            let changes: Vec<f64> =
                refit.iter().zip(known(solution.values())).map(|(a, b)| a - b).collect();
            let largest = changes[1..].iter().fold(0.0, |most, change| change.abs().max(most));
            for (found, expected) in deletion.coefficients().iter().zip(changes).skip(1) {
                assert!(
                    (found - expected).abs() < tolerance * largest,
                    "{family}: {found} {expected}"
                );
            }
            checked += 1;
        }
        assert!(checked >= 3, "{family}");
    }
}

#[test]
fn a_unit_with_a_coefficient_of_its_own_must_be_fitted_again() {
    let own: Vec<f64> = (0..100).map(|row| f64::from(row < 3)).collect();
    let (x, y) = (Predictors::new(100).numbers("own", own), Draws::new(1).uniform(100, 0.0, 1.0));
    let solution = Regression::new(&x, &y).solve().unwrap();
    let deletions = solution.deletions(Progress::NONE).unwrap().unwrap();
    assert!(deletions.without(&[0, 1, 2]).is_none() && deletions.without(&[3, 4, 5]).is_some());
}

/// Ridge is least squares with a row √(λ·variance) for each column, which no cluster takes along.
#[test]
fn ridge_without_a_cluster_is_least_squares_with_rows_for_the_penalty() {
    let (mut draws, rows, penalty) = (Draws::new(4), 300, 40.0);
    let clusters = draws.groups(rows, 40).members();
    let [a, b, y] =
        [(0.0, 1.0), (5.0, 50.0), (0.0, 1.0)].map(|(low, high)| draws.uniform(rows, low, high));
    let x = Predictors::new(rows).numbers("a", &a).numbers("b", &b);
    let path = Ridge::new(&x, &y).path().unwrap();
    let found = &path.leave_clusters_out(&[1.0, penalty], &clusters).unwrap()[1];

    let roots: Vec<f64> = path.deviations().iter().map(|sd| sd * penalty.sqrt()).collect();
    let longer = Predictors::without_intercept(rows + 2)
        .numbers("1", [vec![1.0; rows], vec![0.0; 2]].concat())
        .numbers("a", [&a[..], &[roots[1], 0.0]].concat())
        .numbers("b", [&b[..], &[0.0, roots[2]]].concat());
    let y = [y.clone(), vec![0.0; 2]].concat();
    for cluster in clusters.iter() {
        let mut weights = vec![1.0; rows + 2];
        cluster.iter().for_each(|&row| weights[row as usize] = 0.0);
        let solution = Regression::new(&longer, &y).weights(&weights).solve().unwrap();
        let pick = |all: &[f64]| Vec::from_iter(cluster.iter().map(|&row| 1.0 + all[row as usize]));
        assert_close("errors", &pick(found), &pick(solution.residuals()), 1e-9);
    }
}
