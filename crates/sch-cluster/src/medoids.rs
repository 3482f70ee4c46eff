//! k-medoids by eager swaps, as in FasterPAM (Schubert and Rousseeuw 2021).

use sch_base::resources::budget::reserve;
use sch_base::{Context, Matrix, Result};

use crate::ties::{TIE, first_least_within, is_clearly_less};

const MOST_SWEEPS: usize = 100;

/// Calls a function with the position and the plain distances of each of these objects.
pub(crate) type Rows<'a> = &'a dyn Fn(&[usize], &mut dyn FnMut(usize, &[f64])) -> Result<()>;

pub(crate) struct Medoids {
    pub objects: Vec<usize>,
    /// Each object's nearest medoid, by its position.
    pub clusters: Vec<usize>,
    /// A row for each medoid.
    distances: Matrix,
    /// Each object's distances to its nearest two medoids.
    gaps: Vec<[f64; 2]>,
    pub objective: f64,
}

impl Medoids {
    /// The medoids of `n` objects, after every swap from these that lowers the sum of distances.
    pub fn improved(objects: Vec<usize>, n: usize, rows: Rows<'_>, cx: &Context) -> Result<Self> {
        let (count, all) = (objects.len(), Vec::from_iter(0..n));
        reserve(
            cx,
            (count + 4) as f64 * n as f64,
            format_args!("{count} medoids"),
            "take fewer clusters",
        )?;
        let mut distances = Matrix::zeros(count, n)?;
        rows(&objects, &mut |k, row| distances.row_mut(k).copy_from_slice(row))?;
        let mut medoids = Self {
            objects,
            clusters: vec![0; n],
            distances,
            gaps: vec![[0.0; 2]; n],
            objective: 0.0,
        };
        medoids.assign();
        let mut since_swap = 0;
        for part in all.chunks(256).cycle().take(MOST_SWEEPS * n.div_ceil(256)) {
            cx.checkpoint()?;
            rows(part, &mut |k, row| {
                since_swap = if medoids.swap_in(part[k], row) { 0 } else { since_swap + 1 }
            })?;
            if since_swap >= n {
                break;
            }
        }
        Ok(medoids)
    }

    fn assign(&mut self) {
        self.gaps.fill([f64::INFINITY; 2]);
        for (k, row) in self.distances.iter_rows().enumerate() {
            let objects = self.gaps.iter_mut().zip(&mut self.clusters);
            for ((gaps, cluster), &distance) in objects.zip(row) {
                if is_clearly_less(distance, gaps[0]) {
                    *cluster = k;
                }
                if distance < gaps[0] {
                    *gaps = [distance, gaps[0]];
                } else if distance < gaps[1] {
                    gaps[1] = distance;
                }
            }
        }
        self.objects.iter().enumerate().for_each(|(k, &own)| self.clusters[own] = k);
        self.objective = self.gaps.iter().map(|gaps| gaps[0]).sum();
    }

    /// Puts an object in the place of the medoid that it replaces best, if that gains anything.
    fn swap_in(&mut self, object: usize, row: &[f64]) -> bool {
        if self.gaps[object][0] == 0.0 {
            return false;
        }
        // What the objects gain by going over to it, and what those of each medoid lose without that.
        let (mut gain, mut losses) = (0.0, vec![0.0; self.objects.len()]);
        for ((&[first, second], &cluster), &own) in self.gaps.iter().zip(&self.clusters).zip(row) {
            let (kept, left) =
                (if own < first { own } else { first }, if own < second { own } else { second });
            gain += first - kept;
            losses[cluster] += left - kept;
        }
        let slack = TIE * self.objective;
        let leaving = first_least_within(&losses, slack);
        let pays = gain - losses[leaving] > slack;
        if pays {
            self.objects[leaving] = object;
            self.distances.row_mut(leaving).copy_from_slice(row);
            self.assign();
        }
        pays
    }
}
