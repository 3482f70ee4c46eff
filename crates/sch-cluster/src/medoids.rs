//! k-medoids by eager swaps, as in FasterPAM (Schubert and Rousseeuw 2021).
//!
//! The objective is the sum of the plain distances from the objects to their nearest medoids. Each object in turn is
//! tried in the place of every medoid at once, which takes one pass over its row if each object's two nearest
//! medoids are known. The best of those swaps is made at once if it lowers the objective. The search ends when all
//! the objects have been tried since the last swap.

use sch_base::resources::budget::reserve;
use sch_base::{Context, Matrix, Pairwise, Result};

use crate::rows::{for_rows, take_roots};
use crate::ties::{TIE, first_least_within, is_clearly_less};

/// A bound on the passes over the objects, which usually end long before it.
const MOST_SWEEPS: usize = 100;
/// The objects whose rows are computed together.
const CHUNK: usize = 256;

/// Where the plain distances come from.
#[derive(Clone, Copy)]
pub(crate) enum Distances<'a> {
    Stored(&'a Matrix),
    /// The roots of a source's squared distances, which are taken row by row.
    RootsOf(&'a dyn Pairwise),
}

impl Distances<'_> {
    fn objects(self) -> usize {
        match self {
            Self::Stored(matrix) => matrix.rows(),
            Self::RootsOf(source) => source.objects(),
        }
    }

    /// Calls `visit` with the position in `objects` and the distances of each of them.
    fn for_rows(
        self,
        objects: &[usize],
        cx: &Context,
        mut visit: impl FnMut(usize, &[f64]),
    ) -> Result<()> {
        match self {
            Self::Stored(matrix) => {
                for (position, &object) in objects.iter().enumerate() {
                    visit(position, matrix.row(object));
                }
                Ok(())
            }
            Self::RootsOf(source) => {
                let mut roots = Vec::new();
                for_rows(source, objects, cx, |position, squared| {
                    take_roots(squared, &mut roots);
                    visit(position, &roots);
                })
            }
        }
    }
}

/// Some medoids, and the clusters about them.
pub(crate) struct Medoids {
    pub objects: Vec<usize>,
    /// Each object's nearest medoid, by its position.
    pub clusters: Vec<usize>,
    /// A row for each medoid, with its distance to each object.
    distances: Matrix,
    /// Each object's distances to its nearest two medoids.
    nearest_two: Vec<[f64; 2]>,
    pub objective: f64,
}

impl Medoids {
    /// Starts from these objects, and makes every swap that lowers the objective.
    pub fn improved(objects: Vec<usize>, source: Distances<'_>, cx: &Context) -> Result<Self> {
        let n = source.objects();
        let count = objects.len();
        reserve(
            cx,
            (count + 4) as f64 * n as f64,
            format_args!("{count} medoids"),
            "take fewer clusters",
        )?;
        let mut distances = Matrix::zeros(count, n)?;
        source.for_rows(&objects, cx, |k, row| distances.row_mut(k).copy_from_slice(row))?;
        let mut medoids = Self {
            objects,
            clusters: vec![0; n],
            distances,
            nearest_two: vec![[0.0; 2]; n],
            objective: 0.0,
        };
        medoids.assign();
        let all = Vec::from_iter(0..n);
        let mut tried_since_swap = 0;
        for chunk in all.chunks(CHUNK).cycle().take(MOST_SWEEPS * n.div_ceil(CHUNK)) {
            cx.checkpoint()?;
            source.for_rows(chunk, cx, |k, row| {
                let is_swapped = medoids.swap_in(chunk[k], row);
                tried_since_swap = if is_swapped { 0 } else { tried_since_swap + 1 };
            })?;
            if tried_since_swap >= n {
                break;
            }
        }
        Ok(medoids)
    }

    /// Finds each object's nearest two medoids, and the objective.
    fn assign(&mut self) {
        self.nearest_two.fill([f64::INFINITY; 2]);
        for (k, row) in self.distances.iter_rows().enumerate() {
            let objects = self.nearest_two.iter_mut().zip(&mut self.clusters);
            for ((nearest_two, cluster), &distance) in objects.zip(row) {
                if is_clearly_less(distance, nearest_two[0]) {
                    *cluster = k;
                }
                if distance < nearest_two[0] {
                    *nearest_two = [distance, nearest_two[0]];
                } else if distance < nearest_two[1] {
                    nearest_two[1] = distance;
                }
            }
        }
        // A medoid stays in its own cluster, even if it coincides with another.
        for (cluster, &medoid) in self.objects.iter().enumerate() {
            self.clusters[medoid] = cluster;
        }
        self.objective = self.nearest_two.iter().map(|nearest_two| nearest_two[0]).sum();
    }

    /// Puts an object in the place of the medoid that it replaces best, if that gains anything.
    fn swap_in(&mut self, object: usize, row: &[f64]) -> bool {
        if self.nearest_two[object][0] == 0.0 {
            return false;
        }
        // What the objects gain if it is added, and what those of each medoid then lose if that is removed.
        let mut gain = 0.0;
        let mut losses = vec![0.0; self.objects.len()];
        let objects = self.nearest_two.iter().zip(&self.clusters);
        for ((&[nearest, second], &cluster), &to_new) in objects.zip(row) {
            let if_kept = if to_new < nearest { to_new } else { nearest };
            let if_removed = if to_new < second { to_new } else { second };
            gain += nearest - if_kept;
            losses[cluster] += if_removed - if_kept;
        }
        let slack = TIE * self.objective;
        let leaving = first_least_within(&losses, slack);
        let is_better = gain - losses[leaving] > slack;
        if is_better {
            self.objects[leaving] = object;
            self.distances.row_mut(leaving).copy_from_slice(row);
            self.assign();
        }
        is_better
    }
}
