//! Rousseeuw's silhouettes: `(b − a)/max(a, b)`, where `a` is an object's mean distance to the rest of its
//! cluster, and `b` that to the nearest other cluster. An object that is alone has 0, and so has
//! every object of a single cluster.

use sch_base::simd::{Arithmetic, Elementwise, Isa, Lanes, map_in_place};
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::{Context, Pairwise, Result};

#[derive(Clone, Copy)]
struct Root;

impl Elementwise for Root {
    #[inline(always)]
    fn at<S: Arithmetic>(self, x: Lanes<S>) -> Lanes<S> {
        x.sqrt()
    }
}

/// Replaces the contents of `distances` by the roots of a row.
pub(crate) fn take_roots(squared: &[f64], distances: &mut Vec<f64>) {
    squared.clone_into(distances);
    map_in_place(Isa::detect(), distances, Root);
}

/// The objects of each cluster.
pub(crate) struct Members(pub Vec<Vec<usize>>);

impl Members {
    pub fn new(clusters: &[usize]) -> Self {
        let mut members = vec![Vec::new(); clusters.iter().max().map_or(0, |last| last + 1)];
        clusters.iter().enumerate().for_each(|(i, &cluster)| members[cluster].push(i));
        Self(members)
    }

    /// The sum of a row over each cluster.
    pub fn sums<'a>(&'a self, row: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.0.iter().map(|members| {
            let (mut sums, groups) = ([0.0; 4], members.chunks_exact(4));
            let rest = groups.remainder().iter().map(|&j| row[j]);
            groups.for_each(|group| (0..4).for_each(|k| sums[k] += row[group[k]]));
            sums.into_iter().chain(rest).sum()
        })
    }

    /// That of an object of the cluster `own`, from its plain distances.
    pub fn silhouette(&self, own: usize, distances: &[f64]) -> f64 {
        let (mut within, mut between) = (0.0, f64::INFINITY);
        for (cluster, (sum, members)) in self.sums(distances).zip(&self.0).enumerate() {
            match members.len() {
                size if cluster == own => within = sum / (size - 1) as f64,
                0 => {}
                size => between = between.min(sum / size as f64),
            }
        }
        Some((between - within) / within.max(between)).filter(|own| own.is_finite()).unwrap_or(0.0)
    }
}

/// Those of some objects, each against all.
pub(crate) fn of(
    source: &dyn Pairwise,
    objects: &[usize],
    clusters: &[usize],
    cx: &Context,
) -> Result<Vec<(usize, f64)>> {
    let members = Members::new(clusters);
    if members.0.len() == 1 {
        return Ok(objects.iter().map(|&i| (i, 0.0)).collect());
    }
    let values = reduce_rows(source, objects, 1, cx, |rows, strip, out| {
        let mut distances = Vec::new();
        for ((&i, row), out) in rows.iter().zip(strip.iter_rows()).zip(out) {
            take_roots(row, &mut distances);
            *out = members.silhouette(clusters[i], &distances);
        }
        Ok(())
    })?;
    Ok(objects.iter().copied().zip(values.into_vec()).collect())
}
