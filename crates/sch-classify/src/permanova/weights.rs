//! What each group's pairs count for in the two [statistics](crate::terms::Statistics) of one factor.

/// Two sums over the pairs that share a group: the sum of squares within the groups, and the robust estimate of
/// what the sum between them would be by chance.
pub(super) type Sums = [f64; 2];

/// What `Σ D_ij` over the pairs of each group is multiplied by.
///
/// A group of size `m` has the sum of squares `W = Σ D_ij/m`, and adds `(1 − m/n)·W/(m − 1)` to the estimate. A
/// group of one has no `W` of its own, and takes the pooled variance.
pub(super) fn group_weights(sizes: &[usize]) -> Vec<Sums> {
    let n = sizes.iter().sum::<usize>() as f64;
    let lone = sizes.iter().filter(|size| **size == 1).count() as f64;
    let pooled = lone * (1.0 - 1.0 / n) / (n - sizes.len() as f64);
    let of_group = |&size: &usize| {
        let size = size as f64;
        let of_variance = if size > 1.0 { (1.0 - size / n) / (size - 1.0) } else { 0.0 };
        [1.0 / size, (of_variance + pooled) / size]
    };
    sizes.iter().map(of_group).collect()
}

#[inline(always)]
pub(super) fn add_weighted(sums: &mut Sums, weights: &Sums, value: f64) {
    sums[0] += weights[0] * value;
    sums[1] += weights[1] * value;
}
