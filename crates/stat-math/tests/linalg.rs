//! Decompositions against their definitions and closed forms.

use std::f64::consts::PI;

use rand::RngExt;
use stat_math::linalg::{Cholesky, Matrix, SymmetricEigen};
use stat_math::nalgebra::DMatrix;
use stat_math::random::stream;

fn random(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut rng = stream(seed.into(), 0);
    Matrix::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
}

/// Checks that V Vᵀ = I and Vᵀ Λ V = A.
fn assert_decomposes(matrix: &Matrix) {
    let eigen = SymmetricEigen::new(matrix).unwrap();
    let (a, v, size) = (DMatrix::from(matrix), DMatrix::from(&eigen.vectors), matrix.rows());
    assert!((&v * v.transpose() - DMatrix::identity(size, size)).amax() < 1e-12);
    let rebuilt = v.transpose() * DMatrix::from_diagonal(&eigen.values.into()) * &v;
    assert!((rebuilt - &a).amax() <= 1e-12 * a.amax(), "{size} columns");
}

#[test]
fn matrices_of_any_rank_and_scale_are_decomposed() {
    for size in [1, 2, 3, 7, 40, 120] {
        for rank in [0, 1, size / 2, size] {
            for scale in [1e-200, 1.0, 1e200] {
                let z = random(size, rank, size as u64);
                let mut matrix = z.times_transposed(&z);
                matrix.scale(scale);
                assert_decomposes(&matrix);
            }
        }
        assert_decomposes(&Matrix::from_fn(size, size, |_, _| 1.0));
        assert_decomposes(&Matrix::from_fn(size, size, |i, j| f64::from(i % 3 == j % 3)));
        assert_decomposes(&Matrix::from_fn(size, size, |i, j| f64::from(i == j) - 0.1));
        assert_decomposes(&Matrix::from_fn(size, size, |i, j| 1.0 / (1 + i + j) as f64));
    }
}

#[test]
fn second_differences_have_their_closed_form() {
    let matrix = Matrix::from_fn(30, 30, |i, j| [2.0, -1.0, 0.0][i.abs_diff(j).min(2)]);
    let mut values = SymmetricEigen::new(&matrix).unwrap().values;
    values.sort_by(f64::total_cmp);
    for (value, k) in values.iter().zip(1..) {
        assert!((value - (2.0 - 2.0 * (f64::from(k) * PI / 31.0).cos())).abs() < 1e-13);
    }
}

#[test]
fn a_wide_matrix_gives_the_eigenvectors_of_its_cross_products() {
    let z = random(4, 9, 1);
    let eigen = SymmetricEigen::of_cross_products(&z).unwrap();
    let (z, v) = (DMatrix::from(z), DMatrix::from(eigen.vectors));
    let rebuilt = v.transpose() * DMatrix::from_diagonal(&eigen.values.into()) * &v;
    assert!((rebuilt - z.transpose() * z).amax() < 1e-12);
}

#[test]
fn a_cell_that_is_not_finite_gives_no_decomposition() {
    for bad in [f64::NAN, f64::INFINITY] {
        assert!(SymmetricEigen::new(&Matrix::from_fn(3, 3, |_, _| bad)).is_none());
    }
}

#[test]
fn products_and_inverses_agree_with_nalgebra() {
    let (a, b) = (random(70, 101, 2), random(67, 101, 3));
    let expected = DMatrix::from(&a) * DMatrix::from(&b).transpose();
    assert!((DMatrix::from(a.times_transposed(&b)) - &expected).amax() < 1e-12);
    assert!((DMatrix::from(a.times(&b.transposed())) - &expected).amax() < 1e-12);

    let gram = a.times_transposed(&a);
    let inverse = DMatrix::from(&gram).try_inverse().unwrap();
    assert!((DMatrix::from(Cholesky::new(&gram).inverse()) - inverse).amax() < 1e-11);
}
