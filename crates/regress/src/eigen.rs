//! Eigenvalues of a symmetric matrix: Householder's reduction to tridiagonal form, then QR steps
//! with Wilkinson's shift.

use stat_math::vector::sum_of;

use crate::Matrix;
use crate::kernels::add_scaled;

/// The eigenvalues, in no order, and a unit eigenvector for each in the rows of a matrix.
pub(crate) fn symmetric_eigen(mut matrix: Matrix) -> (Vec<f64>, Matrix) {
    let size = matrix.rows();
    let mut vectors = Matrix::from_fn(size, size, |i, j| f64::from(i == j));
    tridiagonalise(&mut matrix, &mut vectors);
    let mut diagonal: Vec<f64> = (0..size).map(|i| matrix[(i, i)]).collect();
    let mut beside: Vec<f64> = (1..size).map(|i| matrix[(i - 1, i)]).collect();
    let norm = diagonal.iter().chain(&beside).fold(0.0, |norm: f64, x| norm.max(x.abs()));
    let negligible = |x: f64| x.abs() <= f64::EPSILON * norm;
    // The shift converges cubically, in two or three steps per eigenvalue.
    for _ in 0..60 * size {
        let Some(last) = beside.iter().rposition(|&x| !negligible(x)) else { break };
        let first = beside[..last].iter().rposition(|&x| negligible(x)).map_or(0, |i| i + 1);
        let rows = &mut vectors.values_mut()[first * size..(last + 2) * size];
        qr_step(&mut diagonal[first..last + 2], &mut beside[first..=last], rows);
    }
    (diagonal, vectors)
}

/// The eigenvalues and eigenvectors of ZᵀZ, found through Z Zᵀ, which is smaller if Z is
/// wide. The vector of an eigenvalue near zero means nothing.
pub(crate) fn eigen_by_rows(z: &Matrix) -> (Vec<f64>, Matrix) {
    let (eigenvalues, mut vectors) = symmetric_eigen(z.times_transposed(z));
    for (k, eigenvalue) in eigenvalues.iter().enumerate() {
        vectors.row_mut(k).iter_mut().for_each(|x| *x /= eigenvalue.sqrt());
    }
    (eigenvalues, vectors.times_transposed(&z.transposed()))
}

stat_math::vectorised! {
    /// Reflects until only the diagonal and the cells to its right matter, and applies the same
    /// reflections to the rows of `vectors`.
    fn tridiagonalise(matrix: &mut Matrix, vectors: &mut Matrix) {
        let size = matrix.rows();
        let dot = |a: &[f64], b: &[f64]| sum_of(a, b, |a, b| a * b);
        for next in 1..size.saturating_sub(1) {
            let mut mirror = matrix.row(next - 1)[next..].to_vec();
            let length = dot(&mirror, &mirror).sqrt().copysign(mirror[0]);
            if length.abs() < 1e-100 {
                continue;
            }
            mirror[0] += length;
            let scale = 1.0 / (length * mirror[0]);
            matrix[(next - 1, next)] = -length;

            let mut image: Vec<f64> = (next..size).map(|i| scale * dot(&matrix.row(i)[next..], &mirror)).collect();
            add_scaled(-scale * dot(&image, &mirror) / 2.0, &mirror, &mut image);
            let mut mixed = vec![0.0; size];
            for (at, i) in (next..size).enumerate() {
                let row = &mut matrix.row_mut(i)[next..];
                add_scaled(-mirror[at], &image, row);
                add_scaled(-image[at], &mirror, row);
                add_scaled(mirror[at], vectors.row(i), &mut mixed);
            }
            for (at, i) in (next..size).enumerate() {
                add_scaled(-scale * mirror[at], &mixed, vectors.row_mut(i));
            }
        }
    }

    /// One implicit step on an unreduced block, chasing the bulge down with plane rotations.
    fn qr_step(diagonal: &mut [f64], beside: &mut [f64], vectors: &mut [f64]) {
        let (last, width) = (beside.len(), vectors.len() / diagonal.len());
        let (half_gap, corner) = ((diagonal[last - 1] - diagonal[last]) / 2.0, beside[last - 1]);
        let shift = diagonal[last] - corner * corner / (half_gap + half_gap.hypot(corner).copysign(half_gap));
        let (mut lead, mut bulge) = (diagonal[0] - shift, beside[0]);
        for k in 0..last {
            let radius = lead.hypot(bulge);
            let (cos, sin) = if radius == 0.0 { (1.0, 0.0) } else { (lead / radius, bulge / radius) };
            if k > 0 {
                beside[k - 1] = radius;
            }
            let (a, b, c) = (diagonal[k], beside[k], diagonal[k + 1]);
            diagonal[k] = cos * cos * a + 2.0 * cos * sin * b + sin * sin * c;
            diagonal[k + 1] = a + c - diagonal[k];
            beside[k] = cos * sin * (c - a) + (cos * cos - sin * sin) * b;
            if k + 1 < last {
                (lead, bulge) = (beside[k], sin * beside[k + 1]);
                beside[k + 1] *= cos;
            }
            let (upper, lower) = vectors[k * width..(k + 2) * width].split_at_mut(width);
            for (u, v) in upper.iter_mut().zip(lower) {
                (*u, *v) = (cos * *u + sin * *v, cos * *v - sin * *u);
            }
        }
    }
}
