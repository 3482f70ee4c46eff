//! The nearest centroid, from distances alone: Bavaud's discriminant.
//!
//! Let `sⱼ` be the share of object `j` in the weight of its group `g`. The group's dispersion is
//! `Δ = ½ Σⱼₖ sⱼsₖDⱼₖ`, and by Huygens' identity any object `i` lies at the squared distance `D_ig = Σⱼ sⱼDᵢⱼ − Δ`
//! from its centroid. Its score for the group is `−D_ig`. If the source has coordinates, the centroids are formed
//! from those, which takes linear time.

mod held_out;

use held_out::{AllCentroids, SetDistances};
use sch_base::buffers::Buffers;
use sch_base::resources::budget::{reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::tiles::evaluate::{reduce_rows, square_size};
use sch_base::vectors::{add_scaled, scale, squared_distance};
use sch_base::{Context, Cross, Matrix, Pairwise, Result, invalid_data};
use sch_bernstein::Transform;
use sch_core::Weights;

use crate::by_points::PointRule;
use crate::decision::{Assessed, Classes};
use crate::groups::sizes;
use crate::rule::Rule;
use crate::sampling::folds::Partition;
use crate::strips::{Centring, STRIP, job_height, share_of_a_thread, strips};
use crate::training::PerFit;

/// The rows whose means are summed side by side, so that no addition waits for the one before it.
const ROWS_AT_A_TIME: usize = 8;

/// `D_ig`: the squared distance of each object (rows) to the centroid of each group (columns). It can
/// be negative if the distances are not Euclidean. No matrix is stored.
///
/// ```
/// use sch_classify::{Context, Matrix, SquaredDistances};
///
/// let cx = Context::new();
/// let line = Matrix::from_rows(&[[0.0, 2.0, 5.0], [2.0, 0.0, 3.0], [5.0, 3.0, 0.0]])?;
/// let table = sch_classify::to_groups(&SquaredDistances::from_distances(line, &cx)?, &[0, 0, 1], None, &cx)?;
/// assert_eq!(table.as_slice(), [1.0, 25.0, 1.0, 9.0, 16.0, 0.0]);
/// # Ok::<(), sch_classify::Error>(())
/// ```
///
/// # Errors
/// If the groups or the weights do not match the objects, a group has no weight, the source fails, or
/// the work is beyond a budget.
pub fn to_groups(
    source: &dyn Pairwise,
    groups: &[usize],
    weights: Option<&Weights>,
    cx: &Context,
) -> Result<Matrix> {
    let n = square_size(source)?;
    let weights = match weights {
        Some(weights) => weights.as_distribution().over(n)?.to_vec(),
        None => vec![1.0; n],
    };
    Ok(Centroids::new(source, groups, &weights, &[], cx)?.distances)
}

struct Centroids {
    /// Each object's share in the weight of its group.
    shares: Vec<f64>,
    dispersions: Vec<f64>,
    /// `D_ig`.
    distances: Matrix,
    /// If the source has points, the centroids counted from the first of them.
    centres: Option<Matrix>,
    /// Otherwise, for each partition, each object's part of its mean distances that is from its own set.
    sums_within: Vec<Matrix>,
}

impl Centroids {
    fn new(
        source: &dyn Pairwise,
        groups: &[usize],
        weights: &[f64],
        partitions: &[&Partition],
        cx: &Context,
    ) -> Result<Self> {
        let (count, shares) = shares_of_groups(groups, weights)?;
        match source.coordinates() {
            Some(points) => Self::of_points(points, groups, count, shares, cx),
            None => Self::of_distances(source, groups, count, shares, partitions, cx),
        }
    }

    fn of_points(
        points: &Matrix,
        groups: &[usize],
        count: usize,
        shares: Vec<f64>,
        cx: &Context,
    ) -> Result<Self> {
        let centres = centres_of(points, groups, count, &shares, cx)?;
        let rule = PointRule::nearness(points.row(0), &centres);
        let distances = negated(rule.scores(points, &cx.beside(&centres))?);
        let dispersions = sum_by_group(groups, count, |i| shares[i] * distances[(i, groups[i])]);
        Ok(Self { shares, dispersions, distances, centres: Some(centres), sums_within: Vec::new() })
    }

    fn of_distances(
        source: &dyn Pairwise,
        groups: &[usize],
        count: usize,
        shares: Vec<f64>,
        partitions: &[&Partition],
        cx: &Context,
    ) -> Result<Self> {
        let n = groups.len();
        // One pass fills several tables side by side: `Σ sⱼDᵢⱼ` over each group, and then, for each partition, the
        // same over the members that are in the object's own set.
        let width = count * (1 + partitions.len());
        let sums = reduce_rows(source, &Vec::from_iter(0..n), width, cx, |rows, strip, out| {
            add_means(strip, groups, &shares, width, out);
            for ((&i, row), of_object) in
                rows.iter().zip(strip.iter_rows()).zip(out.chunks_mut(width))
            {
                for (partition, within_set) in
                    partitions.iter().zip(of_object[count..].chunks_mut(count))
                {
                    for &j in partition.set(partition.set_of[i]) {
                        within_set[groups[j]] += shares[j] * row[j];
                    }
                }
            }
            Ok(())
        })?;
        let table = |number: usize| Matrix::from_fn(n, count, |i, k| sums[(i, number * count + k)]);
        let sums_within = (1..=partitions.len()).map(table).collect();
        let mut distances = if partitions.is_empty() { sums } else { table(0) };
        let dispersions =
            sum_by_group(groups, count, |i| 0.5 * shares[i] * distances[(i, groups[i])]);
        for i in 0..n {
            add_scaled(distances.row_mut(i), -1.0, &dispersions);
        }
        Ok(Self { shares, dispersions, distances, centres: None, sums_within })
    }
}

/// The number of groups, and each object's share in the weight of its own.
fn shares_of_groups(groups: &[usize], weights: &[f64]) -> Result<(usize, Vec<f64>)> {
    let count = sizes(groups, weights.len())?.len();
    let totals = sum_by_group(groups, count, |i| weights[i]);
    if let Some(i) = groups.iter().position(|&group| totals[group] == 0.0) {
        return Err(invalid_data!("its whole group has the weight 0, and so no centroid")
            .or("remove the group")
            .at_object(i));
    }
    let shares: Vec<f64> =
        weights.iter().zip(groups).map(|(weight, &group)| weight / totals[group]).collect();
    Ok((count, shares))
}

/// The centroids, counted from the first of the points.
fn centres_of(
    points: &Matrix,
    groups: &[usize],
    count: usize,
    shares: &[f64],
    cx: &Context,
) -> Result<Matrix> {
    let (n, width) = points.shape();
    let mut centres =
        cx.matrix((count, width), "the distances to the groups", "take fewer groups")?;
    let cx = &sharing(cx, 0.0, ((count + STRIP) * width) as f64);
    let parts = parallel::map(cx, blocks(n, share_of_a_thread(n, width, cx)), |share| {
        let mut sums = Matrix::zeros(count, width)?;
        let mut centring = Centring::new(points.row(0));
        for objects in strips(share) {
            for (i, point) in objects.clone().zip(centring.of(points, objects).chunks(width)) {
                add_scaled(sums.row_mut(groups[i]), shares[i], point);
            }
        }
        Ok(sums)
    })?;
    for sums in &parts {
        add_scaled(centres.as_mut_slice(), 1.0, sums.as_slice());
    }
    Ok(centres.into_inner())
}

/// The rule in terms of coordinates.
pub(crate) fn by_points(
    fitted: &Matrix,
    groups: &[usize],
    count: usize,
    shares: &[f64],
    cx: &Context,
) -> Result<PointRule> {
    Ok(PointRule::nearness(fitted.row(0), &centres_of(fitted, groups, count, shares, cx)?))
}

/// For each group, the sum of a term over its members.
fn sum_by_group(groups: &[usize], count: usize, mut term: impl FnMut(usize) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0; count];
    for (object, &group) in groups.iter().enumerate() {
        sums[group] += term(object);
    }
    sums
}

/// `−D_ig` for new objects, from their untransformed squared distances.
pub(crate) fn scores(
    new: &dyn Cross,
    transform: &Transform,
    groups: &[usize],
    shares: &[f64],
    dispersions: &[f64],
    cx: &Context,
) -> Result<Matrix> {
    let count = dispersions.len();
    if let Some((points, fitted)) = new.points().filter(|_| *transform == Transform::identity()) {
        return by_points(fitted, groups, count, shares, cx)?.scores(points, cx);
    }
    let rows = Vec::from_iter(0..new.shape().0);
    reduce_rows(&transform.of(new), &rows, count, cx, |_, strip, scores| {
        add_means(strip, groups, shares, count, scores);
        for (score, dispersion) in scores.iter_mut().zip(dispersions.iter().cycle()) {
            *score = dispersion - *score;
        }
        Ok(())
    })
}

/// Adds each row's mean squared distance to the members of each group to the start of a row of `means`, which has
/// this width.
fn add_means(strip: &Matrix, groups: &[usize], shares: &[f64], width: usize, means: &mut [f64]) {
    let n = groups.len();
    let chunks = strip.as_slice().chunks(ROWS_AT_A_TIME * n);
    for (rows, means) in chunks.zip(means.chunks_mut(ROWS_AT_A_TIME * width)) {
        for (j, (&group, share)) in groups.iter().zip(shares).enumerate() {
            let of_group = means[group..].iter_mut().step_by(width);
            let column = rows[j..].iter().step_by(n);
            for (sum, distance) in of_group.zip(column) {
                *sum += share * distance;
            }
        }
    }
}

/// The rule, without holding anything out.
pub(crate) fn fit_unassessed(
    source: &dyn Pairwise,
    groups: &[usize],
    weights: &[f64],
    cx: &Context,
) -> Result<Rule> {
    let Some(points) = source.coordinates() else {
        let Centroids { shares, dispersions, .. } =
            Centroids::new(source, groups, weights, &[], cx)?;
        return Ok(Rule::Centroid { shares, dispersions });
    };
    let (count, shares) = shares_of_groups(groups, weights)?;
    let centres = centres_of(points, groups, count, &shares, cx)?;
    let (n, width) = points.shape();
    let cx = &sharing(&cx.beside(&centres), n as f64, (STRIP * width) as f64);
    let parts = parallel::map(cx, blocks(n, job_height(n, width, cx)), |share| {
        let mut centring = Centring::new(points.row(0));
        let mut to_own = Vec::with_capacity(share.len());
        for objects in strips(share) {
            let members = objects.clone().zip(centring.of(points, objects).chunks(width));
            to_own
                .extend(members.map(|(i, point)| squared_distance(point, centres.row(groups[i]))));
        }
        Ok(to_own)
    })?;
    let to_own = parts.concat();
    let dispersions = sum_by_group(groups, count, |i| shares[i] * to_own[i]);
    Ok(Rule::Centroid { shares, dispersions })
}

pub(crate) fn fit(
    source: &dyn Pairwise,
    classes: Classes<'_>,
    cx: &Context,
) -> Result<(Rule, Assessed)> {
    let Classes { groups, count, training, .. } = classes;
    let tables = if source.coordinates().is_some() { 3.0 } else { 6.0 };
    let numbers = tables * groups.len() as f64 * count as f64;
    reserve(cx, numbers, "the distances to the groups", "take fewer groups")?;
    let partitions = [&training.holdout.units, &training.holdout.folds];
    let Centroids { shares, dispersions, distances, centres, sums_within } =
        Centroids::new(source, groups, &training.weights, &partitions, cx)?;

    let of_all =
        AllCentroids { groups, shares: &shares, dispersions: &dispersions, distances: &distances };
    of_all.require_accuracy(&training.holdout.units)?;
    let [other_units, other_folds] = [0, 1].map(|k| {
        let within = match source.coordinates().zip(centres.as_ref()) {
            Some((points, centres)) => SetDistances::Points { points, centres },
            None => SetDistances::Sums(&sums_within[k]),
        };
        negated(of_all.without_own_set(partitions[k], within))
    });
    let scores = PerFit { all: negated(distances), other_units, other_folds };
    let rule = Rule::Centroid { shares, dispersions };
    let assessed = classes.assess_tables(&scores, rule.rounding());
    Ok((rule, assessed))
}

fn negated(mut distances: Matrix) -> Matrix {
    scale(distances.as_mut_slice(), -1.0);
    distances
}
