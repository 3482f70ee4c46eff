//! The ellipse that holds 95% of a group, if that is normal.

const CORNERS: u32 = 90;

/// The outline at the squared Mahalanobis distance `2·F(0.95; 2, n − 1)` from the mean, as ggplot2's
/// `stat_ellipse(type = "norm")` draws it. Fewer than four points have none.
pub fn outline(points: &[(f64, f64)]) -> Option<Vec<(f64, f64)>> {
    let n = Some(points.len() as f64).filter(|n| *n >= 4.0)?;
    let sum =
        |term: &dyn Fn(f64, f64) -> f64| points.iter().map(|(x, y)| term(*x, *y)).sum::<f64>();
    let (x0, y0) = (sum(&|x, _| x) / n, sum(&|_, y| y) / n);
    let [xx, xy, yy] = [
        sum(&|x, _| (x - x0).powi(2)),
        sum(&|x, y| (x - x0) * (y - y0)),
        sum(&|_, y| (y - y0).powi(2)),
    ];
    // With two degrees of freedom, the quantile of F has a closed form. Its factor n − 1 cancels the
    // covariance's.
    let radius = (0.05f64.powf(-2.0 / (n - 1.0)) - 1.0).sqrt();
    // The Cholesky factor of the sums of products.
    let (across, shear) = (xx.sqrt(), if xx > 0.0 { xy / xx.sqrt() } else { 0.0 });
    let up = (yy - shear * shear).max(0.0).sqrt();
    let corner = |step: u32| {
        let (sine, cosine) =
            (f64::from(step) * std::f64::consts::TAU / f64::from(CORNERS)).sin_cos();
        (x0 + radius * across * cosine, y0 + radius * (shear * cosine + up * sine))
    };
    Some((0..CORNERS).map(corner).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn its_half_axes_follow_the_tabulated_quantile_of_f() {
        // Both variances are 1/2, and F(0.95; 2, 4) is 6.9443.
        let cross = [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0), (0.0, 0.0)];
        let outline = super::outline(&cross).unwrap();
        assert!(outline.iter().all(|(x, y)| (x * x + y * y - 6.9443).abs() < 1e-4));
    }
}
