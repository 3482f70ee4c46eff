//! Holding out objects under a measure that is fitted to the labels.

use std::collections::BTreeSet;

use sch_base::resources::budget::afford;
use sch_classify::{Classifier, Method};
use sch_core::{Context, ErrorKind, Matrix, Pairwise, PointSpace, Result};

use super::supervision::{Supervision, renumbered};

/// A classifier under `mahalanobis:within`. Objects that are held out are scored with the covariance and the
/// method fitted to the others alone. Without that, pure noise would be classified almost perfectly.
pub(super) struct Refit<'a> {
    pub points: &'a Matrix,
    pub groups: &'a [usize],
    pub supervision: Supervision<'a>,
    pub method: &'a Method,
    pub is_ridge: bool,
}

impl Refit<'_> {
    pub fn fit(&self, source: &dyn Pairwise, cx: &Context) -> Result<Classifier> {
        let n = self.points.rows() as f64;
        let p = self.points.columns() as f64;
        // The operations of one refit: the covariance and its inverse, and then the method.
        let of_covariance = 10.0 * p * p * (n + p);
        let of_method = n * n * if self.is_ridge { 10.0 * n } else { p + 10.0 };
        let what = format_args!("refitting mahalanobis:within {n} times");
        afford(cx, n * (of_covariance + of_method), what, "use mahalanobis")?;
        let of_one_thread = &Context::new()
            .with_threads(1)
            .with_memory(cx.memory() / cx.threads() as u64)
            .with_work(cx.work());
        let refit = |held_out: &[usize]| {
            self.scores(held_out, of_one_thread).map_err(|error| match error.kind() {
                ErrorKind::InvalidData => error.at_object(held_out[0]).within("leaving out"),
                _ => error,
            })
        };
        self.supervision.for_all(self.method.clone())?.fit_by_refitting(
            source,
            self.groups,
            &refit,
            cx,
        )
    }

    /// A group that loses all its weight has the score −∞.
    fn scores(&self, held_out: &[usize], cx: &Context) -> Result<Matrix> {
        let mut others = self.supervision.order.get()?.to_vec();
        let excluded = BTreeSet::from_iter(held_out);
        others.retain(|object| !excluded.contains(object));
        let weighted = others.iter().filter(|&&object| self.supervision.weight(object) > 0.0);
        let remaining = BTreeSet::from_iter(weighted.map(|&object| self.groups[object]));
        others.retain(|&object| remaining.contains(&self.groups[object]));
        let (present, groups) = renumbered(self.groups, &others);

        let mut found = Matrix::zeros(held_out.len(), present.len())?;
        if present.len() > 1 {
            let space = PointSpace::mahalanobis_within(self.rows(&others)?, &groups, cx)?;
            let method = self.supervision.for_subset(self.method.clone(), &others);
            let new = space.query(self.rows(held_out)?, cx)?;
            found = method.fit(&space, &groups, cx)?.scores(&new, cx)?;
        }
        Ok(Matrix::from_fn(held_out.len(), self.supervision.targets.columns(), |i, group| {
            present.binary_search(&group).map_or(f64::NEG_INFINITY, |k| found[(i, k)])
        }))
    }

    fn rows(&self, objects: &[usize]) -> Result<Matrix> {
        Matrix::from_rows(&Vec::from_iter(objects.iter().map(|&object| self.points.row(object))))
    }
}
