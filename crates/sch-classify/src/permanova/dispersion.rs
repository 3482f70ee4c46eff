//! Whether groups differ in spread: the analysis of variance of the objects' distances to their centres
//! (Anderson 2006).
//!
//! A group's own centre lies nearer to its members than the true one, so small groups look tight. For a group of
//! `m`, each distance is therefore multiplied by `√(m/(m − 1))` (Stier and others 2013), which gives `F`.
//!
//! The distances of a group share that centre, so they are also correlated, by `ρ = 1/(m − 1)²` in many
//! dimensions. Their mean then has the variance `σ²/(m − 1)`, and their sum of squares the expectation
//! `σ²(m − 1)(1 − ρ)`. Both values of `p` allow for that.

use sch_base::resources::parallel::{self, blocks};
use sch_base::vectors::dot;
use sch_base::{Context, ErrorKind, Matrix, Result};
use sch_core::{PointSpace, VectorMeasure};

use super::distances::GroupedDistances;
use super::shuffling::Shuffling;
use crate::cells::{count, is_constant_in, members, numbered};
use crate::design::{Design, GroupMeans};
use crate::f_test::{FTest, f_ratio, upper_tail};
use crate::sampling::{Scheme, Shuffles};
use crate::terms::{Products, Request};

/// A shuffle whose `F` is within this share of the observed one is a tie.
const TIE: f64 = 1e-9;
/// Distances whose sum of squares within the groups is below this share of their own are all equal.
const NEGLIGIBLE: f64 = 1e-20;
/// Shuffles that a thread takes at a time.
const BATCH: usize = 128;

/// The test, unless nothing varies within the groups, or fewer than two have a spread. `radii` are the objects'
/// distances to their centres.
pub(super) fn test(
    shuffling: &Shuffling,
    distances: &GroupedDistances<'_>,
    radii: &[f64],
    moves_units: bool,
    cx: &Context,
) -> Result<Option<FTest>> {
    let sampling = &shuffling.sampling;
    let everything = vec![0; radii.len()];
    if let Some(units) = sampling.units().filter(|_| moves_units) {
        let blocks = sampling.strata_of_units().unwrap_or(&everything);
        return Spreads::new(distances, radii, units, blocks).test(shuffling, cx);
    }
    let objects = Vec::from_iter(0..radii.len());
    let free = Spreads::new(distances, radii, &objects, &everything).test(shuffling, cx)?;
    match free {
        Some(free) if !sampling.is_free() => within_blocks(shuffling, distances, radii, free, cx),
        _ => Ok(free),
    }
}

/// The corrected mean distance to the centre, for each unit of the groups that have several.
struct Spreads {
    values: Vec<f64>,
    /// The part of each value's variance that is due to the unit's few samples.
    errors: Vec<f64>,
    /// The units of each group.
    members: Vec<Vec<usize>>,
    /// The group of each unit.
    groups: Vec<usize>,
    /// The block of each unit, which no shuffle leaves.
    blocks: Vec<usize>,
}

impl Spreads {
    /// `units` and `blocks` have an entry for each object. A unit that is in several groups counts in each.
    fn new(
        distances: &GroupedDistances<'_>,
        radii: &[f64],
        units: &[usize],
        blocks: &[usize],
    ) -> Self {
        let objects_of_unit = members(&numbered(units.iter().zip(distances.groups)));
        let mut units_of_group = vec![Vec::new(); distances.sizes.len()];
        for objects in &objects_of_unit {
            units_of_group[distances.groups[objects[0]]].push(objects);
        }
        let mut values = Vec::new();
        let mut firsts = Vec::new();
        let mut counts = Vec::new();
        let mut squares_within = 0.0;
        for (group, units) in units_of_group.iter().enumerate().filter(|(_, units)| units.len() > 1)
        {
            let factor = correction(distances, group, units);
            for objects in units {
                let count = objects.len() as f64;
                let mean = objects.iter().map(|&i| radii[i]).sum::<f64>() / count;
                squares_within += objects.iter().map(|&i| (radii[i] - mean).powi(2)).sum::<f64>();
                values.push(factor * mean);
                counts.push(count);
                firsts.push(objects[0]);
            }
        }
        let groups = numbered(firsts.iter().map(|&i| distances.groups[i]));
        let blocks = numbered(firsts.iter().map(|&i| blocks[i]));
        let freedom_within: f64 = counts.iter().map(|count| count - 1.0).sum();
        let variance_within = squares_within / freedom_within.max(1.0);
        let errors = counts.iter().map(|count| variance_within / count).collect();
        Self { values, errors, members: members(&groups), groups, blocks }
    }

    /// The variance of each group's values, over the `pooled` one. They differ if some groups have fewer samples of
    /// each unit.
    fn relative_variances(&self, pooled: f64) -> Vec<f64> {
        let mean_error = self.errors.iter().sum::<f64>() / self.errors.len() as f64;
        let between_units = (pooled - mean_error).max(0.0);
        let of_group = |units: &Vec<usize>| {
            let error = units.iter().map(|&u| self.errors[u]).sum::<f64>() / units.len() as f64;
            (between_units + error) / (between_units + mean_error)
        };
        self.members.iter().map(of_group).collect()
    }

    fn test(&self, shuffling: &Shuffling, cx: &Context) -> Result<Option<FTest>> {
        if self.members.len() < 2 {
            return Ok(None);
        }
        let sizes = Vec::from_iter(self.members.iter().map(|units| units.len() as f64));
        let mean_of = |units: &Vec<usize>| {
            units.iter().map(|&u| self.values[u]).sum::<f64>() / units.len() as f64
        };
        let means = Vec::from_iter(self.members.iter().map(mean_of));
        let mut residuals = Vec::from_iter(
            self.values.iter().zip(&self.groups).map(|(value, &g)| value - means[g]),
        );
        let within = dot(&residuals, &residuals);
        // The two members of a pair are equally far from their centre, which tells nothing of the variance.
        let expected_squares =
            Vec::from_iter(sizes.iter().map(|&size| (size - 1.0) * (1.0 - correlation(size))));
        let informative_freedom: usize =
            self.members.iter().filter(|units| units.len() > 2).map(|units| units.len() - 1).sum();
        if informative_freedom == 0 || within <= NEGLIGIBLE * dot(&self.values, &self.values) {
            return Ok(None);
        }
        let freedom = (sizes.len() - 1, self.values.len() - sizes.len());
        let f = f_ratio(between(&means, &sizes), within, freedom);

        // The same ratio, allowing for the correlation and for each group's variance.
        let expected: f64 = expected_squares.iter().sum();
        let relative = self.relative_variances(within / expected);
        let precisions = Vec::from_iter(
            sizes.iter().zip(&relative).map(|(size, variance)| (size - 1.0) / variance),
        );
        for (residual, &group) in residuals.iter_mut().zip(&self.groups) {
            *residual /= relative[group].sqrt();
        }
        let variance = dot(&residuals, &residuals) / expected;
        let calibrated = between(&means, &precisions) / freedom.0 as f64 / variance;
        let parametric_p = upper_tail(calibrated, (freedom.0, informative_freedom));

        // With one variance in every group, the residuals can trade places.
        for (residual, &group) in residuals.iter_mut().zip(&self.groups) {
            *residual = match expected_squares[group] {
                0.0 => 0.0,
                expected => *residual * (sizes[group] / expected).sqrt(),
            };
        }
        let scheme = Scheme::of_objects(members(&self.blocks));
        let shuffles = shuffling.of_groups(&scheme, &self.groups, cx)?;
        let [hits, classical_hits] = self.count_hits(&residuals, &shuffles, [calibrated, f], cx)?;
        let mut significance = shuffles.significance(hits, classical_hits);
        // Shuffling the zeros of pairs would overstate how well the variance is known.
        if informative_freedom < freedom.1 {
            significance = significance.at_least(parametric_p);
        }
        Ok(Some(FTest { f, freedom, parametric_p, significance }))
    }

    /// The numbers of shuffles of the residuals whose `F` reaches each of the `observed` values.
    fn count_hits(
        &self,
        residuals: &[f64],
        shuffles: &Shuffles,
        observed: [f64; 2],
        cx: &Context,
    ) -> Result<[usize; 2]> {
        let n = residuals.len();
        let freedom = (self.members.len() - 1, n - self.members.len());
        let total = dot(residuals, residuals);
        // The residuals sum to 0.
        let f_under = |order: Vec<usize>| {
            let of_group = |units: &Vec<usize>| {
                units.iter().map(|&u| residuals[order[u]]).sum::<f64>().powi(2) / units.len() as f64
            };
            let between: f64 = self.members.iter().map(of_group).sum();
            f_ratio(between, (total - between).max(0.0), freedom)
        };
        let batches = parallel::map(cx, blocks(shuffles.len(), BATCH), |numbers| {
            let found = Vec::from_iter(numbers.map(|number| f_under(shuffles.order(number))));
            let hits =
                |least: f64| found.iter().filter(|f| **f >= least - TIE * (1.0 + least)).count();
            cx.checkpoint()?;
            Ok(observed.map(hits))
        })?;
        Ok([0, 1].map(|k| batches.iter().map(|hits| hits[k]).sum()))
    }
}

/// What a group's distances to its centre are multiplied by. Half the mean squared distance between samples of
/// different units is an unbiased estimate of the spread, and this is the root of its ratio to the inertia.
/// For units of one object it is `√(m/(m − 1))`.
fn correction(distances: &GroupedDistances<'_>, group: usize, units: &[&Vec<usize>]) -> f64 {
    let all_pairs = (distances.sizes[group] as f64).powi(2);
    let all_sum = 2.0 * distances.pair_sums[group];
    let mut pairs = all_pairs;
    let mut sum = all_sum;
    for objects in units {
        pairs -= (objects.len() as f64).powi(2);
        for &i in *objects {
            sum -= objects.iter().map(|&j| distances.squared[(i, j)]).sum::<f64>();
        }
    }
    if all_sum > 0.0 { (sum.max(0.0) / all_sum * all_pairs / pairs).sqrt() } else { 1.0 }
}

/// `ρ`, between the distances of two members of a group of this size.
fn correlation(size: f64) -> f64 {
    (size - 1.0).powi(-2)
}

/// The weighted sum of squares of some means about their own mean.
fn between(means: &[f64], weights: &[f64]) -> f64 {
    let centre = dot(means, weights) / weights.iter().sum::<f64>();
    means.iter().zip(weights).map(|(mean, weight)| weight * (mean - centre).powi(2)).sum()
}

/// The test of groups that are compared within blocks, such as the visits of each subject. It keeps the `F` of the
/// `free` test.
///
/// What the blocks add to the spread is the same in each group, and so needs no correction. Only the variance
/// `σ²` within the blocks draws a centre towards its members, by `σ²/m` in the squared distance.
fn within_blocks(
    shuffling: &Shuffling,
    distances: &GroupedDistances<'_>,
    radii: &[f64],
    free: FTest,
    cx: &Context,
) -> Result<Option<FTest>> {
    let GroupedDistances { groups, sizes, .. } = distances;
    let blocks = shuffling.sampling.block_of_each(groups.len());
    let variance = variance_within(distances, &blocks, cx)?;
    let kept = Vec::from_iter((0..groups.len()).filter(|&i| sizes[groups[i]] > 1));
    let kept_groups = numbered(kept.iter().map(|&i| groups[i]));
    if is_constant_in(&numbered(kept.iter().map(|&i| blocks[i])), &kept_groups) {
        return Ok(None);
    }
    let corrected = |i: usize| (radii[i].powi(2) + variance / sizes[groups[i]] as f64).sqrt();
    let line = Matrix::from_fn(kept.len(), 1, |k, _| corrected(kept[k]));
    let line = PointSpace::new(line, &VectorMeasure::Euclidean, cx)?;
    let design = Design::of_groups(&shuffling.name_of_groups, &kept_groups)?;
    let among_kept = shuffling.select(&kept);
    let request = Request { follows_vegan: false, ..among_kept.request(&design) };
    match request.run(&line, cx) {
        Ok(anova) => {
            Ok(anova.model().significance().map(|&significance| FTest { significance, ..free }))
        }
        Err(error) if error.kind() == ErrorKind::InvalidData => Ok(None),
        Err(error) => Err(error),
    }
}

/// The mean square that the blocks and the groups together leave.
fn variance_within(
    distances: &GroupedDistances<'_>,
    blocks: &[usize],
    cx: &Context,
) -> Result<f64> {
    let n = blocks.len();
    let roots = vec![1.0; n];
    let within = GroupMeans { groups: &members(blocks), roots: &roots };
    let indicators =
        Matrix::from_fn(distances.sizes.len(), n, |g, i| f64::from(distances.groups[i] == g));
    let of_groups = within.basis(&indicators, cx)?;
    let products = Products::of_squared(distances.squared.clone(), &roots);
    let residual = products.total() - products.between(&within) - products.along(&of_groups, cx)?;
    let freedom = n.saturating_sub(count(blocks) + of_groups.rows()).max(1);
    Ok(residual.max(0.0) * products.unit / freedom as f64)
}
