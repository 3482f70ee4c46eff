//! Distances to centroids, by Huygens' identity.

mod held_out;

use held_out::{Whole, Within, from_first};
use sch_base::resources::budget::reserve;
use sch_base::tiles::evaluate::{reduce_rows, square_size};
use sch_base::vectors::{add_scaled, scale, squared_distance};
use sch_base::{Context, Cross, Matrix, Pairwise, Result, invalid_data};
use sch_core::Weights;

use crate::decision::{Assessed, Classes};
use crate::fit::Rule;
use crate::groups::sizes;
use crate::sampling::folds::Partition;
use crate::training::PerFit;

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
    shares: Vec<f64>,
    dispersions: Vec<f64>,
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
        let n = weights.len();
        let count = sizes(groups, n)?.len();
        let by_group = |term: &dyn Fn(usize) -> f64| {
            let mut sums = vec![0.0; count];
            groups.iter().enumerate().for_each(|(i, &group)| sums[group] += term(i));
            sums
        };
        let totals = by_group(&|i| weights[i]);
        if let Some(i) = groups.iter().position(|&group| totals[group] == 0.0) {
            return Err(invalid_data!("its whole group has the weight 0, and so no centroid")
                .or("remove the group")
                .at_object(i));
        }
        let shares: Vec<f64> =
            weights.iter().zip(groups).map(|(weight, &group)| weight / totals[group]).collect();

        if let Some(points) = source.coordinates() {
            reserve(
                cx,
                count as f64 * (n + points.columns()) as f64,
                "the distances to the groups",
                "take fewer groups",
            )?;
            let offset = |i: usize| from_first(points, i);
            let (mut centres, mut distances) =
                (Matrix::zeros(count, points.columns())?, Matrix::zeros(n, count)?);
            (0..n).for_each(|i| add_scaled(centres.row_mut(groups[i]), shares[i], &offset(i)));
            for (i, point) in (0..n).map(|i| (i, offset(i))) {
                let row = distances.row_mut(i).iter_mut().zip(centres.iter_rows());
                row.for_each(|(distance, centre)| *distance = squared_distance(&point, centre));
            }
            return Ok(Self {
                dispersions: by_group(&|i| shares[i] * distances[(i, groups[i])]),
                shares,
                distances,
                centres: Some(centres),
                sums_within: Vec::new(),
            });
        }
        // One pass gives each object a table's row for all the objects, and one for each partition.
        let width = count * (1 + partitions.len());
        let sums = reduce_rows(source, &Vec::from_iter(0..n), width, cx, |rows, strip, sums| {
            add_means(strip, groups, &shares, width, sums);
            for ((&i, row), sums) in rows.iter().zip(strip.iter_rows()).zip(sums.chunks_mut(width))
            {
                for (partition, sums) in partitions.iter().zip(sums[count..].chunks_mut(count)) {
                    let set = &partition.sets[partition.set_of[i]];
                    set.iter().for_each(|&j| sums[groups[j]] += shares[j] * row[j]);
                }
            }
            Ok(())
        })?;
        let table = |number: usize| Matrix::from_fn(n, count, |i, k| sums[(i, number * count + k)]);
        let sums_within = (1..=partitions.len()).map(table).collect();
        let mut distances = if partitions.is_empty() { sums } else { table(0) };
        let dispersions = by_group(&|i| 0.5 * shares[i] * distances[(i, groups[i])]);
        (0..n).for_each(|i| add_scaled(distances.row_mut(i), -1.0, &dispersions));
        Ok(Self { shares, dispersions, distances, centres: None, sums_within })
    }
}

/// Each row's mean squared distance to the members of each group.
pub(crate) fn mean_distances(
    source: &dyn Cross,
    groups: &[usize],
    shares: &[f64],
    count: usize,
    cx: &Context,
) -> Result<Matrix> {
    reduce_rows(source, &Vec::from_iter(0..source.shape().0), count, cx, |_, strip, means| {
        add_means(strip, groups, shares, count, means);
        Ok(())
    })
}

/// Adds those means for some rows to the start of each row of `means`, which has this width.
fn add_means(strip: &Matrix, groups: &[usize], shares: &[f64], width: usize, means: &mut [f64]) {
    // Going down a few rows at a time, no sum waits for the one before it.
    for (rows, means) in strip.as_slice().chunks(8 * groups.len()).zip(means.chunks_mut(8 * width))
    {
        for (j, (&group, share)) in groups.iter().zip(shares).enumerate() {
            let sums = means[group..].iter_mut().step_by(width);
            sums.zip(rows[j..].iter().step_by(groups.len()))
                .for_each(|(sum, distance)| *sum += share * distance);
        }
    }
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

    let whole = Whole { groups, shares: &shares, dispersions: &dispersions, distances: &distances };
    whole.require_accuracy(&training.holdout.units)?;
    let [other_units, other_folds] = [0, 1].map(|k| {
        let within = match source.coordinates().zip(centres.as_ref()) {
            Some((points, centres)) => Within::Points { points, centres },
            None => Within::Sums(&sums_within[k]),
        };
        negated(whole.without_own_set(partitions[k], within))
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
