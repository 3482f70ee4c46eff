//! Distances to centroids, by Huygens' identity.

use sch_base::resources::budget::reserve;
use sch_base::tiles::evaluate::{reduce_rows, square_size};
use sch_base::vectors::{add_scaled, squared_distance};
use sch_base::{Context, Cross, Matrix, Pairwise, Result, invalid_data};
use sch_core::Weights;

use crate::fit::{Fit, Observer, Rule};
use crate::groups::{best, sizes};
use crate::weighing::Weighing;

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
    Ok(Centroids::new(source, groups, weights, cx)?.distances)
}

struct Centroids {
    shares: Vec<f64>,
    dispersions: Vec<f64>,
    distances: Matrix,
}

impl Centroids {
    fn new(
        source: &dyn Pairwise,
        groups: &[usize],
        weights: Option<&Weights>,
        cx: &Context,
    ) -> Result<Self> {
        let n = square_size(source)?;
        let count = sizes(groups, n)?.len();
        let weights = weights.map_or(Ok(vec![1.0; n]), |weights| {
            weights.as_distribution().over(n).map(<[f64]>::to_vec)
        })?;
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
            // Counting from one of the points keeps the digits of a cloud that is far from the origin.
            let offset = |i: usize| {
                Vec::from_iter(points.row(i).iter().zip(points.row(0)).map(|(x, first)| x - first))
            };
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
            });
        }
        let mut distances = mean_distances(source, groups, &shares, count, cx)?;
        let dispersions = by_group(&|i| 0.5 * shares[i] * distances[(i, groups[i])]);
        (0..n).for_each(|i| add_scaled(distances.row_mut(i), -1.0, &dispersions));
        Ok(Self { shares, dispersions, distances })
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
        // Going down a few rows at a time, no sum waits for the one before it.
        for (rows, means) in
            strip.as_slice().chunks(8 * groups.len()).zip(means.chunks_mut(8 * count))
        {
            for (j, (&group, share)) in groups.iter().zip(shares).enumerate() {
                let sums = means[group..].iter_mut().step_by(count);
                sums.zip(rows[j..].iter().step_by(groups.len()))
                    .for_each(|(sum, distance)| *sum += share * distance);
            }
        }
        Ok(())
    })
}

pub(crate) fn fit(
    source: &dyn Pairwise,
    groups: &[usize],
    weights: Option<&Weights>,
    weighing: &Weighing,
    observe: &Observer<'_>,
    cx: &Context,
) -> Result<Fit> {
    let Centroids { shares, dispersions, distances } = Centroids::new(source, groups, weights, cx)?;
    let mut weighted = vec![0usize; dispersions.len()];
    groups
        .iter()
        .zip(&shares)
        .for_each(|(&group, share)| weighted[group] += usize::from(*share > 0.0));
    if let Some(i) = (0..groups.len()).find(|&i| shares[i] > 1.0 - 1e-10 && weighted[groups[i]] > 1)
    {
        let error = invalid_data!(
            "it outweighs the rest of its group too far to be left out accurately; lower its weight, or set theirs to 0"
        );
        return Err(error.at_object(i));
    }
    let (mut resubstitution, mut leave_one_out) = (Vec::new(), Vec::new());
    for (i, (distances, &own)) in distances.iter_rows().zip(groups).enumerate() {
        let mut scores: Vec<f64> = distances.iter().map(|distance| -distance).collect();
        resubstitution.push(best(&scores));
        // Without the object, its centroid moves away by the factor 1/(1 − share).
        let share = shares[i] / weighing.copies(i).max(1.0);
        scores[own] =
            if share < 1.0 { scores[own] / (1.0 - share).powi(2) } else { f64::NEG_INFINITY };
        leave_one_out.push(best(&scores));
        observe(i, &scores);
    }
    Ok(Fit { rule: Rule::Centroid { shares, dispersions }, resubstitution, leave_one_out })
}
