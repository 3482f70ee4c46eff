//! k-medoids by eager swaps, as in FasterPAM (Schubert and Rousseeuw 2021).
//!
//! The objective is the sum of the plain distances from the objects to their nearest medoids. Each object in turn is
//! tried in the place of every medoid at once, which takes one pass over its row if each object's two nearest
//! medoids are known. The best of those swaps is made at once if it lowers the objective. The search ends when all
//! the objects have been tried since the last swap.
//!
//! Swaps are rare, so the threads try the objects ahead. What they find beyond the first swap is dropped, and so the
//! result is that of one thread.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use sch_base::buffers::{Buffers, Counted};
use sch_base::resources::budget::reserve;
use sch_base::resources::parallel;
use sch_base::simd::{Isa, MOST_LANES, Routine, Simd};
use sch_base::{Context, Matrix, Pairwise, Result};

use crate::loops::lesser;
use crate::rows::{for_rows_within, parts_of, read_rows, take_roots, tiles_of};
use crate::ties::{TIE, first_least_within, is_clearly_less, with_ties};

/// A bound on the passes over the objects, which usually end long before it.
const MOST_SWEEPS: usize = 100;
/// The objects that a job tries. It fills the bands of rows that vector routines take.
const TRIED_TOGETHER: usize = 24;
/// One swap is often soon followed by another. So the first turns go in smaller jobs, and less is dropped.
const TURNS_SOON_AFTER_A_SWAP: usize = 256;
const TRIED_TOGETHER_SOON: usize = 8;
/// The stored rows that are tried between two chances to cancel.
const ROWS_PER_CHECKPOINT: usize = 256;
/// Up to this many medoids, adding to each one's loss in every lane is faster than looking up whose it is.
const MOST_IN_REGISTERS: usize = 8;

/// Where the plain distances come from.
#[derive(Clone, Copy)]
pub(crate) enum Distances<'a> {
    Stored(&'a Matrix),
    /// The roots of a source's squared distances.
    RootsOf(&'a dyn Pairwise),
}

impl Distances<'_> {
    fn objects(self) -> usize {
        match self {
            Self::Stored(matrix) => matrix.rows(),
            Self::RootsOf(source) => source.objects(),
        }
    }

    /// Writes the rows of some objects, one after another.
    fn read(self, objects: &[usize], out: &mut [f64], cx: &Context) -> Result<()> {
        let places = out.chunks_mut(self.objects());
        match self {
            Self::Stored(matrix) => {
                places.zip(objects).for_each(|(place, &i)| place.copy_from_slice(matrix.row(i)));
                Ok(())
            }
            Self::RootsOf(source) => read_rows(source, objects, places.collect(), cx, take_roots),
        }
    }
}

/// Some medoids, and the clusters about them.
pub(crate) struct Medoids {
    pub objects: Vec<usize>,
    /// Each object's nearest medoid, by its position.
    pub clusters: Vec<usize>,
    pub objective: f64,
    /// A row for each medoid, with its distance to each object.
    distances: Counted<Matrix>,
    /// Each object's distance to its nearest medoid.
    nearest: Vec<f64>,
    /// And to the next one.
    second: Vec<f64>,
    /// Its cluster again, as lanes compare it.
    cluster_numbers: Vec<f64>,
}

/// An object, and the position of the medoid whose place it takes.
#[derive(Clone, Copy)]
struct Swap {
    object: usize,
    leaving: usize,
}

impl Medoids {
    /// Starts from these objects, and makes every swap that lowers the objective.
    pub fn improved(objects: Vec<usize>, source: Distances<'_>, cx: &Context) -> Result<Self> {
        let n = source.objects();
        let count = objects.len();
        let what = format!("{count} medoids");
        reserve(cx, (count + 5) as f64 * n as f64, &what, "take fewer clusters")?;
        let mut distances = cx.matrix((count, n), &what, "")?;
        source.read(&objects, distances.as_mut_slice(), cx)?;
        let mut medoids = Self {
            objects,
            clusters: vec![0; n],
            objective: 0.0,
            distances,
            nearest: vec![0.0; n],
            second: vec![0.0; n],
            cluster_numbers: vec![0.0; n],
        };
        medoids.assign(0..n);

        // The turns go round the objects again and again.
        let mut turns = 0..n;
        let mut row = vec![0.0; n];
        while let Some((turn, swap)) = medoids.first_swap(turns, source, cx)? {
            source.read(&[swap.object], &mut row, cx)?;
            medoids.make(swap, &row);
            turns = turn + 1..(turn + n).min(MOST_SWEEPS * n);
        }
        Ok(medoids)
    }

    /// Finds the nearest two medoids of some objects, and the objective.
    fn assign(&mut self, objects: impl IntoIterator<Item = usize>) {
        let n = self.clusters.len();
        for object in objects {
            let [mut nearest, mut second] = [f64::INFINITY; 2];
            let mut cluster = 0;
            for (k, &distance) in self.distances.as_slice()[object..].iter().step_by(n).enumerate()
            {
                cluster = if is_clearly_less(distance, nearest) { k } else { cluster };
                second = if distance < nearest { nearest } else { lesser(distance, second) };
                nearest = lesser(distance, nearest);
            }
            self.nearest[object] = nearest;
            self.second[object] = second;
            self.clusters[object] = cluster;
            self.cluster_numbers[object] = cluster as f64;
        }
        // A medoid stays in its own cluster, even if it coincides with another.
        for (cluster, &medoid) in self.objects.iter().enumerate() {
            self.clusters[medoid] = cluster;
            self.cluster_numbers[medoid] = cluster as f64;
        }
        self.objective = self.nearest.iter().sum();
    }

    /// `row` has the distances of the new medoid.
    fn make(&mut self, Swap { object, leaving }: Swap, row: &[f64]) {
        let old_row = self.distances.row(leaving);
        let is_affected = |&i: &usize| lesser(old_row[i], row[i]) <= with_ties(self.second[i]);
        let affected = Vec::from_iter((0..row.len()).filter(is_affected));
        self.objects[leaving] = object;
        self.distances.row_mut(leaving).copy_from_slice(row);
        self.assign(affected);
    }

    /// The first of some turns whose object gains by a swap, with that swap.
    fn first_swap(
        &self,
        turns: Range<usize>,
        source: Distances<'_>,
        cx: &Context,
    ) -> Result<Option<(usize, Swap)>> {
        let n = source.objects();
        match source {
            Distances::Stored(matrix) => {
                let mut trial = Trial::new(self);
                for turn in turns {
                    if turn.is_multiple_of(ROWS_PER_CHECKPOINT) {
                        cx.checkpoint()?;
                    }
                    trial.add(0, matrix.row(turn % n));
                    if let Some(swap) = trial.finish(turn % n) {
                        return Ok(Some((turn, swap)));
                    }
                }
                Ok(None)
            }
            Distances::RootsOf(source) => {
                let earliest = AtomicUsize::new(usize::MAX);
                let soon = turns.start..turns.end.min(turns.start + TURNS_SOON_AFTER_A_SWAP);
                let later = soon.end..turns.end;
                let jobs = parts_of(soon, TRIED_TOGETHER_SOON)
                    .chain(parts_of(later, TRIED_TOGETHER))
                    .take_while(|some| some.start < earliest.load(Relaxed));
                let found = parallel::map(cx, jobs, |some| {
                    let found = self.first_swap_together(some, source, cx)?;
                    earliest.fetch_min(found.map_or(usize::MAX, |(turn, _)| turn), Relaxed);
                    Ok(found)
                })?;
                Ok(found.into_iter().flatten().next())
            }
        }
    }

    /// The same for a few turns, whose rows are computed together on this thread.
    fn first_swap_together(
        &self,
        turns: Range<usize>,
        source: &dyn Pairwise,
        cx: &Context,
    ) -> Result<Option<(usize, Swap)>> {
        let n = source.objects();
        let rows = Vec::from_iter(turns.clone().map(|turn| turn % n));
        let mut trials = Vec::from_iter(rows.iter().map(|_| Trial::new(self)));
        for columns in tiles_of(0..n) {
            let first = columns.start;
            for_rows_within(source, &rows, columns, cx, |position, entries| {
                take_roots(entries);
                trials[position].add(first, entries);
            })?;
        }
        Ok(turns.zip(&mut trials).find_map(|(turn, trial)| Some((turn, trial.finish(turn % n)?))))
    }
}

/// What the objects gain if a medoid is added, and what those of each medoid then lose if that is removed.
struct Trial<'a> {
    medoids: &'a Medoids,
    gain: f64,
    /// For each medoid, a sum for each lane.
    losses: Vec<[f64; MOST_LANES]>,
    totals: Vec<f64>,
}

impl<'a> Trial<'a> {
    fn new(medoids: &'a Medoids) -> Self {
        let losses = vec![[0.0; MOST_LANES]; medoids.objects.len()];
        Self { medoids, gain: 0.0, losses, totals: Vec::new() }
    }

    /// Takes in the new medoid's distances to the objects from `first` on.
    fn add(&mut self, first: usize, distances: &[f64]) {
        Isa::detect().run(Add { trial: self, first, distances });
    }

    /// The best swap for this new medoid, if it gains anything. The trial can then be used for another.
    fn finish(&mut self, object: usize) -> Option<Swap> {
        self.totals.clear();
        self.totals
            .extend(self.losses.iter_mut().map(|lanes| std::mem::take(lanes).iter().sum::<f64>()));
        let slack = TIE * self.medoids.objective;
        let leaving = first_least_within(&self.totals, slack);
        let is_better = std::mem::take(&mut self.gain) - self.totals[leaving] > slack;
        (is_better && self.medoids.nearest[object] > 0.0).then_some(Swap { object, leaving })
    }
}

struct Add<'a, 'b> {
    trial: &'a mut Trial<'b>,
    first: usize,
    distances: &'a [f64],
}

impl Routine for Add<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        match self.trial.losses.len() {
            count if count <= MOST_IN_REGISTERS / 2 => {
                self.sum::<S, { MOST_IN_REGISTERS / 2 }>(simd)
            }
            count if count <= MOST_IN_REGISTERS => self.sum::<S, MOST_IN_REGISTERS>(simd),
            _ => self.sum::<S, 0>(simd),
        }
    }
}

impl Add<'_, '_> {
    /// With the losses in so many registers, or in memory if that is 0.
    #[inline(always)]
    fn sum<S: Simd, const REGISTERS: usize>(self, simd: S) {
        let Self { trial, first, distances } = self;
        let Trial { medoids, gain, losses, .. } = trial;
        let whole = distances.len() / S::LANES * S::LANES;
        let objects = first..first + whole;
        let groups = distances
            .chunks_exact(S::LANES)
            .zip(medoids.nearest[objects.clone()].chunks_exact(S::LANES))
            .zip(medoids.second[objects.clone()].chunks_exact(S::LANES))
            .zip(medoids.cluster_numbers[objects.clone()].chunks_exact(S::LANES))
            .zip(medoids.clusters[objects].chunks_exact(S::LANES));
        let mut gains = simd.splat(0.0);
        let mut in_registers = [simd.splat(0.0); REGISTERS];
        for ((((to_new, nearest), second), numbers), clusters) in groups {
            let [to_new, nearest] = [simd.load(to_new), simd.load(nearest)];
            let if_kept = to_new.min(nearest);
            let loss = to_new.min(simd.load(second)) - if_kept;
            gains = gains + (nearest - if_kept);
            for (cluster, sum) in in_registers.iter_mut().enumerate() {
                *sum =
                    simd.load(numbers).equals(simd.splat(cluster as f64)).select(*sum + loss, *sum);
            }
            if REGISTERS == 0 {
                for (lane, (&cluster, loss)) in clusters.iter().zip(loss.view::<f64>()).enumerate()
                {
                    losses[cluster][lane] += loss;
                }
            }
        }
        *gain += gains.view::<f64>().iter().sum::<f64>();
        for (lanes, sum) in losses.iter_mut().zip(in_registers) {
            (simd.load(lanes) + sum).store(lanes);
        }
        for (object, &to_new) in (first + whole..).zip(&distances[whole..]) {
            let if_kept = lesser(to_new, medoids.nearest[object]);
            *gain += medoids.nearest[object] - if_kept;
            losses[medoids.clusters[object]][0] += lesser(to_new, medoids.second[object]) - if_kept;
        }
    }
}
