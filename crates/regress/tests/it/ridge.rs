use regress::{Error, Matrix, Predictors, Regression, Ridge};
use stat_math::linalg::Cholesky;
use stat_math::vector::dot;

use crate::common::{Draws, Table, assert_close, from_r, known};

#[test]
fn coefficients_are_those_of_r_and_end_in_least_squares() {
    let cars = Table::read("mtcars.csv");
    let x = ["hp", "wt", "disp"]
        .iter()
        .fold(Predictors::new(32), |x, name| x.numbers(*name, cars.numbers(name)));
    let y = cars.numbers("mpg");
    let path = Ridge::new(&x, &y).path().unwrap();
    for penalty in [0.5, 40.0] {
        let expected = from_r(&format!("ridge {penalty}")).unwrap();
        assert_close("coefficients", &known(path.at(penalty).unwrap().values()), &expected, 1e-10);
    }
    let (free, plain) = (path.at(0.0).unwrap(), Regression::new(&x, &y).fit().unwrap());
    assert_close("no penalty", &known(free.values()), &known(plain.solution().values()), 1e-10);
    assert_close(
        "summary",
        &[free.effective_df(), path.r_squared(&free).unwrap()],
        &[4.0, plain.r_squared().unwrap()],
        1e-12,
    );
    assert_eq!(path.at(-1.0), Err(Error::Penalty(-1.0)));
}

/// Solves (XᵀWX + λS)β = XᵀWy as it stands, where S holds the columns' variances.
fn by_definition(columns: &[Vec<f64>], y: &[f64], weights: &[f64], penalties: &[f64]) -> Vec<f64> {
    let weighted = |j: usize| Vec::from_iter(columns[j].iter().zip(weights).map(|(x, w)| x * w));
    let size = columns.len();
    let cell = |i, j: usize| dot(&weighted(i), &columns[j]) + f64::from(i == j) * penalties[j];
    Cholesky::new(&Matrix::from_fn(size, size, cell))
        .solve(&Vec::from_iter((0..size).map(|j| dot(&weighted(j), y))))
}

#[test]
fn the_path_and_its_leave_one_out_errors_follow_the_definition() {
    for (rows, numbers) in [(60, 5), (90, 70), (20, 45)] {
        let mut draws = Draws::new(rows as u64);
        let (y, weights, groups) =
            (draws.uniform(rows, 0.0, 9.0), draws.uniform(rows, 1.0, 50.0), draws.groups(rows, 11));
        let x = (0..numbers)
            .fold(Predictors::new(rows), |x, j| {
                x.numbers("x", draws.uniform(rows, 0.0, 1.0 + f64::from(j)))
            })
            .categories("g", &groups);
        let path = Ridge::new(&x, &y).weights(&weights).path().unwrap();

        let mean = weights.iter().sum::<f64>() / rows as f64;
        let weights: Vec<f64> = weights.iter().map(|weight| weight / mean).collect();
        let columns: Vec<Vec<f64>> = (0..x.names().len()).map(|j| x.column(j).unwrap()).collect();
        let penalty = |column: &Vec<f64>| {
            let mean = dot(column, &weights) / rows as f64;
            3.0 * column.iter().zip(&weights).map(|(x, w)| w * (x - mean).powi(2)).sum::<f64>()
                / rows as f64
        };
        let penalties: Vec<f64> = columns.iter().map(penalty).collect();
        let expected = by_definition(&columns, &y, &weights, &penalties);
        assert_close("coefficients", &known(path.at(3.0).unwrap().values()), &expected, 1e-7);

        let errors = known(&path.leave_one_out(3.0).unwrap());
        for row in [0, rows - 1] {
            let mut others = weights.clone();
            others[row] = 0.0;
            let values = by_definition(&columns, &y, &others, &penalties);
            let predicted: f64 =
                columns.iter().zip(values).map(|(column, value)| column[row] * value).sum();
            assert_close("error", &errors[row..], &[y[row] - predicted], 1e-7);
        }
        let mse = errors.iter().zip(&weights).map(|(e, w)| w * e * e).sum::<f64>() / rows as f64;
        assert_close("mse", &known(&path.leave_one_out_mse(&[3.0]).unwrap()), &[mse], 1e-12);
    }
}

#[test]
fn the_best_penalty_beats_a_fine_grid() {
    let cars = Table::read("mtcars.csv");
    let names = ["cyl", "disp", "hp", "drat", "wt", "qsec", "gear"];
    let x = names
        .iter()
        .fold(Predictors::new(32), |x, name| x.numbers(*name, cars.numbers(name)))
        .numbers("constant", vec![0.3; 32]);
    let y = cars.numbers("mpg");
    let path = Ridge::new(&x, &y).path().unwrap();
    let best = path.best().unwrap();
    let least = known(&path.leave_one_out_mse(&path.penalties(2000)).unwrap())
        .into_iter()
        .fold(f64::INFINITY, f64::min);
    assert!(path.leave_one_out_mse(&[best.penalty()]).unwrap()[0].unwrap() < least * (1.0 + 1e-5));
    assert_eq!(best.values()[8], None);
}
