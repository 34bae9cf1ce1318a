//! Identities that hold for any data.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use regress::{Covariance, Family, Groups, Predictors, Regression};

use crate::common::{Draws, assert_close, known, std_errors};

const FAMILIES: [Family; 3] = [Family::Gaussian, Family::Binomial, Family::Poisson];

/// Shares, which suit every family, with two wide factors, a narrow one and a slope per level.
struct Sample {
    y: Vec<f64>,
    weights: Vec<f64>,
    numbers: [Vec<f64>; 2],
    factors: [Groups; 3],
}

impl Sample {
    fn new(seed: u64, rows: usize) -> Self {
        let mut draws = Draws::new(seed);
        Self {
            y: draws.uniform(rows, 0.05, 0.95),
            weights: draws.uniform(rows, 0.2, 3.0),
            numbers: [(); 2].map(|()| draws.uniform(rows, 1.0, 5.0)),
            factors: [12, 3, 25].map(|levels| draws.groups(rows, levels)),
        }
    }

    fn predictors(&self) -> Predictors<'_> {
        let ([u, v], [a, b, c]) = (&self.numbers, &self.factors);
        let slopes = (0..a.count()).map(|level| Some(format!("a[{level}]:v")));
        let x = Predictors::new(u.len())
            .categories("a", a)
            .numbers("u", u)
            .categories("b", b)
            .categories("c", c);
        x.indicators(slopes, a.codes(), Some(v.into()))
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn factors_equal_their_columns_spelt_out(seed: u64, rows in 500..1200_usize) {
        let sample = Sample::new(seed, rows);
        let x = sample.predictors();
        let spelt = (1..x.names().len()).fold(Predictors::new(rows), |all, j| all.numbers("x", x.column(j).unwrap()));
        let clusters = [60, rows / 4].map(|count| Draws::new(!seed).groups(rows, count));
        for family in FAMILIES {
            let figures = |x| {
                let model = Regression::new(x, &sample.y).family(family).weights(&sample.weights);
                let models = [model.clone().covariance(Covariance::Hc3), model.clone().clusters(&clusters[0]), model.clone().clusters(&clusters[1])];
                let mut all = known(model.solve().unwrap().values());
                all.extend(models.iter().flat_map(|model| std_errors(model.fit().unwrap().coefficients())));
                for model in [&model, &models[1], &models[2]] {
                    let fit = model.fit().unwrap();
                    all.extend(fit.coefficients().estimates().iter().flatten().map(|estimate| estimate.interval().unwrap().width()));
                }
                all
            };
            assert_close("figures", &figures(&x), &figures(&spelt), 1e-7);
        }
    }

    #[test]
    fn order_units_and_the_scale_of_weights_do_not_matter(seed: u64, power in -9..12) {
        let sample = Sample::new(seed, 600);
        let mut changed = Sample::new(seed, 600);
        changed.numbers[0].iter_mut().for_each(|u| *u *= 10_f64.powi(power));
        let backwards: Vec<u32> = (0..600).rev().collect();
        let (x, other) = (sample.predictors(), changed.predictors().select(&backwards));
        let y: Vec<f64> = sample.y.iter().rev().copied().collect();
        let weights: Vec<f64> = sample.weights.iter().rev().map(|w| w * 10_f64.powi(-power)).collect();
        for family in FAMILIES {
            let p_values = |model: Regression| {
                let fit = model.family(family).fit().unwrap();
                (0..x.names().len()).map(|j| fit.coefficients().p_value(j).unwrap()).collect::<Vec<_>>()
            };
            let expected = p_values(Regression::new(&x, &sample.y).weights(&sample.weights));
            assert_close("p-values", &p_values(Regression::new(&other, &y).weights(&weights)), &expected, 1e-7);
        }
    }

    #[test]
    fn counts_as_weights_equal_repeated_rows(seed: u64) {
        let sample = Sample::new(seed, 900);
        let counts: Vec<f64> = sample.weights.iter().map(|weight| weight.floor()).collect();
        let rows: Vec<u32> = (0..900).flat_map(|row| vec![row; counts[row as usize] as usize]).collect();
        let (x, y) = (sample.predictors(), Vec::from_iter(rows.iter().map(|&row| sample.y[row as usize])));
        let repeated = x.select(&rows);
        for family in FAMILIES {
            let refitted = Regression::new(&x, &sample.y).family(family).solve().unwrap().refit(&counts).unwrap();
            let direct = Regression::new(&repeated, &y).family(family).solve().unwrap();
            for (a, b) in refitted.iter().zip(direct.values()) {
                prop_assert!((a.unwrap() - b.unwrap()).abs() < 1e-8);
            }
        }
    }

    #[test]
    fn influence_is_the_derivative_in_a_weight(seed: u64, row in 0..500_usize) {
        let sample = Sample::new(seed, 500);
        let x = sample.predictors();
        for family in FAMILIES {
            let model = Regression::new(&x, &sample.y).family(family);
            let at = |change: f64| {
                let mut weights = sample.weights.clone();
                weights[row] += change;
                known(model.clone().weights(&weights).solve().unwrap().values())
            };
            let (solution, above, below) = (model.clone().weights(&sample.weights).solve().unwrap(), at(1e-3), at(-1e-3));
            for j in 0..x.names().len() {
                prop_assert!((solution.influence(j)[row] - (above[j] - below[j]) / 2e-3).abs() < 1e-7);
            }
        }
    }

    #[test]
    fn closed_forms_equal_refitting(seed: u64, row in 0..500_usize) {
        let sample = Sample::new(seed, 500);
        let x = sample.predictors();
        let model = Regression::new(&x, &sample.y).weights(&sample.weights);
        let solution = model.solve().unwrap();

        let mut weights = sample.weights.clone();
        weights[row] = 0.0;
        let without = model.clone().weights(&weights).solve().unwrap();
        prop_assert!((solution.leave_one_out()[row].unwrap() - without.residuals()[row]).abs() < 1e-10);

        let y: Vec<f64> = solution.fitted().iter().zip(&sample.y).map(|(fit, noise)| fit + noise).collect();
        let direct = Regression::new(&x, &y).weights(&sample.weights).solve().unwrap();
        assert_close("new residuals", &known(&solution.refit_residuals(&sample.y).unwrap()), &known(direct.values()), 1e-7);
    }

    /// CR3 is the sum of the squared changes on deleting each cluster, long or short.
    #[test]
    fn clustered_hc3_is_the_jackknife(seed: u64, count in prop::sample::select(vec![7, 90])) {
        let sample = Sample::new(seed, 900);
        let (x, clusters) = (sample.predictors(), Draws::new(!seed).groups(900, count));
        let fit = Regression::new(&x, &sample.y).weights(&sample.weights).clusters(&clusters).covariance(Covariance::Hc3).fit().unwrap();
        let mut squares = vec![0.0; x.names().len()];
        for cluster in 0..count as u32 {
            let weights: Vec<f64> = sample.weights.iter().zip(clusters.codes()).map(|(w, &own)| w * f64::from(own != cluster)).collect();
            let without = fit.solution().refit(&weights).unwrap();
            for (j, square) in squares.iter_mut().enumerate() {
                *square += (without[j].unwrap() - fit.solution().values()[j].unwrap()).powi(2);
            }
        }
        assert_close("errors", &std_errors(fit.coefficients()), &Vec::from_iter(squares.iter().map(|s| s.sqrt())), 1e-8);
    }
}

#[test]
fn a_refit_without_the_reference_level_leaves_the_factor_undetermined() {
    let (groups, u) = (Groups::of(&[0, 0, 1, 1, 2, 2]), [1.0, 2.0, 1.0, 3.0, 2.0, 4.0]);
    let x = Predictors::new(6).numbers("u", &u).categories("g", &groups);
    let solution = Regression::new(&x, &[1.0, 2.0, 2.0, 5.0, 7.0, 8.0]).solve().unwrap();
    let determined = |weights: [f64; 6]| {
        Vec::from_iter(solution.refit(&weights).unwrap().iter().map(Option::is_some))
    };
    assert_eq!(determined([0.0, 0.0, 1.0, 1.0, 1.0, 1.0]), [false, true, false, false]);
    assert_eq!(determined([1.0, 1.0, 0.0, 0.0, 1.0, 1.0]), [true, true, false, true]);
}

#[test]
fn threads_do_not_change_a_bit() {
    let sample = Sample::new(1, 40_000);
    let (x, clusters) = (sample.predictors(), Draws::new(2).groups(40_000, 500));
    let model = Regression::new(&x, &sample.y).family(Family::Binomial).clusters(&clusters);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| model.fit().unwrap().coefficients().clone())
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn patterns_are_the_distinct_rows() {
    let mut draws = Draws::new(1);
    let ages: Vec<f64> =
        draws.uniform(3000, 0.0, 9.0).iter().map(|age| age.floor() / 2.0).collect();
    let (towns, sexes) = (draws.groups(3000, 40), draws.groups(3000, 2));
    // The repeats add no pattern, but push the keys past a table's size.
    let x = Predictors::new(3000)
        .categories("a", &towns)
        .numbers("age", &ages)
        .categories("b", &towns)
        .categories("c", &sexes)
        .categories("d", &towns);
    let patterns = x.patterns().unwrap().unwrap();
    let keys = (0..3000).map(|row| (ages[row].to_bits(), towns.codes()[row], sexes.codes()[row]));
    let expected = Groups::from_keys(keys).0;
    assert_eq!(
        [patterns.count(), patterns.cross(&expected).unwrap().0.count()],
        [expected.count(); 2]
    );
    assert_eq!(x.numbers("income", draws.uniform(3000, 0.0, 1.0)).patterns(), Ok(None));
}
