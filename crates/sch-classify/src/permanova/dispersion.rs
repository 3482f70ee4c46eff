//! The one-way analysis of variance of the objects' distances to their centroids.

use sch_base::vectors::dot;

/// Values less their group's mean, which are what the test of dispersions permutes.
pub(super) struct Residuals {
    values: Vec<f64>,
    /// The objects of each group.
    members: Vec<Vec<u32>>,
    /// The sums of squares between the groups and within them, before any permutation.
    pub squares: (f64, f64),
    /// The least sum of squares between the groups that is a hit.
    least_between: f64,
}

impl Residuals {
    /// The group means, and the residuals unless they are all 0. A permutation is a hit if it
    /// explains the groups' own share of the variance, less `tie`.
    pub fn new(
        values: &[f64],
        groups: &[usize],
        sizes: &[usize],
        tie: f64,
    ) -> (Vec<f64>, Option<Self>) {
        let (mut means, mut members) = (vec![0.0; sizes.len()], vec![Vec::new(); sizes.len()]);
        for ((value, &group), i) in values.iter().zip(groups).zip(0..) {
            means[group] += value / sizes[group] as f64;
            members[group].push(i);
        }
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let between: f64 =
            means.iter().zip(sizes).map(|(own, &size)| size as f64 * (own - mean).powi(2)).sum();
        let residuals: Vec<f64> =
            values.iter().zip(groups).map(|(value, &group)| value - means[group]).collect();
        let within = dot(&residuals, &residuals);
        if within <= 1e-20 * dot(values, values) {
            return (means, None);
        }
        // Rounding leaves the residuals a mean, which `is_hit` needs to be 0.
        let drift = residuals.iter().sum::<f64>() / values.len() as f64;
        let values = residuals.into_iter().map(|residual| residual - drift).collect();
        let least_between = (between / (between + within) - tie) * within;
        (means, Some(Self { values, members, squares: (between, within), least_between }))
    }

    /// Whether the groups differ as much when each object `i` takes the residual of `order[i]`.
    pub fn is_hit(&self, order: &[u32]) -> bool {
        let between = self.members.iter().map(|members| {
            let own = members.iter().map(|&i| self.values[order[i as usize] as usize]);
            own.sum::<f64>().powi(2) / members.len() as f64
        });
        between.sum::<f64>() >= self.least_between
    }
}
