//! Leave-one-out for a measure that is fitted to the labels.

use sch_base::resources::budget::afford;
use sch_base::resources::parallel;
use sch_base::resources::task::Task;
use sch_classify::Method;
use sch_core::{Context, ErrorKind, Matrix, PointSpace, Result};

/// The group that each point gets under `mahalanobis:within`, with the covariance and the method fitted
/// to the others alone. Without that, pure noise would be classified almost perfectly.
pub(super) fn leave_one_out(
    points: &Matrix,
    groups: &[usize],
    weights: Option<&[f64]>,
    method: &Method,
    is_ridge: bool,
    cx: &Context,
) -> Result<Vec<usize>> {
    let (n, p) = (points.rows() as f64, points.columns() as f64);
    let each = 10.0 * p * p * (n + p) + n * n * if is_ridge { 10.0 * n } else { p + 10.0 };
    afford(
        cx,
        n * each,
        format_args!("refitting mahalanobis:within {n} times"),
        "use mahalanobis",
    )?;
    let task = Task::start(cx, "leaving out", groups.len() as u64)?;
    let alone = &Context::new()
        .with_threads(1)
        .with_memory(cx.memory() / cx.threads() as u64)
        .with_work(cx.work());
    let count = groups.iter().max().map_or(0, |last| last + 1);
    parallel::map(cx, 0..groups.len(), |left_out| {
        task.advance(1)?;
        // A group that loses all its weight drops out, and those after it move up.
        let own = groups[left_out];
        let stays = (0..groups.len()).any(|i| {
            i != left_out && groups[i] == own && weights.is_none_or(|weights| weights[i] > 0.0)
        });
        let others: Vec<usize> =
            (0..groups.len()).filter(|&i| i != left_out && (stays || groups[i] != own)).collect();
        let renumbered: Vec<usize> =
            others.iter().map(|&i| groups[i] - usize::from(!stays && groups[i] > own)).collect();
        if !stays && count == 2 {
            return Ok(1 - own);
        }
        let predict = || {
            let rest = Matrix::from_rows(&Vec::from_iter(others.iter().map(|&i| points.row(i))))?;
            let (space, mut method) =
                (PointSpace::mahalanobis_within(rest, &renumbered, alone)?, method.clone());
            if let Some(weights) = weights {
                method = method.sample_weights(others.iter().map(|&i| weights[i]).collect());
            }
            let new = space.query(Matrix::from_rows(&[points.row(left_out)])?, alone)?;
            Ok::<_, sch_core::Error>(
                method.fit(&space, &renumbered, alone)?.predict(&new, alone)?[0],
            )
        };
        let group = predict().map_err(|error| match error.kind() {
            ErrorKind::InvalidData => error.at_object(left_out).within("leaving out"),
            _ => error,
        })?;
        Ok(group + usize::from(!stays && group >= own))
    })
}
