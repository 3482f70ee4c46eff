//! Drawing the permutations, and counting those that do as well as the groups themselves.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use sch_base::random::Random;
use sch_base::resources::budget::{room, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::simd::Isa;
use sch_base::vectors::add_scaled;
use sch_base::{Context, Matrix, Result};

use super::dispersion::Residuals;
use super::within::{Plan, Shuffled};

/// Shuffles that a thread draws at a time, and the fewest in a pass over the matrix.
const BATCH: usize = 32;
/// Rows that a thread sums at a time.
const STRIP: usize = 64;
/// With fewer objects a pass is too short to share, so each thread takes whole passes.
const OBJECTS_TO_SHARE: usize = 400;

/// The permutation of this number under this seed: object `i` takes the place of `order[i]`.
fn shuffle(order: &mut [u32], seed: u64, number: usize) {
    let mut random = Random::stream(seed, number as u64);
    order[0] = 0;
    for k in 1..order.len() {
        let other = random.index(k + 1);
        order[k] = order[other];
        order[other] = k as u32;
    }
}

/// Both permutation tests, which share their permutations.
pub(super) struct Shuffles<'a> {
    pub seed: u64,
    pub squared: &'a Matrix,
    pub groups: &'a [usize],
    pub plan: &'a Plan,
    /// The largest sum of squares within the groups that is a hit.
    pub most_within: f64,
    pub residuals: Option<&'a Residuals>,
}

impl Shuffles<'_> {
    /// The hits in the test of locations, and in that of dispersions.
    pub fn count_hits(&self, permutations: usize, cx: &Context) -> Result<[usize; 2]> {
        let (n, (masks, sums)) = (self.plan.objects(), self.plan.size());
        let (shared, sums) = ((masks + n.div_ceil(STRIP) + 1) as f64, sums as f64);
        // The other half of the room is for more threads.
        let fitting = (0.5 * room(cx) / (shared + sums)) as usize;
        let pass = fitting.clamp(BATCH, self.plan.best_pass()).min(permutations);
        let (shared, each) = (pass as f64 * shared, pass as f64 * sums + 2.0 * n as f64);
        let alone = cx.clone().with_threads(1);
        let (among_passes, in_a_pass) = match n < OBJECTS_TO_SHARE {
            true => (sharing(cx, 0.0, shared + each), alone),
            false => (alone, sharing(cx, shared, each)),
        };
        let task = Task::start(cx, "permutations", permutations as u64)?;
        let hits = [0, 0].map(AtomicUsize::new);
        parallel::for_each(&among_passes, blocks(permutations, pass), |numbers| {
            let (shuffled, dispersion_hits) = self.draw(numbers, &in_a_pass)?;
            hits[0].fetch_add(self.location_hits(&shuffled, &task, &in_a_pass)?, Relaxed);
            hits[1].fetch_add(dispersion_hits, Relaxed);
            Ok(())
        })?;
        Ok(hits.map(AtomicUsize::into_inner))
    }

    /// The shuffled groups under these permutations, and the hits in the test of dispersions.
    fn draw(&self, numbers: Range<usize>, cx: &Context) -> Result<(Shuffled, usize)> {
        let batches = parallel::map(cx, blocks(numbers.len(), BATCH), |batch| {
            let (mut order, mut hits) = (vec![0; self.groups.len()], 0);
            let shuffled = self.plan.prepare(batch.len(), &mut |k, groups| {
                shuffle(&mut order, self.seed, numbers.start + batch.start + k);
                for (group, &place) in groups.iter_mut().zip(&order) {
                    *group = self.groups[place as usize] as u32;
                }
                hits += usize::from(self.residuals.is_some_and(|own| own.is_hit(&order)));
            });
            Ok((shuffled, hits))
        })?;
        let (mut all, mut all_hits) = (Shuffled::default(), 0);
        for (shuffled, hits) in batches {
            all.append(shuffled);
            all_hits += hits;
        }
        Ok((all, all_hits))
    }

    fn location_hits(&self, shuffled: &Shuffled, task: &Task<'_>, cx: &Context) -> Result<usize> {
        let n = self.groups.len() as f64;
        let done_above = |row: usize| (shuffled.len() as f64 * (row as f64 / n).powi(2)) as u64;
        // The longest strips go first, so that the threads finish together.
        let parts = parallel::map(cx, blocks(self.groups.len(), STRIP).rev(), |rows| {
            let sums = self.plan.sums(Isa::detect(), self.squared, shuffled, rows.clone());
            task.advance(done_above(rows.end) - done_above(rows.start)).map(|()| sums)
        })?;
        let mut within = vec![0.0; shuffled.len()];
        parts.iter().for_each(|part| add_scaled(&mut within, 1.0, part));
        Ok(within.into_iter().filter(|sum| *sum <= self.most_within).count())
    }
}
