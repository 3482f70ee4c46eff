//! Reference clouds: draws from the null hypothesis of one uniform cloud with the spectrum of the objects.

use sch_base::Matrix;
use sch_base::random::Random;
use sch_base::vectors::{add_scaled, dot, length, scale};

/// As many points, uniform in a box, with a row for each axis.
///
/// Its axes are made orthogonal, and get exactly the lengths of these. The lengths of a sample's principal
/// axes already differ by chance, and a plain draw would make them differ twice over.
pub(super) fn uniform_cloud_like(axes: &Matrix, random: &mut Random) -> Matrix {
    let points = axes.columns();
    // Gram-Schmidt, where starting from the constant vector centres every axis.
    let constant = vec![(points as f64).sqrt().recip(); points];
    let mut basis = vec![constant];
    for _ in 0..axes.rows() {
        let mut axis = Vec::from_iter((0..points).map(|_| random.uniform()));
        for earlier in &basis {
            let overlap = dot(&axis, earlier);
            add_scaled(&mut axis, -overlap, earlier);
        }
        let factor = length(&axis).recip();
        scale(&mut axis, factor);
        basis.push(axis);
    }
    let lengths = Vec::from_iter(axes.iter_rows().map(length));
    Matrix::from_fn(axes.rows(), points, |k, i| lengths[k] * basis[k + 1][i])
}
