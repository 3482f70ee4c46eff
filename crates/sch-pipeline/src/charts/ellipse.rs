//! The ellipse that holds 95% of a group, if that is normal.

const CORNERS: u32 = 90;
const FEWEST_POINTS: usize = 4;
/// The share of a normal group that lies outside.
const OUTSIDE: f64 = 0.05;

/// The outline at the squared Mahalanobis distance `2·F(0.95; 2, n − 1)` from the mean, as ggplot2's
/// `stat_ellipse(type = "norm")` draws it. Fewer than four points have none.
pub fn outline(points: &[(f64, f64)]) -> Option<Vec<(f64, f64)>> {
    if points.len() < FEWEST_POINTS {
        return None;
    }
    let n = points.len() as f64;
    let mean_x = points.iter().map(|(x, _)| x).sum::<f64>() / n;
    let mean_y = points.iter().map(|(_, y)| y).sum::<f64>() / n;
    let centred = || points.iter().map(|(x, y)| (x - mean_x, y - mean_y));
    let xx: f64 = centred().map(|(x, _)| x.powi(2)).sum();
    let xy: f64 = centred().map(|(x, y)| x * y).sum();
    let yy: f64 = centred().map(|(_, y)| y.powi(2)).sum();
    // With two degrees of freedom, the quantile of F has a closed form. Its factor n − 1 cancels the
    // covariance's.
    let radius = (OUTSIDE.powf(-2.0 / (n - 1.0)) - 1.0).sqrt();
    // The Cholesky factor L of the sums of products takes the unit circle to the ellipse.
    let l11 = xx.sqrt();
    let l21 = if xx > 0.0 { xy / l11 } else { 0.0 };
    let l22 = (yy - l21 * l21).max(0.0).sqrt();
    let corner = |step: u32| {
        let angle = f64::from(step) * std::f64::consts::TAU / f64::from(CORNERS);
        let (sine, cosine) = angle.sin_cos();
        (mean_x + radius * l11 * cosine, mean_y + radius * (l21 * cosine + l22 * sine))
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
